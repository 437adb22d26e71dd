"""The speaker network: the mean and standard deviation over time of its last layer."""

from dataclasses import dataclass

from fastspk.common.types import Floats
from fastspk.frontend.features import Features
from fastspk.frontend.packed_network import Network


@dataclass(frozen=True)
class Convolutional:
    network: Network
    reads_samples = False

    def pool(self, features: Features) -> Floats:
        return self.network.packed(features.backend).pool(
            features.log_spectra, features.lengths, features.loudness
        )
