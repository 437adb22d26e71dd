"""A trained convolutional network over log spectra, as the speech check and the speaker network are."""

from dataclasses import dataclass, field
from typing import Any

from fastspk.common.backends import kernels_for
from fastspk.common.convolutions import Convolution, NetworkInput


@dataclass(frozen=True)
class Network:
    input: NetworkInput
    layers: list[Convolution]
    _packed: dict[str, Any] = field(default_factory=dict, init=False, repr=False, compare=False)

    def packed(self, backend: str) -> Any:
        """As a backend's `ConvolutionalNetwork`, which is made once."""
        if backend not in self._packed:
            self._packed[backend] = kernels_for(backend).ConvolutionalNetwork(self.input, self.layers)
        return self._packed[backend]

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.input, self.layers)
