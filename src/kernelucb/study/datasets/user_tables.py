"""A user's table as a dataset: labelled rows, or items with observed rewards."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from kernelucb._types import Floats, Ints
from kernelucb.fitting.observations import Frame
from kernelucb.study.datasets.kind import DatasetKind, Size, median_rbf
from kernelucb.study.datasets.log_checks import note_on_repeats, repeated_rows
from kernelucb.study.environments import LabelledEnvironment, observed_pool
from kernelucb.study.game import Dataset
from kernelucb.study.settings import NUMBER, Location, Text
from kernelucb.tables.cells import unified
from kernelucb.tables.columns import describe, excluded_columns, featurise, ignored
from kernelucb.tables.items import Item, item_features, items_of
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
    index: dict[str, int] = {}
    cells = unified(table.text(column), table.find(column), table.notes)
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


_MOST_CLASSES = 200


class LabelledTable(TableKind):
    """`label` names the column of classes. The other columns are the context."""

    label: Text

    played_as = LabelledEnvironment

    def size(self) -> Size:
        return Size(has_actions=True)

    def make(self, rng: np.random.Generator) -> Dataset:
        table = self.complete_rows([self.label], [])
        classes, labels = arms_of(table, self.label, _MOST_CLASSES)
        features = featurise(table, [self.label], self.ignore)
        repeats = repeated_rows(table)
        if repeats:
            outcome = "a policy gets those right by memory, so the results flatter it"
            table.notes.append(note_on_repeats(table, repeats, outcome))
        kernel = median_rbf(features.matrix, rng)
        notes = table.notes + features.notes
        data = {
            "contexts": features.matrix,
            "labels": labels,
            "names": classes,
            "context_frame": features.frame.as_list(),
            "item_frame": Frame.empty(len(classes)).as_list(),
        }
        about = f"{table.path.name}: {len(table):,} rows in {len(classes)} classes"
        return Dataset(kernel, len(classes), data, about, no_bound=NO_BOUND, notes=notes)


_MOST_ITEMS, _ALL_ON_OFFER, _SOME_ON_OFFER = 100_000, 4000, 20


class ItemTable(TableKind):
    """`id` and `reward` name columns. `offered` is how many items are on offer in a round.

    `most_items` promises that there are no more, which lowers the estimate of a long run's memory.
    """

    id: Text
    reward: Text
    offered: Annotated[int, Field(ge=2, le=_ALL_ON_OFFER), NUMBER] | None = None
    most_items: Annotated[int, Field(ge=2, le=_MOST_ITEMS), NUMBER] | None = None

    def size(self) -> Size:
        return Size(self.offered or _SOME_ON_OFFER, self.most_items, features=1, has_actions=True)

    def make(self, rng: np.random.Generator) -> Dataset:
        table = self.complete_rows([self.id], [self.reward])
        ids, arms = arms_of(table, self.id, self.most_items or _MOST_ITEMS)
        rewards, unit = reward_unit(table, self.reward)
        items, notes, places = self.catalogue()
        features = item_features([item.fields for item in items])
        features = replace(features, notes=notes + features.notes).required(table.path)
        rated = places[np.unique(arms, return_index=True)[1]]
        contexts = features.matrix[rated]
        usual = len(ids) if len(ids) <= _ALL_ON_OFFER else _SOME_ON_OFFER
        offered = min(len(ids), self.offered or usual)
        kernel = median_rbf(contexts, rng)
        notes = table.notes + features.notes
        data = observed_pool(contexts, arms, rewards) | {"unit": unit, "names": ids}
        data["context_frame"] = Frame.empty(1).as_list()
        data["item_frame"] = features.frame[rated].as_list()
        about = f"{table.path.name}: {len(ids):,} items with {len(table):,} rewards"
        about += f", {offered:,} on offer a round"
        return Dataset(kernel, offered, data, about, no_bound=NO_BOUND, notes=notes)

    def catalogue(self) -> tuple[list[Item], list[str], Ints]:
        """All items, rated or not; notes on columns; and each reward's place among the items."""
        table = self.complete_rows([self.id], [])
        arms = arms_of(table, self.id, _MOST_ITEMS)[1]
        unused = excluded_columns(table, [self.id, self.reward], self.ignore)
        # A column that varies within an item is about one observation, and may reveal its reward.
        varying = (name for name in table.by_item(arms.tolist())[1] if name not in unused)
        unused |= dict.fromkeys(varying, ignored("it varies between the rows of one item"))
        items = items_of(table, self.id, list(unused), set())[0]
        return items, describe(unused), arms[~np.isnan(table.numbers(self.reward))]
