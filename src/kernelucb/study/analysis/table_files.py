"""Tables for readers, as CSV, Markdown and LaTeX. Text stays text in all three.

One that is too wide is cut into several, which repeat the column that names the rows. Where several
columns name a row, all but the last then become headings.
"""

import math
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from kernelucb._files import write_text
from kernelucb.study.analysis.readable import (
    Pivot,
    ShownColumn,
    policies_by_datasets,
    readable,
    with_titles,
)
from kernelucb.study.analysis.wording import EXPONENT, MATHS, as_text
from kernelucb.tables.writing import to_csv

_SYMBOLS = r"""‖ \| ≤ \le ≥ \ge ≈ \approx × \times · \cdot ÷ \div − - ± \pm √ \surd ½ \frac12 ′ '
    ᵢ _i d̃ \tilde{d} Õ \tilde{O} ∞ \infty ¼ \frac14 ≪ \ll λ \lambda Λ \Lambda ε \varepsilon
    ϵ \epsilon ϕ \phi φ \varphi ℓ \ell"""
_GREEK = "αβγδζηθικμνξπρστυχψωΓΔΘΞΠΣΥΦΨΩ"
_WORDS = r"""\ backslash ~ asciitilde ^ asciicircum < less > greater | bar “ quotedblleft
    ” quotedblright"""


def _greek(letter: str) -> str:
    name = unicodedata.name(letter).split()[-1]
    return f"$\\{name.title() if letter.isupper() else name.lower()}$"


_ESCAPES = {
    **{character: "\\" + character for character in "&%$#_{}"},
    **{c: rf"\text{word}{{}}" for c, word in re.findall(r"(\S+) (\S+)", _WORDS)},
    **{symbol: f"${command}$" for symbol, command in re.findall(r"(\S+) (\S+)", _SYMBOLS)},
    **{letter: _greek(letter) for letter in _GREEK},
    **{c: rf"\textsuperscript{{{n}}}" for n, c in [*enumerate("⁰¹²³⁴⁵⁶⁷⁸⁹"), ("$-$", "⁻")]},
}
_SPECIAL = re.compile("|".join(map(re.escape, _ESCAPES)))

# In points, at least the widths of Computer Modern at 8 pt, which is \footnotesize in an article.
_WIDTHS = {
    character: width
    for characters, width in {
        "il.,:;![]'": 2.4,
        " fj-": 2.9,
        "rstI()": 3.4,
        "cez": 3.8,
        "ago0123456789/": 4.3,
        "bdhknpquvxyJS": 4.8,
        "m%": 7.2,
        "MW": 8.8,
    }.items()
    for character in characters
}
_OTHER, _BOLD, _SPACED_MATHS = 6.8, 1.17, 1.5


def escaped(text: str, prose: bool = False, has_maths: bool = False) -> str:
    """In our own `prose`, x^(y) is a power. In a label, maths stands between dollar signs."""
    text = unicodedata.normalize("NFC", text)  # pdfLaTeX knows é, but no combining accent
    parts = (EXPONENT if prose else MATHS).split(text) if prose or has_maths else [text]
    plain = [_SPECIAL.sub(lambda match: _ESCAPES[match[0]], part) for part in parts]
    if prose:
        plain[1::2] = [rf"\textsuperscript{{{part}}}" for part in plain[1::2]]
    else:
        plain[1::2] = [f"${_SPECIAL.sub(_in_maths, part)}$" for part in parts[1::2]]
    # After a row's \\, a bracket or a star would be read as its option.
    return re.sub(r"^[\[*]", r"{\g<0>}", "".join(plain))


def width_of(text: str, bold: bool = False) -> float:
    """In points, at least what the text takes on one line."""
    maths = sum(width_of(as_text(found[0])) for found in MATHS.finditer(text))
    plain = sum(_WIDTHS.get(character, _OTHER) for character in MATHS.sub("", text))
    return (plain + _SPACED_MATHS * maths) * (_BOLD if bold else 1)


def lines_of(text: str, width: float) -> list[str]:
    """The text in lines of at most this width. Each keeps the space that follows it, if any.

    A power or a formula is never split, and a word only if no line can hold it.
    """
    lines = [""]
    words = re.findall(rf"((?:{EXPONENT.pattern}|{MATHS.pattern}|\S)+ ?)", text)
    for word, power, maths in words:
        is_split = width_of(word.rstrip()) > width and not (power or maths)
        for piece in _pieces(word, width) if is_split else [word]:
            if lines[-1] and width_of((lines[-1] + piece).rstrip()) > width:
                lines.append("")
            lines[-1] += piece
    return lines


