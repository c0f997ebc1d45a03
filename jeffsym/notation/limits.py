"""The stated limits on declarations and data, and the refusal past them."""

from jeffsym.errors import JeffsymError, ModelError

MAX_CHARACTERS = 100_000
MAX_NESTING = 100
MAX_DIGITS = 10_000
MAX_NAMES = 500
MAX_CELLS = 5_000
MAX_ROWS = 20_000_000
MAX_MODEL_FILE_BYTES = 5_000_000


def require_within(
    count: int, limit: int, what: str, error: type[JeffsymError] = ModelError
) -> None:
    if count > limit:
        raise error(f"{count:,} {what} are past the limit of {limit:,}. Use fewer.")
