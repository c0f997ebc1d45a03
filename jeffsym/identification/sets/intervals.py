"""Outer bounds by branch and prune: a box is dropped only when it is proved to hold no solution."""

import heapq
from dataclasses import dataclass
from functools import reduce
from itertools import count
from math import inf, isfinite, isnan, nextafter

import sympy as sp
from flint import arb

from jeffsym.calculus.balls import enclose, holds, precision
from jeffsym.calculus.functions import Phi
from jeffsym.identification.sets.problem import RELATIONS, Question, within
from jeffsym.identification.sets.system import NEGATIVE, POSITIVE, Signs
from jeffsym.timing import checkpoint

Interval = tuple[float, float]
Box = dict[sp.Symbol, Interval]

_EVERYTHING = (-inf, inf)
_RISING = (sp.exp, sp.log, sp.atan, sp.tanh, sp.sinh, sp.erf, Phi)
_INVERSES = {sp.exp: sp.log, sp.log: sp.exp}
_WORK = 1_000_000
"""Operations for each end. A count, unlike a clock, gives the same bounds on every run."""
_NARROW = 1e-9
_X = sp.Dummy("x", real=True)


class _EmptyError(Exception):
    """The box holds no solution."""


def outer_ends(question: Question) -> tuple[sp.Expr, sp.Expr] | None:
    """Numbers that enclose the target's range, or None if it is proved that nothing fits."""
    goals = [(c - s, (0.0, 0.0)) for c, s in zip(question.cells, question.shares, strict=True)]
    region = question.constants + question.params
    required = [each for entry in region.items() for each in within(*entry)]
    parts = [part for each in question.constraints for part in sp.And.make_args(each)]
    required += [(r.lhs - r.rhs, RELATIONS[type(r)]) for r in parts if type(r) in RELATIONS]
    goals = [(expr, _closure(signs)) for expr, signs in required] + goals
    others = [part for part in parts if type(part) not in RELATIONS]
    with precision(64):
        lower, negated = (
            _Solver(side * question.target, goals, others).least(dict.fromkeys(region, _EVERYTHING))
            for side in (1, -1)
        )
    if lower is None or negated is None:
        return None
    return _rounded_down(lower), -_rounded_down(negated)


def _rounded_down(value: float) -> sp.Expr:
    if not isfinite(value) or value == 0:
        return sp.S.Zero if value == 0 else -sp.oo
    return sp.Float(f"{value - abs(value) * 2e-7:.7e}")


def _closure(signs: Signs) -> Interval:
    return -inf if signs & NEGATIVE else 0.0, inf if signs & POSITIVE else 0.0


@dataclass
class _Solver:
    target: sp.Expr
    goals: list[tuple[sp.Expr, Interval]]
    conditions: list[sp.Basic]
    work: int = 0

    def least(self, box: Box) -> float | None:
        """Always split the box with the lowest bound, so that this bound holds for all."""
        order, queue, halves, floor = count(), [], [box], -inf
        while True:
            checkpoint()
            for half in halves:
                try:
                    low = max(floor, self._contracted(half))
                except _EmptyError:
                    continue
                heapq.heappush(queue, (low, -next(order), half))
            if not queue:
                return None
            floor, _, box = heapq.heappop(queue)
            halves = _halves(box)
            if self.work > _WORK or not halves:
                return floor

    def _contracted(self, box: Box) -> float:
        """Shrink the box in place, and bound the target on it from below."""
        for expr, goal in self.goals * 2:
            values: dict[sp.Expr, Interval] = {}
            self._forward(expr, box, values)
            _backward(expr, goal, box, values)
        if any(holds(each, _balls(box)) is False for each in self.conditions):
            raise _EmptyError
        return self._forward(self.target, box, {})[0]

    def _forward(self, expr: sp.Expr, box: Box, values: dict[sp.Expr, Interval]) -> Interval:
        if expr not in values:
            self.work += 4 + len(expr.args) ** 2
            plain = expr.is_Add or expr.is_Mul or expr.is_Pow or expr.func in _SIMPLE
            args = [self._forward(arg, box, values) for arg in expr.args] if plain else []
            values[expr] = box[expr] if expr.is_Symbol else _image(expr, args, box)
        return values[expr]


_SIMPLE = (*_RISING, sp.Abs, sp.Min, sp.Max)


def _halves(box: Box) -> list[Box]:
    def width(symbol: sp.Symbol) -> float:
        low, high = map(_squeezed, box[symbol])
        return high - low

    widest = max(box, key=width, default=None)
    if widest is None or width(widest) < _NARROW:
        return []
    low, high = box[widest]
    middle = (_squeezed(low) + _squeezed(high)) / 2
    middle = min(max(middle / (1 - abs(middle)), low), high)
    return [{**box, widest: (low, middle)}, {**box, widest: (middle, high)}]


