"""A state's decisions and rewards, and what it means when a decision gets no reward."""

import json
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

from kernelucb import _checks
from kernelucb.recommender.contexts import Context, ContextColumns, learn_columns
from kernelucb.recommender.state_file import StateFile
from kernelucb.tables.table import Table

_RECENT = 1000  # contexts, which show the kinds of the columns


class Reward(NamedTuple):
    """A reward for the item with this id. A label is also a reward of 0 for every other item."""

    item: str
    reward: float
    context: Context
    is_label: bool = False


class Stored(NamedTuple):
    """A stored reward. `item` is a place among the state's items, and `time` in seconds."""

    item: int
    reward: float
    serial: int
    context: Any  # as JSON, until `read_context`
    is_label: bool
    decision: int | None
    is_default: bool
    time: float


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
    """A file's rows as contexts, and notes. A column that the state has had as text stays text."""
    if not columns.is_open:
        return columns.read(table)
    recent = [
        read_context(state, columns, name, *row)
        for name in ("rewards", "decisions")
        for row in state.connection.execute(
            f"SELECT rowid, context FROM {name} ORDER BY rowid DESC LIMIT {_RECENT}"
        )
    ]
    rules = learn_columns(recent).rules.items()
    return columns.read(table, {name for name, rule in rules if rule.fits("")})


def add_rewards(state: StateFile, rewards: Sequence[Reward]) -> None:
    """Store all of these rewards, or none."""
    with state.transaction(write=True):
        numbers = {item: state.number(item) for item in {each.item for each in rewards}}
        state.connection.executemany(
            "INSERT INTO rewards (item, reward, context, is_label) VALUES (?, ?, ?, ?)",
            (
                (numbers[item], _checks.finite(reward, "the reward"), as_json(context), is_label)
                for item, reward, context, is_label in rewards
            ),
        )


def stored_rewards(state: StateFile, places: dict[int, int], after: float) -> list[Stored]:
    """Return the rewards with a serial number above `after`, oldest first, within a transaction."""
    query = """SELECT serial, context, is_label, decision, is_default,
        (julianday(recorded) - 2440587.5) * 86400 FROM rewards WHERE serial > ? ORDER BY serial"""
    rows = zip(state.rewards(after, places), state.connection.execute(query, [after]), strict=True)
    found = [Stored(*pair, *others) for pair, others in rows]
    if timeless := [each.serial for each in found if each.time is None]:
        raise state.edited(
            "rewards", timeless[0], "recorded is not a time like 2024-01-25 10:30:00"
        )
    return found


def as_json(context: Context) -> str:
    return json.dumps(context, ensure_ascii=False)


def read_context(
    state: StateFile, columns: ContextColumns, table: str, row: int, text: Any
) -> Context:
    """Return the context that this row of a table holds as JSON."""
    try:
        wrong = columns.misfits(context := json.loads(text or "{}"))
    except (ValueError, TypeError, AttributeError, RecursionError):
        raise state.edited(table, row, "context is not a JSON object") from None
    if wrong:
        rule = columns.rules.get(wrong[0])
        kind = f"of the kind {rule.kind}" if rule else "text, a number or a list of numbers"
        raise state.edited(table, row, f"the context's {wrong[0]} is not {kind}")
    return dict(context)


_UNREWARDED = "NOT EXISTS (SELECT 1 FROM rewards WHERE decision = decisions.id)"


class Request(NamedTuple):
    """One context's list. Items are their numbers in the state, each with its propensity."""

    context: Context
    eligible: list[int] | None  # None if they are all of a large catalogue
    shown: list[tuple[int, float]]


def add(state: StateFile, requests: Sequence[Request], now: float) -> int:
    """Store these lists, within a transaction that writes, and return the first decision's id.

    The others follow on from it. No id is ever used twice. A request has the id of its first place.
    """
    first, rows = last_id(state) + 1, list[tuple[object, ...]]()
    for context, eligible, shown in requests:
        request, text = first + len(rows), as_json(context)
        for place, (item, propensity) in enumerate(shown, 1):
            offer = json.dumps(eligible) if eligible and place == 1 else None
            row = item, text, propensity, _as_text(now), request, place, offer
            rows.append((first + len(rows), *row))
    columns = "id, item, context, propensity, decided, request, place, eligible"
    insert = f"INSERT INTO decisions ({columns}) VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
    state.connection.executemany(insert, rows)
    return first


def last_id(state: StateFile) -> int:
    query = "SELECT ifnull(max(seq), 0) FROM sqlite_sequence WHERE name = 'decisions'"
    return int(state.connection.execute(query).fetchone()[0])


def reward(state: StateFile, rewards: Sequence[tuple[int, float]], correct: bool) -> bool:
    """Store these decisions' rewards, all or none. Return whether one that was given is corrected.

    The same reward again changes nothing, so a call can be retried. One that replaces another moves
    to the end of the rewards, where the running programs find it.
    """
    run, corrected = state.connection.execute, False
    find = """SELECT reward, is_default FROM decisions
        LEFT JOIN rewards ON decision = decisions.id WHERE decisions.id = ?"""
    insert = """INSERT INTO rewards (item, context, decision, reward)
        SELECT item, context, id, ?2 FROM decisions WHERE id = ?1"""
    replace = """UPDATE rewards SET reward = ?2, is_default = 0,
        serial = (SELECT max(serial) + 1 FROM rewards) WHERE decision = ?1"""
    with state.transaction(write=True):
        for decision, value in rewards:
            if (found := run(find, [decision]).fetchone()) is None:
                advice = "give an id from choose"
                raise ValueError(f"{state.path.name} has no decision {decision}; {advice}")
            earlier, is_default = found
            if earlier is None:
                run(insert, (decision, value))
            elif earlier != value:
                if not (is_default or correct):
                    advice = "give correct=True to replace it"
                    raise ValueError(
                        f"decision {decision} has the reward {earlier:g} already; {advice}"
                    )
                run(replace, (decision, value))
                corrected |= not is_default
            elif is_default:
                run("UPDATE rewards SET is_default = 0 WHERE decision = ?", [decision])
    return corrected


