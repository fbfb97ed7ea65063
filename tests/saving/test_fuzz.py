"""Damage behind a valid checksum is refused, or gives an object that answers or raises ValueError.

CI runs this under the sanitizers too. Set STEINBOUND_FUZZ_ROUNDS for a longer hunt.
"""

import contextlib
import os
import warnings

import numpy as np
import pytest

from steinbound._saved.envelope import pack, unpack
from tests.saving.objects import NAMES, fed, figures

ROUNDS = int(os.environ.get("STEINBOUND_FUZZ_ROUNDS", "300"))
FLOATS = [0.0, -0.0, -1.0, 5e-324, 1e-300, 1e289, 1e308, -1e308, np.inf, -np.inf, np.nan]
INTEGERS = [0, 1, 2, 511, 512, 4095, 4096, 4097, 2**31, 2**53, 2**63, 2**64 - 1]
WORDS = np.r_[np.array(FLOATS).view("<u8"), np.array(INTEGERS, "<u8")]


def mutated(payload, rng):
    words = np.frombuffer(payload, "<u8").copy()
    counts = np.flatnonzero((words > 0) & (words < 2**32))
    for _ in range(rng.integers(1, 4)):
        # Most words are values, so aim at the fields that give the rest its shape.
        place = rng.choice([rng.integers(40), rng.choice(counts), rng.integers(len(words))])
        place = min(place + rng.integers(2), len(words) - 1)
        flipped = words[place] ^ np.uint64(1 << int(rng.integers(64)))
        words[place] = rng.choice(WORDS) if rng.random() < 0.6 else flipped
    return words.tobytes()[: rng.integers(len(payload)) if rng.random() < 0.05 else None]


@pytest.mark.parametrize("name", NAMES)
def test_mutated_payloads(name, rng):
    opened = refused = 0
    for n in (70, 4700):
        original = fed(name, 0, n)
        kind, payload = unpack(original.to_bytes())
        for _ in range(ROUNDS // 2):
            try:
                loaded = type(original).from_bytes(pack(kind, mutated(payload, rng)))
            except ValueError:
                refused += 1
                continue
            opened += 1
            with contextlib.suppress(ValueError), warnings.catch_warnings(action="ignore"):
                repr(loaded)
                figures(fed(name, n, n + 600, loaded))
                loaded.to_bytes()
    assert opened > 0
    assert refused > 0
