"""The behavior of expressions as one variable approaches a point from one side."""

# To mypy, a Series times an untyped SymPy expression could be anything.
# mypy: disable-error-code="no-any-return"

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar

import sympy as sp

from jeffsym.calculus.asymptotics import elementary, special
from jeffsym.calculus.asymptotics.elementary import DEFINITIONS, ELEMENTARY
from jeffsym.calculus.asymptotics.row_sums import expand_row_sum, simplest_total
from jeffsym.calculus.asymptotics.scale import ONE, Monomial, Scale, logarithm
from jeffsym.calculus.asymptotics.series import NotReal, Phase, Ring, Series, TooShort
from jeffsym.calculus.cases import RELATIONS, Case, Hidden, Unknown
from jeffsym.calculus.functions import Phi
from jeffsym.calculus.inequalities import multiplied_out
from jeffsym.calculus.region import REAL
from jeffsym.calculus.rows import ROW, Gram, is_row_sum
from jeffsym.timing import checkpoint

T = TypeVar("T")

DEPTHS = (2, 4, 7, 12, 20)
_FUNCTIONS = ELEMENTARY | special.SPECIAL


class NoValue(Unknown):
    """An expression is infinite on a whole interval."""


@dataclass(frozen=True)
class Approach:
    """x tends to `point` from above (side 1) or from below (side -1)."""

    x: sp.Symbol
    point: sp.Expr
    side: int
    interior: bool = False

    @property
    def is_infinite(self) -> bool:
        return self.point in (sp.oo, -sp.oo)

    @property
    def t(self) -> sp.Expr:
        """The quantity that tends to +∞."""
        if self.is_infinite:
            return -self.side * self.x
        return 1 / (self.x - self.point if self.side > 0 else self.point - self.x)


