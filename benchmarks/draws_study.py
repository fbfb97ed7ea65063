"""How often `sb.prior.from_draws` is both unflagged and wrong, over a grid of changes of prior.

    python -m benchmarks.draws_study [RUNS]

Runs alternate between 4 x 1,000 independent draws and 4 x 250 with an autocorrelation of 0.6, and
between priors given as laws and as arrays. A line gives its worst of three parameters.
The worst of hundreds of noisy shares is too high, so a cell above 8% gets five times more runs.
"""

import sys

import numpy as np

import steinbound as sb
from tests.prior import changes


def cell(rng, change, runs):
    """The share of runs in which the changed parameter has no flag, and the share that miss."""
    unflagged, missed = [], []
    for run in range(6 * runs):
        if run == runs and np.mean(missed, axis=0).max() <= 0.08:
            break
        draws = change.draws(rng, *[(0, (4, 1000)), (0.6, (4, 250))][run % 2])
        laws = change.old, change.new
        priors = ({"x": law} if run % 4 < 2 else law.logpdf(draws["x"]) for law in laws)
        table = sb.prior.from_draws(draws, *priors)
        unflagged.append(table.status[0].endswith("resolved"))
        missed.append(changes.misses(table, change.distances))
    return np.mean(unflagged), np.mean(missed, axis=0).max()


def main(runs=200):
    rng = np.random.default_rng(1)
    for kind, grid in (("narrower", changes.NARROWER), ("other", changes.OTHERS)):
        figures = []
        for model in changes.MODELS:
            for old, new in grid[changes.family(model)]:
                change = changes.Change(model, old, new)
                figures.append(cell(rng, change, runs))
                names = " to ".join(f"{law.dist.name}{law.args}" for law in (old, new))
                print(
                    f"{model:<20}{names:<50}W = {change.distances[0]:<8.3f}"
                    "{:>6.0%} unflagged{:>7.1%} miss".format(*figures[-1])
                )
        unflagged, missed = np.transpose(figures)
        print(
            f"{len(figures)} {kind} cells: {unflagged.mean():.1%} of runs are unflagged, and at "
            f"least {unflagged.min():.1%} in each; at most {missed.max():.1%} miss\n"
        )
    estimates = 0, 1, 2, 3, 4, 4.5, 5, 5.5, 6, 7
    print(f"Peaks: the percentage that miss, for estimates of {estimates} sd")
    for name, new in changes.PEAKS.items():
        for form in changes.FORMS:
            shares = (changes.peak_shares(new, form, c, rng, 2 * runs)[1] for c in estimates)
            print(f"{name:<16}{form:<10}", *(f"{100 * share:5.1f}" for share in shares))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
