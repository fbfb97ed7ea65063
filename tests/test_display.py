"""Results laid out for a terminal and a notebook."""

from xml.etree import ElementTree

from steinbound._display import Account, Readable, aligned

HOSTILE = "<b>a & $b$\x1b[2J"


class Result(Readable):
    def _account(self):
        return Account(HOSTILE, [["name", "value"], [HOSTILE, "1.5"]], [HOSTILE])


def test_users_text_stays_text_in_a_terminal():
    assert str(Result()).splitlines() == [
        r"<b>a & $b$\x1b[2J",
        r"name               value",
        r"<b>a & $b$\x1b[2J    1.5",
        r"<b>a & $b$\x1b[2J",
    ]


def test_users_text_stays_text_in_a_notebook():
    page = ElementTree.fromstring(f"<div>{Result()._repr_html_()}</div>")
    for path in ("p/strong", "table/tr[2]/td[1]", "p[2]"):
        assert "".join(page.find(path).itertext()) == r"<b>a & $b$\x1b[2J"
    assert [cell.text for cell in page.iter("th")] == ["name", "value"]
    assert all(text.count("$") < 2 for text in page.itertext())


def test_columns_line_up_under_wide_and_combining_characters():
    rows = [["温度", "1"], ["e\u0301", "10"], ["abc", "100"]]
    assert aligned(rows) == ["温度    1", "e\u0301      10", "abc   100"]
