"""Read CSV and TSV files, whichever separator they use."""

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from kernelucb.tables.content import decode
from kernelucb.tables.grid import LOOK_AHEAD, Grid, Row, has_names, tidy
from kernelucb.tables.limits import LIMITS, check_size
from kernelucb.text import rows_like

_SEPARATORS = "\t;,|"  # the first wins a tie, being least likely to occur in a value
_PADDING = re.compile(r'(?<!\0)\0++(?=[\t;,|"\n])')  # which fills a field of fixed width
_SAMPLE = 2_000_000  # characters examined to find the separator


def read_delimited(path: Path, data: bytes, required: Sequence[str], encoding: str | None) -> Grid:
    """Split a text file into rows of cells. The `required` names help to find the separator."""
    text, notes = decode(path, data, encoding)
    text = text.rstrip("\0\x1a")  # padding, and the end-of-file mark of DOS
    if "\0" in text and "\0" in (text := _PADDING.sub("", text)):
        line, advice = text.count("\n", 0, text.index("\0")) + 1, "save it as CSV, xlsx or Parquet"
        raise ValueError(f"{path.name} is not a text file, as line {line} has a NUL byte; {advice}")
    if fenced := re.fullmatch(r"(?s)\s*```\w*(\n.*\n)```\s*", text):  # pasted from Markdown
        text = fenced[1]
    if _is_markup(text):
        raise ValueError(f"{path.name} holds XML, HTML or JSON, not a table; save it as CSV")
    check_size(path, text.count("\n") - 1, "rows")
    csv.field_size_limit(max(csv.field_size_limit(), LIMITS["characters in a cell"]))
    if hint := re.match(r'"?sep=(.)"?[,;\t]*(?=\n)', text):
        separator, text = hint[1], text[hint.end() :]
    else:
        # No library finds the separator as reliably. Of 300 generated tables with lists in their
        # cells, a third of them under a title line, csv.Sniffer misjudged 44 and CleverCSV 0.8.5
        # misjudged 4. This rule misjudged none.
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
    widths = Counter(line.count(separator) + 1 for line in lines[:LOOK_AHEAD] if line)
    width = max(widths, key=widths.__getitem__, default=1)
    counts = {row: [line.count(separator) + 1 for line in lines[at] if line] for row, at in spans}
    if separator == "\t" and (unclosed or any(set(each) == {width} for each in counts.values())):
        notes.append(f"{path.name}: its quotation marks do not enclose cells, so they are kept")
        return _split(path, text, separator, csv.QUOTE_NONE)[0]
    if unclosed:
        raise ValueError(
            f"{path.name}, row {len(rows) + 1}: a quotation mark opens a cell but does not close "
            'it; put the whole cell in quotes, and write "" for a quote inside it'
        )
    if doubtful := [row for row, each in counts.items() if max(each[1:], default=0) >= width]:
        notes.append(
            f"{path.name}, {rows_like(doubtful)}: a quoted cell takes in lines that look like "
            "rows; if they are, remove the stray quotation mark"
        )
    return rows


def _split(
    path: Path, text: str, separator: str, quoting: Any
) -> tuple[list[Row], list[tuple[int, slice]], bool]:
    """Return the rows, the number and the lines of each that has such a cell, and whether a
    quotation mark that is not closed ended the reading."""
    reader = csv.reader(
        io.StringIO(text), delimiter=separator, quoting=quoting, skipinitialspace=True, strict=True
    )
    rows, spans, start = list[Row](), [], 0
    try:
        for number, cells in enumerate(reader, 1):
            if len(cells) > LIMITS["columns"]:  # a spreadsheet pads rows up to any styled cell
                del cells[max((at for at, cell in enumerate(cells, 1) if cell), default=0) :]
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
