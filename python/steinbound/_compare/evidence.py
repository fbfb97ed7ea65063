"""From the distances of one column to its status."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from steinbound._compare.results import Distance, Status

# No table will have more rows than this.
_MOST_ROWS = 10**12


class Evidence(NamedTuple):
    """A distance, and how its interval would shrink with more rows."""

    distance: Distance
    #: The sampling margins below and above the estimate.
    below: float
    above: float
    #: The size that the estimate has when the laws are the same.
    noise: float
    #: The part of the upper end that comes from a sketch, and so stays.
    slack: float = 0.0
    #: Whether the estimate is a guide to what more rows would show.
    is_telling: bool = True

    def likely(self) -> float:
        """A guess at the true distance, which is 0 for an estimate that chance explains."""
        seen = self.distance.estimate
        if not self.is_telling or seen < self.noise + self.above / 3:
            return 0.0
        return math.sqrt((seen - self.noise) * (seen + self.noise))

    def shrinkage(self, tolerance: float) -> tuple[bool, float]:
        """Whether more rows should show drift, and the factor on the margins that would decide."""
        likely = self.likely()
        if likely > tolerance:
            room, margin = likely - tolerance, self.below
        else:
            room, margin = tolerance - likely - self.slack, self.above + self.noise
        if not (room > 0 and margin < math.inf):
            return False, 0.0
        return likely > tolerance, room / margin if margin else math.inf


class Measured(NamedTuple):
    """What the values that are present show."""

    evidence: Sequence[Evidence] = ()
    #: Fields of the row.
    fields: dict[str, Any] = {}  # noqa: RUF012
    #: What changed, in words.
    change: str = ""
    #: The part of that which is worth saying even where it is not drift.
    note: str = ""
    #: Why more rows may not help.
    limit: str = ""
    can_settle: bool = True


def status_of(evidence: Sequence[Evidence], tolerance: float) -> Status:
    if any(each.distance.low > tolerance for each in evidence):
        return "drifted"
    return "same" if all(each.distance.high < tolerance for each in evidence) else "undecided"


def rows_to_settle(
    evidence: Sequence[Evidence], tolerance: float, rows: Sequence[float]
) -> int | None:
    """The rows that each side needs, if the distances are what they now seem."""
    forecasts = [each.shrinkage(tolerance) for each in evidence]
    factor = max((f for drifts, f in forecasts if drifts), default=min(f for _, f in forecasts))
    # Margins go as the root of 1/n + 1/m, in which a law has no term.
    sizes = [size for size in rows if size < math.inf]
    mean_size = len(sizes) / sum(1 / size for size in sizes)
    if not factor > math.sqrt(mean_size / _MOST_ROWS):
        return None
    needed = max(mean_size / factor / factor, 1.1 * min(sizes), 30)
    step = 10 ** (math.floor(math.log10(needed)) - 1)
    return int(math.ceil(needed / step) * step)
