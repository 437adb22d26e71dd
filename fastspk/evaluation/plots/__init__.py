"""Pictures of results and of each stage. Each function returns a Figure and leaves pyplot alone."""

from fastspk.evaluation.plots.curves import accuracy_by_population, accuracy_by_snr, det
from fastspk.evaluation.plots.frames import scatter, scree, variable_curves
from fastspk.evaluation.plots.recordings import pitch, timeline, vad

__all__ = [
    "accuracy_by_population",
    "accuracy_by_snr",
    "det",
    "pitch",
    "scatter",
    "scree",
    "timeline",
    "vad",
    "variable_curves",
]
