"""The table that `from_draws` returns."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import Any, Literal, get_args

from steinbound._display import Account, Readable
from steinbound._input.containers import Floats
from steinbound._input.extras import require

ShiftStatus = Literal[
    "not resolved", "resolved", "probable underestimate", "refit needed", "unusable"
]
STATUSES: tuple[ShiftStatus, ...] = get_args(ShiftStatus)
ADVICE = {
    "refit needed": "Too few of the draws lie where the new posterior does. Fit the model again "
    "with the new prior.",
    "probable underestimate": "The new prior leads where there are few draws, so any of the "
    "distances may be well short of the truth. Fit the model again to be sure.",
    "not resolved": "A distance that is not resolved cannot be told from 0 with these draws.",
    "unusable": "A quantity is unusable if any of its draws is. The others are not affected.",
}

_ROWS_SHOWN = 40


@dataclass(frozen=True, slots=True)
class Shift:
    """How far one parameter's posterior moves. The estimates are NaN where there are none."""

    parameter: str
    #: An estimate of the Wasserstein distance, in the parameter's own units.
    distance: float
    #: Its Monte Carlo error, with the bias that noise gives a distance near 0.
    error: float
    #: `distance` in units of `posterior_sd`.
    distance_in_sd: float
    #: The new posterior mean less the fitted one.
    mean_shift: float
    #: Of the fitted draws.
    posterior_sd: float
    #: The distance that Monte Carlo noise alone would give.
    noise_floor: float
    pareto_k: float
    status: ShiftStatus


_COLUMNS = tuple(field.name for field in fields(Shift))


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Shifts(Readable):
    """One `Shift` for each parameter, kept by columns.

    ``table["tau"]`` and ``table[0]`` give a row, iteration gives each, and ``print`` the table.
    """

    parameter: tuple[str, ...]
    distance: Floats
    error: Floats
    distance_in_sd: Floats
    mean_shift: Floats
    posterior_sd: Floats
    noise_floor: Floats
    #: The weights are the same for every parameter, and so is this.
    pareto_k: float
    status: tuple[ShiftStatus, ...]
    #: What was found amiss in particular parameters.
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.parameter)

    def __contains__(self, parameter: object) -> bool:
        return parameter in self.parameter

    def __getitem__(self, key: str | int) -> Shift:
        if isinstance(key, str) and key not in self:
            raise KeyError(key)
        row = self.parameter.index(key) if isinstance(key, str) else key
        figures = {name: float(getattr(self, name)[row]) for name in _COLUMNS[1:-2]}
        return Shift(
            self.parameter[row], **figures, pareto_k=self.pareto_k, status=self.status[row]
        )

    def __iter__(self) -> Iterator[Shift]:
        return map(self.__getitem__, range(len(self)))

    def to_pandas(self) -> Any:
        """A DataFrame with the fields of `Shift`, indexed by parameter."""
        columns = {name: getattr(self, name) for name in _COLUMNS}
        return require("pandas", "draws").DataFrame(columns).set_index("parameter")

    def __repr__(self) -> str:
        return f"Shifts(statuses={dict(Counter(self.status))}, pareto_k={self.pareto_k:.2f})"

    def _account(self) -> Account:
        # A long table shows those that move most, in their own order.
        shown = sorted((-self.distance_in_sd).argsort(kind="stable")[:_ROWS_SHOWN].tolist())
        rows = [("parameter", "distance", "error", "in sd", "status")]
        rows += [
            (
                r.parameter,
                f"{r.distance:.3g}",
                f"{r.error:.2g}",
                f"{r.distance_in_sd:.3f}",
                r.status,
            )
            for r in map(self.__getitem__, shown)
        ]
        notes = [f"... and {len(self) - len(rows) + 1:,} that move less"] * (
            len(self) > _ROWS_SHOWN
        )
        notes += self.notes
        notes += [ADVICE[s] for s in ("refit needed", "probable underestimate") if s in self.status]
        title = f"Monte Carlo estimates of the new prior's effect; Pareto k = {self.pareto_k:.2f}"
        return Account(title, rows, notes)
