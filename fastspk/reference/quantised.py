"""Products with matrices that are stored in eight bits."""

import numpy as np
from numpy.typing import ArrayLike

from fastspk import _arguments
from fastspk._blocks import blocks
from fastspk._checks import require_finite
from fastspk._types import Floats

# Codes widened at once: they stay in the cache for the product.
_BLOCK_ROWS = 256


def quantised_product(X: ArrayLike, codes: ArrayLike, scales: ArrayLike) -> Floats:
    X, codes, scales = _arguments.quantised_product(X, codes, scales)
    require_finite(X=X, scales=scales)
    return np.hstack([X @ block.astype(X.dtype).T for block in blocks(codes, _BLOCK_ROWS)]) * scales
