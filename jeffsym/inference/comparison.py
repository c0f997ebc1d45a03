"""The default priors of a model side by side, and what each makes of the data."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import sympy as sp

from jeffsym.calculus.convergence import Verdict
from jeffsym.densities.density import Density
from jeffsym.errors import NoMomentError, NonRegularError, UndecidedError
from jeffsym.inference.posterior import posterior, with_observed_design
from jeffsym.inference.sample import read_sample
from jeffsym.information.likelihood import Likelihood
from jeffsym.priors.groups import kernel_in
from jeffsym.priors.independence import independence_jeffreys
from jeffsym.priors.jeffreys import jeffreys
from jeffsym.priors.matching import matching
from jeffsym.priors.reference import reference
from jeffsym.report.findings import finding
from jeffsym.report.result import Result
from jeffsym.steps import Equation, Label, Step, Table, equation, step
from jeffsym.timing import timed

T = TypeVar("T")

# The part of the remaining time that one entry may take, so that a hard one spoils no other.
_SHARE = 0.25
_LONGEST_CELL = 24
"""A kernel of more operations is displayed below the table."""
_UNDECIDED = "undecided"
_SUMMARIES: dict[str, Callable[[Density, str], sp.Expr]] = {
    "mean": Density.mean,
    "sd": Density.sd,
    "2.5%": lambda density, name: density.quantile(name, "0.025"),
    "median": Density.quantile,
    "97.5%": lambda density, name: density.quantile(name, "0.975"),
}


@dataclass(frozen=True)
class Candidate:
    """One prior, with the name of every rule that gives it."""

    names: tuple[str, ...]
    prior: Density
    propriety: Verdict
    matches: dict[str, bool | None]
    """For each parameter, whether the prior is probability matching; None if undecided."""
    posterior: Density | None = None
    posterior_propriety: Verdict | None = None
    summaries: dict[str, dict[str, Any]] | None = None
    """For each parameter, the posterior's mean, sd and quantiles."""


@dataclass(frozen=True, repr=False)
class Comparison(Result):
    """A table of priors. `comparison["joint Jeffreys"]` is the row of that name."""

    rows: tuple[Candidate, ...]
    missing: tuple[tuple[str, str], ...]
    """Each rule that gave no prior, and why."""

    def __iter__(self) -> Iterator[Candidate]:
        return iter(self.rows)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, name: str) -> Candidate:
        return {each: row for row in self.rows for each in row.names}[name]

    @property
    def steps(self) -> tuple[Step, ...]:
        derivations = dict.fromkeys(each for row in self.rows for each in row.prior.steps)
        return (*derivations, *self.headline())

    def headline(self) -> tuple[Step, ...]:
        params = self.rows[0].prior.measure.params
        header = ("rule", "kernel", "family", "propriety", "matching for")
        lines: list[tuple[Any, ...]] = []
        long: list[Equation] = []
        for row in self.rows:
            kernel = row.prior.kernel
            if sp.count_ops(kernel) > _LONGEST_CELL:
                kernel = Label("pi", str(len(long) + 1))
                long.append(equation(kernel, row.prior.kernel, relation="∝"))
            lines += _prior_cells(row, kernel)
        table = Table(header, tuple(lines))
        text = "The default priors, as densities on {0}, are"
        steps = [step("priors", text, params, show=[table])]
        steps += [step("long-kernels", "The longer kernels are", show=long)] * bool(long)
        for name, reason in self.missing:
            rule, why = _rule(self.rows[0], name), finding(reason, params.by_name)
            steps.append(step("no-prior", "Not in the table: {0}. {1}", rule, why))
        steps += [
            note
            for note in dict.fromkeys(n for r in self.rows for n in r.prior.notes)
            if note.rule != "reference-order"
        ]
        if self.rows[0].posterior_propriety is not None:
            titles = ("prior", "posterior", "parameter", *_SUMMARIES)
            cells = (
                line
                for name in params.by_name
                for row in self.rows
                for line in _posterior_cells(row, name)
            )
            steps.append(
                step("posteriors", "With these data they give", show=[Table(titles, tuple(cells))])
            )
        return tuple(steps)


def _rule(row: Candidate, name: str, lead: str = "") -> Step:
    """A rule's name, with its parameter as a symbol."""
    kind, _, parameter = name.partition(" for ")
    if not parameter:
        return step("rule", lead + kind)
    return step("rule", f"{lead}{kind} for {{0}}", row.prior.symbols[parameter])


