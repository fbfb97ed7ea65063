"""A small SVG picture of one row of a comparison."""

from html import escape

import numpy as np

from steinbound._compare.results import CdfOutline, ColumnDrift, Shares
from steinbound._compare.words import percent, shown, value_text
from steinbound._input.data import Floats

_WIDTH, _HEIGHT = 250, 78
_TOP, _BASE, _MARGIN = 4, 62, 8
_BARS, _NAME_WIDTH = 4, 96


def picture_of(row: ColumnDrift) -> str:
    """Both CDFs for numbers, the categories that moved most, or else the missing shares."""
    if row._outline is not None:
        title, body = "Cumulative distributions", _curves(row._outline)
    elif row.moved:
        title, body = "Shares of the categories that moved most", _bars(row.moved[:_BARS])
    elif row.missing_reference or row.missing_current:
        gaps = Shares("(missing)", row.missing_reference or 0, row.missing_current or 0)
        title, body = "Shares of missing values", _bars((gaps,))
    else:
        return ""
    size = f'width="{_WIDTH}" height="{_HEIGHT}" viewBox="0 0 {_WIDTH} {_HEIGHT}"'
    return f'<svg {size} role="img"><title>{title}</title>{body}</svg>'


def visible_range(outline: CdfOutline) -> tuple[float, float]:
    """The stretch of the axis to draw: all of it, but for a thin tail that would crowd the rest."""
    x, f, g = outline.steps.T
    first = min(x[np.argmax(np.maximum(f, g) >= 0.01)], outline.widest)
    last = max(x[np.argmax(np.minimum(f, g) >= 0.97)], outline.widest)
    if first == last:
        return float(x[0]), float(x[-1])
    with np.errstate(over="ignore"):
        room = last / 4 - first / 4
        return float(max(x[0], first - room)), float(min(x[-1], last + room))


def _curves(outline: CdfOutline) -> str:
    low, high = visible_range(outline)
    span = high / 2 - low / 2

    def across(x: Floats) -> Floats:
        share = (x.clip(low, high) / 2 - low / 2) / span if span else np.full(x.shape, 0.5)
        return np.asarray(_MARGIN + share * (_WIDTH - 2 * _MARGIN))

    steps = outline.steps[outline.steps[:, 0] <= high]
    xs = across(steps[:, 0])
    paths = []
    for levels in (steps[:, 1], steps[:, 2]):
        corners = dict(zip(xs.round().tolist(), _BASE - levels * (_BASE - _TOP), strict=True))
        paths.append(f"M0 {_BASE}" + "".join(f"H{x:.0f}V{y:.1f}" for x, y in corners.items()))
    before, after = (f"{path}H{_WIDTH}" for path in paths)
    widest = across(np.array(outline.widest))
    ends = [(0, "start", low), (_WIDTH, "end", high)] if span else [(_WIDTH // 2, "middle", low)]
    labels = "".join(
        f'<text x="{x}" y="{_HEIGHT - 3}" text-anchor="{anchor}">'
        f"{escape(_label(value_text(outline.axis.value(at), span)))}</text>"
        for x, anchor, at in ends
    )
    # Filled by the even-odd rule, the two regions under the curves leave what lies between them.
    return (
        f'<path class="between" d="{before}V{_BASE}Z{after}V{_BASE}Z"/>'
        + f'<path class="mark" d="M{widest:.0f} {_TOP}V{_BASE}"/>' * bool(span)
        + f'<path class="before" d="{before}"/><path class="after" d="{after}"/>{labels}'
    )


def _label(text: str) -> str:
    """Two times to a fraction of a second fit only without their dates."""
    return text.rpartition(" ")[2] if len(text) > 19 else text


def _bars(moved: tuple[Shares, ...]) -> str:
    most = max(max(shares.reference, shares.current) for shares in moved) or 1
    parts = []
    for i, shares in enumerate(moved):
        y = 2 + 19 * i + 19 * (_BARS - len(moved)) // 2
        name = escape(shown(shares.value, 15)) or "(empty)"
        parts.append(f'<text x="{_NAME_WIDTH - 5}" y="{y + 12}" text-anchor="end">{name}</text>')
        for side, top, share in (("before", y, shares.reference), ("after", y + 8, shares.current)):
            width = share / most * (_WIDTH - _NAME_WIDTH - 36)
            parts.append(
                f'<rect class="{side}" x="{_NAME_WIDTH}" y="{top}" width="{width:.1f}" height="7"/>'
                f'<text class="tiny" x="{_NAME_WIDTH + width + 3:.0f}" y="{top + 6.5}">'
                f"{escape(percent(share))}</text>"
            )
    return "".join(parts)
