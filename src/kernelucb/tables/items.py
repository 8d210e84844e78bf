"""A table as a catalogue of items, and the features of items from their fields."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from kernelucb.tables.features import Features, comparable, features_of
from kernelucb.tables.fields import Field, Fields, read_fields, text_of, typed_cells, updated
from kernelucb.tables.grid import name_key
from kernelucb.tables.kinds import ROW_COUNTER, Column, as_words, holds_urls, read_column
from kernelucb.tables.labels import unified
from kernelucb.tables.table import Table
from kernelucb.text import quoted

_TITLES = ("title", "name", "headline", "subject")
PROSE = ("title", "description", "summary")  # joined, so that a title can match a description


class Item(NamedTuple):
    """An item as a catalogue describes it. `fields` maps column names to cells."""

    id: str
    title: str
    fields: Fields

    def updated(self, newer: "Item") -> "Item":
        """Return this item with the newer values, keeping any that `newer` does not give."""
        return Item(self.id, newer.title or self.title, updated(self.fields, newer.fields))


def items_of(
    table: Table, wanted: str, ignore: Sequence[str], known: set[str]
) -> tuple[list[Item], list[str]]:
    """Return an item for each id in the column `wanted`, and notes for the user.

    Columns that say nothing about an item are left out: a reward, a copy of the id, or a row
    counter. They are recognised here, while the rows are still those of one file. A column that
    is `known` from earlier files is never taken for one of the last two.
    """
    path = table.path
    id_column = table.find(wanted)
    ignored = ignored_columns(path, {name: table.like(name) for name in ignore}, table.notes)
    table, disagreeing = _one_row_an_item(table, id_column)
    ids, notes = table.text(id_column), table.notes
    headers = {name_key(name): name for name in table.names}
    title = next((headers[key] for key in _TITLES if key in headers), None)
    titles = table.text(title) if title else [""] * len(table)
    columns: dict[str, Sequence[Field]] = {}
    if title and title not in (id_column, *ignored):
        columns["title"] = titles
    id_values, used = comparable(table, id_column), [title] if title else []
    for name in table.names:
        if name in (title, id_column, *ignored):
            continue
        is_new = name_key(name) not in known
        if name_key(name) == "reward":
            notes.append(f"{name}: ignored, as rewards come from kernelucb record")
        elif is_new and len(table) > 2 and comparable(table, name) == id_values:
            notes.append(f"{name}: ignored, as it is a copy of the id")
        elif is_new and read_column(table, name) is ROW_COUNTER:
            notes.append(f"{name}: ignored, as {ROW_COUNTER.remark}")
        else:
            stored = name
            while name_key(stored) in map(name_key, columns):  # catalogues ignore a name's case
                stored = f"{stored} ({table.names.index(name) + 1})"
                notes.append(f"{path.name}: {quoted(name)} is called {quoted(stored)}")
            columns[stored] = typed_cells(table, name)
            used.append(name)
    if name := next((name for name in used if name in disagreeing), ""):
        raise ValueError(f"{disagreeing[name]}, with another {name}; give each item its own id")
    if holds_urls(ids):  # a feed's address says what it is about
        columns["feed url" if "url" in map(name_key, columns) else "url"] = ids
    items = [
        Item(ids[row], titles[row], kept_fields({n: c[row] for n, c in columns.items()}, ignored))
        for row in range(len(table))
    ]
    return items, notes


def item_columns(fields: list[Fields]) -> dict[str, Column]:
    """Decide what each of the items' columns holds."""
    cells = _aligned(fields)
    prose = [name for name in cells if name_key(name) in PROSE]
    columns: dict[str, Column] = {}
    if prose:
        texts = zip(*(map(text_of, cells[name]) for name in prose), strict=True)
        columns[" and ".join(prose)] = as_words("text", [" ".join(t).strip() for t in texts])
    for name in cells:
        if name_key(name) == "folder" and len(set(folders := [*map(text_of, cells[name])])) > 1:
            columns[name] = as_words("text", folders)  # nested folders share words
        elif name not in prose:
            columns[name] = read_fields(name, cells[name])
    return columns


def item_features(fields: list[Fields]) -> Features:
    """Return a row of features for each item, and notes on how each column was read.

    If no column is usable, the frame has none. That is not an error, since items can still
    be ranked by their own rewards.
    """
    features = features_of(item_columns(fields), len(fields))
    if not features.frame.shape[1]:
        alone = "no column describes the items, so each is judged by its own rewards alone"
        features.notes.append(alone)
    return features


def ignored_columns(path: Path, matches: dict[str, list[str]], notes: list[str]) -> set[str]:
    """Return the columns that match the names in --ignore, and note each name without any."""
    absent = [name for name, columns in matches.items() if not columns]
    notes += [f"{path.name} has no {quoted(name)} to ignore" for name in absent]
    return {column for columns in matches.values() for column in columns}


def kept_fields(fields: Fields, ignored: set[str]) -> Fields:
    """Drop the ignored columns, and the empty cells, which must not erase earlier values."""
    return {name: cell for name, cell in fields.items() if cell != "" and name not in ignored}


def check_id(item: str, place: str) -> None:
    """Refuse an id that is empty, or that cannot be typed."""
    if not item:
        raise ValueError(f"{place}: the id is empty; fill it in or remove it")
    if re.search(r"[\x00-\x1f\x7f-\x9f]", item):
        raise ValueError(f"{place}: the id holds a line break or control character; retype it")


def _one_row_an_item(table: Table, column: str) -> tuple[Table, dict[str, str]]:
    """Merge the rows of each id.

    For each column in which two rows of one id disagree, also return words that name those rows.
    """
    ids, first = unified(table.text(column), column, table.notes), dict[str, int]()
    for row, item in enumerate(ids):
        check_id(item, table.where(row))
        first.setdefault(item, row)
    if len(first) < len(ids):
        table.notes.append(f"rows that repeat an id were merged: {len(ids) - len(first)} in all")
    numbers = {item: number for number, item in enumerate(first)}
    merged, varying = table.by_item([numbers[item] for item in ids])
    return merged, {
        name: f"{table.where(row)}: the id {quoted(ids[row])} is also in row "
        f"{table.row_numbers[first[ids[row]]]}"
        for name, row in varying.items()
    }


def _aligned(fields: list[Fields]) -> dict[str, list[Field]]:
    """Arrange the items' fields as columns. `Price` in one catalogue is `price` in another."""
    headers: dict[str, str] = {}
    spellings = dict.fromkeys(name for item in fields for name in item)
    header = {name: headers.setdefault(name_key(name), name) for name in spellings}
    cells: dict[str, list[Field]] = {name: [""] * len(fields) for name in headers.values()}
    for row, item in enumerate(fields):
        for name, cell in item.items():
            cells[header[name]][row] = cell
    return cells
