"""The values that a step can hold, and the ways through them."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from numbers import Rational, Real
from typing import Any

import sympy as sp
from sympy.core.symbol import Str

from jeffsym.calculus.region import Domain, Region
from jeffsym.calculus.rows import ROW, Column
from jeffsym.steps import Equation, Label, Step, Table

GIVEN = Str("|")
"""Among the arguments of a `Label` or `Expected`, the bar of π(θ | y)."""


def normalized(value: Any) -> Any:
    """Text, a SymPy object, an equation, a domain, a mapping or a tuple."""
    if isinstance(value, Str):
        return str(value)
    if isinstance(value, (sp.Basic, sp.MatrixBase, str, Equation, Domain, Mapping, tuple)):
        return value
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, Rational):
        return sp.Rational(int(value.numerator), int(value.denominator))
    if isinstance(value, Real):
        return sp.Float(float(value))
    if isinstance(value, list):
        return tuple(value)
    if hasattr(value, "keywords") and hasattr(value, "arguments"):
        named = zip(value.keywords, value.arguments, strict=False)
        keyed = [sp.Tuple(Str(keyword), argument) for keyword, argument in named]
        return Label(value.name, "", *(keyed or value.arguments))
    return "" if value is None else str(value)


def expressions(value: Any) -> Iterator[sp.Basic]:
    """Every SymPy object in a value, a display or a step."""
    match value:
        case Step():
            inner: Any = (value.values, value.displays, value.substeps)
        case Table():
            inner = (value.header, value.rows)
        case Equation():
            inner = value.sides
        case Domain():
            inner = (value.low, value.high)
        case Region() | Mapping():
            inner = value.items()
        case tuple() | list() | sp.MatrixBase():
            inner = value
        case _:
            inner = ()
            if isinstance(plain := normalized(value), sp.Basic):
                yield plain
    for item in inner:
        yield from expressions(item)


def renamed(each: Step, names: Mapping[sp.Expr, sp.Expr]) -> Step:
    """The step, with these whole formulas shown by their names."""

    def shown(value: Any) -> Any:
        if isinstance(value, Equation):
            return replace(value, sides=tuple(map(shown, value.sides)))
        return names.get(value, value) if isinstance(value, sp.Expr) else value

    values, displays = (tuple(map(shown, part)) for part in (each.values, each.displays))
    return replace(each, values=values, displays=displays)


def symbols_in(value: Any) -> set[sp.Symbol]:
    atoms = set()
    for expr in set(expressions(value)):
        # An index that is spelled as the row index is no name that the row index must avoid.
        indices = {index for series in expr.atoms(sp.Sum) for index in series.variables} - {ROW}
        atoms |= expr.atoms(sp.Symbol, Column) - {i for i in indices if i.name == ROW.name}
    return {atom if atom.is_Symbol else sp.Symbol(atom.name) for atom in atoms}
