"""From a file's bytes to its text, and from the text of a CSV or TSV file to its cells.

An export, which is the recommender's log of decisions, has a stricter form of CSV that is written
and read here too. In an export, text that has a digit is in quotes, and a number never is. So "5"
stays text. A spreadsheet that saves the file again drops those quotes, and such cells are then read
like any table's.
"""

import bz2
import csv
import gzip
import io
import lzma
import re
import stat
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from statistics import mode
from typing import Any

from kernelucb.tables.cells import VECTOR
from kernelucb.tables.grid import (
    LIMITS,
    LOOK_AHEAD,
    Grid,
    Row,
    StoredNumber,
    StoredText,
    as_cell,
    check_size,
    check_unpacked,
    drop_empty_end,
    has_names,
    tidy,
)
from kernelucb.text import FORMULA, rows_like

ZIP = b"PK\x03\x04"
_OPENERS: dict[tuple[bytes, ...], Any] = {
    (b"\x1f\x8b",): gzip.open,
    tuple(b"BZh%d1AY&SY" % level for level in range(1, 10)): bz2.open,
    (b"\xfd7zXZ\x00",): lzma.open,
}
_DAMAGE = (OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)
_CHUNK = 1 << 22  # bytes unpacked between two checks of the size

_BEYOND_ASCII = re.compile(rb"[\0\x1b\x80-\xff]")  # with the zeros of UTF-16, and Japanese escapes
_SEPARATORS = "\t;,|"  # the first wins a tie, being least likely to occur in a value
_PADDING = re.compile(r'(?<!\0)\0++(?=[\t;,|"\n])')  # which fills a field of fixed width
_SAMPLE = 2_000_000  # characters examined to find the separator

# An export's columns before the context's, and after them.
FIRST = "decision_id", "action", "reward", "propensity"
LAST = "time", "request", "place", "eligible"
OF_DECISION = " (decision)"  # added to one of the last if a context's column has its name
TEXT_COLUMNS = b"text_columns"  # in Parquet's metadata: the context's columns that hold only text

_START = ",".join(FIRST).encode()
_CELL = re.compile(r'(?:"((?:[^"]++|"")*+)"|([^",\r\n]*+))(,|\r?\n|\Z)')
_TO_GUARD = re.compile(f"{FORMULA}|'*{VECTOR.pattern}$")  # text like a formula or a vector
_NUMBER = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?(e[-+]\d+)?")


def read_bytes(path: Path, most: int | None = None) -> bytes:
    """Return the content, or its first `most` bytes, after checking the limits on its size.

    gzip, bzip2, xz and a zip archive of one file are unpacked. A workbook is left as it is.
    """
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise ValueError(f"{path} is a folder, pipe or device; name a saved file")
    check_size(path, status.st_size, "bytes")
    chunks: list[bytes] = []
    with path.open("rb") as file:
        try:
            stream = _unpacked(path, file)
            while chunk := stream.read(most or _CHUNK):
                chunks.append(chunk)
                check_unpacked(path, sum(map(len, chunks)))
                if most:
                    break
        except _DAMAGE:
            problem = "is damaged, cut short or locked; save it again"
            raise ValueError(f"{path.name} {problem}") from None
    if not chunks:
        raise ValueError(f"{path.name} is empty; save or export it again")
    return b"".join(chunks)


def _unpacked(path: Path, file: io.BufferedReader) -> Any:
    """The file as a stream of unpacked bytes. Its first bytes tell how it is packed."""
    start = file.peek(10)
    for marks, opener in _OPENERS.items():
        if start.startswith(marks):
            return opener(file)
    if not start.startswith(ZIP):
        return file
    archive = zipfile.ZipFile(file)
    names = [name for name in archive.namelist() if not name.startswith("__MACOSX/")]
    if {"[Content_Types].xml", "mimetype"} & set(names):  # it is a workbook
        file.seek(0)
        return file
    files = [name for name in names if not name.endswith("/")]
    if len(files) != 1:
        raise ValueError(f"{path.name} holds {len(files)} files; unpack it, and name one of them")
    return archive.open(files[0])


