"""Finding the header among a file's first rows, and a column among its names."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

from priorwise.errors import InputError
from priorwise.tables import limits
from priorwise.tables.wording import choices_hint, counted, shown

HEAD_ROWS = 1000
# An engine takes some names as patterns, and Spark takes a dot as a path into a struct.
# Lookalikes stand in for those characters, and `folded` reads them as the originals.
_SPECIAL, _INERT = (
    ".*^",
    "\N{ONE DOT LEADER}\N{ASTERISK OPERATOR}\N{MODIFIER LETTER CIRCUMFLEX ACCENT}",
)
Rows = Sequence[Sequence[str]]

_NUMBER = re.compile(r"\s*[-+]?[0-9]*[.,]?[0-9]+\s*")


def tidied(name: str) -> str:
    return unicodedata.normalize("NFC", name).strip().strip("\ufeff\0")


def folded(name: str) -> str:
    return " ".join(tidied(name).translate(str.maketrans(_INERT, _SPECIAL)).casefold().split())


def literal(name: str, dots: bool = False) -> str:
    """A name by which an engine selects this one column."""
    is_special = name == "*" or name.startswith("^") or (dots and "." in name)
    return name.translate(str.maketrans(_SPECIAL, _INERT)) if is_special else name


def find_column(wanted: str, columns: Sequence[str], table: str) -> str:
    """The column called ``wanted``, in any case and with any stray spaces."""
    if wanted in columns and f"{wanted} (2)" not in columns:
        return wanted
    key = folded(wanted)
    matches = [name for name in columns if folded(name) in (key, f"{key} (2)")]
    if len(matches) > 1:
        raise InputError(f"{table} has more than one column named {shown(wanted)}. Rename one.")
    if not matches:
        hint = choices_hint(wanted, columns, "columns")
        raise InputError(f"{table} has no column {shown(wanted)}. {hint}")
    return matches[0]


def row_naming(rows: Rows, wanted: Sequence[str]) -> int | None:
    """The first of the widest rows that name every wanted column."""
    keys = {folded(name) for name in wanted}
    naming = [i for i, row in enumerate(rows) if keys and keys <= set(map(folded, row))]
    if not naming:
        return None
    best = max(naming, key=lambda i: (width(rows[i]), -i))
    below_header = best > first_full_row(rows)
    return None if below_header and _is_data(rows, best, naming) else best


def first_full_row(rows: Rows) -> int:
    """The first row as wide as the table: titles and comments are narrower."""
    filled = {
        i: sum(bool(cell.strip()) for cell in row[1:])
        for i, row in enumerate(rows)
        if width(row) and not row[0].startswith(("# ", "```"))
    }
    if not filled:
        return 0
    usual = max(Counter(filled.values()).items(), key=lambda pair: pair[::-1])[0]
    return next(i for i, cells in filled.items() if cells >= usual)


def width(row: Sequence[str]) -> int:
    """The number of cells, without the empty ones at the end."""
    return next((i for i in range(len(row), 0, -1) if row[i - 1].strip()), 0)


def column_names(header: Sequence[str], table: str) -> list[str]:
    """A distinct name for each cell of the header."""
    cells = header[: width(header)]
    if not cells:
        raise InputError(f"{table} is empty: it has no header row.")
    remedy = "Keep only the columns that are needed."
    limits.refuse_above(limits.COLUMNS, len(cells), table, "columns", remedy)
    names: dict[str, None] = {}
    for position, cell in enumerate(cells, 1):
        name = base = literal(tidied(cell)) or f"column {position}"
        repeat = 1
        while name in names:
            repeat += 1
            name = f"{base} ({repeat})"
        names[name] = None
    return list(names)


def skipped_note(above: Rows, table: str) -> tuple[str, ...]:
    text = [row for row in above if width(row) and not row[0].startswith("#")]
    skipped = counted(len(text), "row")
    return (f"Skipped {skipped} above the header of {table}.",) if text else ()


def _is_data(rows: Rows, index: int, naming: Sequence[int]) -> bool:
    """Whether the wanted names are really values, as when a label is taken for one."""
    row = rows[index]
    recurs = any(i != index and (rows[i] != row or width(row) == 1) for i in naming)
    return recurs or any(_NUMBER.fullmatch(cell) for cell in row[1:])
