"""Lower bounds for an integral with a parameter, by Fatou's lemma.

If the integrand is nonnegative and, after a substitution y = s(x, z), is of the
order m(x) for all z in some interval, then the integral is at least a constant times m(x).
A sum is the integral of a step function, whose steps start at y + δ for some δ in [0, 1].
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import sympy as sp

from jeffsym.calculus.asymptotics.local import Approach, Local
from jeffsym.calculus.cases import Case, Hidden, Split, Unknown, range_of
from jeffsym.calculus.inequalities import multiplied_out
from jeffsym.calculus.region import UNIT, Domain, Region
from jeffsym.timing import checkpoint

_CENTERS = (sp.Rational(7, 10), sp.Rational(-7, 10), sp.Rational(19, 10), sp.Rational(3, 10))
_WIDTH = sp.Rational(1, 10**6)
_MOST_SUBSTITUTIONS = 14


@dataclass(frozen=True)
class Floor:
    order: sp.Expr
    y: sp.Symbol
    value: sp.Expr
    """What was put for y, in terms of z."""


def floors(total: sp.Sum | sp.Integral, approach: Approach, case: Case) -> Iterator[Floor]:
    """Lower bounds for |total|, whose integrand the caller knows to keep one sign."""
    (y, domain), *others = range_of(total).items()
    taken = {symbol.name for symbol in total.atoms(sp.Symbol)}
    z = Hidden(min({"z", "v", "w"} - taken, default="z_1"), real=True)
    seen = set()
    for value in () if others else _substitutions(total.function, y, domain, approach.x, z):
        for trial, region in _trials(value, z, domain):
            checkpoint()
            local = Local(approach, case.within(region))
            order = _order(total.function, y, trial, trial.diff(z), domain, local)
            if order is not None and not order.has(Hidden):
                if order not in seen:
                    seen.add(order)
                    shown = value.xreplace({z: sp.Symbol(z.name)}) if region else trial
                    yield Floor(order, y, shown)
                break


def _trials(value: sp.Expr, z: sp.Symbol, domain: Domain) -> Iterator[tuple[sp.Expr, Region]]:
    """The substitution on a few short intervals of z. For a sum, y = z means single terms."""
    low, high, centers = domain.low, domain.high, list(_CENTERS)
    if value == z and domain.integer:
        yield from (((low if low != -sp.oo else sp.S.Zero) + k, Region()) for k in range(3))
        return
    if value == z:
        inside = (low + 1, high - 1, (2 * low + high) / 3)
        centers += [center for center in inside if center.is_number and center.is_finite]
    rounding = (
        {Hidden("delta", real=True): replace(UNIT, closed=(True, True))} if domain.integer else {}
    )
    for center in centers:
        yield sp.Add(value, *rounding), Region(rounding) + {z: Domain(center, center + _WIDTH)}


def _order(
    integrand: sp.Expr, y: sp.Symbol, value: sp.Expr, scale: sp.Expr, domain: Domain, local: Local
) -> sp.Expr | None:
    gaps = [gap for gap in (value - domain.low, domain.high - value) if not gap.has(sp.oo)]
    try:
        if any(local.sign(gap) < (0 if domain.integer else 1) for gap in gaps):
            return None
        # A sum is like an integral only if its steps become narrow.
        if domain.integer and scale != 0 and local.is_bounded(scale):
            return None
        order = local.order(integrand.xreplace({y: value}) * (scale or 1))
    except Split as split:
        if not split.expr.has(Hidden):
            raise
        return None
    except Unknown:
        return None
    return order and order.written(local.approach.t)


def _substitutions(
    integrand: sp.Expr, y: sp.Symbol, domain: Domain, x: sp.Symbol, z: sp.Symbol
) -> list[sp.Expr]:
    """Values for y that keep some part of the integrand, or an end, fixed as x moves."""
    found = [z]
    for node in sp.preorder_traversal(integrand):
        if isinstance(node, sp.Expr) and node.has(x) and node.has(y):
            found += _fixing(node, y, z)
    found += [end * z for end in (domain.low, domain.high) if end.has(x)]
    found += [x + z, z - x, x * z, z / x, x + sp.sqrt(sp.Abs(x)) * z]
    found = [value for value in found if not value.has(sp.zoo, sp.nan)]
    return list(dict.fromkeys(found))[:_MOST_SUBSTITUTIONS]


def _fixing(node: sp.Expr, y: sp.Symbol, z: sp.Symbol) -> list[sp.Expr]:
    coefficient, part = node.as_independent(y, as_Add=False)
    base, power = part.as_base_exp()
    if power.has(y) and not base.has(y):
        node = power * sp.log(base) + sp.log(sp.Abs(coefficient))
    elif node.is_Pow and base == y:
        node = power * sp.log(y)
    if rate := multiplied_out(node).coeff(sp.log(y)):
        return [] if rate.has(y) else [sp.exp(z / rate), sp.exp(z / (rate + 1))]
    if not node.is_polynomial(y):
        return []
    c, b, a, higher = (multiplied_out(node).coeff(y, k) for k in range(4))
    if higher != 0 or a == b == 0:
        return []
    return [z / sp.sqrt(sp.Abs(a)) - b / (2 * a)] if a != 0 else [z / b, (z - c) / b]
