"""What a named distribution declares. Everything is a function, so importing builds nothing."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import sympy as sp

from jeffsym.calculus.region import Domain

COUNT = Domain.integers(sp.S.Zero, sp.oo)
COUNTING = Domain.integers(sp.S.One, sp.oo)
INTEGER = Domain.integers(-sp.oo, sp.oo)


class Vector(NamedTuple):
    """An argument that is a list of values, each in `entries`."""

    entries: Domain
    adds_to_one: bool = False


class Matrix(NamedTuple):
    """An argument that is a symmetric, positive definite matrix."""


Arguments = Mapping[str, Domain | Vector | Matrix]


class Form(NamedTuple):
    """A parameterization: its arguments, and how they give the family's own."""

    arguments: Arguments
    convert: Callable[..., tuple[Any, ...]] = lambda *arguments: arguments


@dataclass(frozen=True)
class Family:
    """Each callable takes the arguments in their order, after the outcome where it needs one."""

    name: str
    arguments: Arguments
    support: Domain | Callable[..., Any]
    log_density: Callable[..., sp.Expr]
    scipy: Callable[..., tuple[Any, ...]] | None = None
    """The name in scipy.stats, then that distribution's positional arguments."""
    forms: tuple[Form, ...] = ()
    """The other parameterizations."""
    aliases: tuple[str, ...] = ()
    positive: Callable[..., tuple[sp.Expr, ...]] = lambda *_: ()
    """What must be positive beyond each argument's own range."""
    total: Callable[..., sp.Expr] | None = None
    """For a vector of outcomes with a fixed sum: that sum."""
    joint: bool = False
    """The outcome is a list, and `support` takes it and gives a domain for each entry."""

    @property
    def all_forms(self) -> tuple[Form, ...]:
        return (Form(self.arguments), *self.forms)

    def domain(self, *arguments: Any) -> Any:
        return self.support if isinstance(self.support, Domain) else self.support(*arguments)


def log_beta(a: sp.Expr, b: sp.Expr) -> sp.Expr:
    return sp.loggamma(a) + sp.loggamma(b) - sp.loggamma(a + b)
