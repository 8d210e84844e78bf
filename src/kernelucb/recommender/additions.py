"""What users' files add to a state: catalogues of items, and tables of outcomes."""

import math
import re
from collections.abc import Sequence
from itertools import compress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from kernelucb._records import category_code
from kernelucb._types import Floats
from kernelucb.recommender import feature_cache
from kernelucb.recommender.articles.store import web_link
from kernelucb.recommender.contexts import ContextColumns
from kernelucb.recommender.model import saved_roles
from kernelucb.recommender.records import (
    Reward,
    add_rewards,
    allow_contexts,
    answer_decisions,
    context_columns,
    read_rows,
)
from kernelucb.recommender.state_file import StateFile, new_state
from kernelucb.tables.cells import distinct_values, is_missing, read_dates, unified
from kernelucb.tables.columns import comparable, holds_numbers
from kernelucb.tables.grid import check_size, name_key, tidy
from kernelucb.tables.items import Item, check_id, ignored_columns, items_of, kept_fields, text_of
from kernelucb.tables.opml import Feed, is_opml, read_opml
from kernelucb.tables.table import UNNAMED, Table, exported_column, read_table, without_log_columns
from kernelucb.text import listed, masked, quoted, rows_like

# How many different rows show that two tables share them, and that this is no coincidence.
_IF_IN_ORDER, _IF_UNIQUE, _IF_SHUFFLED = 3, 5, 10
_BITS = 60  # of surprise, which show that a common run of rows is none


class TableOptions(NamedTuple):
    """How to read the catalogues. Each field is the command-line option of the same name."""

    id: str | None = None  # "id", or without a header the first column
    ignore: Sequence[str] = ()
    sheet: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    no_header: bool = False


class AddedItems(NamedTuple):
    """How many items were newly put on offer, how many were on offer already, and notes."""

    new: int
    known: int
    notes: list[str]


def create_state(path: Path, items: Sequence[Item]) -> None:
    """Make a state without a history, which learns its contexts' columns."""
    if not items:
        raise ValueError("actions is empty; give at least one")
    with new_state(path) as state:
        allow_contexts(state)
        add_items(state, items)


def add_items(state: StateFile, items: Sequence[Item]) -> AddedItems:
    """Add new items, update known ones and restore removed ones.

    The features take long, so they are computed before the file is locked. If another command has
    added items meanwhile, the work is done again.
    """
    while True:
        with state.transaction():
            revision = state.revision()
            entries = state.items()
            fields = state.fields()
            state.check_for_orphans()
        stored = {e.id: Item(e.id, e.title, f) for e, f in zip(entries, fields, strict=True)}
        changed = {}
        printed = {masked(id): id for id in stored if masked(id) != id}
        for item in items:
            if item.id in printed:  # its fields would hold the stars too
                item = stored[printed[item.id]]
            elif re.match(r"https?://.*\*\*\*", item.id) and item.id not in stored:
                raise ValueError(f"{quoted(item.id)} has *** for a secret; give the whole address")
            changed[item.id] = stored[item.id] = stored.get(item.id, item).updated(item)
        check_size(state.path, len(stored), "items", "use a second state file")
        fields = [item.fields for item in stored.values()]
        features = feature_cache.compute_features(state, fields)
        with state.transaction(write=True):
            if state.revision() == revision:
                state.put(changed.values())
                feature_cache.store_features(state, features, state.digest())
                known = sum(entry.active and entry.id in changed for entry in entries)
                return AddedItems(len(changed) - known, known, features.notes)


