"""A set as a union of nested regions, in which each variable's ends hold only earlier ones."""

from collections.abc import Iterator, Sequence

import sympy as sp

from jeffsym.calculus.region import Domain, Region
from jeffsym.identification.sets.elimination import solved
from jeffsym.identification.sets.monotone import binding
from jeffsym.identification.sets.problem import Problem, Question
from jeffsym.identification.sets.projection import End, slabs
from jeffsym.identification.sets.ring import StuckError, cancelled
from jeffsym.identification.sets.system import LOWER, UPPER, Setting, System


def cylinders(question: Question, order: Sequence[sp.Symbol]) -> list[Region]:
    """The set's image in `order`, up to measure zero. Its equations must fix the other unknowns."""
    problem = Problem(question.opened())
    if problem.atoms or len(problem.cases) > 1 or problem.unknowns.keys() != question.params.keys():
        raise StuckError
    ring = problem.ring(())
    kept = [ring.symbols.index(symbol) for symbol in order]
    images = [each for s in problem.systems(Setting(ring)) for each in _images(s, kept)]
    return [region for image in images for region in _nested(image, kept)]


def _images(system: System, kept: list[int]) -> Iterator[System]:
    """An equation among the kept unknowns alone leaves a set of measure zero."""
    equations = system.equations
    if len(equations) > len(set(system.unknowns) - set(kept)):
        return
    if any(set(equation.unknowns) <= set(kept) for equation in equations):
        return
    if set(system.unknowns) <= set(kept):
        yield system
        return
    options = [(f, x) for f in equations for x in f.unknowns if x not in kept and f.degrees[x] == 1]
    if not options:
        raise StuckError
    equation, x = min(options, key=lambda pair: len(pair[0].poly.derivative(pair[1])))
    for part in solved(system, equation, x):
        yield from _images(part, kept)


def _nested(system: System, order: list[int]) -> Iterator[Region]:
    pruned = system.pruned()
    if pruned is None or pruned.equations:
        return
    if not order:
        yield Region()
        return
    *earlier, x = order
    for slab in slabs(pruned, x):
        if any(end.ratio is None for end in slab.lows + slab.highs):
            raise StuckError
        for shadow in slab.shadow():
            for part, low in _with_end(shadow, slab.lows, LOWER, x):
                for base, high in _with_end(part, slab.highs, UPPER, x):
                    last = {system.ring.symbols[x]: Domain(low, high)}
                    yield from (region + last for region in _nested(base, earlier))


def _with_end(
    base: System, ends: tuple[End, ...], outward: int, x: int
) -> Iterator[tuple[System, sp.Expr]]:
    if not ends:
        yield base, outward * sp.oo
    for part, end in binding(base, ends, outward, x):
        assert end.ratio
        top, bottom = map(base.ring.expr, cancelled(*end.ratio))
        yield part, top / bottom
