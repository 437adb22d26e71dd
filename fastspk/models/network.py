"""A three-layer time-delay network whose pooled activations describe a voice and ignore its channel."""

from dataclasses import dataclass

from fastspk._types import Floats
from fastspk.backends import kernels_for
from fastspk.frontend.features import Features


@dataclass(frozen=True)
class FrameNetwork:
    layers: list[tuple[Floats, Floats]]  # (inputs, units) weights, and biases

    def pool(self, features: Features) -> Floats:
        """A row for each stretch of speech."""
        spectra = features.spectra
        return kernels_for(features.backend).network_pool(
            spectra.values, spectra.lengths, spectra.loud, self.layers
        )
