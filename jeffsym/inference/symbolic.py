"""The likelihood of a sample that has not been seen yet, in terms of named statistics."""

from itertools import count, starmap

import sympy as sp

from jeffsym.calculus.region import REAL, Domain, Region, declare
from jeffsym.calculus.restriction import Requirement
from jeffsym.calculus.signs import possible_signs
from jeffsym.densities.measure import Measure
from jeffsym.errors import UndecidedError
from jeffsym.inference.observed import SampleLikelihood
from jeffsym.inference.reduction import reduce_sample
from jeffsym.inference.separation import Separator, Term
from jeffsym.inference.support import narrowed, row_requirements
from jeffsym.inference.survival import FLAG, NONNEGATIVE, flag_symbols, row_loglik
from jeffsym.information.declaration import sized
from jeffsym.information.likelihood import Likelihood
from jeffsym.report.text import plain
from jeffsym.steps import Label, equation, step

_MOST_ROWS = 30
_INDEX = sp.Symbol("i", integer=True, positive=True, unseen=True)


def as_sample(model: Likelihood) -> Likelihood:
    """n rows, unless the model has its own size, design, counts or n."""
    names = [*model.region.by_name, *(symbol.name for symbol, _ in model.known)]
    is_whole = model.size != 1 or model.design or model.groups or "n" in names
    return model if is_whole else sized(model, "n")


def symbolic_likelihood(model: Likelihood) -> SampleLikelihood:
    row = model.data + dict.fromkeys(flag_symbols(model), FLAG)
    loglik = model.loglik
    if model.censored:
        loglik = row_loglik(model, [part.probability for part in model.censored])
    is_written = model.design or model.groups or model.size == 1
    sums = _EachRow(model, row) if is_written else _Statistics(model, row)
    asked = row_requirements(model.data, model.params, model.given)
    requirements = [each for requirement in asked for each in sums.binding(requirement)]
    varying = model.design.symbols if model.design else ()
    separator = Separator(model.params, frozenset([*row, *varying]), model.given + row)
    constant, kernel = reduce_sample(loglik, separator, sums, {}, model.given)
    constants = model.constants.without(varying) + sums.region
    params, cut = narrowed(model.params, requirements, constants)
    used = kernel.free_symbols.union(cut.free_symbols, *(d.free_symbols for d in params.values()))
    defined = tuple(pair for pair in sums.defined.items() if pair[0] in constants.needed_for(used))
    # A statistic that only the constant holds is no part of the posterior.
    constant = constant if constant.free_symbols <= used | set(model.constants) else sp.S.One
    measure = Measure(
        kernel * cut,
        params,
        constants.needed_for(used | constant.free_symbols),
        constant,
        known=model.known,
        replaced=model.replaced,
        statistics=defined,
    )
    shown = equation(Label("L", "", *params), measure.kernel, relation="∝")
    steps = [step("likelihood", "The likelihood of the sample is", show=[shown])]
    if defined:
        steps.append(step("statistics", "The data enter through", show=starmap(equation, defined)))
    return SampleLikelihood(measure, tuple(steps))


def _without_parameters(domain: Domain, params: Region) -> Domain:
    low = -sp.oo if domain.low.has(*params) else domain.low
    high = sp.oo if domain.high.has(*params) else domain.high
    closed = (domain.closed[0] and low != -sp.oo, domain.closed[1] and high != sp.oo)
    return Domain(low, high, domain.integer, closed, domain.values)


def _whole(form: list[Term]) -> sp.Expr:
    return sp.Add(*(term.coefficient * term.statistic for term in form))


class _EachRow:
    """Every outcome of every row is a symbol of its own."""

    def __init__(self, model: Likelihood, row: Region) -> None:
        self.defined: dict[sp.Symbol, sp.Expr] = {}
        self.region, self.rows = Region(), []
        design = model.design
        if design and (len(design) > _MOST_ROWS or model.size != 1):
            raise UndecidedError(
                f"A design without data is written out for at most {_MOST_ROWS} rows, each taken "
                "once. Give the observed rows."
            )
        for k in range(len(design) if design else 1):
            values = {s: column.value(k) for s, column in (design.columns if design else ())}
            for symbol, declared in row.items():
                domain = _without_parameters(declared, model.params).subs(values)
                values[symbol] = declare(f"{symbol}_{k + 1}", domain) if design else symbol
                self.region += {values[symbol]: domain}
            self.rows.append(values)

    def total(self, statistic: sp.Expr) -> sp.Expr:
        return sp.Add(*(statistic.xreplace(row) for row in self.rows))

    constant_total = total

    def row_sum(self, statistic: sp.Expr, mixed: sp.Expr) -> sp.Expr:
        return self.total(statistic * mixed)

    def strata(self, mixed: sp.Expr) -> tuple[()]:
        return ()

    def square(self, weight: sp.Expr, form: list[Term]) -> sp.Expr:
        return self.total(weight * _whole(form) ** 2)

    def binding(self, requirement: Requirement) -> list[Requirement]:
        return [requirement._replace(expr=requirement.expr.xreplace(row)) for row in self.rows]


