"""The commands on contexts: learn, record with its context, and how contexts are given."""

import argparse
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from kernelucb.recommender import records
from kernelucb.recommender.additions import read_outcomes
from kernelucb.recommender.contexts import Context, ContextColumns
from kernelucb.recommender.state_file import StateFile, open_state
from kernelucb.tables.grid import tidy
from kernelucb.tables.table import Table, read_table, without_log_columns
from kernelucb.text import counted, listed, quoted, rows_like, tell


def record(state: StateFile, item: str, reward: float, arguments: argparse.Namespace) -> None:
    """Record a reward with the context of one row."""
    state.number(item)  # so that a mistake changes nothing
    contexts, row = given(state, records.allow_contexts(state), arguments), arguments.row
    row = 1 if row is None and len(contexts) == 1 else row
    if row not in range(1, len(contexts) + 1):
        raise ValueError(f"give --row with the number of the context, from 1 to {len(contexts):,}")
    records.add_rewards(state, [records.Reward(item, reward, contexts[row - 1])])


def learn(arguments: argparse.Namespace) -> None:
    """Record a reward, or a label, for each row of a file."""
    with open_state(arguments.state) as state:
        table = _table(arguments.file, records.context_columns(state), arguments)
        rewards, notes = read_outcomes(state, table, arguments.id, arguments.reward)
        records.add_rewards(state, rewards)
    tell(notes)
    print(f"Recorded {counted(len(rewards), 'label' if rewards[0].is_label else 'reward')}.")


def given(
    state: StateFile, columns: ContextColumns, arguments: argparse.Namespace
) -> list[Context]:
    """The contexts from --context, or the one from --cell."""
    if "recipe" not in (settings := state.settings()):
        if "policy" in settings:
            advice = "make a state that does with kernelucb create, or with compare --save on a log"
            raise ValueError(f"{state.path.name} takes no contexts; {advice}")
        columns = ContextColumns(is_open=True)
    if arguments.context:
        table = _table(arguments.context, columns, arguments)
        gaps = [row + 1 for row, after in pairwise(table.row_numbers) if after > row + 1]
        tell([f"{table.path.name}, {rows_like(gaps)}: no context, so not counted"] if gaps else [])
    elif arguments.cell:
        table = Table(Path("--cell"), _cells(arguments.cell), [1], [], arguments.decimal)
    else:
        advice = "give --context FILE, or --cell COLUMN=VALUE for each"
        raise ValueError(
            f"{state.path.name} needs the columns {listed([*columns.rules])}; {advice}"
        )
    table = without_log_columns(table, []) if columns.is_open else table
    contexts, notes = records.read_rows(state, columns, table)
    tell(notes)
    return contexts


def _cells(given: Sequence[str]) -> dict[str, list[str]]:
    cells: dict[str, list[str]] = {}
    for name, equals, value in (pair.partition("=") for pair in given):
        if not equals or tidy(name) in cells:
            raise ValueError(f"--cell {quoted(name)} needs one value; write it like colour=red")
        cells[tidy(name)] = [tidy(value)]
    return cells


def _table(path: Path, columns: ContextColumns, arguments: argparse.Namespace) -> Table:
    """The context's columns help to find the header. Any that are missing are named later."""
    options = {
        key: getattr(arguments, key) for key in ("sheet", "decimal", "encoding", "no_header")
    }
    table = read_table(path, list(columns.rules), must_exist=False, **options)
    tell(table.notes)
    return table
