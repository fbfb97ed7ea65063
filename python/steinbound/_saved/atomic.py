"""Replacing a file in one step."""

import os
from pathlib import Path
from typing import TypeAlias

FilePath: TypeAlias = str | os.PathLike[str]


def write_atomically(path: FilePath, content: bytes) -> None:
    """Leave either the old file or the whole new one at `path`, whenever the process dies."""
    import tempfile  # Costs as much to import as the rest of the package.

    target = Path(path).resolve()
    if target.exists() and not target.is_file():
        raise ValueError(f"cannot save to {os.fspath(path)!r}: it is not a regular file")
    descriptor, draft = tempfile.mkstemp(dir=target.parent, prefix=".steinbound-")
    try:
        with open(descriptor, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(descriptor)
        os.replace(draft, target)
    finally:
        Path(draft).unlink(missing_ok=True)
