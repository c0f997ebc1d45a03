"""Values with their gradients at one point: exact, in balls, or in arrays of floats."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import sympy as sp
from flint import arb, ctx, fmpq

from jeffsym.calculus import arrays, balls

Number = Any
Gradient = dict[int, Number]
"""The entries that are not plainly zero, by the position of the parameter."""
Jet = tuple[Number, Gradient]

_STEPS = (sp.floor, sp.ceiling, sp.sign, sp.Heaviside)
_SLOTS = tuple(sp.Dummy(f"x{i}", real=True) for i in range(6))


class NotRationalError(Exception):
    """Exact arithmetic met a function or an irrational number."""


class Jets:
    """Forward differentiation that visits each distinct subexpression once.

    `number` turns a flint rational into the arithmetic's own type.
    """

    def __init__(
        self,
        point: Mapping[sp.Symbol, Any],
        params: Sequence[sp.Symbol],
        number: Callable[[fmpq], Number],
    ) -> None:
        self.point, self.number, self.one = point, number, number(fmpq(1))
        self.columns = {symbol: i for i, symbol in enumerate(params)}
        self._seen: dict[sp.Expr, Jet] = {}

    def __call__(self, expr: sp.Expr) -> Jet:
        jet = self._seen.get(expr)
        if jet is None:
            jet = self._seen[expr] = self._computed(expr)
        return jet

    def _computed(self, expr: sp.Expr) -> Jet:
        if expr.is_Mul:
            return self._product([self(arg) for arg in expr.args])
        if expr.is_Add:
            jets = [self(arg) for arg in expr.args]
            gradient = dict(jets[0][1])
            for _, other in jets[1:]:
                for i, slope in other.items():
                    gradient[i] = gradient[i] + slope if i in gradient else slope
            return sum((value for value, _ in jets[1:]), jets[0][0]), gradient
        if expr.is_Symbol:
            value = self.point[expr]
            value = self(value)[0] if isinstance(value, sp.Basic) else value
            return value, {self.columns[expr]: self.one} if expr in self.columns else {}
        if expr.is_Rational:
            return self._rational(expr), {}
        if expr.is_Pow and expr.exp.is_Integer:
            (base, inner), power = self(expr.base), int(expr.exp)
            lower = self._power(base, power - 1)
            return lower * base, _chained([(power * lower, inner)])
        return self._other(expr)

    def _product(self, jets: list[Jet]) -> Jet:
        before = [self.one]
        for value, _ in jets:
            before.append(before[-1] * value)
        after, parts = self.one, []
        for i in range(len(jets) - 1, -1, -1):
            value, inner = jets[i]
            if inner:
                parts.append((before[i] * after, inner))
            after = after * value
        return before[-1], _chained(parts)

    def _rational(self, expr: sp.Rational) -> Number:
        return self.number(fmpq(expr.p, expr.q))

    def _power(self, base: Number, power: int) -> Number:
        return base**power if power >= 0 else self.one / base**-power

    def _other(self, expr: sp.Expr) -> Jet:
        raise NotRationalError


def _chained(parts: list[tuple[Number, Gradient]]) -> Gradient:
    gradient: Gradient = {}
    for outer, inner in parts:
        for i, slope in inner.items():
            gradient[i] = gradient[i] + outer * slope if i in gradient else outer * slope
    return gradient


@lru_cache(maxsize=4096)
def _derivative(expr: sp.Expr, symbol: sp.Symbol) -> sp.Expr:
    return sp.S.Zero if isinstance(expr, _STEPS) else expr.diff(symbol)


class _Inexact(Jets):
    def _evaluate(self, expr: sp.Expr, values: Mapping[sp.Symbol, Number]) -> Number:
        raise NotImplementedError

    def _difference(self, at: Callable[[Number], Number]) -> Number:
        """The slope of `at` at zero."""
        raise NotImplementedError

    def _slope(self, expr: sp.Expr, slot: sp.Symbol, values: dict[sp.Symbol, Number]) -> Number:
        """By differences where SymPy has no formula, as for zeta or the order of besselk."""
        formula = _derivative(expr, slot)
        if not formula.has(sp.Derivative, sp.meijerg):
            return self._evaluate(formula, values)
        return self._difference(lambda h: self._evaluate(expr, values | {slot: values[slot] + h}))

    def _other(self, expr: sp.Expr) -> Jet:
        """The chain rule, with SymPy's derivative of the outermost function."""
        plain = (expr.is_Function or expr.is_Pow) and all(isinstance(a, sp.Expr) for a in expr.args)
        if plain and len(expr.args) <= len(_SLOTS):
            inner = {s: a for s, a in zip(_SLOTS, expr.args, strict=False) if not a.is_Rational}
            slots = [s if s in inner else a for s, a in zip(_SLOTS, expr.args, strict=False)]
            expr = _template(expr.func, *slots)
        else:
            inner = {symbol: symbol for symbol in sorted(expr.free_symbols, key=str)}
        jets = {slot: self(arg) for slot, arg in inner.items()}
        values = {slot: value for slot, (value, _) in jets.items()}
        parts = [
            (self._slope(expr, slot, values), gradient)
            for slot, (_, gradient) in jets.items()
            if gradient
        ]
        return self._evaluate(expr, values), _chained(parts)


