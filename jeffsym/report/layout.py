"""The one book-style layout of expressions, conditions and regions, which every format shares."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from typing import Any

import sympy as sp
from sympy.core.relational import Relational

from jeffsym.calculus.region import REAL, Domain, Region
from jeffsym.report import arrange, functions
from jeffsym.report.arrange import Power, is_negated, negated
from jeffsym.report.boxes import Binding, Box, joined, run
from jeffsym.report.dialect import Dialect
from jeffsym.report.names import Name, Names
from jeffsym.report.numbers import (
    SHOWN_DIGITS,
    as_decimal,
    digits_to_tell_apart,
    is_long,
    significant,
)
from jeffsym.report.values import normalized
from jeffsym.steps import Equation

_RELATIONS = {"==": "=", "!=": "≠", "<": "<", "<=": "≤", ">": ">", ">=": "≥"}


@dataclass(frozen=True)
class Layout:
    dialect: Dialect
    names: Names
    digits: int = SHOWN_DIGITS
    decimals: bool = False
    """Halves are decimals too, as they stand beside other decimals."""

    @property
    def small(self) -> "Layout":
        return replace(self, dialect=self.dialect.small)

    def __call__(self, value: Any, binding: Binding = Binding.LIST) -> Box:
        """The value, in brackets if it holds together less tightly than `binding`."""
        return self.dialect.within(self._box(normalized(value)), binding)

    def beside(self, values: Iterable[Any]) -> "Layout":
        """The layout for values that are read together, such as the ends of an interval."""
        values = [value.sides[-1] if isinstance(value, Equation) else value for value in values]
        numbers = [value.as_coeff_Mul()[0] for value in values if isinstance(value, sp.Expr)]
        digits = max(self.digits, digits_to_tell_apart(values))
        return replace(self, digits=digits, decimals=any(map(as_decimal, numbers)))

    def _box(self, value: Any) -> Box:
        match value:
            case str():
                return self.dialect.word(value)
            case Equation():
                return self.beside(value.sides).chain(
                    value.sides, [value.relation] * len(value.sides)
                )
            case Region():
                return self.region(value)
            case Domain():
                return self.domain(value)
            case Mapping():
                return self(tuple(Equation(item) for item in value.items()))
            case tuple():
                return self.listing(
                    [self.beside(value)(item, Binding.LOGIC) for item in value], wide=True
                )
            case sp.MatrixBase():
                return self.matrix(value)
            case sp.Symbol():
                return self.name(self.names.text(value))
            case sp.Number():
                return self.number(value)
            case sp.Add():
                return self.beside(value.args).sum(value)
            case sp.Mul() | sp.Pow() | sp.exp():
                return self.product(value)
            case Relational():
                return self.relation(value)
            case sp.And() | sp.Or():
                return self.logic(value)
        return functions.special(self, value)

    def name(self, text: str) -> Box:
        return self.dialect.name(Name(text) if self.dialect.as_typed else self.names.of(text))

    def listing(self, boxes: Sequence[Box], wide: bool = False) -> Box:
        if len(boxes) == 1:
            return boxes[0]
        return joined(boxes, self.dialect.comma(wide), Binding.LIST)

    def minus(self, box: Box) -> Box:
        return run([self.dialect.sign("−"), self.dialect.within(box, Binding.OPEN)], Binding.SUM)

    def number(self, number: sp.Expr) -> Box:
        sign = self.dialect.sign
        if is_negated(number):
            return self.minus(self.number(-number))
        if not number.is_finite:
            return sign("∞") if number is sp.oo else self.dialect.word("undefined")
        if number.is_Float or is_long(number, 1000 if self.dialect.as_typed else 18):
            return self._rounded(number, self.digits if number.is_Float else 10)
        if number.is_Integer:
            return sign(str(number))
        if decimal := as_decimal(number, self.decimals):
            tiny = decimal.startswith("0.00000")
            return self._rounded(sp.Float(number, 15), 9) if tiny else sign(decimal)
        return self.dialect.fraction(sign(str(number.p)), sign(str(number.q)))

    def _rounded(self, number: sp.Expr, shown: int) -> Box:
        sign = self.dialect.sign
        mantissa, exponent = significant(number, shown)
        digits = run([sign(mantissa)] if number.is_Float else [sign(mantissa), sign("…")])
        if not exponent:
            return digits
        if self.dialect.as_typed:
            return sign(f"{digits.code}e{exponent}")
        scale = self.dialect.scripts(sign("10"), above=self.small(exponent))
        return run([digits, self.dialect.infix("×", 30), scale], Binding.PRODUCT)

    def sum(self, total: sp.Expr) -> Box:
        first, *rest = arrange.ordered_terms(total)
        boxes = [self(first, Binding.SUM)]
        for term in rest:
            negative, box = self._signed(term)
            boxes += [self.dialect.infix("−" if negative else "+", 1), box]
        return run(boxes, Binding.SUM)

    def _signed(self, term: sp.Expr) -> tuple[bool, Box]:
        if not term.is_Mul:
            negative = is_negated(term)
            return negative, self(-term if negative else term, Binding.OPEN)
        parts = self._parts(term)
        return parts.negative, self.dialect.within(self._quotient(parts), Binding.OPEN)

    def product(self, product: sp.Expr) -> Box:
        parts = self._parts(product)
        box = self._quotient(parts)
        return self.minus(box) if parts.negative else box

    def _parts(self, term: sp.Expr) -> arrange.Quotient:
        return arrange.quotient(term if self.dialect.as_typed else functions.with_probits(term))

    def _quotient(self, parts: arrange.Quotient) -> Box:
        if parts.top_root and parts.bottom_root and not (parts.top or parts.bottom):
            inside = self._quotient(arrange.Quotient(top=parts.top_root, bottom=parts.bottom_root))
            return self.times([*self._factors(parts.number, [], []), self.dialect.root(inside)])
        above, below = parts.number, sp.S.One
        divided = parts.bottom or parts.bottom_root
        surd = any(base.is_number for base, _ in parts.top_root + parts.top)
        decimal = as_decimal(above, self.decimals) and (not (divided or surd) or above.p > 9)
        whole = is_long(above, 18) or decimal
        if above.is_Rational and not whole:
            above, below = sp.Integer(above.p), sp.Integer(above.q)
        top = self._factors(above, parts.top, parts.top_root)
        bottom = self._factors(below, parts.bottom, parts.bottom_root)
        if not bottom:
            return self.times(top)
        # Tall functions and integrals stand after a fraction rather than on top of it.
        trailing: list[Box] = []
        while self.dialect.typeset and top and top[-1].height > 1:
            trailing.insert(0, top.pop())
        if trailing and not top and any(box.height > 1 for box in bottom):
            top, trailing = trailing, []
        return self.times([self.dialect.fraction(self.times(top), self.times(bottom)), *trailing])

    def _factors(self, number: sp.Expr, powers: list[Power], rooted: list[Power]) -> list[Box]:
        radicand = sp.Mul(*(base for base, _ in rooted), evaluate=False)
        powers = [*powers, (radicand, sp.S.Half)] if rooted else powers
        boxes = [self.power(*factor) for factor in arrange.ordered_factors(powers)]
        return boxes if number == 1 else [self(number), *boxes]

    def times(self, factors: Sequence[Box]) -> Box:
        if len(factors) < 2:
            return factors[0] if factors else self.dialect.sign("1")
        boxes = [self.dialect.within(factor, Binding.PRODUCT) for factor in factors[:-1]]
        boxes.append(self.dialect.within(factors[-1], Binding.OPEN))
        parts = [boxes[0]]
        for left, right in pairwise(boxes):
            parts += [self.dialect.times(left, right), right]
        return run(parts, min(boxes[-1].binding, Binding.PRODUCT))

    def power(self, base: sp.Expr, power: sp.Expr) -> Box:
        if base is sp.E:
            return functions.exponential(self, power)
        if power is sp.S.One:
            return self(base)
        if power is sp.S.Half:
            return self.dialect.root(self(base))
        if power.is_Integer and power > 0 and (raised := functions.raised(self, base, power)):
            return raised
        if power.is_Integer and power % 2 == 0:
            base = arrange.data_first(base)
        return self.dialect.scripts(self(base, Binding.ATOM), above=self.exponent(power))

    def exponent(self, power: sp.Expr) -> Box:
        """−(n + 1)/2 where SymPy holds −n/2 − 1/2."""
        small = replace(self.small, decimals=False)
        if power.is_Rational and (1 < power.q < 10 or (power.q == 10 and abs(power) < 1)):
            box = small.dialect.fraction(small(abs(power.p)), small(power.q))
            return small.minus(box) if power < 0 else box
        if not power.is_Add:
            return small(power)
        negative = all(map(is_negated, power.args))
        power = negated(power) if negative else power
        shares = {term.as_coeff_Mul(rational=True)[0].q for term in power.args}
        box = small(power)
        if shares == {2}:
            box = small.dialect.fraction(small(sp.Add(*(2 * t for t in power.args))), small(2))
        return small.minus(box) if negative else box

    def chain(self, sides: Sequence[Any], signs: Sequence[str]) -> Box:
        if len(sides) == 1:
            return self(sides[0])
        boxes = [self._side(sides[0])]
        for sign, side in zip(signs, sides[1:], strict=False):
            boxes += [self.dialect.infix(sign, -2), self._side(side)]
        return run(boxes, Binding.RELATION)

    def _side(self, side: Any) -> Box:
        box = self(side)
        return self.dialect.group(box) if isinstance(side, tuple) and len(side) > 1 else box

    def relation(self, relation: Relational) -> Box:
        if relation.lhs.is_number and not relation.rhs.is_number:
            relation = relation.reversed
        return self.chain(relation.args, [_RELATIONS[relation.rel_op]])

    def logic(self, condition: sp.Basic) -> Box:
        parts = sorted(condition.args, key=sp.default_sort_key)
        boxes = self._ranges(parts) if isinstance(condition, sp.And) else []
        boxes += [self(part, Binding.RELATION) for part in parts]
        word = self.dialect.infix("and" if isinstance(condition, sp.And) else "or", -3)
        return boxes[0] if len(boxes) == 1 else joined(boxes, word, Binding.LOGIC)

    def _ranges(self, parts: list[sp.Basic]) -> list[Box]:
        """Take a < x and x < b out of the parts, as a < x < b."""
        boxes = []
        orders = [part for part in parts if hasattr(part, "lts")]
        for low in orders:
            for high in orders:
                unused = low in parts and high in parts and low != high
                if unused and low.gts == high.lts and not low.gts.is_number:
                    signs = ["≤" if "=" in part.rel_op else "<" for part in (low, high)]
                    boxes.append(self.chain([low.lts, low.gts, high.gts], signs))
                    parts.remove(low)
                    parts.remove(high)
        return boxes

    def domain(self, domain: Domain) -> Box:
        dialect, small = self.dialect, self.small
        low, high = domain.low, domain.high
        if not domain.discrete:
            brackets = "(["[domain.closed[0]] + ")]"[domain.closed[1]]
            return dialect.call(run([]), [small(low), small(high)], brackets)
        if dialect.as_typed and not domain.values and high - low != 1:
            return run([self(low), dialect.sign(".."), self(high)])
        dots = [dialect.sign("…")]
        if domain.values or (high - low) in (0, 1, 2, 3):
            listed = domain.values or [low + k for k in range(int(high - low) + 1)]
            items = [small(value) for value in listed]
        elif domain.bounded:
            items = [small(low), *dots, small(high)]
        elif low != -sp.oo:
            items = [small(low), small(low + 1), *dots]
        else:
            items = (
                [*dots, *map(small, (-1, 0, 1)), *dots] if high == sp.oo else [*dots, small(high)]
            )
        return dialect.call(run([]), items, "{}")

    def region(self, region: Region) -> Box:
        """Three or more real neighbors share one statement: a, b, c ∈ (−∞, ∞)."""
        boxes = []
        for domain, symbols in groupby(region, region.get):
            alike = tuple(symbols)
            if len(alike) > 2 and domain == REAL and not self.dialect.as_typed:
                names = self.listing([self(symbol) for symbol in alike])
                boxes.append(
                    run([names, self.dialect.infix("∈", -2), self(REAL)], Binding.RELATION)
                )
            else:
                boxes += [self.membership(symbol, region[symbol]) for symbol in alike]
        return self.listing(boxes, wide=True)

    def membership(self, symbol: sp.Symbol, domain: Domain) -> Box:
        """0 < p < 1, σ > 0, y ∈ {0, …, n}."""
        if domain.discrete:
            return self.chain([symbol, domain], ["∈"])
        signs = ["≤" if closed else "<" for closed in domain.closed]
        if domain.high == sp.oo and domain.low != -sp.oo:
            return self.small.chain([symbol, domain.low], ["≥" if domain.closed[0] else ">"])
        if domain.low == -sp.oo and domain.high != sp.oo:
            return self.small.chain([symbol, domain.high], signs[1:])
        return self.small.chain([domain.low, symbol, domain.high], signs)

    def matrix(self, matrix: sp.MatrixBase) -> Box:
        return self.dialect.matrix([[self(entry) for entry in row] for row in matrix.tolist()])
