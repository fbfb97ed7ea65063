"""Names the scoreboard's rows that got slower, beyond noise, from one commit to another.

    pytest benchmarks --benchmark-quiet --benchmark-autosave     # on each of the two commits
    python -m benchmarks.slower OLD NEW

OLD and NEW are commits, or files that ``--benchmark-json`` wrote. The exit code is 1 if a row is
named.
"""

import argparse
import json
import statistics
import subprocess
from pathlib import Path

# A row's time moves by up to about this factor between two runs of the same code.
NOISE = 1.25

Times = dict[str, float]


def results(name: str) -> dict[str, Times]:
    """Each row's seconds: the least over a commit's saved runs, or those in a file."""
    if Path(name).is_file():
        files = [Path(name)]
    else:
        commit = subprocess.check_output(["git", "rev-parse", "--verify", name], text=True).strip()
        files = list(Path(".benchmarks").glob(f"*/*_{commit}_*.json"))
    if not files:
        raise SystemExit(f"{name} has no saved run; make one with --benchmark-autosave")
    rows: dict[str, Times] = {}
    for file in files:
        for row in json.loads(file.read_text())["benchmarks"]:
            best = rows.setdefault(row["fullname"], {})
            times = row["extra_info"].get("seconds") or {"ours": row["stats"]["min"]}
            for who, seconds in times.items():
                best[who] = min(seconds, best.get(who, seconds))
    return rows


def slowdown(old: Times, new: Times) -> float:
    """Our new time over our old, less what the row's peers show the machine to have lost."""
    peers = [new[who] / old[who] for who in old.keys() & new.keys() - {"ours"}]
    return new["ours"] / old["ours"] / max(statistics.median(peers or [1.0]), 1.0)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("old")
    parser.add_argument("new")
    args = parser.parse_args()
    old, new = results(args.old), results(args.new)
    factors = {row: slowdown(old[row], new[row]) for row in old.keys() & new.keys()}
    slower = sorted((row for row in factors if factors[row] > NOISE), key=factors.__getitem__)
    for row in reversed(slower):
        times = f"{old[row]['ours']:.3g} s to {new[row]['ours']:.3g} s"
        print(f"{factors[row]:5.2f} times as slow, {times}: {row}")
    print(
        f"{len(slower)} of {len(factors)} rows got slower; {len(old.keys() - new.keys())} are gone"
    )
    return bool(slower)


if __name__ == "__main__":
    raise SystemExit(main())
