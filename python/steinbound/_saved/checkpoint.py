"""What --checkpoint saves: a monitor or a watch, and how far it has read in what."""

import json
import struct
from dataclasses import dataclass
from typing import Any, Self

from steinbound._saved.envelope import pack, unpack
from steinbound._saved.load import from_bytes

_KIND = b"CKPT"
_LENGTH = struct.Struct("<I")


@dataclass(frozen=True)
class Checkpoint:
    state: Any
    #: The command's record of its input; docs/formats/checkpoint.md lists the keys.
    progress: dict[str, Any]

    def to_bytes(self) -> bytes:
        record = json.dumps(self.progress, allow_nan=False).encode()
        return pack(_KIND, _LENGTH.pack(len(record)) + record + self.state.to_bytes())

    @classmethod
    def from_bytes(cls, saved: bytes) -> Self:
        kind, payload = unpack(saved)
        if kind != _KIND:
            raise ValueError("it was saved from Python, and does not say what input it has read")
        record, state = _parts(payload)
        try:
            progress = json.loads(record)
        except (ValueError, RecursionError):
            progress = None
        if not isinstance(progress, dict):
            raise ValueError("the file is damaged: its record of the input cannot be read")
        if "taken" not in progress and hasattr(state, "settings"):  # Version 1 has only monitors.
            progress |= {"taken": state.n, "settings": state.settings._asdict()}
        return cls(state, progress)

    @staticmethod
    def _from_payload(payload: bytes) -> Any:
        """For `sb.load`, a checkpoint is its monitor or watch."""
        return _parts(payload)[1]


def _parts(payload: bytes) -> tuple[bytes, Any]:
    end = _LENGTH.size + int.from_bytes(payload[: _LENGTH.size], "little")
    if end >= len(payload) or unpack(payload[end:])[0] == _KIND:
        raise ValueError("the file is damaged: it holds no monitor")
    return payload[_LENGTH.size : end], from_bytes(payload[end:])