def decode(path: Path, data: bytes, encoding: str | None = None) -> tuple[str, list[str]]:
    """Return the file's text, with line feeds for line endings, and notes for the user.

    Without an `encoding`, chardet guesses one. A guess other than UTF-8 or ASCII may be wrong, so
    the notes report it.
    """
    import chardet  # imported here, so that commands which read no file start faster

    notes = []
    if encoding is None:
        era = chardet.EncodingEra.MODERN_WEB | chardet.EncodingEra.LEGACY_ISO
        not_latin_1 = ["iso-8859-1"]  # files that declare it are really Windows-1252
        # chardet's statistics stop after 256 kB, so past the start it gets only the lines that can
        # tell. And it would take a first word such as BMI for the mark of a picture.
        lines = io.BytesIO(data)
        start = lines.readlines(1000)
        later = b"".join(filter(_BEYOND_ASCII.search, lines))
        if b"".join(start).isascii() and re.search(rb"[\x80-\xff]{4}", later):
            start = start[:1]  # its Latin letters would outweigh a few words in another script
        telling = b"".join([*start, later])
        telling = re.sub(rb"\A(?=[A-Z]{2})", b"\n", telling)
        guess = chardet.detect(
            telling, encoding_era=era, max_bytes=len(telling), exclude_encodings=not_latin_1
        )
        encoding = guess["encoding"] or "utf-8"  # chardet names none for binary data
        if encoding.lower() not in ("ascii", "utf-8", "utf-8-sig"):
            notes.append(f"{path.name} was read as {encoding}; if that is wrong, give --encoding")
    try:
        text = data.decode(encoding)
    except LookupError:
        raise ValueError(
            f'--encoding "{encoding}" is not a known encoding; give one such as utf-8 or cp1252'
        ) from None
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise ValueError(
            f"{path.name}, line {line}: this is not {encoding} text; give the right --encoding, "
            'or save the file as UTF-8 (in Excel, "CSV UTF-8")'
        ) from None
    return re.sub(r"\r\r?\n|\r", "\n", text).replace("\ufeff", ""), notes


def read_delimited(path: Path, data: bytes, required: Sequence[str], encoding: str | None) -> Grid:
    """Split a text file into rows of cells. The `required` names help to find the separator."""
    text, notes = decode(path, data, encoding)
    text = text.rstrip("\0\x1a")  # padding, and the end-of-file mark of DOS
    if "\0" in text:
        text = _PADDING.sub("", text)
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        advice = "save it as CSV, xlsx or Parquet"
        raise ValueError(f"{path.name} is not a text file, as line {line} has a NUL byte; {advice}")
    fenced = re.fullmatch(r"(?s)\s*```\w*(\n.*\n)```\s*", text)  # pasted from Markdown
    if fenced:
        text = fenced[1]
    if _is_markup(text):
        raise ValueError(f"{path.name} holds XML, HTML or JSON, not a table; save it as CSV")
    check_size(path, text.count("\n") - 1, "rows")
    csv.field_size_limit(max(csv.field_size_limit(), LIMITS["characters in a cell"]))
    hint = re.match(r'"?sep=(.)"?[,;\t]*(?=\n)', text)
    if hint:
        separator = hint[1]
        text = text[hint.end() :]
    else:
        # csv.Sniffer and CleverCSV are misled by lists within cells, and by a title line.
        separator = max(_SEPARATORS, key=lambda each: _score(text[:_SAMPLE], each, required))
    check_size(path, text.count(separator), "cells")
    return Grid(_rows(path, text, separator, notes), notes, separator)


def _is_markup(text: str) -> bool:
    """Whether it starts as JSON, XML or HTML does. A header such as <TICKER> is never closed."""
    if re.match(r'\s*(<[?!]|<(?i:html)\b|\[\s*\{|\{\s*")', text[:4096]):
        return True
    tag = re.match(r"\s*<([a-zA-Z][\w:.-]*)", text[:4096])
    return bool(tag and f"</{tag[1]}>" in text)


def _score(sample: str, separator: str, required: Sequence[str]) -> tuple[bool, int, bool]:
    """Rate a possible separator. Scores compare as tuples, and the highest wins.

    What counts most is whether some row then holds the `required` names, and next how many rows get
    the same number of cells. If nothing splits the rows, the comma wins.
    """
    rows: list[list[str]] = []
    with suppress(csv.Error):  # reported when the whole file is read
        reader = csv.reader(io.StringIO(sample), delimiter=separator, skipinitialspace=True)
        rows.extend(islice(filter(any, reader), LOOK_AHEAD))
    widths = Counter(len(row) for row in rows if len(row) > 1)
    alike = max(widths.values(), default=0)
    named = any(has_names(row, required) for row in rows)
    return named, alike, not alike and separator == ","


