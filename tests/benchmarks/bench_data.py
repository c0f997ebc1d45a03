"""What a posterior costs beside reading its data, and how that cost grows with the rows.

    python tests/benchmarks/bench_data.py

The reader is Polars, the fastest one in common use; pandas is shown beside it. Each figure is the
median of several runs, each on new data in one warm process. Times are seconds of CPU.
"""

import resource
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd
import polars as pl

import jeffsym as js

RUNS = 7
MILLION = 1_000_000
RANDOM = np.random.default_rng(5)
NORMAL = js.Model("x ~ Normal(mu, sigma)", params=["mu", "sigma"])
POISSON = js.Model("x ~ Poisson(rate)", params=["rate"])
WEIBULL = js.Model("x ~ Weibull(shape=k, scale=s)", params=["k", "s"])
SAMPLES = {
    "normal, 17 digits": (NORMAL, lambda: RANDOM.normal(50, 7, MILLION)),
    "normal, 3 decimals": (NORMAL, lambda: RANDOM.normal(50, 7, MILLION).round(3)),
    "Poisson": (POISSON, lambda: RANDOM.poisson(4.2, MILLION)),
}


def seconds(work, *arguments):
    start = time.process_time()
    work(*arguments)
    return time.process_time() - start


def medians(path, draw, *works, runs=RUNS):
    """The first run only warms up."""
    times = []
    for _ in range(runs + 1):
        pl.DataFrame({"x": draw()}).write_csv(path)
        times.append([seconds(work, path) for work in works])
    return [median(column) for column in zip(*times[1:], strict=True)]


def weibull_summary(path):
    posterior = WEIBULL.posterior(path)
    return posterior.mean("k"), posterior.interval("s", 0.95)


def main():
    holds = True
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "sample.csv"
        print(f"{'a million rows':20}{'posterior':>10}{'Polars':>9}{'pandas':>9}   ratios")
        for name, (model, draw) in SAMPLES.items():
            ours, polars, pandas = medians(path, draw, model.posterior, pl.read_csv, pd.read_csv)
            ratios = f"{ours / polars:.2f}, {ours / pandas:.2f}"
            print(f"{name:20}{ours:10.3f}{polars:9.3f}{pandas:9.3f}   {ratios}")
            holds &= ours <= 2 * polars
        (small,), (large,) = (
            medians(path, lambda n=n: 3 * RANDOM.weibull(1.5, n), weibull_summary, runs=3)
            for n in (1_000, 10_000)
        )
    print(f"Weibull mean and interval: {small:.2f} s at 1,000 rows, {large:.2f} s at 10,000")
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"peak memory: {megabytes:.0f} MB")
    return holds and large <= 10 * small and megabytes < 1024


if __name__ == "__main__":
    sys.exit(not main())
