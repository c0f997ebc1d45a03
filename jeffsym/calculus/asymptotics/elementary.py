"""Series of elementary functions, from the series of their arguments."""

# To mypy, a Series times an untyped SymPy expression could be anything.
# mypy: disable-error-code="no-any-return"

from collections.abc import Callable

import sympy as sp

from jeffsym.calculus.asymptotics.series import Phase, Series
from jeffsym.calculus.cases import Split, Unknown


def analytic(function: Callable[[sp.Expr], sp.Expr], center: sp.Expr, small: Series) -> Series:
    """The Taylor series of a function that the caller knows to be analytic at `center`."""
    y = sp.Dummy(real=True)
    derivatives = [function(y)]

    def coefficient(k: int) -> sp.Expr:
        if k:
            derivatives.append(derivatives[-1].diff(y))
        return derivatives[k].xreplace({y: center}) / sp.factorial(k)

    return small.taylor(coefficient)


def sine(center: sp.Expr, small: Series, quarter_turns: int) -> Series:
    """sin(center + small + quarter_turns · π/2)."""
    cycle = (sp.sin(center), sp.cos(center), -sp.sin(center), -sp.cos(center))
    return small.taylor(lambda k: cycle[(k + quarter_turns) % 4] / sp.factorial(k))


def absolute(z: Series) -> Series:
    try:
        return z * z.sign()
    except Split as split:
        if not split.expr.has(Phase):
            raise
    # The leading coefficient oscillates through zero; the triangle inequality bounds the rest.
    top = z.ring.scale.largest(z.terms)
    rest = Series(z.ring, {m: c for m, c in z.terms.items() if m != top}, z.errors)
    return z.ring.term(top, sp.Abs(z.terms[top])) + rest.bound()


def extreme(sign: int, *arguments: Series) -> Series:
    best = arguments[0]
    for other in arguments[1:]:
        if (other - best).sign() == sign:
            best = other
    return best


def arctangent(z: Series) -> Series:
    center, small = z.limit()
    if center.is_infinite:
        return -arctangent(z**-1) + sp.sign(center) * sp.pi / 2
    if center != 0:
        return analytic(sp.atan, center, small)
    return small * (small * small).taylor(lambda k: sp.Rational((-1) ** k, 2 * k + 1))


def arcsine(z: Series) -> Series:
    return arctangent(z / ((-z * z + 1) ** sp.S.Half + 1)) * 2


def hyperbolic_tangent(z: Series) -> Series:
    if z.limit()[0] == sp.oo:
        return -hyperbolic_tangent(-z)
    return -(((z * 2).exp() + 1) ** -1) * 2 + 1


def floor(z: Series) -> Series:
    if not z.limit()[0].is_infinite:
        raise Unknown("A rounding is expanded only where its argument is unbounded.")
    return z + z.ring.constant(1).bound()


ELEMENTARY: dict[type, Callable[..., Series]] = {
    sp.exp: Series.exp,
    sp.log: Series.log,
    sp.Abs: absolute,
    sp.sign: lambda z: z.ring.constant(z.sign()),
    sp.Heaviside: lambda z, middle: z.ring.constant((1 + z.sign()) // 2) if z.sign() else middle,
    sp.Max: lambda *arguments: extreme(1, *arguments),
    sp.Min: lambda *arguments: extreme(-1, *arguments),
    sp.floor: floor,
    sp.ceiling: floor,
    sp.atan: arctangent,
    sp.asin: arcsine,
    sp.acos: lambda z: -arcsine(z) + sp.pi / 2,
    sp.sinh: lambda z: (z.exp() - (-z).exp()) / 2,
    sp.cosh: lambda z: (z.exp() + (-z).exp()) / 2,
    sp.tanh: hyperbolic_tangent,
    sp.asinh: lambda z: (absolute(z) + (z * z + 1) ** sp.S.Half).log() * z.sign(),
    sp.acosh: lambda z: (z + (z * z - 1) ** sp.S.Half).log(),
    sp.atanh: lambda z: ((z + 1).log() - (-z + 1).log()) / 2,
}

# Functions that are defined by others, for the expansions and for the search for singular points.
DEFINITIONS: dict[type, Callable[..., sp.Expr]] = {
    sp.re: lambda z: z,
    sp.im: lambda z: sp.S.Zero,
    sp.tan: lambda z: sp.sin(z) / sp.cos(z),
    sp.cot: lambda z: sp.cos(z) / sp.sin(z),
    sp.sec: lambda z: 1 / sp.cos(z),
    sp.csc: lambda z: 1 / sp.sin(z),
    sp.coth: lambda z: 1 / sp.tanh(z),
    sp.sech: lambda z: 1 / sp.cosh(z),
    sp.csch: lambda z: 1 / sp.sinh(z),
    sp.factorial: lambda n: sp.gamma(n + 1),
    sp.binomial: lambda n, k: sp.gamma(n + 1) / (sp.gamma(k + 1) * sp.gamma(n - k + 1)),
    sp.beta: lambda a, b: sp.gamma(a) * sp.gamma(b) / sp.gamma(a + b),
    sp.RisingFactorial: lambda a, k: sp.gamma(a + k) / sp.gamma(a),
    sp.harmonic: lambda n: sp.polygamma(0, n + 1) + sp.EulerGamma,
}
