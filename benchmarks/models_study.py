"""The coverage of intervals for users' models, by simulation: python -m benchmarks.models_study

An interval covers at 95% if, under each of its limits, an estimate at least as far out as the one
observed has a chance of at most 2.5%. This prints the larger of the two chances.
"""

import time

import numpy as np

import steinbound as sb
from tests.mle.hard_models import CASES, simulated_tails

RUNS = {30: 20_000, 1000: 4000}


def main():
    rng = np.random.default_rng(0)
    print("| Model |", " | ".join(f"Miss, n = {n:,} | Width / Wald" for n in RUNS), "| Seconds |")
    for name, case in CASES.items():
        cells = []
        for n, runs in RUNS.items():
            x, start = case.draw(rng, case.theta, n), time.process_time()
            found = sb.mle.interval(x, case.model)
            seconds = time.process_time() - start
            wald = sb.mle.interval(x, case.model, method="wald")
            miss = max(simulated_tails(case, found, rng, runs))
            cells += [f"{miss:.1%}", f"{found.width / wald.width:.2f}"]
        print("|", " | ".join([name, *cells, f"{seconds:.2f}"]), "|", flush=True)


if __name__ == "__main__":
    main()
