"""The score: the gradient of the log-likelihood, term by term as the user wrote it."""

from dataclasses import dataclass, replace
from functools import cached_property

import sympy as sp

from jeffsym.calculus.algebra import Algebra
from jeffsym.calculus.region import Region
from jeffsym.errors import ModelError, UndecidedError
from jeffsym.information.description import describe, sample_loglik
from jeffsym.information.likelihood import Likelihood
from jeffsym.information.normalization import complete
from jeffsym.information.verification import is_gradient
from jeffsym.report.result import Result
from jeffsym.steps import Equation, Label, Partial, Step, equation, step

LOGLIK = Label("ell")
_BRANCHING = (sp.Piecewise, sp.Abs, sp.sign, sp.Min, sp.Max, sp.Integral, sp.Sum)


def derivative(algebra: Algebra, expr: sp.Expr, param: sp.Symbol) -> sp.Expr:
    """A tidy derivative that keeps the terms of `expr` apart."""

    def of_term(term: sp.Expr) -> sp.Expr:
        if term.has(*_BRANCHING):
            return term.diff(param).replace(sp.DiracDelta, lambda *_: sp.S.Zero)
        return algebra.express(algebra.diff(algebra.convert(term), param))

    total = sp.Add(*(of_term(term) for term in sp.Add.make_args(expr) if term.has(param)))
    logs = [t for t in sp.Add.make_args(total) if sp.log in (t.func, (-t).func)]
    if len(logs) != 2 or total.has(*_BRANCHING):
        return total
    return total - sp.Add(*logs) + algebra.express(algebra.convert(sp.Add(*logs)))


def gradient(likelihood: Likelihood) -> list[sp.Expr]:
    """Of one row."""
    algebra = Algebra(likelihood.region)
    return [derivative(algebra, likelihood.loglik, param) for param in likelihood.params]


def hessian(likelihood: Likelihood, slopes: list[sp.Expr]) -> dict[tuple[int, int], sp.Expr]:
    """The upper triangle, of one row."""
    algebra, params = Algebra(likelihood.region), likelihood.params.symbols
    pairs = ((j, k) for j in range(len(params)) for k in range(j, len(params)))
    return {(j, k): derivative(algebra, slopes[j], params[k]) for j, k in pairs}


def over_sample(likelihood: Likelihood, expr: sp.Expr) -> sp.Expr:
    return sample_loglik(replace(likelihood, loglik=expr))


def gradient_equations(params: Region, slopes: list[sp.Expr]) -> list[Equation]:
    return [equation(Partial(LOGLIK, p), slope) for p, slope in zip(params, slopes, strict=True)]


def only_entry(matrix: sp.ImmutableMatrix, params: Region, attribute: str) -> sp.Expr:
    if len(params) > 1:
        raise ModelError(
            f"There are {len(params)} parameters, so there is no scalar. Use .{attribute}, or "
            "hold the others known with model.fix(...)."
        )
    return matrix[0]


@dataclass(frozen=True)
class Score(Result):
    vector: sp.ImmutableMatrix
    likelihood: Likelihood

    @property
    def scalar(self) -> sp.Expr:
        return only_entry(self.vector, self.likelihood.params, "vector")

    @cached_property
    def steps(self) -> tuple[Step, ...]:
        return (*self.likelihood.steps, *describe(self.likelihood), *self.headline())

    def headline(self) -> tuple[Step, ...]:
        params = self.likelihood.params
        show = gradient_equations(params, list(self.vector))
        return (step("score", "The score in {0} is", params.symbols, show=show),)


def score(likelihood: Likelihood) -> Score:
    complete(likelihood)  # A score that lacks a normalizer's term would be wrong.
    slopes = gradient(likelihood)
    if not is_gradient(likelihood, slopes):
        raise UndecidedError("The score failed its check against difference quotients.")
    return Score(sp.ImmutableMatrix([over_sample(likelihood, s) for s in slopes]), likelihood)
