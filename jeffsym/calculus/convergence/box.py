"""Holding some variables in a box so small that ball arithmetic tells the signs there."""

import sympy as sp

from jeffsym.calculus.cases import Hidden
from jeffsym.calculus.region import Domain, Region
from jeffsym.steps import Step, equation, step

WIDTH = sp.Rational(1, 10**6)


class Box:
    """The variables of `region`, whose ends must be numbers, near a point of no special kind."""

    def __init__(self, region: Region, scale: sp.Expr = sp.S.One) -> None:
        """A small `scale` moves the box toward the low ends."""
        shares = (scale * sp.Rational(43 + 17 * k % 40, 100) for k in range(len(region)))
        self.corner = {
            x: d.along(share) for (x, d), share in zip(region.items(), shares, strict=True)
        }
        self.held = {x: Hidden(x.name, **x.assumptions0) for x in region}
        self.names = {hidden: x for x, hidden in self.held.items()}
        self.region = Region(
            (self.held[x], Domain(c, c + WIDTH * sp.Min(1, region[x].high - c)))
            for x, c in self.corner.items()
        )

    @staticmethod
    def fits(region: Region) -> bool:
        return not any(domain.discrete or domain.free_symbols for domain in region.values())

    def steps(self) -> list[Step]:
        near = tuple(equation(x, value, relation="≈") for x, value in self.corner.items())
        text = "Keep to a small box where {0}: by Tonelli's theorem, infinite mass there is enough."
        return [step("subregion", text, near)] if near else []
