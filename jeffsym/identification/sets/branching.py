"""Bounds by branch and prune, for what exact elimination does not reach.

A box is dropped only when it is proved to hold no solution, which gives outer bounds. Points that
are proved to fit give inner bounds. Where the two meet, the bounds are sharp.
"""

import heapq
from contextlib import suppress
from dataclasses import dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from itertools import count
from math import inf, isfinite, nextafter

import numpy as np
import sympy as sp

from jeffsym.calculus.balls import holds, precision
from jeffsym.errors import OutOfTimeError
from jeffsym.identification.sets.intervals import EVERYTHING, Box, EmptyError, Intervals, as_balls
from jeffsym.identification.sets.problem import Question
from jeffsym.identification.sets.program import Program, is_smooth
from jeffsym.timing import checkpoint, timed

_SHARP_DIGITS = 7
"""Inner and outer bounds that agree this far, on the scale of the larger end, have met."""

_WORK = (10_000, 100_000, 1_000_000, 4_000_000)
"""Operations for each end, by round. A count, unlike a clock, gives the same bounds on each run."""
_STARTS = 3
_WAYS = (ROUND_FLOOR, ROUND_CEILING)
_NARROW = 1e-11


@dataclass(frozen=True)
class Enclosure:
    """The target stays within `outer`, and is proved to reach both ends of `inner`."""

    outer: tuple[sp.Expr, sp.Expr]
    inner: tuple[sp.Expr, sp.Expr] | None
    sharp: bool


def enclosure(question: Question, refined: bool = True) -> Enclosure | None:
    """None if it is proved that nothing fits. When time runs out, what is known so far."""
    low, high = sides = [_Descent(Program(question, sign * question.target)) for sign in (1, -1)]

    def tolerance() -> float:
        reached = [abs(side.reached) for side in sides if isfinite(side.reached)]
        return max(reached, default=0.0) / 10.0**_SHARP_DIGITS / 2

    with suppress(OutOfTimeError), timed(0.8):
        for work in _WORK if refined else _WORK[:2]:
            for side in sides:
                side.branch(work, tolerance())
                if not side.queue:
                    return None
                if refined and side.gap > tolerance():
                    side.seek()
    sharp = max(low.gap, high.gap) <= tolerance()
    down, up = (Context(_SHARP_DIGITS + (2 if sharp else -1), way) for way in _WAYS)
    outer = _rounded(low.floor, down), _rounded(-high.floor, up)
    inner = _rounded(low.reached, up), _rounded(-high.reached, down)
    found = isfinite(low.reached) and isfinite(high.reached)
    return Enclosure(outer, inner if found else None, sharp)


def _rounded(value: float, context: Context) -> sp.Expr:
    if not isfinite(value) or value == 0:
        return sp.S(value) if value else sp.S.Zero
    beyond = nextafter(value, -inf if context.rounding == ROUND_FLOOR else inf)
    return sp.Float(str(context.plus(Decimal(beyond))), 15)


class _Descent:
    """The least value lies between `floor` and `reached`."""

    def __init__(self, program: Program) -> None:
        self.program, self.intervals, self.order = program, Intervals(), count()
        self.floor, self.reached = -inf, inf
        self.queue = [(-inf, 0, dict.fromkeys(program.symbols, EVERYTHING))]
        self.goals = [(each, (0.0, inf)) for each in program.margins]
        self.goals += [(each, (0.0, 0.0)) for each in program.equations]
        self.random = np.random.default_rng(0)
        self._bound_by(program.objective)

    @property
    def gap(self) -> float:
        return self.reached - self.floor

    def _bound_by(self, minorant: sp.Expr) -> None:
        symbols = self.program.region.only(minorant.free_symbols)
        self.minorant = minorant
        self.slopes = {s: minorant.diff(s) for s in symbols} if is_smooth(minorant) else None

    def branch(self, work: int, tolerance: float) -> None:
        """Always split the box with the lowest bound, so that this bound holds for all."""
        while self.queue and self.intervals.work < work:
            checkpoint()
            self.floor, _, box = self.queue[0]
            halves = _halves(box) if self.intervals.work else [box]
            if not halves or self.gap <= tolerance:
                return
            heapq.heappop(self.queue)
            for half in halves:
                with suppress(EmptyError), precision(64):
                    least = max(self.floor, self._contracted(half))
                    heapq.heappush(self.queue, (least, -next(self.order), half))

    def _contracted(self, box: Box) -> float:
        """Shrink the box in place, and bound the objective on it from below."""
        better = [(self.program.objective, (-inf, self.reached))]
        for expr, goal in self.goals + better + self.goals:
            self.intervals.narrow(box, expr, goal)
        if any(holds(each, as_balls(box)) is False for each in self.program.conditions):
            raise EmptyError
        least = self.intervals.image(self.program.objective, box, {})[0]
        if self.slopes is None:
            return least
        return max(least, self.intervals.mean_value(self.minorant, self.slopes, box))

    def seek(self) -> None:
        """Search for feasible points from the most promising box, and from some others."""
        others = self.random.permutation(len(self.queue))[: _STARTS - 1]
        for position in dict.fromkeys([0, *others]):
            start = np.array([_middle(*ends) for ends in self.queue[position][2].values()])
            found = self.program.witness(start)
            if found is not None and found.value < self.reached:
                self.reached = found.value
                self._bound_by(found.lagrangian)


def _halves(box: Box) -> list[Box]:
    def width(symbol: sp.Symbol) -> float:
        low, high = map(_squeezed, box[symbol])
        return high - low

    widest = max(box, key=width, default=None)
    if widest is None or width(widest) < _NARROW:
        return []
    low, high = box[widest]
    middle = _middle(low, high)
    return [{**box, widest: (low, middle)}, {**box, widest: (middle, high)}]


def _middle(low: float, high: float) -> float:
    squeezed = (_squeezed(low) + _squeezed(high)) / 2
    return min(max(squeezed / max(1 - abs(squeezed), 1e-300), low), high)


def _squeezed(value: float) -> float:
    return value / (1 + abs(value)) if isfinite(value) else 1.0 if value > 0 else -1.0
