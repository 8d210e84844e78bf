"""Each policy's regret relative to the best one's, across datasets."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from kernelucb.study.analysis.statistics import jackknife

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
    known, rows = totals.dropna(subset="pseudo_regret"), []
    for group, runs in known.groupby(known["dataset"].map(groups), sort=False):
        by_seed = runs.pivot(index="seed", columns=["dataset", "policy"], values="pseudo_regret")
        total, count = by_seed.sum(), len(by_seed)
        # The first row has the means of all seeds, and each further row lacks one seed.
        means = pd.concat([total.to_frame().T / count, (total - by_seed) / (count - 1)])
        least = means.T.groupby("dataset", sort=False).min().T
        least = least.loc[:, (least > 0).all()]
        for (policy, parameters), _ in runs.groupby(["policy", "parameters"], sort=False):
            own = _of(means, policy)
            if not (relative := (own / least).dropna(axis="columns")).empty:
                paired = (own / _of(means, reference))[relative.columns].dropna(axis="columns")
                worst = relative.iloc[0].max(), relative.iloc[0].idxmax()
                mean, low, high = _across(relative)
                over_best = mean, max(low, 1.0), high  # no policy has less regret than the best
                first = group, policy, parameters, relative.shape[1], *over_best, *worst
                rows.append((*first, *_across(paired), paired.iloc[0].max()))
    table = pd.DataFrame(rows, columns=_COLUMNS.split())
    return table.sort_values(["group", "relative_regret_mean"], ascending=[False, True])


def relative_times(runs: pd.DataFrame, groups: Mapping[str, str], reference: str) -> pd.DataFrame:
    """In each group, a run's median `cpu_seconds`, and that over the reference's as `time`.

    Both are geometric means across datasets, and the ratio also has its least and its most.
    """
    rows = []
    for group, own in runs.groupby(runs["dataset"].map(groups), sort=False) if len(runs) else ():
        medians = own.pivot_table("cpu_seconds", "dataset", "policy", "median")
        for policy, seconds in medians.clip(lower=_SHORTEST).items():
            ratios = seconds / medians.clip(lower=_SHORTEST).get(reference, np.nan)
            middles = (np.exp(np.log(values).mean()) for values in (seconds, ratios))
            rows.append((group, policy, *middles, ratios.min(), ratios.max()))
    return pd.DataFrame(
        rows, columns=["group", "policy", "cpu_seconds", "time", "least_time", "most_time"]
    )


def _of(means: pd.DataFrame, policy: str) -> pd.DataFrame:
    """One policy's columns, by dataset."""
    return means.loc[:, means.columns.get_level_values("policy") == policy].droplevel(1, axis=1)


def _across(ratios: pd.DataFrame) -> tuple[float, ...]:
    logarithms = np.log(ratios).mean(axis="columns").to_numpy(float)
    return tuple(np.exp(jackknife(logarithms[0], logarithms[1:])).tolist())
