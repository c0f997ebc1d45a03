"""Runs a plan, and keeps each result with its steps in the order in which they are told."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Any

import sympy as sp

from jeffsym import errors
from jeffsym.densities.density import Density
from jeffsym.derivation.plan import Plan, as_list, validated
from jeffsym.errors import JeffsymError, ModelError, NonRegularError, NotIdentifiedError
from jeffsym.notation.expressions import parse_expression
from jeffsym.notation.names import shown
from jeffsym.report.page import Section
from jeffsym.report.result import Document, Result
from jeffsym.steps import Label, Step, equation, step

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
_LATER = ("priors", "posteriors", "bounds", "sensitivity")


def derive(model: "Model") -> Document:
    return Story(model).whole().document()


class Story:
    def __init__(
        self,
        model: "Model",
        plan: Mapping[str, Any] | None = None,
        progress: Callable[[str], None] = lambda title: None,
    ) -> None:
        self.model, self.plan = model, validated(model.plan if plan is None else plan)
        self.results: dict[str, Any] = {}
        self.problems: list[JeffsymError] = []
        """What was asked for, and could not be had."""
        self.densities: list[Density] = []
        self.sensitivities: list[Any] = []
        self._progress = progress
        self._sections: list[Section] = []
        self._summary: list[Step] = []
        self._told: list[Step] = []
        self.subjects: list[tuple[str, Plan, Any]] = []
        """Each section's title, its entry in the plan, and the result that `expected` is about."""

    def document(self) -> Document:
        problems = [{"error": type(e).__name__, "message": str(e)} for e in self.problems]
        return Document(
            self.plan.get("title", ""),
            tuple(self._sections),
            tuple(self._summary),
            self.results | {"problems": problems},
            self.plan.get("names", {}),
        )

    def whole(self) -> "Story":
        self.declaration()
        self.jeffreys()
        if self.plan.get("identify") and "rank" not in self.results:
            self.identification()
        for entry in self.plan["priors"]:
            self.prior(entry)
        if self.plan.get("compare"):
            self.comparison()
        implied = "observed" in self.plan and not any(self.plan[part] for part in _LATER[1:])
        for entry in self.plan["posteriors"] + [{}] * implied:
            self.posterior(entry)
        return self.bounds_and_sensitivity()

    @property
    def quantities(self) -> dict[str, str]:
        return dict(self.plan.get("quantities", {}))

    @contextmanager
    def _section(self, title: str, entry: Plan | None = None) -> Iterator[None]:
        """Tell one section. If it ends in a finding, such as an improper posterior, say that."""
        entry = entry or {}
        self._title, start = entry.get("title", title), len(self._told)
        self._progress(self._title)
        self._tell([step("note", "{0}", entry["note"])] if "note" in entry else [])
        try:
            yield
        except _FINDINGS as error:
            self.problems.append(error)
            self._told.append(step("finding", "{0}", str(error)))
        if steps := tuple(self._told[start:]):
            self._sections.append(Section(self._title, steps))

    def _tell(self, steps: Iterable[Step], again: bool = False) -> None:
        """A result's steps begin with those of the results that it rests on: skip those."""
        self._told += [each for each in steps if again or each not in self._told]

    def _conclude(self, result: Result, earlier: Iterable[Step] = ()) -> None:
        known = list(earlier)
        self._tell(each for each in result.steps if each not in known)
        self._tell(result.headline())
        self._summary += result.headline()

    def declaration(self) -> None:
        with self._section("The model", {"note": n} if (n := self.plan.get("note")) else None):
            self.subjects.append((self._title, self.plan, self.model))
            self._tell(self.model.steps)
            if self.quantities:
                names = self.model.declared.region.by_name | self.model.symbols
                pairs = self.quantities.items()
                defined = [equation(sp.Symbol(n), parse_expression(e, names)) for n, e in pairs]
                self._tell([step("quantities", "Of interest is", show=defined)])

    def jeffreys(self) -> None:
        """The information, the prior, its propriety and its changes of variable."""
        before = len(self.problems)
        with self._section("Fisher information"):
            information = self.model.fisher()
            self._tell(information.steps)
            self.results["information"] = information.matrix
        if len(self.problems) == before:
            with self._section("The Jeffreys prior"):
                prior = self._jeffreys
                self.results["jeffreys"] = self._density(prior)
        refusal = self.problems[-1] if len(self.problems) > before else None
        if isinstance(refusal, NotIdentifiedError):
            self.identification()
        foreseen = "error" in self.plan.get("expected", {}) or any(map(self.plan.get, _LATER))
        if isinstance(refusal, NonRegularError | NotIdentifiedError) and foreseen:
            self.problems.remove(refusal)
            self.results["refusal"] = type(refusal).__name__
        for entry in self.plan["transforms"] if refusal is None else ():
            with self._section("A change of parameter", entry):
                moved = prior.transform(entry["to"], replace=entry.get("replace"))
                self._record("transforms", entry, moved, self._density(moved, prior.steps, False))

    @cached_property
    def _jeffreys(self) -> Density:
        return self.model.jeffreys()

    def _density(
        self, density: Density, earlier: Iterable[Step] = (), argue: bool = True
    ) -> dict[str, Any]:
        """Tell a density and its propriety, and give them for programs."""
        known = list(earlier) or self._told
        self._tell([each for each in density.steps if each not in known], again=True)
        self._tell(self._unsaid(density), again=True)
        self._summary += density.headline()
        self.densities.append(density)
        propriety = density.propriety()
        self._tell(propriety.steps if argue else (), again=True)
        verdict = [*propriety.headline(), *self._mass(density)]
        self._tell(verdict, again=True)
        self._summary += verdict
        return {
            "params": density.measure.params,
            "known": dict(density.measure.known),
            "kernel": density.kernel,
            "family": density.family,
            "propriety": str(propriety.verdict),
            "condition": propriety.condition,
        }

    def _unsaid(self, density: Density) -> list[Step]:
        """The headline, with the formula left out if the last display has just given it."""
        first, *rest = density.headline()
        displays = [shown for each in self._told[-2:] for shown in each.displays]
        if any(getattr(shown, "sides", [None])[-1] == density.kernel for shown in displays):
            measure = density.measure
            known = tuple(s if s == value else equation(s, value) for s, value in measure.known)
            text = "This is a density on {0}" + (", with {1} held known." if known else ".")
            first = step("density", text, measure.params, known)
        return [first, *rest]

    def _mass(self, density: Density) -> list[Step]:
        measure = density.measure
        if measure.role != "prior" or measure.states or density.propriety().verdict != "proper":
            return []
        try:
            mass = density.mass() / density.constant
        except errors.UndecidedError:
            return []
        if mass.has(sp.Integral, sp.Sum):
            return []
        relation: Any = "≈" if mass.has(sp.Float) else "="
        whole = sp.Integral(
            density.kernel, *reversed([(x, d.low, d.high) for x, d in measure.params.items()])
        )
        discrete = any(domain.discrete for domain in measure.params.values())
        shown = equation(Label("mass") if discrete else whole, mass, relation=relation)
        return [step("mass", "The mass of the kernel is", show=[shown])]

    def _record(self, part: str, entry: Plan, density: Density, facts: dict[str, Any]) -> None:
        self.results.setdefault(part, []).append({"title": self._title} | facts)
        self.subjects.append((self._title, entry, density))

    def identification(self) -> "Story":
        with self._section("What the data identify"):
            found = self.model.identify()
            self._conclude(found)
            self.results["rank"] = found.rank
            self.results["flat_directions"] = found.flat_directions
            self.results["combinations"] = found.combinations
        return self

    def prior(self, entry: Plan) -> None:
        with self._section(f"The prior “{entry['name']}”", entry):
            prior = self.named_prior(entry["name"])
            if isinstance(prior, Density):
                self._record("priors", entry, prior, self._density(prior))
            elif "expected" in entry:
                raise ModelError(
                    f"The prior {shown(entry['name'])} is given, not derived, so nothing can be "
                    "expected of it. Move the claim to a posterior."
                )

    def named_prior(self, name: object, model: "Model | None" = None) -> Any:
        """The prior of this name in the plan; else the text is itself a prior."""
        from jeffsym.inference.states import States

        model = model or self.model
        match next((entry for entry in self.plan["priors"] if entry["name"] == name), None):
            case {"reference": groups}:
                return model.reference(*groups)
            case {"independence": blocks}:
                return model.independence_jeffreys(*blocks)
            case {"rest": rest}:
                return model.jeffreys(rest=rest)
            case {"density": text}:
                return text
            case {"states": states}:
                return States([_state(state) for state in states])
        return name

    def comparison(self) -> None:
        with self._section("The default priors side by side"):
            table = self.model.priors(self.plan.get("observed"))
            self._tell(table.headline())
            self._summary += table.headline()

    def posterior(self, entry: Plan) -> "Story":
        from jeffsym.derivation.summaries import answer, is_summary

        with self._section("The posterior", entry):
            model = self.model.fix(entry["fix"]) if "fix" in entry else self.model
            observed = entry.get("observed", self.plan.get("observed")) or None
            density = model.posterior(
                observed, self.named_prior(entry.get("prior", "jeffreys"), model)
            )
            if "transform" in entry:
                density = density.transform(entry["transform"], replace=entry.get("replace"))
            if "marginal" in entry:
                density = density.marginal(*as_list(entry["marginal"]))
            facts = self._density(density) | {"summaries": {}}
            self._record("posteriors", entry, density, facts)
            asked = [*entry.get("summaries", ()), *filter(is_summary, entry.get("expected", ()))]
            if "table" in asked or not (asked or "expected" in entry or observed is None):
                table = density.summary()
                self._conclude(table)
            for request in dict.fromkeys(map(str, asked)):
                if request != "table":
                    found = answer(density, request, self.quantities)
                    facts["summaries"][request] = found.value
                    self._answer(found.shown())
        return self

    def _answer(self, display: Any) -> None:
        """Add a line to the display of summaries, so that those found so far are kept."""
        for steps in (self._told, self._summary):
            shown = steps.pop().displays if steps[-1].rule == "answers" else ()
            steps.append(step("answers", "Under this posterior,", show=[*shown, display]))

    def bounds_and_sensitivity(self) -> "Story":
        for entry in self.plan["bounds"]:
            with self._section("Bounds", entry):
                target = self.quantities.get(entry["target"], entry["target"])
                observed = entry.get("observed", self.plan.get("observed")) or None
                found = self.model.bounds(target, observed, entry.get("constraints", ()))
                self._conclude(found)
                facts = {"target": target, "lower": found.lower, "upper": found.upper}
                self.results.setdefault("bounds", []).append(facts | {"sharp": found.sharp})
                self.subjects.append((self._title, entry, found))
        for entry in self.plan["sensitivity"]:
            with self._section("Sensitivity to the prior", entry):
                model = self.model.fix(entry["fix"]) if "fix" in entry else self.model
                found = model.sensitivity(
                    self.quantities.get(entry["target"], entry["target"]),
                    entry.get("observed", self.plan.get("observed")),
                    {str(name): self.named_prior(name, model) for name in entry["priors"]},
                )
                self._tell(found.headline())
                self._summary += found.headline()
                self.sensitivities.append(found)
        return self


def _state(state: object) -> tuple[Any, Any]:
    if not isinstance(state, Mapping) or set(state) != {"at", "weight"}:
        raise ModelError(
            f'{shown(state)} is no state. Write {{ at = {{ q = 0.2 }}, weight = "1/2" }}.'
        )
    return state["at"], state["weight"]
