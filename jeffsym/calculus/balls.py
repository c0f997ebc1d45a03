"""Values with error bounds, in ball arithmetic. A ball that is not finite means "unknown"."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from math import isqrt, prod
from threading import RLock
from typing import Any

import sympy as sp
from flint import acb, arb, arb_mat, ctx, fmpq

from jeffsym.calculus.functions import Phi
from jeffsym.calculus.gammas import Rising
from jeffsym.calculus.rows import ROW, Entry, Gram
from jeffsym.timing import checkpoint

MAX_BITS = 4096
MAX_TERMS = 2000
"""A longer sum that is not over rows is left to quadrature."""

_LOCK = RLock()
_NAN = arb.nan()
_LEVELING = (Phi, sp.erf, sp.tanh)


@contextmanager
def precision(bits: int) -> Iterator[None]:
    """Work with `bits` bits. FLINT's precision is global, so other threads wait their turn."""
    with _LOCK:
        before, ctx.prec = ctx.prec, bits
        try:
            yield
        finally:
            ctx.prec = before


def enclose(expr: sp.Basic, values: Mapping[sp.Symbol, Any]) -> arb:
    """A ball that holds `expr` for all `values`, at the present precision.

    A value is a ball, a number, or an expression in the other symbols.
    """
    return _Walk(values, quadrature=False)(expr)


def holds(condition: sp.Basic, values: Mapping[sp.Symbol, Any]) -> bool | None:
    """Whether `condition` is true for all `values`, false for all, or neither is shown."""
    return _Walk(values, quadrature=False).truth(condition)


def evaluate(expr: sp.Basic, point: Mapping[sp.Symbol, Any], digits: int = 15) -> arb:
    """`expr` to `digits` digits, or as near as it can be had; its limit where it is 0/0.

    A zero comes as a tiny ball around 0. The radius of an integral is an estimate, not a bound.
    """
    value = _sharpened(expr, point, digits)
    return value if value.is_finite() else _limit(expr, point, digits)


def to_float(value: arb) -> float:
    """The midpoint; 0 for a tiny ball around 0; nan where not even the sign is known."""
    if value.contains(0):
        return 0.0 if value.rad() < 1e-100 else float("nan")
    return float(value.mid())


def to_number(value: arb, digits: int = 15) -> sp.Expr:
    """A finite ball as a Float with only its right digits, at most `digits`."""
    if value.contains(0):
        return sp.S.Zero
    right = max(1, min(digits, int(value.rel_accuracy_bits() * 0.30103)))
    mantissa, exponent = value.mid().man_exp()
    return sp.Float(
        sp.Float(int(mantissa), digits + 5) * sp.Float(2, digits + 25) ** int(exponent), right
    )


def _sharpened(expr: sp.Basic, point: Mapping[sp.Symbol, Any], digits: int, bits: int = 0) -> arb:
    wanted = int(digits * 3.33) + 2
    bits += wanted + 30
    previous = _NAN
    while True:
        checkpoint()
        with precision(bits):
            value = _Walk(point, quadrature=True)(expr)
        if value.is_finite():
            # Quadrature and inexact inputs set a floor that more bits do not lower.
            if value.rel_accuracy_bits() >= wanted or 4 * value.rad() > previous.rad():
                return value
            previous = value
        if bits >= MAX_BITS:
            return value
        bits = min(3 * bits, MAX_BITS)


def _limit(expr: sp.Basic, point: Mapping[sp.Symbol, Any], digits: int) -> arb:
    """The value that `expr` settles on from each side on which it is real."""
    free = [s for s, v in point.items() if not s.is_integer and not getattr(v, "free_symbols", ())]
    if not free:
        return _NAN

    def beside(side: int, bits: int) -> arb:
        with precision(MAX_BITS):
            moved = dict(point)
            for position, symbol in enumerate(sorted(free, key=str)):
                value = enclose(symbol, point)
                size = arb(1) if value.is_zero() else abs(value)
                moved[symbol] = value + side * size * isqrt(2 * 100**position) / (
                    10**position * arb(2) ** bits
                )
        return _sharpened(expr, moved, digits, bits)

    limits = []
    for side in (1, -1):
        near = beside(side, 4 * digits + 80)
        if near.is_finite():
            limits.append(_settled(near, beside(side, 8 * digits + 160)))
    if not limits or not limits[0].overlaps(limits[-1]):
        return _NAN
    return limits[0].union(limits[-1])


