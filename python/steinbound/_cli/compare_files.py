"""What `steinbound compare` and `steinbound sketch` read: data files, or saved sketches."""

from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from itertools import chain
from typing import Any

from steinbound._cli.files import is_saved
from steinbound._cli.files.table import quoted
from steinbound._cli.files.text.notation import MISSING
from steinbound._cli.options import add_file_options, source_of
from steinbound._cli.terminal import remark
from steinbound._compare.summary import Heading, TableSummary
from steinbound._compare.table_sketch import TableSketch
from steinbound._core.compare import TextColumn
from steinbound._display import folded
from steinbound._input.extras import require
from steinbound._saved.load import load

#: A file whose columns take more memory than this is sketched as it is read.
MOST_BYTES_HELD = 1 << 30


def add_table_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--by", action="append", metavar="NAME", help="a column whose values make the groups")
    add(
        "--column",
        action="append",
        dest="columns",
        metavar="NAME",
        help="use this column, and not all; like --by, it may be repeated",
    )
    add_file_options(parser, column=False, typed=True)


class TableFile:
    """A file that is open until `resources` closes it, and is read once."""

    def __init__(self, args: Namespace, path: str, resources: ExitStack) -> None:
        self.path, self._workers = path, args.workers
        self.name = "standard input" if path == "-" else path
        self.saved: TableSketch | None = None
        if not is_saved(path):
            self._source = resources.enter_context(source_of(args, path))
            self._labels = {name: name for name in self._source.names}
        elif isinstance(found := load(path), TableSketch):
            self.saved = found
        else:
            raise ValueError(
                f"{path} holds a {type(found).__name__}, but must hold data or a table's sketch"
            )

    @property
    def labels(self) -> Sequence[Hashable]:
        return self.saved.columns if self.saved else list(self._labels.values())

    def follow(self, labels: Sequence[Hashable]) -> None:
        """Take up another table's spelling of each name that differs only in case or spacing."""
        if self.saved:
            return
        theirs = _by_folding(label for label in labels if label not in self._labels)
        own = _by_folding(set(self._labels) - set(labels))
        changes = {name: theirs[key] for key, name in sorted(own.items()) if key in theirs}
        self._labels |= changes
        for name, label in list(changes.items())[:1]:
            more = f", and so on for {len(changes):,} columns" * (len(changes) > 1)
            remark(f"{self.name}: the column {name!r} is taken to be {label!r}{more}")

    def spelled(self, wanted: str) -> Hashable:
        """The label that a user means by a name in any letter case."""
        if not self.saved:
            return self._labels[self._source.spelled(wanted)]
        found = [label for label in self.labels if str(label).casefold() == wanted.casefold()]
        if wanted not in found and len(found) != 1:
            raise ValueError(f"{self.name} has no column {wanted!r}")
        return wanted if wanted in found else found[0]

    @property
    def is_typed(self) -> bool:
        return bool(self.saved or self._source.table.is_typed)

    def read(
        self,
        by: Sequence[Hashable],
        columns: Sequence[Hashable] | None,
        hold: bool,
        like: Any,
        is_current: bool = False,
    ) -> Any:
        """An Arrow table if that is to be held and is small enough, and otherwise a sketch.

        What is text in `like`, a result of this method or None, is text here: a zip code, say.
        In a table that `is_current`, a word among other values changes its column's type.
        """
        if self.saved:
            return self.saved
        for label in by:
            if label not in self.labels:
                raise ValueError(
                    f"--by names the column {label!r}, which {self.name} does not have"
                )
        chosen = {*(columns or ()), *by}
        names = [name for name, label in self._labels.items() if columns and label in chosen]
        table, labels = self._source.table, [self._labels[name] for name in self._source.names]
        if like is not None and not self.is_typed:
            words = _words_in(like)
            table.words = {i: words[label] for i, label in enumerate(labels) if label in words}
            table.lenient = [i for i, label in enumerate(labels) if is_current and label not in by]
        # A file with none of the columns is still read, for its count of rows.
        found = self._gathered(self._source.record_batches(names or None), by, hold)
        for column, word in sorted(getattr(table, "strays", {}).items()):
            remark(
                f"warning: {self.name}: column {table.label(column)} has {quoted(word)}, unlike "
                "its other values; if that marks a missing value, name it with --na"
            )
            heading = _summary(like, [labels[column]]).headings.get(labels[column])
            found = _as_text(found, labels[column]) if heading and heading.kind else found
        return found

    def require_rows(self) -> None:
        """To be called once it has been read."""
        if not self.saved:
            self._source.require_data()

    def _gathered(self, batches: Iterator[Any], by: Sequence[Hashable], hold: bool) -> Any:
        if self.labels != list(self._labels):
            batches = (b.rename_columns([self._labels[n] for n in b.column_names]) for b in batches)
        held, room = [], MOST_BYTES_HELD * hold
        for batch in batches:
            held.append(batch)
            if (room := room - batch.nbytes) <= 0:
                sketch = TableSketch(by=by)
                return sketch.update(chain(_drained(held), batches), workers=self._workers)
        arrow = require("pyarrow", "cli")
        # A column of a text file has no type until its first value.
        tables = (arrow.Table.from_batches([batch]) for batch in held)
        return arrow.concat_tables(tables, promote_options="permissive")


