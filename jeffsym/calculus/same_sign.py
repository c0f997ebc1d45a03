"""Simpler expressions with the same sign: log(a) - log(b) has the sign of a - b."""

from collections.abc import Callable
from functools import lru_cache
from math import gcd

import sympy as sp
from flint import arb

from jeffsym.calculus import balls
from jeffsym.calculus.functions import Phi
from jeffsym.calculus.inequalities import linear_form, multiplied_out
from jeffsym.calculus.region import Domain, Region

Factors = list[tuple[sp.Expr, int]]
SignsOf = Callable[[sp.Expr], frozenset[int]]

_ALWAYS_POSITIVE = (sp.exp, sp.cosh, sp.erfc, Phi)
_POSITIVE_WITH_LAST = (sp.besselk, sp.uppergamma, sp.expint)
_POSITIVE_WITH_ARGUMENTS = (sp.gamma, sp.beta, sp.lowergamma, sp.factorial)
_ODD_AND_RISING = (sp.sign, sp.atan, sp.sinh, sp.tanh, sp.erf, sp.asin, sp.asinh, sp.atanh)
RANGES = {
    **dict.fromkeys((sp.sin, sp.cos, sp.sign), Domain(-sp.S.One, sp.S.One, closed=(True, True))),
    **dict.fromkeys((sp.tanh, sp.erf), Domain(-sp.S.One, sp.S.One)),
    sp.erfc: Domain(sp.S.Zero, sp.S(2)),
    sp.atan: Domain(-sp.pi / 2, sp.pi / 2),
    Phi: Domain(sp.S.Zero, sp.S.One),
}
"""The values of the bounded functions."""

_LARGEST_TO_FACTOR = 400
_HIGHEST_POWER = 64
_MOST_COMPARED = 3
_FARTHEST_POWER = 20_000


