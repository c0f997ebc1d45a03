"""The Jeffreys prior of a model with finitely many outcomes is a volume on a sphere."""

import sympy as sp

from jeffsym.calculus.convergence import Convergence, Verdict
from jeffsym.calculus.convergence.tame import is_tame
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
