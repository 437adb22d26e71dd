"""What is known of a trial besides its score. A calibration has a term for some of these.

Stored calibrations depend on these definitions, so a changed one needs a new name.
"""

from collections.abc import Callable

import numpy as np

from fastspk.common.types import Floats
from fastspk.scoring.calibration import Calibration, Conditions
from fastspk.scoring.voiceprints import Probes, Voiceprints

# A scorer adds these itself: what the cohort adds to the plain cosine, how much better the unsteady
# dimensions agree than the steady ones, and what the score has beyond the cosine of the bare vectors.
COHORT_GAIN, UNSTEADY_EXCESS, BARE_EXCESS = "cohort gain", "unsteady excess", "bare excess"
# A cohort's cosines have about this mean and standard deviation, so that their terms are small.
_USUAL_MEAN, _USUAL_DEVIATION = 0.1, 0.04
_LEAST_SECONDS, _USUAL_SECONDS, _MOST_SECONDS = 0.5, 3, 30
# One segment says nothing of sameness. This stands in, and weighs so much among all pairs.
_PRIOR_SAMENESS, _PRIOR_WEIGHT = 0.65, 0.1
# The root mean square difference, in nats, at which two recordings' pauses are plainly unlike.
_UNLIKE_PAUSES = 2


def _pair_shares(voiceprints: Voiceprints) -> tuple[Floats, Floats]:
    """Over all pairs of segments, the mean bare cosine and the share of a segment with itself."""
    squares = np.maximum(np.square(voiceprints.seconds), np.finfo(np.float32).tiny)
    return np.square(voiceprints.bare_norms) / squares, voiceprints.squared_seconds / squares


def _sameness(voiceprints: Voiceprints) -> Floats:
    """The mean cosine between the bare vectors of two different segments."""
    every_pair, with_itself = _pair_shares(voiceprints)
    return (every_pair - with_itself + _PRIOR_WEIGHT * _PRIOR_SAMENESS) / (1 - with_itself + _PRIOR_WEIGHT)


def _pause_gap(mine: Floats, theirs: Floats) -> Floats:
    """From 0 to 1, for each pair of rows."""
    squares = np.add.outer(np.vecdot(mine, mine), np.vecdot(theirs, theirs)) - 2 * mine @ theirs.T
    return np.tanh(np.sqrt(np.maximum(squares, 0) / mine.shape[1]) / _UNLIKE_PAUSES)


def conditions_of(probes: Probes, voiceprints: Voiceprints, calibration: Calibration) -> Conditions:
    """Those that the calibration needs, as arrays that broadcast to (probes, speakers)."""

    def of_both(combine: np.ufunc, measure: Callable[[Probes | Voiceprints], Floats]) -> Floats:
        return combine.outer(measure(probes), measure(voiceprints), dtype=np.float32)

    def murk_gap() -> Floats:
        return of_both(np.subtract, lambda side: side.murk)

    makers: dict[str, Callable[[], Floats]] = {
        # An impostor gains where noise or echoes hide both voices.
        "shared murk": lambda: of_both(np.multiply, lambda side: np.sqrt(side.murk)),
        # Recordings that differ in murk have no channel in common, and everyone scores lower.
        "unshared murk": lambda: np.abs(murk_gap()),
        "squared murk gap": lambda: np.square(murk_gap()),
        # What a voiceprint keeps when its voice is changed, it has from the channel.
        "decoy likeness": lambda: voiceprints.decoy_likeness[None],
        # Segments that are much alike owe some of that to their channel or words, which a stranger may share.
        "sameness": lambda: _sameness(voiceprints)[None],
        # Its sameness is unknown, and may be the worst. From two equal segments on, this is 0.
        "one segment": lambda: np.maximum(2 * _pair_shares(voiceprints)[1] - 1, 0)[None],
        # Recordings whose pauses sound different were not made in one place.
        "pause gap": lambda: _pause_gap(probes.pauses, voiceprints.pauses),
        # The log of the lengths' harmonic mean. With little speech on either side, chance hides that gain.
        "shared length": lambda: (
            -np.log(
                of_both(
                    np.add, lambda side: _USUAL_SECONDS / 2 / side.seconds.clip(_LEAST_SECONDS, _MOST_SECONDS)
                )
            )
        ),
        # Recordings that are unlike all the cohort's may well be alike in that.
        "cohort mean": lambda: of_both(np.add, lambda side: side.cohort_means / _USUAL_MEAN - 1),
        "cohort deviation": lambda: of_both(
            np.add, lambda side: np.log(side.cohort_deviations / _USUAL_DEVIATION)
        ),
    }
    needed = {name: make() for name, make in makers.items() if name in calibration.location}
    return needed | {"length": calibration.length(probes.seconds)[:, None]}