def read_catalogues(
    state: StateFile, sources: Sequence[str | Path], options: TableOptions
) -> tuple[list[Item], list[str]]:
    """Return one item for each id in the files and for each address, and notes for the user.

    Where two files describe the same item, the values in the later one win. An id such as 1.0 takes
    the spelling that the state has for it, since a spreadsheet may have changed that.
    """
    items: dict[str, Item] = {}
    notes: list[str] = []
    known = {name_key(name) for fields in state.fields() for name in fields}
    entries = 0
    for source in map(str, sources):
        path = Path(source)
        if re.match(r"\w{2,}://", source):
            found = [_item_at(source)]
            remarks: list[str] = []
        elif is_opml(path):
            found, remarks = _items_from_opml(path, options)
        else:
            found, remarks = _items_from_table(path, options, known)
        known.update(map(name_key, {name for item in found for name in item.fields}))
        notes += remarks
        entries += len(found)
        for item in found:
            items[item.id] = _merged(items[item.id], item) if item.id in items else item
    if entries > len(items):
        notes.append(f"entries that repeat an id were merged: {entries - len(items)} in all")
    stored = dict.fromkeys(item.id for item in state.items())
    spellings = unified([*stored, *items], "id", notes)[len(stored) :]
    pairs = zip(items.values(), spellings, strict=True)
    return [item if item.id in stored else item._replace(id=id) for item, id in pairs], notes


def _item_at(address: str) -> Item:
    """The feed with this address."""
    check_id(address, "the address")
    if not web_link(address):
        raise ValueError(f"{quoted(address)} is no http or https address; correct it")
    return Item(tidy(address), "", {"url": tidy(address)})


def _merged(first: Item, second: Item) -> Item:
    """Merge two entries with the same id. A feed that is filed twice keeps both its folders."""
    item = first.updated(second)
    one = first.fields.get("folder")
    other = second.fields.get("folder")
    if one and other:
        folders = f"{text_of(one)}, {text_of(other)}".split(", ")
        item.fields["folder"] = ", ".join(dict.fromkeys(folders))
    return item


def _items_from_opml(path: Path, options: TableOptions) -> tuple[list[Item], list[str]]:
    """Return an item for each feed, with its URL as the id, and notes for the user."""
    feeds, notes = read_opml(path, options.encoding)
    matches = {name: [f for f in Feed._fields if f == name_key(name)] for name in options.ignore}
    ignored = ignored_columns(path, matches, notes)
    return [Item(f.url, f.title, kept_fields(f._asdict(), ignored)) for f in feeds], notes


def _items_from_table(
    path: Path, options: TableOptions, known: set[str]
) -> tuple[list[Item], list[str]]:
    wanted = options.id or ("1" if options.no_header else "id")
    settings = {key: getattr(options, key) for key in ("sheet", "decimal", "encoding", "no_header")}
    table = read_table(path, [wanted], **settings)
    check_size(path, len(table), "items")
    return items_of(table, wanted, options.ignore, known)


