"""What a log says of its order and of the actions on offer, and what can mislead in a table.

Replay assumes that every action on offer could have been picked. If one was launched midway, a
policy that always asks for it is judged on the later rows alone, and so on other users and times.
Two facts give that away. An action with a propensity of at least p misses g rows in a row with a
probability of at most (1 − p)^g. And over the rows that picked it, 1/propensity sums to about the
number of rows in which it was on offer.
"""

import json
import math
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import scipy

from kernelucb._types import Floats, Ints, State
from kernelucb.tables.cells import distinct_values, read_dates, unified
from kernelucb.tables.columns import Column, ignored
from kernelucb.tables.grid import as_cell, name_key
from kernelucb.tables.table import Table, exported_column
from kernelucb.tables.text_files import FIRST
from kernelucb.text import quoted

FALSE_ALARM = 1e-4  # the chance with which a test may fault a sound log
_TOLERATED = 0.1  # the share of an action's rows that inexact propensities may leave unexplained
_MOST_NOTES = 10
_USUAL = 5  # rows near an action's least propensity, from which that counts as its floor
_STEADY = 50  # rows, from which constant propensities are no coincidence
_TIME_NAME = re.compile(
    r"(event|log|logged|created|shown|decided)?(at|ts|day|date|(date)?time(stamp)?)"
)
_UNIX_TIME = re.compile(r"[12]\d{9}(\d{3}){0,3}(\.\d+)?")  # in seconds, down to nanoseconds


class Absence(NamedTuple):
    """A stretch without an action, from place `start` up to but excluding place `end`."""

    action: int
    start: int
    end: int


def availability(
    table: Table, ids: list[str], actions: Ints, propensities: Floats, rewards: Floats
) -> State:
    """Return each row's `period`, and the actions `on_offer` in each, as a mask.

    Each absence is reported in the table's notes. If an action was often not on offer, and no order
    of the rows tells when, this raises ValueError.
    """
    count = len(actions)
    implied = np.bincount(actions, 1 / propensities)  # the rows in which each was on offer
    for order, by in _orders(table, actions, propensities, rewards):
        absences = _absences(actions[order], propensities[order])
        offered = count - np.bincount(
            [a.action for a in absences], [a.end - a.start for a in absences], len(ids)
        )
        # If the file is sorted by something else, the propensities imply far more rows than this.
        if absences and not (implied - offered > _slack(offered, propensities)).any():
            table.notes.extend(_notes(table, ids, absences, order, by))
            break
    else:
        order = np.arange(count)
        absences = []
        offered = np.full(len(ids), count)
    for action in np.flatnonzero(offered - implied > _slack(offered, propensities)).tolist():
        advice = "check the propensities, sort the log by time, or keep only rows in which every "
        advice += "action was on offer"
        left_out = len(table.parent or table) - count
        if left_out:
            advice = (
                f"if it is in many of the {left_out:,} rows with an empty cell, fill those in; "
                f"otherwise {advice}"
            )
        raise ValueError(
            f"{table.path.name}: by its propensities, {quoted(ids[action])} was on offer in only "
            f"about {implied[action]:,.0f} of rows {table.row_numbers[0]} to "
            f"{table.row_numbers[-1]}, and nothing tells in which; {advice}"
        )
    edges = np.unique([0, *(place for absence in absences for place in absence[1:])])
    on_offer = np.ones((len(edges), len(ids)), bool)
    periods = np.empty(count, int)
    for action, start, end in absences:
        on_offer[(start <= edges) & (edges < end), action] = False
    periods[order] = np.searchsorted(edges, np.arange(count), side="right") - 1
    return {"periods": periods, "on_offer": on_offer}


def time_order(table: Table, actions: Ints, propensities: Floats, rewards: Floats) -> Ints:
    """Return the rows from the earliest to the latest, and note how that was told."""
    order = np.arange(len(table))
    by = "in the file's order"
    if not _may_be_in_order(actions, propensities, rewards):
        order = np.random.default_rng(0).permutation(order)
        by = "at random, as the file is sorted"
    sequence = row_times(table)
    if sequence:
        name, times = next(iter(sequence.items()))
        order = order[np.argsort(times[order], kind="stable")]
        by = f"by {name}"
    table.notes.append(f"the log's earlier and later halves are told apart {by}")
    return order


