"""False alarms, coverage and power of `compare`: the tables in docs/mathematics/compare.md.

python -m benchmarks.compare_study [--effort 1] [PART ...]

The parts are size, large, coverage, events, skewed, power, looks and sketch.
"""

import argparse
import zlib

import numpy as np
import pyarrow as pa
from scipy import integrate, stats

import steinbound as sb


def seeded(*words):
    return np.random.default_rng(zlib.crc32(repr(words).encode()))


def text(numbers):
    return pa.array(numbers).cast(pa.string())


def gaps(rng, x, share):
    return np.where(rng.random(x.size) < share, np.nan, x)


COLUMNS = {
    "normal": lambda rng, n: rng.standard_normal(n),
    "offset": lambda rng, n: 1.8e9 + rng.standard_normal(n),
    "uniform": lambda rng, n: rng.random(n, np.float32),
    "exponential": lambda rng, n: rng.standard_exponential(n),
    "lognormal": lambda rng, n: np.exp(rng.standard_normal(n)),
    "wide lognormal": lambda rng, n: np.exp(3 * rng.standard_normal(n)),
    "t(3)": lambda rng, n: rng.standard_t(3, n),
    "Cauchy": lambda rng, n: np.tan(np.pi * rng.random(n)),
    "Pareto(1.5)": lambda rng, n: rng.random(n) ** (-1 / 1.5),
    "counts": lambda rng, n: rng.geometric(0.3, n),
    "coin": lambda rng, n: rng.random(n) < 0.5,
    "10% events": lambda rng, n: rng.random(n) < 0.1,
    "2% events": lambda rng, n: rng.random(n) < 0.02,
    "0.1% events": lambda rng, n: rng.random(n) < 0.001,
    "mostly zero": lambda rng, n: rng.standard_exponential(n) * (rng.random(n) < 0.1),
    "constant": lambda rng, n: np.full(n, 7),
    "some infinite": lambda rng, n: np.where(rng.random(n) < 0.01, np.inf, rng.random(n)),
    "30% missing": lambda rng, n: gaps(rng, rng.standard_normal(n), 0.3),
    "98% missing": lambda rng, n: gaps(rng, rng.standard_normal(n), 0.98),
    "times": lambda rng, n: rng.integers(17 * 10**17, 18 * 10**17, n).view("M8[ns]"),
    "integer identifiers": lambda rng, n: rng.integers(2**63, size=n),
    "text identifiers": lambda rng, n: text(rng.integers(10**15, size=n)),
    "3 categories": lambda rng, n: text(rng.integers(3, size=n)),
    "1,000 categories": lambda rng, n: text(rng.integers(1000, size=n)),
    "Zipf categories": lambda rng, n: text((rng.random(n) ** -2).clip(max=1e15).astype(int)),
}


def mixed_table(rng, n):
    """Fifty columns: two of each kind."""
    return {f"{name} {copy}": draw(rng, n) for name, draw in COLUMNS.items() for copy in (1, 2)}


def false_alarms(n, m, reports, groups=0):
    rng, alarms = seeded(n, m, groups), np.zeros(2, int)
    for _ in range(reports):
        tables = [mixed_table(rng, size) for size in (n, m)]
        for table in tables if groups else ():
            table["group"] = rng.geometric(4 / groups, len(table["normal 1"])).clip(max=groups)
        by = "group" if groups else None
        sketch = sb.TableSketch(by=by).update(tables[0])
        alarms += [
            bool(sb.compare(reference, tables[1], tolerance=0, by=by).drifted)
            for reference in (tables[0], sketch)
        ]
    sizes = f"{n:,} and {m:,}" + f", in {groups} groups" * bool(groups)
    print(f"| {sizes} | {reports} | {alarms[0]} | {alarms[1]} |", flush=True)


def size(effort):
    print("| Rows | Reports | With any drift | The same, from sketches |")
    for n, m, reports in (
        (30, 30, 200),
        (200, 200, 200),
        (5000, 30, 100),
        (100, 5000, 100),
        (2000, 2000, 100),
    ):
        false_alarms(n, m, round(effort * reports))
    false_alarms(500, 500, round(effort * 30), groups=15)


def large(effort):
    for n, m, reports in ((10**5, 30, 20), (10**5, 10**5, 20), (10**6, 10**6, 4)):
        false_alarms(n, m, round(effort * reports))


LAWS = {
    "normal": stats.norm(),
    "uniform": stats.uniform(),
    "exponential": stats.expon(),
    "Poisson(3)": stats.poisson(3),
    "lognormal": stats.lognorm(1),
    "t(3)": stats.t(3),
    "Pareto(1.5)": stats.pareto(1.5),
    "2% events": stats.bernoulli(0.02),
}


def coverage(effort):
    """The second law is a + b X, so that the distance is E |a + (b - 1) X|."""
    changes = {"none": (0, 1), "shift 0.3": (0.3, 1), "shift 3": (3, 1), "scale 1.5": (0, 1.5)}
    print(f"| Law | Sizes | {' | '.join(changes)} |")
    for name, law in LAWS.items():
        for n, m in ((200, 200), (2000, 2000), (200, 2000)):
            runs, cells = round(effort * (400 if m == 200 else 200)), []
            for change, (a, b) in changes.items():
                rng = seeded(name, n, m, change)
                a *= min(law.std(), 3)
                truth = a or (b - 1) * _mean_size(law)
                us, vs = (law.rvs((runs, k), random_state=rng) for k in (n, m))
                found = [
                    sb.compare(u, a + b * v).rows[0].wasserstein
                    for u, v in zip(us, vs, strict=True)
                ]
                covered = np.mean(
                    [
                        each.low <= truth * (1 + 1e-12) and truth * (1 - 1e-12) <= each.high
                        for each in found
                    ]
                )
                wald = 1.96 * np.sqrt(us.var(1, ddof=1) / n + b * b * vs.var(1, ddof=1) / m)
                reach = np.mean([each.high - each.estimate for each in found])
                cells.append(f"{covered:.0%}, {reach / wald.mean():.2f}")
            print(f"| {name} | {n:,} and {m:,} | {' | '.join(cells)} |", flush=True)


