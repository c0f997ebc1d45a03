"""Numerical integration with error estimates. It never decides whether an integral converges."""

from jeffsym.calculus.quadrature.weights import rule

__all__ = ["rule"]
