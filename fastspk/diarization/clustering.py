"""Grouping cells by voice: Ward's linkage makes too many groups, which are then refined and merged in turn.

Neighbouring cells overlap and are alike whoever speaks, so their cosines are left out throughout.
"""

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from fastspk.common.forks import loading
from fastspk.common.types import Floats, Integers
from fastspk.diarization.cells import Cells
from fastspk.embedding.quantised import unit

# The linkage reads pieces of so many cells, and of a long recording only so many pieces.
_PIECE = 2
_MOST_PIECES = 2000
# It makes a group for so many cells, up to a number that grows slowly with the length.
_CELLS_A_GROUP = 10
_GROUPS, _MOST_GROUPS = 24, 60
_CELLS_A_FURTHER_GROUP = 400
# What a change of speaker costs, in cosines, within speech and after a pause.
_CHANGE, _CHANGE_IN_PAUSE = 0.25, 0.1
# A group's mean cosine within itself is drawn to the usual one with the weight of so many pairs.
_USUAL_COSINE, _PRIOR_PAIRS = 0.1, 2
_LEAST_COSINE = 0.02
# Small groups differ by chance, which is allowed for with this weight. Past the most, only groups of a
# second or two get more, so that two people with a sentence each stay apart.
_CHANCE, _MOST_CHANCE, _CHANCE_OF_TINY = 5.0, 0.3, 30.0
# Two people's cells, smoothed over so many, lie about this many standard deviations apart or more.
_SMOOTHED, _SEPARATE = 4, 4.3
# The likeness that each deviation less adds, and the most that is added or taken.
_BLUR, _MOST_BLUR = 0.12, 0.05


class Counts(NamedTuple):
    """The least and the most speakers."""

    least: int = 1
    most: float = np.inf


class Groups(NamedTuple):
    """Sums over the pairs of cells of two groups, as (groups, groups) arrays, and each group's cells."""

    cosines: Floats
    pairs: Floats
    sizes: Floats

    def coherence(self) -> Floats:
        """The mean cosine within each group."""
        sums = self.cosines.diagonal() + _PRIOR_PAIRS * _USUAL_COSINE
        return np.maximum(sums / (self.pairs.diagonal() + _PRIOR_PAIRS), _LEAST_COSINE)

    def likeness(self) -> Floats:
        """The cosines that the groups' centres would have without noise, so about 1 for one voice."""
        coherence = self.coherence()
        centres = self.cosines / np.maximum(self.pairs, 1) / np.sqrt(np.outer(coherence, coherence))
        smallness = np.add.outer(1 / self.sizes, 1 / self.sizes)
        return centres + np.minimum(_CHANCE * smallness, _MOST_CHANCE) + _CHANCE_OF_TINY * smallness**3

    def merged(self, labels: Integers) -> Groups:
        members = np.eye(labels.max() + 1)[labels]
        return Groups(
            members.T @ self.cosines @ members, members.T @ self.pairs @ members, self.sizes @ members
        )


