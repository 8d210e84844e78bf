"""What users' files add to a state: catalogues of items, and tables of outcomes."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from kernelucb.recommender import feature_cache
from kernelucb.recommender.contexts import ContextColumns
from kernelucb.recommender.model import saved_roles
from kernelucb.recommender.records import Reward, allow_contexts, context_columns, read_rows
from kernelucb.recommender.state_file import StateFile, new_state
from kernelucb.tables.cells import unified
from kernelucb.tables.grid import check_size, name_key
from kernelucb.tables.items import Item, ignored_columns, items_of, kept_fields, text_of
from kernelucb.tables.opml import Feed, is_opml, read_opml
from kernelucb.tables.table import Table, read_table, without_log_columns
from kernelucb.text import listed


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
            state.rewards()  # one whose item was deleted by hand must not pass to a new item
        stored = {e.id: Item(e.id, e.title, f) for e, f in zip(entries, fields, strict=True)}
        notes: list[str] = []
        changed = {}
        spellings = unified([*stored, *(item.id for item in items)], "id", notes)[len(stored) :]
        for item, spelling in zip(items, spellings, strict=True):
            key = item.id if item.id in stored else spelling
            changed[key] = stored[key] = stored.get(key, Item(key, "", {})).updated(item)
        check_size(state.path, len(stored), "items", "use a second state file")
        fields = [item.fields for item in stored.values()]
        features = feature_cache.compute_features(state, fields)
        with state.transaction(write=True):
            if state.revision() == revision:
                state.put(changed.values())
                feature_cache.store_features(state, features, state.digest())
                known = sum(entry.active and entry.id in changed for entry in entries)
                return AddedItems(len(changed) - known, known, notes + features.notes)


def read_catalogues(
    paths: Sequence[Path], options: TableOptions, in_use: Iterable[str] = ()
) -> tuple[list[Item], list[str]]:
    """Return one item for each id in the files, and notes for the user.

    Where two files describe the same item, the values in the later one win. `in_use` names the
    columns that the state has already.
    """
    items: dict[str, Item] = {}
    notes: list[str] = []
    known = set(map(name_key, in_use))
    entries = 0
    for path in paths:
        if is_opml(path):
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
    return list(items.values()), notes


def _merged(first: Item, second: Item) -> Item:
    """Merge two entries with the same id. A feed that is filed twice keeps both its folders."""
    item = first.updated(second)
    one, other = first.fields.get("folder"), second.fields.get("folder")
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


def read_outcomes(
    state: StateFile, table: Table, id: str | None, reward: str | None
) -> tuple[list[Reward], list[str]]:
    """Return a reward for each complete row, and notes for the user.

    The columns have the names given, or else those of the table that the state was made from. If
    that was a labelled table, rows without a column of rewards are labels.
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
    return [Reward(ids[row], rewards[row], contexts[row], is_label) for row in complete], notes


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
