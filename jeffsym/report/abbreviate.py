"""Short names for the integrals, repeated parts and matrix entries of a long formula."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import sympy as sp

from jeffsym.calculus.rows import ROW, Entry, Gram, is_row_sum
from jeffsym.report.names import Names
from jeffsym.report.values import expressions
from jeffsym.steps import Equation, Label, Notation, Step, equation, step

_MOST_PER_FORMULA = 5
_SMALLEST = 7
"""A part with fewer nodes is easier to read than to look up."""


class Abbreviations:
    """The abbreviations of one document. Each is defined where it is first used."""

    def __init__(self, names: Names, fits: Callable[[Any], bool]) -> None:
        self._names, self._fits = names, fits
        self._known: dict[sp.Expr, sp.Expr] = {}
        self._information: sp.MatrixBase | None = None
        self._explained: set[Gram] = set()

    def shortened(self, display: Equation) -> tuple[Equation, list[Equation]]:
        """The display, and the definitions that it needs and the reader has not yet seen."""
        definitions: list[Equation] = []
        sides = tuple(self._side(side, display.sides[0], definitions) for side in display.sides)
        return replace(display, sides=sides), definitions

    def _side(self, side: Any, subject: Any, definitions: list[Equation]) -> Any:
        if isinstance(side, sp.MatrixBase):
            side = sp.ImmutableMatrix(side)
        elif not isinstance(side, sp.Expr):
            return side
        for _ in range(_MOST_PER_FORMULA):
            if self._fits(side) or (part := self._best_part(side)) is None:
                break
            if part not in self._known:
                self._known[part] = self._name(part, side)
                definitions.append(equation(self._known[part], part))
            side = side.xreplace({part: self._known[part]})
        if isinstance(side, sp.MatrixBase) and not self._fits(side):
            return self._by_entries(side, subject, definitions)
        return side

    def _best_part(self, whole: sp.Basic) -> sp.Expr | None:
        counts = Counter(part for part in _parts(whole) if part != whole)
        worth = {
            part: size * (count - 1 + _is_named(part) * 10 + (part in self._known))
            for part, count in counts.items()
            if (size := _size(part)) >= _SMALLEST
        }
        best = max(sorted(worth, key=sp.default_sort_key), key=worth.__getitem__, default=None)
        return best if best is not None and worth[best] else None

    def _name(self, part: sp.Expr, whole: sp.Basic) -> sp.Expr:
        """An integral shows all that it depends on; another part only its bound variables."""
        if _is_named(part):
            variables = sorted(part.free_symbols, key=sp.default_sort_key)
            return Label(self._names.fresh("JKM"), "", *variables)
        bound = sorted(part.free_symbols - whole.free_symbols - {ROW}, key=sp.default_sort_key)
        row = self._names.text(ROW) if ROW in part.free_symbols else ""
        return Label(self._names.fresh("ACDFGH"), row, *bound)

    def _by_entries(self, matrix: sp.MatrixBase, subject: Any, definitions: list[Equation]) -> Any:
        # Only the plain information lends its letter, and to one matrix.
        is_information = isinstance(subject, Label) and tuple(map(str, subject.args[:2])) == (
            "I",
            "",
        )
        if is_information and self._information is None:
            self._information = matrix
        letter = "I" if matrix == self._information else self._names.fresh("mabc")
        named: dict[sp.Expr, sp.Expr] = {}
        for (row, column), entry in sorted(matrix.todok().items()):
            if not entry.is_Atom and entry not in named:
                place = f"{row + 1}{',' * (max(matrix.shape) > 9)}{column + 1}"
                named[entry] = Label(letter, place if matrix.cols > 1 else str(row + 1))
                definitions.append(equation(named[entry], entry))
        return matrix.applyfunc(lambda entry: named.get(entry, entry))

    def designs(self, shown: Any) -> list[Step]:
        """What X and W are, for each det(XᵀWX) that appears here for the first time."""
        grams = {gram for expr in expressions(shown) for gram in expr.atoms(Gram)}
        fresh = sorted(grams - self._explained, key=sp.default_sort_key)
        self._explained |= grams
        text = "Observation {0} gives {1} a row, and the diagonal matrix {2} a weight:"
        row = self._names.text(ROW)
        return [
            step("design-matrix", text, ROW, Label("X"), Label("W"), show=[
                display
                for weight, vector in gram.args[0]
                for display in map(equation, (Label("X", row), Label("W", row)), (vector, weight))
            ])
            for gram in fresh
        ]  # fmt: skip


def _is_named(part: sp.Expr) -> bool:
    return isinstance(part, (sp.Integral, sp.Sum)) and not is_row_sum(part)


def _inside(expr: sp.Basic) -> tuple[sp.Basic, ...]:
    if isinstance(expr, sp.MatrixBase):
        return tuple(expr.upper_triangular() if expr.is_square and expr == expr.T else expr)
    if isinstance(expr, (sp.Integral, sp.Sum)):
        return (expr.function,)
    return () if isinstance(expr, (Gram, Entry, sp.Indexed, Notation)) else tuple(expr.args)


def _parts(expr: sp.Basic) -> list[sp.Expr]:
    own = isinstance(expr, (sp.Add, sp.Function, sp.Integral, sp.Sum))
    return [expr] * own + [part for inner in _inside(expr) for part in _parts(inner)]


def _size(expr: sp.Basic) -> int:
    return 1 + sum(map(_size, _inside(expr)))
