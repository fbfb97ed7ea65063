"""The envelope of every saved object, drawn in docs/formats/envelope.md."""

import struct
import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar, Self

from steinbound._saved.atomic import FilePath, write_atomically

#: What is written. Every earlier version is read too.
VERSION = 2
#: Above the largest object, an SGD monitor with the most coordinates.
MAX_BYTES = 1 << 29

MAGIC = b"\x89STEINB\n"
_HEADER = struct.Struct("<8sI4sQ")  # magic, version, kind, length of the payload
_CHECKSUM = struct.Struct("<I")


class Payload(bytes):
    """What an envelope held, with the format version that says how to read it."""

    version: int


def pack(kind: bytes, payload: bytes) -> bytes:
    """Wrap a payload with its kind, the format version and a checksum."""
    body = _HEADER.pack(MAGIC, VERSION, kind, len(payload)) + payload
    return body + _CHECKSUM.pack(zlib.crc32(body))


def unpack(saved: bytes) -> tuple[bytes, Payload]:
    """The kind and the payload, once the envelope has passed every check."""
    if not MAGIC.startswith(saved[: len(MAGIC)]):
        raise ValueError("this is not a file that steinbound saved")
    if len(saved) < _HEADER.size:
        raise ValueError(f"the file is cut short: it has only {len(saved)} bytes")
    _, version, kind, length = _HEADER.unpack_from(saved)
    if not 1 <= version <= VERSION:
        raise ValueError(
            f"the file has format version {version}, but this release reads 1 to {VERSION}; "
            "it is damaged or was saved by a newer steinbound"
        )
    end = _HEADER.size + length
    size = end + _CHECKSUM.size
    if len(saved) < size:
        raise ValueError(f"the file is cut short: expected {size} bytes, found {len(saved)}")
    if len(saved) > size:
        raise ValueError(f"the file is damaged: expected {size} bytes, found more")
    if _CHECKSUM.unpack_from(saved, end)[0] != zlib.crc32(saved[:end]):
        raise ValueError("the file is damaged: its checksum does not match")
    payload = Payload(memoryview(saved)[_HEADER.size : end])
    payload.version = version
    return kind, payload


def read_saved(path: FilePath) -> bytes:
    """A saved file's bytes, or just enough of any other file for `unpack` to refuse it."""
    with open(path, "rb") as file:
        header = file.read(_HEADER.size)
        if len(header) < _HEADER.size or not header.startswith(MAGIC):
            return header
        return header + file.read(min(_HEADER.unpack(header)[-1], MAX_BYTES) + _CHECKSUM.size + 1)


class Saveable(ABC):
    """Gives an accumulator `save`, pickle and `copy`, all through the one format."""

    #: Four bytes that name the class in a file. `load` lists the classes.
    _KIND: ClassVar[bytes]

    @abstractmethod
    def _payload(self) -> bytes: ...

    @classmethod
    @abstractmethod
    def _from_payload(cls, payload: Payload) -> Self:
        """Rebuild an object, raising ValueError for anything that `_payload` cannot have made."""

    def to_bytes(self) -> bytes:
        """What `save` writes."""
        return pack(self._KIND, self._payload())

    @classmethod
    def from_bytes(cls, saved: bytes) -> Self:
        """The object that `to_bytes` described. No code is run from `saved`."""
        kind, payload = unpack(saved)
        if kind != cls._KIND:
            raise ValueError(f"expected a saved object of kind {cls._KIND!r}, found {kind!r}")
        return cls._from_payload(payload)

    def save(self, path: FilePath) -> None:
        """Write to `path` atomically, readable by its owner alone. `sb.load` reads it back."""
        write_atomically(path, self.to_bytes())

    def __reduce__(self) -> tuple[Callable[[bytes], Any], tuple[bytes]]:
        return type(self).from_bytes, (self.to_bytes(),)