def row_times(table: Table) -> dict[str, Floats]:
    """The columns of times by which the file is sorted, then those named like a row's own time."""
    dated = {name: _times(cells) for name, cells in table.columns.items()}
    usable = {name: times for name, times in dated.items() if times is not None and np.ptp(times)}
    names = [name for name in usable if _sorted(usable[name])]
    names += [name for name in usable if _TIME_NAME.fullmatch(name_key(name))]
    return {name: usable[name] for name in names}


def _orders(
    table: Table, actions: Ints, propensities: Floats, rewards: Floats
) -> Iterator[tuple[Ints, str]]:
    """The orders that may be that of time, each with words for it.

    They are those of the columns of dates, and the file's, unless it is sorted by something else.
    """
    for name, cells in table.columns.items():
        times = _times(cells)
        if times is not None:
            yield np.argsort(times, kind="stable"), f", by {name}"
            # The rows of one day may be sorted by something else, so try them in no order too.
            yield np.lexsort([np.random.default_rng(0).random(len(times)), times]), f", by {name}"
    if _may_be_in_order(actions, propensities, rewards):
        yield np.arange(len(rewards)), ""


def _may_be_in_order(actions: Ints, propensities: Floats, rewards: Floats) -> bool:
    """Whether the file is sorted by none of these three."""
    by_action = np.count_nonzero(np.diff(actions)) == actions.max()
    # Had actions come or gone, the others' propensities would have changed.
    fixed = len(set(zip(actions, propensities, strict=True))) == actions.max() + 1
    return not (by_action or _sorted(rewards) or (fixed and _sorted(propensities)))


def _times(cells: list[str]) -> Floats | None:
    """A column of dates or of Unix times, as numbers. A gap gets the time of the row before."""
    distinct = distinct_values(cells)
    is_unix = all(map(_UNIX_TIME.fullmatch, distinct))
    seconds = {cell: float(cell) for cell in distinct} if is_unix else read_dates(distinct) or {}
    times = np.array([seconds.get(cell, np.nan) for cell in cells])
    known = ~np.isnan(times)
    if known.mean() < 0.8:
        return None
    return times[np.maximum.accumulate(np.where(known, np.arange(len(times)), known.argmax()))]


def _sorted(values: Floats) -> bool:
    """Whether the values only rise, or only fall, and are not all equal."""
    steps = np.diff(values)
    return bool((steps > 0).any() != (steps < 0).any())


def _absences(actions: Ints, propensities: Floats) -> list[Absence]:
    """The stretches without an action that are too long for its least propensity.

    An action that starts or ends with a small share of the rows leaves no such stretch. Its
    absence still shows, if the other actions' propensities are constant there and add up to 1.
    """
    found = []
    surprise = math.log(len(actions) / FALSE_ALARM)
    early, late = (_steady(actions[::step], propensities[::step]) for step in (1, -1))
    for action in range(actions.max() + 1):
        places = np.flatnonzero(actions == action)
        least = propensities[places].min()
        # A policy that learns gives an action little chance before and after it is the favourite.
        is_usual = least <= 0.5 and np.count_nonzero(propensities[places] < 2 * least) >= _USUAL
        least = least if is_usual else propensities.min()
        longest = surprise / -math.log1p(-min(least, 0.5))
        starts = np.append(0, places + 1)
        ends = np.append(places, len(actions))
        long = np.flatnonzero(ends - starts > longest)
        found += [Absence(action, int(starts[at]), int(ends[at])) for at in long]
        for (rows, total), at, start in ((early, 0, 0), (late, -1, len(actions) - late[0])):
            if _STEADY <= rows <= ends[at] - starts[at] <= longest and abs(total - 1) < least / 4:
                found.append(Absence(action, start, start + rows))
    return found


