"""The trained part of a model, with nobody enrolled. A background model is just this."""

from dataclasses import dataclass, replace

import numpy as np

from fastspk.embedding.branch import Branch
from fastspk.embedding.supervector import Supervector
from fastspk.frontend.bandwidth import NARROW
from fastspk.frontend.front_end import FrontEnd
from fastspk.scoring.scorer import Scorer
from fastspk.scoring.space import Space

# The name of an outside encoder's branch, and of its scorer, which stands first.
ENCODER = "encoder"
NETWORK = "network"
_GUARD = "guard"


@dataclass(frozen=True)
class Stages:
    """Every step from samples to scores. A trial goes to the first scorer that both its sides can use."""

    front_end: FrontEnd
    branches: dict[str, Branch]
    scorers: dict[str, Scorer]
    # A speaker can use a wide-band scorer if this share of their speech is wide-band, or so many seconds.
    wide_share: float = 0.6
    ample_seconds: float = 20.0

    @property
    def guards(self) -> set[str]:
        """The names of the scorers that only check the others."""
        return {scorer.guard for scorer in self.scorers.values() if scorer.guard}

    @property
    def main_scorers(self) -> dict[str, Scorer]:
        return {name: scorer for name, scorer in self.scorers.items() if name not in self.guards}

    def with_scorers(self, scorers: dict[str, Scorer], branches: dict[str, Branch]) -> Stages:
        """With other scorers, and of these and some new branches those that they use."""
        available = self.branches | branches
        used = {name: available[name] for scorer in scorers.values() for name in scorer.branch_names}
        return replace(self, branches=used, scorers=scorers)

    def guarding(self, scorers: dict[str, Scorer]) -> Stages:
        """With other scorers, whose names the narrow-band one of these stages must confirm."""
        guarded = {name: replace(scorer, guard=_GUARD) for name, scorer in scorers.items()}
        return self.with_scorers(guarded | {_GUARD: self.scorers[NARROW]}, {})

    def scorers_without_projections(self) -> dict[str, Scorer]:
        """Without the branches that project their frames. A scorer that loses one loses its whitening too."""
        projected = {
            name
            for name, branch in self.branches.items()
            if isinstance(branch.pooler, Supervector) and branch.pooler.transform.projection
        }
        scorers = dict(self.scorers)
        for key, scorer in scorers.items():
            if projected & scorer.weights.keys():
                sizes = [self.branches[name].dimensions for name in scorer.weights]
                kept = np.repeat([name not in projected for name in scorer.weights], sizes)
                weights = {name: weight for name, weight in scorer.weights.items() if name not in projected}
                scorers[key] = replace(
                    scorer, weights=weights, space=Space.plain(scorer.space.cohort.rows()[:, kept])
                )
        return scorers
