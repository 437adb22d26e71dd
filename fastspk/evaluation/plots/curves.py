"""Pictures of an evaluation's results."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure
from scipy.special import ndtri

from fastspk.evaluation.metrics import det_curve
from fastspk.evaluation.plots._figure import add_legend, new_figure
from fastspk.evaluation.protocol import Result

_DET_TICKS = np.array([0.1, 0.5, 2, 5, 10, 20, 40])
_DET_LIMITS = (5e-4, 0.6)


def det(results: Mapping[str, Result]) -> Figure:
    """A detection error trade-off curve for each labelled result, on normal-deviate axes.

    A dot marks the errors that `verify` makes at the recognizer's false-accept rate.
    """
    figure, (axes,) = new_figure(size=(5.5, 5.5))
    curves = [ndtri(np.clip(det_curve(r.scores, r.is_target), 1e-6, 1 - 1e-6)) for r in results.values()]
    lines = [axes.plot(*curve)[0] for curve in curves]
    add_legend(axes, lines, list(results))
    for line, result in zip(lines, results.values(), strict=True):
        point = np.clip([result.false_accept_rate, result.false_reject_rate], *_DET_LIMITS)
        axes.scatter(*ndtri(point), color=line.get_color(), clip_on=False, zorder=3)
    ticks = ndtri(_DET_TICKS / 100)
    labels = [f"{tick:g}" for tick in _DET_TICKS]
    limits = ndtri(_DET_LIMITS)
    axes.plot(limits, limits, color="0.8", zorder=0)
    axes.set(xticks=ticks, yticks=ticks, xticklabels=labels, yticklabels=labels, xlim=limits, ylim=limits)
    axes.set(xlabel="false accepts (%)", ylabel="false rejects (%)")
    axes.grid(alpha=0.3)
    return figure


def _accuracy(
    systems: Mapping[str, Sequence[Result]], label: str, place: Callable[[Result], tuple[float | None, str]]
) -> Figure:
    """A line, with its confidence band, for each system and whatever else `place` names."""
    figure, (axes,) = new_figure()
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
    add_legend(axes, lines, list(series))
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
