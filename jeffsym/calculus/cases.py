"""Reasoning by cases on the signs of constants.

Code that needs a sign asks its `Case`. Where the sign is open the case raises `Split`, and
`explore` runs the code again in each subcase, so that the code itself never branches.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from copy import copy
from functools import lru_cache
from math import gcd
from typing import TypeVar

import numpy as np
import sympy as sp

from jeffsym.calculus import inequalities
from jeffsym.calculus.inequalities import Inequality, having_signs, linear_form, multiplied_out
from jeffsym.calculus.region import Domain, Region
from jeffsym.calculus.rows import Entry
from jeffsym.calculus.same_sign import (
    RANGES,
    enclosed,
    number_bounds,
    range_bounds,
    same_sign_factors,
)
from jeffsym.calculus.signs import possible_signs
from jeffsym.timing import checkpoint

T = TypeVar("T")
Signs = frozenset[int]
Fact = tuple[sp.Expr, Signs]
Clause = dict[sp.Expr, Signs]

NEGATIVE, ZERO, POSITIVE = frozenset({-1}), frozenset({0}), frozenset({1})
ANY = NEGATIVE | ZERO | POSITIVE
RELATIONS = {
    sp.Gt: POSITIVE,
    sp.Lt: NEGATIVE,
    sp.Eq: ZERO,
    sp.Ge: POSITIVE | ZERO,
    sp.Le: NEGATIVE | ZERO,
    sp.Ne: ANY - ZERO,
}
MOST_CASES = 600


class Unknown(Exception):
    """A question is beyond these methods. The arguments are a step's text and its values."""


class Undefined(Unknown):
    """An expression has no finite value in this case."""


class Hidden(sp.Dummy):  # type: ignore[misc]
    """A quantity of the argument's own, such as a phase or a root. No case may depend on it."""


class Split(Exception):
    """The work can go on once the sign of `expr` is known to lie in one of `groups`."""

    def __init__(self, expr: sp.Expr, groups: Iterable[Signs]) -> None:
        self.expr, self.groups = expr, tuple(groups)


