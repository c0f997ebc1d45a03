"""What is true of all the shares that a model can produce."""

from dataclasses import replace
from functools import cached_property
from random import Random
from typing import Any

import sympy as sp
from flint import fmpq

from jeffsym.calculus.linear import to_rational
from jeffsym.calculus.region import Domain
from jeffsym.calculus.signs import is_nonnegative
from jeffsym.identification.sets.elimination import Search
from jeffsym.identification.sets.numbers import ends
from jeffsym.identification.sets.problem import RELATIONS, Case, Problem, within
from jeffsym.identification.sets.ring import Poly, StuckError
from jeffsym.identification.sets.system import (
    ANY,
    LOWER,
    NEGATIVE,
    POSITIVE,
    UPPER,
    ZERO,
    Condition,
    Setting,
    Signs,
    System,
    sign_of,
)

TARGET = sp.Dummy("target", real=True)

_PATIENCE = 80
_LONGEST = 60
_DRAWS = 120
_WITNESSES = 40


class _InhabitedError(Exception):
    """The system has a solution."""


class Facts:
    """Proves signs of functions of the shares, by putting the cells in for them."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.ring = problem.ring(())
        self.known: dict[sp.Expr, Signs] = {}

    def signs(self, expr: sp.Expr) -> Signs:
        """A set that holds each sign of `expr`, which may also hold TARGET, where it is defined."""
        if expr not in self.known:
            self.known[expr] = self._signs(expr)
        return self.known[expr]

    def excludes(self, condition: sp.Basic) -> bool:
        """Whether a conjunction of relations among the shares is proved never to hold."""
        for case, systems, _ in self._regions:
            cells = dict(zip(self.problem.shares, case.cells, strict=True))
            relations = sp.And.make_args(condition)
            gaps = [self.ring.ratio((each.lhs - each.rhs).xreplace(cells)) for each in relations]
            pairs = zip(gaps, relations, strict=True)
            if not _is_ruled_out(systems, *((a * b, RELATIONS[type(r)]) for (a, b), r in pairs)):
                return False
        return True

    @cached_property
    def reach(self) -> dict[int, sp.Expr]:
        """Ends that the target never passes, whatever the shares."""
        search, found = Search(ends, _PATIENCE), []
        try:
            for case, systems, _ in self._regions:
                aimed = [replace(s, target=self.ring.ratio(case.target)) for s in systems]
                found += [pair for system in aimed for pair in search.answers(system)]
        except StuckError:
            return {LOWER: -sp.oo, UPPER: sp.oo}
        return {LOWER: sp.Min(*(a for a, _ in found)), UPPER: sp.Max(*(b for _, b in found))}

    def _signs(self, expr: sp.Expr) -> Signs:
        if (number := expr.xreplace(self.problem.atoms)).is_number:
            return exact_sign(number)
        signs = ZERO
        for case, systems, witnesses in self._regions:
            cells = dict(zip(self.problem.shares, case.cells, strict=True))
            try:
                top, bottom = self.ring.ratio(expr.xreplace({**cells, TARGET: case.target}))
            except StuckError:
                return ANY
            for point in witnesses:
                signs |= sign_of(top(*point) * bottom(*point))
                if signs == ANY:
                    return ANY
            for sign in (NEGATIVE, POSITIVE):
                if not signs & sign and not self._never(systems, top * bottom, sign):
                    signs |= sign
        return signs

    def _never(self, systems: list[System], poly: Poly, sign: Signs) -> bool:
        if _is_ruled_out(systems, (poly, sign)):
            return True
        region = self.problem.constants + self.problem.unknowns
        if len(poly) > _LONGEST or any(d.free_symbols - region.keys() for d in region.values()):
            return False
        return is_nonnegative(self.ring.expr(-poly if sign == POSITIVE else poly), region)

    @cached_property
    def _regions(self) -> list[tuple[Case, list[System], list[list[fmpq]]]]:
        """Each case with its systems, and with some points that spare the search for a proof."""
        setting, draws, regions = Setting(self.ring), self._draws(), []
        limits = [each for entry in self.problem.constants.items() for each in within(*entry)]
        for case in self.problem.cases:
            limited = Case(case.target, case.cells, (*limits, *case.requirements))
            systems = limited.region(setting, aimed=False)
            inside = [point for point in draws if any(_holds(s, point) for s in systems)]
            regions.append((case, systems, inside[:_WITNESSES]))
        return regions

    def _draws(self) -> list[list[fmpq]]:
        random, region = Random(0), self.problem.constants + self.problem.unknowns
        draws = []
        for count in range(_DRAWS):
            point = dict.fromkeys(self.ring.symbols, fmpq(0))
            for symbol, domain in region.items():
                value = self._domain_at(domain, [*point.values()]).sample(random, count % 3 > 0)
                point[symbol] = fmpq(*float(value).as_integer_ratio())
            draws.append([*point.values()])
        return draws

    def _domain_at(self, domain: Domain, point: list[fmpq]) -> Domain:
        """Where its ends are not rational functions, any value may be tried."""

        def value(end: sp.Expr) -> sp.Expr:
            if not end.free_symbols:
                return end
            top, bottom = self.ring.ratio(end)
            return to_rational(top(*point) / bottom(*point))

        try:
            return replace(domain, low=value(domain.low), high=value(domain.high))
        except (StuckError, ZeroDivisionError):
            return Domain()


def exact_sign(number: sp.Expr) -> Signs:
    number = sp.expand(number)
    if not (number.is_zero or number.is_positive or number.is_negative):
        raise StuckError
    return ZERO if number.is_zero else POSITIVE if number.is_positive else NEGATIVE


def _holds(system: System, point: list[fmpq]) -> bool:
    return all(sign_of(factor.poly(*point)) & signs for factor, signs in system.signs.items())


def _is_ruled_out(systems: list[System], *conditions: Condition) -> bool:
    def finish(system: System) -> list[Any] | None:
        if found := ends(system):
            raise _InhabitedError
        return found

    search = Search(finish, _PATIENCE)
    try:
        for system in systems:
            for part in system.where(*conditions):
                search.answers(part)
    except (_InhabitedError, StuckError):
        return False
    return True
