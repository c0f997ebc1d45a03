"""The independence Jeffreys prior: Jeffreys's rule for each block, with the others held known."""

import sympy as sp

from jeffsym.densities.density import Density
from jeffsym.errors import UndecidedError
from jeffsym.information.fisher import fisher
from jeffsym.information.likelihood import Likelihood
from jeffsym.notation.names import listed
from jeffsym.priors.groups import as_prior, kernel_in, read_groups
from jeffsym.report.text import plain
from jeffsym.steps import Label, equation, step


def independence_jeffreys(likelihood: Likelihood, *blocks: object) -> Density:
    """A parameter that is in no block is a block of its own."""
    listed_blocks, rest = read_groups(blocks, likelihood.params)
    information = fisher(likelihood)
    params, region = information.params, information.given
    information.require_nonsingular()
    factors, shown = [], []
    for block in [*listed_blocks, *((symbol,) for symbol in rest)]:
        root = sp.sqrt(information.minor(block))
        factors.append(kernel_in(root, block, region))
        if others := params.without(block).only(factors[-1].free_symbols):
            raise UndecidedError(
                f"The independence Jeffreys prior is ambiguous here. With the other parameters "
                f"known, the prior of {listed(block)} is proportional to {plain(factors[-1])}, "
                f"which does not separate from {listed(others)}: any function of {listed(others)} "
                "could multiply it. Put these parameters in one block, or use reference()."
            )
        shown.append(equation(Label("pi", "", *block), factors[-1], relation="∝"))
    kernel = kernel_in(sp.Mul(*factors), params, region)
    conditional = step(
        "independence-factors",
        "Apply Jeffreys's rule to each diagonal block of the information, as if the other "
        "parameters were known. Each root separates, so its factor in the block is unambiguous:",
        show=shown,
    )
    product = step(
        "independence-jeffreys",
        "The independence Jeffreys prior is their product:",
        show=[equation(Label("pi", "I", *params), kernel, relation="∝")],
    )
    steps = (*information.steps, conditional, product)
    return as_prior(likelihood, params, kernel, steps, information.restrictions())
