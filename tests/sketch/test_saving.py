import copy
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pytest

import steinbound as sb
from steinbound._saved.envelope import pack, unpack
from tests.sketch.twin import CAPACITY, assert_holds


def test_a_full_sketch_saves_in_under_a_mebibyte_and_carries_on(rng, tmp_path):
    x, path = rng.normal(size=100_000), tmp_path / "sketch"
    sketch = sb.Sketch().update(x[:CAPACITY])
    sketch.save(path)
    assert path.stat().st_size < 2**20
    for twin in (sb.load(path), copy.copy(sketch), pickle.loads(pickle.dumps(sketch))):
        assert_holds(twin.update(x[CAPACITY:]), x)
    assert sketch.n == CAPACITY


def test_a_version_1_file_opens_whole():
    # 40,000 consecutive floats, so that there are cells, and as many again of the other sign.
    x = np.outer([1, -1], 1 + np.arange(40_000) * 2.0**-52).ravel()
    with zipfile.ZipFile(Path(__file__).with_name("version_1.zip")) as archive:
        saved = archive.read("version_1.sketch")
    assert_holds(sb.Sketch.from_bytes(saved), x, np.repeat([0.5, 3], 40_000))


@pytest.mark.parametrize("weights", [None, [1e-3, 2, 3, 4]])
@pytest.mark.parametrize("shift", [0, 30])
def test_a_damaged_payload_is_refused_or_gives_a_sound_sketch(rng, weights, shift):
    payload = bytearray(unpack(sb.Sketch().update([-2, 0, 1, 3], weights).to_bytes())[1])
    payload[24] = shift
    refused = 0
    for trial in range(600):
        damaged = payload.copy()
        for place in rng.integers(len(payload), size=rng.integers(1, 3)):
            damaged[place] = rng.choice([0, 1, 0x7F, 0x80, 0xFF, rng.integers(256)])
        try:
            sketch = sb.Sketch.from_bytes(pack(b"SKCH", bytes(damaged)))
        except ValueError:
            refused += 1
            continue
        assert unpack(sketch.to_bytes())[1] == damaged
        distance = (sketch.wasserstein, sketch.bounded_wasserstein, sketch.kolmogorov)[trial % 3]
        found = distance([0.5, 2])
        assert 0 <= found.lower <= found.value <= found.upper
        sb.Sketch.from_bytes(sketch.update([5]).merge(sketch).to_bytes())
    assert refused > 100
    for length in range(len(payload)):
        with pytest.raises(ValueError, match="ends before"):
            sb.Sketch.from_bytes(pack(b"SKCH", bytes(payload[:length])))