class Local:
    """Expansions along one approach, in one case. Any method may raise `Split` or `Unknown`."""

    def __init__(self, approach: Approach, case: Case, depths: tuple[int, ...] = DEPTHS) -> None:
        self.approach, self.scale, self.depths = approach, Scale(case), depths
        self._series: dict[tuple[sp.Expr, int], Series] = {}
        self._phases: dict[sp.Expr, Phase] = {}

    @property
    def case(self) -> Case:
        return self.scale.case

    def deepened(self, work: Callable[[Ring], T]) -> T:
        """Run `work` with more and more terms, until what it needs survives cancellation."""
        for depth in self.depths:
            try:
                return work(Ring(self.scale, depth))
            except TooShort:
                continue
        raise Unknown("The first {0} terms of an expansion do not settle its size.", depth)

    def lead(self, expr: sp.Expr) -> tuple[Monomial, sp.Expr] | None:
        """The leading monomial and its coefficient. None if `expr` is zero near the point."""
        found = self.deepened(lambda ring: self.series(expr, ring).lead())
        return found and found[:2]

    def sign(self, expr: sp.Expr) -> int:
        """The sign that `expr` keeps near the point."""
        if expr.is_Mul:
            return int(sp.prod(map(self.sign, expr.args)))
        if isinstance(expr, sp.exp) or (expr.is_Pow and self.sign(expr.base) > 0):
            return 1
        lead = self.lead(expr)
        return 0 if lead is None else self.case.sign(lead[1])

    def limit(self, expr: sp.Expr) -> sp.Expr:
        value = self.deepened(lambda ring: self.series(expr, ring).limit()[0])
        if value.has(Phase):
            raise Unknown("{0} oscillates and has no limit.", expr)
        return value

    def holds(self, condition: sp.Basic) -> bool:
        """Whether `condition` holds near the point."""
        if not condition.has(self.approach.x):
            return self.case.holds(condition)
        if type(condition) in RELATIONS:
            return self.sign(condition.lhs - condition.rhs) in RELATIONS[type(condition)]
        if isinstance(condition, sp.And | sp.Or):
            return (all if isinstance(condition, sp.And) else any)(map(self.holds, condition.args))
        return self.holds(condition.to_nnf())

    def branch(self, expr: sp.Piecewise) -> sp.Expr:
        for value, condition in expr.args:
            if self.holds(condition):
                return value
        raise Unknown("No branch of {0} applies.", expr)

    def log_size(self, expr: sp.Expr, ring: Ring) -> Series | None:
        """log |expr|, up to a bounded term. None if `expr` is zero near the point.

        Products need only the leading term of each factor, and exponents are not exponentiated.
        """
        x = self.approach.x
        if expr.is_Mul:
            sizes = [self.log_size(factor, ring) for factor in expr.args]
            present = [size for size in sizes if size is not None]
            return ring.sum(present, trim=False) if len(present) == len(sizes) else None
        if not expr.has(x):
            return None if self.case.is_zero(expr) else ring.constant(0)
        if isinstance(expr, sp.exp):
            return self.series(expr.exp, ring)
        if expr.is_Pow:
            return self._log_size_of_power(expr, ring)
        if isinstance(expr, sp.Abs):
            return self.log_size(expr.args[0], ring)
        if isinstance(expr, sp.Piecewise):
            return self.log_size(self.branch(expr), ring)
        if type(expr) in DEFINITIONS:
            return self.log_size(DEFINITIONS[type(expr)](*expr.args), ring)
        if isinstance(expr, sp.gamma) and self.limit(expr.args[0]) == sp.oo:
            return special.loggamma(self.series(expr.args[0], ring))
        if expr.is_Add and _has_open_exponent(expr, x) and (size := self._dominant(expr, ring)):
            return size
        lead = self.lead(expr)
        return None if lead is None else Series(ring, lead[0].log())

    def _dominant(self, total: sp.Add, ring: Ring) -> Series | None:
        """The log size of a term that is plainly far larger than all the others."""
        with suppress(Unknown, TooShort):
            sizes = [size for term in total.args if (size := self.log_size(term, ring))]
            for size in sizes:
                if all(other is size or (size - other).limit()[0] == sp.oo for other in sizes):
                    return size
        return None

    def order(self, expr: sp.Expr) -> Monomial | None:
        """A monomial whose ratio to |expr| stays away from 0 and ∞. None if `expr` is zero."""

        def exponential(ring: Ring) -> Monomial | None:
            size = self.log_size(expr, ring)
            if size and any(self.scale.compare(error) > 0 for error in size.errors):
                raise TooShort
            return None if size is None else Monomial.exp(size.parts()[0])

        return self.deepened(exponential)

    def is_bounded(self, expr: sp.Expr) -> bool:
        order = self.order(expr)
        return order is None or self.scale.compare(order) <= 0

    def _log_size_of_power(self, power: sp.Pow, ring: Ring) -> Series | None:
        base, exponent = power.args
        try:
            size = self.log_size(base, ring)
        except NoValue as infinite:
            raise (infinite if self.sign(exponent) > 0 else Unknown(*infinite.args)) from None
        if size is None:
            sign = self.sign(exponent)
            if sign < 0:
                raise NoValue("{0} is divided by zero.", power)
            return None if sign else ring.constant(0)
        if not exponent.is_integer and self.sign(base) < 0:
            raise NotReal("{0} is a root of something negative.", power)
        if exponent.has(self.approach.x):
            return self.series(exponent, ring) * self.logarithm(base, ring)
        return size * exponent

    def logarithm(self, expr: sp.Expr, ring: Ring) -> Series:
        if isinstance(expr, sp.exp):
            return self.series(expr.exp, ring)
        return self.series(expr, ring).log()

    def series(self, expr: sp.Expr, ring: Ring) -> Series:
        key = (expr, ring.depth)
        if key not in self._series:
            checkpoint()
            self._series[key] = self._expanded(expr, ring)
        return self._series[key]

    def _expanded(self, expr: sp.Expr, ring: Ring) -> Series:
        x = self.approach.x
        if expr == x:
            return self._variable(ring)
        if not expr.has(x):
            if expr.has(sp.zoo, sp.nan) or expr in (sp.oo, -sp.oo):
                raise Unknown("A coefficient has no finite value.")
            return ring.constant(
                expr.replace(is_row_sum, simplest_total) if expr.has(ROW) else expr
            )
        if expr.is_Add:
            return ring.sum([self.series(term, ring) for term in expr.args])
        if expr.is_Mul:
            factors = [self.series(factor, ring) for factor in expr.args]
            return sp.prod(factors[1:], factors[0])
        if expr.is_Pow:
            if expr.exp.has(x):
                return (self.series(expr.exp, ring) * self.logarithm(expr.base, ring)).exp()
            return self.series(expr.base, ring) ** multiplied_out(expr.exp)
        if isinstance(expr, sp.sin | sp.cos):
            return self._wave(expr, ring)
        if isinstance(expr, sp.Piecewise):
            return self.series(self.branch(expr), ring)
        if type(expr) in DEFINITIONS:
            return self.series(DEFINITIONS[type(expr)](*expr.args), ring)
        if isinstance(expr, Phi | sp.erf) and self.approach.point.has(Hidden):
            # The equation that defines a hidden root is known only as it was written.
            center, small = self.series(expr.args[0], ring).limit()
            if not center.is_infinite:
                return elementary.analytic(expr.func, center, small)
        if type(expr) in _FUNCTIONS:
            return _FUNCTIONS[type(expr)](*(self.series(part, ring) for part in expr.args))
        if isinstance(expr, Gram):
            return self.series(expr.as_matrix().det(method="berkowitz"), ring)
        if is_row_sum(expr):
            return expand_row_sum(expr, ring, self._series_in)
        if derivative := zeta_derivative(expr):
            return special.zeta(self.series(derivative[0], ring), derivative[1])
        raise Unknown("No expansion of {0} is known.", expr)

    def _series_in(self, expr: sp.Expr, case: Case, depth: int) -> Series:
        local = Local(self.approach, case)
        return local.series(expr, Ring(local.scale, depth))

    def _variable(self, ring: Ring) -> Series:
        side = sp.Integer(self.approach.side)
        if self.approach.is_infinite:
            return ring.term(logarithm(0), -side)
        return ring.term(ONE / logarithm(0), side) + self.case.reduce(self.approach.point)

    def _wave(self, wave: sp.Expr, ring: Ring) -> Series:
        center, small = self.series(wave.args[0], ring).limit()
        if not center.is_infinite:
            return elementary.sine(center, small, int(isinstance(wave, sp.cos)))
        multiple, angle = wave.args[0].as_coeff_Mul()
        if angle not in self._phases:
            self._phases[angle] = Phase("theta", real=True)
            self.scale.case = self.case.including(self._phases[angle], REAL)
        return ring.constant(wave.func(multiple * self._phases[angle]))


def _has_open_exponent(expr: sp.Expr, x: sp.Symbol) -> bool:
    """Whether an exponential holds a symbolic power of a sum, whose terms cannot be counted."""
    powers = (power for outer in expr.atoms(sp.exp) for power in outer.atoms(sp.Pow))
    return any(p.base.is_Add and p.base.has(x) and p.exp.free_symbols for p in powers)


def zeta_derivative(expr: sp.Expr) -> tuple[sp.Expr, int] | None:
    """The argument and the order, if `expr` is a derivative of Riemann's zeta function."""
    inner = expr.expr if isinstance(expr, sp.Subs) else expr
    if not (isinstance(inner, sp.Derivative) and isinstance(inner.expr, sp.zeta)):
        return None
    if inner.expr.args != tuple(set(inner.variables)):
        return None
    return (expr.point[0] if expr is not inner else inner.expr.args[0]), int(inner.derivative_count)
