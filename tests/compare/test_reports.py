from html.parser import HTMLParser

import numpy as np
import pytest

import steinbound as sb
from steinbound._compare import words
from steinbound._compare.text import interval_parts

HOSTILE = [
    "<script>alert(1)</script>",
    '"><img src=x onerror=alert(1)>',
    "\x1b[2J\x1b]0;title\x07",
    "line\nbreak\u202e",
    "$\\frac{$ [bold]{0}%s",
    "</svg></table><!--",
    "long " * 999,
]


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = [], set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes |= {name for name, _ in attributes}

    def handle_data(self, data):
        self.text += data


@pytest.fixture
def hostile():
    u = dict.fromkeys(HOSTILE, HOSTILE * 300) | {"x": np.arange(2100)}
    v = {name: [name] * 2100 for name in HOSTILE} | {
        "x": np.arange(2100) * 2,
        HOSTILE[0]: HOSTILE * 300,
    }
    return sb.compare(u, v), sb.compare(u, v, by=HOSTILE[0])


def test_users_text_stays_text(hostile):
    for found in hostile:
        assert all(c.isprintable() or c == "\n" for c in str(found) + repr(found.rows))
        assert max(map(len, str(found).splitlines())) < 140
        for html in (found.to_html(HOSTILE[0]), found._repr_html_()):
            page = Page(html)
            assert not {"script", "img", "link", "a"} & set(page.tags)
            assert not {"src", "href", "onerror"} & page.attributes
            assert HOSTILE[1] in page.text
            assert HOSTILE[5] in page.text
            assert "\x1b" not in html
            assert "\u202e" not in html


def test_the_page_has_a_picture_of_each_row(hostile):
    whole, grouped = hostile
    assert Page(whole.to_html()).tags.count("svg") == len(whole) == 8
    assert Page(grouped.to_html()).tags.count("svg") == len(grouped) + 7


def test_the_plot(hostile):
    from matplotlib.figure import Figure

    for found in hostile:
        ax = sb.plot.drift(found, ax=Figure().subplots())
        ax.figure.draw_without_rendering()
        assert any(label.get_text().startswith(HOSTILE[4]) for label in ax.get_yticklabels())
        first = max(found.rows[0]._judged(), key=lambda distance: distance.low)
        assert list(ax.lines[0].get_xdata()) == [first.low, first.high]


def test_the_worst_come_first_and_the_report_says_what_it_rests_on(rng):
    u = {name: rng.normal(size=9000) for name in ("same", "near", "some", "much", "gone")}
    v = {name: u[name] + shift for name, shift in zip(u, (0, 0.1, 0.5, 2), strict=False)}
    found = sb.compare(u, v)
    assert [row.column for row in found] == ["gone", "much", "some", "near", "same"]
    text = " ".join(str(found).split())
    assert text.startswith("3 of 5 columns drifted, 1 undecided, 1 same")
    for phrase in ("rows are independent", "are guaranteed", "is asymptotic", "95% confidence"):
        assert phrase in text
    assert repr(found) == (
        "Comparison(drifted=['gone', 'much', 'some'], undecided=['near'], same=<1 of 5>)"
    )
    frame = found.to_pandas().set_index("column")
    assert frame.loc["much", "wasserstein_low"] == found["much"].wasserstein.low
    assert np.isnan(frame.loc["gone", "kolmogorov"])
    with pytest.raises(KeyError):
        found["nothing"]


def test_printed_intervals_are_rounded_outward(rng):
    for estimate in np.exp(rng.normal(0, 8, 300)):
        distance = sb.Distance(estimate, estimate * rng.random(), estimate / rng.random(), True)
        low, high = map(float, interval_parts(distance)[1].strip("[]").split(","))
        assert low <= distance.low <= distance.high <= high


def test_words():
    shares = [0, 1e-7, 0.00123, 0.5, 0.9951, 0.99999, 1]
    assert " ".join(map(words.percent, shares)) == "0% <0.01% 0.12% 50% 99.5% 99.9% 100%"
    assert words.value_text(1.8e9 + 0.1234, 10) == "1,800,000,000.1"
    assert words.value_text(1.2346e-20, 1e-21) == "1.235e-20"
    assert words.span_text(7.2e6, "ms") == "2 hours"
