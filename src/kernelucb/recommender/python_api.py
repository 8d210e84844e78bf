"""`Recommender` and `Decision`, which `kernelucb.service` makes public."""

import os
import warnings
from collections.abc import Mapping
from datetime import timedelta
from functools import partial
from itertools import chain, starmap
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeAlias, overload

import numpy as np
import pandas as pd

from kernelucb import _checks
from kernelucb._types import Ints
from kernelucb.fitting.exploration import Ranked
from kernelucb.policies.randomisation import Explore, share_or_adaptive
from kernelucb.recommender import export, records
from kernelucb.recommender.additions import add_items, create_state
from kernelucb.recommender.contexts import Context
from kernelucb.recommender.engine import Engine
from kernelucb.recommender.live_engine import LiveEngine
from kernelucb.recommender.model import HalfLife, saved_roles
from kernelucb.recommender.python_values import (
    action_ids,
    column_names,
    names_like,
    read_actions,
    read_contexts,
)
from kernelucb.recommender.records import DefaultRewards
from kernelucb.recommender.state_file import StateFile
from kernelucb.text import listed

_MOST_LISTED = 200  # items on offer, up to which a decision records them without `among`
_MOST_NOTED = 10_000  # columns of which it remembers having warned
_MOST_CHECKED = 100  # contexts of one call in which it looks for a value to warn of

_Shown: TypeAlias = list[tuple[Ranked, float]]  # one context's items, each with its propensity


class Decision(NamedTuple):
    """One item that `Recommender.choose` picked.

    Attributes
    ----------
    id : int
        What `reward` takes. It stays valid after a restart.
    item : str
        The action's name, the item's id, or the class of a labelled table.
    mean, width : float
        Its expected reward, and its bonus for exploration.
    propensity : float
        The exact probability with which this item came at this place in the list.

    Examples
    --------
    >>> Decision(7, "billing", 0.8, 0.1, 0.95).item
    'billing'
    """

    id: int
    item: str
    mean: float
    width: float
    propensity: float


