"""A three-layer time-delay network, pooled over the loud frames."""

from dataclasses import dataclass
from typing import NamedTuple

from fastspk.common.backends import kernels_for
from fastspk.common.types import Floats
from fastspk.frontend.features import Features


class DenseLayer(NamedTuple):
    weights: Floats  # (inputs, units)
    bias: Floats


@dataclass(frozen=True)
class TimeDelayNetwork:
    layers: list[DenseLayer]
    reads_samples = False

    def pool(self, features: Features) -> Floats:
        network_pool = kernels_for(features.backend).network_pool
        return network_pool(features.log_spectra, features.lengths, features.loud, self.layers)
