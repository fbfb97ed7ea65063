"""How often `Monitor.test` rejects at the 5% level: the tables in docs/verdict.md.

python -m benchmarks.calibration_study [--streams 1000] [size] [power] [kinds]
"""

import argparse
import zlib
from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.signal import lfilter

import steinbound as sb

LEVEL = 0.05
Stream = Callable[[np.random.Generator, int], sb.Monitor]


def events(rng, n, chance):
    return ((rng.random(n) < chance) - chance) / np.sqrt(chance * (1 - chance))


# Each has mean 0 and variance 1.
LAWS = {
    "normal": lambda rng, n: rng.standard_normal(n),
    "±1": partial(events, chance=0.5),
    "exponential": lambda rng, n: rng.standard_exponential(n) - 1,
    "lognormal": lambda rng, n: (rng.lognormal(size=n) - np.e**0.5) / np.sqrt(np.e**2 - np.e),
    "t(3)": lambda rng, n: rng.standard_t(3, n) / np.sqrt(3),
    "2% events": partial(events, chance=0.02),
    "0.2% events": partial(events, chance=0.002),
}
CLAIMS = {
    "both given": {"mean": 0, "std": 1},
    "mean given": {"mean": 0},
    "std given": {"std": 1},
    "neither": {},
}


def rejection_rate(stream: Stream, n: int, streams: int, paths: int = 199, seed: int = 0) -> float:
    """The share of streams that are rejected. One that is refused a p-value is not."""
    rng = np.random.default_rng([seed, n])
    rejected = 0
    for _ in range(streams):
        monitor = stream(rng, n)
        try:
            rejected += monitor.test(rng, paths=paths).pvalue <= LEVEL
        except ValueError as error:
            if "are all equal" not in str(error) and "no points" not in str(error):
                raise
    return rejected / streams


def fed(monitor, law="normal", shift=0.0, scale=1.0) -> Stream:
    """A stream of i.i.d. values into `monitor()`, whose mean is `shift` / √n."""
    return lambda rng, n: monitor().update(scale * LAWS[law](rng, n) + shift / np.sqrt(n))


def iid(law="normal", shift=0.0, scale=1.0, **options) -> Stream:
    return fed(partial(sb.Monitor, **options), law, shift, scale)


def functional(kind, law="normal", shift=0.0) -> Stream:
    return fed(partial(sb.Monitor.functional, kind, mean=0, std=1), law, shift)


def filtered(ar=(), ma=(), law="normal", monitor=sb.Monitor.stationary, shift=0.0) -> Stream:
    """An ARMA stream, whose mean is `shift` long-run standard deviations / √n."""

    def stream(rng, n):
        x = lfilter([1, *ma], [1, *np.negative(ar)], LAWS[law](rng, n + 1000))[1000:]
        return monitor().update(x + shift * (1 + sum(ma)) / (1 - sum(ar)) / np.sqrt(n))

    return stream


def volatility(rng, n):
    """Standard deviations that wander, with a memory of about 20 steps."""
    return np.exp(lfilter([0.15], [1, -0.95], rng.standard_normal(n + 200))[200:])


def clustered(rng, n):
    return sb.Monitor.stationary().update(volatility(rng, n) * rng.standard_normal(n))


def two_states(rng, n):
    return sb.Monitor.stationary().update(np.cumsum(rng.random(n) < 0.1) % 2)


def martingale(spreads, law="normal", shift=0.0, burn_in=0) -> Stream:
    def stream(rng, n):
        std = spreads(rng, n)
        x = std * (LAWS[law](rng, n) + shift / np.sqrt(n))
        return sb.Monitor.martingale(burn_in=burn_in).update(x, variances=std**2)

    return stream


def forecasts(rng, n):
    """The errors of well-calibrated probabilities."""
    chance = rng.beta(1, 4, n)
    errors = (rng.random(n) < chance) - chance
    return sb.Monitor.martingale().update(errors, variances=chance * (1 - chance))


def feedback(rng, n):
    """A martingale whose variance is set by its own last term."""
    signs = rng.standard_normal(n + 1)
    std = np.where(signs[:-1] > 0, 2.0, 0.5)
    return sb.Monitor.martingale().update(std * signs[1:], variances=std**2)


def product(shape, shift=0.0) -> Stream:
    return lambda rng, n: sb.Monitor.product(shape).update(
        rng.gamma(shape, size=n) * (1 + shift / np.sqrt(shape * n))
    )


