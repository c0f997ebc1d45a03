"""A full summary of one- and two-parameter posteriors, beside PyMC's default compile and sample.

    python tests/benchmarks/bench_posterior.py [NAME...]

Each side starts from the data, and ends with the mean, sd, median and 95% interval of every
parameter. Imports are off the clock. PyMC's compiled code is cached on disk, so a second run
shows it at its best; PYTENSOR_FLAGS=base_compiledir=NEW_FOLDER shows a first use. Both sides are
timed by the wall clock, since PyMC works in other processes. The error is the worst over the
table, in units of the parameter's sd, against a dense grid of densities from SciPy.
"""

import logging
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from harness import compare, isolated
from scipy import interpolate, special, stats

import jeffsym as js

LEVELS = (0.025, 0.5, 0.975)
HOURS = np.array([3, 5, 7, 18, 43, 85, 91, 98, 100, 130, 230, 487])
HEIGHTS = np.array([49, -67, 8, 16, 6, 23, 28, 41, 14, 29, 56, 24, 75, 60, -48])
DOSES, DEATHS = np.array([-0.86, -0.3, -0.05, 0.73]), np.array([0, 1, 3, 5])


@dataclass(frozen=True)
class Case:
    posterior: Callable
    pymc: Callable
    log_density: Callable
    """Of the parameters, in the order of `ranges`."""
    ranges: dict
    """Where the grid lies. It is even in the logarithm of a positive parameter."""


def posterior(statement, params, observed, prior="jeffreys", **options):
    return lambda: js.Model(statement, params=params, **options).posterior(observed, prior)


def scale(name, power=1):
    value = pm.HalfFlat(name)
    pm.Potential(f"prior_{name}", -power * pt.log(value))
    return value


def pymc_gamma():
    shape = pm.HalfFlat("a")
    pm.Potential("prior", pt.log(shape * pt.tri_gamma(shape) - 1) / 2)
    pm.Gamma("x", alpha=shape, beta=scale("b"), observed=HOURS)


def summed(log_density, values):
    return sum(map(log_density, values))


CASES = {
    "binomial": Case(
        posterior("y ~ Binomial(n, p)", ["p"], {"y": 6, "n": 20}),
        lambda: pm.Binomial("y", 20, pm.Beta("p", 0.5, 0.5), observed=6),
        lambda p: stats.beta.logpdf(p, 6.5, 14.5),
        {"p": (1e-4, 0.999)},
    ),
    "poisson": Case(
        posterior("y ~ Poisson(rate)", ["rate"], {"y": [3, 0, 7, 2]}),
        lambda: pm.Poisson("y", scale("rate", 0.5), observed=[3, 0, 7, 2]),
        lambda rate: stats.gamma.logpdf(rate, 12.5, scale=1 / 4),
        {"rate": (0.01, 40)},
    ),
    "cauchy-location": Case(
        posterior("x ~ Cauchy(mu, 20)", ["mu"], {"x": HEIGHTS}),
        lambda: pm.Cauchy("x", pm.Flat("mu"), 20, observed=HEIGHTS),
        lambda mu: summed(lambda x: stats.cauchy.logpdf(x, mu, 20), HEIGHTS),
        {"mu": (-150, 200)},
    ),
    "normal": Case(
        posterior("x ~ Normal(mu, sigma)", ["mu", "sigma"], {"x": HEIGHTS}),
        lambda: pm.Normal("x", pm.Flat("mu"), scale("sigma", 2), observed=HEIGHTS),
        lambda mu, s: summed(lambda x: stats.norm.logpdf(x, mu, s), HEIGHTS) - 2 * np.log(s),
        {"mu": (-300, 340), "sigma": (8, 800)},
    ),
    "gamma": Case(
        posterior("x ~ Gamma(shape=a, rate=b)", ["a", "b"], {"x": HOURS}),
        pymc_gamma,
        lambda a, b: (
            summed(lambda x: stats.gamma.logpdf(x, a, scale=1 / b), HOURS)
            + np.log(np.sqrt(a * special.polygamma(1, a) - 1) / b)
        ),
        {"a": (0.005, 8), "b": (1e-14, 0.2)},
    ),
    "student-t": Case(
        posterior("x ~ StudentT(4, mu, sigma)", ["mu", "sigma"], {"x": HEIGHTS}),
        lambda: pm.StudentT("x", 4, mu=pm.Flat("mu"), sigma=scale("sigma", 2), observed=HEIGHTS),
        lambda mu, s: summed(lambda x: stats.t.logpdf(x, 4, mu, s), HEIGHTS) - 2 * np.log(s),
        {"mu": (-300, 340), "sigma": (2, 800)},
    ),
    "bioassay": Case(
        posterior(
            "y ~ Binomial(5, expit(a + b x))",
            {"a": "real", "b": "real"},
            {"y": DEATHS, "x": DOSES},
            prior="1",
            constants={"x": "real"},
        ),
        lambda: pm.Binomial("y", 5, logit_p=pm.Flat("a") + pm.Flat("b") * DOSES, observed=DEATHS),
        lambda a, b: sum(
            y * (a + b * x) - 5 * np.logaddexp(0, a + b * x)
            for x, y in zip(DOSES, DEATHS, strict=True)
        ),
        {"a": (-15, 25), "b": (-15, 130)},
    ),
}


