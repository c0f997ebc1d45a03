"""What each master integral says, as a step of a derivation."""

from functools import cache

import sympy as sp

from jeffsym.steps import Step, equation, step


def _letters(names: str) -> tuple[sp.Symbol, ...]:
    return tuple(sp.symbols(names, positive=True))


@cache
def gaussian() -> Step:
    return step(
        "gaussian-integral", "Complete the square, and use the moments of a normal density."
    )


@cache
def by_parts() -> Step:
    return step("by-parts", "Integrate by parts.")


@cache
def antiderivative() -> Step:
    return step("antiderivative", "Integrate each power by its antiderivative.")


@cache
def partial_fractions() -> Step:
    return step("partial-fractions", "Integrate by partial fractions.")


@cache
def gamma() -> Step:
    t, a, r = _letters("t a r")
    integral = sp.Integral(t ** (a - 1) * sp.exp(-r * t), (t, 0, sp.oo))
    show = [equation(integral, sp.gamma(a) / r**a)]
    return step("gamma-integral", "Each term is a gamma integral, or a part of one:", show=show)


@cache
def beta() -> Step:
    t, a, b = _letters("t a b")
    integral = sp.Integral(t ** (a - 1) * (1 - t) ** (b - 1), (t, 0, 1))
    show = [equation(integral, sp.gamma(a) * sp.gamma(b) / sp.gamma(a + b))]
    return step("beta-integral", "Each term is a beta integral:", show=show)


@cache
def logarithms() -> Step:
    return step("log-moments", "Each logarithm comes from differentiating this in an exponent.")


@cache
def bessel_k() -> Step:
    t, a, z = _letters("t a z")
    integral = sp.Integral(t ** (a - 1) * sp.exp(-z * (t + 1 / t) / 2), (t, 0, sp.oo))
    show = [equation(integral, 2 * sp.besselk(a, z))]
    return step("bessel-integral", "After scaling, each term is a Bessel integral:", show=show)


@cache
def circle() -> Step:
    t, k, z = _letters("t k z")
    integral = sp.Integral(sp.cos(k * t) * sp.exp(z * sp.cos(t)), (t, -sp.pi, sp.pi))
    show = [equation(integral, 2 * sp.pi * sp.besseli(k, z))]
    return step("circle-integral", "Odd terms vanish on the circle, and the others use", show=show)


@cache
def stieltjes() -> Step:
    t, a, c = _letters("t a c")
    integral = sp.Integral(t ** (a - 1) * sp.exp(-t) / (t + c), (t, 0, sp.oo))
    value = sp.gamma(a) * c ** (a - 1) * sp.exp(c) * sp.uppergamma(1 - a, c, evaluate=False)
    return step(
        "stieltjes-integral", "Take partial fractions, and use", show=[equation(integral, value)]
    )


@cache
def stieltjes_tail() -> Step:
    t, a, b = _letters("t a b")
    integral = sp.Integral(sp.exp(-(a**2) * t - b**2 / t) / (sp.sqrt(t) * (t + 1)), (t, 0, sp.oo))
    show = [equation(integral, sp.pi * sp.exp(a**2 + b**2) * sp.erfc(a + b))]
    return step("stieltjes-integral", "Take partial fractions, and use", show=show)


@cache
def polylogarithm() -> Step:
    t, k, c = _letters("t k c")
    integral = sp.Integral((-sp.log(t)) ** k / (t + c), (t, 0, 1))
    show = [equation(integral, -sp.factorial(k) * sp.polylog(k + 1, -1 / c, evaluate=False))]
    return step("polylogarithm", "Take partial fractions, and use", show=show)


@cache
def finite_sum() -> Step:
    return step("finite-sum", "Add the finitely many terms.")


@cache
def exponential_series() -> Step:
    return step("exponential-series", "Sum by the exponential series and its derivatives.")


@cache
def binomial_series() -> Step:
    return step("binomial-series", "Sum by the binomial series and its derivatives.")