def _pieces(word: str, width: float) -> Iterator[str]:
    """A long word, cut after its separators, and wherever a piece would still be too wide."""
    longest = max(1, int(width / _WIDTHS["W"]))
    for part in re.findall(r"[^_/-]+[_/-]* ?|[_/-]+ ?", word):
        if width_of(part) <= width:
            yield part
        else:
            yield from re.findall(f".{{1,{longest}}}", part)


def _in_maths(match: re.Match[str]) -> str:
    """In maths a symbol becomes its command, and LaTeX's own characters keep their meaning."""
    if match[0].isascii():
        return match[0]
    command = _ESCAPES[match[0]]
    return f"{command[1:-1]} " if command.startswith("$") else command


ONE_OF_TWO_COLUMNS = 229.0  # points, in LaTeX's class article
_GAP = 6.0  # points between columns
_PAGE, _TALLEST_ROW = 44, 20  # lines
_MOST_KEYS = 4
_STUB_SHARE = 0.45  # of the width, for the names of the rows, if the table has to be cut


class _SizedColumn(NamedTuple):
    """A column with its width in points, and whether its cells are broken into lines."""

    column: ShownColumn
    width: float
    wraps: bool


def to_latex(columns: list[ShownColumn], width: float = ONE_OF_TWO_COLUMNS, about: str = "") -> str:
    """The tables, with no float around them. `about` becomes a comment, from which to caption."""
    keys = _count_keys(columns)
    headings = [column for column in columns if column.is_heading]
    whole = [_sized(column, width) for column in columns if not column.is_heading]
    if _total_width(whole) <= width:
        blocks = [whole]
    else:
        headings = columns[: keys - 1]
        blocks = _blocks(columns[keys - 1], columns[keys:], width)
    tables = [table for block in blocks for table in _tabulars(block, headings, width)]
    comments = "".join(f"% {line}\n" for line in (about, r"Needs \usepackage{booktabs}.") if line)
    body = "\n\n\\medskip\\noindent\n".join(tables)
    return f"{comments}{{\\footnotesize\\setlength{{\\tabcolsep}}{{3pt}}\\noindent\n{body}\\par}}\n"


def _count_keys(columns: list[ShownColumn]) -> int:
    """How many of the first columns it takes to tell the rows apart."""
    least = 1 + sum(column.is_heading for column in columns)
    for count in range(least, min(_MOST_KEYS, len(columns) - 1) + 1):
        rows = list(zip(*(column.cells for column in columns[:count]), strict=True))
        if len(set(rows)) == len(rows):
            return count
    return least


def _sized(column: ShownColumn, room: float) -> _SizedColumn:
    """As narrow as its cells and its header's longest word allow, and at most `room`."""
    cells = (width_of(cell, row in column.bold) for row, cell in enumerate(column.cells))
    widest = max(cells, default=0.0)
    words = max(map(width_of, column.header.split()), default=0.0)
    return _SizedColumn(column, min(max(widest, words), room), widest > room)


def _total_width(block: list[_SizedColumn]) -> float:
    return sum(each.width + _GAP for each in block) - _GAP + sum(each.wraps for each in block)


def _blocks(stub: ShownColumn, others: list[ShownColumn], width: float) -> list[list[_SizedColumn]]:
    spare = width - sum(_sized(other, width).width + _GAP for other in others) - 2
    first = _sized(stub, max(_STUB_SHARE * width, spare))
    blocks = [[first]]
    for column in (_sized(other, width - first.width - _GAP - 2) for other in others):
        if len(blocks[-1]) > 1 and _total_width([*blocks[-1], column]) > width:
            blocks.append([first])
        blocks[-1].append(column)
    return blocks


def _tabulars(block: list[_SizedColumn], headings: list[ShownColumn], width: float) -> list[str]:
    """One `tabular` for each page's worth of rows."""
    formats = "".join(_format(each, width) for each in block)
    headers = [lines_of(each.column.header, each.width) for each in block]
    head = " & ".join(map(_header, block, headers)) + r" \\"
    pages: list[list[str]] = [[]]
    used = 0
    above = ""
    for row in range(len(block[0].column.cells)):
        heading = _heading(headings, row)
        for text, height in _rows(block, row):
            opening = len(lines_of(heading, width)) + 1 if heading else 0
            if pages[-1] and used + opening + height > _PAGE - max(map(len, headers)):
                pages.append([])
                used = 0
                above = ""
            if heading != above:
                pages[-1].append(_heading_row(heading, len(block), width, is_first=not used))
                used += opening
                above = heading
            pages[-1].append(text)
            used += height
    start = [rf"\begin{{tabular}}{{@{{}}{formats}@{{}}}}", r"\toprule", head, r"\midrule"]
    return ["\n".join([*start, *rows, r"\bottomrule", r"\end{tabular}"]) for rows in pages]