def _settled(near: arb, nearer: arb) -> arb:
    if abs(nearer - near) < abs(near) * 1e-9:
        return nearer.union(near)
    return arb(0) if abs(nearer) < abs(near) * 1e-6 else _NAN


class _Walk:
    """One evaluation, which visits each distinct subexpression once."""

    def __init__(self, values: Mapping[sp.Symbol, Any], quadrature: bool) -> None:
        self.values, self.quadrature = values, quadrature
        self.seen: dict[sp.Basic, arb] = {}

    def __call__(self, expr: Any) -> arb:
        value = self.seen.get(expr)
        if value is None:
            value = self.seen[expr] = self._compute(expr)
        return value

    def _compute(self, expr: Any) -> arb:
        if expr.is_Symbol:
            value = self.values.get(expr, _NAN)
            return self(value) if isinstance(value, sp.Basic) else arb(value)
        if expr.is_Rational:
            return arb(expr.p) if expr.q == 1 else arb(fmpq(expr.p, expr.q))
        if expr.is_Float:
            return self(sp.Rational(expr))
        if expr.is_Add:
            return self._sum(expr)
        if expr.is_Mul:
            return prod(map(self, expr.args))
        if expr.is_Pow:
            return self._power(*expr.args)
        kind = type(expr)
        if kind in FUNCTIONS:
            return FUNCTIONS[kind](*map(self, expr.args))
        if kind is Entry:
            return self(expr.args[0].value(int(self(expr.args[1]).unique_fmpz()) - 1))
        if kind is sp.Piecewise:
            return self._piecewise(expr)
        if kind is Gram:
            return self._gram(*expr.args)
        if kind is sp.hyper:
            return self(expr.argument).hypgeom([*map(self, expr.ap)], [*map(self, expr.bq)])
        return self._total(expr) if kind in (sp.Sum, sp.Integral) else _NAN

    def _sum(self, expr: sp.Add) -> arb:
        rest = complemented(expr)
        if rest is not None and type(rest[1]) in TAILS and len(rest[1].args) == 1:
            scale, function = rest
            return self(scale) * TAILS[type(function)](self(function.args[0]))
        total = sum(map(self, expr.args), arb(0))
        if (pair := differenced(expr)) is not None:
            kind, scale, first, second = pair
            tails = self(scale) * (TAILS[kind](self(second)) - TAILS[kind](self(first)))
            return tails if tails.rad() < total.rad() else total
        return total

    def _power(self, base: sp.Expr, exponent: sp.Expr) -> arb:
        value = self(base)
        if exponent.is_Integer:
            if value.contains(0) and exponent > 0:
                # FLINT's own power gives up on a ball around zero.
                low, high = value.lower() ** int(exponent), value.upper() ** int(exponent)
                power = low.union(high).union(0)
            else:
                power = value ** int(exponent)
            return power if exponent.p % 2 or power > 0 else power.nonnegative_part()
        power = self(exponent)
        if value > 0 or not (value >= 0 and power > 0):
            return value**power
        return arb(0) if value.is_zero() else (value.upper() ** power).union(0).nonnegative_part()

    def truth(self, condition: Any) -> bool | None:
        if condition.is_Relational:
            gap = self(condition.lhs) - self(condition.rhs)
            if not (gap > 0 or gap < 0 or gap.is_zero()):
                # A tie between exact numbers, such as 1/3 and 1/3, hides in rounding.
                exact = {s: v for s, v in self.values.items() if isinstance(v, sp.Basic)}
                gap = self((condition.lhs - condition.rhs).xreplace(exact))
            signs = {1} if gap > 0 else {-1} if gap < 0 else {0} if gap.is_zero() else {-1, 0, 1}
            allowed = SIGNS[condition.rel_op]
            return True if signs <= allowed else None if signs & allowed else False
        if condition.is_Atom:
            return bool(condition)
        parts = [self.truth(part) for part in condition.args]
        if isinstance(condition, sp.Not):
            return None if parts[0] is None else not parts[0]
        if not isinstance(condition, sp.And | sp.Or):
            return self.truth(condition.to_nnf())
        decisive = isinstance(condition, sp.Or)
        return decisive if decisive in parts else None if None in parts else not decisive

    def _piecewise(self, expr: sp.Piecewise) -> arb:
        possible = None
        for piece, condition in expr.args:
            truth = self.truth(condition)
            if truth is not False:
                possible = self(piece) if possible is None else possible.union(self(piece))
            if truth:
                return possible
        return _NAN

    def _each(self, index: sp.Symbol, low: int, high: int) -> Iterator["_Walk"]:
        for value in range(low, high + 1):
            checkpoint()
            yield _Walk({**self.values, index: value}, self.quadrature)

    def _gram(self, terms: sp.Tuple, limits: sp.Tuple) -> arb:
        weighted, plain = [], []
        for row in self._each(ROW, int(limits[1]), int(limits[2])):
            for weight, vector in terms:
                plain.append([row(entry) for entry in vector])
                weighted.append([row(weight) * entry for entry in plain[-1]])
        return (arb_mat(weighted).transpose() * arb_mat(plain)).det().nonnegative_part()

    def _total(self, expr: Any) -> arb:
        *inner, (index, *ends) = expr.limits
        if len(ends) != 2:
            return _NAN
        body = expr.func(expr.function, *inner) if inner else expr.function
        if isinstance(expr, sp.Sum):
            low, high = (self(end).unique_fmpz() if self(end).is_finite() else None for end in ends)
            if low is not None and high is not None and (index == ROW or high - low < MAX_TERMS):
                return sum((term(body) for term in self._each(index, int(low), int(high))), arb(0))
        if not self.quadrature:
            return _NAN
        from jeffsym.calculus.quadrature.named import named_value

        if ROW in expr.free_symbols:
            expr = expr.xreplace({ROW: sp.Integer(int(self(ROW).unique_fmpz()))})
        return named_value(expr, {symbol: self(symbol) for symbol in expr.free_symbols})


