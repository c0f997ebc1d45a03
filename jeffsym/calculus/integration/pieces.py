"""Split a range where `Piecewise`, `Abs`, `sign`, `Min` or `Max` changes its branch."""

from collections.abc import Iterator
from functools import cmp_to_key
from itertools import combinations, pairwise

import sympy as sp

from jeffsym.calculus.algebra import Atom, Ratio
from jeffsym.calculus.algebra.elementary import exp, log
from jeffsym.calculus.integration.problem import Problem
from jeffsym.errors import UndecidedError

_BRANCHING = (sp.Piecewise, sp.Abs, sp.sign, sp.Min, sp.Max)


class UnsplitError(UndecidedError):
    def __init__(self, problem: Problem) -> None:
        super().__init__(
            f"Could not find, or put in order, the values of {problem.symbol.name} at which the "
            "expression changes branch. Declare domains that fix their order."
        )


def _switches_of(problem: Problem, atom: Atom) -> Iterator[Ratio]:
    """Functions whose zeros are where the atom may change branch."""
    convert = problem.algebra.convert
    if atom.head is sp.Abs:
        yield atom.args[0]
    elif atom.head is None and atom.expr is not None:
        if isinstance(atom.expr, sp.Piecewise):
            relations = (
                r for _, condition in atom.expr.args for r in sp.ordered(condition.atoms(sp.Rel))
            )
            yield from (convert(relation.lhs - relation.rhs) for relation in relations)
        elif isinstance(atom.expr, sp.sign):
            yield convert(atom.expr.args[0])
        elif isinstance(atom.expr, sp.Min | sp.Max):
            yield from (convert(a - b) for a, b in combinations(atom.expr.args, 2))


def switches(problem: Problem) -> list[Ratio]:
    atoms = dict.fromkeys(problem.inner_atoms(problem.weight, *problem.integrands))
    return [switch for atom in atoms for switch in _switches_of(problem, atom)]


def _zeros(problem: Problem, function: Ratio) -> Iterator[Ratio]:
    algebra = problem.algebra
    for factor, _ in algebra.reduced(function).factored()[1] if function else ():
        atoms = factor.atoms_in(problem.x.symbols)
        if not atoms or algebra.sign(factor) is not None:
            continue
        if inner := next((a for a in atoms if isinstance(a.expr, sp.Piecewise)), None):
            for value, _ in algebra.express(inner.value).args:
                yield from _zeros(problem, factor.at({inner: algebra.convert(value)}))
            continue
        line = factor.coefficients(atoms[0]) or []
        if len(atoms) > 1 or len(line) != 2:
            raise UnsplitError(problem)
        (atom,), value = atoms, -line[0] / line[1]
        if atom is problem.x:
            yield value
        elif atom.head is sp.log:
            yield from _zeros(problem, atom.args[0] - exp(value))
        elif atom.head is sp.exp and algebra.sign(value) == 1:
            yield from _zeros(problem, atom.args[0] - log(value))
        elif atom.head is sp.Abs:
            yield from _zeros(problem, atom.args[0] * (atom.args[0] ** 2 - value**2))
        else:
            raise UnsplitError(problem)


def breakpoints(problem: Problem) -> list[Ratio]:
    """The points of the range, in order, at which some branch may change."""
    algebra = problem.algebra
    inside = []
    for point in dict.fromkeys(
        zero for switch in switches(problem) for zero in _zeros(problem, switch)
    ):
        ends = ((problem.low, 1), (problem.high, -1))
        gaps = [algebra.signs(side * (point - end)) for end, side in ends if end is not None]
        if any(gap <= ({-1} if problem.discrete else {-1, 0}) for gap in gaps):
            continue
        if any(-1 in gap for gap in gaps):
            raise UnsplitError(problem)
        inside.append(point)

    def compare(a: Ratio, b: Ratio) -> int:
        order = (algebra.sign(a - b) if problem.discrete else algebra.weak_sign(a - b)) or 0
        if not order:
            raise UnsplitError(problem)
        return order

    return sorted(inside, key=cmp_to_key(compare))


def ranges(problem: Problem, points: list[Ratio]) -> list[tuple[Ratio | None, Ratio | None]]:
    """The ranges between the points. For a whole variable, each whole point is one too."""
    if not problem.discrete:
        return list(pairwise([problem.low, *points, problem.high]))
    algebra = problem.algebra
    found: list[tuple[Ratio | None, Ratio | None]] = []
    start = problem.low
    for point in points:
        if point.number is not None:
            before, after = (
                algebra.coerce(k) for k in (point.number.ceil() - 1, point.number.floor() + 1)
            )
        elif algebra.express(point).is_integer:
            before, after = point - 1, point + 1
        else:
            raise UnsplitError(problem)
        found += [(start, before), *([(point, point)] if after - before == 2 else [])]
        start = after
    found.append((start, problem.high))
    return [(a, b) for a, b in found if a is None or b is None or algebra.sign(b - a) != -1]
