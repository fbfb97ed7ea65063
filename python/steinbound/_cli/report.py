"""What a subcommand found, as text for a person or as strict JSON for a program."""

import dataclasses
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from steinbound._cells.enclosure import Enclosure
from steinbound._cli.terminal import printable
from steinbound._display import aligned, digits_for, lower_bound, number, paragraph, upper_bound


@dataclasses.dataclass(frozen=True)
class Report:
    #: The JSON object. Dataclasses, named tuples and NumPy values may stand anywhere in it.
    data: Mapping[str, Any] | None
    title: str
    #: Labels and their values, printed as two columns.
    rows: Sequence[tuple[str, str]]
    #: Paragraphs in plain words, printed under the rows.
    notes: Sequence[str] = ()
    #: One function for each panel of --plot. It is given Matplotlib axes, and only if needed.
    plots: Sequence[Callable[[Any], object]] = ()
    #: Whether a check that the user asked for has failed.
    failed: bool = False
    #: The signal that ended the reading early, or 0.
    stopped: int = 0

    def as_json(self) -> str:
        import json

        return json.dumps(_plain(self.data), allow_nan=False)

    def as_text(self) -> str:
        table = "\n".join(aligned([("", *row) for row in self.rows], left=range(3)))
        text = "\n\n".join([printable(self.title), table, *map(paragraph, self.notes)])
        return "\n".join(map(printable, text.split("\n")))


def interval(low: float, high: float) -> str:
    """``[low, high]`` rounded outward, with enough digits to tell the ends apart."""
    digits = digits_for(low, high)
    return f"[{lower_bound(low, digits)}, {upper_bound(high, digits)}]"


def enclosure(bounds: Enclosure) -> str:
    """The best estimate, and bounds that still hold as printed."""
    ends = f"[{lower_bound(bounds.lower)}, {upper_bound(bounds.upper)}]"
    return f"{number(bounds.value)}, certainly in {ends}"


def _plain(value: Any) -> Any:
    if type(value) in (str, int, bool) or (type(value) is float and math.isfinite(value)):
        return value
    if dataclasses.is_dataclass(value):
        names = [field.name for field in dataclasses.fields(value)]
        value = {name: getattr(value, name) for name in names if not name.startswith("_")}
    elif hasattr(value, "_asdict"):
        value = value._asdict()
    elif hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    return value
