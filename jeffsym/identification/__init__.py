"""What the data can and cannot tell: rank, combinations, twins, bounds and sensitivity."""
