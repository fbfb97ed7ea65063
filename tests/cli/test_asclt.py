import gzip
import io
import json
import math
import re
import subprocess
from dataclasses import asdict

import numpy as np
import pyarrow as pa
import pytest
from scipy.signal import lfilter

import steinbound as sb
from tests.cli.process import with_prelude
from tests.cli.test_live import pipe


@pytest.fixture
def x(rng, tmp_path):
    values = rng.gamma(4, 0.5, 3000)
    np.savetxt(tmp_path / "x.csv", np.c_[values, values[::-1]], delimiter=",", header="x,v")
    np.save(tmp_path / "x.npy", values)
    return values


@pytest.mark.parametrize(
    ("words", "make"),
    [
        ("", sb.Monitor),
        ("--mean -1e-3 --std 2 --burn-in 1e1", lambda: sb.Monitor(mean=-1e-3, std=2, burn_in=10)),
        ("--weight-exponent 0.3", lambda: sb.Monitor(weight_exponent=0.3)),
        ("--path stationary", sb.Monitor.stationary),
        ("--path product --mean 2", lambda: sb.Monitor.product(2)),
        ("--path area --mean 2 --std 1", lambda: sb.Monitor.functional("area", mean=2, std=1)),
        ("--path martingale --variances v", sb.Monitor.martingale),
    ],
)
def test_it_reports_what_the_library_finds(command, x, words, make):
    monitor = make().update(x, variances=x[::-1] if "variances" in words else None)
    found = command(f"asclt x.csv --column x --json --seed 5 {words}").json
    assert found["wasserstein"] == asdict(monitor.wasserstein())
    assert (found["n"], found["peak"]) == (len(x), monitor.peak)
    assert found["pvalue"] == monitor.test(5).pvalue
    assert "Verdict" in command(f"asclt x.csv --column x {words}").out


def test_the_demo(command):
    out = command("asclt --demo").out
    assert all(word in out for word in ("Throughput", "Typical range", "Verdict: pass", "3.503"))
    assert command("asclt --demo --mean 3.503 --fail-below 0.01").code == 1


def test_the_report_says_what_was_seen_and_where(command, refusal, rng):
    np.save("x.npy", np.r_[rng.normal(size=90_000), 3 * rng.normal(size=10_000)])
    out = " ".join(command("asclt x.npy --mean 0 --std 1").out.split())
    assert re.search(r"Standard deviation 1\.3\d+ observed, 1 given", out)
    assert re.search(r"fail at the 5% level.* The spread tripled from about value 90,[01]00", out)
    assert "Not tested: the shape" in out
    found = command("asclt x.npy --json").json
    assert (found["rejected"], found["symptoms"][0]["check"]) == (True, "spread")
    polled = command("asclt x.npy --mean 0.1 --std 2 --anytime --json --fail-below 1e-4")
    assert (polled.code, polled.json["anytime"]) == (1, True)
    assert "steinbound watch" in refusal("asclt x.npy --anytime")


def test_a_lasting_jump_is_not_stationary(command, real_data):
    words = "asclt --path stationary --fail-below 0.05"
    done = command(words, real_data / "nab/ec2_cpu_utilization_ac20cd.csv")
    assert done.code == 1
    assert "The level rose from about value 3,576" in done.out


def test_fail_below(command, x):
    assert command("asclt x.npy --mean 2 --fail-below 0.01").code == 0
    assert command("asclt x.npy --mean 3").code == 0
    # 999 paths cannot give a p-value under 0.001.
    failed = command("asclt x.npy --mean 3 --fail-below 0.001 --json")
    assert (failed.code, failed.json["pvalue"] < 0.001) == (1, True)


def test_too_few_values_get_a_distance_but_no_verdict(command, refusal, x):
    assert "No verdict: it takes at least" in command("asclt x.npy --until 5").out
    assert command("asclt x.npy --until 5 --json").json["pvalue"] is None
    assert "needs a p-value" in refusal("asclt x.npy --until 5 --fail-below 0.05")


def test_a_sentinel_gets_no_pass(command, rng):
    np.save("x.npy", np.insert(rng.normal(size=10_000), 5000, -9999))
    out = " ".join(command("asclt x.npy").out.split())
    assert "Verdict: inconclusive. Values 4," in out
    assert command("asclt x.npy --json").json["inconclusive"]


