"""Regret against the values of a policy's parameters, and against the horizon."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from kernelucb._types import State
from kernelucb.study.analysis.statistics import Interval, jackknife
from kernelucb.study.analysis.summaries import (
    paired_table,
    regret_table,
    replay_table,
    with_intervals,
)

# The tables' own columns. A parameter with such a name gets the ending "_value".
_TAKEN = """dataset datasets policy group parameters reference seeds time cpu_seconds too_thin
    matched_rounds tuning_runs lower_regret look"""


def column_of(parameter: str) -> str:
    """The name of a swept parameter's column."""
    return f"{parameter}_value" if parameter in _TAKEN.split() else parameter


def with_values(table: pd.DataFrame, swept: Mapping[str, State]) -> pd.DataFrame:
    """The table with a last column for each parameter that some variant of a policy sweeps."""
    names = dict.fromkeys(name for values in swept.values() for name in values)
    cells = {
        column_of(name): [swept.get(policy, {}).get(name) for policy in table["policy"]]
        for name in names
    }
    return table.assign(**cells)


def sweep_table(totals: pd.DataFrame, swept: Mapping[str, State]) -> pd.DataFrame:
    """Each variant's pseudo-regret, and its paired `difference` from the first variant's.

    On a log, which has no regret, it is the reward in a matched round.
    """
    totals, keys = totals[totals["policy"].isin(list(swept))], ["dataset", "policy"]
    regrets = regret_table(totals).filter(regex="^(dataset|policy|seeds|pseudo_regret_.*)$")
    paired = paired_table(totals, next(iter(swept))).filter(
        regex="^(dataset|policy|difference_.*)$"
    )
    rewards = replay_table(totals).filter(regex="^(dataset|policy|seeds|reward_.*)$")
    parts = [part for part in (regrets.merge(paired, "left", keys), rewards) if len(part)]
    table = pd.concat(parts, ignore_index=True)
    first = with_values(table[keys], swept)
    return first.join(table.drop(columns=keys))


def horizon_table(totals: pd.DataFrame) -> pd.DataFrame:
    """Pseudo-regret at each horizon, with its paired `growth` since the horizon before.

    `slope` is the exponent p of the least-squares fit of mean regret ≈ c·Tᵖ on logarithmic axes. It
    is the same in all of a policy's rows, and its interval leaves out one seed at a time.
    """
    keys = ["dataset", "policy"]
    runs = totals.drop_duplicates([*keys, "horizon", "seed"])  # a dataset may end before a horizon
    runs = runs.assign(growth=runs.groupby([*keys, "seed"])["pseudo_regret"].diff())
    table = with_intervals(runs, [*keys, "horizon"], ["pseudo_regret", "growth"])
    slopes = [
        dict(zip(keys, names, strict=True)) | _slope(own).columns("slope")
        for names, own in runs.groupby(keys, sort=False)
    ]
    return table.merge(pd.DataFrame(slopes), on=keys)


def _slope(runs: pd.DataFrame) -> Interval:
    by_seed = runs.pivot(index="seed", columns="horizon", values="pseudo_regret")
    values = by_seed.to_numpy()
    means = np.vstack([values.mean(axis=0), (values.sum(axis=0) - values) / (len(values) - 1)])
    if means.shape[1] < 2 or (means <= 0).any():
        return Interval(np.nan, np.nan, np.nan)
    slopes = np.polyfit(np.log(by_seed.columns.to_numpy(float)), np.log(means).T, 1)[0]
    return jackknife(slopes[0], slopes[1:])
