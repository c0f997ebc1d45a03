"""From a likelihood, data and a prior to the posterior."""