def learn_outcomes(
    state: StateFile, table: Table, id: str | None, reward: str | None, again: bool
) -> tuple[list[Reward], list[str]]:
    """Store a reward for each complete row. Return those rewards, and notes for the user.

    The columns have the names given, or else those of the table that the state was made from. If
    that was a labelled table, rows without a column of rewards are labels. Rows that the state has
    learnt before are skipped, unless they are to count `again`.
    """
    columns = context_columns(state)
    id, reward = _outcome_columns(table, columns, saved_roles(state), id, reward)
    ids = table.text(id)
    rewards = table.numbers(reward) if reward else np.ones(len(ids))
    others = table if columns.rules else without_log_columns(table, [id, reward])
    contexts, notes = read_rows(state, columns, others)
    if others.names and not (columns.rules or columns.is_open):
        notes.append(f"Not used, as {state.path.name} has had no contexts: {listed(others.names)}")
    notes.append(f"{id}: the item, with the reward in {reward}" if reward else f"{id}: the label")
    complete = [row for row, item in enumerate(ids) if item and not np.isnan(rewards[row])]
    if not complete:
        raise ValueError(f"{table.path.name} has no row with both an id and a reward; fill some in")
    gaps = set(range(len(table))).difference(complete)
    if gaps:
        notes.append(
            f"{len(gaps):,} of the rows left out for a gap, first {table.where(min(gaps))}"
        )
    first_rows = {ids[row]: row for row in reversed(complete)}
    for item, row in first_rows.items():
        try:
            state.number(item)
        except ValueError as error:
            problem = f"{table.where(row)}: {error}"
            raise ValueError(f"{problem} (a new item needs kernelucb add)") from None
    is_label = reward is None
    found = [Reward(ids[row], rewards[row], contexts[row], is_label) for row in complete]
    table = table.take(complete)
    hashes = row_hashes(table, [id, reward])
    are_events = len(first_rows) < len(complete)  # since some item comes twice
    with state.transaction(write=True):
        is_known = remember_rows(state, hashes, are_events) & (not again)
        decisions = {} if again else _own_decisions(state, table, id)
        is_known[list(decisions)] = True
        add_rewards(state, list(compress(found, ~is_known)))
        answers = {decisions[row]: found[row].reward for row in decisions}
        answered = answer_decisions(state, answers)
        query = "SELECT 1 FROM rewards WHERE decision = ? AND reward != ?"
        changed = [row for row, id in decisions.items() if state.value(query, id, answers[id])]
    if changed:
        advice = "to change it, call Recommender.reward with correct=True"
        notes.append(f"{table.where(changed[0])}: its decision has another reward; {advice}")
    is_known[[row for row in decisions if decisions[row] in answered]] = False
    if is_known.any():
        rows = rows_like(list(compress(table.row_numbers, is_known)))
        notes.append(f"{table.source}, {rows}: skipped as learnt before; to insist, give --again")
    return list(compress(found, ~is_known)), notes


def _outcome_columns(
    table: Table, columns: ContextColumns, saved: dict[str, str], id: str | None, reward: str | None
) -> tuple[str, str | None]:
    """The headers of the item and of the reward. Labels have no reward."""
    context = {columns.header(table, name) for name in columns.rules}

    def present(*names: str | None) -> list[str]:
        """The headers with these names, apart from the context's."""
        found = (header for name in names if name for header in table.like(name))
        return [header for header in dict.fromkeys(found) if header not in context]

    reward = reward or next(iter(present(saved.get("reward"), "reward")), None)
    if not reward and "label" in saved:
        return table.find(id or saved["label"]), None
    if not id:
        found = present(saved.get("id")) or present("action") or present("id", saved.get("label"))
        if len(found) > 1:
            problem = f"the chosen item could be in any of {listed(found)}"
            raise ValueError(f"{table.path.name}: {problem}; name its column with --id")
        id = found[0] if found else "id"
    return table.find(id), table.find(reward or "reward")


def row_hashes(table: Table, roles: list[str | None]) -> Floats:
    """A hash of each row, which stays the same if another program saves the table again."""
    columns = [_values(table, name) for name in filter(None, roles)]
    for name in sorted(table.names, key=name_key):
        key = name_key(name)
        if not re.match(rf"{UNNAMED}|Unnamed: |__index_level_", name):  # pandas' index
            columns.append([value and f"{key}={value}" for value in _values(table, name)])
    return np.array([category_code([*filter(None, row)]) for row in zip(*columns, strict=True)])


