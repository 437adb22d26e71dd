"""A convolutional network as data, which the compiled kernel and its NumPy reference both run."""

from typing import NamedTuple

from fastspk.common.types import Floats, Integers

# Activations run from 0 to 127 and weights from -63 to 63, so that AVX2 can add four products in 16 bits.
MOST_ACTIVATION = 127
MOST_WEIGHT = 63
# The code of a log spectrum of 0. The first layer is padded with it, and the others with 0.
INPUT_ZERO = 64


class NetworkInput(NamedTuple):
    """The first layer reads round(gain * (log spectra - mean_share * their mean)) + INPUT_ZERO."""

    bands: int
    gain: float
    mean_share: float
    loud: float  # the mean is over the frames of this loudness or more
    margin: int  # only frames this near to a loud one are read; all are if it is negative


class Convolution(NamedTuple):
    """round(clip(scales * (weights * input) + bias + skip_scale * skipped, 0, 127)), over time and bands.

    Time is padded on both sides, so that a stride of s leaves every s-th frame.
    """

    weights: Integers  # int8 (channels, taps * width * input channels), with a multiple of 16 channels
    scales: Floats  # (channels,)
    bias: Floats  # (output bands, channels)
    taps: int
    dilation: int
    time_stride: int
    width: int
    band_padding: int
    band_stride: int
    skip: int  # 0 for none, 1 for this layer's input, 2 for that of the layer before
    skip_scale: float
