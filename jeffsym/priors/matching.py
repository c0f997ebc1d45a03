"""First-order probability matching: one-sided credible sets with nearly exact coverage.

For a quantity t(θ), let v = I⁻¹∇t / sqrt(∇tᵀ I⁻¹ ∇t). A prior π matches when div(π v) = 0.
"""

from dataclasses import dataclass

import sympy as sp

from jeffsym.calculus.balls import evaluate
from jeffsym.calculus.region import Region
from jeffsym.calculus.tidy import is_zero, tidy
from jeffsym.densities.density import Density
from jeffsym.errors import ModelError, UndecidedError
from jeffsym.information.fisher import fisher
from jeffsym.information.likelihood import Likelihood
from jeffsym.information.reparameterize import usable_names
from jeffsym.notation.expressions import parse_expression
from jeffsym.notation.names import listed
from jeffsym.report.result import Result
from jeffsym.report.text import plain
from jeffsym.steps import Label, Step, equation, step

# Below this share of its terms, a residual that holds integrals could be quadrature error.
_NOISE = 1e-6


@dataclass(frozen=True, repr=False)
class Matching(Result):
    """True if the prior matches. `residual` is the left side of the matching equation."""

    parameter: sp.Expr
    matches: bool
    residual: sp.Expr
    steps: tuple[Step, ...]

    def __bool__(self) -> bool:
        return self.matches

    def headline(self) -> tuple[Step, ...]:
        return self.steps[-1:]


def matching(likelihood: Likelihood, prior: object, parameter: object) -> Matching:
    """`parameter` is a parameter or any smooth function of the parameters."""
    params, given = likelihood.params, likelihood.given
    names = {name: e for name, e in usable_names(likelihood).items() if e.free_symbols <= {*given}}
    quantity = parse_expression(parameter, names)
    if not quantity.has(*params):
        raise ModelError(f"{plain(quantity)} holds no parameter. Choose among {listed(params)}.")
    information = fisher(likelihood)
    kernel, region = _kernel_of(prior, information.params, information.given, names)
    information.require_nonsingular()
    gradient = sp.Matrix([quantity]).jacobian(params.symbols)
    column = information.inverse * gradient.T
    variance = tidy((gradient * column)[0], region)
    # div(π v), divided by π / sqrt(variance), so that no root is differentiated.
    terms = [
        term
        for x, entry in zip(params, column, strict=True)
        if entry != 0
        for term in (
            entry.diff(x),
            entry * kernel.diff(x) / kernel,
            -entry * variance.diff(x) / (2 * variance),
        )
    ]
    field = [tidy(entry / sp.sqrt(variance), region) for entry in column]
    setting = step(
        "matching-equation",
        "One-sided credible sets for {0} have their stated coverage to order 1/√n when the "
        "divergence of the prior times {1} is zero. Here {1} is the inverse information applied "
        "to the gradient of {0}, over its standard error:",
        quantity,
        Label("v"),
        show=[equation(Label("v"), sp.ImmutableMatrix(field))],
    )
    steps = (*information.steps, setting)
    if is_zero(sp.Add(*terms), region):
        text = "The prior {0} is first-order probability matching for {1}."
        told = step("matching", text, kernel, quantity)
        return Matching(quantity, True, sp.S.Zero, (*steps, told))
    if not _differs_from_zero(terms, region):
        raise UndecidedError(
            f"The matching equation for {plain(quantity)} holds at test points, but was not "
            "proved. Choose parameters in which the information is simpler."
        )
    residual = tidy(sp.Add(*terms) * kernel / sp.sqrt(variance), region)
    text = "The prior {0} is not first-order probability matching for {1}. The residual is"
    told = step("not-matching", text, kernel, quantity, show=[equation(residual)])
    return Matching(quantity, False, residual, (*steps, told))


def _kernel_of(
    prior: object, params: Region, region: Region, names: dict[str, sp.Expr]
) -> tuple[sp.Expr, Region]:
    """The prior's kernel in the model's symbols, and the region with the prior's own constants."""
    if isinstance(prior, Density):
        measure = prior.measure
        if measure.states or measure.params.by_name.keys() != params.by_name.keys():
            raise ModelError(
                f"The prior must be a density in the model's parameters "
                f"({listed(params)}), not in {listed(measure.params)}. Transform it."
            )
        extra = measure.constants.only(s for s in measure.constants if s.name not in names)
        names, region = names | extra.by_name, extra + region
        kernel = measure.kernel.xreplace({symbol: names[symbol.name] for symbol in measure.region})
    else:
        kernel = parse_expression(prior, names)
    for point in region.test_points(3):
        if not evaluate(kernel, point, digits=3) > 0:
            raise ModelError(
                f"The prior {plain(kernel)} is not positive at {plain(point)}. "
                "Matching needs a prior that is smooth and positive."
            )
    return kernel, region


def _differs_from_zero(terms: list[sp.Expr], region: Region) -> bool:
    for point in region.test_points(3) + region.test_points(5, wide=True):
        values = [evaluate(term, point, digits=10) for term in terms]
        if abs(sum(values)) > _NOISE * sum(map(abs, values)):
            return True
    return False
