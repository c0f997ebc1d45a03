"""Special functions of ratios. Recurrences bring each family down to a few atoms."""

from collections.abc import Callable
from math import factorial
from typing import Any

import sympy as sp
from flint import fmpq

from jeffsym.calculus.algebra.elementary import absolute, exp, log, log_of_product, power
from jeffsym.calculus.algebra.ratio import Ratio
from jeffsym.calculus.functions import Phi

_LONGEST_SHIFT = 24
LARGEST_EXACT_GAMMA = 2000
"""SymPy multiplies out the gamma function of a number, which is too slow past this."""


def _anchor(z: Ratio, head: Any, *before: Ratio) -> tuple[Ratio, int] | None:
    """A positive `base` and whole `shift` with z = base + shift, the same for nearby z."""
    algebra = z.algebra
    number = z.number
    if number is not None and abs(number) <= LARGEST_EXACT_GAMMA:
        shift = int(number.ceil()) - 1
        return z - shift, shift
    for atom in algebra.atoms:
        if atom.head is head and atom.args[:-1] == before:
            gap = (z - atom.args[-1]).integer
            if gap is not None and abs(gap) <= _LONGEST_SHIFT and algebra.sign(atom.args[-1]) == 1:
                return atom.args[-1], gap
    if algebra.sign(z) != 1:
        return next(((z + k, -k) for k in range(1, 5) if algebra.sign(z + k) == 1), None)
    # Only a written constant is stripped: Γ(n) stays, even where n > 3.
    constant = z.top.to_dict().get((0,) * z.top.context().nvars(), 0) if z.bottom.is_one() else 0
    shifts = range(int(constant), 0, -1) if constant <= _LONGEST_SHIFT else ()
    return next(((z - k, k) for k in shifts if algebra.sign(z - k) == 1), (z, 0))


def _steps_between(base: Ratio, shift: int) -> list[tuple[Ratio, int]]:
    """The factors of Γ(base + shift) / Γ(base)."""
    side = 1 if shift > 0 else -1
    return [(base + k, side) for k in range(min(shift, 0), max(shift, 0))]


def _loggamma_of_base(base: Ratio) -> Ratio:
    algebra = base.algebra
    if base == 1:
        return algebra.zero
    if base == fmpq(1, 2):
        return log(algebra.convert(sp.pi)) / 2
    return algebra.apply(sp.loggamma, base).value


def loggamma(z: Ratio) -> Ratio:
    algebra = z.algebra
    anchor = _anchor(z, sp.loggamma) if algebra.sign(z) == 1 else None
    if anchor is None:
        if z.integer is not None:
            raise ZeroDivisionError
        algebra.assumes_real = True
        return algebra.apply(sp.loggamma, z).value
    factors = _steps_between(*anchor)
    if z.number is not None:
        factors = [(algebra.product(factors), 1)]
    return _loggamma_of_base(anchor[0]) + (log_of_product(factors) if factors else 0)


def gamma(z: Ratio) -> Ratio:
    anchor = _anchor(z, sp.loggamma)
    if anchor is None:
        return z.algebra.apply(sp.gamma, z).value
    return exp(_loggamma_of_base(anchor[0])) * z.algebra.product(_steps_between(*anchor))


def polygamma(order: Ratio, z: Ratio) -> Ratio:
    algebra, n = z.algebra, order.integer
    anchor = None if n is None or n < 0 else _anchor(z, sp.polygamma, order)
    if n is None or anchor is None:
        return algebra.apply(sp.polygamma, order, z).value
    base = anchor[0]
    if base == 1 or base == fmpq(1, 2):
        value = algebra.convert(sp.polygamma(n, algebra.express(base)))
    else:
        value = algebra.apply(sp.polygamma, order, base).value
    terms = (side / term ** (n + 1) for term, side in _steps_between(*anchor))
    return value + algebra.total(terms) * factorial(n) * (-1 if n % 2 else 1)


