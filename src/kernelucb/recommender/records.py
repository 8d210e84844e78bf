"""A state's rewards and decisions, their contexts, and what it means when a reward never comes."""

import json
import math
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

from kernelucb import _checks
from kernelucb.policies.bookkeeping import FEWEST_MISSING, seem_unreported
from kernelucb.recommender.contexts import Context, ContextColumns
from kernelucb.recommender.state_file import StateFile
from kernelucb.tables.table import Table

_RECENT = 1000  # contexts, which show the kinds of the columns
_WINDOW = 2000  # decisions that one look for missing rewards covers
_IDLE = 0.1  # the share of a wait in time, after which defaults are given before a choice
_UNREWARDED = "NOT EXISTS (SELECT 1 FROM rewards WHERE decision = decisions.id)"


class Reward(NamedTuple):
    """A reward for the item with this id. A label is also a reward of 0 for every other item."""

    item: str
    reward: float
    context: Context
    is_label: bool = False


class StoredReward(NamedTuple):
    """`item` is a place among the state's items, and `time` is in seconds since 1970."""

    item: int
    reward: float
    serial: int
    context: Any  # as JSON, which `contexts_of` reads
    is_label: bool
    decision: int | None
    is_default: bool
    place: int  # in a list, from 0
    time: float


class Request(NamedTuple):
    """One context's list. Items are their numbers in the state, each with its propensity."""

    context: Context
    eligible: list[int] | None  # None if they are all of a large catalogue
    shown: list[tuple[int, float]]


def context_columns(state: StateFile) -> ContextColumns:
    """Return the columns of the state's contexts. There are none if its rewards have none."""
    return state.setting("recipe", ContextColumns) or ContextColumns()


def allow_contexts(state: StateFile) -> ContextColumns:
    """Let a state that has had no contexts learn their columns, if its policy can use any."""
    if not {"recipe", "policy"} & state.settings().keys():
        with state.transaction(write=True):
            state.set("recipe", ContextColumns(is_open=True))
    return context_columns(state)


def read_rows(
    state: StateFile, columns: ContextColumns, table: Table
) -> tuple[list[Context], list[str]]:
    """A file's rows as contexts, and notes."""
    if not columns.is_open:
        return columns.read(table)
    recent = []
    for name in ("rewards", "decisions"):
        query = f"SELECT rowid, context FROM {name} ORDER BY rowid DESC LIMIT {_RECENT}"
        for row, text in state.connection.execute(query):
            recent.append(read_context(state, columns, name, row, text))
    return columns.read(table, recent)


def read_context(
    state: StateFile, columns: ContextColumns, table: str, row: int, text: Any
) -> Context:
    """Return the context that this row of a table holds as JSON."""
    try:
        context = json.loads(text or "{}")
        wrong = columns.misfits(context)
    except (ValueError, TypeError, AttributeError, RecursionError):
        raise state.edited(table, row, "context is not a JSON object") from None
    if wrong:
        rule = columns.rules.get(wrong[0])
        kind = f"of the kind {rule.kind}" if rule else "text, a number or a list of numbers"
        raise state.edited(table, row, f"the context's {wrong[0]} is not {kind}")
    return dict(context)


def contexts_of(
    state: StateFile, columns: ContextColumns, stored: Iterable[StoredReward]
) -> list[Context]:
    """Return the context of each of these rewards."""
    return [read_context(state, columns, "rewards", each.serial, each.context) for each in stored]


def add_rewards(state: StateFile, rewards: Sequence[Reward]) -> None:
    """Store all of these rewards, or none."""
    with state.transaction(write=True):
        numbers = {item: state.number(item) for item in {each.item for each in rewards}}
        state.connection.executemany(
            "INSERT INTO rewards (item, reward, context, is_label) VALUES (?, ?, ?, ?)",
            (
                (numbers[item], _checks.finite(reward, "the reward"), _as_json(context), is_label)
                for item, reward, context, is_label in rewards
            ),
        )


def stored_rewards(state: StateFile, places: dict[int, int], after: float) -> list[StoredReward]:
    """Return the rewards with a serial number above `after`, oldest first, within a transaction."""
    query = """SELECT serial, context, is_label, decision, is_default,
        ifnull((SELECT max(place - 1, 0) FROM decisions WHERE id = decision), 0),
        (julianday(recorded) - 2440587.5) * 86400 FROM rewards WHERE serial > ? ORDER BY serial"""
    rows = zip(state.rewards(after, places), state.connection.execute(query, [after]), strict=True)
    found = [StoredReward(*pair, *others) for pair, others in rows]
    for each in found:
        if each.time is None:
            problem = "recorded is not a time like 2024-01-25 10:30:00"
            raise state.edited("rewards", each.serial, problem)
    return found


