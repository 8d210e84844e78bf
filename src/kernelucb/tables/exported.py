"""The CSV of `Recommender.export`, from which every name and value is read back as it was.

Text that has a digit is in quotes, and a number never is. So "5" stays text. A spreadsheet
that saves the file again drops those quotes, and such cells are then read like any table's.
"""

import re
from collections.abc import Iterable
from typing import Any

from kernelucb.tables.grid import Grid, Row, StoredNumber, StoredText, as_cell, tidy
from kernelucb.text import FORMULA

# Its columns before the context's, and after them.
FIRST = "decision_id", "action", "reward", "propensity"
LAST = "time", "request", "place", "eligible"
OF_DECISION = " (decision)"  # added to one of the last if a context's column has its name
TEXT_COLUMNS = b"text_columns"  # in Parquet's metadata: the context's columns that hold only text

_START = ",".join(FIRST).encode()
_CELL = re.compile(r'(?:"((?:[^"]++|"")*+)"|([^",\r\n]*+))(,|\r?\n|\Z)')
_TO_GUARD = re.compile(f"{FORMULA}|'*\\[[-+\\d\\s.,eE]+\\]$")  # text that looks like a vector too
_NUMBER = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?(e[-+]\d+)?")


def line_of(values: Iterable[Any]) -> str:
    """One row. Only `StoredText` is quoted without need."""
    return ",".join(map(_written, values)) + "\n"


def read_export(data: bytes) -> Grid | None:
    """The rows, or None unless this is an export in the form that we write."""
    if not data.startswith(_START):
        return None
    try:
        text = data.decode()
    except UnicodeDecodeError:
        return None
    rows, cells, place = list[Row](), list[str](), 0
    while place < len(text) or cells:
        if not (found := _CELL.match(text, place)):
            return None
        cells.append(_read(found[1], found[2]))
        if found[3] != ",":
            rows.append(Row(len(rows) + 1, cells))
            cells = []
        place = found.end()
    return Grid(rows, separator=",")


def unguarded(cell: str) -> str:
    """Without the apostrophe that marks text which looks like a formula or a vector."""
    return type(cell)(cell[1:]) if cell[:1] == "'" and _TO_GUARD.match(cell, 1) else cell


def _written(value: Any) -> str:
    if isinstance(value, float) and value == value:
        return repr(value)
    text = value if isinstance(value, str) else as_cell(value)
    guarded = f"'{text}" if isinstance(value, str) and _TO_GUARD.match(text) else text
    if (
        (text and isinstance(value, StoredText))
        or re.search(r'[",\r\n]', text)
        or text != tidy(text)
    ):
        return '"' + guarded.replace('"', '""') + '"'
    return guarded


def _read(quoted: str | None, plain: str) -> str:
    if quoted is None:
        return StoredNumber(plain) if _NUMBER.fullmatch(plain) else tidy(plain)
    is_vector = quoted[:1] == "[" and _TO_GUARD.match(quoted)
    return quoted if is_vector else StoredText(quoted.replace('""', '"'))
