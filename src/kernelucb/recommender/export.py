"""A state's decisions as a log, from which `compare` and `score` can judge policies."""

import json
import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from kernelucb._files import atomic, write_text
from kernelucb.recommender import records
from kernelucb.recommender.contexts import RENAMED, with_one_spelling
from kernelucb.recommender.state_file import StateFile
from kernelucb.tables.grid import StoredText, as_cell, name_key
from kernelucb.tables.text_files import FIRST, LAST, OF_DECISION, TEXT_COLUMNS, line_of
from kernelucb.text import masked

_RESERVED = {"", *map(name_key, FIRST), *(name_key(name + OF_DECISION) for name in LAST)}
_QUERY = """SELECT d.id, d.item, reward, d.propensity, d.decided, d.request, d.place,
    first.eligible, d.context FROM decisions AS d JOIN items ON number = d.item
    LEFT JOIN rewards ON decision = d.id LEFT JOIN decisions AS first ON first.id = d.request
    ORDER BY d.id"""


def decision_log(state: StateFile) -> pd.DataFrame:
    """A row for each decision. One from an older version has no request, place or eligible set.

    A log is for passing on, so it holds no password or token.
    """
    with state.transaction():
        columns = records.context_columns(state)
        rows = state.connection.execute(_QUERY).fetchall()
        listed = state.connection.execute("SELECT number, id FROM items")
        ids = {number: masked(id) for number, id in listed}
    own = pd.DataFrame([row[:-1] for row in rows], columns=[*FIRST, *LAST])
    own["action"] = own["action"].map(ids)
    own = own.astype({"reward": float, "request": "Int64", "place": "Int64"})
    offers = {text: _named(text, ids) for text in own["eligible"].dropna().unique()}
    own["eligible"] = own["eligible"].map(offers)
    stored = (records.read_context(state, columns, "decisions", r[0], r[-1]) for r in rows)
    contexts = with_one_spelling(stored)
    names = columns.rules or dict.fromkeys(name for context in contexts for name in context)
    cells = {}
    for name in names:
        kind = columns.rules[name].kind if columns.rules else None
        clashes = name_key(name) in _RESERVED or name.endswith(RENAMED)
        header = name + RENAMED if clashes else name
        cells[header] = _cells([context.get(name) for context in contexts], kind)
    taken = set(map(name_key, cells))
    last = own[[*LAST]].rename(columns=lambda name: name + OF_DECISION if name in taken else name)
    return pd.concat([own[[*FIRST]], pd.DataFrame(cells, own.index, dtype=object), last], axis=1)


def write_log(log: pd.DataFrame, path: Path) -> None:
    """Write Parquet if the name ends in .parquet, and otherwise CSV."""
    if path.suffix.lower() == ".parquet":
        return _write_parquet(log, path)
    rows = log.astype(object).where(log.notna(), None).itertuples(False, None)
    write_text(path, "".join(map(line_of, [list(log), *rows])))


def _write_parquet(log: pd.DataFrame, path: Path) -> None:
    """A column of Parquet has one type, so one that is not all numbers is written as text."""
    import pyarrow
    from pyarrow import parquet

    columns = {}
    only_text = []
    for name in list(log)[len(FIRST) : -len(LAST)]:
        kinds = set(map(type, log[name].dropna()))
        if StoredText in kinds and kinds <= {str, StoredText}:
            only_text.append(name)
        cell = float if kinds <= {int, float} else lambda value: str(as_cell(value))
        columns[name] = [None if value is None else cell(value) for value in log[name]]
    plain = pd.DataFrame({name: columns.get(name, log[name]) for name in log})
    table = pyarrow.Table.from_pandas(plain, preserve_index=False)
    about = table.schema.metadata | {TEXT_COLUMNS: json.dumps(only_text)}
    with atomic(path) as partial:
        parquet.write_table(table.replace_schema_metadata(about), partial)


def _named(numbers: str, ids: dict[int, str]) -> str:
    """A JSON list of items' numbers, as one of their ids."""
    return json.dumps([ids[n] for n in json.loads(numbers) if n in ids], ensure_ascii=False)


def _cells(values: list[Any], kind: str | None) -> list[Any]:
    """A column's values. Text that could be taken for something else is marked as text."""
    if kind == "date":
        return [None if x is None else str(np.datetime64(round(x), "s")) for x in values]
    values = [masked(value) if type(value) is str else value for value in values]
    is_mixed = len({type(value) for value in values} - {type(None)}) > 1
    return [
        StoredText(value) if type(value) is str and (is_mixed or re.search(r"\d", value)) else value
        for value in values
    ]
