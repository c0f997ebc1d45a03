"""Exported programs, run in their targets and compared with jeffsym's own log density."""

import json
import os
import re
import subprocess
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import sympy as sp

import jeffsym as js
from jeffsym.densities.measure import Measure
from jeffsym.errors import ExportError

targets = pytest.mark.targets

REAL = [-800.0, -40.0, -1.3, 0.0, 0.7, 45.0, 900.0]
POSITIVE = [1e-12, 1e-5, 0.01, 0.4, 3.0, 25.0, 70.0, 900.0, 1e6, 1e8]
UNIT = [1e-14, 1e-6, 0.02, 0.3, 0.5, 0.5001, 0.93, 1 - 2.0**-40]
DOSES = {"x": [-1.5, -0.5, -0.5, 0.25, 1, 2]}
SEPARATED = DOSES | {"y": [0, 0, 0, 1, 1, 1]}
STUDENT = "sqrt(trigamma(nu/2) - trigamma((nu + 1)/2) - 2(nu + 5)/(nu (nu + 1) (nu + 3)))"
BESSEL = "besseli(1, k)/besseli(0, k)"
LINES = [(0.2, 1.0), (-3.0, 12.0), (30.0, -200.0), (900.0, 5.0), (10.0, 20.0)]


def regression(loglik: str, data: str = "0..1") -> js.Model:
    params = {"a": "real", "b": "real"}
    return js.Model(loglik, data={"y": data}, params=params, constants={"x": "real"})


LOGISTIC = "y (a + b x) - log(1 + exp(a + b x))"
PROBIT = "y log(Phi(a + b x)) + (1 - y) log(1 - Phi(a + b x))"
BINOMIAL = js.Model(
    "y log(p) + (n - y) log(1 - p)",
    data={"y": "0..n"},
    params={"p": "(0, 1)"},
    constants={"n": "1..oo"},
)


def single(kernel: str, name: str, domain: str, **constants: str):
    points = {"real": REAL, "positive": POSITIVE, "(0, 1)": UNIT}[domain]
    return lambda: js.Density(kernel, {name: domain}, constants), [(x,) for x in points]


def on_half_line(kernel) -> js.Density:
    params = js.Density("1", {"a": "positive"}).measure.params
    return js.Density.of(Measure(kernel(*params), params))


def accumulated(head: type, integrand: str, low: sp.Expr, high: sp.Expr) -> js.Density:
    t = sp.Symbol("t", integer=head is sp.Sum or None, real=True)
    return on_half_line(
        lambda a: sp.sqrt(head(sp.sympify(integrand, {"t": t, "a": a}), (t, low, high)))
    )


