"""The columns of a state's contexts, and how a context gets from a file to the learner.

A `Context` holds typed values, as the state stores them. `ContextColumns.read` makes contexts from
a file's cells, and `python_values` makes them from a program's values. `ContextColumns.frame` hands
them to the learner as typed columns.

A state that `compare --save` made has a fixed `ColumnRule` for each column of its first table. Any
other state is open: it takes any columns, and `learn_columns` finds their rules at each refit.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from operator import length_hint
from statistics import mode
from typing import Any, TypeAlias

import numpy as np

from kernelucb._checks import LARGEST
from kernelucb._records import MOST_COLUMNS
from kernelucb._types import Floats
from kernelucb.fitting.observations import Frame
from kernelucb.tables.cells import (
    VECTOR,
    distinct_values,
    evident_mark,
    is_missing,
    may_swap,
    parse_number,
    parse_vector,
    read_dates,
    unit_key,
    unit_of,
    without_unit,
)
from kernelucb.tables.columns import (
    Column,
    Kind,
    as_frame,
    holds_numbers,
    holds_urls,
    is_too_sparse,
    read_vectors,
    sample_of,
    without_never,
    words_or_categories,
)
from kernelucb.tables.grid import StoredNumber, StoredText, as_cell, name_key
from kernelucb.tables.table import Table
from kernelucb.text import listed, plural, quoted

# For each column, text, a number, a date's seconds since 1970, a list of numbers, or None.
Context: TypeAlias = dict[str, Any]

RENAMED = " (context)"  # added in an export to a column whose name clashes with the export's own
# The kinds whose cells are parsed. Those of the other kinds stay text.
PARSED = {"numeric": "a number", "date": "a date", "vector": "a list of numbers"}
_LIMITS: dict[str, tuple[Any, int]] = {  # of all of one context's values of these types
    "characters": (str, 200_000),
    "numbers in lists": ((list, tuple, np.ndarray), 16_384),
}


@dataclass(frozen=True)
class ColumnRule:
    """How one column is read. A state stores these fields by their names."""

    kind: Kind
    unit: str = ""  # of a number
    decimal: str = ""  # its mark, if the table showed one
    length: int = 0  # of a vector
    examples: list[str] = field(default_factory=list)  # dates that show whether the day comes first
    digits: int = 0  # of a code such as 007, whose zeros a program may have dropped

    def fits(self, value: Any) -> bool:
        """Whether a value from JSON can belong to this column."""
        if type(value) is float:
            return self.kind in ("numeric", "date") and abs(value) <= LARGEST
        if value is None or isinstance(value, str):
            return value is None or self.kind not in PARSED
        if self.kind == "vector":
            is_whole = isinstance(value, list) and len(value) == (self.length or 1)
            return is_whole and all(map(_is_number, value))
        return self.kind in PARSED and _is_number(value)

    def padded(self, cell: str) -> str:
        """The cell with the leading zeros that this column's codes have."""
        return cell.zfill(self.digits) if cell.isdecimal() else cell

    def column(self, values: list[Any]) -> Column:
        """The values that some contexts have in this column, as a typed column."""
        if self.kind == "date":
            return Column("date", without_never(np.array(values, float)))
        if self.kind == "vector":
            rows = [value or [math.nan] * self.length for value in values]
            return Column("vector", np.array(rows, float).reshape(len(rows), self.length))
        if self.kind == "numeric":
            return Column("numeric", values)
        return Column(self.kind, [value or "" for value in values])


