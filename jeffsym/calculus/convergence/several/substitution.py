"""Changes of variable that straighten ridges and make predictors linear."""

from collections.abc import Iterator

import sympy as sp

from jeffsym.calculus.convergence.several.forms import as_monomial, coefficients
from jeffsym.calculus.convergence.several.problem import Outcome, Problem, Settle, shown
from jeffsym.calculus.convergence.several.product import Product, separated, spread, summed
from jeffsym.calculus.functions import Phi
from jeffsym.calculus.region import POSITIVE, REAL, Domain
from jeffsym.calculus.rows import ROW
from jeffsym.steps import Step, equation, step


def from_positive(domain: Domain, u: sp.Symbol) -> sp.Expr:
    """A map from the positive axis onto a range that has an end."""
    if domain.bounded:
        return domain.low + (domain.high - domain.low) * u / (1 + u)
    return domain.low + u if domain.high == sp.oo else domain.high - u


def on_orthant(problem: Problem) -> tuple[Problem, list[Step]]:
    """The same integral with each variable positive or real."""
    changes, old = [], problem.over.symbols
    for x in old:
        if problem.over[x] not in (POSITIVE, REAL):
            u = problem.fresh(POSITIVE, *old)
            changes.append(equation(x, value := from_positive(problem.over[x], u)))
            problem = problem.substituted(x, value, u, POSITIVE)
    told = step("substitution", "Map the region onto an orthant by {0}.", tuple(changes))
    return problem, [told] if changes else []


def settled_after(
    changed: Problem, settle: Settle, why: str, *pairs: tuple[sp.Expr, sp.Expr]
) -> Outcome:
    put = tuple(equation(*pair) for pair in pairs)
    text = f"To {why}, put {{0}}. With the Jacobian, the kernel on {{1}} is"
    return settle(changed).after(shown(changed, "substitution", text, put, changed.over))


def by_straightening(problem: Problem, settle: Settle) -> Iterator[Outcome]:
    """Take a sum that is linear in a real variable as the new variable."""
    sums = [e for e in dict.fromkeys(inner_sums(problem)) if problem.varies(e)]
    for ridge in sums:
        for x in problem.leaves:
            line = coefficients(ridge, x, 1) if problem.over[x] == REAL else None
            if not line or len(line) < 2 or not ridge.free_symbols <= set(problem.region):
                continue
            if problem.varies(line[0]) and problem.signs(line[1]) in ({1}, {-1}):
                u = problem.fresh(REAL)
                changed = problem.substituted(x, (u - line[0]) / line[1], u, REAL)
                changed = _multiplied_out(changed, u)
                if sp.count_ops(changed.kernel) < sp.count_ops(problem.kernel) + 4:
                    yield settled_after(changed, settle, "straighten a ridge", (u, ridge))
                    return


def by_ratio(problem: Problem, settle: Settle) -> Iterator[Outcome]:
    """Take a product of powers as the new variable, where the sums hold x only through it."""
    for x in (x for x in problem.leaves if problem.over[x] == POSITIVE):
        terms = (term for own in inner_sums(problem) for term in own.args if term.has(x))
        parts = {separated(term, problem.variables)[1] for term in terms}
        monomial = as_monomial(next(iter(parts)), x) if len(parts) == 1 else None
        if not monomial or not monomial[1].is_Rational or ROW in monomial[0].free_symbols:
            continue
        if problem.varies(monomial[0]) and problem.signs(monomial[0]) == {1}:
            u = problem.fresh(POSITIVE)
            changed = problem.substituted(x, (u / monomial[0]) ** (1 / monomial[1]), u, POSITIVE)
            yield settled_after(changed, settle, "straighten a ridge", (u, *parts))
            return


def inner_sums(problem: Problem) -> Iterator[sp.Expr]:
    """The sums that stand under a power or in a function."""
    product = problem.product
    yield from (base for base in product.powers if base.is_Add)
    for part in (*product.terms, *product.powers):
        for outer in sp.preorder_traversal(part):
            if (outer.is_Pow or outer.is_Function) and outer.args[0].is_Add:
                yield outer.args[0]


def _multiplied_out(problem: Problem, u: sp.Symbol) -> Problem:
    """Write each sum that is linear in u as slope·(u + offset), so that slopes can cancel."""

    def plain(linear: sp.Expr) -> sp.Expr:
        line = coefficients(linear, u, 1)
        if not line or len(line) < 2:
            return linear
        slope = separated(line[1], problem.variables)[1]
        if slope.is_Add or line[1] == 0:
            return summed(spread(linear, problem.variables))
        return slope * summed(spread(linear / slope, problem.variables))

    return problem.with_kernel(problem.kernel.replace(lambda e: e.is_Add and e.has(u), plain))


def by_standardizing(problem: Problem, settle: Settle) -> Iterator[Outcome]:
    """(x - μ)/σ and k·log(x/λ) are linear in the coordinates (μ/σ, 1/σ) and (k·log λ, k)."""
    changed, pairs = problem, list[tuple[sp.Expr, sp.Expr]]()
    slopes = []
    for x in problem.leaves:
        if problem.over[x] in (REAL, POSITIVE) and (slope := _slope(changed, x)) is not None:
            u = changed.fresh(REAL)
            real = problem.over[x] == REAL
            value = u / slope if real else sp.exp(u / slope)
            changed = _multiplied_out(changed.substituted(x, value, u, REAL), u)
            pairs.append((u, slope * (x if real else sp.log(x))))
            slopes.append(slope)
    for slope in dict.fromkeys(slopes):
        (x, *others) = slope.free_symbols
        if not others and slope != x and x in changed.leaves:
            u = changed.fresh(POSITIVE)
            if (value := _inverse(slope, x, changed.over[x], u)) is not None:
                changed = changed.substituted(x, value, u, POSITIVE)
                pairs.append((u, slope))
    if pairs:
        yield settled_after(changed, settle, "make the predictors linear", *pairs)