# name: (the density, points). Every constant is given the value 3.
CASES = {
    "beta": single("1/sqrt(p (1 - p))", "p", "(0, 1)"),
    "logit": (lambda: BINOMIAL.jeffreys().transform("eta = logit(p)"), [(x,) for x in REAL]),
    "student": single(STUDENT, "nu", "positive"),
    "gamma-shape": single("sqrt(a trigamma(a) - 1)", "a", "positive"),
    "digamma": single("log(a) - digamma(a)", "a", "positive"),
    "truncated-poisson": single(
        "sqrt((1 - (1 + lambda) exp(-lambda))/lambda)/(1 - exp(-lambda))", "lambda", "positive"
    ),
    "log-series": single("sqrt((-log(1 - p) - p)/p)/(-(1 - p) log(1 - p))", "p", "(0, 1)"),
    "removable": single("sqrt(1/logit(l)^2 - l (1 - l)/(2 l - 1)^2)/(l (1 - l))", "l", "(0, 1)"),
    "inner-argument": single(
        "sqrt(1 - (c r)^2 exp(-c r)/(1 - exp(-c r))^2)/r", "r", "positive", c="positive"
    ),
    "scaled-argument": single(
        "sqrt(1/r^2 - c^2 exp(-c r)/(1 - exp(-c r))^2)", "r", "positive", c="positive"
    ),
    "pooled": single("(1 - p)^(k/2 - 1)/sqrt(1 - (1 - p)^k)", "p", "(0, 1)", k="1..oo"),
    "probit": single("exp(-z^2/2)/sqrt(Phi(z) (1 - Phi(z)))", "z", "real"),
    "left-tail": single(
        "sqrt(1 - exp(-z^2)/(2 pi Phi(z)^2) - z exp(-z^2/2)/(sqrt(2 pi) Phi(z)))", "z", "real"
    ),
    "cloglog": (
        lambda: js.Density("exp(z)/sqrt(exp(exp(z)) - 1)", {"z": "real"}),
        [(-800.0,), (-30.0,), (0.0,), (7.0,)],
    ),
    "hyperbolic": single("1/(cosh(t)^2 (2 + tanh(t)))", "t", "real"),
    "von-mises": single(f"sqrt(1 - {BESSEL}/k - ({BESSEL})^2)", "k", "positive"),
    "pieces": single("Piecewise((exp(x), x < 0), (1/(1 + x)^2, True)) abs(x - 2)", "x", "real"),
    "reserved-names": (
        lambda: js.Density(
            "real^(np/2) exp(-real/é - in^2) (1 + log_density)",
            {"real": "(1, oo)", "in": "(-oo, 2)", "é": "positive", "log_density": "(0, 1/np)"},
            {"np": "1..oo"},
        ),
        [(1.5, 0.3, 2.0, 0.1), (30.0, -4.0, 0.5, 0.3), (2.0, 1.0, 9.0, 0.01)],
    ),
    "simplex": (
        lambda: js.Density("1/sqrt(p q (1 - p - q))", {"p": "(0, 1)", "q": "(0, 1 - p)"}),
        [(0.2, 0.3), (1e-30, 0.5), (0.5, 0.5 - 2.0**-40), (1 - 1e-7, 0.99999e-7)],
    ),
    "softmax": (
        lambda: js.Density(
            "exp((a + b)/2)/(1 + exp(a) + exp(b))^(3/2)", {"a": "real", "b": "real"}
        ),
        LINES,
    ),
    "logistic-design": (lambda: regression(LOGISTIC).design(DOSES).jeffreys(), LINES),
    "probit-design": (lambda: regression(PROBIT).design(DOSES).jeffreys(), LINES),
    "separated-posterior": (lambda: regression(LOGISTIC).posterior(SEPARATED), LINES),
    "finite-sum": (lambda: accumulated(sp.Sum, "1/(a + t)**2", 0, 30), [(0.01,), (2.0,), (1e4,)]),
    "infinite-sum": (
        lambda: accumulated(sp.Sum, "a**t*exp(-a)/(factorial(t)*(1 + t**2))", 0, sp.oo),
        [(0.01,), (2.0,), (300.0,)],
    ),
    "integral": (
        lambda: accumulated(sp.Integral, "t**2*exp(-t**2)/(1 + exp(a*t))**2", -sp.oo, sp.oo),
        [(0.01,), (2.0,), (30.0,)],
    ),
    "signed-integrand": (
        lambda: accumulated(sp.Integral, "exp(-t**2)*(t*exp(a*t) - exp(-t))**2", -sp.oo, sp.oo),
        [(0.01,), (2.0,), (9.0,)],
    ),
    "incomplete-gamma": (
        lambda: on_half_line(lambda a: sp.exp(a) * sp.expint(1, a) + sp.uppergamma(1 - a, 1)),
        [(0.01,), (2.5,), (900.0,)],
    ),
}
INTEGRALS = ("integral", "signed-integrand", "incomplete-gamma")
REFUSED = {
    *((name, target) for name in INTEGRALS for target in ("pymc", "numpyro")),
    *(("infinite-sum", target) for target in ("stan", "pymc", "numpyro")),
}


