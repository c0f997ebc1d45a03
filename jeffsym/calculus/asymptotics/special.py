"""Series of special functions: at infinity, at their singular points, and elsewhere by Taylor."""

# To mypy, a Series times an untyped SymPy expression could be anything.
# mypy: disable-error-code="no-any-return"

from collections.abc import Callable
from math import factorial

import sympy as sp

from jeffsym.calculus.asymptotics.elementary import absolute, analytic
from jeffsym.calculus.asymptotics.scale import ONE
from jeffsym.calculus.asymptotics.series import Series
from jeffsym.calculus.cases import POSITIVE, Unknown
from jeffsym.calculus.functions import Phi

_MOST_SHIFTS = 50


def _fixed(order: Series) -> sp.Expr:
    if order.errors or set(order.terms) - {ONE}:
        raise Unknown("A special function whose order varies is not expanded.")
    return order.terms.get(ONE, sp.S.Zero)


def _place(z: Series) -> tuple[str, sp.Expr, Series]:
    """Where an argument tends, its limit, and the difference from that."""
    center, small = z.limit()
    if center == sp.oo:
        return "infinity", center, small
    return ("zero", "positive", "negative")[z.case.sign(center)], center, small


def _require_shiftable(center: sp.Expr) -> None:
    if not (center.is_number and center > -_MOST_SHIFTS):
        raise Unknown("A gamma function is not expanded where its argument tends to {0}.", center)


def _rising(a: sp.Expr, k: int) -> sp.Expr:
    return sp.Mul(*(a + j for j in range(k)))


def erfc(z: Series) -> Series:
    center, small = z.limit()
    if center == -sp.oo:
        return -erfc(-z) + 2
    if center != sp.oo:
        return analytic(sp.erfc, center, small)
    inverse = z**-1
    tail = (-inverse * inverse).taylor(lambda k: _rising(sp.S.Half, k))
    return (-z * z).exp() * inverse * tail / sp.sqrt(sp.pi)


def loggamma(z: Series) -> Series:
    place, center, small = _place(z)
    if place == "infinity":
        inverse = z**-1
        tail = (inverse**2).taylor(lambda k: sp.bernoulli(2 * k + 2) / ((2 * k + 2) * (2 * k + 1)))
        return (z - sp.S.Half) * z.log() - z + (sp.log(2) + sp.log(sp.pi)) / 2 + inverse * tail
    if place == "positive":
        return _loggamma_change(center, small) + sp.log(sp.gamma(center))
    return absolute(gamma(z)).log()


def _loggamma_change(center: sp.Expr, small: Series) -> Series:
    return small * small.taylor(lambda k: sp.polygamma(k, center) / factorial(k + 1))


def gamma(z: Series) -> Series:
    place, center, small = _place(z)
    if place == "infinity":
        return loggamma(z).exp()
    if place == "positive":
        return _loggamma_change(center, small).exp() * sp.gamma(center)
    if place == "zero":
        return gamma(small + 1) / small
    _require_shiftable(center)
    return gamma(z + 1) / z


def polygamma(order: Series, z: Series) -> Series:
    n, (place, center, small) = _fixed(order), _place(z)
    if not (n.is_Integer and n >= 0):
        raise Unknown("A polygamma function of order {0} is not expanded.", n)
    if place == "positive":
        return small.taylor(lambda k: sp.polygamma(n + k, center) / factorial(k))
    if place != "infinity":
        z = small if place == "zero" else z
        _require_shiftable(sp.S.Zero if place == "zero" else center)
        return polygamma(order, z + 1) - z ** (-n - 1) * ((-1) ** n * factorial(n))
    inverse = z**-1
    tail = (inverse**2).taylor(
        lambda k: sp.bernoulli(2 * k + 2) * factorial(2 * k + n + 1) / factorial(2 * k + 2)
    )
    tail = inverse * sp.Rational(factorial(n), 2) + inverse**2 * tail
    return z.log() - tail if n == 0 else inverse**n * (tail + factorial(n - 1)) * (-1) ** (n + 1)


def _hankel(v: sp.Expr, inverse: Series) -> Series:
    return inverse.taylor(
        lambda k: sp.Mul(*((4 * v**2 - (2 * j - 1) ** 2) / (8 * j) for j in range(1, k + 1)))
    )


def besseli(order: Series, z: Series) -> Series:
    v, (place, center, small) = _fixed(order), _place(z)
    if v.is_Integer and z.sign() < 0:
        return besseli(order, -z) * (-1) ** v
    if place == "infinity":
        return z.exp() * z**-sp.S.Half * _hankel(v, -(z**-1)) / sp.sqrt(2 * sp.pi)
    if place == "positive":
        return analytic(lambda y: sp.besseli(v, y), center, small)
    if place == "negative" or not (v.is_number or z.case.has_sign(v + 1, POSITIVE)):
        raise Unknown("The Bessel function of order {0} is not expanded at {1}.", v, center)
    half = small / 2
    return half**v * (half**2).taylor(lambda k: 1 / (factorial(k) * sp.gamma(v + k + 1)))


def besselk(order: Series, z: Series) -> Series:
    v, (place, center, small) = _fixed(order), _place(z)
    if place == "infinity":
        return (-z).exp() * z**-sp.S.Half * _hankel(v, z**-1) * sp.sqrt(sp.pi / 2)
    if place == "positive":
        return analytic(lambda y: sp.besselk(v, y), center, small)
    if place == "negative":
        raise Unknown("The Bessel function K is not real at {0}.", center)
    v, half, constant = v * z.case.sign(v), small / 2, z.ring.constant
    if v.is_Integer and v < _MOST_SHIFTS:
        return _whole_besselk(int(v), half)
    if v.is_Rational and not v.is_Integer:
        difference = besseli(constant(-v), small) - besseli(constant(v), small)
        return difference * (sp.pi / (2 * sp.sin(v * sp.pi)))
    error = (half ** (2 * v)).bound() + (half**2 * half.log()).bound()
    return half**-v * (error + 1) * (sp.gamma(v) / 2)


