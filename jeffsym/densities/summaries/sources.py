"""Which numerical method serves a summary, and on how few variables."""

from collections.abc import Callable, Sequence
from functools import cached_property

import sympy as sp
from flint import arb

from jeffsym.calculus.arrays import Array
from jeffsym.calculus.quadrature.distribution import ACCEPTED, USUAL, Goal, Law, Levels
from jeffsym.densities.blocks import Block
from jeffsym.densities.numbers import (
    MOST_VARIABLES,
    distribution_of,
    is_accurate,
    require_numbers,
)


class Sources:
    """For one proper block. `is_closed` says whether its mass has a closed form."""

    def __init__(self, block: Block, is_closed: Callable[[], bool]) -> None:
        self.block, self.is_closed = block, is_closed
        self._blocks: dict[frozenset[sp.Symbol], Block] = {}
        self._laws: dict[tuple[Block, frozenset[sp.Symbol] | None], Law] = {}

    def law(self, expr: sp.Basic, wanted: str) -> Law:
        """One that holds the variables of `expr`."""
        kept = frozenset(expr.free_symbols & set(self.block.over))
        require_numbers({*self.block.unknowns, *(expr.free_symbols - kept)}, wanted)
        if self._betas is None:
            return self._quadrature(kept, wanted)
        return _Either(self._betas, lambda: self._quadrature(kept, wanted))

    def marginal(self, expr: sp.Basic) -> Block:
        """The block in which to look for a closed probability of a condition on `expr`."""
        kept = frozenset(expr.free_symbols & set(self.block.over))
        return self._reduced(kept) if (len(kept), len(self.block.over)) == (1, 2) else self.block

    def _reduced(self, kept: frozenset[sp.Symbol]) -> Block:
        if kept not in self._blocks:
            self._blocks[kept] = self._smallest(set(kept))
        return self._blocks[kept]

    @cached_property
    def _betas(self) -> Law | None:
        if len(self.block.over) < MOST_VARIABLES:
            return None
        from jeffsym.calculus.betas import beta_distribution

        return beta_distribution(self.block.kernel, self.block.over)

    def _quadrature(self, kept: frozenset[sp.Symbol], wanted: str) -> Law:
        block = self._reduced(kept)
        key = (block, kept if len(block.over) > MOST_VARIABLES else None)
        if key not in self._laws:
            self._laws[key] = distribution_of(block, set(kept), wanted)
        return self._laws[key]

    def _smallest(self, kept: set[sp.Symbol]) -> Block:
        """With the other variables integrated out, where that is likely to pay."""
        block = self.block
        if len(kept) == len(block.over) or block.is_tangled:
            return block
        whole = {x for x, domain in block.over.items() if domain.discrete}
        if not whole and not self.is_closed():
            if len(block.over) < MOST_VARIABLES:
                return block
            # Over a bounded range, a closed form tends to be a long sum.
            kept |= {x for x, domain in block.over.items() if domain.bounded}
        smaller, _ = block.reduced(kept | whole, len(kept | whole))
        # A third variable multiplies the nodes by hundreds, which a much longer kernel repays.
        room = 2 if len(block.over) < MOST_VARIABLES else 10
        is_short = sp.count_ops(smaller.kernel) <= room * sp.count_ops(block.kernel) + 10
        return smaller if is_short or len(block.over) > MOST_VARIABLES else block


class _Either:
    """A quick method, and a general one for what that does not reach."""

    def __init__(self, quick: Law, general: Callable[[], Law]) -> None:
        self.quick, self.general, self.region = quick, general, quick.region
        self._failed: set[sp.Basic] = set()

    def _best(self, subject: sp.Basic, ask: Callable[[Law], arb], scale: float) -> arb:
        if subject not in self._failed:
            value = ask(self.quick)
            if is_accurate(value) or (value.is_finite() and value.rad() < ACCEPTED * scale):
                return value
            self._failed.add(subject)
        return ask(self.general())

    def mean(self, function: sp.Expr, effort: int = 0) -> arb:
        return self._best(function, lambda law: law.mean(function, effort), 0)

    def probability(self, condition: sp.Basic, point: Levels, goal: Goal = USUAL) -> arb:
        return self._best(
            condition,
            lambda law: law.probability(condition, point, goal),
            0 if goal.relative else goal.expected,
        )

    def sample(self, exprs: Sequence[sp.Expr]) -> tuple[Array, Array]:
        return self.quick.sample(exprs)
