from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import steinbound as sb

OLD, NEW = stats.halfcauchy(scale=5), stats.halfnorm(scale=3)
CHANGE = "--new-log-prior tau=halfnorm:scale=3"


@pytest.mark.parametrize(
    ("words", "distance"),
    [
        ("binomial --successes 437 --trials 980 --prior jeffreys", 5.501680607719e-5),
        ("binomial --successes 5e8 --trials 1e9 --prior Haldane", 1.261566258172e-14),
        ("binomial --successes 3 --trials 10 --prior (2,5) --baseline jeffreys", 0.02820274239841),
        ("binomial --successes 3 --trials 10 --prior uniform:0.2,0.4", 0.03248305824),
        ("poisson --total 122 --n 200 --prior 2,2", 0.001138614334737),
        ("exponential --total 30 --n 12 --prior gamma:3,scale=0.25", 0.009014470773445),
        ("normal-mean --mean 0 --std 1 --n 10 --prior -1,1", 0.09090909091057),
        ("normal-variance --sum-of-squares 30 --n 20 --prior 3,5", 0.209028466877),
    ],
)
def test_conjugate_models(command, words, distance):
    result = command(f"prior {words} --json").json
    assert result["distance"] == pytest.approx(distance, rel=1e-9, abs=0)
    assert result["lower"] <= result["distance"] <= result["upper"]


def test_the_report(command):
    code, out, _ = command("prior binomial --successes 3 --trials 10 --prior 2,5 --plot two.svg")
    assert code == 0
    for text in ("Beta(a=2, b=5)", "0.0392156", "0.0394089", "0.0469343", "0.205883"):
        assert text in out
    assert "probability of success" in Path("two.svg").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--successes 11 --prior jeffreys", "more than the 10 trials"),
        ("--successes 0 --prior haldane", "improper with no successes"),
        ("--successes 3 --prior -1,2", "prior's a must not be negative"),
        ("--successes 3 --prior jefreys", "two numbers A,B, one of jeffreys, haldane, flat"),
        ("--successes 3 --prior 0,5,0,5", "two numbers A,B"),
        ("--successes 3 --prior gamma:2,2", "write the last number as loc=2 or as scale=2"),
        ("--successes 3 --prior binom:3,0.5", "--prior must be a continuous law"),
        ("--successes 3 --prior 1,1 --baseline betta:1,1", "--baseline"),
    ],
)
def test_refusals(refusal, words, message):
    assert message in refusal(f"prior binomial --trials 10 {words}")