def _prior_cells(row: Candidate, kernel: sp.Expr) -> Iterator[tuple[Any, ...]]:
    """One line for the prior, and one for each further rule that gives it."""
    symbols = row.prior.symbols
    matched: list[Any] = [symbols[name] for name, matches in row.matches.items() if matches]
    matched += [f"{name} undecided" for name, matches in row.matches.items() if matches is None]
    shown = tuple(matched) or ("none" if row.matches else "does not apply")
    facts = kernel, row.prior.family or "", str(row.propriety), shown
    yield _rule(row, row.names[0]), *facts
    yield from ((_rule(row, name, "and "), *[""] * len(facts)) for name in row.names[1:])


def _posterior_cells(row: Candidate, name: str) -> Iterator[tuple[Any, ...]]:
    values = row.summaries[name].values() if row.summaries else [""] * len(_SUMMARIES)
    rounded = (sp.N(v, 4) if isinstance(v, sp.Expr) else v for v in values)
    yield (
        _rule(row, row.names[0]),
        str(row.posterior_propriety),
        row.prior.symbols[name],
        *rounded,
    )


def compare_priors(likelihood: Likelihood, observed: Any = None) -> Comparison:
    """With data, the priors are those of the design that the data have."""
    model = likelihood
    if observed is not None:
        model = with_observed_design(read_sample(likelihood, observed))
    distinct: list[tuple[list[str], Density]] = []
    missing, errors = [], []
    for name, derive in _rules(model):
        try:
            with timed(_SHARE if distinct else 1):
                prior = derive()
        except (UndecidedError, NonRegularError) as error:
            missing.append((name, str(error)))
            errors.append(error)
            continue
        names = next((names for names, other in distinct if _is_same(prior, other)), None)
        if names is None:
            distinct.append(([name], prior))
        else:
            names.append(name)
    if not distinct:
        raise errors[-1]
    is_regular = not any(isinstance(error, NonRegularError) for error in errors)
    rows = []
    for names, prior in distinct:
        checked = model.params.by_name if is_regular else ()
        matches = {name: _tried(partial(_matches, model, prior, name), None) for name in checked}
        updated = () if observed is None else _updated(likelihood, observed, prior)
        rows.append(Candidate(tuple(names), prior, _verdict(prior), matches, *updated))
    return Comparison(tuple(rows), tuple(missing))


def _rules(model: Likelihood) -> Iterator[tuple[str, Callable[[], Density]]]:
    """Each parameter comes first once, followed by the others one at a time, as declared."""
    names = list(model.params.by_name)
    if len(names) == 1:
        yield "Jeffreys", partial(jeffreys, model)
        yield "reference", partial(reference, model)
        return
    yield "joint Jeffreys", partial(jeffreys, model)
    yield "independence Jeffreys", partial(independence_jeffreys, model)
    for name in names:
        others = [other for other in names if other != name]
        yield f"reference for {name}", partial(reference, model, name, *others)


def _is_same(prior: Density, other: Density) -> bool:
    measure = prior.measure
    return bool(kernel_in(prior.kernel / other.kernel, measure.params, measure.region) == 1)


def _tried(work: Callable[[], T], otherwise: T) -> T:
    try:
        with timed(_SHARE):
            return work()
    except UndecidedError:
        return otherwise


def _matches(model: Likelihood, prior: Density, name: str) -> bool | None:
    return matching(model, prior, name).matches


def _verdict(density: Density) -> Verdict:
    return _tried(lambda: density.propriety().verdict, Verdict.UNDECIDED)


def _updated(
    likelihood: Likelihood, observed: Any, prior: Density
) -> tuple[Density, Verdict, dict[str, dict[str, Any]] | None]:
    density = posterior(likelihood, observed, prior)
    if (verdict := _verdict(density)) != Verdict.PROPER:
        return density, verdict, None

    def value(summary: Callable[[Density, str], sp.Expr], name: str) -> Any:
        try:
            return _tried(partial(summary, density, name), _UNDECIDED)
        except NoMomentError:
            return "undefined"

    table = {p: {what: value(f, p) for what, f in _SUMMARIES.items()} for p in density.params}
    return density, verdict, table
