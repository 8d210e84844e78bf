"""Contexts as a program gives them: in mappings, arrays and DataFrames.

`kind_of` says what a Python value is, for `KernelBandit` and the recommender alike. `Schema` makes
rows of floats for `KernelBandit`, in which a category is a code and a gap is NaN. A DataFrame is
recognised by its members, so that this module needs no pandas.
"""

import hashlib
import math
import warnings
from collections.abc import Callable, Iterable, Mapping
from datetime import date
from decimal import Decimal
from itertools import islice
from numbers import Real
from typing import Any, Literal, NamedTuple

import numpy as np
from scipy import sparse

from kernelucb import _checks
from kernelucb._arms import names_of
from kernelucb._types import Floats

MOST_COLUMNS = 4096
_NUMBERS = float, int, Real, Decimal  # float and int are Real too, but quicker to test
DATE_ADVICE = "give what matters of it, such as the hour, the weekday or an age in days"


def kind_of(value: Any) -> Literal["categorical", "numeric", "date", "gap", "other"]:
    """A string or a boolean is a category. None, NaN and pandas' NA and NaT are gaps."""
    if isinstance(value, str | bool | np.bool_):
        return "categorical"
    if isinstance(value, _NUMBERS):
        return "numeric" if value == value else "gap"
    if isinstance(value, date | np.datetime64):
        return "date" if value == value else "gap"
    return "gap" if value is None or type(value).__name__ == "NAType" else "other"


class Attribute(NamedTuple):
    """A column of a `Schema`. A name that holds both numbers and categories has one for each."""

    owner: str  # "context" or "action"
    name: Any
    is_category: bool | None  # None while it has held only gaps


class Schema:
    """The columns that have been seen, in that order. It is never changed, only replaced."""

    def __init__(self, columns: Iterable[Iterable[Any]] = ()) -> None:
        self.columns = tuple(Attribute(*column) for column in columns)
        self.is_category = np.array([bool(column.is_category) for column in self.columns], bool)
        self._places: dict[tuple[Any, ...], int] = {c: at for at, c in enumerate(self.columns)}
        self._names: dict[str, dict[Any, None]] = {"context": {}, "action": {}}
        for column in self.columns:
            self._names[column.owner][column.name] = None
        places = [self._places.get(("context", name, False)) for name in self._names["context"]]
        self._places_of_array = None if None in places or not places else np.array(places)

    def read(
        self, records: list[Any], owner: str, where: Callable[[int], str]
    ) -> tuple[Floats, "Schema"]:
        """A row for each record, and the schema with any columns that they add.

        `where` names a record for a message, given its number.
        """
        rows = np.full((len(records), len(self.columns)), np.nan)
        schema = self
        for at, record in enumerate(records):
            if owner == "context" and schema._takes_as_it_is(record):
                rows[at, schema._places_of_array] = record
                continue
            try:
                cells = schema._cells(record, owner)
                if any(column not in schema._places for column in cells):
                    schema = schema._with(cells, where(at))
            except ValueError as error:  # its message is written to follow the record's name
                raise ValueError(f"{where(at)}{error}") from None
            rows = widened(rows, len(schema.columns))
            rows[at, [schema._places[column] for column in cells]] = list(cells.values())
        return rows, schema

    def _cells(self, record: Any, owner: str) -> dict[tuple[Any, ...], float]:
        """A record's values by their columns. A gap in a known column is left out."""
        cells: dict[tuple[Any, ...], float] = {}
        for name, cell in self._named(record, owner):
            if type(name) is not str:
                name = checked_name(name, ": a column's name")
            if type(cell) is float and -_checks.LARGEST <= cell <= _checks.LARGEST:
                cells[owner, name, False] = cell
                continue
            match kind_of(cell):
                case "categorical":
                    cells[owner, name, True] = category_code(cell)
                case "numeric":
                    cells[owner, name, False] = _checks.finite(cell, f"[{name!r}]")
                case "gap" if name not in self._names[owner]:
                    cells[owner, name, None] = math.nan
                case "date":
                    raise ValueError(f"[{name!r}] is a date; {DATE_ADVICE}")
                case "other":
                    advice = "give a number, a string, a boolean or None"
                    raise ValueError(f"[{name!r}] is a {type(cell).__name__}; {advice}")
        return cells

    def _with(self, cells: Iterable[tuple[Any, ...]], where: str) -> "Schema":
        """A schema with these columns too. One that has held only gaps takes its first kind."""
        columns: list[Any] = list(self.columns)
        for owner, name, is_category in (cell for cell in cells if cell not in self._places):
            place = self._places.get((owner, name, None))
            if place is not None:
                columns[place] = owner, name, is_category
                continue
            columns.append((owner, name, is_category))
            if name in self._names[owner]:
                now, before = ("category", "numbers") if is_category else ("number", "categories")
                effect = f"it has held {before}, and nothing that was learnt from them applies"
                warnings.warn(f"{where}[{name!r}] is a {now}; {effect}", stacklevel=1)
        if len(columns) > MOST_COLUMNS:
            raise ValueError(f" brings the columns to more than the limit of {MOST_COLUMNS:,}")
        return Schema(columns)

    def _takes_as_it_is(self, record: Any) -> bool:
        """Whether this is an array of numbers, with one for each column of the contexts."""
        if type(record) is not np.ndarray or self._places_of_array is None:
            return False
        fits = record.dtype.kind in "fiu" and record.shape == self._places_of_array.shape
        return fits and not float(np.fmax.reduce(abs(record))) > _checks.LARGEST

    def _named(self, record: Any, owner: str) -> Iterable[tuple[Any, Any]]:
        """A record's names and values. An array has the known names, or else 0, 1, 2, …"""
        if record is None:
            return ()
        if hasattr(record, "_asdict"):
            record = record._asdict()
        known = self._names[owner]
        if isinstance(record, Mapping) or hasattr(record, "iloc"):
            cells = list(islice(record.items(), MOST_COLUMNS + 1))
            if len(dict(cells)) < len(cells):
                raise ValueError(" has two columns with the same name; rename one")
            new_names = (isinstance(name, str) and name not in known for name, _ in cells)
            if 0 in known and cells and all(new_names):
                raise ValueError(" has named columns, but the earlier ones were arrays")
            return cells
        if sparse.issparse(record) and math.prod(record.shape) == record.shape[-1] <= MOST_COLUMNS:
            record = record.toarray().ravel()
        array = record if isinstance(record, np.ndarray) else np.asarray(record, dtype=object)
        if array.ndim != 1:
            forms = "a 1-D array, a mapping, a Series or None"
            shape = f" of shape {array.shape}" if array.ndim else ""
            raise ValueError(f" must be {forms}, got a {type(record).__name__}{shape}")
        if known and len(array) != len(known):
            raise ValueError(f" has {len(array)} values, but the earlier ones had {len(known)}")
        return zip(known or range(len(array)), array[: MOST_COLUMNS + 1].tolist(), strict=False)


