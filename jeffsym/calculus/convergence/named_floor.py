"""Lower bounds for an integral with a parameter, by Fatou's lemma.

If the integrand is nonnegative and, after a substitution y = s(x, z), is of the
order m(x) for all z in some interval, then the integral is at least a constant times m(x).
A sum is the integral of a step function, whose steps start at y + δ for some δ in [0, 1].
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import sympy as sp

from jeffsym.calculus.asymptotics.local import Local
from jeffsym.calculus.cases import Hidden, range_of, unless_open
from jeffsym.calculus.convergence.box import WIDTH
from jeffsym.calculus.inequalities import multiplied_out
from jeffsym.calculus.region import UNIT, Domain, Region
from jeffsym.timing import checkpoint

_CENTERS = tuple(sp.Rational(tenths, 10) for tenths in (7, -7, 19, 3, -3, -19))
_MOST_SUBSTITUTIONS = 14
_DEPTHS = (2, 4, 7)
"""Most windows fail, and deeper expansions make them fail slowly."""


@dataclass(frozen=True)
class Window:
    """A part of an integral's range, y = `value` over `region`, and the order of its mass."""

    value: sp.Expr
    region: Region
    order: sp.Expr
    shown: sp.Expr
    """The value, for people to read."""


def floors(total: sp.Sum | sp.Integral, local: Local) -> Iterator[Window]:
    """Lower bounds for |total|, whose integrand the caller knows to keep one sign."""
    (y, domain), *others = range_of(total).items()
    seen = set()
    for kind in () if others else windows(total.function, y, domain, local):
        if (window := next(kind, None)) and window.order not in seen:
            seen.add(window.order)
            yield window


def windows(
    integrand: sp.Expr, y: sp.Symbol, domain: Domain, local: Local
) -> Iterator[Iterator[Window]]:
    """For each substitution, the disjoint windows on which the integrand has a known order."""
    taken = {symbol.name for symbol in integrand.atoms(sp.Symbol)}
    z = sp.Symbol(min({"z", "v", "w"} - taken, default="z_1"), real=True)

    def of_one_kind(value: sp.Expr) -> Iterator[Window]:
        for trial, scale, region in _trials(value, z, domain):
            checkpoint()
            if _lies_inside(trial, scale, domain, local, region):
                mass = integrand.xreplace({y: trial}) * scale
                if (order := order_within(mass, local, region)) is not None:
                    yield Window(trial, region, order, value if region else trial)

    return map(of_one_kind, _substitutions(integrand, y, domain, local.approach.x, z))


def _trials(
    value: sp.Expr, z: sp.Symbol, domain: Domain
) -> Iterator[tuple[sp.Expr, sp.Expr, Region]]:
    """The substitution and its slope on short intervals of z. In a sum, y = z is single terms."""
    low, high, centers = domain.low, domain.high, list(_CENTERS)
    if value == z and domain.integer:
        first = low if low != -sp.oo else sp.S.Zero
        yield from ((first + k, sp.S.One, Region()) for k in range(3))
        return
    if value == z:
        inside = (low + 1, high - 1, (2 * low + high) / 3)
        centers += [center for center in inside if center.is_number and center.is_finite]
    for center in dict.fromkeys(centers):
        own = Hidden(z.name, real=True, positive=bool(center > 0) or None)
        region = Region({own: Domain(center, center + WIDTH)})
        trial = value.xreplace({z: own})
        slope = trial.diff(own)
        if domain.integer:
            rounding = Hidden("delta", real=True)
            trial, region = (
                trial + rounding,
                region + {rounding: replace(UNIT, closed=(True, True))},
            )
        yield trial, slope, region


def _lies_inside(
    value: sp.Expr, scale: sp.Expr, domain: Domain, local: Local, region: Region
) -> bool:
    local = Local(local.approach, local.case.within(region))
    gaps = [gap for gap in (value - domain.low, domain.high - value) if not gap.has(sp.oo)]
    with unless_open():
        if all(local.sign(gap) >= (0 if domain.integer else 1) for gap in gaps):
            # A sum is like an integral only if its steps become narrow.
            return not (domain.integer and region and local.is_bounded(scale))
    return False


def order_within(expr: sp.Expr, local: Local, region: Region) -> sp.Expr | None:
    """The order of `expr`, if it is not zero and is the same all over `region`."""
    with unless_open():
        order = Local(local.approach, local.case.within(region), _DEPTHS).order(expr)
        if order and order.free_symbols.isdisjoint(region):
            return order.written(local.approach.t)
    return None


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
    if base == y and power != 1 and not power.has(y) and coefficient != 1 and not power.is_Integer:
        return [(z / sp.Abs(coefficient)) ** (1 / power)]
    if power.has(y) and not base.has(y):
        if power.is_Pow and power.base == y:
            return _fixing(power * sp.log(base), y, z)
        node = power * sp.log(base) + sp.log(sp.Abs(coefficient))
    elif node.is_Pow and not power.has(y) and base.is_polynomial(y) and not power.is_Integer:
        node = power * sp.log(y)
    if rate := multiplied_out(node).coeff(sp.log(y)):
        return [] if rate.has(y) else [sp.exp(z / rate), sp.exp(z / (rate + 1))]
    if not node.is_polynomial(y):
        return []
    c, b, a, higher = (multiplied_out(node).coeff(y, k) for k in range(4))
    if higher != 0 or a == b == 0:
        return []
    return [z / sp.sqrt(sp.Abs(a)) - b / (2 * a)] if a != 0 else [z / b, (z - c) / b]
