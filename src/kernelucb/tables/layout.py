"""Find the table in a grid: its header, and the rows that are data.

A sheet holds the value of a range of merged cells only in its top left corner, so the value is
copied to the rest of the range here.
"""

import math
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Sequence
from itertools import product, zip_longest

from kernelucb.tables.cells import MARKS, is_missing, is_number, parse_number
from kernelucb.tables.grid import LIMITS, LOOK_AHEAD, Grid, Merge, Row, has_names, name_key
from kernelucb.text import rows_like

NUMBERED = "column"  # without a header, the columns are called "column 1" and so on
_TOTALS = frozenset("total totals grandtotal sum summe gesamt totaal totale somme suma".split())


def split(
    grid: Grid, source: str, required: Sequence[str], no_header: bool
) -> tuple[Row, list[Row], list[str]]:
    """Return the header, the data rows, and notes on the rows that were left out.

    People put titles above a table, units below its header and totals at its end. None of those is
    data. `source` names the file in messages. With `no_header`, the columns are numbered.
    """
    rows = [row for row in grid.rows if any(row.cells)]
    if not rows:
        raise ValueError(f"{source} is empty; it needs a header and at least one row")
    ranges = _without_side_notes(rows, grid.merges)
    _fill_merged(rows, ranges)
    if no_header:
        width = len(rows[0].cells) if grid.separator else max(len(row.cells) for row in rows)
        rows.insert(0, Row(0, [f"{NUMBERED} {number}" for number in range(1, width + 1)]))
    at = 0 if no_header else _header_index([row.cells for row in rows[:LOOK_AHEAD]], required)
    at = _last_header_row(rows[:LOOK_AHEAD], at, ranges)
    header = rows[at]
    body = [row for row in rows[at + 1 :] if row.cells != header.cells]
    notes = [f"{source}: the header is row {header.number}; skipped what is above it"] if at else []
    if len(body) < len(rows) - at - 1:
        notes.append(f"{source}: skipped the rows that repeat the header")
    banners = _banners(body, ranges, header)
    if banners:
        body = [row for row in body if row.number not in banners]
        notes.append(f"{source}, {rows_like(sorted(banners))}: skipped, as it spans the table")
    if at and body:
        header = _with_names_from_above(header, rows[at - 1].cells, body[0].cells)
    if len(body) > 2 and not no_header and _gives_units(body[0].cells, body[1:LOOK_AHEAD]):
        notes.append(f"{source}, row {body.pop(0).number}: skipped, as it gives units")
    if len(body) > 2 and _gives_totals(body[-1].cells, body[:-1]):
        notes.append(f"{source}, row {body.pop().number}: skipped, as it gives totals")
    _fill_merged(body, ranges, header.cells)
    if grid.separator:
        notes += _check_widths(source, header, body, grid.separator)
    return header, body, notes


def _header_index(top: list[list[str]], required: Sequence[str]) -> int:
    """Return the position of the header among the top rows.

    It is the first wide row with the `required` names. Failing that, it is the first row that fills
    the columns which most rows fill.
    """
    filled = [{at for at, cell in enumerate(cells) if cell} for cells in top]
    named = [at for at, cells in enumerate(top) if required and has_names(cells, required)]
    if named:
        widest = max(len(filled[at]) for at in named)  # a title, or a value, may be the same word
        return next(at for at in named if 2 * len(filled[at]) > widest)
    uses = Counter(column for columns in filled for column in columns)
    usual = sorted(column for column, count in uses.items() if 2 * count >= len(top))
    needed = set(usual[1:] or usual)  # the first may be an index without a name
    full = next((at for at, columns in enumerate(filled) if needed <= columns), 0)
    # A full row with numbers in it is data, if the row above names most of its columns.
    if full and any(map(is_number, top[full])) and 2 * len(filled[full - 1]) > len(usual):
        return full - 1
    # Under columns in groups, pandas gives the index's name a row of its own.
    index = next((at for at, columns in enumerate(filled) if 0 in columns), 0)
    return index if max(full, 1) < index <= full + 3 and filled[index] == {0} else full


