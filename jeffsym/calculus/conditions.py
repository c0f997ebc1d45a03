"""Conditions on constants, in a short and exactly equivalent form.

The condition is first decided case by case. The cases where it holds are then each widened as
far as the cases where it fails allow, as in two-level logic minimization, and so are the others;
the shorter of the two forms wins.
"""

from collections.abc import Sequence

import sympy as sp

from jeffsym.calculus.cases import (
    ANY,
    NEGATIVE,
    POSITIVE,
    RELATIONS,
    ZERO,
    Case,
    Clause,
    Signs,
    Unknown,
    explore,
    relation,
    whole,
)
from jeffsym.calculus.inequalities import linear_form
from jeffsym.calculus.region import Region
from jeffsym.timing import checkpoint


def simplify_condition(condition: sp.Basic, given: Region) -> sp.Basic:
    """A condition that is equivalent on `given`: `true` or `false` where that can be shown."""
    return simplified_in(sp.S(condition), whole(given))


def simplified_in(condition: sp.Basic, base: Case) -> sp.Basic:
    """A condition that is equivalent in this case."""
    if condition in (sp.true, sp.false):
        return condition
    groups = _independent_parts(condition, base.region)
    if len(groups) > 1:
        return condition.func(*(simplified_in(condition.func(*group), base) for group in groups))
    decided = explore(lambda case: case.holds(condition), base)
    if any(isinstance(holds, Unknown) for _, holds in decided):
        return condition
    holding = [case for case, holds in decided if holds]
    return separating(holding, [case for case, holds in decided if not holds], base)


def _independent_parts(condition: sp.Basic, region: Region) -> list[list[sp.Basic]]:
    """Parts that share no symbol are simplified apart, or their cases would multiply."""
    groups: list[tuple[set[sp.Symbol], list[sp.Basic]]] = []
    for part in condition.args if isinstance(condition, sp.And | sp.Or) else ():
        symbols, parts = set(region.needed_for(part.free_symbols)), [part]
        for group in [group for group in groups if group[0] & symbols]:
            groups.remove(group)
            symbols, parts = symbols | group[0], group[1] + parts
        groups.append((symbols, parts))
    return [parts for _, parts in groups]


def separating(holding: Sequence[Case], failing: Sequence[Case], base: Case) -> sp.Basic:
    """A short condition that is true in the subcases `holding` and false in those `failing`."""
    if not holding or not failing:
        return sp.true if holding else sp.false
    either = _cover(holding, failing, base)
    if len(either) > 1:
        neither = _cover(failing, holding, base)
        if sum(map(len, neither)) < sum(map(len, either)):
            return sp.And(
                *(sp.Or(*(_written(e, ANY - s, base) for e, s in c.items())) for c in neither)
            )
    either = _with_equalities(either, base)
    return sp.Or(*(sp.And(*(_written(e, s, base) for e, s in c.items())) for c in either))


def _cover(inside: Sequence[Case], outside: Sequence[Case], base: Case) -> list[Clause]:
    """Few clauses that together hold in every case inside, and in none outside."""
    clauses: list[Clause] = []
    for case in sorted(inside, key=lambda case: len(case.facts)):
        if not any(_implies(case, clause) for clause in clauses):
            clauses.append(_widened(case.clause(since=base), outside))
    for clause in clauses[::-1]:
        others = [other for other in clauses if other is not clause]
        if all(any(_implies(case, other) for other in others) for case in inside):
            clauses = others
    return clauses


def _with_equalities(clauses: list[Clause], base: Case) -> list[Clause]:
    """Write a ≥ 1 as a = 1 where another clause covers a > 1."""
    for clause in clauses if len(clauses) > 1 else ():
        for expr, allowed in clause.items():
            strict = allowed > ZERO and _within(base, clause | {expr: allowed - ZERO})
            if strict and any(_implies(strict, other) for other in clauses if other is not clause):
                clause[expr] = ZERO
    return clauses


def _widened(clause: Clause, outside: Sequence[Case]) -> Clause:
    def excludes(trial: Clause) -> bool:
        return not any(_meets(case, trial) for case in outside)

    for expr in list(clause):
        rest = {other: allowed for other, allowed in clause.items() if other != expr}
        if excludes(rest):
            clause = rest
    for expr in clause:
        for sign in (ZERO, POSITIVE, NEGATIVE):
            trial = clause | {expr: clause[expr] | sign}
            if trial[expr] not in (ANY, clause[expr]) and excludes(trial):
                clause = trial
    return clause


def _meets(case: Case, clause: Clause) -> bool:
    try:
        if any(not case.signs(expr) & allowed for expr, allowed in clause.items()):
            return False
        return _within(case, clause) is not None
    except Unknown:
        return True


def _within(case: Case | None, clause: Clause) -> Case | None:
    checkpoint()
    for expr, allowed in clause.items():
        case = case and case.assuming(expr, allowed)
    return case


def _implies(case: Case, clause: Clause) -> bool:
    own = case.clause()
    try:
        return all(own.get(e, ANY) <= s or case.signs(e) <= s for e, s in clause.items())
    except Unknown:
        return False


def _written(expr: sp.Expr, allowed: Signs, base: Case) -> sp.Basic:
    """The plainest relation that picks the same signs among those that are possible."""
    possible = base.signs(expr)
    if possible <= allowed or not possible & allowed:
        return sp.true if possible <= allowed else sp.false
    allowed = next(group for group in RELATIONS.values() if group & possible == allowed & possible)
    constant, rest = expr.as_coeff_Add()
    whole_valued = all(unknown.is_integer for unknown in linear_form(expr)[0])
    if whole_valued and not constant.is_Integer and allowed in (POSITIVE, NEGATIVE):
        expr = rest + (sp.ceiling(constant) if allowed == POSITIVE else sp.floor(constant))
    return relation(expr, allowed)