def complemented(expr: sp.Add) -> tuple[sp.Expr, sp.Expr] | None:
    """(c, x) when `expr` is c - c·x for a number c."""
    if len(expr.args) != 2 or not expr.args[0].is_Rational:
        return None
    scale, rest = expr.args[1].as_coeff_Mul()
    return (expr.args[0], rest) if scale == -expr.args[0] else None


def differenced(expr: sp.Add) -> tuple[type, sp.Expr, sp.Expr, sp.Expr] | None:
    """(f, c, a, b) when `expr` is c·f(a) - c·f(b) for a number c and a distribution function f."""
    if len(expr.args) != 2:
        return None
    (scale, first), (other, second) = (term.as_coeff_Mul() for term in expr.args)
    if scale == -other and type(first) is type(second) and isinstance(first, _LEVELING):
        return type(first), scale, first.args[0], second.args[0]
    return None


def _log_gamma(x: arb) -> arb:
    return x.lgamma() if x > 0 else _NAN


def _erfc(x: arb) -> arb:
    """Far out, FLINT's own bound on the effect of an inexact x swamps the value."""
    if not x > 1000:
        return x.erfc()
    return (-x * x).exp() * (x * x).hypgeom_u(0.5, 0.5) / arb.pi().sqrt()


def _zeta_less_one(s: arb) -> arb:
    """For a huge s, on which FLINT would never return, only the first term has any digits."""
    return 2**-s * arb(1, arb(2) ** -MAX_BITS) if s > 2 * MAX_BITS else s.zeta(2)


def _real(value: acb) -> arb:
    return value.real if value.imag.contains(0) else _NAN


def _polygamma(order: arb, x: arb) -> arb:
    if order.is_zero():
        return x.digamma()
    whole = order.unique_fmpz()
    if whole is None or whole < 0:
        return _NAN
    size = order.fac() * (order + 1).zeta(x) if x > 0 else _NAN
    return (size if whole % 2 else -size) if x > 0 else _real(acb(x).polygamma(order))