def _values(table: Table, name: str) -> list[str]:
    """A column's cells in one spelling. A gap is empty, and a time is cut to its minute."""
    cells = table.text(name)
    seconds = None if holds_numbers(cells) else read_dates(distinct_values(cells))
    values = (
        [str(seconds.get(cell, 0) // 60) for cell in cells] if seconds else comparable(table, name)
    )
    return ["" if is_missing(cell) else value for cell, value in zip(cells, values, strict=True)]


def remember_rows(state: StateFile, hashes: Floats, are_events: bool = True) -> Any:
    """Store a table's hashes, within a transaction. Return a mask of those rows that are known.

    Two equal rows may well be two events. So a row is known only as a part of a whole earlier
    table or, if the rows `are_events` and no list of the items, as a part of a long common run.
    """
    stored = state.connection.execute("SELECT hashes FROM learnt").fetchall()
    tables = [np.frombuffer(blob, "<f8") for (blob,) in stored]
    is_known = np.zeros(len(hashes), bool)
    if tables and are_events:
        is_known = _in_common_runs(np.concatenate(tables), hashes)
    for earlier in tables:
        is_known[_rows_of(earlier, hashes)] = True
    if not is_known.all():
        state.connection.execute("INSERT INTO learnt VALUES (?)", [hashes.astype("<f8").tobytes()])
    return is_known


def _rows_of(earlier: Floats, rows: Floats) -> Any:
    """An index of the earlier table's rows among these, if they are all there."""
    kinds = len(np.unique(earlier))
    for end in (slice(len(earlier)), slice(-len(earlier), None)):  # a log that has grown
        is_telling = len(rows) == len(earlier) or kinds >= _IF_IN_ORDER
        if is_telling and np.array_equal(rows[end], earlier):
            return end
    if kinds >= _IF_SHUFFLED and np.array_equal(np.sort(rows), np.sort(earlier)):
        return slice(None)
    is_shared = np.isin(rows, earlier)  # a list that has been filled in further
    return is_shared & (
        _IF_UNIQUE <= is_shared.sum() == len(np.unique(rows[is_shared])) == len(earlier)
    )


def _in_common_runs(earlier: Floats, rows: Floats) -> Any:
    """A mask of the rows in runs that `earlier` has too, and that chance would hardly repeat.

    A row's surprise is −log₂ of how often, elsewhere in the table, it follows the row before it.
    """
    codes = np.unique(rows, return_inverse=True)[1]
    before = np.roll(codes, 1)
    pairs = np.unique(before * len(rows) + codes, return_inverse=True)[1]
    chances = (np.bincount(pairs)[pairs] - 1 + 1 / len(rows)) / np.bincount(before)[before]
    surprise = np.append(0, np.cumsum(-np.log2(chances)))
    theirs = earlier.astype(np.uint64)
    ours = rows.astype(np.uint64)
    is_common = np.zeros(len(rows), bool)
    factor = np.array([0x9E3779B97F4A7C15], np.uint64)
    for half in 2 ** np.arange(9):  # each step makes the hashes those of runs twice as long
        theirs, ours = (each[:-half] * factor + each[half:] for each in (theirs, ours))
        factor *= factor
        is_telling = surprise[2 * half :] - surprise[: -2 * half] >= _BITS
        starts = np.isin(ours, theirs) & is_telling
        if starts.any():
            is_common |= np.convolve(starts, np.ones(2 * half)) > 0
    return is_common


def _own_decisions(state: StateFile, table: Table, id: str) -> dict[int, int]:
    """The decision of each row that was exported from this very state.

    Another state's export has the same ids, but not at the same times. Without any times, every row
    must have its decision's action.
    """
    if not table.like("decision_id"):
        return {}
    header = exported_column(table, "time") or next(iter(table.like("time")), None)
    times = table.text(header) if header else [""] * len(table)
    seconds = read_dates(distinct_values(times)) or {}
    actions = table.text(id)
    numbers = {action: state.number(action) for action in set(actions)}
    query = (
        "SELECT (julianday(decided) - 2440587.5) * 86400 FROM decisions WHERE id = ? AND item = ?"
    )
    found = {}
    for row, decision in enumerate(table.numbers("decision_id", strict=False).tolist()):
        decided = state.value(query, decision, numbers[actions[row]])
        time = seconds.get(times[row], math.nan)
        if decided is None and math.isnan(time):
            return {}
        if decided is not None and _may_stand_for(time, decided):
            found[row] = int(decision)
    return found


def _may_stand_for(time: float, decided: float) -> bool:
    """A spreadsheet may have cut the time to a second, a minute or a day, or changed its zone."""
    if math.isnan(time) or (time % 86400 == 0 and abs(decided - time) < 2 * 86400):
        return True
    precision = 0.002 if time % 1 else 1 if time % 60 else 60
    return abs(decided - time) < 86400 and abs(math.remainder(decided - time, 1800)) <= precision
