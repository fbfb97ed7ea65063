"""Replacing a file in one step."""

import os
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from steinbound._saved.atomic import write_atomically


@pytest.mark.slow
def test_no_draft_outlives_the_next_save(tmp_path):
    killed = "import os; from steinbound._saved.atomic import write_atomically as save\n"
    killed += "os.replace = lambda *_: os.kill(os.getpid(), 9); save('a', b'lost')"
    subprocess.run([sys.executable, "-c", killed], cwd=tmp_path)
    assert len(os.listdir(tmp_path)) == 1
    write_atomically(tmp_path / "a", b"kept")
    assert [(path.name, path.read_bytes()) for path in tmp_path.iterdir()] == [("a", b"kept")]


def test_savers_of_one_file_take_turns(tmp_path):
    def save(byte):
        write_atomically(tmp_path / "a", bytes([byte]) * 100_000)
        content = (tmp_path / "a").read_bytes()
        return len(content), len(set(content))

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(save, range(40))) == {(100_000, 1)}
    assert os.listdir(tmp_path) == ["a"]


def test_the_file_and_then_its_folder_are_synced(tmp_path, monkeypatch):
    synced = []
    monkeypatch.setattr(os, "fsync", lambda fd: synced.append(stat.S_IFMT(os.fstat(fd).st_mode)))
    write_atomically(tmp_path / "a", b"")
    assert synced == [stat.S_IFREG, stat.S_IFDIR]
