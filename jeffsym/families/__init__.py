"""Named distributions: densities and supports only."""
