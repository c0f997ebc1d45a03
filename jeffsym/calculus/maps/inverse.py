"""Inverses in closed form: peel functions off, and solve what is at most quadratic.

Each rule lists every branch. A monotone function keeps to one, which test points pick out.
"""

from collections.abc import Callable, Iterator

import sympy as sp

from jeffsym.calculus.balls import enclose, precision
from jeffsym.calculus.functions import Phi
from jeffsym.calculus.maps.monotone import direction
from jeffsym.calculus.region import Point, Region
from jeffsym.calculus.signs import sign
from jeffsym.timing import checkpoint

# "inner = value": what is left to solve after one rule.
Reduced = Iterator[tuple[sp.Expr, sp.Expr]]

_TURNS = (0, 1, -1, 2, -2, 3, -3, 4, -4)
_BRANCHES: dict[type, Callable[[sp.Expr], list[sp.Expr]]] = {
    sp.exp: lambda u: [sp.log(u)],
    sp.log: lambda u: [sp.exp(u)],
    sp.Abs: lambda u: [u, -u],
    sp.sin: lambda u: [k * sp.pi + (-1) ** abs(k) * sp.asin(u) for k in _TURNS],
    sp.cos: lambda u: [2 * k * sp.pi + way * sp.acos(u) for k in _TURNS for way in (1, -1)],
    sp.tan: lambda u: [k * sp.pi + sp.atan(u) for k in _TURNS],
    sp.cot: lambda u: [k * sp.pi + sp.pi / 2 - sp.atan(u) for k in _TURNS],
    sp.asin: lambda u: [sp.sin(u)],
    sp.acos: lambda u: [sp.cos(u)],
    sp.atan: lambda u: [sp.tan(u)],
    sp.sinh: lambda u: [sp.asinh(u)],
    sp.cosh: lambda u: [sp.acosh(u), -sp.acosh(u)],
    sp.tanh: lambda u: [sp.atanh(u)],
    sp.asinh: lambda u: [sp.sinh(u)],
    sp.acosh: lambda u: [sp.cosh(u)],
    sp.atanh: lambda u: [sp.tanh(u)],
    sp.erf: lambda u: [sp.erfinv(u)],
    sp.erfc: lambda u: [sp.erfcinv(u)],
    sp.erfinv: lambda u: [sp.erf(u)],
    sp.erfcinv: lambda u: [2 * Phi(-sp.sqrt(2) * u)],
    Phi: lambda u: [-sp.sqrt(2) * sp.erfcinv(2 * u)],
}


def invert(expr: sp.Expr, x: sp.Symbol, target: sp.Expr, region: Region) -> sp.Expr | None:
    """The x at which `expr` equals `target`, if `expr` is proved monotone and can be solved."""
    return invert_monotone(expr, x, target, region) if direction(expr, x, region) else None


def invert_monotone(expr: sp.Expr, x: sp.Symbol, target: sp.Expr, region: Region) -> sp.Expr | None:
    """The same, for an `expr` that is known to be continuous and strictly monotone in x."""
    u = sp.Dummy("u", real=True)
    region = region.needed_for(expr.free_symbols)
    for candidate in _solutions(expr, x, u, region):
        if undoes(candidate, u, expr, x, region):
            return candidate.xreplace({u: target})
    return None


def undoes(back: sp.Expr, u: sp.Symbol, expr: sp.Expr, x: sp.Symbol, region: Region) -> bool:
    """Whether back(expr(x)) is x at test points: one analytic branch of an inverse, or another."""
    usual, wide = region.test_points(3), region.test_points(6, wide=True)
    return all(_undoes(back, u, expr, x, point) for point in usual) and not any(
        _undoes(back, u, expr, x, point) is False for point in wide
    )


