import inspect
import os
import subprocess
import sys

import numpy as np
import pytest

import fastspk.kernels
import fastspk.reference

X, NAN, BINS = np.ones((4, 3)), np.full((4, 4), np.nan), np.ones((2, 17))
WIDE = np.ones((4, 21))
STEP = {"step": 1, "alpha": 1}


@pytest.mark.parametrize(
    ("name", "arguments", "keywords", "message"),
    [
        ("rbf_gram", (X[0],), {"gamma": 1}, r"X must have shape \(any, any\), not \(3,\)"),
        ("rbf_gram", (X, X.T), {"gamma": 1}, r"Y must have shape \(any, 3\), not \(3, 4\)"),
        ("rbf_gram", (NAN,), {"gamma": 1}, "X holds NaN"),
        ("rbf_gram", (X * 1j,), {"gamma": 1}, "real numbers"),
        ("rbf_gram", (X,), {"gamma": -1}, "gamma"),
        ("rbf_project", (X, X, X.T), {"gamma": 1}, "coefficients"),
        ("double_center", (X,), {}, "square"),
        ("double_center", (NAN,), {}, "K holds NaN"),
        ("top_eigenpairs", (np.eye(4), 5), {}, "k must be from 1 to 4"),
        ("top_eigenpairs", (NAN, 1), {}, "A holds NaN"),
        ("top_eigenpairs", (np.tri(4), 1), {}, "symmetric"),
        ("fobos_step", (X, X, [0, 1, 2, 4]), STEP, "class indices from 0 to 3"),
        ("fobos_step", (X, X, [0, 1]), STEP, "y must be 4 integers"),
        ("fobos_step", (X, X, [0] * 4), STEP | {"penalty": "l3"}, "penalty"),
        ("gmm_log_likelihood", (X, np.ones(3), X, X), {}, "weights must have shape"),
        ("gmm_log_likelihood", (X, np.zeros(4), X, X), {}, "not all 0"),
        ("gmm_log_likelihood", (X, np.ones(4), X, 0 * X), {}, "variances must be above 0"),
        ("gmm_supervector", (X, [1, 2], np.ones(4), X, X), {"relevance": 1}, "add up to the 4 rows"),
        ("log_spectra", (X, [4, 0], np.ones(3), 0.5), {}, "lengths must be whole numbers from 1 up"),
        ("cepstra", (X, [4], [4], np.eye(3), 1), {}, "frames must be row indices"),
        ("quantised_product", (np.ones((1, 1 << 18)), np.ones((1, 1 << 18), np.int8), [1]), {}, "131,072"),
        ("band_power", (np.ones(99), np.ones(33), 1, BINS), {}, "window"),
        ("band_power", (np.ones(99), np.ones(9), 0, BINS), {}, "hop"),
        ("band_power", (np.ones(99), np.ones(9), 1, np.ones((2, 20))), {}, "filters"),
    ],
)
def test_bad_arguments_are_named(kernels, name, arguments, keywords, message):
    with pytest.raises(ValueError, match=message):
        getattr(kernels, name)(*arguments, **keywords)


@pytest.mark.parametrize("fault", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize(
    ("name", "arguments", "keywords"),
    [
        ("rbf_gram", {"X": WIDE, "Y": WIDE}, {"gamma": 1}),
        ("rbf_project", {"X": WIDE, "basis": WIDE, "coefficients": X}, {"gamma": 1}),
        ("fobos_step", {"W": WIDE, "X": WIDE}, STEP | {"y": [0] * 4}),
        ("gmm_statistics", {"X": WIDE, "weights": np.ones(4), "means": WIDE, "variances": WIDE}, {}),
        ("quantised_product", {"X": WIDE, "scales": np.ones(4)}, {"codes": WIDE.astype(np.int8)}),
        ("band_power", {"samples": np.ones(99), "window": np.ones(9), "filters": BINS}, {"hop": 1}),
        ("log_spectra", {"power": WIDE}, {"lengths": [4], "gains": WIDE[0], "loud": 0.5}),
    ],
)
def test_a_value_that_is_not_finite_is_found_anywhere(kernels, dtype, name, arguments, keywords, fault):
    for culprit, array in arguments.items():
        for place in (0, array.size // 2, -1):
            arrays = {key: value.astype(dtype) for key, value in arguments.items()}
            arrays[culprit].flat[place] = fault
            with pytest.raises(ValueError, match=f"^{culprit} holds NaN or infinity"):
                getattr(kernels, name)(**arrays, **keywords)


@pytest.mark.parametrize("name", fastspk.reference.__all__)
def test_the_backends_take_the_same_arguments(name):
    compiled, reference = (inspect.signature(getattr(m, name)) for m in (fastspk.kernels, fastspk.reference))
    assert [(p.name, p.kind, p.default) for p in compiled.parameters.values()] == [
        (p.name, p.kind, p.default) for p in reference.parameters.values()
    ]


@pytest.mark.parametrize(("wanted", "said"), [("baseline", "baseline\n"), ("avx9", "FASTSPK_SIMD must be")])
def test_the_environment_lowers_the_simd_level(wanted, said):
    code = "import fastspk.kernels as k; print(k.simd_level())"
    environment = os.environ | {"FASTSPK_SIMD": wanted}
    run = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, text=True)
    assert said in run.stdout + run.stderr
