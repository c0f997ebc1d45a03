"""Upper bounds for an integral with a parameter: |integrand| ≤ C · Σ g(x) h(y) on a box.

Then the integral is at most a constant times Σ g(x), if each h is integrable. The search bounds
one mixed factor after another. What remains of a product u = α(x) y is enclosed by powers of u.
"""

from contextlib import suppress
from dataclasses import dataclass, field

import sympy as sp

from jeffsym.calculus.asymptotics.local import Approach, Local
from jeffsym.calculus.cases import POSITIVE, Case, Split, Unknown
from jeffsym.calculus.convergence import converges
from jeffsym.calculus.convergence.factors import Powers, factors, product
from jeffsym.calculus.convergence.named_ways import U, Ways, with_exp
from jeffsym.calculus.region import REAL, Region
from jeffsym.calculus.roots.finder import Finder
from jeffsym.timing import checkpoint

Bound = tuple[sp.Expr, sp.Expr]

_QUARTERS = sorted([*range(-20, 21), -32, 32, -48, 48], key=abs)
_MOST_ATTEMPTS = 300
_MOST_RATES = 3
_K = sp.Symbol("k", real=True, own=True, exponent=True)


@dataclass
class Envelope:
    """A search for bounds such that ∫ weight · g^power dx and ∫ h dy are finite."""

    outer: Region
    inner: Region
    weight: sp.Expr
    power: sp.Expr
    case: Case
    _attempts: int = 0
    _conditions: dict[tuple[sp.Expr, Region], sp.Basic] = field(default_factory=dict)

    def find(self, integrand: sp.Expr) -> list[Bound] | None:
        for rate in (None, *self._rates(integrand)):
            self._attempts = 0
            ways = Ways(self.outer, self.inner, self.case, rate)
            if (bounds := self._search(self._factors(integrand, sp.S.One), [], ways)) is not None:
                return list(
                    dict.fromkeys(
                        (g.as_independent(*g.free_symbols, as_Add=False)[1], h) for g, h in bounds
                    )
                )
        return None

    def _rates(self, integrand: sp.Expr) -> list[sp.Expr]:
        """Each positive α(x) such that a power of α y occurs."""
        (x,), (y, *others), rates = self.outer, self.inner, []
        if others or not y.is_positive:
            return []
        for node in sorted(with_exp(integrand, y).atoms(sp.Mul), key=sp.default_sort_key):
            rate, part = node.as_independent(y, as_Add=False)
            base, degree = part.as_base_exp()
            if base == y and degree.is_Rational and rate.has(x):
                rate = rate.as_independent(x, as_Add=False)[1]
                if len(signs := self.case.within(self.outer).signs(rate)) == 1 and 0 not in signs:
                    rates.append((min(signs) * rate) ** (1 / degree))
        return list(dict.fromkeys(rates))[:_MOST_RATES]

    def _factors(self, expr: sp.Expr, power: sp.Expr) -> Powers:
        """Factors with constant powers, and an exponential for each term of an exponent."""
        found: Powers = []
        for base, exponent in factors(expr, power):
            if exponent.has(*self.outer, *self.inner, U):
                base, exponent = sp.exp(exponent * sp.log(sp.Abs(base)), evaluate=False), sp.S.One
            if isinstance(base, sp.exp):
                found += [
                    (sp.exp(term, evaluate=False), exponent) for term in sp.Add.make_args(base.exp)
                ]
            else:
                found.append((base, exponent))
        return found

    def _search(self, pending: Powers, done: Powers, ways: Ways) -> list[Bound] | None:
        checkpoint()
        self._attempts += 1
        powers: dict[sp.Expr, sp.Expr] = {}
        for base, power in pending:
            powers[base] = powers.get(base, sp.S.Zero) + power
        sorted_out = [
            (base, power, ways.simple(base)) for base, power in powers.items() if power != 0
        ]
        done = done + [(simple, power) for _, power, simple in sorted_out if simple is not None]
        mixed = [(base, power) for base, power, simple in sorted_out if simple is None]
        if not mixed:
            return self._settled(done, ways.rate)
        # The largest sum is opened first, so that each term can take its own way with the rest.
        (base, power), *rest = sorted(
            mixed, key=lambda p: -sp.count_ops(p[0]) * (p[0].is_Add and p[1].is_positive is True)
        )
        if len(signs := self.case.signs(power) - {0}) != 1:
            return None
        for terms in ways.of(base, above=signs == POSITIVE):
            bounds: list[Bound] = []
            for term in terms:
                if self._attempts > _MOST_ATTEMPTS:
                    return None
                if (found := self._search(self._factors(term, power) + rest, done, ways)) is None:
                    break
                bounds += found
            else:
                return bounds
        return None

    def _settled(self, done: Powers, rate: sp.Expr | None) -> list[Bound] | None:
        in_u = product([pair for pair in done if pair[0].has(U)])
        h = product([pair for pair in done if pair[0].has(*self.inner)])
        g = product([pair for pair in done if not pair[0].has(U, *self.inner)])
        if rate is None or in_u == 1:
            return [(g, h)] if self.case.holds(self._usable(g, h)) else None
        g, h = g * rate**_K, h * self.inner.symbols[0] ** _K
        with suppress(Split, Unknown):
            if (usable := self._usable(g, h)) == sp.false:
                return None
            trials = (sp.Rational(quarters, 4) for quarters in _QUARTERS)
            exponents = [k for k in trials if self._surely(usable.xreplace({_K: k}))]
            if not exponents or Finder(U, self.case).singular(in_u, sp.S.Zero, sp.oo):
                return None
            # One power serves for u < 1 and another for u > 1.
            ends = (
                (Approach(U, sp.S.Zero, 1), min(exponents)),
                (Approach(U, sp.oo, -1), max(exponents)),
            )
            if all(Local(approach, self.case).is_bounded(in_u / U**k) for approach, k in ends):
                chosen = (self._plainest(in_u, approach, exponents) for approach, _ in ends)
                return [(g.xreplace({_K: k}), h.xreplace({_K: k})) for k in chosen]
        return None

    def _plainest(self, in_u: sp.Expr, approach: Approach, exponents: list[sp.Expr]) -> sp.Expr:
        local = Local(approach, self.case)
        return next(k for k in exponents if local.is_bounded(in_u / U**k))

    def _usable(self, g: sp.Expr, h: sp.Expr) -> sp.Basic:
        small = self._finite(self.weight * g**self.power, self.outer)
        return small if small == sp.false else small & self._finite(h, self.inner)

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