def runnable(target: str) -> list[str]:
    return [name for name in CASES if (name, target) not in REFUSED]


@cache
def density(name: str) -> js.Density:
    return CASES[name][0]()


def calls(name: str) -> list[tuple[float, ...]]:
    measure = density(name).measure
    used = measure.region.needed_for({*measure.kernel.free_symbols, *measure.params})
    return [(*point, *[3] * len(used.without(measure.params))) for point in CASES[name][1]]


def assert_agrees(name: str, values) -> None:
    """To 1e-8, or to the rounding of a logarithm that is itself huge."""
    own = density(name)
    constants = dict.fromkeys(own.measure.constants.by_name, 3)
    points = [dict(zip(own.params, map(sp.Rational, x), strict=True)) for x in CASES[name][1]]
    expected = [own.log_at(point | constants) for point in points]
    assert np.isfinite(expected).all()
    np.testing.assert_allclose(
        np.array(values, float), expected, rtol=1e-14, atol=1e-8, err_msg=name
    )


def loaded(code: str) -> dict:
    namespace: dict = {}
    exec(code, namespace)
    return namespace


def in_r(code: str, expressions: list[str], folder: Path) -> list[float]:
    script = folder / "density.R"
    script.write_text(code + "".join(f'cat(sprintf("%.17g\\n", {e}))\n' for e in expressions))
    run = subprocess.run(["Rscript", script], capture_output=True, text=True, check=False)
    assert run.returncode == 0, run.stderr
    return [float(line) for line in run.stdout.split()]


def stanc(code: str, folder: Path) -> None:
    (folder / "checked.stan").write_text(code)
    command = [Path(os.environ["CMDSTAN"], "bin", "stanc"), folder / "checked.stan"]
    run = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (run.returncode, run.stderr) == (0, ""), code


def compiled(code: str, folder: Path):
    from cmdstanpy import CmdStanModel

    (folder / "program.stan").write_text(code)
    return CmdStanModel(stan_file=folder / "program.stan", cpp_options={"O": 0})


@pytest.mark.parametrize("name", CASES)
def test_numpy(name):
    log_density = loaded(density(name).to_code("numpy"))["log_density"]
    assert_agrees(name, [log_density(*arguments) for arguments in calls(name)])


@pytest.mark.parametrize(("name", "target"), sorted(REFUSED))
def test_what_a_target_lacks_is_refused(name, target):
    with pytest.raises(ExportError, match=r'has no .* Export to "numpy"'):
        density(name).to_code(target)


@targets
@pytest.mark.parametrize("name", CASES)
def test_r(name, tmp_path):
    expressions = [f"log_density({', '.join(map(repr, call))})" for call in calls(name)]
    assert_agrees(name, in_r(density(name).to_code("r"), expressions, tmp_path))


@targets
@pytest.mark.parametrize("name", runnable("numpyro"))
def test_numpyro(name):
    import jax
    from numpyro.infer.util import log_density

    model, points = loaded(density(name).to_code("numpyro"))["model"], CASES[name][1]
    constants = calls(name)[0][len(points[0]) :]
    sites = re.findall(r'sample\("(\w+)"', density(name).to_code("numpyro"))
    at = jax.jit(jax.value_and_grad(lambda point: log_density(model, constants, {}, point)[0]))
    results = [at(dict(zip(sites, point, strict=True))) for point in points]
    assert_agrees(name, [value for value, _ in results])
    assert all(np.isfinite(list(gradient.values())).all() for _, gradient in results)


