"""Broken streams are rejected, with what was seen and where; sound ones of odd laws are not."""

import itertools
import pickle

import dask.array as da
import numpy as np
import pytest
from scipy import signal

import steinbound as sb
from benchmarks import calibration_study as study
from steinbound._core import calibration as core
from steinbound._stream.stuck import Standstill
from tests.stream.kinds import KINDS

N = 200_000


@pytest.fixture(scope="module")
def noise():
    return np.random.default_rng(3).normal(size=N)


def changed(x, start, stop, change):
    x = x.copy()
    x[start:stop] = change(x[start:stop])
    return x


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda x: np.zeros(10**6), "stuck: every value is 0"),
        (lambda x: 0.1 * x, "not the claimed 1"),
        (lambda x: x + 0.02, "not the claimed 0"),
        (lambda x: changed(x, 100_096, N, lambda _: 0), "stuck at 0 from about value 100,100"),
        (lambda x: changed(x, 180_000, N, lambda y: 3 * y), "tripled from about value 180,000"),
        (
            lambda x: changed(x, 0, 4100, lambda y: y + 1),
            "level was higher up to about value 4,100",
        ),
        (lambda x: changed(x[:100], 50, 100, lambda _: 0.25), "stuck at 0.25 from about value 50"),
        (lambda x: changed(x[:1000], 500, 520, lambda _: 0.7), "between about values 500 and 520"),
        (np.sort, "level climbs throughout: the mean was -1.7"),
        (lambda x: x * np.linspace(1.5, 0.5, N), "spread sinks throughout"),
        (lambda x: x + np.sin(np.linspace(0, 40, N)), "level wanders"),
        (lambda x: np.tile([1.0, -1.0], N), "correlated, by -1"),
        (lambda x: np.resize(x[:300], N), "period"),
        (lambda x: (x[5:] + x[:-5]) / np.sqrt(2), "there is a memory or a period"),
    ],
)
def test_what_is_said(make, words, noise):
    verdict = sb.asclt(make(noise), mean=0, std=1).test(0)
    assert verdict.rejected
    assert any(words in symptom.text for symptom in verdict.symptoms)
    assert len(verdict.findings) == len(verdict.symptoms) + 2


@pytest.mark.parametrize("name", KINDS)
@pytest.mark.parametrize(
    "change", [lambda y: 0, lambda y: 1.6 * y, lambda y: y + 0.3], ids=["stuck", "spread", "level"]
)
@pytest.mark.parametrize("start", [0, 120_000])
def test_every_kind_places_a_change(name, change, start, noise):
    kind, part = KINDS[name], slice(start, start + 8000)
    columns = kind.columns(noise.copy())
    centre = 3 * (name == "product")
    unit = np.sqrt(columns.get("variances", np.ones(N)))[part] / (1 + centre)
    columns["x"][part] = centre + unit * change(noise[part])
    verdict = kind.make().update(**columns).test(0, paths=199)
    assert any(
        abs(s.start - part.start) <= 4096 and abs(s.stop - part.stop) <= 4096
        for s in verdict.symptoms
    )


def test_a_sound_stream_s_report(noise):
    verdict = sb.asclt(2 * noise + 10, mean=10, std=2).test(0)
    assert (verdict.rejected, verdict.symptoms, verdict.covers) == (False, (), (0, N))
    observed, untested = verdict.findings
    assert f"(claimed 10), standard deviation {2 * noise.std(ddof=1):.4f}"[:-1] in observed
    assert "shape" in untested
    assert "random generator" in untested
    assert repr(verdict).startswith("Verdict(kind='iid', n=200000, pvalue=")
    assert "values&#x27; law" in verdict._repr_html_()
    assert pickle.loads(pickle.dumps(verdict)) == verdict


def test_figures_keep_their_digits_under_an_offset(noise):
    verdict = sb.asclt(1e9 + changed(noise, 5000, 9000, lambda _: 0.25)).test(0)
    assert "stuck at 1000000000.25 " in verdict.findings[0]
    assert f"mean {1e9 + changed(noise, 5000, 9000, lambda _: 0.25).mean():.3f}," in str(verdict)