@pytest.fixture
def frame(command, rng):
    tau = np.exp(rng.normal(size=400))
    frame = pd.DataFrame({"chain": np.arange(400) // 100, "tau": tau, "energy__": np.nan})
    frame[["theta.1", "theta.2"]] = tau[:, None] * rng.normal(size=(400, 2))
    frame["log_prior_tau"] = OLD.logpdf(tau)
    frame.to_csv("fit.csv")
    return frame


def test_draws_match_the_library(command, frame):
    expected = sb.prior.from_draws(frame, None, {"tau": NEW}).to_pandas()
    frame.assign(other=NEW.logpdf(frame["tau"])).to_parquet("fit.parquet")
    for chain, part in frame.groupby("chain"):
        part.drop(columns=["chain", "log_prior_tau"]).to_csv(f"{chain}.csv", sep=";", decimal=",")
    for words in [
        f"fit.csv {CHANGE}",
        f"fit.csv {CHANGE.replace('tau', 'TAU')} --var Tau --var theta --workers 2",
        "fit.parquet --log-prior log_prior_tau --new-log-prior other",
        "fit.parquet --new-log-prior tau=other",
        f"0.csv 1.csv 2.csv 3.csv --log-prior tau=halfcauchy:0,5 {CHANGE}",
    ]:
        rows = command(f"prior draws {words} --json").json["parameters"]
        found = pd.DataFrame(rows).set_index("parameter")
        pd.testing.assert_frame_equal(found, expected, rtol=1e-9, obj=words)


def test_names_stay_text(command, frame):
    frame.rename(columns={"theta.1": "$\\oops$\x1b"}).to_parquet("odd.parquet")
    code, out, _ = command(f"prior draws odd.parquet {CHANGE} --plot shifts.png")
    assert (code, "\x1b" in out, "oops" in out) == (0, False, True)
    assert Path("shifts.png").read_bytes().startswith(b"\x89PNG")


def test_a_column_of_text_is_named_and_left_out(command, frame):
    frame.assign(note="fine").to_csv("noted.csv", index=False)
    assert "Not numbers   'note'" in command(f"prior draws noted.csv {CHANGE}").out


def test_a_refit_gives_no_figures(command, frame):
    words = "prior draws fit.csv --new-log-prior tau=norm:100,1"
    row = command(f"{words} --json").json["parameters"][0]
    assert (row["status"], row["distance"]) == ("refit needed", None)
    assert "Fit the model again" in command(words).out


def test_a_gap_in_a_derived_quantity_drops_no_draw_of_another(command, frame):
    holed = frame.assign(odd=frame["tau"].where(frame["tau"] > 1))
    holed.loc[5, "log_prior_tau"] = np.nan
    holed.to_csv("holed.csv")
    report = command(f"prior draws holed.csv {CHANGE} --nan-policy omit --json --plot p.png").json
    expected = sb.prior.from_draws(frame.drop(index=5), None, {"tau": NEW})
    assert report["parameters"][0]["distance"] == pytest.approx(expected["tau"].distance)
    assert report["parameters"][-1]["status"] == "unusable"
    assert "'odd' has NaN" in report["notes"][0]
    assert report["files"][0]["rows_dropped"] == 1
    holed.dropna(subset="log_prior_tau").to_csv("holed.csv")
    assert "unusable" in command(f"prior draws holed.csv {CHANGE}").out


def test_weights_and_discrete_and_dirichlet_priors(command, rng):
    frame = pd.DataFrame(rng.dirichlet([4, 5], 400), columns=["p.1", "p.2"])
    frame["k"], frame[".log_weight"] = rng.poisson(3, 400), rng.normal(0, 0.3, 400)
    frame.to_csv("fit.csv", index=False)
    old = {"k": stats.poisson(3), "p": stats.dirichlet([1, 1])}
    new = {"k": stats.poisson(2.5), "p": stats.dirichlet([2, 1])}
    words = "--log-prior k=poisson:3 --log-prior p=dirichlet:1,1 "
    words += "--new-log-prior k=poisson:2.5 --new-log-prior p=dirichlet:2,1"
    rows = command(f"prior draws fit.csv {words} --json").json["parameters"]
    expected = sb.prior.from_draws(frame, old, new).distance
    assert [row["distance"] for row in rows] == pytest.approx(expected)


def test_refusals_of_draws(refusal, frame):
    frame[["tau"]].to_csv("bare.csv")
    frame.assign(log_prior_tau=frame["tau"].mask(frame.index == 4)).to_csv("holed.csv")
    frame.assign(log_prior_mu="4.1-").to_csv("odd.csv")
    for words, message in [
        ("odd.csv", "line 2, column 'log_prior_mu'"),
        ("bare.csv", "give the fitted prior with --log-prior"),
        ("holed.csv", "line 6, column 'log_prior_tau'"),
        ("fit.csv --var sigma", "no variable 'sigma'"),
        ("fit.csv --new-log-prior tau=halfnorm:3", "is ambiguous"),
        ("fit.csv --new-log-prior theta=norm:0,1", "terms are 'tau'"),
        (f"fit.csv {CHANGE} {CHANGE}", "each NAME once"),
        ("fit.csv bare.csv --log-prior tau=norm:0,9", "have different columns"),
    ]:
        assert message in refusal(f"prior draws {words}")


def test_real_files(command, real_data):
    pymc = command(
        "prior draws --json --new-log-prior tau=halfnorm:0,5", real_data / "eight_schools_draws.csv"
    )
    assert pymc.json["parameters"][1]["distance"] == pytest.approx(0.328, abs=5e-4)
    stan = command(
        "prior draws --json --log-prior mu=norm:0,5 --new-log-prior mu=norm:0,4",
        real_data / "eight_schools_output.csv",
    )
    names = [row["parameter"] for row in stan.json["parameters"]]
    assert names == ["mu", "tau", *(f"theta.{j}" for j in range(1, 9))]


def test_a_term_that_the_fit_lacks_is_asked_for_by_its_option(command, refusal, rng):
    tau = rng.exponential(size=200)
    np.savetxt("fit.csv", np.c_[tau, -tau], delimiter=",", header="tau,lprior", comments="")
    words = "prior draws fit.csv --new-log-prior tau=halfnorm"
    assert "with --log-prior NAME=LAW" in refusal(words)
    assert command(f"{words} --log-prior tau=halfcauchy").code == 0