def _slope(problem: Problem, x: sp.Symbol) -> sp.Expr | None:
    """The function of other variables that multiplies x, or log x, in some predictor."""
    coordinate = x if problem.over[x] == REAL else sp.log(x)
    parts = (part for z in _predictors(problem) for part in spread(z, problem.variables))
    slopes = [slope for part in parts if not (slope := part / coordinate).has(x, ROW)]
    if sp.S.One in slopes:
        return None
    return next((slope for slope in slopes if problem.signs(slope) == {1}), None)


def _predictors(problem: Problem) -> Iterator[sp.Expr]:
    """What stands in an exponential, a tail probability or an absolute value inside a factor."""
    product = problem.product
    for part in (*product.powers, *product.terms):
        for inner in sp.preorder_traversal(part):
            if isinstance(inner, Phi | sp.erf | sp.erfc | sp.cosh | sp.exp):
                yield sp.expand_log(inner.args[0])
            elif inner.is_Pow and problem.varies(inner.exp):
                bases = Product(problem.variables, inner.base).powers
                yield sp.Add(*(inner.exp * power * sp.log(base) for base, power in bases.items()))


def _inverse(slope: sp.Expr, x: sp.Symbol, domain: Domain, u: sp.Symbol) -> sp.Expr | None:
    if domain == POSITIVE and (monomial := as_monomial(slope, x)):
        return (u / monomial[0]) ** (1 / monomial[1])
    if domain == REAL and isinstance(slope, sp.exp) and (rate := slope.args[0] / x).is_Rational:
        return sp.log(u) / rate
    return None


def by_powers(problem: Problem, settle: Settle) -> Iterator[Outcome]:
    """Take x^a as the variable where the constant a would otherwise stand inside a sum."""
    product = problem.product
    for part in (*product.powers, *product.terms):
        for inner in sp.preorder_traversal(part):
            x, power = inner.as_base_exp() if inner.is_Pow else (None, sp.S.One)
            if (
                x not in problem.leaves
                or power.is_number
                or problem.varies(power)
                or power.has(ROW)
            ):
                continue
            domain = problem.over[x]
            if {domain.low, domain.high} <= {0, 1, sp.oo} and not domain.discrete:
                sign = problem.case.sign(power)
                if sign:
                    u = problem.fresh(domain)
                    changed = problem.substituted(x, u ** (sign / power), u, domain)
                    yield settled_after(
                        changed, settle, "free a sum of symbols", (u, x ** (sign * power))
                    )
                    return


def by_logarithms(problem: Problem, settle: Settle) -> Iterator[Outcome]:
    """Take log x as the variable where it stands inside a sum."""
    inside, changed, pairs = sp.Tuple(*inner_sums(problem)), problem, []
    for x in problem.leaves:
        domain = problem.over[x]
        if inside.has(sp.log(x)) and x.is_positive and not (domain.discrete or domain.free_symbols):
            wide = Domain(sp.log(domain.low) if domain.low != 0 else -sp.oo, sp.log(domain.high))
            u = changed.fresh(wide)
            changed = changed.substituted(x, sp.exp(u), u, wide)
            pairs.append((u, sp.log(x)))
    if pairs:
        yield settled_after(changed, settle, "remove the logarithms", *pairs)


def by_half_angles(problem: Problem, settle: Settle) -> Iterator[Outcome]:
    """Sines and cosines are rational in the tangent of half the angle."""
    waves, changed, pairs = problem.kernel.atoms(sp.sin, sp.cos), problem, []
    for x in problem.leaves:
        domain, own = problem.over[x], [wave for wave in waves if wave.has(x)]
        if not own or not domain.bounded or domain.discrete or domain.free_symbols:
            continue
        if any(wave.args[0].diff(x) not in (1, -1, 2, -2) for wave in own):
            continue
        shift = sp.pi if domain.high > sp.pi else sp.S.Zero
        if domain.low - shift < -sp.pi or domain.high - shift > sp.pi:
            continue
        ends = (end - shift for end in (domain.low, domain.high))
        wide = Domain(*(sp.sign(e) * sp.oo if abs(e) == sp.pi else sp.tan(e / 2) for e in ends))
        u, flip = changed.fresh(wide), -1 if shift else 1
        rational = {sp.sin(x): flip * 2 * u / (1 + u**2), sp.cos(x): flip * (1 - u**2) / (1 + u**2)}
        kernel = changed.kernel.replace(
            lambda e, x=x: isinstance(e, sp.sin | sp.cos) and e.has(x), sp.expand_trig
        )
        changed = changed.with_kernel(kernel.xreplace(rational))
        changed = changed.substituted(x, shift + 2 * sp.atan(u), u, wide)
        pairs.append((u, sp.tan((x - shift) / 2, evaluate=False)))
    if pairs:
        yield settled_after(changed, settle, "make the sines and cosines rational", *pairs)
