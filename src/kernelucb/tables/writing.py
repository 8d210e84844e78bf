"""Write a table as CSV in which text stays text."""

import re
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import pandas as pd

from kernelucb._files import write_text
from kernelucb.text import FORMULA


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Write the table as `to_csv` gives it, whole or not at all."""
    write_text(path, to_csv(table))


def to_csv(table: pd.DataFrame) -> str:
    """The table as CSV, with an apostrophe before text that a spreadsheet would run."""
    start = f"^(?={FORMULA})"
    safe = replaced(table, start, "'").rename(columns=lambda name: re.sub(start, "'", str(name)))
    # The writer quotes a cell only for the characters of its own line ends, so both must be there.
    rows: list[str] = []
    safe.to_csv(SimpleNamespace(write=rows.append), index=False, lineterminator="\r\n")
    return "".join(row.removesuffix("\r\n") + "\n" for row in rows)


def replaced(table: pd.DataFrame, pattern: str, new: str) -> pd.DataFrame:
    """The table with `new` for each match of the pattern in its text."""

    def cell(value: Any) -> Any:
        return re.sub(pattern, new, value) if isinstance(value, str) else value

    text = table.select_dtypes(exclude=["number", "bool"]) if len(table) else ()
    return table.assign(**{column: table[column].map(cell) for column in text})
