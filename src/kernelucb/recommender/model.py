"""The learner of a state's rewards: its settings, its training rows, and its copy in the file."""

import io
import math
import sqlite3
import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from datetime import timedelta
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from kernelucb import _checks, _files
from kernelucb._types import Floats, State
from kernelucb.fitting.encoding import plain_encoding
from kernelucb.fitting.fit import ContextTimesAction, FixedSettings, recipe_for
from kernelucb.fitting.learner import Learner
from kernelucb.fitting.observations import Frame, Rows
from kernelucb.kernels._derived import item_kernel
from kernelucb.kernels._specs import from_spec
from kernelucb.recommender.contexts import (
    ColumnRule,
    Context,
    ContextColumns,
    by_column,
    conformed,
    learn_columns,
    respelt,
    with_one_spelling,
)
from kernelucb.recommender.records import StoredReward
from kernelucb.recommender.state_file import StateFile

HalfLife: TypeAlias = float | timedelta | None
KernelSpec: TypeAlias = dict[str, Any]  # a kernel as plain data
# Given the items' features, whether there are contexts, and any half-life in rewards.
_MakeLearner: TypeAlias = Callable[[Frame, bool, float | None], Learner]

CONSTANT = {"kind": "constant", "value": 1.0}
LATEST_MODEL = "SELECT ifnull(max(id), 0) FROM models WHERE half_life = ? AND part = 0"

_OTHER_CLASSES = 7  # at most so many get a reward of 0 from one label, and stand for all the others
_AGEING = 0.1  # the share of a half-life in time, after which the rewards are weighted anew
_FEW = 500  # rewards, up to which a new column or value brings a refit at once
_RECURRING = 20  # rewards with one new column or value, which bring a refit however many the others
_MOST_VALUES = 64  # of a column, up to which a further one counts as new

CACHE_VERSION = 3  # raise this whenever a change to the code gives the same rewards another model
_SAVED = "_made_at", "_fitted_rewards", "_values", "serial", "rewards"
_KEPT = 3  # models, each for another half-life


@dataclass(frozen=True)
class SavedPolicy:
    """KernelUCB on (reward − offset)/scale, for pairs of a context and an item.

    Its kernel is `context_kernel` × (s·[the same item] + (1 − s)·`item_kernel`), where s is
    `own_share`. Both kernels are given as plain data. The state keeps this as the setting `policy`.
    """

    name: str
    gamma: float
    eta: float
    context_kernel: KernelSpec
    item_kernel: KernelSpec
    own_share: float
    offset: float = 0.0
    scale: float = 1.0
    columns: dict[str, str] = field(default_factory=dict)  # the table's label, or id and reward
    landmarks: int | None = None  # of each regression, if it was measured with that limit

    def __post_init__(self) -> None:
        _checks.positive(self.gamma, "gamma")
        _checks.non_negative(self.eta, "eta")
        _checks.finite(self.offset, "offset")
        _checks.positive(self.scale, "scale")
        if not 0 <= self.own_share <= 1:
            raise ValueError(f"own_share must be from 0 to 1, got {self.own_share}")
        if self.landmarks is not None:
            _checks.whole(self.landmarks, "landmarks")
        from_spec(self.context_kernel)
        from_spec(self.item_kernel)

    @property
    def ignores_contexts(self) -> bool:
        return self.context_kernel == CONSTANT

    def learner(self, items: Frame, has_contexts: bool, half_life: float | None) -> Learner:
        """KernelBandit's learner, with these settings in the place of fitted ones."""
        count = items.shape[0]
        kernel = from_spec(self.context_kernel)
        is_shared = self.own_share < 1  # or else each item has a regression of its own
        if is_shared:
            features = plain_encoding(items).of(items)
            on_items = item_kernel(from_spec(self.item_kernel), features, self.own_share)
            kernel = ContextTimesAction(kernel, on_items)
        given = FixedSettings(kernel, self.gamma, self.eta, self.offset, self.scale)
        recipe = recipe_for(count, 1 if is_shared else count, has_contexts)
        recipe = recipe._replace(given=given, exact_rows=self.landmarks or recipe.exact_rows)
        return Learner(recipe, items, half_life)