class Case:
    """A region, narrowed by facts about signs. It may be empty without knowing so."""

    def __init__(self, region: Region) -> None:
        self.region = Region()
        self.facts: tuple[Fact, ...] = ()
        self._system: list[Inequality] = []
        self._nonzero: list[sp.Expr] = []
        self._solved: dict[sp.Symbol, sp.Expr] = {}
        self._signs: dict[sp.Expr, Signs] = {}
        for symbol, domain in region.items():
            self._declare(symbol, domain)

    def _declare(self, symbol: sp.Symbol, domain: Domain) -> None:
        self.region += {symbol: domain}
        for end, closed, side in zip(
            (domain.low, domain.high), domain.closed, (1, -1), strict=True
        ):
            if end not in (sp.oo, -sp.oo):
                gap = self.reduce(side * (symbol - end))
                self._record(gap, POSITIVE | ZERO if closed else POSITIVE)

    def _record(self, expr: sp.Expr, allowed: Signs) -> None:
        self._system = self._system + self._bounds(expr) + having_signs(expr, allowed)
        if allowed == ANY - ZERO:
            self._nonzero = [*self._nonzero, expr]
        self._signs = {}

    def including(self, symbol: sp.Symbol, domain: Domain, zero: sp.Expr | None = None) -> "Case":
        """This case, with one more symbol, which may be defined as a root of `zero`."""
        wider = copy(self)
        wider._signs = {}
        wider._declare(symbol, domain)
        if zero is not None:
            wider._record(zero, ZERO)
        return wider

    def within(self, region: Region) -> "Case":
        """This case, with the symbols of a further region."""
        case = self
        for symbol, domain in region.items():
            case = case.including(symbol, domain)
        return case

    def as_given(self) -> "Case":
        """This case as a starting point: its facts still hold, but no condition repeats them."""
        if not self.facts:
            return self
        start = copy(self)
        start.facts = ()
        return start

    def assuming(self, expr: sp.Expr, allowed: Signs) -> "Case | None":
        """The subcase in which `expr` has one of these signs, or None if there is none."""
        possible = self.signs(expr)
        if possible <= allowed or not possible & allowed:
            return self if possible & allowed else None
        narrower, reduced = copy(self), self.reduce(expr)
        narrower.facts += ((expr, allowed & possible),)
        narrower._record(reduced, allowed & possible)
        if allowed & possible == ZERO:
            narrower._solve(reduced)
        try:
            holds = all(narrower.signs(fact) & group for fact, group in self.facts)
        except Undefined:
            holds = False
        return narrower if holds else None

    def _solve(self, zero: sp.Expr) -> None:
        """Eliminate a symbol that occurs only linearly: a late and real one by preference."""
        weights, _ = linear_form(zero)
        preferred_last = sorted(self.region, key=lambda symbol: not symbol.is_integer)
        for symbol in reversed(preferred_last):
            if symbol in weights and sum(unknown.has(symbol) for unknown in weights) == 1:
                rest, term = multiplied_out(zero).as_independent(symbol, as_Add=True)
                value = {symbol: -rest * symbol / term}
                self._solved = {s: e.xreplace(value) for s, e in self._solved.items()} | value
                self._signs = {}
                return

    def reduce(self, expr: sp.Basic) -> sp.Basic:
        """`expr` without the symbols that this case's equalities determine."""
        return expr.xreplace(self._solved) if self._solved else expr

    def clause(self, since: "Case | None" = None) -> Clause:
        """The facts, one for each expression, apart from those of an enclosing case."""
        clause: Clause = {}
        for fact in self.facts[len(since.facts) if since else 0 :]:
            expr, allowed = oriented(*fact)
            clause[expr] = clause.get(expr, ANY) & allowed
        return clause

    def condition(self) -> sp.Basic:
        return sp.And(*(relation(expr, allowed) for expr, allowed in self.clause().items()))

    def plain_condition(self) -> sp.Basic:
        """`condition`, without each earlier fact that the last one implies."""
        clause = self.clause()
        last = whole(self.region).assuming(*self.facts[-1]) if len(clause) > 1 else None
        newest = oriented(*self.facts[-1])[0] if last else None
        kept = (f for f in clause.items() if not last or f[0] == newest or last.signs(f[0]) - f[1])
        return sp.And(*(relation(*fact) for fact in kept))

    def sign(self, expr: sp.Expr) -> int:
        """The sign of `expr` throughout this case. Raises `Split` if it may vary."""
        possible = self.signs(expr)
        if len(possible) > 1:
            raise Split(self._open_factor(expr), (NEGATIVE, ZERO, POSITIVE))
        return min(possible)

    def has_sign(self, expr: sp.Expr, allowed: Signs) -> bool:
        """Whether the sign is one of these. It splits in two where that is enough."""
        possible = self.signs(expr)
        if possible <= allowed or not possible & allowed:
            return possible <= allowed
        factor = self._open_factor(expr)
        if allowed in (ZERO, ANY - ZERO) and 0 in self.signs(factor):
            raise Split(factor, (ZERO, ANY - ZERO))
        if factor == multiplied_out(self.reduce(expr)):
            raise Split(factor, (allowed, ANY - allowed))
        raise Split(factor, (NEGATIVE, ZERO, POSITIVE))

    def is_zero(self, expr: sp.Expr) -> bool:
        return self.has_sign(expr, ZERO)

    def holds(self, condition: sp.Basic) -> bool:
        """Whether `condition` holds throughout this case. Raises `Split` if it may vary."""
        if condition in (sp.true, sp.false):
            return bool(condition)
        if isinstance(condition, sp.Not):
            return not self.holds(condition.args[0])
        if type(condition) in RELATIONS:
            try:
                return self.has_sign(condition.lhs - condition.rhs, RELATIONS[type(condition)])
            except Undefined:
                return False
        if not isinstance(condition, sp.And | sp.Or):
            return self.holds(condition.to_nnf())
        decisive, splits = isinstance(condition, sp.Or), []
        for part in condition.args:
            try:
                if self.holds(part) == decisive:
                    return decisive
            except Split as split:
                splits.append(split)
        if splits:
            raise min(splits, key=lambda split: len(split.expr.free_symbols))
        return not decisive

    def signs(self, expr: sp.Expr) -> Signs:
        """The signs that `expr` may have. It never splits."""
        if expr.is_Rational:
            return POSITIVE if expr.p > 0 else NEGATIVE if expr.p else ZERO
        if expr not in self._signs:
            checkpoint()
            reduced = self.reduce(expr)
            # An empty case may answer anything, but must answer.
            found = self._find_signs(expr) if reduced == expr else self.signs(reduced)
            self._signs[expr] = found or POSITIVE
        return self._signs[expr]

    def _find_signs(self, expr: sp.Expr) -> Signs:
        if sp.oo in (terms := sp.Add.make_args(expr)) or -sp.oo in terms:
            return POSITIVE if sp.oo in terms else NEGATIVE
        if isinstance(expr, Entry):
            return frozenset(map(int, np.unique(np.sign(expr.args[0].floats))))
        if expr.has(sp.zoo, sp.nan, sp.oo, -sp.oo) and not expr.has(sp.Integral, sp.Sum):
            raise Undefined("An expression has no finite value.")
        if not expr.free_symbols:
            low, high = number_bounds(expr)
            if low > 0 or high < 0:
                return POSITIVE if low > 0 else NEGATIVE
        elif expr.is_Add and expr.has(Hidden) and (found := self._enclosed_signs(expr)) != ANY:
            return found  # Hidden symbols have narrow ranges, so this is the cheap way.
        possible = ANY
        if expr.is_Add or expr.is_Symbol:
            possible = self._linear_signs(expr, self._bounds(expr))
            if len(possible) == 1 or all(u.is_Symbol for u in linear_form(expr)[0]):
                return possible
        elif not expr.is_Mul:
            possible = self._linear_signs(expr, [])
        if expr.is_Add and multiplied_out(expr) != expr:
            # Multiplying out hides the signs of the terms as they were written.
            own = {self.signs(term) for term in expr.args}
            if own in ({POSITIVE}, {NEGATIVE}):
                return own.pop()
        factors = same_sign_factors(expr, self.signs)
        if factors is None:
            return possible & self._opaque_signs(expr)
        found = POSITIVE
        for factor, power in factors:
            found = frozenset(a * b**power for a in found for b in self.signs(factor))
        return possible & found

    def _linear_signs(self, expr: sp.Expr, bounds: list[Inequality]) -> Signs:
        system = inequalities.linked(self._system + bounds, linear_form(expr)[0])
        found = frozenset(
            sign
            for sign in ANY
            if not inequalities.contradictory(system + having_signs(expr, frozenset({sign})))
        )
        if found != ZERO and any(_proportional(expr, other) for other in self._nonzero):
            return found - ZERO
        return found

    def _opaque_signs(self, expr: sp.Expr) -> Signs:
        if isinstance(expr, sp.Sum | sp.Integral):
            return self._total_signs(expr)
        region = self.region.needed_for(expr.free_symbols)
        if not expr.free_symbols <= set(region):
            return ANY
        if region and (found := self._enclosed_signs(expr)) != ANY:
            return found
        found = possible_signs(expr, region)
        if len(found) > 1 and expr.is_Add and (bounded := enclosed(expr, self.signs))[1]:
            found &= possible_signs(bounded[0], region + bounded[1])
        return found

    def _enclosed_signs(self, expr: sp.Expr) -> Signs:
        """By ball arithmetic, where every symbol has a bounded range."""
        region = self.region.needed_for(expr.free_symbols)
        if not expr.free_symbols <= set(region) or not all(d.bounded for d in region.values()):
            return ANY
        low, high = range_bounds(expr, region)
        return POSITIVE if low > 0 else NEGATIVE if high < 0 else ANY

    def _total_signs(self, total: sp.Sum | sp.Integral) -> Signs:
        """A sum or an integral keeps the sign of its terms."""
        inner = self
        for symbol, domain in range_of(total).items():
            least = POSITIVE | ZERO if domain.integer else POSITIVE
            if not inner.signs(domain.high - domain.low) <= least:
                return ANY
            inner = inner.including(symbol, domain)
        found = inner.signs(total.function)
        return ANY if found >= POSITIVE | NEGATIVE else found

    def _bounds(self, expr: sp.Expr) -> list[Inequality]:
        """What is known of each monomial of `expr` that is not a plain symbol."""
        found = []
        for unknown in linear_form(expr)[0]:
            if not unknown.free_symbols:
                low, high = number_bounds(unknown)
                gaps = [gap for gap in (unknown - low, high - unknown) if not gap.has(sp.oo)]
                found += [row for gap in gaps for row in having_signs(gap, POSITIVE | ZERO)]
            elif not unknown.is_Symbol:
                found += having_signs(unknown, self.signs(unknown))
                found += inequalities.products_of_bounds(unknown, self._system)
                if values := RANGES.get(type(unknown)):
                    inside = POSITIVE | ZERO if values.closed[0] else POSITIVE
                    found += having_signs(unknown - values.low, inside)
                    found += having_signs(values.high - unknown, inside)
        return found

    def _open_factor(self, expr: sp.Expr) -> sp.Expr:
        """The simplest expression whose open sign leaves that of `expr` open."""
        expr = self.reduce(expr)
        factors = same_sign_factors(expr, self.signs) or []
        for factor, power in sorted(factors, key=lambda pair: 0 not in self.signs(pair[0])):
            if len({sign**power for sign in self.signs(factor)}) > 1:
                return self._open_factor(factor)
        if not expr.free_symbols:
            raise Unknown("The sign of {0} could not be established.", expr)
        return multiplied_out(expr)


