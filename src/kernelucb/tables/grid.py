"""Rows of cells as a file holds them, and the limits past which a file is refused."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, time, timedelta
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

LIMITS = {
    "bytes": 250_000_000,
    "bytes when unpacked": 500_000_000,
    "times its size when unpacked": 200,  # real sheets shrink about tenfold
    "rows": 2_000_000,
    "columns": 10_000,
    "cells": 25_000_000,
    "characters in a cell": 1_000_000,
    "bytes of OPML": 50_000_000,
    "items": 100_000,
}
LOOK_AHEAD = 100  # rows searched for the header
_SPACES = "".join(filter(str.isspace, map(chr, range(0x3001)))) + "\u200b"


class TooLarge(ValueError):
    """A file, or one of its sheets, is over a limit."""


def check_size(path: Path, amount: int, unit: str, advice: str = "use a part of it") -> None:
    """Raise if `amount` is over the limit for `unit`, which is a key of `LIMITS`."""
    if amount > LIMITS[unit]:
        limit = f"more than {LIMITS[unit]:,} {unit}, which is the limit"
        raise TooLarge(f"{path.name}: {limit}; {advice}")


def check_shape(path: Path, rows: int, columns: int) -> None:
    """Raise if a table has too many rows, columns or cells."""
    check_size(path, rows, "rows")
    check_size(path, columns, "columns")
    check_size(path, rows * columns, "cells")


def check_unpacked(path: Path, size: int) -> None:
    """Raise if a compressed file unpacks to this many bytes, and that is too many."""
    check_size(path, size, "bytes when unpacked")
    ratio = size // path.stat().st_size if size > 10_000_000 else 0
    check_size(path, ratio, "times its size when unpacked", "save it as plain CSV")


class StoredNumber(str):
    """A cell that the file holds as a number, so that its decimal point is not in doubt."""

    __slots__ = ()


class StoredText(str):
    """A cell that the file holds as text, whatever it looks like."""

    __slots__ = ()


class Row(NamedTuple):
    """A row of a text file or a sheet."""

    number: int  # as a spreadsheet shows it
    cells: list[str]


class Merge(NamedTuple):
    """A range of merged cells, ends included: rows by their numbers, and columns from 0."""

    top: int
    bottom: int
    left: int
    right: int


@dataclass
class Grid:
    """All the rows of a text file or a sheet, and notes on how they were read."""

    rows: list[Row]
    notes: list[str] = field(default_factory=list)
    separator: str | None = None
    sheet: str | None = None  # named only if the workbook has several
    merges: list[Merge] = field(default_factory=list)


def tidy(text: str) -> str:
    """Strip surrounding spaces, and give each accented letter one spelling (Unicode NFC)."""
    return unicodedata.normalize("NFC", text.strip(_SPACES))


def drop_empty_end(cells: list[str]) -> None:
    """Remove the empty cells after a row's last value."""
    while cells and not cells[-1]:
        cells.pop()


def as_cell(value: object) -> str:
    """Return a value from a workbook, a Parquet file or a program as a CSV file would spell it."""
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, timedelta):
        value = value.total_seconds()
    if isinstance(value, int | float | Decimal):
        return StoredNumber(str(value).removesuffix(".0")) if value == value else ""
    if isinstance(value, datetime) and value.time() == time() and value.tzinfo is None:
        return str(value.date())
    return tidy(value.decode(errors="replace") if isinstance(value, bytes) else str(value))


def name_key(name: str) -> str:
    """Return a key shared by names that differ only in case, spaces, hyphens or underscores."""
    return re.sub(r"[\s_-]+", "", unicodedata.normalize("NFKC", name).casefold())


def has_names(cells: Iterable[str], required: Sequence[str]) -> bool:
    """Return whether every required column name is among the cells."""
    return {name_key(name) for name in required} <= {name_key(cell) for cell in cells}
