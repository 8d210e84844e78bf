"""The numbers in the article's sentences and tables."""

from itertools import product

import pandas as pd

from kernelucb._types import State
from kernelucb.study.analysis.labels import split_label
from kernelucb.study.analysis.names import dataset_title
from kernelucb.study.analysis.notation import interval, number
from kernelucb.study.analysis.ranking import STUDY
from kernelucb.study.report.run_files import RunFiles

_HORIZONS = [10**power for power in (3, 5, 7, 9, 11, 15)]
_AGAINST = {
    "uniform_regret": "Uniform play",
    "regret": "SupKernelUCB",
    "bound": "Theorem 1's bound",
    "corrected_regret": "Corrected policy",
    "corrected_bound": "Corrected bound",
}


def bound_against_regret(run: RunFiles) -> list[State]:
    """The columns of a table, for the datasets that reach furthest. A bound below T is bold."""
    summary = run.tables["bound_summary"]
    if summary.empty:
        return []
    is_longest = summary["horizon"] == summary["horizon"].max()
    summary = summary[summary["dataset"].isin(summary.loc[is_longest, "dataset"])]
    titles = map(dataset_title, summary["dataset"].unique())
    datasets = [cell for title in titles for cell in [title] + [""] * (len(_AGAINST) - 1)]
    names = list(_AGAINST.values()) * summary["dataset"].nunique()
    columns: list[State] = [{"header": "", "cells": c, "numeric": False} for c in (datasets, names)]
    for T, rows in summary[summary["horizon"].isin(_HORIZONS) | is_longest].groupby("horizon"):
        cells, bold = list[str](), []
        for row, name in product(rows.to_dict("records"), _AGAINST):
            mean, high = row[f"{name}_mean"], row[f"{name}_high"]
            if name.endswith("bound") and mean < T:
                bold.append(len(cells))
            is_measured = name in ("regret", "corrected_regret") and mean > 0
            cells.append(number(mean, 2) + (f" ±{high / mean - 1:.0%}" if is_measured else ""))
        columns.append(
            {"header": f"T = {number(T)}", "cells": cells, "numeric": True, "bold": bold}
        )
    return columns


def certificate(run: RunFiles) -> State | None:
    """Each case's means at the longest horizon, and how many cases beat the trivial bound."""
    if (table := run.tables.get("claim_regret_certificate")) is None:
        return None
    useful = table[table["certificate_mean"] < table["trivial_bound_mean"]]
    last = table[table["horizon"] == table["horizon"].max()].set_index(["policy", "dataset"])
    means = last.filter(like="_mean").map(lambda value: number(value, 2))
    return {
        "horizon": number(table["horizon"].max()),
        "means": {" ".join(case): row.to_dict() for case, row in means.iterrows()},
        "cases": len(last),
        "useful": len(useful.drop_duplicates(["policy", "dataset"])),
        "useful_from": number(useful["horizon"].min()),
    }


def comparison(run: RunFiles) -> State:
    """On the study's datasets: each policy's ratios, and on how many the reference loses."""
    ranking, policies = run.ranking(STUDY), {}
    for row in ranking.to_dict("records"):
        policies[row["policy"]] = {
            "label": split_label(run.labels[row["policy"]])[0],
            "parameters": row["parameters"],
            "datasets": int(row["datasets"]),
            "mean": number(row["relative_regret_mean"], 2),
            "over_best": _ends(row, "relative_regret"),
            "over_reference": _ends(row, "over_reference"),
            "worst": number(row["worst_over_reference"], 2),
            "is_level": bool(row["over_reference_low"] <= 1 <= row["over_reference_high"]),
            "is_better": bool(row["over_reference_high"] < 1),
        }
    pairs = run.tables["paired"].query("not dataset.str.startswith('newsfeeds_')")
    lost = pairs.loc[pairs["lower_regret"] == pairs["policy"], "dataset"]
    return {"policies": policies, "reference": run.reference, "lost": lost.nunique()}


def feeds(run: RunFiles) -> State:
    """By task and by KernelUCB's rival: how the readers fall, over all repetitions."""
    table, found = run.tables.get("claim_newsfeeds"), dict[str, State]()
    if table is None or table.empty:
        return found
    table = table.assign(reader=table["dataset"].str.partition("--")[0])
    ending = table["reader"].str.extract("_(all|embedded)$")[0].fillna("few")
    for (task, rival), rows in table.groupby([ending.where(table["real"], "generated"), "policy"]):
        found.setdefault(str(task), {})[str(rival)] = _over_readers(rows)
    return found


def untuned_on_feeds(run: RunFiles) -> State | None:
    """AutoKernelUCB's regret with all the real feeds on offer, beside two tuned policies'."""
    rows = run.tables["regret"].query("dataset.str.match('newsfeeds_[a-z]+_all$')")
    means = rows.pivot(index="dataset", columns="policy", values="pseudo_regret_mean")
    if not {"auto_kernel_ucb", "kernel_ucb", "context_free"} <= set(means):
        return None
    ratios = means["auto_kernel_ucb"] / means["kernel_ucb"]
    return {
        "least": number(ratios.min(), 2),
        "most": number(ratios.max(), 2),
        "behind": int((means["auto_kernel_ucb"] > means["context_free"]).sum()),
        "readers": len(means),
    }


def _over_readers(rows: pd.DataFrame) -> State:
    """A reader is won or lost only if the intervals of all its repetitions say so."""
    readers = rows.groupby("reader")
    signs = readers["difference_mean"].agg(lambda means: means.min() < 0 < means.max())
    return {
        "readers": readers.ngroups,
        "offered": f"{rows['n_arms'].max():,}",
        "won": int((readers["difference_low"].min() > 0).sum()),
        "lost": int((readers["difference_high"].max() < 0).sum()),
        "sign_changes": int(signs.sum()),
        "least": f"{rows['difference_mean'].min():z,.0f}".replace("-", "−"),
        "most": f"{rows['difference_mean'].max():z,.0f}".replace("-", "−"),
    }


def _ends(row: State, name: str) -> str:
    return interval(*(row[f"{name}_{end}"] for end in ("mean", "low", "high")))
