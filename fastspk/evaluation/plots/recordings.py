"""Pictures of one recording over time."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fastspk.audio.reading import RATE, Audio, read_audio
from fastspk.common.types import Floats
from fastspk.detection import speaking
from fastspk.evaluation.plots._figure import new_figure, plain_text
from fastspk.frontend.pitch import pitch as track_pitch
from fastspk.frontend.vad import speech_trace
from fastspk.results import Turn


def _waveform(axes: Axes, samples: Floats) -> None:
    axes.plot(np.arange(len(samples)) / RATE, samples, color="0.35", linewidth=0.5)
    axes.set_ylabel("waveform")


def vad(audio: Audio, *, method: str = "tracking", channel: int | None = None) -> Figure:
    """The waveform with its speech shaded, the entropy, and the evidence against its threshold."""
    samples = read_audio(audio, channel=channel)
    trace = speech_trace(samples, method=method)
    speech = speaking(samples) if method == "tracking" else trace.speech
    figure, (top, middle, bottom) = new_figure(3, size=(9, 5.5), sharex=True)
    _waveform(top, samples)
    top.fill_between(trace.times, 0, 1, where=speech.tolist(), alpha=0.2, transform=top.get_xaxis_transform())
    middle.plot(trace.times, trace.entropy)
    middle.set_ylabel("entropy (nats)")
    bottom.plot(trace.times, trace.evidence, label="evidence")
    bottom.plot(trace.times, trace.threshold, label="threshold")
    bottom.set(xlabel="time (s)", ylabel="evidence of speech")
    bottom.legend(loc="upper right")
    return figure


def pitch(audio: Audio, *, channel: int | None = None) -> Figure:
    """The pitch track, and the pulses in the 100 ms around the strongest."""
    samples = read_audio(audio, channel=channel)
    track = track_pitch((samples, RATE))
    figure, (top, bottom) = new_figure(2, size=(9, 5))
    top.plot(track.times, track.f0, ".")
    top.set(xlabel="time (s)", ylabel="pitch (Hz)", xlim=(0, len(samples) / RATE))
    _waveform(bottom, samples)
    bottom.plot(
        track.pulses, samples[np.rint(track.pulses * RATE).astype(int)], "o", color="C1", label="pulses"
    )
    bottom.set_xlabel("time (s)")
    bottom.legend(loc="upper right")
    if len(track.pulses):
        middle = track.pulses[track.strengths.argmax()]
        bottom.set_xlim(middle - 0.05, middle + 0.05)
        top.axvspan(middle - 0.05, middle + 0.05, color="C1", alpha=0.3)
    return figure


def timeline(turns: Sequence[Turn]) -> Figure:
    """A row of bars for each speaker, and a grey one for strangers."""
    speakers = list(dict.fromkeys(turn.speaker for turn in turns))
    figure, (axes,) = new_figure(size=(9, 1 + 0.4 * len(speakers)))
    for row, speaker in enumerate(speakers):
        bars = [(turn.start, turn.end - turn.start) for turn in turns if turn.speaker == speaker]
        axes.broken_barh(bars, (row - 0.35, 0.7), color="0.6" if speaker is None else f"C{row}")
    axes.set_yticks(range(len(speakers)), ["(stranger)" if s is None else plain_text(s) for s in speakers])
    axes.invert_yaxis()
    axes.set(xlabel="time (s)", xlim=(0, None))
    return figure
