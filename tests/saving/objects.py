"""One object of each saved kind, on values that need no random generator."""

import numpy as np

import steinbound as sb
from tests.stream.kinds import KINDS, cut


def values(n):
    return np.sqrt(2) * np.sin(np.arange(n, dtype=float) ** 2)


def fed(name, start, stop, accumulator=None):
    """A new object of this kind, or `accumulator`, after the values from `start` to `stop`."""
    x = values(stop)
    if name == "sketch":
        return (sb.Sketch() if accumulator is None else accumulator).update(x[start:])
    if name == "sgd":
        sizes = np.arange(1, stop + 1) ** -0.6
        gradients = np.column_stack([x, x**2 - 1])
        columns = gradients * np.sqrt(sizes)[:, None], gradients, sizes
        return (accumulator or sb.sgd.Monitor()).update(*(column[start:] for column in columns))
    kind = KINDS[name]
    return (accumulator or kind.make(burn_in=3)).update(**cut(kind.columns(x), start, stop))


def figures(accumulator):
    if isinstance(accumulator, sb.sgd.Monitor):
        result = accumulator.result()
        enclosures = result.wasserstein
        more = [*result.averaged.estimate, *result.averaged.covariance.flat, *result.last.low]
    elif isinstance(accumulator, sb.Sketch):
        enclosures, more = [accumulator.wasserstein("norm"), accumulator.kolmogorov("norm")], []
    else:
        enclosures = [accumulator.kolmogorov(), *(r.wasserstein for r in accumulator.history())]
        more = [accumulator.peak, accumulator.peak_at, accumulator.partial_sum]
    return [accumulator.n, *more, *(e.value for e in enclosures if e)]


NAMES = [*KINDS, "sgd", "sketch"]
