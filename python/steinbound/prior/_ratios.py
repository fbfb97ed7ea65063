"""r - 1 from log r, where r may be within rounding of 1 or beyond float64."""

import numpy as np

from steinbound._input.containers import Floats


def gain(log_ratio: Floats) -> Floats:
    """(r - 1) / max(r, 1), and 0 for NaN."""
    return np.asarray(np.copysign(np.expm1(-np.fmax(np.abs(log_ratio), 0)), log_ratio))


def times_expm1(log_factor: Floats, log_ratio: Floats) -> Floats:
    """factor × (r - 1), where one may underflow and the other overflow."""
    return np.asarray(np.exp(log_factor + np.maximum(log_ratio, 0)) * gain(log_ratio))