@targets
@pytest.mark.parametrize("name", runnable("pymc"))
def test_pymc(name):
    import pytensor
    import pytensor.tensor as pt

    program, points = loaded(density(name).to_code("pymc")), CASES[name][1]
    constants, inputs = calls(name)[0][len(points[0]) :], [pt.dscalar() for _ in points[0]]
    value = program["log_density"](*inputs, *constants)
    mode = pytensor.compile.mode.Mode(linker="py", optimizer="fast_run").excluding(
        "cxx_only", "fusion"
    )
    at = pytensor.function(inputs, [value, *pytensor.grad(value, inputs)], mode=mode)
    results = np.array([at(*point) for point in points])
    assert_agrees(name, results[:, 0])
    assert np.isfinite(results).all()
    assert len(program["build_model"](*constants).free_RVs) == len(inputs)


@targets
@pytest.mark.parametrize("name", runnable("stan"))
def test_stanc_accepts(name, tmp_path):
    stanc(density(name).to_code("stan"), tmp_path)


def stan_block(code: str, title: str) -> str:
    found = re.search(rf"^{title} {{\n(.*?)^}}", code, re.MULTILINE | re.DOTALL)
    return found[1] if found else ""


@targets
def test_stan_values(tmp_path):
    """Compiling is slow, so one program holds the functions of all, renamed apart."""
    functions, outputs = "", ""
    for k, name in enumerate(runnable("stan")):
        code = density(name).to_code("stan")
        for defined in re.findall(r"^  real (\w+)\(", code, re.MULTILINE):
            code = re.sub(rf"\b{defined}\b", f"{defined}_case{k}", code)
        columns = stan_block(code, "transformed data")
        names = re.findall(r"real (\w+) =", columns)
        values = [f"log_kernel_case{k}({', '.join([*map(repr, c), *names])})" for c in calls(name)]
        functions += stan_block(code, "functions")
        outputs += (
            f"array[{len(values)}] real v{k};\n{{ {columns} v{k} = {{{', '.join(values)}}}; }}\n"
        )
    model = compiled(f"functions {{\n{functions}}}\ngenerated quantities {{\n{outputs}}}", tmp_path)
    fit = model.sample(
        fixed_param=True, chains=1, iter_sampling=1, sig_figs=18, show_progress=False
    )
    for k, name in enumerate(runnable("stan")):
        assert_agrees(name, fit.stan_variable(f"v{k}")[0])


def assert_same_posterior(draws: dict[str, np.ndarray], posterior: js.Density) -> None:
    """Our quantiles must cut off the right shares of the draws, within Monte Carlo error."""
    for name, values in draws.items():
        for level in (0.1, 0.5, 0.9):
            share = np.mean(values < float(posterior.quantile(name, level)))
            assert share == pytest.approx(level, abs=0.03), (name, level)


# The model, its data, and the same as a program's inputs.
SAMPLED = {
    "binomial": (BINOMIAL, {"y": [2, 4], "n": 10}, {"N": 2}),
    "separated": (regression(LOGISTIC).design(DOSES), SEPARATED, {}),
}


@targets
@pytest.mark.parametrize("name", SAMPLED)
def test_sampling_in_stan(name, tmp_path):
    model, observed, sizes = SAMPLED[name]
    (tmp_path / "data.json").write_text(json.dumps(observed | sizes))
    fit = compiled(model.to_code("stan"), tmp_path).sample(
        tmp_path / "data.json",
        chains=2,
        iter_sampling=5000,
        adapt_delta=0.95,
        seed=1,
        show_progress=False,
    )
    posterior = model.posterior(observed)
    assert_same_posterior({p: fit.stan_variable(p) for p in posterior.params}, posterior)


@targets
@pytest.mark.parametrize("name", SAMPLED)
def test_sampling_in_pymc(name):
    import pymc as pm

    model, observed, _ = SAMPLED[name]
    posterior = model.posterior(observed)
    with loaded(posterior.to_code("pymc"))["build_model"]():
        trace = pm.sample(
            5000, chains=2, cores=1, target_accept=0.95, random_seed=1, progressbar=False
        )
    assert_same_posterior({p: trace.posterior[p].values for p in posterior.params}, posterior)


