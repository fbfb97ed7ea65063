"""A comparison as HTML. It has no script and fetches nothing, and users' text stays text."""

from collections.abc import Sequence
from html import escape

from steinbound._compare.pictures import picture_of
from steinbound._compare.results import ColumnDrift, Distance
from steinbound._compare.text import Overview, interval_parts, missing_text, remark_on, tally
from steinbound._compare.words import group_text, shown

# A notebook keeps its output, and a browser slows down at some thousands of pictures.
_COLUMNS_IN_A_NOTEBOOK, _ROWS_OF_GROUPS, _LONGEST = 60, 3000, 300

# Rows wrap, so that a narrow notebook has the last cell below the rest. Its own style must yield.
_STYLE = """
.sb{font:14px/1.35 system-ui,sans-serif;--before:#7b8794;--after:#1f77d0;--rule:#8884}
.sb h2{font-size:22px;margin:.3em 0}
.sb p{max-width:62em;margin:.5em 0}
.sb table,.sb tbody{display:block;width:100%;margin:0}
.sb tr{display:flex;flex-wrap:wrap;align-items:center;border-top:1px solid var(--rule)}
.sb tr,.sb td,.sb th{background:none!important;text-align:left!important;box-sizing:border-box}
.sb td,.sb th{padding:4px 6px!important;overflow-wrap:anywhere;width:116px}
.sb tr>:first-child{width:92px}.sb tr>:nth-child(2){width:146px}.sb tr>:nth-child(3){width:262px}
.sb tr>:last-child{flex:1 1 250px}.sb td:last-child:empty{display:none}
.sb th{font-size:12px}
.sb small{display:block;opacity:.75;font-size:12px}
.sb .figure{font-variant-numeric:tabular-nums}
.sb .past{color:#e03e36;font-weight:700}
.sb .status{padding:2px 7px;border-radius:9px;font-size:12px;font-weight:600;white-space:nowrap}
.sb .drifted{background:#c42b23;color:#fff}
.sb .undecided{background:#f3cf6b;color:#3a2d00}
.sb .same{background:#cde8d3;color:#14492a}
.sb tr.groups{border:0}.sb tr.groups>td{padding:0!important}
.sb summary{cursor:pointer;padding:0 8px 6px 104px;font-size:13px}
.sb details table{background:#8881}
.sb svg{display:block;font-size:10.5px}
.sb text{fill:currentColor}.sb .tiny{font-size:8px}
.sb path{fill:none}
.sb path.before{stroke:var(--before);stroke-width:3}.sb rect.before{fill:var(--before)}
.sb path.after{stroke:var(--after);stroke-width:1.5}.sb rect.after{fill:var(--after)}
.sb path.between{fill:var(--after);fill-opacity:.14;fill-rule:evenodd}
.sb path.mark{stroke:currentColor;opacity:.4;stroke-dasharray:2 3}
.sb .key{border-left:14px solid;padding-left:4px;margin-right:10px}
"""
_KEY = (
    '<span class="key" style="border-color:var(--before)">reference</span>'
    '<span class="key" style="border-color:var(--after)">current</span>'
)
_PICTURES = (
    "For numbers and times the picture has both cumulative distributions: Wasserstein's distance "
    "is the area between them, and Kolmogorov's their largest gap, which is dotted."
)
_TITLES = (
    "Status",
    "Column",
    _KEY,
    "Wasserstein, in sd",
    "Kolmogorov or TV",
    "Missing",
    "What changed",
)


def page_of(overview: Overview, title: str) -> str:
    report = _report(overview, len(overview.columns), _ROWS_OF_GROUPS, f"<p>{_text(title)}</p>")
    policy = "default-src 'none'; style-src 'unsafe-inline'"
    return (
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">'
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">'
        '<meta name="viewport" content="width=device-width"><meta name="color-scheme" '
        f'content="light dark"><title>{_text(title)}</title></head>\n'
        '<body style="max-width:1320px;margin:20px auto;padding:0 16px">'
        f"{report}</body></html>\n"
    )