@dataclass(frozen=True)
class ColumnRoles:
    """The setting `roles`: the label, or the id and reward, of a table that KernelBandit learnt."""

    columns: dict[str, str]


def saved_roles(state: StateFile) -> dict[str, str]:
    """Return the columns with a role in the table from which `compare --save` made this state."""
    saved = saved_policy(state) or state.setting("roles", ColumnRoles)
    return saved.columns if saved else {}


def saved_policy(state: StateFile) -> SavedPolicy | None:
    """Return the settings that `compare --save` stored, unless it saved KernelBandit."""
    return state.setting("policy", SavedPolicy)


def _training_rows(
    stored: list[StoredReward], contexts: Frame, weights: Floats, n_items: int
) -> Rows:
    """A row for each reward. A label has more, with rewards of 0 for other items in rotation."""
    items, rewards, places = np.reshape([(e.item, e.reward, e.place) for e in stored], (-1, 3)).T
    rows = Rows.single(contexts, items, rewards, places, weights)
    labels = np.flatnonzero([each.is_label for each in stored])
    count = min(n_items - 1, _OTHER_CLASSES)
    if not (len(labels) and count):
        return rows
    serials = np.array([stored[at].serial for at in labels])
    steps = 1 + (count * serials[:, None] + np.arange(count)) % (n_items - 1)
    others = (rows.actions[labels, None] + steps).ravel() % n_items
    sources = np.repeat(labels, count)
    counts = weights[sources] * (n_items - 1) / count
    zeros = Rows.single(contexts[sources], others, np.zeros(len(others)), counts=counts)
    order = np.argsort(np.append(np.arange(len(stored)), sources), kind="stable")
    return Rows.joined([rows, zeros]).take(order)


