"""Fitting the thresholds that name the most people while every simulated gallery turns its strangers away.

This is Neyman and Pearson's criterion, with each decision softened so that it has a gradient. Unlike a
regression on impostors alone, it can weigh the parts of a score by how far each can be trusted.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, special

from fastspk.common.types import Floats, Mask
from fastspk.pipeline.recalibrate import LabelledTrials
from fastspk.pipeline.trials import rate_for_each
from fastspk.scoring.calibration import CONSTANT, SCORE, Calibration, Conditions, mean_of_others, plus
from fastspk.training.regressions import BLANK, USUAL_RATE, terms_of

# A gallery is also asked in parts of these sizes.
_SIZES = (1, 5)
# A decision is softened over this much of a standardised score.
_SOFTNESS = 0.45
# A gallery's loss is _PRICE * (accepted + _STEEPNESS * accepted ** 2) - ln(named + _LEAST_NAMED). The square
# and the logarithm make the worst galleries count most.
_PRICE, _STEEPNESS, _LEAST_NAMED = 5.0, 100.0, 0.3


class GalleryTrials(NamedTuple):
    """Clips of some enrolled speakers and of strangers, against all those speakers."""

    scores: Floats  # (clips, speakers)
    conditions: Conditions
    is_target: Mask  # (clips, speakers)
    is_stranger: Mask  # (clips,)

    def labelled(self) -> LabelledTrials:
        """Without enrolled people as impostors. They are tame, since adapting to them sets them apart."""
        trials = LabelledTrials.of(self.scores, self.is_target, self.conditions)
        return trials.only(self.is_target | self.is_stranger[:, None])


class _Decisions(NamedTuple):
    """For each clip, the trial with its best speaker."""

    scores: Floats
    own: Floats  # (clips, terms): a constant and the conditions
    among: Floats  # (clips, terms): the depth that sharing the rate adds, and the others' means
    is_stranger: Mask
    shares: Floats  # of its gallery's strangers, or else of its gallery's enrolled people's clips


def fitted_thresholds(
    galleries: Sequence[GalleryTrials], own: Sequence[str], others: Sequence[str]
) -> Calibration:
    """With terms for these conditions of a trial and of its clip's other trials, and no ratios yet."""
    parts = [part for gallery in galleries for part in _decisions(gallery, own, others)]
    location, among = _best_terms(parts)
    scale = _tail_scale(
        [(each.scores - _stacked(each, own) @ location)[each.is_stranger] for each in galleries]
    )
    return replace(
        BLANK,
        location=plus(terms_of(own, location), constant=-scale * BLANK.depth_of(USUAL_RATE)),
        scale={CONSTANT: scale},
        crowding=max(float(among[0]), 0) / scale,
        others=terms_of(others, among[1:]),
    )


def _tail_scale(impostors: list[Floats]) -> float:
    """From each gallery's scores. They are centred apart, since their differences are not the tail's."""
    centred = np.concatenate([each.ravel() - np.quantile(each, 0.9) for each in impostors])
    rates = USUAL_RATE / np.array([1, 10])
    return float(np.ptp(np.quantile(centred, 1 - rates)) / np.ptp(BLANK.depth_of(rates)))


def _stacked(gallery: GalleryTrials, names: Sequence[str]) -> Floats:
    """(clips, speakers, terms): a constant and the named conditions."""
    known = {**gallery.conditions, SCORE: gallery.scores}
    return np.stack(
        np.broadcast_arrays(np.ones_like(gallery.scores), *(known[name] for name in names)), axis=2
    )


def _decisions(gallery: GalleryTrials, own: Sequence[str], others: Sequence[str]) -> Iterator[_Decisions]:
    """For each size, those of all the gallery's parts of that size."""
    speakers = gallery.scores.shape[1]
    own_terms, others_terms = _stacked(gallery, own), _stacked(gallery, others)
    for size in {*(each for each in _SIZES if each < speakers), speakers}:
        dealt = partial(_dealt, size)
        scores, is_target = dealt(gallery.scores), dealt(gallery.is_target)
        is_stranger = gallery.is_stranger.repeat(speakers // size)
        if not is_target.any():
            continue
        best = scores.argmax(axis=1)
        rows = np.flatnonzero(is_stranger | is_target[np.arange(len(best)), best])
        chosen = rows, best[rows]
        depth = BLANK.depth_of(rate_for_each(size, USUAL_RATE)) - BLANK.depth_of(USUAL_RATE)
        means = [
            mean_of_others(each, np.ones(size, bool))[chosen]
            for each in np.moveaxis(dealt(others_terms), 2, 0)
        ]
        yield _Decisions(
            scores[chosen],
            dealt(own_terms)[chosen],
            np.column_stack([np.full(len(rows), depth), *means]),
            is_stranger[rows],
            1 / np.where(is_stranger[rows], is_stranger.sum(), is_target.sum()),
        )


def _dealt(size: int, array: NDArray[Any]) -> NDArray[Any]:
    """From (clips, speakers, ...) to a row for each clip and each whole part of the speakers."""
    return array[:, : array.shape[1] // size * size].reshape(-1, size, *array.shape[2:])


def _best_terms(parts: list[_Decisions]) -> tuple[Floats, Floats]:
    """The coefficients of the columns of `own` and of `among`."""
    scores, own, among, is_stranger, shares = map(np.concatenate, zip(*parts, strict=True))
    # A gallery's enrolled people are one group, and its strangers the next.
    groups = 2 * np.repeat(np.arange(len(parts)), [len(part.scores) for part in parts]) + is_stranger
    (own, own_axes), (among, among_axes) = _whitened(own), _whitened(among)
    split = [own.shape[1]]

    def loss_and_gradient(coefficients: Floats) -> tuple[float, Floats]:
        location, rise = np.split(coefficients, split)
        rises = among @ rise
        said = special.expit((scores - own @ location - np.maximum(rises, 0)) / _SOFTNESS)
        named, accepted = np.bincount(groups, shares * said, 2 * len(parts)).reshape(-1, 2).T
        losses = _PRICE * (accepted + _STEEPNESS * accepted**2) - np.log(named + _LEAST_NAMED)
        slopes = np.column_stack([-1 / (named + _LEAST_NAMED), _PRICE * (1 + 2 * _STEEPNESS * accepted)])
        pulls = -slopes.ravel()[groups] * shares * said * (1 - said) / _SOFTNESS
        return losses.sum(), np.r_[pulls @ own, (pulls * (rises > 0)) @ among]

    # From a threshold that follows the strangers' mean, and rises with the gallery.
    location = np.linalg.lstsq(own[is_stranger], scores[is_stranger])[0]
    spread = (scores - own @ location)[is_stranger].std()
    start = np.r_[location + 2 * spread * own.mean(axis=0), np.linalg.pinv(among_axes)[:, 0] * spread]
    found = optimize.minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B").x
    location, rise = np.split(found, split)
    return own_axes @ location, among_axes @ rise


def _whitened(columns: Floats) -> tuple[Floats, Floats]:
    """Uncorrelated columns that span the same, on which the search is quick, and the map to them."""
    variances, axes = np.linalg.eigh(columns.T.astype(float) @ columns / len(columns))
    axes /= np.sqrt(np.maximum(variances, 0) + 1e-9)
    return columns @ axes, axes
