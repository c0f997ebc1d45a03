"""Censored and truncated outcomes."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import sympy as sp

from jeffsym.calculus.integration import integrate
from jeffsym.calculus.region import POSITIVE, REAL, Domain, Region, declare
from jeffsym.calculus.restriction import Requirement, restricted
from jeffsym.calculus.signs import is_nonnegative
from jeffsym.calculus.tidy import tidy
from jeffsym.errors import ModelError
from jeffsym.families.family import COUNT
from jeffsym.information.likelihood import Censoring, Likelihood
from jeffsym.information.normalization import complete
from jeffsym.notation.expressions import parse_condition
from jeffsym.notation.names import is_name, listed, spelled_out
from jeffsym.notation.tokens import split
from jeffsym.notation.vocabulary import CONSTANTS, RELATIONS
from jeffsym.report.text import plain
from jeffsym.steps import equation, step

_FORMS = 'Write one such as "t > c", "t < c" or "a < t < b".'


class _Range(NamedTuple):
    """Infinite at an end that the condition leaves alone. Integer ends belong to it."""

    low: sp.Expr
    high: sp.Expr


def truncated(model: Likelihood, condition: object) -> Likelihood:
    """The model of those outcomes that satisfy the condition; no others are ever seen."""
    model = _with_limits(model, condition)
    ranges = _ranges(model, condition, "truncate")
    if len(ranges) != 1:
        raise ModelError(f"truncate= is the one range in which outcomes are seen. {_FORMS}")
    model = _prepared(model, ranges)
    ((x, support),) = model.data.items()
    kept = _within(model, ranges[0])
    closed = (
        ranges[0].low != -sp.oo or support.closed[0],
        ranges[0].high != sp.oo or support.closed[1],
    )
    kept = replace(kept, closed=closed) if not kept.integer and not x.is_positive else kept
    chance = _probability(model, ranges[0])
    text = "Only {0} is seen, so the density is divided by the probability of that,"
    told = step("truncate", text, Region({x: kept}), show=[equation(chance)])
    loglik = model.loglik - sp.log(chance)
    return replace(model, loglik=loglik, data=Region({x: kept}), steps=(*model.steps, told))


def censored(model: Likelihood, condition: object) -> Likelihood:
    """The model in which an outcome that satisfies a condition is known only to do so."""
    model = _with_limits(model, condition)
    ranges = _ranges(model, condition, "censor")
    model = _prepared(model, ranges)
    ((x, support),) = model.data.items()
    gap, parts, seen, loglik = int(support.integer), [], support, model.loglik
    for hidden in ranges:
        inside, chance = _within(model, hidden), _probability(model, hidden)
        if hidden.high == sp.oo:
            parts.append(Censoring("right", inside.low, inside.high, chance))
            seen = replace(seen, high=inside.low - gap, closed=(seen.closed[0], seen.integer))
        elif hidden.low == -sp.oo:
            parts.append(Censoring("left", inside.low, inside.high, chance))
            seen = replace(seen, low=inside.high + gap, closed=(seen.integer, seen.closed[1]))
        else:
            parts.append(Censoring("interval", inside.low, inside.high, chance))
            loglik = sp.Piecewise((-sp.oo, inside.condition(x)), (loglik, True))
    ends = [
        ranges[0].low,
        *(b.low - a.high - gap for a, b in pairwise(ranges)),
        ranges[-1].high,
    ]
    if (
        ends[0] in (-sp.oo, support.low)
        and ends[-1] in (sp.oo, support.high)
        and not any(ends[1:-1])
    ):
        return _grouped(model, parts)
    return replace(model, loglik=loglik, data=Region({x: seen}), censored=tuple(parts))


def _grouped(model: Likelihood, parts: list[Censoring]) -> Likelihood:
    """Nothing is seen exactly, so the data are the counts in the intervals."""
    (x,) = model.data
    if len(parts) < 2:
        raise ModelError("censor= hides every outcome, so the data say nothing. Narrow it.")
    cells = tuple((declare(f"{x}{k}", COUNT), p.probability) for k, p in enumerate(parts, 1))
    text = "No outcome is seen exactly: {0} count those in the intervals that end at {1}."
    told = step("grouped", text, tuple(n for n, _ in cells), tuple(part.high for part in parts))
    return replace(
        model,
        loglik=sp.Add(*(count * sp.log(chance) for count, chance in cells)),
        data=Region((count, COUNT) for count, _ in cells),
        groups=(cells,),
        steps=(*model.steps, told),
    )


def _listed(conditions: object) -> Sequence[object]:
    return conditions if isinstance(conditions, list | tuple) else [conditions]


def _with_limits(model: Likelihood, conditions: object) -> Likelihood:
    """A name that stands alone as a limit is a constant of the outcome's kind, unless declared."""
    texts = (text for text in _listed(conditions) if isinstance(text, str))
    sides = (side for text in texts for side in split(text, *RELATIONS, "and", "or", "&", "|"))
    support, constants = next(iter(model.data.values())), model.constants
    is_positive = not support.integer and support.low.is_nonnegative
    domain = POSITIVE if is_positive else Domain(integer=support.integer)
    used = model.loglik.free_symbols.union(*(d.free_symbols for d in model.region.values()))
    for name in dict.fromkeys(spelled_out(side) for side in sides if is_name(side)):
        symbol = model.region.by_name.get(name)
        is_blank = symbol in constants and constants[symbol] == REAL and symbol not in used
        if is_blank or (symbol is None and name not in CONSTANTS):
            constants = constants.without([symbol]) + {declare(name, domain): domain}
    return replace(model, constants=constants)


