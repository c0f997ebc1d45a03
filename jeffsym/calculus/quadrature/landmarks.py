"""The places along one variable where an expression may peak, bend, jump or change sign."""

from collections.abc import Iterator
from functools import lru_cache

import sympy as sp

from jeffsym.calculus.rows import Entry


@lru_cache(maxsize=1024)
def zeros(expr: sp.Expr, x: sp.Symbol) -> tuple[sp.Expr, ...] | None:
    """Formulas that include every real zero of `expr` in x, or None if none are found.

    Others among them may be no zeros, or not real.
    """
    found = _solutions(expr, sp.S.Zero, x)
    if found is None and expr.is_Add:
        found = _solutions(expr.as_numer_denom()[0], sp.S.Zero, x)
    if found is None:
        return None
    return tuple(root for root in found if not root.has(sp.I, sp.zoo, sp.nan, sp.oo, -sp.oo))


def _solutions(expr: sp.Expr, target: sp.Expr, x: sp.Symbol) -> list[sp.Expr] | None:
    if expr == x:
        return [target]
    varying = [arg for arg in expr.args if arg.has(x)]
    if not varying:
        return []
    if expr.is_Mul and target == 0:
        return _all([_solutions(factor, target, x) for factor in varying])
    if len(varying) > 1:
        slope = _slope(expr, x)
        return None if slope is None else [(target - expr.xreplace({x: 0})) / slope]
    targets = _undone(expr, varying[0], target)
    return None if targets is None else _all([_solutions(varying[0], t, x) for t in targets])


def _all(parts: list[list[sp.Expr] | None]) -> list[sp.Expr] | None:
    return None if None in parts else [root for part in parts for root in part or ()]


def _slope(expr: sp.Expr, x: sp.Symbol) -> sp.Expr | None:
    """The coefficient of x, if `expr` is plainly linear in it."""
    if not expr.has(x):
        return sp.S.Zero
    if expr.is_Add:
        slopes = [_slope(term, x) for term in expr.args]
        return None if None in slopes else sp.Add(*slopes)
    if expr.is_Mul:
        free, varying = expr.as_independent(x, as_Add=False)
        slope = None if varying.is_Mul else _slope(varying, x)
        return None if slope is None else free * slope
    return sp.S.One if expr == x else None


def _undone(expr: sp.Expr, inner: sp.Expr, target: sp.Expr) -> list[sp.Expr] | None:
    """The values of the argument `inner` at which `expr` may equal `target`."""
    others = [arg for arg in expr.args if arg is not inner]
    if expr.is_Add:
        return [target - sp.Add(*others)]
    if expr.is_Mul:
        return [target / sp.Mul(*others)]
    if isinstance(expr, sp.log):
        return [sp.exp(target)]
    if isinstance(expr, sp.Abs):
        return [target, -target]
    if expr.is_Pow and expr.base is inner:
        if target == 0:
            return [target]
        root = (
            1 / target
            if expr.exp == -1
            else sp.Pow(abs(target) if expr.exp.is_odd else target, 1 / expr.exp)
        )
        return [root] if expr.exp == -1 or inner.is_positive else [root, -root]
    if isinstance(expr, sp.exp) or expr.is_Pow:
        possible = not target.is_nonpositive
        return [sp.log(target) / sp.log(expr.base)] if possible else []
    return None


def _within(expr: sp.Basic) -> Iterator[sp.Basic]:
    """Each subexpression, but for those of named integrals and of data."""
    yield expr
    if not isinstance(expr, sp.Integral | Entry):
        for arg in expr.args:
            yield from _within(arg)


@lru_cache(maxsize=256)
def sums(expr: sp.Basic) -> tuple[sp.Expr, ...]:
    """The sums that are squared, or otherwise make a peak or a step where they vanish."""
    inner = (arg for part in _within(expr) if part.is_Pow or part.is_Function for arg in part.args)
    return tuple(dict.fromkeys(arg for arg in inner if arg.is_Add))


@lru_cache(maxsize=256)
def switches(expr: sp.Basic) -> tuple[sp.Expr, ...]:
    """The expressions at whose zeros `expr` has a kink or a jump."""
    found = []
    for part in _within(expr):
        if isinstance(part, sp.Abs | sp.sign | sp.Heaviside):
            found.append(part.args[0])
        elif isinstance(part, sp.Min | sp.Max):
            found += [a - b for k, a in enumerate(part.args) for b in part.args[:k]]
        elif getattr(part, "is_Relational", False):
            found.append(part.lhs - part.rhs)
    return tuple(dict.fromkeys(found))


@lru_cache(maxsize=256)
def divisors(expr: sp.Basic) -> tuple[sp.Expr, ...]:
    """The expressions at whose zeros `expr` may be infinite."""
    found = []
    for part in _within(expr):
        if isinstance(part, sp.log) or (part.is_Pow and not part.exp.is_nonnegative):
            found.append(part.args[0])
        elif isinstance(part, sp.besselk):
            found.append(part.argument)
    return tuple(dict.fromkeys(base for base in found if not base.is_positive))
