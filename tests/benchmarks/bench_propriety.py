"""Propriety beside the peers' `integrate`: python tests/benchmarks/bench_propriety.py [TEXT]

Every side is timed from a parsed kernel. A peer is right when its integral is finite exactly at
the probes where the mass is. Only the cases whose id contains TEXT are run.
"""

import tomllib
from pathlib import Path

import sympy as sp
from harness import Timing, isolated, maxima, maxima_text, maxima_total, race, sympy_total

from jeffsym.densities.density import Density
from jeffsym.notation.values import parse_value

CASES = tomllib.loads(Path(__file__).with_name("propriety_kernels.toml").read_text("utf-8"))["case"]


def probes(case, measure):
    symbols = measure.constants.by_name
    for probe in case.get("probes") or [{"at": {}, "proper": case["proper"]}]:
        yield (
            {symbols[name]: parse_value(value) for name, value in probe["at"].items()},
            probe["proper"],
        )


def is_finite(mass):
    """True or False; None for what is no answer, such as a negative mass."""
    if mass.has(sp.Integral, sp.Limit):
        return None
    if mass.has(sp.oo, sp.zoo, sp.nan):
        return False
    real, imaginary = sp.N(mass).as_real_imag()
    return True if mass.free_symbols or real > 1e9 * abs(imaginary) else None


def mass_is_right(mass, points):
    # An integral that is left unevaluated outside its stated condition counts as infinite there.
    stated = mass.has(sp.Piecewise)
    answers = [(is_finite(mass.subs(point)), proper) for point, proper in points]
    return all(got == want or (got is None and stated and not want) for got, want in answers)


def run(case):
    density = Density(case["kernel"], case["params"], case.get("constants"))
    measure = density.measure
    function, points = measure.constant * measure.kernel, list(probes(case, measure))

    def verdict_is_right(found):
        return found.condition is not None and all(
            found.condition.subs(p) == want for p, want in points
        )

    theirs = maxima(maxima_total(maxima_text(function), measure.params), measure.constants)
    judged = Timing() if theirs.failure else isolated(lambda: mass_is_right(theirs.value, points))
    return {
        "jeffsym": isolated(density.propriety, judge=verdict_is_right),
        "SymPy": isolated(
            lambda: sympy_total(function, measure.params), judge=lambda m: mass_is_right(m, points)
        ),
        "Maxima": Timing(judged.value, theirs.seconds),
    }


def warm_up():
    """Load what either side imports on first use, with kernels that are not among the cases."""
    for kernel, params in (("u^7 exp(-3u^5)", ["u"]), ("exp(-u - 2v)/(1 + u + v)", ["u", "v"])):
        density = Density(kernel, dict.fromkeys(params, "positive"))
        density.propriety()
    u = sp.Symbol("u", positive=True)
    sp.integrate(u**7 * sp.exp(-3 * u**5), (u, 0, sp.oo))
    sp.integrate(sp.exp(-3 * u) / (1 + u), (u, 0, sp.oo))


if __name__ == "__main__":
    warm_up()
    race(CASES, run)
