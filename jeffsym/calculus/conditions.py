"""Conditions on constants, in their simplest exact form."""

import sympy as sp

from jeffsym.calculus.region import Region


def simplify_condition(condition: sp.Basic, given: Region) -> sp.Basic:
    """An equivalent condition on `given`."""
    return sp.S(condition)
