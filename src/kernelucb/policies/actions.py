"""The actions of a `KernelBandit`: their names, and the features of those that have any."""

from collections.abc import Mapping, Sized
from typing import Any

import numpy as np
from scipy import sparse

from kernelucb._records import (
    NAME,
    Schema,
    category_code,
    checked_name,
    is_table,
    records_of,
    widened,
)
from kernelucb._types import Floats, Frozen, Ints, State
from kernelucb.ridge.base import with_room


class Actions:
    """Actions are only ever added, so an index stands for the same one for good."""

    def __init__(self) -> None:
        self.names: list[Any] = []
        self._indices: dict[Any, int] = {}
        self._features: Floats = np.zeros((0, 0))
        self._seen: set[bytes] = set()

    def __len__(self) -> int:
        return len(self.names)

    @property
    def features(self) -> Floats:
        """A row for each action, in the columns of the schema."""
        return self._features[: len(self)]

    def read(self, actions: Any, schema: Schema) -> tuple[list[Any], Floats, Schema]:
        """The names and the features of new actions, and the schema with any new columns."""
        names, records = names_and_records(actions)
        names, taken = [checked_name(name, "an action's name") for name in names], set()
        for name in names:
            if name in taken or name in self._indices:
                raise ValueError(f"actions: the name {name!r} is taken; each action needs its own")
            taken.add(name)
        if not self.names and any(map(_has_features, records)):
            schema = Schema([NAME])
        features, wider = schema.read(records, "action", lambda at: f"actions[{names[at]!r}]")
        if wider is not schema and schema.columns[:1] != (NAME,):
            advice = "give names only, or make a new bandit whose first actions have features"
            raise ValueError(f"actions has features, but this bandit's actions have none; {advice}")
        return names, features if schema.columns[:1] == (NAME,) else features[:, :0], wider

    def add(self, names: list[Any], features: Floats) -> None:
        width, first = max(features.shape[1], self._features.shape[1]), len(self)
        self._features = with_room(widened(self._features, width), first + len(names))
        self._features[first : first + len(names)] = widened(features, width)
        for at, name in enumerate(names, first):
            self._indices[name] = at
            if width:
                row = self._features[at]
                filled = np.flatnonzero(~np.isnan(row[1:]))
                key = filled.tobytes() + row[1:][filled].tobytes()
                row[0] = category_code(repr(name)) if key in self._seen else np.nan
                self._seen.add(key)
        self.names += names

    def indices(self, names: Any, argument: str) -> Ints:
        if isinstance(names, str) or not np.iterable(names):
            raise ValueError(f"{argument} must be a list of the actions' names, got {names!r}")
        indices = []
        for name in names.to_pylist() if hasattr(names, "to_pylist") else names:
            try:
                indices.append(index := self._indices[name])
            except (KeyError, TypeError):
                advice = "add it with add_actions first"
                raise ValueError(f"{argument} has the unknown action {name!r}; {advice}") from None
            if isinstance(name, bool | np.bool_) and not isinstance(self.names[index], bool):
                raise ValueError(f"{argument} must hold the actions' names, not a mask of booleans")
        return np.array(indices, int)

    def state(self) -> State:
        """Rows of the buffer are written once, so the state can share them."""
        return Frozen(names=tuple(self.names), features=self.features)


def _has_features(record: Any) -> bool:
    return sparse.issparse(record) or (isinstance(record, Sized) and len(record) > 0)


def names_and_records(actions: Any) -> tuple[list[Any], list[Any]]:
    if hasattr(actions, "itertuples"):
        return list(actions.index), records_of(actions, "actions")
    if isinstance(actions, Mapping):
        return list(actions), list(actions.values())
    is_named_series = hasattr(actions, "iloc") and actions.index.dtype.kind not in "iu"
    is_list = np.iterable(actions) and not isinstance(actions, str | bytes)
    if is_named_series or is_table(actions) or not is_list:
        forms = "a list of names, a mapping from names to features, or a pandas DataFrame"
        raise ValueError(f"actions must be {forms}; got a {type(actions).__name__}")
    names = sorted(actions, key=repr) if isinstance(actions, set | frozenset) else list(actions)
    return names, [None] * len(names)
