"""Every law in scipy.stats, and new-style laws built from them, checked for nonsense.

    python -m benchmarks.laws_study [NAME ...]

For each law it checks that the median halves the mass, that the law's own quartiles lie at a
Kolmogorov distance of 1/4, and that the Wasserstein distance from a point left of the mass agrees
with SciPy's mean. It prints the laws that fail, and those whose CDF is rougher than 2e-13.
"""

import signal
import sys
import warnings

import numpy as np
from scipy import stats
from scipy.stats._distr_params import distcont, distdiscrete

import steinbound as sb
from steinbound._laws import as_law

SECONDS = 1.5
EXTREME = [
    *[("poisson", (mean,)) for mean in (1e-12, 1e7, 1e11, 1e14)],
    *[("gamma", (shape,)) for shape in (1e-3, 1e8, 1e12)],
    ("binom", (10**12, 0.3)),
    ("binom", (10**9, 1e-9)),
    ("nbinom", (1e9, 0.5)),
    ("geom", (1e-15,)),
    ("skellam", (1e6, 1e6)),
    ("beta", (1e9, 1e9)),
    ("beta", (0.01, 0.01)),
    ("t", (1e12,)),
    ("ncx2", (3, 1e8)),
    ("invgauss", (1e-4,)),
    ("skewnorm", (1e4,)),
    ("vonmises", (1e4,)),
    ("weibull_min", (500,)),
    ("truncnorm", (100, 101)),
    ("truncnorm", (-1e-9, 1e-9)),
    ("lognorm", (1e-9,)),
]


def laws():
    for name, shapes in [*distcont, *distdiscrete, *EXTREME]:
        if isinstance(name, str):
            yield f"{name}{tuple(shapes)}", getattr(stats, name)(*shapes)
    normal, gamma = stats.Normal(), stats.make_distribution(stats.gamma)
    for low, high in [(0, np.inf), (-1, 2), (10, 11), (-11, -10), (30, np.inf), (0, 1e-9)]:
        yield f"new truncate({low}, {high})", stats.truncate(normal, low, high)
    yield "new truncated gamma", stats.truncate(gamma(a=0.3), ub=5)
    yield "new moved truncation", 3 * stats.truncate(normal, 10, 11) - 7
    yield "new mixture", stats.Mixture([normal, normal + 1e4], weights=[0.3, 0.7])
    yield "new mixed truncation", stats.Mixture([stats.truncate(normal, lb=0), normal - 3])
    yield "new exp", stats.exp(normal)
    yield "new log", stats.log(gamma(a=2))
    yield "new abs", abs(normal + 1)
    yield "new square", normal**2
    yield "new order statistic", stats.order_statistic(normal, r=3, n=1000)
    for name, shapes in distcont[::4]:
        family = getattr(stats, name)
        keys = (family.shapes or "").replace(",", " ").split()
        if name not in ("levy_stable", "vonmises"):
            yield (
                f"new {name}",
                stats.make_distribution(family)(**dict(zip(keys, shapes, strict=True))),
            )


def faults(source):
    law = as_law(source)
    if not law.cdf_before(law.median) - 1e-6 <= 0.5 <= law.cdf(law.median) + 1e-6:
        yield f"median {law.median}"
    quartiles = law.quantile([0.25, 0.75])
    # A quartile within rounding of a pole is no quartile.
    if not law.discrete and not set(quartiles) & set(law.support):
        gap = sb.kolmogorov(quartiles, source)
        if not abs(gap - 0.25) < 1e-6:
            yield f"Kolmogorov {gap}"
    point = float(law.quantile(1e-3))
    found = float(sb.wasserstein([point], source)) - 2 * float(law.shortfall(point).value)
    with warnings.catch_warnings(action="ignore"):
        expected = float(source.mean()) - point
    if (
        np.isfinite(expected)
        and not abs(found - expected) <= 1e-6 * expected + 1e-15 * abs(point) + 1e-15
    ):
        yield f"mean less a point {found}, where SciPy has {expected}"
    if not law.cdf_error <= 2.0**-42:
        yield f"(allows {law.cdf_error:.0e} for its CDF)"


def out_of_time(*_):
    raise TimeoutError


def main():
    signal.signal(signal.SIGVTALRM, out_of_time)
    warnings.simplefilter("error")
    count = 0
    for name, source in laws():
        if sys.argv[1:] and not name.startswith(tuple(sys.argv[1:])):
            continue
        count, found = count + 1, []
        signal.setitimer(signal.ITIMER_VIRTUAL, SECONDS)
        try:
            found.extend(faults(source))
        except (ValueError, RuntimeWarning, TimeoutError) as error:
            found.append(repr(error))
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        if found:
            print(name, "; ".join(found), flush=True)
    print(count, "laws")


if __name__ == "__main__":
    main()
