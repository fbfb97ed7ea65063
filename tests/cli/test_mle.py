import dataclasses
import subprocess
import sys
from pathlib import Path

import numpy as np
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
