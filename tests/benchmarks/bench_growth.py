"""The Jeffreys prior at a size and at ten times it: python tests/benchmarks/bench_growth.py

Each run declares the model, derives its prior and evaluates the log prior once.
"""

import resource
from functools import partial

import numpy as np
from harness import isolated

import jeffsym as js


def multinomial(cells):
    shares = [f"p{k}" for k in range(1, cells)]
    counts = ", ".join(f"x{k}" for k in range(cells))
    params = {p: f"(0, {' - '.join(['1', *shares[:k]])})" for k, p in enumerate(shares)}
    statement = f"({counts}) ~ Multinomial(n, ({', '.join(shares)}, 1 - {' - '.join(shares)}))"
    return js.Model(statement, params=params).jeffreys().log_at(dict.fromkeys(shares, f"1/{cells}"))


def logistic(rows):
    columns = {f"x{k}": np.random.default_rng(k).normal(size=rows) for k in range(1, 5)}
    point = {f"b{k}": k / 10 for k in range(5)}
    model = js.Model(
        "y ~ Bernoulli(expit(b0 + b1 x1 + b2 x2 + b3 x3 + b4 x4))",
        params=dict.fromkeys(point, "real"),
        constants=dict.fromkeys(columns, "real"),
    )
    return model.design(columns).jeffreys().log_at(point)


def megabytes(_):
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def main():
    multinomial(3), logistic(10)  # Imports.
    for work, size in ((multinomial, 5), (logistic, 1000)):
        small, large = (isolated(partial(work, n), 120, megabytes) for n in (size, 10 * size))
        print(
            f"{work.__name__}: {small.seconds:.2f} s at {size}, {large.seconds:.2f} s at "
            f"{10 * size}: {large.seconds / small.seconds:.1f} times; {large.value:.0f} MB"
        )


if __name__ == "__main__":
    main()