def _squeezed(value: float) -> float:
    return value / (1 + abs(value)) if isfinite(value) else 1.0 if value > 0 else -1.0


def _balls(box: Box) -> dict[sp.Symbol, arb]:
    return {symbol: arb(low).union(arb(high)) for symbol, (low, high) in box.items()}


def _of_ball(ball: arb) -> Interval:
    if ball.is_zero():
        return 0.0, 0.0
    return _widened(float(ball.lower()), float(ball.upper())) if ball.is_finite() else _EVERYTHING


def _widened(low: float, high: float) -> Interval:
    return -inf if isnan(low) else nextafter(low, -inf), inf if isnan(high) else nextafter(
        high, inf
    )


def _sum(a: Interval, b: Interval) -> Interval:
    low, high = a[0] + b[0], a[1] + b[1]
    wide = _widened(low, high)
    return wide[0] if low else 0.0, wide[1] if high else 0.0  # A sum of zero is exact.


def _product(a: Interval, b: Interval) -> Interval:
    corners = [_widened(x * y, x * y) if x and y else (0.0, 0.0) for x in a for y in b]
    return min(low for low, _ in corners), max(high for _, high in corners)


def _reciprocal(a: Interval) -> Interval:
    if a[0] < 0 < a[1] or a == (0, 0):
        return _EVERYTHING
    low, high = _widened(1 / a[1] if a[1] else -inf, 1 / a[0] if a[0] else inf)
    return (max(low, 0.0), high) if a[0] >= 0 else (low, min(high, 0.0))


def _size(a: Interval) -> Interval:
    return max(a[0], -a[1], 0.0), max(-a[0], a[1])


def _rising(function: sp.Expr, a: Interval, positive: bool = False) -> Interval:
    """The image under an increasing function of _X, which may be defined only from zero on."""
    if positive and a[1] < 0:
        raise _EmptyError

    def at(end: float) -> Interval:
        if isfinite(end):
            return _of_ball(enclose(function, {_X: arb(end)}))
        return _of_ball(enclose(function.xreplace({_X: sp.oo if end > 0 else -sp.oo}), {}))

    return at(max(a[0], 0.0) if positive else a[0])[0], at(a[1])[1]


def _image(expr: sp.Expr, args: list[Interval], box: Box) -> Interval:
    if expr.is_Add or expr.is_Mul:
        return reduce(_sum if expr.is_Add else _product, args)
    if expr.is_Integer and abs(expr.p) < 2**53:
        return float(expr.p), float(expr.p)
    if expr.is_Pow and expr.exp.is_Rational:
        power = abs(expr.exp)
        base = _size(args[0]) if power.is_even else args[0]
        base = base if power == 1 else _rising(_X**power, base, not power.is_Integer)
        return base if expr.exp > 0 else _reciprocal(base)
    if expr.func in _RISING:
        return _rising(expr.func(_X), args[0], expr.func is sp.log)
    if expr.func in (sp.Min, sp.Max):
        pick = min if expr.func is sp.Min else max
        return pick(low for low, _ in args), pick(high for _, high in args)
    if expr.func is sp.Abs:
        return _size(args[0])
    return _of_ball(enclose(expr, _balls(box) if expr.free_symbols else {}))


def _backward(expr: sp.Expr, goal: Interval, box: Box, values: dict[sp.Expr, Interval]) -> None:
    """Narrow the box to where `expr` can lie in `goal`."""
    known = box[expr] if expr.is_Symbol else values[expr]
    goal = max(goal[0], known[0]), min(goal[1], known[1])
    if goal[0] > goal[1]:
        raise _EmptyError
    if goal == known:
        return
    if expr.is_Symbol:
        box[expr] = goal
    elif expr.is_Add or expr.is_Mul:
        for i, arg in enumerate(expr.args):
            others = [values[other] for j, other in enumerate(expr.args) if j != i]
            _backward(arg, _solved(expr, goal, others), box, values)
    elif expr.func in _INVERSES:
        inverse = _INVERSES[expr.func]
        _backward(expr.args[0], _rising(inverse(_X), goal, inverse is sp.log), box, values)
    elif expr.is_Pow and expr.exp.is_Rational and values[expr.base][0] >= 0:
        goal = goal if expr.exp > 0 else _reciprocal(goal)
        _backward(expr.base, _rising(_X ** (1 / abs(expr.exp)), goal, True), box, values)


def _solved(expr: sp.Expr, goal: Interval, others: list[Interval]) -> Interval:
    """Where one term or factor must lie, given the others."""
    if expr.is_Add:
        low, high = reduce(_sum, others)
        return _sum(goal, (-high, -low))
    rest = reduce(_product, others)
    if goal[0] <= 0 <= goal[1] and rest[0] <= 0 <= rest[1]:
        return _EVERYTHING
    return _product(goal, _reciprocal(rest))
