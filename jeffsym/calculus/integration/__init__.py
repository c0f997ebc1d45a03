"""The one integrator, for expectations, masses, marginals and moments.

An integrand is brought to a master integral by splitting and substitution (`search`), one
variable at a time (`iterated`), and each closed form is compared with quadrature (`check`).
"""

from jeffsym.calculus.integration.closed import Integrated, expectation, integrate

__all__ = ["Integrated", "expectation", "integrate"]
