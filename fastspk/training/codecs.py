"""Speech through the codecs of telephone lines, calls and small files, and back to 16 kHz."""

from typing import Any, NamedTuple

import av
import numpy as np
import soxr

from fastspk.common.types import Floats
from fastspk.frontend.spectrum import RATE

TELEPHONE_RATE = 8000
_PEAK = 0.7


class Codec(NamedTuple):
    name: str  # FFmpeg's name for the encoder
    rate: int
    bits_per_second: int
    # The way back to 16 kHz: "filter", or "interpolate" or "repeat", which leave images in the top bands.
    upsampling: str = "filter"

    @classmethod
    def draw_telephone(cls, rng: np.random.Generator) -> Codec:
        choices = [("pcm_mulaw", 64), ("pcm_alaw", 64), ("g726", 16), ("g726", 32), ("libopus", 8)]
        name, kilobits = choices[rng.choice(len(choices), p=[0.55, 0.25, 0.05, 0.08, 0.07])]
        upsampling = str(rng.choice(["filter", "interpolate", "repeat"], p=[0.7, 0.2, 0.1]))
        return cls(name, TELEPHONE_RATE, 1000 * kilobits, upsampling)

    @classmethod
    def draw_lossy(cls, rng: np.random.Generator) -> Codec:
        name = str(rng.choice(["libmp3lame", "libopus", "aac"], p=[0.5, 0.35, 0.15]))
        return cls(name, RATE, 1000 * int(rng.choice([12, 16, 24] if name == "libopus" else [16, 24, 32])))

    def apply(self, samples: Floats) -> Floats:
        """As many samples as came in, at a peak near 0.7. They may be late by the codec's delay."""
        scaled = samples * np.float32(_PEAK / max(np.abs(samples).max(), 1e-20))
        decoded, rate = self._round_trip(soxr.resample(scaled, RATE, self.rate))
        if rate == TELEPHONE_RATE and self.upsampling != "filter":
            decoded = decoded.repeat(2)
            if self.upsampling == "interpolate":
                decoded[1:] = (decoded[1:] + decoded[:-1]) / 2
        else:
            decoded = soxr.resample(decoded, rate, RATE)
        return np.resize(decoded, len(samples))

    def _round_trip(self, samples: Floats) -> tuple[Floats, int]:
        encoder: Any = av.CodecContext.create(self.name, "w")
        decoder: Any = av.CodecContext.create(encoder.codec.canonical_name, "r")
        for context in (encoder, decoder):
            context.sample_rate = self.rate
            context.layout = "mono"
        encoder.format = encoder.codec.audio_formats[0]
        encoder.bit_rate = self.bits_per_second
        encoder.options = {"libopus": {"compression_level": "1"}, "aac": {"aac_coder": "fast"}}.get(
            self.name, {}
        )
        encoder.open()
        decoder.extradata = encoder.extradata
        if self.name == "g726":
            decoder.options = {"bits_per_coded_sample": str(self.bits_per_second // self.rate)}

        frame = av.AudioFrame.from_ndarray(samples[None], "flt", "mono")
        frame.sample_rate = self.rate
        frames = [
            each for packet in encoder.encode(frame) + encoder.encode(None) for each in decoder.decode(packet)
        ]
        decoded = np.concatenate([each.to_ndarray()[0] for each in frames])
        return decoded.astype(np.float32) / (32768 if decoded.dtype == np.int16 else 1), frames[0].sample_rate
