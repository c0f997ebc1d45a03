"""Show that a log-likelihood is a probability model, and recover the terms that it omits.

Without this, a forgotten normalizer would give a confident wrong answer. An omitted term is
accepted only when every term that normalizes the model gives the same information.
"""

from dataclasses import replace
from functools import lru_cache, partial
from random import Random

import numpy as np
import sympy as sp

from jeffsym.calculus import arrays
from jeffsym.calculus.algebra.ratio import TooLargeError
from jeffsym.calculus.integration.check import floats, number
from jeffsym.calculus.integration.problem import Note
from jeffsym.errors import JeffsymError, ModelError, UndecidedError
from jeffsym.information.blocks import Block, Blocks, in_blocks
from jeffsym.information.carriers import carriers
from jeffsym.information.identities import Identities, identities_of
from jeffsym.information.likelihood import Likelihood
from jeffsym.information.masses import is_constant, is_proved_constant, log_mass_at, with_masses
from jeffsym.information.support import sign_cases
from jeffsym.notation.names import listed
from jeffsym.report.text import plain
from jeffsym.steps import Step, equation, step

_LARGEST_FINITE_SUPPORT = 12


def normalized(model: Blocks, checked: bool = False) -> tuple[Blocks, sp.Expr, tuple[Note, ...]]:
    """The model with its masses and omitted term put in, that term, and what to say of it."""
    if model.likelihood.normalized and len(model.blocks) == 1:
        return _of_mass_one(model), sp.S.Zero, ()
    plain_model = with_masses(model, checked)
    if model.likelihood.normalized:
        return plain_model, sp.S.Zero, ()
    if constant := is_constant(plain_model):
        return _recognizing_one(plain_model), sp.S.Zero, (lambda: _mass_step(plain_model),)
    for carrier in carriers(model) if model.is_plain else ():
        blocks = (Block((part.times(f),)) for part, f in zip(model.parts, carrier, strict=True))
        completed = with_masses(replace(model, blocks=tuple(blocks)), checked)
        if is_constant(completed):
            term = sp.Add(*carrier)
            reason = _why_unique(model, term)
            return (
                _recognizing_one(completed),
                term,
                (partial(_carrier_step, completed, term, reason),),
            )
    raise _refusal(plain_model, varies=constant is False)


def _of_mass_one(model: Blocks) -> Blocks:
    return replace(model, blocks=(replace(model.blocks[0], log_mass=model.algebra.zero),))


def _recognizing_one(model: Blocks) -> Blocks:
    """A constant mass that has no closed form, but is one to ten digits, is taken as one."""
    if len(model.blocks) > 1 or model.blocks[0].log_mass is not None:
        return model
    points = model.likelihood.given.opposite_points()
    is_one = all(abs(log_mass_at(model.blocks[0], point)) < 1e-10 for point in points)
    return _of_mass_one(model) if is_one else model


@lru_cache(maxsize=64)
def complete(likelihood: Likelihood) -> sp.Expr | None:
    """One row's whole log density. None if its constant has no closed form."""
    if likelihood.groups or likelihood.normalized:
        return likelihood.loglik
    model, term, _ = [normalized(in_blocks(case), checked=True) for case in sign_cases(likelihood)][
        -1
    ]
    masses = [block.log_mass for block in model.blocks if block.log_mass is not None]
    if len(masses) < len(model.blocks):
        return None
    try:
        return likelihood.loglik + term - model.algebra.express_sum(model.algebra.total(masses))
    except TooLargeError:
        return None


def _mass_step(model: Blocks) -> Step:
    text = "The total mass of the likelihood is free of the parameters, "
    how = (
        "by its closed form."
        if is_proved_constant(model)
        else "as computed at points across the region."
    )
    return step("normalized", text + how)


def _carrier_step(model: Blocks, term: sp.Expr, reason: str) -> Step:
    factor = model.algebra.express_exp(model.algebra.convert(term))
    text = f"The log-likelihood omits terms. {reason} Up to a constant, the missing factor is"
    return step("omitted-term", text, show=[equation(factor)], substeps=[_mass_step(model)])


