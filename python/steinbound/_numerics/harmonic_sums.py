"""The sums behind the concentration bounds, in O(1) time, to a relative error under 2e-13.

With T_k = Σ_{l=k..n} l^(-3/2), they are H_n, T_1 and Σ T_k². The first terms are tabulated, and the
Euler-Maclaurin formula gives the rest.
"""

import math
from typing import NamedTuple

import numpy as np

from steinbound._core import stein as _core
from steinbound._input.containers import Floats

ZETA_3_2 = 2.612375348685488
_ZETA_1_2 = -1.4603545088095868
_TABULATED = 512


class Sums(NamedTuple):
    harmonic: float
    first: float
    squares: float


def _tabulate() -> list[Sums]:
    k = np.arange(1.0, _TABULATED + 1)
    # Σ T_k² = Σ_l Σ_m min(l, m) (l m)^(-3/2), summed here by the larger of l and m.
    square_terms = 2 * k**-1.5 * np.cumsum(k**-0.5) - k**-2
    return [Sums(*row) for row in np.cumsum([1 / k, k**-1.5, square_terms], axis=1).T.tolist()]


def _expansions(log_n: float) -> Sums:
    """Each sum up to a constant. The terms left out are under 1e-15 past the table."""
    r = math.exp(-log_n)
    harmonic = log_n + r * (1 / 2 - r * (1 / 12 - r * r / 120))
    first = -math.sqrt(r) * (2 - r * (1 / 2 - r * (1 / 8 - r * r * 7 / 384)))
    # Term m of Σ T_k² is 4 / m + 2 ζ(1/2) m^(-3/2) - 1 / (12 m³) + 1 / (192 m⁵) - ...
    rest = r * r * (1 / 24 - r * (1 / 24 - r * (1 / 48 - 1 / 768)))
    return Sums(harmonic, first, 4 * harmonic + 2 * _ZETA_1_2 * first + rest)


_TABLE = _tabulate()
_CONSTANTS = Sums(*np.subtract(_TABLE[-1], _expansions(math.log(_TABULATED))).tolist())


def sums_at(n: int) -> Sums:
    return _TABLE[n - 1] if n <= _TABULATED else sums_at_log(math.log(n))


def sums_at_log(log_n: float) -> Sums:
    """The sums at n = exp(log_n): rounded down within the table, interpolated beyond it."""
    if log_n <= math.log(_TABULATED):
        return _TABLE[int(math.exp(log_n)) - 1]
    harmonic, first, squares = _expansions(log_n)
    return Sums(
        harmonic + _CONSTANTS.harmonic, first + _CONSTANTS.first, squares + _CONSTANTS.squares
    )


def tail_sums(constants: Floats, unit: float) -> tuple[Sums, float]:
    """The sums for T_k = Σ C_l l^(-3/2) with C = constants / unit, and an A with T_k <= A / √k.

    A is the least that would still serve if the last constant went on for ever, so that equal
    constants give the classic ζ(3/2).
    """
    n = len(constants)
    beyond = sums_at(n)
    rest = ZETA_3_2 - beyond.first if n <= _TABULATED else -_expansions(math.log(n)).first
    first, squares, envelope = _core.tail_sums(constants, unit, constants[-1] / unit * rest)
    return Sums(beyond.harmonic, first, squares), envelope
