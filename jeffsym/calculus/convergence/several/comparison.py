"""Comparisons with a simpler kernel: a larger one, or one of the same size."""

from collections.abc import Iterator

import sympy as sp

from jeffsym.calculus.convergence.line_point import renamed
from jeffsym.calculus.convergence.several.forms import NOT_SMOOTH, coefficients
from jeffsym.calculus.convergence.several.newton import is_bounded
from jeffsym.calculus.convergence.several.problem import Outcome, Problem, Settle, shown
from jeffsym.calculus.convergence.several.product import Product, Terms, spread, summed
from jeffsym.calculus.functions import Phi
from jeffsym.calculus.region import POSITIVE, Domain, Region
from jeffsym.calculus.rows import ROW, Gram, is_row_sum
from jeffsym.calculus.same_sign import RANGES, range_bounds
from jeffsym.steps import equation, step


def by_bounded_factors(problem: Problem, settle: Settle) -> Iterator[Outcome]:
    factors = _factors(problem)

    def without(dropped: list[sp.Expr], bound: sp.Expr = sp.S.One) -> Problem:
        return problem.with_kernel(sp.Mul(bound, *(f for f in factors if f not in dropped)))

    def bounded(factor: sp.Expr) -> bool:
        parts = sp.Mul.make_args(factor)
        falling = all(isinstance(f, sp.exp) and problem.weak_sign(f.exp) < 0 for f in parts)
        return falling or is_bounded(problem.with_kernel(factor))

    def compared(dropped: list[sp.Expr], bound: sp.Expr = sp.S.One) -> Outcome:
        larger = without(dropped, bound)
        text = "The factor {0} is bounded. So it is enough to show a finite mass for"
        told = shown(larger, "comparison", text, sp.Mul(*dropped) / bound)
        return settle(larger).of_a_larger_kernel().after(told)

    level = [factor for factor in factors if _has_a_level_base(factor, problem)]
    capped = [] if level else [factor for factor in factors if bounded(factor)]
    if level := level or [factor for factor in capped if bounded(1 / factor)]:
        text = "The factor {0} lies between two positive constants. So the mass is like that of"
        same = without(level)
        yield settle(same).after(shown(same, "equivalence", text, sp.Mul(*level)))
        return
    coupled = [f for f in factors if len(f.free_symbols & problem.variables) > 1]
    groups = [
        [factor for factor in factors if _is_log_linear(factor, problem)],
        coupled,
        [factor for factor in capped if factor in coupled and not isinstance(factor, sp.exp)],
        [factor for factor in capped if factor not in coupled],
    ]
    for position, group in enumerate(groups):
        if (
            0 < len(group) < len(factors)
            and group not in groups[:position]
            and bounded(sp.Mul(*group))
        ):
            yield compared(group)
    for x in problem.over:
        own = [f for f in factors if f.free_symbols & problem.variables == {x}]
        plain = all(factor.as_base_exp()[0] == x for factor in own)
        for bound in (1 / x, sp.S.One) if problem.over[x] == POSITIVE else (sp.S.One,):
            if not plain and own not in groups and bounded(sp.Mul(*own) / bound):
                yield compared(own, bound)
                break


def _has_a_level_base(factor: sp.Expr, problem: Problem) -> bool:
    """It stays away from 0 and ∞ whatever values its bounded functions take."""
    base, power = (factor, sp.S.One) if isinstance(factor, sp.exp) else factor.as_base_exp()
    heights = {f: sp.Dummy() for f in base.atoms(*RANGES)}
    base = base.xreplace(heights)
    if not heights or problem.varies(power) or not base.free_symbols <= set(heights.values()):
        return False
    low, high = range_bounds(base, Region((h, RANGES[type(f)]) for f, h in heights.items()))
    return bool(low > 0 and high < sp.oo)


def by_least_exponent(problem: Problem, settle: Settle) -> Iterator[Outcome]:
    """A factor f^ν with f ≤ 1 is largest at the least ν, as for Student's degrees of freedom."""
    product = problem.product
    for x, domain in problem.over.items():
        if not (domain.low.is_number and domain.low.is_positive):
            continue
        powers, terms = dict(product.powers), Terms()
        for base, power in product.powers.items():
            line = (
                coefficients(power, x, 1)
                if len(base.free_symbols & problem.variables) > 1
                else None
            )
            if (
                line
                and len(line) == 2
                and problem.weak_sign(line[1] * (base - 1)) < 0 < problem.weak_sign(base)
            ):
                powers[base] = line[0] + line[1] * domain.low
        for part, coefficient in product.terms.items():
            slope = part / x
            if x in part.args and slope.has(sp.log) and problem.weak_sign(coefficient * slope) < 0:
                part, coefficient = slope, coefficient * domain.low
            terms[part] = terms.get(part, sp.S.Zero) + coefficient
        if (powers, terms) != (product.powers, product.terms):
            larger = problem.with_kernel(problem.rebuilt(powers, terms))
            text = "Factors below 1 have powers that grow with {0}. As {1}, the kernel is at most"
            least = equation(x, domain.low, relation="≥")
            yield (
                settle(larger)
                .of_a_larger_kernel()
                .after(shown(larger, "comparison", text, x, least))
            )


