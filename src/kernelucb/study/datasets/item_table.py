"""A user's table of items with observed rewards: each item is an arm, and a pull draws one."""

from dataclasses import replace
from typing import Annotated

import numpy as np
from pydantic import Field

from kernelucb.fitting.observations import Frame
from kernelucb.study.datasets._kind import Size
from kernelucb.study.datasets._scales import median_rbf
from kernelucb.study.datasets._user_tables import NO_BOUND, TableKind, arms_of, reward_unit
from kernelucb.study.environments.base import Dataset
from kernelucb.study.environments.pool import observed_pool
from kernelucb.study.settings import NUMBER, Text
from kernelucb.tables.columns import describe, excluded_columns, ignored
from kernelucb.tables.items import Item, item_features, items_of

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
        first_rows = np.array(table.row_numbers)[np.unique(arms, return_index=True)[1]]
        rated = [places[row] for row in first_rows.tolist()]
        contexts = features.matrix[rated]
        usual = len(ids) if len(ids) <= _ALL_ON_OFFER else _SOME_ON_OFFER
        offered = min(len(ids), self.offered or usual)
        kernel, notes = median_rbf(contexts, rng), table.notes + features.notes
        data = observed_pool(contexts, arms, rewards) | {"unit": unit, "names": ids}
        data["context_frame"] = Frame.empty(1).as_list()
        data["item_frame"] = features.frame[rated].as_list()
        about = f"{table.path.name}: {len(ids):,} items with {len(table):,} rewards"
        about += f", {offered:,} on offer a round"
        return Dataset(kernel, offered, data, about, no_bound=NO_BOUND, notes=notes)

    def catalogue(self) -> tuple[list[Item], list[str], dict[int, int]]:
        """All items, rated or not; notes on columns; and each row's place among the items."""
        table = self.complete_rows([self.id], [])
        arms = arms_of(table, self.id, _MOST_ITEMS)[1].tolist()
        unused = excluded_columns(table, [self.id, self.reward], self.ignore)
        # A column that varies within an item is about one observation, and may reveal its reward.
        varying = (name for name in table.by_item(arms)[1] if name not in unused)
        unused |= dict.fromkeys(varying, ignored("it varies between the rows of one item"))
        items = items_of(table, self.id, list(unused), set())[0]
        return items, describe(unused), dict(zip(table.row_numbers, arms, strict=True))
