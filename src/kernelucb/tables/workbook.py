"""Read one sheet of an xlsx workbook. Formulas are never evaluated."""

import io
import posixpath
import re
import zipfile
import zlib
from collections.abc import Callable, Sequence
from functools import cache, partial, reduce
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import ParseError
from zipfile import ZipFile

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
    has_names,
    name_key,
)
from kernelucb.text import listed, quoted

_REFERENCE = re.compile(r"\$?([A-Za-z]+)")
_EXACT_DIGITS = 15  # of a float


def survey(path: Path, archive: ZipFile, title: str) -> dict[tuple[int, int], str]:
    """Refuse a sheet that is too large, since calamine would hold the whole of its rectangle.

    Return, by row and column, the cells whose value is not what a person sees: a 7 that is shown as
    007, a long id, an error such as #REF!, and a formula that was never calculated.
    """
    zeros, shown, formulas = _zero_padded_styles(archive), {}, {}
    number, first, width, has_results = 0, 0, 0, False
    with archive.open(_part_of(archive, title)) as source:
        for _, row in ElementTree.iterparse(source):
            if row.tag.rpartition("}")[2] != "row":
                continue
            number, column = int(row.get("r") or number + 1), -1
            for cell in filter(lambda cell: cell.tag.rpartition("}")[2] == "c", row):
                letters = _REFERENCE.match(cell.get("r", ""))
                column = _column(letters[1]) if letters else column + 1
                parts = {part.tag.rpartition("}")[2]: part.text or "" for part in cell}
                value, kind = parts.get("v", ""), cell.get("t", "n")
                if parts:
                    first, width = first or number, max(width, column + 1)
                    last = number
                has_results |= "f" in parts and bool(value)
                if "f" in parts and not value:
                    formulas[number, column] = f"={parts['f']}"
                elif kind == "e":
                    shown[number, column] = value
                elif kind == "n" and value.isdecimal():
                    if digits := zeros.get(cell.get("s", "0")):
                        shown[number, column] = value.zfill(digits)
                    elif len(value) > _EXACT_DIGITS:
                        shown[number, column] = StoredNumber(value)
            if first:
                check_shape(path, last - first, width)
            row.clear()
    return shown if has_results else shown | formulas  # beside results, an empty one is real


def _part_of(archive: ZipFile, title: str) -> str:
    """The member that holds the sheet with this title."""
    sheets = _xml(archive, "xl/workbook.xml").iterfind(".//{*}sheet")
    own = {sheet.get("name"): sheet.attrib for sheet in sheets}[title]
    (link,) = (value for key, value in own.items() if key.endswith("}id"))
    links = _xml(archive, "xl/_rels/workbook.xml.rels")
    target = {each.get("Id"): each.attrib["Target"] for each in links}[link]
    return _member(archive, posixpath.normpath(posixpath.join("/xl", target))[1:]) or target


def _zero_padded_styles(archive: ZipFile) -> dict[str, int]:
    """For each style whose format is only zeros, their number."""
    if not _member(archive, "xl/styles.xml"):
        return {}
    styles = _xml(archive, "xl/styles.xml")
    formats = styles.iterfind("{*}numFmts/{*}numFmt")
    codes = {each.get("numFmtId"): each.get("formatCode", "") for each in formats}
    used = (codes.get(each.get("numFmtId"), "") for each in styles.iterfind("{*}cellXfs/{*}xf"))
    return {str(at): len(code) for at, code in enumerate(used) if re.fullmatch("00+", code)}


def _xml(archive: ZipFile, name: str) -> ElementTree.Element:
    return ElementTree.fromstring(archive.read(_member(archive, name) or name))


def _member(archive: ZipFile, name: str) -> str | None:
    """The names of a workbook's parts ignore case, and some writers put backslashes in them."""
    names = {each.lower().replace("\\", "/"): each for each in archive.namelist()}
    return names.get(name.lower())


@cache
def _column(letters: str) -> int:
    """From 0, for A."""
    return reduce(lambda total, letter: 26 * total + ord(letter) - 64, letters.upper(), 0) - 1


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
