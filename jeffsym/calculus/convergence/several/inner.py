"""Integrating one variable out, by Tonelli's theorem, up to factors that stay bounded.

A Gaussian, and the logarithm of a gamma or beta-prime variable, are log-concave. All their
absolute moments are therefore of the size that their center and spread suggest, which lets a
polynomial factor, such as that of a moment, ride along.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace

import sympy as sp

from jeffsym.calculus.cases import Case, Unknown
from jeffsym.calculus.convergence.outcome import diverges
from jeffsym.calculus.convergence.several.data import whole_batch
from jeffsym.calculus.convergence.several.forms import (
    as_binomial,
    as_monomial,
    coefficients,
    over_one_denominator,
)
from jeffsym.calculus.convergence.several.newton import is_bounded
from jeffsym.calculus.convergence.several.positivity import positive_almost_everywhere
from jeffsym.calculus.convergence.several.problem import Outcome, Problem, Settle, shown
from jeffsym.calculus.convergence.several.product import Product, Terms, spread, summed, varies
from jeffsym.calculus.convergence.several.refutation import by_slice
from jeffsym.calculus.convergence.several.substitution import from_positive
from jeffsym.calculus.region import POSITIVE, REAL
from jeffsym.calculus.rows import ROW, is_row_sum
from jeffsym.calculus.tidy import tidy
from jeffsym.steps import equation, step

HIGHEST_MOMENT = 12


@dataclass(frozen=True)
class Master:
    """An inner integral: finite exactly when all `needs` are positive, and then like `value`."""

    name: str
    needs: tuple[sp.Expr, ...]
    value: sp.Expr
    center: sp.Expr = sp.S.Zero
    variance: sp.Expr = sp.S.One


@dataclass
class Slice:
    """The factors that hold x, as powers and as terms of an exponent, and the others."""

    x: sp.Symbol
    outside: sp.Expr = sp.S.One
    powers: dict[sp.Expr, sp.Expr] = field(default_factory=dict)
    terms: list[sp.Expr] = field(default_factory=list)
    polynomials: list[tuple[list[sp.Expr], sp.Expr]] = field(default_factory=list)


def by_inner_integral(problem: Problem, settle: Settle) -> Iterator[Outcome]:
    problem = problem.with_kernel(_pulled_apart(problem))
    for attempt in (_gaussian, _gamma_or_beta, _circle):
        for x in problem.leaves:
            if not problem.over[x].discrete and (found := attempt(problem, x)):
                with suppress(Unknown):
                    yield _integrated(problem, x, *found, settle)
                    return


def _integrated(
    problem: Problem, x: sp.Symbol, cut: Slice, master: Master, settle: Settle
) -> Outcome:
    rest = problem.with_kernel(cut.outside, problem.over.without([x]))
    needs = [(need, positive_almost_everywhere(need, rest)) for need in master.needs]
    at_risk = tuple(equation(n, 0, relation=">") for n, holds in needs if holds != sp.true)
    condition = sp.And(*(holds for _, holds in needs))
    opening = f"The integral over {{0}} is {master.name} integral"
    if condition != sp.true and (problem.may_vanish or not problem.is_somewhere_nonzero()):
        return Outcome()
    case: Case | None = problem.case
    for fact in sp.And.make_args(condition) if condition not in (sp.true, sp.false) else ():
        if isinstance(fact, sp.Gt | sp.Lt):
            case = case and case.assuming(fact.gts - fact.lts, frozenset({1}))
    if condition == sp.false or case is None:
        if (sliced := by_slice(problem, x)).necessary == sp.false:
            return sliced
        text = opening + ", which needs {1}. That fails on a set of positive measure in {2}."
        told = step("divergent-slices", text, x, at_risk, rest.over.symbols)
        return Outcome.exactly(sp.false, told, diverges("in {0}", x))
    moments = (_typical_size(own, master, rest) ** power for own, power in cut.polynomials)
    kernel = Problem(cut.outside * master.value * sp.Mul(*moments), rest.over, case)
    rest = kernel.with_kernel(_gathered(kernel))
    text = opening + (", finite exactly when {1}" if at_risk else "")
    text += (
        ". Up to bounded factors it leaves"
        if cut.polynomials
        or cut.powers
        or (master.name == "a Gaussian" and problem.over[x] != REAL)
        else ". It leaves a multiple of"
    )
    found = settle(rest).after(shown(rest, "inner-integral", text, x, at_risk))
    return Outcome(condition & found.sufficient, condition & found.necessary, found.steps)


def _gathered(problem: Problem) -> sp.Expr:
    """The kernel without its constant factors, and with its exponent in lowest terms."""
    product = problem.product
    exponent = summed(product.terms)
    if len(product.terms) > 1 and exponent.is_rational_function(*problem.over):
        exponent = tidy(exponent, problem.region)
    return problem.rebuilt(product.powers, {exponent: sp.S.One})


def _typical_size(polynomial: list[sp.Expr], master: Master, rest: Problem) -> sp.Expr:
    """The root mean square of a polynomial, within constant factors."""
    z = sp.Dummy(real=True)
    shifted = sp.Add(*(c * (master.center + z) ** k for k, c in enumerate(polynomial)))
    slopes = coefficients(shifted, z, HIGHEST_MOMENT) or []
    return sp.sqrt(sp.Add(*(slope**2 * master.variance**k for k, slope in enumerate(slopes))))


def _pulled_apart(problem: Problem) -> sp.Expr:
    """The kernel with what is common to all rows taken out of its sums over rows."""
    product = problem.product
    sums = {part: c for part, c in product.terms.items() if is_row_sum(part)}
    if not sums:
        return problem.kernel
    powers = dict(product.powers)
    terms = {part: c for part, c in product.terms.items() if part not in sums}
    for row_sum, coefficient in sums.items():
        own = Product(problem.variables)
        own.add_exponent(coefficient * row_sum.function)
        exponents = [c * part for part, c in own.terms.items()]
        for base, power in own.powers.items():
            if ROW in base.free_symbols:
                exponents.append(power * sp.log(problem.magnitude(base)))
            else:
                powers[base] = powers.get(base, sp.S.Zero) + _total(power, row_sum, problem)
        for exponent in exponents:
            term = _total(exponent, row_sum, problem)
            terms[term] = terms.get(term, sp.S.Zero) + 1
    return problem.rebuilt(powers, terms)


def _total(summand: sp.Expr, like: sp.Sum, problem: Problem) -> sp.Expr:
    """Σ summand over the rows of `like`, with common factors outside and numbers added up."""
    if ROW not in summand.free_symbols:
        return (like.limits[0][2] - like.limits[0][1] + 1) * summand
    batch = whole_batch(sp.Sum(summand, like.limits[0]), problem.case)
    terms = spread(batch.summand, batch.entries.keys())
    return sp.Add(
        *(
            c
            * (
                batch.group.total(part, batch.entries)
                if problem.varies(part)
                else batch.total(part)
            )
            for part, c in terms.items()
        )
    )


def _sliced(problem: Problem, x: sp.Symbol, coordinate: sp.Expr) -> Slice:
    """Positive powers of polynomials in `coordinate` are set apart."""
    product, cut, powers = problem.product, Slice(x), dict[sp.Expr, sp.Expr]()
    for base, power in product.powers.items():
        fixed, moving = summed(spread(power, {x})).as_independent(x, as_Add=True)
        if moving != 0:
            cut.terms.append(moving * sp.log(problem.magnitude(base)))
        if not varies(base, {x}):
            powers[base] = fixed
        elif (
            fixed.is_Rational
            and fixed > 0
            and (own := coefficients(base, coordinate, HIGHEST_MOMENT))
        ):
            cut.polynomials.append((own, fixed))
        elif fixed != 0:
            cut.powers[base] = fixed
    cut.terms += [c * part for part, c in product.terms.items() if varies(part, {x})]
    cut.outside = problem.rebuilt(
        powers, {p: c for p, c in product.terms.items() if not varies(p, {x})}
    )
    return cut


Collect = Callable[[sp.Expr], Terms | None]


def _collected(
    terms: list[sp.Expr], x: sp.Symbol, collect: Collect, problem: Problem
) -> Terms | None:
    """The coefficients that `collect` finds in the terms, summed over rows where need be."""
    found: Terms = {}
    for part, coefficient in spread(sp.Add(*terms), {x}).items():
        own = collect(part.function if is_row_sum(part) else part)
        if own is None or any(ROW in key.free_symbols for key in own):
            return None
        for key, weight in own.items():
            weight = _total(weight, part, problem) if is_row_sum(part) else weight
            found[key] = found.get(key, sp.S.Zero) + coefficient * weight
    return found


def _gaussian(problem: Problem, x: sp.Symbol) -> tuple[Slice, Master] | None:
    if problem.over[x] == POSITIVE and any(p.has(sp.log(x)) for p in problem.product.terms):
        u = problem.fresh(REAL)
        problem, x = problem.substituted(x, sp.exp(u), u, REAL), u
    domain = problem.over[x]
    if domain.bounded or (cut := _sliced(problem, x, x)).powers:
        return None

    def by_degree(term: sp.Expr) -> Terms | None:
        found = coefficients(term, x, 2)
        return None if found is None else {sp.S(k): c for k, c in enumerate(found)}

    found = _collected(cut.terms, x, by_degree, problem)
    if found is None or sp.S(2) not in found:
        return None
    level, slope, bend = (found[sp.S(k)] for k in range(3))
    precision = tidy(-2 * bend, problem.region)
    if domain != REAL:
        # A half-line holds a fixed share of the mass if the center is in it, or few spreads away.
        end, side = (domain.low, 1) if domain.high == sp.oo else (domain.high, -1)
        if slope == 0 or problem.signs(precision) != {1}:
            return None
        inward = tidy(side * (slope - end * precision), problem.region)
        away = problem.with_kernel(inward**2 / precision)
        if problem.weak_sign(inward) <= 0 and (inward.has(sp.Sum) or not is_bounded(away)):
            return None
    if precision == 0:
        return cut, Master("a Gaussian", (precision,), sp.S.One)
    center = tidy(slope / precision, problem.region)
    value = sp.exp(level + slope * center / 2) / sp.sqrt(precision)
    return cut, Master("a Gaussian", (precision,), value, center, 1 / precision)


def _gamma_or_beta(problem: Problem, x: sp.Symbol) -> tuple[Slice, Master] | None:
    if sum(varies(base, {x}) for base in problem.product.powers) > 6:
        return None
    problem, x = _on_positive_axis(problem, x)
    cut = _sliced(problem, x, sp.log(x))
    shape = cut.powers.pop(x, sp.S.Zero) + 1

    def by_power(term: sp.Expr) -> Terms | None:
        monomial = as_monomial(term, x)
        return monomial and {monomial[1]: monomial[0]}

    found = _collected(cut.terms, x, by_power, problem)
    if found is None:
        return None
    cut.outside *= sp.exp(found.pop(sp.S.Zero, sp.S.Zero))
    if len(found) == 1:
        ((power, rate),) = found.items()
        master = _gamma(shape, power, -rate, problem)
        if master and cut.powers:
            master = _with_regular_factors(master, power, cut, problem)
    elif len(cut.powers) == 1 and not found:
        base, exponent = cut.powers.popitem()
        master = _beta(shape, as_binomial(base, x), -exponent, problem)
    else:
        return None
    return (cut, master) if master else None


def _on_positive_axis(problem: Problem, x: sp.Symbol) -> tuple[Problem, sp.Symbol]:
    domain = problem.over[x]
    if domain == POSITIVE:
        return problem, x
    u = problem.fresh(POSITIVE)
    if domain == REAL:
        return problem.substituted(x, sp.log(u), u, POSITIVE), u
    changed = problem.substituted(x, from_positive(domain, u), u, POSITIVE)
    if any(varies(part, {u}) for part in changed.product.terms):
        return changed, u
    product = Product(changed.variables)
    for base, power in changed.product.powers.items():
        moved = base.is_Add and varies(base, {u})
        product.multiply(over_one_denominator(base, changed.region, {u}) if moved else base, power)
    return changed.with_kernel(
        changed.rebuilt(product.powers, changed.product.terms | product.terms)
    ), u


def _gamma(shape: sp.Expr, power: sp.Expr, rate: sp.Expr, problem: Problem) -> Master | None:
    """∫ x^(shape - 1)·exp(-rate·x^power) dx."""
    if problem.signs(power) not in ({1}, {-1}):
        return None
    order = sp.expand_mul(shape / power)
    value = sp.gamma(order, evaluate=False) * rate**-order / problem.magnitude(power)
    center = (sp.log(order) - sp.log(rate)) / power
    return Master("a gamma", (order, rate), value, center, _log_variance(order) / power**2)


def _with_regular_factors(
    master: Master, power: sp.Expr, cut: Slice, problem: Problem
) -> Master | None:
    """Powers of positive sums of powers of x count at the typical x, if no end can outweigh it."""
    order, rate = master.needs
    least, value = order, master.value
    for base, exponent in cut.powers.items():
        terms = [as_monomial(t, cut.x) for t in sp.Add.make_args(summed(spread(base, {cut.x})))]
        monomials = [monomial for monomial in terms if monomial]
        rates = [exponent * k / power for _, k in monomials]
        if (
            len(monomials) < len(terms)
            or not all(r.is_Rational for r in rates)
            or not exponent.is_Rational
        ):
            return None
        if {problem.weak_sign(a) for a, _ in monomials} not in ({1}, {-1}):
            return None
        least += min(rates)
        value *= (
            problem.magnitude(sp.Add(*(a * rate ** (-k / power) for a, k in monomials))) ** exponent
        )
    if problem.varies(order) or problem.signs(least) != {1} or problem.signs(order) != {1}:
        return None
    return replace(master, value=value)


def _beta(
    shape: sp.Expr, binomial: tuple[sp.Expr, ...] | None, exponent: sp.Expr, problem: Problem
) -> Master | None:
    """∫ x^(shape - 1)·|a·x^power + b|^-exponent dx."""
    if binomial is None:
        return None
    a, power, b = binomial
    signs = problem.signs(a)
    if not (
        signs == problem.signs(b)
        and {signs, problem.signs(power)} <= set(map(frozenset, ({1}, {-1})))
    ):
        return None
    a, b = a * min(signs), b * min(signs)
    left = sp.expand_mul(shape / power)
    right = sp.expand_mul(exponent - left)
    gammas = [sp.gamma(z, evaluate=False) for z in (left, right, exponent)]
    value = gammas[0] * gammas[1] / gammas[2] * a**-left * b**-right / problem.magnitude(power)
    center = (sp.log(left) - sp.log(right) + sp.log(b) - sp.log(a)) / power
    variance = (_log_variance(left) + _log_variance(right)) / power**2
    return Master("a beta", (left, right), value, center, variance)


def _log_variance(shape: sp.Expr) -> sp.Expr:
    """Within constant factors, the variance of the logarithm of a gamma variable."""
    return (1 + shape) / shape**2


def _circle(problem: Problem, x: sp.Symbol) -> tuple[Slice, Master] | None:
    """∫ exp(a·cos x + b·sin x) dx over one period."""
    domain = problem.over[x]
    if domain.high - domain.low != 2 * sp.pi:
        return None
    cut, waves = _sliced(problem, x, x), (sp.cos(x), sp.sin(x))

    def by_wave(term: sp.Expr) -> Terms | None:
        found = spread(sp.expand_trig(term), {x})
        return found if set(found) <= set(waves) else None

    found = _collected(cut.terms, x, by_wave, problem)
    if not found or cut.powers or cut.polynomials:
        return None
    length = sp.sqrt(sp.factor_terms(sp.Add(*(amplitude**2 for amplitude in found.values()))))
    return cut, Master("a Bessel", (), sp.besseli(0, length))