@targets
def test_nested_domains_are_flat_in_pymc():
    model = loaded(density("simplex").to_code("pymc"))["build_model"]()
    at = model.compile_logp(jacobian=False, mode="FAST_COMPILE")
    values = []
    for p, q in CASES["simplex"][1][:2]:
        shares = {"p_interval__": p, "q_interval__": q / (1 - p)}
        values.append(at({name: np.log(s / (1 - s)) for name, s in shares.items()}))
    own = [density("simplex").log_at({"p": p, "q": q}) for p, q in CASES["simplex"][1][:2]]
    np.testing.assert_allclose(values, own, atol=1e-8)


# Whole models: the declaration, its prior, the data, and two points.
MODELS = {
    "normal": (
        lambda: js.Model("x ~ Normal(mu, sigma)", params=["mu", "sigma"]),
        "jeffreys",
        {"x": [8.0, 9.5, 11.0]},
        [(9.0, 1.0), (-3.0, 40.0)],
    ),
    "cells": (
        lambda: js.Model(
            cells={"aa": "t^2", "ab": "2t(1 - t)", "bb": "(1 - t)^2"}, params={"t": "(0, 1)"}
        ),
        "jeffreys",
        {"aa": 3, "ab": 0, "bb": 7},
        [(0.2,), (1e-9,)],
    ),
    "censored": (
        lambda: js.Model(
            "t ~ Exponential(rate=r)", params=["r"], constants={"c": "positive"}, censor="t > c"
        ),
        "jeffreys",
        {"t": [0.5, 2.0, 1.0], "censored": [0, 1, 0], "c": 2},
        [(0.2,), (500.0,)],
    ),
    "moving-support": (
        lambda: js.Model("x ~ Uniform(0, theta)", params=["theta"]),
        "1/theta",
        {"x": [0.5, 2.0]},
        [(2.5,), (70.0,)],
    ),
    "named-integral": (
        lambda: js.Model(
            "log(2) - x^2/2 + log(Phi(a x)) - log(2 pi)/2", data={"x": "real"}, params={"a": "real"}
        ),
        "jeffreys",
        {"x": [0.5, -0.2, 2.0]},
        [(0.3,), (-20.0,)],
    ),
    "design": (
        lambda: regression(PROBIT).design(DOSES),
        "jeffreys",
        {"y": SEPARATED["y"]},
        LINES[:3],
    ),
}


def assert_same_differences(name: str, values) -> None:
    declare, prior, observed, points = MODELS[name]
    posterior = declare().posterior(observed, prior)
    own = np.array([posterior.log_at(dict(zip(posterior.params, x, strict=True))) for x in points])
    values = np.array(values, float)
    np.testing.assert_allclose(values - values[0], own - own[0], rtol=1e-13, atol=1e-8)


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize(
    "target", ["numpy", *(pytest.param(t, marks=targets) for t in ("numpyro", "pymc"))]
)
def test_models_in_python(name, target):
    declare, prior, observed, points = MODELS[name]
    if name == "named-integral" and target != "numpy":
        with pytest.raises(ExportError, match="no adaptive quadrature"):
            declare().to_code(target, prior)
        return
    log_density = loaded(declare().to_code(target, prior))["log_density"]
    values = [log_density(*point, **observed) for point in points]
    assert_same_differences(
        name, [v.eval(mode="FAST_COMPILE") for v in values] if target == "pymc" else values
    )


@targets
@pytest.mark.parametrize("name", MODELS)
def test_models_in_r_and_stan(name, tmp_path):
    declare, prior, observed, points = MODELS[name]
    stanc(declare().to_code("stan", prior), tmp_path)
    data = [f"{key} = c({', '.join(map(str, np.atleast_1d(v)))})" for key, v in observed.items()]
    expressions = [f"log_density({', '.join([*map(repr, point), *data])})" for point in points]
    assert_same_differences(name, in_r(declare().to_code("r", prior), expressions, tmp_path))
