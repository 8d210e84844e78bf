"""The columns of a state's contexts, from an earlier table or learnt from their values."""

import math
from collections import Counter, defaultdict
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

import numpy as np

from kernelucb._checks import LARGEST
from kernelucb._records import MOST_COLUMNS
from kernelucb._types import Floats
from kernelucb.fitting.observations import Frame
from kernelucb.tables.cells import (
    evident_mark,
    is_missing,
    may_swap,
    parse_number,
    read_dates,
    unit_key,
    unit_of,
    without_unit,
)
from kernelucb.tables.columns import (
    Column,
    Kind,
    as_dates,
    as_frame,
    holds_numbers,
    holds_urls,
    read_vectors,
    words_or_categories,
)
from kernelucb.tables.grid import StoredNumber, StoredText, as_cell
from kernelucb.tables.table import Table
from kernelucb.text import listed, plural, quoted

# For each column, text, a number, a date's seconds since 1970, a list of numbers, or None.
Context: TypeAlias = dict[str, Any]

RENAMED = " (context)"
_EXPECTED = {"numeric": "a number", "date": "a date", "vector": "a list of numbers"}


@dataclass(frozen=True)
class ColumnRule:
    """How one column is read."""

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
        if self.kind not in _EXPECTED or value is None:
            return value is None or isinstance(value, str)
        numbers = value if self.kind == "vector" else [value]
        whole = isinstance(numbers, list) and len(numbers) == (self.length or 1)
        return whole and all(type(n) in (int, float) and abs(n) <= LARGEST for n in numbers)

    def column(self, values: list[Any]) -> Column:
        """These contexts' values as a typed column."""
        if self.kind not in _EXPECTED:
            return Column(self.kind, [value or "" for value in values])
        gap = [math.nan] * self.length if self.kind == "vector" else math.nan
        numbers = np.array([gap if value is None else value for value in values], float)
        if self.kind == "date":
            return as_dates([""] * len(values), numbers)
        return Column(self.kind, numbers.reshape(len(values), *np.shape(gap)))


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
        """Those of a table whose columns were read like this."""
        used = {name: column for name, column in columns.items() if column.kind != "ignored"}
        rules = {name: _rule(table.text(name), column) for name, column in used.items()}
        return cls(rules, unused=[name for name in table.names if name not in used])

    @staticmethod
    def header(table: Table, name: str) -> str | None:
        """This column's header in a table. An exported log renames any that clash with its own."""
        found = (table.find(each) for each in (name + RENAMED, name) if table.like(each))
        return next(found, None)

    def read(self, table: Table, as_text: Container[str] = ()) -> tuple[list[Context], list[str]]:
        """Return each row's context, and a note for each column with cells that cannot be read.

        Without rules, the columns in `as_text` are text even where they look like numbers.
        """
        if self.is_open:
            names = [name.removesuffix(RENAMED) for name in table.names]
            values = [
                [cell or None for cell in table.text(header)]
                if name in as_text and StoredText not in map(type, table.columns[header])
                else _typed(table, header)
                for name, header in zip(names, table.names, strict=True)
            ]
            rows = zip(*values, strict=True) if values else [()] * len(table)
            return [dict(zip(names, row, strict=True)) for row in rows], []
        if absent := [name for name in self.rules if not self.header(table, name)]:
            raise ValueError(
                f"{table.path.name} lacks the {plural('column', len(absent))} {listed(absent)}, "
                "which the policy uses; an unknown value may be left empty"
            )
        contexts: list[Context] = [{} for _ in range(len(table))]
        notes = []
        for name, rule in self.rules.items():
            header = self.header(table, name) or name
            cells, values = table.text(header), _values(table, header, rule)
            odd = [at for at, v in enumerate(values) if v is None and not is_missing(cells[at])]
            if odd:
                problem = f"{name} {quoted(cells[odd[0]])} is not {_EXPECTED[rule.kind]} like"
                others = f", and so do {len(odd) - 1:,} more" if odd[1:] else ""
                problem += f" the earlier ones, so it counts as missing{others}"
                notes.append(f"{table.where(odd[0])}: {problem}")
            for context, value in zip(contexts, values, strict=True):
                context[name] = value
        return contexts, notes

    def misfits(self, context: Context) -> list[str]:
        """The columns in which a context from JSON has a value that cannot belong there."""
        if self.is_open:
            return [name for name, value in context.items() if not rule_for(value).fits(value)]
        return [name for name, rule in self.rules.items() if not rule.fits(context.get(name))]

    def frame(self, contexts: Sequence[Context]) -> Frame:
        """The contexts as the learner takes them."""
        numeric = [name for name, rule in self.rules.items() if rule.kind == "numeric"]
        numbers = np.array([[*map(context.get, numeric)] for context in contexts], float)
        frame = Frame(numbers.reshape(len(contexts), len(numeric)), np.zeros(len(numeric), bool))
        if len(numeric) == len(self.rules):
            return frame
        others = (
            rule.column([context.get(name) for context in contexts])
            for name, rule in self.rules.items()
            if rule.kind != "numeric"
        )
        return frame.beside(as_frame(others, len(contexts)))


NUMERIC, CATEGORICAL = ColumnRule("numeric"), ColumnRule("categorical")


def rule_for(value: Any) -> ColumnRule:
    """The plainest rule for a value like this."""
    if isinstance(value, list):
        return ColumnRule("vector", length=len(value))
    return CATEGORICAL if isinstance(value, str) else NUMERIC


