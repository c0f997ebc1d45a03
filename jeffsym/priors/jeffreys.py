"""Jeffreys's rule: the prior is the square root of the determinant of the information."""

import sympy as sp

from jeffsym.calculus.algebra import Algebra
from jeffsym.calculus.tidy import split_logarithm
from jeffsym.densities.density import Density
from jeffsym.densities.measure import Measure
from jeffsym.information.fisher import fisher
from jeffsym.information.likelihood import Likelihood
from jeffsym.steps import Label, equation, step


def jeffreys(likelihood: Likelihood) -> Density:
    information = fisher(likelihood)
    information.require_nonsingular()
    params = information.params
    logarithm = Algebra(information.given).convert_log(information.det) / 2
    constant, kernel = split_logarithm(logarithm, params)
    measure = Measure(
        kernel,
        params,
        information.constants,
        constant,
        role="prior",
        known=likelihood.known,
        replaced=likelihood.replaced,
        is_jeffreys=True,
        diagonal=tuple(zip(params, information.matrix.diagonal(), strict=True)),
        source=(kernel, params, likelihood),
    )
    prior, matrix = Label("pi", "J", *params), Label("I", "", *params)
    if len(params) == 1:
        show = [equation(prior, sp.sqrt(matrix), kernel, relation="∝")]
        conclusion = step(
            "jeffreys", "The Jeffreys prior is the square root of the information:", show=show
        )
    else:
        determinant = Label("det", "", matrix)
        show = [
            equation(determinant, information.det),
            equation(prior, sp.sqrt(determinant), kernel, relation="∝"),
        ]
        text = "The joint Jeffreys prior is the square root of the information's determinant:"
        conclusion = step("jeffreys", text, show=show)
    return Density.of(measure, (*information.steps, conclusion), information.restrictions())