def _add_decisions(state: StateFile, requests: Sequence[Request], now: float) -> range:
    """Store these lists, within a transaction that writes, and return their decisions' ids.

    No id is ever used twice. A request has the id of its first place.
    """
    query = "SELECT ifnull(max(seq), 0) + 1 FROM sqlite_sequence WHERE name = 'decisions'"
    first = state.value(query)
    decided = _as_text(now)
    rows: list[tuple[object, ...]] = []
    for context, eligible, shown in requests:
        request = first + len(rows)
        text = _as_json(context)
        for place, (item, propensity) in enumerate(shown, 1):
            offer = json.dumps(eligible) if eligible and place == 1 else None
            rows.append((first + len(rows), item, text, propensity, decided, request, place, offer))
    insert = """INSERT INTO decisions (id, item, context, propensity, decided, request, place,
        eligible) VALUES (?, ?, ?, ?, ?, ?, ?, ?)"""
    state.connection.executemany(insert, rows)
    return range(first, first + len(rows))


def reward_decisions(state: StateFile, rewards: dict[int, float], correct: bool) -> bool:
    """Store these decisions' rewards, all or none. Return whether one that was given is corrected.

    The same reward again changes nothing, so a call can be retried. One that replaces another moves
    to the end of the rewards, where the running programs find it.
    """
    find = """SELECT reward, is_default FROM decisions
        LEFT JOIN rewards ON decision = decisions.id WHERE decisions.id = ?"""
    insert = """INSERT INTO rewards (item, context, decision, reward)
        SELECT item, context, id, ?2 FROM decisions WHERE id = ?1"""
    update = """UPDATE rewards SET reward = ?2, is_default = 0,
        serial = (SELECT max(serial) + 1 FROM rewards) WHERE decision = ?1"""
    run = state.connection.execute
    corrected = False
    with state.transaction(write=True):
        for decision, value in rewards.items():
            found = run(find, [decision]).fetchone()
            if found is None:
                problem = f"{state.path.name} has no decision {decision}"
                raise ValueError(f"{problem}; give an id from choose")
            earlier, is_default = found
            if earlier is None:
                run(insert, (decision, value))
            elif earlier != value:
                if not (is_default or correct):
                    problem = f"decision {decision} has the reward {earlier:g} already"
                    raise ValueError(f"{problem}; give correct=True to replace it")
                run(update, (decision, value))
                corrected |= not is_default
            elif is_default:
                run("UPDATE rewards SET is_default = 0 WHERE decision = ?", [decision])
    return corrected


def answer_decisions(state: StateFile, rewards: dict[int, float]) -> dict[int, float]:
    """Store and return the rewards of decisions that have none yet, or another default."""
    query = "SELECT 1 FROM rewards WHERE decision = ? AND (reward = ? OR NOT is_default)"
    news = {id: reward for id, reward in rewards.items() if not state.value(query, id, reward)}
    reward_decisions(state, news, correct=False)
    return news


def last_answered(state: StateFile) -> int:
    """The id of the latest decision that was given a reward, or 0."""
    query = """SELECT decision FROM rewards WHERE decision IS NOT NULL AND NOT is_default
        ORDER BY decision DESC LIMIT 1"""
    return int(state.value(query) or 0)


def pending(state: StateFile, after: float) -> list[tuple[int, int]]:
    """The later decisions that have no reward: their ids, and their items' numbers."""
    query = f"SELECT id, item FROM decisions WHERE id > ? AND {_UNREWARDED} ORDER BY id"
    return state.connection.execute(query, [after]).fetchall()


@dataclass(frozen=True)
class Wait:
    """The setting `wait`. It lasts for so many later decisions, or else for so many seconds."""

    length: float
    is_in_seconds: bool
    default_reward: float