class Recommender:
    """Chooses items with the policy of a state file, and learns from the rewards.

    Every decision and reward is on disk when its call returns. Threads may share one recommender,
    and several processes, the command among them, one state: each learns from the others' rewards.
    Now and then `reward` refits the model, which takes seconds. `choose` does not wait for that.

    Parameters
    ----------
    path : path
        A state from `create`, from `kernelucb init`, or from `kernelucb compare --save`.
    explore : float or "adaptive"
        The probability with which a list is drawn uniformly at random. With "adaptive", an item's
        chance falls with its gap to the best one. Either makes a log that can judge other policies.
    half_life : float or timedelta, optional
        After so many later rewards, or so much time, a reward counts half.
    seed : int, optional
        Of the random lists. By default one is taken from the system.
    wait : int or timedelta, optional
        After so many later decisions, or so much time, a decision without a reward gets the
        `default_reward`. A reward that comes later still takes its place. The state keeps both
        settings, until others are given. `math.inf` ends the wait.
    default_reward : float, optional
        0, unless it is given.

    Examples
    --------
    After `kernelucb compare data/examples/tickets.csv --label team --save tickets.sqlite`:

    >>> recommender = Recommender("tickets.sqlite", explore=0.1, seed=0)
    >>> ticket = {"subject": "Wrong invoice and a double charge", "channel": "email"}
    >>> (decision,) = recommender.choose(ticket | {"order_value": 40, "days_since_order": None})
    >>> decision.item, round(decision.propensity, 3)
    ('billing', 0.933)
    >>> recommender.reward(decision.id, 1)
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        *,
        explore: Explore = 0.0,
        half_life: HalfLife = None,
        seed: int | None = None,
        wait: int | timedelta | None = None,
        default_reward: float | None = None,
    ) -> None:
        self._set_options(path, explore, half_life, seed, wait, default_reward)
        self._live.run(self._defaults.start)
        self._live.run(self._live.engine)

    @classmethod
    def create(
        cls,
        path: str | os.PathLike[str],
        actions: Any,
        seed: int | None = 0,
        *,
        explore: Explore = 0.0,
        half_life: HalfLife = None,
        wait: int | timedelta | None = None,
        default_reward: float | None = None,
    ) -> Self:
        """Make a state with no history, and open it. It never overwrites.

        It learns the columns from the contexts that it is given. The other parameters are those of
        `Recommender`. The state keeps only `wait` and `default_reward`.

        Parameters
        ----------
        actions : list of names, mapping from names to features, or DataFrame indexed by name
            A name is kept as text. Features have the form of a context.

        Examples
        --------
        >>> recommender = Recommender.create("offers.sqlite", ["coupon", "free delivery"], wait=100)
        >>> (decision,) = recommender.choose({"device": "phone", "basket": 42.5})
        >>> recommender.reward(decision.id, 1)
        """
        recommender = cls.__new__(cls)
        recommender._set_options(path, explore, half_life, seed, wait, default_reward)
        create_state(Path(path), read_actions(actions))
        recommender._live.run(recommender._defaults.start)
        recommender._live.keep_up()
        return recommender

    @overload
    def choose(
        self, context: Mapping[str, Any] | None = None, k: int = 1, among: Any = None
    ) -> list[Decision]: ...
    @overload
    def choose(self, context: pd.DataFrame, k: int = 1, among: Any = None) -> Any: ...
    def choose(self, context: Any = None, k: int = 1, among: Any = None) -> Any:
        """Pick the top `k` items, or all if there are fewer, and store the decisions.

        An item's bonus is narrower while many of its decisions await their rewards.

        Parameters
        ----------
        context : dict, Series, 1-D array or DataFrame, optional
            Cells by their columns' names. A cell may be None or NaN, or a category that is new.
            A state from `compare --save` needs its table's columns, and warns of any others.
        k : int
            How many items to pick for each context.
        among : list of names, optional
            Only these are eligible. For a DataFrame it may also hold one list for each row.

        Returns
        -------
        list of Decision, or DataFrame
            Best first, unless it explores. For a DataFrame, the decisions are rows, each with the
            index of its context.
        """
        k = _checks.whole(k, "k")
        is_table = isinstance(context, pd.DataFrame)
        offers = _offers(among, context.index if is_table else None)
        choosing = partial(self._choose, context, k, offers, among is not None)
        lists, notes = self._live.run(choosing)
        made = list(chain(*lists))
        for note in notes:
            warnings.warn(note, stacklevel=2)
        if not is_table:
            return made
        index = context.index.repeat(list(map(len, lists)))
        return pd.DataFrame(made, index, list(Decision._fields))

    def reward(self, decision: Any, reward: Any, *, correct: bool = False) -> None:
        """Record the rewards of one decision or of many, at any later time: all, or none.

        Giving the same reward again changes nothing, so a call can be retried.

        Parameters
        ----------
        decision : int or Decision, or a sequence of them
            The decisions from `choose`, or their ids.
        reward : float, or one for each decision
        correct : bool
            Whether a reward may replace another that was given before. Otherwise that raises. The
            model then reads every reward again, so give many corrections in one call.
        """
        rewards = _rewards_by_id(decision, reward)
        corrected = self._live.run(lambda state: records.reward_decisions(state, rewards, correct))
        self._live.keep_up(anew=corrected)

    def add_actions(self, actions: Any) -> None:
        """Offer more actions from now on, in every program that has the state open.

        One that is known keeps its rewards, takes any new features, and returns if it was retired.

        Parameters
        ----------
        actions : list of names, mapping from names to features, or DataFrame indexed by name
        """
        items = read_actions(actions)
        self._live.run_apart(lambda state: add_items(state, items))
        self._live.keep_up()

    def retire_actions(self, actions: Any) -> None:
        """Stop offering these actions. Their rewards still count, and may still be recorded.

        Parameters
        ----------
        actions : list of names
        """
        self._live.run(lambda state: state.remove(action_ids(actions, "actions")))

    def export(self, path: str | os.PathLike[str], unrewarded: float | None = None) -> None:
        """Write all decisions as a log for `kernelucb compare`, in Parquet or else as CSV.

        Its columns are `decision_id`, `action`, `reward` and `propensity`; those of the context;
        and `time`, `request`, `place` and `eligible`.

        Parameters
        ----------
        path : path
            It is Parquet if the name ends in .parquet.
        unrewarded : float, optional
            The reward of a decision that has none. By default the cell is empty, and `compare`
            leaves the row out.
        """
        if Path(path).suffix.lower() == ".xlsx":
            raise ValueError(f"{path}: the log is CSV or Parquet; end its name in .csv or .parquet")
        self._live.run(self._defaults.give)
        log = self._live.run_apart(export.decision_log)
        if unrewarded is not None:
            log["reward"] = log["reward"].fillna(_checks.finite(unrewarded, "unrewarded"))
        export.write_log(log, Path(path))

    def close(self) -> None:
        """Wait for any refit, and release the file. A later call opens it again."""
        self._live.close()

    def _set_options(
        self, path: Any, explore: Any, half_life: Any, seed: Any, wait: Any, default_reward: Any
    ) -> None:
        self._path = Path(path).absolute()
        self._seed = _checks.seed(seed)
        self._explore = share_or_adaptive(explore)
        self._defaults = DefaultRewards(wait, default_reward)
        if isinstance(half_life, timedelta):
            _checks.positive(half_life / timedelta(1), "half_life")
        elif half_life is not None:
            half_life = _checks.positive(half_life, "half_life")
        self._live = LiveEngine(self._path, half_life)
        self._noted: set[Any] = set()  # the columns that are used, or of which it has warned

    def _choose(
        self,
        context: Any,
        k: int,
        offers: list[list[str] | None],
        is_restricted: bool,
        state: StateFile,
    ) -> tuple[list[list[Decision]], list[str]]:
        """Each context's decisions, which are stored, and notes for the user."""
        if self._defaults.is_overdue:
            self._defaults.give(state)
        engine, notes = self._engine_for(state, column_names(context))
        contexts, unread = read_contexts(context, engine.columns)
        misfits = [note for each in contexts[:_MOST_CHECKED] for note in engine.notes_on(each)]
        eligible = list(map(engine.among, offers))
        lists = self._lists(engine, contexts, k, eligible)
        requests = [
            _request(engine.numbers, *parts, is_restricted)
            for parts in zip(contexts, eligible, lists, strict=True)
        ]
        ids = self._defaults.store_decisions(state, requests)
        notes += [*unread, *misfits[:1], *self._defaults.warnings(state, ids)]
        unused_ids = iter(ids)

        def decision(ranked: Ranked, chance: float) -> Decision:
            item = engine.items[ranked.action].id
            return Decision(next(unused_ids), item, ranked.mean, ranked.bonus, chance)

        return [list(starmap(decision, shown)) for shown in lists], notes

    def _engine_for(self, state: StateFile, names: list[Any]) -> tuple[Engine, list[str]]:
        """The engine, and a note on the columns that it does not use, if they are new."""
        engine = self._live.engine(state)
        if engine.columns.is_open or self._noted.issuperset(names):
            return engine, []
        if records.allow_contexts(state).is_open:
            return self._live.engine(state), []
        known = [*engine.model.columns.rules, *engine.columns.unused, *saved_roles(state).values()]
        used = set(names_like(names, known))
        unused = [str(name) for name in names if name not in self._noted and name not in used]
        if len(self._noted) < _MOST_NOTED:
            self._noted.update(names)
        if not unused:
            return engine, []
        problem = f"the policy that was saved in {self._path.name} does not use {listed(unused)}"
        return engine, [f"{problem}; one from Recommender.create learns any column"]

    def _lists(
        self, engine: Engine, contexts: list[Context], k: int, eligible: list[Ints]
    ) -> list[_Shown]:
        """Each context's list. The items of the earlier lists count as pending."""
        frame = engine.model.frame(contexts)
        pending = np.zeros(len(engine.items)) if len(contexts) > 1 else None
        rng = None
        if self._explore:  # with the id in the seed, a restart does not repeat the earlier draws
            rng = np.random.default_rng([self._seed, engine.last_decision + 1])
        lists = []
        for row, among in enumerate(eligible):
            context = frame if pending is None else frame[row : row + 1]
            if rng is None:
                shown = [(ranked, 1.0) for ranked in engine.top(context, k, among, pending)]
            else:
                shown = engine.drawn(context, k, among, self._explore, rng, pending)
            if pending is not None:
                pending[[ranked.action for ranked, _ in shown]] += 1
            lists.append(shown)
        return lists