class _Statistics:
    """Each sum over the rows is a new symbol, with the range that the support gives it."""

    def __init__(self, model: Likelihood, row: Region) -> None:
        self.model, self.size = model, model.size
        self.row = Region((s, _without_parameters(d, model.params)) for s, d in row.items())
        self.defined: dict[sp.Symbol, sp.Expr] = {}
        self.region = Region()

    def _indexed(self, expr: sp.Expr) -> sp.Expr:
        return expr.xreplace({x: sp.IndexedBase(x)[_INDEX] for x in self.row})

    def _sum(self, expr: sp.Expr) -> sp.Expr:
        return sp.Sum(self._indexed(expr), (_INDEX, 1, self.size))

    def _named(self, name: str, definition: sp.Expr, domain: Domain) -> sp.Symbol:
        for symbol, earlier in self.defined.items():
            if earlier == definition:
                return symbol
        taken = (self.model.region + self.region).by_name
        names = (name if k == 1 else f"{name}_{k}" for k in count(1))
        symbol = declare(next(free for free in names if free not in taken), domain)
        self.defined[symbol] = definition
        self.region += {symbol: domain}
        return symbol

    def _range(self, statistic: sp.Expr) -> Domain:
        if statistic in self.row:
            own = self.row[statistic]
            low, high = (e if e.is_infinite else self.total(e) for e in (own.low, own.high))
            return Domain(low, high, own.integer, own.closed)
        signs = possible_signs(statistic, self.model.constants + self.row)
        low, high = -sp.oo if -1 in signs else sp.S.Zero, sp.oo if 1 in signs else sp.S.Zero
        closed = (0 in signs and low == 0, 0 in signs and high == 0)
        return Domain(low, high, bool(statistic.is_integer), closed)

    def total(self, statistic: sp.Expr) -> sp.Expr:
        shared, own = statistic.as_independent(*self.row, as_Add=False)
        if not statistic.has(*self.row):
            return self.size * statistic
        if own.is_Add:
            return shared * sp.Add(*map(self.total, own.args))
        name = "Q" if own.is_Pow and own.exp == 2 else "L" if isinstance(own, sp.log) else "T"
        name = f"n_{own}" if own in self.row and own not in self.model.data else name
        return shared * self._named(name, self._sum(own), self._range(own))

    constant_total = total

    def row_sum(self, statistic: sp.Expr, mixed: sp.Expr) -> sp.Expr:
        self.region += self.row
        shared, own = (statistic * mixed).as_independent(*self.row, as_Add=False)
        return shared * self._sum(own)

    def strata(self, mixed: sp.Expr) -> tuple[()]:
        return ()

    def square(self, weight: sp.Expr, form: list[Term]) -> sp.Expr:
        center, own = sp.expand_mul(_whole(form)).as_independent(*self.row, as_Add=True)
        scale, own = own.as_independent(*self.row, as_Add=False)
        if weight.has(*self.row) or own.has(*self.model.params):
            pairs = ((a, b) for a in form for b in form)
            return sp.Add(
                *(
                    a.coefficient
                    * b.coefficient
                    * self.total(sp.expand_mul(weight * a.statistic * b.statistic))
                    for a, b in pairs
                )
            )
        name, domain = (f"{own}bar", self.row[own]) if own in self.row else ("m", REAL)
        ends = (
            REAL
            if domain.free_symbols & set(self.row)
            else Domain(domain.low, domain.high, closed=domain.closed)
        )
        mean = self._named(name, self._sum(own) / self.size, ends)
        spread = self._named("S", self._sum((own - mean) ** 2), NONNEGATIVE)
        return weight * (scale**2 * spread + self.size * (scale * mean + center) ** 2)

    def binding(self, requirement: Requirement) -> list[Requirement]:
        """The requirement at the least and at the greatest outcome, where those decide it."""
        expr, (x, *others) = requirement.expr, self.row.only(requirement.expr.free_symbols)
        if others or expr.diff(x).has(x) or self.model.censored:
            raise UndecidedError(
                f"The rows bound the parameters through {plain(expr)} > 0, which no statistic "
                "sums up. Give the observed rows."
            )
        signs, found = possible_signs(expr.diff(x), self.model.given), []
        for way, name in ((1, "min"), (-1, "max")):
            if way in signs:
                extreme = self._named(f"{x}_{name}", Label(name, "", self._indexed(x)), self.row[x])
                found.append(requirement._replace(expr=expr.xreplace({x: extreme})))
        return found
