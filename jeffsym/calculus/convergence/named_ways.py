"""Ways to bound one factor of an integrand that holds both the parameter x and the variables y.

A way is a list of simpler terms, whose sum is at least (or at most) a constant times |factor|.
Given a rate α(x), functions of the product u = α y alone count as simple.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import combinations

import sympy as sp

from jeffsym.calculus.asymptotics.local import Approach, Local
from jeffsym.calculus.cases import POSITIVE, Case, Split, Unknown
from jeffsym.calculus.inequalities import multiplied_out
from jeffsym.calculus.region import Domain, Region
from jeffsym.calculus.roots.finder import Finder
from jeffsym.calculus.same_sign import RANGES

Way = list[sp.Expr]

U = sp.Symbol("u", positive=True, own=True, product=True)
U_RANGE = Region({U: Domain(sp.S.Zero, sp.oo)})


class Ways:
    def __init__(self, outer: Region, inner: Region, case: Case, rate: sp.Expr | None) -> None:
        (self.x,), self.y = outer, inner.symbols[0]
        self.outer, self.case, self.rate = outer, case, rate
        self.inner = Region((y, replace(domain, integer=False)) for y, domain in inner.items())
        self.region = outer + self.inner + U_RANGE
        self.box = case.within(self.region)
        self._found: dict[tuple[sp.Expr, bool], list[Way]] = {}

    def simple(self, expr: sp.Expr) -> sp.Expr | None:
        """`expr` as a function of x alone, of y alone or of u alone, if it is one."""
        if expr.has(self.x) + expr.has(*self.inner) + expr.has(U) <= 1:
            return expr
        moved = self._in_u(expr)
        return None if moved.has(self.x) else moved

    def _in_u(self, expr: sp.Expr) -> sp.Expr:
        return (
            expr if self.rate is None else with_exp(expr, self.y).xreplace({self.y: U / self.rate})
        )

    def _in_y(self, expr: sp.Expr) -> sp.Expr:
        return expr if self.rate is None else expr.xreplace({U: self.rate * self.y})

    def of(self, base: sp.Expr, above: bool) -> list[Way]:
        if (base, above) not in self._found:
            factor = self._in_y(base)
            self._found[base, above] = list(self._above(factor) if above else self._below(factor))
        return self._found[base, above]

    def _above(self, base: sp.Expr) -> Iterator[Way]:
        if type(base) in RANGES:
            yield [sp.S.One]
        if base.is_Add and self.rate is not None:
            yield from self._gathered_in_u(base)
        yield from self._opened(base)
        yield from _with_means(self._extremes(base, above=True))
        if base.is_Add:
            terms = [outer * part for part, outer in _gathered(base, self.inner, by_inner=True)]
            yield from ([terms] if terms != [base] else [])
        elif isinstance(base, sp.log) and self.box.signs(z := base.args[0]) == POSITIVE:
            yield from ([[z - 1]] if -1 not in self.box.signs(z - 1) else [])
            yield [z ** sp.Rational(1, 8), z ** sp.Rational(-1, 8)]
        elif isinstance(base, sp.cosh | sp.sinh):
            yield [sp.exp(base.args[0]), sp.exp(-base.args[0])]

    def _below(self, base: sp.Expr) -> Iterator[Way]:
        floors = self._extremes(base, above=False)
        if isinstance(base, sp.cosh):
            floors += [sp.exp(base.args[0]), sp.exp(-base.args[0])]
        if base.is_Add:
            gathered = [outer * part for part, outer in _gathered(base, self.inner, by_inner=True)]
            for terms in (base.args, gathered):
                if len({sign for term in terms for sign in self.box.signs(term)} - {0}) == 1:
                    floors += [term for term in terms if term != base]
                    break
        yield from _with_means(list(dict.fromkeys(floors)))
        yield from self._opened(base)

    def _opened(self, base: sp.Expr) -> Iterator[Way]:
        """exp(y (a + b)) is a product."""
        if isinstance(base, sp.exp) and (terms := multiplied_out(base.exp)).is_Add:
            yield [sp.exp(terms, evaluate=False)]

    def _gathered_in_u(self, base: sp.Expr) -> Iterator[Way]:
        """Σ c(x) F(u), so that terms that cancel stay together; also with each F(∞) taken out."""
        groups = _gathered(self._in_u(base), U_RANGE, by_inner=False)
        if len(groups) < 2:
            return
        yield [outer * part for outer, part in groups]
        with suppress(Split, Unknown):
            local = Local(Approach(U, sp.oo, -1), self.case.within(self.outer))
            ends = [
                end if (end := local.limit(part)).is_finite else sp.S.Zero for _, part in groups
            ]
            if any(ends):
                pairs = list(zip(groups, ends, strict=True))
                moving = [outer * (part - end) for (outer, part), end in pairs if part != end]
                yield [*moving, sp.Add(*(outer * end for (outer, _), end in pairs))]

    def _extremes(self, base: sp.Expr, above: bool) -> list[sp.Expr]:
        """The largest or least |base| over x, over y, over x at fixed u, or over a wave's range."""
        trials = [(base, self.outer), (base, self.inner)]
        if self.rate is not None:
            trials.append((self._in_u(base), self.outer))
        waves = sorted(
            (w for w in base.atoms(sp.sin, sp.cos) if w.has(self.y)), key=sp.default_sort_key
        )
        if waves and not above:
            heights = {wave: sp.Dummy(real=True) for wave in waves}
            span = Domain(-sp.S.One, sp.S.One)
            trials.append((base.xreplace(heights), Region(dict.fromkeys(heights.values(), span))))
        signs = self.box.signs(base) - {0}
        if above and len(signs) != 1:
            return []
        side = -1 if signs == {-1} else 1
        found = (self._extreme(side * expr, symbols, above) for expr, symbols in trials)
        return [bound for bound in found if bound is not None]

    def _extreme(self, bound: sp.Expr, symbols: Region, above: bool) -> sp.Expr | None:
        """Where `bound` is monotone in each symbol, its limit at the right corner."""
        region = self.region + symbols
        with suppress(Split, Unknown):
            for symbol, domain in symbols.items():
                rest = self.case.within(region.without([symbol]))
                varying = bound.exp if isinstance(bound, sp.exp) else bound
                slope = rest.including(symbol, domain).signs(varying.diff(symbol)) - {0}
                if len(slope) > 1 or Finder(symbol, rest).singular(bound, domain.low, domain.high):
                    return None
                end, side = (domain.high, -1) if (slope == POSITIVE) == above else (domain.low, 1)
                bound = Local(Approach(symbol, end, side), rest).limit(bound)
                if bound.is_infinite:
                    return None
            if above or (bound != 0 and -1 not in self.box.signs(bound)):
                return bound
        return None


