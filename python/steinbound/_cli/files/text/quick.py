"""Reads a block with Arrow's CSV reader, or a lone column with NumPy's where Arrow is absent."""

import io
import re
from importlib.util import find_spec

import numpy as np

from steinbound._cli.files.text.blocks import Block, occurrences
from steinbound._cli.files.text.careful import SURE_COMMENT, CarefulParser
from steinbound._cli.files.text.notation import MISSING, is_truth
from steinbound._cli.files.text.rows import LONE, SPACES
from steinbound._input.containers import Floats
from steinbound._input.options import MAX_COUNT


class QuickParser:
    """Gives what `careful` would give, or None. It may be used from several threads at once."""

    def __init__(self, careful: CarefulParser) -> None:
        self._careful = careful
        self._delimiter = careful.layout.delimiter
        sample = careful.layout.sample
        self._truths = {c for c in careful.columns if any(is_truth(row.cells[c]) for row in sample)}
        self.has_arrow = find_spec("pyarrow") is not None
        self._mark = ("#" if careful.comment is None else careful.comment).encode()
        self._marked_line = re.compile(rb"\n[^\w\n]*" + re.escape(self._mark))
        comment = SURE_COMMENT.encode() if careful.comment is None else re.escape(self._mark)
        self._comment_line = re.compile(rb"\n" + comment + rb".*")
        self._empty_row = re.compile(rb'\n[ \t"%s]+\r?\n' % re.escape(self._delimiter.encode()))

    def parse(self, block: Block) -> list[Floats] | None:
        data = block.data
        if self._mark and self._mark in data:
            data = self._comment_line.sub(b"\n", b"\n" + data)
            if self._marked_line.search(data):
                return None
        columns = self._by_arrow(data) if self.has_arrow else self._by_numpy(data)
        if columns is None or not len(columns[0]):
            return None
        # The libraries are lenient about a quote that is never closed.
        if b'"' in data and (
            len(columns[0]) != block.end - block.start or occurrences(data, '"') % 2
        ):
            return None
        if all(-MAX_COUNT < values.min() <= values.max() < MAX_COUNT for values in columns):
            return columns
        # Only `careful` tells an overflow from an infinity, sees that an integer was rounded, and
        # tells an empty row from a missing value.
        huge = any((abs(values) >= MAX_COUNT).any() for values in columns)
        return None if huge or self._has_empty_row(b"\n" + data) else columns

    def _has_empty_row(self, data: bytes) -> bool:
        codes = np.frombuffer(data, np.uint8)
        # Far cheaper than the search, and most files have no line that starts like an empty row.
        blank = (codes <= ord('"')) | (codes == ord(self._delimiter))
        suspect = (blank[1:] & (codes[:-1] == ord("\n"))).any()
        return bool(suspect and self._empty_row.search(data))

    def _by_arrow(self, data: bytes) -> list[Floats] | None:
        import pyarrow as pa
        from pyarrow import csv

        from steinbound._cli.files.arrow import to_numpy

        careful = self._careful
        names = list(map(str, range(len(careful.layout.names))))
        wanted = [names[column] for column in careful.columns]
        types = {
            names[c]: pa.bool_() if c in self._truths else pa.float64() for c in careful.columns
        }
        if self._delimiter == SPACES:
            data = _squeezed(data)
        try:
            table = csv.read_csv(
                pa.BufferReader(data),
                csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data) + 1),
                csv.ParseOptions(delimiter=self._delimiter, quote_char=b'"' in data and '"'),
                csv.ConvertOptions(
                    include_columns=list(types),
                    column_types=types,
                    null_values=[*MISSING, *careful.notation.na],
                    decimal_point=careful.notation.decimal,
                ),
            )
        except (pa.ArrowInvalid, UnicodeError):
            return None
        if not table.num_rows:
            return None
        return [np.asarray(to_numpy(table[name].chunk(0)), np.float64) for name in wanted]

    def _by_numpy(self, data: bytes) -> list[Floats] | None:
        notation = self._careful.notation
        if self._delimiter != LONE or notation.decimal != "." or not data.strip():
            return None
        try:
            values = np.loadtxt(io.StringIO(data.decode("ascii")), comments=None, ndmin=2)
        except ValueError:
            return None
        return [values[:, 0]] * len(self._careful.columns) if values.shape[1] == 1 else None


def _squeezed(data: bytes) -> bytes:
    """With one space between cells, and none around them."""
    codes = np.frombuffer(data.replace(b"\t", b" ").replace(b"\r", b" "), np.uint8)
    space = codes == ord(" ")
    after_gap = np.concatenate([[True], (space | (codes == ord("\n")))[:-1]])
    squeezed: bytes = codes[~(space & after_gap)].tobytes()
    return squeezed.replace(b" \n", b"\n")
