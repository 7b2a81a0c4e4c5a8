"""Results as CSV, JSON or Parquet, and files that appear whole or not at all."""

import os
import stat
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

import polars as pl

from priorwise.errors import InputError, PriorwiseError
from priorwise.tables.reading import is_path
from priorwise.tables.sealing import is_state

_FORMULA = r"^[\s\x00]*[=+\-@＝＋－＠]|^[\t\r]"
_NUMBER = r"^[-+]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][-+]?[0-9]+)?%?$"


def to_csv(table: pl.DataFrame) -> str:
    """CSV at full precision. A label that a spreadsheet would run gets a leading ``'``.

    >>> print(to_csv(pl.DataFrame({"ad": ["=1+1", "-5"], "mean": [0.1, None]})), end="")
    ad,mean
    '=1+1,0.1
    -5,
    """
    return _as_text(table).write_csv()


def to_json(table: pl.DataFrame) -> str:
    """An array of records at full precision. JSON has no infinity, so that is null."""
    floats = pl.selectors.float()
    return table.with_columns(pl.when(floats.is_finite()).then(floats)).write_json() + "\n"


def write_table(table: pl.DataFrame, path: Any, inputs: Iterable[Any] = ()) -> None:
    """Write ``table`` in the format of the path's ending, and never over ``inputs``."""
    ending = Path(path).suffix.lower()
    if ending == ".html":
        raise InputError(f"{path} would be a report, which is more than a table.")
    with output_file(path, inputs) as file:
        if ending == ".parquet":
            table.write_parquet(file, compression="snappy")
        elif ending == ".csv":
            _as_text(table).write_csv(file)
        else:
            file.write(to_json(table).encode())


@contextmanager
def output_file(path: Any, inputs: Iterable[Any] = ()) -> Iterator[BinaryIO]:
    """A file to write a result to, which replaces ``path`` once it is complete."""
    check_output(path, inputs)
    with replacing(path) as file:
        yield file


def check_output(path: Any, inputs: Iterable[Any] = ()) -> None:
    """Refuse, before any work is done, an output that would destroy data or a state."""
    target = Path(path).expanduser()
    for other in filter(is_path, inputs):
        if is_same_file(target, other):
            raise InputError(f"--output {path} would overwrite an input. Name a new file.")
    if target.is_file() and is_state(target):
        raise InputError(f"--output {path} would overwrite a state. Name a new file.")
    if target.suffix.lower() not in (".csv", ".json", ".parquet", ".html"):
        raise InputError(f"--output {path} must end in .csv, .json, .parquet or .html.")
    if not target.parent.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {target.parent}.")


def is_same_file(target: Path, other: Any) -> bool:
    try:
        if other == "-":
            return os.path.samestat(target.stat(), os.fstat(0))
        return target.samefile(Path(other).expanduser())
    except OSError:
        return other != "-" and target.resolve() == Path(other).expanduser().resolve()


@contextmanager
def replacing(path: Any) -> Iterator[BinaryIO]:
    """Write beside ``path`` and swap the two, so that a crash leaves the old file."""
    target = Path(path).expanduser().resolve()
    if target.exists() and not target.is_file():
        raise InputError(f"Cannot write {path}: it is not an ordinary file.")
    draft = target.with_name(f".{target.name[:100]}.{uuid.uuid4().hex[:8]}.tmp")
    try:
        with draft.open("xb") as file:
            if target.exists():
                draft.chmod(stat.S_IMODE(target.stat().st_mode))
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except (OSError, pl.exceptions.ComputeError) as error:
        reason = getattr(error, "strerror", None) or error
        raise PriorwiseError(f"Cannot write {path}: {reason}. It is unchanged.") from None
    finally:
        draft.unlink(missing_ok=True)
    _sync_folder(target.parent)


def _sync_folder(folder: Path) -> None:
    """Make the swap itself outlast a power cut, where the system allows that."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _as_text(table: pl.DataFrame) -> pl.DataFrame:
    safe = [_inert(column) if column.dtype == pl.String else column for column in table]
    names = _inert(pl.Series(table.columns, dtype=pl.String))
    return pl.DataFrame(dict(zip(names, safe, strict=True)))


def _inert(text: pl.Series) -> pl.Series:
    risky = text.str.contains(_FORMULA) & ~text.str.contains(_NUMBER)
    return ("'" + text).zip_with(risky, text) if risky.any() else text
