"""The bias of the averaged iterate, which is proportional to the step size.

docs/mathematics/sgd.md has the derivation.
"""

import math
from collections.abc import Sequence

import numpy as np

from steinbound._input.data import Floats

# The bias to expect of any loss, in standard errors, for each unit of √steps × g × |H|.
_CURVATURE = 0.3
# The same where the gradients' skew is unknown, as it is for steps saved in format version 1.
_BLIND_CURVATURE = 0.7
# Past this value of g × trace H × the gradients' kurtosis, a step can cross all of the loss's
# curved part. H is then that of the steps and not of the loss, and says nothing of the bias.
_OVERSHOOT = 1.2


def step_bias(
    epochs: Sequence[tuple[int, float, list[float], list[float], float]],
    hessian: Floats,
    noise: Floats,
    errors: Floats,
) -> tuple[Floats, Floats] | None:
    """An estimate of each coordinate's bias, and its standard deviation; or None, if none is safe.

    An epoch is its count, its sum of step sizes, its mean iterate, its Σ G |G|² and its Σ |G|⁴.
    `noise` is the mean of G G', and `errors` are the standard errors of the averaged iterate.
    """
    counts, times, means, cubes, fourths = map(np.array, zip(*epochs, strict=True))
    steps, trace = counts.sum(), np.trace(hessian)
    size = times.sum() / steps

    # What the epochs show: the slope of their means against their step sizes. In standard errors,
    # `evidence / precision` estimates the bias, with variance 1 / precision.
    contrasts = times / counts / size - 1
    precision = counts @ contrasts**2 / steps
    evidence = counts * contrasts @ (means - means[-1]) / steps / errors

    sloped = precision > 1e-6
    if size * trace * fourths.sum() / steps > _OVERSHOOT * np.trace(noise) ** 2:
        # Only the slope is left to go by, with an allowance for a line that bends.
        return (errors * evidence / precision, 1.5 * errors / precision**0.5) if sloped else None

    # What to expect beforehand. For a likelihood, the gradients' skew is the third derivative.
    skewed = size / 4 * trace / np.trace(noise) * np.linalg.solve(hessian, cubes.sum(0) / steps)
    generic = _CURVATURE * np.linalg.norm(hessian)
    if not cubes.any(axis=1).all():
        generic = _BLIND_CURVATURE * trace
    expected = (math.sqrt(steps) * size * generic + 1.5 * abs(skewed) / errors) ** 2
    if sloped:
        # A slope of over two standard deviations is believed, whatever was expected.
        expected = np.maximum(expected, (evidence / precision) ** 2 - 4 / precision)
    variance = expected / (1 + expected * precision)
    return errors * variance * evidence, errors * np.sqrt(variance)
