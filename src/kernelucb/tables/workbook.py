"""Read one sheet of an xlsx workbook. Formulas are never evaluated.

The library calamine reads the values. Before it does, `_survey` scans the sheet's XML for its size,
and for the cells whose value is not what a person sees.
"""

import io
import posixpath
import re
import zlib
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from functools import cache, partial, reduce
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile, ZipFile

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from kernelucb.tables.grid import (
    LOOK_AHEAD,
    Grid,
    Merge,
    Row,
    StoredNumber,
    TooLarge,
    as_cell,
    check_shape,
    check_unpacked,
    drop_empty_end,
    has_names,
    name_key,
)
from kernelucb.text import listed, quoted

_REFERENCE = re.compile(r"\$?([A-Za-z]+)")
_BUILT_IN = {str(id): "d" for id in (14, 15, 16, 17, 22, 27, 30, 31, 36, 50, 57, 58)}
_BUILT_IN |= {str(id): "h" for id in (18, 19, 20, 21, 45, 46, 47)}
_LITERAL = re.compile(r'"[^"]*"|[\\_*].|\[(?![hms]+\])[^\]]*\]')
_OF_TIME = re.compile("[dymhs]")
_MOST_DAYS = 1e9  # in Python's durations
_EXACT_DIGITS = 15  # of a float
_DAMAGE = (CalamineError, ParseError, BadZipFile, zlib.error, EOFError, LookupError)


def read_workbook(path: Path, data: bytes, required: Sequence[str], sheet: str | None) -> Grid:
    """Return the rows of the named sheet, or else of the one that holds the table."""
    try:
        archive = ZipFile(io.BytesIO(data))  # a member never outgrows its size here
        check_unpacked(path, sum(member.file_size for member in archive.infolist()))
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
        titles = [each.name for each in sheets]
        read = cache(partial(_read_sheet, path, archive, book))
        if sheet:
            title = _by_name(path, titles, sheet)
        else:
            visible = [each.name for each in sheets if each.visible == SheetVisibleEnum.Visible]
            title = _by_content(path, visible, read, required) or titles[0]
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
    tops = {}  # the values in each sheet's top rows
    too_large = []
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
    titles = named or wide or filled
    if len(titles) > 1:
        raise ValueError(f"{path.name} has several tables; choose with --sheet: {listed(titles)}")
    return titles[0] if titles else None


def _read_sheet(path: Path, archive: ZipFile, book: CalamineWorkbook, title: str) -> Grid:
    """Return a sheet's rows that have a value, each up to its last one."""
    as_shown = _survey(path, archive, title)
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
        drop_empty_end(cells)
    merges = [
        Merge(first[0] + 1, last[0] + 1, first[1], last[1])
        for first, last in sheet.merged_cell_ranges or ()
    ]
    return Grid([Row(number, rows[number]) for number in sorted(rows)], merges=merges)


def _survey(path: Path, archive: ZipFile, title: str) -> dict[tuple[int, int], str]:
    """Refuse a sheet that is too large, since calamine would hold the whole of its rectangle.

    Return, by row and column, the cells whose value is not what a person sees: a 7 that is shown as
    007, a long id, an early date, an error such as #REF!, and a formula that was never calculated.
    """
    formats = _number_formats(archive)
    settings = _xml(archive, "xl/workbook.xml").iterfind("{*}workbookPr")
    is_from_1904 = any(each.get("date1904") in ("1", "true") for each in settings)
    epoch = datetime(1904, 1, 1) if is_from_1904 else datetime(1899, 12, 30)
    shown = {}
    formulas = {}
    number = first = width = 0
    has_results = False
    with archive.open(_part_of(archive, title)) as source:
        for _, row in ElementTree.iterparse(source):
            if _tag(row) != "row":
                continue
            number = int(row.get("r") or number + 1)
            column = -1
            for cell in row.iterfind("{*}c"):
                letters = _REFERENCE.match(cell.get("r", ""))
                column = _column(letters[1]) if letters else column + 1
                parts = {_tag(part): part.text or "" for part in cell}
                if parts:
                    first = first or number
                    last = number
                    width = max(width, column + 1)
                value = parts.get("v", "")
                kind = cell.get("t", "n")
                has_results |= "f" in parts and bool(value)
                if "f" in parts and not value:
                    formulas[number, column] = f"={parts['f']}"
                elif kind == "e":
                    shown[number, column] = value
                elif kind == "n" and value:
                    try:
                        text = _as_shown(value, formats.get(cell.get("s", "0"), ""), epoch)
                    except OverflowError:
                        place = f"{path.name}, row {number}, column {column + 1}"
                        problem = f"{value} is formatted as a date or a time, and is out of range"
                        raise ValueError(f"{place}: {problem}; correct it") from None
                    if text:
                        shown[number, column] = text
            if first:
                check_shape(path, last - first, width)
            row.clear()
    return shown if has_results else shown | formulas  # beside results, an empty one is real


def _tag(element: ElementTree.Element) -> str:
    """An element's name without its namespace."""
    return element.tag.rpartition("}")[2]


def _part_of(archive: ZipFile, title: str) -> str:
    """The member that holds the sheet with this title."""
    sheets = _xml(archive, "xl/workbook.xml").iterfind(".//{*}sheet")
    own = {sheet.get("name"): sheet.attrib for sheet in sheets}[title]
    (link,) = (value for key, value in own.items() if key.endswith("}id"))
    links = _xml(archive, "xl/_rels/workbook.xml.rels")
    target = {each.get("Id"): each.attrib["Target"] for each in links}[link]
    return _member(archive, posixpath.normpath(posixpath.join("/xl", target))[1:]) or target


def _number_formats(archive: ZipFile) -> dict[str, str]:
    """Each style's format for numbers, without its literal text and its colours."""
    if not _member(archive, "xl/styles.xml"):
        return {}
    styles = _xml(archive, "xl/styles.xml")
    formats = styles.iterfind("{*}numFmts/{*}numFmt")
    codes = _BUILT_IN | {each.get("numFmtId", ""): each.get("formatCode", "") for each in formats}
    used = (codes.get(each.get("numFmtId", ""), "") for each in styles.iterfind("{*}cellXfs/{*}xf"))
    return {str(at): _LITERAL.sub(" ", code.lower()) for at, code in enumerate(used)}


def _as_shown(value: str, code: str, epoch: datetime) -> str | None:
    """A number in the format with this code, if calamine would give something else.

    It reads a date before the epoch as a time of day, and crashes on one that is far out of range.
    """
    if value.isdecimal() and re.fullmatch("00+", code):
        return value.zfill(len(code))
    if _OF_TIME.search(code) and not 1 <= float(value) < _MOST_DAYS:
        is_date = "d" in code or "y" in code
        if is_date and float(value) < 1:
            return as_cell(epoch + timedelta(seconds=round(float(value) * 86400)))
        if not is_date and not 0 <= float(value) < 1:
            return as_cell(timedelta(float(value)))
    return StoredNumber(value) if value.isdecimal() and len(value) > _EXACT_DIGITS else None


def _xml(archive: ZipFile, name: str) -> ElementTree.Element:
    return ElementTree.fromstring(archive.read(_member(archive, name) or name))


def _member(archive: ZipFile, name: str) -> str | None:
    """The names of a workbook's parts ignore case, and some writers put backslashes in them."""
    names = {each.lower().replace("\\", "/"): each for each in archive.namelist()}
    return names.get(name.lower())


@cache
def _column(letters: str) -> int:
    """The number of a column, from 0 for A."""
    return reduce(lambda total, letter: 26 * total + ord(letter) - 64, letters.upper(), 0) - 1
