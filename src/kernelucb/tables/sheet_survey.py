"""What calamine does not tell of a sheet: its size before it is loaded, and how some cells look."""

import posixpath
import re
from functools import cache, reduce
from pathlib import Path
from xml.etree import ElementTree
from zipfile import ZipFile

from kernelucb.tables.grid import StoredNumber
from kernelucb.tables.limits import check_shape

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
