"""A speaker model in ONNX Runtime, with the front end that its maker trained it on."""

from typing import Any

import numpy as np

from fastspk.common.checks import choice
from fastspk.common.forks import loading
from fastspk.common.types import Floats
from fastspk.frontend.filter_banks import WINDOWS, FilterBanks
from fastspk.frontend.spectrum import RATE

# The names that sherpa-onnx gives the families in a file's metadata.
_WESPEAKER, _3D_SPEAKER, _NEMO = _FAMILIES = ("wespeaker", "3d-speaker", "nemo")
_FULL_SCALE = 32768
_BANDS = range(20, 129)
_TRIAL_SAMPLES = 2 * RATE
# Fewer numbers are some classifier's classes.
_LEAST_DIMENSIONS = 16
_FATAL_ONLY = 4


class OnnxModel:
    """From a file's bytes, so that it can name no other file. Any number of threads may call it."""

    def __init__(self, content: bytes) -> None:
        """Raises ValueError, with the reason, for anything but a speaker model."""
        with loading:
            import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = _FATAL_ONLY
        try:
            self._session = onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"])
        except Exception as error:  # its errors have no other base class
            raise ValueError(f"ONNX Runtime cannot read it ({error})") from None
        inputs = self._session.get_inputs()
        self._banks = _filter_banks(inputs, self._session.get_modelmeta().custom_metadata_map)
        self._inputs = [each.name for each in inputs]
        # NeMo's first output is the logits of its training speakers.
        self._output = self._session.get_outputs()[-1 if self._banks.nemo else 0].name
        try:
            vector = self(np.sin(np.arange(_TRIAL_SAMPLES, dtype=np.float32) ** 2))
        except Exception as error:
            raise ValueError(f"it fails on filter banks ({error})") from None
        if vector.ndim != 1 or len(vector) < _LEAST_DIMENSIONS:
            raise ValueError(f"it gives an array of shape {vector.shape} for a clip, and not one embedding")

    def __call__(self, samples: Floats) -> Floats:
        banks = self._banks(samples)
        arrays = [banks.T[None], np.array([len(banks)], np.int64)] if self._banks.nemo else [banks[None]]
        return self._session.run([self._output], dict(zip(self._inputs, arrays, strict=True)))[0].squeeze()


def _filter_banks(inputs: list[Any], metadata: dict[str, str]) -> FilterBanks:
    shape = inputs[0].shape if inputs else []
    # WeSpeaker's own files have no metadata, and are known by the names of their axes.
    family = metadata.get("framework", _WESPEAKER if shape[:2] == ["B", "T"] else _3D_SPEAKER)
    is_nemo = choice("its framework", family, _FAMILIES) == _NEMO
    bands = shape[1 if is_nemo else 2] if len(shape) == 3 else 0
    if len(inputs) != 1 + is_nemo or bands not in _BANDS or inputs[0].type != "tensor(float)":
        found = ", ".join(f"{each.name} {each.type} {each.shape}" for each in inputs)
        raise ValueError(f"it takes {found}, and not filter banks of shape (batch, frames, bands)")
    is_unit_scale = metadata.get("normalize_samples", "0" if family == _WESPEAKER else "1") != "0"
    window = metadata.get("window_type", {_WESPEAKER: "hamming", _3D_SPEAKER: "povey", _NEMO: "hann"}[family])
    return FilterBanks(
        bands,
        int(metadata.get("sample_rate", RATE)),
        choice("its window_type", window, WINDOWS),
        float(metadata.get("window_size_ms", FilterBanks.window_ms)),
        float(metadata.get("window_stride_ms", FilterBanks.hop_ms)),
        1 if is_unit_scale else _FULL_SCALE,
        is_nemo,
    )
