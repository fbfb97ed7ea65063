"""What `steinbound compare` and `steinbound sketch` read: data files, or saved sketches."""

from argparse import ArgumentParser, Namespace
from collections.abc import Hashable, Iterator, Sequence
from contextlib import ExitStack, suppress
from itertools import chain
from typing import Any

from steinbound._cli.files import is_saved
from steinbound._cli.options import add_file_options, source_of
from steinbound._compare.table_sketch import TableSketch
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
        elif isinstance(found := load(path), TableSketch):
            self.saved = found
        else:
            raise ValueError(
                f"{path} holds a {type(found).__name__}, but must hold data or a table's sketch"
            )

    @property
    def labels(self) -> Sequence[Hashable]:
        return self.saved.columns if self.saved else self._source.names

    def spelled(self, wanted: str) -> Hashable:
        """The label that a user means by a name in any letter case."""
        if not self.saved:
            return self._source.spelled(wanted)
        found = [label for label in self.labels if str(label).casefold() == wanted.casefold()]
        if wanted not in found and len(found) != 1:
            raise ValueError(f"{self.name} has no column {wanted!r}")
        return wanted if wanted in found else found[0]

    @property
    def is_typed(self) -> bool:
        return bool(self.saved or self._source.table.is_typed)

    def read(
        self, by: Sequence[Hashable], columns: Sequence[Hashable] | None, hold: bool, like: Any
    ) -> Any:
        """An Arrow table if that is to be held and is small enough, and otherwise a sketch.

        What is text in `like`, a result of this method or None, is text here: a zip code, say.
        """
        if self.saved:
            return self.saved
        for label in by:
            if label not in self.labels:
                raise ValueError(
                    f"--by names the column {label!r}, which {self.name} does not have"
                )
        names = None if columns is None else [n for n in self._source.names if n in {*columns, *by}]
        text = [name for name in self._source.names if _is_text(like, name)]
        # A file with none of the columns is still read, for its count of rows.
        batches = self._source.record_batches(names or None, text)
        held, room = [], MOST_BYTES_HELD * hold
        for batch in batches:
            held.append(batch)
            if (room := room - batch.nbytes) < 0:
                sketch = TableSketch(by=by)
                return sketch.update(chain(_drained(held), batches), workers=self._workers)
        arrow = require("pyarrow", "cli")
        # A column of a text file has no type until its first value.
        return arrow.concat_tables(map(arrow.table, held), promote_options="permissive")


def spelled_in(files: Sequence[TableFile], wanted: str) -> Hashable:
    """As the first file that has such a column spells it."""
    if any(wanted in file.labels for file in files):
        return wanted
    for file in files:
        with suppress(ValueError):
            return file.spelled(wanted)
    return files[0].spelled(wanted)


def _is_text(table: Any, name: str) -> bool:
    if isinstance(table, TableSketch):
        heading = table._summary.headings.get(name)
        return heading is not None and heading.kind == "categories"
    has_it = table is not None and name in table.column_names
    return has_it and "string" in str(table.schema.field(name).type)


def _drained(batches: list[Any]) -> Iterator[Any]:
    while batches:
        yield batches.pop(0)
