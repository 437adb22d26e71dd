"""Pictures of speakers' frames under the projections."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fastspk.audio.reading import Audio, read_audio
from fastspk.common.batching import sample_rows
from fastspk.common.types import Floats, Integers
from fastspk.embedding.supervector import with_neighbours
from fastspk.estimators import projections
from fastspk.evaluation.plots._figure import add_legend, new_figure
from fastspk.frontend.bandwidth import BANDS_OF, WIDE
from fastspk.frontend.features import Features
from fastspk.frontend.front_end import FrontEnd
from fastspk.frontend.stacked import Stacked
from fastspk.pipeline.options import PROJECTIONS
from fastspk.training.supervectors import new_projection

# Points for each speaker: more would only blot the picture.
_POINTS = 600


def _frames(speakers: Mapping[str, Sequence[Audio]]) -> tuple[Floats, Integers]:
    """Standardised MFCC frames of speech, and each one's speaker."""
    front_end = FrontEnd()

    def frames_of(clips: Sequence[Audio]) -> Floats:
        speech = [front_end.find_speech(read_audio(clip), "compiled", keep_samples=True) for clip in clips]
        return Features(speech, BANDS_OF[WIDE], front_end, True, "compiled").frames("mfcc").rows

    frames, lengths = Stacked.of([frames_of(clips) for clips in speakers.values()])
    return (frames - frames.mean(axis=0)) / frames.std(axis=0), np.repeat(range(len(lengths)), lengths)


def _scatter(axes: Axes, points: Floats, labels: Integers, alpha: float = 0.4) -> list[Any]:
    rng = np.random.default_rng(0)
    groups = [sample_rows(points[labels == label], _POINTS, rng) for label in np.unique(labels)]
    return [axes.scatter(group[:, 0], group[:, 1], s=6, alpha=alpha, linewidths=0) for group in groups]


def scatter(speakers: Mapping[str, Sequence[Audio]]) -> Figure:
    """Some speakers' MFCC frames in the first two dimensions of each projections, fitted to those frames."""
    frames, labels = _frames(speakers)
    figure, panels = new_figure(2, 4, (12, 6))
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
    add_legend(panels[-1], handles, list(speakers))
    return figure


def variable_curves(speakers: Mapping[str, Sequence[Audio]], variables: Sequence[int] = (0, 1, 2)) -> Figure:
    """The KPCA plane of MFCC frames, and how a point moves as one cepstrum grows."""
    frames, labels = _frames(speakers)
    kpca = projections.KernelPCA(2).fit(frames)
    starts = sample_rows(frames, 30, np.random.default_rng(0))
    figure, panels = new_figure(1, len(variables), (4 * len(variables), 4.2), sharex=True, sharey=True)
    for axes, variable in zip(panels, variables, strict=True):
        handles = _scatter(axes, kpca.transform(frames), labels, alpha=0.25)
        axes.plot(
            *kpca.variable_curves(starts, variable, np.linspace(-1.5, 1.5, 21)).T, color="0.5", linewidth=0.7
        )
        arrows = *kpca.transform(starts).T, *kpca.tangent_field(starts, variable).T
        axes.quiver(*arrows, angles="xy", scale_units="xy", scale=1, width=0.005, zorder=3)
        axes.set(title=f"MFCC {variable}", xlabel="component 1")
    panels[0].set_ylabel("component 2")
    add_legend(panels[0], handles, list(speakers))
    return figure


def scree(speakers: Mapping[str, Sequence[Audio]]) -> Figure:
    """The eigenvalues that principal factor analysis of MFCC frames takes its factor count from."""
    factors = projections.PrincipalFactorAnalysis().fit(_frames(speakers)[0])
    figure, (axes,) = new_figure()
    axes.plot(np.arange(len(factors.eigenvalues_)) + 1, factors.eigenvalues_, marker="o")
    axes.axvline(factors.n_components_ + 0.5, color="C1", label=f"{factors.n_components_} factors kept")
    axes.set(xlabel="factor", ylabel="eigenvalue of the reduced correlation matrix")
    axes.legend()
    return figure
