"""Columns from files, in order and in constant memory. docs/files.md has the rules."""

from steinbound._cli.files.formats import is_saved
from steinbound._cli.files.source import Bookmark, Source, label_of
from steinbound._cli.files.table import ReadOptions

__all__ = ["Bookmark", "ReadOptions", "Source", "is_saved", "label_of"]
