"""Reads a block with Arrow's CSV reader."""

import codecs
import re
from collections.abc import Collection
from itertools import product
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import csv

from steinbound._cli.files.text.blocks import Block, occurrences
from steinbound._cli.files.text.careful import SURE_COMMENT, CarefulParser
from steinbound._cli.files.text.notation import MISSING, is_truth
from steinbound._cli.files.text.rows import SPACES
from steinbound._input.containers import as_data, as_floats
from steinbound._input.options import MAX_COUNT


class QuickParser:
    """Gives what `careful` would give, or None. It may be used from several threads at once."""

    def __init__(self, careful: CarefulParser) -> None:
        self._columns, layout, options = careful.columns, careful.layout, careful.options
        self._delimiter, self._words = layout.delimiter, careful.words
        self._names = list(map(str, range(len(layout.names))))
        self._decimal = next((how.decimal for _, how in self._columns if how), ".")
        #: A column of numbers that Arrow cannot be trusted with is read as text, and cell by cell.
        self._types: dict[str, Any] = {}
        for column, how in self._columns:
            plain = how and (how.decimal, how.thousands, how.unit) == (self._decimal, None, "")
            said = (
                cell
                for row in layout.sample
                if how and not how.is_marked(cell := row.cells[column])
            )
            first = next(said, "")
            plain = plain and how and bool(first or not how.stray)
            truths = plain and is_truth(first)
            real = pa.int64() if how and how.in_doubt else pa.float64()
            kind = pa.bool_() if truths else real if plain else pa.string()
            same = self._types.setdefault(str(column), kind) == kind
            self._types[str(column)] = kind if same else pa.string()
        cases = (product(*({c.lower(), c.upper()} for c in mark)) for mark in MISSING)
        self._missing = ["".join(letters) for spellings in cases for letters in spellings]
        self._missing += [mark.strip() for mark in options.na]
        self._mark = ("#" if options.comment is None else options.comment).encode()
        self._marked_line = re.compile(rb"\n[^\w\n]*" + re.escape(self._mark))
        comment = SURE_COMMENT.encode() if options.comment is None else re.escape(self._mark)
        self._comment_line = re.compile(rb"\n" + comment + rb".*")
        delimiter = re.escape(self._delimiter.encode())
        self._empty_row = re.compile(rb'\n[ \t"\xc2\xa0%s]+\r?\n' % delimiter)
        self._late_quote = re.compile(rb'[\n%s] +"' % delimiter)

    def parse(self, block: Block) -> list[Any] | None:
        data: bytes | None = block.data
        if self._mark and self._mark in block.data:
            data = self._comment_line.sub(b"\n", b"\n" + block.data)
            data = None if self._marked_line.search(data) else data
        if data and self._delimiter == SPACES:
            data = _squeezed(data, keep_text=pa.string() in self._types.values())
        if not data or data.startswith(codecs.BOM_UTF8):
            return None
        # Arrow reads hexadecimal integers.
        if pa.int64() in self._types.values() and (b"0x" in data or b"0X" in data):
            return None
        # Arrow is lenient about a quote that is never closed, and blind to one after a space.
        quoted = b'"' in data
        if quoted and (occurrences(data, '"') % 2 or self._has_late_quote(data)):
            return None
        try:
            table = self._table(data, self._types)
            if not table.num_rows or (quoted and table.num_rows != block.end - block.start):
                return None
            columns = [self._column(data, table, *column) for column in self._columns]
        except ValueError:
            return None
        all_have_gaps = all(
            np.isnan(c.min()) if how else c.null_count or "" in self._words.get(column, ())
            for c, (column, how) in zip(columns, self._columns, strict=True)
        )
        return None if all_have_gaps and self._has_empty_row(data) else columns

    def _table(self, data: bytes, types: dict[str, Any], nulls: bool = True) -> Any:
        return csv.read_csv(
            pa.BufferReader(data),
            csv.ReadOptions(column_names=self._names, use_threads=False, block_size=len(data) + 1),
            csv.ParseOptions(delimiter=self._delimiter, quote_char=b'"' in data and '"'),
            csv.ConvertOptions(
                include_columns=list(types),
                column_types=types,
                null_values=self._missing,
                strings_can_be_null=nulls,
                decimal_point=self._decimal,
            ),
        )

    def _column(self, data: bytes, table: Any, column: int, how: Any) -> Any:
        name = str(column)
        array = table[name].chunk(0)
        if how is None:
            if kept := self._words.get(column, ()):
                array = self._table(data, {name: pa.string()}, nulls=False)[name].chunk(0)
            return self._stripped(array, kept)
        if array.type == pa.string():
            coded = array.dictionary_encode(null_encoding="encode")
            distinct = np.array([how.number(cell or "") for cell in coded.dictionary.to_pylist()])
            return distinct[as_data(coded.indices, name).values]
        values = as_floats(array, name)
        if np.fmax.reduce(values) >= MAX_COUNT or np.fmin.reduce(values) <= -MAX_COUNT:
            # Only the text tells an overflow from an infinity, or that an integer was rounded.
            cells = self._table(data, {name: pa.string()})[name].chunk(0)
            for row in np.flatnonzero(abs(values) >= MAX_COUNT):
                how.number(cells[row].as_py())
        return values

    def _stripped(self, cells: Any, kept: Collection[str]) -> Any:
        from pyarrow import compute

        stripped = compute.utf8_trim_whitespace(cells)
        if stripped.nbytes == cells.nbytes and not kept:
            return cells
        missing = "|".join(re.escape(mark) for mark in self._missing if mark not in kept)
        absent = compute.match_substring_regex(stripped, f"^(?:{missing})$")
        return compute.if_else(absent, pa.nulls(len(cells), pa.string()), stripped)

    def _has_late_quote(self, data: bytes) -> bool:
        return b' "' in data and bool(self._late_quote.search(b"\n" + data))

    def _has_empty_row(self, data: bytes) -> bool:
        """Such a row is no row at all, where Arrow sees missing values."""
        codes, delimiter = np.frombuffer(data, np.int8), ord(self._delimiter)
        # Far cheaper than the search, and most files have no line that starts or ends like one.
        feed, blank = codes == ord("\n"), codes <= ord(",")
        if delimiter > ord(","):
            blank |= codes == delimiter
        starts = blank[0] or (feed[:-1] & blank[1:]).any()
        suspect = starts and (blank[:-1] & feed[1:]).any()
        return bool(suspect and self._empty_row.search(b"\n" + data))


def _squeezed(data: bytes, keep_text: bool) -> bytes | None:
    """With one space between cells, and none around them. None if there may be other spaces."""
    codes = np.frombuffer(data.replace(b"\t", b" ").replace(b"\r", b" "), np.uint8)
    space, feed = codes == ord(" "), codes == ord("\n")
    if (keep_text and b'"' in data) or ((codes.view(np.int8) < ord(" ")) & ~feed).any():
        return None
    after_gap = np.concatenate([[True], (space | feed)[:-1]])
    squeezed: bytes = codes[~(space & after_gap)].tobytes()
    return squeezed.replace(b" \n", b"\n")
