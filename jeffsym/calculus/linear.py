"""Exact linear programming: the two-phase simplex method over the rationals, with certificates."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import sympy as sp
from flint import fmpq, fmpq_mat

from jeffsym.timing import checkpoint

Numbers = Sequence[Any]
"""Integers, fractions, SymPy rationals or flint rationals."""

Vector = tuple[sp.Rational, ...]


@dataclass(frozen=True)
class Solution:
    """The outcome of `maximize`, with its proof.

    `dual` has one multiplier y for each row, inequalities (y ≥ 0) before equalities.

    - optimal: `point` attains `value`, and yᵀA ≥ c (= c for a free variable) with yᵀb = `value`.
    - infeasible: yᵀA ≥ 0 (= 0 for a free variable), and yet yᵀb < 0.
    - unbounded: `point` + t·`ray` is feasible for all t ≥ 0, and c·`ray` > 0.
    """

    status: Literal["optimal", "infeasible", "unbounded"]
    value: sp.Expr
    point: Vector = ()
    dual: Vector = ()
    ray: Vector = ()


def to_fmpq(number: Any) -> fmpq:
    return fmpq(int(number.numerator), int(number.denominator))


def to_rational(number: fmpq) -> sp.Rational:
    return sp.Rational(int(number.p), int(number.q))


def maximize(
    objective: Numbers,
    A_ub: Sequence[Numbers] = (),
    b_ub: Numbers = (),
    A_eq: Sequence[Numbers] = (),
    b_eq: Numbers = (),
    nonnegative: bool | Sequence[bool] = True,
) -> Solution:
    """Maximize c·x subject to A_ub x ≤ b_ub, A_eq x = b_eq, and x ≥ 0 where `nonnegative` says."""
    size = len(objective)
    signed = [nonnegative] * size if isinstance(nonnegative, bool) else nonnegative
    free = [j for j in range(size) if not signed[j]]

    def split(row: Numbers) -> list[fmpq]:
        exact = [to_fmpq(number) for number in row]
        return exact + [-exact[j] for j in free]

    def joined(values: list[fmpq]) -> Vector:
        for position, j in enumerate(free, size):
            values[j] -= values[position]
        return _vector(values[:size])

    rows = [split(row) for row in (*A_ub, *A_eq)]
    tableau = _Tableau(split(objective), rows, [to_fmpq(b) for b in (*b_ub, *b_eq)], len(A_ub))
    if not tableau.find_vertex():
        return Solution("infeasible", -sp.oo, dual=_vector(tableau.contradiction()))
    escape = tableau.optimize(tableau.cost_row)
    point = joined(tableau.vertex())
    if escape is not None:
        return Solution("unbounded", sp.oo, point, ray=joined(tableau.edge(escape)))
    return Solution("optimal", to_rational(tableau.value()), point, _vector(tableau.prices()))


def _vector(numbers: Iterable[fmpq]) -> Vector:
    return tuple(map(to_rational, numbers))


class _Tableau:
    """Rows: the constraints, the cost, the infeasibility. Columns: x, slacks, artificials, b."""

    def __init__(
        self, cost: list[fmpq], rows: list[list[fmpq]], bounds: list[fmpq], inequalities: int
    ) -> None:
        self.cost_row = height = len(rows)
        self.real = len(cost) + inequalities
        self.signs = [-1 if bound < 0 else 1 for bound in bounds]
        needy = [i for i in range(height) if i >= inequalities or bounds[i] < 0]
        artificial = {i: column for column, i in enumerate(needy, self.real)}
        self.last = self.real + len(needy)
        self.start = [artificial.get(i, len(cost) + i) for i in range(height)]
        self.basis = list(self.start)
        padding = [0] * (self.last - len(cost))
        table = []
        for i, (row, bound) in enumerate(zip(rows, bounds, strict=True)):
            line = [*row, *padding, bound]
            if i < inequalities:
                line[len(cost) + i] = 1
            line = [-number for number in line] if bound < 0 else line
            line[self.start[i]] = 1
            table.append(line)
        shortfall = [-sum(table[i][j] for i in needy) for j in range(self.last + 1)]
        shortfall[self.real : self.last] = [0] * len(needy)
        self.table = fmpq_mat([*table, [*(-c for c in cost), *padding, 0], shortfall])

    def find_vertex(self) -> bool:
        self.optimize(self.cost_row + 1)
        if self.table[self.cost_row + 1, self.last] < 0:
            return False
        for i, column in enumerate(self.basis):
            if column >= self.real:  # If no real column can replace it, the row is redundant.
                entering = next((j for j in range(self.real) if self.table[i, j]), None)
                if entering is not None:
                    self._pivot(i, entering)
        return True

    def optimize(self, goal: int) -> int | None:
        """Pivot until row `goal` is optimal, or return the column of an endless edge."""
        stalled = False
        while True:
            checkpoint()
            gains = [(cost, j) for j in range(self.real) if (cost := self.table[goal, j]) < 0]
            if not gains:
                return None
            # Bland's rule, while the value stands still, rules out cycling.
            entering = (gains[0] if stalled else min(gains))[1]
            ratios = [
                (self.table[i, self.last] / rate, column, i)
                for i, column in enumerate(self.basis)
                if (rate := self.table[i, entering]) > 0
            ]
            if not ratios:
                return entering
            length, _, leaving = min(ratios)
            stalled = length == 0
            self._pivot(leaving, entering)

    def _pivot(self, i: int, j: int) -> None:
        table, height, width = self.table, self.cost_row + 2, self.last + 1
        column = fmpq_mat(height, 1, [table[k, j] for k in range(height)])
        column[i, 0] -= 1
        row = fmpq_mat(1, width, [table[i, k] for k in range(width)])
        self.table = table - (column / table[i, j]) * row
        self.basis[i] = j

    def value(self) -> fmpq:
        return self.table[self.cost_row, self.last]

    def vertex(self) -> list[fmpq]:
        values = [fmpq(0)] * self.last
        for i, column in enumerate(self.basis):
            values[column] = self.table[i, self.last]
        return values

    def edge(self, entering: int) -> list[fmpq]:
        rates = [fmpq(int(j == entering)) for j in range(self.last)]
        for i, column in enumerate(self.basis):
            rates[column] = -self.table[i, entering]
        return rates

    def prices(self) -> list[fmpq]:
        pairs = zip(self.signs, self.start, strict=True)
        return [sign * self.table[self.cost_row, column] for sign, column in pairs]

    def contradiction(self) -> list[fmpq]:
        return [
            sign * (self.table[self.cost_row + 1, column] - int(column >= self.real))
            for sign, column in zip(self.signs, self.start, strict=True)
        ]
