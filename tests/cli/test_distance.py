from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import steinbound as sb
from steinbound._cli import distance

METRICS = ("wasserstein", "bounded_wasserstein", "kolmogorov")


@pytest.fixture
def table(rng, command):
    columns = np.array([rng.gamma(2, size=500), rng.normal(2, size=500), rng.random(500)])
    np.savetxt("t.csv", columns.T, delimiter=",", header="u,v,w", comments="")
    np.save("v.npy", columns[1])
    return columns


def test_two_samples_against_scipy(command, table):
    u, v, w = table
    found = command("distance t.csv t.csv --column u --column-b v --json").json
    assert found["wasserstein"] == pytest.approx(stats.wasserstein_distance(u, v), rel=1e-10)
    assert found["kolmogorov"] == pytest.approx(stats.ks_2samp(u, v).statistic, rel=1e-10)
    assert found["bounded_wasserstein"] == pytest.approx(sb.bounded_wasserstein(u, v), rel=1e-10)
    assert (found["a"]["rows_used"], found["b"]["columns"]) == (500, ["v"])
    words = "distance t.csv v.npy --column u --weights w --column-b 1 --json --weights-b"
    weighted = command(words, "").json["wasserstein"]
    assert weighted == pytest.approx(stats.wasserstein_distance(u, v, w), rel=1e-10)


@pytest.mark.parametrize(
    ("text", "law"),
    [
        ("norm", stats.norm()),
        ("norm:-1,2", stats.norm(-1, 2)),
        ("norm:scale=2", stats.norm(0, 2)),
        ("gamma:2,scale=1.5", stats.gamma(2, scale=1.5)),
    ],
)
def test_laws(command, table, text, law):
    found = command(f"distance v.npy --against {text} --metric kolmogorov --json").json
    assert found["kolmogorov"] == pytest.approx(stats.kstest(table[1], law.cdf).statistic, rel=1e-8)
    assert "wasserstein" not in found


@pytest.mark.parametrize("other", ["t.csv --column-b v", "--against t:5,2", "--against poisson:2"])
def test_a_sketch_encloses_the_exact_distances(command, table, other):
    words = f"distance t.csv {other} --column u --weights w"
    exact, sketched = command(f"{words} --json").json, command(f"{words} --json --sketch").json
    for name in METRICS:
        assert sketched[name]["lower"] - 1e-6 <= exact[name] <= sketched[name]["upper"] + 1e-6
    assert "certainly in" in command(f"{words} --sketch").out


def test_infinite_and_undefined_distances(command, table):
    assert command("distance v.npy --against cauchy --json").json["wasserstein"] == "inf"
    Path("far.txt").write_text("0\ninf\n")
    assert command("distance far.txt v.npy --json").json["wasserstein"] == "inf"
    Path("farther.txt").write_text("1\ninf\n")
    found = command("distance far.txt farther.txt --json").json
    assert (found["wasserstein"], found["kolmogorov"]) == (None, 0.5)


def test_the_bounded_distance_is_left_out_only_for_want_of_memory(command, monkeypatch):
    np.save("long.npy", np.random.default_rng(1).normal(size=600_000))
    words = "distance long.npy long.npy"
    assert command(f"{words} --json").json["bounded_wasserstein"] == 0
    monkeypatch.setattr(distance, "BYTES_A_VALUE_IF_BOUNDED", 1 << 40)
    assert "the memory has room for it" in command(words).out
    found = command(f"{words} --json").json
    assert (found["bounded_wasserstein"], found["wasserstein"]) == (None, 0)


def test_too_many_rows_are_sent_to_the_sketch(refusal, table, monkeypatch):
    monkeypatch.setattr(distance, "BYTES_A_VALUE", 1 << 40)
    assert "pass --sketch" in refusal("distance v.npy --against norm")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("v.npy", "either a second file or --against"),
        ("v.npy v.npy --against norm", "either a second file or --against"),
        ("- -", "only one of the two"),
        ("v.npy absent", "absent: No such file"),
        ("v.npy --against normal", "did you mean 'norm'"),
        ("v.npy --against describe", "names no law"),
        ("v.npy --against norm:0,-1", "does not allow"),
        ("v.npy --against norm:0;1", "where a number belongs"),
        ("v.npy --against norm:xinf", "where a number belongs"),
        ("v.npy --against norm:0,1,2", "may have loc and scale"),
        ("v.npy --against gamma", "needs a"),
        ("v.npy --against norm:scale=1,0", "out of place"),
        ("v.npy v.npy --workers 0", "--workers: expected 1 or more"),
        ("zero.csv --against norm --weights w", "zero.csv: every weight is 0"),
        ("zero.csv --against norm --weights w --sketch", "zero.csv: every weight is 0"),
    ],
)
def test_mistakes(refusal, table, words, message):
    Path("zero.csv").write_text("x,w\n1,0\n")
    assert message in refusal(f"distance {words}")


def test_the_bounded_distance_of_data_in_dollars_is_given(command, rng):
    np.save("wide.npy", x := rng.normal(0, 5e4, 10_001))
    found = command("distance wide.npy --against norm:0,5e4 --json").json["bounded_wasserstein"]
    assert found == sb.bounded_wasserstein(x, stats.norm(0, 5e4))
