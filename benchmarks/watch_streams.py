"""Seeded streams for the study of the watch. Each is a function of a generator and a length."""

import numpy as np
from scipy.signal import lfilter


def normal(rng, n):
    return rng.standard_normal(n)


def autoregressive(coefficient):
    def make(rng, n):
        noise = rng.standard_normal(n + 2000) * np.sqrt(1 - coefficient**2)
        return lfilter([1], [1, -coefficient], noise)[2000:]

    return make


def seasonal(shape, period=None):
    """A season of any phase, from half to 30 times as strong as the noise."""

    def make(rng, n):
        length = period or rng.integers(2, 301)
        season = shape((np.arange(length) / length + rng.random()) % 1)
        return np.resize(season * np.exp(rng.uniform(np.log(0.5), np.log(30))), n) + normal(rng, n)

    return make


def bursty(rng, n):
    """Idle for 100 values at a time, on average, and then busy for 10."""
    spells = np.column_stack([rng.geometric(0.01, n // 50), rng.geometric(0.1, n // 50)]).ravel()
    return np.repeat(np.arange(len(spells)) % 2, spells)[:n] * rng.standard_exponential(n)


def sine(phase):
    return np.sin(2 * np.pi * phase)


INDEPENDENT = {
    "normal": normal,
    "lognormal": lambda rng, n: np.exp(normal(rng, n)),
    "Cauchy": lambda rng, n: np.tan(np.pi * rng.random(n)),
    "a die": lambda rng, n: rng.integers(1, 7, n),
    "events at 0.2%": lambda rng, n: rng.random(n) < 0.002,
    "95% zeros": lambda rng, n: np.maximum(rng.random(n) - 0.95, 0),
}

DEPENDENT = {
    **{f"AR(1) {c}": autoregressive(c) for c in (-0.9, 0.2, 0.4, 0.6, 0.8, 0.9)},
    "sine, period 300": seasonal(sine, 300),
    "sine, period 2 to 300": seasonal(sine),
    "square wave, period 300": seasonal(lambda phase: phase < 0.5, 300),
    "sawtooth, period 2 to 300": seasonal(lambda phase: phase),
    "pulse, period 2 to 300": seasonal(lambda phase: phase < 0.1),
    "exp of AR(1) 0.9": lambda rng, n: np.exp(autoregressive(0.9)(rng, n)),
    "bursts": bursty,
    "AR(1) 0.99": autoregressive(0.99),
    "sine, period 2,016": seasonal(sine, 2016),
}


def working_week(phase):
    return (1 - np.cos(14 * np.pi * phase)) * np.where(phase < 5 / 7, 1, 0.4)


#: A shape and its period.
LONG_SEASONS = {
    "sine, 1,440": (sine, 1440),
    "sine, 2,016": (sine, 2016),
    "sine, 10,080": (sine, 10_080),
    "square wave, 1,440": (lambda phase: phase < 0.4, 1440),
    "sawtooth, 3,000": (lambda phase: phase, 3000),
    "pulse of 43 in 1,440": (lambda phase: phase < 0.03, 1440),
    "working week, 336": (working_week, 336),
    "working week, 2,016": (working_week, 2016),
    "working week, 10,080": (working_week, 10_080),
}

#: The law before and the law after.
CHANGES = {
    "mean + 0.25 sd": (normal, lambda rng, n: normal(rng, n) + 0.25),
    "mean + 0.5 sd": (normal, lambda rng, n: normal(rng, n) + 0.5),
    "mean - 0.5 sd": (normal, lambda rng, n: normal(rng, n) - 0.5),
    "mean + 1 sd": (normal, lambda rng, n: normal(rng, n) + 1),
    "mean + 3 sd": (normal, lambda rng, n: normal(rng, n) + 3),
    "sd × 2": (normal, lambda rng, n: normal(rng, n) * 2),
    "sd × 0.5": (normal, lambda rng, n: normal(rng, n) / 2),
    "stuck at the mean": (normal, lambda rng, n: np.zeros(n)),
    "stuck at a random value": (normal, lambda rng, n: np.full(n, rng.standard_normal())),
    "normal to exponential": (normal, lambda rng, n: rng.standard_exponential(n) - 1),
    "lognormal × 1.5": (INDEPENDENT["lognormal"], lambda rng, n: 1.5 * np.exp(normal(rng, n))),
    "events from 0.2% to 1%": (INDEPENDENT["events at 0.2%"], lambda rng, n: rng.random(n) < 0.01),
    "AR(1) 0.6, mean + 1 sd": (DEPENDENT["AR(1) 0.6"], lambda r, n: autoregressive(0.6)(r, n) + 1),
    "AR(1) 0.9, mean + 2 sd": (DEPENDENT["AR(1) 0.9"], lambda r, n: autoregressive(0.9)(r, n) + 2),
}
