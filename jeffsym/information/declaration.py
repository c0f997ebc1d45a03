"""From the keywords of `Model` to a `Likelihood`."""

from dataclasses import replace

import sympy as sp

from jeffsym.calculus.region import Region, declare
from jeffsym.errors import ModelError
from jeffsym.families.family import COUNTING
from jeffsym.information.cells import from_cells
from jeffsym.information.likelihood import Likelihood
from jeffsym.notation.domains import parse_region
from jeffsym.notation.expressions import parse_expression
from jeffsym.notation.names import is_name, listed, parse_name, shown
from jeffsym.notation.tokens import has_sign
from jeffsym.notation.values import parse_value
from jeffsym.notation.vocabulary import Total
from jeffsym.steps import equation, step


def declare_model(
    loglik: object,
    data: object,
    params: object,
    constants: object,
    cells: object,
    size: object,
    censor: object,
    truncate: object,
) -> Likelihood:
    if (loglik is None) == (cells is None):
        raise ModelError(
            "A model takes exactly one of: a log-likelihood, sampling statements, or cells=."
        )
    if cells is not None:
        if data is not None:
            raise ModelError("The cells' names are the data of a cell model. Leave out data=.")
        likelihood = sized(from_cells(cells, *_given(params, constants)), size)
    elif has_sign(loglik, "~"):
        from jeffsym.information.sampling import from_statements

        likelihood = sized(from_statements(str(loglik), data, params, constants), size)
    else:
        likelihood = _from_loglik(loglik, data, params, constants, size)
    if censor is None and truncate is None:
        return likelihood
    from jeffsym.information.censoring import censored, truncated

    likelihood = likelihood if truncate is None else truncated(likelihood, truncate)
    return likelihood if censor is None else censored(likelihood, censor)


def _given(params: object, constants: object) -> tuple[Region, Region]:
    fixed = parse_region(constants)
    unknown = parse_region(params, fixed)
    if not unknown:
        raise ModelError('The model has no parameter. Declare one, as in params={"p": "(0, 1)"}.')
    return unknown, fixed


def _from_loglik(
    text: object, data: object, params: object, constants: object, size: object
) -> Likelihood:
    unknown, fixed = _given(params, constants)
    observed = parse_region(data, fixed + unknown)
    if not observed:
        raise ModelError('The model has no data. Declare the outcome, as in data={"y": "0..n"}.')
    blank = sized(Likelihood(sp.S.Zero, observed, unknown, fixed), size)
    loglik = parse_expression(text, blank.region.by_name, None if size is None else blank.size)
    if size is None:
        return replace(blank, loglik=loglik)
    row = _one_row(loglik, blank)
    explanation = step(
        "one-row",
        "The log-likelihood is a sum over {0} independent rows, each of which contributes",
        blank.size,
        show=[equation(row)],
    )
    return replace(blank, loglik=row, steps=(explanation,))


def sized(likelihood: Likelihood, size: object) -> Likelihood:
    """`size` independent copies, where `size` is a number, a new name or an unused constant."""
    if size is None:
        return likelihood
    if not is_name(size):
        count = parse_value(size)
        if not (count.is_Integer and count > 0):
            raise ModelError(f"A sample size is a name or a positive integer, not {shown(size)}.")
        return replace(likelihood, size=likelihood.size * count)
    name = parse_name(size)
    symbol = likelihood.region.by_name.get(name, declare(name, COUNTING))
    used = likelihood.loglik.free_symbols | likelihood.size.free_symbols
    used = used.union(likelihood.params, likelihood.data)
    used = used.union(*(domain.free_symbols for domain in likelihood.data.values()))
    if symbol in used or name in (former.name for former, _ in likelihood.known):
        raise ModelError(f"{name} already means something in this model. Give the size a new name.")
    if not (symbol.is_integer and symbol.is_nonnegative):
        raise ModelError(
            f'The sample size {name} is a count. Declare it as "1..oo", or not at all.'
        )
    constants = likelihood.constants + {symbol: likelihood.constants.get(symbol, COUNTING)}
    return replace(likelihood, size=likelihood.size * symbol, constants=constants)


def _one_row(loglik: sp.Expr, blank: Likelihood) -> sp.Expr:
    """One row's share of a whole sample's log-likelihood."""
    totals = sorted(loglik.atoms(Total), key=sp.default_sort_key)
    means = {total: sp.Dummy(real=True) for total in totals}
    whole = loglik.xreplace({total: blank.size * mean for total, mean in means.items()})
    summands = {mean: total.args[0] for total, mean in means.items()}
    if outside := [symbol for symbol in blank.data if whole.has(symbol)]:
        raise ModelError(
            f"With size=, the data ({listed(outside)}) belong inside sum(...). "
            "For the log-likelihood of one row, leave out size= and call .iid(size)."
        )

    def is_additive(share: sp.Expr) -> bool:
        linear = not any(share.diff(mean).has(*summands) for mean in summands)
        return linear and not share.xreplace(summands).free_symbols & blank.size.free_symbols

    # A sample mean that is squared cancels only once the square is expanded.
    for expanded in (False, True):
        form = sp.expand(whole, log=False, power_exp=False) if expanded else whole
        shares = [term / blank.size for term in sp.Add.make_args(form)]
        if all(is_additive(share) or not share.has(*blank.params) for share in shares):
            return sp.Add(*filter(is_additive, shares)).xreplace(summands)
    raise ModelError(
        f"This is no log-likelihood of {blank.size} independent rows: each term with a parameter "
        f"must be a multiple of one sum(...) or of {blank.size}. Check for a missing factor."
    )
