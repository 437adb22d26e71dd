"""A stack of rectified convolutions over time and frequency, in small integers."""

from collections.abc import Sequence
from typing import Any

from numpy.typing import ArrayLike

from fastspk import _core
from fastspk.common import kernel_arguments
from fastspk.common.convolutions import Convolution, NetworkInput
from fastspk.common.types import Floats, Integers


class ConvolutionalNetwork:
    """The layers, checked and packed once. Any number of threads may use it.

    The methods take the (frames, bands) float32 log spectra of several segments one after another, the
    frames of each segment, and each frame's loudness.
    """

    def __init__(self, input: NetworkInput, layers: Sequence[Convolution]) -> None:
        self._arguments = input, layers
        self._packed = _core.ConvolutionalNetwork(input, kernel_arguments.convolutions(layers))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._arguments

    def pool(self, spectra: ArrayLike, lengths: ArrayLike, loudness: ArrayLike) -> Floats:
        """A row for each segment: each last unit's mean over time, and then its standard deviation."""
        return self._packed.pool(*kernel_arguments.network_input(spectra, lengths, loudness))

    def apply(self, spectra: ArrayLike, lengths: ArrayLike, loudness: ArrayLike) -> Integers:
        """The last layer's uint8 (positions, units), one segment after another.

        The margin must be negative.
        """
        return self._packed.apply(*kernel_arguments.network_input(spectra, lengths, loudness))
