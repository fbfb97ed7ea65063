"""Imports of optional packages."""

from importlib import import_module
from typing import Any


class MissingExtraError(ImportError):
    """A feature needs a package from one of steinbound's extras."""


def require(module: str, extra: str) -> Any:
    """Import `module`, or say in one line which extra provides it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"this needs {error.name or module}: install steinbound's '{extra}' extra, "
            f'with pip install ".[{extra}]" in its source folder'
        ) from error
