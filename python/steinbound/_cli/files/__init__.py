"""Columns of numbers from files, in order and in constant memory. docs/files.md has the rules."""

from steinbound._cli.files.source import Bookmark, Chunk, Source
from steinbound._cli.files.table import ReadOptions

__all__ = ["Bookmark", "Chunk", "ReadOptions", "Source"]