def _ranges(model: Likelihood, conditions: object, keyword: str) -> list[_Range]:
    """The ranges that the conditions name: left first, right last, the others as listed."""
    if len(model.data) != 1 or model.groups or any(d.values for d in model.data.values()):
        raise ModelError(
            f"{keyword}= needs a model with one outcome on an interval, but this one has "
            f"{listed(model.data)}. Write the {keyword}d log-likelihood out."
        )
    ((x, support),) = model.data.items()
    plain_x = sp.Symbol(x.name, real=True)  # SymPy would call x > 0 true for a positive x
    symbols = model.given.by_name | {x.name: plain_x}
    parsed = [parse_condition(text, symbols) for text in _listed(conditions)]
    ranges = [_range(c, plain_x, support, model) for each in parsed for c in sp.Or.make_args(each)]
    if not ranges:
        raise ModelError(f"{keyword}= holds no condition. {_FORMS}")
    if any(sum(end in each for each in ranges) > 1 for end in (sp.oo, -sp.oo)):
        raise ModelError(f"Two conditions of {keyword}= overlap on one side. Keep one of them.")

    def place(each: _Range) -> tuple[bool, bool, sp.Expr]:
        numeric = all(other.low.is_number for other in ranges)
        return each.low != -sp.oo, each.high == sp.oo, each.low if numeric else 0

    return sorted(ranges, key=place)


def _range(condition: sp.Basic, x: sp.Symbol, support: Domain, model: Likelihood) -> _Range:
    ends = {}
    for relation in sp.And.make_args(condition):
        if not isinstance(relation, sp.Lt | sp.Le | sp.Gt | sp.Ge) or x not in relation.args:
            raise ModelError(f"{plain(relation)} does not compare {x} with a limit. {_FORMS}")
        upper = relation.lts == x
        limit = relation.gts if upper else relation.lts
        if limit.has(x, *model.params) or upper in ends:
            raise ModelError(f"In {plain(condition)}, each limit must be one number or constant.")
        if support.integer and not (limit.is_number or limit.is_integer):
            raise ModelError(f'{x} is whole, so declare its limit {plain(limit)} as in "0..oo".')
        if support.integer and isinstance(relation, sp.Lt | sp.Gt):
            limit = sp.ceiling(limit) - 1 if upper else sp.floor(limit) + 1
        elif support.integer:
            limit = sp.floor(limit) if upper else sp.ceiling(limit)
        ends[upper] = limit
    return _Range(ends.get(False, -sp.oo), ends.get(True, sp.oo))


