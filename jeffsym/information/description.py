"""Says what a model declares."""

import numpy as np
import sympy as sp

from jeffsym.calculus.rows import ROW, Rows
from jeffsym.information.likelihood import Likelihood
from jeffsym.steps import Label, Step, Table, equation, step

_SHOWN_ROWS = 12


def sample_loglik(likelihood: Likelihood) -> sp.Expr:
    """The log-likelihood of the whole sample, in which x[i] is the x of row i."""
    design, size, loglik = likelihood.design, likelihood.size, likelihood.loglik
    if design is None and (size == 1 or likelihood.groups):
        return loglik
    indexed = {x: sp.IndexedBase(x)[ROW] for x in likelihood.data}
    if design is not None and size == 1:
        return sp.Sum(design.indexed(loglik).xreplace(indexed), design.limits)
    if design is not None:
        indexed |= {c: sp.IndexedBase(c)[ROW] for c in design.symbols}
        size *= len(design)
    shared, own = loglik.as_independent(*indexed, as_Add=True)
    each = sp.Add(*(size * term for term in sp.Add.make_args(shared)))
    return each if own == 0 else each + sp.Sum(own.xreplace(indexed), (ROW, 1, size))


def _design(design: Rows) -> Step:
    columns = [column for _, column in design.columns]
    table = np.column_stack([column.floats for column in columns])
    _, firsts, counts = np.unique(table, axis=0, return_index=True, return_counts=True)
    if len(firsts) > _SHOWN_ROWS:
        return step("design", "The design has {0} rows of {1}.", len(design), design.symbols)
    rows = tuple(
        (*(column.value(at) for column in columns), int(count))
        for at, count in sorted(zip(firsts, counts, strict=True))
    )
    return step("design", "The design is", show=[Table((*design.symbols, "rows"), rows)])


def describe(likelihood: Likelihood) -> tuple[Step, ...]:
    if likelihood.groups:
        tables = [Table(("cell", "probability"), group) for group in likelihood.groups]
        steps = [step("model", "Each observation falls in one cell of its table.", show=tables)]
    else:
        shown = equation(Label("ell", "", *likelihood.params), sample_loglik(likelihood))
        text = "For data {0}, the log-likelihood is"
        steps = [step("model", text, likelihood.data, show=[shown])]
    for part in likelihood.censored:
        text = "An outcome between {0} and {1} is censored. That has the probability"
        steps.append(step("censored", text, part.low, part.high, show=[equation(part.probability)]))
    subject = "The parameter is {0}" if len(likelihood.params) == 1 else "The parameters are {0}"
    text = subject + (", for known {1}." if likelihood.constants else ".")
    steps.append(step("parameters", text, likelihood.params, likelihood.constants))
    if likelihood.design:
        steps.append(_design(likelihood.design))
    if likelihood.known:
        known = tuple(s if s == value else equation(s, value) for s, value in likelihood.known)
        steps.append(step("known", "The model holds {0} known.", known))
    if likelihood.replaced:
        former = tuple(equation(symbol, value) for symbol, value in likelihood.replaced)
        steps.append(step("replaced", "In these terms, {0}.", former))
    return tuple(steps)