def _undoes(back: sp.Expr, u: sp.Symbol, expr: sp.Expr, x: sp.Symbol, point: Point) -> bool | None:
    """Whether back(expr(x)) is x at the point; None if it has no value there."""
    with precision(200):
        returned = enclose(back, {**point, u: enclose(expr, point)})
        return bool(returned.overlaps(enclose(x, point))) if returned.is_finite() else None


def _solutions(expr: sp.Expr, x: sp.Symbol, target: sp.Expr, region: Region) -> Iterator[sp.Expr]:
    checkpoint()
    if expr == x:
        yield target
        return
    for inner, value in _reduce(expr, x, target, region):
        yield from _solutions(inner, x, value, region)


def _reduce(expr: sp.Expr, x: sp.Symbol, target: sp.Expr, region: Region) -> Reduced:
    holders = [part for part in expr.args if part.has(x)]
    if expr.is_Add and len(holders) < len(expr.args):
        yield sp.Add(*holders), target - (expr - sp.Add(*holders))
    elif expr.is_Mul and len(holders) < len(expr.args):
        yield sp.Mul(*holders), target / (expr / sp.Mul(*holders))
    elif expr.is_Pow and not expr.exp.has(x):
        yield from ((expr.base, root) for root in _real_roots(expr, target, region))
    elif expr.is_Pow and not expr.base.has(x):
        yield expr.exp, sp.log(target) / sp.log(expr.base)
    elif expr.func in _BRANCHES:
        yield from ((expr.args[0], branch) for branch in _BRANCHES[expr.func](target))
    elif expr.is_Mul and not any(base.has(x) for base, _ in _weighted(expr, x)):
        logarithm = sp.Add(*(power * sp.log(base) for base, power in _weighted(expr, x)))
        yield logarithm, sp.log(target)
    elif expr.is_Add or expr.is_Mul:
        yield from _algebraic(expr, x, target)
        if _gathers(expr, x):
            yield from _gathered(expr, x, target)


def _real_roots(power: sp.Expr, target: sp.Expr, region: Region) -> list[sp.Expr]:
    degree = power.exp
    if degree == -1 or not degree.is_Integer or sign(power.base, region) == 1:
        return [target ** (1 / degree)]
    if degree.is_even:
        return [target ** (1 / degree), -(target ** (1 / degree))]
    return [sp.sign(target) * abs(target) ** (1 / degree)]


def _weighted(expr: sp.Expr, x: sp.Symbol) -> list[tuple[sp.Expr, sp.Expr]]:
    """The terms of a sum as (function, coefficient); the factors of a product as (base, power)."""
    if expr.is_Add:
        return [term.as_independent(x, as_Add=False)[::-1] for term in expr.args]
    return [factor.as_base_exp() for factor in expr.args]


def _gathers(expr: sp.Expr, x: sp.Symbol) -> bool:
    """Whether this is the logarithm of one product, or a symbolic or irrational power of one."""
    parts, weights = zip(*_weighted(expr, x), strict=True)
    if expr.is_Add:
        return all(isinstance(part, sp.log) for part in parts)
    fixed = not any(weight.has(x) or weight.is_Integer for weight in weights)
    return fixed and all((weight / weights[0]).is_Rational for weight in weights)


def _gathered(expr: sp.Expr, x: sp.Symbol, target: sp.Expr) -> Reduced:
    pairs = _weighted(expr, x)
    unit = min((weight for _, weight in pairs), key=lambda w: (sp.count_ops(w), w.sort_key()))
    if expr.is_Add:
        yield sp.Mul(*(log.args[0] ** (w / unit) for log, w in pairs)), sp.exp(target / unit)
    else:
        yield sp.Mul(*(base ** (w / unit) for base, w in pairs)), target ** (1 / unit)


def _leaves(expr: sp.Expr, x: sp.Symbol) -> set[sp.Expr]:
    """The parts that hold x, of which `expr` is a rational function."""
    if not expr.has(x):
        return set()
    if expr.is_Add or expr.is_Mul or (expr.is_Pow and expr.exp.is_Integer):
        return set().union(*(_leaves(part, x) for part in expr.args))
    return {expr}