def reference(case):
    """A row of mean, sd and quantiles for each parameter."""
    ranges = case.ranges.values()
    axes = [(np.geomspace if low > 0 else np.linspace)(low, high, 1500) for low, high in ranges]
    grid = np.ix_(*axes)
    logs = case.log_density(*grid) + sum(np.log(x) for x in grid if x.min() > 0)
    weights = np.exp(logs - logs.max())
    rows = []
    for k, x in enumerate(axes):
        shares = np.moveaxis(weights, k, 0).reshape(len(x), -1).sum(1) / weights.sum()
        steps, mean = np.arange(len(x)), shares @ x
        below = interpolate.CubicSpline(steps, shares).antiderivative()
        places = [below.solve(level, extrapolate=False)[0] for level in LEVELS]
        quantiles = interpolate.CubicSpline(steps, x)(places)
        rows.append([mean, np.sqrt(shares @ (x - mean) ** 2), *quantiles])
    return np.array(rows)


def by_jeffsym(case):
    table = case.posterior().summary()
    return [[float(cell) for cell in table[name]] for name in case.ranges]


def by_pymc(case):
    with pm.Model():
        case.pymc()
        trace = pm.sample(progressbar=False, random_seed=1)
    draws = [trace.posterior[name].to_numpy().ravel() for name in case.ranges]
    return [[x.mean(), x.std(), *np.quantile(x, LEVELS)] for x in draws]


def clocked(method, case):
    start = time.perf_counter()
    return method(case), time.perf_counter() - start


def main(names):
    logging.getLogger("pymc").setLevel(logging.ERROR)
    js.Model("x ~ Gumbel(m, s)", params=["m", "s"]).posterior({"x": [1, 2, 4, 7]}).summary()
    seconds = {by_jeffsym: {}, by_pymc: {}}
    print(f"{'':16}{'jeffsym':>10}{'error':>9}{'PyMC':>10}{'error':>9}")
    for name in names:
        right, line = reference(CASES[name]), f"{name:16}"
        for method, times in seconds.items():
            found = isolated(partial(clocked, method, CASES[name]), limit=600)
            if found.failure:
                line += f"  {found.failure}"
                continue
            table, times[name] = found.value
            line += f"{times[name]:8.3f} s{np.max(np.abs(table - right) / right[:, 1:2]):9.0e}"
        print(line, flush=True)
    compare("PyMC", seconds[by_jeffsym], seconds[by_pymc], len(names))


if __name__ == "__main__":
    main(sys.argv[1:] or list(CASES))