def _format(each: _SizedColumn, width: float) -> str:
    if each.wraps:
        return rf"p{{{int(1000 * each.width / width) / 1000}\linewidth}}"
    return "r" if each.column.numeric else "l"


def _header(each: _SizedColumn, lines: list[str]) -> str:
    texts = [escaped(line.strip()) for line in lines]
    side = "r" if each.column.numeric and not each.wraps else "l"
    stacked = r"\\".join(texts)
    return rf"\shortstack[{side}]{{{stacked}}}" if texts[1:] else stacked


def _heading(headings: list[ShownColumn], row: int) -> str:
    """A number means nothing without its header."""
    return "; ".join(
        f"{column.header} = {column.cells[row]}" if column.numeric else column.cells[row]
        for column in headings
        if column.cells[row]
    )


def _heading_row(heading: str, columns: int, width: float, is_first: bool) -> str:
    lines = lines_of(heading, 0.9 * width)  # italics are wider
    texts = [escaped(line.strip(), has_maths=True) for line in lines]
    rows = [rf"\multicolumn{{{columns}}}{{@{{}}l@{{}}}}{{\textit{{{text}}}}} \\" for text in texts]
    return "\n".join(rows if is_first else [r"\addlinespace", *rows])


def _rows(block: list[_SizedColumn], row: int) -> list[tuple[str, int]]:
    """One row of the table with its height in lines, or several if it is too tall for one."""
    broken = []
    for column, width, wraps in block:
        cell = column.cells[row]
        broken.append(lines_of(cell, width) if wraps else [cell])
    end = r" \tabularnewline" if block[-1].wraps else r" \\"
    rows = []
    for start in range(0, max(map(len, broken)), _TALLEST_ROW):
        parts = [lines[start : start + _TALLEST_ROW] for lines in broken]
        texts = (_cell(each, lines, row) for each, lines in zip(block, parts, strict=True))
        rows.append((" & ".join(texts) + end, max(map(len, parts))))
    return rows


def _cell(each: _SizedColumn, lines: list[str], row: int) -> str:
    """LaTeX breaks the lines anew. It is only told where it may break inside a word."""
    column = each.column
    texts = [escaped(line, column.prose, column.has_maths) for line in lines]
    inside = [text if text.endswith(" ") else rf"{text}\allowbreak " for text in texts[:-1]]
    text = "".join([*inside, *texts[-1:]]).strip()
    text = rf"\textbf{{{text}}}" if row in column.bold else text
    return rf"\raggedright {text}" if each.wraps and text else text


def write_table(
    table: pd.DataFrame,
    paths: Iterable[Path],
    labels: Mapping[str, str] | None = None,
    pivot: Pivot | None = None,
    width: float = ONE_OF_TWO_COLUMNS,
    printed: str | None = None,
    titles: Mapping[str, str] | None = None,
) -> None:
    """Write to each path in the format of its suffix.

    In LaTeX, policies go by their `labels` and datasets by their `titles`, and the table fits
    `width` points. With `pivot` it has one value alone, by policy and dataset; and with
    `printed`, only the columns that match it.
    """
    shown = with_titles(table, titles or {})
    for path in paths:
        if path.suffix != ".tex":
            write_text(path, {".csv": to_csv, ".md": to_markdown}[path.suffix](table))
        elif pivot and table[f"{pivot.value}_mean"].notna().any():
            columns = policies_by_datasets(shown, pivot, labels or {})
            bold = f" The {pivot.best} of each column is bold." if pivot.best else ""
            write_text(
                path, to_latex(columns, width, f"{pivot.meaning}, with its 95% interval.{bold}")
            )
        else:
            write_text(path, to_latex(readable(shown.filter(regex=printed or "."), labels), width))


def to_markdown(table: pd.DataFrame) -> str:
    """The columns are those of the CSV file."""
    special = r"[\\`*\[\]<>|&$~]|(?<![^\W_])_|_(?![^\W_])"
    values = [table.columns, *table.itertuples(False)]
    rows = [[re.sub(special, r"\\\g<0>", _markdown_cell(value)) for value in row] for row in values]
    rows.insert(1, ["---:" if dtype.kind in "iuf" else "---" for dtype in table.dtypes])
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def _markdown_cell(value: Any) -> str:
    """A value on one line, rounded for reading. A missing one is empty."""
    if isinstance(value, int) and abs(value) >= 1e7:
        value = float(value)
    if not isinstance(value, float):
        return " ".join(str(value).split())
    if math.isnan(value):
        return ""
    return f"{value:.0f}" if 1e3 <= abs(value) < 1e7 else f"{value:.4g}"
