"""A contextual bandit over named actions, with nothing to tune."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from kernelucb import _checks
from kernelucb._arms import Played
from kernelucb._records import (
    Schema,
    checked_name,
    is_table,
    records_of,
    widened,
)
from kernelucb._types import Floats, Frozen, Ints, Matrix, State
from kernelucb.fitting.exploration import TIE
from kernelucb.fitting.fit import Recipe
from kernelucb.fitting.learner import Learner, fitted
from kernelucb.fitting.observations import Frame, Rows
from kernelucb.policies.bookkeeping import FEWEST_MISSING, Choice, seem_unreported
from kernelucb.policies.policy import Policy
from kernelucb.policies.randomisation import Explore, drawn_list, share_or_adaptive


class Actions:
    """An index stands for the same action for good. Attributes are replaced, and never changed."""

    def __init__(self, names: Any = (), features: Any = None, on_offer: Any = ()) -> None:
        self.names = tuple(names)
        self.features: Floats = np.zeros((0, 0)) if features is None else features
        self.on_offer: Ints = np.array(on_offer, int)  # in ascending order
        self._indices = {name: at for at, name in enumerate(self.names)}

    def read(self, actions: Any, schema: Schema) -> tuple[list[Any], Floats, Schema]:
        """The names and the features of new actions, and the schema with any new columns."""
        names, records = names_and_records(actions)
        names = [checked_name(name, "an action's name") for name in names]
        taken = {name for name in names if self._indices.get(name, -1) in self.on_offer}
        for name in names:
            if name in taken:
                raise ValueError(f"actions: the name {name!r} is taken; each action needs its own")
            taken.add(name)
        features, wider = schema.read(records, "action", lambda at: f"actions[{names[at]!r}]")
        if self.names and wider is not schema and not self.features.shape[1]:
            advice = "give names only, or make a new bandit whose first actions have features"
            raise ValueError(f"actions has features, but this bandit's actions have none; {advice}")
        has_features = self.features.shape[1] or wider is not schema
        return names, features if has_features else features[:, :0], wider

    def add(self, names: list[Any], features: Floats) -> bool:
        """Return whether a retired action has come back with other features."""
        known = len(self.names)
        self.names += tuple(name for name in names if name not in self._indices)
        self._indices |= {name: at for at, name in enumerate(self.names[known:], known)}
        width = max(features.shape[1], self.features.shape[1])
        before = widened(self.features, width)
        after = np.vstack([before, np.full((len(self.names) - known, width), np.nan)])
        rows = self.indices(names, "actions")
        features = widened(features, width)
        after[rows] = np.where(np.isnan(features), after[rows], features)
        self.features = after
        self.on_offer = np.union1d(self.on_offer, rows)
        return not np.array_equal(before, after[:known], equal_nan=True)

    def indices(self, names: Any, argument: str) -> Ints:
        if isinstance(names, str) or not np.iterable(names):
            raise ValueError(f"{argument} must be a list of the actions' names, got {names!r}")
        indices = []
        for name in names.to_pylist() if hasattr(names, "to_pylist") else names:
            try:
                index = self._indices[name]
            except (KeyError, TypeError):
                advice = "add it with add_actions first"
                raise ValueError(f"{argument} has the unknown action {name!r}; {advice}") from None
            if isinstance(name, bool | np.bool_) and not isinstance(self.names[index], bool):
                raise ValueError(f"{argument} must hold the actions' names, not a mask of booleans")
            indices.append(index)
        return np.array(indices, int)

    def state(self) -> State:
        return Frozen(names=self.names, features=self.features, on_offer=self.on_offer)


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


_SOON = 20  # rewards, within which a new column brings a refit


@dataclass(frozen=True, repr=False)
class ActionChoice(Choice):
    """A `Choice` with the name of its `action`. Its `arm` is that action's place in `actions`."""

    probability: float = field(default=1.0)
    action: Any = None

    def __repr__(self) -> str:
        return f"Choice(action={self.action!r}, probability={self.probability:.3g}, id={self.id})"


