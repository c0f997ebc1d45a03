"""Integrate several integrands against one weight, one variable after another."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeAlias

import sympy as sp

from jeffsym.calculus.algebra import Ratio
from jeffsym.calculus.algebra.field import Substitution
from jeffsym.calculus.integration.check import confirms
from jeffsym.calculus.integration.named import named, standardizing
from jeffsym.calculus.integration.problem import (
    Note,
    Problem,
    Value,
    added,
    positive_part,
    split_free,
)
from jeffsym.calculus.integration.search import solve
from jeffsym.calculus.integration.series import grid, term_by_term

_SMALL_GRID = 128
_MOST_JOINED = 40

Summands: TypeAlias = Sequence[Ratio]
"""An integrand as terms, which spares it one large common bottom."""


@dataclass(frozen=True)
class Method:
    closed: bool = True
    """Look for closed forms."""
    named: bool = False
    """Keep an integral that has no closed form, rather than give up."""
    checked: bool = True
    """Check each closed form by quadrature. Only a caller that checks the whole turns this off."""
    normalized: bool = False
    """exp(weight), in one variable, is known to have mass one."""


def problem_in(symbol: sp.Symbol, weight: Ratio, integrands: Sequence[Ratio] = ()) -> Problem:
    algebra = weight.algebra
    return Problem(
        algebra.symbol(symbol), weight, tuple(integrands), algebra.region[symbol].discrete
    )


def integrate_out(
    weight: Ratio, integrands: Sequence[Summands], symbols: Sequence[sp.Symbol], method: Method
) -> list[Value] | None:
    """∫ g exp(weight) over the domains of `symbols`, the last of them innermost."""
    algebra = weight.algebra
    if not symbols:
        return [Value(algebra.total(summands), weight) for summands in integrands]
    problems = [problem_in(symbol, weight) for symbol in symbols]
    nested = len(symbols) > 1 and not any(algebra.region[symbol].values for symbol in symbols)
    if nested and (points := grid(problems, _SMALL_GRID)):
        return _on_grid(problems[0], integrands, points)
    carried = [Value(algebra.zero, algebra.zero)] * len(integrands)
    for remaining in reversed(range(len(symbols))):
        values = _in_one(problem_in(symbols[remaining], weight), integrands, method)
        outer = set(symbols[:remaining])
        if values is None or any(c.symbols & outer for value in values for c in value.conditions):
            return None
        carried = [
            replace(
                new,
                conditions=tuple(dict.fromkeys(old.conditions + new.conditions)),
                notes=old.notes + new.notes,
            )
            for old, new in zip(carried, values, strict=True)
        ]
        if remaining:
            logarithm, rest = positive_part(values[0].factor)
            weight, divisor = values[0].scale + logarithm, values[0].factor / rest if rest else 1
            integrands = [[value.on_scale(values[0].scale) / divisor] for value in values]
    return carried


def _on_grid(
    problem: Problem, integrands: Sequence[Summands], points: list[dict[sp.Symbol, Ratio]]
) -> list[Value]:
    symbols = frozenset(points[0])
    parts = [by_statistic(summands, symbols) for summands in integrands]
    statistics = tuple(dict.fromkeys(statistic for part in parts for statistic in part))
    values = term_by_term(replace(problem, integrands=statistics), points)
    return [_assembled(problem, part, dict(zip(statistics, values, strict=True))) for part in parts]


def _in_one(problem: Problem, integrands: Sequence[Summands], method: Method) -> list[Value] | None:
    algebra = problem.algebra
    listing = algebra.region[problem.symbol].values
    if listing:
        return _on_grid(
            problem, integrands, [{problem.symbol: algebra.convert(value)} for value in listing]
        )
    parts = [_by_statistic(problem, summands) for summands in integrands]
    solved = _solved(problem, parts, method)
    for k, summands in enumerate(integrands):
        # Statistics that diverge or resist apart may do neither together.
        doubtful = sum(s not in solved or bool(solved[s].conditions) for s in parts[k])
        if doubtful > 1 and len(parts[k]) <= _MOST_JOINED:
            whole = {algebra.total(summands): algebra.one}
            if joined := _solved(problem, [whole], method):
                parts[k], solved = whole, solved | joined
            elif not parts[k].keys() <= solved.keys():
                break
    notes: tuple[Note, ...] = ()
    if any(statistic not in solved for part in parts for statistic in part):
        if not method.named:
            return None
        for change, before in standardizing(problem):
            notes += (partial(change.note, before),)
            move = Substitution(algebra, {problem.symbol: change.value})
            integrands = [[move(term) for term in summands] for summands in integrands]
            problem = change.apply(problem)
        if notes:
            parts = [_by_statistic(problem, summands) for summands in integrands]
            solved = _solved(problem, parts, method)
    values = [_assembled(problem, part, solved).scaled(algebra.zero, *notes) for part in parts]
    return values if notes else [replace(v, statistics=tuple(solved.items())) for v in values]


def _by_statistic(problem: Problem, summands: Summands) -> dict[Ratio, Ratio]:
    return by_statistic(summands, problem.x.symbols)


def by_statistic(summands: Summands, symbols: frozenset[sp.Symbol]) -> dict[Ratio, Ratio]:
    """Σ summands as Σ coefficient · statistic, where only the statistics hold `symbols`."""
    found: dict[Ratio, Ratio] = {}
    for term in filter(None, summands):
        algebra = term.algebra
        term, below = algebra.reduced(term), algebra.one
        if term.denominator.atoms_in(symbols):
            factors = term.denominator.factored()[1]
            below = algebra.product((f, k) for f, k in factors if f.atoms_in(symbols))
            term *= below
        for monomial, coefficient in term.collect(term.atoms_in(symbols)).items():
            statistic = algebra.product(monomial) / below
            found[statistic] = coefficient + found.get(statistic, 0)
    return {statistic: coefficient for statistic, coefficient in found.items() if coefficient}


def _solved(
    problem: Problem, parts: list[dict[Ratio, Ratio]], method: Method
) -> dict[Ratio, Value]:
    one, zero = problem.algebra.one, problem.algebra.zero
    wanted = dict.fromkeys(statistic for part in parts for statistic in part)
    known = {one: Value(one, zero)} if method.normalized and one in wanted else {}
    statistics = tuple(statistic for statistic in wanted if statistic not in known)
    if not method.closed or not statistics:
        return known
    values = solve(replace(problem, integrands=statistics))
    solved = {s: value for s, value in zip(statistics, values, strict=True) if value is not None}
    check = method.checked and solved and (method.named or len(solved) == len(statistics))
    if check and not confirms(replace(problem, integrands=tuple(solved)), list(solved.values())):
        return known
    return known | solved


def _assembled(problem: Problem, part: dict[Ratio, Ratio], solved: dict[Ratio, Value]) -> Value:
    algebra = problem.algebra
    values = [
        replace(solved[s], factor=c * solved[s].factor) for s, c in part.items() if s in solved
    ]
    rest = algebra.total(c * s for s, c in part.items() if s not in solved)
    if rest:
        values.append(named(problem, rest))
    return added(values or [Value(algebra.zero, split_free(problem.weight, problem.x.symbols)[0])])
