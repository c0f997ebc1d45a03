"""`Model`, the one facade. Its methods only delegate, and import what they need when called."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any, TypeVar

import sympy as sp

from jeffsym.errors import NotIdentifiedError
from jeffsym.information.declaration import declare_model
from jeffsym.information.likelihood import Likelihood
from jeffsym.report.result import Result
from jeffsym.steps import Step
from jeffsym.timing import timed

if TYPE_CHECKING:
    from collections.abc import Callable

    from jeffsym.densities.density import Density
    from jeffsym.identification.bounds import Bounds
    from jeffsym.identification.identify import Identification
    from jeffsym.identification.sensitivity import Sensitivity
    from jeffsym.inference.comparison import Comparison
    from jeffsym.inference.observed import SampleLikelihood
    from jeffsym.information.fisher import Information
    from jeffsym.information.score import Score
    from jeffsym.priors.matching import Matching
    from jeffsym.report.result import Document

_FEW_PARAMETERS, _DENSE_PARAMETERS = 8, 40
Derived = TypeVar("Derived")
Names = Mapping[Any, Any] | Sequence[Any]


class Model(Result):
    """A probability model: a log-likelihood, sampling statements, or the cells of a table.

    `data`, `params` and `constants` map names to domains. `size` names the number of rows over
    which sum(...) runs. `censor` says when an outcome is known only to lie in that range, and
    `truncate` says when an outcome is seen at all. A model never changes.
    """

    _declared: Likelihood
    _plan: dict[str, Any]

    @timed()
    def __init__(
        self,
        loglik: str | sp.Expr | None = None,
        *,
        data: Names | None = None,
        params: Names | None = None,
        constants: Names | None = None,
        cells: Names | None = None,
        size: str | int | None = None,
        censor: Any = None,
        truncate: Any = None,
    ) -> None:
        self._declared = declare_model(
            loglik, data, params, constants, cells, size, censor, truncate
        )
        self._plan = {}

    @classmethod
    def of(cls, declared: Likelihood, plan: Mapping[str, Any] | None = None) -> Model:
        model = cls.__new__(cls)
        model._declared, model._plan = declared, dict(plan or {})
        return model

    @property
    def declared(self) -> Likelihood:
        return self._declared

    @property
    def plan(self) -> dict[str, Any]:
        """What its model file holds beyond the model, and that file's `path`."""
        return dict(self._plan)

    @property
    def symbols(self) -> dict[str, sp.Symbol]:
        """The SymPy symbol of each declared name."""
        pairs = self.declared.known + self.declared.replaced + self.declared.implied
        former = {symbol.name: symbol for symbol, _ in pairs}
        return former | self.declared.data.by_name | self.declared.given.by_name

    @property
    def loglik(self) -> sp.Expr:
        """The log-likelihood; for a sample of several rows, their sum."""
        from jeffsym.information.description import sample_loglik

        return sample_loglik(self.declared)

    @property
    def steps(self) -> tuple[Step, ...]:
        return self.declared.steps + self.headline()

    def headline(self) -> tuple[Step, ...]:
        from jeffsym.information.description import describe

        return describe(self.declared)

    @timed()
    def fix(self, *known: str | Names) -> Model:
        """The model with these parameters known: names, or a mapping of names to values."""
        from jeffsym.information.variations import fix

        return Model.of(fix(self.declared, *known))

    @timed()
    def iid(self, size: str | int) -> Model:
        """The model of a sample of independent, identical rows."""
        from jeffsym.information.variations import iid

        return Model.of(iid(self.declared, size))

    @timed()
    def design(self, rows: Any) -> Model:
        """The model of independent rows whose constants differ."""
        from jeffsym.information.variations import design

        return Model.of(design(self.declared, rows))

    @timed()
    def reparameterize(self, *equations: Any, replace: Any = None) -> Model:
        """The model in new parameters, such as "eta = logit(p)"."""
        from jeffsym.information.reparameterize import reparameterize

        return Model.of(reparameterize(self.declared, equations, replace))

    @timed()
    def split(self) -> Model:
        """The model in identified parameters and the rest."""
        from jeffsym.identification.partial import split

        return Model.of(split(self.declared))

    @timed()
    def likelihood(self, observed: Any) -> SampleLikelihood:
        """The likelihood of these rows, with `.at(point)` and `.log_at(point)`."""
        from jeffsym.inference.observed import observed_likelihood

        return observed_likelihood(self.declared, observed)

    @timed()
    def score(self) -> Score:
        """The gradient of the log-likelihood in the parameters."""
        from jeffsym.information.score import score

        return score(self.declared)

    @timed()
    def fisher(self) -> Information:
        """The Fisher information."""
        from jeffsym.information.fisher import fisher

        return fisher(self.declared)

    def _require_identified(self) -> None:
        """With many parameters, the rank costs far less than a dense information matrix."""
        count = len(self.declared.params)
        if count > _FEW_PARAMETERS and (self.declared.groups or count <= _DENSE_PARAMETERS):
            from jeffsym.identification.partial import require_identified

            require_identified(self.declared)

    def _identified(self, derive: Callable[..., Derived], *arguments: Any) -> Derived:
        """What `derive` gives, or an error that says which parameters the data cannot tell."""
        try:
            return derive(self.declared, *arguments)
        except NotIdentifiedError:
            from jeffsym.identification.partial import not_identified

            raise not_identified(self.declared) from None

    @timed()
    def jeffreys(self, rest: Any = None) -> Density:
        """The joint Jeffreys prior. With `rest`, that of the identified part times this prior."""
        if rest is not None:
            from jeffsym.identification.partial import identified_jeffreys

            return identified_jeffreys(self.declared, rest)
        from jeffsym.priors.jeffreys import jeffreys

        self._require_identified()
        return self._identified(jeffreys)

    @timed()
    def independence_jeffreys(self, *blocks: Any) -> Density:
        """The product of the Jeffreys priors of each block, with the others held known."""
        from jeffsym.priors.independence import independence_jeffreys

        return self._identified(independence_jeffreys, *blocks)

    @timed()
    def reference(self, *groups: Any) -> Density:
        """The reference prior for these groups of parameters, the most important first."""
        from jeffsym.priors.reference import reference

        self._require_identified()
        return self._identified(reference, *groups)

    @timed()
    def matching(self, prior: Any, parameter: str) -> Matching:
        """Whether `prior` is first-order probability matching for `parameter`."""
        from jeffsym.priors.matching import matching

        return self._identified(matching, prior, parameter)

    @timed()
    def priors(self, observed: Any = None) -> Comparison:
        """The default priors side by side."""
        from jeffsym.inference.comparison import compare_priors

        return self._identified(compare_priors, observed)

    @timed()
    def posterior(self, observed: Any = None, prior: Any = "jeffreys") -> Density:
        """The posterior given these rows, or given a symbolic sample.

        `prior` is a `Density`, a kernel, sampling statements, `States`, or one of the names
        "jeffreys", "independence", "reference", "flat" and "uncensored".
        """
        from jeffsym.identification.updating import updating
        from jeffsym.inference.posterior import posterior

        return updating(self.declared, self._identified(posterior, observed, prior))

    @timed()
    def identify(self) -> Identification:
        """What the data can and cannot tell about the parameters."""
        from jeffsym.identification.identify import identify

        return identify(self.declared)

    @timed()
    def bounds(self, target: Any, observed: Any = None, constraints: Iterable[Any] = ()) -> Bounds:
        """The range of `target` over all parameters that give the observed shares."""
        from jeffsym.identification.bounds import bounds

        return bounds(self.declared, target, observed, constraints)

    @timed()
    def sensitivity(self, target: Any, observed: Any, priors: Any) -> Sensitivity:
        """The posterior of `target` under each prior, beside its bounds."""
        from jeffsym.identification.sensitivity import sensitivity

        return sensitivity(self.declared, target, observed, priors)

    @timed()
    def derive(self) -> Document:
        """The whole story as a document."""
        from jeffsym.derivation import derive

        return derive(self)

    @timed()
    def to_code(self, target: str, prior: Any = "jeffreys") -> str:
        """A program for "stan", "pymc", "numpyro", "numpy" or "r"."""
        from jeffsym.inference.export import to_code

        return to_code(self.declared, target, prior)


def load(path: str | PathLike[str]) -> Model:
    """The model in a TOML file, which holds the constructor's keywords."""
    from jeffsym.notation.modelfile import read_model_file

    keywords, changes, plan = read_model_file(path)
    model = Model(**keywords)
    for method, argument in changes.items():
        model = getattr(model, method)(argument)
    return Model.of(model.declared, plan)
