"""Kernels of one variable that hold integrals or sums with no closed form.

The kernel must be weight · (closed + Σ factor · total)^power. Its mass is infinite if that of a
lower bound is, at an end; and finite if that of an upper bound is, everywhere.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from itertools import product as choices

import sympy as sp

from jeffsym.calculus.asymptotics.local import Approach, Local
from jeffsym.calculus.cases import POSITIVE, Case, Unknown, range_of
from jeffsym.calculus.convergence import converges
from jeffsym.calculus.convergence.factors import factors, product
from jeffsym.calculus.convergence.line_point import at_least, examine, renamed
from jeffsym.calculus.convergence.line_wording import argument, at
from jeffsym.calculus.convergence.named_envelope import Envelope
from jeffsym.calculus.convergence.named_floor import floors
from jeffsym.calculus.region import UNIT, Domain, Region
from jeffsym.calculus.rows import is_row_sum
from jeffsym.steps import Step, Table, equation, step

Rows = list[tuple[Region, sp.Expr, Region, sp.Expr, sp.Expr]]


def named_totals(expr: sp.Expr, x: sp.Symbol) -> list[sp.Expr]:
    totals = (
        t for t in expr.atoms(sp.Integral, sp.Sum) if x in t.free_symbols and not is_row_sum(t)
    )
    return sorted(totals, key=sp.default_sort_key)


@dataclass(frozen=True)
class Named:
    x: sp.Symbol
    domain: Domain
    case: Case
    weight: sp.Expr
    closed: sp.Expr
    terms: tuple[tuple[sp.Expr, sp.Expr], ...]
    power: sp.Expr

    @classmethod
    def of(cls, kernel: sp.Expr, x: sp.Symbol, domain: Domain, case: Case) -> "Named":
        pairs = factors(case.reduce(kernel))
        holding = [pair for pair in pairs if named_totals(pair[0], x)]
        beyond = Unknown(
            "Bounds are found only for a positive power of a sum that is linear in its integrals."
        )
        if len(holding) != 1 or holding[0][1].has(x) or not case.has_sign(holding[0][1], POSITIVE):
            raise beyond
        base, power = holding[0]
        hidden = {total: sp.Dummy() for total in named_totals(base, x)}
        linear = base.xreplace(hidden)
        terms = [(linear.diff(name), total) for total, name in hidden.items() if linear.has(name)]
        if any(factor.has(*hidden.values()) or named_totals(t.function, x) for factor, t in terms):
            raise beyond
        closed = linear.xreplace(dict.fromkeys(hidden.values(), sp.S.Zero))
        weight = product([pair for pair in pairs if pair not in holding])
        return cls(x, domain, case, weight, closed, tuple(terms), power)

    def divergence(self, approach: Approach) -> list[Step] | None:
        """The argument that the mass is infinite at this end, if one is found."""
        inside, local = self.case.including(self.x, self.domain), Local(approach, self.case)
        helping = [
            (factor, total)
            for factor, total in self.terms
            if -1 not in inside.signs(factor * total)
        ]
        hindering = [term for term in self.terms if term not in helping]
        for floor, reason in self._floors(helping, local):
            found = examine(self.weight * floor**self.power, approach, self.domain, self.case)
            if found.finite:
                continue
            near = _pieces(self.domain, self.case)[0 if approach.side > 0 else -1]
            # A ratio whose integral against dt/t is finite tends to zero.
            gauge = sp.Abs(approach.t.diff(self.x) / approach.t) / floor
            rows = self._bounds(hindering, [near], gauge, sp.S.One)
            if rows is None:
                continue
            steps = [reason]
            if rows:
                text = "The integrals that may be negative are of a smaller order."
                steps.append(step("named-bound", text, substeps=[_enclosures(rows)]))
            return [*steps, *argument(approach, at_least(found, self.weight * floor**self.power))]
        return None

    def _floors(
        self, helping: list[tuple[sp.Expr, sp.Expr]], local: Local
    ) -> Iterator[tuple[sp.Expr, Step]]:
        """Functions of which closed + Σ helping is eventually at least a constant multiple."""
        sign = local.sign(self.closed)
        if sign > 0:
            text = "the closed terms {2} are positive. Nonnegative integrals only add to them."
            yield self.closed, at(local.approach, "named-floor", text, self.closed)
        for factor, total in helping:
            for floor in floors(total, local):
                order = sp.Abs(factor) * floor.order
                if sign >= 0 or not local.is_bounded(order / self.closed):
                    text = (
                        "put {2} in {3}. Its integrand keeps one sign, and is of the order of {4} "
                        "for a range of values, so by Fatou's lemma its size is at least that."
                    )
                    values = (equation(total.limits[0][0], floor.shown), total, floor.order)
                    yield order, at(local.approach, "fatou", text, *values)

    def convergence(self) -> list[Step] | None:
        """The argument that the whole mass is finite, if one is found."""
        over, steps = Region({self.x: self.domain}), []
        if self.closed != 0:
            part = self.weight * sp.Abs(self.closed) ** self.power
            found = converges(part, over, self.case.region)
            if not self.case.holds(found.finite_when):
                return None
            text = "The terms in closed form give {0}, which has finite mass."
            steps.append(step("named-closed", text, part, substeps=found.steps))
        rows = self._bounds(
            list(self.terms), _pieces(self.domain, self.case), self.weight, self.power
        )
        if rows is None:
            return None
        bounds: dict[Region, dict[sp.Expr, None]] = {}
        for piece, _, _, g, _ in rows:
            bounds.setdefault(piece, {})[g] = None
        pieces = [f"{{{2 * k}}} for {{{2 * k + 1}}}" for k in range(len(bounds))]
        values = [value for piece, each in bounds.items() for value in (sp.Add(*each), piece)]
        subject = "The integral is" if len(self.terms) == 1 else "The integrals are"
        text = f"{subject} at most a constant times {'; '.join(pieces)}. "
        text += "With these bounds the mass is finite."
        return [*steps, step("named-bound", text, *values, substeps=[_enclosures(rows)])]

    def _bounds(
        self,
        terms: list[tuple[sp.Expr, sp.Expr]],
        pieces: list[Domain],
        weight: sp.Expr,
        power: sp.Expr,
    ) -> Rows | None:
        rows: Rows = []
        for (factor, total), piece in choices(terms, pieces):
            found = self._enclosed(
                total, Region({self.x: piece}), weight * sp.Abs(factor) ** power, power
            )
            if found is None:
                return None
            rows += found
        return rows

    def _enclosed(
        self, total: sp.Expr, outer: Region, weight: sp.Expr, power: sp.Expr
    ) -> Rows | None:
        for integrand, region, variable in _standard_forms(total, self.x):
            rows: Rows = []
            for values, inner in _boxes(region, self.case):
                part = integrand.xreplace(values)
                if part.has(sp.Eq, sp.Ne):
                    raise Unknown("Terms that are defined one by one are not bounded.")
                bounds = Envelope(outer, inner, weight, power, self.case).find(part)
                if bounds is None:
                    break
                rows += [(outer, variable.xreplace(values), inner, g, h) for g, h in bounds]
            else:
                return rows
        return None


def _enclosures(rows: Rows) -> Step:
    text = (
        "On each piece, the integrand is at most a constant times a sum of products. "
        "The second factor of each is integrable, so the first ones bound the integral."
    )
    header = ("for", "integrand at", "where", "first factor", "second factor")
    return step("envelope", text, show=[Table(header, tuple(rows))])


def _pieces(domain: Domain, case: Case) -> list[Domain]:
    """Intervals on which signs are simple, none with two ends at risk."""
    low, high = domain.low, domain.high
    cuts = [
        sp.S(cut)
        for cut in (-1, 0, 1)
        if case.signs(cut - low) == case.signs(high - cut) == POSITIVE
    ]
    if domain.bounded and not cuts:
        cuts = [(low + high) / 2]
    elif not cuts:
        cuts = [low + 1 if high == sp.oo else high - 1]
    return [Domain(*ends) for ends in pairwise([low, *cuts, high])]


def _standard_forms(total: sp.Expr, x: sp.Symbol) -> Iterator[tuple[sp.Expr, Region, sp.Expr]]:
    """Integrands on ranges that are free of x, whose integrals are at least |total|.

    The third item is the original variable, in terms of the new one.
    """
    region, integrand = range_of(total), total.function
    (y, domain), *others = region.items()
    if not any(x in each.free_symbols for each in region.values()):
        yield integrand, region, sp.Tuple(*region) if others else y
    elif not others and not domain.integer:
        low, high = domain.low, domain.high
        if not (low.has(x) and high.has(x)) and (high - low).is_extended_positive:
            wider = Domain(-sp.oo if low.has(x) else low, sp.oo if high.has(x) else high)
            yield integrand, Region({y: wider}), y
        if domain.bounded:
            z = renamed(y, UNIT)
            value = low + (high - low) * z
            yield integrand.xreplace({y: value}) * (high - low), Region({z: UNIT}), value


def _boxes(region: Region, case: Case) -> Iterator[tuple[dict[sp.Symbol, sp.Expr], Region]]:
    """Substitutions that cover the range piece by piece, mirrored where it is negative."""
    if not region.is_box:
        raise Unknown("An integral over a nested region is not bounded.")
    for chosen in choices(*(_inner_pieces(y, domain, case) for y, domain in region.items())):
        values = {y: value for y, (value, _) in zip(region, chosen, strict=True)}
        yield values, sum((inner for _, inner in chosen), Region())


def _inner_pieces(y: sp.Symbol, domain: Domain, case: Case) -> Iterator[tuple[sp.Expr, Region]]:
    if domain.integer:
        pieces = [domain]
        if domain.low == 0:
            pieces = [Domain.integers(0, 0), Domain.integers(1, domain.high)]
    else:
        pieces = _pieces(domain, case)
    for piece in pieces:
        mirrored = not piece.integer and 1 not in case.signs(piece.high)
        piece = Domain(-piece.high, -piece.low) if mirrored else piece
        symbol = renamed(y, piece)
        yield (
            (piece.low if piece.low == piece.high else -symbol if mirrored else symbol),
            Region({symbol: piece}),
        )