def _whole_besselk(n: int, half: Series) -> Series:
    square, ring = half**2, half.ring
    polar = [
        half ** (2 * k - n) * sp.Rational((-1) ** k * factorial(n - k - 1), 2 * factorial(k))
        for k in range(n)
    ]
    regular = square.taylor(
        lambda k: (sp.digamma(k + 1) + sp.digamma(n + k + 1)) / (factorial(k) * factorial(n + k))
    )
    rest = half**n * regular / 2 - half.log() * besseli(ring.constant(n), half * 2)
    return ring.sum([*polar, rest * (-1) ** n])


def lowergamma(shape: Series, z: Series) -> Series:
    if shape.sign() > 0 and (z / (shape + 1)).limit()[0] == 0:
        terms = [shape**-1]
        for k in range(1, z.ring.depth + 1):
            terms.append(terms[-1] * z / (shape + k))
        return (shape * z.log() - z).exp() * z.ring.sum([*terms[:-1], terms[-1].bound()])
    _fixed(shape)
    return gamma(shape) - uppergamma(shape, z)


def uppergamma(shape: Series, z: Series) -> Series:
    if shape.sign() > 0 and (z / (shape + 1)).limit()[0] == 0:
        return gamma(shape) - lowergamma(shape, z)
    a, (place, center, small) = _fixed(shape), _place(z)
    if place == "infinity":
        return z ** (a - 1) * (-z).exp() * (-(z**-1)).taylor(lambda k: _rising(1 - a, k))
    if place == "positive":
        return analytic(lambda y: sp.uppergamma(a, y), center, small)
    if place == "negative":
        raise Unknown("The incomplete gamma function is not expanded at {0}.", center)
    if z.case.is_zero(a):
        return -exponential_integral(-small)
    if a.is_number and a > -_MOST_SHIFTS:
        return (uppergamma(shape + 1, small) - small**a * (-small).exp()) / a
    return -(small**a) / a + (small ** (a + 1) * small.log()).bound() + z.ring.constant(1).bound()


def exponential_integral(z: Series) -> Series:
    center, small = z.limit()
    if center.is_infinite:
        return z.exp() / z * (z**-1).taylor(sp.factorial)
    if not z.case.is_zero(center):
        return analytic(sp.Ei, center, small)
    entire = small * small.taylor(lambda k: sp.Rational(1, (k + 1) * factorial(k + 1)))
    return absolute(small).log() + sp.EulerGamma + entire


def zeta(s: Series, order: int = 0) -> Series:
    """The derivative of this order of Riemann's zeta function."""
    center, small = s.limit()
    if center == sp.oo:
        terms = [(s * -sp.log(k)).exp() * (-sp.log(k)) ** order for k in range(1, s.ring.depth + 3)]
        return s.ring.sum([*terms[:-1], terms[-1].bound()])
    if center == -sp.oo:
        raise Unknown("The zeta function is not expanded at {0}.", center)
    if s.case.is_zero(center - 1):
        regular = (-small).taylor(lambda k: sp.stieltjes(k + order) / factorial(k))
        return (small ** (-order - 1) * factorial(order) + regular) * (-1) ** order
    if order:
        return small.bound() + _zeta_derivative(center, order)
    return small.bound() + sp.zeta(center)


def _zeta_derivative(center: sp.Expr, order: int) -> sp.Expr:
    y = sp.Dummy(real=True)
    return sp.Subs(sp.Derivative(sp.zeta(y), (y, order)), y, center)


def hurwitz(s: Series, shift: Series | None = None) -> Series:
    if shift is None:
        return zeta(s)
    n = _fixed(s)
    return polygamma(s - 1, shift) * ((-1) ** n / sp.gamma(n))


def dilogarithm(order: Series, z: Series) -> Series:
    n, (center, small) = _fixed(order), z.limit()
    if not center.is_infinite and z.case.is_zero(center):
        return small * small.taylor(lambda k: sp.Integer(k + 1) ** -n)
    if n == 2 and center == -sp.oo:
        return -dilogarithm(order, z**-1) - (-z).log() ** 2 / 2 - sp.pi**2 / 6
    if n == 2 and center == 1:
        return -dilogarithm(order, -small) - z.log() * (-small).log() + sp.pi**2 / 6
    if center.is_infinite or not z.case.has_sign(1 - center, POSITIVE):
        raise Unknown("The polylogarithm of order {0} is not expanded at {1}.", n, center)
    return analytic(lambda y: sp.polylog(n, y), center, small)


SPECIAL: dict[type, Callable[..., Series]] = {
    sp.erfc: erfc,
    sp.erf: lambda z: -erfc(z) + 1,
    Phi: lambda z: erfc(z * (-1 / sp.sqrt(2))) / 2,
    sp.gamma: gamma,
    sp.loggamma: loggamma,
    sp.polygamma: polygamma,
    sp.besseli: besseli,
    sp.besselk: besselk,
    sp.lowergamma: lowergamma,
    sp.uppergamma: uppergamma,
    sp.expint: lambda n, z: z ** (_fixed(n) - 1) * uppergamma(-n + 1, z),
    sp.Ei: exponential_integral,
    sp.zeta: hurwitz,
    sp.polylog: dilogarithm,
}
