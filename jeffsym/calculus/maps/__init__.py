"""Smooth one-to-one maps: their inverses, their Jacobians and the regions that they give."""

from jeffsym.calculus.maps.change import Change, by_factors, find_change, is_bloated
from jeffsym.calculus.maps.flaws import find_flaw
from jeffsym.calculus.maps.inverse import invert, undoes
from jeffsym.calculus.maps.regions import opened, reordered

__all__ = [
    "Change",
    "by_factors",
    "find_change",
    "find_flaw",
    "invert",
    "is_bloated",
    "opened",
    "reordered",
    "undoes",
]
