"""Contexts and actions as a program gives them: in dicts, arrays and DataFrames.

A number, a date or a list of numbers keeps its type on its way into a `Context`. Only where a
fixed column gets something else, such as "12 kg" for a number, is it read as a file's would be.
"""

from collections.abc import Iterable, Mapping
from datetime import date, datetime, time
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from kernelucb import _checks
from kernelucb._checks import LARGEST
from kernelucb._records import DATE_ADVICE, checked_name, kind_of, records_of
from kernelucb.policies.kernel_bandit import names_and_records
from kernelucb.recommender.contexts import (
    PARSED,
    RENAMED,
    ColumnRule,
    Context,
    ContextColumns,
    check_sizes,
)
from kernelucb.tables.cells import seconds_of
from kernelucb.tables.grid import as_cell, name_key
from kernelucb.tables.items import Fields, Item, check_id
from kernelucb.tables.table import Table
from kernelucb.text import quoted

_SEQUENCES_AND_NUMPY = list, tuple, np.ndarray, np.generic
_UNTYPED = object()  # stands for a value that is not of its column's kind


def column_names(context: Any) -> list[Any]:
    """The column names of a context, or of a DataFrame of them. An array's are 0, 1, 2, …"""
    return list(context.columns if isinstance(context, pd.DataFrame) else _as_mapping(context))


def read_contexts(given: Any, columns: ContextColumns) -> tuple[list[Context], list[str]]:
    """Return each row's context, and a note for each column with cells that cannot be read."""
    if isinstance(given, pd.DataFrame):
        used = given if columns.is_open else given[names_like(given, columns.rules)]
        records = records_of(used, "context")
    else:
        used = _as_mapping(given)
        records = [used]
    if columns.is_open:
        return [_as_stored(record, "context") for record in records], []
    for record in records:
        check_sizes({name: record.get(name) for name in columns.rules}, "context")
    rules = columns.rules.items()
    contexts = [{name: _typed(row.get(name), rule) for name, rule in rules} for row in records]
    odd = {name for context in contexts for name, value in context.items() if value is _UNTYPED}
    # A table also finds a column under another spelling, and names any that are absent.
    untyped = {n: rule for n, rule in rules if n in odd or n not in used or n + RENAMED in used}
    if not untyped:
        return contexts, []
    parsed, notes = ContextColumns(untyped).read(_as_table(records, names_like(used, untyped)))
    return [context | rest for context, rest in zip(contexts, parsed, strict=True)], notes


def read_actions(actions: Any) -> list[Item]:
    """A list of names, a mapping from names to features, or a DataFrame indexed by name."""
    items: dict[str, Item] = {}
    for name, record in zip(*names_and_records(actions), strict=True):
        id = _action_id(name)
        check_id(id, "actions")
        if id in items:
            raise ValueError(f"actions has {quoted(id)} twice; each action needs its own name")
        if isinstance(record, list | tuple):
            record = np.asarray(record)
        fields: Fields = {}
        for column, value in _as_stored(_as_mapping(record), f"actions[{name!r}]").items():
            if value is not None:  # a state stores an item's vector as text
                fields[column] = str(value) if isinstance(value, list) else value
        items[id] = Item(id, "", fields)
    return list(items.values())


def action_ids(names: Any, argument: str) -> list[str]:
    """The ids of a list of actions. `argument` names the list in a message."""
    if isinstance(names, str) or not np.iterable(names):
        raise ValueError(f"{argument} must be a list of the actions' names, got {names!r}")
    return list(map(_action_id, names))


def _action_id(name: Any) -> str:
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


def _as_stored(record: Mapping[Any, Any], where: str) -> Context:
    """A number stays one, and so does a list of them. A string or a boolean becomes text."""
    check_sizes(record, where)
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
    kind = kind_of(value)
    if kind in ("categorical", "gap"):
        return _cell(value) or None
    if kind == "numeric" or isinstance(value, np.ndarray):
        return _checks.finite(value, where)
    advice = "give a number, a list of numbers, a string, a boolean or None"
    raise ValueError(
        f"{where} is a {type(value).__name__}; {DATE_ADVICE if kind == 'date' else advice}"
    )


def _typed(value: Any, rule: ColumnRule) -> Any:
    """The value as a context holds it in a column with this rule, or else `_UNTYPED`."""
    if rule.kind not in PARSED:
        return rule.padded(str(_cell(value)))
    if isinstance(value, _SEQUENCES_AND_NUMPY):
        value = _native(value)
    if rule.kind == "numeric" and type(value) in (float, int) and abs(value) <= LARGEST:
        return float(value)
    if rule.kind == "vector" and isinstance(value, list) and rule.fits(value):
        return list(map(float, value))
    if kind_of(value) == "gap":
        return None
    if rule.kind == "date" and isinstance(value, date):
        return seconds_of(value if isinstance(value, datetime) else datetime.combine(value, time()))
    return _UNTYPED


def names_like(names: Iterable[Any], wanted: Iterable[str]) -> list[Any]:
    """The names that match a wanted one, as a table's headers would."""
    keys = {name_key(name + end) for name in wanted for end in ("", RENAMED)}
    return [name for name in names if name_key(str(name)) in keys]


def _as_table(records: list[Any], names: list[Any]) -> Table:
    """These columns of the records, as a file would spell them."""
    cells = {str(name): [_cell(record[name]) for record in records] for name in names}
    if len(cells) < len(names):
        raise ValueError("context has two columns with the same name; rename one")
    return Table(Path("context"), cells, range(1, len(records) + 1))


def _cell(value: Any) -> str:
    """The value as a file would spell it."""
    if isinstance(value, str):
        return as_cell(value.encode(errors="replace"))  # it may hold half an emoji
    if isinstance(value, _SEQUENCES_AND_NUMPY):
        value = _native(value)
    return "" if kind_of(value) == "gap" else as_cell(value)


def _native(value: Any) -> Any:
    """A list for a sequence, and Python's own number or date for one of NumPy's."""
    return pd.Timestamp(value) if isinstance(value, np.datetime64) else np.asarray(value).tolist()
