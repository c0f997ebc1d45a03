"""Taking a kernel apart: its independent blocks, and the variables that integrate out."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import sympy as sp

from jeffsym.calculus.constants import abbreviated
from jeffsym.calculus.integration import Integrated, integrate
from jeffsym.calculus.maps.regions import nested_order, reordered
from jeffsym.calculus.region import Region
from jeffsym.calculus.signs import is_nonnegative, sign
from jeffsym.errors import OutOfTimeError
from jeffsym.steps import Step
from jeffsym.timing import timed

CLOSED_FORM_SHARE = 0.05
"""Of the time budget, for each search for a closed form that quadrature could stand in for."""


@dataclass(frozen=True)
class Block:
    """A kernel on `over`, for each point of `given`."""

    kernel: sp.Expr
    over: Region
    given: Region

    @property
    def region(self) -> Region:
        return self.given + self.over

    @property
    def unknowns(self) -> list[sp.Symbol]:
        """The constants without whose values there is no number."""
        used = self.kernel.free_symbols.union(*(d.free_symbols for d in self.over.values()))
        return [symbol for symbol in self.given if symbol in used]

    @cached_property
    def abbreviated(self) -> tuple["Block", dict[sp.Symbol, sp.Expr]]:
        """The block with symbols for its long numbers, and their values."""
        kernel, given, values = abbreviated(self.kernel)
        return Block(kernel, self.over, given + self.given), values

    @cached_property
    def is_tangled(self) -> bool:
        """Whether to leave it to numerical methods at once.

        So it is with more divisors or mixtures that tie variables together, or more exponentials
        inside an exponent, than substitutions could remove.
        """
        variables, parts = set(self.over), set()
        for base, exponent in (factor.as_base_exp() for factor in sp.Mul.make_args(self.kernel)):
            is_hard = base.is_Add and (exponent.is_negative or base.has(sp.exp))
            if is_hard and len(base.free_symbols & variables) > 1:
                parts.add(base)
            inner = exponent.atoms(sp.exp, sp.Pow)
            parts |= {power for power in inner if power.exp.free_symbols & variables}
        return len(parts) > len(variables) + 1 and not self.unknowns

    def independent(self) -> list["Block"]:
        """The smallest blocks whose product this is, but for a constant."""
        factors = [(f, f.free_symbols & set(self.over)) for f in _factors(self.kernel, self.region)]
        groups = [{x} | (domain.free_symbols & set(self.over)) for x, domain in self.over.items()]
        merged: list[set[sp.Symbol]] = []
        for group in groups + [symbols for _, symbols in factors if symbols]:
            touched = [other for other in merged if other & group]
            merged = [other for other in merged if not other & group] + [group.union(*touched)]
        if len(merged) == 1:
            return [self]
        merged.sort(key=lambda group: min(map(self.over.symbols.index, group)))
        return [
            Block(
                sp.Mul(*(f for f, used in factors if used & group)),
                self.over.only(group),
                self.given,
            )
            for group in merged
        ]

    @property
    def free_factor(self) -> sp.Expr:
        """The constant that `independent` leaves out."""
        if len(self.independent()) == 1:
            return sp.S.One
        return sp.Mul(
            *(f for f in _factors(self.kernel, self.region) if f.free_symbols.isdisjoint(self.over))
        )

    def closed_integral(self, over: Region | None = None) -> Integrated | None:
        """Over the innermost variables or all of them, if one formula holds throughout."""
        over = self.over if over is None else over
        short, values = self.abbreviated
        with suppress(OutOfTimeError), timed(CLOSED_FORM_SHARE):
            found = integrate(short.kernel, over, short.region.without(over))
            if found and _holds_nearly_everywhere(found.condition, short, over):
                value = found.value.xreplace(values)
                return replace(found, value=value, steps=() if values else found.steps)
        return None

    def with_first(self, symbols: Collection[sp.Symbol]) -> "Block | None":
        """The same block with these variables outermost."""
        order = sorted(self.over, key=lambda x: x not in symbols)
        if nested_order(self.over, order) == order:
            return Block(self.kernel, Region((x, self.over[x]) for x in order), self.given)
        over = reordered(self.over, order, self.given)
        return None if over is None else Block(self.kernel, over, self.given)

    def reduced(self, kept: Collection[sp.Symbol], most: int) -> tuple["Block", tuple[Step, ...]]:
        """With others integrated out in closed form, until at most `most` variables are left."""
        block, steps = self, tuple[Step, ...]()
        if len(block.over) > most:
            block = self.with_first(kept) or self
        while len(block.over) > most:
            needed = set(kept).union(*(domain.free_symbols for domain in block.over.values()))
            loose = [x for x in reversed(block.over.symbols) if x not in needed]
            # A scale goes last, since the locations are normal only while it is there.
            loose.sort(key=lambda x: block.over[x].low != -sp.oo)
            for x in loose:
                if found := block.closed_integral(block.over.only([x])):
                    block = Block(found.value, block.over.without([x]), block.given)
                    steps += found.steps
                    break
            else:
                break
        return block, steps


def _holds_nearly_everywhere(condition: sp.Basic, block: Block, inner: Region) -> bool:
    """But for single values of the outer variables, which carry no mass."""
    outer = [x for x, domain in block.over.without(inner).items() if not domain.discrete]

    def holds(part: sp.Basic) -> bool:
        if not isinstance(part, sp.Lt | sp.Gt):
            return bool(part == sp.true)
        gap = sp.expand(part.gts - part.lts)
        for x in outer:
            if (poly := gap.as_poly(x)) is not None and poly.degree() == 2:
                a, b, c = poly.all_coeffs()
                least = sp.expand(4 * a * c - b**2)
                return sign(a, block.region) == 1 and is_nonnegative(least, block.region)
        return False

    return all(map(holds, sp.And.make_args(condition)))


def product(blocks: Collection[Block], whole: Block) -> Block:
    over = whole.over.only(x for block in blocks for x in block.over)
    return Block(sp.Mul(*(block.kernel for block in blocks)), over, whole.given)


def _factors(expr: sp.Expr, region: Region) -> Iterator[sp.Expr]:
    for factor in sp.Mul.make_args(expr):
        base, exponent = factor.as_base_exp()
        if isinstance(factor, sp.exp):
            yield from map(sp.exp, sp.Add.make_args(exponent))
        elif base.is_Mul and all(is_nonnegative(part, region) for part in base.args):
            yield from (part**exponent for part in base.args)
        else:
            yield factor
