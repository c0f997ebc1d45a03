"""reference() against jeffreys() on the same model: CPU time, each with every cache emptied."""

import gc
from collections.abc import Callable
from statistics import median
from time import process_time

import jeffsym as js

RUNS = 3
R, P = "real", "positive"
BIVARIATE = (
    "-log(s t) - log(1 - r^2)/2"
    " - ((x - m)^2/s^2 - 2 r (x - m) (y - n)/(s t) + (y - n)^2/t^2)/(2 (1 - r^2))"
)
PAIRS = "a ~ Normal(m, s); b ~ Normal(m, s); c ~ Normal(n, s); d ~ Normal(n, s)"
CELLS = {"a": "p", "b": "q", "c": "r", "d": "1 - p - q - r"}
# Each model's keywords. The order of importance is that of `params`.
MODELS = {
    "normal": {"loglik": "x ~ Normal(m, s)", "params": ["m", "s"]},
    "standardized mean": {"loglik": "x ~ Normal(d s, s)", "params": {"d": R, "s": P}},
    "gamma": {"loglik": "x ~ Gamma(shape=a, rate=b)", "params": ["a", "b"]},
    "Weibull": {"loglik": "x ~ Weibull(shape=k, scale=s)", "params": ["k", "s"]},
    "Student's t": {"loglik": "x ~ StudentT(nu, m, s)", "params": ["nu", "m", "s"]},
    "rate ratio": {"loglik": "x ~ Poisson(r l); y ~ Poisson(l)", "params": {"r": P, "l": P}},
    "background": {"loglik": "x ~ Poisson(s + b); y ~ Poisson(b)", "params": {"s": P, "b": P}},
    "ratio of means": {
        "loglik": "x ~ Normal(t m, s); y ~ Normal(m, s)",
        "params": {"t": R, "m": R, "s": P},
    },
    "Neyman-Scott": {"loglik": PAIRS, "params": ["s", "m", "n"]},
    "four cells": {
        "cells": CELLS,
        "params": {"p": "(0, 1)", "q": "(0, 1 - p)", "r": "(0, 1 - p - q)"},
    },
    "correlation": {
        "loglik": BIVARIATE,
        "data": {"x": R, "y": R},
        "params": {"r": "(-1, 1)", "s": P, "t": P, "m": R, "n": R},
    },
}


def seconds(keywords: dict, derive: Callable[[js.Model], object]) -> float:
    for cached in gc.get_objects():
        if type(cached).__name__ == "_lru_cache_wrapper":
            cached.cache_clear()
    model = js.Model(**keywords)
    start = process_time()
    derive(model)
    return process_time() - start


def reference(model: js.Model) -> js.Density:
    return model.reference(*model.declared.params)


if __name__ == "__main__":
    ratios = []
    for name, keywords in MODELS.items():
        reference(js.Model(**keywords))  # Imports are not timed.
        joint, ordered = (
            median(seconds(keywords, derive) for _ in range(RUNS))
            for derive in (js.Model.jeffreys, reference)
        )
        ratios.append(ordered / joint)
        print(f"{name:18} {joint * 1000:7.1f} ms {ordered * 1000:7.1f} ms {ratios[-1]:5.2f} ×")
    print(f"median {median(ratios):.2f} ×, worst {max(ratios):.2f} ×")
