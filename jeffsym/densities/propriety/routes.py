"""The routes to a verdict: through the kernel itself, its prior, or the model behind that."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import sympy as sp

from jeffsym.calculus.cases import whole
from jeffsym.calculus.convergence import Convergence, Verdict, converges
from jeffsym.calculus.convergence.named import named_totals
from jeffsym.calculus.rows import Gram, is_row_sum
from jeffsym.densities.measure import Measure
from jeffsym.densities.propriety.compact import by_finite_outcomes, by_mixing
from jeffsym.densities.propriety.scores import by_fatou, squared_score, uncensored_determinant
from jeffsym.errors import OutOfTimeError
from jeffsym.information.likelihood import Likelihood
from jeffsym.steps import equation, step
from jeffsym.timing import attempt, timed

Route = Callable[[], Convergence | None]

_SHORT_KERNEL = 25
"""Up to this many operations, the kernel's own argument is quick, and says more."""


def convergence(measure: Measure) -> Convergence:
    if measure.states:
        text = "There are {0} states, each of finite weight, so the mass is finite."
        return Convergence(Verdict.PROPER, sp.true, (step("states", text, len(measure.states)),))
    routes = list(_of_prior(measure) if measure.prior is None else _of_posterior(measure))
    known = Convergence.undecided()
    for position, route in enumerate(routes, 1):
        try:
            with timed(1 if position == len(routes) else 0.6):
                found = attempt(route)
        except OutOfTimeError as error:
            found = Convergence.out_of_time(error)
        if (
            found is not None
            and (known := known.joined(found, whole(measure.constants))).condition is not None
        ):
            break
    return known


def _model(measure: Measure) -> Likelihood | None:
    """The model whose Jeffreys prior has the mass of `measure`."""
    source = measure.source
    return source[2] if source and source[:2] == (measure.kernel, measure.params) else None


def _is_named(kernel: sp.Expr) -> bool:
    return any(not is_row_sum(total) for total in kernel.atoms(sp.Integral, sp.Sum))


def _of_prior(measure: Measure) -> Iterator[Route]:
    directly, model = partial(_directly, measure), _model(measure)
    if model is None:
        yield directly
        return
    kernel = measure.kernel
    if volume := by_finite_outcomes(model):
        simple = len(measure.params) == 1 or not kernel.has(sp.Function)
        if simple and not kernel.has(Gram, sp.Sum) and sp.count_ops(kernel) <= _SHORT_KERNEL:
            yield lambda: found if (found := directly()).verdict is Verdict.PROPER else None
        yield lambda: volume
        return
    if _is_named(kernel):
        yield partial(by_mixing, model)
    fatou = partial(by_fatou, model)
    # A parameter that stands outside all the integrals usually settles the matter by itself.
    hidden = all(named_totals(kernel, symbol) for symbol in measure.params)
    yield from (fatou, directly) if hidden and len(measure.params) > 1 else (directly, fatou)
    yield partial(_by_squared_score, measure, measure)


def _of_posterior(measure: Measure) -> Iterator[Route]:
    prior = measure.prior
    assert prior is not None
    if measure.likelihood_bounded:
        yield partial(_by_bounded_likelihood, prior)
    model = _model(prior)
    if model and model.censored and model.params == prior.params:
        yield partial(_without_censoring, measure, prior, model)
    if model and _is_named(prior.kernel) and len(measure.params) > 1:
        yield partial(_by_fatou_with_likelihood, measure, prior, model)
    yield partial(_directly, measure)
    if model and _is_named(prior.kernel):
        yield partial(_by_squared_score, measure, prior)


def _directly(measure: Measure) -> Convergence:
    return converges(measure.kernel, measure.params, measure.constants)


def _by_bounded_likelihood(prior: Measure) -> Convergence | None:
    found = convergence(prior)
    if found.finite_when == sp.false:
        return None
    text = "The likelihood is a probability, so the mass is finite " + (
        "since the prior's is." if found.finite_when == sp.true else "where the prior's is: {0}."
    )
    told = step("bounded-likelihood", text, found.finite_when, substeps=found.steps)
    return Convergence.at_least(found.finite_when, [told])


def _by_squared_score(measure: Measure, prior: Measure) -> Convergence | None:
    """A named integral has another form, with an integrand of one sign."""
    model = _model(prior)
    if not model or model.params != prior.params or not _is_named(prior.kernel):
        return None
    if (information := squared_score(model)) is None:
        return None
    form = sp.sqrt(information)
    found = _directly(replace(measure, kernel=measure.kernel / prior.kernel * form))
    if found.finite_when == found.infinite_when == sp.false:
        return None
    text = "The information is also the mean of the squared score, so the prior is proportional to"
    return replace(found, steps=(step("squared-score", text, show=[equation(form)]), *found.steps))


def _by_fatou_with_likelihood(
    measure: Measure, prior: Measure, model: Likelihood
) -> Convergence | None:
    if not measure.params == prior.params == model.params:
        return None
    constants = model.constants + measure.constants
    return by_fatou(replace(model, constants=constants), measure.kernel / prior.kernel)


def _without_censoring(measure: Measure, prior: Measure, model: Likelihood) -> Convergence | None:
    if (determinant := uncensored_determinant(model)) is None:
        return None
    bound = sp.sqrt(determinant)
    found = _directly(replace(measure, kernel=measure.kernel / prior.kernel * bound))
    if found.finite_when == sp.false:
        return None
    text = "Censoring can only lose information, so the prior is at most a multiple of"
    told = step("censoring", text, show=[equation(bound)])
    return Convergence.at_least(found.finite_when, [told, *found.steps])
