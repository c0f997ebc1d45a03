"""Likelihoods: normalization, regularity, score and Fisher information."""
