"""How often `Monitor.test` rejects at the 5% level: the tables in the manual.

python -m benchmarks.calibration_study [--streams 500] [PART ...]

The parts are size, power, kinds, awkward, changes and polling.
"""

import argparse
import zlib
from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.signal import lfilter

import steinbound as sb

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


def is_rejected(monitor, rng, paths):
    """A stream that is refused a p-value is not."""
    try:
        return monitor.test(rng, paths=paths).rejected
    except ValueError as error:
        if "no p-value" not in str(error) and "no points" not in str(error):
            raise
        return False


def rejection_rate(stream: Stream, n: int, streams: int, paths: int = 199, seed: int = 0) -> float:
    rng = np.random.default_rng([seed, n])
    return sum(is_rejected(stream(rng, n), rng, paths) for _ in range(streams)) / streams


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


def drifting_forecasts(rng, n):
    """Calibrated forecasts of events that grow ever rarer."""
    chance = np.geomspace(0.5, 1e-4, n)
    errors = (rng.random(n) < chance) - chance
    return sb.Monitor.martingale().update(errors, variances=chance * (1 - chance))


def plain(values, monitor=sb.Monitor) -> Stream:
    return lambda rng, n: monitor().update(values(rng, n))


BOTH = CLAIMS["both given"]
# Sound streams that are short, or whose law is awkward. Each has the stream and its length.
AWKWARD = {
    **{
        f"{law}, {claim}, n = {n}": (iid(law, **CLAIMS[claim]), n)
        for law, claim, n in [
            ("normal", "both given", 10),
            ("normal", "neither", 30),
            ("±1", "both given", 30),
            ("exponential", "mean given", 30),
            ("lognormal", "both given", 100),
            ("lognormal", "mean given", 100),
            ("2% events", "both given", 200),
            ("0.2% events", "both given", 3000),
            ("0.2% events", "mean given", 3000),
        ]
    },
    "0.02% events, both given, n = 30,000": (
        plain(partial(events, chance=2e-4), partial(sb.Monitor, **BOTH)),
        30_000,
    ),
    "t(2.5), both given, n = 10,000": (
        plain(lambda rng, n: rng.standard_t(2.5, n) / np.sqrt(5), partial(sb.Monitor, **BOTH)),
        10_000,
    ),
    "Cauchy, neither, n = 3000": (plain(lambda rng, n: rng.standard_cauchy(n)), 3000),
    "stationary, AR(1) 0.6, n = 200": (filtered([0.6]), 200),
    "stationary, AR(1) 0.99, n = 10,000": (filtered([0.99]), 10_000),
    "stationary, AR(1) 0.9, 2% events, n = 3000": (filtered([0.9], law="2% events"), 3000),
    "martingale, lognormal, n = 100": (martingale(growing, "lognormal"), 100),
    "martingale, ever rarer events, n = 3000": (drifting_forecasts, 3000),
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


def spoilt(change, share=0.02):
    """Normal values, of which a run at a random place is changed."""

    def values(rng, n):
        x, length = rng.standard_normal(n), int(share * n)
        start = int(np.clip(rng.integers(-n // 10, n + n // 10), 0, n - length))  # Often at an end.
        x[start : start + length] = change(x[start : start + length])
        return x

    return values


def autoregression(coefficient):
    return lambda rng, n: lfilter(
        [np.sqrt(1 - coefficient**2)], [1, -coefficient], rng.normal(size=n)
    )


def wave(rng, n):
    """A sine of amplitude 0.3 in noise, with variance 1 in all."""
    phases = (
        2
        * np.pi
        * (np.arange(period := rng.choice([200, 256, 288, 365, 512])) / period + rng.random())
    )
    return np.resize(0.3 * np.sin(phases), n) + np.sqrt(0.955) * rng.standard_normal(n)


# Each has the values, and their number.
CHANGES = {
    "2% stuck at the last value": (spoilt(lambda x: x[0]), 10**6),
    "2% stuck at the mean": (spoilt(lambda x: 0), 10**6),
    "2% spread by 1.5": (spoilt(lambda x: 1.5 * x), 10**6),
    "2% shifted by 0.25 sd": (spoilt(lambda x: x + 0.25), 10**6),
    "2% of a short stream stuck": (spoilt(lambda x: x[0]), 10**3),
    "10% shifted by 1 sd": (spoilt(lambda x: x + 1, 0.1), 10**3),
    "autocorrelation 0.2": (autoregression(0.2), 10**5),
    "autocorrelation -0.2": (autoregression(-0.2), 10**5),
    "repeats every 200 to 500": (
        lambda rng, n: np.resize(rng.normal(size=rng.integers(200, 501)), n),
        10**5,
    ),
    "a sine of 0.3 sd and a period of 200 to 512": (wave, 10**5),
    **{
        f"sd × {factor}": (lambda rng, n, factor=factor: factor * rng.standard_normal(n), n)
        for factor, n in [(0.5, 10**3), (2, 10**3), (0.9, 10**5), (1.1, 10**5)]
    },
}
JUDGES = {
    "both given": lambda x: sb.asclt(x, mean=0, std=1),
    "neither": sb.asclt,
    "stationary": lambda x: sb.Monitor.stationary().update(x),
    "martingale": lambda x: sb.Monitor.martingale().update(x, variances=np.ones(len(x))),
}


def changes_table(streams):
    """Every monitor judges the same streams, since those take longest to make."""
    print(f"\n| Fault | n | {' | '.join(JUDGES)} |\n|{' --- |' * (len(JUDGES) + 2)}")
    for name, (values, n) in CHANGES.items():
        rng, rates = np.random.default_rng(zlib.crc32(name.encode())), np.zeros(len(JUDGES))
        for _ in range(streams):
            x = values(rng, n)
            rates += [is_rejected(judge(x), rng, 199) for judge in JUDGES.values()]
        cells = " | ".join(f"{rate:.0f}" for rate in 100 * rates / streams)
        print(f"| {name} | 1e{np.log10(n):.0f} | {cells} |", flush=True)


def is_ever_rejected(x, looks):
    """By the test that survives polling, at so many looks from the first value on."""
    monitor = sb.Monitor(mean=0, std=1)
    parts = np.split(x, np.unique(np.geomspace(1, len(x), looks).astype(int))[:-1])
    return any(monitor.update(part).test(anytime=True).rejected for part in parts)


def polling_table(streams):
    print("\n| Data | sound | mean off by 6 / √n |\n| --- | --- | --- |")
    for name, law in LAWS.items():
        rng, n = np.random.default_rng(zlib.crc32(name.encode())), 10**4
        sound = np.mean([is_ever_rejected(law(rng, n), 50) for _ in range(streams)])
        off = np.mean([is_ever_rejected(law(rng, n) + 0.06, 2) for _ in range(streams)])
        print(f"| {name} | {100 * sound:.1f} | {100 * off:.1f} |", flush=True)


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
    parser.add_argument(
        "parts", nargs="*", default=["size", "power", "kinds", "awkward", "changes", "polling"]
    )
    parser.add_argument("--streams", type=int, default=500, help="for each cell of a size table")
    options = parser.parse_args()
    streams, sizes = options.streams, {"n = 1e3": 10**3, "n = 1e5": 10**5}
    if "size" in options.parts:
        rows = {
            f"{law}, {label}": [(iid(law, **claim), n) for claim in CLAIMS.values()]
            for law in LAWS
            for label, n in sizes.items()
        }
        table("Data", list(CLAIMS), rows, streams, 199)
    if "power" in options.parts:
        rows = {name: [(stream, n) for n in sizes.values()] for name, stream in FAULTS.items()}
        table("Fault", list(sizes), rows, streams // 5, 199)
    if "awkward" in options.parts:
        table("Data", ["rejected"], {name: [cell] for name, cell in AWKWARD.items()}, streams, 199)
    if "changes" in options.parts:
        changes_table(streams // 5)
    if "polling" in options.parts:
        polling_table(streams // 2)
    if "kinds" in options.parts:
        rows = {name: [(stream, n) for n in sizes.values()] for name, stream in KINDS.items()}
        table("Monitor and data", list(sizes), rows, streams, 199)


if __name__ == "__main__":
    main()
