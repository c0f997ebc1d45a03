"""Mathematics that knows no statistics: regions, signs, tidy forms, integrals, convergence."""
