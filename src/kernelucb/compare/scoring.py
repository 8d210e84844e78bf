"""`kernelucb score`: what a saved policy, or someone's choices, would have earned on a log."""

from pathlib import Path

import numpy as np

from kernelucb._types import Ints
from kernelucb.compare.offline import difference, estimate
from kernelucb.recommender import records
from kernelucb.recommender.contexts import Context
from kernelucb.recommender.engine import Engine
from kernelucb.recommender.state_file import StateFile, read_state
from kernelucb.study.datasets.log_table import Log, LogTable
from kernelucb.tables.cells import unified
from kernelucb.tables.table import without_log_columns
from kernelucb.text import counted, listed, masked


def score(
    kind: LogTable, policy: Path | None, column: str | None
) -> tuple[dict[str, float], list[str]]:
    """Return the self-normalised estimate with its gain over the logging policy, and notes.

    The choices are those of the state at `policy`, or else those in this column.
    """
    log = kind.log()
    if policy:
        with read_state(policy) as state:
            choices = _of_a_state(state, kind, log)
    else:
        choices = _in_a_column(log, column or "")
    matches = choices == log.actions
    reward_range = float(log.rewards.min()), float(log.rewards.max())
    own = estimate(1.0 * matches, log.propensities, log.rewards, reward_range)
    logging = estimate(log.propensities, log.propensities, log.rewards, reward_range)
    found = {
        "value": own.interval.mean,
        "low": own.interval.low,
        "high": own.interval.high,
        "logging_value": logging.interval.mean,
        **difference(own, logging).columns("gain"),
        "rows": len(choices),
        "matched_rows": int(matches.sum()),
        "effective_sample_size": own.effective_sample_size,
        "few_rows": own.rests_on_few_rows,
    }
    return found, log.table.notes


def _in_a_column(log: Log, column: str) -> Ints:
    """Each row's choice among the log's actions, or −1."""
    cells = log.table.text(column)
    places = {name: at for at, name in enumerate(log.ids)}
    if "" in cells:
        raise ValueError(f"{log.table.where(cells.index(''))}: {column} is empty; fill it in")
    names = unified([*log.ids, *cells], column, [])[len(log.ids) :]
    unknown = [name for name in dict.fromkeys(names) if name not in places]
    if unknown:
        problem = f"the log never tried {listed(unknown)}, so it cannot tell what they earn"
        log.table.notes.append(f"WARNING: {problem}; the interval allows for any reward there")
    return np.array([places.get(name, -1) for name in names])


def _of_a_state(state: StateFile, kind: LogTable, log: Log) -> Ints:
    """In each row, the eligible action with the highest mean."""
    engine = Engine(state)
    table = log.table
    on_offer = {masked(item.id): at for at, item in enumerate(engine.items) if item.active}
    names = unified([*on_offer, *map(masked, log.ids)], kind.id, [])[len(on_offer) :]
    known = np.array([name in on_offer for name in names])
    if not known.any():
        raise ValueError(f"{state.path.name} offers none of the log's actions: {listed(log.ids)}")
    untried = len(on_offer) - int(known.sum())
    if untried:
        table.notes.append(f"the log never tried {counted(untried, 'item')}, which are left out")
    roles = map(table.find, (kind.id, kind.reward, kind.propensity))
    others = without_log_columns(table, roles) if engine.columns.is_open else table
    contexts, notes = records.read_rows(state, engine.columns, others)
    table.notes.extend(notes + _note_on_overlap(state, engine, contexts))
    means = np.full((len(table), len(names)), -np.inf)
    items = np.array([on_offer[name] for name in names if name in on_offer])
    means[:, known] = engine.model.learner.means(engine.model.frame(contexts), items)
    means[~log.on_offer[log.periods]] = -np.inf
    return np.where(np.isfinite(means).any(axis=1), means.argmax(axis=1), -1)


def _note_on_overlap(state: StateFile, engine: Engine, contexts: list[Context]) -> list[str]:
    """Only contexts that seldom repeat can show that the state has learnt from these very rows."""

    def key(context: Context) -> str:
        return repr([context.get(name) for name in engine.model.columns.rules])

    with state.transaction():
        stored = records.stored_rewards(state, state.places(), -np.inf)
    learnt = set(map(key, records.contexts_of(state, engine.columns, stored)))
    keys = list(map(key, contexts))
    seen = sum(each in learnt for each in keys)
    if len(set(keys)) < len(keys) / 2 or seen < 10:
        return []
    advice = "which flatters it; score it on later rows"
    return [f"WARNING: {state.path.name} has learnt from {seen:,} of these contexts, {advice}"]