def _rule(cells: list[str], column: Column) -> ColumnRule:
    if column.kind == "numeric":
        units = Counter(unit_key(unit) for unit in map(unit_of, cells) if unit)
        unit = units.most_common(1)[0][0] if units else ""
        return ColumnRule("numeric", unit, evident_mark(without_unit(cells)) or "")
    if column.kind == "date":
        styles: dict[bool, str] = {}  # with slashes, and with hyphens
        for cell in filter(may_swap, dict.fromkeys(cells)):
            alone = None if ("/" in cell) in styles else read_dates([cell])
            if alone and not math.isnan(alone[cell]) and max(_first_two(cell)) > 12:
                styles["/" in cell] = cell
        return ColumnRule("date", examples=list(styles.values()))
    codes = set(cells) - {""}
    if all(map(str.isdecimal, codes)) and len(lengths := set(map(len, codes))) == 1:
        return ColumnRule(column.kind, digits=lengths.pop())
    return ColumnRule(column.kind, length=column.values.shape[1] if column.kind == "vector" else 0)


def _first_two(date: str) -> list[int]:
    return [int(part) if part.isdecimal() else 0 for part in date.replace("-", "/").split("/")[:2]]


def _typed(table: Table, name: str) -> list[Any]:
    """A column without a rule: numbers, lists of them, or else text."""
    cells = table.text(name)
    if any(cell and type(cell) is StoredText for cell in table.columns[name]):
        return list(map(_as_exported, table.columns[name]))
    if holds_numbers(table.columns[name]) and not all(map(str.isalpha, filter(None, cells))):
        return [None if math.isnan(x) else x for x in table.numbers(name, strict=False).tolist()]
    if (vectors := read_vectors(cells, [*dict.fromkeys(filter(None, cells))])) is not None:
        return [None if math.isnan(row[0]) else row for row in vectors.tolist()]
    return [cell or None for cell in cells]


def _as_exported(cell: str) -> Any:
    """An export says of each cell whether it is text."""
    if type(cell) is StoredNumber:
        return parse_number(cell, ".")
    vectors = None if type(cell) is StoredText else read_vectors([cell], [cell])
    return str(cell) or None if vectors is None else vectors[0].tolist()


def _values(table: Table, name: str, rule: ColumnRule) -> list[Any]:
    """A column's values, with None for a cell that is missing or does not fit the rule."""
    cells = table.text(name)
    distinct = [cell for cell in dict.fromkeys(cells) if not is_missing(cell)]
    if rule.kind == "numeric":
        foreign = {cell for cell in distinct if unit_key(unit_of(cell)) not in ("", rule.unit)}
        pairs = zip(cells, _numbers(table, name, rule).tolist(), strict=True)
        numbers = [math.nan if cell in foreign else number for cell, number in pairs]
    elif rule.kind == "date":
        known = _dates(table, name, rule, distinct)
        numbers = [known.get(cell, math.nan) for cell in cells]
    elif rule.kind == "vector":
        read = {cell: read_vectors([cell], [cell]) for cell in distinct}
        lists = {cell: found[0].tolist() for cell, found in read.items() if found is not None}
        return [lists.get(cell) if rule.fits(lists.get(cell)) else None for cell in cells]
    else:
        return [cell.zfill(rule.digits) if cell.isdecimal() else cell for cell in cells]
    return [None if math.isnan(number) else number for number in numbers]


def _numbers(table: Table, name: str, rule: ColumnRule) -> Floats:
    """If the table leaves 1.200 in doubt, the earlier one's decimal mark decides."""
    try:
        return table.numbers(name, strict=False)
    except ValueError:
        if table.separator and not rule.decimal:
            raise
        return replace(table, decimal=rule.decimal or ".").numbers(name, strict=False)


def _dates(table: Table, name: str, rule: ColumnRule, cells: list[str]) -> dict[str, float]:
    """If the table leaves 01/02/2024 in doubt, the earlier one's style decides."""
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


_SAMPLE = 2000  # values that decide a column's kind


def learn_columns(contexts: Sequence[Context]) -> ContextColumns:
    """Each column is of the kind of most of its values. Of too many, the fullest are kept."""
    columns: dict[str, list[Any]] = defaultdict(list)
    for context in contexts:
        for name, value in context.items():
            if value is not None:
                columns[name].append(value)
    kept = sorted(sorted(columns, key=lambda name: -len(columns[name]))[:MOST_COLUMNS])
    return ContextColumns({name: _learnt_rule(columns[name]) for name in kept})


def conformed(context: Context, columns: ContextColumns) -> Context:
    """The context with each value that is not of its column's kind converted, or else a gap."""
    misfits = columns.misfits(context)
    return context | {name: _converted(context[name], columns.rules[name]) for name in misfits}


def _learnt_rule(values: list[Any]) -> ColumnRule:
    values = values[:: 1 + len(values) // _SAMPLE]
    commonest = Counter(map(type, values)).most_common(1)[0][0]
    values = [value for value in values if type(value) is commonest]
    if commonest is list:
        return rule_for([0.0] * Counter(map(len, values)).most_common(1)[0][0])
    if commonest is not str:
        return NUMERIC
    if holds_urls(values):
        return ColumnRule("URL")
    is_text = any(values) and words_or_categories(values).kind == "text"
    return ColumnRule("text") if is_text else CATEGORICAL


def _converted(value: Any, rule: ColumnRule) -> Any:
    if isinstance(value, list) or rule.kind == "vector":
        return None
    return parse_number(value, ".") if rule.kind == "numeric" else str(as_cell(value))
