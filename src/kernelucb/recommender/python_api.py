"""A state's policy for a program that runs for a long time, on dicts and DataFrames."""

import os
import time
import warnings
from collections.abc import Mapping
from datetime import timedelta
from pathlib import Path
from typing import Any, NamedTuple, Self, overload

import numpy as np
import pandas as pd

from kernelucb import _checks
from kernelucb._types import Ints
from kernelucb.fitting.actions import Ranked
from kernelucb.policies.randomisation import Explore, share_or_adaptive
from kernelucb.recommender import export, records
from kernelucb.recommender.additions import add_items, create_state
from kernelucb.recommender.contexts import RENAMED, Context
from kernelucb.recommender.engine import Engine
from kernelucb.recommender.model import HalfLife, saved_roles
from kernelucb.recommender.python_values import (
    action_ids,
    column_names,
    read_actions,
    read_contexts,
)
from kernelucb.recommender.records import Silence
from kernelucb.recommender.running import Running
from kernelucb.recommender.state_file import StateFile, open_state
from kernelucb.tables.grid import name_key
from kernelucb.text import listed

_MOST_LISTED = 200  # items on offer, up to which a decision records them without `among`
_MOST_NOTED = 10_000  # columns of which it remembers having warned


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
        `default_reward`. A reward that comes later still takes its place.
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
        with self._running.state() as state:
            self._give_defaults(state)
            self._running.engine(state)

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
        `Recommender`. The state does not keep them, so give them again after a restart.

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
        recommender._running.keep_up()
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
        k, is_table = _checks.whole(k, "k"), isinstance(context, pd.DataFrame)
        offers = _offers(among, context.index if is_table else None)
        with self._running.state() as state:
            if self._silence.is_overdue(time.time()):
                self._give_defaults(state)
            engine, notes = self._engine_for(state, column_names(context))
            contexts, unread = read_contexts(context, engine.columns)
            notes += (
                unread + [note for each in contexts[:100] for note in engine.notes_on(each)][:1]
            )
            lists = self._lists(engine, contexts, k, list(map(engine.among, offers)))
            made = self._store(state, engine, contexts, lists, among is not None)
            if made and (note := self._silence.warning(state, made[0].id - 1, made[-1].id)):
                notes.append(note)
        for note in notes:
            warnings.warn(note, stacklevel=2)
        if not is_table:
            return made
        index = context.index.repeat([len(shown) for _, shown in lists])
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
        with self._running.state() as state:
            corrected = records.reward(state, list(rewards.items()), correct)
        self._running.keep_up(anew=corrected)

    def add_actions(self, actions: Any) -> None:
        """Offer more actions from now on, in every program that has the state open.

        One that is known keeps its rewards, takes any new features, and returns if it was retired.

        Parameters
        ----------
        actions : list of names, mapping from names to features, or DataFrame indexed by name
        """
        items = read_actions(actions)
        with open_state(self._path) as state:
            add_items(state, items)
        self._running.keep_up()

    def retire_actions(self, actions: Any) -> None:
        """Stop offering these actions. Their rewards still count, and may still be recorded.

        Parameters
        ----------
        actions : list of names
        """
        with self._running.state() as state:
            state.remove(action_ids(actions, "actions"))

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
        if Path(path).resolve() == self._path.resolve():
            raise ValueError(f"{path} is the state itself; give the log another name")
        if Path(path).suffix.lower() == ".xlsx":
            raise ValueError(f"{path}: the log is CSV or Parquet; end its name in .csv or .parquet")
        with self._running.state() as state:
            self._give_defaults(state)
        with open_state(self._path) as state:
            log = export.decision_log(state)
        if unrewarded is not None:
            log["reward"] = log["reward"].fillna(_checks.finite(unrewarded, "unrewarded"))
        export.write_log(log, Path(path))

    def close(self) -> None:
        """Wait for any refit, and release the file. A later call opens it again."""
        self._running.close()

    def _set_options(
        self, path: Any, explore: Any, half_life: Any, seed: Any, wait: Any, default_reward: Any
    ) -> None:
        self._path, self._seed = Path(path).absolute(), _checks.seed(seed)
        self._explore, self._silence = share_or_adaptive(explore), Silence(wait, default_reward)
        if isinstance(half_life, timedelta):
            _checks.positive(half_life / timedelta(1), "half_life")
        elif half_life is not None:
            half_life = _checks.positive(half_life, "half_life")
        self._running = Running(self._path, half_life)
        self._noted: set[Any] = set()  # the columns that are used, or of which it has warned

    def _give_defaults(self, state: StateFile) -> None:
        if self._silence.has_wait:
            with state.transaction(write=True):
                last, now = records.last_id(state), time.time()
                settled = self._silence.give_defaults(state, last, last, now)
            self._silence.note(settled, now)

    def _engine_for(self, state: StateFile, names: list[Any]) -> tuple[Engine, list[str]]:
        """The engine, and a note on the columns that it does not use, if they are new."""
        engine = self._running.engine(state)
        if engine.columns.is_open or self._noted.issuperset(names):
            return engine, []
        if records.allow_contexts(state).is_open:
            return self._running.engine(state), []
        known = [*engine.model.columns.rules, *engine.columns.unused, *saved_roles(state).values()]
        keys = {name_key(name + end) for name in known for end in ("", RENAMED)}
        unused = [str(n) for n in names if n not in self._noted and name_key(str(n)) not in keys]
        if len(self._noted) < _MOST_NOTED:
            self._noted.update(names)
        problem = f"the policy that was saved in {self._path.name} does not use {listed(unused)}"
        return engine, [
            f"{problem}; one from Recommender.create learns any column"
        ] if unused else []

    def _lists(
        self, engine: Engine, contexts: list[Context], k: int, offers: list[Ints]
    ) -> list[tuple[Ints, list[tuple[Ranked, float]]]]:
        """Each context's eligible items, and its list. The earlier lists count as pending."""
        frame, lists = engine.frame(contexts), []
        made = np.zeros(len(engine.items)) if len(contexts) > 1 else None
        # With the id in the seed, a restart does not repeat the earlier draws.
        rng = (
            np.random.default_rng([self._seed, engine.last_decision + 1]) if self._explore else None
        )
        for row, among in enumerate(offers):
            context = frame if made is None else frame[row : row + 1]
            if rng is None:
                shown = [(ranked, 1.0) for ranked in engine.top(context, k, among, made)]
            else:
                shown = engine.drawn(context, k, among, self._explore, rng, made)
            if made is not None:
                made[[ranked.action for ranked, _ in shown]] += 1
            lists.append((among, shown))
        return lists

    def _store(
        self,
        state: StateFile,
        engine: Engine,
        contexts: list[Context],
        lists: list[tuple[Ints, list[tuple[Ranked, float]]]],
        is_restricted: bool,
    ) -> list[Decision]:
        requests, numbers = [], engine.numbers
        for context, (among, shown) in zip(contexts, lists, strict=True):
            is_listed = is_restricted or len(among) <= _MOST_LISTED
            eligible = [numbers[at] for at in among.tolist()] if is_listed else None
            picks = [(numbers[ranked.action], chance) for ranked, chance in shown]
            requests.append(records.Request(context, eligible, picks))
        picked, now = [pick for _, shown in lists for pick in shown], time.time()
        with state.transaction(write=True):
            first = records.add(state, requests, now)
            settled = self._silence.give_defaults(state, first - 1, first + len(picked) - 1, now)
        self._silence.note(settled, now)
        return [
            Decision(id, engine.items[at].id, mean, width, chance)
            for id, ((at, mean, width), chance) in enumerate(picked, first)
        ]


def _offers(among: Any, index: pd.Index | None) -> list[list[str] | None]:
    """The eligible ids for one context, or for each of a DataFrame's rows."""
    count = 1 if index is None else len(index)
    labels = among.index if isinstance(among, pd.Series) else index
    if among is None:
        return [None] * count
    among = among if isinstance(among, str) or not np.iterable(among) else list(among)
    if (
        index is None
        or labels is None
        or not (isinstance(among, list) and any(map(_is_list, among)))
    ):
        return [action_ids(among, "among")] * count
    if len(among) != count:
        raise ValueError(f"among has {len(among):,} lists for {count:,} contexts")
    if not labels.equals(index):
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
