import math
import sys

import arviz_base
import arviz_stats.base
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import special, stats

from steinbound.prior import from_draws, normal_mean
from tests.prior import changes, twin

OLD, NEW = stats.halfcauchy(scale=5), stats.halfnorm(scale=3)


@pytest.fixture
def fit(rng):
    tau = np.exp(twin.chains(rng, (4, 100), 0.6))
    return {"tau": tau, "theta": tau[..., None] * rng.normal(size=(4, 100, 2))}


@pytest.fixture
def frame(fit):
    chain, draw = np.indices((4, 100)).reshape(2, -1)
    columns = {"chain": chain, "draw": draw, "lp__": draw, "tau": fit["tau"].ravel()}
    columns |= {f"theta.{j + 1}": fit["theta"][..., j].ravel() for j in range(2)}
    return pd.DataFrame(columns).assign(log_prior_tau=OLD.logpdf(columns["tau"]))


@pytest.fixture
def tree(fit):
    log_prior = {"tau": OLD.logpdf(fit["tau"]), "theta": stats.norm.logpdf(fit["theta"])}
    return arviz_base.from_dict(
        {"posterior": fit, "log_prior": log_prior},
        dims={"theta": ["school"]},
        coords={"school": ["A", "B"]},
    )


def numbers(table):
    return table.to_pandas().drop(columns="status").to_numpy()


def test_every_container_gives_the_same_table(fit, frame, tree):
    old, new = OLD.logpdf(fit["tau"]), NEW.logpdf(fit["tau"])
    expected = from_draws(fit, old, new)
    assert expected.parameter == ("tau", "theta[0]", "theta[1]")
    change = {"tau": NEW}
    shuffled = frame.sample(frac=1, random_state=0)
    turned = tree.posterior.to_dataset().transpose("school", "draw", "chain")
    for table in [
        from_draws(np.dstack([fit["tau"], fit["theta"]]), old, new),
        from_draws({name: values.tolist() for name, values in fit.items()}, old.tolist(), new),
        from_draws(fit, {"tau": OLD}, change),
        from_draws(fit, lambda draws: OLD.logpdf(draws["tau"]), new),
        from_draws(fit, {"tau": old, "theta": stats.norm()}, {"tau": NEW.logpdf}),
        from_draws(frame, new_log_prior=change),
        from_draws(frame, "log_prior_tau", new.ravel()),
        from_draws(frame.assign(wide=new.ravel()), ["log_prior_tau"], "wide"),
        from_draws(frame.rename(columns={"log_prior_tau": "lprior"}), new_log_prior=new.ravel()),
        from_draws(frame.set_index(["chain", "draw"]), new_log_prior=change),
        from_draws(frame.assign(note="text"), "tau", change, var_names=["tau", "theta"]),
        from_draws(frame.to_records(index=False), new_log_prior=change),
        from_draws(shuffled, shuffled["log_prior_tau"], NEW.logpdf(shuffled["tau"])),
        from_draws(pl.from_pandas(shuffled), new_log_prior=change),
        from_draws(pa.table(frame), new_log_prior=change, workers=2),
        from_draws(tree, new_log_prior=change),
        from_draws(tree, "tau", new),
        from_draws(tree.posterior, tree.log_prior, change),
        from_draws(turned, tree.log_prior["tau"].T, new),
    ]:
        np.testing.assert_allclose(numbers(table), numbers(expected), rtol=1e-9)
        assert table.status == expected.status


def test_a_vectors_terms_are_summed(fit, frame, tree):
    old, new = (stats.norm(0, sd).logpdf(fit["theta"]).sum(axis=-1) for sd in (1, 0.9))
    change = {"theta": stats.norm(0, 0.9)}
    expected = numbers(from_draws(fit, old, new))
    np.testing.assert_allclose(numbers(from_draws(tree, new_log_prior=change)), expected)
    np.testing.assert_allclose(
        numbers(from_draws(frame, {"theta": stats.norm()}, change)), expected
    )