def by_tangent(problem: Problem, settle: Settle) -> Iterator[Outcome]:
    """(1 - z)^p is at most exp(-pz), which keeps the decay where p grows and z shrinks."""
    product = problem.product
    small = {
        base: power
        for base, power in product.powers.items()
        if base.is_Add and problem.varies(power) and problem.varies(base) and 1 in base.args
        if problem.weak_sign(base - 1) < 0 < min(map(problem.weak_sign, (base, power)))
    }
    if small:
        exponent = sp.Add(*(power * (base - 1) for base, power in small.items()))
        powers = {base: power for base, power in product.powers.items() if base not in small}
        terms = spread(summed(product.terms) + exponent, problem.variables)
        larger = problem.with_kernel(problem.rebuilt(powers, terms))
        text = "A power of 1 − z is at most that power of exp(−z), so the kernel is at most"
        yield settle(larger).of_a_larger_kernel().after(shown(larger, "comparison", text))


def by_complete_gammas(problem: Problem, settle: Settle) -> Iterator[Outcome]:
    """An incomplete gamma function, as a censored time gives, is at most the complete one."""
    if not problem.kernel.has(sp.uppergamma, sp.lowergamma):
        return

    def completed(product: Product) -> Terms:
        powers: Terms = {}
        for base, power in product.powers.items():
            incomplete = isinstance(base, sp.uppergamma | sp.lowergamma)
            if incomplete and problem.signs(power) == problem.signs(base.args[0]) == {1}:
                base = sp.gamma(base.args[0])
            powers[base] = powers.get(base, sp.S.Zero) + power
        return powers

    larger = Product(problem.variables)
    for base, power in completed(problem.product).items():
        larger.multiply(base, power)
    for part, coefficient in problem.product.terms.items():
        row = Product(problem.variables)
        if is_row_sum(part) and part.has(sp.uppergamma, sp.lowergamma):
            row.add_exponent(coefficient * part.function)
        bound = sp.Mul(sp.exp(summed(row.terms)), *(b**p for b, p in completed(row).items()))
        if row.powers and ROW not in bound.free_symbols:
            larger.multiply(bound, part.limits[0][2] - part.limits[0][1] + 1)
        else:
            larger.add_exponent(coefficient * part, logarithms=False)
    changed = problem.with_kernel(problem.rebuilt(larger.powers, larger.terms))
    if not changed.kernel.has(sp.uppergamma, sp.lowergamma):
        text = "An incomplete gamma function is at most the complete one, so the kernel is at most"
        yield settle(changed).of_a_larger_kernel().after(shown(changed, "comparison", text))


def by_integral_test(problem: Problem, settle: Settle) -> Iterator[Outcome]:
    """A sum is like an integral if the kernel's logarithm has a bounded slope."""
    tails = {
        n: Domain(domain.low, sp.oo)
        for n, domain in problem.over.items()
        if domain.integer and domain.low.is_Integer and domain.high == sp.oo and n in problem.leaves
    }
    if not tails or problem.kernel.has(*NOT_SMOOTH, sp.Sum, sp.Integral, Gram):
        return
    names = {n: renamed(n, domain) for n, domain in tails.items()}
    over = Region((names.get(x, x), tails.get(x, d)) for x, d in problem.over.items())
    smooth = problem.with_kernel(problem.kernel.xreplace(names), over)
    powers, exponent = smooth.product.powers, summed(smooth.product.terms)
    logarithms = [exponent, *(power * sp.log(base) for base, power in powers.items())]
    slopes = (logarithm.diff(x) for logarithm in logarithms for x in names.values())
    if all(s == 0 or is_bounded(smooth.with_kernel(s)) for s in slopes):
        text = "A step in {0} changes the kernel by a bounded ratio, so the integral test applies."
        yield settle(smooth).after(step("integral-test", text, tuple(tails)))


def _factors(problem: Problem) -> list[sp.Expr]:
    product = problem.product
    factors = [
        problem.magnitude(base) ** (coefficient * part)
        for base, power in product.powers.items()
        for part, coefficient in spread(power, problem.variables).items()
    ]
    return factors + [sp.exp(coefficient * part) for part, coefficient in product.terms.items()]


def _is_log_linear(factor: sp.Expr, problem: Problem) -> bool:
    """It belongs to the likelihood of a regression, rather than to a prior or a moment."""
    base, power = factor.as_base_exp()
    if base is not sp.E:
        return bool(base.has(sp.exp, Phi, sp.erf, sp.erfc)) and not base.has(Gram)
    return all(
        part.is_Symbol or part.has(sp.exp) or is_row_sum(part)
        for part in spread(power, problem.variables)
    )
