"""Assertions for tests of priors. A failure shows both forms, and a point where they differ."""

from jeffsym.densities.check import Check
from jeffsym.densities.density import Density
from jeffsym.derivation.claims import same_propriety
from jeffsym.derivation.expected import of_model
from jeffsym.model import Model
from jeffsym.timing import timed

__all__ = [
    "assert_fisher",
    "assert_improper",
    "assert_invariant",
    "assert_proper",
    "assert_proportional",
]


def _require(check: Check) -> None:
    __tracebackhide__ = True
    if not check:
        raise AssertionError(str(check))


def _density(subject: Density | Model) -> Density:
    return subject.jeffreys() if isinstance(subject, Model) else subject


def assert_proportional(density: Density | Model, claim: object) -> None:
    """The claim is the kernel up to a constant. A model stands for its Jeffreys prior."""
    __tracebackhide__ = True
    _require(_density(density).check(claim.kernel if isinstance(claim, Density) else claim))


@timed()
def assert_fisher(model: Model, claim: object) -> None:
    """The claim, a formula or a list of rows of them, is the information exactly."""
    __tracebackhide__ = True
    _require(of_model(model, "fisher", claim))


def assert_proper(density: Density | Model, when: object = None) -> None:
    """The mass is proved finite: always, or exactly under the condition `when`."""
    __tracebackhide__ = True
    _require(same_propriety(_density(density), "proper" if when is None else when))


def assert_improper(density: Density | Model) -> None:
    """The mass is proved infinite."""
    __tracebackhide__ = True
    _require(same_propriety(_density(density), "improper"))


def assert_invariant(
    model: Model, *equations: object, prior: Density | None = None, replace: object = None
) -> None:
    """Transforming the prior gives the Jeffreys prior that is derived afresh in new parameters."""
    __tracebackhide__ = True
    moved = (prior or model.jeffreys()).transform(*equations, replace=replace)
    assert_proportional(model.reparameterize(*equations, replace=replace), moved)
