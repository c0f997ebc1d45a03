"""The differential field of one region: conversion, signs, derivatives and substitution."""

from collections.abc import Mapping

import sympy as sp
from flint import fmpq

from jeffsym.calculus.algebra.elementary import exp, summands
from jeffsym.calculus.algebra.ratio import Atom, Bounds, Ratio, Ring
from jeffsym.calculus.algebra.reading import read, read_log
from jeffsym.calculus.algebra.signs import SignProver, Signs
from jeffsym.calculus.algebra.slopes import slope_of
from jeffsym.calculus.algebra.special import FUNCTIONS, polygamma, polylog
from jeffsym.calculus.algebra.writing import Writer
from jeffsym.calculus.region import Region


class Algebra(Ring):
    """Exact arithmetic on expressions that are real on `region`.

    A value that is undefined, such as log 0, raises `ZeroDivisionError`.
    """

    def __init__(self, region: Region) -> None:
        super().__init__()
        self.region = region
        self.assumes_real = False
        """Some logarithm or root was taken of what the region does not show to be positive."""
        self.relations: dict[Atom, tuple[int, Ratio]] = {}
        """atom ** degree = value."""
        self.exponentials: dict[str, list[tuple[fmpq, Atom]]] = {}
        self.writer = Writer(self)
        self._prover = SignProver(self)
        self._converted: dict[sp.Expr, Ratio] = {}
        self._derivatives: dict[tuple[Atom, sp.Symbol], Ratio] = {}

    def convert(self, expr: sp.Expr) -> Ratio:
        if expr not in self._converted:
            self._converted[expr] = read(self, expr)
        return self._converted[expr]

    def convert_log(self, expr: sp.Expr) -> Ratio:
        """The logarithm of a positive expression."""
        return read_log(self, expr)

    def express(self, ratio: Ratio) -> sp.Expr:
        """The tidy SymPy form."""
        return self.writer.write(ratio)

    def express_sum(self, ratio: Ratio) -> sp.Expr:
        """The tidy form of a log density, with a term for each logarithm in it."""
        return sp.Add(*map(self.express, summands(ratio)))

    def express_exp(self, exponent: Ratio) -> sp.Expr:
        """The tidy form of exp(exponent), as a product of powers."""
        return self.writer.write_exp(exponent)

    def symbol(self, symbol: sp.Symbol) -> Atom:
        if symbol not in self.region or symbol in self._by_key:
            return self.opaque(symbol)
        domain = self.region[symbol]
        return self.variable(
            symbol, Bounds(self.end(domain.low), self.end(domain.high), domain.closed)
        )

    def end(self, expr: sp.Expr) -> Ratio | None:
        """An end of a range, or None if it is, or may be, infinite."""
        return None if expr.has(sp.oo, -sp.oo) else self.convert(expr)

    def variable(self, symbol: sp.Symbol, bounds: Bounds) -> Atom:
        """Add a symbol. Its ends are older atoms, which is the order that sign proofs need."""
        atom = self.opaque(symbol)
        atom.bounds = bounds
        return atom

    def signs(self, ratio: Ratio) -> Signs:
        return self._prover.signs(self.reduced(ratio))

    def sign(self, ratio: Ratio) -> int | None:
        signs = self.signs(ratio)
        return next(iter(signs)) if len(signs) == 1 else None

    def weak_sign(self, ratio: Ratio) -> int:
        """1 if never negative, -1 if never positive, else 0."""
        signs = self.signs(ratio)
        return 1 if -1 not in signs else -1 if 1 not in signs else 0

    def reduced(self, ratio: Ratio) -> Ratio:
        """Apply the relations among atoms, and sin² + cos² = 1 where that shortens."""
        if not self.relations and not any(atom.head is sp.cos for atom in self.atoms):
            return ratio
        pending = True
        while pending:
            before = ratio
            for atom in reversed(ratio.atoms):
                if self._is_root_below(ratio, atom):
                    degree, base = self.relations[atom]
                    ratio = self._rewritten(ratio, base.atoms[0], 1, atom.value**degree)
                elif atom in self.relations:
                    ratio = self._rewritten(ratio, atom, *self.relations[atom])
            pending = ratio is not before
        for angle in dict.fromkeys(a.args[0] for a in ratio.atoms if a.head in (sp.sin, sp.cos)):
            if (sine := self.known(sp.sin, angle)) and (cosine := self.known(sp.cos, angle)):
                pairs = ((cosine, sine), (sine, cosine))
                forms = [self._rewritten(ratio, a, 2, 1 - b.value**2) for a, b in pairs]
                ratio = min([ratio, *forms], key=lambda form: form.size)
        return ratio

    def _is_root_below(self, ratio: Ratio, atom: Atom) -> bool:
        """Under the line, as in 1/(1 + √u), factors stay whole only if u is written as (√u)²."""
        degree, base = self.relations.get(atom, (1, self.one))
        if degree == 1 or atom.head is not sp.exp or not base.atom:
            return False
        powers = ratio.denominator.collect([atom])
        return len({dict(monomial).get(atom, 0) % degree for monomial in powers}) > 1

    def _rewritten(self, ratio: Ratio, atom: Atom, degree: int, value: Ratio) -> Ratio:
        if max(ratio.top.degrees()[atom.index], ratio.bottom.degrees()[atom.index]) < degree:
            return ratio
        top, bottom = (
            self.total(
                coefficient * value ** (k // degree) * atom.value ** (k % degree)
                for k, coefficient in enumerate(part.coefficients(atom) or [])
                if coefficient
            )
            for part in (ratio.numerator, ratio.denominator)
        )
        return top / bottom

    def diff(self, ratio: Ratio, symbol: sp.Symbol) -> Ratio:
        total = self.zero
        for atom in ratio.atoms_in((symbol,)):
            total += self.partial(ratio, atom) * self._diff_atom(atom, symbol)
        return total

    def partial(self, ratio: Ratio, atom: Atom) -> Ratio:
        """The derivative in one generator, the others held fixed."""
        top, bottom = ratio.top, ratio.bottom
        slope = bottom.derivative(atom.index)
        if not slope:
            return self.quotient(top.derivative(atom.index), bottom)
        return self.quotient(top.derivative(atom.index) * bottom - top * slope, bottom**2)

    def _diff_atom(self, atom: Atom, symbol: sp.Symbol) -> Ratio:
        if (atom, symbol) not in self._derivatives:
            if atom.head is None:
                found = self._diff_opaque(atom.expr, symbol)
            else:
                inner = [self.diff(arg, symbol) for arg in atom.args]
                found = self.total(d * self._slope(atom, k) for k, d in enumerate(inner) if d)
            self._derivatives[atom, symbol] = found
        return self._derivatives[atom, symbol]

    def _diff_opaque(self, expr: sp.Expr, symbol: sp.Symbol) -> Ratio:
        if not isinstance(expr, sp.Piecewise) or expr.has(sp.oo, -sp.oo):
            return self.one if expr == symbol else self.convert(expr.diff(symbol))
        slopes = [self.express(self.diff(self.convert(value), symbol)) for value, _ in expr.args]
        if len(set(slopes)) == 1:
            return self.convert(slopes[0])
        branches = zip(slopes, (condition for _, condition in expr.args), strict=True)
        return self.convert(sp.Piecewise(*branches, evaluate=False))

    def _slope(self, atom: Atom, position: int) -> Ratio:
        """The derivative of an atom in one of its arguments."""
        argument = atom.args[position]
        if atom.head is sp.log:
            return 1 / argument
        if atom.head is sp.exp:
            return atom.value
        if atom.head is sp.Abs:
            return atom.value / argument
        if atom.head is sp.loggamma:
            return polygamma(self.zero, argument)
        if atom.head is sp.polygamma and position == 1:
            return polygamma(atom.args[0] + 1, argument)
        if atom.head is sp.polylog and position == 1:
            return polylog(atom.args[0] - 1, argument) / argument
        args = [self.express(arg) for arg in atom.args]
        return self.convert(slope_of(atom.head, args, position, self.region))

    def substitute(self, ratio: Ratio, values: Mapping[sp.Symbol, Ratio]) -> Ratio:
        return Substitution(self, values)(ratio)


class Substitution:
    """Puts values for symbols, and brings each atom that held them back to canonical form."""

    def __init__(self, algebra: Algebra, values: Mapping[sp.Symbol, Ratio]) -> None:
        self.algebra, self.values = algebra, values
        self.images = {algebra.symbol(symbol): value for symbol, value in values.items()}

    def __call__(self, ratio: Ratio) -> Ratio:
        changed = {atom: self._image(atom) for atom in ratio.atoms_in(self.values)}
        return self.algebra.reduced(ratio.at(changed)) if changed else ratio

    def _image(self, atom: Atom) -> Ratio:
        if atom not in self.images:
            self.images[atom] = self._rebuilt(atom)
        return self.images[atom]

    def _rebuilt(self, atom: Atom) -> Ratio:
        algebra, base = self.algebra, atom.base
        if atom.head is None:
            assert atom.expr is not None
            exprs = {symbol: algebra.express(value) for symbol, value in self.values.items()}
            return algebra.convert(atom.expr.subs(exprs, simultaneous=len(exprs) > 1))
        if base and base.head is sp.log and not self(base.args[0]):
            if algebra.sign(self(atom.args[0] / base.value)) == 1:
                return algebra.zero
            raise ZeroDivisionError
        args = [self(arg) for arg in atom.args]
        if atom.head is sp.exp:
            return exp(args[0])
        if atom.head in FUNCTIONS:
            return FUNCTIONS[atom.head](*args)
        return algebra.convert(atom.head(*map(algebra.express, args)))
