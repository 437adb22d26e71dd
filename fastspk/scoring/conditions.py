"""What is known of a trial besides its score. A calibration has a term for some of these.

Stored calibrations depend on these definitions, so a changed one needs a new name.
"""

from collections.abc import Callable

import numpy as np

from fastspk.common.types import Floats
from fastspk.scoring.calibration import Conditions
from fastspk.scoring.voiceprints import Probes, Voiceprints

# A scorer with steady dimensions adds this one.
UNSTEADY_EXCESS = "unsteady excess"
# A cohort's cosines have about this mean and standard deviation, so that their terms are small.
_USUAL_MEAN, _USUAL_DEVIATION = 0.1, 0.04
_LEAST_SECONDS, _USUAL_SECONDS, _MOST_SECONDS = 0.5, 3, 30


def conditions_of(probes: Probes, voiceprints: Voiceprints, length: Callable[[Floats], Floats]) -> Conditions:
    """Arrays that broadcast to (probes, speakers). `length` turns a probe's seconds into a condition."""

    def of_both(measure: Callable[[Probes | Voiceprints], Floats]) -> Floats:
        return np.add.outer(measure(probes), measure(voiceprints), dtype=np.float32)

    return {
        "length": length(probes.seconds)[:, None],
        # An impostor gains where noise or echoes hide both voices.
        "shared murk": np.outer(np.sqrt(probes.murk), np.sqrt(voiceprints.murk)),
        # Where they hide only one, everyone scores lower.
        "unshared murk": np.abs(np.subtract.outer(probes.murk, voiceprints.murk)),
        # The log of the lengths' harmonic mean. With little speech on either side, chance hides that gain.
        "shared length": -np.log(
            of_both(lambda side: _USUAL_SECONDS / 2 / side.seconds.clip(_LEAST_SECONDS, _MOST_SECONDS))
        ),
        # Recordings that are unlike all the cohort's may well be alike in that.
        "cohort mean": of_both(lambda side: side.cohort_means / _USUAL_MEAN - 1),
        "cohort deviation": of_both(lambda side: np.log(side.cohort_deviations / _USUAL_DEVIATION)),
    }
