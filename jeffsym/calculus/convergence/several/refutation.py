"""Arguments that can only show the mass to be infinite."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import sympy as sp

from jeffsym.calculus.asymptotics.local import Approach
from jeffsym.calculus.cases import Unknown
from jeffsym.calculus.convergence import converges
from jeffsym.calculus.convergence.box import Box
from jeffsym.calculus.convergence.line_point import Test, examine
from jeffsym.calculus.convergence.line_wording import argument
from jeffsym.calculus.convergence.outcome import diverges
from jeffsym.calculus.convergence.several.forms import degree
from jeffsym.calculus.convergence.several.positivity import near
from jeffsym.calculus.convergence.several.problem import Outcome, Problem, Settle
from jeffsym.calculus.convergence.several.product import varies
from jeffsym.calculus.convergence.several.substitution import settled_after
from jeffsym.calculus.region import POSITIVE, Domain
from jeffsym.errors import OutOfTimeError
from jeffsym.steps import step
from jeffsym.timing import checkpoint, timed

SLICE_SHARE = 0.08


def by_slices(problem: Problem, _: Settle) -> Iterator[Outcome]:
    return (by_slice(problem, x) for x in problem.leaves)


def by_slice(problem: Problem, x: sp.Symbol) -> Outcome:
    """By Tonelli's theorem, slices that diverge on a set of positive measure refute."""
    if problem.may_vanish or not problem.is_somewhere_nonzero():
        return Outcome()
    others, product = problem.over.without([x]), problem.product
    kernel = problem.rebuilt(
        {b: p for b, p in product.powers.items() if varies(b, {x}) or varies(p, {x})},
        {part: c for part, c in product.terms.items() if varies(part, {x})},
    )
    try:
        with timed(SLICE_SHARE):
            found = converges(kernel, problem.over.only([x]), problem.case.region + others)
    except OutOfTimeError:
        checkpoint()
        return Outcome()
    where = _where(found.infinite_when, problem)
    if where is None:
        return Outcome()
    text = "Hold {0} fixed. The integral over {1} diverges"
    text += "." if found.infinite_when == sp.true else " when {2}, which has positive measure."
    text += " By Tonelli's theorem the whole mass is then infinite."
    values = others.symbols, x, found.infinite_when
    steps = [step("divergent-slices", text, *values, substeps=found.steps)]
    if where == sp.true:
        named = found.steps and found.steps[-1].rule == "diverges" and found.steps[-1].values
        steps.append(found.steps[-1] if named else diverges("in {0}, when {1}", x, values[2]))
    return Outcome(sp.false, sp.Not(where), tuple(steps))


def by_thin_slices(problem: Problem, _: Settle) -> Iterator[Outcome]:
    """Slices from a small box, where every sign is a number's: along each axis, then along rays."""
    if problem.kernel.has(sp.Integral):
        return
    yield from (by_thin_slice(problem, x) for x in problem.leaves)
    x, *others = [x for x in problem.leaves if problem.over[x] == POSITIVE] or [None]
    if others:
        rays, pairs = problem, []
        for y in others:
            u = rays.fresh(POSITIVE)
            rays = rays.substituted(y, u * x, u, POSITIVE)
            pairs.append((u, y / x))
        found = settled_after(rays, lambda own: by_thin_slice(own, x), "follow rays from 0", *pairs)
        yield Outcome() if found.is_open else found


def by_thin_slice(problem: Problem, x: sp.Symbol) -> Outcome:
    others = problem.over.without([x])
    if not Box.fits(others) or problem.over[x].discrete:
        return Outcome()
    box, domain = Box(others), problem.over[x]
    kernel, case = problem.kernel.xreplace(box.held), problem.case.within(box.region)
    for approach in (Approach(x, domain.high, -1), Approach(x, domain.low, 1)):
        held = replace(approach, point=approach.point.xreplace(box.held))
        try:
            with timed(SLICE_SHARE), suppress(Unknown):
                found = examine(kernel, held, domain.subs(box.held), case)
                if not found.finite and found.test is not Test.NO_VALUE:
                    told = argument(approach, found.in_names(box.names))
                    place = diverges(
                        "as {0} → {1} with {2} fixed", x, approach.point, others.symbols
                    )
                    return Outcome.exactly(sp.false, *box.steps(), *told, place)
        except OutOfTimeError:
            checkpoint()
    return Outcome()


def _where(infinite: sp.Basic, problem: Problem) -> sp.Basic | None:
    """A condition on the constants under which `infinite` holds on an open set of variables."""
    if infinite == sp.false:
        return None
    if not problem.varies(infinite):
        return infinite
    points = (at for at in problem.fixed_points() if problem.is_nonzero_at(at))
    found = [near(infinite, at, problem.variables) for at in points]
    found = [condition for condition in found if not problem.varies(condition)]
    return sp.Or(*found) if any(condition != sp.false for condition in found) else None


def by_scale_symmetry(problem: Problem, _: Settle) -> Iterator[Outcome]:
    """A kernel that scales as a power of λ has the mass ∫ λ^d dλ times another, for some d."""
    weights = {x: sp.Dummy() for x, domain in problem.over.items() if not domain.discrete}
    if len(weights) < 2:
        return
    zeros: list[sp.Expr] = []
    for x, domain in problem.over.items():
        ends = [end for end in (domain.low, domain.high) if end not in (0, sp.oo, -sp.oo)]
        zeros.extend([degree(end, weights, zeros) - weights.get(x, 0) for end in ends])
    for base, power in problem.product.powers.items():
        zeros.append(degree(power, weights, zeros))
        own = degree(base, weights, zeros)
        zeros += [own] if problem.varies(power) else []
    zeros.extend([degree(part, weights, zeros) for part in problem.product.terms])
    unknowns = list(weights.values())
    others = sorted(
        set().union(*(z.free_symbols for z in zeros)) - set(unknowns), key=lambda d: d.dummy_index
    )
    matrix = sp.Matrix([[zero.coeff(w) for w in unknowns + others] for zero in zeros])
    for solution in matrix.nullspace():
        if any(solution[: len(unknowns)]) and problem.is_somewhere_nonzero():
            scale = problem.fresh(Domain(sp.S.Zero, sp.oo))
            images = tuple(x * scale**w for x, w in zip(weights, solution, strict=False))
            text = (
                "Replacing {0} by {1} keeps the region, and only multiplies the kernel by a power "
                "of {2}. Every such power has an infinite integral, at 0 or at ∞."
            )
            told = step("scale-symmetry", text, tuple(weights), images, scale)
            yield Outcome.exactly(
                sp.false, told, diverges("along {0} as {1} tends to 0 or to ∞", images, scale)
            )
