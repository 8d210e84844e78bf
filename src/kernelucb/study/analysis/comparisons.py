"""Tables that compare policies: across datasets, on labelled tables, and along a sweep."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from kernelucb._types import State
from kernelucb.study.analysis.statistics import (
    Interval,
    geometric_mean,
    jackknife,
    mean_interval,
    means_leaving_one_out,
)
from kernelucb.study.analysis.summaries import (
    paired_table,
    regret_table,
    replay_table,
    with_intervals,
)

STUDY, REAL_FEEDS = "study", "newsfeeds_real"  # the real feeds are optional, so they stand apart
GROUP_TITLES = {STUDY: "Datasets", REAL_FEEDS: "Real feeds"}
_SHORTEST = 1e-6  # seconds; a coarse clock may see a short run as none
_COLUMNS = """group policy parameters datasets relative_regret_mean relative_regret_low
    relative_regret_high worst_relative_regret worst_dataset over_reference_mean over_reference_low
    over_reference_high worst_over_reference"""


def ranking_table(totals: pd.DataFrame, groups: Mapping[str, str], reference: str) -> pd.DataFrame:
    """In each group of datasets, geometric means of ratios of mean pseudo-regret.

    `relative_regret` is over the least on each dataset, and `over_reference` over that policy's.
    Both are across the datasets that the policy played. The intervals leave out one seed at a time,
    from all policies at once, so they are paired. A dataset with a mean regret of 0 is left out.
    """
    known = totals.dropna(subset="pseudo_regret")
    rows = []
    for group, runs in known.groupby(known["dataset"].map(groups), sort=False):
        by_seed = runs.pivot(index="seed", columns=["policy", "dataset"], values="pseudo_regret")
        means = means_leaving_one_out(by_seed)
        least = means.T.groupby("dataset", sort=False).min().T
        least = least.loc[:, (least > 0).all()]
        for (policy, parameters), _ in runs.groupby(["policy", "parameters"], sort=False):
            relative = (means[policy] / least).dropna(axis="columns")
            if relative.empty:
                continue
            over_reference = means[policy] / means.get(reference, np.nan)
            paired = over_reference[relative.columns].dropna(axis="columns")
            worst = relative.iloc[0].max(), relative.iloc[0].idxmax()
            mean, low, high = geometric_mean(relative)
            over_best = mean, max(low, 1.0), high  # no policy has less regret than the best
            first = group, policy, parameters, relative.shape[1], *over_best, *worst
            rows.append((*first, *geometric_mean(paired), paired.iloc[0].max()))
    table = pd.DataFrame(rows, columns=_COLUMNS.split())
    return table.sort_values(["group", "relative_regret_mean"], ascending=[False, True])


def relative_times(runs: pd.DataFrame, groups: Mapping[str, str], reference: str) -> pd.DataFrame:
    """In each group, a run's median `cpu_seconds`, and that over the reference's as `time`.

    Both are geometric means across datasets, and the ratio also has its least and its most.
    """
    rows = []
    for group, own in runs.groupby(runs["dataset"].map(groups), sort=False) if len(runs) else ():
        medians = own.pivot_table("cpu_seconds", "dataset", "policy", "median")
        medians = medians.clip(lower=_SHORTEST)
        for policy, seconds in medians.items():
            ratios = seconds / medians.get(reference, np.nan)
            middles = (np.exp(np.log(values).mean()) for values in (seconds, ratios))
            rows.append((group, policy, *middles, ratios.min(), ratios.max()))
    return pd.DataFrame(
        rows, columns=["group", "policy", "cpu_seconds", "time", "least_time", "most_time"]
    )


RUN_COLUMNS = ["table", "policy", "seed", "rounds", "mistakes", "cpu_seconds"]
ALL = "(geometric mean)"  # no table can have this name


def mistakes_table(runs: pd.DataFrame) -> pd.DataFrame:
    """A row for each table and policy, and then for each policy across the tables.

    `difference` is a policy's mistakes less the first policy's, and `ratio` its mean over the
    first's. Both are paired by seed.
    """
    first = runs["policy"].iloc[0]
    rows: list[State] = []
    by_seed = runs.pivot(index="seed", columns=["policy", "table"], values="mistakes")
    seconds = runs.pivot(index="seed", columns=["policy", "table"], values="cpu_seconds")
    means = means_leaving_one_out(by_seed)
    mean_seconds = means_leaving_one_out(seconds)
    for (table, policy), own in runs.groupby(["table", "policy"], sort=False):
        mistakes = by_seed[policy][table]
        reference = by_seed[first][table]
        rows.append(
            {"table": table, "policy": policy, "rounds": own["rounds"].max(), "seeds": len(own)}
            | mean_interval(mistakes).columns("mistakes")
            | mean_interval(mistakes - reference).columns("difference")
            | geometric_mean((means[policy] / means[first])[[table]]).columns("ratio")
            | mean_interval(own["cpu_seconds"]).columns("cpu_seconds")
            | own[["settings", "source"]].iloc[0].to_dict()
        )
    for policy in runs["policy"].unique():
        rows.append(
            {"table": ALL, "policy": policy, "seeds": len(by_seed)}
            | geometric_mean(means[policy]).columns("mistakes")
            | geometric_mean(means[policy] / means[first]).columns("ratio")
            | geometric_mean(mean_seconds[policy]).columns("cpu_seconds")
        )
    return pd.DataFrame(rows)


# The tables' own columns. A parameter with such a name gets the ending "_value".
_TAKEN = """dataset datasets policy group parameters reference seeds time cpu_seconds too_thin
    matched_rounds tuning_runs lower_regret look"""


def with_values(
    table: pd.DataFrame, swept: Mapping[str, State], of: str = "policy"
) -> pd.DataFrame:
    """The table with a last column for each setting that a policy, or a dataset, sweeps."""
    table = table.copy()
    for name in dict.fromkeys(name for values in swept.values() for name in values):
        column = f"{name}_value" if name in _TAKEN.split() else name
        table[column] = [swept.get(variant, {}).get(name) for variant in table[of]]
    return table


def sweep_table(totals: pd.DataFrame, swept: Mapping[str, State]) -> pd.DataFrame:
    """Each variant's pseudo-regret, and its paired `difference` from the first variant's.

    On a log, which has no regret, it is the reward in a matched round.
    """
    totals = totals[totals["policy"].isin(list(swept))]
    keys = ["dataset", "policy"]
    paired = paired_table(totals, next(iter(swept))).drop(columns="seeds")
    parts = regret_table(totals).merge(paired, "left", keys), replay_table(totals)
    table = pd.concat([part for part in parts if len(part)], ignore_index=True)
    measured = table.filter(regex="^(seeds$|pseudo_regret_|difference_|reward_)")
    return with_values(table[keys], swept).join(measured)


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
        {"dataset": dataset, "policy": policy} | _slope(own).columns("slope")
        for (dataset, policy), own in runs.groupby(keys, sort=False)
    ]
    return table.merge(pd.DataFrame(slopes), on=keys)


def _slope(runs: pd.DataFrame) -> Interval:
    by_seed = runs.pivot(index="seed", columns="horizon", values="pseudo_regret")
    means = means_leaving_one_out(by_seed)
    if means.shape[1] < 2 or not (means > 0).all(axis=None):
        return Interval(np.nan, np.nan, np.nan)
    slopes = np.polyfit(np.log(means.columns), np.log(means).T, 1)[0]
    return jackknife(slopes[0], slopes[1:])
