"""Print the coefficients in cpp/stein/mills.hpp: `python tools/fit_mills.py`, with mpmath.

R(t) = 1 / M(t) - t, where M is Mills' ratio, falls like 1 / t. It is fitted on [0, ∞) by A / B, of
degrees 9 and 10, in relative error, by linear least squares reweighted with the last denominator.
"""

import mpmath as mp

DEGREE = 10
NODES = 160


def excess(t: mp.mpf) -> mp.mpf:
    return mp.npdf(t) / mp.ncdf(-t) - t


def horner(coefficients: list[mp.mpf], t: mp.mpf) -> mp.mpf:
    return mp.fsum(c * t**power for power, c in enumerate(coefficients))


def main() -> None:
    mp.mp.dps = 80
    ts = [4 * mp.tan(mp.pi * (i + 0.5) / (2 * NODES)) ** 2 for i in range(NODES)]
    values = [excess(t) for t in ts]
    below = [mp.binomial(DEGREE, power) * 3 ** (DEGREE - power) for power in range(DEGREE + 1)]
    for _ in range(4):
        # Both leading coefficients are 1, which makes the fit exact as t grows.
        rows, targets = [], []
        for t, value in zip(ts, values, strict=True):
            weight = 1 / (value * horner(below, t))
            powers = [weight * t**power for power in range(DEGREE + 1)]
            rows.append(powers[: DEGREE - 1] + [-value * power for power in powers[:DEGREE]])
            targets.append(value * powers[DEGREE] - powers[DEGREE - 1])
        design = mp.matrix(rows)
        fitted = list(mp.lu_solve(design.T * design, design.T * mp.matrix(targets)))
        above, below = [*fitted[: DEGREE - 1], 1], [*fitted[DEGREE - 1 :], 1]
    errors = [horner(above, t) / horner(below, t) / v - 1 for t, v in zip(ts, values, strict=True)]
    print("relative error", mp.nstr(max(map(abs, errors)), 2))
    for name, coefficients in (("kAbove", above), ("kBelow", below)):
        print(name, ", ".join(repr(float(c)) for c in reversed(coefficients)))


if __name__ == "__main__":
    main()
