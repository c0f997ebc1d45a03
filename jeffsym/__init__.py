"""Derive Fisher information and Jeffreys priors, prove propriety, and see what data cannot tell."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from jeffsym.errors import (
    DataError,
    ImproperError,
    IncompatibleError,
    JeffsymError,
    ModelError,
    NoMomentError,
    NonRegularError,
    NotIdentifiedError,
    UndecidedError,
)
from jeffsym.timing import budget

if TYPE_CHECKING:
    from jeffsym.calculus.convergence import Verdict
    from jeffsym.densities.density import Density
    from jeffsym.inference.states import States
    from jeffsym.model import Model, load

__version__ = "0.1.0"
__all__ = [
    "DataError",
    "Density",
    "ImproperError",
    "IncompatibleError",
    "JeffsymError",
    "Model",
    "ModelError",
    "NoMomentError",
    "NonRegularError",
    "NotIdentifiedError",
    "States",
    "UndecidedError",
    "Verdict",
    "budget",
    "load",
]

# Loaded on first use, so that `jeffsym --help` does not pay for SymPy.
_HOMES = {
    "Density": "densities.density",
    "Model": "model",
    "States": "inference.states",
    "Verdict": "calculus.convergence",
    "load": "model",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'jeffsym' has no attribute {name!r}")
    return getattr(import_module(f"jeffsym.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
