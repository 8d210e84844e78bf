"""Read one sheet of an xlsx workbook. Formulas are never evaluated."""

import io
import zipfile
import zlib
from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path
from xml.etree.ElementTree import ParseError

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from kernelucb.tables.grid import LOOK_AHEAD, Grid, Merge, Row, as_cell, has_names, name_key
from kernelucb.tables.limits import TooLarge, check_unpacked
from kernelucb.tables.sheet_survey import survey
from kernelucb.text import listed, quoted

_DAMAGE = (CalamineError, ParseError, zipfile.BadZipFile, zlib.error, EOFError, LookupError)


def read_workbook(path: Path, data: bytes, required: Sequence[str], sheet: str | None) -> Grid:
    """Return the rows of the named sheet, or else of the one that holds the table."""
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))  # a member never outgrows its size here
        check_unpacked(path, sum(member.file_size for member in archive.infolist()))
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
        titles, read = [each.name for each in sheets], cache(partial(_rows, path, archive, book))
        if sheet:
            title = _by_name(path, titles, sheet)
        else:
            visible = (each.name for each in sheets if each.visible == SheetVisibleEnum.Visible)
            title = _by_content(path, list(visible), read, required) or titles[0]
        grid = read(title)
    except (*_DAMAGE, OSError, RuntimeError, ValueError) as error:
        if isinstance(error, ValueError) and str(error).startswith(path.name):
            raise
        advice = "save it as xlsx or CSV"
        raise ValueError(f"{path.name} is damaged, or is not xlsx; {advice}") from error
    if len(titles) > 1:
        grid.sheet = title
        grid.notes = [] if sheet else [f"{path.name}: read the sheet {quoted(title)}"]
    return grid


def _by_name(path: Path, titles: list[str], wanted: str) -> str:
    """Return the title of the sheet that the user named, preferring an exact match."""
    for title in sorted(titles, key=lambda title: title != wanted):
        if name_key(title) == name_key(wanted):
            return title
    raise ValueError(f"{path.name} has no sheet {quoted(wanted)}; give --sheet: {listed(titles)}")


def _by_content(
    path: Path, visible: list[str], read: Callable[[str], Grid], required: Sequence[str]
) -> str | None:
    """Return the title of the one sheet that has the required columns.

    If none has them, take the one that looks like a table. If several qualify, the user must
    choose.
    """
    tops, too_large = {}, []
    for title in visible:
        try:
            tops[title] = [[*filter(None, row.cells)] for row in read(title).rows[:LOOK_AHEAD]]
        except TooLarge as error:
            too_large.append(TooLarge(f"{error} (the sheet {quoted(title)})"))
    filled = [title for title, top in tops.items() if any(top)]
    wide = [title for title in filled if any(len(row) > 1 for row in tops[title])]
    named = [t for t in filled if required and any(has_names(row, required) for row in tops[t])]
    if too_large and not (named if required else wide):
        raise too_large[0]
    if len(titles := named or wide or filled) > 1:
        raise ValueError(f"{path.name} has several tables; choose with --sheet: {listed(titles)}")
    return titles[0] if titles else None


def _rows(path: Path, archive: zipfile.ZipFile, book: CalamineWorkbook, title: str) -> Grid:
    """Return a sheet's rows that have a value, each up to its last one."""
    as_shown = survey(path, archive, title)
    sheet = book.get_sheet_by_name(title)
    top, left = sheet.start or (0, 0)
    rows = {
        number: [*[""] * left, *map(as_cell, values)]
        for number, values in enumerate(sheet.to_python(), top + 1)
        if values.count("") < len(values)
    }
    for (number, column), text in as_shown.items():
        cells = rows.setdefault(number, [])
        cells.extend([""] * (column + 1 - len(cells)))
        cells[column] = text
    for cells in rows.values():
        while cells and not cells[-1]:
            cells.pop()
    merges = [
        Merge(first[0] + 1, last[0] + 1, first[1], last[1])
        for first, last in sheet.merged_cell_ranges or ()
    ]
    return Grid([Row(number, rows[number]) for number in sorted(rows)], merges=merges)
