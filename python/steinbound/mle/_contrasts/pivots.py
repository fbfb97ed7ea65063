"""Ratios at a fixed n whose law is free of the other parameter, at least given the total count."""

import math

import numpy as np
import scipy

from steinbound._input.containers import Floats
from steinbound._numerics.roots import root_beyond
from steinbound.mle._arms.counts import Events, Trials
from steinbound.mle._numerics import beta_quantile

# The most terms on each side of a hypergeometric sum. Beyond that, a term is a run of counts.
_TERMS = 4096


def ratio_limit(a: Events, b: Events, alpha: float, side: int) -> float:
    """Of two rates. One arm's share of the count is binomial, and its share of the time is beta."""
    if a.inverse:
        a, b = b, a
    poisson = a.law == "poisson"
    first, second = a.count + (poisson and side > 0), b.count + (poisson and side < 0)
    if not first or not second:
        return math.nan
    # The smaller share is found, since 1 less a share near 1 has lost its digits.
    share, odds = beta_quantile(first, second, alpha, side), math.inf
    if share <= 0.5:
        odds = share / (1 - share)
    elif rest := beta_quantile(second, first, alpha, -side):
        odds = (1 - rest) / rest
    return odds * (b.exposure / a.exposure)


def odds_limit(a: Trials, b: Trials, alpha: float, side: int) -> float:
    """Given the total, the first count has Fisher's noncentral hypergeometric law."""
    if side > 0:
        lower = odds_limit(b, a, alpha, -1)
        return 1 / lower if lower else math.inf
    # A step up moves one from each of `less` to each of `more`.
    more, less = (a.count, b.n - b.count), (a.n - a.count, b.count)
    if not min(more):
        return 0.0
    spread = sum(1 / (cell + 1) for cell in more + less) ** -0.5
    span = (9 + math.sqrt(-2 * math.log(alpha))) * spread + 60
    run = math.ceil(span / _TERMS)
    starts = run * np.arange(math.ceil(span / run), dtype=np.float64)
    # The steps' ratios fall outward. So a run's first ratio bounds it above, and its last below.
    up = _log_steps(less, more, starts[starts < min(less)])
    down = _log_steps(more, less, starts[starts + run <= min(more)] + (run - 1))
    beyond = min(less) - run * up.size
    level = math.log(alpha) - math.log1p(-alpha) - 1e-10

    def excess(log_odds: float) -> float:
        """Positive while the counts from ours up have more than the chance alpha."""
        rising = up + log_odds
        tail = _log_sum(rising, run)
        if beyond > 0:  # a geometric series
            rest = run * rising.sum() - math.log(math.expm1(min(max(-rising[-1], 1e-300), 700)))
            tail = np.logaddexp(tail, rest)
        return float(np.logaddexp(0.0, tail) - _log_sum(down - log_odds, run)) - level

    start = sum(math.log(x + 0.5) - math.log(y + 0.5) for x, y in zip(more, less, strict=True))
    while excess(start) <= 0:
        start += 1 / spread
    return math.exp(root_beyond(excess, start, -3 / spread, 1e-12 / spread, -700.0))


def _log_steps(less: tuple[float, float], more: tuple[float, float], taken: Floats) -> Floats:
    """ln of the next table's weight over this one's, after so many steps, at an odds ratio of 1."""
    first, second = ((x - taken) / (y + 1 + taken) for x, y in zip(less, more, strict=True))
    return np.asarray(np.log(first * second))


def _log_sum(steps: Floats, run: int) -> float:
    """ln of the sum of the weights after each step, where each of `steps` is taken `run` times."""
    if not steps.size:
        return -math.inf
    logs = run * np.cumsum(steps)
    if run > 1:  # the whole run, over its last weight
        within = steps.clip(-500 / run, None)
        logs += np.log(run * scipy.special.exprel(-run * within) / scipy.special.exprel(-within))
        logs += (run - 1) * (within - steps)
    largest = logs.max()
    return float(largest + np.log(np.exp(logs - largest).sum()))
