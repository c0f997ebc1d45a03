"""Densities as programs for samplers and numerical languages."""

from jeffsym.errors import ExportError
from jeffsym.report.code.language import Language
from jeffsym.report.code.program import Program, Sample
from jeffsym.report.code.python import NumPy, NumPyro, PyMC
from jeffsym.report.code.r import R
from jeffsym.report.code.stan import Stan

__all__ = ["TARGETS", "Program", "Sample", "language_of"]

TARGETS: dict[str, type[Language]] = {
    "stan": Stan,
    "pymc": PyMC,
    "numpyro": NumPyro,
    "numpy": NumPy,
    "r": R,
}


def language_of(target: object) -> type[Language]:
    if not isinstance(target, str) or target.lower() not in TARGETS:
        raise ExportError(f"{target!r:.60} is no target. Choose one of {', '.join(TARGETS)}.")
    return TARGETS[target.lower()]
