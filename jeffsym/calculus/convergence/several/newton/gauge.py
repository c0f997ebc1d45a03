"""Reading the sign and the size of an expression in one system of coordinates."""

from collections.abc import Callable, Mapping
from typing import TypeVar

import sympy as sp

from jeffsym.calculus.cases import Case
from jeffsym.calculus.convergence.several.data import Batch, in_batches, value_at
from jeffsym.calculus.convergence.several.forms import as_squares, over_one_denominator
from jeffsym.calculus.convergence.several.newton.cones import Space, is_bounded_above
from jeffsym.calculus.convergence.several.newton.equivalents import Ramp, equivalent
from jeffsym.calculus.convergence.several.newton.exponents import Exponential
from jeffsym.calculus.convergence.several.newton.orders import (
    VOID,
    ZERO,
    Node,
    Order,
    as_number,
    largest,
    node,
    slack,
    smallest,
    total,
)
from jeffsym.calculus.convergence.several.newton.sizes import (
    NOTHING,
    UNIT,
    UNKNOWN,
    Scale,
    Size,
    margin,
    product_of,
    signed_sum_of,
    sum_of,
)
from jeffsym.calculus.convergence.several.product import Product, gathered, spread, summed, varies
from jeffsym.calculus.region import POSITIVE, REAL, Domain, Region
from jeffsym.calculus.rows import Gram, is_row_sum
from jeffsym.calculus.same_sign import RANGES
from jeffsym.calculus.signs import sign as proved_sign
from jeffsym.timing import checkpoint

T = TypeVar("T")

DOMAINS = {"log": POSITIVE, "line": REAL, "half": Domain(sp.S.One, sp.oo)}
_MOST_TERMS = 24
_MARGIN = sp.Rational(1, 10**9)


