"""Upper bounds for an integral with a parameter: |integrand| ≤ C · Σ g(x) h(y) on a box.

Then the integral is at most a constant times Σ g(x), if each h is integrable. The search tries,
factor by factor, the triangle inequality, the means inequality, monotony, and powers that
enclose a function of one product u = α(x) y.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import combinations

import sympy as sp

from jeffsym.calculus.asymptotics.local import Approach, Local
from jeffsym.calculus.cases import POSITIVE, Case, Split, Unknown
from jeffsym.calculus.convergence import converges
from jeffsym.calculus.convergence.line_point import Powers, factors, product
from jeffsym.calculus.functions import Phi
from jeffsym.calculus.inequalities import multiplied_out
from jeffsym.calculus.region import REAL, Region
from jeffsym.calculus.roots.finder import Finder
from jeffsym.timing import checkpoint

Bound = tuple[sp.Expr, sp.Expr]

_BOUNDED = (Phi, sp.erf, sp.erfc, sp.tanh, sp.atan, sp.sin, sp.cos, sp.sign)
_EXPONENTS = sorted([*(sp.Rational(n, 4) for n in range(-20, 21)), -8, 8, -12, 12], key=abs)
_MOST_ATTEMPTS = 250
_U = sp.Symbol("u", positive=True, envelope=True)
_K = sp.Symbol("k", real=True, envelope=True)


@dataclass
class Envelope:
    """A search for bounds such that ∫ weight · g^power dx and ∫ h dy are finite."""

    outer: Region
    inner: Region
    weight: sp.Expr
    power: sp.Expr
    case: Case
    attempts: int = 0
    _conditions: dict[tuple[sp.Expr, Region], sp.Basic] = field(default_factory=dict)
    _ways: dict[tuple[sp.Expr, bool], list[list[sp.Expr]]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        (self.x,) = self.outer
        self.box = self._box(self.outer + self.inner)

    def _box(self, region: Region) -> Case:
        box = self.case
        for symbol, domain in region.items():
            box = box.including(symbol, replace(domain, integer=False))
        return box

    def find(self, integrand: sp.Expr) -> list[Bound] | None:
        for rate in (None, *self._rates(integrand)):
            self.attempts = 0
            if (bounds := self._search(self._factors(integrand), [], rate)) is not None:
                return list(dict.fromkeys((g.as_coeff_Mul()[1], h) for g, h in bounds))
        return None

    def _rates(self, integrand: sp.Expr) -> list[sp.Expr]:
        """Each positive α(x) such that a power of α y occurs."""
        y, *others = self.inner
        rates = []
        for node in (
            () if others or not y.is_positive else sp.preorder_traversal(_with_exp(integrand, y))
        ):
            rate, part = node.as_independent(y, as_Add=False) if node.is_Mul else (node, node)
            base, degree = part.as_base_exp() if isinstance(part, sp.Expr) else (None, None)
            if base == y and degree.is_Rational and rate.has(self.x):
                rate = rate.as_independent(self.x, as_Add=False)[1]
                if len(signs := self.box.signs(rate)) == 1 and 0 not in signs:
                    rates.append(sp.powdenest((min(signs) * rate) ** (1 / degree), force=False))
        return list(dict.fromkeys(rates))[:3]

    def _factors(self, expr: sp.Expr, power: sp.Expr = sp.S.One) -> Powers:
        found: Powers = []
        for base, exponent in factors(expr, power):
            if exponent.has(self.x, *self.inner):
                base, exponent = sp.exp(exponent * sp.log(sp.Abs(base)), evaluate=False), sp.S.One
            if isinstance(base, sp.exp):
                whole = base.exp if self._is_separate(base) else multiplied_out(base.exp)
                found += [
                    (sp.exp(term, evaluate=False), exponent) for term in sp.Add.make_args(whole)
                ]
            else:
                found.append((base, exponent))
        return found

    def _is_separate(self, expr: sp.Expr) -> bool:
        return not (expr.has(self.x) and expr.has(*self.inner))

    def _in_u(self, expr: sp.Expr, rate: sp.Expr | None) -> sp.Expr:
        y = next(iter(self.inner))
        return expr if rate is None else _with_exp(expr, y).xreplace({y: _U / rate})

    def _search(self, pending: Powers, done: Powers, rate: sp.Expr | None) -> list[Bound] | None:
        checkpoint()
        mixed, done = [], list(done)
        for base, power in pending:
            moved = base if self._is_separate(base) else self._in_u(base, rate)
            if self._is_separate(base) or not moved.has(self.x):
                done.append((moved, power))
            else:
                mixed.append((base, power))
        if not mixed:
            self.attempts += 1
            return self._settled(done, rate)
        # Sums are opened first, so that each term can take its own way with the other factors.
        (base, power), *rest = sorted(
            mixed, key=lambda pair: not (pair[0].is_Add and pair[1].is_positive)
        )
        if len(signs := self.case.signs(power) - {0}) != 1:
            return None
        for terms in self._ways_to_bound(base, signs == POSITIVE, rate):
            bounds: list[Bound] = []
            for term in terms:
                if self.attempts > _MOST_ATTEMPTS:
                    return None
                found = self._search(self._factors(term, power) + rest, done, rate)
                if found is None:
                    break
                bounds += found
            else:
                return bounds
        return None

    def _ways_to_bound(
        self, base: sp.Expr, above: bool, rate: sp.Expr | None
    ) -> list[list[sp.Expr]]:
        """Lists of simpler terms, whose sum is at least (or at most) a constant times |base|."""
        if (base, above) not in self._ways:
            self._ways[base, above] = list(self._above(base) if above else self._below(base))
        ways = self._ways[base, above]
        if above and rate is not None and base.is_Add:
            # Terms that cancel for small u must stay together.
            groups = _grouped(self._in_u(base, rate), (_U,), by_inner=False)
            if len(groups) > 1 and not any(part.has(self.x) for _, part in groups):
                return [[outer * part for outer, part in groups], *ways]
        return ways

    def _above(self, base: sp.Expr) -> Iterator[list[sp.Expr]]:
        if isinstance(base, _BOUNDED):
            yield [sp.S.One]
        for symbols in (self.outer, self.inner):
            if (ends := self._extremes(base, symbols, above=True)) is not None:
                yield [ends]
        if base.is_Add:
            if terms := self._terms(base):
                yield terms
        elif isinstance(base, sp.log) and self.box.signs(base.args[0]) == POSITIVE:
            z = base.args[0]
            if -1 not in self.box.signs(z - 1):
                yield [z - 1]
            yield [z ** sp.Rational(1, 8), z ** sp.Rational(-1, 8)]
        elif isinstance(base, sp.cosh | sp.sinh):
            yield [sp.exp(base.args[0]), sp.exp(-base.args[0])]

    def _below(self, base: sp.Expr) -> Iterator[list[sp.Expr]]:
        floors = [
            self._extremes(base, symbols, above=False) for symbols in (self.outer, self.inner)
        ]
        floors = [floor for floor in floors if floor is not None]
        if isinstance(base, sp.cosh):
            floors += [sp.exp(base.args[0]), sp.exp(-base.args[0])]
        for terms in (base.args, self._terms(base)) if base.is_Add else ():
            if len({sign for term in terms for sign in self.box.signs(term)} - {0}) == 1:
                floors += terms
                break
        floors = list(dict.fromkeys(floors))
        yield from ([floor] for floor in floors)
        yield from (
            [sp.sqrt(sp.Abs(a)) * sp.sqrt(sp.Abs(b))] for a, b in combinations(floors[:4], 2)
        )

    def _terms(self, base: sp.Expr) -> list[sp.Expr]:
        """The terms of a sum, with those gathered that differ only in their factor in x."""
        terms = [outer * part for outer, part in _grouped(base, self.inner.symbols, by_inner=True)]
        return terms if len(terms) > 1 or terms != [base] else []

    def _extremes(self, base: sp.Expr, symbols: Region, above: bool) -> sp.Expr | None:
        """The largest or least |base| as these symbols vary, where it is monotone in each."""
        signs = self.box.signs(base) - {0}
        if above and len(signs) != 1:
            return None
        bound = base * (-1 if signs == {-1} else 1)
        with suppress(Split, Unknown):
            for symbol, domain in symbols.items():
                slope = self.box.signs(bound.diff(symbol)) - {0}
                rest = self._box((self.outer + self.inner).without([symbol]))
                if len(slope) > 1 or Finder(symbol, rest).singular(bound, domain.low, domain.high):
                    return None
                end, side = (domain.high, -1) if (slope == POSITIVE) == above else (domain.low, 1)
                bound = Local(Approach(symbol, end, side), rest).limit(bound)
                if bound.is_infinite:
                    return None
            if above or (bound != 0 and -1 not in self.box.signs(bound)):
                return bound
        return None

    def _settled(self, done: Powers, rate: sp.Expr | None) -> list[Bound] | None:
        in_u = product([pair for pair in done if pair[0].has(_U)])
        h = product([pair for pair in done if pair[0].has(*self.inner)])
        g = product([pair for pair in done if not pair[0].has(_U, *self.inner)])
        if rate is None or in_u == 1:
            return [(g, h)] if self.case.holds(self._usable(g, h)) else None
        with suppress(Split, Unknown):
            if Finder(_U, self.case).singular(in_u, sp.S.Zero, sp.oo):
                return None
            g, h = g * rate**_K, h * next(iter(self.inner)) ** _K
            usable, bounds = self._usable(g, h), []
            for approach in (Approach(_U, sp.S.Zero, 1), Approach(_U, sp.oo, -1)):
                exponents = (
                    k for k in map(sp.S, _EXPONENTS) if self._surely(usable.xreplace({_K: k}))
                )
                local = Local(approach, self.case)
                k = next((k for k in exponents if local.is_bounded(in_u / _U**k)), None)
                if k is None:
                    return None
                bounds.append((g.xreplace({_K: k}), h.xreplace({_K: k})))
            return bounds
        return None

    def _usable(self, g: sp.Expr, h: sp.Expr) -> sp.Basic:
        integrable = self._finite(h, self.inner)
        if integrable == sp.false:
            return sp.false
        return integrable & self._finite(self.weight * g**self.power, self.outer)

    def _finite(self, kernel: sp.Expr, over: Region) -> sp.Basic:
        if (kernel, over) not in self._conditions:
            given = self.case.region + {_K: REAL}
            self._conditions[kernel, over] = converges(kernel, over, given).finite_when
        return self._conditions[kernel, over]

    def _surely(self, condition: sp.Basic) -> bool:
        try:
            return self.case.holds(condition)
        except Split:
            return False


def _with_exp(expr: sp.Expr, y: sp.Symbol) -> sp.Expr:
    """b^y as exp(y log b), so that its rate shows."""
    return expr.replace(
        lambda node: node.is_Pow and node.exp.has(y) and not node.base.has(y),
        lambda node: sp.exp(multiplied_out(node.exp * sp.log(node.base)), evaluate=False),
    )


def _grouped(expr: sp.Expr, inner: tuple[sp.Symbol, ...], by_inner: bool) -> list[Bound]:
    """A sum as pairs (factor free of `inner`, other factor), gathered by one of the two."""
    groups: dict[sp.Expr, sp.Expr] = {}
    for term in sp.Add.make_args(multiplied_out(expr)):
        outer, part = term.as_independent(*inner, as_Add=False)
        number, outer = outer.as_coeff_Mul()
        key, value = (part, outer) if by_inner else (outer, part)
        groups[key] = groups.get(key, sp.S.Zero) + number * value
    return [(value, key) if by_inner else (key, value) for key, value in groups.items()]
