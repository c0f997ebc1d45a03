"""A change of variables, built from steps that each replace one variable.

With the others held fixed, a strictly monotone function of one variable is one-to-one, and its
image lies between its values at the ends. A chain of such steps is so too, and is triangular:
its Jacobian is the product of their slopes.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import sympy as sp

from jeffsym.calculus.functions import Phi
from jeffsym.calculus.maps.inverse import invert_monotone
from jeffsym.calculus.maps.monotone import direction, is_infinite
from jeffsym.calculus.maps.regions import image, nested_order, opened, reordered
from jeffsym.calculus.region import POSITIVE, REAL, Domain, Region, declare
from jeffsym.calculus.rows import Entry
from jeffsym.calculus.signs import sign
from jeffsym.calculus.tidy import tidy
from jeffsym.timing import checkpoint

Pairs = tuple[tuple[sp.Symbol, sp.Expr], ...]
Equations = Mapping[str, sp.Expr]

# Different orders of the steps describe one region differently; this many are compared.
_ORDERS_COMPARED = 4


@dataclass(frozen=True)
class Change:
    """New variables on `over`, the old ones in terms of them, and |det ∂old/∂new|."""

    over: Region
    given: Region
    forward: Pairs = ()
    backward: Pairs = ()
    jacobian: sp.Expr = sp.S.One

    @property
    def region(self) -> Region:
        return self.given + self.over

    def carry(self, expr: sp.Expr) -> sp.Expr:
        """`expr` in the new variables."""
        return _substituted(expr, dict(self.backward), self.region)

    def carry_domain(self, domain: Domain) -> Domain:
        return replace(domain, low=self.carry(domain.low), high=self.carry(domain.high))


def _substituted(expr: sp.Expr, values: Mapping[sp.Symbol, sp.Expr], region: Region) -> sp.Expr:
    """Put the values in, and tidy each largest part that holds only symbols of the region."""
    if expr.free_symbols.isdisjoint(values):
        return expr
    if expr in values:
        return values[expr]
    if isinstance(expr, sp.Integral | sp.Sum):
        # A bound variable must not be mistaken for a new one of the same name.
        names = region.by_name
        clashing = [v for v in expr.variables if v.name in names and not expr.has(Entry)]
        expr = expr.xreplace({v: _renamed(v, {*names, *map(str, expr.atoms())}) for v in clashing})
    elif (
        isinstance(expr, sp.Expr)
        and expr.free_symbols <= {*region, *values}
        and not expr.has(sp.Integral, sp.Sum, Entry, sp.Piecewise)
    ):
        return neatest(expr.xreplace(values), region)
    return expr.func(*(_substituted(part, values, region) for part in expr.args))


def neatest(expr: sp.Expr, region: Region) -> sp.Expr:
    """The tidy form, unless clearing roots has made it much longer."""
    # The sign that an odd root brings in is zero only at one point.
    expr = expr.replace(lambda e: e.is_Pow and isinstance(e.base, sp.sign), _power_of_sign)
    tidied = tidy(expr, region)
    return expr if is_bloated(tidied, expr) else tidied


def by_factors(expr: sp.Expr, region: Region) -> sp.Expr:
    """A product with each base tidied apart, which needs no proof of that base's sign."""
    factors = (factor.as_base_exp() for factor in sp.Mul.make_args(expr))
    return sp.Mul(*(_whole(tidy(base, region)) ** power for base, power in factors))


def _whole(base: sp.Expr) -> sp.Expr:
    """1 - p, where the tidy form is -(p - 1)."""
    number, rest = base.as_coeff_Mul()
    sums = [factor for factor in sp.Mul.make_args(rest) if factor.is_Add]
    return -number * (rest / sums[0]) * -sums[0] if number < 0 and sums else base


def is_bloated(tidied: sp.Expr, expr: sp.Expr) -> bool:
    return bool(sp.count_ops(tidied) > 1.4 * sp.count_ops(expr) + 1)


def _power_of_sign(power: sp.Expr) -> sp.Expr:
    return power.base ** (power.exp % 2) if power.exp.is_Integer else power


def _renamed(symbol: sp.Symbol, taken: set[str]) -> sp.Symbol:
    name = symbol.name
    while name in taken:
        name += "1"
    return sp.Symbol(name, **symbol.assumptions0)


def find_change(
    equations: Equations, old: Sequence[sp.Symbol], over: Region, given: Region
) -> Change | None:
    """The change that puts a named new variable in place of each of `old`, if it is established."""
    over = opened(over, sp.Tuple(*equations.values()).free_symbols)
    start, rest, going = _polar(Change(over, given), equations, list(old))
    found = []
    for change in islice(_chains(start, rest, going), _ORDERS_COMPARED):
        found.append(_finished(change, equations, old, over))
        if _bulk(found[-1].over) <= _bulk(over):
            break
    return min(found, key=lambda change: _bulk(change.over), default=None)


def _bulk(over: Region) -> int:
    """How entangled the ends are: zero for a box."""
    ends = [end for domain in over.values() for end in (domain.low, domain.high)]
    return sum(1 + sp.count_ops(end) for end in ends if end.has(*over))