def _with_names_from_above(header: Row, above: list[str], first: list[str]) -> Row:
    """Complete a header that names only some columns, if the row above it names all the rest."""
    pairs = list(zip_longest(header.cells, above, first, fillvalue=""))
    unnamed = [upper for name, upper, value in pairs if value and not name]
    if not (unnamed and all(unnamed)):
        return header
    return Row(header.number, [name or upper for name, upper, _ in pairs])


def _column(rows: list[Row], at: int) -> list[str]:
    """Return the cells at position `at` that are not empty."""
    return [row.cells[at] for row in rows if at < len(row.cells) and row.cells[at]]


def _gives_units(cells: list[str], below: list[Row]) -> bool:
    """Return whether a row gives units: words above columns of numbers, and nothing else."""
    if cells[0] not in ("", "-") and sum(not is_missing(cell) for cell in cells) < 2:
        return False  # more likely an item with an unusual id
    columns = ((cell, _column(below, at)) for at, cell in enumerate(cells) if cell)
    return all(
        values and not is_number(cell) and all(map(is_number, values)) for cell, values in columns
    )


def _gives_totals(cells: list[str], above: list[Row]) -> bool:
    """Return whether a row gives totals.

    A word such as "Total" is not enough, since an item may have that name. One of the row's numbers
    must also be the sum of the column above it.
    """
    words = [cell for cell in cells if cell and not is_number(cell)]
    if len(words) != 1 or name_key(words[0]).rstrip(":") not in _TOTALS:
        return False
    for (at, cell), mark in product(enumerate(cells), MARKS):
        total = parse_number(cell, mark)
        parts = (parse_number(part, mark) or 0 for part in _column(above, at))
        if total is not None and math.isclose(total, sum(parts), rel_tol=1e-3):
            return True
    return False


def _check_widths(source: str, header: Row, body: list[Row], separator: str) -> list[str]:
    """Refuse a row that a stray separator has shifted, and report those that end early."""
    width = len(header.cells)
    for row in body:
        if any(row.cells[width:]):
            raise ValueError(
                f"{source}, row {row.number}: {len(row.cells)} cells, but the header has {width}; "
                f"put quotes around any cell that holds {separator!r}, or name the extra column"
            )
    named = max(at for at, cell in enumerate(header.cells, 1) if cell)
    short = [row.number for row in body if len(row.cells) < named]
    problem = "fewer cells than the header; the rest are missing"
    return [f"{source}, {rows_like(short)}: {problem}"] if short else []


def _without_side_notes(rows: list[Row], merges: Sequence[Merge]) -> list[Merge]:
    """Leave out the merged ranges beside the table, whose column holds nothing else."""
    if not merges:
        return []
    uses = Counter(at for row in rows for at, cell in enumerate(row.cells) if cell)
    return [merge for merge in merges if uses[merge.left] > 1]


def _fill_merged(rows: list[Row], merges: Sequence[Merge], header: Sequence[str] = ()) -> None:
    """Copy each range's value down into these rows, and across the columns that `header` names."""
    numbers = [row.number for row in rows]
    filled = 0
    for merge in merges:
        covered = rows[bisect_left(numbers, merge.top) : bisect_right(numbers, merge.bottom)]
        value = covered[0].cells[merge.left : merge.left + 1] if covered else []
        if not any(value):
            continue
        end = merge.left + 1
        while end <= merge.right and any(header[end : end + 1]):
            end += 1
        filled += len(covered) * (end - merge.left)
        if filled > LIMITS["cells"]:
            break  # no sheet within the limits has so many, unless its ranges overlap
        for row in covered:
            row.cells.extend([""] * (end - len(row.cells)))
            row.cells[merge.left : end] = value * (end - merge.left)


def _last_header_row(rows: list[Row], at: int, merges: Sequence[Merge]) -> int:
    """A header of several rows, such as groups above names, is held together by merged cells."""
    number = rows[at].number
    bottom = max((m.bottom for m in merges if m.top <= number <= m.bottom), default=number)
    return max(index for index, row in enumerate(rows) if row.number <= bottom)


def _banners(rows: list[Row], merges: Sequence[Merge], header: Row) -> set[int]:
    """The numbers of rows that are one cell across the whole table, like a section's title."""
    named = [at for at, cell in enumerate(header.cells) if cell]
    wide = {m.top for m in merges if m.left <= named[0] and m.right >= named[-1] > named[0]}
    return {row.number for row in rows if row.number in wide}
