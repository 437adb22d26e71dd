"""Time every kernel against its reference on shapes, types and layouts that it was not tuned to."""

from timing import best  # isort: skip

import itertools
from functools import partial

import numpy as np
from speech_sets import print_table

from fastspk import kernels, reference
from fastspk.audio.synthetic import CAST
from fastspk.frontend.spectrum import FILTERS, spectrogram

RNG = np.random.default_rng(0)
SHAPES = [
    (1, 1, 1),
    (1, 1000, 39),
    (1000, 1, 39),
    (1000, 1, 400),
    (1, 100, 20_000),
    (7, 5, 3),
    (301, 77, 13),
    (100, 100, 2000),
    (5000, 333, 129),
    (50_000, 8, 2),
]


def speech_cases(power, normal):
    n, bands = power.shape
    shape, spectra, unit = f"{n} frames", normal(n, bands), partial(np.ones, dtype=power.dtype)
    layers = [(normal(i, u), normal(u)) for i, u in [(4 * bands, 48), (144, 112), (112, 272)]]
    yield "log_spectra", shape, (power, [n], unit(bands), 0.25), {}
    yield "cepstra", shape, (spectra, [n], np.arange(n), normal(bands, 19), 7), {}
    yield "network_pool", shape, (spectra, [n], np.ones(n, bool), layers), {}
    yield "degrade", shape, (power, unit((4, bands)) / 2, unit(n), unit((2, 99, bands)), 0), {}


def cases(normal):
    """(kernel, shape, arguments, keywords) for each call, with arrays from `normal`."""
    for n, m, d in SHAPES:
        X, Y, shape = normal(n, d), normal(m, d), f"{n} × {m} × {d}"
        mixture = np.full(m, 1 / m, X.dtype), Y, np.exp(normal(m, d) / 4)
        yield "rbf_gram", shape, (X, Y), {"gamma": 1 / d}
        yield "rbf_project", shape, (X, Y, normal(m, 21)), {"gamma": 1 / d}
        yield "fobos_step", shape, (Y, X, np.arange(n) % m), {"step": 0.1, "alpha": 0.1}
        yield "gmm_log_likelihood", shape, (X, *mixture), {}
        yield "gmm_statistics", shape, (X, *mixture), {}
        yield "gmm_posteriors", shape, (X, *mixture), {}
        yield "gmm_supervector", shape, (X, [n], *mixture), {"relevance": 4}
        yield "quantised_product", shape, (X, (20 * Y).astype(np.int8, order="C"), normal(m)), {}
    for n, k in [(3, 1), (50, 5), (130, 2), (333, 20), (333, 200), (1500, 1), (1500, 150)]:
        points = normal(n, 20)
        gram = np.asarray(kernels.rbf_gram(points, gamma=0.03), order="F" if np.isfortran(points) else "C")
        yield "double_center", f"{n}²", (gram,), {}
        yield "top_eigenpairs", f"{k} of {n}²", (gram, k), {}
    for seconds in (0.05, 1, 100):
        samples = CAST["alto"].speak(seconds + 1, RNG)[-int(seconds * 16000) :].astype(X.dtype)
        yield "band_power", f"{seconds} s", (samples, np.hanning(400), 160, FILTERS), {}
        yield "entropy_vad", f"{seconds} s", (spectrogram(samples),), {}
        yield from speech_cases(
            spectrogram(np.resize(samples, max(len(samples), 2400))).astype(X.dtype), normal
        )
        yield "centroid_pitch", f"{seconds} s", (samples,), {}


def main():
    ratios = {}
    for dtype, order in itertools.product(("float32", "float64"), "CF"):
        for name, shape, arguments, keywords in cases(
            lambda *s, t=dtype, o=order: RNG.standard_normal(s).astype(t, o)
        ):
            ours, theirs = (
                best(partial(getattr(m, name), *arguments, **keywords), 4) for m in (kernels, reference)
            )
            ratios.setdefault(name, []).append((theirs / ours, f"{shape}, {dtype}, {order} order"))
    print_table(
        ["kernel", "median", "worst", "at"],
        (
            [f"`{name}`", f"{np.median([r for r, _ in found]):.1f}x", f"{min(found)[0]:.1f}x", min(found)[1]]
            for name, found in ratios.items()
        ),
    )


if __name__ == "__main__":
    main()