def _chains(change: Change, equations: Equations, old: list[sp.Symbol]) -> Iterator[Change]:
    if not equations:
        yield change
        return
    moves = [(name, x) for name, expr in equations.items() for x in old[::-1] if expr.has(x)]
    # There is no choice for a variable in only one equation, nor for an equation in only one.
    names, symbols = [name for name, _ in moves], [x for _, x in moves]
    forced = [move for move in moves if symbols.count(move[1]) == 1]
    forced += [move for move in moves if names.count(move[0]) == 1]
    for name, x in forced[:1] or moves:
        checkpoint()
        if (moved := _one_step(change, name, equations[name], x)) is not None:
            step, after = moved
            rest = {other: step.carry(expr) for other, expr in equations.items() if other != name}
            yield from _chains(after, rest, [other for other in old if other != x])


def _one_step(
    change: Change, name: str, expr: sp.Expr, x: sp.Symbol
) -> tuple[Change, Change] | None:
    """The step that replaces x by `expr`, and the whole change after it."""
    needed = change.over.needed_for(expr.free_symbols)
    order = [*needed.without([x]), x, *change.over.without(needed)]
    if (over := reordered(change.over, order, change.given)) is None:
        return None
    region = change.given + over
    way = direction(expr, x, region)
    if not way or (domain := image(expr, x, way, region)) is None:
        return None
    new = declare(name, domain)
    if (back := invert_monotone(expr, x, new, region)) is None:
        return None
    placed = Region((new, domain) if s == x else (s, ends) for s, ends in over.items())
    back = neatest(back, change.given + placed.only(placed.symbols[: order.index(x) + 1]))
    step = _placed(placed, change.given, ((x, back),))
    stretch = step.carry(tidy(way / expr.diff(x), region))
    if back.has(sp.Pow, Phi, sp.erf) and not back.has(sp.sign) and not back.is_rational_function():
        stretch = min(stretch, neatest(way * back.diff(new), step.region), key=sp.count_ops)
    return step, _then(change, step, stretch)


def _placed(over: Region, given: Region, backward: Pairs) -> Change:
    """The change to `over`, whose ends may still hold the old variables."""
    change = Change(Region(), given, backward=backward)
    for symbol, domain in over.items():
        change = replace(change, over=change.over + {symbol: change.carry_domain(domain)})
    return change


def _then(first: Change, second: Change, stretch: sp.Expr) -> Change:
    """One change after another. `stretch` is the Jacobian of the second."""
    earlier = tuple((x, second.carry(value)) for x, value in first.backward)
    jacobian = second.carry(first.jacobian) * stretch
    return replace(second, backward=earlier + second.backward, jacobian=jacobian)


def _finished(
    change: Change, equations: Equations, old: Sequence[sp.Symbol], before: Region
) -> Change:
    """Give the new variables the places of the old, as far as their ends allow."""
    new = [change.over.by_name[name] for name in equations]
    places = dict(zip(before.only(old), new, strict=True))
    preferred = [places.get(symbol, symbol) for symbol in before]
    over = Region((s, change.over[s]) for s in nested_order(change.over, preferred))
    exchanged = reordered(over, preferred, change.given)
    if exchanged is not None and _bulk(exchanged) <= _bulk(over):
        over = exchanged
    # An exchange can sharpen what is known of a variable's sign.
    sharper: dict[sp.Symbol, sp.Symbol] = {}
    for symbol in over.only(new):
        sharper[symbol] = declare(symbol.name, over[symbol].subs(sharper))
    over = Region((sharper.get(s, s), domain.subs(sharper)) for s, domain in over.items())
    backward = dict(change.backward)
    return Change(
        over,
        change.given,
        tuple(zip((sharper[symbol] for symbol in new), equations.values(), strict=True)),
        tuple((x, backward[x].xreplace(sharper)) for x in before.only(old)),
        neatest(change.jacobian.xreplace(sharper), change.given + over),
    )


def _polar(
    change: Change, equations: Equations, old: list[sp.Symbol]
) -> tuple[Change, Equations, list[sp.Symbol]]:
    """Pass to polar coordinates where the equations hold an angle, which no one step can do."""
    over, given = change.over, change.given
    nodes = sp.Tuple(*equations.values()).atoms(sp.atan2, sp.atan)
    for node in sorted(nodes, key=sp.default_sort_key):
        y, x = node.args if isinstance(node, sp.atan2) else node.args[0].as_numer_denom()
        if not {x, y} <= {*old} or (angles := _sector(x, y, node, change.region)) is None:
            continue
        radius, angle = sp.Dummy("r", positive=True), sp.Dummy("t", real=True)
        backward = ((x, radius * sp.cos(angle)), (y, radius * sp.sin(angle)))
        step = _placed(
            Region({radius: POSITIVE, angle: angles}) + over.without([x, y]), given, backward
        )
        rest = {name: step.carry(expr.xreplace({node: angle})) for name, expr in equations.items()}
        return _polar(
            _then(change, step, radius), rest, [*(s for s in old if s not in (x, y)), radius, angle]
        )
    return change, equations, old


def _sector(x: sp.Symbol, y: sp.Symbol, angle: sp.Expr, region: Region) -> Domain | None:
    """The angles of the plane, half-plane or quadrant that x and y fill."""
    ends = (region[x].low, region[x].high, region[y].low, region[y].high)
    if not all(end == 0 or is_infinite(end) for end in ends):
        return None
    across, up = sign(x, region), sign(y, region)
    if (across != 1 and isinstance(angle, sp.atan)) or (across == -1 and region[y] == REAL):
        return None
    low, high = (-sp.pi / 2, sp.pi / 2) if across == 1 else (sp.pi / 2 if across else -sp.pi, sp.pi)
    if not up:
        return Domain(low, high)
    low, high = sorted((up * sp.Max(low, 0), up * high))
    return Domain(low, high)
