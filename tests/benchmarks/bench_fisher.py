"""The Fisher information beside SymPy and Maxima: python tests/benchmarks/bench_fisher.py [TEXT]

Every side is timed from a parsed log-likelihood to a tidy matrix. jeffsym's time includes its
proof of normalization and its numerical check. A peer integrates minus the Hessian and, if that
fails, the squared score; only the attempt that worked counts. Only the closed-form cases whose id
contains TEXT are run.
"""

import subprocess
import sys
import time
import tomllib
from itertools import combinations_with_replacement
from pathlib import Path

import numpy as np
import sympy as sp
from harness import Timing, isolated, maxima, maxima_text, maxima_total, race, sympy_total

import jeffsym as js
from jeffsym.notation.values import parse_value

FILE = Path(__file__).parents[1] / "information" / "models.toml"
CASES = [c for c in tomllib.loads(FILE.read_text("utf-8"))["case"] if c["form"] == "closed"]


def model_of(case):
    tables = {key: case.get(key) for key in ("data", "params", "constants")}
    return js.Model(case["loglik"], **tables)


def is_right(case, model, upper):
    """Whether these entries, the upper triangle by rows, are closed and match the case."""
    for point in case["points"]:
        at = {model.symbols[name]: parse_value(value) for name, value in point["at"].items()}
        values = sp.Tuple(*upper).subs(at)
        if values.has(sp.Integral, sp.Sum):
            return False
        wanted = np.array(point["fisher"], dtype=float)
        scale = np.sqrt(np.outer(np.diag(wanted), np.diag(wanted)))
        half = np.triu_indices(len(wanted))
        if not (abs([complex(sp.N(v)) for v in values] - wanted[half]) < 1e-8 * scale[half]).all():
            return False
    return True


def as_product(loglik):
    """The density in powers, which both peers integrate better than exp of logarithms."""
    density = sp.S.One
    for term in sp.Add.make_args(loglik):
        logs = [factor for factor in sp.Mul.make_args(term) if factor.func is sp.log]
        density *= logs[0].args[0] ** (term / logs[0]) if len(logs) == 1 else sp.exp(term)
    return density


def by_sympy(case, model, squared):
    declared, loglik = model.declared, model.declared.loglik

    def work():
        density = as_product(loglik)
        pairs = combinations_with_replacement(declared.params, 2)
        terms = (
            loglik.diff(a) * loglik.diff(b) if squared else -loglik.diff(a, b) for a, b in pairs
        )
        return [sp.simplify(sympy_total(sp.expand(t) * density, declared.data)) for t in terms]

    return isolated(work, judge=lambda upper: is_right(case, model, upper))


def by_maxima(case, model, squared):
    declared = model.declared
    if declared.loglik.has(sp.Piecewise):
        return Timing(failure="Maxima does not differentiate a piecewise definition")
    form = "diff(l, {0})*diff(l, {1})*f" if squared else "-diff(l, {0}, 1, {1}, 1)*f"
    form = f"radcan({form})" if any(d.integer for d in declared.data.values()) else form
    pairs = combinations_with_replacement(map(maxima_text, declared.params), 2)
    totals = ", ".join(maxima_total(form.format(*pair), declared.data) for pair in pairs)
    loglik, density = (
        maxima_text(e.replace(sp.loggamma, lambda z: sp.log(sp.gamma(z))))
        for e in (declared.loglik, as_product(declared.loglik))
    )
    found = maxima(f"(l: {loglik}, f: {density}, factor([{totals}]))", declared.given)
    if found.failure:
        return found
    return Timing(isolated(lambda: is_right(case, model, found.value)).value, found.seconds)


def by_peer(peer, case, model):
    first = peer(case, model, squared=False)
    return first if first.value else peer(case, model, squared=True)


def by_jeffsym(case, model):
    def judge(matrix):
        pairs = combinations_with_replacement(range(matrix.rows), 2)
        return is_right(case, model, [matrix[pair] for pair in pairs])

    return isolated(lambda: model.fisher().matrix, judge=judge)


def warm_up():
    """Load what either side imports on first use, with a model that is not among the cases."""
    js.Model(
        "4 log(r) + 11 log(u) - r u^3", data={"u": "positive"}, params={"r": "positive"}
    ).fisher()
    u = sp.Symbol("u", positive=True)
    sp.simplify(sp.integrate(u**11 * sp.exp(-3 * u**3), (u, 0, sp.oo)))


def import_seconds():
    start = time.perf_counter()
    subprocess.run([sys.executable, "-c", "import sympy"], check=True)
    return time.perf_counter() - start


def run(case):
    model = model_of(case)
    return {
        "jeffsym": by_jeffsym(case, model),
        "SymPy": by_peer(by_sympy, case, model),
        "Maxima": by_peer(by_maxima, case, model),
    }


if __name__ == "__main__":
    warm_up()
    seconds = race(CASES, run)
    slowest = max(seconds, key=seconds.get)
    ratio = seconds[slowest] / min(import_seconds() for _ in range(3))
    print(f"The slowest, {slowest}, takes {ratio:.1f} times as long as importing SymPy.")
