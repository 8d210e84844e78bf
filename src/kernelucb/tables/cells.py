"""What a cell's text means: a number as people type it, a list of numbers, a date, or an id.

One cell often cannot tell: 1,234 and 01/02/2024 have two readings each. So several functions here
take all the cells of a column, and let the clear cells decide for the doubtful ones.
"""

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from decimal import Decimal
from itertools import product
from statistics import mode

import numpy as np

from kernelucb._checks import LARGEST
from kernelucb._types import Floats
from kernelucb.tables.grid import StoredNumber
from kernelucb.text import quoted

MARKS = (".", ",")  # the decimal marks
_MISSING = frozenset(["", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "-", "–", "—", "?"])
_TRUTH = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
_CURRENCY = re.compile(r"^([-+]?)[$€£¥₹] ?| ?[$€£¥₹]$")
_WITH_UNIT = re.compile(r"[-+−]?[.,]?\d[\d.,\s]{0,30}+(?![⁰¹²³⁴-⁹])([^\d\s]{1,12})")
_MAGNITUDES = {"k": "e3", "K": "e3", "M": "e6", "B": "e9", "bn": "e9"}
_CLOCK_DURATION = re.compile(  # as Python and pandas write one
    r"(?:(-?\d{1,9}) days?,? \+?)?(\d{1,9}):([0-5]\d):([0-5]\d(?:\.\d+)?)", re.ASCII
)
_ISO_DURATION = re.compile(
    r"p(?:(\d{1,9})d)?t(?=\d)(?:(\d{1,9})h)?(?:(\d{1,9})m)?(?:(\d{1,9}(?:\.\d+)?)s)?"
)
# Babel cannot replace these patterns. Of 27 sample cells, its strict parser read 10 differently:
# it refused "1 234,5", "−2", "(2)", "$5" and "12%", and took "1_0" for 10. Its lenient parser
# also took "0,5" for 5 and the date "30.01.2024" for a number.
_NUMERALS = {
    mark: re.compile(
        rf"[-+]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{group} '’]\d{{3}})+)(?:[{mark}]\d*)?|[{mark}]\d+)"
        r"(?:e[-+]?\d+)?",
        re.ASCII,
    )
    for mark, group in (MARKS, MARKS[::-1])
}
# 1e+06 and 1.5e6 are numbers, but 1E6 may be a code.
_PLAIN_NUMBER = re.compile(r"[-+]?\d{1,99}([.,]\d{1,99}([eE][-+]?\d\d?)?|[eE][-+]\d\d?)?", re.ASCII)
_CODE = re.compile(r"0\d")
VECTOR = re.compile(r"\[[-+\d\s.,eE]+\]")