def test_the_table(tree):
    table = from_draws(tree, new_log_prior={"tau": NEW})
    assert table.parameter == ("tau", "theta[A]", "theta[B]")
    row = table["theta[B]"]
    assert row == table[-1] == list(table)[2]
    assert row.distance_in_sd == row.distance / row.posterior_sd
    assert table.to_pandas().loc["theta[B]", "error"] == row.error
    assert str(table).splitlines()[2].split()[:2] == ["tau", f"{table.distance[0]:.3g}"]
    with pytest.raises(KeyError, match="theta"):
        table["theta"]


def test_a_long_table_is_cut_and_names_are_escaped(rng):
    text = str(from_draws({"\x1b[2J": rng.normal(size=(30, 50))}, np.zeros(30)))
    assert "... and 10 that move less" in text
    assert "\x1b" not in text
    assert "<td>&lt;b&gt;</td>" in from_draws({"<b>": np.arange(30)}, 0.0)._repr_html_()


@pytest.mark.parametrize("correlation", [0, 0.6])
@pytest.mark.parametrize("prior", [(0.3, 1.0), (0.3, 0.4), (0.9, 0.72), (2.6, 1.55)])
def test_error_bars_cover_the_truth_in_a_normal_linear_model(rng, prior, correlation):
    design = rng.normal(size=(30, 3)) @ np.array([[1, 0.7, 0], [0, 1, 0], [0, 0, 1]])
    response = design @ [0.5, -1, 2] + rng.normal(size=30)

    def posterior(centre, sd):
        precisions = np.array([sd**-2, 0.01, 0.01])
        covariance = np.linalg.inv(design.T @ design + np.diag(precisions))
        return covariance @ (design.T @ response + precisions * [centre, 0, 0]), covariance

    (mean, covariance), (new_mean, new_covariance) = posterior(0, 10), posterior(*prior)
    sd = np.sqrt(np.diag(covariance))
    # Between two normals the distance is the mean of a folded normal.
    narrowing = sd - np.sqrt(np.diag(new_covariance))
    truth = stats.foldnorm.mean(np.abs((new_mean - mean) / narrowing)[:2], scale=narrowing[:2])
    assert 0.02 < truth[0] / sd[0] <= 0.35
    covered = []
    for _ in range(200):
        draws = (
            mean + twin.chains(rng, (4, 1000, 3), correlation) @ np.linalg.cholesky(covariance).T
        )
        first = draws[..., 0]
        table = from_draws(
            draws, -0.5 * (first / 10) ** 2, -0.5 * ((first - prior[0]) / prior[1]) ** 2
        )
        covered.append(np.abs(table.distance[:2] - truth) <= 1.96 * table.error[:2])
    assert (np.mean(covered, axis=0) >= 0.9).all()
    assert np.mean(covered) < 0.99


def test_unaffected_parameters_are_rarely_resolved(rng):
    draws = twin.chains(rng, (4, 1000, 400), 0.3)
    table = from_draws(draws, 0.0, -0.1 * (draws[..., 0] - 1) ** 2)
    assert table.status[0] == "resolved"
    assert table.status[1:].count("resolved") <= 12


def test_a_narrower_prior_is_resolved_and_a_wider_one_is_doubted(rng):
    draws = rng.normal(size=4000)
    narrower = from_draws(draws, stats.norm(0, 100), stats.norm(1, 0.8))[0]
    assert (narrower.status, narrower.distance_in_sd > 0.5) == ("resolved", True)
    truth = normal_mean(0, 1, (1, 0.8), std=1).distance
    assert narrower.distance == pytest.approx(truth, abs=3 * narrower.error)
    wider = from_draws(draws, stats.norm(-5, 3))[0]
    assert (wider.status, wider.mean_shift > 0.5) == ("probable underestimate", True)