def _with_means(bounds: list[sp.Expr]) -> Iterator[Way]:
    """Each bound, and the geometric mean of each two."""
    yield from ([bound] for bound in bounds)
    yield from ([sp.sqrt(sp.Abs(a)) * sp.sqrt(sp.Abs(b))] for a, b in combinations(bounds[:4], 2))


def with_exp(expr: sp.Expr, y: sp.Symbol) -> sp.Expr:
    """b^y as exp(y log b), so that its rate shows."""
    return expr.replace(
        lambda node: node.is_Pow and node.exp.has(y) and not node.base.has(y),
        lambda node: sp.exp(multiplied_out(node.exp * sp.log(node.base)), evaluate=False),
    )


def _gathered(expr: sp.Expr, inner: Region, by_inner: bool) -> list[tuple[sp.Expr, sp.Expr]]:
    """A sum as pairs (factor, sum of cofactors), by the factor with `inner` or the other."""
    groups: dict[sp.Expr, sp.Expr] = {}
    for term in sp.Add.make_args(multiplied_out(expr)):
        outer, part = term.as_independent(*inner, as_Add=False)
        number, outer = outer.as_coeff_Mul()
        key, value = (part, outer) if by_inner else (outer, part)
        groups[key] = groups.get(key, sp.S.Zero) + number * value
    return list(groups.items())
