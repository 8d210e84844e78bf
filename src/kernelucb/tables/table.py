"""A user's table, held as the text of its cells until a column is asked for as numbers."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from itertools import zip_longest
from pathlib import Path

import numpy as np

from kernelucb._types import Floats
from kernelucb.tables import layout
from kernelucb.tables.cells import (
    MARKS,
    evident_mark,
    is_ambiguous,
    is_missing,
    is_number,
    parse_number,
    without_unit,
)
from kernelucb.tables.grid import LOOK_AHEAD, check_shape, name_key, tidy
from kernelucb.tables.text_files import (
    FIRST,
    LAST,
    OF_DECISION,
    ZIP,
    read_bytes,
    read_delimited,
    read_export,
    unguarded,
)
from kernelucb.text import listed, quoted

UNNAMED = "unnamed column"
_OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": "an xls or password-protected workbook; save it as plain xlsx or CSV",
    b"SQLite format 3": "a database, not a table; check the order of the arguments",
    b"%PDF-": "a PDF, not a table; export the data as CSV",
}


@dataclass(frozen=True, eq=False)
class Table:
    """Columns of text under distinct names, as `read_table` returns them.

    Cells stay as they were typed, so that an id such as 007 is not turned into a number.
    `row_numbers` holds the number that a spreadsheet would show for each row, for use in messages.
    """

    path: Path
    columns: dict[str, list[str]] = field(repr=False)
    row_numbers: Sequence[int] = field(repr=False)
    notes: list[str] = field(default_factory=list)  # what was skipped or assumed
    decimal: str | None = None  # as the user gave it
    separator: str | None = None
    sheet: str | None = None
    parent: "Table | None" = field(default=None, repr=False)  # the full table, after `take`
    is_export: bool = False  # of a state's decisions

    def __len__(self) -> int:
        return len(self.row_numbers)

    @property
    def names(self) -> list[str]:
        return list(self.columns)

    @property
    def source(self) -> str:
        """The file, and its sheet if it has several, for a message."""
        return _source(self.path, self.sheet)

    def find(self, name: str) -> str:
        """Return the header that matches `name`, ignoring case, spaces, hyphens and underscores."""
        if name in self.columns:
            return name
        matches = self.like(name)
        if len(matches) == 1:
            return matches[0]
        problem = "several columns like" if matches else "no column"
        names = listed(matches or self.names)
        hint = ", or give --no-header" if any(map(is_number, self.names)) else ""
        raise ValueError(f"{self.source} has {problem} {quoted(name)}; name one of {names}{hint}")

    def like(self, name: str) -> list[str]:
        """Return every header that matches `name`. "3" also matches "column 3"."""
        keys = {name_key(name), name_key(f"{layout.NUMBERED} {name}") if name.isdigit() else None}
        return [header for header in self.columns if name_key(header) in keys]

    def text(self, name: str) -> list[str]:
        """Return a column's cells as typed, without surrounding spaces. A missing one is empty."""
        return [str(cell) for cell in self.columns[self.find(name)]]

    def numbers(self, name: str, *, strict: bool = True) -> Floats:
        """Return a column as numbers, with NaN for the missing cells.

        A cell that is not a number raises ValueError, or becomes NaN if `strict` is false.
        """
        name = self.find(name)
        mark = (self.parent or self)._decimal_mark(name)
        cells = without_unit(self.columns[name])
        # Columns repeat their values, so each is parsed once. A StoredNumber is not its text.
        parse = lru_cache(maxsize=None, typed=True)(parse_number)
        values = np.array([parse(cell, mark) for cell in cells], float)  # None becomes NaN
        for index in np.flatnonzero(np.isnan(values)).tolist():
            if strict and not is_missing(cells[index]):
                raise ValueError(f"{self.where(index)}: {name} {_not_a_number(cells[index], mark)}")
        return values

    def where(self, index: int) -> str:
        """Describe the place of a row for a message, as in "feeds.csv, row 14"."""
        return f"{self.source}, row {self.row_numbers[index]}"

    def take(self, indices: Iterable[int | np.integer]) -> "Table":
        """Return the rows at these positions, or where this mask is true.

        They keep their row numbers, and the decimal mark is still judged from the full table.
        """
        at = np.array(list(indices))
        rows = (np.flatnonzero(at) if at.dtype == bool else at).tolist()
        return replace(
            self,
            columns={name: [cells[row] for row in rows] for name, cells in self.columns.items()},
            row_numbers=[self.row_numbers[row] for row in rows],
            notes=list(self.notes),
            parent=self.parent or self,
        )

    def by_item(self, items: Sequence[int]) -> "tuple[Table, dict[str, int]]":
        """Return one row for each item, in which a blank is filled from the item's other rows.

        `items` numbers each row's item, from 0 and in order of appearance. Also return the columns
        in which an item's rows disagree, each with the first row that does.
        """
        table = self.take(np.unique(items, return_index=True)[1])
        varying: dict[str, int] = {}
        if len(table) == len(self):
            return table, varying
        for name, cells in self.columns.items():
            kept = table.columns[name]
            for row, (item, cell) in enumerate(zip(items, cells, strict=True)):
                if _is_gap(kept[item], cell):
                    kept[item] = cell or kept[item]
                elif not (_same(cell, kept[item]) or _is_gap(cell, kept[item])):
                    varying.setdefault(name, row)
        return table, varying

    def _decimal_mark(self, name: str) -> str:
        """Decide a column's decimal mark, or raise if it matters and cannot be known.

        The user's --decimal comes first, then the column's own cells, then the rest of the file.
        """
        cells = without_unit(self.columns[name])
        mark = self.decimal or evident_mark(cells)
        if mark:
            return mark
        index = next((at for at, cell in enumerate(cells) if is_ambiguous(cell)), None)
        if index is None or (self.separator == "," and "." in cells[index]):
            return "."
        if len(self._evident_marks) == 1:
            return next(iter(self._evident_marks))
        point, comma = (parse_number(cells[index], mark) for mark in MARKS)
        raise ValueError(
            f"{self.where(index)}: {name} {quoted(cells[index])} could be {point:g} or {comma:g}; "
            'give --decimal "." for the first or --decimal "," for the second'
        )

    @cached_property
    def _evident_marks(self) -> set[str]:
        """The decimal marks that the top rows of the columns show beyond doubt."""
        marks = (evident_mark(cells[: 10 * LOOK_AHEAD]) for cells in self.columns.values())
        return {mark for mark in marks if mark}