def fragment_of(overview: Overview) -> str:
    return _report(overview, _COLUMNS_IN_A_NOTEBOOK, 0, "")


def _text(text: object) -> str:
    return escape(shown(text, _LONGEST))


def _report(overview: Overview, most_columns: int, most_rows: int, above: str) -> str:
    headline, setting, notes, columns, usual, _ = overview
    lines = [f"<tr>{''.join(f'<th>{title}</th>' for title in _TITLES)}</tr>"]
    for rows in columns[:most_columns]:
        worst = rows[0]
        detail = f"in {group_text(worst._key)}" if worst._key else worst.kind or ""
        lines.append(_line(worst, worst.column, detail, usual))
        if len(rows) > 1:
            lines.append(_groups(rows, most_rows and max(most_rows // len(columns), 3), usual))
    if len(columns) > most_columns:
        more = f"And {len(columns) - most_columns:,} more columns, none of them worse."
        lines.append(f'<tr><td colspan="7">{more}</td></tr>')
    words = f"<p>{escape(setting)}</p><p><small>{escape(notes)} {_PICTURES}</small></p>"
    # Without the last two classes, a notebook would read a formula between two dollar signs.
    return (
        f'<div class="sb tex2jax_ignore mathjax_ignore"><style>{_STYLE}</style>{above}'
        f"<h2>{headline}</h2>{words}{_table(lines)}</div>"
    )


def _table(lines: Sequence[str]) -> str:
    return "<table>\n" + "\n".join(lines) + "</table>"


def _groups(rows: Sequence[ColumnDrift], most: int, usual: float) -> str:
    """A column's groups, folded away."""
    summary = f"{len(rows):,} groups: {tally(rows)}" + f" (the worst {most} are here)" * (
        0 < most < len(rows)
    )
    lines = [
        _line(row, group_text(row._key), f"{row.n_reference:,} and {row.n_current:,} values", usual)
        for row in rows[:most]
    ]
    folded = f"<details><summary>{summary}</summary>{_table(lines)}</details>"
    plain = f'<small style="padding:0 8px 6px 104px">{summary}</small>'
    return f'<tr class="groups"><td colspan="7">{folded if lines else plain}</td></tr>'


def _line(row: ColumnDrift, name: object, detail: str, usual: float) -> str:
    gap = _figure(row.kolmogorov or row.total_variation, row, "TV " * bool(row.total_variation))
    if row.pvalue is not None:
        gap += f"<small>p {'&lt; 1e-9' if row.pvalue < 1e-9 else f'= {row.pvalue:.2g}'}</small>"
    past = ' class="past"' * bool(row.missing and row.missing.low > row.tolerance)
    rest = "; ".join(part for part in row._change.split("; ") if part not in row.reason)
    cells = (
        f'<span class="status {row.status}">{row.status}</span>',
        f"<b><bdi>{_text(shown(name, 80))}</bdi></b><small>{_text(detail)}</small>",
        picture_of(row),
        _figure(row.wasserstein_sd, row),
        gap,
        f"<span{past}>{_arrows(missing_text(row))}</span>",
        _arrows(remark_on(row, usual)) + f"<small>{_arrows(rest)}</small>" * bool(rest),
    )
    return f"<tr>{''.join(f'<td>{cell}</td>' for cell in cells)}</tr>"


def _arrows(text: str) -> str:
    return _text(text).replace(" -&gt; ", " &rarr; ")


def _figure(distance: Distance | None, row: ColumnDrift, prefix: str = "") -> str:
    if distance is None:
        return ""
    estimate, interval = interval_parts(distance)
    past = " past" * (distance.low > row.tolerance)
    return f'<div class="figure{past}">{prefix}{estimate}<small>{interval}</small></div>'
