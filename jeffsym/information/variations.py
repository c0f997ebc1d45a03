"""New models from old: names held known, samples of rows, and designs."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import sympy as sp

from jeffsym.calculus.region import Domain, Point, Region
from jeffsym.calculus.restriction import Requirement, membership, restricted
from jeffsym.calculus.rows import Rows
from jeffsym.errors import DataError, ModelError, OutOfTimeError, UndecidedError
from jeffsym.information.cells import loglik_of
from jeffsym.information.declaration import sized
from jeffsym.information.likelihood import Likelihood, Pairs
from jeffsym.notation.growth import substituted
from jeffsym.notation.names import listed, look_up, suggestion
from jeffsym.notation.tables import read_rows
from jeffsym.notation.validation import require_inside, shared_values
from jeffsym.notation.values import parse_point


def fix(likelihood: Likelihood, *known: Any) -> Likelihood:
    """Parameters become constants, by name, or numbers, by a mapping that may hold constants."""
    values = {k: v for entry in known if isinstance(entry, Mapping) for k, v in entry.items()}
    groups = [entry for entry in known if not isinstance(entry, Mapping)]
    names = [name for entry in groups for name in _as_list(entry)]
    held = {look_up(name, likelihood.params.by_name, "parameters") for name in names}
    varying = likelihood.design.symbols if likelihood.design else ()
    point = parse_point(values, likelihood.given.without(varying), partial=True)
    if not likelihood.params.without([*held, *point]):
        raise ModelError("With all its parameters known, no model is left. Leave one unknown.")
    return with_values(_as_constants(likelihood, held - set(point)), point)


def _as_list(entry: object) -> Sequence[object]:
    return entry if isinstance(entry, Sequence) and not isinstance(entry, str) else [entry]


def _as_constants(likelihood: Likelihood, symbols: set[sp.Symbol]) -> Likelihood:
    moved = likelihood.params.only(symbols)
    rest = likelihood.params.without(moved)
    leaning = Region((s, d) for s, d in moved.items() if d.free_symbols & set(rest))
    given = (
        likelihood.constants + moved + {s: Domain(integer=d.integer) for s, d in leaning.items()}
    )
    # The symbol's own sign is taken for granted by SymPy, so it must be in the domain as well.
    given += {s: replace(given[s], low=sp.S.Zero) for s in leaning if s.is_nonnegative}
    requirements = [each for s, domain in leaning.items() for each in membership(s, domain)]
    region = _where(given + rest, requirements, rest)
    return replace(
        likelihood,
        params=region.only(rest),
        constants=region.without(rest),
        known=likelihood.known + tuple((symbol, symbol) for symbol in moved),
    )


def _where(region: Region, requirements: list[Requirement], params: Region) -> Region:
    try:
        narrowed = restricted(region, requirements, params)
    except OutOfTimeError:
        raise
    except UndecidedError as error:
        raise ModelError(f"{error} Declare the known names first, or as constants.") from None
    if narrowed is None:
        raise ModelError("No value of the other names goes with these. Choose other values.")
    return narrowed


def with_values(likelihood: Likelihood, point: Point) -> Likelihood:
    """The model with numbers in place of these parameters or constants."""
    if not point:
        return likelihood

    def put(pairs: Pairs) -> Pairs:
        return tuple((symbol, substituted(expr, point)) for symbol, expr in pairs)

    given = likelihood.given
    requirements = [each for s, v in point.items() for each in membership(v, given[s].subs(point))]
    region = _where(given.subs(point), requirements, likelihood.params)
    loglik = substituted(likelihood.loglik, point)
    groups = tuple(put(group) for group in likelihood.groups)
    if groups:
        loglik = loglik_of(groups)
    if loglik.has(sp.nan, sp.zoo):
        place = listed(f"{symbol} = {value}" for symbol, value in point.items())
        raise ModelError(f"The log-likelihood is undefined at {place}. Choose an interior value.")
    return replace(
        likelihood,
        loglik=loglik,
        data=likelihood.data.subs(point),
        params=region.only(likelihood.params),
        constants=region.without(likelihood.params),
        size=likelihood.size.xreplace(point),
        groups=groups,
        censored=tuple(part.subs(point) for part in likelihood.censored),
        known=tuple((dict(likelihood.known) | dict(point)).items()),
        replaced=put(likelihood.replaced),
        implied=put(likelihood.implied),
    )


def iid(likelihood: Likelihood, size: object) -> Likelihood:
    if size is None:
        raise ModelError('A sample size is a name or a positive integer, such as "n" or 20.')
    return sized(likelihood, size)


def design(likelihood: Likelihood, rows: Any) -> Likelihood:
    if likelihood.design is not None:
        raise ModelError("This model already has a design. Give all columns in one call.")
    constants = likelihood.constants.without(likelihood.size.free_symbols)
    if not constants:
        raise ModelError("A design gives each row its constants, and this model declares none.")
    table = read_rows(rows, constants.by_name)
    strays = [name for name in table.unused if name not in likelihood.data.by_name]
    if not table.columns or (strays and isinstance(rows, Mapping)):
        name = strays[0] if strays else ""
        raise DataError(
            f"A design holds columns of constants ({listed(constants)}), but this one holds "
            f"{listed(table.unused)}.{suggestion(name, constants.by_name)}"
        )
    require_inside(table, constants)
    point = shared_values(table, constants)
    columns = tuple(
        (symbol, table.columns[name])
        for name, symbol in constants.by_name.items()
        if name in table.columns and symbol not in point
    )
    require_shared(likelihood, [symbol for symbol, _ in columns])
    likelihood = with_values(likelihood, point)
    return replace(likelihood, design=Rows(columns)) if columns else sized(likelihood, table.length)


def require_shared(likelihood: Likelihood, varying: Sequence[sp.Symbol]) -> None:
    """One parameter cannot have another range in each row."""
    for symbol, domain in likelihood.params.items():
        if culprits := [constant for constant in varying if constant in domain.free_symbols]:
            raise DataError(
                f"{culprits[0]} differs between rows, but the domain of {symbol} depends on it. "
                f"Give {symbol} the range that suits all rows."
            )
