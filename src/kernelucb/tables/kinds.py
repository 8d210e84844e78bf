"""Decide from its cells what a column holds."""

import re
import unicodedata
from collections.abc import Callable
from typing import Any, Literal, NamedTuple

import numpy as np

from kernelucb._checks import LARGEST
from kernelucb._types import Floats
from kernelucb.tables.dates import may_swap, read_dates
from kernelucb.tables.grid import StoredText
from kernelucb.tables.labels import whole_number
from kernelucb.tables.numerals import is_missing, is_number, without_unit
from kernelucb.tables.table import UNNAMED, Table
from kernelucb.text import counted, quoted

Kind = Literal["numeric", "date", "vector", "categorical", "text", "URL", "ignored"]

_MOSTLY = 0.8  # the share of a column's cells that must be numbers, or URLs
_SAMPLE = 2000  # how many cells are examined to decide a column's kind
_URL = re.compile(r"[a-z][a-z+]*://\S.*|([\w-]+\.)+[a-z]{2,}(:\d+)?([/?]\S*)?", re.IGNORECASE)
_LIST = re.compile(r"\[[-+\d\s.,eE]+\]")
_NEVER = 253_370_764_800.0  # the start of the year 9999, in seconds since 1970
_COUNTER_NAME = re.compile(
    rf"{UNNAMED} \d+|unnamed: \d+|index|row|(.*[ _])?id|#|no\.?", re.IGNORECASE
)


class Column(NamedTuple):
    """What a column holds. `missing` counts its gaps, and `remark` is shown to the user."""

    kind: Kind
    values: Any = None  # floats with NaN for numbers, dates and vectors, otherwise the cells
    missing: int = 0
    remark: str = ""


ROW_COUNTER = Column("ignored", remark="it only numbers the rows")


def read_column(table: Table, name: str) -> Column:
    """Read a column as numbers, dates, vectors, URLs, text or categories: the first that fits.

    A column that cannot tell rows apart in a useful way comes back as "ignored", with the reason.
    """
    cells = table.columns[name]
    present = [cell for cell in cells if not is_missing(cell)]
    if not present and len(set(cells)) < 2:
        return ignored("it has no values")
    if len(set(cells)) == 1:
        return ignored("it is the same in every row")
    distinct = list(dict.fromkeys(present))
    if holds_numbers(cells):
        return _numeric(table, name)
    if seconds := read_dates(distinct):
        return as_dates(cells, np.array([seconds.get(cell, np.nan) for cell in cells]))
    if (vectors := read_vectors(cells, distinct)) is not None:
        gaps = int(np.isnan(vectors[:, 0]).sum())
        return Column("vector", vectors, gaps, f"length {vectors.shape[1]}")
    if holds_urls(distinct):
        return as_words("URL", cells)
    return words_or_categories(cells)


def ignored(reason: str) -> Column:
    """Return a column that is not to be a feature. The reason follows the word "as" in a note."""
    return Column("ignored", remark=reason)


def as_words(kind: Kind, cells: list[str]) -> Column:
    """Return a column whose values stay text, in which only an empty cell is missing."""
    return Column(kind, cells, cells.count(""))


def as_dates(cells: list[str], seconds: Floats) -> Column:
    """Return a column of dates. A cell that is in doubt, or is no date, has NaN seconds."""
    gaps = np.isnan(seconds)
    odd = [cells[at] for at in np.flatnonzero(gaps) if not is_missing(cells[at])]
    remark = f"{len(odd)} of them not a date, such as {quoted(odd[0])}" if odd else ""
    if doubtful := list(filter(may_swap, odd)):
        remark = f"dates like {quoted(doubtful[0])} could be day first or month first"
        remark += "; write them as YYYY-MM-DD"
        if (~gaps).sum() < _MOSTLY * ((~gaps).sum() + len(doubtful)):
            return ignored(remark)
    # Databases write the year 9999 for "never". Left so far out, it would make all the rest alike.
    if len(ordinary := seconds[seconds < _NEVER]):
        seconds = np.minimum(seconds, ordinary.max() + max(np.ptp(ordinary), 86400))
    return Column("date", seconds, int(gaps.sum()), remark)