@dataclass(frozen=True)
class ContextColumns:
    """The columns that make up a context. The state keeps this as the setting `recipe`.

    If it `is_open`, there are no rules: a context may have any columns, which the engine learns.
    """

    rules: dict[str, ColumnRule] = field(default_factory=dict)
    is_open: bool = False
    unused: list[str] = field(default_factory=list)  # the first table's other columns

    @classmethod
    def of(cls, table: Table, columns: Mapping[str, Column]) -> "ContextColumns":
        """The columns of a first table, whose cells were read as `columns`."""
        used = {name: column for name, column in columns.items() if column.kind != "ignored"}
        rules = {name: _first_rule(table.text(name), column) for name, column in used.items()}
        return cls(rules, unused=[name for name in table.names if name not in used])

    @staticmethod
    def header(table: Table, name: str) -> str:
        """This column's header in a table, or "". An export renames any that clash with its own."""
        for spelling in (name + RENAMED, name):
            if table.like(spelling):
                return table.find(spelling)
        return ""

    def read(self, table: Table, recent: Iterable[Context] = ()) -> tuple[list[Context], list[str]]:
        """Return each row's context, and a note for each column with cells that cannot be read.

        Without rules, the `recent` contexts show what kind each column has had.
        """
        if self.is_open:
            return _read_open(table, with_one_spelling(recent))
        headers = {name: self.header(table, name) for name in self.rules}
        absent = [name for name in headers if not headers[name]]
        if absent:
            raise ValueError(
                f"{table.path.name} lacks the {plural('column', len(absent))} {listed(absent)}, "
                "which the policy uses; an unknown value may be left empty"
            )
        values = {}
        notes = []
        for name, rule in self.rules.items():
            values[name] = _read_by_rule(table, headers[name], rule)
            notes += _unread(table, headers[name], values[name], rule)
        return _as_contexts(values, table), notes

    def misfits(self, context: Context) -> list[str]:
        """The columns in which a context from JSON has a value that cannot belong there."""
        if self.is_open:
            return [name for name, value in context.items() if not _plain_rule(value).fits(value)]
        return [name for name, rule in self.rules.items() if not rule.fits(context.get(name))]

    def frame(self, contexts: Sequence[Context]) -> Frame:
        """The contexts as the learner takes them. The numeric columns come first."""
        names = sorted(self.rules, key=lambda name: self.rules[name].kind != "numeric")
        columns = (
            self.rules[name].column([context.get(name) for context in contexts]) for name in names
        )
        return as_frame(columns, len(contexts))


_NUMERIC = ColumnRule("numeric")
_CATEGORICAL = ColumnRule("categorical")


def _as_contexts(columns: Mapping[str, list[Any]], table: Table) -> list[Context]:
    """A context for each of the table's rows, from these columns of typed values."""
    contexts = [{name: own[row] for name, own in columns.items()} for row in range(len(table))]
    for row, context in enumerate(contexts):
        check_sizes(context, table.where(row))
    return contexts


def _unread(table: Table, header: str, values: list[Any], rule: ColumnRule) -> list[str]:
    """A note if any of a column's cells is not empty, and yet has no value."""
    cells = table.text(header)
    odd = [at for at, cell in enumerate(cells) if values[at] is None and not is_missing(cell)]
    if not odd:
        return []
    others = f", and so do {len(odd) - 1:,} more" if odd[1:] else ""
    return [
        f"{table.where(odd[0])}: {header} {quoted(cells[odd[0]])} is not "
        f"{PARSED.get(rule.kind, 'text')} like the others, so it counts as missing{others}"
    ]


def _read_open(table: Table, recent: list[Context]) -> tuple[list[Context], list[str]]:
    """A column that has held text stays text, even where it looks like numbers."""
    earlier = {name_key(name): rule for name, rule in learn_columns(recent).rules.items()}
    values = {}
    notes = []
    for header in table.names:
        name = header.removesuffix(RENAMED)
        rule = earlier.get(name_key(name))
        values[name] = read = _read_without_rule(table, header, bool(rule and rule.fits("")))
        given = [value for value in read if value is not None]
        if given:
            rule = rule or _learnt_rule(given)
            used = [value if rule.fits(value) else _converted(value, rule) for value in read]
            notes += _unread(table, header, used, rule)
    return _as_contexts(values, table), notes


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) <= LARGEST


def _first_rule(cells: list[str], column: Column) -> ColumnRule:
    """The rule that reads later cells in the style of the first table's."""
    if column.kind == "numeric":
        units = [unit_key(unit) for unit in map(unit_of, cells) if unit]
        return ColumnRule("numeric", mode(units or [""]), evident_mark(without_unit(cells)) or "")
    if column.kind == "date":
        return ColumnRule("date", examples=_telling_dates(cells))
    if column.kind == "vector":
        return ColumnRule("vector", length=column.values.shape[1])
    codes = set(cells) - {""}
    lengths = set(map(len, codes))
    are_codes = len(lengths) == 1 and all(map(str.isdecimal, codes))
    return ColumnRule(column.kind, digits=lengths.pop() if are_codes else 0)