@pytest.mark.parametrize(
    "new_log_prior", [lambda x: 6 * x, lambda x: np.where(x > 2.7, 0, -np.inf), -np.inf]
)
def test_weights_on_few_draws_need_a_refit(rng, new_log_prior):
    table = from_draws(rng.normal(size=4000), 0.0, new_log_prior)
    assert table.status == ("refit needed",)
    assert table.pareto_k > 0.7
    assert np.isnan([table.distance, table.error, table.distance_in_sd, table.mean_shift]).all()


def test_weights_with_no_tail(rng):
    x = rng.normal(size=2000)
    same = from_draws(x, -x * x / 2 + 0.1, -x * x / 2 + 7.3)[0]
    assert (same.distance, same.error, same.status) == (0, 0, "not resolved")
    truncated = from_draws(x, 0.0, np.where(x > 0, 0, -np.inf))[0]
    assert truncated.distance == pytest.approx(stats.wasserstein_distance(x, x[x > 0]))
    assert same.pareto_k == truncated.pareto_k == -math.inf


def test_a_constant_parameter(rng):
    row = from_draws({"c": np.full(100, 0.1)}, rng.normal(size=100) / 10)["c"]
    assert (row.distance, row.distance_in_sd, row.status) == (0, 0, "not resolved")


def test_chains_of_unequal_length_are_joined(frame):
    short = frame.iloc[:-7]
    joined = from_draws(short.drop(columns="chain"))
    np.testing.assert_array_equal(numbers(from_draws(short)), numbers(joined))


def test_eight_schools(real_data):
    draws = pd.read_csv(real_data / "eight_schools_draws.csv")
    effects, errors = np.array([[28, 8, -3, 7, -1, 1, 18, 12], [15, 10, 16, 11, 9, 11, 10, 18]])
    tau = np.linspace(0, 200, 200_001)[1:]
    precisions = 1 / (errors**2 + tau[:, None] ** 2)
    total = precisions.sum(axis=1) + 1 / 25
    marginal = np.log(precisions).sum(axis=1) - np.log(total) - precisions @ effects**2
    marginal = (marginal + (precisions @ effects) ** 2 / total) / 2
    narrower = stats.halfnorm(scale=5)
    weights = (special.softmax(marginal + law.logpdf(tau)) for law in (OLD, narrower))
    truth = stats.wasserstein_distance(tau, tau, *weights)

    row = from_draws(draws, new_log_prior={"tau": narrower})["tau"]
    assert (truth, row.distance, row.error) == pytest.approx((0.350, 0.328, 0.042), abs=5e-4)
    flat = from_draws(draws)["mu"]
    assert (flat.distance, flat.pareto_k) == pytest.approx((2.39, 0.45), abs=5e-3)
    assert flat.status == "probable underestimate"


def test_draws_that_do_not_line_up(fit, frame, tree):
    old = tree.log_prior["tau"]
    for draws, log_prior, message in [
        (fit, np.zeros((4, 99)), r"log prior does not line up .* shape \(4, 99\)"),
        (fit, np.zeros(400), "log prior does not line up"),
        (fit, np.zeros((100, 4)), r"does not line up .* has shape \(100, 4\)"),
        (np.arange(400.0).reshape(4, 100).T, np.zeros((100, 4)), "sum it over a variable's"),
        ({"a": frame["tau"], "b": frame["tau"][::-1]}, 0.0, "different pandas indexes"),
        (fit | {"z": np.zeros((4, 90))}, old.values, "'z' does not line up"),
        (frame, frame["tau"][::-1], "different pandas indexes"),
        (frame, np.zeros(399), "does not line up"),
        (tree, old.isel(draw=slice(None, None, -1)), "has other draw coordinates"),
        (tree, old.isel(chain=0), "has the dimensions"),
        (
            fit,
            {"tau": stats.uniform(0, 1)},
            "-inf at chain 0, draw .* did not come from that prior",
        ),
    ]:
        with pytest.raises(ValueError, match=message):
            from_draws(draws, log_prior)


