"""Kernels that hold integrals and sums: roots of Fisher informations with no closed form."""

import pytest
import sympy as sp

from jeffsym.calculus.convergence import Verdict, converges
from jeffsym.calculus.functions import Phi
from jeffsym.calculus.region import POSITIVE, REAL, UNIT, Region, declare

a, t, w = declare("a", REAL), declare("t", POSITIVE), declare("w", UNIT)
y, z, n = declare("y", POSITIVE), declare("z", REAL), sp.Symbol("n", integer=True, nonnegative=True)
HALF, LINE, COUNTS = (y, 0, sp.oo), (z, -sp.oo, sp.oo), (n, 0, sp.oo)
DOMAINS = {a: REAL, t: POSITIVE, w: UNIT}


def phi(u):
    return sp.exp(-(u**2) / 2)


def information(density, parameter, limits):
    total = sp.Sum if limits is COUNTS else sp.Integral
    return total(density.diff(parameter) ** 2 / density, limits)


FINITE = {
    "skew-normal": (sp.Integral(z**2 * phi(z) * phi(a * z) ** 2 / Phi(a * z), LINE), a),
    "normal-mixture": (information(w * phi(z) + (1 - w) * phi(z - 2), w, LINE), w),
    "cauchy-normal-mixture": (information(w * phi(z) + (1 - w) / (1 + z**2), w, LINE), w),
    "poisson-mixture": (information((w + (1 - w) * 2**n) / sp.factorial(n), w, COUNTS), w),
    "sine-skewed": (information((1 + w * sp.sin(z)) * phi(z), w, LINE), w),
    "decaying": (sp.Integral(y**2 * sp.exp(-t * y - y) / (1 + y), HALF), t),
    "moving-end": (sp.Integral(sp.exp(-y) / (1 + y), (y, 0, t)) / (1 + t) ** 4, t),
}

INFINITE = {
    "shanker": (2 / t**2 - 2 / (1 + t**2) + t**2 * sp.Integral(sp.exp(-t * y) / (t + y), HALF), t),
    "shanker-score": (information(t**2 * (t + y) * sp.exp(-t * y) / (1 + t**2), t, HALF), t),
    "mixture-mean": (information(phi(z) + phi(z - a), a, LINE), a),
    "poisson-lindley": (information(t**2 * (n + t + 2) / (t + 1) ** (n + 3), t, COUNTS), t),
    "rice": (information(y * phi(y) * phi(t) * sp.besseli(0, t * y), t, HALF), t),
    "negative-but-small": (1 / t**2 - sp.Integral(sp.exp(-y) / (1 + t * y), HALF) / (9 + t**2), t),
    "borderline": (sp.Integral(y * sp.exp(-t * y - y) / (1 + y), HALF), t),
    "moving-end": (sp.Integral(sp.log(y) ** 2 * sp.exp(-y), (y, 0, 2**t)) / t**2, t),
}


def prove(radicand, x):
    return converges(sp.sqrt(radicand), Region({x: DOMAINS[x]}), Region())


@pytest.mark.parametrize("name", FINITE)
def test_upper_bounds_prove_finite_mass(name):
    assert prove(*FINITE[name]).verdict is Verdict.PROPER


@pytest.mark.parametrize("name", INFINITE)
def test_lower_bounds_prove_infinite_mass(name):
    assert prove(*INFINITE[name]).verdict is Verdict.IMPROPER


# Each integral is of the order of t^order at infinity, and bounded near 0.
ORDERS = [
    (sp.Integral(sp.exp(-t * y - y) / (1 + y), HALF), -1),
    (sp.Integral(z**2 * phi(z) * phi(t * z) ** 2 / Phi(t * z), LINE), -3),
    (sp.Integral(sp.exp(-y) / (1 + t * y) ** 2, HALF), -1),
    (sp.Integral(sp.exp(-y) / sp.sqrt(1 + t * y), HALF), -sp.S.Half),
    (sp.Integral(sp.exp(-y) * sp.sqrt(1 + t * y), HALF), sp.S.Half),
    (sp.Sum(1 / (2**n * (1 + t + n)), COUNTS), -1),
    (sp.Sum(sp.exp(-n / (1 + t)) * sp.sqrt(n + 1), COUNTS), sp.Rational(3, 2)),
]


@pytest.mark.parametrize(("total", "order"), ORDERS, ids=str)
def test_bounds_are_tight_enough_and_never_cross_the_threshold(total, order):
    over = Region({t: POSITIVE})
    borderline = total * (1 + t) ** (-1 - order)
    assert converges(borderline, over, Region()).verdict is Verdict.IMPROPER
    assert converges(borderline / (1 + t) ** sp.S.Half, over, Region()).verdict is Verdict.PROPER


@pytest.mark.parametrize(
    ("radicand", "x", "wrong"),
    [
        # The integral cancels the closed term to first order.
        (1 - sp.Integral(sp.exp(-y - y**2 / t**4), HALF), t, Verdict.IMPROPER),
        # The integrand changes sign, so Fatou's lemma does not apply.
        (sp.Integral((1 - y) * sp.exp(-y - y**2 / t**4), HALF), t, Verdict.IMPROPER),
        # The integral has a pole at w = 1/3.
        (sp.Integral(sp.exp(-y) / (y + (3 * w - 1) ** 2) ** 3, HALF), w, Verdict.PROPER),
    ],
)
def test_traps_are_never_wrong(radicand, x, wrong):
    assert prove(radicand, x).verdict is not wrong


def test_a_constant_may_decide():
    total = sp.Integral(sp.exp(-y) * sp.sqrt(t + y), HALF)
    found = converges(total * sp.exp(-a * t), Region({t: POSITIVE}), Region({a: REAL}))
    assert found.condition == (a > 0)