def _refusal(model: Blocks, varies: bool) -> JeffsymError:
    likelihood, algebra = model.likelihood, model.algebra
    subject = f"mass of exp(loglik) over {plain(likelihood.data)}"
    masses = [block.log_mass for block in model.blocks if block.log_mass is not None]
    if len(masses) == len(model.blocks):
        mass = algebra.express_exp(algebra.total(masses))
        names = listed(likelihood.params.only(mass.free_symbols))
        fault = f"is {plain(mass)}, which depends on {names}"
    elif varies:
        fault = f"depends on {listed(likelihood.params)}"
    elif _may_be_finite(likelihood):
        return UndecidedError(
            f"Could not compute the {subject}, so the model is not shown to be normalized. "
            "Declare it by a sampling statement, or in data on another scale."
        )
    else:
        fault = "was not found to be finite throughout the region"
    return ModelError(
        f"This is no probability model as it stands: the {subject} {fault}, and no term free of "
        "the parameters was found that mends it. Check the sign, the normalizing terms and the "
        "domains; or write out the omitted terms."
    )


def _may_be_finite(likelihood: Likelihood) -> bool:
    from jeffsym.calculus.convergence import converges

    if any(domain.discrete for domain in likelihood.data.values()):
        return False
    found = converges(sp.exp(likelihood.loglik), likelihood.data, likelihood.given)
    return found.condition in (None, sp.true)


def _why_unique(model: Blocks, term: sp.Expr) -> str:
    identities = identities_of(model, second=True)
    if identities.information is not None:
        return "They do not affect the information."
    if _is_complete(model, identities):
        return "The family is complete, so only one choice of them normalizes it."
    raise ModelError(
        f"The log-likelihood omits terms that may decide the answer: adding {plain(term)} "
        "normalizes it, but another term could too, with another information. Write out the "
        "whole log density."
    )


def _is_complete(model: Blocks, identities: Identities) -> bool:
    """No two factors give the same masses, so the normalizing one is unique."""
    algebra, data = model.algebra, model.likelihood.data
    tilted = set()
    for statistic in identities.means:
        if len(statistic.symbols) == 1:
            (x,) = statistic.symbols
            # The parameters can tilt by a one-to-one statistic: a Laplace transform is unique.
            tilted |= {x} if algebra.weak_sign(algebra.diff(statistic, x)) else set()
    if tilted >= set(data):
        return True
    if len(data) > 1 or not data[data.symbols[0]].integer:
        return False
    return (
        _has_independent_terms(model)
        if data[data.symbols[0]].bounded
        else _has_ordered_terms(model)
    )


def _has_independent_terms(model: Blocks) -> bool:
    """On a finite support: the likelihoods of the outcomes are linearly independent."""
    likelihood, random = model.likelihood, Random(0)
    ((x, domain),) = likelihood.data.items()
    for constants in likelihood.constants.opposite_points():
        outcomes = np.arange(number(domain.low, constants), number(domain.high, constants) + 1)
        if len(outcomes) > _LARGEST_FINITE_SUPPORT:
            return False
        points = [
            likelihood.params.sample(random, constants, wide=True) for _ in range(8 * len(outcomes))
        ]
        logs = np.array(
            [arrays.evaluate(likelihood.loglik, {**floats(p), x: outcomes}) for p in points]
        )
        values = np.exp(logs - logs.max(axis=1, keepdims=True))
        if np.linalg.matrix_rank(values / values.max(axis=0), rtol=1e-8) < len(outcomes):
            return False
    return True


def _has_ordered_terms(model: Blocks) -> bool:
    """For a count: toward some end of the region, each outcome's likelihood dwarfs the next."""
    from jeffsym.calculus.asymptotics import limit

    algebra, likelihood = model.algebra, model.likelihood
    (x,), weight = model.parts[0].symbols, model.parts[0].weight
    ratio = algebra.express_exp(algebra.substitute(weight, {x: algebra.convert(x) + 1}) - weight)
    for param, domain in likelihood.params.items() if likelihood.params.is_box else ():
        others = likelihood.region.without([param])
        if any(
            limit(ratio, param, end, side, others) == 0
            for end, side in ((domain.low, 1), (domain.high, -1))
        ):
            return True
    return False