def test_errors_name_the_cause(fit, frame):
    zeros = np.zeros((4, 100))
    spoiled = fit["theta"].copy()
    spoiled[2, 7, 1] = np.nan
    for arguments, message in [
        ((fit, spoiled[..., 1]), "log_prior is NaN at chain 2, draw 7"),
        ((fit, zeros, np.inf), "new_log_prior is inf at chain 0, draw 0"),
        (({"theta": spoiled[..., 1]}, zeros), "'theta' has NaN at chain 2, draw 7"),
        ((np.ma.masked_less(np.arange(50), 1), 0), "'x' has NaN at position 0"),
        ((np.arange(50) + 2**60, 0), r"beyond 2\*\*53"),
        ((np.linspace(-1, 1, 50) * 1e308, 0), "span more than float64"),
        ((fit,), "log_prior is needed"),
        ((fit, OLD), "log_prior is a law, so say whose it is"),
        ((fit, zeros, {"tau": NEW}), "changes the term 'tau', but .* terms are none"),
        ((frame, None, {"mu": NEW}), "terms are 'tau'"),
        ((frame, "lprior"), "no variable 'lprior'; they have 'chain', 'draw'"),
        ((np.zeros(24), 0), "from 25 to 100,000,000 draws, not 24"),
        ((np.broadcast_to(0.0, 10**12), 0), "from 25 to 100,000,000 draws"),
        ((np.zeros((50, 60)), OLD), r"could start with \(chains, draws\) or"),
        (({}, 0), "must hold an array of draws"),
        ((frame[["chain", "log_prior_tau"]],), "no parameters"),
    ]:
        with pytest.raises(ValueError, match=message):
            from_draws(*arguments)
    with pytest.raises(TypeError, match="the draws of 'note' must hold real numbers"):
        from_draws(frame.assign(note="text"))


def test_log_priors_whose_indexes_disagree(frame):
    with pytest.raises(ValueError, match="different pandas indexes"):
        from_draws(frame["tau"].to_numpy(), frame["tau"], frame["tau"][::-1])


def reweighted(x, log_ratio, log_weight=0.0):
    x = x.ravel()
    old = np.exp(np.zeros(x.size) + log_weight)
    return stats.wasserstein_distance(x, x, old, old * np.exp(log_ratio.ravel()))


@pytest.mark.parametrize("shape", [(128, 100), (1000, 5), (2000, 2)])
def test_many_short_chains(rng, shape):
    mu = rng.normal(1, 0.5, shape)
    term = stats.norm(0, 2).logpdf(mu)
    for table in (from_draws({"mu": mu}, term), from_draws({"mu": mu, "lprior": term})):
        assert table["mu"].distance == pytest.approx(reweighted(mu, -term), rel=0.01)


def test_stans_names_for_terms(fit, frame):
    terms = {f"lprior_theta.{j}": stats.norm.logpdf(frame[f"theta.{j}"]) for j in (1, 2)}
    frame = frame.rename(columns={"log_prior_tau": "lprior_tau"}).assign(lprior=0.0, **terms)
    for name, old, new in [("tau", OLD, NEW), ("theta", stats.norm(), stats.norm(0, 0.9))]:
        expected = from_draws(fit, {name: old}, {name: new})
        np.testing.assert_allclose(numbers(from_draws(frame, None, {name: new})), numbers(expected))


def test_discrete_priors(rng):
    k = rng.binomial(20, 0.3, 4000)
    # The two laws' CDFs do not cross, so the distance is the change in the mean.
    for make in filter(None, [stats.binom, getattr(stats, "Binomial", None)]):
        row = from_draws({"k": k}, {"k": make(n=20, p=0.3)}, {"k": make(n=20, p=0.28)})["k"]
        assert (row.status, row.distance) == ("resolved", pytest.approx(0.4, abs=3 * row.error))
    wider = from_draws(rng.integers(4, size=4000), stats.randint(0, 4), stats.poisson(2))
    assert wider.status == ("refit needed",)


