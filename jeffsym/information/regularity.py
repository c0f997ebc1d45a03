"""Where a model has a Fisher information.

The risk is at points that move with the parameters: edges of the support, and changes of branch.
The density must be continuous there, and its root must have a square-integrable derivative.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import sympy as sp

from jeffsym.calculus.algebra import Algebra, Ratio
from jeffsym.calculus.algebra.elementary import summands
from jeffsym.calculus.integration.iterated import problem_in
from jeffsym.calculus.integration.pieces import UnsplitError, breakpoints, switches
from jeffsym.calculus.integration.problem import Problem
from jeffsym.calculus.region import POSITIVE, Domain, Region
from jeffsym.errors import NonRegularError, UndecidedError
from jeffsym.information.blocks import Blocks, Part
from jeffsym.information.likelihood import Likelihood
from jeffsym.information.probes import Probes
from jeffsym.notation.names import listed
from jeffsym.report.text import plain
from jeffsym.steps import Step, equation, step


@dataclass(frozen=True)
class Regularity:
    condition: sp.Basic = sp.true
    kinked: bool = False
    """The score jumps at a moving point, so the second derivative misses a part."""
    steps: tuple[Step, ...] = ()


def regularity(model: Blocks) -> Regularity:
    likelihood = model.likelihood
    for param, domain in likelihood.params.items():
        if domain.discrete:
            raise NonRegularError(f"{param} is discrete, so the model has no derivative in it.")
    found = [
        each for part in model.parts for x in part.symbols for each in _risks(likelihood, part, x)
    ]
    if not found:
        return Regularity()
    steps = tuple(each for risk in found for each in risk.steps)
    return Regularity(sp.And(*(r.condition for r in found)), any(r.kinked for r in found), steps)


def _risks(likelihood: Likelihood, part: Part, x: sp.Symbol) -> Iterator[Regularity]:
    algebra, params = part.weight.algebra, set(likelihood.params)
    problem = problem_in(x, part.weight)
    edges = [
        (end, side)
        for end, side in ((problem.low, 1), (problem.high, -1))
        if end and end.symbols & params
    ]
    branching = any(s.symbols & params and x in s.symbols for s in switches(problem))
    if not edges and not branching:
        return
    later = set(part.symbols[part.symbols.index(x) + 1 :])
    own = algebra.total(t for t in summands(part.weight) if x in t.symbols)
    if own.symbols & later:
        if edges or any(
            s.symbols & params and x in s.symbols and not s.symbols & later
            for s in switches(problem)
        ):
            raise UndecidedError(
                f"Could not show regularity: {x} has a moving edge or kink, and later data "
                "depend on it."
            )
        return
    try:
        cuts = breakpoints(problem)
    except UnsplitError:
        if branching:
            raise
        cuts = []
    place = _Place(likelihood, problem, cuts)
    for end, side in edges:
        yield place.edge(end, side)
    for cut in cuts:
        if cut.symbols & params:
            yield place.kink(cut)


@dataclass(frozen=True)
class _Place:
    likelihood: Likelihood
    problem: Problem
    cuts: list[Ratio]

    def _beside(self, point: Ratio, side: int) -> Problem:
        """The density in the distance from a point, up to halfway to the next one."""
        problem, algebra = self.problem, self.problem.algebra
        if problem.discrete:
            raise self._refusal(point, "changes the outcomes that are possible, or their formula,")
        marks = [problem.low, *self.cuts, problem.high]
        position = next(k for k, mark in enumerate(marks) if mark is not None and mark == point)
        neighbor = marks[position + side]
        distance = problem.fresh(0, 1 if neighbor is None else side * (neighbor - point) / 2)
        weight = algebra.substitute(problem.weight, {problem.symbol: point + side * distance.value})
        return replace(problem, x=distance, weight=weight)

    def edge(self, point: Ratio, side: int) -> Regularity:
        near = self._beside(point, side)
        if _at_start(near, near.weight) is not None:
            raise self._refusal(point, "does not vanish at the edge of its support,")
        condition = self._finite(near, 1 / near.x.value, point)
        text = "The support ends at {0}, which moves. The density vanishes there fast enough"
        return Regularity(condition, steps=(self._step(text, point, condition),))

    def kink(self, point: Ratio) -> Regularity:
        algebra = self.problem.algebra
        sides = [self._beside(point, side) for side in (-1, 1)]
        left, right = (_at_start(near, near.weight) for near in sides)
        if left is not None and right is not None and algebra.reduced(left - right):
            jump = algebra.express_sum(left - right)
            if Probes(algebra.region.needed_for(jump.free_symbols)).where_nonzero(jump):
                raise self._refusal(point, "jumps")
        elif (left is None) != (right is None):
            raise self._refusal(point, "jumps")
        conditions = []
        for near in sides:
            slope = algebra.diff(near.weight, near.symbol)
            conditions += (
                [self._finite(near, slope, point)] if _at_start(near, slope) is None else []
            )
        condition = sp.And(*conditions)
        text = (
            "The formula changes at {0}, which moves. The density is continuous there, and the "
            "score has a finite variance"
        )
        return Regularity(condition, True, (self._step(text, point, condition),))

    def _finite(self, near: Problem, slope: Ratio, point: Ratio) -> sp.Basic:
        """When slope² has a finite mean near the point."""
        from jeffsym.calculus.convergence import converges

        algebra = near.algebra
        distance, _, reach = near.limits
        kernel = algebra.express(slope) ** 2 * algebra.express_exp(near.weight)
        given = algebra.region.needed_for((kernel.free_symbols | reach.free_symbols) - {distance})
        condition = converges(
            kernel, Region({distance: replace(POSITIVE, high=reach)}), given
        ).condition
        if condition == sp.false:
            raise self._refusal(point, "has a score of infinite variance")
        if condition is None:
            place = plain(equation(self.problem.symbol, algebra.express(point)))
            raise UndecidedError(
                f"Could not decide whether the information is finite near {place}."
            )
        return condition

    def _step(self, text: str, point: Ratio, condition: sp.Basic) -> Step:
        place = equation(self.problem.symbol, self.problem.algebra.express(point))
        if condition == sp.true:
            return step("regularity", text + ".", place)
        return step("regularity", text + " exactly when {1}.", place, condition)

    def _refusal(self, point: Ratio, fault: str) -> NonRegularError:
        params = self.likelihood.params
        place = plain(self.problem.algebra.express(point))
        way_on = (
            "Its reference prior needs no information: use model.reference()."
            if len(params) == 1
            else "Hold it known with model.fix(...), or state a prior."
        )
        return NonRegularError(
            f"The model has no Fisher information: its density {fault} at "
            f"{self.problem.symbol.name} = {place}, which moves with "
            f"{listed(params.only(point.symbols))}. {way_on}"
        )


def _at_start(near: Problem, function: Ratio) -> Ratio | None:
    """The limit at distance zero, if it is known to be finite."""
    from jeffsym.calculus.asymptotics import limit

    algebra = near.algebra
    try:
        return algebra.substitute(function, {near.symbol: algebra.zero})
    except ZeroDivisionError:
        value = limit(algebra.express_sum(function), near.symbol, sp.S.Zero, 1, algebra.region)
        return None if value is None else algebra.end(value)


def narrowed(likelihood: Likelihood, condition: sp.Basic) -> Likelihood:
    """The model on the part of its region where `condition`, a set of simple bounds, holds."""
    for relation in sp.And.make_args(condition):
        algebra = Algebra(likelihood.given)
        symbols = likelihood.given.only(relation.free_symbols).symbols
        line = None
        if (
            isinstance(relation, sp.StrictGreaterThan | sp.StrictLessThan)
            and set(symbols) == relation.free_symbols
        ):
            line = algebra.convert(relation.gts - relation.lts).polynomial_in(
                algebra.symbol(symbols[-1])
            )
        if not line or len(line) != 2 or not (side := algebra.sign(line[1])):
            raise UndecidedError(
                f"The information is finite exactly when {plain(condition)}. Declare domains "
                "within that part."
            )
        old, end = likelihood.given[symbols[-1]], algebra.express(-line[0] / line[1])
        if side > 0:
            domain = Domain(sp.Max(old.low, end), old.high, closed=(False, old.closed[1]))
        else:
            domain = Domain(old.low, sp.Min(old.high, end), closed=(old.closed[0], False))
        if old.integer:
            low = sp.floor(domain.low) + 1 if side > 0 else old.low
            domain = Domain.integers(low, old.high if side > 0 else sp.ceiling(domain.high) - 1)
        table = "params" if symbols[-1] in likelihood.params else "constants"
        likelihood = replace(
            likelihood, **{table: getattr(likelihood, table) + {symbols[-1]: domain}}
        )
    return likelihood
