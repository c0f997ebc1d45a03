"""An integral or sum in one variable, and its closed value."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import count
from typing import Any, TypeAlias

import sympy as sp

from jeffsym.calculus.algebra import Algebra, Atom, Ratio
from jeffsym.calculus.algebra.elementary import exp, log_of_product
from jeffsym.calculus.algebra.ratio import Bounds
from jeffsym.steps import Step

Note: TypeAlias = Callable[[], Step]
"""A step that is written out only when someone reads it."""


@dataclass(frozen=True)
class Problem:
    """∫ g exp(weight) dx for each integrand g, over the bounds of x. Or the sum over whole x."""

    x: Atom
    weight: Ratio
    integrands: tuple[Ratio, ...]
    discrete: bool = False
    depth: int = 0

    @property
    def algebra(self) -> Algebra:
        return self.weight.algebra

    @property
    def symbol(self) -> sp.Symbol:
        return self.x.expr

    @property
    def low(self) -> Ratio | None:
        return self.x.bounds.low if self.x.bounds else None

    @property
    def high(self) -> Ratio | None:
        return self.x.bounds.high if self.x.bounds else None

    @property
    def limits(self) -> tuple[sp.Symbol, sp.Expr, sp.Expr]:
        low = -sp.oo if self.low is None else self.algebra.express(self.low)
        return self.symbol, low, sp.oo if self.high is None else self.algebra.express(self.high)

    def spans(self, low: Any, high: Any) -> bool:
        ends = ((self.low, low), (self.high, high))
        return all(a is b if a is None or b is None else a == b for a, b in ends)

    @property
    def free_name(self) -> str:
        """A letter that is not declared, and differs with the depth."""
        taken = self.algebra.region.by_name
        letters = (f"{letter}{k or ''}" for k in count() for letter in "uvwzts")
        free = (letter for letter in letters if letter not in taken)
        return next(letter for k, letter in enumerate(free) if k == self.depth)

    def fresh(self, low: Any, high: Any, name: str = "") -> Atom:
        """A new variable on this range."""
        algebra, name = self.algebra, name or self.free_name
        ends = (None if end is None else algebra.coerce(end) for end in (low, high))
        bounds = Bounds(next(ends), next(ends), (self.discrete, self.discrete))
        facts = {"integer" if self.discrete else "real": True}
        return algebra.variable(sp.Dummy(name, **facts), bounds)

    def inner_atoms(self, *ratios: Ratio) -> Iterator[Atom]:
        """Every atom that holds x, at any depth, outermost first."""
        for ratio in ratios:
            for atom in ratio.atoms_in(self.x.symbols):
                if atom is not self.x:
                    yield atom
                    if not atom.base:
                        yield from self.inner_atoms(*atom.args)
                    else:
                        yield from self.inner_atoms(*atom.base.args, atom.args[0] / atom.base.value)


def split_free(ratio: Ratio, symbols: Iterable[sp.Symbol]) -> tuple[Ratio, Ratio]:
    """The terms that are free of `symbols`, and the others."""
    atoms = ratio.atoms_in(symbols)
    below = ratio.denominator.atoms_in(symbols)
    if not below:
        free = ratio.at(dict.fromkeys(atoms, ratio.algebra.zero))
        return free, ratio - free
    # The bottom may be a power of some atoms, times something free of them.
    bottom = ratio.denominator.collect(below)
    if len(bottom) > 1:
        return ratio.algebra.zero, ratio
    ((monomial, scale),) = bottom.items()
    free = ratio.numerator.collect(atoms).get(monomial, ratio.algebra.zero) / scale
    return free, ratio - free


def positive_part(ratio: Ratio) -> tuple[Ratio, Ratio]:
    """ratio = exp(logarithm) · rest, with every factor of known sign in the logarithm."""
    algebra = ratio.algebra
    if ratio.number is not None:
        return algebra.zero, ratio
    signed = ((algebra.weak_sign(f) * f, power) for f, power in ratio.factored()[1])
    positive = [(factor, power) for factor, power in signed if factor]
    logarithm = log_of_product(positive) if positive else algebra.zero
    return logarithm, ratio / algebra.product(positive)


@dataclass(frozen=True)
class Value:
    """factor · exp(scale), which holds where every condition is positive."""

    factor: Ratio
    scale: Ratio
    conditions: tuple[Ratio, ...] = ()
    notes: tuple[Note, ...] = ()
    statistics: tuple[tuple[Ratio, "Value"], ...] = ()
    """The simpler integrands, with their values, of which this one is a combination."""

    def on_scale(self, scale: Ratio) -> Ratio:
        if not self.factor or self.scale == scale:
            return self.factor
        return self.factor * exp(self.scale - scale)

    def scaled(self, by: Ratio, *notes: Note) -> "Value":
        return replace(self, scale=self.scale + by, notes=(*notes, *self.notes))


def added(values: list[Value]) -> Value:
    scale = next((value.scale for value in values if value.factor), values[0].scale)
    conditions = tuple(dict.fromkeys(c for value in values for c in value.conditions))
    return Value(
        scale.algebra.total(value.on_scale(scale) for value in values),
        scale,
        conditions,
        tuple(dict.fromkeys(note for value in values for note in value.notes)),
    )