def category(cell: str) -> str:
    """Return a key for a cell that ignores its case, width, spacing or a final full stop."""
    key = " ".join(unicodedata.normalize("NFKC", cell).casefold().split()).rstrip(".")
    return whole_number(key) or cell


def holds_urls(cells: list[str]) -> bool:
    """Return whether most of the cells are web addresses."""
    return _mostly(cells, lambda cell: bool(_URL.fullmatch(cell[:2000])))


def holds_numbers(cells: list[str]) -> bool:
    """Return whether most values are numbers, and neither codes like 007 nor stored as text."""
    present = [cell for cell in without_unit(cells) if not is_missing(cell)]
    distinct = list(dict.fromkeys(present))
    is_text = 2 * sum(type(cell) is StoredText for cell in cells) > len(present)
    if is_text or any(re.fullmatch(r"0\d+", cell) for cell in distinct):
        return False
    return _mostly(present, is_number) and _mostly(distinct, is_number)


def _mostly(cells: list[str], test: Callable[[str], bool]) -> bool:
    """Return whether at least 80% of an evenly spaced sample of the cells pass the test."""
    sample = cells[:: 1 + len(cells) // _SAMPLE]
    return bool(sample) and sum(map(test, sample)) >= _MOSTLY * len(sample)


def _numeric(table: Table, name: str) -> Column:
    """Read a column of numbers, unless it has a single value or only counts the rows."""
    cells, values = table.columns[name], table.numbers(name, strict=False)
    gaps = np.isnan(values)
    known = values[~gaps]
    if len(np.unique(known)) < 2:  # e.g. a 1 in some rows, and the others left empty
        return as_words("categorical", cells) if gaps.any() else ignored("it has one value only")
    if name.startswith("__index_level_"):  # pandas' index, which may repeat after a concat
        return ROW_COUNTER
    if not gaps.any() and len(np.unique(known)) == len(known) and (known % 1 == 0).all():
        rising = len(known) > 3 and known[0] in (0, 1) and (np.diff(known) > 0).all()
        if _COUNTER_NAME.fullmatch(name) or (rising and known[-1] <= 1.1 * len(known)):
            return ROW_COUNTER
    non_numbers = [int(at) for at in np.flatnonzero(gaps) if not is_missing(cells[at])]
    remark = ""
    if non_numbers:
        first = f"{quoted(cells[non_numbers[0]])} in row {table.row_numbers[non_numbers[0]]}"
        remark = f"{len(non_numbers)} of them not a number, such as {first}"
    return Column("numeric", values, int(gaps.sum()), remark)


def read_vectors(cells: list[str], distinct: list[str]) -> Floats | None:
    """Read lists of numbers such as [0.1, 0.7], if all have one length.

    A gap is a row of NaN, and so is any of up to a fifth of the cells that holds something else.
    """
    if not _mostly(distinct, lambda cell: bool(_LIST.fullmatch(cell))):
        return None
    distinct = list(filter(_LIST.fullmatch, distinct))
    try:
        found = np.array([np.array(c[1:-1].replace(",", " ").split(), float) for c in distinct])
    except ValueError:
        return None
    if not found.size or abs(found).max() > LARGEST:
        return None
    rows = {cell: row for row, cell in enumerate(distinct)}
    return np.vstack([found, found[0] * np.nan])[[rows.get(cell, -1) for cell in cells]]


def words_or_categories(cells: list[str]) -> Column:
    """Read cells as text if they have several words each, and otherwise as categories.

    A few values that are often repeated need more words to count as text, since categories can have
    names such as "North America".
    """
    from kernelucb.tables.words import count_words  # so that suggest need not import regex

    filled = [cell for cell in cells if cell]
    distinct = list(dict.fromkeys(map(category, filled)))
    few = len(distinct) <= min(30, len(filled) / 2)
    words = np.mean([count_words(cell[:200]) for cell in distinct[:_SAMPLE]])
    if words >= (4 if few else 1.5):
        return as_words("text", cells)
    if len(distinct) == len(cells):
        return ignored("it is a different code or name in every row")
    return as_words("categorical", cells)._replace(remark=counted(len(distinct), "value"))
