"""Priors made from the Fisher information."""