class Gauge:
    """Any method may raise `Split` for the sign of a constant."""

    def __init__(self, scales: Mapping[sp.Symbol, Scale], case: Case) -> None:
        self.scales, self.case, self.variables = scales, case, frozenset(scales)
        self.axes = {symbol: Order([(axis, 1)]) for axis, symbol in enumerate(scales)}
        halves = tuple(axis for axis, scale in enumerate(scales.values()) if scale == "half")
        self.space = Space(len(scales), halves)
        self.region = case.region + Region((s, DOMAINS[scale]) for s, scale in scales.items())
        self._sizes: dict[sp.Expr, Size] = {}
        self._signs: dict[sp.Expr, int] = {}
        self._plain: dict[sp.Expr, sp.Expr] = {}

    def varies(self, expr: sp.Basic) -> bool:
        return varies(expr, self.variables)

    def by_rows(
        self, summand: sp.Basic, limits: sp.Tuple, work: Callable[["Gauge", Batch], T]
    ) -> list[tuple[Batch, T]]:
        def run(batch: Batch) -> T:
            return work(Gauge(self.scales, batch.case), batch)

        return list(in_batches(summand, limits, self.case, run))

    # Signs

    def sign(self, expr: sp.Expr) -> int:
        """1 if never negative, -1 if never positive, else 0."""
        if expr not in self._signs:
            self._signs[expr] = 0  # A rewriting that comes back to `expr` has shown nothing.
            self._signs[expr] = self._sign(expr)
        return self._signs[expr]

    def _sign(self, expr: sp.Expr) -> int:
        if not self.varies(expr):
            return -1 if self.case.sign(expr) < 0 else 1
        if expr.is_Symbol:
            return int(self.scales[expr] != "line")
        if isinstance(expr, sp.exp | sp.Abs | Ramp | Gram):
            return 1
        if expr.is_Pow:
            if expr.exp.is_even or expr.exp.is_integer is False:
                return 1
            return self.sign(expr.base) if expr.exp.is_odd else max(self.sign(expr.base), 0)
        if expr.is_Mul:
            signs = [self.sign(factor) for factor in expr.args if self.varies(factor)]
            constants = (self.sign(factor) for factor in expr.args if not self.varies(factor))
            return int(sp.prod(signs) * sp.prod(constants)) if all(signs) else 0
        if isinstance(expr, sp.log):
            return self.sign(expr.args[0] - 1)
        if is_row_sum(expr):
            rows = self.by_rows(expr.function, expr.limits[0], lambda g, b: g.sign(b.summand))
            return rows[0][1] if len({sign for _, sign in rows}) == 1 else 0
        if expr.is_Add and (sign := self._common_sign(expr)):
            return sign
        simpler = self.simpler(expr)
        return 0 if simpler is None else self.sign(simpler)

    def _common_sign(self, expr: sp.Add) -> int:
        terms = gathered(expr.args, self.variables)
        if not all(self.sign(part) for part in terms):
            return 0
        signs = {self.sign(part) * self.case.sign(c) for part, c in terms.items()} - {0}
        return signs.pop() if len(signs) == 1 else int(not signs)

    def simpler(self, expr: sp.Expr) -> sp.Expr | None:
        """An expression of the same sign and size that shows them better."""
        if expr.is_Add and (self.linear(expr) is not None or self._common_sign(expr)):
            return None
        found = equivalent(expr, self.variables, self.sign)
        if found is None and expr.is_Add:
            found = self.plain(expr)
            found = self._without_roots(expr) if found == expr else found
        return found

    def plain(self, expr: sp.Expr) -> sp.Expr:
        """`expr` itself, as a product of sums that have one sign where algebra can show it."""
        if expr not in self._plain:
            factors = []
            for factor in sp.Mul.make_args(over_one_denominator(expr, self.region, self.variables)):
                base, power = factor.as_base_exp()
                if base.is_Add and self.varies(base):
                    self._plain.setdefault(base, base)
                    if self.linear(base) is None and not self._common_sign(base):
                        squares = as_squares(base, tuple(self.scales), self.sign, self.case)
                        base = self._plain[base] = base if squares is None else squares
                        self._signs.pop(factor.as_base_exp()[0], None)
                factors.append(base**power)
            self._plain[expr] = sp.Mul(*factors)
        return self._plain[expr]

    def without_minor_terms(self, expr: sp.Expr) -> sp.Expr | None:
        """P - N is of the size of P if it stays nonnegative when N is made a little larger."""
        if not expr.free_symbols <= self.variables or len(expr.free_symbols) < 2:
            return None
        if not expr.is_Add or self.linear(expr) is not None or self._common_sign(expr):
            return None
        factors = sp.Mul.make_args(over_one_denominator(expr, self.region, self.variables))
        found = {}
        for base in (factor.as_base_exp()[0] for factor in factors):
            if not (base.is_Add and 3 <= len(base.args) <= _MOST_TERMS and base.is_polynomial()):
                continue
            for side in (1, -1):
                major = sp.Add(*(term for term in base.args if self.sign(term) == side))
                minor = (base - major) * (1 + _MARGIN)
                # Terms that change sign are bounded only if both signs are.
                trials = [major + minor, major - minor]
                if minor != 0 and major != 0 and all(self._keeps(t, side) for t in trials):
                    found[base] = major
        return sp.Mul(*factors).xreplace(found) if found else None

    def _keeps(self, total: sp.Expr, side: int) -> bool:
        """The sum has this weak sign, by its terms or by completing squares."""
        if self._common_sign(total) != side:
            total = as_squares(total, tuple(self.scales), self.sign, self.case)
        return total is not None and self.sign(total) == side

    def _without_roots(self, expr: sp.Add) -> sp.Expr | None:
        """A polynomial in one variable that has no root is as large as its largest term."""
        terms = gathered(expr.args, self.variables)
        if len(expr.free_symbols) == 1 and len(terms) > 2 and self._independent(list(terms)):
            sign = proved_sign(expr, self.region)
            return sign and sign * sp.Add(*terms)
        return None

    # Sizes

    def size(self, expr: sp.Expr) -> Size:
        if expr not in self._sizes:
            checkpoint()
            self._sizes[expr] = Exponential(self, Product(self.variables, expr)).size()
        return self._sizes[expr]

    def is_bounded(self, expr: sp.Expr) -> bool:
        return is_bounded_above(self.size(expr).high, self.space)

    def size_of_base(self, base: sp.Expr) -> Size:
        """The size of what is no product, power or exponential, and has no simpler form."""
        if base.is_Symbol:
            axis, scale = self.axes[base], self.scales[base]
            if scale != "line":
                return Size.exactly(axis if scale == "log" else slack(axis))
        if (form := self.linear(base)) is not None:
            never_zero = any(not sp.S(weight).free_symbols for weight in form.terms.values())
            return Size(slack(form), VOID, slack(form) if never_zero else VOID)
        if base.is_Add:
            return self._sum(base)
        if isinstance(base, sp.log):
            return self._logarithm(base.args[0])
        if isinstance(base, Ramp):
            return self._positive_part(base.args[0])
        if isinstance(base, sp.Piecewise):
            return self._branches(base)
        if isinstance(base, Gram):
            return self._determinant(base)
        if is_row_sum(base):
            rows = self.by_rows(base.function, base.limits[0], lambda g, b: g.size(b.summand))
            size = sum_of(own for batch, generic in rows for own, _ in generic.by_row(batch))
            return size if self.sign(base) else Size(size.high, VOID, VOID)
        if isinstance(base, sp.Max | sp.Min):
            return Size(largest(self.size(argument).high for argument in base.args), VOID, VOID)
        bounded = type(base) in RANGES or isinstance(base, sp.Heaviside)
        return Size(ZERO, VOID, VOID) if bounded else UNKNOWN

    def _by_sign(self, expr: sp.Expr) -> dict[int, list[Size]]:
        groups: dict[int, list[Size]] = {1: [], -1: [], 0: []}
        for part, coefficient in gathered(sp.Add.make_args(expr), self.variables).items():
            if sign := self.case.sign(coefficient):
                groups[sign * self.sign(part)].append(self.size(part))
        return groups

    def _sum(self, expr: sp.Add) -> Size:
        if (size := self._one_plus_power(expr)) is not None:
            return size
        groups = self._by_sign(expr)
        sizes = [sum_of(groups[sign]) for sign in (1, -1) if groups[sign]] + groups[0]
        if len(sizes) < 2:
            return sizes[0] if sizes else NOTHING
        size = signed_sum_of(sizes)
        if self._independent(list(gathered(expr.args, self.variables))):
            return Size(size.high, VOID, size.high)
        return size

    def _one_plus_power(self, expr: sp.Add) -> Size | None:
        """1 + |h|^p, where h is piecewise linear up to a bounded term."""
        parts = [part for part in gathered(expr.args, self.variables) if part != 1]
        base, power = parts[0].as_base_exp()
        if len(parts) > 1 or not (power.is_Rational and power > 0) or len(expr.args) != 2:
            return None
        if self.scales.get(base) == "log" or (base.is_Add and self.linear(base) is None):
            return None
        constant = expr.as_independent(*self.variables, as_Add=True)[0]
        if self.case.sign(constant) and self._common_sign(expr) and (form := self.additive(base)):
            return Size.exactly(slack(form) * power)
        return None

    def _independent(self, parts: list[sp.Expr]) -> bool:
        """Distinct monomials, which cancel only on a set of measure zero."""
        products = [Product(self.variables, part) for part in parts]
        if not all(
            all(self.scales.get(base) == "log" and p.is_Rational for base, p in own.powers.items())
            and all(part.is_Symbol and self.scales[part] != "log" for part in own.terms)
            and all(coefficient.is_Rational for coefficient in own.terms.values())
            for own in products
        ):
            return False
        return len({self.size(part).high for part in parts}) == len(parts)

    def _logarithm(self, argument: sp.Expr) -> Size:
        """|log f| is of the size of |f - 1| / (1 + f) · (1 + |log f|)."""
        size = self.size(argument)
        if not (size.is_exact and size.high.has_only("max")):
            above = sum_of([size, UNIT]), sum_of([size.raised(-1, negative=True), UNIT])
            high = largest(part.high for part in above)
            return Size(slack(high) if high.has_only("max") else high, VOID, VOID)
        near = self.size((argument - 1) / (1 + argument))
        return product_of([near, Size.exactly(slack(size.high))])

    def sides(self, expr: sp.Expr) -> tuple[Size, list[Size]]:
        """The size of the positive terms of `expr`, and the sizes of the others."""
        terms = spread(self.plain(expr) if expr.is_Add else expr, self.variables)
        groups = self._by_sign(summed(terms))
        return sum_of(groups[1]), groups[-1] + groups[0]

    def positivity(self, expr: sp.Expr) -> Order:
        """An order that is positive along a ray only if `expr` is."""
        form = self.additive(expr)
        return margin(*self.sides(expr)) if form is None or form == ZERO else form

    def _positive_part(self, expr: sp.Expr) -> Size:
        size = self.size(expr)
        form = self.additive(expr)
        if form is not None and form != ZERO:
            return Size(slack(largest((ZERO, form))), VOID, node("when", form, slack(form)))
        return Size(size.high, VOID, node("when", self.positivity(expr), size.tube))

    def _branches(self, expr: sp.Piecewise) -> Size:
        highs, tubes, failed = [], [], list[Order]()
        for value, condition in expr.args:
            if isinstance(condition, sp.Gt | sp.Ge | sp.Lt | sp.Le):
                gap = condition.gts - condition.lts
                holds, fails = self.positivity(gap), self.positivity(-gap)
            else:
                holds, fails = (-VOID if condition == sp.true else VOID), VOID
            size = self.size(value)
            tube = size.tube
            for test in (holds, *failed):
                tube = node("when", test, tube)
            highs.append(size.high)
            tubes.append(tube)
            failed.append(fails)
        return Size(largest(highs), VOID, largest(tubes))

    def _determinant(self, gram: Gram) -> Size:
        """By Cauchy-Binet, the largest product of weights over independent vectors."""
        terms, limits = gram.args
        if any(self.varies(vector) for _, vector in terms):
            diagonal = (self.size(entry).high for entry in gram.as_matrix().diagonal())
            return Size(total(diagonal), VOID, VOID)  # Hadamard's inequality.
        sizes, vectors = [], []
        for batch, generics in self.by_rows(
            terms, limits, lambda g, b: [g.size(weight) for weight, _ in b.summand]
        ):
            for row, _ in batch.rows(set(batch.entries)):
                for generic, (_, vector) in zip(generics, batch.summand, strict=True):
                    sizes.append(generic.for_row(row))
                    vectors.append(tuple(as_number(value_at(x, row)) for x in vector))

        def basis(parts: tuple[Order, ...]) -> Order:
            return Order([(Node("basis", parts, tuple(vectors)), 1)])

        return Size(basis(tuple(s.high for s in sizes)), VOID, basis(tuple(s.tube for s in sizes)))

    # Expressions that are themselves of the size of the coordinates

    def linear(self, expr: sp.Expr) -> Order | None:
        """The form that `expr` is exactly, but for a constant, if it takes both signs."""
        if "line" not in (self.scales.get(symbol) for symbol in expr.free_symbols):
            return None
        terms = spread(expr, self.variables)
        terms.pop(sp.S.One, None)
        if all(self.scales.get(part, "log") != "log" for part in terms):
            return total(self.axes[part] * coefficient for part, coefficient in terms.items())
        return None

    def additive(self, expr: sp.Expr) -> Order | None:
        """The piecewise linear function from which `expr` differs by a bounded amount."""
        forms = []
        for part, coefficient in spread(expr, self.variables).items():
            form = self._additive(part)
            if form is None:
                return None
            forms.append(form * coefficient)
        return total(forms)

    def _additive(self, part: sp.Expr) -> Order | None:
        if part == 1 or self.scales.get(part, "log") != "log":
            return self.axes.get(part, ZERO)
        if isinstance(part, sp.log):
            size = self.size(part.args[0])
            if size.is_exact and size.high.has_only("max"):
                return size.high
        if isinstance(part, sp.Abs | Ramp | sp.Max | sp.Min):
            forms = [form for a in part.args if (form := self.additive(a)) is not None]
            if len(forms) == len(part.args):
                if len(forms) == 1:
                    forms.append(ZERO if isinstance(part, Ramp) else -forms[0])
                return smallest(forms) if isinstance(part, sp.Min) else largest(forms)
        return ZERO if self.is_bounded(part) else None