class DefaultRewards:
    """Gives `default_reward` to decisions whose `wait` is over. Without a wait, it only warns.

    `wait` is a number of later decisions, a time, infinity, or None for the state's own wait.
    """

    def __init__(self, wait: Any, default_reward: Any) -> None:
        if wait is None and default_reward is not None:
            raise ValueError("default_reward needs a wait: a number of decisions, or a timedelta")
        default = _checks.finite(default_reward or 0, "default_reward")
        self._is_given = wait is not None
        self._keeps_default = default_reward is None
        self._wait = None
        if isinstance(wait, timedelta):
            self._wait = Wait(_checks.positive(wait.total_seconds(), "wait"), True, default)
        elif wait not in (None, math.inf):
            self._wait = Wait(_checks.whole(wait, "wait", 0, 2**62), False, default)
        self._settled = 0  # all decisions up to this one are known to have a reward
        self._looked_at = 0.0
        self._has_warned = False

    @property
    def is_overdue(self) -> bool:
        """Whether a wait in time may have run out for many decisions since the last look."""
        wait = self._wait
        idle = time.time() - self._looked_at
        return wait is not None and wait.is_in_seconds and idle > _IDLE * wait.length

    def start(self, state: StateFile) -> None:
        """Store a wait that was given, or else take the state's. Then give the defaults."""
        stored = state.setting("wait", Wait)
        if stored and self._wait and self._keeps_default:
            self._wait = replace(self._wait, default_reward=stored.default_reward)
        if not self._is_given:
            self._wait = stored
        elif self._wait is None:
            state.connection.execute("DELETE FROM settings WHERE name = 'wait'")
        elif self._wait != stored:
            state.set("wait", self._wait)
        self.give(state)

    def give(self, state: StateFile) -> None:
        """Give the defaults that are due."""
        if self._wait is not None:
            self.store_decisions(state, [])

    def store_decisions(self, state: StateFile, requests: Sequence[Request]) -> range:
        """Store these lists and the defaults then due in one transaction. Return the new ids."""
        insert = f"""INSERT INTO rewards (item, context, decision, reward, is_default)
            SELECT item, context, id, ?, 1 FROM decisions
            WHERE id > ? AND id <= ? AND {_UNREWARDED} ORDER BY id"""
        with state.transaction(write=True):
            now = time.time()
            new = _add_decisions(state, requests, now)
            # The new decisions have had no chance of a reward yet.
            through = min(self._last_overdue(state, new.stop - 1, now), new.start - 1)
            if self._wait and through > self._settled:
                values = self._wait.default_reward, self._settled, through
                state.connection.execute(insert, values)
        self._settled = max(self._settled, through)
        self._looked_at = now
        return new

    def warnings(self, state: StateFile, new: range) -> list[str]:
        """Say, once, if rewards seem to be reported only when they are good.

        A decision counts as passed over if a later one has its reward. Otherwise that may be late.
        """
        earlier = new.start - 1
        is_time_to_look = earlier // FEWEST_MISSING != (new.stop - 1) // FEWEST_MISSING
        if self._wait is not None or self._has_warned or not is_time_to_look:
            return []
        query = """SELECT reward FROM decisions LEFT JOIN rewards ON decision = decisions.id
            WHERE decisions.id > ? ORDER BY decisions.id LIMIT ?"""
        rows = state.connection.execute(query, (earlier - _WINDOW, min(earlier, _WINDOW)))
        values = [value for (value,) in rows]
        given = [value for value in values if value is not None]
        while given and values[-1] is None:
            values.pop()
        missing = len(values) - len(given)
        is_too_early = not given and missing < _WINDOW
        if is_too_early or not seem_unreported(missing, len(given), len(set(given)) == 1):
            return []
        self._has_warned = True
        return [
            f"{missing:,} of {len(values):,} recent decisions have had no reward, and the "
            "recommender learns nothing from them. If no reward means no click, open it with "
            "wait=... and default_reward=0"
        ]

    def _last_overdue(self, state: StateFile, last: int, now: float) -> int:
        """The id up to which every decision's wait is over. `last` is the latest decision."""
        if self._wait is None:
            return 0
        if not self._wait.is_in_seconds:
            return last - int(self._wait.length) - 1
        query = """SELECT coalesce((SELECT id - 1 FROM decisions WHERE id > ? AND decided >= ?
            ORDER BY id LIMIT 1), (SELECT max(id) FROM decisions), 0)"""
        return int(state.value(query, self._settled, _as_text(now - self._wait.length)))


def _as_json(context: Context) -> str:
    return json.dumps(context, ensure_ascii=False)


def _as_text(moment: float) -> str:
    """As SQLite writes a time, with milliseconds."""
    return f"{datetime.fromtimestamp(max(moment, 0), UTC):%Y-%m-%d %H:%M:%S.%f}"[:-3]
