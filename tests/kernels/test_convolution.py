import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import signal

import fastspk
from fastspk.common.convolutions import Convolution, NetworkInput


def random_layers(bands, rng):
    """Scales are powers of two, so that no rounding depends on the order of the arithmetic."""
    layers, inputs = [], [(bands, 1)]
    for index in range(rng.integers(1, 6)):
        (bands, channels), skip = inputs[-1], 0
        width, band_stride, time_stride = rng.integers(1, [bands + 1, 4, 3])
        padding, outputs = rng.integers(width), 16 * rng.integers(1, 8)
        if index and rng.random() < 0.5:
            may_reach_back = inputs[-2] == inputs[-1] and layers[-1].time_stride == 1
            width, padding, band_stride, time_stride, outputs, skip = 3, 1, 1, 1, channels, 1 + may_reach_back
        taps, dilation = rng.choice([1, 3, 5]), rng.integers(1, 4)
        depth, output_bands = taps * width * channels, (bands + 2 * padding - width) // band_stride + 1
        weights = rng.integers(-63, 64, (outputs, depth), np.int8)
        scales = 2.0 ** -np.rint(np.log2(30 * depth**0.5) + rng.integers(2, size=outputs))
        bias = rng.integers(60, size=(output_bands, outputs))
        geometry = taps, dilation, time_stride, width, padding, band_stride
        layers.append(Convolution(weights, scales, bias, *geometry, skip, 0.5))
        inputs.append((output_bands, outputs))
    return layers


def by_scipy(codes, layers):
    stages = [codes[:, :, None].astype(int)]
    for index, layer in enumerate(layers):
        reach = layer.dilation * (layer.taps // 2)
        padding = [(reach, reach), (layer.band_padding, layer.band_padding), (0, 0)]
        padded = np.pad(stages[-1], padding, constant_values=0 if index else 64)
        filters = np.zeros((len(layer.weights), 2 * reach + 1, layer.width, padded.shape[2]), int)
        filters[:, :: layer.dilation] = layer.weights.reshape(len(filters), layer.taps, layer.width, -1)
        sums = np.dstack([signal.correlate(padded, each, "valid", "fft") for each in filters])
        values = sums[:: layer.time_stride, :: layer.band_stride] * layer.scales + layer.bias
        stages.append(
            np.rint(np.clip(values + (layer.skip and 0.5 * stages[-layer.skip]), 0, 127)).astype(int)
        )
    return stages[-1].reshape(len(stages[-1]), -1)


def test_layers_match_scipy(kernels, rng):
    bands, lengths = rng.integers(1, 24), rng.integers(1, 40, 3)
    layers, codes = random_layers(bands, rng), rng.integers(128, size=(lengths.sum(), bands))
    expected = [by_scipy(part, layers) for part in np.split(codes, lengths.cumsum()[:-1])]
    network = kernels.ConvolutionalNetwork(NetworkInput(bands, 2, 0, 0, -1), layers)
    arguments = (codes - 64) / 2, lengths, np.ones(len(codes))
    assert_array_equal(network.apply(*arguments), np.concatenate(expected))
    moments = [np.append(each.mean(axis=0), each.std(axis=0)) for each in expected]
    assert_allclose(pickle.loads(pickle.dumps(network)).pool(*arguments), moments, atol=1e-3)


def test_quiet_frames_are_left_out_and_the_mean_is_of_the_loud_ones(kernels, rng):
    layers, spectra = random_layers(20, rng), rng.integers(-20, 20, (30, 20))
    loudness = np.isin(np.arange(30), [0, 9, 10, 20])
    kept = [0, 1, 2, *range(7, 13), *range(18, 23)]
    expected = by_scipy((8 * spectra[kept] - spectra[loudness].sum(axis=0) + 64).clip(0, 127), layers)
    (pooled,) = kernels.ConvolutionalNetwork(NetworkInput(20, 8, 0.5, 0.5, 2), layers).pool(
        spectra, [30], loudness
    )
    assert_allclose(pooled, np.append(expected.mean(axis=0), expected.std(axis=0)), atol=1e-3)


def test_the_largest_products_do_not_overflow(kernels):
    weights = np.repeat(np.int8([63, -63]), 8)[:, None].repeat(256, axis=1)
    layer = Convolution(
        weights, np.full(16, 1 / (63 * 127 * 256)), np.full((1, 16), 50), 1, 1, 1, 256, 0, 1, 0, 0
    )
    network = kernels.ConvolutionalNetwork(NetworkInput(256, 1, 0, 0, -1), [layer])
    assert network.apply(np.full((1, 256), 99), [1], [1]).tolist() == [[51] * 8 + [49] * 8]


@pytest.mark.parametrize(
    "change",
    [
        {"weights": np.full((16, 9), 64, np.int8)},
        {"weights": np.zeros((16, 8), np.int8)},
        {"weights": np.zeros((16, 9))},
        {"bias": np.zeros((4, 16))},
        {"scales": np.full(16, np.nan)},
        {"time_stride": 0},
        {"band_padding": 3},
        {"skip": 1},
        {"skip": 2},
    ],
    ids=lambda change: next(iter(change)),
)
def test_a_layer_that_does_not_fit_is_refused(change):
    layer = Convolution(np.zeros((16, 9), np.int8), np.ones(16), np.zeros((5, 16)), 3, 1, 1, 3, 1, 1, 0, 0)
    fastspk.kernels.ConvolutionalNetwork(NetworkInput(5, 1, 0, 0, -1), [layer])
    with pytest.raises(ValueError):
        fastspk.kernels.ConvolutionalNetwork(NetworkInput(5, 1, 0, 0, -1), [layer._replace(**change)])
