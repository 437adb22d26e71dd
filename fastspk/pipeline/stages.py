"""The trained part of a model, with nobody enrolled. A background model is just this."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from fastspk.embedding.branch import Branch
from fastspk.embedding.supervector import Supervector
from fastspk.frontend.front_end import FrontEnd
from fastspk.scoring.scorer import Scorer
from fastspk.scoring.space import Space


@dataclass(frozen=True)
class Stages:
    """Every step from samples to scores. A trial goes to the first scorer that both its sides can use."""

    front_end: FrontEnd
    branches: dict[str, Branch]
    scorers: dict[str, Scorer]
    # A speaker can use a wide-band scorer if this share of their speech is wide-band, or so many seconds.
    wide_share: float = 0.6
    ample_seconds: float = 20.0

    def without_projections(self) -> Stages:
        """Without the branches that project their frames. A scorer that loses one loses its whitening too."""
        names = {
            name
            for name, branch in self.branches.items()
            if isinstance(branch.pooler, Supervector) and branch.pooler.transform.projection
        }
        scorers = dict(self.scorers)
        for key, scorer in scorers.items():
            if names & scorer.weights.keys():
                sizes = [self.branches[name].dimensions for name in scorer.weights]
                kept = np.repeat([name not in names for name in scorer.weights], sizes)
                weights = {name: weight for name, weight in scorer.weights.items() if name not in names}
                scorers[key] = replace(
                    scorer, weights=weights, space=Space.plain(scorer.space.cohort.rows()[:, kept])
                )
        branches = {name: branch for name, branch in self.branches.items() if name not in names}
        return replace(self, branches=branches, scorers=scorers)