def is_table(value: Any) -> bool:
    """Whether it is a DataFrame of pandas or Polars, or an Arrow table."""
    return any(hasattr(type(value), name) for name in ("itertuples", "to_dicts", "column_names"))


def records_of(table: Any, argument: str) -> list[Any]:
    """The rows of a DataFrame or a matrix, or the records of a list."""
    if is_table(table):
        names = names_of(table) or ()
        if len(set(names)) < len(names):
            raise ValueError(f"{argument} has two columns with the same name; rename one")
        if not hasattr(table, "itertuples"):  # it is of Polars or Arrow
            return list(table.to_dicts() if hasattr(table, "to_dicts") else table.to_pylist())
        columns = list(table.columns)
        return [dict(zip(columns, row[1:], strict=True)) for row in table.itertuples(name=None)]
    if sparse.issparse(table) and table.shape[-1] <= MOST_COLUMNS:
        return list(table.toarray())
    if isinstance(table, Mapping | str) or sparse.issparse(table) or not np.iterable(table):
        forms = f"a DataFrame, a 2-D array or a list of records, of up to {MOST_COLUMNS:,} columns"
        raise ValueError(f"{argument} must be {forms}; got a {type(table).__name__}")
    return list(table)


def widened(contexts: Floats, width: int) -> Floats:
    """Contexts from before some columns were first seen have gaps there."""
    if contexts.shape[1] >= width:
        return contexts
    return np.hstack([contexts, np.full((len(contexts), width - contexts.shape[1]), np.nan)])


def checked_name(name: Any, what: str) -> Any:
    """A name in a type that a saved file gives back unchanged."""
    name = name.item() if isinstance(name, np.generic) else name
    if not isinstance(name, str | int | float) or name != name:
        raise ValueError(f"{what} must be a string or a number, got {name!r}")
    return name


def category_code(category: Any) -> float:
    """48 bits of a hash, so that no list of the categories grows with the rounds."""
    text = f"{category}".encode(errors="surrogatepass")
    return float(int.from_bytes(hashlib.blake2b(text, digest_size=6).digest()))