def _telling_dates(cells: list[str]) -> list[str]:
    """A date with slashes, and one with hyphens, whose day is above 12 and so is no month."""
    styles: dict[bool, str] = {}
    for cell in filter(may_swap, dict.fromkeys(cells)):
        has_slashes = "/" in cell
        parts = cell.replace("-", "/").split("/")[:2]
        if has_slashes not in styles and any(p.isdecimal() and int(p) > 12 for p in parts):
            alone = read_dates([cell])
            if alone and not math.isnan(alone[cell]):
                styles[has_slashes] = cell
    return list(styles.values())


def _read_by_rule(table: Table, name: str, rule: ColumnRule) -> list[Any]:
    """A column's values, with None for a cell that is missing or does not fit the rule."""
    cells = table.text(name)
    if rule.kind == "numeric":
        foreign = {cell for cell in set(cells) if unit_key(unit_of(cell)) not in ("", rule.unit)}
        numbers = _numbers(table, name, rule)
        numbers[[cell in foreign for cell in cells]] = math.nan
        return _with_gaps(numbers.tolist())
    if rule.kind == "date":
        seconds = _dates(table, name, rule)
        return _with_gaps([seconds.get(cell, math.nan) for cell in cells])
    if rule.kind == "vector":
        vectors = map(parse_vector, cells)
        return [v.tolist() if v is not None and len(v) == rule.length else None for v in vectors]
    return list(map(rule.padded, cells))


def _with_gaps(numbers: list[float]) -> list[float | None]:
    return [None if math.isnan(number) else number for number in numbers]


def _numbers(table: Table, name: str, rule: ColumnRule) -> Floats:
    """If the table leaves 1.200 in doubt, the earlier one's decimal mark decides."""
    try:
        return table.numbers(name, strict=False)
    except ValueError:
        if table.separator and not rule.decimal:
            raise
        return replace(table, decimal=rule.decimal or ".").numbers(name, strict=False)


def _dates(table: Table, name: str, rule: ColumnRule) -> dict[str, float]:
    """If the table leaves 01/02/2024 in doubt, the earlier one's style decides."""
    cells = distinct_values(table.text(name))
    own = read_dates(cells) or {}
    known = dict(own)
    for cell in (cell for cell in cells if cell not in own or may_swap(cell)):
        earlier = (read_dates([*rule.examples, cell]) or {}).get(cell, math.nan)
        if math.isnan(own.get(cell, math.nan)):
            known[cell] = earlier
        elif not math.isnan(earlier) and earlier != own[cell]:
            place = table.where(table.text(name).index(cell))
            problem = "has its day and month in one order here, and in the other in the first table"
            raise ValueError(f"{place}: {name} {quoted(cell)} {problem}; write it as YYYY-MM-DD")
    return known


def _read_without_rule(table: Table, name: str, as_text: bool) -> list[Any]:
    """A column's values in an open state: numbers, lists of them, or else text.

    A cell such as "about 12.5" among numbers stays text, so that the state still holds it.
    """
    stored = table.columns[name]
    cells = table.text(name)
    texts = [cell for cell in stored if type(cell) is StoredText]
    if any(texts) or (table.is_export and any(map(VECTOR.fullmatch, cells))):
        return list(map(_as_exported, stored))
    parsed: list[Any] = []
    if texts or not as_text:
        if holds_numbers(stored) and not all(map(str.isalpha, filter(None, cells))):
            parsed = _with_gaps(table.numbers(name, strict=False).tolist())
        elif (vectors := read_vectors(cells, distinct_values(cells))) is not None:
            parsed = [None if math.isnan(row[0]) else row for row in vectors.tolist()]
    if not parsed:
        return [cell or None for cell in cells]
    pairs = zip(parsed, cells, strict=True)
    return [cell if value is None and not is_missing(cell) else value for value, cell in pairs]