def _rows(path: Path, text: str, separator: str, notes: list[str]) -> list[Row]:
    """Split the text into rows, or raise and name the row that cannot be split.

    Many TSV writers never quote, so a quotation mark there may be plain text. Two such marks would
    swallow all between them, and so a cell of several lines, or with a tab, is looked at twice.
    """
    rows, spans, unclosed = _split(path, text, separator, csv.QUOTE_MINIMAL)
    lines = text.split("\n") if spans else []
    # Lines that have the usual number of separators look like rows of their own.
    usual = mode([line.count(separator) for line in lines[:LOOK_AHEAD] if line] or [0])
    counts = {row: [line.count(separator) for line in lines[at] if line] for row, at in spans}
    if separator == "\t" and (unclosed or any(set(each) == {usual} for each in counts.values())):
        notes.append(f"{path.name}: its quotation marks do not enclose cells, so they are kept")
        return _split(path, text, separator, csv.QUOTE_NONE)[0]
    if unclosed:
        raise ValueError(
            f"{path.name}, row {len(rows) + 1}: a quotation mark opens a cell but does not close "
            'it; put the whole cell in quotes, and write "" for a quote inside it'
        )
    doubtful = [row for row, each in counts.items() if any(count >= usual for count in each[1:])]
    if doubtful:
        notes.append(
            f"{path.name}, {rows_like(doubtful)}: a quoted cell takes in lines that look like "
            "rows; if they are, remove the stray quotation mark"
        )
    return rows


def _split(
    path: Path, text: str, separator: str, quoting: Any
) -> tuple[list[Row], list[tuple[int, slice]], bool]:
    """Return the rows, the spans, and whether an unclosed quotation mark ended the reading.

    A span is the number and the lines of a row in which a cell has several lines, or a tab in TSV.
    """
    reader = csv.reader(
        io.StringIO(text), delimiter=separator, quoting=quoting, skipinitialspace=True, strict=True
    )
    rows: list[Row] = []
    spans = []
    start = 0
    try:
        for number, cells in enumerate(reader, 1):
            if len(cells) > LIMITS["columns"]:  # a spreadsheet pads rows up to any styled cell
                drop_empty_end(cells)
                check_size(path, len(cells), "columns")
            rows.append(Row(number, [tidy(cell) for cell in cells]))
            if reader.line_num > start + 1 or (separator == "\t" and "\t" in "".join(cells)):
                spans.append((number, slice(start, reader.line_num)))
            start = reader.line_num
    except csv.Error as error:
        if "field limit" in str(error) and (separator != "\t" or quoting == csv.QUOTE_NONE):
            raise ValueError(
                f"{path.name}, row {len(rows) + 1}: a cell has more than "
                f"{LIMITS['characters in a cell']:,} characters, which is the limit; shorten it, "
                "or close its quotation mark"
            ) from None
        return rows, spans, True
    return rows, spans, False


def line_of(values: Iterable[Any]) -> str:
    """Return one row of an export. Only `StoredText` is quoted without need."""
    return ",".join(map(_written, values)) + "\n"


def read_export(data: bytes) -> Grid | None:
    """Return the rows of an export, or None if the file is not in the form of `line_of`."""
    if not data.startswith(_START):
        return None
    try:
        text = data.decode()
    except UnicodeDecodeError:
        return None
    rows: list[Row] = []
    cells: list[str] = []
    place = 0
    while place < len(text) or cells:
        found = _CELL.match(text, place)
        if not found:
            return None
        cells.append(_read(found[1], found[2]))
        if found[3] != ",":
            rows.append(Row(len(rows) + 1, cells))
            cells = []
        place = found.end()
    return Grid(rows, separator=",")


def unguarded(cell: str) -> str:
    """Remove the apostrophe that marks text which looks like a formula or a vector."""
    return type(cell)(cell[1:]) if cell[:1] == "'" and _TO_GUARD.match(cell, 1) else cell


def _written(value: Any) -> str:
    if isinstance(value, float) and value == value:
        return repr(value)
    text = value if isinstance(value, str) else as_cell(value)
    guarded = f"'{text}" if isinstance(value, str) and _TO_GUARD.match(text) else text
    is_marked = text and isinstance(value, StoredText)
    if is_marked or re.search(r'[",\r\n]', text) or text != tidy(text):
        return '"' + guarded.replace('"', '""') + '"'
    return guarded


def _read(quoted: str | None, plain: str) -> str:
    if quoted is None:
        return StoredNumber(plain) if _NUMBER.fullmatch(plain) else tidy(plain)
    is_vector = quoted[:1] == "[" and _TO_GUARD.match(quoted)
    return quoted if is_vector else StoredText(quoted.replace('""', '"'))
