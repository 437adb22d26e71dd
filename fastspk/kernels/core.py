"""Checked entry points to the C++ core.

Results are float32 if the data is, and float64 otherwise. Every call releases the GIL and uses one thread.
Where there are `lengths`, the rows are those of several segments of speech, one after another.
"""

from collections.abc import Sequence

from numpy.typing import ArrayLike

from fastspk import _core
from fastspk.common import kernel_arguments
from fastspk.common.eigenvectors import eigenpairs, oriented
from fastspk.common.types import Floats

# Lanczos needs a basis of about 3k + 56 vectors. Past these shares of the matrix's size, LAPACK is faster.
# The higher is for float32 matrices that fit the cache, which NumPy would solve in float64.
_LANCZOS_SHARE = 0.65
_SMALL_LANCZOS_SHARE = 0.85
_SMALL_SIZE = 1000


def simd_level() -> str:
    """The instruction set in use: "baseline", "avx2", "avx512bw" or "avx512". FASTSPK_SIMD can lower it."""
    return _core.simd_level


def rbf_gram(X: ArrayLike, Y: ArrayLike | None = None, *, gamma: float) -> Floats:
    """The (n, m) matrix of exp(-gamma * |x - y|^2) between rows of X and of Y, which defaults to X."""
    return _core.rbf_gram(*kernel_arguments.rbf_gram(X, Y, gamma))


def rbf_project(X: ArrayLike, basis: ArrayLike, coefficients: ArrayLike, *, gamma: float) -> Floats:
    """`rbf_gram(X, basis) @ coefficients`, without ever holding the Gram matrix."""
    return _core.rbf_project(*kernel_arguments.rbf_project(X, basis, coefficients, gamma))


def double_center(K: ArrayLike) -> Floats:
    """A copy of the square matrix K whose rows and columns all have mean 0."""
    return _core.double_center(kernel_arguments.square("K", K))


def top_eigenpairs(A: ArrayLike, k: int) -> tuple[Floats, Floats]:
    """The k largest eigenvalues of symmetric A, descending, and their (n, k) orthonormal eigenvectors.

    Each vector's largest entry is positive. Raises ConvergenceError rather than return a rough answer.
    """
    A, k = kernel_arguments.top_eigenpairs(A, k)
    share = _SMALL_LANCZOS_SHARE if A.itemsize == 4 and len(A) <= _SMALL_SIZE else _LANCZOS_SHARE
    if 3 * k + 56 > share * len(A):
        return eigenpairs(A, k)
    values, rows = _core.top_eigenpairs(A, k)
    return values, oriented(rows.T)


def fobos_step(
    W: ArrayLike, X: ArrayLike, y: ArrayLike, *, step: float, alpha: float, penalty: str = "l2"
) -> Floats:
    """The (classes, d) weights after one mini-batch of one-vs-rest training; y holds class indices.

    A subgradient step on the mean hinge loss, then the proximal step: "l2" divides by 1 + step * alpha,
    and "l1" soft-thresholds by step * alpha.
    """
    return _core.fobos_step(*kernel_arguments.fobos_step(W, X, y, step, alpha, penalty), penalty == "l1")


def gmm_log_likelihood(X: ArrayLike, weights: ArrayLike, means: ArrayLike, variances: ArrayLike) -> Floats:
    """The (n,) log-densities of X's rows under a mixture with (components, d) means and variances."""
    return _core.gmm_log_likelihood(*kernel_arguments.gmm(X, weights, means, variances))


def gmm_posteriors(X: ArrayLike, weights: ArrayLike, means: ArrayLike, variances: ArrayLike) -> Floats:
    """The (n, components) probabilities that each component made each row."""
    return _core.gmm_posteriors(*kernel_arguments.gmm(X, weights, means, variances))


def gmm_statistics(
    X: ArrayLike, weights: ArrayLike, means: ArrayLike, variances: ArrayLike, *, squares: bool = True
) -> tuple[float, Floats, Floats, Floats]:
    """The total log-likelihood, and posterior-weighted sums of 1, x - mean and (x - mean)^2 in float64.

    The sums have a row for each component. Without `squares`, the last has no columns.
    """
    return _core.gmm_statistics(*kernel_arguments.gmm(X, weights, means, variances), squares)


def gmm_supervector(
    X: ArrayLike,
    lengths: ArrayLike,
    weights: ArrayLike,
    means: ArrayLike,
    variances: ArrayLike,
    *,
    relevance: float,
) -> Floats:
    """(segments, components * d) of length 1: the MAP shifts of the means, times sqrt(weight / variance).

    `relevance` rows move a mean half way. In this metric, distance bounds the divergence of two mixtures.
    """
    return _core.gmm_supervector(
        *kernel_arguments.gmm_supervector(X, lengths, weights, means, variances, relevance)
    )


def band_power(
    samples: ArrayLike, window: ArrayLike, hop: int, filters: ArrayLike, *, centred: bool = False
) -> Floats:
    """The (frames, bands) power of each whole window of samples, `hop` apart, through a filter bank.

    `filters` is (bands, size / 2 + 1), and so sets the FFT size, a power of two. With `centred`, the
    samples' mean is taken from them first: any window would leak it into the bands.
    """
    return _core.band_power(*kernel_arguments.band_power(samples, window, hop, filters), bool(centred))


def quantised_product(X: ArrayLike, codes: ArrayLike, scales: ArrayLike) -> Floats:
    """`X @ codes.T * scales` for (m, d) int8 codes, without widening them in memory.

    float32 rows may be rounded to 16 bits: the error is about 1e-5 of the two rows' lengths.
    """
    return _core.quantised_product(*kernel_arguments.quantised_product(X, codes, scales))


def log_spectra(
    power: ArrayLike, lengths: ArrayLike, gains: ArrayLike, loud: float
) -> tuple[Floats, Floats, Floats]:
    """The logs of (frames, bands) power times gains, less their mean over the loud frames; each frame's
    loudness, from 0 at its segment's 5th percentile to 1 at the 95th; and each segment's range in nats.

    A frame is loud from `loud` up. The power has a floor 70 dB below its mean.
    """
    return _core.log_spectra(*kernel_arguments.log_spectra(power, lengths, gains, loud))


def cepstra(
    spectra: ArrayLike, lengths: ArrayLike, frames: ArrayLike, transform: ArrayLike, deltas: int
) -> Floats:
    """`spectra[frames] @ transform`, then the regression over five frames of its first `deltas` columns."""
    return _core.cepstra(*kernel_arguments.cepstra(spectra, lengths, frames, transform, deltas))


def network_pool(
    spectra: ArrayLike, lengths: ArrayLike, loud: ArrayLike, layers: Sequence[tuple[ArrayLike, ArrayLike]]
) -> Floats:
    """For each segment, the mean and then the root mean square of a network's last units over loud frames.

    `layers` holds three pairs of (inputs, units) weights and biases, each with a multiple of 16 units.
    float32 is multiplied as in `quantised_product`.
    """
    return _core.network_pool(*kernel_arguments.network_pool(spectra, lengths, loud, layers))
