"""From a scorer's raw scores to log-likelihood ratios, and from a false-accept rate to a threshold."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from fastspk.common.types import Floats, Mask

# What is known of some trials, by name. The arrays broadcast against the scores.
type Conditions = Mapping[str, Floats]
# A linear function of the conditions: a coefficient for each of some, and CONSTANT.
type Terms = dict[str, float]
CONSTANT = "constant"
# Among the terms for the other speakers, the score itself.
SCORE = "score"

# A refit takes the standing calibration to be worth this many impostor trials, and this many of all kinds.
_TAIL_PRIOR = 100
_RATIO_PRIOR = 20
_NEWTON_STEPS = 25
_LEAST_SCALE = 1e-6
# The mean of this many other speakers' scores counts for half.
_HALF_OTHERS = 2


def _value(terms: Terms, conditions: Conditions) -> Any:
    parts = [coefficient * conditions[name] for name, coefficient in terms.items() if name != CONSTANT]
    # The small arrays first, so that few sums have the size of all the trials.
    return sum(sorted(parts, key=lambda part: (part.size, part.shape)), terms[CONSTANT])


def mean_of_others(values: Floats, candidates: Mask) -> Floats:
    """For each of (clips, speakers) values, the mean of its row's other candidates, shrunk if few."""
    others = int(np.count_nonzero(candidates)) - 1
    return ((values @ candidates.astype(np.float32))[:, None] - values) / (others + _HALF_OTHERS)


def plus(terms: Terms, **changes: float) -> Terms:
    return terms | {name: terms.get(name, 0.0) + float(change) for name, change in changes.items()}