def _prepared(model: Likelihood, ranges: Iterable[_Range]) -> Likelihood:
    """With the whole density, and with constants that keep the limits in order."""
    (support,) = model.data.values()
    limits = [end for each in ranges for end in each if end not in (sp.oo, -sp.oo)]
    chain = [end for end in (support.low, *limits, support.high) if end not in (sp.oo, -sp.oo)]
    gaps = [high - low for low, high in pairwise(chain)]
    order = [Requirement(gap, strict=False) for gap in gaps if not gap.has(*model.params)]
    constants = restricted(model.constants, order)
    if constants is None or any(each.low == each.high for each in ranges if not support.integer):
        raise ModelError(
            f"The limits {plain(tuple(limits))} must rise, and lie inside the support, "
            f"{plain(support)}. Correct them."
        )
    if model.normalized:
        return replace(model, constants=constants)
    loglik = complete(model)
    if loglik is None:
        raise ModelError(
            "Censoring and truncation need the whole density. Add the terms that are free of the "
            "parameters to the log-likelihood."
        )
    return replace(model, loglik=loglik, constants=constants)


def _within(model: Likelihood, part: _Range) -> Domain:
    """The part of the support in this range. The support's ends may move past a limit."""
    (support,) = model.data.values()

    def clamped(limit: sp.Expr) -> sp.Expr:
        if support.low != -sp.oo and not is_nonnegative(limit - support.low, model.given):
            limit = sp.Max(limit, support.low)
        if support.high != sp.oo and not is_nonnegative(support.high - limit, model.given):
            limit = sp.Min(limit, support.high)
        return limit

    low = support.low if part.low == -sp.oo else clamped(part.low)
    high = support.high if part.high == sp.oo else clamped(part.high)
    return Domain.integers(low, high) if support.integer else Domain(low, high)


def _probability(model: Likelihood, part: _Range) -> sp.Expr:
    """In closed form if the range has one, or if the rest of the support has."""
    ((x, support),) = model.data.items()
    inside = _within(model, part)
    if inside.low == support.low and inside.high == support.high:
        return sp.S.One
    gap = int(support.integer)
    rests = [(support.low, inside.low - gap), (inside.high + gap, support.high)]
    rests = [rest for rest, end in zip(rests, part, strict=True) if end not in (sp.oo, -sp.oo)]
    direct = _mass(model, inside.low, inside.high)
    if direct is not None:
        return direct
    others = [_mass(model, low, high) for low, high in rests]
    if None not in others:
        return tidy(1 - sp.Add(*others), model.given)
    variable = sp.Symbol(f"{x}'", **x.assumptions0)
    density = sp.exp(model.loglik).xreplace({x: variable})
    ends = map(sp.piecewise_fold, (inside.low, inside.high))  # an infinite case drops out
    return (sp.Sum if gap else sp.Integral)(density, (variable, *ends))


def _mass(model: Likelihood, low: sp.Expr, high: sp.Expr) -> sp.Expr | None:
    ((x, support),) = model.data.items()
    given = model.given
    stand_ins: dict[sp.Expr, sp.Symbol] = {}
    for end in (low, high):
        if end.has(sp.Min, sp.Max) and not support.integer:
            earlier = [*stand_ins.values(), support.low][0]
            stand_ins[end] = sp.Dummy(**x.assumptions0)
            given += {stand_ins[end]: Domain(earlier, support.high)}
    low, high = stand_ins.get(low, low), stand_ins.get(high, high)
    domain = Domain.integers(low, high) if support.integer else Domain(low, high)
    found = integrate(sp.exp(model.loglik), Region({x: domain}), given)
    if found is None or found.condition is not sp.true:
        return None
    return found.value.xreplace({dummy: end for end, dummy in stand_ins.items()})
