"""Typed columns: what each of a table's columns holds, and the features that it becomes.

`read_column` makes a `Column` from a table's cells. `as_frame` is the one way from typed columns to
the learner's `Frame`, for tables, catalogues and contexts alike.
"""

import math
import re
import unicodedata
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
from scipy import sparse

from kernelucb._records import category_code
from kernelucb._types import Floats, Matrix
from kernelucb.fitting.encoding import plain_encoding
from kernelucb.fitting.observations import Frame
from kernelucb.tables.cells import (
    VECTOR,
    distinct_values,
    is_missing,
    is_number,
    may_swap,
    parse_vector,
    read_dates,
    whole_number,
    without_unit,
)
from kernelucb.tables.grid import StoredText
from kernelucb.tables.table import UNNAMED, Table
from kernelucb.text import counted, quoted

Kind = Literal["numeric", "date", "vector", "categorical", "text", "URL", "ignored"]

_MOSTLY = 0.8  # the share of a column's cells that must be numbers, or URLs
_SAMPLE = 2000  # how many cells are examined to decide a column's kind
_URL = re.compile(r"[a-z][a-z+]*://\S.*|([\w-]+\.)+[a-z]{2,}(:\d+)?([/?]\S*)?", re.IGNORECASE)
_NEVER = 253_370_764_800.0  # the start of the year 9999, in seconds since 1970
_BUCKETS = 2**17  # into which a column's terms are hashed
_MOST_GAPS = 1e6
_WIDEST_DENSE = 256  # columns, up to which a matrix of features is never sparse
_COUNTER_NAME = re.compile(
    rf"{UNNAMED} \d+|unnamed: \d+|index|row|(.*[ _])?id|#|no\.?", re.IGNORECASE
)


class Column(NamedTuple):
    """What a column holds. `missing` counts its gaps, and `remark` is shown to the user."""

    kind: Kind
    values: Any = None  # floats with NaN for numbers, dates and vectors, otherwise the cells
    missing: int = 0
    remark: str = ""


ROW_COUNTER = Column("ignored", remark="it only numbers the rows")


def read_column(table: Table, name: str) -> Column:
    """Read a column as numbers, dates, vectors, URLs, text or categories: the first that fits.

    A column that cannot tell rows apart in a useful way comes back as "ignored", with the reason.
    """
    cells = table.columns[name]
    distinct = distinct_values(cells)
    if not distinct and len(set(cells)) < 2:
        return ignored("it has no values")
    if len(set(cells)) == 1:
        return ignored("it is the same in every row")
    if holds_numbers(cells):
        return _numeric(table, name)
    seconds = read_dates(distinct)
    if seconds:
        return as_dates(cells, np.array([seconds.get(cell, np.nan) for cell in cells]))
    vectors = read_vectors(cells, distinct)
    if vectors is not None:
        gaps = int(np.isnan(vectors[:, 0]).sum())
        return Column("vector", vectors, gaps, f"length {vectors.shape[1]}")
    if holds_urls(distinct):
        return as_words("URL", cells)
    return words_or_categories(cells)


def ignored(reason: str) -> Column:
    """Return a column that is not to be a feature. The reason follows the word "as" in a note."""
    return Column("ignored", remark=reason)


def as_words(kind: Kind, cells: list[str]) -> Column:
    """Return a column whose values stay text, in which only an empty cell is missing."""
    return Column(kind, cells, cells.count(""))


def as_dates(cells: list[str], seconds: Floats) -> Column:
    """Return a column of dates. A cell that is in doubt, or is no date, has NaN seconds."""
    gaps = np.isnan(seconds)
    odd = [cells[at] for at in np.flatnonzero(gaps) if not is_missing(cells[at])]
    remark = f"{len(odd)} of them not a date, such as {quoted(odd[0])}" if odd else ""
    doubtful = list(filter(may_swap, odd))
    if doubtful:
        remark = f"dates like {quoted(doubtful[0])} could be day first or month first"
        remark += "; write them as YYYY-MM-DD"
        clear = (~gaps).sum()
        if clear < _MOSTLY * (clear + len(doubtful)):
            return ignored(remark)
    return Column("date", without_never(seconds), int(gaps.sum()), remark)


