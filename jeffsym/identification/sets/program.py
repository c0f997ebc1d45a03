"""A question as a nonlinear program, with local minima that are proved to be feasible."""

from dataclasses import dataclass
from functools import cached_property
from math import inf, nextafter
from typing import Any

import numpy as np
import sympy as sp
from flint import arb, arb_mat, fmpq

from jeffsym.calculus.balls import enclose, holds, precision
from jeffsym.calculus.linear import to_fmpq
from jeffsym.calculus.roots.finder import KINKS
from jeffsym.identification.jets import BallJets, FloatJets
from jeffsym.identification.sets.problem import RELATIONS, Question, within
from jeffsym.identification.sets.ring import echelon
from jeffsym.identification.sets.system import NONZERO, POSITIVE, ZERO
from jeffsym.timing import checkpoint

Floats = Any

_INSIDE_ENDS, _INSIDE_CONSTRAINTS = 1e-13, 1e-10
"""How far inside a local search stays, so that its answer can be proved feasible."""
_ACTIVE = 1e-7


def is_smooth(expr: sp.Basic) -> bool:
    return not expr.has(*KINKS, sp.floor, sp.ceiling, sp.Integral, sp.Sum)


@dataclass(frozen=True)
class Witness:
    """A feasible point at which the objective is at most `value`."""

    value: float
    lagrangian: sp.Expr
    """At most the objective on the feasible set, and nearly level at this point."""


