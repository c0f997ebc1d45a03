"""Bounds as formulas in the shares: the pieces of the elimination, joined and written briefly."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import sympy as sp
from flint import fmpq
from sympy.logic.inference import satisfiable

from jeffsym.calculus.linear import to_fmpq, to_rational
from jeffsym.errors import OutOfTimeError
from jeffsym.identification.sets.elimination import Search
from jeffsym.identification.sets.facts import TARGET, Facts
from jeffsym.identification.sets.pieces import Piece, pieces
from jeffsym.identification.sets.problem import RELATIONS, Problem
from jeffsym.identification.sets.ring import Factor, Poly, StuckError
from jeffsym.identification.sets.system import (
    ANY,
    LOWER,
    NEGATIVE,
    POSITIVE,
    UPPER,
    ZERO,
    Setting,
    Signs,
    Span,
    flipped,
)
from jeffsym.timing import timed

Terms = tuple[sp.Expr, ...]
Clause = dict[Factor, Signs]

_RELATION_OF = {signs: relation for relation, signs in RELATIONS.items()}


@dataclass(frozen=True)
class Formulas:
    lower: sp.Expr
    upper: sp.Expr
    nonzero: tuple[sp.Expr, ...]
    """The formulas are shown only where none of these vanishes."""


class Projection:
    """A problem whose shares are positive symbols, with its parameters eliminated."""

    def __init__(self, problem: Problem) -> None:
        self.problem, self.facts = problem, Facts(problem)
        self.ring = ring = problem.ring((*problem.constants, *problem.shares))
        spans = dict.fromkeys(range(len(ring.gens))[-len(problem.shares) :], Span(fmpq(0)))
        for x, domain in enumerate(problem.constants.values(), ring.size):
            low, high = (to_fmpq(e) if e.is_Rational else None for e in (domain.low, domain.high))
            spans[x] = Span(low, high, not domain.closed[0], not domain.closed[1])
        self._signs: dict[Factor, Signs] = {}
        self.setting = Setting(ring, self._given_signs, given_spans=spans)

    def _given_signs(self, factor: Factor) -> Signs:
        if factor not in self._signs:
            self._signs[factor] = self.facts.signs(self.ring.expr(factor.poly))
        return self._signs[factor]

    @cached_property
    def pieces(self) -> list[Piece]:
        search = Search(pieces)
        return [each for s in self.problem.systems(self.setting) for each in search.answers(s)]

    def laws(self) -> list[sp.Basic]:
        """Relations among the shares that the model obeys: those that the elimination meets."""
        with suppress(StuckError, OutOfTimeError), timed(0.04):
            self.pieces  # noqa: B018
        proved = [(f, s) for f, s in self._signs.items() if s != ANY and not f.unknowns]
        zeros = [f.poly if f.linear else self.shortest(f.poly) for f, s in proved if s == ZERO]
        equal = [sp.Eq(*self._sides(poly), evaluate=False) for poly in zeros]
        return equal + [self._relation(f, s) for f, s in proved if s != ZERO]

    def formulas(self) -> Formulas:
        if not self.pieces:
            raise StuckError
        lower, upper = self.problem.restored(self._joined(LOWER), self._joined(UPPER))
        special = [self._written(f)[1] for f in dict.fromkeys(self.setting.coincidences)]
        special = [each.xreplace(self.problem.atoms) for each in special]
        return Formulas(lower, upper, tuple(e for e in special if not e.is_positive))

    def _joined(self, side: int) -> sp.Expr:
        """The outermost end among the pieces that exist."""
        options: dict[Terms, list[Clause]] = {}
        for piece in self.pieces:
            if piece.side == side:
                terms = tuple(sorted(set(piece.terms), key=sp.default_sort_key))
                options.setdefault(terms, []).append(self._clause(piece))
        if len(options) == 1:
            return self._innermost(next(iter(options)), side)
        final = {t: when for t, when in options.items() if all(self._is_bound(e, side) for e in t)}
        for terms, when in final.items():
            if self._covers(when):
                return self._innermost(terms, side)
        if self._covers([clause for when in final.values() for clause in when]):
            return self._innermost(self._undominated({e for t in final for e in t}, side), side)
        rest = {terms: when for terms, when in options.items() if terms not in final}
        while alone := next((t for t in list(rest)[:-1] if _is_alone(t, rest)), None):
            final[alone] = rest.pop(alone)
        cases = [(self._innermost(t, side), self._condition(when)) for t, when in final.items()]
        return sp.Piecewise(*cases, (self._outermost(rest, side), True))

    def _clause(self, piece: Piece) -> Clause:
        """The piece's conditions, less those that hold of all shares but special ones."""
        clause = {}
        for factor, signs in (piece.when.pruned() or piece.when).signs.items():
            if self._given_signs(factor) & ~signs & ~ZERO:
                clause[factor] = signs
            elif self._given_signs(factor) & ~signs:
                self.setting.coincidences.append(factor)
        return clause

    def _is_bound(self, term: sp.Expr, side: int) -> bool:
        """Whether the target is proved never to pass this term."""
        return bool(term == side * sp.oo) or self._is_nonnegative(side * (term - TARGET))

    def _is_nonnegative(self, expr: sp.Expr) -> bool:
        return bool(expr == sp.oo or (expr != -sp.oo and not self.facts.signs(expr) & NEGATIVE))

    def _undominated(self, terms: set[sp.Expr], side: int) -> Terms:
        kept = sorted(terms, key=sp.default_sort_key)
        for term in kept[::-1]:
            if any(self._is_nonnegative(side * (term - e)) for e in kept if e != term):
                kept.remove(term)
        return tuple(kept)

    def _covers(self, clauses: list[Clause]) -> bool:
        """Whether one of the clauses holds whenever no factor in them vanishes."""
        names = {f: sp.Dummy() for clause in clauses for f in clause}
        misses = [
            sp.Or(*(~names[f] if s & POSITIVE else names[f] for f, s in clause.items()))
            for clause in clauses
        ]
        if satisfiable(sp.And(*misses)):
            return False
        if all(clauses):
            self.setting.coincidences += names
        return True

    def _innermost(self, terms: Terms, side: int) -> sp.Expr:
        if any(isinstance(term, sp.Piecewise) for term in terms):
            terms = self._with_few_guards(terms, side)
        return (sp.Max if side == LOWER else sp.Min)(*map(self._brief, terms), evaluate=False)

    def _with_few_guards(self, terms: Terms, side: int) -> Terms:
        """A term whose guard fails gives way to the target's own end, which must be finite."""
        end = self.facts.reach[side]
        plain = self._undominated({end, *(t for t in terms if not t.has(sp.Piecewise))}, side)
        guards: dict[sp.Expr, list[sp.Basic]] = {}
        for value, guard in (term.args[0] for term in terms if isinstance(term, sp.Piecewise)):
            idle = any(self._is_nonnegative(side * (value - other)) for other in plain)
            if not idle and not self.facts.excludes(guard):
                guards.setdefault(value, []).append(guard)
        if guards and plain[0].is_infinite:
            raise StuckError
        cases = [(self._brief(value), sp.Or(*when)) for value, when in guards.items()]
        return (*plain, *(sp.Piecewise(case, (self._brief(plain[0]), True)) for case in cases))

    def _outermost(self, options: dict[Terms, list[Clause]], side: int) -> sp.Expr:
        """An option that does not exist is replaced by a harmless finite value.

        Infinity would be simpler, but SymPy misjudges Min and Max of Piecewise that hold it.
        """
        if len(options) == 1:
            return self._innermost(next(iter(options)), side)
        cases = [(self._innermost(t, side), self._condition(when)) for t, when in options.items()]
        endless = [case for case in cases if case[0].is_infinite]
        cases, far = [case for case in cases if case not in endless], self.facts.reach[-side]
        choices = []
        for case in cases:
            others = [each for each in cases if each != case] if far.is_infinite else []
            *between, last = others or [(case[0] if far.is_infinite else far, True)]
            choices.append(sp.Piecewise(case, *between, (last[0], True)))
        outermost = (sp.Min if side == LOWER else sp.Max)(*choices, evaluate=False)
        return sp.Piecewise(*endless, (outermost, True))

    def _condition(self, clauses: list[Clause]) -> sp.Basic:
        """With its boundary, so that at special shares a formula gives its limit."""
        closed = [{factor: signs | ZERO for factor, signs in each.items()} for each in clauses]
        self.setting.coincidences += [
            f for each in clauses for f, s in each.items() if not s & ZERO
        ]
        weakest = [a for a in closed if not any(b.items() < a.items() for b in closed)]
        return sp.Or(*(sp.And(*(self._relation(*each) for each in c.items())) for c in weakest))

    def _relation(self, factor: Factor, signs: Signs) -> sp.Basic:
        poly = self.shortest(factor.poly)
        if signs & POSITIVE:
            poly, signs = -poly, flipped(signs)
        return _RELATION_OF[signs](*self._sides(poly), evaluate=False)

    def _sides(self, poly: Poly) -> tuple[sp.Expr, sp.Expr]:
        """Two sums of positive terms whose difference has the sign of `poly`."""
        plus = self.ring.context.from_dict({m: c for m, c in poly.terms() if c > 0})
        left, right = (self.ring.expr(p).xreplace(self.problem.atoms) for p in (plus, plus - poly))
        return left, right

    @cached_property
    def _identities(self) -> list[Poly]:
        """The linear relations among the shares, such as their sum being one."""
        rows = self.problem.cases[0].equations(self.ring, self.problem.shares)
        linear = [p for p in rows if not self.ring.unknowns(p) and p.total_degree() == 1]
        return [p for p in linear if self.facts.signs(self.ring.expr(p)) == ZERO]

    def shortest(self, poly: Poly) -> Poly:
        """The same function of the shares, after the identities have cancelled what they can."""

        def length(poly: Poly) -> tuple[int, int]:
            minus = sum(c < 0 for c in poly.coeffs())
            return len(poly), min(minus, len(poly) - minus)

        while True:
            options = [poly]
            for identity in self._identities:
                for lead in self._terms(identity):
                    quotients = (divmod(term, lead) for term in self._terms(poly))
                    options += [poly - q * identity for q, rest in quotients if rest.is_zero()]
            best = min(options, key=length)
            if best is poly:
                return poly
            poly = best

    def _terms(self, poly: Poly) -> list[Poly]:
        return [self.ring.context.from_dict({m: c}) for m, c in poly.terms()]

    def _written(self, factor: Factor) -> tuple[sp.Expr, sp.Expr]:
        """A number times a sum with whole coefficients, which is positive where that is known."""
        poly = self.shortest(factor.poly)
        content, expr = self.ring.expr(poly).primitive()
        signs, lean = self._given_signs(factor), sum(1 if c > 0 else -1 for c in poly.coeffs())
        flip = not signs & POSITIVE or (signs & NEGATIVE and lean < 0)
        return (-content, -expr) if flip else (content, expr)

    def _brief(self, term: sp.Expr) -> sp.Expr:
        try:
            top, bottom = self.ring.ratio(term)
        except StuckError:
            plain = term.is_Add or term.is_Mul or term.is_Pow
            return term.func(*map(self._brief, term.args)) if plain else term
        if bottom.is_constant() and sum(power for _, power in self.ring.factor(top)[1]) <= 1:
            return self.ring.expr(self.shortest(top))
        number, parts = to_rational(top.leading_coefficient()), []
        for poly, sign in ((top, 1), (bottom, -1)):
            for factor, power in self.ring.factor(poly)[1]:
                content, expr = self._written(factor)
                if number * content < 0 and power % 2 and self._given_signs(factor) == ANY:
                    content, expr = -content, -expr
                number *= content ** (sign * power)
                parts.append(expr ** (sign * power))
        return sp.Mul(number, *parts)


def _is_alone(terms: Terms, options: dict[Terms, list[Clause]]) -> bool:
    """Whether no other option holds where this one does."""
    others = [clause for other, when in options.items() if other != terms for clause in when]
    return all(
        any(not s & b.get(f, ANY) for f, s in a.items()) for a in options[terms] for b in others
    )
