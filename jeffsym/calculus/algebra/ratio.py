"""Quotients of polynomials in atoms, and the ring that keeps the atoms."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeAlias

import sympy as sp
from flint import fmpq, fmpq_mpoly_ctx

from jeffsym.errors import UndecidedError
from jeffsym.timing import checkpoint

if TYPE_CHECKING:
    from jeffsym.calculus.algebra.field import Algebra

Polynomial: TypeAlias = Any
Monomial: TypeAlias = tuple[tuple["Atom", int], ...]

MOST_TERM_PRODUCTS = 4_000_000
"""FLINT cannot be interrupted, so no single product may be larger than this."""


class TooLargeError(UndecidedError):
    def __init__(self) -> None:
        super().__init__(
            "The exact expressions grew too large. Hold some parameters known, or declare huge "
            "numbers as constants."
        )


@dataclass(frozen=True)
class Bounds:
    """The range of an atom; a missing end is infinite."""

    low: Ratio | None = None
    high: Ratio | None = None
    closed: tuple[bool, bool] = (False, False)


@dataclass(eq=False)
class Atom:
    """A generator: head(*args), or with no head the symbol or opaque expression `expr`."""

    index: int
    head: Any
    args: tuple[Ratio, ...]
    symbols: frozenset[sp.Symbol]
    value: Ratio = field(init=False, repr=False)
    expr: sp.Expr | None = None
    bounds: Bounds | None = None
    base: Atom | None = None
    """For exp(c · log b) or exp(c · loggamma b), that logarithm: the atom is a power."""


class Ratio:
    """top / bottom in lowest terms, with a monic bottom. Arithmetic also takes plain numbers."""

    __slots__ = ("_atoms", "_bottom", "_context", "_key", "_top", "algebra")

    def __init__(self, algebra: Algebra, top: Polynomial, bottom: Polynomial) -> None:
        self.algebra, self._top, self._bottom = algebra, top, bottom
        self._context: Any = None
        self._atoms: list[Atom] | None = None
        self._key = ""

    def _lift(self) -> None:
        """Move to the ring's present context, which is replaced whenever it fills up."""
        algebra = self.algebra
        self._top, self._bottom = algebra.lift(self._top), algebra.lift(self._bottom)
        self._context = algebra.context

    @property
    def top(self) -> Polynomial:
        if self._context is not self.algebra.context:
            self._lift()
        return self._top

    @property
    def bottom(self) -> Polynomial:
        if self._context is not self.algebra.context:
            self._lift()
        return self._bottom

    @property
    def numerator(self) -> Ratio:
        return self if self._bottom.is_one() else self.algebra.whole(self._top)

    @property
    def denominator(self) -> Ratio:
        return self.algebra.whole(self.bottom)

    @property
    def key(self) -> str:
        if not self._key:
            self._key = f"{self._top}/{self._bottom}"
        return self._key

    @property
    def size(self) -> int:
        return len(self._top) + len(self._bottom)

    @property
    def number(self) -> fmpq | None:
        if not (self._top.is_constant() and self._bottom.is_one()):
            return None
        return self._top.leading_coefficient() if self else fmpq(0)

    @property
    def integer(self) -> int | None:
        number = self.number
        return int(number.p) if number is not None and number.q == 1 else None

    @property
    def atoms(self) -> list[Atom]:
        if self._atoms is None:
            rows = zip(self.algebra.atoms, self.top.degrees(), self._bottom.degrees(), strict=False)
            self._atoms = [atom for atom, above, below in rows if above > 0 or below > 0]
        return self._atoms

    @property
    def symbols(self) -> frozenset[sp.Symbol]:
        return frozenset().union(*(atom.symbols for atom in self.atoms))

    @property
    def atom(self) -> Atom | None:
        """The atom that this is, if it is just one."""
        if len(self._top) != 1 or not self._bottom.is_one():
            return None
        atoms = self.atoms
        return atoms[0] if len(atoms) == 1 and self.top == atoms[0].value.top else None

    def atoms_in(self, symbols: Iterable[sp.Symbol]) -> list[Atom]:
        wanted = frozenset(symbols)
        return [atom for atom in self.atoms if not wanted.isdisjoint(atom.symbols)]

    def __repr__(self) -> str:
        return f"Ratio({self.algebra.express(self)})"

    def __bool__(self) -> bool:
        return not self._top.is_zero()

    def __eq__(self, other: object) -> bool:
        that = self.algebra.coerce(other)
        return bool(self.top == that.top and self._bottom == that._bottom)

    def __hash__(self) -> int:
        return hash(self.key)

    def __neg__(self) -> Ratio:
        return Ratio(self.algebra, -self._top, self._bottom)

    def __add__(self, other: Any) -> Ratio:
        that = self.algebra.coerce(other)
        if that._top.is_zero():
            return self
        if self._top.is_zero():
            return that
        a, b, c, d = self.top, self._bottom, that.top, that._bottom
        if b == d:
            return self.algebra.quotient(a + c, b)
        shared = b.gcd(d)
        b, rest = b / shared, d / shared
        top = _product(a, rest) + _product(c, b)
        common = top.gcd(shared)
        return Ratio(self.algebra, top / common, _product(b, d / common))

    def __mul__(self, other: Any) -> Ratio:
        that = self.algebra.coerce(other)
        if that is self.algebra.one or self._top.is_zero():
            return self
        if self is self.algebra.one or that._top.is_zero():
            return that
        a, b, c, d = self.top, self._bottom, that.top, that._bottom
        if not d.is_one():
            common = a.gcd(d)
            a, d = a / common, d / common
        if not b.is_one():
            common = c.gcd(b)
            c, b = c / common, b / common
        return Ratio(self.algebra, _product(a, c), _product(b, d))

    def __pow__(self, exponent: int) -> Ratio:
        if exponent < 0:
            if not self:
                raise ZeroDivisionError
            lead = self._top.leading_coefficient()
            return Ratio(self.algebra, self._bottom / lead, self._top / lead) ** -exponent
        if exponent < 2:
            return self if exponent else self.algebra.one
        half = self ** (exponent // 2)
        square = Ratio(
            self.algebra, _product(half.top, half.top), _product(half.bottom, half.bottom)
        )
        return square * self if exponent % 2 else square

    def __sub__(self, other: Any) -> Ratio:
        return self + -self.algebra.coerce(other)

    def __rsub__(self, other: Any) -> Ratio:
        return self.algebra.coerce(other) - self

    def __truediv__(self, other: Any) -> Ratio:
        return self * self.algebra.coerce(other) ** -1

    def __rtruediv__(self, other: Any) -> Ratio:
        return self.algebra.coerce(other) / self

    __radd__ = __add__
    __rmul__ = __mul__

    def collect(self, atoms: Iterable[Atom]) -> dict[Monomial, Ratio]:
        """The coefficient of each monomial in `atoms`. The bottom goes with the coefficients."""
        bottom = self.bottom
        parts = self.algebra.collect(self.top, atoms)
        return {monomial: self.algebra.quotient(top, bottom) for monomial, top in parts.items()}

    def coefficients(self, atom: Atom) -> list[Ratio] | None:
        """As a polynomial in `atom`, lowest power first; None if the bottom holds the atom."""
        if self.bottom.degrees()[atom.index] > 0:
            return None
        by_power = {m[0][1] if m else 0: value for m, value in self.collect([atom]).items()}
        return [by_power.get(k, self.algebra.zero) for k in range(max(by_power, default=0) + 1)]

    def polynomial_in(self, variable: Atom) -> list[Ratio] | None:
        """`coefficients`, provided that the variable is in no other atom."""
        if any(atom is not variable for atom in self.atoms_in(variable.symbols)):
            return None
        return self.coefficients(variable)

    def factored(self) -> tuple[fmpq, list[tuple[Ratio, int]]]:
        """A number, and irreducible polynomials with their (perhaps negative) multiplicities."""
        above, tops = self.algebra.factor(self.top)
        below, bottoms = self.algebra.factor(self.bottom)
        return above / below, [*tops, *((factor, -power) for factor, power in bottoms)]

    def at(self, values: Mapping[Atom, Ratio]) -> Ratio:
        """With these generators replaced. Other atoms stay, even those made from them."""
        return self._evaluated(self.top, values) / self._evaluated(self.bottom, values)

    def _evaluated(self, polynomial: Polynomial, values: Mapping[Atom, Ratio]) -> Ratio:
        algebra = self.algebra
        degrees = polynomial.degrees()
        changed = {atom: int(degrees[atom.index]) for atom in values if degrees[atom.index] > 0}
        if not changed:
            return algebra.whole(polynomial)
        # Over one common bottom, so that a single gcd serves the whole sum.
        top, bottom = algebra.zero.top, algebra.one.top
        for monomial, term in algebra.collect(polynomial, changed).items():
            powers = dict(monomial)
            for atom, degree in changed.items():
                power, value = powers.get(atom, 0), values[atom]
                term = _product(term, value.top**power * value.bottom ** (degree - power))
            top += term
        for atom, degree in changed.items():
            bottom *= values[atom].bottom ** degree
        return algebra.quotient(top, bottom)


def _product(left: Polynomial, right: Polynomial) -> Polynomial:
    work = len(left) * len(right)
    if work > 1000:
        checkpoint()
        if work > MOST_TERM_PRODUCTS:
            raise TooLargeError
    return left * right


class Ring:
    """The atoms met so far, and the polynomials in them. It grows as atoms are added."""

    def __init__(self) -> None:
        self.atoms: list[Atom] = []
        self._by_key: dict[Any, Atom] = {}
        self._factors: dict[str, tuple[fmpq, list[tuple[Ratio, int]]]] = {}
        self.context = fmpq_mpoly_ctx.get(("g", 16), "lex")
        self._unit = self.context.constant(1)
        self._integers: dict[int, Ratio] = {}
        self.zero, self.one = self.coerce(0), self.coerce(1)

    def lift(self, polynomial: Polynomial) -> Polynomial:
        if polynomial.context() is self.context:
            return polynomial
        return polynomial.project_to_context(self.context)

    def whole(self: Any, polynomial: Polynomial) -> Ratio:
        return Ratio(self, polynomial, self._unit)

    def quotient(self: Any, top: Polynomial, bottom: Polynomial) -> Ratio:
        if bottom.is_one():
            return Ratio(self, top, bottom)
        common = top.gcd(bottom) * bottom.leading_coefficient()
        return Ratio(self, top / common, bottom / common)

    def coerce(self, value: Any) -> Ratio:
        if type(value) is Ratio:
            return value
        if type(value) is not int:
            return self.whole(self.context.constant(value))
        if value not in self._integers:
            self._integers[value] = self.whole(self.context.constant(value))
        return self._integers[value]

    def total(self, terms: Iterable[Ratio]) -> Ratio:
        return sum(terms, self.zero)

    def product(self, powers: Iterable[tuple[Ratio | Atom, int]]) -> Ratio:
        result = self.one
        for base, power in powers:
            result *= (base.value if isinstance(base, Atom) else base) ** power
        return result

    def known(self, head: Any, *args: Ratio) -> Atom | None:
        return self._by_key.get((head, *(arg.key for arg in args)))

    def apply(self, head: Any, *args: Ratio) -> Atom:
        """The atom head(*args), with no rule applied."""
        key = (head, *(arg.key for arg in args))
        if key not in self._by_key:
            self._add(key, head, args, frozenset().union(*(arg.symbols for arg in args)))
        return self._by_key[key]

    def opaque(self, expr: sp.Expr) -> Atom:
        if expr not in self._by_key:
            self._add(expr, None, (), frozenset(expr.free_symbols)).expr = expr
        return self._by_key[expr]

    def _add(
        self, key: Any, head: Any, args: tuple[Ratio, ...], symbols: frozenset[sp.Symbol]
    ) -> Atom:
        checkpoint()
        atom = self._by_key[key] = Atom(len(self.atoms), head, args, symbols)
        self.atoms.append(atom)
        if atom.index == self.context.nvars():
            self.context = fmpq_mpoly_ctx.get(("g", 2 * atom.index), "lex")
            self._unit = self.context.constant(1)
        atom.value = self.whole(self.context.gen(atom.index))
        return atom

    def collect(self, polynomial: Polynomial, atoms: Iterable[Atom]) -> dict[Monomial, Polynomial]:
        parts: dict[Monomial, Polynomial] = {(): polynomial} if polynomial else {}
        for atom in atoms:
            generator, finer = atom.value.top, {}
            for monomial, rest in parts.items():
                power = 0
                while rest:
                    rest, part = divmod(rest, generator)
                    if part:
                        finer[(*monomial, (atom, power)) if power else monomial] = part
                    power += 1
            parts = finer
        return parts

    def terms(self, polynomial: Polynomial) -> list[tuple[Monomial, fmpq]]:
        used = [(a, a.index) for a, d in zip(self.atoms, polynomial.degrees(), strict=False) if d]
        return [
            (tuple((atom, int(powers[i])) for atom, i in used if powers[i]), coefficient)
            for powers, coefficient in polynomial.terms()
        ]

    def factor(self, polynomial: Polynomial) -> tuple[fmpq, list[tuple[Ratio, int]]]:
        if len(polynomial) == 1:
            ((monomial, coefficient),) = self.terms(polynomial)
            return coefficient, [(atom.value, power) for atom, power in monomial]
        key = str(polynomial)
        if key not in self._factors:
            checkpoint()
            content, factors = polynomial.factor()
            factors.sort(key=str)  # FLINT's own order changes between its versions.
            self._factors[key] = content, [(self.whole(f), int(power)) for f, power in factors]
        return self._factors[key]
