"""Streams that between them reach every rule of the watch."""

from functools import cache

import numpy as np


@cache
def streams():
    rng = np.random.default_rng(14)
    normal, join = rng.standard_normal, np.concatenate
    season = 10 * np.sin(np.arange(4000) * 2 * np.pi / 288) + 0.3 * normal(4000)
    smooth = np.convolve(normal(5019), 0.8 ** np.arange(20), "valid")
    return {
        "steps": join([normal(700), normal(300) + 3, normal(1500), normal(4700) * 2, normal(900)]),
        "small steps": join([normal(5000), normal(3000) + 0.5, normal(5000) + 0.25]),
        "counts": join([rng.poisson(3, 2500), rng.poisson(4, 1500)]),
        "events": join([rng.random(4500) < 0.005, rng.random(1500) < 0.05]),
        "constants": np.repeat([2.5, 2.75, -1], 700),
        "outliers": join([normal(3000), normal(1000) - 8 * (rng.random(1000) < 0.1)]),
        "season": season + np.repeat([0, 0, 35, -30], 1000),
        "smooth": smooth * np.repeat([1, 1, 1, 0, 0], 1000),
        "slope": np.arange(9000) / 1500 + normal(9000),
        "smooth slope": np.arange(2000) / 200 + smooth[:2000],
        "steep slope": -np.arange(7000.0),
        "long season": np.arange(13_000) % 3000 / 300
        + normal(13_000)
        + np.repeat([0, 20], [12_500, 500]),
        "outages": normal(4000) - np.repeat([0, 9, 0, 5, 0], [1500, 30, 1200, 100, 1170]),
        "frozen": join([season[:2500], np.full(90, season[2500]), season[2590:]]),
        "days": 10 * np.sin(np.arange(18_000) * 2 * np.pi / 1440)
        + normal(18_000)
        + np.repeat([0, 30, 0], [11_000, 4000, 3000]),
        "shifts": 8 * (np.arange(16_000) % 2016 < 700)
        + normal(16_000)
        - np.repeat([0, 8, 0], [12_300, 200, 3500]),
    }
