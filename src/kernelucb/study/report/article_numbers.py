"""The numbers in the article's sentences on the comparison and on the feeds."""

import pandas as pd

from kernelucb._types import State
from kernelucb.study.analysis.labels import split_label
from kernelucb.study.analysis.notation import interval, number
from kernelucb.study.analysis.ranking import STUDY
from kernelucb.study.report.run_files import RunFiles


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
