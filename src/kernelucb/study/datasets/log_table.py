"""A user's log of past decisions with their propensities, and optionally the items' features."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from pydantic import Field

from kernelucb._types import Floats, Ints, State
from kernelucb.fitting.observations import Frame, first_rows
from kernelucb.study.datasets.kind import Size, median_rbf
from kernelucb.study.datasets.log_checks import (
    availability,
    first_places,
    impossible_propensities,
    note_on_repeats,
    own_columns,
    repeated_rows,
    stated_availability,
    time_order,
)
from kernelucb.study.datasets.user_tables import TableKind, arms_of, reward_unit
from kernelucb.study.environments import ReplayEnvironment
from kernelucb.study.game import Dataset
from kernelucb.study.settings import Location, Text
from kernelucb.tables.cells import unified
from kernelucb.tables.columns import (
    Column,
    Features,
    describe,
    excluded_columns,
    features_of,
    ignored,
    read_columns,
)
from kernelucb.tables.items import Item, item_features, items_of
from kernelucb.tables.table import Table, exported_column

_MOST_ACTIONS, _FOR_TUNING, _LEAST_MATCHES, _LEAST_ROWS = 200, 1 / 3, 10, 16
_NO_BOUND = "a log does not tell the best arm, so it has no regret"


class Log(NamedTuple):
    """The rows that are judged. `on_offer` has a mask over the actions for each of the periods."""

    table: Table
    ids: list[str]
    actions: Ints
    rewards: Floats
    propensities: Floats
    periods: Ints
    on_offer: Any


class LogTable(TableKind):
    """`id`, `reward`, `propensity` and `eligible` name columns. `items` describes the actions.

    Times and places are part of the context only if `use` names them. Without `replay`, no policy
    plays the log, and it is only evaluated offline.
    """

    id: Text
    reward: Text
    propensity: Text
    eligible: Text | None = None
    use: list[Text] = Field(default=[])
    items: Location | None = None
    items_id: Text | None = None
    replay: bool = True

    is_log = True
    played_as = ReplayEnvironment

    def size(self) -> Size:
        """About 30 arms × 30 logged rows are on offer for each match."""
        return Size(offered=1000, features=0, has_actions=True)

    def is_played(self) -> bool:
        return self.replay

    def inputs(self) -> list[Path]:
        return [Path(file) for file in (self.path, self.items) if file]

    def rows(self) -> Table:
        """The complete rows, without copies."""
        table = self.complete_rows([self.id], [self.reward, self.propensity])
        repeats = repeated_rows(table)
        if repeats:
            table.notes.append(note_on_repeats(table, repeats, "they are left out"))
            return table.take(np.setdiff1d(np.arange(len(table)), repeats))
        return table

    def log(self) -> Log:
        table = first_places(self.rows())
        ids, actions = arms_of(table, self.id, _MOST_ACTIONS)
        rewards = reward_unit(table, self.reward)[0]
        propensities = self._propensities(table)
        eligible = self._eligible_column(table)
        if eligible:
            offers = stated_availability(table, eligible, ids, actions)
        else:
            offers = availability(table, ids, actions, propensities, rewards)
        offered = offers["on_offer"].sum(axis=1)[offers["periods"]]
        table.notes.extend(impossible_propensities(table, propensities, offered))
        # For a true log, 1/propensity averages the number of actions that could have been picked.
        possible = float(np.mean(1 / propensities))
        if not 0.5 < possible / offered.mean() < 2:
            table.notes.append(
                f"WARNING: the propensities imply about {possible:.1f} actions a round, but "
                f"{self.id} has {offered.mean():.3g}; they are impossible, or some actions could "
                "not be picked, and either biases the estimates"
            )
        return Log(table, ids, actions, rewards, propensities, **offers)

    def make(self, rng: np.random.Generator) -> Dataset:
        table, ids, actions, rewards, propensities, periods, on_offer = self.log()
        if self.replay and not replayable(propensities):
            raise ValueError(
                f"{table.path.name} is too thin for replay, with {len(table):,} rows and a least "
                f"propensity of {propensities.min():.2g}; set replay: false, for offline.csv alone"
            )
        items = self._item_features(ids)
        features = features_of(self.context_columns(table), len(table))
        distinct, context_rows = np.unique(first_rows(features.frame), return_inverse=True)
        data: State = {
            "contexts": features.matrix[distinct] if len(distinct) > 1 else np.zeros((1, 1)),
            "context_frame": features.frame[distinct].as_list(),
            "context_rows": context_rows,
            "names": ids,
            "actions": actions,
            "time_order": time_order(table, actions, propensities, rewards),
            "periods": periods,
            "on_offer": on_offer,
            "rewards": rewards,
            "unit": reward_unit(table, self.reward)[1],
            "propensities": propensities,
            "for_tuning": rng.permutation(len(table)) < _FOR_TUNING * len(table),
            "items": items.matrix if self.items else None,
            "item_frame": items.frame.as_list(),
            "item_kernel": median_rbf(items.matrix if self.items else np.ones((1, 1)), rng),
        }
        kernel = median_rbf(data["contexts"], rng)
        notes = table.notes + features.notes
        about = f"{table.path.name}: {len(table):,} logged rounds over {len(ids)} actions"
        return Dataset(kernel, len(ids), data, about, no_bound=_NO_BOUND, notes=notes + items.notes)

    def context_columns(self, table: Table) -> dict[str, Column]:
        """The context's columns. A name in `ignore` may be in the file of items alone."""
        items = self.read(self.items, [self.items_id or self.id]) if self.items else table
        ignore = [name for name in self.ignore if table.like(name) or not items.like(name)]
        asked = set(map(table.find, self.use))
        own = {name: column for name, column in own_columns(table).items() if name not in asked}
        eligible = self._eligible_column(table)
        if eligible:
            own[eligible] = ignored("it lists the eligible actions")
        columns = read_columns(table, [self.id, self.reward, self.propensity], ignore)
        return columns | {name: why for name, why in own.items() if columns[name].kind != "ignored"}

    def _eligible_column(self, table: Table) -> str | None:
        if self.eligible:
            return table.find(self.eligible)
        exported = exported_column(table, "eligible")
        return exported if exported and any(table.columns[exported]) else None

    def _propensities(self, table: Table) -> Floats:
        propensities = table.numbers(self.propensity)
        wrong = (propensities <= 0) | (propensities > 1)
        if wrong.any():
            row = int(wrong.argmax())
            raise ValueError(
                f"{table.where(row)}: {self.propensity} is {propensities[row]:g}; it must be the "
                "chance, above 0 and at most 1, with which the logged action was picked"
            )
        if propensities.min() == 1:
            problem = "every propensity is 1, so the log says nothing of any other choice"
            raise ValueError(f"{table.path.name}: {problem}; log decisions that are partly random")
        if len(table) < _LEAST_ROWS:
            raise ValueError(
                f"{table.path.name} is too thin to rank policies: it has {len(table)} rows, and "
                "would need some hundreds at least"
            )
        return propensities

    def catalogue(self, ids: list[str]) -> tuple[list[Item], list[str]]:
        """The logged actions as items, and notes on the file that describes them."""
        if self.items is None:
            return [Item(name, "", {}) for name in ids], []
        id = self.items_id or self.id
        table = self.read(self.items, [id])
        names = unified([*ids, *table.text(id)], id, table.notes)[len(ids) :]
        absent = [name for name in ids if name not in names]
        if absent:
            raise ValueError(f"{table.path.name} has no row for the {id} {absent[0]!r}; add one")
        table.columns[table.find(id)] = names
        rows = table.take(np.isin(names, ids))
        unused = excluded_columns(rows, [id], list(filter(table.like, self.ignore)))
        items, notes = items_of(rows, id, list(unused), set())
        return sorted(items, key=lambda item: ids.index(item.id)), notes + describe(unused)

    def _item_features(self, ids: list[str]) -> Features:
        if self.items is None:
            return Features(Frame.empty(len(ids)), [])
        items, notes = self.catalogue(ids)
        path = Path(self.items)
        features = item_features([item.fields for item in items]).required(path)
        return Features(features.frame, [f"{path.name}, {n}" for n in notes + features.notes])


def replayable(propensities: Floats) -> bool:
    """Whether enough of a log's rounds would match, in replay."""
    return bool((1 - _FOR_TUNING) * len(propensities) * propensities.min() >= _LEAST_MATCHES)
