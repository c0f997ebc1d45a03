"""Arithmetic on truncated asymptotic series, each with a proved order for its remainder."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

import sympy as sp

from jeffsym.calculus.asymptotics.scale import ONE, Monomial, Scale
from jeffsym.calculus.cases import POSITIVE, Case, Hidden, Unknown
from jeffsym.calculus.inequalities import multiplied_out, product
from jeffsym.timing import checkpoint

Terms = Mapping[Monomial, sp.Expr]

_HIGHEST_PRODUCT = 8
_DEEP = 6
_MOST_BITS = 1_000_000


class TooShort(Exception):
    """All the terms that were kept have cancelled."""


class NotReal(Unknown):
    """A root or a logarithm of something negative."""


@dataclass(frozen=True)
class Ring:
    """Makes series that keep their `depth` largest terms.

    Terms are put in order only as far as the case allows. A split is asked for only when a
    leading term is needed.
    """

    scale: Scale
    depth: int

    def constant(self, value: sp.Expr | int) -> "Series":
        return self.term(ONE, multiplied_out(sp.S(value)))

    def term(self, monomial: Monomial, coefficient: sp.Expr = sp.S.One) -> "Series":
        return Series(self, {} if coefficient is sp.S.Zero else {monomial: coefficient})

    def sum(self, parts: Iterable["Series"], trim: bool = True) -> "Series":
        grouped: dict[Monomial, list[sp.Expr]] = {}
        errors: list[Monomial] = []
        for part in parts:
            errors += part.errors
            for monomial, coefficient in part.terms.items():
                grouped.setdefault(monomial, []).append(coefficient)
        return self.collected(grouped, errors, trim)

    def collected(
        self, grouped: Mapping[Monomial, list[sp.Expr]], errors: list[Monomial], trim: bool = True
    ) -> "Series":
        scale, errors = self.scale, self.scale.maximal(errors)
        terms = {
            monomial: total
            for monomial, parts in grouped.items()
            if not scale.within(monomial, errors) and (total := _total(parts)) is not sp.S.Zero
        }
        if trim and len(terms) > self.depth:
            dropped = list(terms)
            for _ in range(self.depth):
                top = scale.maximal(dropped)
                dropped = [m for m in dropped if all(scale.known(m, t) != 0 for t in top)]
            terms = {m: c for m, c in terms.items() if m not in dropped}
            errors = scale.maximal(errors + dropped)
        return Series(self, terms, tuple(errors))


def _total(parts: list[sp.Expr]) -> sp.Expr:
    return sum(parts[1:], parts[0]) if all(part.is_Rational for part in parts) else sp.Add(*parts)


@dataclass(frozen=True)
class Series:
    """Σ coefficient · monomial + Σ O(error)."""

    ring: Ring
    terms: Terms
    errors: tuple[Monomial, ...] = ()

    @property
    def case(self) -> Case:
        return self.ring.scale.case

    def __add__(self, other: "Series | sp.Expr | int") -> "Series":
        other = other if isinstance(other, Series) else self.ring.constant(other)
        return self.ring.sum((self, other))

    def __sub__(self, other: "Series | sp.Expr | int") -> "Series":
        return self + other * -1

    def __neg__(self) -> "Series":
        return self * -1

    def __truediv__(self, other: "Series | sp.Expr | int") -> "Series":
        return self * (other**-1 if isinstance(other, Series) else 1 / sp.S(other))

    def __mul__(self, other: "Series | sp.Expr | int") -> "Series":
        if isinstance(other, Series):
            return self.times(other)
        return self.scaled(ONE, multiplied_out(sp.S(other)))

    def scaled(self, monomial: Monomial, factor: sp.Expr) -> "Series":
        if factor is sp.S.Zero:
            return Series(self.ring, {})
        terms = {m * monomial: product(c, factor) for m, c in self.terms.items()}
        return Series(self.ring, terms, tuple(error * monomial for error in self.errors))

    def times(self, other: "Series", floor: Iterable[Monomial] = ()) -> "Series":
        """The product, with no work spent on terms below `floor`."""
        checkpoint()
        scale, errors = self.ring.scale, list(floor)
        for one, another in ((self, other), (other, self)):
            errors += [error * m for error in one.errors for m in another.bound().errors]
        errors = scale.maximal(errors)
        grouped: dict[Monomial, list[sp.Expr]] = {}
        for left, a in self.terms.items():
            for right, b in other.terms.items():
                monomial = left * right
                if monomial in grouped or not scale.within(monomial, errors):
                    grouped.setdefault(monomial, []).append(product(a, b))
        return self.ring.collected(grouped, errors)

    def bound(self) -> "Series":
        """O(self)."""
        return Series(self.ring, {}, tuple(self.ring.scale.maximal((*self.terms, *self.errors))))

    def lead(self) -> tuple[Monomial, sp.Expr, "Series"] | None:
        """The leading monomial, its coefficient, and the rest. None if the series is exactly 0."""
        found = self.ring.scale.leading(self.terms, self.errors)
        if found is None and self.errors:
            raise TooShort
        return found and (found[0], found[1], Series(self.ring, found[2], self.errors))

    def sign(self) -> int:
        lead = self.lead()
        return 0 if lead is None else self.case.sign(lead[1])

    def parts(self) -> tuple[Terms, sp.Expr, Terms]:
        """The terms that grow, the constant, and the terms that vanish."""
        sized: dict[int, dict[Monomial, sp.Expr]] = {1: {}, 0: {}, -1: {}}
        for monomial, coefficient in self.terms.items():
            sized[self.ring.scale.compare(monomial)][monomial] = coefficient
        return sized[1], sp.Add(*sized[0].values()), sized[-1]

    def _require_vanishing_errors(self) -> None:
        if any(self.ring.scale.compare(error) >= 0 for error in self.errors):
            raise TooShort

    def limit(self) -> tuple[sp.Expr, "Series"]:
        """The limit, and where that is finite, the difference from it."""
        scale = self.ring.scale
        lasting = {m: c for m, c in self.terms.items() if scale.known(m) not in (-1, 0)}
        lead = scale.leading(lasting, (ONE, *self.errors))
        if lead is not None:
            return self.case.sign(lead[1]) * sp.oo, self
        self._require_vanishing_errors()
        _, constant, small = self.parts()
        return constant, Series(self.ring, small, self.errors)

    def taylor(self, coefficient: Callable[[int], sp.Expr]) -> "Series":
        """Σ coefficient(k) · self^k, for a series that tends to zero. The sum may diverge."""
        count = self.ring.depth if self.terms or self.errors else 1
        floor = tuple(error**count for error in self.bound().errors)
        power, parts = self.ring.constant(1), [Series(self.ring, {}, floor)]
        for k in range(count):
            power = power.times(self, floor) if k else power
            parts.append(power * coefficient(k))
        return self.ring.sum(parts)

    def exp(self) -> "Series":
        scale = self.ring.scale
        if any(scale.known(error) != -1 for error in self.errors):
            # An exponent such as -(1 + t)^a may have ever more large terms: only a bound is known.
            lead = scale.leading(self.terms, (ONE, *self.errors))
            if lead and self.case.sign(lead[1]) < 0 and not lead[1].has(Phase):
                return Series(self.ring, {}, (Monomial.exp({lead[0]: lead[1] / 2}),))
            if lead and self.ring.depth > _DEEP and None in map(scale.known, self.errors):
                raise Unknown("How many terms of an exponent matter depends on the constants.")
        self._require_vanishing_errors()
        large, constant, small = self.parts()
        if any(coefficient.has(Phase) for coefficient in large.values()):
            raise Unknown("An exponent oscillates without bound.")
        rest = Series(self.ring, small, self.errors).taylor(lambda k: 1 / sp.factorial(k))
        return rest.scaled(Monomial.exp(large), multiplied_out(_exponential(constant)))

    def log(self) -> "Series":
        monomial, coefficient, small = self._factored(positive=True)
        return self.ring.sum(
            (
                Series(self.ring, monomial.log()),
                self.ring.constant(0 if coefficient == 1 else sp.expand_log(sp.log(coefficient))),
                (small * small.taylor(lambda k: sp.Rational((-1) ** k, k + 1))),
            )
        )

    def __pow__(self, exponent: sp.Expr | int) -> "Series":
        exponent = sp.S(exponent)
        if exponent.is_Integer and 0 < exponent <= _HIGHEST_PRODUCT:
            return self if exponent == 1 else self * self ** (exponent - 1)
        if self.lead() is None and self.case.sign(exponent) >= 0:
            return self.ring.constant(1 - self.case.sign(exponent))
        monomial, coefficient, small = self._factored(positive=not exponent.is_integer)
        binomials = [sp.S.One]
        for k in range(1, self.ring.depth if small.terms or small.errors else 1):
            binomials.append(product(binomials[-1], (exponent - (k - 1)) / k))
        factor = multiplied_out(_raised(coefficient, exponent))
        return small.taylor(binomials.__getitem__).scaled(monomial**exponent, factor)

    def _factored(self, positive: bool) -> tuple[Monomial, sp.Expr, "Series"]:
        """self = monomial · coefficient · (1 + small)."""
        lead = self.lead()
        if lead is None:
            raise Unknown("An expression is divided by zero, or its logarithm is taken at zero.")
        monomial, coefficient, rest = lead
        if positive and not self.case.has_sign(coefficient, POSITIVE):
            raise NotReal("A root or a logarithm is taken of something negative.")
        return monomial, coefficient, rest.scaled(ONE / monomial, 1 / coefficient)


class Phase(Hidden):
    """An angle that grows without bound. Coefficients may hold its sine and cosine."""


def _raised(base: sp.Expr, exponent: sp.Expr) -> sp.Expr:
    if exponent.is_Rational:
        bits = max((abs(n.p * n.q).bit_length() - 1 for n in base.atoms(sp.Rational)), default=0)
        if bits * abs(exponent) > _MOST_BITS:
            raise Unknown("A coefficient has more than {0} binary digits.", _MOST_BITS)
    return base**exponent


def _exponential(constant: sp.Expr) -> sp.Expr:
    """exp(a + b) as exp(a) exp(b), so that equal products look alike."""
    factors = []
    for term in sp.Add.make_args(constant):
        weight, rest = term.as_coeff_Mul()
        factors.append(_raised(rest.args[0], weight) if isinstance(rest, sp.log) else sp.exp(term))
    return sp.Mul(*factors)
