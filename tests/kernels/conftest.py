import numpy as np
import pytest

from fastspk.common.backends import BACKENDS, kernels_for


@pytest.fixture(params=BACKENDS)
def kernels(request):
    return kernels_for(request.param)


@pytest.fixture(params=[np.float32, np.float64])
def dtype(request):
    return request.param


@pytest.fixture
def tolerance(dtype):
    return 2e-5 if dtype == np.float32 else 1e-11


@pytest.fixture(params=range(12))
def rng(request):
    """A generator for each of several seeds: a test that draws its sizes from it is a property test."""
    return np.random.default_rng(request.param)
