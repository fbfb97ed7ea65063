import dataclasses
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import steinbound as sb

COUNTS = [0, 2, 1, 0, 3, 1]


@pytest.fixture(autouse=True)
def counts(command):
    Path("counts.csv").write_text(
        "day,calls\n" + "".join(f"d{k},{c}\n" for k, c in enumerate(COUNTS))
    )


def test_the_report(command):
    code, out, err = command("mle counts.csv --model poisson")
    assert (code, err) == (0, "")
    lines = [" ".join(line.split()) for line in out.splitlines()]
    assert lines[3:7] == [
        "Rows 6 used, 0 dropped",
        "Estimate 1.16667",
        "95% interval [0.46906, 2.40378] exact, guaranteed",
        "95% Wald [0.302403, 2.03093] coverage not guaranteed",
    ]
    assert "Wasserstein at most 0.377965" in lines


@pytest.mark.parametrize(
    ("words", "model", "options"),
    [
        ("exponential-rate --method tilted", "exponential_rate", {"method": "tilted"}),
        (
            "normal_mean --std 2 --alternative less",
            sb.mle.NormalMean(std=2),
            {"alternative": "less"},
        ),
        ("normal_variance --mean -1e-3", sb.mle.NormalVariance(mean=-1e-3), {}),
        ("beta --a 2 --confidence-level .9", sb.mle.Beta(a=2), {"confidence_level": 0.9}),
    ],
)
def test_json_has_the_names_and_values_of_the_library(command, rng, words, model, options):
    np.save("x.npy", x := rng.random(50))
    found = command(f"mle x.npy --json --model {words}").json
    expected = sb.mle.interval(x, model, **options)
    for name, value in dataclasses.asdict(expected).items():
        assert found[name] == ("-inf" if value == -np.inf else value)
    assert found["wald"]["high"] == sb.mle.interval(x, model, **options | {"method": "wald"}).high
    assert found["bound"]["kolmogorov"] == sb.mle.bound(model, expected.estimate, 50).kolmogorov


def test_an_infinite_interval_says_what_it_would_take(command):
    out = command("mle counts.csv --model exponential_mean --method stein").out
    assert "[0, inf]  stein, unbounded: it would take n >= 798,239,981" in out


def test_an_estimate_on_the_boundary_gets_no_bound(command):
    Path("zeros.txt").write_text("0\n0\n")
    assert "on the boundary" in command("mle zeros.txt --model poisson").out
    found = command("mle zeros.txt --model poisson --json").json
    assert (found["low"], found["high"], found["bound"]) == (0, pytest.approx(np.log(40) / 2), None)


def test_the_estimate_has_enough_digits(command):
    Path("x.txt").write_text("10000000.1\n10000000.3\n10000000.2\n")
    assert "  10000000.2\n" in command("mle x.txt --model normal_mean").out


def test_a_value_outside_the_support_is_located(refusal):
    Path("x.csv").write_text("name,calls\na,1\nb,\nc,-2\n")
    message = refusal("mle x.csv --model poisson --nan-policy omit")
    assert "x.csv: line 4, column 'calls': '-2' is out of range: the poisson model" in message
    np.save("x.npy", np.r_[np.ones(3_000_000), 2])
    assert "row 3000001" in refusal("mle x.npy --model bernoulli")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", "--model"),
        ("--model gauss", "invalid choice"),
        ("--model binomial", "use bernoulli"),
        ("--low 0", "both --low and --high"),
        ("--model poisson --planned-n 9", "--planned-n goes with --anytime"),
        ("--model poisson --exposure 2", "could be a number or a column's position"),
        ("--model poisson --arms a b", "--arms goes with --by"),
        ("counts.csv --model poisson --by day", "only one file"),
        ("--model beta", "either --a or --b"),
        ("--model poisson --std 1", "--std goes with --model normal_mean"),
        ("--model poisson --confidence-level 95", "--confidence-level must lie strictly between"),
        ("--model normal_mean --method stein", "may not plug in"),
    ],
)
def test_mistakes(refusal, words, message):
    assert message in refusal(f"mle counts.csv {words}")


def test_the_plot(command):
    assert command("mle counts.csv --model poisson --plot width.svg").code == 0
    assert "width of the 95% interval" in Path("width.svg").read_text()


