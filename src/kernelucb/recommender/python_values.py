"""Contexts and actions as a program gives them: in dicts, arrays and DataFrames."""

from collections.abc import Mapping
from datetime import date
from decimal import Decimal
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from kernelucb import _checks
from kernelucb._checks import LARGEST
from kernelucb._records import MOST_COLUMNS, checked_name, records_of
from kernelucb.policies.kernel_bandit import names_and_records
from kernelucb.recommender.contexts import RENAMED, ColumnRule, Context, ContextColumns
from kernelucb.tables.grid import as_cell, name_key
from kernelucb.tables.items import Fields, Item, check_id
from kernelucb.tables.table import Table
from kernelucb.text import quoted


def column_names(context: Any) -> list[Any]:
    """Those of a context, or of a DataFrame of them. An array's are 0, 1, 2, …"""
    return list(context.columns if isinstance(context, pd.DataFrame) else _as_mapping(context))


def read_contexts(given: Any, columns: ContextColumns) -> tuple[list[Context], list[str]]:
    """Return each row's context, and a note for each column with cells that cannot be read."""
    if isinstance(given, pd.DataFrame):
        if columns.is_open:
            return [_as_stored(record, "context") for record in records_of(given, "context")], []
        cells = [(name, column.tolist()) for name, column in given.items()]
        return columns.read(_as_table(cells, len(given), columns))
    record = _as_mapping(given)
    if columns.is_open:
        return [_as_stored(record, "context")], []
    context: Context = {}
    others = {}
    for name, rule in columns.rules.items():
        value: Any = record.get(name)
        if _is_plain(value, rule) and name + RENAMED not in record:
            context[name] = float(value) if rule.kind == "numeric" else _cell(value)
        else:
            context[name], others[name] = None, rule
    if not others:
        return [context], []
    rest = ContextColumns(others)
    (read,), notes = rest.read(_as_table([(n, [cell]) for n, cell in record.items()], 1, rest))
    return [context | read], notes


def read_actions(actions: Any) -> list[Item]:
    """A list of names, a mapping from names to features, or a DataFrame indexed by name."""
    items: dict[str, Item] = {}
    for name, record in zip(*names_and_records(actions), strict=True):
        check_id(id := action_id(name), "actions")
        if id in items:
            raise ValueError(f"actions has {quoted(id)} twice; each action needs its own name")
        record = np.asarray(record) if isinstance(record, list | tuple) else record
        values = _as_stored(_as_mapping(record), f"actions[{name!r}]").items()
        fields: Fields = {
            n: str(v) if isinstance(v, list) else v for n, v in values if v is not None
        }
        items[id] = Item(id, "", fields)
    return list(items.values())


def action_ids(names: Any, argument: str) -> list[str]:
    if isinstance(names, str) or not np.iterable(names):
        raise ValueError(f"{argument} must be a list of the actions' names, got {names!r}")
    return list(map(action_id, names))


def action_id(name: Any) -> str:
    """A state keeps a name as text, so 7 becomes "7"."""
    return str(_cell(checked_name(name, "an action's name")))


def _as_mapping(context: Any) -> Mapping[Any, Any]:
    if context is None or isinstance(context, Mapping):
        return context or {}
    if isinstance(context, pd.Series):
        return records_of(context.to_frame().T, "context")[0]  # type: ignore[no-any-return]
    if isinstance(context, np.ndarray) and context.ndim == 1:
        return dict(enumerate(context.tolist()))
    forms = "a dict or a DataFrame, or a Series or a 1-D array"
    raise ValueError(f"context must be {forms}, got a {type(context).__name__}")


def _is_plain(value: Any, rule: ColumnRule) -> bool:
    """Whether this value needs none of the rules by which a file's cells are read."""
    if rule.kind == "numeric":
        return (isinstance(value, float) or type(value) is int) and abs(value) <= LARGEST
    return type(value) is str and rule.kind in ("categorical", "text") and not rule.digits


def _as_stored(record: Mapping[Any, Any], where: str) -> Context:
    """A number stays one, and so does a list of them. A string or a boolean becomes text."""
    if len(record) > MOST_COLUMNS:
        raise ValueError(f"{where} has more columns than the limit of {MOST_COLUMNS:,}")
    context: Context = {}
    for name, value in record.items():
        if type(value) is not float or not abs(value) <= LARGEST:
            value = _value(value, f"{where}[{name!r}]")
        context[name if type(name) is str and name.isascii() else _cell(name)] = value
    return context


def _value(value: Any, where: str) -> Any:
    if isinstance(value, list | tuple | np.ndarray) and np.ndim(value):
        if any(isinstance(each, str) for each in value):
            advice = "give each as a boolean of its own, or join them into one text"
            raise ValueError(f"{where} is a list of strings; {advice}")
        return _checks.vector(value, where).tolist() or None
    if isinstance(value, str | bool | np.bool_):
        return _cell(value) or None
    if pd.isna(value) is True:
        return None
    if isinstance(value, Real | Decimal | np.ndarray):
        return _checks.finite(value, where)
    advice = "give a number, a list of numbers, a string, a boolean or None"
    if isinstance(value, date | np.datetime64):
        advice = "give what matters of it, such as the hour, the weekday or an age in days"
    raise ValueError(f"{where} is a {type(value).__name__}; {advice}")


def _as_table(columns: list[tuple[Any, list[Any]]], rows: int, wanted: ContextColumns) -> Table:
    """The rows as a file would spell them, so that they are read as a file's are."""
    used = {name_key(name + end) for name in wanted.rules for end in ("", RENAMED)}
    columns = [(name, values) for name, values in columns if name_key(str(name)) in used]
    cells = {str(name): list(map(_cell, values)) for name, values in columns}
    if len(cells) < len(columns):
        raise ValueError("context has two columns with the same name; rename one")
    return Table(Path("context"), cells, range(1, rows + 1))


def _cell(value: Any) -> str:
    if isinstance(value, str):
        return as_cell(value.encode(errors="replace"))  # it may hold half an emoji
    if isinstance(value, list | tuple | np.ndarray):
        return str(np.asarray(value).tolist())
    if isinstance(value, np.datetime64):
        value = pd.Timestamp(value)
    value = value.item() if isinstance(value, np.generic) else value
    return "" if pd.isna(value) is True else as_cell(value)
