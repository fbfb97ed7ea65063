"""Bad input gets a clear error and leaves the monitor as it was."""

import multiprocessing
import threading

import numpy as np
import pyarrow as pa
import pytest

import steinbound as sb
from tests.interrupts import ctrl_c
from tests.stream.kinds import KINDS
from tests.stream.twin import assert_same


def assert_refused(monitor, match, *values, error=ValueError, **options):
    before = monitor.to_bytes()
    with pytest.raises(error, match=match):
        monitor.update(*values, **options)
    assert monitor.to_bytes() == before


@pytest.mark.parametrize("name", KINDS)
@pytest.mark.parametrize(("bad", "text"), [(np.nan, "NaN"), (np.inf, "inf"), (-np.inf, "-inf")])
def test_non_finite_values(name, bad, text, isa, rng):
    kind = KINDS[name]
    for before, size, position, burn_in in [(0, 1, 0, 0), (5, 9, 8, 0), (5000, 9999, 7000, 10**6)]:
        monitor = kind.make(burn_in=burn_in).update(**kind.columns(rng.normal(size=before + 1)))
        monitor = monitor if before else kind.make()
        columns = kind.columns(rng.normal(size=size))
        columns["x"][position] = bad
        assert_refused(monitor, f"x has {text} at position {position}[;,]", **columns)


@pytest.mark.parametrize("workers", [1, 2])
@pytest.mark.usefixtures("real_threads")
def test_nan_deep_in_a_chunk(workers, rng):
    x = rng.normal(size=1_100_000)
    monitor = sb.asclt(x[:777], mean=0, std=1)
    x[900_000] = x[950_000] = np.nan
    assert_refused(monitor, "NaN at position 900000; pass nan_policy", x, workers=workers)


def test_a_chunked_column_is_taken_whole_or_not_at_all():
    assert_refused(sb.Monitor(), "position 3;", pa.chunked_array([[1.0, 2.0], [3.0, None]]))


def test_position_counts_dropped_values_and_earlier_chunks():
    with pytest.raises(ValueError, match="inf at position 5,"):
        sb.asclt([np.ones(2), [1, np.nan], [np.nan, np.inf]], nan_policy="omit")


@pytest.mark.parametrize("size", [2, 100_000])
@pytest.mark.parametrize("options", [{"mean": 0, "std": 1}, {}], ids=str)
def test_overflow(size, options):
    monitor = sb.asclt([1, 2, 3], **options)
    assert_refused(monitor, "overflows float64 at position 0", np.full(size, 1.7e308))


def test_one_bad_number_is_refused_by_its_own_call():
    """Ordinary numbers wait in a list, which a bad one must never join."""
    plain, product = sb.Monitor().update(1.0).update(2.0), sb.Monitor.product(1).update(1.0)
    martingale = sb.Monitor.martingale().update(1.0, variances=1.0)
    for x, match in [
        (np.nan, "NaN"),
        (np.inf, "inf"),
        (1e200, "overflows"),
        (2**53 + 1, "2\\*\\*53"),
    ]:
        assert_refused(plain.update(3.0), match, x)
    assert_refused(product.update(2.0), "positive", 0.0)
    assert_refused(martingale, "negative", 1.0, variances=-1.0)
    assert_refused(martingale, "needs variances", 1.0, error=TypeError)
    assert_refused(plain, "only Monitor.martingale", 1.0, variances=1.0, error=TypeError)
    assert_refused(plain, "nan_policy", 1.0, nan_policy="drop")
    assert plain.update(np.nan, "omit").n == 6