def give_default(state: StateFile, after: int, through: int, value: float) -> None:
    """Give this reward to the decisions with these ids that have none."""
    insert = f"""INSERT INTO rewards (item, context, decision, reward, is_default)
        SELECT item, context, id, ?, 1 FROM decisions WHERE id > ? AND id <= ? AND {_UNREWARDED}
        ORDER BY id"""
    state.connection.execute(insert, (value, after, through))


def last_before(state: StateFile, after: int, moment: float) -> int:
    """The id up to which the decisions were all made before this time. That holds up to `after`."""
    query = """SELECT coalesce((SELECT id - 1 FROM decisions WHERE id > ? AND decided >= ?
        ORDER BY id LIMIT 1), (SELECT max(id) FROM decisions), 0)"""
    return int(state.connection.execute(query, (after, _as_text(moment))).fetchone()[0])


def pending(state: StateFile, after: int) -> list[tuple[int, int]]:
    """The later decisions that have no reward: their ids, and their items' numbers."""
    query = f"SELECT id, item FROM decisions WHERE id > ? AND {_UNREWARDED} ORDER BY id"
    return state.connection.execute(query, [after]).fetchall()


def rewards_since(state: StateFile, after: int) -> list[float | None]:
    """Each later decision's reward, or None."""
    query = """SELECT reward FROM decisions LEFT JOIN rewards ON decision = decisions.id
        WHERE decisions.id > ? ORDER BY decisions.id"""
    return [value for (value,) in state.connection.execute(query, [after])]


def _as_text(moment: float) -> str:
    """As SQLite writes a time, with milliseconds."""
    return f"{datetime.fromtimestamp(max(moment, 0), UTC):%Y-%m-%d %H:%M:%S.%f}"[:-3]


_EVERY, _WINDOW = 50, 2000  # decisions between two looks for missing rewards, and those looked at
_IDLE = 0.1  # the share of a wait in time, after which defaults are given before a choice
_ADVICE = (
    "and the recommender learns nothing from them. If no reward means no click, open it with "
    "wait=... and default_reward=0"
)


class Silence:
    """`wait` is a number of later decisions, or a time, or None for no limit."""

    def __init__(self, wait: Any, default_reward: Any) -> None:
        if wait is None and default_reward is not None:
            raise ValueError("default_reward needs a wait: a number of decisions, or a timedelta")
        if isinstance(wait, timedelta):
            _checks.positive(wait.total_seconds(), "wait")
        elif wait is not None:
            wait = _checks.whole(wait, "wait", 0, 2**62)
        self._wait: int | timedelta | None = wait
        self._default = _checks.finite(default_reward or 0.0, "default_reward")
        self._settled = 0  # all decisions up to this one are known to have a reward
        self._looked_at, self._has_warned = 0.0, False

    @property
    def has_wait(self) -> bool:
        return self._wait is not None

    def is_overdue(self, now: float) -> bool:
        """Whether a wait in time may have run out for many decisions since the last look."""
        if not isinstance(self._wait, timedelta):
            return False
        return now - self._looked_at > _IDLE * self._wait.total_seconds()

    def give_defaults(self, state: StateFile, earlier: int, last: int, now: float) -> int:
        """Return what to tell `note` once the transaction has been committed.

        `last` is the latest decision. Those after `earlier` have had no chance of a reward yet.
        """
        if self._wait is None:
            return 0
        if isinstance(self._wait, timedelta):
            through = last_before(state, self._settled, now - self._wait.total_seconds())
        else:
            through = last - self._wait - 1
        if (through := min(through, earlier)) > self._settled:
            give_default(state, self._settled, through, self._default)
        return through

    def note(self, settled: int, now: float) -> None:
        self._settled, self._looked_at = max(self._settled, settled), now

    def warning(self, state: StateFile, earlier: int, last: int) -> str | None:
        """Say, once, if rewards seem to be reported only when they are good.

        A decision counts as passed over if a later one has its reward. Otherwise that may be late.
        """
        if self._wait is not None or self._has_warned or earlier // _EVERY == last // _EVERY:
            return None
        values = rewards_since(state, earlier - _WINDOW)[: min(earlier, _WINDOW)]
        given = [value for value in values if value is not None]
        while given and values[-1] is None:
            values.pop()
        missing = len(values) - len(given)
        only_clicks = len(given) >= 5 and len(set(given)) == 1 and missing >= _EVERY
        mostly_missing = missing >= max(4 * len(given), 4 * _EVERY if given else _WINDOW)
        self._has_warned = only_clicks or mostly_missing
        share = f"{missing:,} of {len(values):,} recent decisions have had no reward"
        return f"{share}, {_ADVICE}" if self._has_warned else None
