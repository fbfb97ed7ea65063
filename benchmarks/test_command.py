"""The command from start to exit, beside scripts that only read the same cached column."""

import json
import subprocess
import sys

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyarrow import csv

from benchmarks.calls import PEAK, command, megabytes, peak_megabytes, python, script

ROWS = 10**7

# What a script needs to read the column x of FILE, and no more.
READERS = {
    "npy": "import numpy as np; np.load(FILE).sum()",
    "raw": "import numpy as np; np.fromfile(FILE).sum()",
    "csv": "from pyarrow import csv\n"
    "csv.read_csv(FILE, convert_options=csv.ConvertOptions(include_columns=['x']))",
    "parquet": "import pyarrow.parquet as pq; pq.ParquetFile(FILE).read(['x'])",
    "arrow": "import pyarrow as pa\n"
    "x = pa.ipc.IpcReadOptions(included_fields=[1])\n"
    "pa.ipc.open_file(pa.OSFile(FILE), options=x).read_all()",
}


def write_table(path, rows, shape="normal"):
    """A key, the column x and a second number, written a million rows at a time."""
    rng, size = np.random.default_rng(0), min(rows, 10**6)
    x = rng.standard_t(3, size).round(2) if shape == "ties" else rng.normal(size=size)
    missing = rng.random(size) < 0.04 if shape == "missing" else None
    table = pa.table({"key": np.arange(size), "x": pa.array(x, mask=missing), "y": x.round(3)})
    new = {"csv": csv.CSVWriter, "parquet": pq.ParquetWriter, "arrow": pa.ipc.new_file}
    sink = pa.output_stream(path)
    with sink, new[path.suffixes[0][1:]](sink, table.schema) as writer:
        for _ in range(rows // size):
            writer.write_table(table)


@pytest.fixture
def folder(tmp_path):
    """Emptied at once, since the files are large."""
    yield tmp_path
    for path in tmp_path.iterdir():
        path.unlink()


@pytest.mark.parametrize("code", ["import steinbound", "from steinbound import Monitor"])
def test_import(race, code):
    numpy = python("-c", "import numpy")
    race("import", f"`{code}`", 1, python("-c", code), read=numpy, targets={"read": 1 / 1.5})


@pytest.mark.parametrize(
    "words",
    [
        "asclt x.csv --column x",
        "watch x.csv --column x",
        "compare x.csv x.csv",
        "sketch x.csv -o x.sb",
        "distance x.csv x.csv --column x",
        "mle x.csv --column x --model normal_mean",
    ],
)
def test_start_up(race, folder, monkeypatch, words):
    monkeypatch.chdir(folder)
    write_table(path := folder / "x.csv", 1000)
    name = f"steinbound {words.split()[0]}"
    race(
        name,
        "csv, mostly start-up",
        1000,
        command(*words.split()),
        read=script(READERS["csv"], path),
    )


@pytest.mark.parametrize(
    ("suffix", "dtype", "n"),
    [
        ("npy", "float64", 100),
        ("npy", "float64", 10**6),
        ("npy", "float64", 125 * 10**6),
        ("npy", "float32", 10**8),
        ("raw", "float64", 10**8),
    ],
)
def test_arrays(race, folder, suffix, dtype, n):
    path = folder / f"x.{suffix}"
    x = np.resize(np.random.default_rng(0).normal(size=min(n, 10**7)).astype(dtype), n)
    np.save(path, x) if suffix == "npy" else x.tofile(path)
    words = ["asclt", path, *(["--dtype", dtype] if suffix == "raw" else [])]
    race(
        "steinbound asclt",
        f"{suffix}, {dtype}, in {peak_megabytes('-m', 'steinbound', *words):.0f} MB",
        n,
        command(*words),
        read=script(READERS[suffix], path),
        targets={"read": 1 / 1.5} if x.nbytes >= 1e9 else {},
    )


@pytest.mark.parametrize(
    ("suffix", "shape", "n"),
    [
        ("csv", "normal", 10**4),
        ("csv", "normal", ROWS),
        ("csv", "ties", ROWS),
        ("csv", "missing", ROWS),
        ("csv.gz", "ties", 10**6),
        ("parquet", "normal", ROWS),
        ("parquet", "ties", 10 * ROWS),
        ("parquet", "missing", ROWS),
        ("arrow", "normal", ROWS),
    ],
)
def test_tables(race, folder, suffix, shape, n):
    write_table(path := folder / f"x.{suffix}", n, shape)
    words = ["asclt", path, "--column", "x", "--nan-policy", "omit"]
    peak = peak_megabytes("-m", "steinbound", *words)
    race(
        "steinbound asclt",
        f"{suffix}, {shape}, in {peak:.0f} MB",
        n,
        command(*words),
        read=script(READERS[suffix.partition(".")[0]], path),
        targets={"read": 1 / 1.3} if n >= ROWS and suffix != "arrow" else {},
    )
    assert peak < 400


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
@pytest.mark.parametrize("words", ["watch", "sketch -o x.sb"])
def test_other_readers_of_a_column(race, folder, monkeypatch, words, suffix):
    monkeypatch.chdir(folder)
    write_table(path := folder / f"x.{suffix}", ROWS)
    ours = command(*words.split(), path, "--column", "x")
    race(f"steinbound {words.split()[0]}", suffix, ROWS, ours, read=script(READERS[suffix], path))


@pytest.mark.parametrize("n", [10**4, ROWS // 2])
def test_a_pipe_with_a_checkpoint(race, folder, n):
    write_table(path := folder / "x.csv", n)

    def piped(*words):
        def run():
            (folder / "run.sb").unlink(missing_ok=True)
            with subprocess.Popen(["cat", path], stdout=subprocess.PIPE) as cat:
                subprocess.check_output([sys.executable, *words], stdin=cat.stdout, cwd=folder)

        return run

    ours = piped("-m", "steinbound", "asclt", "-", "--column", "x", "--checkpoint", "run.sb")
    read = piped("-c", f"import sys; FILE = sys.stdin.buffer\n{READERS['csv']}")
    race("steinbound asclt", "csv from a pipe, with --checkpoint", n, ours, read=read)


@pytest.mark.parametrize("options", [[], ["--sketch"]], ids=["exact", "sketch"])
def test_distance(race, folder, options):
    rng, n = np.random.default_rng(0), 4 * 10**6
    paths = [folder / "u.npy", folder / "v.npy"]
    for path in paths:
        np.save(path, rng.lognormal(size=n))
    load = f"import numpy as np; u, v = map(np.load, {list(map(str, paths))})\n"
    race(
        "steinbound distance",
        " ".join(["Wasserstein, two npy", *options]),
        2 * n,
        command("distance", *paths, "--metric", "wasserstein", *options),
        {"NumPy": python("-c", load + "u.sort(); v.sort(); abs(u - v).mean()")},
        read=python("-c", load + "u.sum(), v.sum()"),
    )


def test_a_billion_values_through_a_pipe(benchmark):
    chunk = np.random.default_rng(0).normal(size=10**6)
    chunk = (chunk - chunk.mean()).tobytes()
    words = ["-c", PEAK, sys.executable, "-m", "steinbound", "asclt", "-", "--dtype=f8", "--json"]

    def run():
        with subprocess.Popen([sys.executable, *words], stdin=-1, stdout=-1) as process:
            for _ in range(1000):
                process.stdin.write(chunk)
            return process.communicate()[0].splitlines()

    found, peak = benchmark.pedantic(run)
    benchmark.extra_info.update(megabytes=megabytes(peak))
    assert json.loads(found)["n"] == 10**9
    assert megabytes(peak) < 200
