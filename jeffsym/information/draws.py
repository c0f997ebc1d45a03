"""One sampling statement as a log density with its support, once its arguments are checked."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import sympy as sp
from sympy.core.symbol import Str

from jeffsym.calculus.region import POSITIVE, Domain, Region, declare
from jeffsym.calculus.restriction import Requirement, membership
from jeffsym.calculus.signs import is_nonnegative
from jeffsym.errors import ModelError
from jeffsym.families.family import Matrix, Vector
from jeffsym.information.likelihood import Pairs
from jeffsym.information.probes import Probes
from jeffsym.notation.expressions import parse_expression
from jeffsym.notation.growth import LARGEST_FACTORIAL, substituted
from jeffsym.notation.limits import MAX_MATRIX_NAMES, require_within
from jeffsym.notation.names import look_up, shown
from jeffsym.notation.statements import Statement, Texts
from jeffsym.notation.values import is_outside
from jeffsym.report.text import plain
from jeffsym.steps import Equation, Label, equation

_NARROW = ". Declare narrower domains in params= and constants=, or correct it."


class Draw(NamedTuple):
    loglik: sp.Expr
    support: Region
    implied: Pairs
    shown: Equation


def outcome_names(statement: Statement) -> tuple[str, ...]:
    """A lone name for a list of outcomes, y, stands for y1, y2 and so on."""
    lists = [texts for texts in statement.arguments if not isinstance(texts, str)]
    if statement.family.joint and len(statement.names) == 1:
        return tuple(f"{statement.names[0]}{k}" for k in range(1, len(lists[0]) + 1))
    return statement.names


def parse_arguments(statement: Statement, symbols: Mapping[str, sp.Expr]) -> list[Any]:
    def parsed(texts: Texts) -> Any:
        return parse_expression(texts, symbols) if isinstance(texts, str) else [*map(parsed, texts)]

    size, arguments = len(outcome_names(statement)), []
    for (name, kind), texts in zip(
        statement.form.arguments.items(), statement.arguments, strict=True
    ):
        value = parsed(texts)
        if isinstance(kind, Vector) and kind.adds_to_one and len(value) == size - 1:
            value.append(1 - sp.Add(*value))
        if isinstance(kind, Matrix):
            value = _matrix(name, value, statement)
        arguments.append(value)
    return arguments


def _matrix(name: str, rows: list[list[sp.Expr]], statement: Statement) -> sp.Matrix:
    if any(len(row) != len(rows) for row in rows) or sp.Matrix(rows) != sp.Matrix(rows).T:
        raise _refusal(statement, f"the {name} must be square and symmetric. Correct it.")
    require_within(len(sp.Matrix(rows).free_symbols), MAX_MATRIX_NAMES, f"names in a {name}")
    return sp.Matrix(rows)


def requirements_of(statement: Statement, arguments: list[Any]) -> Iterator[Requirement]:
    """What the arguments must satisfy together."""
    for kind, value in zip(statement.form.arguments.values(), arguments, strict=True):
        if isinstance(kind, Vector) and kind.adds_to_one:
            yield Requirement(value[-1])
        if isinstance(kind, Matrix):
            yield from (Requirement(value[:k, :k].det()) for k in range(2, value.rows + 1))
    if statement.form.arguments == statement.family.arguments:
        yield from map(Requirement, statement.family.positive(*arguments))


def draw(
    statement: Statement, symbols: Mapping[str, sp.Expr], region: Region, declared: bool = False
) -> Draw:
    """With `declared`, the outcomes are among `symbols` already, as in a prior."""
    family, arguments = statement.family, parse_arguments(statement, symbols)
    _check(statement, arguments, region)
    own, names = statement.form.convert(*arguments), outcome_names(statement)
    size = _size(statement, arguments)
    outcomes: list[sp.Expr] = []
    support, implied = Region(), []
    for k in range(size):
        padded = [*outcomes, *[sp.S.Zero] * (size - k)]
        domain = family.domain(padded, *own)[k] if family.joint else family.domain(*own)
        if family.total and k == size - 1:
            outcomes.append(family.total(*own) - sp.Add(*outcomes))
            implied += [(declare(name, domain), outcomes[-1]) for name in names[k:]]
            continue
        outcome = look_up(names[k], region.by_name, "parameters") if declared else None
        outcomes.append(declare(names[k], domain) if outcome is None else outcome)
        support += {outcomes[-1]: domain}
    # SymPy would write out the gamma function of a large number.
    large = {a: sp.Dummy(positive=True) for a in own if _is_large(a)}
    loglik = family.log_density(
        outcomes if family.joint else outcomes[0], *(large[a] if _is_large(a) else a for a in own)
    )
    loglik = substituted(loglik, {stand_in: number for number, stand_in in large.items()})
    loglik = loglik.replace(sp.log, _log_of_power)
    if loglik.has(sp.nan, sp.zoo):
        raise _refusal(statement, "the density is undefined at these arguments. Change one.")
    return Draw(loglik, support, tuple(implied), _shown(statement, support, arguments))


def _is_large(argument: object) -> bool:
    return isinstance(argument, sp.Rational) and bool(argument > LARGEST_FACTORIAL)


def _shown(statement: Statement, support: Region, arguments: list[Any]) -> Equation:
    """The statement, with keywords wherever books differ on what an argument is."""
    names = list(statement.form.arguments)
    values = [sp.Tuple(*v) if isinstance(v, list) else sp.S(v) for v in arguments]
    if statement.family.forms and names not in (["p"], ["n", "p"], ["a", "b"]):
        values = [sp.Tuple(Str(name), value) for name, value in zip(names, values, strict=True)]
    outcome = support.symbols[0] if len(support) == 1 else sp.Tuple(*support)
    return equation(outcome, Label(statement.family.name, "", *values), relation="~")


def _log_of_power(argument: sp.Expr) -> sp.Expr:
    """log(v)/2, not log(√v)."""
    base, power = argument.as_base_exp()
    return power * sp.log(base) if base.is_positive and power.is_Rational else sp.log(argument)


def _size(statement: Statement, arguments: list[Any]) -> int:
    if not statement.family.joint:
        return 1
    sizes = {
        value.rows if isinstance(value, sp.Matrix) else len(value)
        for value in arguments
        if not isinstance(value, sp.Expr)
    }
    size, named = max(sizes), len(outcome_names(statement))
    wrong_pair = statement.family.name == "BivariateNormal" and size != 2
    if (
        len(sizes) > 1
        or size < 2
        or wrong_pair
        or not size - bool(statement.family.total) <= named <= size
    ):
        raise _refusal(statement, "the outcomes and the lists differ in length. Make them agree.")
    return size


def _refusal(statement: Statement, problem: str) -> ModelError:
    return ModelError(f"In {shown(statement.text)}, {problem}")


def _check(statement: Statement, arguments: list[Any], region: Region) -> None:
    probes = Probes(region)

    def broken(requirement: Requirement) -> str | None:
        expr = requirement.expr
        if expr.is_number:
            return "" if expr.is_negative or (requirement.strict and expr == 0) else None
        if expr.is_polynomial() and is_nonnegative(expr, region):
            return None
        return probes.where_negative(expr)

    def outside(entry: sp.Expr, domain: Domain) -> str | None:
        if (
            entry.is_infinite
            or is_outside(entry, domain)
            or domain.integer > bool(entry.is_integer)
        ):
            return ""
        slack = int(domain.integer)  # trials that are an earlier outcome may number zero
        places = (broken(Requirement(e.expr + slack, e.strict)) for e in membership(entry, domain))
        return next((place for place in places if place is not None), None)

    for (name, kind), value in zip(statement.form.arguments.items(), arguments, strict=True):
        for entry, domain in _entries(kind, value):
            if (place := outside(entry, domain)) is not None:
                problem = f"{name} = {plain(entry)} must lie in {plain(domain)}, but does not"
                raise _refusal(statement, f"{problem} {place}".rstrip() + _NARROW)
        is_simplex = isinstance(kind, Vector) and kind.adds_to_one
        if is_simplex and (place := probes.where_nonzero(sp.Add(*value) - 1)):
            raise _refusal(statement, f"{name} does not add to one {place}. Correct it.")
    for requirement in requirements_of(statement, arguments):
        if (place := broken(requirement)) is not None:
            problem = f"{plain(requirement.expr)} must be positive, but is not {place}".rstrip()
            raise _refusal(statement, problem + _NARROW)


def _entries(kind: Domain | Vector | Matrix, value: Any) -> list[tuple[sp.Expr, Domain]]:
    if isinstance(kind, Domain):
        return [(value, kind)]
    if isinstance(kind, Vector):
        return [(entry, kind.entries) for entry in value]
    return [(value[0, 0], POSITIVE)]
