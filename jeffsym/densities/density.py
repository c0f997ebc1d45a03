"""Density: the one face of priors and posteriors. Its methods only delegate."""

from collections.abc import Iterable, Mapping
from dataclasses import replace as with_fields
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import sympy as sp

from jeffsym.densities.measure import Measure
from jeffsym.errors import ImproperError, ModelError
from jeffsym.report.result import Result
from jeffsym.steps import Step, step
from jeffsym.timing import timed

if TYPE_CHECKING:
    from jeffsym.densities.propriety import Propriety
    from jeffsym.densities.summaries.mode import Mode
    from jeffsym.densities.summaries.summarizer import Summarizer
    from jeffsym.densities.summaries.table import Summary


class Density(Result):
    """A nonnegative kernel on a region, such as `Density("1/sigma", {"sigma": "positive"})`."""

    measure: Measure
    steps: tuple[Step, ...]
    notes: tuple[Step, ...]
    """Remarks that follow the formula wherever the density is shown."""
    _propriety: "Propriety | None" = None

    @timed()
    def __init__(self, kernel: object, params: object, constants: object = None) -> None:
        from jeffsym.densities.declared import declared

        self.measure, self.steps = declared(kernel, params, constants)
        self.notes = ()

    @classmethod
    def of(
        cls, measure: Measure, steps: Iterable[Step] = (), notes: Iterable[Step] = ()
    ) -> "Density":
        """The face of a measure that the package has built."""
        density = cls.__new__(cls)
        density.measure, density.steps, density.notes = measure, tuple(steps), tuple(notes)
        return density

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_summarizer"}

    def headline(self) -> tuple[Step, ...]:
        from jeffsym.densities.headline import headline

        return (*headline(self.measure, self.family), *self.notes)

    @property
    def kernel(self) -> sp.Expr:
        """The density, without the factors that are free of the parameters."""
        return self.measure.kernel

    @property
    def constant(self) -> sp.Expr:
        """The factors that `kernel` leaves out."""
        return self.measure.constant

    @property
    def params(self) -> tuple[str, ...]:
        """The names of the parameters that this is a density in."""
        return tuple(self.measure.params.by_name)

    @property
    def symbols(self) -> dict[str, sp.Symbol]:
        return self.measure.region.by_name

    @timed()
    def at(self, point: Mapping[Any, Any]) -> Any:
        """The kernel's value: a float, or an array if the point holds arrays."""
        from jeffsym.densities.values import kernel_at

        return kernel_at(self.measure, point, log=False)

    @timed()
    def log_at(self, point: Mapping[Any, Any]) -> Any:
        """The logarithm of `at`, also where that overflows or underflows."""
        from jeffsym.densities.values import kernel_at

        return kernel_at(self.measure, point, log=True)

    @cached_property
    @timed()
    def family(self) -> Any:
        """The named distribution with this kernel, or None."""
        from jeffsym.densities.recognition import recognize

        return recognize(self.measure)

    def to_scipy(self) -> Any:
        """The frozen SciPy distribution of `family`."""
        if self.family is None:
            raise ModelError(
                "This density is in no named family, so SciPy has no object for it. "
                'Use its own summaries, or .to_code("numpy") for its log density.'
            )
        return self.family.to_scipy()

    @timed()
    def transform(self, *equations: object, replace: object = None) -> "Density":
        """The same measure in new parameters, as in `transform("v = sigma^2")`."""
        from jeffsym.densities.transform import transform

        measure, steps = transform(self.measure, equations, replace)
        return Density.of(measure, self.steps + steps)

    @timed()
    def propriety(self) -> "Propriety":
        """Whether the mass is finite, exactly when, and why."""
        from jeffsym.densities.propriety import propriety

        if self._propriety is not None:
            return self._propriety
        found = propriety(self.measure)
        # A larger budget may yet settle what ran out of time.
        if found.verdict != "undecided" or all(s.rule != "out-of-time" for s in found.steps):
            self._propriety = found
        return found

    @timed()
    def assume_proper(self, moments: bool = False) -> "Density":
        """The same density, whose summaries go ahead on your word that its mass is finite.

        With `moments`, so is any mean or variance that is not proved infinite.
        """
        found = self.propriety()
        if found.verdict == "improper":
            raise ImproperError(
                "This density is proved improper, so it cannot be assumed proper. "
                "See .propriety() for where its mass diverges."
            )
        measure = with_fields(self.measure, assumed_proper=True, assumed_moments=moments)
        assumed = Density.of(measure, self.steps, self.notes)
        assumed._propriety = found
        return assumed

    @cached_property
    def _summarizer(self) -> "Summarizer":
        from jeffsym.densities.summaries.summarizer import Summarizer

        return Summarizer(self.measure, self.propriety)

    @timed()
    def mass(self) -> sp.Expr:
        """The integral of constant × kernel; oo if the density is improper."""
        from jeffsym.densities.mass import mass

        return mass(self.measure, self.propriety())

    @timed()
    def normalized(self) -> "Density":
        """The same kernel, with the constant that makes its mass one."""
        from jeffsym.densities.mass import normalized

        measure, steps = normalized(self.measure, self.propriety())
        return Density.of(measure, self.steps + steps, self.notes)._with_mass_of(self)

    @timed()
    def marginal(self, *names: object) -> "Density":
        """The density of the named parameters, with the others integrated out."""
        from jeffsym.densities.marginal import marginal

        measure, steps = marginal(self.measure, self.propriety, names)
        return Density.of(measure, self.steps + steps)._with_mass_of(self)

    def _with_mass_of(self, other: "Density") -> "Density":
        """A verdict on one density holds for another of the same mass."""
        known = other._propriety
        if known is not None and (known.verdict != "undecided" or self.measure.assumed_proper):
            if known.verdict != "conditional" and self.params != other.params:
                text = f"The marginal in {{0}} is {known.verdict}, like the joint density."
                verdict = step("verdict", text, self.measure.params.symbols)
                known = with_fields(known, steps=(*known.steps, verdict))
            self._propriety = known
        return self

    @timed()
    def mean(self, expr: object = None) -> sp.Expr:
        """The mean of a function of the parameters; oo or -oo if it diverges one way."""
        return self._summarizer.mean(expr)

    @timed()
    def sd(self, expr: object = None) -> sp.Expr:
        """The standard deviation of a function of the parameters."""
        return self._summarizer.sd(expr)

    @timed()
    def quantile(self, expr: object = None, level: object = "1/2") -> sp.Expr:
        """The least value that the function stays at or below with probability `level`."""
        return self._summarizer.quantile(expr, level)

    @timed()
    def interval(
        self,
        expr: object = None,
        level: object = "0.95",
        kind: Literal["equal-tailed", "highest-density"] = "equal-tailed",
    ) -> tuple[sp.Expr, sp.Expr]:
        """The ends of an interval that holds the function with probability `level`."""
        return self._summarizer.interval(expr, level, kind)

    @timed()
    def prob(self, condition: object) -> sp.Expr:
        """The probability of a condition, such as "p1 > p2"."""
        return self._summarizer.prob(condition)

    @timed()
    def mode(self) -> "Mode":
        """The highest point, by parameter name. It says so if it is not shown to be global."""
        return self._summarizer.mode()

    @timed()
    def summary(self, *exprs: object, level: object = "0.95") -> "Summary":
        """A table of mean, sd, median and interval, for each parameter or for these functions."""
        from jeffsym.densities.summaries.table import summary

        return summary(self._summarizer, exprs, level)

    @timed()
    def check(self, claim: object) -> Any:
        """Whether a claim equals the kernel up to a constant; if not, a point that shows it."""
        from jeffsym.densities.check import check

        return check(self.measure, claim)

    @timed()
    def plot(self, *args: Any, **options: Any) -> Any:
        """A Matplotlib figure of the density."""
        from jeffsym.densities.plot import plot

        return plot(self.measure, *args, **options)

    @timed()
    def to_code(self, target: str) -> str:
        """The log density as a program: "stan", "pymc", "numpyro", "numpy" or "r"."""
        from jeffsym.densities.export import to_code

        return to_code(self.measure, target)
