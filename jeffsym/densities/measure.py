"""What a density is, as plain data. `Density` is its face; the algorithms read this."""

from dataclasses import dataclass, field
from typing import Literal

import sympy as sp

from jeffsym.calculus.region import Region
from jeffsym.information.likelihood import Likelihood

Pairs = tuple[tuple[sp.Symbol, sp.Expr], ...]


@dataclass(frozen=True)
class Measure:
    """constant × kernel on `params`, for each value of `constants`."""

    kernel: sp.Expr
    params: Region
    constants: Region = field(default_factory=Region)
    constant: sp.Expr = sp.S.One
    role: Literal["density", "prior", "posterior"] = "density"
    known: Pairs = ()
    """Parameters held known, with their values, or with themselves where they are constants."""
    replaced: Pairs = ()
    """Parameters that a change of variable removed, in terms of the present ones."""
    statistics: Pairs = ()
    """For a sample without data: the constants that stand for sums over it, with those sums."""
    states: tuple[tuple[tuple[sp.Expr, ...], sp.Expr], ...] = ()
    """For a finite measure: each point, in the order of `params`, with its weight."""
    prior: "Measure | None" = None
    """For a posterior: its prior, so that `kernel / prior.kernel` is the likelihood."""
    likelihood_bounded: bool = False
    """For a posterior: the likelihood is a probability, and so at most one."""
    assumed_proper: bool = False
    assumed_moments: bool = False
    """A mean that is proved neither finite nor infinite is taken to be finite."""
    is_jeffreys: bool = False
    """constant × kernel is √det I."""
    source: tuple[sp.Expr, Region, Likelihood] | None = None
    """For a Jeffreys prior: its kernel and region as derived, and the model that they come from."""
    diagonal: Pairs = ()
    """For a Jeffreys prior: each parameter as first declared, with its own information."""

    @property
    def region(self) -> Region:
        return self.constants + self.params

    @property
    def names(self) -> dict[str, sp.Expr]:
        """What each name stands for, those of known and replaced parameters included."""
        known = {symbol: value for symbol, value in self.known if symbol not in self.region}
        former = {
            symbol.name: value.xreplace(known) for symbol, value in self.known + self.replaced
        }
        return former | self.region.by_name