def clustered(cells: Cells, counts: Counts, same_voice: float) -> Integers:
    """Each cell's group. Two whose likeness reaches `same_voice` are merged."""
    labels = _first_groups(cells, counts.least)
    while True:
        labels = refined(cells, labels, counts.least)
        before = int(labels.max()) + 1
        # Cells get to move again once a third of the groups are gone.
        labels = _merged(cells, labels, counts.least, same_voice + _MOST_BLUR, max(before // 3, 1))
        if labels.max() + 1 == before:
            return finished(cells, labels, counts, same_voice, lambda _: np.zeros(1))


def grown(cells: Cells, known: Integers, same_voice: float) -> Integers:
    """Each cell's group, given those of the first cells. Each run of the others starts as a new group."""
    labels = np.append(known, known.max(initial=0) + 1 + cells.follows_pause[len(known) :].cumsum())
    labels = refined(cells, np.unique(labels, return_inverse=True)[1], 1)
    return _merged(cells, labels, 1, same_voice, len(labels))


def _merged(cells: Cells, labels: Integers, least: int, same_voice: float, most_mergers: int) -> Integers:
    groups = groups_of(cells, labels)
    for _ in range(most_mergers):
        if (merger := best_merger(groups.likeness(), Counts(least), same_voice)) is None:
            break
        groups, labels = groups.merged(merger), merger[labels]
    return labels


def finished(
    cells: Cells,
    labels: Integers,
    counts: Counts,
    same_voice: float,
    objections: Callable[[Integers], Floats],
) -> Integers:
    """With the last mergers made one at a time. Each pair of groups loses its objections in likeness."""
    while True:
        likeness = groups_of(cells, labels).likeness() + _blur(cells, labels) - objections(labels)
        if (merger := best_merger(likeness, counts, same_voice)) is None:
            return labels
        labels = refined(cells, merger[labels], counts.least)


def _blur(cells: Cells, labels: Integers) -> Floats:
    """What two groups gain in likeness if they shade into each other, as one person's moods do."""
    cosines = fits(cells, labels)
    gaps, squares = np.empty((2, cosines.shape[1], cosines.shape[1]))
    for group in range(len(gaps)):
        leads = cosines[labels == group, group, None] - cosines[labels == group]
        smoothed = np.mean([np.roll(leads, shift, axis=0) for shift in range(_SMOOTHED)], axis=0)
        gaps[group], squares[group] = leads.mean(axis=0), smoothed.var(axis=0) * len(leads)
    sizes = np.bincount(labels)
    separations = (gaps + gaps.T) / np.sqrt((squares + squares.T) / np.add.outer(sizes, sizes) + 1e-12)
    return (_BLUR * (_SEPARATE - separations)).clip(-_MOST_BLUR, _MOST_BLUR)


def best_merger(likeness: Floats, counts: Counts, same_voice: float) -> Integers | None:
    """Each group's new number if the two most alike become one, or None if they should not."""
    size = len(likeness)
    if size <= counts.least:
        return None
    kept, gone = divmod(int(np.where(np.tri(size, dtype=bool), -np.inf, likeness).argmax()), size)
    if likeness[kept, gone] < same_voice and size <= counts.most:
        return None
    return np.insert(np.arange(size - 1), gone, kept)


def groups_of(cells: Cells, labels: Integers) -> Groups:
    return _sums(cells, labels)[0]


def fits(cells: Cells, labels: Integers) -> Floats:
    """(cells, groups) cosines with the centres of the groups."""
    groups, cosines, pairs = _sums(cells, labels)
    return cosines / np.maximum(pairs, 1) / np.sqrt(groups.coherence(), dtype=np.float32)


def refined(cells: Cells, labels: Integers, least: int) -> Integers:
    """With the cells given to the groups anew, unless that leaves too few."""
    if not labels.any():
        return labels
    path = best_path(fits(cells, labels), np.where(cells.follows_pause, _CHANGE_IN_PAUSE, _CHANGE))
    kept, renumbered = np.unique(path, return_inverse=True)
    return renumbered if len(kept) >= least else labels


def best_path(gains: Floats, costs: Floats) -> Integers:
    """By Viterbi, the column of each row that gains the most, if a change before a row has its cost."""
    behind = np.empty_like(gains)
    so_far = np.zeros_like(gains[0])
    leaders = []
    for row, gain, least in zip(behind, gains, (-costs).astype(gains.dtype), strict=True):
        np.add(np.maximum(so_far, least), gain, row)
        leaders.append(row.argmax())
        so_far = np.subtract(row, row[leaders[-1]], row)
    path = [leaders[-1]]
    for row in range(len(gains) - 2, -1, -1):
        path.append(path[-1] if behind[row, path[-1]] >= -costs[row + 1] else leaders[row])
    return np.array(path[::-1])


def _first_groups(cells: Cells, least: int) -> Integers:
    with loading:
        from scipy.cluster import hierarchy

    size = len(cells.vectors)
    piece = _PIECE if size >= 2 * _PIECE * least else 1
    # No piece spans a pause, where the speaker may well change.
    runs = pairwise([*np.flatnonzero(cells.follows_pause).tolist(), size])
    starts = [
        start for first, last in runs for start in range(first, max(last - piece // 2, first + 1), piece)
    ]
    pieces = unit(np.add.reduceat(cells.vectors, starts))
    sample = pieces[:: -(-len(pieces) // _MOST_PIECES)]
    if len(sample) == 1:
        return np.zeros(size, int)
    count = max(
        min(size // _CELLS_A_GROUP + 1, _GROUPS + size // _CELLS_A_FURTHER_GROUP, _MOST_GROUPS), least
    )
    # BLAS finds the distances far sooner than SciPy would.
    squares = (2 - 2 * sample @ sample.T)[~np.tri(len(sample), dtype=bool)]
    labels = hierarchy.fcluster(hierarchy.ward(np.sqrt(squares.clip(0))), count, "maxclust") - 1
    if len(sample) < len(pieces):
        labels = (pieces @ unit(np.eye(labels.max() + 1, dtype=np.float32)[labels].T @ sample).T).argmax(
            axis=1
        )
    return np.unique(labels, return_inverse=True)[1].repeat(np.diff(starts, append=size))


def _sums(cells: Cells, labels: Integers) -> tuple[Groups, Floats, Floats]:
    """The groups, and for each cell and group the sum of its cosines with the members, and their number."""
    vectors = cells.vectors
    members = np.eye(labels.max() + 1, dtype=np.float32)[labels]
    sizes = members.sum(axis=0)
    cosines = vectors @ (vectors.T @ members) - members
    pairs = sizes - members
    neighbours = np.vecdot(vectors[:-1], vectors[1:])[:, None]
    for here, there in ((slice(-1), slice(1, None)), (slice(1, None), slice(-1))):
        cosines[here] -= neighbours * members[there]
        pairs[here] -= members[there]
    return Groups(members.T @ cosines, members.T @ pairs, sizes), cosines, pairs
