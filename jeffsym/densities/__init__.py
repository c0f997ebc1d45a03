"""Densities: change of variable, recognition, propriety and summaries."""
