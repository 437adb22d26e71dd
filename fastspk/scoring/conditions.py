"""What is known of a trial besides its score. A calibration has a term for some of these.

Stored calibrations depend on these definitions, so a changed one needs a new name.
"""

from collections.abc import Callable
from functools import cache

import numpy as np

from fastspk.common.types import Floats
from fastspk.scoring.calibration import Calibration, Conditions
from fastspk.scoring.voiceprints import Probes, Voiceprints

# A scorer adds these itself: what the cohort adds to the plain cosine, how much better the unsteady
# dimensions agree than the steady ones, and what the score has beyond the cosine of the bare vectors.
COHORT_GAIN, UNSTEADY_EXCESS, BARE_EXCESS = "cohort gain", "unsteady excess", "bare excess"
# A cohort's cosines have about this mean and standard deviation, so that their terms are small.
_USUAL_MEAN, USUAL_DEVIATION = 0.1, 0.04
_LEAST_SECONDS, _USUAL_SECONDS, _MOST_SECONDS = 0.5, 3, 30
# One segment says nothing of sameness. This stands in, and weighs so much among all pairs.
_PRIOR_SAMENESS, _PRIOR_WEIGHT = 0.65, 0.1


def _pair_shares(voiceprints: Voiceprints) -> tuple[Floats, Floats]:
    """Over all pairs of segments, the mean bare cosine and the share of a segment with itself."""
    squares = np.maximum(np.square(voiceprints.seconds), np.finfo(np.float32).tiny)
    return np.square(voiceprints.bare_norms) / squares, voiceprints.squared_seconds / squares


def _sameness(voiceprints: Voiceprints) -> Floats:
    """The mean cosine between the bare vectors of two different segments."""
    every_pair, with_itself = _pair_shares(voiceprints)
    return (every_pair - with_itself + _PRIOR_WEIGHT * _PRIOR_SAMENESS) / (1 - with_itself + _PRIOR_WEIGHT)


def _reliability(side: Probes | Voiceprints) -> Floats:
    """The share of a vector's square that is its voice and channel, and not the chance of its words."""
    return (side.seconds / (side.seconds + _USUAL_SECONDS)).astype(np.float32)


def conditions_of(
    probes: Probes, voiceprints: Voiceprints, calibration: Calibration, parts: Conditions
) -> Conditions:
    """The parts of the scores, and what else the calibration needs. All broadcast to (probes, speakers)."""

    def of_both(combine: np.ufunc, measure: Callable[[Probes | Voiceprints], Floats]) -> Floats:
        return combine.outer(measure(probes), measure(voiceprints), dtype=np.float32)

    murk_gap = cache(lambda: of_both(np.subtract, lambda side: side.murk))
    reliability = cache(lambda: of_both(np.multiply, lambda side: np.sqrt(_reliability(side))))

    makers: dict[str, Callable[[], Floats]] = {
        # Noise and echoes in the clip alone lower everyone's score.
        "clip murk": lambda: probes.murk[:, None],
        # An impostor gains where noise or echoes hide both voices.
        "shared murk": lambda: of_both(np.multiply, lambda side: np.sqrt(side.murk)),
        # Recordings that differ in murk have no channel in common, and everyone scores lower.
        "unshared murk": lambda: np.abs(murk_gap()),
        "squared murk gap": lambda: np.square(murk_gap()),
        # With no channel in common, the whole embedding can be trusted.
        "unshared excess": lambda: parts[BARE_EXCESS] * np.square(murk_gap()),
        # With little speech on either side, chance hides what two recordings have in common.
        "reliability": reliability,
        "clip reliability": lambda: _reliability(probes)[:, None],
        # A channel that the mixtures agree on shows more surely in long recordings.
        "reliable excess": lambda: parts[UNSTEADY_EXCESS] * reliability(),
        # The length of a voiceprint's mean embedding. Segments that agree owe some of that to their channel
        # or words, which a stranger may share.
        "coherence": lambda: (voiceprints.norms / np.maximum(voiceprints.seconds, _LEAST_SECONDS))[None],
        # What a voiceprint keeps when its voice is changed, it has from the channel.
        "decoy likeness": lambda: voiceprints.decoy_likeness[None],
        # Segments that are much alike owe some of that to their channel or words, which a stranger may share.
        "sameness": lambda: _sameness(voiceprints)[None],
        # Its sameness is unknown. From two equal segments on, this is 0.
        "one segment": lambda: np.maximum(2 * _pair_shares(voiceprints)[1] - 1, 0)[None],
        # The log of the lengths' harmonic mean.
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
            np.add, lambda side: np.log(side.cohort_deviations / USUAL_DEVIATION)
        ),
    }
    terms = calibration.location | calibration.others
    needed = {name: make() for name, make in makers.items() if name in terms}
    return {**parts, **needed, "length": calibration.length(probes.seconds)[:, None]}
