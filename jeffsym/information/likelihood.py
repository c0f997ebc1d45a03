"""What a model declares, as plain data. Everything above this layer reads a `Likelihood`."""

from dataclasses import dataclass, field
from typing import Literal

import sympy as sp

from jeffsym.calculus.region import Point, Region
from jeffsym.calculus.rows import Rows
from jeffsym.steps import Step

Pairs = tuple[tuple[sp.Symbol, sp.Expr], ...]


@dataclass(frozen=True)
class Censoring:
    """An outcome that is only known to lie in (low, high), with its probability."""

    side: Literal["left", "right", "interval"]
    low: sp.Expr
    high: sp.Expr
    probability: sp.Expr

    def subs(self, point: Point) -> "Censoring":
        parts = (part.xreplace(point) for part in (self.low, self.high, self.probability))
        return Censoring(self.side, *parts)


@dataclass(frozen=True)
class Likelihood:
    """The log-likelihood of one row, and how rows make a sample.

    `data` is the support of what is seen exactly; with `censored`, its mass and theirs add to one.
    A cell model has `groups` of (count, probability), and `loglik` is Σ count · log probability.
    Its information is that of one observation in each group, and its `data` are free counts.
    """

    loglik: sp.Expr
    data: Region
    params: Region
    constants: Region = field(default_factory=Region)
    size: sp.Expr = sp.S.One
    """How many independent, identical rows the sample has; a symbol here is in `constants`."""
    design: Rows | None = None
    """The values of those constants that differ between independent rows."""
    groups: tuple[Pairs, ...] = ()
    group_sizes: tuple[sp.Expr, ...] = ()
    """How many observations each group has, where that is not one."""
    censored: tuple[Censoring, ...] = ()
    known: Pairs = ()
    """Former parameters: with the value put in for them, or with themselves, now in `constants`."""
    replaced: Pairs = ()
    """Parameters that a reparameterization removed, in terms of the present ones."""
    implied: Pairs = ()
    """Data that the others determine, such as the last count of a multinomial."""
    normalized: bool = False
    """`loglik` is known to be a whole log density, real on the region: it is a named family's."""
    steps: tuple[Step, ...] = ()
    """How the declaration led to this log-likelihood."""

    @property
    def given(self) -> Region:
        """All that is fixed while the data vary."""
        return self.constants + self.params

    @property
    def region(self) -> Region:
        return self.constants + self.params + self.data
