"""Products with matrices that are stored in eight bits."""

import numpy as np
from numpy.typing import ArrayLike

from fastspk.common import kernel_arguments
from fastspk.common.batching import blocks
from fastspk.common.checks import require_finite
from fastspk.common.types import Floats

# Codes widened at once: they stay in the cache for the product.
_BLOCK_ROWS = 256


def quantised_product(X: ArrayLike, codes: ArrayLike, scales: ArrayLike) -> Floats:
    X, codes, scales = kernel_arguments.quantised_product(X, codes, scales)
    require_finite(X=X, scales=scales)
    return np.hstack([X @ block.astype(X.dtype).T for block in blocks(codes, _BLOCK_ROWS)]) * scales