def test_a_dirichlet_prior(rng):
    shares = rng.dirichlet([6, 3, 9], (4, 1000)).round(6)
    columns = {f"p[{j}]": shares[..., j].ravel() for j in range(3)}
    priors = {"p": stats.dirichlet([1, 1, 1])}, {"p": stats.dirichlet([3, 1, 1])}
    for draws in ({"p": shares}, columns):
        row = from_draws(draws, *priors)[0]
        assert row.distance == pytest.approx(8 / 20 - 6 / 18, abs=3 * row.error)
    with pytest.raises(ValueError, match="3 shares a draw that sum to 1"):
        from_draws({"p": 2 * shares}, *priors)


def test_a_vectors_columns_may_come_in_any_order(rng):
    x, columns = rng.normal(size=(500, 12)), [f"b.{j}" for j in range(1, 13)]
    priors = {"b": stats.norm(0, 9)}, {"b": stats.norm(np.arange(12), 9)}
    table = from_draws(pd.DataFrame(x, columns=columns).sort_index(axis=1), *priors)
    expected = from_draws({"b": x}, *priors).distance
    np.testing.assert_allclose([table[name].distance for name in columns], expected)


def test_draws_with_their_own_weights(rng):
    covered, resolved = [], []
    for _ in range(200):
        # Weighted, mu is N(0.8, 0.2). The change of prior adds 1 to its precision.
        mu, other = rng.normal(size=(2, 2000))
        draws = {"mu": mu, "other": other, ".log_weight": -2 * (mu - 1) ** 2}
        table = from_draws(draws, 0.0, -(mu**2) / 2)
        narrowing = 5**-0.5 - 6**-0.5
        truth = narrowing * stats.foldnorm.mean((0.8 - 4 / 6) / narrowing)
        covered.append(abs(table.distance[0] - truth) < 1.96 * table.error[0])
        resolved.append(table.status[1] == "resolved")
    assert table.parameter == ("mu", "other")
    assert table.distance[0] == pytest.approx(reweighted(mu, -(mu**2) / 2, draws[".log_weight"]))
    assert table.posterior_sd[0] == pytest.approx(5**-0.5, rel=0.05)
    assert 0.9 <= np.mean(covered) < 0.99
    assert np.mean(resolved) <= 0.04
    with pytest.raises(ValueError, match=r"leaves the worth of 1\S* draws"):
        from_draws(draws | {".log_weight": 1000 * mu}, 0.0)


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_bad_quantity_spoils_itself_alone(frame, bad):
    table = from_draws(
        frame.assign(odd=frame["tau"].mask(frame.index == 9, bad)), None, {"tau": NEW}
    )
    np.testing.assert_array_equal(
        numbers(table)[:3], numbers(from_draws(frame, None, {"tau": NEW}))
    )
    assert (table["odd"].status, math.isnan(table["odd"].distance)) == ("unusable", True)
    assert "at position 9, but draws must be finite" in " ".join(str(table).split())


def test_lazy_draws(frame, tree):
    expected = numbers(from_draws(tree, None, {"tau": NEW}))
    lazy = tree.chunk({"draw": 30})
    for table in [
        from_draws(lazy, None, {"tau": NEW}),
        from_draws(
            lazy.posterior.to_dataset(), lazy.log_prior["tau"], lambda d: -(d["tau"] ** 2) / 18
        ),
        from_draws(dict(lazy.posterior.data_vars), {"tau": OLD}, {"tau": NEW}),
        from_draws(pl.from_pandas(frame).lazy(), None, {"tau": NEW}),
    ]:
        np.testing.assert_allclose(numbers(table), expected, rtol=1e-9)