# The formats are listed because the libraries guess too freely. Given one column in each of 95
# styles, and asked both day first and month first, pandas read 46 differently and dateutil 77.
# Both also took the word "January" and the time "10:30:00" for dates. Python's parser of e-mail
# dates takes 10:00 PM for the morning.
_PLAIN = [f"%Y{s}%m{s}%d" for s in "/.-"]
_PLAIN += ["%d %b %Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y", "%d-%b-%Y", "%d-%b-%y"]
_PLAIN += ["%d %b %y", "%b %d %Y"]
_DAYS = [f"%d{s}%m{s}{year}" for s in "/.-" for year in ("%Y", "%y")]
_MONTHS = [f"%m{s}%d{s}{year}" for s in "/-" for year in ("%Y", "%y")]
_CLOCKS = (" %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p")
_TIMES = ["", *map("".join, product(_CLOCKS, ("", "%z", " %z")))]
_DAY_FIRST = [*map("".join, product(_PLAIN + _DAYS, _TIMES)), "%b %d %H:%M:%S %Y"]
_DAY_FIRST += ["%b %d %H:%M:%S %z %Y", "%b %d %H:%M:%S %Z %Y"]
_MONTH_FIRST = list(map("".join, product(_MONTHS, _TIMES)))
_DIGITS = re.compile(r"\d{8}|\d\D{1,11}\d")  # which every date has
_DECIMAL = re.compile(r"[-+]?\d+\.\d+")  # which none is; it would be slow to fail each format
_SWAPPABLE = re.compile(r"[0-3]?\d([-/])(?!00)\d")  # how a date starts if its day may be its month
_OFFSETS = {"UTC": 0, "GMT": 0, "Z": 0, "WET": 0, "WEST": 1, "BST": 1, "CET": 1, "CEST": 2}
_OFFSETS |= {"EET": 2, "EEST": 3, "MSK": 3, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11}
_OFFSETS |= {"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}
_ZONE = re.compile(rf" ?\(?({'|'.join(_OFFSETS)})(?:([-+]\d\d?):?(\d\d)?)?\)?$", re.IGNORECASE)
_ENDS_WITH_OFFSET = re.compile(r":\d\d(\.\d+)? ?[-+]\d\d:?\d\d$")
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? ", re.IGNORECASE)
_BEFORE_CLOCK = re.compile(r"(?:,| at) (?=\d\d?:)")
_MOST_ODD = 20  # different cells that are not dates, since each has to fail every format


def is_missing(cell: str) -> bool:
    """Return whether the cell means "no value" in a column of numbers or dates."""
    return cell.lower() in _MISSING


def distinct_values(cells: Iterable[str]) -> list[str]:
    """Return each different cell that is not missing, in their order."""
    return [cell for cell in dict.fromkeys(cells) if not is_missing(cell)]


def parse_number(cell: str, mark: str) -> float | None:
    """Read a cell as a number with the decimal mark `mark`, which is "." or ",".

    Grouped thousands, currency signs, percentages, durations and words such as "yes" are
    understood. Return None if the cell is not a number, or is too large to compute with.
    """
    if len(cell) > 400:
        return None
    if isinstance(cell, StoredNumber):
        value = float(cell)
        return value if abs(value) <= LARGEST else None
    text = cell.lower()
    divisor = 1
    if not _NUMERALS[mark].fullmatch(text):
        if text in _TRUTH:
            return _TRUTH[text]
        duration = (_ISO_DURATION if text.startswith("p") else _CLOCK_DURATION).fullmatch(text)
        if duration:
            parts = zip(duration.groups("0"), (86400, 3600, 60, 1), strict=True)
            return sum(float(part) * seconds for part, seconds in parts)
        if any(sign.isdigit() and not sign.isdecimal() for sign in text):  # 10² is not 102
            return None
        text = unicodedata.normalize("NFKC", text).replace("−", "-").replace("–", "-")
        if text.startswith("(") and text.endswith(")"):  # as accountants write a loss
            text = "-" + text[1:-1]
        elif text.endswith("-"):
            text = "-" + text[:-1]
        if text.endswith("%"):
            text = text[:-1].rstrip()
            divisor = 100
        text = _CURRENCY.sub(r"\1", text)
        if not _NUMERALS[mark].fullmatch(text):
            return None
    value = float(re.sub(rf"[^-+\de{mark}]", "", text).replace(",", ".")) / divisor
    return value if abs(value) <= LARGEST else None


def is_number(cell: str) -> bool:
    """Return whether the cell is a number with either decimal mark."""
    return any(parse_number(cell, mark) is not None for mark in MARKS)


def evident_mark(cells: Iterable[str]) -> str | None:
    """Return the decimal mark that most unambiguous cells use, or None if that is not clear."""
    balance = 0  # votes for a point, less votes for a comma
    for cell in cells:
        if ("." in cell or "," in cell) and not isinstance(cell, StoredNumber):
            balance += (parse_number(cell, ".") is not None) - (parse_number(cell, ",") is not None)
            if abs(balance) > 100:
                break
    return "." if balance > 0 else "," if balance < 0 else None


def is_ambiguous(cell: str) -> bool:
    """Return whether the value depends on the decimal mark, as that of 1,234 does."""
    if "." not in cell and "," not in cell:
        return False
    point, comma = (parse_number(cell, mark) for mark in MARKS)
    return None not in (point, comma) and point != comma


def unit_of(cell: str) -> str:
    """Return "kg" for "12 kg" or "12kg", and "" for a cell without a unit, such as "12k"."""
    suffix = _suffix(cell)
    return "" if suffix in _MAGNITUDES else suffix


def unit_key(unit: str) -> str:
    """Return a key that "Days" and "day" share."""
    return re.sub(r"(?<=..)s$", "", unit.casefold())


def without_unit(cells: list[str]) -> list[str]:
    """Remove the commonest unit, as in "12 kg", and write "1.2k" as "1.2e3".

    Cells in another unit stay, and so are not numbers. So do codes: 1A among plain numbers, and
    numbers with several different letters.
    """
    suffixes = {cell: suffix for cell in dict.fromkeys(cells) if (suffix := _suffix(cell))}
    if not suffixes:
        return cells
    bare = {cell: cell[: -len(suffix)].rstrip() for cell, suffix in suffixes.items()}
    used = set(suffixes.values())
    alike = len(used) == 1 and all(cell in bare or not is_number(cell) for cell in set(cells))
    if used <= _MAGNITUDES.keys() and (alike or used & {"k", "K"}):
        written = {cell: bare[cell] + _MAGNITUDES[suffix] for cell, suffix in suffixes.items()}
        return [written.get(cell, cell) for cell in cells]
    units = {cell: unit_key(suffix) for cell, suffix in suffixes.items()}
    if not alike and all(len(cell) == len(bare[cell]) + 1 and cell.isupper() for cell in bare):
        return cells
    commonest = mode(units[cell] for cell in cells if cell in units)
    return [bare[cell] if units.get(cell) == commonest else cell for cell in cells]


def _suffix(cell: str) -> str:
    """The unit or magnitude after a number, or "" if there is none."""
    found = None if cell[-1:].isdecimal() else _WITH_UNIT.fullmatch(cell)
    return found[1] if found and not is_number(cell) else ""


def parse_vector(cell: str) -> Floats | None:
    """Read a list of numbers such as [0.1, 0.7]. Return None if the cell is something else."""
    if not VECTOR.fullmatch(cell):
        return None
    try:
        vector = np.array(cell[1:-1].replace(",", " ").split(), float)
    except ValueError:
        return None
    return vector if len(vector) and abs(vector).max() <= LARGEST else None


def read_dates(cells: Sequence[str]) -> dict[str, float] | None:
    """Return the seconds for each of these distinct cells, or None if they are not dates.

    Up to a fifth of them may be something else, such as "TBD", and those are left out.

    Styles that cannot be confused, such as 2024-01-25 and 25/01/2024, may be mixed. Within a style,
    one cell such as 25/01/2024 shows that all have the day first. If none does, a cell whose day
    and month could be swapped gets NaN.
    """
    seconds = _read_all(cells)
    if seconds is not None:
        return seconds
    dates = []
    formats = ["ISO", *_DAY_FIRST, *_MONTH_FIRST]
    for seen, cell in enumerate(cells, 1):
        with suppress(ValueError):
            _parse_date(cell, formats)
            dates.append(cell)
        if seen - len(dates) > min(_MOST_ODD, len(cells) // 5, 2 + seen // 5):
            return None
    return _read_all(dates)


def may_swap(cell: str) -> bool:
    """Return whether the cell starts like a date whose day and month could be swapped."""
    return bool(_SWAPPABLE.match(cell))


def seconds_of(moment: datetime) -> float:
    """Convert to seconds since 1970. A time without an offset is UTC, on every machine."""
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()


def _read_all(cells: Sequence[str]) -> dict[str, float] | None:
    """As `read_dates`, but every cell must be a date."""
    styles = defaultdict(list)  # by the separator after the day, or "" where no swap is possible
    for cell in cells:
        swappable = _SWAPPABLE.match(_plain_date(cell))
        styles[swappable[1] if swappable else ""].append(cell)
    seconds = {}
    for separator, alike in styles.items():
        readings = []
        for order in (_DAY_FIRST, _MONTH_FIRST) if separator else (_DAY_FIRST,):
            formats = ["ISO", *order]
            with suppress(ValueError):
                readings.append([_parse_date(cell, formats) for cell in alike])
        if not readings:
            return None
        for cell, *options in zip(alike, *readings, strict=True):
            seconds[cell] = options[0] if len(set(options)) == 1 else math.nan
    return seconds


def _plain_date(cell: str) -> str:
    """The date without a weekday or a word before its time, and with its zone as an offset."""
    text = _BEFORE_CLOCK.sub(" ", _WEEKDAY.sub("", cell))
    zone = _ZONE.search(text)
    if not zone:
        return text
    text = text[: zone.start()]
    if ":" not in text or _ENDS_WITH_OFFSET.search(text):
        return text
    hours = zone[2] or f"{_OFFSETS[zone[1].upper()]:+}"
    return f"{text}{hours[0]}{hours[1:]:0>2}{zone[3] or '00'}"


def _parse_date(cell: str, formats: list[str]) -> float:
    """Read one date. The format that fits moves to the front, as it will fit the next one too."""
    if len(cell) <= 60 and _DIGITS.search(cell) and not _DECIMAL.fullmatch(cell):
        text = _plain_date(cell)
        for at, name in enumerate(formats):
            with suppress(ValueError, OverflowError):
                iso = name == "ISO"
                moment = datetime.fromisoformat(text) if iso else datetime.strptime(text, name)
                formats.insert(0, formats.pop(at))
                return seconds_of(moment)
    raise ValueError(cell)


def whole_number(cell: str) -> str:
    """Return "1" for "1.0", and likewise for any whole number. Other cells, and 007, stay."""
    if not _PLAIN_NUMBER.fullmatch(cell) or _CODE.match(cell) or is_ambiguous(cell):
        return cell
    value = _exact(cell)
    return str(int(value)) if value == int(value) else cell


def unified(cells: Sequence[str], name: str, notes: list[str]) -> list[str]:
    """Give each id or class the spelling that it has first, and add a note if that matters.

    1 and 1.0 are one only if all the cells are plain numbers. 1.1 and 1.10 may be two versions, so
    they never are. TRUE and True are one if all the cells are true or false.
    """
    distinct = dict.fromkeys(cells)
    values = distinct_values(distinct)
    key: Callable[[str], str] = str
    if all(_PLAIN_NUMBER.fullmatch(cell) and not _CODE.match(cell) for cell in values):
        key = whole_number
    elif all(cell.lower() in ("true", "false") for cell in values):
        key = str.lower
    first: dict[str, str] = {}
    spelling = {cell: first.setdefault(key(cell), cell) for cell in distinct}

    by_value: dict[Decimal | str, str] = {}
    remarks: dict[str, str] = {}  # one for each outcome
    for cell in distinct:
        value = _exact(cell) if _PLAIN_NUMBER.fullmatch(cell) else cell.casefold()
        earlier = by_value.setdefault(value, cell)
        if earlier != cell:
            outcome = "one value" if spelling[cell] == spelling[earlier] else "two values, as typed"
            pair = f"{quoted(earlier)} and {quoted(cell)}"
            remarks.setdefault(outcome, f"{name}: {pair} are read as {outcome}")
    notes += remarks.values()
    return [spelling[cell] for cell in cells]


def _exact(numeral: str) -> Decimal:
    return Decimal(numeral.replace(",", "."))
