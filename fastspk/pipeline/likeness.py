"""Voiceprints against voiceprints, with no audio."""

import numpy as np

from fastspk.common.batching import blocks
from fastspk.pipeline.model import Model
from fastspk.pipeline.trials import Scores, can_use, rate_for_each
from fastspk.results import Duplicate
from fastspk.scoring.classifiers import Shortlist
from fastspk.scoring.gallery import Gallery

# Rows of speakers that are scored against everyone at a time.
_BLOCK = 256


def score_speakers(model: Model, some: Gallery, others: Gallery, rate: float) -> Scores:
    """(some, others) scores, each by the first scorer that both can use. Where there is none it is NaN."""
    shape = len(some.speakers), len(others.speakers)
    scores = Scores(np.full(shape, np.nan, np.float32), np.full(shape, np.nan, np.float32))
    for name, scorer in model.stages.scorers.items():
        # The others' calibrations are not for cosines.
        if scorer.guard or not isinstance(scorer.classifier, Shortlist | None):
            continue
        taken = np.isnan(scores.ratios) & np.outer(can_use(model, some, name), can_use(model, others, name))
        if taken.any():
            probes = some.voiceprints[name].as_probes()
            values, conditions = scorer.compare(probes, others.voiceprints[name], model.options.backend)
            np.copyto(scores.ratios, scorer.calibration.ratios(values, conditions), where=taken)
            np.copyto(scores.thresholds, scorer.calibration.thresholds(rate, conditions), where=taken)
    return scores


def duplicates(model: Model, some: Gallery, false_accept_rate: float) -> list[Duplicate]:
    """Pairs of one of `some` and another speaker who seem to be one person, best first.

    The rate is the chance of any wrong pair among all that are tried.
    """
    everyone = model.gallery.speakers
    rate = rate_for_each(max(len(some.speakers) * (len(everyone) - 1), 1), false_accept_rate)
    pairs: dict[frozenset[str], Duplicate] = {}
    for rows in blocks(list(range(len(some.speakers))), _BLOCK):
        ratios, thresholds = score_speakers(model, some.take(rows), model.gallery, rate)
        for row, column in np.argwhere(ratios >= thresholds).tolist():
            pair = Duplicate(some.speakers[rows[row]], everyone[column], float(ratios[row, column]))
            if pair.name != pair.other:
                pairs.setdefault(frozenset(pair[:2]), pair)
    return sorted(pairs.values(), key=lambda pair: -pair.score)
