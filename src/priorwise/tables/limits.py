"""The largest inputs that are read. Anything larger is refused before it is loaded."""

from priorwise.errors import InputError

CELL_BYTES = 131_072
LINE_BYTES = 16 << 20
COLUMNS = 100_000
SHEET_CELLS = 50_000_000
WORKBOOK_BYTES = 2 << 30
WHOLE_TABLE_CELLS = 200_000_000
CATEGORIES = 100_000
TALLY_CELLS = 200_000_000
# The square of anything larger overflows once it is summed.
LARGEST_NUMBER = 1e150


def refuse_above(limit: int, size: int, subject: str, unit: str, remedy: str) -> None:
    if size > limit:
        raise InputError(f"{subject} has {size:,} {unit}, and the limit is {limit:,}. {remedy}")
