"""Exact random points that visit every branch of Piecewise, Abs, Min and Max."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import combinations, pairwise
from random import Random

import sympy as sp

from jeffsym.calculus import balls
from jeffsym.calculus.region import Domain, Point, Region
from jeffsym.calculus.roots.finder import KINKS
from jeffsym.timing import checkpoint

GRID_BITS = 60
"""Each real coordinate is drawn from at least 2**GRID_BITS values."""

_SCAN = [sp.Rational(k, 24) for k in range(1, 24)]
_SCAN = sorted([*_SCAN, *(s for k in (2, 3, 5, 8) for s in (sp.S(10) ** -k, 1 - sp.S(10) ** -k))])


def subexpressions(exprs: Iterable[sp.Basic]) -> list[sp.Basic]:
    """Each distinct one, visited once however often it is repeated."""
    seen = dict.fromkeys(exprs)
    pending = list(seen)
    while pending:
        for arg in pending.pop().args:
            if arg not in seen:
                seen[arg] = None
                pending.append(arg)
    return list(seen)


def switches(nodes: Iterable[sp.Basic], equalities: bool = True) -> list[sp.Expr]:
    """The functions whose signs choose between the branches of these nodes."""
    found: set[sp.Expr] = set()
    for node in nodes:
        if not isinstance(node, KINKS):
            continue
        if isinstance(node, sp.Piecewise):
            relations = {
                r for _, when in node.args for r in when.atoms(sp.core.relational.Relational)
            }
            found |= {
                r.lhs - r.rhs for r in relations if equalities or r.rel_op not in ("==", "!=")
            }
        elif isinstance(node, sp.Min | sp.Max):
            found |= {a - b for a, b in combinations(node.args, 2)}
        else:
            found.add(node.args[0])
    unsigned = {-g if g.could_extract_minus_sign() else g for g in found if g.free_symbols}
    return sorted(unsigned, key=sp.default_sort_key)


def sign_at(expr: sp.Expr, point: Point) -> int:
    """0 also where the sign is not known."""
    with balls.precision(256):
        value = balls.enclose(expr, point)
    return 1 if value > 0 else -1 if value < 0 else 0


def rational(value: sp.Expr) -> sp.Expr:
    if value.is_Rational or value.is_infinite:
        return value
    return sp.Rational(balls.to_number(balls.evaluate(value, {}, 30), 30))


def along(low: sp.Expr, high: sp.Expr, share: sp.Expr) -> sp.Expr:
    """The value at a share, between 0 and 1, of the way from one end to the other."""
    if low is not sp.S.NegativeInfinity and high is not sp.oo:
        return share if low is sp.S.Zero and high is sp.S.One else low + (high - low) * share
    if low is sp.S.NegativeInfinity and high is sp.oo:
        return (2 * share - 1) / (4 * share * (1 - share))
    return low + share / (1 - share) if high is sp.oo else high - (1 - share) / share


def _real(low: sp.Expr, high: sp.Expr, random: Random, wide: bool) -> sp.Expr:
    step = random.randrange(2 << GRID_BITS, 14 << GRID_BITS)
    share = sp.Rational(step, 16 << GRID_BITS)
    if wide:
        share = share ** random.randint(1, 6)
        share = random.choice((share, 1 - share))
    return along(low, high, share)


def _whole(low: sp.Expr, high: sp.Expr, random: Random) -> sp.Expr:
    """Often near an end, where such as an excess of zeros shows."""
    reach = int(min(high - low, random.choice((3, 40, 40))))
    if low is sp.S.NegativeInfinity and high is sp.oo:
        return sp.Integer(random.randint(-reach, reach))
    from_top = high is not sp.oo and (low is sp.S.NegativeInfinity or random.random() < 0.5)
    step = random.randint(0, max(reach, 0))
    return sp.floor(high) - step if from_top else sp.ceiling(low) + step


def ends_at(domain: Domain, point: Point) -> Domain:
    if domain.low.is_Number and domain.high.is_Number:
        return domain
    domain = domain.subs(point)
    return replace(domain, low=rational(domain.low), high=rational(domain.high))


@lru_cache(maxsize=1024)
def linear_root(switch: sp.Expr, symbol: sp.Symbol) -> sp.Expr | None:
    slope = switch.diff(symbol)
    return None if slope.has(symbol) or slope == 0 else -switch.xreplace({symbol: 0}) / slope


def _roots(switch: sp.Expr, symbol: sp.Symbol, domain: Domain, point: Point) -> Iterator[sp.Expr]:
    if (root := linear_root(switch, symbol)) is not None:
        if (value := root.xreplace(point)).is_finite:
            yield rational(value)
        return
    grid = [along(domain.low, domain.high, share) for share in _SCAN]
    signs = [sign_at(switch, {**point, symbol: value}) for value in grid]
    for (low, before), (high, after) in pairwise(zip(grid, signs, strict=True)):
        if before != after:
            for _ in range(30):
                middle = (low + high) / 2
                same = sign_at(switch, {**point, symbol: middle}) == before
                low, high = (middle, high) if same else (low, middle)
            yield high


def draw(
    region: Region, random: Random, given: Point, cuts: Sequence[sp.Expr] = (), wide: bool = False
) -> dict[sp.Symbol, sp.Expr]:
    """`given`, extended. Each stretch between the roots of `cuts` is as likely as any other."""
    checkpoint()
    point = dict(given)
    for symbol, declared in region.items():
        if symbol in point:
            continue
        if declared.values:
            point[symbol] = random.choice(declared.values)
            continue
        domain = ends_at(declared, point)
        low, high = domain.low, domain.high
        if decided := [g for g in cuts if g.free_symbols - point.keys() == {symbol}]:
            roots = {r for g in decided for r in _roots(g, symbol, domain, point) if low < r < high}
            low, high = random.choice(list(pairwise([low, *sorted(roots), high])))
        if domain.integer:
            point[symbol] = max(domain.low, min(domain.high, _whole(low, high, random)))
        else:
            point[symbol] = _real(low, high, random, wide)
    return point


def every_value(region: Region, given: Point) -> Iterator[dict[sp.Symbol, sp.Expr]]:
    """All the points of a discrete region whose domains have lower ends. It may be endless."""
    symbol = next((symbol for symbol in region if symbol not in given), None)
    if symbol is None:
        yield dict(given)
        return
    domain = ends_at(region[symbol], given)
    for value in domain.values or _counting(domain):
        yield from every_value(region, {**given, symbol: value})


def _counting(domain: Domain) -> Iterator[sp.Expr]:
    value = sp.ceiling(domain.low)
    while value <= domain.high:
        checkpoint()
        yield value
        value += 1
