"""Opening whatever steinbound saved."""

import os
from importlib import import_module
from typing import Any

from steinbound._saved.atomic import FilePath
from steinbound._saved.envelope import read_saved, unpack

# The only classes that a file can name, each by its kind.
_CLASSES = {
    b"CKPT": ("steinbound._saved.checkpoint", "Checkpoint"),
    b"MNTR": ("steinbound._stream", "Monitor"),
    b"SGDM": ("steinbound.sgd", "Monitor"),
    b"SKCH": ("steinbound._sketch", "Sketch"),
    b"TBLS": ("steinbound._compare.table_sketch", "TableSketch"),
    b"WTCH": ("steinbound._watch", "Watch"),
}


def load(path: FilePath) -> Any:
    """The monitor or sketch that was saved at `path`. No code is ever run from the file.

    A file that is cut short, damaged or of a newer format raises ValueError.
    """
    try:
        return from_bytes(read_saved(path))
    except ValueError as error:
        raise ValueError(f"cannot load {os.fspath(path)!r}: {error}") from None


def from_bytes(saved: bytes) -> Any:
    """The object of whichever kind that `to_bytes` described."""
    kind, payload = unpack(saved)
    if kind not in _CLASSES:
        raise ValueError(f"it holds an object of the unknown kind {kind!r}")
    module, name = _CLASSES[kind]
    return getattr(import_module(module), name)._from_payload(payload)