class KernelBandit(Policy, saved_as="kernel_bandit"):
    """Picks an action for each context, and learns from rewards in any units. It needs no tuning.

    It plays at random until two rewards differ, and from then on the action with the highest upper
    confidence bound of a Gaussian process. That has a part which all actions share, and a part of
    each action's own. Now and then, `update` refits the encoding, the kernel, its metric and the
    noise. It has no regret bound. A reward far beyond all but three others counts as an outlier,
    and is clipped for as long as that holds.

    The model is as small as the rewards allow, and its size has a limit. So the time of a round and
    the memory stop growing.

    Parameters
    ----------
    actions : list of names, mapping from names to features, or DataFrame indexed by name
        A name is a string or a number. Features have the form of a context.
    seed : int or None
        Of all random choices. None takes one from the system.
    explore : float or "adaptive"
        The share of uniformly random play. With "adaptive", an action's chance falls with its gap
        to the best one, as in SquareCB. Either makes a log that can judge other policies.
    half_life : float, optional
        After so many later rewards, a reward counts half.

    Examples
    --------
    >>> bandit = KernelBandit(["billing", "refunds"])
    >>> for turn in range(40):
    ...     ticket = {"channel": "email", "days_since_order": turn % 10}
    ...     choice = bandit.select(ticket)
    ...     right = "refunds" if ticket["days_since_order"] < 5 else "billing"
    ...     bandit.update(choice, reward=choice.action == right)
    >>> bandit.select({"channel": "chat", "days_since_order": 1})
    Choice(action='refunds', probability=1, id=40)
    """

    _recipe = Recipe()
    _schema: Schema
    _learner: Learner
    _has_warned = False

    def __init__(
        self,
        actions: Any,
        seed: int | None = 0,
        explore: Explore = 0.0,
        half_life: float | None = None,
    ) -> None:
        super().__init__(_checks.seed(seed))
        self.explore = share_or_adaptive(explore)
        self.half_life = None if half_life is None else _checks.positive(half_life, "half_life", 1)
        names, features, schema = Actions().read(actions, Schema())
        if not names:
            raise ValueError("actions is empty; give at least one")
        self._schema = schema
        self._actions = Actions(names, features, range(len(names)))
        self._learner = Learner(self._recipe, features, self.half_life)

    @property
    def actions(self) -> tuple[Any, ...]:
        """The actions' names, in the order in which they were added. Retired ones stay listed."""
        self._recover()
        return self._actions.names

    def select(self, context: Any = None, among: Any = None) -> ActionChoice:
        """Choose an action. It never refits, and learns nothing until `update`.

        For N actions it costs O(N) without contexts, and O(N·m²) with a basis of m functions. In
        high dimension it costs a triangular solve for each action that is close to the best.

        Parameters
        ----------
        context : 1-D array, mapping or Series, optional
            A string or a boolean is a category. None, NaN or an absent key is a gap.
        among : list of names, optional
            Only these actions are eligible.

        Returns
        -------
        Choice
            With the `action`'s name, and the exact `probability` that it had.

        Examples
        --------
        >>> KernelBandit(["a", "b", "c"]).select({"age": 31}, among=["a", "c"]).probability
        0.5
        """
        return self.select_top(context, 1, among)[0]

    def select_top(self, context: Any = None, k: int = 1, among: Any = None) -> list[ActionChoice]:
        """Choose k different actions, or all if there are fewer. Each takes a reward.

        The bandit allows for lower places being seen less.

        Parameters
        ----------
        context, among
            As for `select`.
        k : int

        Returns
        -------
        list of Choice
            Best first, unless it explores. A `probability` is that of the action at its place.

        Examples
        --------
        >>> len(KernelBandit(["a", "b", "c"]).select_top(None, k=2))
        2
        """
        self._recover()
        row, schema = self._read(context)
        eligible = self._eligible(among)
        k = min(_checks.whole(k, "k"), len(eligible))
        self._warn_of_missing_rewards()
        choices = []
        with self._undoable():
            if schema is not self._schema:
                self._journal.call(self, "_adopt", (schema,), rewards=0)
            for place, (at, chance) in enumerate(self._draw(row, eligible, k)):
                choices.append(self._choice(int(eligible[at]), self._pending.made, None, chance))
                self._pending.add(choices[-1], Played(row, choices[-1].arm, level=place))
        return choices

    def add_actions(self, actions: Any) -> None:
        """Offer more actions from now on. All that was learnt stays.

        Parameters
        ----------
        actions : list of names, mapping from names to features, or DataFrame indexed by name
            They can have features only if the first actions did. One that differs from the others
            in a feature that had not varied brings a refit. A retired action returns with its
            rewards, and takes any new features.

        Examples
        --------
        >>> bandit = KernelBandit(["billing"])
        >>> bandit.add_actions(["returns"])
        >>> bandit.actions
        ('billing', 'returns')
        """
        self._recover()
        new = self._actions.read(actions, self._schema)
        with self._undoable():
            self._journal.call(self, "_add_actions", new, rewards=0)

    def retire_actions(self, actions: Any) -> None:
        """Stop offering these actions. Their rewards still count, and may still be given.

        Parameters
        ----------
        actions : list of names

        Examples
        --------
        >>> bandit = KernelBandit(["billing", "returns"])
        >>> bandit.retire_actions(["billing"])
        >>> bandit.select().action
        'returns'
        """
        self._recover()
        retired = self._actions.indices(actions, "actions")
        with self._undoable():
            self._journal.call(self, "_retire_actions", (retired,), rewards=0)

    def observe(self, contexts: Any, actions: Any, rewards: Any) -> None:
        """Learn from rewards that no choice of this bandit led to, such as an earlier log.

        It costs at most one refit, beside reading the rows.

        Parameters
        ----------
        contexts : DataFrame, 2-D array, list of contexts, or None
        actions : list of names
        rewards : array of shape (n,)
            One for each row, oldest first. All three are matched by position.

        Examples
        --------
        >>> bandit = KernelBandit(["a", "b"])
        >>> bandit.observe(None, ["a", "b"] * 10, [0, 1] * 10)
        >>> bandit.select().action
        'b'
        """
        self._recover()
        rewards = _checks.vector(rewards, "rewards")
        played = self._actions.indices(actions, "actions")
        records = [None] * len(played) if contexts is None else records_of(contexts, "contexts")
        if not len(records) == len(played) == len(rewards):
            sizes = f"{len(records)}, {len(played)} and {len(rewards)}"
            raise ValueError(f"contexts, actions and rewards must be equally long, got {sizes}")
        if len(rewards):
            rows, schema = self._schema.read(records, "context", "contexts[{}]".format)
            with self._undoable():
                self._journal.call(self, "_learn_many", (schema, rows, played, rewards), len(rows))

    def predict(self, context: Any = None) -> tuple[Floats, Floats]:
        """Estimate each action's mean reward, without making a choice. It costs O(m²) an action.

        Parameters
        ----------
        context : as for `select`

        Returns
        -------
        mean, deviation : arrays in the order of `actions`
            The posterior's, in the rewards' units. A deviation is infinite until rewards differ.

        Examples
        --------
        >>> bandit = KernelBandit(["a", "b"])
        >>> bandit.observe(None, ["a", "b"] * 50, [20, 80] * 50)
        >>> bandit.predict()[0].round()
        array([20., 80.])
        """
        self._recover()
        row = self._read(context)[0]
        every = np.arange(len(self._actions.names))
        with self._undoable():  # it may change the caches
            return self._learner.predict(row, every)

    @property
    def importances(self) -> dict[Any, float]:
        """Each column's weight in the fitted model. It costs about 100 predictions a column.

        A weight is the column's share of the change in the fitted means, when one column at a time
        is shuffled. They add up to 1, or are all 0 before any column has varied. An array's columns
        are 0, 1, 2, … An action's feature that has a context column's name is ("action", name).
        """
        self._recover()
        columns = self._schema.columns
        with self._undoable():  # it may change the caches
            shares = self._learner.importances(len(columns)).tolist()
        in_context = {column.name for column in columns if column.owner == "context"}
        found: dict[Any, float] = {}
        for at, (owner, name, _) in enumerate(columns):
            key = (owner, name) if owner == "action" and name in in_context else name
            found[key] = found.get(key, 0.0) + shares[at]
        return found

    def _draw(self, row: Floats, eligible: Ints, k: int) -> list[tuple[int, float]]:
        """The places among the eligible actions of k choices, with their probabilities."""
        learner = self._learner
        scores: Floats = np.zeros(len(eligible))
        if learner.fit:
            n_exact = len(eligible) if self.explore == "adaptive" else k
            scores = learner.offer(row, eligible).scores(n_exact)
        return drawn_list(scores, TIE, k, self.explore, learner.remembered, lambda: self.rng)

    def _warn_of_missing_rewards(self) -> None:
        """It cannot tell a late reward from an absent one, so it can only say what it sees."""
        pending = self._pending
        if (
            self._has_warned
            or len(pending.waiting) < FEWEST_MISSING
            or pending.made % FEWEST_MISSING
        ):
            return
        missing = pending.passed_over()
        if seem_unreported(missing, pending.made - len(pending.waiting), not self._learner.fit):
            self._has_warned = True
            problem = (
                f"{missing:,} earlier choices have had no reward, and teach the bandit nothing"
            )
            advice = "if no reward means no click, call update(choice, 0) for each"
            warnings.warn(f"{problem}; {advice}", stacklevel=4)

    def _read(self, context: Any) -> tuple[Any, Schema]:
        if isinstance(context, Frame):  # a row of a user's table, which is typed already
            return context, self._schema
        if is_table(context):
            if len(context) != 1:
                raise ValueError(f"context has {len(context)} rows; give one at a time")
            (context,) = records_of(context, "context")
        return self._schema.read([context], "context", "context".format)

    def _eligible(self, among: Any) -> Ints:
        eligible = self._actions.on_offer
        if among is not None:
            named = self._actions.indices(among, "among")
            if not len(named):
                raise ValueError("among is empty; give at least one action, or None for all")
            eligible = np.intersect1d(eligible, named)
        if not len(eligible):
            which = "actions" if among is None else "the actions in among"
            raise ValueError(f"all {which} are retired; offer one with add_actions")
        return eligible

    def learn(self, context: Matrix, reward: float, played: Played) -> None:
        self._learner.learn(context, played.row, reward, played.level or 0)
        self._learner.keep_up(self._schema.is_category)

    def _learn_many(self, schema: Schema, rows: Floats, actions: Ints, rewards: Floats) -> None:
        self._adopt(schema)
        self._learner.learn_many(Rows.single(rows, actions, rewards))
        self._learner.keep_up(schema.is_category)

    def _adopt(self, schema: Schema) -> None:
        """New columns count from the next refit. With many, it comes later, as it takes longer."""
        if schema is not self._schema:
            self._learner.refit_within(max(_SOON, len(schema.columns)))
        self._schema = schema

    def _add_actions(self, names: list[Any], features: Floats, schema: Schema) -> None:
        self._schema = schema
        if self._actions.add(names, features):
            self._learner.refit_within(0)
        self._learner.set_features(self._actions.features)
        self._learner.keep_up(schema.is_category)

    def _retire_actions(self, retired: Ints) -> None:
        self._actions.on_offer = np.setdiff1d(self._actions.on_offer, retired)

    def _choice(self, arm: int, serial: int, level: int | None, *chance: Any) -> ActionChoice:
        """A pending choice keeps its place in a list as the `level` of what it played."""
        name = self._actions.names[arm]
        return ActionChoice(arm, serial, None, self._pending.identity, chance[0], name)

    def _settings(self) -> State:
        """The actions are in the state, with their features."""
        given = {name: getattr(self, name) for name in ("seed", "explore", "half_life")}
        return given | {"actions": self._actions.names[:1]}

    def _state(self) -> State:
        learnt = {"actions": self._actions.state(), "model": self._learner.state()}
        return learnt | {"schema": Frozen(columns=self._schema.columns)}

    def _restore(self, state: State) -> None:
        self._schema = Schema(state["schema"]["columns"])
        self._actions = Actions(**state["actions"])
        self._learner = Learner(self._recipe, self._actions.features, self.half_life)
        self._learner.restore(state["model"])
        self._learner.keep_up(self._schema.is_category)  # a file of an earlier release has no fit


def for_a_table(make: Callable[[Any], KernelBandit], items: Frame, contexts: Frame) -> KernelBandit:
    """A bandit with the learner that `compare --save` deploys. It takes rows of these contexts.

    Its actions are the items' numbers. It is for one run of the study, and cannot be saved.
    """
    bandit = make(range(items.shape[0]))
    bandit._learner = fitted(items, Rows.single(contexts[:0], [], []), bandit.half_life)
    return bandit
