"""From traces to the rows of the summary tables."""

import math
from collections.abc import Iterable

import numpy as np
import pandas as pd

from kernelucb._types import Floats
from kernelucb.study.analysis.statistics import Interval, around, mean_interval
from kernelucb.study.game import Trace
from kernelucb.study.simulation.long_runs import CORRECTED, PRINTED
from kernelucb.theory import effective_dimension

_CHECKPOINTS = 100
TOTALS = ["dataset", "policy", "parameters", "horizon", "seed", "regret", "pseudo_regret"]
_REPLAY_COLUMNS = """dataset policy seeds matched_rounds reward_mean reward_low reward_high too_thin
    parameters"""
_BOUND_MEANS = "effective_dim bound regret corrected_bound corrected_regret uniform_regret".split()
_LANDMARKS = """dataset longest_horizon learns_from printed_below_T_from corrected_below_T_from
    least_printed_over_regret least_corrected_over_regret"""


def summarise(traces: Iterable[tuple[int, Trace]]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """One policy's totals by seed, and its regret curve. Holds one trace at a time."""
    totals = []
    curves = []
    rounds = np.zeros(0, int)
    for seed, trace in traces:
        reward = trace.reward
        totals.append(
            {
                "seed": seed,
                "rounds": len(trace.round),
                "regret": trace.regret.sum(),
                "pseudo_regret": trace.pseudo_regret.sum(),
                "reward": reward.mean(),
                "reward_variance": reward.var(),
                "reward_min": reward.min(),
                "reward_max": reward.max(),
            }
        )
        if not np.isnan(trace.pseudo_regret[0]):
            rounds = np.unique(np.linspace(1, len(trace.round), _CHECKPOINTS).round().astype(int))
            curves.append(trace.pseudo_regret.cumsum()[rounds - 1])
    curve = mean_interval(curves).columns("pseudo_regret") if curves else {}
    return pd.DataFrame(totals), pd.DataFrame({"round": rounds, **curve})


def with_intervals(table: pd.DataFrame, by: list[str], values: list[str]) -> pd.DataFrame:
    """For each group, its size as `seeds`, and each value's mean with its interval."""
    parts = [f"{value}_{part}" for value in values for part in Interval._fields]
    columns = [*by, "seeds", *parts]
    rows = []
    if table.empty:  # it may lack the columns too
        return pd.DataFrame(columns=columns)
    for keys, group in table.groupby(by, sort=False):
        ends = [end for value in values for end in mean_interval(group[value])]
        rows.append((*keys, len(group), *ends))
    return pd.DataFrame(rows, columns=columns)


def regret_table(totals: pd.DataFrame) -> pd.DataFrame:
    """Each policy's mean regret and pseudo-regret on each dataset, with intervals over seeds."""
    known = totals.dropna(subset="pseudo_regret")
    by = ["dataset", "policy", "horizon", "parameters"]
    table = with_intervals(known, by, ["regret", "pseudo_regret"])
    table["parameters"] = table.pop("parameters")  # which makes it the last column
    return table


def paired_table(totals: pd.DataFrame, reference: str) -> pd.DataFrame:
    """Each policy's pseudo-regret less the reference's, seed by seed."""
    known = totals.dropna(subset="pseudo_regret")
    own = known["policy"] == reference
    pairs = known[~own].merge(known[own], on=["dataset", "seed"], suffixes=("", "_reference"))
    pairs = pairs.eval("difference = pseudo_regret - pseudo_regret_reference")
    table = with_intervals(pairs, ["dataset", "policy"], ["difference"])
    table.insert(2, "reference", reference)
    better = [table["difference_low"] > 0, table["difference_high"] < 0]
    return table.assign(lower_regret=np.select(better, [reference, table["policy"]], "undecided"))


def bound_summary(runs: pd.DataFrame) -> pd.DataFrame:
    """For each dataset and horizon, the means of each policy's regret and of its own bound.

    A theorem is about single runs, so `largest_regret_over_bound` has the closest of either policy.
    """
    by = ["dataset", "horizon"]
    run = ["dataset", "horizon", "seed"]
    if runs.empty:
        return with_intervals(runs, by, _BOUND_MEANS)
    printed = runs[runs["policy"] == PRINTED].drop(columns="corrected_bound")
    corrected = runs.loc[runs["policy"] == CORRECTED, [*run, "regret", "corrected_bound"]]
    pairs = printed.merge(corrected.rename(columns={"regret": "corrected_regret"}), on=run)
    ratios = pairs["regret"] / pairs["bound"], pairs["corrected_regret"] / pairs["corrected_bound"]
    groups = pairs.assign(ratio=np.maximum(*ratios)).groupby(by, as_index=False)
    closest = groups.agg(
        largest_regret_over_bound=("ratio", "max"), simulation=("simulation", "first")
    )
    return with_intervals(pairs, by, _BOUND_MEANS).merge(closest, on=by)


def bound_landmarks(summary: pd.DataFrame) -> pd.DataFrame:
    """For each dataset, the horizons from which the policy learns and the bounds say something.

    It *learns* where its mean regret is under half of uniform play's. A landmark that no horizon
    reached is missing. The last columns say how close each mean bound ever comes to its regret.
    """
    rows = []
    for dataset, own in summary.groupby("dataset", sort=False):
        T = own["horizon"]
        learns = _holds_from(T, own["regret_mean"] < own["uniform_regret_mean"] / 2)
        below = []
        loose = []
        for prefix in ("", "corrected_"):
            bound = own[f"{prefix}bound_mean"]
            regret = own[f"{prefix}regret_mean"]
            below.append(_holds_from(T, bound < T))
            loose.append((bound / regret.clip(lower=1)).min())
        rows.append((dataset, T.max(), learns, *below, *loose))
    return pd.DataFrame(rows, columns=_LANDMARKS.split())


def _holds_from(horizons: pd.Series, holds: pd.Series) -> float:
    """The least horizon from which it holds at all the later ones too, or NaN."""
    last_failure = max(horizons[~holds], default=0)
    return float(horizons[horizons > last_failure].min())


def spectrum_table(spectra: list[Floats], gamma: float, horizon: int) -> pd.DataFrame:
    """The mean eigenvalue at each rank over runs, and their mean effective dimension."""
    length = max(map(len, spectra))
    padded = [np.pad(spectrum, (0, length - len(spectrum))) for spectrum in spectra]
    dimensions = [effective_dimension(spectrum, gamma, horizon=horizon) for spectrum in spectra]
    columns = {"rank": np.arange(1, length + 1), **mean_interval(padded).columns("eigenvalue")}
    return pd.DataFrame(columns).assign(effective_dim=np.mean(dimensions))


def replay_table(totals: pd.DataFrame) -> pd.DataFrame:
    """Each policy's mean reward a matched round. A log is too thin if all its intervals overlap."""
    rows = []
    for dataset, log in totals[totals["pseudo_regret"].isna()].groupby("dataset", sort=False):
        ends = log["reward_min"].min(), log["reward_max"].max()
        policies = list(log.groupby(["policy", "parameters"], sort=False))
        intervals = [_replay_interval(runs, *ends) for _, runs in policies]
        thin = not max(each.low for each in intervals) > min(each.high for each in intervals)
        for ((policy, parameters), runs), interval in zip(policies, intervals, strict=True):
            counts = (len(runs), runs["rounds"].mean())
            rows.append((dataset, policy, *counts, *interval, thin, parameters))
    return pd.DataFrame(rows, columns=_REPLAY_COLUMNS.split())


def _replay_interval(runs: pd.DataFrame, least: float, most: float) -> Interval:
    """Seeds only reshuffle one log, so more of them do not narrow this: it is one run's sampling
    error plus the spread between runs. The last term keeps it open when rewards are rare."""
    if least == most:  # nothing shows how large another reward might be
        return Interval(least, math.nan, math.nan)
    matched = runs["rounds"].mean()
    between = runs["reward"].var(ddof=0)
    variance = runs["reward_variance"].mean() / matched + between + ((most - least) / matched) ** 2
    mean, low, high = around(runs["reward"].mean(), math.sqrt(variance), max(matched - 1, 1))
    return Interval(mean, max(low, least), min(high, most))
