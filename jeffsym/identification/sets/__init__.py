"""The range of a target over the parameter values that reproduce given shares.

`problem` turns the question into systems of polynomial signs, `elimination` projects each onto one
unknown, and `numbers` or `formulas` read the ends off. `intervals` takes what is not algebraic.
"""