def spelled_in(files: Sequence[TableFile], wanted: str) -> Hashable:
    """As the first file that has such a column spells it."""
    if any(wanted in file.labels for file in files):
        return wanted
    for file in files:
        with suppress(ValueError):
            return file.spelled(wanted)
    return files[0].spelled(wanted)


def _by_folding(labels: Iterable[Hashable]) -> dict[str, str]:
    """Those labels that no other resembles."""
    keys = {label: folded(label) for label in labels if isinstance(label, str)}
    counts = Counter(keys.values())
    return {key: label for label, key in keys.items() if counts[key] == 1}


def _summary(table: Any, labels: Iterable[Hashable]) -> TableSummary:
    """That of a sketch, or of at least these columns of an Arrow table."""
    if isinstance(table, TableSketch):
        return table._summary
    present = list(set(labels).intersection(table.column_names))
    return TableSketch().update(table.select(present))._summary


def _words_in(table: Any) -> dict[Hashable, set[str]]:
    """The columns of text, each with its categories that a text file would take for gaps."""
    is_primitive = require("pyarrow", "cli").types.is_primitive
    fields = () if isinstance(table, TableSketch) else table.schema
    summary = _summary(table, [field.name for field in fields if not is_primitive(field.type)])
    words = {f: set[str]() for f, head in summary.headings.items() if head.kind == "categories"}
    marks, lead = {mark.lower().encode() for mark in MISSING}, Counter[Hashable]()
    for (_, label), column in summary.summaries.items():
        if label in words and isinstance(column, TextColumn):
            lead[label] += column.count
            for place, count in enumerate(column.counts()[1]):
                if (name := column.name(place)).lower() in marks:
                    words[label].add(name.decode())
                    lead[label] += count * (not name)
    # An empty cell is a gap or the empty text, whichever the table has more of.
    rows = sum(summary.sizes.values())
    return {label: kept - {""} if lead[label] <= rows else kept for label, kept in words.items()}


def _as_text(table: Any, label: Hashable) -> Any:
    """With a column that stands for any text, which is all that a change of type needs."""
    if isinstance(table, TableSketch):
        headings = {**table._summary.headings, label: Heading("categories")}
        table._summary = table._summary._replace(headings=headings)
        return table
    text = require("pyarrow", "cli").repeat("", len(table))
    return table.set_column(table.column_names.index(label), label, text)


def _drained(batches: list[Any]) -> Iterator[Any]:
    while batches:
        yield batches.pop(0)