def _as_exported(cell: str) -> Any:
    """An export says of each cell whether it is text."""
    if type(cell) is StoredNumber:
        return parse_number(cell, ".")
    vector = None if type(cell) is StoredText else parse_vector(cell)
    if vector is not None:
        return vector.tolist()
    return str(cell) or None


def check_sizes(context: Mapping[Any, Any], where: str) -> None:
    """Refuse a context, or an action's features, with more than a model can take in good time."""
    if len(context) > MOST_COLUMNS:
        raise ValueError(f"{where} has more columns than the limit of {MOST_COLUMNS:,}")
    for unit, (kinds, limit) in _LIMITS.items():
        sizes = {n: length_hint(each) for n, each in context.items() if isinstance(each, kinds)}
        if sum(sizes.values()) > limit:
            largest = quoted(str(max(sizes, key=sizes.__getitem__)))
            problem = f"{where} has more {unit} than the limit of {limit:,}"
            raise ValueError(f"{problem}; shorten its column {largest}")


def respelt(context: Context, known: Mapping[str, Any]) -> Context:
    """The context with the `known` spelling of its names, as `country` for `Country`.

    Two names that one context fills are two columns, however alike they are.
    """
    if context.keys() <= known.keys():
        return context
    free = {name_key(name): name for name in known if context.get(name) is None}
    return {
        name if name in known else free.pop(name_key(name), name): value
        for name, value in context.items()
        if value is not None
    }


def with_one_spelling(contexts: Iterable[Context]) -> list[Context]:
    """The contexts, in which each column keeps the name that it had first."""
    known: Context = {}
    found = []
    for context in contexts:
        found.append(respelt(context, known))
        known |= found[-1]
    return found


def by_column(contexts: Iterable[Context]) -> dict[str, list[Any]]:
    """Each column's values, without its gaps."""
    columns = defaultdict(list)
    for context in contexts:
        for name, value in context.items():
            if value is not None:
                columns[name].append(value)
    return columns


def learn_columns(contexts: Sequence[Context]) -> ContextColumns:
    """Each column is of the kind of most of its values. Of too many, the fullest are kept."""
    columns = by_column(contexts)
    fullest = sorted(columns, key=lambda name: -len(columns[name]))[:MOST_COLUMNS]
    rules = {}
    cells = filled = 0  # of the matrix that the kept columns make
    for name in fullest:
        rule = _learnt_rule(columns[name])
        length = max(rule.length, 1)
        more_cells = length * len(contexts)
        more_filled = length * len(columns[name])
        if not is_too_sparse(cells + more_cells, filled + more_filled):
            rules[name] = rule
            cells += more_cells
            filled += more_filled
    return ContextColumns(dict(sorted(rules.items())))


def conformed(context: Context, columns: ContextColumns) -> Context:
    """The context with each value that is not of its column's kind converted, or else a gap."""
    context = respelt(context, columns.rules)
    misfits = columns.misfits(context)
    return context | {name: _converted(context[name], columns.rules[name]) for name in misfits}


def _plain_rule(value: Any) -> ColumnRule:
    """The plainest rule for a value like this."""
    if isinstance(value, list):
        return ColumnRule("vector", length=len(value))
    return _CATEGORICAL if isinstance(value, str) else _NUMERIC


def _learnt_rule(values: list[Any]) -> ColumnRule:
    values = sample_of(values)
    commonest = mode(map(type, values))
    values = [value for value in values if type(value) is commonest]
    if commonest is list:
        return ColumnRule("vector", length=mode(map(len, values)))
    if commonest is not str:
        return _NUMERIC
    if holds_urls(values):
        return ColumnRule("URL")
    is_text = any(values) and words_or_categories(values).kind == "text"
    return ColumnRule("text") if is_text else _CATEGORICAL


def _converted(value: Any, rule: ColumnRule) -> Any:
    if isinstance(value, list) or rule.kind == "vector":
        return None
    return parse_number(value, ".") if rule.kind == "numeric" else str(as_cell(value))
