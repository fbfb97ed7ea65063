"""The --time of rows that have gone by, for saying when a change began."""

from steinbound._cli.files import label_of
from steinbound._input.rows import Rows

# This many rows back, every label is known. Further back they thin out, as does what a watch knows.
_EXACT = 1024


def _spacing(age: int) -> int:
    return 1 if age <= _EXACT else 1 << (age // 64).bit_length()


class Labels:
    """Rows are counted from 0. `kept` is JSON, so that it can go in a checkpoint."""

    def __init__(self, kept: dict[str, str], rows: Rows, first: int) -> None:
        """`rows` are the latest chunk, which begins at row `first`."""
        self._kept, self._rows, self._first = kept, rows, first

    def near(self, row: int, now: int) -> str:
        """The label of `row` or of one soon after it, whichever way the input was cut."""
        row += -row % _spacing(now - row)
        if row >= self._first:
            return label_of(self._rows, row - self._first)
        return self._kept[str(row)]

    def keep(self) -> None:
        """Note what `near` may need once the chunk has gone, and forget what it will not."""
        now = self._first + self._rows.size
        row = now - 1
        while row >= self._first:
            self._kept[str(row)] = label_of(self._rows, row - self._first)
            row -= 1
            row -= row % _spacing(now - row)
        if len(self._kept) > 3 * _EXACT:
            for key in [key for key in self._kept if int(key) % _spacing(now - int(key))]:
                del self._kept[key]