@lru_cache(maxsize=4096)
def number_bounds(number: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
    """Rationals on either side of a number, on one side of zero if that can be shown."""
    for bits in (64, 512, balls.MAX_BITS):
        with balls.precision(bits):
            ball = balls.enclose(number, {})
            if ball.is_finite() and (ball.rel_accuracy_bits() > 40 or bits == balls.MAX_BITS):
                return rational_ends(ball)
    return -sp.oo, sp.oo


def range_bounds(expr: sp.Expr, region: Region) -> tuple[sp.Expr, sp.Expr]:
    """Rationals on either side of all the values of `expr` on a bounded region."""
    box: dict[sp.Symbol, arb] = {}
    with balls.precision(256):
        for symbol, domain in region.needed_for(expr.free_symbols).items():
            box[symbol] = balls.enclose(domain.low, box).union(balls.enclose(domain.high, box))
        return rational_ends(balls.enclose(expr, box))


def rational_ends(ball: arb) -> tuple[sp.Expr, sp.Expr]:
    """The ends of a ball. They are rounded outward where they would have too many digits."""
    if not ball.is_finite():
        return -sp.oo, sp.oo
    ends = []
    for end, outward in ((ball.lower(), -1), (ball.upper(), 1)):
        mantissa, power = map(int, end.man_exp())
        away = mantissa * outward > 0
        if power > _FARTHEST_POWER and away:
            ends.append(outward * sp.oo)
        elif power < -_FARTHEST_POWER and not away:
            ends.append(sp.S.Zero)
        else:
            ends.append(
                mantissa * sp.Integer(2) ** max(-_FARTHEST_POWER, min(power, _FARTHEST_POWER))
            )
    return ends[0], ends[1]


def enclosed(expr: sp.Expr, signs: SignsOf) -> tuple[sp.Expr, Region]:
    """`expr` with symbols for its special functions, and the classical bounds on those."""
    symbols, domains = dict[sp.Expr, sp.Symbol](), {}
    for function in sorted(expr.atoms(sp.polygamma, sp.besseli), key=sp.default_sort_key):
        order, z = function.args
        if order not in (0, 1) or signs(z) != {1}:
            continue
        if isinstance(function, sp.polygamma):
            ends = (sp.log(z) - 1 / z, sp.log(z) - 1 / (2 * z))
            ends = (1 / z + 1 / (2 * z**2), 1 / z + 1 / z**2) if order else ends
        else:
            ends = (sp.S.Zero, symbols.get(sp.besseli(0, z), sp.oo)) if order else (sp.S.One, sp.oo)
        symbols[function] = sp.Dummy(real=True)
        domains[symbols[function]] = Domain(*ends)
    return expr.xreplace(symbols), Region(domains)


def same_sign_factors(expr: sp.Expr, signs: SignsOf) -> Factors | None:
    """Pairs (f, 1 or 2) whose powers' product has the sign of `expr`. None if it is simplest."""
    if expr.is_Mul:
        return [(factor, 1) for factor in expr.args]
    if expr.is_Add:
        return _of_sum(expr, signs)
    if expr.is_Pow:
        if expr.exp.is_Rational:
            return [(expr.base, 1 if expr.exp.is_odd else 2)]
        if signs(expr.base) == {1} or (-1 not in signs(expr.base) and signs(expr.exp) == {1}):
            return [(expr.base, 2)]
    elif isinstance(expr, _ALWAYS_POSITIVE):
        return []
    elif isinstance(expr, _POSITIVE_WITH_LAST):
        return [] if signs(expr.args[-1]) == {1} else None
    elif isinstance(expr, sp.polygamma) and expr.args[0].is_Integer and expr.args[0] > 0:
        return [((-1) ** (expr.args[0] + 1), 1)] if signs(expr.args[1]) == {1} else None
    elif isinstance(expr, sp.besseli):
        order, z = expr.args
        return [] if order == 0 or signs(order + 1) == signs(z) == {1} else None
    elif isinstance(expr, sp.zeta) and len(expr.args) == 1:
        return [] if signs(expr.args[0] - 1) == {1} else None
    elif isinstance(expr, _POSITIVE_WITH_ARGUMENTS):
        return [] if all(signs(argument) == {1} for argument in expr.args) else None
    elif isinstance(expr, (sp.Abs, *_ODD_AND_RISING)):
        return [(expr.args[0], 2 if isinstance(expr, sp.Abs) else 1)]
    elif isinstance(expr, sp.log):
        return [(expr.args[0] - 1, 1)]
    return None


def _of_sum(expr: sp.Expr, signs: SignsOf) -> Factors | None:
    unknowns = [u for u in linear_form(expr)[0] if u.free_symbols or not expr.free_symbols]
    if all(unknown.is_Symbol for unknown in unknowns):
        return None
    return _factored(expr) or _solved(expr) or _exponentiated(expr, signs) or _compared(expr, signs)


@lru_cache(maxsize=1024)
def _factored(expr: sp.Expr) -> Factors | None:
    if expr.has(sp.Sum, sp.Integral) or len(linear_form(expr)[0]) > _LARGEST_TO_FACTOR:
        return None
    # Functions are hidden, so that exp(1000 a) is not taken for a polynomial of degree 1000.
    atoms = expr.atoms(sp.Function) | {p for p in expr.atoms(sp.Pow) if not p.exp.is_Integer}
    hidden = {a: sp.Symbol(f"_{i}") for i, a in enumerate(sorted(atoms, key=sp.default_sort_key))}
    if any(abs(power.exp) > _HIGHEST_POWER for power in expr.xreplace(hidden).atoms(sp.Pow)):
        return None
    factored = sp.factor(expr.xreplace(hidden))
    if factored.as_coeff_Mul()[1].is_Add:
        return None
    shown = {name: atom for atom, name in hidden.items()}
    return [(factor.xreplace(shown), 1) for factor in sp.Mul.make_args(factored)]


def _solved(expr: sp.Expr) -> Factors | None:
    """a log 2 - 1 is log 2 times a - 1/log 2."""
    if len(expr.free_symbols) != 1:
        return None
    (symbol,) = expr.free_symbols
    rest, terms = multiplied_out(expr).as_independent(symbol, as_Add=True)
    slope = sp.Add(*(term / symbol for term in sp.Add.make_args(terms)))
    if slope.free_symbols or slope.is_Rational:
        return None
    low, high = number_bounds(slope)
    return [(slope, 1), (symbol + rest / slope, 1)] if low > 0 or high < 0 else None


def _exponentiated(expr: sp.Expr, signs: SignsOf) -> Factors | None:
    """Σ k log u has the sign of Π u^k - 1."""
    weights, constant = linear_form(expr)
    if not all(isinstance(u, sp.log) and signs(u.args[0]) == {1} for u in weights):
        return None
    common = gcd(constant, *weights.values())
    weights, constant = {u: weight // common for u, weight in weights.items()}, constant // common
    if max(map(abs, weights.values())) > (_HIGHEST_POWER if expr.free_symbols else 1000):
        return None
    above = sp.Mul(*(u.args[0] ** weight for u, weight in weights.items() if weight > 0))
    below = sp.Mul(*(u.args[0] ** -weight for u, weight in weights.items() if weight < 0))
    if constant and len(weights) > 1:
        return None
    return [(above - below * sp.exp(-constant), 1)]


def _compared(expr: sp.Expr, signs: SignsOf) -> Factors | None:
    """A difference of nonnegative sides has the sign of that of their squares or logarithms."""
    terms = sp.Add.make_args(multiplied_out(expr))
    for term in terms if len(terms) <= _MOST_COMPARED else ():
        powers = [f.as_base_exp()[1] for f in sp.Mul.make_args(term) if f.free_symbols]
        is_root = sp.S.Half in powers or isinstance(term.as_coeff_Mul()[1], sp.Abs)
        if not (is_root or any(p.free_symbols for p in powers)):
            continue
        side = 1 if -1 not in signs(term) else -1
        one, other = side * term, side * (term - sp.Add(*terms))
        if -1 in signs(one) | signs(other):
            continue
        if is_root and (other.is_polynomial() or (other**2).is_polynomial()):
            bare = (f.args[0] if isinstance(f, sp.Abs) else f for f in sp.Mul.make_args(one))
            return [(side * (sp.Mul(*bare) ** 2 - other**2), 1)]
        if not is_root and len(terms) == 2 and signs(one) == signs(other) == {1}:
            powers = [factor.as_base_exp() for factor in sp.Mul.make_args(one / other)]
            if all(base.is_polynomial() and signs(base) == {1} for base, _ in powers):
                return [(side * sp.Add(*(power * sp.log(base) for base, power in powers)), 1)]
    return None
