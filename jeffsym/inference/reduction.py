"""The likelihood of a sample, reduced to sufficient statistics as far as it goes."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple, Protocol

import sympy as sp

from jeffsym.calculus import balls
from jeffsym.calculus.region import Point, Region
from jeffsym.calculus.tidy import is_zero
from jeffsym.errors import UndecidedError
from jeffsym.inference.separation import Exponential, Separator, Term
from jeffsym.inference.totals import decimal
from jeffsym.notation.growth import digits
from jeffsym.report.text import plain

_LONGEST_CONSTANT = 300
_RESOLUTION = sp.Rational(1, 10**13)


class Summing(Protocol):
    """Sums over the rows of an observed or a symbolic sample."""

    def total(self, statistic: sp.Expr) -> sp.Expr: ...

    def constant_total(self, statistic: sp.Expr) -> sp.Expr:
        """A total that no parameter multiplies, so that the kernel is exact without it."""

    def row_sum(self, statistic: sp.Expr, mixed: sp.Expr) -> sp.Expr: ...

    def strata(self, mixed: sp.Expr) -> Iterable[tuple[Point, "Summing"]]:
        """Each value of the covariates in `mixed` with its rows, if there are few values."""

    def square(self, weight: sp.Expr, form: list[Term]) -> sp.Expr:
        """The sum of weight · (Σ coefficient · statistic)²."""


class Reduced(NamedTuple):
    constant: sp.Expr
    kernel: sp.Expr


def reduce_sample(
    loglik: sp.Expr, separator: Separator, sums: Summing, shared: Point, region: Region
) -> Reduced:
    """exp of the sum of `loglik` over the rows. `region` holds the symbols of the result."""
    terms = separator.terms(loglik)
    # Known values go in last where they could only make a huge factorial of a constant term.
    free = [term for term in terms if term.coefficient == 1 and term.mixed == 1]
    terms = [term for term in terms if term not in free]
    if shared:
        terms = separator.terms(sp.Add(*(sp.Mul(*term) for term in terms)).xreplace(shared))
    product = Exponential(separator.params, region)
    squares: dict[sp.Expr, list[sp.Expr]] = defaultdict(list)

    def include(term: Term, rows: Summing) -> None:
        number, statistic = _signed_content(term.statistic)
        coefficient, mixed = number * term.coefficient, term.mixed
        if mixed == 1:
            product.add(coefficient * rows.total(statistic))
        elif form := separator.linear_form(mixed):
            squares[coefficient].append(rows.square(statistic, form))
        elif strata := _strata(term, separator, rows):
            for terms_there, rows_there in strata:
                for each in terms_there:
                    include(each, rows_there)
        else:
            product.add(rows.row_sum(statistic, mixed), coefficient)

    for term in terms:
        include(term, sums)
    for term in free:
        number, statistic = _signed_content(term.statistic)
        product.add(number * sums.constant_total(statistic))
    product.exponents[sp.E] += [factor * sp.Add(*parts) for factor, parts in squares.items()]
    return _finished(product)


def _signed_content(statistic: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
    number, rest = statistic.as_content_primitive()
    is_negated = all(term.could_extract_minus_sign() for term in sp.Add.make_args(rest))
    return (-number, -rest) if is_negated else (number, rest)


def _strata(term: Term, separator: Separator, sums: Summing) -> list[tuple[list[Term], Summing]]:
    """Where few covariate values repeat, a term may reduce at each of them, as at each dose."""
    found = []
    for point, rows in sums.strata(term.mixed):
        terms = separator.terms(sp.Mul(*term).xreplace(point))
        if not all(each.mixed == 1 or separator.linear_form(each.mixed) for each in terms):
            return []
        found.append((terms, rows))
    return found


def times(kernel: sp.Expr, other: sp.Expr, params: Region, region: Region) -> Reduced:
    """The product of two kernels, with the powers of each base combined."""
    product = Exponential(params, region)
    product.multiply(kernel)
    product.multiply(other)
    return _finished(product)


def exponential(logarithm: sp.Expr, params: Region, region: Region) -> Reduced:
    product = Exponential(params, region)
    product.add(logarithm)
    return _finished(product)


def _finished(product: Exponential) -> Reduced:
    powers, kernel = product.parts()
    size = sum(digits(base) * abs(power) for base, power in powers if power.is_number)
    if size > _LONGEST_CONSTANT:
        logarithm = sp.Add(*(power * sp.log(base) for base, power in powers if power != 0))
        if logarithm.is_number:
            rounded = balls.evaluate(logarithm, {}, digits=25).str(25, radius=False)
            return Reduced(sp.exp(sp.Float(rounded, 25)).evalf(15), kernel)
    return Reduced(sp.Mul(*(base**power for base, power in powers)), kernel)


def _require_resolved(
    pivot: sp.Expr, statistic: sp.Expr, total: Callable[[sp.Expr], sp.Expr]
) -> None:
    """Propriety turns on whether a residual sum of squares is zero, so rounding must not say."""
    spread = total(statistic**2) - total(statistic) ** 2 / total(sp.S.One)
    if (margin := pivot - _RESOLUTION * spread).is_number and balls.evaluate(margin, {}, 3) < 0:
        raise UndecidedError(
            f"In these rows, {plain(statistic)} is a linear function of the other columns to "
            "within rounding, and whether it is one exactly decides the posterior. Drop a "
            "redundant column, or give the values as short decimals."
        )


def completed_squares(
    weight: sp.Expr,
    form: list[Term],
    total: Callable[[sp.Expr], sp.Expr],
    rounded: Callable[[], bool],
) -> sp.Expr:
    """Σ weight · (form)² as a sum of squares, such as n(μ - x̄)² + S, which cannot cancel."""
    form = sorted(
        form, key=lambda term: (term.coefficient == 1, sp.default_sort_key(term.coefficient))
    )
    size = len(form)
    moments = {
        (j, k): total(weight * form[j].statistic * form[k].statistic)
        for j in range(size)
        for k in range(j, size)
    }

    def short(number: sp.Expr, places: int) -> sp.Expr:
        return decimal(float(number), places) if rounded() and number.is_number else number

    squares = []
    for j in range(size):
        pivot = moments[j, j]
        if rounded() and weight == 1 and pivot != 0:
            _require_resolved(pivot, form[j].statistic, total)
        if pivot == 0 or (not pivot.is_Rational and is_zero(pivot, Region())):
            crossed = (moments[j, k] * form[k].coefficient for k in range(j + 1, size))
            squares += [] if weight == 1 else [2 * form[j].coefficient * sp.Add(*crossed)]
            continue
        shifts = (short(moments[j, k] / pivot, 17) * form[k].coefficient for k in range(j, size))
        squares.append(short(pivot, 15) * sp.Add(*shifts) ** 2)
        for k in range(j + 1, size):
            for m in range(k, size):
                moments[k, m] -= moments[j, k] * moments[j, m] / pivot
    return sp.Add(*squares)
