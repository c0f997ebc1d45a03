"""Exact rational functions whose variables are symbols and transcendental atoms, on FLINT.

Logarithms, powers and gamma functions are split into canonical atoms, so that most identities
become polynomial arithmetic. A relation that goes unnoticed costs tidiness, never correctness.
"""

from jeffsym.calculus.algebra.field import Algebra
from jeffsym.calculus.algebra.ratio import Atom, Ratio

__all__ = ["Algebra", "Atom", "Ratio"]
