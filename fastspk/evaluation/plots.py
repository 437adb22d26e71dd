"""Pictures of results and of each stage. Each function returns a Figure and leaves pyplot alone."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.special import ndtri

from fastspk import projection
from fastspk._types import Floats, Integers
from fastspk.estimator import sample_rows
from fastspk.evaluation.metrics import det_curve
from fastspk.evaluation.protocol import Result
from fastspk.frontend.bandwidth import WIDE
from fastspk.frontend.pitch import pitch as track_pitch
from fastspk.frontend.stacked import Stacked
from fastspk.frontend.vad import speech_trace
from fastspk.io.audio import RATE, Audio, clip_name, read_audio
from fastspk.io.text import printable
from fastspk.models.recipe import PROJECTIONS, Recipe
from fastspk.models.supervector import with_neighbours
from fastspk.results import Turn
from fastspk.training.views import new_projection

_DET_TICKS = np.array([0.1, 0.5, 2, 5, 10, 20, 40])
# Points for each speaker: more would only blot the picture.
_POINTS = 600


def _text(name: str) -> str:
    """A user's text, which matplotlib must not read as mathematics."""
    return printable(name).replace("$", r"\$")


def _figure(
    rows: int = 1, columns: int = 1, size: tuple[float, float] = (6.5, 4.5), **options: Any
) -> tuple[Figure, list[Axes]]:
    figure = Figure(figsize=size, layout="constrained")
    return figure, list(figure.subplots(rows, columns, squeeze=False, **options).flat)


def _legend(axes: Axes, handles: Sequence[Any], names: Sequence[str]) -> None:
    # Given apart from the handles, a name that starts with an underscore is not dropped.
    axes.legend(handles, [_text(name) for name in names], fontsize="small")


def det(results: Mapping[str, Result]) -> Figure:
    """A detection error trade-off curve for each labelled result, on normal-deviate axes."""
    figure, (axes,) = _figure(size=(5.5, 5.5))
    curves = [ndtri(np.clip(det_curve(r.scores, r.is_target), 1e-6, 1 - 1e-6)) for r in results.values()]
    _legend(axes, [axes.plot(*curve)[0] for curve in curves], list(results))
    ticks, labels, limits = ndtri(_DET_TICKS / 100), [f"{tick:g}" for tick in _DET_TICKS], ndtri([5e-4, 0.6])
    axes.plot(limits, limits, color="0.8", zorder=0)
    axes.set(xticks=ticks, yticks=ticks, xticklabels=labels, yticklabels=labels, xlim=limits, ylim=limits)
    axes.set(xlabel="false accepts (%)", ylabel="false rejects (%)")
    axes.grid(alpha=0.3)
    return figure


def _accuracy(
    systems: Mapping[str, Sequence[Result]], label: str, place: Callable[[Result], tuple[float | None, str]]
) -> Figure:
    """A line, with its confidence band, for each system and whatever else `place` names."""
    figure, (axes,) = _figure()
    series = defaultdict(list)
    for system, results in systems.items():
        for result in results:
            x, rest = place(result)
            if x is not None:
                series[", ".join(filter(None, [system, rest]))].append((x, *result.accuracy))
    if not series:
        raise ValueError(f"no result has a value for {label}")
    lines = []
    for points in series.values():
        x_values, accuracy, low, high = np.array(sorted(points)).T
        lines += axes.plot(x_values, 100 * accuracy, marker="o")
        axes.fill_between(x_values, 100 * low, 100 * high, color=lines[-1].get_color(), alpha=0.12)
    _legend(axes, lines, list(series))
    axes.set(xlabel=label, ylabel="top-1 accuracy (%)")
    axes.grid(alpha=0.3)
    return figure


def accuracy_by_snr(systems: Mapping[str, Sequence[Result]]) -> Figure:
    def place(result: Result) -> tuple[float | None, str]:
        length = f", {result.seconds:g} s" if result.seconds else ""
        return result.snr_db, f"{result.noise}{length}, {len(result.speakers)} speakers"

    return _accuracy(systems, "signal-to-noise ratio (dB)", place)


def accuracy_by_population(systems: Mapping[str, Sequence[Result]]) -> Figure:
    return _accuracy(systems, "enrolled speakers", lambda result: (len(result.speakers), result.condition))


def _frames(speakers: Mapping[str, Sequence[Audio]]) -> tuple[Floats, Integers]:
    """Standardised MFCC frames of speech, and each one's speaker."""
    recipe = Recipe(features=("mfcc",))

    def frames_of(clips: Sequence[Audio]) -> Floats:
        speech = (recipe.read_speech(clip, clip_name(clip)) for clip in clips)
        return np.vstack([features.frames("mfcc").rows for features in recipe.features_of(speech, WIDE)])

    frames, lengths = Stacked.of([frames_of(clips) for clips in speakers.values()])
    return (frames - frames.mean(axis=0)) / frames.std(axis=0), np.repeat(range(len(lengths)), lengths)


