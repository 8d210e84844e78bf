"""A table in plain booktabs, which fits a given width and a page without being scaled.

One that is too wide is cut into several, which repeat the column that names the rows. Where several
columns name a row, all but the last then become headings.
"""

from typing import NamedTuple

from kernelucb.study.analysis.latex_text import escaped, lines_of, width_of
from kernelucb.study.analysis.readable import ShownColumn

ONE_OF_TWO_COLUMNS = 229.0  # points, in LaTeX's class article
_GAP = 6.0  # points between columns
_PAGE, _TALLEST_ROW = 44, 20  # lines
_MOST_KEYS = 4
_STUB_SHARE = 0.45  # of the width, for the names of the rows, if the table has to be cut


class _Set(NamedTuple):
    """A column with its width in points, and whether its cells are broken into lines."""

    column: ShownColumn
    width: float
    wraps: bool


def to_latex(columns: list[ShownColumn], width: float = ONE_OF_TWO_COLUMNS, about: str = "") -> str:
    """The tables, with no float around them. `about` becomes a comment, from which to caption."""
    keys = _keys(columns)
    headings = [column for column in columns if column.is_heading]
    whole = [_set(column, width) for column in columns if not column.is_heading]
    if _total(whole) <= width:
        blocks = [whole]
    else:
        headings = columns[: keys - 1]
        blocks = _blocks(columns[keys - 1], columns[keys:], width)
    tables = [table for block in blocks for table in _tabulars(block, headings, width)]
    comments = "".join(f"% {line}\n" for line in (about, r"Needs \usepackage{booktabs}.") if line)
    body = "\n\n\\medskip\\noindent\n".join(tables)
    return f"{comments}{{\\footnotesize\\setlength{{\\tabcolsep}}{{3pt}}\\noindent\n{body}\\par}}\n"


def _keys(columns: list[ShownColumn]) -> int:
    """How many of the first columns it takes to tell the rows apart."""
    least = 1 + sum(column.is_heading for column in columns)
    for count in range(least, min(_MOST_KEYS, len(columns) - 1) + 1):
        rows = list(zip(*(column.cells for column in columns[:count]), strict=True))
        if len(set(rows)) == len(rows):
            return count
    return least


def _set(column: ShownColumn, room: float) -> _Set:
    """As narrow as its cells and its header's longest word allow, and at most `room`."""
    cells = (width_of(cell, row in column.bold) for row, cell in enumerate(column.cells))
    widest = max(cells, default=0.0)
    words = max(map(width_of, column.header.split()), default=0.0)
    return _Set(column, min(max(widest, words), room), widest > room)


def _total(block: list[_Set]) -> float:
    return sum(each.width + _GAP for each in block) - _GAP + sum(each.wraps for each in block)


def _blocks(stub: ShownColumn, others: list[ShownColumn], width: float) -> list[list[_Set]]:
    spare = width - sum(_set(other, width).width + _GAP for other in others) - 2
    first = _set(stub, max(_STUB_SHARE * width, spare))
    blocks = [[first]]
    for column in (_set(other, width - first.width - _GAP - 2) for other in others):
        if len(blocks[-1]) > 1 and _total([*blocks[-1], column]) > width:
            blocks.append([first])
        blocks[-1].append(column)
    return blocks


def _tabulars(block: list[_Set], headings: list[ShownColumn], width: float) -> list[str]:
    """One `tabular` for each page's worth of rows."""
    formats = "".join(_format(each, width) for each in block)
    headers = [lines_of(each.column.header, each.width) for each in block]
    head = " & ".join(map(_header, block, headers)) + r" \\"
    pages, used, above = [list[str]()], 0, ""
    for row in range(len(block[0].column.cells)):
        heading = _heading(headings, row)
        for text, height in _rows(block, row):
            opening = len(lines_of(heading, width)) + 1 if heading else 0
            if pages[-1] and used + opening + height > _PAGE - max(map(len, headers)):
                pages.append([])
                used, above = 0, ""
            if heading != above:
                pages[-1].append(_heading_row(heading, len(block), width, is_first=not used))
                used, above = used + opening, heading
            pages[-1].append(text)
            used += height
    start = [rf"\begin{{tabular}}{{@{{}}{formats}@{{}}}}", r"\toprule", head, r"\midrule"]
    return ["\n".join([*start, *rows, r"\bottomrule", r"\end{tabular}"]) for rows in pages]


def _format(each: _Set, width: float) -> str:
    if each.wraps:
        return rf"p{{{int(1000 * each.width / width) / 1000}\linewidth}}"
    return "r" if each.column.numeric else "l"


def _header(each: _Set, lines: list[str]) -> str:
    texts = [escaped(line.strip()) for line in lines]
    side = "r" if each.column.numeric and not each.wraps else "l"
    stacked = r"\\".join(texts)
    return rf"\shortstack[{side}]{{{stacked}}}" if texts[1:] else stacked


def _heading(headings: list[ShownColumn], row: int) -> str:
    """A number means nothing without its header."""
    cells = [(column, column.cells[row]) for column in headings if column.cells[row]]
    return "; ".join(
        f"{column.header} = {cell}" if column.numeric else cell for column, cell in cells
    )


def _heading_row(heading: str, columns: int, width: float, is_first: bool) -> str:
    lines = lines_of(heading, 0.9 * width)  # italics are wider
    texts = [escaped(line.strip(), has_maths=True) for line in lines]
    rows = [rf"\multicolumn{{{columns}}}{{@{{}}l@{{}}}}{{\textit{{{text}}}}} \\" for text in texts]
    return "\n".join(rows if is_first else [r"\addlinespace", *rows])


def _rows(block: list[_Set], row: int) -> list[tuple[str, int]]:
    """One row of the table with its height in lines, or several if it is too tall for one."""
    cells = [each.column.cells[row] for each in block]
    broken = [
        lines_of(cell, each.width) if each.wraps else [cell]
        for each, cell in zip(block, cells, strict=True)
    ]
    end, rows = r" \tabularnewline" if block[-1].wraps else r" \\", []
    for start in range(0, max(map(len, broken)), _TALLEST_ROW):
        parts = [lines[start : start + _TALLEST_ROW] for lines in broken]
        texts = (_cell(each, lines, row) for each, lines in zip(block, parts, strict=True))
        rows.append((" & ".join(texts) + end, max(map(len, parts))))
    return rows


def _cell(each: _Set, lines: list[str], row: int) -> str:
    """LaTeX breaks the lines anew. It is only told where it may break inside a word."""
    column = each.column
    texts = [escaped(line, column.prose, column.has_maths) for line in lines]
    inside = [text if text.endswith(" ") else rf"{text}\allowbreak " for text in texts[:-1]]
    text = "".join([*inside, *texts[-1:]]).strip()
    text = rf"\textbf{{{text}}}" if row in column.bold else text
    return rf"\raggedright {text}" if each.wraps and text else text
