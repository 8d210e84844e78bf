"""Tables for readers, as CSV, Markdown and LaTeX. Text stays text in all three."""

import math
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from kernelucb._files import write_text
from kernelucb.study.analysis.across import Across, policies_by_datasets
from kernelucb.study.analysis.latex import ONE_OF_TWO_COLUMNS, to_latex
from kernelucb.study.analysis.readable import readable
from kernelucb.tables.writing import to_csv


def write_table(
    table: pd.DataFrame,
    paths: Iterable[Path],
    labels: Mapping[str, str] | None = None,
    across: Across | None = None,
    width: float = ONE_OF_TWO_COLUMNS,
    printed: str | None = None,
) -> None:
    """Write to each path in the format of its suffix.

    In LaTeX, policies go by their `labels`, and the table fits `width` points. With `across` it has
    one value alone, by policy and dataset; and with `printed`, only the columns that match it.
    """
    for path in paths:
        if path.suffix != ".tex":
            write_text(path, {".csv": to_csv, ".md": to_markdown}[path.suffix](table))
        elif across and table[f"{across.value}_mean"].notna().any():
            columns = policies_by_datasets(table, across, labels or {})
            bold = f" The {across.best} of each column is bold." if across.best else ""
            write_text(
                path, to_latex(columns, width, f"{across.meaning}, with its 95% interval.{bold}")
            )
        else:
            write_text(path, to_latex(readable(table.filter(regex=printed or "."), labels), width))


def to_markdown(table: pd.DataFrame) -> str:
    """The columns are those of the CSV file."""
    special = r"[\\`*\[\]<>|&$~]|(?<![^\W_])_|_(?![^\W_])"
    values = [table.columns, *table.itertuples(False)]
    rows = [[re.sub(special, r"\\\g<0>", _cell(value)) for value in row] for row in values]
    rows.insert(1, ["---:" if dtype.kind in "iuf" else "---" for dtype in table.dtypes])
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def _cell(value: Any) -> str:
    """A value on one line, rounded for reading. A missing one is empty."""
    if isinstance(value, int) and abs(value) >= 1e7:
        value = float(value)
    if not isinstance(value, float):
        return " ".join(str(value).split())
    if math.isnan(value):
        return ""
    return f"{value:.0f}" if 1e3 <= abs(value) < 1e7 else f"{value:.4g}"
