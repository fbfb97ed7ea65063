"""Each kind of monitor, for Python. The core's half is a struct in cpp/stream/paths."""

import math
from typing import NamedTuple

from steinbound._input.feed import OVERFLOW
from steinbound._input.rules import FINITE, Rule

_CHANGE = "a level that drifts or shifts"


class MonitorKind(NamedTuple):
    """What a kind of monitor takes, and what it claims of its stream."""

    #: The options that it must be given, and those that it may be.
    needs: tuple[str, ...]
    allows: tuple[str, ...] = ()
    #: Its null paths, as `_core.calibration.Walk` names them: with a given std, and without.
    walks: tuple[str, str] = ("sum", "sum")
    #: What each value may be.
    rule: Rule = FINITE
    #: What has gone wrong if the core refuses values that keep to the rule.
    overflow: str = OVERFLOW
    #: Whether the values may depend on their past, for a while.
    has_memory: bool = False
    #: Whether each value comes with its own variance, and need not have the others' law.
    has_variances: bool = False
    #: Whether the bounds of `sb.concentration` are proved for its path.
    has_guarantee: bool = False
    #: Why a stream that is long enough may still have no point.
    why_flat: str = (
        "the stream is constant, so its standard deviation cannot be estimated; pass std"
    )
    #: What a rejection may mean, beside a wrong mean or standard deviation.
    causes: tuple[str, ...] = (
        _CHANGE,
        "a spread that changes",
        "autocorrelation, which Monitor.stationary allows for",
    )

    @property
    def is_positive(self) -> bool:
        return self.rule.least > 0


FUNCTIONALS = ("maximum", "occupation", "area")

KINDS = {
    "iid": MonitorKind(
        (), ("mean", "std", "weight_exponent"), ("sum", "self_normalised"), has_guarantee=True
    ),
    "stationary": MonitorKind(
        (),
        ("mean",),
        has_memory=True,
        why_flat="the long-run variance is estimated as 0, as it is for a constant stream",
        causes=(_CHANGE, "a spread that changes", "memory that is too long for this n"),
    ),
    "martingale": MonitorKind(
        ("variances",),
        has_variances=True,
        why_flat="every variance since the burn-in has been 0",
        causes=("terms whose conditional mean is not 0", "variances that are stated wrongly"),
    ),
    **{name: MonitorKind(("mean", "std"), walks=(name, name)) for name in FUNCTIONALS},
    "product": MonitorKind(
        ("mean",),
        walks=("product", "product"),
        rule=Rule("a product needs finite, positive values", math.ulp(0.0)),
        overflow="the values leave the range of 1e-420 to 1e150 times the given mean",
        why_flat="every value has equalled the mean",
    ),
}
