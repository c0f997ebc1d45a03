"""What the priors for several parameters share: groups, kernels and the finished density."""

from collections.abc import Iterable, Sequence

import sympy as sp

from jeffsym.calculus.region import Region
from jeffsym.calculus.tidy import split_constant
from jeffsym.densities.density import Density
from jeffsym.densities.measure import Measure
from jeffsym.errors import ModelError
from jeffsym.information.likelihood import Likelihood
from jeffsym.information.reparameterize import as_names
from jeffsym.notation.names import look_up
from jeffsym.steps import Step

Group = tuple[sp.Symbol, ...]


def read_groups(groups: Sequence[object], params: Region) -> tuple[list[Group], Group]:
    """The groups that a user lists, and the parameters in none of them."""
    found = [
        tuple(look_up(name, params.by_name, "parameters") for name in as_names(group))
        for group in groups
    ]
    if not all(found):
        raise ModelError("A group of parameters is empty. Put at least one name in each.")
    named = [symbol for group in found for symbol in group]
    for symbol in named:
        if named.count(symbol) > 1:
            raise ModelError(f"{symbol} is listed twice. Put each parameter in one group.")
    return found, params.without(named).symbols


def kernel_in(expr: sp.Expr, symbols: Iterable[sp.Symbol], region: Region) -> sp.Expr:
    """A nonnegative expression without its factors that are free of these symbols."""
    symbols = tuple(symbols)
    # A mean that has no closed form is one opaque factor: nothing cancels against it.
    means = [f for f in sp.Mul.make_args(expr) if isinstance(f, sp.exp) and f.has(sp.Integral)]
    rest = sp.Mul(*(factor for factor in sp.Mul.make_args(expr) if factor not in means))
    kernel = split_constant(rest, symbols, region)[1] if rest.has(*symbols) else sp.S.One
    return sp.Mul(kernel, *(mean for mean in means if mean.has(*symbols)))


def as_prior(
    likelihood: Likelihood,
    params: Region,
    kernel: sp.Expr,
    steps: Iterable[Step],
    notes: Iterable[Step] = (),
) -> Density:
    constants = likelihood.constants.without(likelihood.design.symbols if likelihood.design else ())
    measure = Measure(
        kernel,
        params,
        constants,
        role="prior",
        known=likelihood.known,
        replaced=likelihood.replaced,
    )
    return Density.of(measure, steps, notes)
