"""A model and its prior as a program that reads the data when it runs."""

import sympy as sp

from jeffsym.calculus.rows import ROW
from jeffsym.densities.export import described
from jeffsym.errors import ExportError
from jeffsym.inference.given_prior import prior_for
from jeffsym.inference.survival import FLAG, flag_symbols, row_loglik
from jeffsym.information.likelihood import Likelihood
from jeffsym.report.code import Program, Sample, language_of
from jeffsym.report.text import plain


def to_code(likelihood: Likelihood, target: str, prior: object = "jeffreys") -> str:
    language = language_of(target)
    measure = prior_for(likelihood, prior, {}).measure
    design = likelihood.design
    constants = likelihood.constants.without(design.symbols if design else ()) + measure.constants
    remarks = [*described(measure), "The log density is that of this prior times the likelihood."]
    for flag, part in zip(flag_symbols(likelihood), likelihood.censored, strict=True):
        between = f"between {plain(part.low)} and {plain(part.high)}"
        remarks.append(f"{flag} is 1 in a row known only to lie {between}; give it the limit.")
    if language.samples:
        remarks.append("Whether the posterior is proper depends on the data: check it first.")
    program = Program(
        measure.kernel, measure.params, constants, tuple(remarks), _sample(likelihood)
    )
    return language(program).write()


def _sample(likelihood: Likelihood) -> Sample:
    design, loglik = likelihood.design, likelihood.loglik
    data = likelihood.data + dict.fromkeys(flag_symbols(likelihood), FLAG)
    if likelihood.censored:
        loglik = row_loglik(likelihood, [part.probability for part in likelihood.censored])
    if any(domain.free_symbols & {*likelihood.params} for domain in data.values()):
        loglik += sp.Piecewise((0, likelihood.data.condition()), (-sp.oo, True))
    if design is None:
        if likelihood.groups:
            return Sample(loglik, data, sp.S.One)
        size = likelihood.size
        total = sp.Sum(loglik, (ROW, 1, sp.Dummy() if size == 1 else size))
        return Sample(total, data, None if size == 1 else size)
    if likelihood.size != 1 and not likelihood.groups:
        raise ExportError(
            "A design whose rows are repeated by iid() has no single list of rows to read. "
            "List every row in design(), and leave iid() out."
        )
    return Sample(sp.Sum(design.indexed(loglik), design.limits), data, sp.Integer(len(design)))