def without_never(seconds: Floats) -> Floats:
    """Bring the year 9999, which databases write for "never", near the other dates.

    Left so far out, it would make all the other dates alike.
    """
    ordinary = seconds[seconds < _NEVER]
    if not len(ordinary):
        return seconds
    latest: float = ordinary.max() + max(np.ptp(ordinary), 86400)
    return np.minimum(seconds, latest)


def holds_urls(cells: list[str]) -> bool:
    """Return whether most of the cells are web addresses."""
    return _mostly(cells, lambda cell: _URL.fullmatch(cell[:2000]))


def holds_numbers(cells: list[str]) -> bool:
    """Return whether most values are numbers, and neither codes like 007 nor stored as text."""
    present = [cell for cell in without_unit(cells) if not is_missing(cell)]
    distinct = list(dict.fromkeys(present))
    is_text = 2 * sum(type(cell) is StoredText for cell in cells) > len(present)
    if is_text or any(re.fullmatch(r"0\d+", cell) for cell in distinct):
        return False
    return _mostly(present, is_number) and _mostly(distinct, is_number)


def sample_of(values: list[Any]) -> list[Any]:
    """Return evenly spaced values, enough to decide their column's kind."""
    return values[:: 1 + len(values) // _SAMPLE]


def _mostly(cells: list[str], test: Callable[[str], object]) -> bool:
    """Return whether at least 80% of a sample of the cells pass the test."""
    passed = [bool(test(cell)) for cell in sample_of(cells)]
    return bool(passed) and sum(passed) >= _MOSTLY * len(passed)


def _numeric(table: Table, name: str) -> Column:
    """Read a column of numbers, unless it has a single value or only counts the rows."""
    cells = table.columns[name]
    values = table.numbers(name, strict=False)
    gaps = np.isnan(values)
    if len(np.unique(values[~gaps])) < 2:  # e.g. a 1 in some rows, and the others left empty
        return as_words("categorical", cells) if gaps.any() else ignored("it has one value only")
    if _counts_rows(name, values):
        return ROW_COUNTER
    odd = [at for at in np.flatnonzero(gaps).tolist() if not is_missing(cells[at])]
    remark = ""
    if odd:
        first = f"{quoted(cells[odd[0]])} in row {table.row_numbers[odd[0]]}"
        remark = f"{len(odd)} of them not a number, such as {first}"
    return Column("numeric", values, int(gaps.sum()), remark)


def _counts_rows(name: str, values: Floats) -> bool:
    """Whether these are different whole numbers that are named like an index, or rise like one."""
    if name.startswith("__index_level_"):  # pandas' index, which may repeat after a concat
        return True
    if len(np.unique(values)) < len(values) or not (values % 1 == 0).all():
        return False
    rises = len(values) > 3 and values[0] in (0, 1) and (np.diff(values) > 0).all()
    return bool(_COUNTER_NAME.fullmatch(name) or (rises and values[-1] <= 1.1 * len(values)))


def read_vectors(cells: list[str], distinct: list[str]) -> Floats | None:
    """Read lists of numbers such as [0.1, 0.7], if all have one length.

    A gap is a row of NaN, and so is any of up to a fifth of the cells that holds something else.
    """
    if not _mostly(distinct, VECTOR.fullmatch):
        return None
    vectors = {cell: parse_vector(cell) for cell in distinct if VECTOR.fullmatch(cell)}
    lengths = {0 if vector is None else len(vector) for vector in vectors.values()}
    if len(lengths) > 1 or 0 in lengths:
        return None
    gap = np.full(lengths.pop(), np.nan)
    if is_too_sparse(len(gap) * len(cells), len(gap) * sum(cell in vectors for cell in cells)):
        return None
    return np.array([vectors.get(cell, gap) for cell in cells])


def is_too_sparse(cells: int, filled: int) -> bool:
    """Whether a few wide rows would make a matrix that is huge, and over 95% gaps."""
    return cells - 20 * filled > _MOST_GAPS


def words_or_categories(cells: list[str]) -> Column:
    """Read cells as text if they have several words each, and otherwise as categories.

    A few values that are often repeated need more words to count as text, since categories can have
    names such as "North America".
    """
    from kernelucb.tables.texts import count_words  # so that suggest need not import regex

    filled = [cell for cell in cells if cell]
    distinct = list(dict.fromkeys(map(_category, filled)))
    few = len(distinct) <= min(30, len(filled) / 2)
    words = np.mean([count_words(cell[:200]) for cell in distinct[:_SAMPLE]])
    if words >= (4 if few else 1.5):
        return as_words("text", cells)
    if len(distinct) == len(cells):
        return ignored("it is a different code or name in every row")
    return as_words("categorical", cells)._replace(remark=counted(len(distinct), "value"))


def as_frame(columns: Iterable[Column], rows: int) -> Frame:
    """Return the columns as the learner takes them.

    Numbers, dates and categories become the frame's cells. Texts, URLs and vectors become blocks.
    """
    cells = []
    is_category = []
    blocks = []
    for column in columns:
        match column.kind:
            case "numeric" | "date":
                cells.append(column.values)
                is_category.append(False)
            case "categorical":
                cells.append(list(map(_code, column.values)))
                is_category.append(True)
            case "vector":
                blocks.append(column.values)
            case "text":
                blocks.append(word_counts(column.values))
            case "URL":
                blocks.append(_counts(column.values, _grams))
    table = np.array(cells, float).reshape(len(cells), rows).T.copy()
    return Frame(table, np.array(is_category, bool), tuple(blocks), (1.0,) * len(blocks))


def word_counts(texts: Sequence[str]) -> Matrix:
    """Return a sparse row for each text, with the counts of its words."""
    from kernelucb.tables.texts import words  # so that suggest need not import regex

    return _counts(texts, words)


def _category(cell: str) -> str:
    """A key for a cell that ignores its case, width, spacing or a final full stop."""
    key = " ".join(unicodedata.normalize("NFKC", cell).casefold().split()).rstrip(".")
    return whole_number(key) or cell


def _code(cell: str) -> float:
    return category_code(_category(cell)) if cell else math.nan


def _grams(url: str) -> list[str]:
    """Runs of 3 to 5 characters, since an address has no separate words."""
    address = " " + re.sub(r"^(\w+://)?(www\.)?", "", url[:300].lower()) + " "
    return [address[at : at + n] for n in (3, 4, 5) for at in range(len(address) - n + 1)]


def _counts(texts: Sequence[str], terms_of: Callable[[str], list[str]]) -> Matrix:
    """A row for each text, with 1 + ln(count) in the bucket of each of its terms."""
    buckets: list[int] = []
    counts: list[int] = []
    ends = [0]
    for text in texts:
        found = _terms(text, terms_of)
        buckets += found
        counts += found.values()
        ends.append(len(buckets))
    weights = 1 + np.log(np.array(counts, float))
    parts = weights, np.array(buckets, np.int32), np.array(ends, np.int32)
    return sparse.csr_array(parts, (len(texts), _BUCKETS)).sorted_indices()


@lru_cache(maxsize=2**12)  # a catalogue's texts are read again whenever an item is added
def _terms(text: str, terms_of: Callable[[str], list[str]]) -> Counter[int]:
    return Counter(map(_bucket, terms_of(text)))


@lru_cache(maxsize=2**16)
def _bucket(term: str) -> int:
    return zlib.crc32(term.encode(errors="surrogatepass")) % _BUCKETS


@dataclass(frozen=True)
class Features:
    """A row for each row of the table, as the learner takes it, and a note on each column."""

    frame: Frame
    notes: list[str]

    @cached_property
    def matrix(self) -> Matrix:
        """The rows in the library's encoding, at about unit length, for a kernel that is given.

        It is sparse if it is wide and mostly zeros.
        """
        encoded = sparse.csr_array(plain_encoding(self.frame).of(self.frame))
        used = encoded[:, np.unique(encoded.indices)].sorted_indices()
        is_dense = used.shape[1] <= _WIDEST_DENSE or 4 * used.nnz > math.prod(used.shape)
        return used.toarray() if is_dense else used

    def required(self, path: Path) -> "Features":
        """These features, if there are any."""
        if not self.matrix.shape[1]:
            raise ValueError(
                f"{path.name} has no column to learn from ({'; '.join(self.notes[:10])}); "
                "add a column of numbers, categories, text or URLs"
            )
        return self


def featurise(table: Table, exclude: Sequence[str], ignore: Sequence[str] = ()) -> Features:
    """The features of the columns that `read_columns` finds. It is an error if there are none."""
    return features_of(read_columns(table, exclude, ignore), len(table)).required(table.path)


def read_columns(table: Table, exclude: Sequence[str], ignore: Sequence[str]) -> dict[str, Column]:
    """Decide what each column holds, or why it is not to be a feature."""
    unused = excluded_columns(table, exclude, ignore)
    answers = {name: comparable(table, name) for name in map(table.find, exclude)}
    return {
        name: unused.get(name)
        or _with_leak_warning(read_column(table, name), comparable(table, name), answers)
        for name in table.names
    }


def excluded_columns(
    table: Table, exclude: Sequence[str], ignore: Sequence[str]
) -> dict[str, Column]:
    """The columns that must not be features, each with the reason.

    `exclude` names columns such as the id and the label. They are left out with any copy of them,
    which would give away the answer. The columns in `ignore` are only left out themselves.
    """
    answers = {name: comparable(table, name) for name in map(table.find, exclude)}
    unwanted = {header for name in ignore for header in table.like(name) or [table.find(name)]}
    columns = {}
    for name in table.names:
        if name in answers:
            columns[name] = ignored("it is the id, label, reward or propensity")
        elif name in unwanted:
            columns[name] = ignored("you asked to ignore it")
        elif answers:
            values = comparable(table, name)
            originals = [other for other in answers if answers[other] == values]
            if originals:
                columns[name] = ignored(f"it is a copy of {quoted(originals[0])}")
    return columns


def features_of(columns: Mapping[str, Column], rows: int) -> Features:
    """Return the features of typed columns, with a note on each column."""
    return Features(as_frame(columns.values(), rows), describe(columns))


def describe(columns: Mapping[str, Column]) -> list[str]:
    """Return a line for each column, such as "price: numeric, 4 missing"."""
    notes = []
    for name, column in columns.items():
        if column.kind == "ignored":
            notes.append(f"{name}: ignored, as {column.remark}")
        else:
            details = [column.kind, f"{column.missing or 'none'} missing", column.remark]
            notes.append(f"{name}: {', '.join(filter(None, details))}")
    return notes


def comparable(table: Table, name: str) -> list[str]:
    """Return the cells in a form in which 1, 1.0 and TRUE are equal, as are Cat and cat."""
    cells = table.columns[name]
    if holds_numbers(cells):
        with suppress(ValueError):  # an id such as 1.234 need not be a number
            return [str(value + 0.0) for value in table.numbers(name, strict=False).tolist()]
    return [cell.casefold() for cell in cells]


def _with_leak_warning(column: Column, values: list[str], excluded: dict[str, list[str]]) -> Column:
    """Add a warning to a column whose values pair off exactly with an excluded column's.

    It may be the label under other names. It is kept, because it may also be a good predictor.
    """
    for name, others in excluded.items():
        count = len(set(others))
        paired = count == len(set(values)) == len(set(zip(values, others, strict=True)))
        if paired and 4 * count <= len(values) and column.kind != "ignored":
            warning = f"matches {quoted(name)} one to one, so remove it if it is made from that"
            return column._replace(remark=", ".join(filter(None, [column.remark, warning])))
    return column
