"""Models that a fixed rule of quadrature gets wrong, each with a θ and a way to draw from it."""

import math
from typing import NamedTuple

import numpy as np
from scipy import special, stats

import steinbound as sb

LINE, POSITIVE, UNIT = (-math.inf, math.inf), (0, math.inf), (0, 1)


def model(law, score, space=LINE, monotone=True):
    members = {"law": staticmethod(law), "score": staticmethod(score)}
    return type("Given", (sb.mle.Model,), {**members, "space": space, "monotone": monotone})()


class Case(NamedTuple):
    model: sb.mle.Model
    theta: float
    #: From a generator, θ and a shape.
    draw: object


def mixture(apart, weight):
    def law(w):
        return stats.Mixture([stats.Normal(), stats.Normal(mu=apart)], weights=[1 - w, w])

    def score(x, w):
        a, b = np.exp(-x * x / 2), np.exp(-((x - apart) ** 2) / 2)
        return (b - a) / ((1 - w) * a + w * b)

    def draw(rng, w, shape):
        return rng.normal(size=shape) + apart * (rng.random(shape) < w)

    return Case(model(law, score, UNIT), weight, draw)


def frozen(law, score, theta, space=LINE):
    return Case(
        model(law, score, space),
        theta,
        lambda rng, t, shape: law(t).rvs(size=shape, random_state=rng),
    )


def truncated_draw(rng, mean, shape):
    return mean - special.ndtri(special.ndtr(mean) * rng.random(shape))


psi = special.digamma
CASES = {
    "Laplace location": frozen(stats.laplace, lambda x, t: np.sign(x - t), 0),
    "asymmetric Laplace": frozen(
        lambda t: stats.laplace_asymmetric(2, t), lambda x, t: np.where(x > t, 2, -0.5), 3
    ),
    "mixture weight": mixture(8, 0.3),
    "mixture weight, 1e4 apart": mixture(1e4, 0.05),
    "gamma shape 0.02": frozen(stats.gamma, lambda x, t: np.log(x) - psi(t), 0.02, POSITIVE),
    "Poisson mean 1e7": frozen(stats.poisson, lambda x, t: x / t - 1, 1e7, POSITIVE),
    "beta, pole at 1": frozen(
        lambda t: stats.beta(2, t), lambda x, t: np.log1p(-x) - psi(t) + psi(t + 2), 0.6, POSITIVE
    ),
    "scale of t(0.5)": frozen(
        lambda t: stats.t(0.5, scale=t),
        lambda x, t: (1.5 / (1 + (t / x) ** 2 / 2) - 1) / t,
        2,
        POSITIVE,
    ),
    "scale, pole inside": frozen(
        lambda t: stats.dgamma(0.3, scale=t), lambda x, t: (abs(x) / t - 0.3) / t, 1e-5, POSITIVE
    ),
    "Yule-Simon": frozen(
        stats.yulesimon, lambda x, t: 1 / t + psi(t + 1) - psi(x + t + 1), 1.2, POSITIVE
    ),
    # The rule was not built on those from here on.
    "location, cusp in the score": frozen(
        lambda t: stats.gennorm(1.1, t), lambda x, t: 1.1 * np.sign(x - t) * abs(x - t) ** 0.1, 1e3
    ),
    "Laplace scale": frozen(
        lambda t: stats.laplace(0, t), lambda x, t: (abs(x) / t - 1) / t, 40, POSITIVE
    ),
    "Pareto shape": frozen(stats.pareto, lambda x, t: 1 / t - np.log(x), 0.3, POSITIVE),
    "von Mises concentration": frozen(
        stats.vonmises, lambda x, t: np.cos(x) - special.i1e(t) / special.i0e(t), 50, POSITIVE
    ),
    "negative binomial": frozen(
        lambda t: stats.nbinom(0.5, t), lambda x, t: 0.5 / t - x / (1 - t), 1e-4, UNIT
    ),
    "log-series": frozen(
        stats.logser, lambda x, t: x / t + 1 / ((1 - t) * math.log1p(-t)), 0.99, UNIT
    ),
    "truncated normal mean": Case(
        model(
            lambda t: stats.truncate(stats.Normal(mu=t), lb=0),
            lambda x, t: x - t - math.sqrt(2 / math.pi) / special.erfcx(-t / math.sqrt(2)),
        ),
        0.5,
        truncated_draw,
    ),
}


def simulated_tails(case, found, rng, runs):
    """Under each limit, the share of samples whose MLE is at least as far out as the one found.

    The interval covers if neither is above half of 1 - confidence_level.
    """
    shares = []
    for side, limit in ((1, found.low), (-1, found.high)):
        x = case.draw(rng, limit, (runs, found.n)).astype(float)
        with np.errstate(divide="ignore"):
            shares.append(np.mean(side * case.model.score(x, found.estimate).sum(axis=1) >= 0))
    return shares
