"""Lower bounds for an integral with a parameter, by Fatou's lemma.

If the integrand is nonnegative and, after a substitution y = shift(x) + scale(x) z, is of the
order m(x) for all z in some interval, then the integral is at least a constant times m(x).
A sum is the integral of a step function, whose steps start at y + δ for some δ in [0, 1].
"""

from collections.abc import Iterator
from dataclasses import dataclass

import sympy as sp

from jeffsym.calculus.asymptotics.local import Approach, Local
from jeffsym.calculus.cases import Case, Hidden, Split, Unknown, range_of
from jeffsym.calculus.inequalities import multiplied_out
from jeffsym.calculus.region import Domain, Region
from jeffsym.timing import checkpoint

_CENTERS = (sp.Rational(7, 10), sp.Rational(-7, 10), sp.Rational(19, 10), sp.Rational(3, 10))
_WIDTH = sp.Rational(1, 10**6)
_MOST_SUBSTITUTIONS = 10


@dataclass(frozen=True)
class Floor:
    order: sp.Expr
    y: sp.Symbol
    value: sp.Expr
    """What was put for y, in terms of z."""


def floors(total: sp.Sum | sp.Integral, approach: Approach, case: Case) -> Iterator[Floor]:
    """Lower bounds for |total|, whose integrand the caller knows to keep one sign."""
    (y, domain), *others = range_of(total).items()
    seen = set()
    for shift, scale in () if others else _substitutions(total, y, domain, approach.x):
        for value, region in _trials(shift, scale, domain):
            checkpoint()
            inner = case
            for symbol, span in region.items():
                inner = inner.including(symbol, span)
            order = _order(total.function, y, value, scale, domain, Local(approach, inner))
            if order is not None and not order.has(Hidden):
                if order not in seen:
                    seen.add(order)
                    yield Floor(order, y, value.xreplace(_shown(region, total)))
                break


def _shown(region: Region, total: sp.Expr) -> dict[sp.Symbol, sp.Expr]:
    name = min({"z", "v", "w"} - {symbol.name for symbol in total.atoms(sp.Symbol)}, default="z_1")
    return {s: sp.Symbol(name, real=True) if s.name == "z" else sp.S.Zero for s in region}


def _trials(shift: sp.Expr, scale: sp.Expr, domain: Domain) -> Iterator[tuple[sp.Expr, Region]]:
    z, delta = Hidden("z", real=True), Hidden("delta", real=True)
    rounding = Region(
        {delta: Domain(sp.S.Zero, sp.S.One, closed=(True, True))} if domain.integer else {}
    )
    if domain.integer and (shift, scale) == (0, 1):
        first = domain.low if domain.low != -sp.oo else sp.S.Zero
        yield from ((first + k, Region()) for k in range(3))
        return
    centers = list(_CENTERS)
    if (shift, scale) == (0, 1):
        low, high = domain.low, domain.high
        centers += [
            c for c in (low + 1, high - 1, (2 * low + high) / 3) if c.is_number and c.is_finite
        ]
    for center in centers:
        region = rounding + {z: Domain(center, center + _WIDTH)}
        yield shift + scale * z + (delta if domain.integer else 0), region


def _order(
    integrand: sp.Expr, y: sp.Symbol, value: sp.Expr, scale: sp.Expr, domain: Domain, local: Local
) -> sp.Expr | None:
    gaps = [gap for gap in (value - domain.low, domain.high - value) if not gap.has(sp.oo)]
    try:
        if any(local.sign(gap) < (0 if domain.integer else 1) for gap in gaps):
            return None
        # Fatou's lemma sees a sum as an integral only if the steps become narrow.
        if domain.integer and value.has(Hidden) and local.is_bounded(scale):
            return None
        order = local.order(integrand.xreplace({y: value}) * scale)
    except Split as split:
        if not split.expr.has(Hidden):
            raise
        return None
    except Unknown:
        return None
    return order and order.written(local.approach.t)


def _substitutions(
    total: sp.Sum | sp.Integral, y: sp.Symbol, domain: Domain, x: sp.Symbol
) -> list[tuple[sp.Expr, sp.Expr]]:
    """Pairs (shift, scale) that keep some part of the integrand, or an end, fixed as x moves."""
    zero, one = sp.S.Zero, sp.S.One
    found = [(zero, one)]
    for node in sp.preorder_traversal(total.function):
        if not (isinstance(node, sp.Expr) and node.has(x) and node.has(y)):
            continue
        if node.is_Pow and node.exp.has(y):
            node = node.exp * sp.log(node.base)
        if not node.is_polynomial(y):
            continue
        c, b, a, higher = (multiplied_out(node).coeff(y, k) for k in range(4))
        if a != 0 and higher == 0:
            found.append((-b / (2 * a), 1 / sp.sqrt(sp.Abs(a))))
        elif b != 0 and higher == 0:
            found += [(zero, 1 / b), (-c / b, 1 / b)]
    found += [(zero, end) for end in (domain.low, domain.high) if end.has(x)]
    found += [(x, one), (-x, one), (zero, x), (zero, 1 / x)]
    return list(dict.fromkeys(found))[:_MOST_SUBSTITUTIONS]
