"""Which parts of a clip hold speech, by the shipped model's detector and check."""

from fastspk.audio.reading import Audio, read_audio
from fastspk.common.batching import true_runs
from fastspk.common.types import Floats, Mask
from fastspk.frontend.spectrum import HOP, RATE
from fastspk.frontend.vad import frame_times, speech_trace
from fastspk.storage.files import shipped_background


def speaking(samples: Floats, backend: str = "compiled") -> Mask:
    """Whether each frame of mono samples at 16 kHz holds speech."""
    front_end = shipped_background().stages.front_end
    return front_end.speaking(front_end.spectrogram(samples, backend), backend)


def vad(
    audio: Audio, *, channel: int | None = None, method: str = "tracking", backend: str = "compiled"
) -> list[tuple[float, float]]:
    """Find the speech in a recording, apart from pauses, music and other sounds.

    Args:
        audio: A path, a binary file object, a (samples, sample_rate) pair or a `Segment`.
        channel: The index of the one channel to use, or None to mix all.
        method: "tracking", or "paper" for the published detector, which finds speech in anything.
        backend: "compiled" or "reference".

    Returns:
        The (start, end) of each segment of speech, in seconds.

    Raises:
        AudioError: If the recording cannot be read.

    Example:
        >>> vad((np.zeros(16000), 16000))
        []
    """
    samples = read_audio(audio, channel=channel)
    speech = (
        speaking(samples, backend) if method == "tracking" else speech_trace(samples, backend, method).speech
    )
    edges = frame_times(len(speech) + 1)[true_runs(speech)] - HOP / RATE / 2
    return [(start, end) for start, end in edges.tolist()]
