"""A table as a catalogue of items, and the features of items from their fields.

Only its own file can tell what 1,234 or 01/02/2024 means, and a state mixes several files. So a
cell is stored with the value that it had there. It is one of

- a string, for text;
- a number, if that is all that was typed;
- {"text": ..., "number": ...} or {"text": ..., "seconds": ...}, for other numbers and for dates.

The text is kept, since the same column may hold categories in another file.
"""

import math
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from kernelucb._checks import LARGEST
from kernelucb.tables.cells import distinct_values, read_dates, unified, unit_of
from kernelucb.tables.columns import (
    ROW_COUNTER,
    Column,
    Features,
    as_dates,
    as_words,
    comparable,
    features_of,
    holds_numbers,
    holds_urls,
    read_column,
)
from kernelucb.tables.grid import as_cell, name_key
from kernelucb.tables.table import Table
from kernelucb.text import quoted

Field: TypeAlias = str | float | dict[str, Any]
Fields: TypeAlias = dict[str, Field]

PROSE = ("title", "description", "summary")  # joined, so that a title can match a description
_TITLES = ("title", "name", "headline", "subject")


class Item(NamedTuple):
    """An item as a catalogue describes it. `fields` maps column names to cells."""

    id: str
    title: str
    fields: Fields

    def updated(self, newer: "Item") -> "Item":
        """Return this item with the newer values, keeping any that `newer` does not give.

        A newer `Price` replaces `price`, and keeps the older name.
        """
        names = {name_key(name): name for name in reversed(self.fields)}
        new = {names.get(name_key(name), name): field for name, field in newer.fields.items()}
        keys = set(map(name_key, new))
        kept = {n: field for n, field in self.fields.items() if n in new or name_key(n) not in keys}
        return Item(self.id, newer.title or self.title, kept | new)


def text_of(field: Field) -> str:
    """Return the cell as it was typed."""
    return str(field["text"]) if isinstance(field, dict) else as_cell(field)


def is_field(value: Any) -> bool:
    """Return whether a value from JSON is a stored cell."""
    if isinstance(value, dict) and set(value) in ({"text", "number"}, {"text", "seconds"}):
        number = value.get("number", value.get("seconds"))
        return isinstance(value["text"], str) and not isinstance(number, str) and is_field(number)
    return isinstance(value, str) or (type(value) in (int, float) and abs(value) <= LARGEST)


def items_of(
    table: Table, wanted: str, ignore: Sequence[str], known: set[str]
) -> tuple[list[Item], list[str]]:
    """Return an item for each id in the column `wanted`, and notes for the user.

    Columns that say nothing about an item are left out: a reward, a copy of the id, or a row
    counter. They are recognised here, while the rows are still those of one file. A column that
    is `known` from earlier files is never taken for one of the last two.
    """
    id_column = table.find(wanted)
    ignored = ignored_columns(table.path, {name: table.like(name) for name in ignore}, table.notes)
    table, disagreements = _one_row_an_item(table, id_column)
    ids = table.text(id_column)
    headers = {name_key(name): name for name in table.names}
    title = next((headers[key] for key in _TITLES if key in headers), None)
    titles = table.text(title) if title else [""] * len(table)

    columns: dict[str, Sequence[Field]] = {}
    if title and title not in (id_column, *ignored):
        columns["title"] = titles
    used = [title]
    id_values = comparable(table, id_column)
    for name in table.names:
        if name in (title, id_column, *ignored):
            continue
        is_new = name_key(name) not in known
        if name_key(name) == "reward":
            table.notes.append(f"{name}: ignored, as rewards come from kernelucb record")
        elif is_new and len(table) > 2 and comparable(table, name) == id_values:
            table.notes.append(f"{name}: ignored, as it is a copy of the id")
        elif is_new and read_column(table, name) is ROW_COUNTER:
            table.notes.append(f"{name}: ignored, as {ROW_COUNTER.remark}")
        else:
            stored = name
            while name_key(stored) in map(name_key, columns):  # catalogues ignore a name's case
                stored = f"{stored} ({table.names.index(name) + 1})"
                table.notes.append(f"{table.path.name}: {quoted(name)} is called {quoted(stored)}")
            columns[stored] = _stored_cells(table, name)
            used.append(name)
    for header in used:
        if header in disagreements:
            advice = "give each item its own id"
            raise ValueError(f"{disagreements[header]}, with another {header}; {advice}")
    if holds_urls(ids):  # a feed's address says what it is about
        columns["feed url" if "url" in map(name_key, columns) else "url"] = ids

    items = []
    for row in range(len(table)):
        fields = {name: cells[row] for name, cells in columns.items()}
        items.append(Item(ids[row], titles[row], kept_fields(fields, ignored)))
    return items, table.notes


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
    ids = unified(table.text(column), column, table.notes)
    first: dict[str, int] = {}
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


def _stored_cells(table: Table, name: str) -> list[Field]:
    """A column's cells in the form in which they are stored."""
    cells = table.text(name)
    if holds_numbers(table.columns[name]):
        key = "number"
        values = table.numbers(name, strict=False).tolist()
    else:
        key = "seconds"
        seconds = read_dates(distinct_values(cells)) or {}
        values = [seconds.get(cell, math.nan) for cell in cells]

    def stored(cell: str, value: float) -> Field:
        if math.isnan(value) or cell.isalpha():  # "yes" needs no help, and may be a category
            return cell
        return value if as_cell(value) == cell else {"text": cell, key: value}

    return list(map(stored, cells, values))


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


def item_columns(fields: list[Fields]) -> dict[str, Column]:
    """Decide what each of the items' columns holds."""
    cells = _aligned(fields)
    texts = {name: list(map(text_of, column)) for name, column in cells.items()}
    prose = [name for name in cells if name_key(name) in PROSE]
    columns: dict[str, Column] = {}
    if prose:
        rows = zip(*(texts[name] for name in prose), strict=True)
        columns[" and ".join(prose)] = as_words("text", [" ".join(row).strip() for row in rows])
    for name in cells:
        if name_key(name) == "folder" and len(set(texts[name])) > 1:
            columns[name] = as_words("text", texts[name])  # nested folders share words
        elif name not in prose:
            columns[name] = _read_fields(name, cells[name], texts[name])
    return columns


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


def _read_fields(name: str, fields: list[Field], texts: list[str]) -> Column:
    """Decide what a column holds, from the cells of all catalogues. An absent one is ""."""
    known = [field.get("seconds") if isinstance(field, dict) else None for field in fields]
    if known.count(None) < len(known) and len(set(texts)) > 1:
        # A file with only 01/02/2024 leaves it in doubt, but another in that style may settle it.
        pairs = list(zip(texts, known, strict=True))
        doubtful = [text for text, own in pairs if own is None]
        seconds = read_dates(distinct_values(texts)) or read_dates(distinct_values(doubtful))
        if seconds is not None:
            values = [seconds.get(text, math.nan) if own is None else own for text, own in pairs]
            return as_dates(texts, np.array(values))
    numbers = list(map(_with_a_point, fields, texts))
    columns = {name: numbers if holds_numbers(numbers) else texts}
    table = Table(Path("catalogue"), columns, range(1, len(texts) + 1), decimal=".")
    return read_column(table, name)


def _with_a_point(field: Field, text: str) -> str:
    """A number with a decimal point, and with its unit, so that kg is never mixed with g."""
    if isinstance(field, dict) and "number" in field:
        return f"{as_cell(field['number'])} {unit_of(text)}".rstrip()
    return text