@lru_cache(maxsize=1024)
def _template(function: Any, *args: sp.Expr) -> sp.Expr:
    return function(*args)


class BallJets(_Inexact):
    """At the present precision. What has no derivative gets balls that are not finite."""

    def __init__(self, point: Mapping[sp.Symbol, Any], params: Sequence[sp.Symbol]) -> None:
        super().__init__(point, params, arb)
        self.span = 0
        """The bits between 1 and the most extreme number met, which cancellation can hide."""
        self.integrated = False
        """Quadrature was used, which has few digits whatever the precision."""

    def _computed(self, expr: sp.Expr) -> Jet:
        if (
            expr.is_Symbol
            and expr in self.point
            and getattr(self.point[expr], "is_Rational", False)
        ):
            value = Jets._rational(self, self.point[expr])
            return value, {self.columns[expr]: self.one} if expr in self.columns else {}
        return super()._computed(expr)

    def _rational(self, expr: sp.Rational) -> Number:
        self.span = max(self.span, expr.p.bit_length(), expr.q.bit_length())
        return super()._rational(expr)

    def _power(self, base: Number, power: int) -> Number:
        if power >= 0 and base.contains(0):  # FLINT's power of such a ball is not a number.
            return arb(0, base.abs_upper() ** power) if power else self.one
        value = super()._power(base, power)
        return self._measured(value) if abs(power) > 4 else value

    def _measured(self, value: arb) -> arb:
        if value.is_finite() and not value.contains(0):
            mantissa, exponent = value.mid().man_exp()
            self.span = max(self.span, abs(int(exponent) + mantissa.bit_length()))
        return value

    def _evaluate(self, expr: sp.Expr, values: Mapping[sp.Symbol, Number]) -> Number:
        value = balls.enclose(expr, values)
        if not value.is_finite() and expr.has(sp.Integral, sp.Sum):
            self.integrated, value = True, balls.evaluate(expr, values)
        return self._measured(value)

    def _other(self, expr: sp.Expr) -> Jet:
        if isinstance(expr, sp.Piecewise):
            for piece, condition in expr.args:
                if (truth := balls.holds(condition, self.point)) is not False:
                    return self(piece) if truth else self._undefined()
            return self._undefined()
        if isinstance(expr, sp.Min | sp.Max):
            side = 1 if isinstance(expr, sp.Max) else -1
            return max(map(self, expr.args), key=lambda jet: side * jet[0].mid())
        return super()._other(expr)

    def _difference(self, at: Callable[[Number], Number]) -> Number:
        steps = [arb(2) ** -(ctx.prec // 3 + k) for k in (0, 4)]
        coarse, fine = ((at(h) - at(-h)) / (2 * h) for h in steps)
        return fine + arb(0, abs(fine - coarse).upper())

    def _undefined(self) -> Jet:
        return arb.nan(), dict.fromkeys(self.columns.values(), arb.nan())


class FloatJets(_Inexact):
    """For arrays that broadcast. Call it with NumPy's warnings off."""

    def __init__(self, point: Mapping[sp.Symbol, Any], params: Sequence[sp.Symbol]) -> None:
        super().__init__(point, params, lambda q: np.float64(sp.Rational(int(q.p), int(q.q))))

    def _evaluate(self, expr: sp.Expr, values: Mapping[sp.Symbol, Number]) -> Number:
        return arrays.evaluate(expr, values, np.inf)

    def _other(self, expr: sp.Expr) -> Jet:
        return super()._other(expr.rewrite(sp.Piecewise) if expr.func in (sp.Min, sp.Max) else expr)

    def _difference(self, at: Callable[[Number], Number]) -> Number:
        return (at(1e-6) - at(-1e-6)) / 2e-6

    def stacked(self, exprs: Sequence[sp.Expr], shape: tuple[int, ...]) -> tuple[Any, Any]:
        """Values with one more axis, for the expressions, and slopes with another."""
        values = np.empty((*shape, len(exprs)))
        slopes = np.zeros((*shape, len(exprs), len(self.columns)))
        for row, expr in enumerate(exprs):
            values[..., row], gradient = self(expr)
            for column, slope in gradient.items():
                slopes[..., row, column] = slope
        return values, slopes
