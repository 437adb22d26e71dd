"""A stack of rectified convolutions. Integers are held as floats, whose products BLAS is quick at."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from fastspk.common import kernel_arguments
from fastspk.common.batching import widened
from fastspk.common.checks import require_finite
from fastspk.common.convolutions import INPUT_ZERO, MOST_ACTIVATION, Convolution, NetworkInput
from fastspk.common.types import Floats, Integers


def _codes(values: Floats) -> Floats:
    return np.rint(values.clip(0, MOST_ACTIVATION))


def _sums(codes: Floats, layer: Convolution, padding: int) -> Floats:
    """From (frames, bands, channels) to the same."""
    reach = layer.dilation * (layer.taps - 1) // 2
    padded = np.pad(codes, [(reach, reach), (layer.band_padding,) * 2, (0, 0)], constant_values=padding)
    windows = sliding_window_view(padded, (2 * reach + 1, layer.width), axis=(0, 1))
    windows = windows[:: layer.time_stride, :: layer.band_stride, :, :: layer.dilation].transpose(
        0, 1, 3, 4, 2
    )
    rows = windows.reshape(-1, layer.weights.shape[1])
    return (rows @ layer.weights.T).reshape(*windows.shape[:2], -1)


class ConvolutionalNetwork:
    def __init__(self, input: NetworkInput, layers: Sequence[Convolution]) -> None:
        self._input = input
        checked = kernel_arguments.convolutions(layers)
        self._layers = [layer._replace(weights=layer.weights.astype(np.float32)) for layer in checked]

    def pool(self, spectra: ArrayLike, lengths: ArrayLike, loudness: ArrayLike) -> Floats:
        outputs = self._outputs(spectra, lengths, loudness)
        return np.array([np.append(codes.mean(axis=0), codes.std(axis=0)) for codes in outputs])

    def apply(self, spectra: ArrayLike, lengths: ArrayLike, loudness: ArrayLike) -> Integers:
        if self._input.margin >= 0:
            raise ValueError("a network that leaves out quiet frames can only be pooled")
        return np.concatenate(list(self._outputs(spectra, lengths, loudness))).astype(np.uint8)

    def _outputs(self, spectra: ArrayLike, lengths: ArrayLike, loudness: ArrayLike) -> Iterator[Floats]:
        spectra, lengths, loudness = kernel_arguments.network_input(spectra, lengths, loudness)
        require_finite(spectra=spectra)
        cuts = lengths.cumsum()[:-1]
        for values, loud in zip(
            np.split(spectra, cuts), np.split(loudness >= self._input.loud, cuts), strict=True
        ):
            if loud.any():
                values = values - self._input.mean_share * values[loud].mean(axis=0)
                if self._input.margin >= 0:
                    values = values[widened(loud, self._input.margin)]
            stages = [_codes(self._input.gain * values + INPUT_ZERO)[:, :, None]]
            for layer in self._layers:
                output = (
                    _sums(stages[-1], layer, INPUT_ZERO if len(stages) == 1 else 0) * layer.scales
                    + layer.bias
                )
                if layer.skip:
                    output += layer.skip_scale * stages[-layer.skip]
                stages.append(_codes(output))
            yield stages[-1].reshape(len(stages[-1]), -1)