def test_a_rejected_stream_is_pointed_to_the_stationary_path(command, rng):
    np.save("ar.npy", lfilter([1], [1, -0.9], rng.normal(size=100_000)))
    out = " ".join(command("asclt ar.npy").out.split())
    assert "Verdict: fail" in out
    assert "autocorrelation, which --path stationary allows for" in out
    # The variance is 1 / (1 - 0.81), and the long-run variance 1 / (1 - 0.9)^2.
    found = command("asclt ar.npy --path stationary --json").json
    assert found["effective_sample_size"] == pytest.approx(100_000 / 19, rel=0.3)


def test_real_data(command, real_data):
    pi = "asclt --skip 60 --mean 4.5 --std 2.8722813232690143 --json --fail-below 0.05"
    for words, name, exact, code in [
        (pi, "nist/PiDigits.dat", 0.133483365281, 0),
        ("asclt --json --na . --fail-below 0.05", "DGS10.csv", 12.134638236360, 1),
        ("asclt --json --na . --diff", "DGS10.csv", 0.613372571483, 0),
        ("asclt --json --column jan --fail-below 0.05", "GLB.Ts+dSST.csv", 0.758351719342, 1),
        ("asclt --json --column tau", "eight_schools_output.csv", 1.955810260904, 0),
    ]:
        done = command(words, real_data / name)
        assert done.code == code
        assert exact in sb.Enclosure(**done.json["wasserstein"])


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", "give one FILE"),
        ("x.npy --demo", "give one FILE"),
        ("absent.npy", "absent.npy: No such file"),
        (".", "Is a directory"),
        ("x.npy --std 0", "std must be positive"),
        ("x.npy --mean nan", "mean must be finite"),
        ("x.npy --mean 1,5", "--mean"),
        ("x.npy --skip -1", "--skip: expected a whole number"),
        ("x.npy --skip 1e4", "there are no data"),
        ("x.npy --until 1", "nothing to measure: it has one value"),
        ("x.npy --fail-below 5", "--fail-below must be from"),
        ("x.npy --path stationary --std 1", "--path stationary takes no --std"),
        ("x.npy --path area --mean 1", "--path area needs --std"),
        ("x.npy --path martingale", "needs --variances"),
        ("x.npy --plot x.npy", "ends in .png"),
        ("x.npy --plot absent/x.png", "folder that exists"),
        ("x.csv --encoding hex", "not a text encoding"),
        ("x.csv --delimiter ab", "--delimiter must be"),
        ("signed.txt --path product --mean 1", "line 3: '-1' is out of range: .* positive"),
        ("signed.txt --std 1e-320", "signed.txt: .*overflows|std"),
    ],
)
def test_mistakes(refusal, x, tmp_path, words, message):
    (tmp_path / "signed.txt").write_text("1\n2\n-1\n")
    assert re.search(message, refusal(f"asclt {words}"))


def test_every_streaming_format_may_be_piped_in(command, x, tmp_path):
    stream = io.BytesIO()
    with pa.ipc.new_stream(stream, pa.schema({"x": pa.float64()})) as writer:
        writer.write_table(pa.table({"x": x}))
    text = "".join(f"{value}\n" for value in x).encode()
    npy = (tmp_path / "x.npy").read_bytes()
    for content in text, gzip.compress(text), npy, stream.getvalue():
        with pipe(content) as path:
            assert command("asclt --json", path).json["peak"] == sb.asclt(x).peak


@pytest.mark.slow
def test_memory_does_not_grow_with_a_piped_stream(rng):
    traced = with_prelude(
        "import atexit, tracemalloc, steinbound._cli.asclt; tracemalloc.start()\n"
        "atexit.register(lambda: print(tracemalloc.get_traced_memory()[1], file=sys.stderr))"
    )
    words = [*traced, "asclt", "-", "--dtype", "float64", "--json"]
    done = subprocess.run(words, input=rng.normal(size=10**5).tobytes() * 100, capture_output=True)
    assert json.loads(done.stdout)["n"] == 10**7
    assert int(done.stderr) < 20e6  # A quarter of the stream.


def test_a_mean_far_from_zero_keeps_its_digits(command, rng):
    x = 1.7e12 + rng.normal(size=2000)
    np.save("x.npy", x)
    out = command("asclt x.npy --mean 1700000000000.25").out
    assert f"{math.fsum(x) / 2000:.15g} observed, 1700000000000.25 given" in out