def test_an_exact_interval_does_not_wait_for_slow_imports():
    script = (
        "import sys, steinbound as sb; sb.mle.interval([1], 'poisson');"
        "assert not {'scipy.optimize', 'scipy.stats', 'matplotlib'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_horse_kicks(command, real_data):
    found = command(
        "mle --model poisson --column Deaths --json", real_data / "horse_kicks.csv"
    ).json
    assert (found["n"], found["estimate"]) == (280, 0.7)


TRIAL = [("placebo", 1), ("drug", 0), ("drug", 1), ("placebo", 1), ("drug", 0), ("placebo", 0)] * 9


def arm(name):
    return [cured for label, cured in TRIAL if label == name]


@pytest.mark.parametrize("form", ["files", "csv", "parquet", "numbers"])
def test_two_arms(command, form):
    frame = pd.DataFrame(TRIAL, columns=["arm", "cured"])
    if form == "numbers":
        frame["arm"] = 1 * (frame["arm"] == "placebo")
    frame.to_csv("trial.csv", index=False)
    frame.astype({"arm": "category"}).to_parquet("trial.parquet")
    np.save("a.npy", arm("drug"))
    np.save("b.npy", arm("placebo"))
    files = {"files": "a.npy b.npy", "parquet": "trial.parquet --by arm"}.get(
        form, "trial.csv --by ARM"
    )
    found = command(f"mle {files} --model bernoulli --anytime --json").json
    for call in sb.mle.difference, sb.mle.ratio, sb.mle.odds_ratio:
        expected = call(arm("drug"), arm("placebo"), "bernoulli", anytime=True)
        assert found[call.__name__]["low"] == expected.low
    assert (found["a"]["n"], found["b"]["estimate"]) == (27, 2 / 3)


def test_choosing_the_arms(command, refusal):
    Path("x.csv").write_text("site,calls,days\nb,3,1\nc,9,1\na,1,2\n,4,1\nb,,1\nb,5,0.5\n")
    words = "mle x.csv --model poisson --exposure days --by site"
    assert "line 6, column 'calls': an empty cell is a missing value" in refusal(words)
    assert "line 5, column 'site': an empty cell names no arm" in refusal(
        f"{words} --arms a b --until 5"
    )
    words += " --nan-policy omit"
    assert "more than two values, among them 'b', 'c', 'a'" in refusal(words)
    assert "no row with a value has 'd'" in refusal(f"{words} --arms a d")
    lines = [" ".join(line.split()) for line in command(f"{words} --arms b a").out.splitlines()]
    assert "Rows 3 used, 3 dropped" in lines
    assert "Ratio a / b 10.6667" in lines
    assert command(f"{words} --arms b a --plot arms.svg").code == 0


@pytest.mark.parametrize(
    ("words", "model", "options"),
    [
        ("--low 0 --high 5", sb.mle.Mean(low=0, high=5), {}),
        ("--model mean --std 2 --anytime", sb.mle.Mean(std=2), {"anytime": True}),
        ("--model poisson --anytime --planned-n 50", "poisson", {"anytime": True, "planned_n": 50}),
        ("--model poisson --exposure 0.5", "poisson", {"exposure": 0.5}),
    ],
)
def test_the_new_questions(command, words, model, options):
    found = command(f"mle counts.csv --json --plot width.svg {words}").json
    expected = dataclasses.asdict(sb.mle.interval(COUNTS, model, **options))
    assert {name: found[name] for name in expected} == expected


def test_a_contradicted_model_is_not_called_guaranteed(command):
    np.save("x.npy", [0] * 90 + [30] * 10)
    code, out, _ = command("mle x.npy --model poisson")
    assert code == 0
    assert "exact, not guaranteed" in out
    assert "the variance is 27.3 times the mean" in out
    assert "Kolmogorov" not in out


@pytest.mark.parametrize("arms", ["", "--arms cafe\u0301 tea"])
def test_an_arm_is_one_however_its_accents_are_stored(command, arms):
    rows = "arm,x\ncaf\u00e9,1\ntea,0\ncafe\u0301,0\ntea,1\ncaf\u00e9,1\n"
    Path("arms.csv").write_text(rows, encoding="utf-8")
    code, out, _ = command(f"mle arms.csv --model bernoulli --by arm --json {arms}")
    a = json.loads(out)["a"]
    assert (code, a["label"], a["n"]) == (0, "caf\u00e9", 3)