def read_table(
    path: str | os.PathLike[str],
    required: Sequence[str] = (),
    *,
    sheet: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    no_header: bool = False,
    must_exist: bool = True,
) -> Table:
    """Read a CSV, TSV, Parquet or xlsx file. The format is recognised from the content.

    The columns named in `required` help to find the header row, and as a rule `must_exist`. `sheet`
    chooses the sheet of a workbook, `decimal` gives the decimal mark, and `encoding` gives the
    encoding of a text file. Each of these is worked out from the file if it is None. With
    `no_header`, the first row is data, and the columns are called "column 1" and so on.

    Whatever was skipped or assumed is listed in the `notes` of the table. A file that cannot be
    read raises ValueError, with the place of the fault and a way to mend it.
    """
    path = Path(path)
    if decimal not in (None, *MARKS):
        raise ValueError(f'--decimal must be "." or ",", got {decimal!r}')
    data = read_bytes(path)
    for magic, problem in _OTHER_FORMATS.items():
        if data.startswith(magic):
            raise ValueError(f"{path.name} is {problem}")
    if data.startswith(b"PAR1\x15") or path.suffix.lower() == ".parquet":
        from kernelucb.tables.parquet import read_parquet

        columns = read_parquet(path, data)
        rows = len(columns[0][1]) if columns else 0
        table = Table(path, {}, range(1, rows + 1), decimal=decimal)
    else:
        names: Sequence[str] = () if no_header else required
        grid = None if no_header or encoding else read_export(data)
        if grid:
            names = FIRST
        elif data.startswith(ZIP):
            from kernelucb.tables.workbook import read_workbook

            grid = read_workbook(path, data, names, sheet)
        else:
            grid = read_delimited(path, data, names, encoding)
        header, body, notes = layout.split(grid, _source(path, grid.sheet), names, no_header)
        columns = _columns_of(path, [row.cells for row in (header, *body)])
        numbers = [row.number for row in body]
        table = Table(path, {}, numbers, grid.notes + notes, decimal, grid.separator, grid.sheet)
    titles = tuple(title for title, _ in columns)
    table = replace(table, is_export=titles[: len(FIRST)] == FIRST)
    _add_columns(table, columns, required)
    if must_exist:
        for name in required:
            table.find(name)
    if not len(table):
        raise ValueError(f"{table.source} has no rows below its header; add some")
    return table


