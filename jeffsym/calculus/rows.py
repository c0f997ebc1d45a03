"""Sums over rows of numbers, as small expressions whose size does not grow with the rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from hashlib import blake2b
from itertools import combinations
from typing import Any

import numpy as np
import sympy as sp
from numpy.typing import NDArray

from jeffsym.timing import checkpoint

ROW = sp.Symbol("i", integer=True, positive=True, row=True)
"""The row index. The made-up assumption keeps it apart from a user's own `i`."""

_CHUNK = 1 << 15  # this many floats stay in the processor's cache


def chunks(length: int) -> Iterator[slice]:
    return (slice(start, start + _CHUNK) for start in range(0, length, _CHUNK))


class Column(sp.Atom):  # type: ignore[misc]
    """Named numbers. Without `exact`, each is the shortest decimal that gives its float."""

    name: str
    floats: NDArray[np.float64]
    exact: tuple[sp.Expr, ...]

    def __new__(cls, name: str, floats: Any, exact: Sequence[sp.Expr] = ()) -> "Column":
        column: Column = sp.Atom.__new__(cls)
        column.name, column.exact = name, tuple(exact)
        column.floats = np.ascontiguousarray(floats, dtype=np.float64)
        return column

    def __getnewargs__(self) -> tuple[Any, ...]:
        return self.name, self.floats, self.exact

    @cached_property
    def _digest(self) -> str:
        return blake2b(self.floats.data).hexdigest()

    @cached_property
    def tally(self) -> "tuple[Column, NDArray[np.int64]] | None":
        """For a long column of small counts: its distinct values, and how often each occurs."""
        if self.exact or len(self.floats) < _CHUNK:
            return None
        counts = np.zeros(_CHUNK, np.int64)
        for part in chunks(len(self.floats)):
            chunk = self.floats[part]
            with np.errstate(invalid="ignore"):
                whole = chunk.astype(np.int32)
            if not (whole == chunk).all() or whole.view(np.uint32).max() >= _CHUNK:
                return None
            found = np.bincount(whole)
            counts[: len(found)] += found
        present = np.flatnonzero(counts)
        return Column(self.name, present), counts[present]

    def _hashable_content(self) -> tuple[Any, ...]:
        return self.name, self._digest, *self.exact

    def _sympystr(self, _: Any) -> str:
        return self.name

    def value(self, position: int) -> sp.Expr:
        """The exact value at a position, counted from zero."""
        if self.exact:
            return self.exact[position]
        return sp.Rational(*Decimal(repr(float(self.floats[position]))).as_integer_ratio())

    def take(self, positions: NDArray[np.intp]) -> "Column":
        exact = [self.exact[position] for position in positions] if self.exact else ()
        return Column(self.name, self.floats[positions], exact)

    def where(self, kept: NDArray[np.bool_], other: "Column") -> "Column":
        """This column where `kept`, and elsewhere the first value of `other`."""
        exact = [v if k else other.value(0) for v, k in zip(self.exact, kept, strict=False)]
        return Column(self.name, np.where(kept, self.floats, other.floats[0]), exact)


class Entry(sp.Function):  # type: ignore[misc]
    """Entry(column, i) is the number in row i, counted from one."""

    is_commutative = True
    is_real = True

    @classmethod
    def eval(cls, column: Column, row: sp.Expr) -> sp.Expr | None:
        return column.value(int(row) - 1) if row.is_Integer else None

    def _eval_is_positive(self) -> bool | None:
        return bool((self.args[0].floats > 0).all()) or None

    def _eval_is_nonnegative(self) -> bool | None:
        return bool((self.args[0].floats >= 0).all()) or None

    def _eval_evalf(self, prec: int) -> None:
        return None

    def _eval_derivative(self, symbol: sp.Symbol) -> sp.Expr:
        return sp.S.Zero

    def _sympystr(self, printer: Any) -> str:
        return f"{self.args[0].name}[{printer.doprint(self.args[1])}]"


@dataclass(frozen=True)
class Rows:
    """Columns of one length, each standing for a symbol."""

    columns: tuple[tuple[sp.Symbol, Column], ...]

    def __len__(self) -> int:
        return len(self.columns[0][1].floats)

    @property
    def symbols(self) -> tuple[sp.Symbol, ...]:
        return tuple(symbol for symbol, _ in self.columns)

    @property
    def limits(self) -> sp.Tuple:
        return sp.Tuple(ROW, 1, len(self))

    def indexed(self, expr: sp.Basic) -> sp.Basic:
        """`expr` for row i."""
        return expr.xreplace({symbol: Entry(column, ROW) for symbol, column in self.columns})

    def total(self, expr: sp.Expr) -> sp.Expr:
        """The sum of `expr` over the rows."""
        if not expr.has(*self.symbols):
            return len(self) * expr
        return sp.Sum(self.indexed(expr), self.limits)


def is_row_sum(expr: sp.Basic) -> bool:
    return isinstance(expr, sp.Sum) and expr.variables == [ROW]


def each_row(expr: sp.Basic, limits: sp.Tuple) -> Iterator[sp.Basic]:
    """`expr` with the exact values of each row in turn."""
    for row in range(int(limits[1]), int(limits[2]) + 1):
        checkpoint()
        yield expr.xreplace({ROW: sp.Integer(row)})


class Gram(sp.Expr):  # type: ignore[misc]
    """Gram(terms, limits) is det(XᵀWX): the determinant of Σ_rows Σ_terms weight · v vᵀ.

    Each term is Tuple(weight, Tuple(*v)) with a nonnegative weight. Keeping the weights apart
    lets the determinant be evaluated and bounded without cancellation.
    """

    is_commutative = True
    is_nonnegative = True

    @property
    def free_symbols(self) -> set[sp.Symbol]:
        return set(self.args[0].free_symbols - {ROW})

    @property
    def order(self) -> int:
        return len(self.args[0][0][1])

    def as_matrix(self) -> sp.ImmutableMatrix:
        terms, limits = self.args

        def entry(j: int, k: int) -> sp.Expr:
            return sp.Sum(sp.Add(*(weight * v[j] * v[k] for weight, v in terms)), limits)

        return sp.ImmutableMatrix(self.order, self.order, entry)

    def written_out(self) -> sp.Expr:
        """By Cauchy-Binet, a sum of nonnegative terms: one for each choice of `order` vectors."""
        weights: dict[sp.Tuple, sp.Expr] = {}
        for terms in each_row(*self.args):
            for weight, vector in terms:
                weights[vector] = weights.get(vector, sp.S.Zero) + weight
        total = []
        for chosen in combinations(weights, self.order):
            checkpoint()
            minor = sp.Matrix([list(vector) for vector in chosen]).det(method="berkowitz")
            total.append(minor**2 * sp.Mul(*(weights[vector] for vector in chosen)))
        return sp.Add(*total)


def written_out(expr: sp.Expr) -> sp.Expr:
    """`expr` with its sums over rows as plain sums. Only for few rows."""
    expr = expr.replace(lambda e: isinstance(e, Gram), Gram.written_out)
    return expr.replace(is_row_sum, lambda e: sp.Add(*each_row(e.function, e.limits[0])))