def _steady(actions: Ints, propensities: Floats) -> tuple[int, float]:
    """How many rows pass before an action's propensity changes, and the actions' sum until then."""
    firsts = np.unique(actions, return_index=True)[1]
    changed = propensities != propensities[firsts][actions]
    rows = int(changed.argmax()) if changed.any() else len(actions)
    return rows, float(propensities[firsts[firsts < rows]].sum())


def _slack(offered: Floats | Ints, propensities: Floats) -> Floats:
    """How far Σ 1/propensity may be from the rows on offer, by Bernstein's inequality."""
    spread = math.log(2 * len(offered) / FALSE_ALARM) / propensities.min()
    return np.asarray(
        np.maximum(np.sqrt(2 * offered * spread) + 2 * spread / 3, _TOLERATED * offered)
    )


def _notes(
    table: Table, ids: list[str], absences: list[Absence], order: Ints, by: str
) -> list[str]:
    notes = []
    for action, start, end in absences[:_MOST_NOTES]:
        first, last = (table.row_numbers[order[place]] for place in (start, end - 1))
        notes.append(
            f"WARNING: {quoted(ids[action])} was not on offer from row {first} to row {last}{by} "
            f"({end - start:,} rows); there, the policies choose among the other actions"
        )
    more = len(absences) - _MOST_NOTES
    if more > 0:
        notes.append(f"WARNING: {more} more such absences are treated alike")
    return notes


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
    place = exported_column(table, "place")
    if place is None:
        return table
    later = table.numbers(place, strict=False) > 1
    if later.any():
        table.notes.append(f"{later.sum():,} rows of later places in a list are not judged")
    return table.take(~later)


def own_columns(table: Table) -> dict[str, Column]:
    """A log's columns that are not known before a choice, or will never come back."""
    columns = {}
    sequence = row_times(table)
    for name, cells in table.columns.items():
        present = distinct_values(cells)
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
    request = exported_column(table, "request")
    if request:
        columns |= dict.fromkeys([request, *table.like(FIRST[0])], ignored("it numbers decisions"))
    return columns


def stated_availability(table: Table, column: str, ids: list[str], actions: Ints) -> State:
    """As `availability`, from a column of the eligible actions. An empty cell means all."""
    cells, periods = np.unique(table.text(column), return_inverse=True)
    lists = [_names_in(cell) for cell in cells.tolist()]
    named = list({name for names in lists for name in names})
    spellings = dict(zip(named, unified([*ids, *named], column, [])[len(ids) :], strict=True))
    on_offer = np.array([np.isin(ids, [spellings[n] for n in names] or ids) for names in lists])
    is_eligible = on_offer[periods, actions]
    if not is_eligible.all():
        row = int(is_eligible.argmin())
        problem = f"{quoted(ids[actions[row]])} was chosen, but is not in {column}"
        raise ValueError(f'{table.where(row)}: {problem}; list the actions like ["a", "b"]')
    return {"periods": periods, "on_offer": on_offer}


def impossible_propensities(table: Table, propensities: Floats, offered: Ints) -> list[str]:
    """Notes on propensities that no policy can have had. `offered` counts each row's actions.

    A row's propensity is at most p with a probability of at most p times that count.
    """
    notes = []
    order = np.argsort(propensities, kind="stable")
    expected = propensities[order] * offered.sum()
    chances = scipy.special.gammainc(np.arange(1, len(order) + 1), expected)  # Poisson's tail
    if chances.min() < FALSE_ALARM / 10:
        last = int(chances.argmin())
        notes.append(
            f"WARNING: impossible propensities: {last + 1:,} of the rows have one of at most "
            f"{propensities[order[last]]:.2g}, such as {table.where(order[0])}, and choices that "
            f"unlikely would occur in about {expected[last]:.2g}; the estimates cannot be trusted"
        )
    alone = (offered == 1) & (propensities < 1 - 1e-6)
    if alone.any():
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
        names = json.loads(cell)
        if isinstance(names, list):
            return [str(as_cell(name)) for name in names]
    names = (name.strip(" '\"") for name in re.split("[,;|]", cell.strip("[]")))
    return list(filter(None, names))
