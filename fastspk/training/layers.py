"""A stack of convolutions in PyTorch, and its conversion to the small integers that the kernel runs."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, cast

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from fastspk.common.convolutions import INPUT_ZERO, MOST_ACTIVATION, MOST_WEIGHT, Convolution, NetworkInput

# The share of a layer's activations that its codes can hold. The rest are clipped.
_COVERED = 0.9999


class Shape(NamedTuple):
    channels: int
    taps: int = 1
    width: int = 0  # in bands; 0 for all that its input has
    time_stride: int = 1
    band_stride: int = 1
    dilation: int = 1
    skip: bool = False  # whether its input is added to its output


class Layer(nn.Module):
    """From (batch, channels, frames, bands) to the same: a convolution, batch normalisation and a ReLU."""

    def __init__(self, shape: Shape, channels: int, bands: int) -> None:
        super().__init__()
        self.shape = shape
        self.width = shape.width or bands
        self.padding = shape.width // 2
        self.bands = (bands + 2 * self.padding - self.width) // shape.band_stride + 1
        # A matrix, as Muon needs, in the order of the kernel's weights.
        depth = shape.taps * self.width * channels
        self.weights = nn.Parameter(torch.randn(shape.channels, depth) / (3 * depth) ** 0.5)
        self.normalisation = nn.BatchNorm2d(shape.channels, momentum=0.02)

    def forward(self, inputs: Tensor) -> Tensor:
        outputs = self.normalisation(self._sums(inputs))
        return functional.relu(outputs + inputs if self.shape.skip else outputs, inplace=True)

    def _sums(self, inputs: Tensor) -> Tensor:
        shape = self.shape
        if not shape.width:
            # As one band of many channels, which PyTorch is several times quicker at.
            inputs = inputs.permute(0, 2, 3, 1).flatten(2)[:, :, None].permute(0, 3, 1, 2)
        return functional.conv2d(
            inputs,
            self.weights.view(shape.channels, shape.taps, shape.width or 1, -1).permute(0, 3, 1, 2),
            stride=(shape.time_stride, shape.band_stride),
            padding=(shape.dilation * (shape.taps // 2), self.padding),
            dilation=(shape.dilation, 1),
        )

    def quantised(self, input_step: float, input_zero: int, step: float) -> Convolution:
        """For inputs of `input_step` * (code - `input_zero`), and outputs of `step` * code."""
        state = {
            name: value.detach().double().numpy() for name, value in self.normalisation.state_dict().items()
        }
        gains = state["weight"] / np.sqrt(state["running_var"] + self.normalisation.eps)
        weights = self.weights.detach().double().numpy()
        weight_steps = np.abs(weights).max(axis=1) / MOST_WEIGHT
        codes = np.rint(weights / weight_steps[:, None])
        scales = gains * weight_steps * input_step / step
        bias = (state["bias"] - gains * state["running_mean"]) / step - scales * input_zero * codes.sum(
            axis=1
        )
        return Convolution(
            codes.astype(np.int8),
            scales.astype(np.float32),
            np.tile(bias, (self.bands, 1)).astype(np.float32),
            self.shape.taps,
            self.shape.dilation,
            self.shape.time_stride,
            self.width,
            self.padding,
            self.shape.band_stride,
            int(self.shape.skip),
            input_step / step * self.shape.skip,
        )


class Stack(nn.Module):
    """From (batch, frames, bands) log spectra to (batch, positions, units)."""

    def __init__(self, input: NetworkInput, shapes: Sequence[Shape]) -> None:
        super().__init__()
        self.input = input
        layers = [Layer(shapes[0], 1, input.bands)]
        for shape in shapes[1:]:
            layers.append(Layer(shape, layers[-1].shape.channels, layers[-1].bands))
        self.layers = nn.ModuleList(layers)
        self.units = layers[-1].bands * shapes[-1].channels

    def forward(self, spectra: Tensor) -> Tensor:
        *_, last = self._activations(spectra)
        return last.permute(0, 2, 3, 1).flatten(2)

    def quantised(self, spectra: Tensor) -> tuple[list[Convolution], float]:
        """The kernel's layers, scaled to suit some typical input, and what a code of the last stands for."""
        with torch.no_grad():
            steps = [
                max(float(np.quantile(each.numpy(), _COVERED)), 1e-6) / MOST_ACTIVATION
                for each in self.eval()._activations(spectra)
            ]
        inputs = [(1 / self.input.gain, INPUT_ZERO), *((step, 0) for step in steps)]
        layers = [
            cast(Layer, layer).quantised(*inputs[index], steps[index])
            for index, layer in enumerate(self.layers)
        ]
        return layers, steps[-1]

    def _activations(self, spectra: Tensor) -> Iterator[Tensor]:
        reach = INPUT_ZERO / self.input.gain
        values = spectra.clamp(-reach, reach)[..., None].permute(0, 3, 1, 2)
        for layer in self.layers:
            values = layer(values)
            yield values