def test_a_standstill_s_chance_against_every_order():
    profile = sb.asclt(np.arange(7.0))._state.profile
    assert Standstill.of(profile) is None
    orders = set(itertools.permutations([0, 0, 0, 0, 1, 1, 2]))
    found = [Standstill.of(profile._replace(means=np.array(order, float))) for order in orders]
    runs = np.array([max(len(list(run)) for _, run in itertools.groupby(each)) for each in orders])
    assert [still.window[1] - still.window[0] for still in found] == runs.tolist()
    for still, run in zip(found, runs, strict=True):
        assert np.exp(-still.surprise) >= np.mean(runs >= run) * (1 - 1e-12)
    assert np.exp(-found[runs.argmax()].surprise) == pytest.approx(np.mean(runs == 4))


def test_a_sampler_s_repeats_are_no_standstill(noise, rng):
    chain = np.repeat(noise[:3000], rng.geometric(0.3, 3000))
    assert not sb.Monitor.stationary().update(chain).test(0).rejected


@pytest.mark.parametrize("scale", [1e-300, 1e300])
def test_a_long_run_variance_beyond_float64_is_withheld(scale, noise):
    plain, scaled = (sb.Monitor.stationary().update(noise[:20_000] * s) for s in (1, scale))
    assert scaled.long_run_variance is None
    assert scaled.effective_sample_size == pytest.approx(plain.effective_sample_size)


def test_a_burn_in_forgives_a_slow_start(noise):
    chain = changed(signal.lfilter([1], [1, -0.6], noise), 0, 3000, lambda y: y / 2)
    assert sb.Monitor.stationary().update(chain).test(0).rejected
    verdict = sb.Monitor.stationary(burn_in=3000).update(chain).test(0)
    assert not verdict.rejected
    assert "the earlier ones are the burn-in" in str(verdict)


@pytest.mark.parametrize("chance", [0.5, 0.001])
def test_ties_are_not_broken_by_the_order_of_addition(chance, rng):
    x = 0.7 + 0.1 * (rng.random(N) < chance)
    monitors = (
        sb.asclt(x),
        sb.asclt(np.array_split(x, 77)),
        sb.asclt(da.from_array(x, chunks=30_011)),
    )
    assert len({monitor.test(0).pvalue for monitor in monitors}) == 1


def test_a_constant_stream_never_passes():
    waiting = np.full(1000, -np.sqrt(0.002 / 0.998))  # What 0.2% events give one time in seven.
    for claim in ({"std": 1}, {"mean": 0, "std": 1}):
        with pytest.raises(ValueError, match="wait for a rare event"):
            sb.asclt(waiting, **claim).test(0)
        assert sb.asclt([waiting] * 20, **claim).test(0).rejected
    with pytest.raises(ValueError, match="1e140"):
        sb.asclt(1e-200 * np.sin(np.arange(100)), mean=0, std=1).test(0)


def test_forecasts_of_events_that_have_not_come_yet(rng):
    chances = rng.uniform(0.001, 0.003, 1000)
    monitor = sb.Monitor.martingale().update(-chances, variances=chances * (1 - chances))
    assert not monitor.test(0).rejected


def test_the_shuffles_against_a_plain_scan(rng):
    level, spread = (np.round((s - s.mean()) * 2048) / 2048 for s in rng.normal(size=(2, 100)))

    def scan(scores):
        return max(
            abs(scores[i : i + w].sum()) / np.sqrt(w * (100 - w) / 99)
            - np.sqrt(2 * np.log(100 / w))
            for w in (2, 3, 4, 6, 8, 12, 16, 24, 32, 48)
            for i in [*range(0, 100 - w, max(w // 4, 1)), 100 - w]
        )

    found = core.shuffle_scores(level, spread, 1, 2001)
    assert found[0, :2] == pytest.approx([scan(level), scan(spread)])
    others = [scan(rng.permutation(level)) for _ in range(150)]
    assert np.mean(found[1:, 0]) == pytest.approx(np.mean(others), abs=4 * np.std(others) / 12)


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name, (_, n) in study.CHANGES.items() if n < 10**6])
def test_power(name, rng):
    values, n = study.CHANGES[name]
    assert all(
        sb.asclt(values(rng, n), mean=0, std=1).test(rng, paths=99).rejected for _ in range(5)
    )
