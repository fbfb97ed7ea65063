"""Things to time: a process from start to exit, or one update for each value."""

import subprocess
import sys

# A child's peak memory starts from its parent's, so a small process stands between.
PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def python(*words):
    return lambda: subprocess.check_output([sys.executable, *map(str, words)])


def command(*words):
    return python("-m", "steinbound", *words)


def script(code, path):
    return python("-c", f"FILE = {str(path)!r}\n{code}")


def megabytes(peak):
    return int(peak) / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


def peak_megabytes(*words):
    return megabytes(python("-c", PEAK, sys.executable, *words)().split()[-1])


def one_by_one(make, values):
    def run():
        detector = make()
        for value in values:
            detector.update(value)

    return run