class Program:
    """Minimize `objective` where the `equations` vanish, the `margins` are not negative, and the
    `conditions` hold."""

    def __init__(self, question: Question, objective: sp.Expr) -> None:
        self.objective, self.region = objective, question.constants + question.params
        self.symbols = self.region.symbols
        gaps = [cell - share for cell, share in zip(question.cells, question.shares, strict=True)]
        self.margins = [expr for entry in self.region.items() for expr, _ in within(*entry)]
        self.conditions: list[sp.Basic] = []
        stated = []
        for part in (part for each in question.constraints for part in sp.And.make_args(each)):
            signs = RELATIONS.get(type(part), NONZERO)
            if signs == NONZERO:
                self.conditions.append(part)
            elif signs == ZERO:
                stated.append(part.lhs - part.rhs)
            else:
                self.margins.append((part.lhs - part.rhs) * (1 if signs & POSITIVE else -1))
        self.equations = gaps + stated
        self._needed = [gap for i, gap in enumerate(gaps) if i not in question.implied] + stated

    @cached_property
    def _independent(self) -> list[sp.Expr]:
        """Equations of which all the others are sums."""
        terms = [sp.expand_mul(each).as_coefficients_dict() for each in self._needed]
        monomials = dict.fromkeys(monomial for each in terms for monomial in each)
        table = [[to_fmpq(each[m]) if m in each else fmpq(0) for each in terms] for m in monomials]
        return [self._needed[row.index(1)] for row in echelon(table)]

    @cached_property
    def _ends(self) -> Floats:
        """Those of the domains that are numbers, moved a little inward."""
        ends = np.array(
            [
                [float(d.low) if d.low.is_number else -inf for d in self.region.values()],
                [float(d.high) if d.high.is_number else inf for d in self.region.values()],
            ]
        )
        return ends + [[1], [-1]] * np.minimum(_INSIDE_ENDS * np.maximum(1, abs(ends)), 1)

    def witness(self, start: Floats) -> Witness | None:
        """The local minimum near `start`, if it is proved to be feasible."""
        if any(domain.discrete for domain in self.region.values()):
            return None
        if len(self._independent) > len(self.symbols) or not is_smooth(sp.Tuple(*self._needed)):
            return None
        with np.errstate(all="ignore"), precision(128):
            point = self._descended(np.clip(start, *self._ends))
            proved = self._solution_near(point)
            if proved is None or not all(enclose(each, proved) > 0 for each in self.margins):
                return None
            value = enclose(self.objective, proved)
            if not (value.is_finite() and all(holds(each, proved) for each in self.conditions)):
                return None
            return Witness(nextafter(float(value.upper()), inf), self._lagrangian(point))

    def _at(self, exprs: list[sp.Expr], point: Floats) -> tuple[Floats, Floats]:
        jets = FloatJets(dict(zip(self.symbols, point, strict=True)), self.symbols)
        values, slopes = jets.stacked(exprs, ())
        return values, slopes

    def _descended(self, start: Floats) -> Floats:
        from scipy.optimize import Bounds, minimize

        def objective(point: Floats) -> tuple[float, Floats]:
            checkpoint()
            values, slopes = self._at([self.objective], point)
            return values[0], slopes[0]

        def constraint(kind: str, exprs: list[sp.Expr], room: float) -> dict[str, Any]:
            return {
                "type": kind,
                "fun": lambda point: self._at(exprs, point)[0] - room,
                "jac": lambda point: self._at(exprs, point)[1],
            }

        ends = [e for s, d in self.region.items() if not d.free_symbols for e, _ in within(s, d)]
        margins = [each for each in self.margins if each not in ends]
        kinds = (("eq", self._independent, 0.0), ("ineq", margins, _INSIDE_CONSTRAINTS))
        return minimize(
            objective,
            start,
            jac=True,
            method="SLSQP",
            bounds=Bounds(*self._ends),
            constraints=[constraint(*each) for each in kinds if each[1]],
            options={"ftol": 1e-14, "maxiter": 60},
        ).x

    def _solution_near(self, point: Floats) -> dict[sp.Symbol, arb] | None:
        """Balls that hold a solution of the equations, by Krawczyk's test after Newton's steps."""
        from scipy.linalg import qr

        values = {symbol: arb(value) for symbol, value in zip(self.symbols, point, strict=True)}
        slopes, size = self._at(self._independent, point)[1], len(self._independent)
        if not (np.isfinite(point).all() and np.isfinite(slopes).all()):
            return None
        if not size:
            return values
        room = np.minimum(1, abs(self._ends - point).min(axis=0) + _INSIDE_ENDS)
        solved = [self.symbols[i] for i in qr(slopes * room, mode="r", pivoting=True)[1][:size]]

        def linearized(at: dict[sp.Symbol, arb]) -> tuple[arb_mat, arb_mat]:
            jets = list(map(BallJets(at, solved), self._independent))
            rows = [[row.get(i, 0) for i in range(size)] for _, row in jets]
            return arb_mat([[value] for value, _ in jets]), arb_mat(rows)

        try:
            for _ in range(5):
                errors, jacobian = linearized(values)
                inverse = jacobian.inv().mid()
                change = inverse * errors
                values |= {s: (values[s] - change[i, 0]).mid() for i, s in enumerate(solved)}
        except ZeroDivisionError:
            return None
        radius = arb(2) ** -70
        around = values | {symbol: values[symbol] + arb(0, radius) for symbol in solved}
        spread = arb_mat([[arb(0, radius)]] * size)
        identity = arb_mat([[int(i == j) for i in range(size)] for j in range(size)])
        moved = (identity - inverse * linearized(around)[1]) * spread
        moved -= inverse * linearized(values)[0]
        return around if all(abs(entry) < radius for entry in moved.entries()) else None

    def _lagrangian(self, point: Floats) -> sp.Expr:
        """The bound holds whatever the multipliers, provided that no margin's is negative."""
        gaps = self._at(self.margins, point)[0]
        active = [each for each, gap in zip(self.margins, gaps, strict=True) if gap < _ACTIVE]
        held = [*self._independent, *active]
        slopes = self._at([self.objective, *held], point)[1]
        if not (held and np.isfinite(slopes).all()):
            return self.objective
        weights = np.linalg.lstsq(slopes[1:].T, slopes[0])[0]
        weights[len(self._independent) :] = weights[len(self._independent) :].clip(0)
        # The boxes keep to a bound on one parameter by themselves.
        terms = [
            sp.Rational(weight) * each
            for weight, each in zip(weights, held, strict=True)
            if each in self._independent or len(each.free_symbols) > 1
        ]
        return self.objective - sp.Add(*terms)
