"""Interval arithmetic on boxes, rounded outward. Unlike a ball, an interval may be a half-line."""

from functools import reduce
from math import inf, isfinite, isnan, nextafter

import sympy as sp
from flint import arb

from jeffsym.calculus.balls import enclose
from jeffsym.identification.sets.problem import RISING

Interval = tuple[float, float]
Box = dict[sp.Symbol, Interval]

EVERYTHING = (-inf, inf)
_RISING = (*RISING, sp.log)
_BY_ARGUMENTS = (sp.Add, sp.Mul, sp.Pow, *_RISING, sp.Abs, sp.Min, sp.Max)
_INVERSES = {sp.exp: sp.log, sp.log: sp.exp}
_X = sp.Dummy("x", real=True)


class EmptyError(Exception):
    """The box holds no solution."""


class Intervals:
    """Evaluates on boxes, and counts its operations."""

    def __init__(self) -> None:
        self.work = 0

    def image(self, expr: sp.Expr, box: Box, seen: dict[sp.Expr, Interval]) -> Interval:
        """An interval that holds every value of `expr` on the box."""
        if expr not in seen:
            self.work += 4 + len(expr.args) ** 2
            plain = isinstance(expr, _BY_ARGUMENTS)
            args = [self.image(arg, box, seen) for arg in expr.args] if plain else []
            seen[expr] = box[expr] if expr.is_Symbol else _image(expr, args, box)
        return seen[expr]

    def narrow(self, box: Box, expr: sp.Expr, goal: Interval) -> None:
        """Shrink the box in place, keeping every point at which `expr` lies in `goal`."""
        seen: dict[sp.Expr, Interval] = {}
        self.image(expr, box, seen)
        _backward(expr, goal, box, seen)

    def mean_value(self, expr: sp.Expr, slopes: dict[sp.Symbol, sp.Expr], box: Box) -> float:
        """A lower bound of a smooth `expr`, whose error shrinks as the square of the box."""
        seen: dict[sp.Expr, Interval] = {}
        center, change = {}, (0.0, 0.0)
        try:
            for symbol, slope in slopes.items():
                (low, high), rate = box[symbol], self.image(slope, box, seen)
                at = low if rate[0] >= 0 else high if rate[1] <= 0 else (low + high) / 2
                if not all(map(isfinite, (at, *rate))):
                    return -inf
                center[symbol] = at, at
                change = _sum(change, _product(rate, _sum((low, high), (-at, -at))))
            # A pole may vanish from the derivatives, as that of atan(1/x) does.
            self.image(expr, box, seen)
            if not all(isfinite(end) for each in seen.values() for end in each):
                return -inf
            return _sum(self.image(expr, center, {}), change)[0]
        except EmptyError:
            return -inf


def as_balls(box: Box) -> dict[sp.Symbol, arb]:
    return {symbol: arb(low).union(arb(high)) for symbol, (low, high) in box.items()}


def _of_ball(ball: arb) -> Interval:
    if ball.is_zero():
        return 0.0, 0.0
    return _widened(float(ball.lower()), float(ball.upper())) if ball.is_finite() else EVERYTHING


def _widened(low: float, high: float) -> Interval:
    below = -inf if isnan(low) else nextafter(low, -inf)
    return below, inf if isnan(high) else nextafter(high, inf)


def _sum(a: Interval, b: Interval) -> Interval:
    low, high = a[0] + b[0], a[1] + b[1]
    wide = _widened(low, high)
    return wide[0] if low else 0.0, wide[1] if high else 0.0  # A sum of zero is exact.


def _product(a: Interval, b: Interval) -> Interval:
    corners = [_widened(x * y, x * y) if x and y else (0.0, 0.0) for x in a for y in b]
    return min(low for low, _ in corners), max(high for _, high in corners)


def _reciprocal(a: Interval) -> Interval:
    if a[0] < 0 < a[1] or a == (0, 0):
        return EVERYTHING
    low, high = _widened(1 / a[1] if a[1] else -inf, 1 / a[0] if a[0] else inf)
    return (max(low, 0.0), high) if a[0] >= 0 else (low, min(high, 0.0))


def _size(a: Interval) -> Interval:
    return max(a[0], -a[1], 0.0), max(-a[0], a[1])


def _rising(function: sp.Expr, a: Interval, positive: bool = False) -> Interval:
    """The image under an increasing function of _X, which may be defined only from zero on."""
    if positive and a[1] < 0:
        raise EmptyError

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
    return _of_ball(enclose(expr, as_balls(box) if expr.free_symbols else {}))


def _backward(expr: sp.Expr, goal: Interval, box: Box, values: dict[sp.Expr, Interval]) -> None:
    """Narrow the box to where `expr` can lie in `goal`."""
    known = box[expr] if expr.is_Symbol else values[expr]
    goal = max(goal[0], known[0]), min(goal[1], known[1])
    if goal[0] > goal[1]:
        raise EmptyError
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
        return EVERYTHING
    return _product(goal, _reciprocal(rest))