def range_of(total: sp.Sum | sp.Integral) -> Region:
    """What a sum or an integral runs over, outermost first."""
    domain = Domain.integers if isinstance(total, sp.Sum) else Domain
    return Region((symbol, domain(low, high)) for symbol, low, high in reversed(total.limits))


def _proportional(left: sp.Expr, right: sp.Expr) -> bool:
    return bool(oriented(left, ANY)[0] == oriented(right, ANY)[0])


@lru_cache(maxsize=4096)
def oriented(expr: sp.Expr, allowed: Signs) -> Fact:
    """The same fact, about the one multiple of `expr` that stands for them all."""
    weights, constant = linear_form(expr)
    if not weights:
        return expr, allowed
    unknowns = sorted(weights, key=lambda u: (not u.free_symbols, sp.default_sort_key(u)))
    # The side with fewer unknowns comes first, so that c > a + b reads as it should.
    rising = sum(weights[u] > 0 for u in unknowns if u.free_symbols)
    falling = sum(weights[u] < 0 for u in unknowns if u.free_symbols)
    if rising and falling and rising != falling:
        side = 1 if rising < falling else -1
    elif rising and falling and constant:
        side = 1 if constant < 0 else -1
    else:
        side = 1 if weights[unknowns[0]] > 0 else -1
    scale = sp.Rational(side, gcd(*(w for u, w in weights.items() if u.free_symbols)) or 1)
    form = sp.Add(constant * scale, *(weight * scale * u for u, weight in weights.items()))
    return form, frozenset(side * sign for sign in allowed)


