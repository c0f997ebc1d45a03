"""Runs a plan, and keeps each result with its steps in the order in which they are told."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Any

import sympy as sp

from jeffsym import errors
from jeffsym.densities.density import Density
from jeffsym.derivation import density_steps
from jeffsym.derivation.plan import Plan, as_list, rule_named, validated
from jeffsym.errors import JeffsymError, ModelError, NonRegularError, NotIdentifiedError
from jeffsym.notation.expressions import parse_expression
from jeffsym.notation.names import parse_name, shown
from jeffsym.report.findings import finding
from jeffsym.report.page import Section
from jeffsym.report.result import Document, Result
from jeffsym.report.values import renamed
from jeffsym.steps import Equation, Step, equation, step

if TYPE_CHECKING:
    from jeffsym.model import Model

_FINDINGS = (
    errors.UndecidedError,
    errors.ImproperError,
    errors.NoMomentError,
    errors.IncompatibleError,
    NonRegularError,
    NotIdentifiedError,
)
"""Errors that belong in the story. Any other means bad input, and ends it."""
_PRIOR_TITLES = {
    "reference": "The reference prior",
    "independence": "The independence Jeffreys prior",
}
_SINGULAR = step("singular", "The information is singular everywhere: there is no Jeffreys prior.")
_PRIOR_RULES = ("jeffreys", "independence-jeffreys", "reference")
_ON_DATA = ("posteriors", "bounds", "sensitivity")


def derive(model: "Model") -> Document:
    return Story(model).whole().document()


def _with_design(model: "Model", observed: Any) -> "Model":
    """The model with the design that the observed rows hold, on which its priors depend."""
    if not observed or model.declared.design or model.declared.groups:
        return model
    from jeffsym.inference.posterior import with_observed_design
    from jeffsym.inference.sample import read_sample

    sample = read_sample(model.declared, observed)
    if not sample.varying or sample.outcomes.unknown_limits:
        return model
    return model.of(with_observed_design(sample))


class Story:
    def __init__(self, model: "Model", progress: Callable[[str], None] | None = None) -> None:
        self.model, self.plan = model, validated(model.plan)
        self.quantities = {parse_name(n): e for n, e in self.plan.get("quantities", {}).items()}
        self.results: dict[str, Any] = {}
        self.problems: list[JeffsymError] = []
        """What was asked for, and could not be had."""
        self.subjects: list[tuple[str, Plan, Any]] = []
        """Each section's title, its entry in the plan, and the result that `expected` is about."""
        self.densities: list[Density] = []
        self.sensitivities: list[Any] = []
        self._progress = progress
        self._sections: list[Section] = []
        self._summary: list[Step] = []
        self._grounds: list[Step] = []
        """The steps that later results build on."""
        self._updates: list[tuple[Step, ...]] = []
        """The steps of each posterior before any transform or marginal."""
        self._title = ""
        self._steps: list[Step] = []

    def document(self) -> Document:
        problems = [{"error": type(e).__name__, "message": str(e)} for e in self.problems]
        results = self.results | {"problems": problems}
        title, names = self.plan.get("title", ""), self.plan.get("names", {})
        return Document(title, tuple(self._sections), tuple(self._summary), results, names)

    def whole(self) -> "Story":
        self.declaration()
        self._jeffreys()
        if self.plan.get("identify") and "rank" not in self.results:
            self.identification()
        for entry in self.plan["priors"]:
            self._other_prior(entry)
        if self.plan.get("compare"):
            with self._section("The default priors side by side"):
                self._conclude(table := self.model.priors(self.plan.get("observed")), argue=False)
                self.results["comparison"] = [density_steps.compared(row) for row in table]
        implied = "observed" in self.plan and not any(map(self.plan.get, _ON_DATA))
        for entry in self.plan["posteriors"] + [{}] * implied:
            self.posterior(entry)
        return self.bounds_and_sensitivity()

    @contextmanager
    def _section(self, title: str, entry: Plan | None = None) -> Iterator[None]:
        """Tell one section. If it ends in a finding, such as an improper posterior, say that."""
        entry = entry or {}
        self._title = entry.get("title", title)
        self._steps = [step("note", "{0}", entry["note"])] if "note" in entry else []
        if self._progress:
            self._progress(self._title)
        try:
            yield
        except _FINDINGS as error:
            self.problems.append(error)
            singular = isinstance(error, NotIdentifiedError)
            self._tell([_SINGULAR if singular else finding(str(error), self.model.symbols)])
        if self._steps:
            self._sections.append(Section(self._title, tuple(self._steps)))

    def _tell(self, steps: Iterable[Step]) -> None:
        self._steps += [each for each in steps if each not in self._steps]

    def _continue(self, steps: tuple[Step, ...], told: tuple[Step, ...] = ()) -> None:
        """A result's steps begin with those of the results that it rests on: skip those."""
        places = [k for k, each in enumerate(steps, 1) if each in self._grounds or each in told]
        self._tell(steps[max(places, default=0) :])

    def _conclude(
        self, result: Result, argue: bool = True, named: Mapping[Any, Any] | None = None
    ) -> None:
        headline = [renamed(each, named or {}) for each in result.headline()]
        self._tell(renamed(each, named or {}) for each in result.steps * argue)
        self._tell(headline)
        self._summary += headline

    def _state(self, density: Density, told: tuple[Step, ...] = ()) -> None:
        self._continue(density.steps, told)
        self._tell(density_steps.remarks(density, self._steps))
        self._summary += density.headline()
        self.densities.append(density)

    def _judge(
        self, density: Density, argue: bool = True, origin: Density | None = None
    ) -> dict[str, Any]:
        self._conclude(density.propriety(), argue)
        self._tell(mass := density_steps.mass(density, origin or density))
        self._summary += mass
        return density_steps.facts(density)

    def _record(self, part: str, entry: Plan, subject: Any, facts: dict[str, Any]) -> None:
        self.results.setdefault(part, []).append({"title": self._title} | facts)
        self.subjects.append((self._title, entry, subject))

    def declaration(self) -> None:
        with self._section("The model", self.plan | {"title": "The model"}):
            self.subjects.append((self._title, self.plan, self.model))
            self._tell(self.model.steps)
            self._grounds += self.model.steps
            names = self.model.symbols
            for name, text in self.quantities.items():
                meaning = equation(sp.Symbol(name), parse_expression(text, names))
                self._tell([step("quantity", "Of interest is {0}.", meaning)])

    @cached_property
    def _designed(self) -> "Model":
        return _with_design(self.model, self.plan.get("observed"))

    def _jeffreys(self) -> None:
        """The information, the prior, its propriety and its changes of variable."""
        with self._section("Fisher information"):
            information = self._designed.fisher()
            self._continue(information.steps)
            self._grounds += information.steps
            self.results["information"] = information.matrix
        if "information" in self.results:
            with self._section("The Jeffreys prior"):
                self._state(self._designed.jeffreys())
        if not self.densities:
            self._without_jeffreys(self.problems[-1])
            return
        (prior,) = self.densities
        self._grounds += prior.steps
        with self._section("Is it proper?"):
            self.results["jeffreys"] = self._judge(prior)
        for entry in self.plan["transforms"]:
            with self._section("A change of parameter", entry):
                moved = prior.transform(entry["to"], replace=entry.get("replace"))
                self._state(moved)
                self._record("transforms", entry, moved, self._judge(moved, False, prior))

    def _without_jeffreys(self, refusal: JeffsymError) -> None:
        """A plan that goes on without the prior has foreseen that there is none."""
        if isinstance(refusal, NonRegularError) and len(self.model.declared.params) == 1:
            self.plan["priors"] = self.plan["priors"] or [{"name": "reference", "reference": []}]
        foreseen = any(map(self.plan.get, ("priors", *_ON_DATA)))
        if isinstance(refusal, NonRegularError | NotIdentifiedError):
            self.results["refusal"] = type(refusal).__name__
            if foreseen or "error" in self.plan.get("expected", {}):
                self.problems.remove(refusal)
        if isinstance(refusal, NotIdentifiedError):
            self.identification()
        if self.plan["transforms"]:
            self.problems.append(ModelError("There is no Jeffreys prior to transform."))

    def identification(self) -> "Story":
        with self._section("What the data identify"):
            found = self._designed.identify()
            self._conclude(found)
            self.results["rank"] = found.rank
            self.results["flat_directions"] = found.flat_directions
            self.results["combinations"] = found.combinations
        return self

    def _other_prior(self, entry: Plan) -> None:
        if "density" not in entry and "states" not in entry:
            kinds = (title for kind, title in _PRIOR_TITLES.items() if kind in entry)
            with self._section(next(kinds, f"The prior “{entry['name']}”"), entry):
                prior = self.named_prior(entry["name"], self._designed)
                self._state(prior)
                self._grounds += prior.steps[-1:]
                seen = any(other.kernel == prior.kernel for other in self.densities[:-1])
                self._record("priors", entry, prior, self._judge(prior, argue=not seen))
            return
        self.named_prior(entry["name"])
        if "expected" in entry:
            raise ModelError(
                f"The prior {shown(entry['name'])} is given, not derived, so nothing can be "
                "expected of it. Move the claim to a posterior."
            )

    def named_prior(self, name: object, model: "Model | None" = None) -> Any:
        """The prior of this name in the plan; else the text is itself a prior."""
        model = model or self.model
        named = (entry for entry in self.plan["priors"] if entry["name"] == name)
        match next(named, None) or rule_named(name):
            case {"reference": groups}:
                return model.reference(*groups)
            case {"independence": blocks}:
                return model.independence_jeffreys(*blocks)
            case {"rest": rest}:
                return model.jeffreys(rest=rest)
            case {"density": text}:
                return text
            case {"states": states}:
                from jeffsym.inference.states import States

                return States([_point_and_weight(state) for state in states])
        return name

    def _setting(self, entry: Plan) -> tuple["Model", Any]:
        """A section's model and observations."""
        model = self.model.fix(entry["fix"]) if "fix" in entry else self.model
        return model, entry.get("observed", self.plan.get("observed")) or None

    def posterior(self, entry: Plan) -> None:
        from jeffsym.derivation.summaries import answer, is_summary

        with self._section("The posterior", entry):
            model, observed = self._setting(entry)
            name = entry.get("prior")
            prior = self.named_prior(name, _with_design(model, observed)) if name else "jeffreys"
            density = model.posterior(observed, prior)
            repeated = density.steps[-1:] if density.steps in self._updates else ()
            self._updates.append(density.steps)
            density = density.assume_proper() if entry.get("assume_proper") else density
            if "transform" in entry:
                density = density.transform(entry["transform"], replace=entry.get("replace"))
            if "marginal" in entry:
                density = density.marginal(*as_list(entry["marginal"]))
            told = repeated if density.steps != self._updates[-1] else ()
            self._state(density, told or self._same_prior(density))
            self._set_prior_apart()
            found: dict[str, Any] = {}
            facts = self._judge(density)
            self._record("posteriors", entry, density, facts | {"summaries": found})
            asked = [*entry.get("summaries", ()), *filter(is_summary, entry.get("expected", ()))]
            if "table" in asked or not (asked or "expected" in entry or observed is None):
                self._conclude(table := density.summary(), argue=False)
                found["table"] = {name: row._asdict() for name, row in table.rows.items()}
            for request in dict.fromkeys(str(each) for each in asked if each != "table"):
                summary = answer(density, request, self.quantities)
                found[request] = summary.value
                self._answer(summary.shown())

    def _set_prior_apart(self) -> None:
        """A posterior that opens a document has derived its prior, which gets its own section."""
        rules = [each.rule for each in self._steps]
        ends = [k for k, rule in enumerate(rules, 1) if rule in _PRIOR_RULES]
        if ends and not self._sections:
            self._sections.append(Section("The model and its prior", tuple(self._steps[: ends[0]])))
            self._grounds += self._steps[: ends[0]]
            del self._steps[: ends[0]]

    def _same_prior(self, density: Density) -> tuple[Step, ...]:
        """The steps that end in this posterior's prior, if the story has already derived it."""
        prior = density.measure.prior
        if prior is None or all(other.kernel != prior.kernel for other in self.densities):
            return ()
        return tuple(each for each in density.steps if each.rule in _PRIOR_RULES)

    def _answer(self, display: Equation) -> None:
        """Add a line to the display of summaries, so that those found so far are kept."""
        for steps in (self._steps, self._summary):
            before = steps.pop().displays if steps[-1].rule == "answers" else ()
            steps.append(step("answers", "Under this posterior,", show=[*before, display]))

    def bounds_and_sensitivity(self) -> "Story":
        for entry in self.plan["bounds"]:
            with self._section("Bounds", entry):
                model, observed = self._setting(entry)
                found = model.bounds(self._target(entry), observed, entry.get("constraints", ()))
                self._conclude(found, named=self._naming(entry, found))
                facts = {"lower": found.lower, "upper": found.upper, "sharp": found.sharp}
                self._record("bounds", entry, found, {"target": entry["target"]} | facts)
        for entry in self.plan["sensitivity"]:
            with self._section("Sensitivity to the prior", entry):
                model, observed = self._setting(entry)
                priors = {str(name): self.named_prior(name, model) for name in entry["priors"]}
                table = model.sensitivity(self._target(entry), observed, priors)
                self._conclude(table, argue=False, named=self._naming(entry, table))
                self.sensitivities.append(table)
                rows = {
                    label: {"mean": row.mean, "sd": row.sd, "interval": row.interval}
                    for label, row in table.rows.items()
                }
                facts = {"target": entry["target"], "priors": rows}
                self.results.setdefault("sensitivity", []).append(facts)
        return self

    def _naming(self, entry: Plan, result: Any) -> dict[sp.Expr, sp.Expr]:
        """The plan's own name for a result's target."""
        is_named = entry["target"] in self.quantities
        return {result.target: sp.Symbol(entry["target"])} if is_named else {}

    def _target(self, entry: Plan) -> Any:
        return self.quantities.get(entry["target"], entry["target"])


def _point_and_weight(state: object) -> tuple[Any, Any]:
    if not isinstance(state, Mapping) or set(state) != {"at", "weight"}:
        raise ModelError(f"{shown(state)} is no state. Write {{ at = {{ q = 0.2 }}, weight = 1 }}.")
    return state["at"], state["weight"]