def exported_column(table: Table, name: str) -> str | None:
    """The header of one of the columns with which an export ends, or None for any other table."""
    if not (table.like(FIRST[0]) and all(table.like(each) for each in LAST)):
        return None
    return (table.like(name + OF_DECISION) or table.like(name))[0]


def without_log_columns(table: Table, roles: Iterable[str | None]) -> Table:
    """The table without the columns that have these roles, and without an export's own."""
    dropped = {*roles, *(exported_column(table, name) for name in LAST)}
    if table.like(FIRST[0]):
        dropped.update(header for name in FIRST for header in table.like(name))
    return replace(table, columns={n: c for n, c in table.columns.items() if n not in dropped})


def _columns_of(path: Path, rows: list[list[str]]) -> list[tuple[str, list[str]]]:
    """The title and the cells of each column. The first row is the header."""
    check_shape(path, len(rows) - 1, max(map(len, rows)))
    if rows[0][0] == FIRST[0]:  # an export, which guards against formulas
        rows = [list(map(unguarded, row)) for row in rows]
    return [(title, cells) for title, *cells in zip_longest(*rows, fillvalue="")]


def _add_columns(
    table: Table, columns: list[tuple[str, list[str]]], required: Sequence[str]
) -> None:
    """Add the columns to the table, giving a distinct name to any unnamed or repeated one."""
    for number, (title, cells) in enumerate(columns, 1):
        name = str(title) if table.is_export else " ".join(tidy(title).split())
        if not name and not any(cells):
            continue
        name = name or f"{UNNAMED} {number}"
        if name in table.columns and name_key(name) in map(name_key, required):
            raise ValueError(f"{table.source} has two columns named {quoted(name)}; rename one")
        while name in table.columns:
            renamed = f"{name} ({number})"
            table.notes.append(f'{table.source}: a second {quoted(name)} is called "{renamed}"')
            name = renamed
        table.columns[name] = cells


def _same(first: str, second: str) -> bool:
    """Whether two cells are one text or one number, as 5.5 and 5.50 are."""
    if first == second:
        return True
    if re.match(r"0\d", first) or re.match(r"0\d", second):  # a code, such as 007
        return False
    values = [[parse_number(cell, mark) for mark in MARKS] for cell in (first, second)]
    return any(one is not None and one == other for one, other in zip(*values, strict=True))


def _is_gap(cell: str, other: str) -> bool:
    """Whether a cell gives no value. NA and none are values, unless the other cell has digits."""
    is_word = cell.lower() in ("na", "none") and not re.search(r"\d", other)
    return is_missing(cell) and not is_word


def _source(path: Path, sheet: str | None) -> str:
    return f"{path.name}, sheet {quoted(sheet)}" if sheet else path.name


def _not_a_number(cell: str, mark: str) -> str:
    """Explain why a cell could not be read as a number, and how to mend it."""
    if parse_number(cell, "," if mark == "." else ".") is not None:
        return f'{quoted(cell)} does not fit the decimal mark "{mark}"; mend it, or give --decimal'
    return f"{quoted(cell)} is not a finite number; correct it or remove the row"
