"""Taking an integral apart: into factors, into terms, or into pieces of its region."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from math import comb

import sympy as sp

from jeffsym.calculus.cases import NEGATIVE, POSITIVE
from jeffsym.calculus.convergence.several.forms import (
    NOT_SMOOTH,
    as_binomial,
    coefficients,
    over_one_denominator,
)
from jeffsym.calculus.convergence.several.problem import Outcome, Problem, Settle, all_of, shown
from jeffsym.calculus.convergence.several.product import Terms, spread, varies
from jeffsym.calculus.convergence.several.substitution import on_orthant
from jeffsym.calculus.region import REAL, Domain, Region
from jeffsym.calculus.rows import Gram, is_row_sum, written_out
from jeffsym.calculus.tidy import is_zero
from jeffsym.steps import step

MOST_TERMS = 40


def by_blocks(problem: Problem, settle: Settle) -> Iterator[Outcome]:
    """A product of functions of separate variables, on a product of regions."""
    blocks = _blocks(problem)
    if len(blocks) < 2:
        return

    def settled(block: Problem) -> Outcome:
        found = settle(block)
        found = found.after(
            shown(
                block,
                "factor",
                "Take as the kernel the factor in {0}, which is",
                block.over.symbols,
            )
        )
        others = (other for other in blocks if other is not block)
        if found.necessary == sp.true or all(other.is_somewhere_nonzero() for other in others):
            return found
        return found.of_a_larger_kernel()

    text = (
        "The kernel and the region are products, so by Tonelli's theorem the mass is finite "
        "if and only if that of each factor is."
    )
    ordered = sorted(blocks, key=lambda block: (len(block.over), sp.count_ops(block.kernel)))
    yield all_of(map(settled, ordered)).after(step("factoring", text))


def _blocks(problem: Problem) -> list[Problem]:
    product, variables = problem.product, problem.variables
    powers = [
        (base, coefficient * part)
        for base, power in product.powers.items()
        for part, coefficient in spread(power, variables).items()
    ]
    links = [base.free_symbols | power.free_symbols for base, power in powers]
    links += [part.free_symbols for part in product.terms]
    links += [domain.free_symbols | {x} for x, domain in problem.over.items()]
    groups: list[frozenset[sp.Symbol]] = []
    for link in filter(None, (variables & link for link in links)):
        joined = link.union(*(group for group in groups if group & link))
        groups = [group for group in groups if not group & link] + [joined]
    if len(groups) == 1:
        return [problem]

    def block(group: frozenset[sp.Symbol]) -> Problem:
        own: Terms = {}
        for base, power in powers:
            if varies(base, group):
                own[base] = own.get(base, sp.S.Zero) + power
        terms = {part: c for part, c in product.terms.items() if varies(part, group)}
        return problem.with_kernel(problem.rebuilt(own, terms), problem.over.only(group))

    return [block(group) for group in groups]


def by_values(problem: Problem, settle: Settle) -> Iterator[Outcome]:
    """A variable with few values is summed over."""
    for x, domain in problem.over.items():
        values = domain.values
        if domain.integer and (domain.high - domain.low).is_Integer and not domain.free_symbols:
            values = values or sp.Range(domain.low, domain.high + 1)
        if 0 < len(values) <= MOST_TERMS:
            slices = (
                (v, problem.with_kernel(problem.kernel.xreplace({x: v}), problem.over.subs({x: v})))
                for v in values
            )
            yield all_of(
                settle(own).after(shown(own, "value", "At {0} = {1} the kernel is", x, value))
                for value, own in slices
            )


def by_terms(problem: Problem, settle: Settle) -> Iterator[Outcome]:
    """A positive power of a sum is within constant factors of the sum of the powers."""
    product = problem.product
    for base, power in product.powers.items():
        if not base.is_Add or len(base.args) > MOST_TERMS or problem.varies(power):
            continue
        if problem.signs(power) != {1}:
            continue
        others = {other: p for other, p in product.powers.items() if other != base}
        rest = problem.rebuilt(others, product.terms)
        parts = [problem.with_kernel(rest * problem.magnitude(t) ** power) for t in base.args]
        found = all_of(settle(p).after(shown(p, "term", "One such term gives")) for p in parts)
        if {problem.weak_sign(term) for term in base.args} in ({1}, {-1}):
            text = "The terms of {0} have one sign, so each must give a finite mass by itself."
            yield found.after(step("sum-of-terms", text, base))
            return
        text = "By the triangle inequality it is enough that each term of {0} gives a finite mass."
        yield found.of_a_larger_kernel().after(step("triangle-inequality", text, base))


def by_writing_out(problem: Problem, settle: Settle) -> Iterator[Outcome]:
    """Sums over few rows become plain sums, which more moves apply to."""
    sums = [e for e in problem.kernel.atoms(sp.Sum) if is_row_sum(e)]
    sizes = [int(own.limits[0][2]) for own in sums]
    sizes += [comb(int(g.args[1][2]) * len(g.args[0]), g.order) for g in problem.kernel.atoms(Gram)]
    if sizes and max(sizes) <= MOST_TERMS:
        yield settle(problem.with_kernel(written_out(problem.kernel)))


def by_resolving_kinks(problem: Problem, settle: Settle) -> Iterator[Outcome]:
    """Where the region lies on one side of a kink, the kernel is smooth."""
    smooth = problem.with_kernel(_resolved(problem.kernel, problem))
    if smooth.kernel != problem.kernel:
        yield settle(smooth).after(shown(smooth, "one-branch", "Here the kernel is"))


def by_corners_of_the_region(problem: Problem, settle: Settle) -> Iterator[Outcome]:
    """Where an end is a maximum of lines in an earlier variable, cut until it is one of them."""
    for y, domain in problem.over.items():
        ends = [_resolved(end, problem) for end in (domain.low, domain.high)]
        if ends != [domain.low, domain.high]:
            over = problem.over + {y: replace(domain, low=ends[0], high=ends[1])}
            yield settle(problem.with_kernel(problem.kernel, over))
            return
        for gap in filter(None, map(_gap, sp.preorder_traversal(sp.Tuple(*ends)))):
            if found := _across_a_line(problem, gap, settle):
                yield found
                return


def _across_a_line(problem: Problem, gap: sp.Expr, settle: Settle) -> Outcome | None:
    """Cut where `gap` vanishes, if it is linear in one variable and that place is in its range."""
    x, *others = gap.free_symbols & problem.variables or [None]
    line = None if others or x is None or problem.over[x].discrete else coefficients(gap, x, 1)
    if not (line and len(line) == 2 and line[1].is_number and line[1] != 0):
        return None
    place, whole = -line[0] / line[1], problem.over[x]
    margins = [m for m in (place - whole.low, whole.high - place) if not m.has(sp.oo)]
    if any(problem.signs(margin) != POSITIVE for margin in margins):
        return None
    sides = (problem.over + {x: d} for d in (Domain(whole.low, place), Domain(place, whole.high)))
    return _on_both_sides(problem, sides, x, place, settle)


def _on_both_sides(
    problem: Problem, sides: Iterable[Region], x: sp.Symbol, place: sp.Expr, settle: Settle
) -> Outcome:
    text = "Cut the region along {0} = {1}. The mass must be finite on both sides."
    return all_of(
        settle(problem.with_kernel(problem.kernel, side)).after(
            step("piece", "Take the piece {0}.", side)
        )
        for side in sides
    ).after(step("cutting", text, x, place))


def _resolved(expr: sp.Expr, problem: Problem) -> sp.Expr:
    def branch(kink: sp.Basic) -> sp.Basic:
        gap = _gap(kink)
        if gap is None or not gap.free_symbols <= set(problem.region):
            return kink
        sign = problem.weak_sign(gap) or _beside_its_zero(gap, problem)
        if not sign or (
            0 in problem.signs(gap) and (gap.has(*NOT_SMOOTH) or not problem.varies(gap))
        ):
            return kink
        if isinstance(kink, sp.Max | sp.Min):
            return kink.func(kink.args[(sign > 0) != isinstance(kink, sp.Max)], *kink.args[2:])
        if isinstance(kink, sp.Abs | sp.sign):
            return sign * gap if isinstance(kink, sp.Abs) else sp.S(sign)
        return sp.S(int(sign > 0)) if isinstance(kink, sp.Heaviside) else sp.S(sign > 0)

    return expr.replace(lambda e: _gap(e) is not None, branch)


def _beside_its_zero(gap: sp.Expr, problem: Problem) -> int:
    """The sign of a·x^k + b, where it vanishes at an end of the positive range of x. Else 0."""
    for x, domain in problem.over.items():
        form = as_binomial(gap, x) if domain.free_symbols and problem.signs(x) == POSITIVE else None
        if form and form[1].is_positive and problem.signs(form[0]) in (POSITIVE, NEGATIVE):
            for end, side in ((domain.low, 1), (domain.high, -1)):
                if end != sp.oo and is_zero(gap.xreplace({x: end}), problem.region):
                    return side * problem.weak_sign(form[0])
    return 0


def _gap(kink: sp.Basic) -> sp.Expr | None:
    """The expression whose sign picks a branch."""
    if isinstance(kink, sp.Abs | sp.sign | sp.Heaviside):
        return kink.args[0]
    if isinstance(kink, sp.Max | sp.Min):
        return kink.args[0] - kink.args[1]
    return kink.gts - kink.lts if isinstance(kink, sp.Gt | sp.Ge | sp.Lt | sp.Le) else None


def by_cutting(problem: Problem, settle: Settle) -> Iterator[Outcome]:
    """Cut the region along a kink or a zero, so that it becomes part of the boundary."""
    if any(domain.discrete for domain in problem.over.values()):
        return
    for seam in _seams(problem):
        if found := _across_a_line(problem, seam, settle):
            yield found
            return
    problem, changes = on_orthant(problem)
    for seam in _seams(problem):
        if cut := _cut(problem, seam):
            x, place = cut
            later, domain = problem.over.without([x]), problem.over[x]
            sides = (
                later + {x: Domain(domain.low, place)},
                later + {x: Domain(place, domain.high)},
            )
            yield _on_both_sides(problem, sides, x, place, settle).after(*changes)
            return


def _seams(problem: Problem) -> Iterator[sp.Expr]:
    """Expressions that may change sign: first at kinks and poles, then anywhere."""
    nodes = list(dict.fromkeys(sp.preorder_traversal(problem.kernel)))
    powers = [e for e in nodes if e.is_Pow and e.base.is_Add]
    gaps = [e.base for e in powers if not e.exp.is_positive]
    gaps += [gap for e in nodes if (gap := _gap(e)) is not None]
    gaps += [e.base for e in powers] + [e.args[0] - 1 for e in nodes if isinstance(e, sp.log)]
    for gap in gaps:
        plain = problem.varies(gap) and gap.free_symbols <= set(problem.region)
        if plain and not problem.weak_sign(gap):
            yield gap


def _cut(problem: Problem, seam: sp.Expr) -> tuple[sp.Symbol, sp.Expr] | None:
    """A variable of an orthant, and a place inside its range where a cut helps to sign `seam`."""
    for factor in sp.Mul.make_args(over_one_denominator(seam, problem.region, problem.variables)):
        base = factor.as_base_exp()[0]
        if not problem.varies(base) or problem.weak_sign(base):
            continue
        forms = [(x, form) for x in problem.over if (form := as_binomial(base, x))]
        forms = [(x, form) for x, form in forms if form[1].is_Rational]
        for x, (slope, power, rest) in sorted(forms, key=lambda pair: abs(pair[1][1] - 1)):
            signs = problem.signs(slope), problem.signs(rest)
            if problem.over[x] == REAL and (power != 1 or signs[0] in ({1}, {-1})):
                return x, -rest / slope if power == 1 else sp.S.Zero
            if problem.over[x] != REAL and set(signs) == {POSITIVE, NEGATIVE}:
                return x, sp.factor(-rest / slope) ** (1 / power)
        for _, (slope, _, rest) in forms:
            for part in (slope, rest):
                if not problem.varies(part):
                    problem.case.sign(part)
                elif not problem.weak_sign(part) and (cut := _cut(problem, part)):
                    return cut
    return None
