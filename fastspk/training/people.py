"""Finding one person under several labels, as crowd-sourced corpora have them.

Left apart, the labels would teach a network to tell recordings and not voices, and pass for impostors.
"""

import numpy as np
from scipy import sparse
from scipy.cluster import hierarchy

from fastspk.common.batching import batched, blocks
from fastspk.common.types import Floats, Integers
from fastspk.frontend.bandwidth import WIDE
from fastspk.frontend.spectrum import RATE, spectrogram
from fastspk.frontend.speech import Speech
from fastspk.pipeline.model import Model
from fastspk.pipeline.trials import embed_for
from fastspk.training.speech_store import SpeechStore

# The mean cosine from which two groups of labels are one person. Different people seldom pass it.
_SAME = 0.5
_SAMPLES = 20 * RATE
_AT_ONCE = 200


def people(store: SpeechStore, model: Model) -> Integers:
    """For each of the store's speakers, the number of the person that a model takes them for."""
    return grouped(directions_of(store, model))


def directions_of(store: SpeechStore, model: Model) -> Floats:
    """An embedding of each of the store's speakers."""
    speech = (Speech(spectrogram(store.speech(speaker, 0, _SAMPLES))) for speaker in range(len(store)))
    scorer = model.stages.scorers[WIDE]
    return np.concatenate(
        [
            scorer.directions(embed_for(model, batch, [WIDE]), "compiled")
            for batch in batched(speech, _AT_ONCE)
        ]
    )


def grouped(directions: Floats) -> Integers:
    """Average linkage, within each set that close pairs connect, so that no matrix of all pairs is needed."""
    close = sparse.vstack(
        [sparse.csr_array(rows @ directions.T >= _SAME) for rows in blocks(directions, 1024)]
    )
    components = sparse.csgraph.connected_components(close)[1]
    within = np.zeros(len(directions), int)
    for component in np.flatnonzero(np.bincount(components) > 1):
        members = components == component
        tree = hierarchy.linkage(directions[members], "average", "cosine")
        within[members] = hierarchy.fcluster(tree, 1 - _SAME, "distance")
    return np.unique(components * len(directions) + within, return_inverse=True)[1]