def _beta_between(a: arb, b: arb, low: arb, high: arb, regularized: bool = False) -> arb:
    def below(x: arb) -> arb:
        return x if x.is_zero() else x.beta_lower(a, b, regularized=regularized)

    return below(high) - below(low)


def _extreme(pick: Callable[[arb, arb], arb]) -> Callable[..., arb]:
    return lambda first, *rest: pick(first, _extreme(pick)(*rest)) if rest else first


SIGNS = {"<": {-1}, "<=": {-1, 0}, "==": {0}, "!=": {-1, 1}, ">=": {0, 1}, ">": {1}}

TAILS: dict[type, Callable[[arb], arb]] = {
    Phi: lambda z: _erfc(z / arb(2).sqrt()) / 2,
    sp.erf: _erfc,
    sp.erfc: arb.erf,
    sp.zeta: lambda s: -_zeta_less_one(s),
    sp.exp: lambda z: -z.expm1(),
    sp.tanh: lambda z: 2 / (1 + (2 * z).exp()),
}
"""1 - f(z), without the cancellation."""

_SAME_NAME = (
    "exp log sin cos tan cot sec csc asin acos atan sinh cosh tanh coth sech csch asinh acosh "
    "atanh gamma erf erfi erfinv erfcinv floor sinc zeta"
)

FUNCTIONS: dict[type, Callable[..., arb]] = {
    **{getattr(sp, name): getattr(arb, name) for name in _SAME_NAME.split()},
    type(sp.pi): arb.pi,
    type(sp.E): arb.const_e,
    type(sp.EulerGamma): arb.const_euler,
    type(sp.Catalan): arb.const_catalan,
    type(sp.oo): arb.pos_inf,
    type(-sp.oo): arb.neg_inf,
    sp.Abs: lambda x: abs(x).nonnegative_part(),
    sp.re: lambda x: x,
    sp.im: lambda x: 0 * x,
    sp.sign: arb.sgn,
    sp.Heaviside: lambda x, middle: middle if x.is_zero() else (1 + x.sgn()) / 2,
    sp.ceiling: arb.ceil,
    sp.Min: _extreme(arb.min),
    sp.Max: _extreme(arb.max),
    sp.atan2: arb.atan2,
    sp.acot: lambda x: (1 / x).atan(),
    Phi: lambda z: TAILS[Phi](-z),
    sp.erfc: _erfc,
    sp.loggamma: _log_gamma,
    sp.factorial: lambda n: (n + 1).gamma(),
    sp.RisingFactorial: arb.rising,
    Rising: arb.rising,
    sp.binomial: lambda n, k: (n - k + 1).rising(k) * (k + 1).rgamma(),
    sp.beta: lambda a, b: a.gamma() * b.gamma() * (a + b).rgamma(),
    sp.polygamma: _polygamma,
    sp.harmonic: lambda n, power=1: (
        (n + 1).digamma() + arb.const_euler() if power == 1 else power.zeta() - power.zeta(n + 1)
    ),
    sp.lowergamma: lambda a, x: x.gamma_lower(a),
    sp.uppergamma: lambda a, x: x.gamma_upper(a),
    sp.expint: lambda order, x: x.expint(order),
    sp.Ei: arb.ei,
    sp.Si: arb.si,
    sp.Ci: arb.ci,
    sp.LambertW: lambda x, branch=0: x.lambertw(int(arb(branch).unique_fmpz())),
    sp.betainc: _beta_between,
    sp.betainc_regularized: partial(_beta_between, regularized=True),
    sp.polylog: lambda order, x: _real(acb(x).polylog(order)),
    sp.besseli: lambda order, x: x.bessel_i(order),
    sp.besselj: lambda order, x: x.bessel_j(order),
    sp.besselk: lambda order, x: x.bessel_k(order),
    sp.bessely: lambda order, x: x.bessel_y(order),
    sp.elliptic_k: lambda m: _real(acb(m).elliptic_k()),
}
"""Each function of real balls, by its SymPy class."""
