"""The density of some parameters, with the others integrated out."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import sympy as sp

from jeffsym.calculus.convergence import Verdict, converges
from jeffsym.calculus.region import Domain, declare
from jeffsym.calculus.tidy import split_constant
from jeffsym.densities.blocks import Block
from jeffsym.densities.headline import label
from jeffsym.densities.mass import as_integral
from jeffsym.densities.measure import Measure
from jeffsym.densities.numbers import shortened
from jeffsym.densities.propriety import Propriety
from jeffsym.errors import ImproperError, ModelError, UndecidedError
from jeffsym.notation.names import listed, look_up
from jeffsym.report.text import plain
from jeffsym.steps import Step, equation, step

_LARGEST_EXACT_POWER = 100
_LARGE = Domain(sp.Integer(20))


def marginal(
    measure: Measure, propriety: Callable[[], Propriety], names: Sequence[object]
) -> tuple[Measure, tuple[Step, ...]]:
    """The mass is kept. An improper density has a marginal if the inner integral is finite."""
    names = names[0] if len(names) == 1 and isinstance(names[0], list | tuple) else names
    kept = {look_up(name, measure.params.by_name, "parameters") for name in names}
    if not kept:
        raise ModelError(f"Name the parameters to keep, out of {listed(measure.params)}.")
    gone = [x for x in measure.params if x not in kept]
    if not gone:
        return measure, ()
    result = replace(
        measure,
        is_jeffreys=False,
        diagonal=(),
        prior=None,
        likelihood_bounded=False,
        replaced=tuple(pair for pair in measure.replaced if pair[1].free_symbols.isdisjoint(gone)),
    )
    if measure.states:
        told = step(
            "marginal", "The weights of states that differ only in {0} add up.", tuple(gone)
        )
        return _of_states(result, kept), (told,)
    whole = Block(measure.kernel, measure.params, measure.constants).with_first(kept)
    if whole is None:
        raise UndecidedError(
            f"The region could not be described with {listed(measure.params.only(kept))} first. "
            "Summaries such as .quantile(...) need no marginal; or declare that parameter first."
        )
    factor, finer = sp.S.One, tuple[Step, ...]()
    if found := _with_large_powers(whole, kept):
        factor, block = found
    else:
        block, finer = whole.reduced(kept, len(kept))
    inner = Block(block.kernel, block.over.without(kept), block.region.without(gone))
    if inner.over:
        if not measure.assumed_proper and propriety().verdict is not Verdict.PROPER:
            _require_finite(inner)
        outside, inside = block.kernel.as_independent(*inner.over, as_Add=False)
        constant, kernel = sp.S.One, outside * as_integral(inside, inner)
    else:
        constant, kernel = split_constant(block.kernel, kept, block.region)
    constant = shortened(constant * measure.constant * factor)
    result = replace(result, kernel=kernel, params=block.over.only(kept), constant=constant)
    shown = equation(label(result), kernel, relation="∝")
    told = step("marginal", "Integrating out {0} leaves", tuple(gone), show=[shown], substeps=finer)
    return result, (told,)


def _with_large_powers(block: Block, kept: set[sp.Symbol]) -> tuple[sp.Expr, Block] | None:
    """Many rows make gamma functions too long to write. Only the constant is rounded for that."""
    exponents = (power.exp for power in block.kernel.atoms(sp.Pow))
    large = sorted({e for e in exponents if e.is_Rational and abs(e) > _LARGEST_EXACT_POWER})
    if not large:
        return None
    values = {declare(f"n'{k}", _LARGE): abs(exponent) for k, exponent in enumerate(large)}
    named = {e: sp.sign(e) * symbol for e, symbol in zip(large, values, strict=True)}
    given = block.given + dict.fromkeys(values, _LARGE)
    powers = {p: p.base ** named[p.exp] for p in block.kernel.atoms(sp.Pow) if p.exp in named}
    general = Block(block.kernel.xreplace(powers), block.over, given)
    closed, _ = general.reduced(kept, len(kept))
    if len(closed.over) > len(kept):
        return None
    constant, kernel = split_constant(closed.kernel, kept, closed.region)
    rounded = constant.xreplace({s: sp.Float(value, 40) for s, value in values.items()}).evalf(15)
    return rounded, Block(kernel.xreplace(values), closed.over, block.given)


def _require_finite(inner: Block) -> None:
    found = converges(inner.kernel, inner.over, inner.given)
    subject = f"The integral over {listed(inner.over)}"
    if found.verdict is Verdict.IMPROPER:
        raise ImproperError(f"{subject} is infinite, so there is no marginal. Use a proper prior.")
    if found.verdict is not Verdict.PROPER:
        known = "is not shown to be finite"
        if found.condition is not None:
            known = f"is finite only when {plain(found.condition)}"
        raise UndecidedError(
            f"{subject} {known}. Narrow the domains so that it is, or go on with .assume_proper()."
        )


def _of_states(measure: Measure, kept: set[sp.Symbol]) -> Measure:
    weights: dict[tuple[sp.Expr, ...], sp.Expr] = {}
    for point, weight in measure.states:
        key = tuple(value for x, value in zip(measure.params, point, strict=True) if x in kept)
        weights[key] = weights.get(key, sp.S.Zero) + weight
    return replace(measure, params=measure.params.only(kept), states=tuple(weights.items()))
