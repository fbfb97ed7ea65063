"""See and choose the instruction set that the compiled kernels run on.

The newest one that the processor has is used, unless the environment variable ``STEINBOUND_SIMD``
names another when the core is first loaded.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from steinbound._core import simd as _simd

__all__ = ["active", "available", "use"]


def available() -> tuple[str, ...]:
    """The instruction sets that can run here, oldest first."""
    return tuple(_simd.available())


def active() -> str:
    """The instruction set in use: ``"sse2"``, ``"avx2"``, ``"avx512"`` or ``"neon"``."""
    return _simd.active()


@contextmanager
def use(name: str) -> Iterator[None]:
    """Run the kernels of the whole process on one instruction set, inside a ``with`` block."""
    before = active()
    _simd.activate(name)
    try:
        yield
    finally:
        _simd.activate(before)
