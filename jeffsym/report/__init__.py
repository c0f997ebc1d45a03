"""Showing results. It knows only steps, expressions and regions, so every result can use it."""