def events(effort):
    """The worst chance of a miss with events of any rarity, summed over the counts of them."""
    print("| Level | Its share | Unchanged | Two or five times as frequent in the larger sample |")
    for level in (0.95, 0.999):
        worst = [
            max(
                _chance_of_a_miss(n, expected / n, min(ratio * expected / n, 0.5), level)
                for n in (200, 2000)
                for expected in (1, 3, 8, 20, 45, 70, 100, 200)
                for ratio in ratios
                if 2 * expected <= n
            )
            for ratios in ((1,), (2, 5))
        ]
        share = (1 - level) * 0.95 * 0.75
        print(f"| {level:.1%} | {share:.3%} | {worst[0]:.3%} | {worst[1]:.3%} |", flush=True)


def _chance_of_a_miss(n, p, q, level):
    """The larger sample has ten times the rows, and its count is taken at Gauss's nodes."""
    law, m, chance = stats.binom(n, p), 10 * n, 0
    counts = np.arange(law.ppf(1e-6), law.isf(1e-6) + 1)
    for z, weight in zip(*np.polynomial.hermite_e.hermegauss(5), strict=True):
        v = np.arange(m) < round(m * q + z * np.sqrt(m * q * (1 - q)))
        found = (sb.compare(np.arange(n) < k, v, confidence_level=level).rows[0] for k in counts)
        misses = [not row.wasserstein.low <= q - p <= row.wasserstein.high for row in found]
        chance += weight / np.sqrt(2 * np.pi) * law.pmf(counts) @ misses
    return chance


def skewed(effort):
    """False alarms of one column among fifty, between 200 and 2,000 rows."""
    runs = round(effort * 10_000)
    for name in ("exponential", "lognormal", "mostly zero"):
        rng, draw = seeded("skewed", name), COLUMNS[name]
        alarms = sum(
            bool(
                sb.compare(
                    draw(rng, 200), draw(rng, 2000), tolerance=0, confidence_level=0.999
                ).drifted
            )
            for _ in range(runs)
        )
        print(f"{name}: {alarms} false alarms in {runs:,}, at 99.9%", flush=True)


def _mean_size(law):
    if law.support()[0] >= 0:
        return law.mean()
    return 2 * integrate.quad(law.sf, 0, np.inf)[0]


def power(effort):
    rng, reports, found = seeded("power"), round(effort * 200), np.zeros(2, int)
    for _ in range(reports):
        reference, current = rng.standard_normal((2, 2000, 50))
        current[:, 7] += 0.3
        sides = (reference, sb.TableSketch().update(reference))
        found += [sb.compare(side, current).drifted == [7] for side in sides]
    print(f"That column alone drifted in {found[0]} of {reports}; from a sketch, in {found[1]}")


def looks(effort):
    rng, streams, alarms = seeded("looks"), round(effort * 100), np.zeros(2, int)
    for _ in range(streams):
        u, v = rng.standard_normal((2, 5000))
        sizes = np.geomspace(20, 5000, 60).astype(int)
        alarms += [
            any(sb.compare(u[:k], v[:k], tolerance=0, anytime=anytime).drifted for k in sizes)
            for anytime in (False, True)
        ]
    print(
        f"Of {streams} streams with 60 looks, {alarms[0]} gave an alarm; {alarms[1]} with anytime"
    )


def sketch(effort):
    """How far the ends of Wasserstein's interval move, in sd, when both sides are sketches."""
    draws = {
        f"N({mean}, 1)": lambda rng, n, mean=mean: mean + rng.standard_normal(n)
        for mean in (0, 1, 2, 3, 3.5, 4, 5, 100)
    }
    draws |= {name: COLUMNS[name] for name in ("lognormal", "mostly zero")}
    sizes = (10**5, 10**6, 10**7)
    print(f"| Column | {' | '.join(f'{n:,}' for n in sizes)} | The last, against itself |")
    for name, draw in draws.items():
        costs = []
        for n in sizes:
            u, v = (draw(seeded(name, n, side), n) for side in "uv")
            costs.append(_cost(u, v))
        print(f"| {name} | {' | '.join(costs)} | {_cost(u, u)} |", flush=True)


def _cost(u, v):
    exact = sb.compare(u, v).rows[0].wasserstein_sd
    rough = sb.compare(*(sb.TableSketch().update(x) for x in (u, v))).rows[0].wasserstein_sd
    return f"{max(rough.high - exact.high, exact.low - rough.low):.4f}"


if __name__ == "__main__":
    parts = {
        part.__name__: part
        for part in (size, large, coverage, events, skewed, power, looks, sketch)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--effort", type=float, default=1, help="multiplies the numbers of runs")
    parser.add_argument("parts", nargs="*", help="which of them to run, if not all")
    args = parser.parse_args()
    for part in args.parts or parts:
        parts[part](args.effort)
