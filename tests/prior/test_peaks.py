"""Peaks of a new prior that the draws do not reach, or fall to either side of."""

import arviz_base
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import stats

from steinbound.prior import from_draws
from tests.prior import changes

VAGUE = stats.norm(0, 100)
FLAGS = "probable underestimate", "refit needed"


def as_tree(draws):
    return arviz_base.from_dict({"posterior": {k: v.reshape(4, -1) for k, v in draws.items()}})


@pytest.mark.parametrize("side", [-1, 1])
def test_a_peak_beyond_the_last_draws_is_flagged(rng, side):
    # The new prior's peak holds a tenth of the new posterior, where there are no draws.
    for x in rng.normal(4 * side, 1, (10, 4000)):
        table = from_draws(
            {"y": rng.normal(size=4000), "x": x}, 0.0, stats.cauchy(0, 0.05).logpdf(x)
        )
        assert table["x"].status in ("probable underestimate", "refit needed")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "form", "estimate"),
    [
        *(("Cauchy, 0.01", form, c) for form in changes.FORMS for c in (5, -5.5)),
        *(("Cauchy, 0.0001", form, 6) for form in changes.FORMS),
        *(("spike, 0.001", form, c) for form in ("law", "function") for c in (0, 2, -4)),
        ("spike at 0.7", "law", 3),
        ("spike, 0.001", "array", 0),
        ("Cauchy, 0.3", "array", 2),
    ],
)
def test_a_peak_is_flagged_or_allowed_for(name, form, estimate, rng):
    assert changes.peak_shares(changes.PEAKS[name], form, estimate, rng, 100)[1] <= 0.1


@pytest.mark.parametrize("form", ["law", "function"])
@pytest.mark.parametrize("name", ["Cauchy, 0.01", "spike, 0.001"])
def test_a_peak_that_holds_nothing_is_no_fault(name, form, rng):
    assert changes.peak_shares(changes.PEAKS[name], form, 8, rng, 10)[0] == 1


def test_the_note_names_the_element_and_the_place(rng):
    b = rng.normal(20, 1, (4, 500, 50))
    b[..., 40] -= 17
    frame = pd.DataFrame({f"b.{j}": b[..., j].ravel() for j in range(50)})
    for draws, name in (({"b": b}, "b[40]"), (frame, "b.40")):
        table = from_draws(draws, {"b": stats.norm(0, 10)}, {"b": changes.spike(1e-6)})
        assert set(table.status) == {"probable underestimate"}
        assert table.notes == (f"The new prior of {name!r} has a peak near 0 that the draws miss.",)


@pytest.mark.parametrize(
    ("make", "take"),
    [
        (dict, lambda draws: draws["x"]),
        (pd.DataFrame, lambda draws: draws.x.to_numpy()),
        (pl.DataFrame, lambda draws: draws.get_column("x").to_numpy()),
        (pa.table, lambda draws: np.asarray(draws["x"])),
        (lambda d: np.c_[d["y"], d["x"]], lambda draws: draws[:, 1]),
        (as_tree, lambda draws: draws.posterior["x"].values),
        (lambda d: as_tree(d).posterior.to_dataset(), lambda draws: draws.x.values),
        (lambda d: as_tree(d).posterior["x"], lambda draws: draws.values),
    ],
    ids=["mapping", "pandas", "Polars", "Arrow", "array", "DataTree", "Dataset", "DataArray"],
)
def test_a_function_of_the_draws_is_searched(make, take, rng):
    draws = make({"y": rng.normal(size=2000), "x": rng.normal(3, 1, 2000)})
    for fitted in (VAGUE.logpdf(take(draws)), lambda d: VAGUE.logpdf(take(d))):
        table = from_draws(draws, fitted, lambda d: changes.spike(1e-6).logpdf(take(d)))
        assert "has a peak near 0 " in table.notes[0]
        assert not from_draws(draws, fitted, lambda d: stats.t(3, 0, 5).logpdf(take(d))).notes


def test_a_column_of_text_does_not_stop_a_function_of_the_draws(rng):
    frame = pd.DataFrame({"x": rng.normal(size=2000), "model": "wide"})
    table = from_draws(frame, 0.0, lambda draws: -(draws.x**2) / 8, var_names="x")
    assert table["x"].status == "resolved"


def test_a_function_that_sums_its_elements_is_searched(rng):
    draws = {"b": rng.normal([9, 3, 9], 1, (4, 500, 3))}
    table = from_draws(draws, {"b": VAGUE}, {"b": lambda b: changes.spike(1e-6).logpdf(b).sum(-1)})
    assert "of 'b[1]' has a peak near 0 " in table.notes[0]


def test_a_prior_that_ties_elements_together_has_no_peak(rng):
    covariance = 0.999 + 0.001 * np.eye(6)
    draws = {"b": rng.multivariate_normal(np.zeros(6), covariance, (4, 1000))}
    old, new = (stats.multivariate_normal(cov=covariance + extra) for extra in (100, 4))
    assert set(from_draws(draws, {"b": old}, {"b": new}).status) == {"resolved"}


def test_each_element_has_its_own_parameters(rng):
    draws = {"b": rng.normal(5.5, 1, (4, 500, 2)) * [1, -1]}
    table = from_draws(draws, {"b": VAGUE}, {"b": stats.cauchy(0, [10, 1e-6])})
    assert set(table.status) <= set(FLAGS)
    assert from_draws(draws, {"b": VAGUE}, {"b": stats.cauchy(0, [10, 5])})[1].status == "resolved"


def test_a_spike_at_a_bound_that_the_draws_reach(rng):
    def new(tau):
        return np.logaddexp(stats.halfnorm(0, 1e-7).logpdf(tau), stats.halfnorm(0, 5).logpdf(tau))

    table = from_draws({"tau": abs(rng.normal(size=4000))}, {"tau": VAGUE}, {"tau": new})
    assert "has a peak near 0" in table.notes[-1]


@pytest.mark.parametrize("form", changes.FORMS)
@pytest.mark.parametrize(
    ("posterior", "new"),
    [
        (stats.gamma(30), stats.gamma(0.001, 0, 1000)),
        (stats.invgamma(15, 0, 15), stats.halfcauchy(0, 0.1)),
        (stats.beta(3, 3), stats.beta(0.5, 0.5)),
    ],
    ids=["rate", "variance", "share"],
)
def test_a_pole_where_the_likelihood_vanishes_is_no_fault(posterior, new, form, rng):
    old = stats.uniform(0, min(posterior.support()[1], 1e4))
    for x in posterior.rvs((5, 4000), random_state=rng):
        assert from_draws({"x": x}, *changes.FORMS[form](old, new, x))[0].status == "resolved"


def test_a_function_that_takes_only_the_draws_is_not_searched(rng):
    x, scales = rng.normal(size=4000), np.full(4000, 2.0)
    table = from_draws({"x": x}, {"x": VAGUE}, {"x": lambda x: -((x / scales) ** 2) / 2})
    assert table[0].status == "resolved"
    assert table[0].distance == pytest.approx((1 - 0.8**0.5) * (2 / np.pi) ** 0.5, rel=0.15)
