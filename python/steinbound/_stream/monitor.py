"""The public monitor."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np

from steinbound._cells.enclosure import Enclosure
from steinbound._core.stream import ORDINARY
from steinbound._core.stream import Monitor as Core
from steinbound._input import options
from steinbound._input.containers import Floats
from steinbound._input.dask import is_lazy
from steinbound._input.feed import feed
from steinbound._input.locks import new_lock
from steinbound._input.options import NanPolicy
from steinbound._input.rules import Rule
from steinbound._saved.envelope import Payload, Saveable
from steinbound._stream.distributed import feed_lazily
from steinbound._stream.kinds import FUNCTIONALS, KINDS, MonitorKind
from steinbound._stream.measure import Measure
from steinbound._stream.state import Reading, Settings, State, known

if TYPE_CHECKING:
    from steinbound._stream.guarantee import Guarantee
    from steinbound._stream.verdict import Verdict
    from steinbound.families import Family, FamilyEnclosure

_VARIANCE = Rule("must be finite and not negative", 0.0, wide=True, shared=True)
# Numbers that come one at a time go to the core this many together.
_MOST_WAITING = 1024
_NO_RANGE = (1.0, 0.0)
_NUMBERS = (float, int)
_PLAIN_NUMBERS = frozenset((float, np.float64))


class Monitor(Saveable):
    """How far one stream is from the almost sure central limit theorem, in constant memory.

    The monitor keeps the measure that gives each normalised partial sum ``z_k = S_k / √k`` the
    weight ``1/k``. For i.i.d. values with a finite variance it tends to N(0, 1), but only as fast
    as ``(log n)^(-1/2)``: a Wasserstein distance of 0.4 is typical at n = 1e6. `test` says whether
    the stream is sound, from that measure and from a profile of its level and spread.

    Parameters
    ----------
    mean, std
        What each value is claimed to have. One that is None is estimated in the same pass.
    burn_in
        The number of first points to leave out. Their values still count in every later sum.
    weight_exponent
        The a in [0, 1) of the weights ``exp((log k)^a) / k``. The default gives ``1/k``.

    For streams that are not i.i.d., see `stationary`, `martingale`, `functional` and `product`.
    Any number of threads may update and read one monitor.
    """

    _KIND = b"MNTR"

    # An update replaces the core, which never changes; the lock only puts updates in order.
    _core: Core
    _kind: MonitorKind
    _last_state: State | None = None
    # Single numbers that the core has yet to take, and the range in which it is sure to.
    _waiting: list[Any]
    _ordinary: tuple[float, float]

    def __init__(
        self,
        *,
        mean: float | None = None,
        std: float | None = None,
        burn_in: int = 0,
        weight_exponent: float = 0.0,
    ) -> None:
        self._start(_new_core("iid", mean, std, burn_in, weight_exponent), KINDS["iid"])

    @classmethod
    def stationary(cls, mean: float | None = None, *, burn_in: int = 0) -> Self:
        """For a dependent stream with no long memory, such as MCMC output or sensor data.

        The long-run variance is estimated in the same pass, and distances and the peak are in
        long-run standard deviations. See `long_run_variance` and `effective_sample_size`.
        """
        return cls._of_kind("stationary", mean=mean, burn_in=burn_in)

    @classmethod
    def martingale(cls, *, burn_in: int = 0) -> Self:
        """For terms of mean 0 and unequal variance: independent, or martingale differences.

        Feed it with ``update(x, variances=v)``, where each conditional variance was fixed before
        its term. With V their sum, the points are ``S / √V`` and the weights ``v / V``.
        """
        return cls._of_kind("martingale", burn_in=burn_in)

    @classmethod
    def functional(
        cls,
        kind: Literal["maximum", "occupation", "area"],
        *,
        mean: float,
        std: float,
        burn_in: int = 0,
    ) -> Self:
        """For a functional of the walk of i.i.d. values, against its own limit law.

        ``"maximum"`` is ``max(0, S_1..S_k) / √k``, half-normal in the limit; ``"occupation"`` is
        the share of the S_j above 0, arcsine; ``"area"`` is ``√3 Σ S_j / k^1.5``, normal.
        """
        options.choice(kind, "kind", FUNCTIONALS)
        mean, std = options.finite(mean, "mean"), options.positive(std, "std")
        return cls._of_kind(kind, mean=mean, std=std, burn_in=burn_in)

    @classmethod
    def product(cls, mean: float, *, burn_in: int = 0) -> Self:
        """For the self-normalised product of the partial sums of positive i.i.d. values."""
        return cls._of_kind("product", mean=options.finite(mean, "mean"), burn_in=burn_in)

    def update(
        self, x: Any, nan_policy: NanPolicy = "raise", workers: int = 1, *, variances: Any = None
    ) -> Self:
        """Take the stream's next values, and return this monitor.

        `x` is one number, a 1-D sequence or column, an iterable of chunks or of numbers, or a Dask
        array or series, which is run where its chunks lie.
        Masked entries are left out, and so is NaN with ``nan_policy="omit"``.
        `workers` threads share the work; -1 means one for each core. Results depend neither on
        that nor on how the stream is cut into chunks. A call that is refused or interrupted
        leaves the monitor as it was.
        """
        if type(x) in _PLAIN_NUMBERS or (type(x) in (int, bool) and abs(x) <= 2**53):
            # A number that the core is sure to take may wait, which costs far less than a call.
            low, high = self._ordinary
            if low <= x <= high and workers == 1 and nan_policy in ("raise", "omit"):
                if variances is None and not self._kind.has_variances:
                    self._waiting.append(x)
                elif (
                    self._kind.has_variances
                    and isinstance(variances, float)
                    and 0 <= variances <= ORDINARY
                ):
                    self._waiting.append((x, variances))
                else:
                    return self._update(x, variances, nan_policy, workers)
                if len(self._waiting) >= _MOST_WAITING:
                    self._catch_up()
                return self
        return self._update(x, variances, nan_policy, workers)

    def _update(self, x: Any, variances: Any, nan_policy: NanPolicy, workers: int) -> Self:
        omit, threads = options.omits_nan(nan_policy), options.thread_count(workers)
        kind = self._kind
        if (variances is not None) != kind.has_variances:
            raise TypeError(
                "a martingale monitor needs variances: update(x, variances=v)"
                if kind.has_variances
                else "only Monitor.martingale() takes variances"
            )
        given = ("x", x, kind.rule), ("variances", variances, _VARIANCE)

        def step(core: Core, x: Any, variances: Any = None) -> Core:
            return core.updated(x, variances, threads)

        if self._waiting:
            self._catch_up()
        with self._lock:
            if type(x) is not np.ndarray and is_lazy(given):
                core = feed_lazily(self._core, given, omit, threads)
            else:
                core = feed(step, self._core, given, omit, overflow=kind.overflow)
            ordinary = core.ordinary_range() if isinstance(x, _NUMBERS) else _NO_RANGE
            self._core, self._ordinary = core, ordinary
        return self

    def _catch_up(self) -> Core:
        """The core, once it has taken the numbers that were waiting."""
        if self._waiting:
            with self._lock:
                if count := len(self._waiting):
                    rows = np.array(self._waiting[:count], float).T
                    x, variances = rows if self._kind.has_variances else (rows, None)
                    core = self._core.updated(x, variances, 1)
                    ordinary = core.ordinary_range()
                    # No call comes between these stores, so neither can Ctrl-C or another thread.
                    self._core, self._ordinary, self._waiting[:count] = core, ordinary, ()
        return self._core

    @property
    def settings(self) -> Settings:
        """The kind, mean, std, burn_in and weight_exponent that the monitor was made with."""
        return self._state.settings

    @property
    def n(self) -> int:
        """The number of values consumed."""
        while True:  # Without the lock, so that it neither waits for an update nor hurries one.
            core = self._core
            waiting = len(self._waiting)
            if core is self._core:
                return core.n + waiting

    @property
    def peak(self) -> float:
        """The largest |z_k| so far, or 0 while there is no point."""
        return self._state.snapshot.peak

    @property
    def peak_at(self) -> int | None:
        """The `n` at which the peak was reached, or None while there is no point."""
        return self._state.snapshot.peak_at or None

    @property
    def mean(self) -> float | None:
        """The mean that was given, or else the estimate so far."""
        given = self.settings.mean
        return known(self._state.snapshot.mean) if given is None else given

    @property
    def std(self) -> float | None:
        """The standard deviation that was given, or else the estimate so far, if there is one."""
        return self.settings.std or known(self._state.snapshot.std)

    @property
    def observed_mean(self) -> float | None:
        """The mean of the values, whatever was claimed; None before the first."""
        return self._state.observed_mean

    @property
    def observed_std(self) -> float | None:
        """The sample standard deviation of the values, whatever was claimed.

        It is None before the second value, or if it is more than 1e140 times off the claim. After
        a file of format version 1 it is of the values that the profile covers, unless neither the
        mean nor the standard deviation was given.
        """
        return self._state.observed_std

    @property
    def partial_sum(self) -> float:
        """The sum of the increments, in the data's units: ``Σ (x - mean)`` with a given mean."""
        return self._state.snapshot.partial_sum

    @property
    def total_weight(self) -> float:
        """The sum of the points' weights: ``H_n`` with a given mean and std, and no burn-in."""
        return self._state.snapshot.measure.total_weight

    @property
    def long_run_variance(self) -> float | None:
        """A stationary monitor's estimate of ``lim Var(S_n) / n``.

        It is None for any other, where the stream's memory is too long for its length, and where
        float64 cannot hold it.
        """
        return self._state.long_run()[0]

    @property
    def effective_sample_size(self) -> float | None:
        """``n Var(x) / long_run_variance``, or None where the memory cannot be measured."""
        return self._state.long_run()[1]

    def wasserstein(self) -> Enclosure:
        """The Wasserstein distance from the limit: the largest R(h) over all Lip(h) <= 1."""
        return self._state.reading.wasserstein

    def kolmogorov(self) -> Enclosure:
        """The largest difference between the measure's CDF and the limit's."""
        return self._state.reading.kolmogorov

    def bounded_wasserstein(self) -> Enclosure:
        """The largest R(h) over all h with ``Lip(h) + sup |h| <= 1``."""
        from steinbound._stream import suprema

        return suprema.bounded_wasserstein(self.measure())

    def discrepancy(self, h: Callable[[Floats], Any], lipschitz: float | None = None) -> Enclosure:
        """R(h): the mean of a vectorised `h` under the measure, less its mean under the limit.

        `lipschitz` must be given unless `h` carries its own constant.
        """
        from steinbound._stream import suprema

        return suprema.discrepancy(self.measure(), h, lipschitz)

    def family_sup(self, family: "Family") -> "FamilyEnclosure":
        """The largest ``|R(h)| / Lip(h)`` over a family from `sb.families`."""
        from steinbound._stream import suprema

        return suprema.family_sup(self.measure(), family)

    def test(self, rng: Any = None, *, paths: int = 999, anytime: bool = False) -> "Verdict":
        """Whether the stream keeps to the monitor's claim, and if not, what is wrong and where.

        It checks the claimed mean and standard deviation, changes of level and spread,
        autocorrelation, and the path's distance and peak. It is no test of a law's shape.

        Parameters
        ----------
        rng
            A seed or a generator for the simulation.
        paths
            The number of sound streams that are simulated. No p-value is under 1 / (paths + 1).
        anytime
            By default the p-value holds for one look at an n fixed beforehand. With True it
            survives polling, and tests the mean alone. That needs a given mean and std, of any
            law, or a martingale.

        Raises
        ------
        ValueError
            With the reason, where no p-value can be given.
        """
        if anytime:
            from steinbound._stream.anytime import test_at_any_time

            return test_at_any_time(self._state)
        from steinbound._stream import calibration

        return calibration.test(self._state, rng, paths)

    def guarantee(self, bound: float, *, confidence_level: float = 0.95) -> "Guarantee":
        """What is guaranteed at this n for i.i.d. values with ``|x - mean| <= bound * std``."""
        from steinbound._stream import guarantee

        return guarantee.guarantee(self._state, bound, confidence_level)

    def history(self) -> tuple[Reading, ...]:
        """The distances and the peak at each n = 2^j at which there was a point, and now."""
        return self._state.history()

    def measure(self) -> Measure:
        """The weighted measure itself, as cells."""
        return self._state.measure()

    def __repr__(self) -> str:
        state = self._state
        if state.snapshot.measure:
            distance = state.reading.wasserstein
            found = f"wasserstein {distance.value:.4g} ± {distance.width / 2:.1g}"
            found += f", peak {state.snapshot.peak:.4g}"
        else:
            found = f"no points yet: {state.why_empty()}"
        variance, size = state.long_run()
        if variance is not None:
            found += f", long-run variance {variance:.4g}"
        if size is not None:
            found += f", effective sample size {size:,.0f}"
        return f"<Monitor ({state.settings.kind}): n = {state.core.n:,}, {found}>"

    @property
    def _state(self) -> State:
        state, core = self._last_state, self._catch_up()
        if state is None or state.core is not core:
            state = self._last_state = State(core)
        return state

    def _start(self, core: Core, kind: MonitorKind) -> None:
        self._core = core
        self._lock = new_lock()
        self._waiting = []
        self._ordinary = _NO_RANGE
        self._kind = kind

    @classmethod
    def _of_kind(cls, name: str, **settings: Any) -> Self:
        if KINDS[name].has_variances:
            settings["mean"] = 0.0
        if KINDS[name].is_positive:
            options.positive(settings["mean"], "mean")
        return cls._of(_new_core(name, **settings))

    @classmethod
    def _of(cls, core: Core) -> Self:
        monitor = cls.__new__(cls)
        monitor._start(core, KINDS[core.settings[0]])
        return monitor

    def _payload(self) -> bytes:
        return self._catch_up().to_bytes()

    @classmethod
    def _from_payload(cls, payload: Payload) -> Self:
        core = Core.from_bytes(payload, payload.version)
        if core.settings[0] not in KINDS:
            raise ValueError("the saved state is damaged: it names no kind of monitor")
        return cls._of(core)


