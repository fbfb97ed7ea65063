"""Calls whose work is quadrature: users' models, several modes, and laws with no formula."""

import numpy as np
import pytest
from scipy import stats

import steinbound as sb
from tests.mle.hard_models import CASES
from tests.mle.models import Logistic
from tests.prior import modes


@pytest.mark.parametrize(
    ("name", "n"),
    [("Poisson mean 1e7", 100), ("Laplace location", 10**6), ("mixture weight", 10**5)],
)
def test_a_model_s_interval(race, name, n):
    case = CASES[name]
    x = case.draw(np.random.default_rng(0), case.theta, n)
    race("mle.interval", f"Model: {name}", n, lambda: sb.mle.interval(x, case.model), limit=1)


def test_a_model_s_bound(race):
    race("mle.bound", "Model: logistic location", 1000, lambda: sb.mle.bound(Logistic(), 0, 1000))


def test_three_modes(race):
    arguments, _ = modes.random_case(np.random.default_rng(0), 3, "normal")
    race("prior.impact", "three modes", 1, lambda: sb.prior.impact(*arguments), limit=50e-3)


def test_a_truncated_law(race):
    x, law = abs(np.random.default_rng(0).normal(size=10**5)), stats.truncate(stats.Normal(), lb=0)
    peers = {"SciPy": lambda: stats.ks_1samp(x, law.cdf, method="asymp")}
    race("kolmogorov", "against a truncated law", x.size, lambda: sb.kolmogorov(x, law), peers)