@pytest.mark.parametrize("size", [100, 226, 4000])
def test_the_weights_are_those_of_psis_on_all_the_draws(rng, size):
    x = rng.normal(size=size)
    logs, pareto_k = arviz_stats.base.array_stats.psislw(-0.3 * x)
    row = from_draws(x, 0.0, 0.3 * x)[0]
    assert row.pareto_k == pytest.approx(pareto_k, abs=1e-9)
    assert row.distance == pytest.approx(reweighted(x, logs), rel=1e-9)


@pytest.mark.slow
@pytest.mark.parametrize("as_arrays", [False, True])
@pytest.mark.parametrize(
    ("model", "old", "new"),
    [
        ("eight schools", changes.U(0, 10), changes.HC(25)),
        ("eight schools", changes.U(0, 20), changes.HC(25)),
        ("eight schools", changes.HN(2), changes.HC(2)),
        ("eight schools", changes.HN(5), changes.HC(5)),
        ("normal, estimate 2", changes.N(0, 0.5), changes.C(0, 0.1)),
        ("normal, estimate 2", changes.N(0, 0.3), changes.T(10, 0, 0.3)),
    ],
)
def test_a_wider_prior_covers_or_is_flagged(rng, model, old, new, as_arrays):
    change, missed = changes.Change(model, old, new), []
    for _ in range(80):
        draws = change.draws(rng)
        priors = (law.logpdf(draws["x"]) if as_arrays else {"x": law} for law in (old, new))
        missed.append(changes.misses(from_draws(draws, *priors), change.distances))
    assert np.mean(missed, axis=0).max() <= 0.1


@pytest.mark.parametrize("model", ["normal, estimate 2", "eight schools", "precise schools"])
def test_narrowing_stays_resolved(rng, model):
    for old, new in changes.NARROWER[changes.family(model)]:
        draws = changes.Change(model, old, new).draws(rng)
        assert from_draws(draws, {"x": old}, {"x": new})["x"].status == "resolved"
        assert (
            from_draws(draws, old.logpdf(draws["x"]), new.logpdf(draws["x"]))[0].status
            == "resolved"
        )


def test_an_edge_matters_only_where_the_draws_reach_it(rng):
    draws = changes.Change("eight schools", changes.U(0, 10), NEW).draws(rng)
    table = from_draws(draws, {"x": stats.uniform(0, 10)})
    assert set(table.status) == {"refit needed"}
    assert "'x' stop at 10, and the new prior goes on" in table.notes[0]
    assert from_draws(draws, {"x": stats.uniform(0, 1000)})["x"].status == "not resolved"
    assert (
        from_draws(draws, {"x": stats.uniform(0, 10)}, {"x": stats.halfnorm(0, 2)})[0].status
        == "resolved"
    )


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (stats.uniform(), stats.uniform(0, 10)),
        (stats.uniform(), stats.norm(0, 10)),
        (stats.halfnorm(), stats.norm()),
    ],
)
def test_a_prior_that_is_only_thinner_over_the_draws_goes_on_past_them(rng, old, new):
    draws = {"y": rng.normal(size=4000), "x": old.rvs(4000, random_state=rng)}
    table = from_draws(draws, old.logpdf(draws["x"]), new.logpdf(draws["x"]))
    assert table["x"].status == "probable underestimate"
    assert "'x' stop at 0, and the new prior may go on" in table.notes[0]


def test_a_bound_that_is_assumed_is_named(rng):
    x = rng.exponential(size=4000)
    table = from_draws(x, -x, -2 * x)
    assert table.status == ("resolved",)
    assert "reach 0, which is taken for a bound" in table.notes[0]
    assert not from_draws(x, stats.expon(), stats.expon(scale=0.5)).notes
    inside = from_draws(rng.beta(30, 70, 4000), np.zeros(4000), np.full(4000, -np.log(10)))
    assert (inside.status, inside.notes) == (("not resolved",), ())


def test_without_the_extra(fit, monkeypatch):
    monkeypatch.setitem(sys.modules, "arviz_stats.base", None)
    with pytest.raises(ImportError, match="install steinbound's 'draws' extra"):
        from_draws(fit, {"tau": OLD})
