"""The order in which arguments are tried: exact and cheap ones first."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import sympy as sp

from jeffsym.calculus.cases import Unknown, unless_open
from jeffsym.calculus.convergence import Convergence
from jeffsym.calculus.convergence.line import converges_on_line
from jeffsym.calculus.convergence.several import (
    comparison,
    corners,
    inner,
    multinomial,
    profiles,
    refutation,
    splitting,
    substitution,
    ties,
)
from jeffsym.calculus.convergence.several.determinants import with_plain_determinants
from jeffsym.calculus.convergence.several.newton import by_newton_polyhedron
from jeffsym.calculus.convergence.several.problem import Move, Outcome, Problem
from jeffsym.calculus.region import Region
from jeffsym.errors import OutOfTimeError
from jeffsym.steps import step
from jeffsym.timing import checkpoint

MOST_NODES = 14_000
"""The total size of the kernels that one search may look at."""

FINAL: tuple[Move, ...] = (
    splitting.by_blocks,
    splitting.by_values,
    splitting.by_corners_of_the_region,
)
"""Moves that leave nothing for the others to add."""

MOVES: tuple[Move, ...] = (
    inner.by_inner_integral,
    comparison.by_least_exponent,
    comparison.by_complete_gammas,
    ties.by_ties,
    multinomial.by_stirling,
    by_newton_polyhedron,
    refutation.by_scale_symmetry,
    comparison.by_tangent,
    substitution.by_standardizing,
    comparison.by_bounded_factors,
    splitting.by_resolving_kinks,
    refutation.by_slices,
    splitting.by_terms,
    substitution.by_straightening,
    substitution.by_ratio,
    substitution.by_powers,
    substitution.by_logarithms,
    profiles.by_profiles,
    substitution.by_half_angles,
    comparison.by_integral_test,
    splitting.by_cutting,
    corners.by_blowing_up,
    refutation.by_thin_slices,
    splitting.by_writing_out,
)


class Search:
    """One depth-first search for an argument, of bounded size."""

    def __init__(self) -> None:
        self._known: dict[tuple[sp.Expr, Region, sp.Basic], Outcome] = {}
        self._spent = 0

    def settle(self, problem: Problem, limit: float = MOST_NODES) -> Outcome:
        key = problem.kernel, problem.over, problem.case.condition()
        if key not in self._known:
            if self._spent >= limit and len(problem.over) > 1:
                return Outcome()
            self._spent += 20 + sum(1 for _ in sp.preorder_traversal(problem.kernel))
            self._known[key] = Outcome()
            self._known[key] = self._argued(with_plain_determinants(problem), limit)
        return self._known[key]

    def _argued(self, problem: Problem, limit: float) -> Outcome:
        if problem.kernel.has(sp.zoo, sp.nan):
            raise Unknown("The kernel has no finite value.")
        if problem.product.vanishes(problem.case):
            return Outcome.exactly(sp.true, step("zero", "The kernel is zero here."))
        if not problem.over:
            return Outcome.exactly(sp.true)
        if len(problem.over) == 1:
            found = converges_on_line(problem.kernel, problem.over, problem.case)
            return Outcome(found.finite_when, sp.Not(found.infinite_when), found.steps)
        known, notes = Outcome(), Outcome().steps
        try:
            checkpoint()
            for outcome in self._outcomes(problem, limit):
                if outcome.is_open:
                    notes = notes or outcome.steps
                    continue
                known = outcome if outcome.is_decided(problem.case) else _joined(known, outcome)
                if known.is_decided(problem.case):
                    return replace(known, necessary=known.sufficient)
        except OutOfTimeError as error:
            return replace(known, steps=Convergence.out_of_time(error, known.steps or notes).steps)
        steps = known.steps or notes
        if not steps or steps[-1].rule != "unsettled":
            text = "No inner integral, change of variables or comparison settles the mass in {0}."
            steps += (step("unsettled", text, problem.over.symbols),)
        return replace(known, steps=steps)

    def _outcomes(self, problem: Problem, limit: float) -> Iterator[Outcome]:
        for move in FINAL:
            for outcome in move(problem, partial(self.settle, limit=limit)):
                yield outcome
                return
        for move in MOVES:
            # No move may use up what the later ones need.
            with unless_open():
                yield from move(problem, partial(self.settle, limit=(self._spent + 2 * limit) / 3))


def _joined(known: Outcome, new: Outcome) -> Outcome:
    sufficient, necessary = known.sufficient | new.sufficient, known.necessary & new.necessary
    if (sufficient, necessary) == (known.sufficient, known.necessary):
        return known
    return Outcome(sufficient, necessary, known.steps + new.steps)
