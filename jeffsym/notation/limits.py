"""The stated limits on declarations and data, and the refusal past them."""

from jeffsym.errors import JeffsymError, ModelError

MAX_CHARACTERS = 100_000
MAX_NESTING = 100
MAX_BRANCHING = 8
"""How deep abs, min, max and Piecewise nest."""
MAX_TOWER = 4
"""How deep exponentials and factorials nest."""
MAX_PARTS = 10_000
"""The names, numbers and operations of one expression, with its aliases written out."""
MAX_DIGITS = 10_000
MAX_DEGREE = 2_000
"""The whole power of a name within a sum."""
MAX_NAMES = 500
MAX_LISTED = 1_000
MAX_CASES = 100
MAX_MATRIX_ROWS = 6
MAX_MATRIX_NAMES = 10
MAX_CELLS = 5_000
MAX_ROWS = 10_000_000
MAX_MODEL_FILE_BYTES = 5_000_000


def require_within(
    count: int, limit: int, what: str, error: type[JeffsymError] = ModelError
) -> None:
    if count > limit:
        raise error(f"{count:,} {what} are past the limit of {limit:,}. Use fewer.")