def test_python_threads_lose_no_single_numbers():
    monitor = sb.Monitor(mean=0, std=1)

    def work():
        for i in range(30_000):
            monitor.update(1.0 if i % 997 else np.ones(1))

    threads = [threading.Thread(target=work) for _ in range(3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert monitor.n == monitor.partial_sum == 90_000


def test_a_long_test_can_be_interrupted(rng):
    monitor = sb.asclt(rng.normal(size=10_000))
    with pytest.raises(KeyboardInterrupt), ctrl_c(heard=8):
        monitor.test(paths=10**6)


def test_integers_that_float64_would_round():
    monitor = sb.Monitor().update(np.array([2**53, -(2**53)]))
    for x in (np.array([0, 2**53 + 1]), np.array([0, 2**64 - 1], np.uint64), [0, 2**70]):
        assert_refused(monitor, r"position 1, an integer beyond 2\*\*53", x, nan_policy="omit")


@pytest.mark.parametrize(
    ("x", "error", "match"),
    [
        (np.ones((3, 2)), ValueError, r"one-dimensional, but has shape \(3, 2\)"),
        ([1, [2, 3]], ValueError, "not a rectangular array"),
        (["1", "2"], TypeError, "not text"),
        (np.array([1, "2"], object), TypeError, "a str at position 1"),
        (np.ones(3, complex), TypeError, "not complex128"),
        (np.zeros(3, "M8[s]"), TypeError, "not datetime64"),
    ],
)
def test_wrong_kinds_of_data(x, error, match):
    assert_refused(sb.Monitor(), match, x, error=error)


@pytest.mark.parametrize("x", ["123", {1.0: 2.0}, {1.0, 2.0}])
def test_streams_must_be_ordered_numbers(x):
    with pytest.raises(TypeError, match=r"^x must"):
        sb.asclt(x)


@pytest.mark.parametrize(
    ("options", "match"),
    [
        ({"mean": np.nan}, "mean must be finite"),
        ({"std": 0}, "std must be positive"),
        ({"burn_in": -1}, "burn_in must be at least 0"),
        ({"burn_in": 1.5}, "burn_in must be a whole number"),
        ({"weight_exponent": 1}, "weight_exponent must be below 1"),
        ({"nan_policy": "propagate"}, "nan_policy must be one of"),
        ({"workers": 0}, "workers must be at least 1"),
    ],
)
def test_bad_options(options, match):
    with pytest.raises(ValueError, match=match):
        sb.asclt([1, 2], **options)


def test_what_other_paths_refuse():
    martingale = sb.Monitor.martingale().update([1, -1], variances=1)
    assert_refused(martingale, "variances has -1.0 at position 1", [1, 2], variances=[5, -1.0])
    assert_refused(martingale, "variances has NaN at position 0", [1], variances=[np.nan])
    assert_refused(martingale, "variances has 1 entries but x has 2", [1, 2], variances=[1])
    assert_refused(martingale, "needs variances", [1], error=TypeError)
    assert_refused(sb.Monitor(), "only Monitor.martingale", [1], variances=1, error=TypeError)
    assert_refused(sb.Monitor.product(1), "x has 0 at position 2, but a product", [1, 2, 0])
    with pytest.raises(ValueError, match="kind must be one of"):
        sb.Monitor.functional("minimum", mean=0, std=1)


@pytest.mark.parametrize(
    ("monitor", "reason"),
    [
        (sb.Monitor(), "no values"),
        (sb.asclt([3]), "needs two"),
        (sb.asclt(np.full(9000, 0.1)), "constant"),
        (sb.asclt(np.full(9, 2), mean=2), "constant"),
        (sb.asclt([1, 2, 3], mean=0, burn_in=3), "burn-in"),
        (sb.Monitor.martingale().update([0, 0], variances=0), "variance"),
        (sb.Monitor.stationary(0).update(np.full(9000, 0.1)), "long-run variance"),
    ],
)
def test_no_points_yet(monitor, reason):
    for question in (monitor.wasserstein, monitor.kolmogorov, monitor.measure):
        with pytest.raises(ValueError, match=f"no points yet.*{reason}"):
            question()
    assert (monitor.peak, monitor.peak_at, monitor.history()) == (0, None, ())
    assert reason in repr(monitor)


def test_interrupt():
    monitor = sb.asclt([1, 2, 3], mean=0, std=1)
    endless = np.broadcast_to(1.0, 10**13)
    with ctrl_c():
        assert_refused(monitor, None, endless, workers=2, error=KeyboardInterrupt)
    assert monitor.update([4]).n == 4


def test_python_threads_share_a_monitor(rng):
    x = rng.normal(size=30_001)
    monitor = sb.Monitor()

    def work():
        for _ in range(30):
            monitor.update(x).wasserstein()

    threads = [threading.Thread(target=work) for _ in range(3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert_same(monitor, sb.asclt([x] * 90))


@pytest.mark.filterwarnings("ignore:.*fork")
def test_fork_after_a_threaded_call(rng):
    x = rng.normal(size=2**21)
    monitor = sb.asclt(x, workers=2)
    context = multiprocessing.get_context("fork")
    answers = context.Queue()
    child = context.Process(target=lambda: answers.put(monitor.update(x, workers=2)))
    child.start()
    assert_same(answers.get(timeout=60), sb.asclt([x, x]))
    child.join()
