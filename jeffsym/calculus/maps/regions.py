"""The image of a nested region, and the same region with its variables in another order."""

from collections.abc import Collection, Sequence

import sympy as sp

from jeffsym.calculus.maps.inverse import invert_monotone
from jeffsym.calculus.maps.monotone import direction, end_values, is_infinite
from jeffsym.calculus.region import Domain, Region
from jeffsym.calculus.signs import is_nonnegative
from jeffsym.calculus.tidy import tidy
from jeffsym.timing import checkpoint


def image(expr: sp.Expr, x: sp.Symbol, way: int, region: Region) -> Domain | None:
    """The values that `expr`, monotone that way, takes as x runs through its domain."""
    ends = end_values(expr, x, region)
    return ends and Domain(*ends[::way])


def opened(region: Region, symbols: Collection[sp.Symbol]) -> Region:
    """Without the ends of these symbols' intervals, which have no mass."""
    return Region(
        (s, Domain(domain.low, domain.high) if s in symbols and not domain.discrete else domain)
        for s, domain in region.items()
    )


def reordered(over: Region, order: Sequence[sp.Symbol], given: Region) -> Region | None:
    """The same points, with each variable's ends in terms of those before it in `order`."""
    for place, symbol in enumerate(order):
        while (position := over.symbols.index(symbol)) > place:
            checkpoint()
            x = over.symbols[position - 1]
            pair = _exchanged(x, symbol, given + over)
            if pair is None:
                return None
            items = list(over.items())
            items[position - 1 : position + 1] = pair.items()
            over = Region(items)
    return over


def nested_order(over: Region, preferred: Sequence[sp.Symbol]) -> list[sp.Symbol]:
    """The order nearest to `preferred` that needs no end to be rewritten."""
    order: list[sp.Symbol] = []
    while waiting := [symbol for symbol in preferred if symbol not in order]:
        order.append(next(s for s in waiting if over[s].free_symbols.isdisjoint(waiting)))
    return order


def _exchanged(x: sp.Symbol, y: sp.Symbol, region: Region) -> Region | None:
    """Neighbors x, then y, described as y, then x. Each end of y must be monotone in x."""
    if x not in region[y].free_symbols:
        return Region({y: region[y], x: region[x]})
    if region[x].discrete or region[y].discrete:
        return None
    sides = [_pieces(region[y].low, sp.Max, x, region), _pieces(region[y].high, sp.Min, x, region)]
    if sides[0] is None or sides[1] is None:
        return None
    low = _extreme(sp.Max, [values.low for _, _, values in sides[0]], region)
    high = _extreme(sp.Min, [values.high for _, _, values in sides[1]], region)
    outer = region.only(region.symbols[: region.symbols.index(x)]) + {y: Domain(low, high)}
    bounds = {1: [region[x].high], -1: [region[x].low]}
    for side, pieces in ((1, sides[0]), (-1, sides[1])):
        for piece, way, values in pieces:
            if not way:
                continue
            # Past this value of y, the piece no longer binds x.
            slack, clamp = (values.high, sp.Min) if side == 1 else (values.low, sp.Max)
            binding = _extreme(clamp, [y, slack], outer)
            if binding == y and bounds[side * way][0] in (region[x].low, region[x].high):
                bounds[side * way].pop(0)
            elif piece.diff(x).has(x) and binding != y and is_infinite(bounds[side * way][0]):
                return None
            bound = invert_monotone(piece, x, binding if piece.diff(x).has(x) else y, region)
            if bound is None:
                return None
            bounds[side * way].append(tidy(bound, outer))
    inner = Domain(_extreme(sp.Max, bounds[-1], outer), _extreme(sp.Min, bounds[1], outer))
    return Region({y: outer[y], x: inner})


def _pieces(
    end: sp.Expr, kind: type, x: sp.Symbol, region: Region
) -> list[tuple[sp.Expr, int, Domain]] | None:
    """Each bound within an end, the way that it moves with x (all alike), and its values."""
    pieces = []
    for piece in end.args if end.func is kind else (end,):
        if not piece.has(x):
            pieces.append((piece, 0, Domain(piece, piece)))
        elif (way := direction(piece, x, region)) and (values := image(piece, x, way, region)):
            pieces.append((piece, way, values))
        else:
            return None
    return None if {1, -1} <= {way for _, way, _ in pieces} else pieces


def _extreme(kind: type, values: list[sp.Expr], region: Region) -> sp.Expr:
    """Max or Min of the values, without those that are proved never to decide it."""
    way = 1 if kind is sp.Max else -1
    kept = [value for value in dict.fromkeys(values) if value != -way * sp.oo]
    for value in kept[::-1]:
        if any(is_nonnegative(way * (rival - value), region) for rival in kept if rival != value):
            kept.remove(value)
    return kind(*kept) if kept else -way * sp.oo
