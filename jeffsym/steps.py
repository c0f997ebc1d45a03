"""Derivation steps. Rules record them as they compute; every output format only reads them."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

import sympy as sp
from sympy.core.symbol import Str

Relation = Literal["=", "∝", "~", "≈", "<", "≤", ">", "≥", "∈"]


class Notation(sp.Expr):  # type: ignore[misc]
    """A piece of a displayed formula. It is never computed with."""

    is_commutative = True
    is_number = False


class Label(Notation):
    """A named quantity such as I(p) or π_J(σ). Names spell Greek letters out, as symbols do."""

    def __new__(cls, name: str | Str, subscript: str | Str = "", *variables: sp.Expr) -> "Label":
        label: Label = sp.Expr.__new__(cls, Str(str(name)), Str(str(subscript)), *variables)
        return label


class Expected(Notation):
    """E[argument]."""


class Partial(Notation):
    """The derivative of the first argument in the others, left unevaluated."""


@dataclass(frozen=True)
class Equation:
    """A displayed chain: sides[0] = sides[1] = ..., or a lone formula."""

    sides: tuple[Any, ...]
    relation: Relation = "="


@dataclass(frozen=True)
class Table:
    """Rows of cells. A cell is text, a number, an expression or a tuple of those."""

    header: tuple[Any, ...]
    rows: tuple[tuple[Any, ...], ...]


@dataclass(frozen=True)
class Step:
    """A sentence, what it displays, and the finer steps that only a full derivation shows.

    `text` is jeffsym's own wording, with `{0}`, `{1}`, ... for `values`. A value is an expression,
    a condition, a region, an `Equation`, a tuple of those (listed with commas) or a string.
    Users' words go in `values`, never in `text`, so that they stay text in every format.
    """

    rule: str
    text: str
    values: tuple[Any, ...] = ()
    displays: tuple[Equation | Table, ...] = ()
    substeps: tuple["Step", ...] = ()


def equation(*sides: Any, relation: Relation = "=") -> Equation:
    return Equation(sides, relation)


def step(
    rule: str,
    text: str,
    *values: Any,
    show: Iterable[Equation | Table] = (),
    substeps: Iterable[Step] = (),
) -> Step:
    return Step(rule, text, values, tuple(show), tuple(substeps))
