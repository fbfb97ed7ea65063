"""Results that people read, laid out once for a terminal and for a notebook."""

import math
import textwrap
import unicodedata
from collections.abc import Container, Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Context
from typing import Any, NamedTuple

_WIDTH = 88


class Account(NamedTuple):
    """What a result has to say. Users' text may stand anywhere in it, and stays text."""

    title: str
    #: A table, whose first row is its heading.
    rows: Sequence[Sequence[str]] = ()
    #: Sentences or paragraphs, below the table.
    notes: Sequence[str] = ()


class Readable:
    """Gives a result its `str` and its look in a notebook."""

    __slots__ = ()

    def _account(self) -> Account:
        raise NotImplementedError

    def __str__(self) -> str:
        title, rows, notes = self._account()
        return "\n".join([paragraph(title), *aligned(rows), *map(paragraph, notes)])

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))

    def _repr_html_(self) -> str:
        title, rows, notes = self._account()
        lines = (
            f"<tr>{''.join(_element('td' if place else 'th', cell) for cell in row)}</tr>"
            for place, row in enumerate(rows)
        )
        table = f"<table>{''.join(lines)}</table>" if rows else ""
        return f"<p>{_element('strong', title)}</p>{table}" + "".join(
            _element("p", note) for note in notes
        )


def number(value: float, digits: int = 6, rounding: str = ROUND_HALF_EVEN) -> str:
    """`value` to so many significant digits."""
    rounded = float(Context(prec=digits, rounding=rounding).create_decimal(repr(float(value))))
    return f"{rounded:.{digits}g}"


def upper_bound(value: float, digits: int = 6) -> str:
    """Rounded up, so that the printed number is a bound too."""
    return number(value, digits, ROUND_CEILING)


def lower_bound(value: float, digits: int = 6) -> str:
    """Rounded down, so that the printed number is a bound too."""
    return number(value, digits, ROUND_FLOOR)


def digits_for(low: float, high: float) -> int:
    """Six, or enough to tell the ends of an interval apart."""
    if not 0 < high - low < math.inf:
        return 6
    shared = math.ceil(math.log10(max(abs(low), abs(high)) / (high - low)))
    return min(max(6, shared + 2), 17)


def spelled_out(text: str) -> str:
    """`text`, with an escape for each character that would act on a terminal or a page."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def folded(text: object) -> str:
    """The same for texts that differ only in case, spacing or the encoding of accents."""
    return " ".join(unicodedata.normalize("NFKC", str(text)).casefold().split())


def paragraph(text: str) -> str:
    return textwrap.fill(spelled_out(text), _WIDTH, break_on_hyphens=False)


def aligned(rows: Sequence[Sequence[str]], left: Container[int] = (0,)) -> list[str]:
    """A table's lines. The columns in `left` are flush left, and the others flush right."""
    lines: list[list[str]] = [[] for _ in rows]
    for place, column in enumerate(zip(*rows, strict=True)):
        cells = [spelled_out(cell) for cell in column]
        width = max(map(_terminal_width, cells))
        for line, cell in zip(lines, cells, strict=True):
            gap = " " * (width - _terminal_width(cell))
            line.append(cell + gap if place in left else gap + cell)
    return ["  ".join(line).rstrip() for line in lines]


def _terminal_width(text: str) -> int:
    wide = sum(unicodedata.east_asian_width(c) in "WF" for c in text)
    return len(text) + wide - sum(bool(unicodedata.combining(c)) for c in text)


def _element(tag: str, text: str) -> str:
    import html  # Its table of entities would lengthen every start of the command.

    # A notebook would set what lies between two dollar signs as mathematics.
    escaped = html.escape(spelled_out(text)).replace("$", "<span>$</span>")
    return f"<{tag}>{escaped}</{tag}>"
