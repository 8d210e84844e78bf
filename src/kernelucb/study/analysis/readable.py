"""A table as a reader wants it: headers in words, few digits, and each interval in one cell."""

import math
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from kernelucb.study.analysis.comparisons import GROUP_TITLES
from kernelucb.study.analysis.statistics import Interval
from kernelucb.study.analysis.style import kind_label
from kernelucb.study.analysis.wording import (
    dataset_title,
    header,
    interval,
    number,
    rounded_to,
    split_label,
)

_POLICIES, _DATASETS = ("policy", "reference", "lower_regret"), ("dataset", "worst_dataset")
# These columns have our own sentences, which may hold formulas.
_PROSE = ("statement", "evidence", "data", "part", "amendment")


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


def with_titles(table: pd.DataFrame, titles: Mapping[str, str]) -> pd.DataFrame:
    """The table with these titles in place of the datasets' names."""
    return table.replace(dict.fromkeys(_DATASETS, titles)) if titles else table


def readable(table: pd.DataFrame, labels: Mapping[str, str] | None = None) -> list[ShownColumn]:
    """`labels` gives the policies' names in words. Without it, they are taken for kinds."""
    columns = []
    for name in table:
        stem, _, part = name.rpartition("_")
        ends = [f"{stem}_{end}" for end in Interval._fields]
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


class Pivot(NamedTuple):
    """How to print one value of a long table with a row for each policy, and what it means."""

    value: str
    meaning: str
    best: Literal["least", "most"] | None = "least"
    by: tuple[str, ...] = ("dataset",)  # each of their combinations is a column
    decimals: int = 0  # at least


REGRETS = Pivot("pseudo_regret", "Mean pseudo-regret at the horizon")
REWARDS = Pivot("reward", "Mean reward in a matched round", "most")


def policies_by_datasets(
    table: pd.DataFrame, pivot: Pivot, labels: Mapping[str, str]
) -> list[ShownColumn]:
    """Policies whose settings have the same origin stand together, under a heading."""
    table = table.dropna(subset=f"{pivot.value}_mean")
    parts = {policy: split_label(labels.get(policy, policy)) for policy in table["policy"]}
    origins = list(dict.fromkeys(origin for _, origin in parts.values()))
    policies = sorted(parts, key=lambda policy: origins.index(parts[policy][1]))
    columns = [ShownColumn("Policy", [parts[p][0] for p in policies], False, has_maths=True)]
    if any(origins):
        headings = [parts[policy][1].capitalize() or "Nothing to tune" for policy in policies]
        columns.insert(0, ShownColumn("Settings", headings, False, is_heading=True))
    for keys, rows in table.groupby(list(pivot.by), sort=False):
        own = rows.drop_duplicates("policy").set_index("policy").reindex(policies)
        title = ", ".join(map(_title, pivot.by, keys))
        columns.append(means_column(title, own, pivot.value, pivot.best, pivot.decimals))
    return columns


def _title(column: str, key: Any) -> str:
    if column == "horizon":
        return f"T={key:,}"
    return dataset_title(key) if column == "dataset" else str(key)


def means_column(
    header: str, rows: pd.DataFrame, value: str, best: str | None = "least", decimals: int = 0
) -> ShownColumn:
    """Means ± half their intervals. The best mean's interval decides the decimals.

    A cell whose interval would then read as 0 gets more. Intervals that are not symmetric are given
    by their ends. At least one of the rows must have a mean.
    """
    mean, low, high = np.array(Interval.of(rows, value), float)
    known = ~np.isnan(mean)
    half = high - mean
    top = np.nanargmax(mean) if best == "most" else np.nanargmin(mean)
    bold = tuple(np.flatnonzero(mean == mean[top]).tolist()) if best and known.sum() > 1 else ()
    if not np.allclose((mean - low)[known], half[known], rtol=1e-3):
        return ShownColumn(header, list(map(interval, mean, low, high)), True, bold=bold)
    decimals = max(decimals, _decimals(half[top] or half[known].max()))
    cells = [_mean_cell(*each, decimals) for each in zip(mean, half, strict=True)]
    return ShownColumn(header, cells, True, bold=bold)


def _mean_cell(mean: float, margin: float, decimals: int) -> str:
    if np.isnan(mean):
        return ""
    if round(margin, decimals) == 0:
        decimals = max(decimals, _decimals(margin))
    return f"{rounded_to(mean, decimals)} ± {rounded_to(margin, decimals)}"


def _decimals(margin: float) -> int:
    """As many as show its first digit. One of 0, or of a rounding error, needs none."""
    return max(0, -math.floor(np.log10(margin))) if margin > 1e-9 else 0
