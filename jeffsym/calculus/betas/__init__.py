"""Summaries in any number of variables, for kernels that are mixtures of products of Betas.

Such is the posterior of counts whose probabilities are polynomials, under Beta priors. `mixture`
expands the kernel, `rules` stands a few weighted points in for a law, and `distribution` answers.
"""

from jeffsym.calculus.betas.distribution import BetaDistribution, beta_distribution

__all__ = ["BetaDistribution", "beta_distribution"]
