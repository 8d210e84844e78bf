"""A table as a reader wants it: headers in words, few digits, and each interval in one cell."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import pandas as pd

from kernelucb.study.analysis.names import dataset_title, header
from kernelucb.study.analysis.notation import interval, number
from kernelucb.study.analysis.ranking import GROUP_TITLES
from kernelucb.study.analysis.style import kind_label

_POLICIES, _DATASETS = ("policy", "reference", "lower_regret"), ("dataset", "worst_dataset")
_PROSE = (
    "statement",
    "evidence",
    "data",
    "part",
    "amendment",
)  # our own sentences, which may hold formulas


class ShownColumn(NamedTuple):
    header: str
    cells: list[str]
    numeric: bool
    prose: bool = False
    has_maths: bool = False  # between dollar signs, as in a policy's label
    bold: tuple[int, ...] = ()  # rows
    is_heading: bool = False  # its cells name groups of rows


def labels_in(table: str, labels: dict[str, str]) -> dict[str, str] | None:
    """A config's labels, unless that table's policies are not the config's, whatever their names.

    >>> labels_in("offline", {"kernel_ucb": "KernelUCB, tuned"}) is None
    True
    """
    return None if table.startswith(("claim_", "bound", "offline")) else labels


def readable(table: pd.DataFrame, labels: Mapping[str, str] | None = None) -> list[ShownColumn]:
    """`labels` gives the policies' names in words. Without it, they are taken for kinds."""
    columns = []
    for name in table:
        stem, _, part = name.rpartition("_")
        ends = [f"{stem}_{end}" for end in ("mean", "low", "high")]
        if set(ends) <= set(table) and name in ends:
            if part == "mean":
                cells = [interval(*row) for row in table[ends].itertuples(False)]
                columns.append(ShownColumn(f"{header(stem)} [95%]", cells, True))
            continue
        cells = list(map(_cell, table[name]))
        if name in _POLICIES:
            cells = [labels.get(c, c) if labels else kind_label(c) for c in cells]
        elif name in _DATASETS:
            cells = list(map(dataset_title, cells))
        elif name == "group":
            cells = [GROUP_TITLES.get(cell, cell) for cell in cells]
        is_numeric = table[name].dtype.kind in "iuf"
        columns.append(
            ShownColumn(header(name), cells, is_numeric, name in _PROSE, name in _POLICIES)
        )
    return columns


def _cell(value: Any) -> str:
    """A value on one line. Counts are exact, and a missing value is empty."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if not isinstance(value, int | float):
        return "" if value is None else " ".join(str(value).split())
    if math.isnan(value):
        return ""
    return number(value, 5 if abs(value) < 1e5 and value % 1 == 0 else 3)
