"""What the kinds of dataset that read a user's table have in common."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import Field

from kernelucb._types import Floats, Ints
from kernelucb.study.datasets._kind import DatasetKind
from kernelucb.study.settings import Location, Text
from kernelucb.tables.cells import unified
from kernelucb.tables.table import Table, read_table
from kernelucb.text import listed

NO_BOUND = "nothing is known about the RKHS norm of this data's mean reward"


class TableKind(DatasetKind):
    """A dataset that is read from a user's table. docs/compare.md explains the settings."""

    path: Location
    ignore: list[Text] = Field(default=[])
    sheet: Text | None = None
    decimal: Literal[".", ","] | None = None
    encoding: Text | None = None
    no_header: bool = False

    def inputs(self) -> list[Path]:
        return [Path(self.path)]

    def read(self, path: str, required: Sequence[str], **layout: Any) -> Table:
        return read_table(path, required, decimal=self.decimal, encoding=self.encoding, **layout)

    def complete_rows(self, text: Sequence[str], numbers: Sequence[str]) -> Table:
        """The rows that have all these columns filled in. The others are counted in the notes."""
        table = self.read(self.path, [*text, *numbers], sheet=self.sheet, no_header=self.no_header)
        named = [table.find(name) for name in (*text, *numbers)]
        if len(set(named)) < len(named):
            raise ValueError(f"{table.path.name}: one column cannot have two roles; got {named}")
        filled = {name: np.array(table.text(name)) != "" for name in text}
        filled |= {name: ~np.isnan(table.numbers(name)) for name in numbers}
        for name, found in filled.items():
            if not found.all():
                left_out = f"{int((~found).sum())} of the rows left out for having no {name}"
                table.notes.append(f"{left_out}, first {table.where(int(found.argmin()))}")
        kept = np.all(list(filled.values()), axis=0)
        if not kept.any():
            raise ValueError(f"{table.path.name} has no row with all of {listed(named)} filled in")
        return table.take(kept)


def arms_of(table: Table, column: str, most: int) -> tuple[list[str], Ints]:
    """The column's distinct values in order of appearance, and each row's place among them."""
    index, cells = dict[str, int](), unified(table.text(column), table.find(column), table.notes)
    codes = np.array([index.setdefault(cell, len(index)) for cell in cells])
    if not 2 <= len(index) <= most:
        raise ValueError(
            f"{table.path.name}: each value of {table.find(column)} is an arm, so it needs from 2 "
            f"to {most:,} different ones, and has {len(index):,}; check that it is the right column"
        )
    return list(index), codes


def reward_unit(table: Table, column: str) -> tuple[Floats, list[float]]:
    """The rewards, and the offset and scale that bring all but their outliers into [0, 1]."""
    rewards = table.numbers(column)
    if abs(rewards).max() > 1e100:
        raise ValueError(f"{table.where(int(abs(rewards).argmax()))}: {column} is beyond 1e100")
    for tail in (0.01, 0.0):
        low, high = np.quantile(rewards, [tail, 1 - tail], method="nearest").tolist()
        if low < high:
            return rewards, [low, high - low]
    raise ValueError(f"{table.path.name}: {column} is always {low:g}, so there is nothing to learn")
