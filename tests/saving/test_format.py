import copy
import os
import pickle
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest

import steinbound as sb
from tests.saving.objects import NAMES, fed, figures

VERSION_1 = Path(__file__).with_name("version-1")


def through_file(accumulator, folder):
    accumulator.save(folder / "saved")
    return sb.load(folder / "saved")


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(
    "duplicate",
    [
        through_file,
        lambda accumulator, _: pickle.loads(pickle.dumps(accumulator)),
        lambda accumulator, _: copy.copy(accumulator),
    ],
    ids=["file", "pickle", "copy"],
)
@pytest.mark.parametrize("n", [100, 5000])
def test_a_duplicate_goes_on_as_the_original(name, duplicate, n, tmp_path):
    original = fed(name, 0, n)
    resumed = fed(name, n, 20_000, duplicate(original, tmp_path))
    assert original.n == n
    assert figures(resumed) == figures(fed(name, n, 20_000, original))


@pytest.mark.parametrize("name", [name for name in NAMES if name != "sketch"])
def test_version_1_files_open_and_go_on(name):
    """Never write these files again. The sketch's is beside its own tests."""
    saved = sb.load(VERSION_1 / f"{name.replace(',', '').replace(' ', '-')}.sb")
    assert figures(saved) == pytest.approx(figures(fed(name, 0, 4200)), abs=1e-9)
    resumed = fed(name, 4200, 9000, saved)
    assert figures(resumed) == pytest.approx(figures(fed(name, 0, 9000)), abs=1e-9)


def test_state_stays_under_a_mebibyte(rng):
    """Values that grow and change sign fill the whole grid."""
    monitor = sb.Monitor(mean=0, std=1).update([1e12, -2e12, 1e12])
    monitor.update(rng.standard_cauchy(2**22) ** 3)
    assert len(monitor.to_bytes()) < 2**17


def resealed(saved):
    return saved[:-4] + struct.pack("<I", zlib.crc32(saved[:-4]))


@pytest.mark.parametrize(
    ("spoil", "match"),
    [
        (lambda saved: b"", "cut short"),
        (lambda saved: saved[:10], "cut short"),
        (lambda saved: saved[:-1], r"cut short: expected \d+ bytes, found"),
        (lambda saved: saved + b"\n", "damaged"),
        (lambda saved: saved[:500] + bytes([saved[500] ^ 1]) + saved[501:], "checksum"),
        (lambda saved: resealed(saved[:8] + b"\3" + saved[9:]), "version 3.*newer"),
        (lambda saved: resealed(saved[:12] + b"ABCD" + saved[16:]), "unknown kind"),
        (lambda saved: saved[:16] + b"\xff" * 8 + saved[24:], "cut short"),
        (lambda saved: pickle.dumps(print), "not a file that steinbound saved"),
    ],
)
def test_spoilt_files_are_refused(spoil, match, tmp_path):
    (tmp_path / "bad").write_bytes(spoil(fed("known", 0, 5000).to_bytes()))
    with pytest.raises(ValueError, match=f"cannot load .*bad.*{match}"):
        sb.load(tmp_path / "bad")


def test_a_failed_save_keeps_the_old_file(tmp_path, monkeypatch):
    def full(_):
        raise OSError("no space left")

    fed("known", 0, 10).save(tmp_path / "saved")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="no space"):
        fed("known", 0, 99).save(tmp_path / "saved")
    assert sb.load(tmp_path / "saved").n == 10
    assert os.listdir(tmp_path) == ["saved"]


def test_the_layout_is_as_documented():
    saved = sb.Monitor(mean=4.5, burn_in=7).update([1.0, 2.0]).to_bytes()
    assert saved[:24] == b"\x89STEINB\n\2\0\0\0MNTR" + struct.pack("<Q", len(saved) - 28)
    assert saved[24:96] == struct.pack("<5QdQQd", 3, *b"iid", 1, 4.5, 0, 7, 0.0)
    assert saved[-44:-4] == struct.pack("<Q2dQQ", 2, *np.array([1.0, 2.0]), 0, 0)