def _request(
    numbers: list[int], context: Context, among: Ints, shown: _Shown, is_restricted: bool
) -> records.Request:
    """A list as it is stored, with the items' `numbers` in place of their places."""
    is_listed = is_restricted or len(among) <= _MOST_LISTED
    eligible = [numbers[at] for at in among.tolist()] if is_listed else None
    picks = [(numbers[ranked.action], chance) for ranked, chance in shown]
    return records.Request(context, eligible, picks)


def _offers(among: Any, index: pd.Index | None) -> list[list[str] | None]:
    """The eligible ids for one context, or for each of a DataFrame's rows."""
    count = 1 if index is None else len(index)
    if among is None:
        return [None] * count
    is_misaligned = isinstance(among, pd.Series) and not among.index.equals(index)
    if np.iterable(among) and not isinstance(among, str):
        among = list(among)
    has_lists = isinstance(among, list) and any(map(_is_list, among))
    if index is None or not has_lists:
        return [action_ids(among, "among")] * count
    if len(among) != count:
        raise ValueError(f"among has {len(among):,} lists for {count:,} contexts")
    if is_misaligned:
        raise ValueError("among has another index than the contexts; reindex it, or give a list")
    return [None if own is None else action_ids(own, "each of among") for own in among]


def _is_list(value: Any) -> bool:
    return np.iterable(value) and not isinstance(value, str | Decision)


def _rewards_by_id(decision: Any, reward: Any) -> dict[int, float]:
    given = list(decision) if _is_list(decision) else [decision]
    values = list(reward) if _is_list(reward) else [reward] * len(given)
    if len(given) != len(values):
        raise ValueError(f"reward has {len(values):,} values for {len(given):,} decisions")
    rewards: dict[int, float] = {}
    for each, value in zip(given, values, strict=True):
        id = _checks.whole(each.id if isinstance(each, Decision) else each, "decision", most=2**62)
        value = _checks.finite(value, "reward" if len(given) == 1 else f"decision {id}'s reward")
        if rewards.setdefault(id, value) != value:
            raise ValueError(f"decision {id} is given two different rewards; give it one")
    return rewards
