"""Cutting the space of directions into cones on which an order is simple."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import count
from math import gcd, lcm

import sympy as sp

from jeffsym.calculus.cases import Unknown
from jeffsym.calculus.convergence.several.newton.orders import ZERO, Along, Number, Order, Ray
from jeffsym.timing import checkpoint

MOST_CUTS = 20_000

Cone = dict[Ray, frozenset[int]]
"""The edges of a pointed cone, each with the numbers of the faces that it lies in."""


@dataclass(frozen=True)
class Space:
    """The directions in `dimension` coordinates, of which the `halves` are nonnegative."""

    dimension: int
    halves: tuple[int, ...] = ()


def primitive(vector: Sequence[Number]) -> Ray:
    scale = lcm(*(x.denominator for x in vector))
    whole = [int(x * scale) for x in vector]
    common = gcd(*whole)
    return tuple(x // common for x in whole)


class Fan:
    """Cones that cover a space. An order that is convex on a cone peaks on one of its edges."""

    def __init__(self, space: Space) -> None:
        self._along: dict[Ray, Along] = {}
        self._faces = count(space.dimension + 1)
        axes = range(space.dimension)
        corners = [tuple(int(i == j) for j in axes) for i in axes]
        if len(space.halves) < space.dimension:
            corners.append(tuple(0 if j in space.halves else -1 for j in axes))
        spare = [k for k in range(len(corners)) if k not in space.halves] or [-1]
        every = frozenset(range(len(corners)))
        self.cones: list[Cone] = [
            {ray: every - {k} for k, ray in enumerate(corners) if k != left_out}
            for left_out in spare
        ]

    @property
    def rays(self) -> list[Ray]:
        return sorted({ray for cone in self.cones for ray in cone}, key=_plainness)

    def along(self, ray: Ray) -> Along:
        if ray not in self._along:
            self._along[ray] = Along(ray)
        return self._along[ray]

    def refine(self, order: Order, linear: bool = False) -> "Fan":
        """Cut until `order` is convex, or `linear`, inside every face of every cone."""
        for key, weight in order.nodes:
            convex = not linear and bool(sp.S(weight).is_positive)
            for part in key.parts:
                self.refine(part, linear=not (convex and key.kind in ("max", "basis")))
            if key.kind == "cliff":
                for part in key.parts:
                    self.rank((part, ZERO))
            elif key.kind == "max" and not convex:
                self.rank(key.parts)
        return self

    def rank(self, parts: Sequence[Order]) -> None:
        """Cut until one of these orders, each linear on each cone, is the largest on each."""
        waiting, self.cones = self.cones, []
        while waiting:
            checkpoint()
            cone = waiting.pop()
            table = [[self.along(ray).number(part)[0] for ray in cone] for part in parts]
            if any(isinstance(x, float) for row in table for x in row):
                raise Unknown("The size of one term of a sum is not known.")
            best = max(table)
            rivals = [row for row in table if any(x > y for x, y in zip(row, best, strict=True))]
            if rivals:
                gaps = (x - y for x, y in zip(best, max(rivals), strict=True))
                waiting += self._halves(cone, dict(zip(cone, gaps, strict=True)))
            else:
                self.cones.append(cone)

    def _halves(self, cone: Cone, heights: dict[Ray, Number]) -> Iterator[Cone]:
        """One step of the double description method."""
        face = next(self._faces)
        if face > MOST_CUTS:
            raise Unknown("The Newton polyhedron has more than {0} pieces.", MOST_CUTS)
        above = {ray: faces for ray, faces in cone.items() if heights[ray] > 0}
        below = {ray: faces for ray, faces in cone.items() if heights[ray] < 0}
        level = {ray: faces | {face} for ray, faces in cone.items() if heights[ray] == 0}
        for top in above:
            for bottom in below:
                shared = cone[top] & cone[bottom]
                if sum(shared <= faces for faces in cone.values()) == 2:
                    ratio = Fraction(heights[top]) / heights[bottom]
                    between = [x - ratio * y for x, y in zip(top, bottom, strict=True)]
                    level[primitive(between)] = shared | {face}
        yield above | level
        yield below | level


def _plainness(ray: Ray) -> tuple[int, Ray]:
    return sum(map(abs, ray)), tuple(-x for x in ray)


def is_bounded_above(order: Order, space: Space) -> bool:
    if any(isinstance(number, sp.Expr) for number in order.numbers()):
        return False
    fan = Fan(space).refine(order)
    values = (fan.along(ray).value(order, side=1) for ray in fan.rays)
    return all(p < 0 or (p == 0 and q <= 0) for p, q in values)