def asclt(
    x: Any,
    *,
    mean: float | None = None,
    std: float | None = None,
    burn_in: int = 0,
    weight_exponent: float = 0.0,
    nan_policy: NanPolicy = "raise",
    workers: int = 1,
) -> Monitor:
    """Run a whole stream through a new `Monitor`, and return it.

    `x` is an array or column, an iterable of chunks or of numbers, or a Dask array or series. The
    options are those of `Monitor` and of `Monitor.update`. An error gives its position in the whole
    stream.
    """
    monitor = Monitor(mean=mean, std=std, burn_in=burn_in, weight_exponent=weight_exponent)
    return monitor.update(x, nan_policy, workers)


def _new_core(
    kind: str,
    mean: float | None = None,
    std: float | None = None,
    burn_in: int = 0,
    weight_exponent: float = 0.0,
) -> Core:
    # Checking the two defaults would take a tenth of a short stream's time.
    if type(burn_in) is not int or burn_in:
        burn_in = options.count(burn_in, "burn_in")
    if type(weight_exponent) is not float or weight_exponent:
        weight_exponent = options.non_negative(weight_exponent, "weight_exponent")
        if weight_exponent >= 1:
            raise ValueError(f"weight_exponent must be below 1, not {weight_exponent}")
    return Core(
        kind,
        None if mean is None else options.finite(mean, "mean"),
        None if std is None else options.positive(std, "std"),
        burn_in,
        weight_exponent,
    )
