import copy
import os
import pickle
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest

import steinbound as sb
from tests.saving.objects import NAMES, fed, figures, values
from tests.stream.kinds import KINDS
from tests.stream.twin import assert_same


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


def file_of(name, version):
    return Path(__file__).parent / f"version-{version}/{name.replace(',', '').replace(' ', '-')}.sb"


@pytest.mark.parametrize(
    ("name", "version"),
    [(name, v) for name in NAMES for v in (1, 2) if name in KINDS or file_of(name, v).exists()],
)
def test_released_files_open_and_go_on(name, version):
    """Never write these files again. The sketch's are beside its own tests."""
    saved = sb.load(file_of(name, version))
    assert figures(saved) == pytest.approx(figures(fed(name, 0, 4200)), abs=1e-9)
    resumed = fed(name, 4200, 9000, saved)
    assert figures(resumed) == pytest.approx(figures(fed(name, 0, 9000)), abs=1e-9)


@pytest.mark.parametrize("name", KINDS)
@pytest.mark.parametrize("version", [1, 2])
def test_a_short_stream_has_its_whole_profile(name, version):
    resumed = fed(name, 4200, 9000, sb.load(file_of(name, version)))
    (ours, _), (fresh, _) = (m._core.profile(False) for m in (resumed, fed(name, 0, 9000)))
    np.testing.assert_allclose(ours, fresh, rtol=1e-12, atol=1e-12)


def test_what_is_observed_after_a_version_1_file_is_of_one_range_or_says_so(rng):
    later = 3 * rng.normal(size=9000)
    saved = sb.load(file_of("stationary 9000", 1)).update(later)
    assert saved.observed_std == pytest.approx(np.r_[values(9000), later].std(ddof=1))
    saved = sb.load(file_of("known 9000", 1)).update(later)
    assert any(f.endswith("(claimed 1) from value 8,705 on.") for f in saved.test(0).findings)


def test_a_long_version_1_monitor_says_what_its_profile_covers(rng):
    saved, x = sb.load(file_of("known 9000", 1)), values(9000)
    assert saved.observed_mean == pytest.approx(x.mean(), abs=1e-14)
    assert saved.observed_std == pytest.approx(x[8704:].std(ddof=1))
    later = np.r_[rng.normal(size=15_000), np.zeros(5000)]
    saved = sb.Monitor.from_bytes(saved.update(later[:7]).to_bytes()).update(later[7:])
    assert_same(saved, sb.asclt([x, later], mean=0, std=1))
    verdict = saved.test(0)
    assert verdict.covers == (8704, 29_000)
    assert "The profile covers values 8,705 to 29,000" in str(verdict)
    assert "stuck at 0 from about value 24,000" in verdict.findings[0]
    assert saved.test(anytime=True).covers == (8704, 29_000)


def test_version_1_monitors_keep_what_they_could_tell():
    x = values(20_000)
    stationary = sb.load(file_of("stationary 9000", 1))
    fresh = sb.Monitor.stationary().update(x[:9000])
    assert stationary.effective_sample_size == pytest.approx(fresh.effective_sample_size, rel=0.7)
    # So far below its mean, a product reads the sum that version 1 kept in another unit.
    product = sb.load(file_of("product 9000", 1)).update(x[9000:] + 2)
    assert product.peak == pytest.approx(sb.Monitor.product(1000).update(x + 2).peak, rel=1e-12)


def test_state_stays_under_a_mebibyte(rng):
    """Values that grow and change sign fill the whole grid."""
    monitor = sb.Monitor(mean=0, std=1).update([1e12, -2e12, 1e12])
    monitor.update(rng.standard_cauchy(2**22) ** 3)
    assert len(monitor.to_bytes()) < 150_000  # the cells, the head and the profile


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
        raise OSError(28, "no space left")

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
