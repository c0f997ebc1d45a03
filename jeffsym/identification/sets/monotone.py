"""Where the target is monotone in an unknown, its extremes lie at that unknown's ends."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from jeffsym.identification.sets.projection import End, ordered, slabs
from jeffsym.identification.sets.ring import Poly, StuckError, cancelled, ratio_at
from jeffsym.identification.sets.system import (
    LOWER,
    NEGATIVE,
    NONNEGATIVE,
    NONZERO,
    POSITIVE,
    UPPER,
    ZERO,
    System,
)


class Edge(NamedTuple):
    """Over `base`, the target's extreme on `side` lies at whichever of the ends binds."""

    base: System
    side: int
    outward: int
    """LOWER if these are the unknown's low ends."""
    ends: tuple[End, ...]


def binding(
    base: System, ends: tuple[End, ...], outward: int, x: int
) -> Iterator[tuple[System, End]]:
    """Disjoint parts of the base, each with the end of x that is innermost there."""
    for i, end in enumerate(ends):
        systems = [base]
        for j, other in enumerate(ends):
            inner, outer = replace(end, strict=j < i), replace(other, strict=False)
            low, high = (outer, inner) if outward == LOWER else (inner, outer)
            systems = systems if i == j else ordered(systems, low, high, x)
        yield from ((system, end) for system in systems)


def _turning(system: System, x: int) -> Poly:
    """The numerator of the target's derivative."""
    top, bottom = system.target
    return top.derivative(x) * bottom - top * bottom.derivative(x)


def slope(system: System, x: int) -> int:
    """1 or -1 if the target is shown to rise or fall with x; otherwise 0."""
    signs = system.possible(_turning(system, x), thoroughly=True)
    return 1 if not signs & NEGATIVE else -1 if not signs & POSITIVE else 0


def edges(system: System, x: int) -> Iterator[Edge]:
    parts = {known: [system]} if (known := slope(system, x)) else {}
    if not parts:
        turning = _turning(system, x)
        parts = {1: system.where((turning, NONNEGATIVE)), -1: system.where((turning, NEGATIVE))}
    for direction, systems in parts.items():
        for slab in (slab for part in systems for slab in slabs(part, x)):
            for base in slab.shadow():
                for outward, ends in ((LOWER, slab.lows), (UPPER, slab.highs)):
                    if direction * outward in system.sides:
                        yield Edge(base, direction * outward, outward, _rivals(ends, base, outward))


def _rivals(ends: tuple[End, ...], base: System, outward: int) -> tuple[End, ...]:
    """Without the ends that another is shown to precede."""

    def precedes(a: End, b: End) -> bool:
        if a is b or not (a.ratio and b.ratio):
            return False
        gap = b.ratio[0] * a.ratio[1] - a.ratio[0] * b.ratio[1]
        return not base.possible(outward * gap) & NEGATIVE

    kept = list(ends)
    for end in ends:
        if any(precedes(other, end) for other in kept):
            kept = [other for other in kept if other is not end]
    return tuple(kept)


def at_ends(system: System, x: int, branching: bool) -> list[System]:
    """Systems without x that have the same infimum and supremum between them."""
    results = []
    for edge in edges(system, x):
        if not edge.ends or (len(edge.ends) > 1 and not branching):
            raise StuckError
        for base, end in binding(edge.base, edge.ends, edge.outward, x):
            if end.ratio is None:
                raise StuckError
            top, bottom = ratio_at(base.target, x, end.ratio)
            if base.where((bottom, ZERO)):
                raise StuckError
            results += [
                replace(part, target=cancelled(top, bottom), sides=(edge.side,))
                for part in base.where((bottom, NONZERO))
            ]
    return results
