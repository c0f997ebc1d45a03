"""Find closed forms: try the masters, else split or substitute and try again."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import sympy as sp

from jeffsym.calculus.algebra import Ratio
from jeffsym.calculus.integration import masters, poles
from jeffsym.calculus.integration.pieces import UnsplitError, breakpoints, ranges
from jeffsym.calculus.integration.problem import Problem, Value, added, split_free
from jeffsym.calculus.integration.series import grid, hypergeometric, term_by_term
from jeffsym.calculus.integration.substitutions import Move, affine, moves, restricted
from jeffsym.calculus.integration.terms import Term, terms, whole_powers
from jeffsym.timing import checkpoint

MASTERS = (
    masters.gaussian,
    masters.gaussian_cdf,
    masters.exponential,
    masters.gamma_integral,
    masters.power_law,
    masters.beta_integral,
    masters.bessel_k,
    masters.circle,
    poles.rational,
    poles.arctangent,
    poles.stieltjes,
    poles.polylogarithm,
    poles.mellin,
)

# Counts, not seconds, so that the result is the same on every machine.
_DEEPEST = 6
_MOST_MOVES = 24
_MOST_TERMS = 1000
_SHORT_SUM = 4


def solve(problem: Problem) -> list[Value | None]:
    """The closed value for each integrand, unchecked, or None where none is found."""
    return _Search().solve(problem)


class _Search:
    def __init__(self) -> None:
        self.moves_left = _MOST_MOVES

    def solve(self, problem: Problem) -> list[Value | None]:
        checkpoint()
        free, weight = split_free(problem.weight, problem.x.symbols)
        try:
            factor, weight = whole_powers(problem, weight, partial(_is_statistic, problem))
            integrands = tuple(factor * integrand for integrand in problem.integrands)
            problem = replace(problem, weight=weight, integrands=integrands)
            values = self._solve(problem)
        except (ZeroDivisionError, UnsplitError):
            return [None] * len(problem.integrands)
        return [value and value.scaled(free) for value in values]

    def _solve(self, problem: Problem) -> list[Value | None]:
        if max(ratio.size for ratio in (problem.weight, *problem.integrands)) > _MOST_TERMS:
            return [None] * len(problem.integrands)
        if (points := grid([problem], _SHORT_SUM)) is not None:
            return list(term_by_term(problem, points))
        if cuts := breakpoints(problem):
            return self._after(
                problem, [restricted(problem, *ends) for ends in ranges(problem, cuts)]
            )
        values = [_by_masters(problem, integrand) for integrand in problem.integrands]
        attempts = self._attempts(problem, values)
        while None in values and (found := next(attempts, None)) is not None:
            values[:] = [value or found.pop(0) for value in values]
        return values

    def _attempts(
        self, problem: Problem, values: list[Value | None]
    ) -> Iterator[list[Value | None]]:
        """Further tries at those integrands whose value, at the time, is still missing."""

        def rest() -> Problem:
            pairs = zip(problem.integrands, values, strict=True)
            return replace(problem, integrands=tuple(g for g, value in pairs if value is None))

        if problem.discrete:
            if (points := grid([problem])) is not None:
                yield list(term_by_term(rest(), points))
            mirrors = (
                affine(problem, 0, -1) if problem.low is None and problem.high is not None else ()
            )
            yield from (self._after(rest(), move) for move in mirrors)
        elif problem.depth < _DEEPEST:
            try:
                for move in moves(rest()):
                    if self.moves_left <= 0:
                        return
                    self.moves_left -= 1 + problem.weight.size // 20
                    yield self._after(rest(), move)
            except ZeroDivisionError:
                return

    def _after(self, problem: Problem, move: Move) -> list[Value | None]:
        parts: list[list[Value] | None] = [[] for _ in problem.integrands]
        zero = problem.algebra.zero
        for change in move:
            if all(part is None for part in parts):
                break
            note = partial(change.note, problem)
            try:
                values = self.solve(change.apply(problem))
            except ZeroDivisionError:
                return [None] * len(parts)
            parts = [
                None if part is None or value is None else [*part, value.scaled(zero, note)]
                for part, value in zip(parts, values, strict=True)
            ]
        return [added(part) if part else None for part in parts]


def _is_statistic(problem: Problem, base: Ratio, power: int) -> bool:
    """The masters take whole powers of logarithms, so these call for no substitution."""
    heads = {atom.head for atom in base.atoms_in(problem.x.symbols)}
    return power > 0 and sp.log in heads


def _by_masters(problem: Problem, integrand: Ratio) -> Value | None:
    zero = problem.algebra.zero
    if not integrand:
        return Value(zero, zero)
    factor, weight = whole_powers(problem, problem.weight)
    forms = [(integrand * factor, weight)]
    if problem.discrete and factor != 1:
        forms.insert(0, (integrand, problem.weight))
    for form in forms:
        values = []
        for term in terms(problem, *form) or ():
            values.append(_by_master(term))
            if values[-1] is None:
                break
        if values and None not in values:
            return added([value for value in values if value])
    return None


def _by_master(term: Term) -> Value | None:
    algebra = term.algebra
    for master in (hypergeometric,) if term.problem.discrete else MASTERS:
        try:
            value = master(term)
        except ZeroDivisionError:
            continue
        if value is not None:
            signs = {condition: algebra.signs(condition) for condition in value.conditions}
            if all(1 in possible for possible in signs.values()):
                return replace(value, conditions=tuple(c for c in signs if signs[c] != {1}))
    return None