def _scatter(axes: Axes, points: Floats, labels: Integers, alpha: float = 0.4) -> list[Any]:
    rng = np.random.default_rng(0)
    groups = [sample_rows(points[labels == label], _POINTS, rng) for label in np.unique(labels)]
    return [axes.scatter(group[:, 0], group[:, 1], s=6, alpha=alpha, linewidths=0) for group in groups]


def scatter(speakers: Mapping[str, Sequence[Audio]]) -> Figure:
    """Some speakers' MFCC frames in the first two dimensions of each projection, fitted to those frames."""
    frames, labels = _frames(speakers)
    figure, panels = _figure(2, 4, (12, 6))
    for axes, name in zip(panels, PROJECTIONS, strict=False):
        rows = with_neighbours(frames) if name == "mpca" else frames
        points = (
            new_projection(name, "mfcc", frames.shape[1], kept=2, frames=len(frames))
            .fit(rows, labels)
            .transform(rows)
        )
        if points.shape[1] == 1:
            points = np.column_stack([points, np.random.default_rng(0).random(len(points))])
            axes.set_ylabel("jitter: two speakers give one direction")
        handles = _scatter(axes, points, labels)
        axes.set(title=name.upper(), xticks=[], yticks=[])
    panels[-1].axis("off")
    _legend(panels[-1], handles, list(speakers))
    return figure


def variable_curves(speakers: Mapping[str, Sequence[Audio]], variables: Sequence[int] = (0, 1, 2)) -> Figure:
    """The KPCA plane of MFCC frames, and how a point moves as one cepstrum grows."""
    frames, labels = _frames(speakers)
    kpca = projection.KernelPCA(2).fit(frames)
    starts = sample_rows(frames, 30, np.random.default_rng(0))
    figure, panels = _figure(1, len(variables), (4 * len(variables), 4.2), sharex=True, sharey=True)
    for axes, variable in zip(panels, variables, strict=True):
        handles = _scatter(axes, kpca.transform(frames), labels, alpha=0.25)
        axes.plot(
            *kpca.variable_curves(starts, variable, np.linspace(-1.5, 1.5, 21)).T, color="0.5", linewidth=0.7
        )
        arrows = *kpca.transform(starts).T, *kpca.tangent_field(starts, variable).T
        axes.quiver(*arrows, angles="xy", scale_units="xy", scale=1, width=0.005, zorder=3)
        axes.set(title=f"MFCC {variable}", xlabel="component 1")
    panels[0].set_ylabel("component 2")
    _legend(panels[0], handles, list(speakers))
    return figure


def scree(speakers: Mapping[str, Sequence[Audio]]) -> Figure:
    """The eigenvalues that principal factor analysis of MFCC frames takes its factor count from."""
    factors = projection.PrincipalFactorAnalysis().fit(_frames(speakers)[0])
    figure, (axes,) = _figure()
    axes.plot(np.arange(len(factors.eigenvalues_)) + 1, factors.eigenvalues_, marker="o")
    axes.axvline(factors.n_components_ + 0.5, color="C1", label=f"{factors.n_components_} factors kept")
    axes.set(xlabel="factor", ylabel="eigenvalue of the reduced correlation matrix")
    axes.legend()
    return figure


def _waveform(axes: Axes, samples: Floats) -> None:
    axes.plot(np.arange(len(samples)) / RATE, samples, color="0.35", linewidth=0.5)
    axes.set_ylabel("waveform")


def vad(audio: Audio, *, method: str = "tracking", channel: int | None = None) -> Figure:
    """The waveform with its speech shaded, the entropy, and the evidence against its threshold."""
    samples = read_audio(audio, channel=channel)
    trace = speech_trace(samples, method=method)
    figure, (top, middle, bottom) = _figure(3, size=(9, 5.5), sharex=True)
    _waveform(top, samples)
    top.fill_between(
        trace.times, 0, 1, where=trace.speech.tolist(), alpha=0.2, transform=top.get_xaxis_transform()
    )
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
    figure, (top, bottom) = _figure(2, size=(9, 5))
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
    figure, (axes,) = _figure(size=(9, 1 + 0.4 * len(speakers)))
    for row, speaker in enumerate(speakers):
        bars = [(turn.start, turn.end - turn.start) for turn in turns if turn.speaker == speaker]
        axes.broken_barh(bars, (row - 0.35, 0.7), color="0.6" if speaker is None else f"C{row}")
    axes.set_yticks(range(len(speakers)), ["(stranger)" if s is None else _text(s) for s in speakers])
    axes.invert_yaxis()
    axes.set(xlabel="time (s)", xlim=(0, None))
    return figure
