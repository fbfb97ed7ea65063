"""The memory of `bounded_wasserstein` against a law: a table in docs/bounded.md. Linux only.

python -m benchmarks.bounded_memory
"""

import ctypes
import multiprocessing
import re
from pathlib import Path

from scipy import stats

import steinbound as sb

N, TARGET = 10**5, 200
LAWS = {
    "norm(5e4, 2e4)": stats.norm(5e4, 2e4),
    "lognorm(1, scale=200)": stats.lognorm(1, scale=200),
    "t(3)": stats.t(3),
    "poisson(1e9)": stats.poisson(1e9),
    "geom(1e-5)": stats.geom(1e-5),
    "nbinom(5, 1e-5)": stats.nbinom(5, 1e-5),
    "randint(0, 10**7)": stats.randint(0, 10**7),
}


def status(key):
    return 1024 * int(re.search(rf"{key}:\s*(\d+)", Path("/proc/self/status").read_text())[1])


def measure(name):
    """The rise in the peak of resident memory, once the code is loaded."""
    law = LAWS[name]
    x = law.rvs(N, random_state=0).astype(float)
    sb.bounded_wasserstein(x[:3], stats.geom(1e-4) if hasattr(law, "pmf") else law)
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    before = status("VmRSS")
    sb.bounded_wasserstein(x, law)
    each = (status("VmHWM") - before) / N
    print(f"{name:24}{each:5.0f} bytes a point" + f", over {TARGET}" * (each > TARGET))


if __name__ == "__main__":
    for name in LAWS:
        process = multiprocessing.get_context("fork").Process(target=measure, args=(name,))
        process.start()
        process.join()