class Model:
    """A learner with its contexts' columns. When it `is_stale`, a new one reads all rewards.

    `columns` are the state's own. If those are open, it learns its rules from the contexts.
    """

    learner: Learner

    def __init__(
        self, make: _MakeLearner, features: Frame, columns: ContextColumns, half_life: HalfLife
    ) -> None:
        self._make = partial(make, features)
        self._is_open = columns.is_open
        self._half_life = half_life
        self._made_at = time.time()
        self.columns = columns
        self.serial = -math.inf  # of the last reward that it has learnt
        self.rewards = 0  # a label counts as one
        self._fitted_rewards = 0
        self._values: dict[str, list[Any] | None] = {}  # of each column at the fit, if they are few
        self._novelties = Counter[Any]()  # since then: columns, and pairs of a column and a value

    def fit(
        self,
        stored: list[StoredReward],
        contexts: list[Context],
        earlier: "Model | None",
    ) -> State:
        """Learn all of a state's rewards, and return what `resume` takes.

        The settings of the `earlier` model are kept if no refit is due, and start the search if so.
        """
        if self._is_open:
            contexts = with_one_spelling(contexts)
            self.columns = learn_columns(contexts)
        self._values = {name: _few(values) for name, values in by_column(contexts).items()}
        self._new_learner()
        self.learn(stored, contexts)
        self._fitted_rewards = self.rewards
        if earlier and earlier.columns == self.columns:
            new = sum(each.serial > earlier.serial for each in stored)
            self.learner.follow(earlier.learner, new)
        self.learner.refresh()
        rules = {name: asdict(rule) for name, rule in self.columns.rules.items()}
        own = {name: getattr(self, name) for name in _SAVED}
        return {"own": own, "rules": rules, "learner": self.learner.drop_rows()}

    def resume(self, fitted: State) -> None:
        """Become the model whose `fit` returned this."""
        if self._is_open:
            rules = {name: ColumnRule(**rule) for name, rule in fitted["rules"].items()}
            self.columns = ContextColumns(rules)
        vars(self).update(fitted["own"])
        self._new_learner()
        self.learner.resume(fitted["learner"])

    @property
    def is_stale(self) -> bool:
        if isinstance(self._half_life, timedelta):
            is_aged = time.time() - self._made_at > _AGEING * self._half_life.total_seconds()
            return is_aged or self.learner.is_stale
        return self.learner.is_stale

    def frame(self, contexts: Sequence[Context]) -> Frame:
        """The contexts as the learner takes them."""
        if self._is_open:
            contexts = [conformed(context, self.columns) for context in contexts]
        return self.columns.frame(contexts)

    def learn(self, stored: list[StoredReward], contexts: list[Context]) -> None:
        learner = self.learner
        frame = self.frame(contexts)
        if learner.fit and len(stored) == 1 and not stored[0].is_label:
            learner.learn(frame, stored[0].item, stored[0].reward, stored[0].place)
        else:
            n_items = learner.features.shape[0]
            learner.learn_many(_training_rows(stored, frame, self._weights(stored), n_items))
        self.rewards += len(stored)
        if stored:
            self.serial = stored[-1].serial
        if learner.fit:
            self._note_novelties(contexts)

    def _note_novelties(self, contexts: list[Context]) -> None:
        """Bring a refit for a column or a value that the fit did not see, once that is worth it.

        The rule counts from the fit, so it is the same however often the state has been opened.
        """
        for context in contexts:
            for name, value in respelt(context, self._values).items():
                if value is None or not (self._is_open or name in self.columns.rules):
                    continue
                known = self._values.get(name, [])
                if known is not None and value not in known:
                    self._novelties[(name, str(value)) if known else name] += 1
        most = max(self._novelties.values(), default=0)
        has_grown = self.rewards <= _FEW or self.rewards >= 1.1 * self._fitted_rewards
        if most >= (1 if has_grown else _RECURRING):
            self.learner.refit_within(0)

    def _new_learner(self) -> None:
        """A half-life in time is not the learner's to know: `_weights` applies it."""
        in_rewards = None if isinstance(self._half_life, timedelta) else self._half_life
        self.learner = self._make(bool(self.columns.rules), in_rewards)

    def _weights(self, stored: list[StoredReward]) -> Floats:
        if not isinstance(self._half_life, timedelta):
            return np.ones(len(stored))
        ages = (self._made_at - np.array([each.time for each in stored])).clip(min=0)
        return np.asarray(0.5 ** (ages / self._half_life.total_seconds()))


def _few(values: list[Any]) -> list[Any] | None:
    """A column's different values. None if it keeps taking new ones, as ids and measurements do."""
    if any(isinstance(value, list) for value in values):
        return None
    distinct = list(dict.fromkeys(values))
    return distinct if len(distinct) <= min(_MOST_VALUES, 4 + len(values) // 2) else None


def load_model(state: StateFile, half_life: HalfLife, basis: str) -> State | None:
    """Return the model for this half-life, if it is whole and was made from this basis."""
    query = f"SELECT arrays FROM models WHERE basis = ? AND id = ({LATEST_MODEL})"
    arrays = state.value(query, basis, str(half_life))
    with suppress(ValueError, TypeError):
        return _files.parse(io.BytesIO(arrays), "the cache", "model", CACHE_VERSION)
    return None


def store_model(state: StateFile, half_life: HalfLife, basis: str, model: State) -> int | None:
    """Replace the model for this half-life, and return its id.

    On a full disk there is none. It is one transaction, so that a failure gives the space back.
    """
    file = io.BytesIO()
    _files.dump(file, "model", CACHE_VERSION, model)
    run = state.connection.execute
    latest = "SELECT id FROM models ORDER BY id DESC LIMIT ?"
    insert = "INSERT INTO models VALUES (NULL, ?, '', 0, ?, ?)"
    failures = sqlite3.OperationalError, sqlite3.DataError
    with suppress(*failures), state.transaction(write=True):
        run("DELETE FROM models WHERE half_life = ? OR part", [str(half_life)])
        run(f"DELETE FROM models WHERE id NOT IN ({latest})", [_KEPT - 1])
        return run(insert, (str(half_life), basis, file.getbuffer())).lastrowid
    return None