def relation(expr: sp.Expr, allowed: Signs) -> sp.Basic:
    """A fact as one would write it: a > 1/2, or c > a + b."""
    expr, allowed = oriented(expr, allowed)
    terms = sp.Add.make_args(expr)
    left = sp.Add(*(term for term in terms if term.free_symbols and term.as_coeff_Mul()[0] > 0))
    kind = next(kind for kind, group in RELATIONS.items() if group == allowed)
    return kind(left, left - expr, evaluate=False)


@lru_cache(maxsize=256)
def whole(region: Region) -> Case:
    """The case that assumes nothing. Sharing it shares the signs found in it."""
    return Case(region)


@contextmanager
def unless_open() -> Iterator[None]:
    """Give up a block on what is unknown or hidden. A split on a constant goes on."""
    try:
        yield
    except Split as split:
        if not split.expr.has(Hidden):
            raise
    except Unknown:
        pass


def explore(work: Callable[[Case], T], case: Case) -> list[tuple[Case, T | Unknown]]:
    """What `work` returns, or the `Unknown` that it raises, in each case that it tells apart."""
    return list(each_case(work, case))


def each_case(work: Callable[[Case], T], case: Case) -> Iterator[tuple[Case, T | Unknown]]:
    """`explore`, one case at a time."""
    waiting, done = [case], 0
    while waiting:
        checkpoint()
        current = waiting.pop()
        found: T | Unknown
        try:
            try:
                found = work(current)
            except Split as split:
                if done + len(waiting) > MOST_CASES:
                    raise Unknown("There are more than {0} cases.", MOST_CASES) from None
                waiting += _subcases(current, split)
                continue
        except RecursionError:
            found = Unknown("An expression is nested too deeply.")
        except Unknown as unknown:
            found = unknown
        done += 1
        yield current, found


def _subcases(case: Case, split: Split) -> list[Case]:
    if split.expr.free_symbols <= set(case.region) and not split.expr.has(Hidden):
        subcases = [sub for group in split.groups if (sub := case.assuming(split.expr, group))]
        if case not in subcases:
            return subcases
    raise Unknown("The sign of {0} could not be established.", split.expr)
