"""Models whose Jeffreys prior is always proper: those with finitely many outcomes, and mixtures."""

from itertools import combinations_with_replacement

import sympy as sp

from jeffsym.calculus.convergence import Convergence, Verdict
from jeffsym.calculus.convergence.several.forms import NOT_SMOOTH
from jeffsym.calculus.convergence.tame import is_tame
from jeffsym.calculus.tidy import is_zero
from jeffsym.information.likelihood import Likelihood
from jeffsym.steps import step

_VOLUME = (
    "There are finitely many outcomes. The Jeffreys mass is a multiple of the volume that the "
    "square roots of their probabilities sweep out on the unit sphere. By the Cauchy-Binet formula "
    "that is at most the sum of the volumes of its shadows on the coordinate subspaces, counted "
    "with multiplicity, and each shadow lies in a unit cube."
)
_MULTIPLICITY = (
    "The probabilities are built from functions that cannot oscillate without end in {0}: they "
    "are definable in an o-minimal structure. So the multiplicity is bounded."
)
_MIXTURE = (
    "The density is linear in {0}. So on a box, or on each of finitely many simplices, "
    "it is a mixture of the densities at the corners. Seeing the component's label as well could "
    "only add information, and the label's Jeffreys prior is Dirichlet or a product of betas."
)


def by_finite_outcomes(model: Likelihood) -> Convergence | None:
    """A proof that the Jeffreys prior of `model` is proper, if this one applies."""
    params = model.params
    if model.groups:
        parts = [probability for group in model.groups for _, probability in group]
    elif all(
        d.discrete and d.bounded and d.free_symbols.isdisjoint(params) for d in model.data.values()
    ):
        parts = [model.loglik, *(hidden.probability for hidden in model.censored)]
    else:
        return None
    parts += [end for domain in params.values() for end in (domain.low, domain.high)]
    if not all(is_tame(part, params, model.constants + model.data) for part in parts):
        return None
    steps = step("finite-outcomes", _VOLUME), step("tame", _MULTIPLICITY, params.symbols)
    return Convergence(Verdict.PROPER, sp.true, steps)


def by_mixing(model: Likelihood) -> Convergence | None:
    """A proof for a density that is linear in its parameters, on a bounded polytope."""
    params, box = model.params, model.params.is_box
    ends = [end for domain in params.values() for end in (domain.low, domain.high)]
    fixed = all(domain.free_symbols.isdisjoint(params) for domain in model.data.values())
    if model.groups or not fixed or not all(domain.bounded for domain in params.values()):
        return None
    if any(kink.free_symbols & set(params) for kink in model.loglik.atoms(*NOT_SMOOTH)):
        return None
    if not all(end.is_polynomial(*params) and sp.total_degree(end, *params) < 2 for end in ends):
        return None
    score = {x: model.loglik.diff(x) for x in params}
    # On a box, products of different parameters may occur: the labels are then independent.
    pairs = [(x, x) for x in params] if box else combinations_with_replacement(params, 2)
    if not all(is_zero(score[x].diff(y) + score[x] * score[y], model.region) for x, y in pairs):
        return None
    return Convergence(Verdict.PROPER, sp.true, (step("mixture", _MIXTURE, params.symbols),))
