"""Measuring a recognizer. The plots are in `fastspk.evaluation.plots`, which needs matplotlib."""

from fastspk.evaluation.metrics import Estimate, cllr, det_curve, equal_error_rate, min_dcf
from fastspk.evaluation.noise import with_noise
from fastspk.evaluation.protocol import Result, evaluate

__all__ = ["Estimate", "Result", "cllr", "det_curve", "equal_error_rate", "evaluate", "min_dcf", "with_noise"]