@dataclass(frozen=True)
class Calibration:
    """A score's log-likelihood ratio is slope * score + offset. Thresholds come from the impostors' tail.

    A share p of impostors score over location + scale * (-ln p) ** tail_shape, as in a Weibull distribution.
    """

    location: Terms
    scale: Terms
    slope: Terms
    offset: Terms
    tail_shape: float = 0.8
    # A clip's trials with the other speakers tell what it gains from its channel. The tail moves by the mean
    # of these terms over them.
    others: Terms = field(default_factory=lambda: {CONSTANT: 0.0})
    # The factor on how far a threshold rises as the rate is shared among more speakers. Real speakers' scores
    # are not independent, and the tail's far end is not the one that sets the usual rates.
    crowding: float = 1.0
    # A length enters as ln(seconds / usual), and changes nothing more outside the least and the most.
    least_seconds: float = 0.5
    usual_seconds: float = 3.0
    most_seconds: float = 12.0

    def knowing(self, conditions: Iterable[str]) -> Calibration:
        """The same, with a term for each of these conditions."""
        return replace(self, location=dict.fromkeys(conditions, 0.0) | self.location)

    def length(self, seconds: Floats) -> Floats:
        bounded = np.minimum(np.maximum(seconds, self.least_seconds), self.most_seconds)
        return np.log(bounded / self.usual_seconds, dtype=np.float32)

    def depths(self, scores: Floats, conditions: Conditions) -> Floats:
        """How far into the impostors' tail the scores lie."""
        return (scores - _value(self.location, conditions)) / _value(self.scale, conditions)

    def ratios(self, scores: Floats, conditions: Conditions) -> Floats:
        """Natural log-likelihood ratios."""
        return _value(self.slope, conditions) * scores + _value(self.offset, conditions)

    def thresholds(self, rate: float, conditions: Conditions) -> Floats:
        """The ratios that this share of impostors reach."""
        depth = float(self.depth_of(rate))
        reached = plus(self.location, **{name: depth * value for name, value in self.scale.items()})
        return self.ratios(_value(reached, conditions), conditions)

    def thresholds_among(
        self, scores: Floats, candidates: Mask, rate: float, rate_for_each: float, conditions: Conditions
    ) -> Floats:
        """As `thresholds`, for the best of some candidates in each row of (clips, speakers) scores."""
        single = self.thresholds(rate, conditions)
        depth = float(self.depth_of(rate_for_each) - self.depth_of(rate))
        rise = self.crowding * depth * _value(self.scale, conditions)
        rise = rise + mean_of_others(self._gains(scores, conditions), candidates)
        # One speaker may share the clip's channel though the others do not, so a single claim's is the least.
        return single + _value(self.slope, conditions) * np.maximum(rise, 0)

    def _gains(self, scores: Floats, conditions: Conditions) -> Floats:
        return np.broadcast_to(_value(self.others, {**conditions, SCORE: scores}), scores.shape)

    def depth_of(self, rate: Any) -> Any:
        """The depth that this share of impostors reach."""
        return (-np.log(rate)) ** self.tail_shape

    def towards(self, other: Calibration, share: float) -> Calibration:
        """This share of the way to another."""

        def mixed(mine: Terms, theirs: Terms) -> Terms:
            return plus(
                mine, **{name: share * (theirs.get(name, 0) - mine.get(name, 0)) for name in mine | theirs}
            )

        parts = ("location", "scale", "slope", "offset", "others")
        changes: dict[str, Any] = {part: mixed(getattr(self, part), getattr(other, part)) for part in parts}
        return replace(self, **changes, crowding=(1 - share) * self.crowding + share * other.crowding)

    def with_tail(self, depths: Floats, *, prior: int = _TAIL_PRIOR) -> Calibration:
        """With the tail moved to fit some impostors' depths, against a prior worth so many trials."""
        if not len(depths):
            return self
        rates = np.geomspace(0.3, np.clip(3 / len(depths), 1e-4, 0.1), 20)
        stretch, shift = np.polyfit(self.depth_of(rates), np.quantile(depths, 1 - rates), 1)
        trust = len(depths) / (len(depths) + prior)
        factor = max(1 + trust * float(stretch - 1), _LEAST_SCALE)
        return replace(
            self,
            location=plus(
                self.location, **{name: trust * shift * value for name, value in self.scale.items()}
            ),
            scale={name: factor * value for name, value in self.scale.items()},
        )

    def rescaled(self, impostors: Floats) -> Calibration:
        """For scores on an unknown scale, of which these are impostors'. A depth keeps its ratio."""
        plain = replace(self, location={CONSTANT: 0.0}, scale={CONSTANT: 1.0}, others={CONSTANT: 0.0})
        plain = plain.with_tail(impostors, prior=0)
        slope = self.slope[CONSTANT] * self.scale[CONSTANT] / plain.scale[CONSTANT]
        at_location = self.slope[CONSTANT] * self.location[CONSTANT] + self.offset[CONSTANT]
        return replace(
            plain, slope={CONSTANT: slope}, offset={CONSTANT: at_location - slope * plain.location[CONSTANT]}
        )

    def refitted(self, scores: Floats, is_target: Mask, conditions: Conditions) -> Calibration:
        """Fitted to trials, as far as their number warrants. Each array has an entry for each trial."""
        fitted = self.with_tail(self.depths(scores, conditions)[~is_target])
        gains = self._gains(scores, conditions)[~is_target]
        fitted = replace(
            fitted, others=plus(self.others, constant=-float(gains.sum()) / (len(gains) + _TAIL_PRIOR))
        )
        if is_target.all() or not is_target.any():
            return fitted
        # In the tail's units, so that the prior weighs the same on any scale of scores.
        location = self.location[CONSTANT]
        scale = self.scale[CONSTANT]
        terms = np.column_stack([(scores - location) / scale, np.ones(len(scores)), conditions["length"]])
        slope, offset, length = logistic_change(
            self.ratios(scores, conditions), terms, is_target, _RATIO_PRIOR * np.array([1, 0.1, 0.1])
        )
        fitted = replace(
            fitted,
            slope=plus(self.slope, constant=slope / scale),
            offset=plus(self.offset, constant=offset - slope * location / scale, length=length),
        )
        if fitted.slope[CONSTANT] <= 0:
            raise ValueError("the clips score lower under their own names than under others: check the names")
        return fitted


def logistic_change(ratios: Floats, terms: Floats, is_target: Mask, priors: Floats) -> Floats:
    """The coefficients of the terms that are best added to the ratios, by Newton's method.

    Each is held to 0 by its entry in `priors`.
    """
    targets = np.count_nonzero(is_target)
    impostors = len(is_target) - targets
    # Both kinds of trial weigh the same, so that the log-odds are likelihood ratios.
    weights = min(targets, impostors) / np.where(is_target, targets, impostors)
    stiffness = np.diag(priors)
    change = np.zeros(terms.shape[1])
    for _ in range(_NEWTON_STEPS):
        belief = (1 + np.tanh((ratios + terms @ change) / 2)) / 2
        gradient = terms.T @ (weights * (belief - is_target)) + stiffness @ change
        hessian = (terms.T * (weights * belief * (1 - belief))) @ terms + stiffness
        step = np.linalg.solve(hessian, gradient)
        change -= step / max(np.abs(step).max(), 1)
    return change
