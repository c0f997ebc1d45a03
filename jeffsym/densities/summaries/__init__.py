"""Means, quantiles, probabilities and modes: exact where possible, else by quadrature."""