def growing(rng, n):
    return np.sqrt(np.arange(1, n + 1))


KINDS = {
    "i.i.d., burn_in=500": iid(mean=0, std=1, burn_in=500),
    "i.i.d., weight_exponent=0.5, exponential": iid("exponential", weight_exponent=0.5),
    "stationary, normal": filtered(),
    "stationary, AR(1) 0.6": filtered([0.6]),
    "stationary, AR(1) 0.6, mean given": filtered([0.6], monitor=lambda: sb.Monitor.stationary(0)),
    "stationary, AR(1) 0.9": filtered([0.9]),
    "stationary, AR(1) -0.6": filtered([-0.6]),
    "stationary, AR(1) 0.6, exponential": filtered([0.6], law="exponential"),
    "stationary, MA(1) -0.5": filtered(ma=[-0.5]),
    "stationary, two-state chain": two_states,
    "stationary, clustered volatility": clustered,
    "martingale, variance k": martingale(growing),
    "martingale, variance k, burn_in=500": martingale(growing, burn_in=500),
    "martingale, clustered volatility, t(3)": martingale(volatility, "t(3)"),
    "martingale, forecast errors": forecasts,
    "martingale, variance set by the last term": feedback,
    **{
        f"{kind}, {law}": functional(kind, law)
        for kind in ("maximum", "occupation", "area")
        for law in ("normal", "±1", "exponential")
    },
    "product, exponential": product(1),
    "product, Gamma(0.2)": product(0.2),
}
FAULTS = {
    "mean off by 4 / √n": iid(shift=4, mean=0, std=1),
    "mean off by 6 / √n": iid(shift=6, mean=0, std=1),
    "the same, std estimated": iid(shift=6, mean=0),
    "the same, ±1": iid("±1", shift=6, mean=0, std=1),
    "the same, exponential": iid("exponential", shift=6, mean=0, std=1),
    "the same, stationary AR(1) 0.6": filtered(
        [0.6], monitor=lambda: sb.Monitor.stationary(0), shift=6
    ),
    "the same, martingale of variance k": martingale(growing, shift=6),
    "the same, maximum": functional("maximum", shift=6),
    "the same, area": functional("area", shift=6),
    "the same, occupation": functional("occupation", shift=6),
    "the same, product": product(1, shift=6),
    "std twice that given": iid(scale=2, mean=0, std=1),
    "std half that given": iid(scale=0.5, mean=0, std=1),
    "AR(1) 0.6 in an i.i.d. monitor": filtered([0.6], monitor=sb.Monitor),
    "a random walk in a stationary monitor": lambda rng, n: sb.Monitor.stationary().update(
        np.cumsum(rng.standard_normal(n))
    ),
}


def table(title, columns, rows, streams, paths):
    """Print percentages, from `rows` that map a name to a (stream, n) for each column."""
    print(f"\n| {title} | {' | '.join(columns)} |\n|{' --- |' * (len(columns) + 1)}")
    for name, cells in rows.items():
        rates = [
            rejection_rate(*cell, streams, paths, zlib.crc32(f"{name}{column}".encode()))
            for column, cell in zip(columns, cells, strict=True)
        ]
        print(f"| {name} | {' | '.join(f'{100 * rate:.1f}' for rate in rates)} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["size", "power", "kinds"])
    parser.add_argument("--streams", type=int, default=1000, help="for each cell of a size table")
    options = parser.parse_args()
    streams, sizes = options.streams, {"n = 1e3": 10**3, "n = 1e5": 10**5}
    if "size" in options.parts:
        rows = {
            f"{law}, {label}": [(iid(law, **claim), n) for claim in CLAIMS.values()]
            for law in LAWS
            for label, n in sizes.items()
        }
        normal = {name: rows.pop(name) for name in list(rows) if name.startswith("normal")}
        table("Data", list(CLAIMS), normal, 4 * streams, 199)
        table("Data", list(CLAIMS), rows, streams, 199)
    if "power" in options.parts:
        longer = sizes | {"n = 1e6": 10**6}
        rows = {name: [(stream, n) for n in longer.values()] for name, stream in FAULTS.items()}
        table("Fault", list(longer), rows, streams // 5, 999)
    if "kinds" in options.parts:
        rows = {name: [(stream, n) for n in sizes.values()] for name, stream in KINDS.items()}
        table("Monitor and data", list(sizes), rows, streams, 199)


if __name__ == "__main__":
    main()
