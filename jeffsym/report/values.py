"""The values that a step can hold, and the ways through them."""

from collections.abc import Iterator, Mapping
from numbers import Rational, Real
from typing import Any

import sympy as sp
from sympy.core.symbol import Str

from jeffsym.calculus.region import Domain, Region
from jeffsym.calculus.rows import Column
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


def symbols_in(value: Any) -> set[sp.Symbol]:
    atoms = {atom for expr in expressions(value) for atom in expr.atoms(sp.Symbol, Column)}
    return {atom if atom.is_Symbol else sp.Symbol(atom.name) for atom in atoms}
