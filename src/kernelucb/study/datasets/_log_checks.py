"""What can mislead in a user's table: repeated rows, and a log's times, places and propensities."""

import json
import math
import re
from collections import Counter
from contextlib import suppress

import numpy as np
import scipy

from kernelucb._types import Floats, Ints, State
from kernelucb.study.datasets._availability import FALSE_ALARM, row_times
from kernelucb.tables.cells import is_missing, read_dates, unified
from kernelucb.tables.columns import Column, ignored
from kernelucb.tables.grid import as_cell
from kernelucb.tables.table import Table, exported_column
from kernelucb.tables.text_files import FIRST
from kernelucb.text import quoted

_PLACE_NAMES = ("place", "position", "pos", "rank", "slot")
_PLACE = re.compile(r"\d{1,2}(\.0)?")
_MOST_COPIES = 5  # of a row, that the test for repeated rows looks for


def repeated_rows(table: Table) -> list[int]:
    """The rows that repeat an earlier one, if chance cannot explain them.

    If rows are drawn independently, and Nₖ distinct ones occur k times, then the expectation of
    k!·Nₖ is log-convex in k. Copies break that: they leave more pairs, say, than the single rows
    and the triples allow for.
    """
    first: dict[tuple[str, ...], int] = {}
    rows = enumerate(zip(*table.columns.values(), strict=True))
    originals = [first.setdefault(cells, row) for row, cells in rows]
    occurring = Counter(Counter(originals).values())

    def moment(k: int, side: int) -> float:
        slack = 3 * math.sqrt(occurring[k]) + 3
        return math.factorial(k) * max(occurring[k] + side * slack, 0.0)

    counts = range(2, _MOST_COPIES + 1)
    if any(moment(k, -1) ** 2 > moment(k - 1, 1) * moment(k + 1, 1) for k in counts):
        return [row for row, original in enumerate(originals) if original != row]
    return []


def note_on_repeats(table: Table, rows: list[int], outcome: str) -> str:
    return (
        f"WARNING: {len(rows):,} rows repeat an earlier one in every cell, first "
        f"{table.where(rows[0])}, which is too many for chance; {outcome}"
    )


def first_places(table: Table) -> Table:
    """Of an export's lists, only the first places. A policy is judged on its best choice."""
    if (place := exported_column(table, "place")) is None:
        return table
    later = table.numbers(place, strict=False) > 1
    if later.any():
        table.notes.append(f"{later.sum():,} rows of later places in a list are not judged")
    return table.take(~later) if later.any() else table


def own_columns(table: Table) -> dict[str, Column]:
    """A log's columns that are not known before a choice, or will never come back."""
    columns, sequence = {}, row_times(table)
    for name, cells in table.columns.items():
        present = [cell for cell in dict.fromkeys(cells) if not is_missing(cell)]
        if len(present) < 2:
            continue
        if name in sequence or read_dates(present):
            reason = "it is a time, and later ones are new to a policy; --use takes it all the same"
            columns[name] = ignored(reason)
        elif _is_place(name) and all(map(_PLACE.fullmatch, present)):
            reason = (
                "it is a place in a list, which the policy decides; --use takes it all the same"
            )
            columns[name] = ignored(reason)
    if request := exported_column(table, "request"):
        columns |= dict.fromkeys([request, *table.like(FIRST[0])], ignored("it numbers decisions"))
    return columns


def stated_availability(table: Table, column: str, ids: list[str], actions: Ints) -> State:
    """As `availability`, from a column of the eligible actions. An empty cell means all."""
    cells, periods = np.unique(table.text(column), return_inverse=True)
    lists = [_names_in(cell) for cell in cells.tolist()]
    named = list({name for names in lists for name in names})
    spellings = dict(zip(named, unified([*ids, *named], column, [])[len(ids) :], strict=True))
    on_offer = np.array([np.isin(ids, [spellings[n] for n in names] or ids) for names in lists])
    if not (is_eligible := on_offer[periods, actions]).all():
        row = int(is_eligible.argmin())
        problem = f"{quoted(ids[actions[row]])} was chosen, but is not in {column}"
        raise ValueError(f'{table.where(row)}: {problem}; list the actions like ["a", "b"]')
    return {"periods": periods, "on_offer": on_offer}


def impossible_propensities(table: Table, propensities: Floats, offered: Ints) -> list[str]:
    """Notes on propensities that no policy can have had. `offered` counts each row's actions.

    A row's propensity is at most p with a probability of at most p times that count.
    """
    notes, order = [], np.argsort(propensities, kind="stable")
    expected = propensities[order] * offered.sum()
    chances = scipy.special.gammainc(np.arange(1, len(order) + 1), expected)  # Poisson's tail
    if chances.min() < FALSE_ALARM / 10:
        last = int(chances.argmin())
        notes.append(
            f"WARNING: impossible propensities: {last + 1:,} of the rows have one of at most "
            f"{propensities[order[last]]:.2g}, such as {table.where(order[0])}, and choices that "
            f"unlikely would occur in about {expected[last]:.2g}; the estimates cannot be trusted"
        )
    if (alone := (offered == 1) & (propensities < 1 - 1e-6)).any():
        notes.append(
            f"WARNING: impossible propensities: {alone.sum():,} of the rows have one action on "
            f"offer, and a propensity below 1, first {table.where(int(alone.argmax()))}"
        )
    return notes


def _is_place(name: str) -> bool:
    return any(map(_PLACE_NAMES.__contains__, re.split(r"[\W_]+", name.casefold())))


def _names_in(cell: str) -> list[str]:
    """A list in JSON, or names with commas, semicolons or bars between them."""
    with suppress(ValueError, RecursionError):
        if isinstance(names := json.loads(cell), list):
            return [str(as_cell(name)) for name in names]
    names = (name.strip(" '\"") for name in re.split("[,;|]", cell.strip("[]")))
    return list(filter(None, names))
