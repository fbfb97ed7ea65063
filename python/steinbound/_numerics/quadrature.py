"""Many adaptive integrals at once, with one call of the integrand for each round of splitting.

SciPy's `quad` takes one point a call and `tanhsinh` cannot cross kinks. Neither sums a lattice.
"""

from collections.abc import Callable
from functools import cache
from typing import TypeAlias

import numpy as np
from numpy.polynomial import chebyshev

from steinbound._input.containers import Floats
from steinbound._numerics.integral import Integral
from steinbound._numerics.panels import DEGREE, chebyshev_rule

Integrand: TypeAlias = Callable[[Floats], Floats]
PieceRule: TypeAlias = Callable[[Integrand, Floats, Floats], Integral]

_TOLERANCE = 2e-14
# An error that halving does not reduce is the integrand's noise. The larger its share of the
# integral, the more halvings in a row must fail: these are the shares after 0, 1, 2 and 3.
_NOISE = np.array([0, 1e-12, 1e-10, 1e-6])
# What rounding leaves of an integrand that is about to underflow.
_UNDERFLOW = 1e-321
_ROUNDS = 120
_SPARE_PIECES = 1 << 17
_PIECES_A_CALL = 1 << 14
# The shortest run of integers on which the rounded nodes are distinct.
_SHORTEST_RUN = 128
# B_2k(1/2) / (2k)!: the Euler-Maclaurin coefficients of the midpoint rule.
_MIDPOINT = (-1 / 24, 7 / 5760, -31 / 967680, 127 / 154828800, -73 / 3503554560)


def halfway(a: Floats, b: Floats) -> Floats:
    return a / 2 + b / 2


def integrate(
    f: Integrand,
    a: Floats,
    b: Floats,
    *,
    rule: PieceRule | None = None,
    middle: Callable[[Floats, Floats], Floats] = halfway,
    noise: float = 0.0,
    beside: float = 0.0,
) -> Integral:
    """∫ f over each finite [a, b]. A piece that is too rough is cut at `middle`.

    `noise` is the absolute error that f may have, and `beside` a sum that each integral will be
    added to. `smooth_rule` calls f with a row for each piece, which starts at its left end.
    """
    size = a.size
    total, total_error = np.zeros(size), np.zeros(size)
    owner = np.flatnonzero(a < b)
    a, b = a[owner], b[owner]
    parent_error, failures = np.full(a.size, np.inf), np.zeros(a.size, np.intp)
    for rounds_left in reversed(range(_ROUNDS)):
        if not a.size:
            break
        value, error = np.empty((2, a.size))
        for start in range(0, a.size, _PIECES_A_CALL):
            part = slice(start, start + _PIECES_A_CALL)
            value[part], error[part] = (rule or smooth_rule)(f, a[part], b[part])
        whole = np.abs(total + np.bincount(owner, value, size)) + beside
        cut = middle(a, b)
        rough = (error > _TOLERANCE * whole[owner] + _UNDERFLOW * (b - a)) & (a < cut) & (cut < b)
        if np.isfinite(parent_error[0]):
            # A kink spoils one half of a piece. Noise spoils both.
            stuck = np.tile((error > parent_error / 5).reshape(2, -1).all(axis=0), 2)
            failures = np.minimum(failures + 1, _NOISE.size - 1) * stuck
            rough &= ~stuck | (error > _NOISE[failures] * whole[owner] + noise * (b - a))
        if not rounds_left or rough.sum() > 2 * size + _SPARE_PIECES:
            rough[:] = False
        total += np.bincount(owner[~rough], value[~rough], size)
        total_error += np.bincount(owner[~rough], error[~rough], size)
        a, b = np.append(a[rough], cut[rough]), np.append(cut[rough], b[rough])
        owner, parent_error = np.tile(owner[rough], 2), np.tile(error[rough], 2)
        failures = np.tile(failures[rough], 2)
    return Integral(total, total_error)


def smooth_rule(f: Integrand, a: Floats, b: Floats) -> Integral:
    """Clenshaw-Curtis. Its nodes include both ends, so it misses no rise of a monotone f."""
    if a.size < 256:
        return _clenshaw_curtis(f, a, b, DEGREE)
    # Among many pieces most are narrow, and a third of the nodes will do.
    value, error = _clenshaw_curtis(f, a, b, 5)
    rough = error > _TOLERANCE * np.abs(value)
    if rough.any():
        value[rough], error[rough] = _clenshaw_curtis(f, a[rough], b[rough], DEGREE)
    return Integral(value, error)


def lattice_rule(f: Integrand, a: Floats, b: Floats) -> Integral:
    """Σ f(k) over the integers a <= k < b, calling f on integers alone."""
    value, error = np.zeros((2, a.size))
    short = (b - a < _SHORTEST_RUN) & (np.maximum(-a, b) < 2.0**53)
    if short.any():
        counts = (b - a)[short].astype(np.intp)
        firsts = np.cumsum(counts) - counts
        points = np.repeat(a[short] - firsts, counts) + np.arange(counts.sum())
        value[short] = np.add.reduceat(f(points), firsts)
    if not short.all():
        value[~short], error[~short] = _interpolated_sum(f, a[~short], b[~short])
    return Integral(value, error)


def _clenshaw_curtis(f: Integrand, a: Floats, b: Floats, degree: int) -> Integral:
    nodes, to_coefficients, means = chebyshev_rule(degree)
    width = b - a
    coefficients = f(a[:, None] + width[:, None] * nodes) @ to_coefficients
    return Integral(width * (coefficients @ means), width * _roughness(coefficients))


def _roughness(coefficients: Floats) -> Floats:
    return np.asarray(np.abs(coefficients[:, -2:]).sum(axis=1))


def lattice_nodes(counts: Floats) -> tuple[Floats, Floats, Floats]:
    """For a column of long runs of integers, the rule that fits a polynomial through a few of each.

    It is their offsets, the matrices that give coefficients, and each polynomial's mean on its run.
    """
    nodes, _, means = chebyshev_rule(DEGREE)
    offsets = np.rint((counts - 1) * nodes)
    basis = chebyshev.chebvander((offsets + 0.5) / counts * 2 - 1, DEGREE)
    powers = (2 / counts) ** np.arange(2, 2 * len(_MIDPOINT) + 1, 2)
    return offsets, np.linalg.inv(basis).astype(np.float64), means + powers @ _corrections()


def _interpolated_sum(f: Integrand, a: Floats, b: Floats) -> Integral:
    offsets, to_coefficients, means = lattice_nodes(np.maximum(b - a, _SHORTEST_RUN)[:, None])
    coefficients = np.vecdot(to_coefficients, f(a[:, None] + offsets)[:, None])
    return Integral((b - a) * np.vecdot(coefficients, means), (b - a) * _roughness(coefficients))


@cache
def _corrections() -> Floats:
    """Row k, times step^(2k + 2), is a term of each polynomial's lattice mean less its mean."""
    identity = np.eye(DEGREE + 1)
    odd = (chebyshev.chebder(identity, 2 * k + 1) for k in range(len(_MIDPOINT)))
    rises = np.array([chebyshev.chebval(1, d) - chebyshev.chebval(-1, d) for d in odd])
    return np.asarray(np.array(_MIDPOINT)[:, None] * rises / 2)