def bessel(head: Any, order: Ratio, z: Ratio) -> Ratio:
    """I or K, in terms of two neighboring orders."""
    algebra, number = z.algebra, order.number
    if not z:
        return algebra.convert(head(algebra.express(order), 0))
    if number is None or abs(number) > _LONGEST_SHIFT:
        return algebra.apply(head, order, z).value
    if number < 0 and (head is sp.besselk or number.q == 1):
        return bessel(head, -order, z)
    if head is sp.besselk and number == fmpq(1, 2):
        return power(algebra.convert(sp.pi) / (2 * z), number) * exp(-z)
    if number <= 1:
        return algebra.apply(head, order, z).value
    middle = 2 * (order - 1) / z * bessel(head, order - 1, z)
    return bessel(head, order - 2, z) + (middle if head is sp.besselk else -middle)


def _is_negated(z: Ratio) -> bool:
    return bool(z and z.top.leading_coefficient() < 0)


def wave(head: Any, z: Ratio) -> Ratio:
    """sin or cos."""
    algebra = z.algebra
    if not z.symbols:
        value = head(algebra.express(z))
        if not value.has(sp.sin, sp.cos):
            return algebra.convert(value)
    if _is_negated(z):
        return wave(head, -z) * (-1 if head is sp.sin else 1)
    # Both are made, so that 1 - sin² can be seen to be a square.
    return {each: algebra.apply(each, z) for each in (sp.sin, sp.cos)}[head].value


def normal_cdf(z: Ratio) -> Ratio:
    algebra = z.algebra
    if not z:
        return algebra.one / 2
    opposite = algebra.known(Phi, -z)
    return 1 - opposite.value if opposite else algebra.apply(Phi, z).value


def uppergamma(a: Ratio, z: Ratio) -> Ratio:
    """Γ(a, z) for z > 0, by recurrence from an order in [0, 1]."""
    algebra, number = z.algebra, a.number
    if number is None or abs(number) > _LONGEST_SHIFT:
        return algebra.apply(sp.uppergamma, a, z).value
    if number == 1:
        return exp(-z)
    if number > 1:
        return (a - 1) * uppergamma(a - 1, z) + power(z, a - 1) * exp(-z)
    if number < 0:
        return (uppergamma(a + 1, z) - power(z, a) * exp(-z)) / a
    if number == fmpq(1, 2):
        root_pi = power(algebra.convert(sp.pi), number)
        return 2 * root_pi * normal_cdf(-power(2 * z, number))
    if not number:
        return algebra.apply(sp.expint, algebra.one, z).value
    return algebra.apply(sp.uppergamma, a, z).value


def lowergamma(a: Ratio, z: Ratio) -> Ratio:
    number = a.number
    if not z:
        return z
    if number is not None and number.q <= 2 and 0 < number <= _LONGEST_SHIFT:
        return gamma(a) - uppergamma(a, z)
    return z.algebra.apply(sp.lowergamma, a, z).value


def polylog(order: Ratio, z: Ratio) -> Ratio:
    algebra, n = z.algebra, order.integer
    if n == 1:
        return -log(1 - z)
    if n is not None and n > 1 and z == -1:
        return algebra.convert(sp.zeta(n)) * algebra.coerce(fmpq(2, 2**n) - 1)
    return algebra.apply(sp.polylog, order, z).value


def _hyperbolic(z: Ratio, side: int) -> Ratio:
    return (exp(z) + side * exp(-z)) / 2


FUNCTIONS: dict[Any, Callable[..., Ratio]] = {
    sp.log: log,
    sp.exp: exp,
    sp.Abs: absolute,
    sp.loggamma: loggamma,
    sp.gamma: gamma,
    sp.factorial: lambda n: gamma(n + 1),
    sp.beta: lambda a, b: gamma(a) * gamma(b) / gamma(a + b),
    sp.polygamma: polygamma,
    sp.polylog: polylog,
    sp.uppergamma: uppergamma,
    sp.lowergamma: lowergamma,
    sp.besseli: lambda order, z: bessel(sp.besseli, order, z),
    sp.besselk: lambda order, z: bessel(sp.besselk, order, z),
    sp.sin: lambda z: wave(sp.sin, z),
    sp.cos: lambda z: wave(sp.cos, z),
    sp.tan: lambda z: wave(sp.sin, z) / wave(sp.cos, z),
    sp.sinh: lambda z: _hyperbolic(z, -1),
    sp.cosh: lambda z: _hyperbolic(z, 1),
    sp.tanh: lambda z: (exp(2 * z) - 1) / (exp(2 * z) + 1),
    sp.atanh: lambda z: (log(1 + z) - log(1 - z)) / 2,
    Phi: normal_cdf,
}