def _algebraic(expr: sp.Expr, x: sp.Symbol, target: sp.Expr) -> Reduced:
    """Write `expr` as a rational function of one inner function, and perhaps of a square root."""
    t, u, radical = sp.Dummy("t"), sp.Dummy("u"), sp.Dummy("s")
    if len(_leaves(expr, x)) > 1:
        expr = expr.rewrite([sp.sinh, sp.cosh, sp.tanh], sp.exp)
    leaves = sorted(_leaves(expr, x), key=sp.default_sort_key)
    roots = [leaf for leaf in leaves if leaf.is_Pow and leaf.base.is_Add and leaf.exp.is_Rational]
    square = None
    if _common_generator(leaves, x, t) is None and roots:
        square = roots[0].base
        roots = [leaf for leaf in roots if leaf.base == square and leaf.exp.q == 2]
        expr = expr.xreplace({leaf: radical**leaf.exp.p for leaf in roots})
        leaves = sorted(_leaves(expr, x) | _leaves(square, x), key=sp.default_sort_key)
    if (common := _common_generator(leaves, x, t)) is None:
        return
    inner, powers = common
    relation = sp.cancel(expr.xreplace(powers) - u).as_numer_denom()[0]
    if square is not None and radical in relation.free_symbols:
        defining = sp.cancel(radical**2 - square.xreplace(powers)).as_numer_denom()[0]
        relation = sp.resultant(relation, defining, radical)
    for factor, _ in sp.factor_list(sp.Poly(relation, t, u))[1]:
        if factor.degree(u) > 0 and factor.degree(t) > 0:
            whole = sp.Poly(factor.as_expr(), t)
            (degree,), reduced = whole.deflate() if whole.degree() > 2 else ((1,), whole)
            for value in _low_degree_roots(reduced.all_coeffs()):
                yield inner**degree, value.xreplace({u: target})


def _common_generator(
    leaves: list[sp.Expr], x: sp.Symbol, t: sp.Symbol
) -> tuple[sp.Expr, dict[sp.Expr, sp.Expr]] | None:
    """One function of which every leaf is a whole power, and each leaf in terms of it, as t."""
    if not leaves or len({leaf.as_base_exp()[0] for leaf in leaves}) > 1:
        return None
    base = leaves[0].as_base_exp()[0]
    exponents = [leaf.as_base_exp()[1] for leaf in leaves]
    parts = [
        (sp.S.Zero, exponent) if base.has(x) else exponent.expand().as_independent(x, as_Add=True)
        for exponent in exponents
    ]
    ratios = [sp.cancel(moving / parts[0][1]) for _, moving in parts]
    if not all(ratio.is_Rational for ratio in ratios):
        return None
    unit = sp.gcd_list(ratios) if len(ratios) > 1 else sp.S.One
    powers = {
        leaf: base**fixed * t ** (ratio / unit)
        for leaf, (fixed, _), ratio in zip(leaves, parts, ratios, strict=True)
    }
    return base ** (parts[0][1] * unit), powers


def _low_degree_roots(coefficients: list[sp.Expr]) -> list[sp.Expr]:
    if len(coefficients) == 2:
        return [-coefficients[1] / coefficients[0]]
    if len(coefficients) != 3:
        return []
    a, b, c = coefficients
    # Squares leave the root with their sign, so that each branch is analytic.
    content, factors = sp.factor_list(b**2 - 4 * a * c)
    outside = sp.Mul(*(factor ** (power // 2) for factor, power in factors))
    root = outside * sp.sqrt(content * sp.Mul(*(f for f, power in factors if power % 2)))
    if a.is_number:
        return [(-b + way * root) / (2 * a) for way in (1, -1)]
    return [2 * c / (-b + way * root) for way in (1, -1)]
