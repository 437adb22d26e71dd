"""Error rates of a recognizer's scores. All are shares from 0 to 1.

Trials are given as two arrays of one shape: their scores, and whether each is a target.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fastspk.common.types import Floats, Integers

_RESAMPLES = 200
# Thresholds at which the bootstrap counts errors: quantiles of the target scores.
_BOOTSTRAP_THRESHOLDS = 512


class Estimate(NamedTuple):
    """A measured figure and its 95% confidence interval."""

    value: float
    low: float
    high: float


def _split(scores: ArrayLike, is_target: ArrayLike) -> tuple[Floats, Floats]:
    scores, is_target = np.asarray(scores, float), np.asarray(is_target, bool)
    if scores.shape != is_target.shape:
        raise ValueError(f"scores of shape {scores.shape} do not match labels of shape {is_target.shape}")
    if np.isnan(scores).any():
        raise ValueError("scores holds NaN")
    if is_target.all() or not is_target.any():
        raise ValueError("error rates need both target and non-target trials")
    return scores[is_target], scores[~is_target]


def det_curve(scores: ArrayLike, is_target: ArrayLike) -> tuple[Floats, Floats]:
    """The false-accept and false-reject rates at every corner of the curve, as the threshold rises."""
    targets, others = map(np.sort, _split(scores, is_target))
    levels = np.unique(targets)

    def shares_below(values: Floats) -> Floats:
        counts = np.column_stack([values.searchsorted(levels, "left"), values.searchsorted(levels, "right")])
        return np.r_[0, counts.ravel() / len(values), 1]

    return 1 - shares_below(others), shares_below(targets)


def _crossing(accepts: Floats, rejects: Floats) -> float:
    return float(np.interp(0, rejects - accepts, rejects))


def _least_cost(accepts: Floats, rejects: Floats, target_prior: float = 0.01) -> float:
    costs = target_prior * rejects + (1 - target_prior) * accepts
    return float(costs.min()) / min(target_prior, 1 - target_prior)


def equal_error_rate(scores: ArrayLike, is_target: ArrayLike) -> float:
    """The rate at the threshold where false accepts and false rejects are equally common."""
    return _crossing(*det_curve(scores, is_target))


def min_dcf(scores: ArrayLike, is_target: ArrayLike, target_prior: float = 0.01) -> float:
    """The least detection cost with unit costs, relative to always giving the same answer."""
    if not 0 < target_prior < 1:
        raise ValueError(f"target_prior must lie between 0 and 1, not {target_prior!r}")
    return _least_cost(*det_curve(scores, is_target), target_prior)


def cllr(scores: ArrayLike, is_target: ArrayLike) -> float:
    """The cost in bits of scores taken as natural log-likelihood ratios: 0 is perfect and 1 says nothing."""
    targets, others = _split(scores, is_target)
    return float(np.logaddexp(0, -targets).mean() + np.logaddexp(0, others).mean()) / np.log(4)


def best_columns(scores: Floats) -> Integers:
    """Each clip's highest-scoring speaker, or -1 for a refused clip, whose scores are all -inf."""
    return np.where(np.isneginf(scores).all(axis=1), -1, scores.argmax(axis=1))


def confusions(scores: Floats, truth: Integers, speakers: Sequence[str]) -> list[tuple[str, str | None, int]]:
    """(speaker, who they were taken for, clips), commonest first. None stands for a refused clip."""
    names = [*speakers, None]
    pairs = Counter((t, b) for t, b in zip(truth, best_columns(scores), strict=True) if t != b)
    return [(speakers[true], names[best], count) for (true, best), count in pairs.most_common()]


def estimates(scores: Floats, truth: Integers) -> tuple[Estimate, Estimate, Estimate]:
    """Top-1 accuracy, EER and minDCF of (clips, speakers) scores, where `truth` holds each clip's column.

    The intervals come from resampling speakers, because one speaker's clips fail together.
    """
    is_target = truth[:, None] == np.arange(scores.shape[1])
    curve = det_curve(scores, is_target)
    right = best_columns(scores) == truth

    # Count each speaker's errors at fixed thresholds once; a resample is then a weighted sum of counts.
    levels = np.unique(
        np.quantile(scores[is_target], np.linspace(0, 1, _BOOTSTRAP_THRESHOLDS), method="lower")
    )
    groups = np.unique(truth, return_inverse=True)[1]
    size, width = groups.max() + 1, len(levels) + 1
    cells = groups[:, None] * width + levels.searchsorted(scores, "right")
    draws = np.random.default_rng(0).multinomial(size, np.full(size, 1 / size), _RESAMPLES).astype(float)

    def shares_below(chosen: Integers) -> Floats:
        counts = (draws @ np.bincount(chosen, minlength=size * width).reshape(size, width)).cumsum(axis=1)
        return np.pad(counts / counts[:, -1:], ((0, 0), (1, 0)))

    curves = list(zip(1 - shares_below(cells[~is_target]), shares_below(cells[is_target]), strict=True))

    def interval(value: float, resampled: ArrayLike) -> Estimate:
        low, high = np.quantile(np.asarray(resampled, float), [0.025, 0.975]).tolist()
        return Estimate(value, min(low, value), max(high, value))

    def of_curves(measure: Callable[[Floats, Floats], float]) -> Estimate:
        return interval(measure(*curve), [measure(*resampled) for resampled in curves])

    accuracies = draws @ np.bincount(groups, right) / (draws @ np.bincount(groups))
    return interval(float(right.mean()), accuracies), of_curves(_crossing), of_curves(_least_cost)
