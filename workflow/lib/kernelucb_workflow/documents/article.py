"""article.pdf: the text in workflow/article, typeset with a run's numbers.

The numbers and all other text from the run reach Typst as JSON, so none of it is read as markup.
"""

import json
import shutil
import tempfile
from itertools import product
from pathlib import Path

import pandas as pd
import typst

from kernelucb._types import State
from kernelucb.study.analysis.comparisons import ALL, STUDY
from kernelucb.study.analysis.readable import means_column, readable
from kernelucb.study.analysis.result_files import read_table
from kernelucb.study.analysis.statistics import Interval
from kernelucb.study.analysis.wording import dataset_title, number, rounded_to, split_label
from kernelucb.study.claims.verdicts import rows_with, rows_with_largest
from kernelucb.study.labelled_tables import LABELS
from kernelucb_workflow.claims import limits
from kernelucb_workflow.documents.findings import RunDescription, RunFiles, findings, with_interval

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
    longest = rows_with_largest(summary, "horizon")
    summary = summary[summary["dataset"].isin(longest["dataset"])]
    is_shown = summary["horizon"].isin([*_HORIZONS, *longest["horizon"]])
    titles: list[str] = []
    names: list[str] = []
    for dataset in summary["dataset"].unique():
        titles += [dataset_title(dataset)] + [""] * (len(_AGAINST) - 1)
        names += _AGAINST.values()
    columns = [_names(titles), _names(names)]
    for T, rows in summary[is_shown].groupby("horizon"):
        cells: list[str] = []
        bold = []
        for row, name in product(rows.to_dict("records"), _AGAINST):
            mean, _, high = Interval.of(row, name)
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
    table = run.tables.get("claim_regret_certificate")
    if table is None:
        return None
    useful = table[table["certificate_mean"] < table["trivial_bound_mean"]]
    last = rows_with_largest(table, "horizon").set_index(["policy", "dataset"])
    means = last.filter(like="_mean").map(lambda value: number(value, 2))
    return {
        "horizon": number(table["horizon"].max()),
        "means": {" ".join(case): row.to_dict() for case, row in means.iterrows()},
        "cases": len(last),
        "useful": len(useful.drop_duplicates(["policy", "dataset"])),
        "useful_from": number(useful["horizon"].min()),
    }


def comparison(run: RunFiles, groups: dict[str, str]) -> State:
    """On the study's datasets: each policy's ratios, and on how many the reference loses."""
    ranking = run.ranking(STUDY)
    policies = {}
    for row in ranking.to_dict("records"):
        policies[row["policy"]] = {
            "label": split_label(run.labels[row["policy"]])[0],
            "parameters": row["parameters"],
            "datasets": row["datasets"],
            "mean": number(row["relative_regret_mean"], 2),
            "over_best": with_interval(row, "relative_regret"),
            "over_reference": with_interval(row, "over_reference"),
            "worst": number(row["worst_over_reference"], 2),
            "is_level": row["over_reference_low"] <= 1 <= row["over_reference_high"],
        }
    ranked = [run.titles.get(name, name) for name, group in groups.items() if group == STUDY]
    pairs = run.tables["paired"]
    pairs = pairs[pairs["dataset"].isin(ranked)]
    lost = pairs.loc[pairs["lower_regret"] == pairs["policy"], "dataset"]
    return {"policies": policies, "reference": run.reference, "lost": lost.nunique()}


def feeds(run: RunFiles) -> State:
    """By task and by KernelUCB's rival: how the readers fall, over all repetitions."""
    table = run.tables.get("claim_newsfeeds")
    found: dict[str, State] = {}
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
        "least": rounded_to(rows["difference_mean"].min(), 0),
        "most": rounded_to(rows["difference_mean"].max(), 0),
    }


_ACROSS = 9  # datasets in one table of regrets, at most


def typeset(files: list[Path], spec: RunDescription, text: Path) -> bytes:
    """The PDF. It has no date and only Typst's own fonts, so the same run gives the same bytes."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        data = _data(RunFiles(files, spec.labels, spec.titles), spec)
        for path in [*text.iterdir(), *(p for p in files if p.suffix == ".pdf")]:
            shutil.copyfile(path, folder / path.name)
        (folder / "run.json").write_text(json.dumps(data), encoding="utf-8")
        return typst.compile(str(folder / "article.typ"), ignore_system_fonts=True)


def _data(run: RunFiles, spec: RunDescription) -> State:
    tables = run.tables
    tuned = tables["tuned"]
    datasets = tables["datasets"]
    shown = {
        "datasets": datasets[["dataset", "description", "instances"]],
        "counterexamples": _counterexamples(tables["bound"]),
        "claim_flynn_reeb": tables.get("claim_flynn_reeb", pd.DataFrame()),
    }
    return {
        "config": spec.config,
        "captions": spec.captions,
        "is_usual": spec.is_usual,
        "findings": findings(run),
        "bound_against_regret": bound_against_regret(run),
        "comparison": comparison(run, spec.groups),
        "feeds": feeds(run),
        "untuned_on_feeds": untuned_on_feeds(run),
        "horizon": f"{spec.config['horizon']:,}",
        "claims": run.claims,
        "figures": [path.stem for path in run.files if path.match("figures/*.pdf")],
        "certificate": certificate(run),
        "kinds": sorted({policy["kind"] for policy in spec.config["policies"]}),
        "real_feeds": bool(datasets["dataset"].str.startswith("newsfeeds_").any()),
        "tables": {
            name: [column._asdict() for column in readable(table)] for name, table in shown.items()
        },
        "regrets": _regrets(run),
        "contests": {
            path.stem.removesuffix("_summary"): _contest(read_table(path))
            for path in run.files
            if path.match("reference/*_summary.csv")
        },
        "tuning": {
            "winners": len(tuned),
            "on_an_edge": int(tuned["on_grid_edge"].sum()),
            "runs": sorted(set(tuned["runs"].tolist())),
            "ranges": {
                key: [number(min(values)), number(max(values)), str(len(values))]
                for key, values in spec.config["tuning"].items()
                if isinstance(values, list)
            },
        },
        "on_the_counterexample": _on_the_counterexample(tables["bound"]),
        "corrected_runs": _corrected_runs(tables["bound"]),
        "example": {key: number(value) for key, value in limits.worked_example().items()},
    }


def _counterexamples(runs: pd.DataFrame) -> pd.DataFrame:
    """At the longest horizon, each listed instance under the printed and the corrected policy."""
    runs = runs.dropna(subset="claim").query("dataset.str.startswith('counterexample')")
    rows = []
    for name, own in rows_with_largest(runs, "horizon").groupby("dataset", sort=False):
        printed = own.query("claim == 'theorem_1' and policy == 'sup_kernel_ucb'")
        corrected = own.query("claim == 'theorem_1_corrected' and policy.str.endswith('corrected')")
        row = {"Instance": dataset_title(name)}
        row |= printed.iloc[0][["horizon", "gamma", "theta_norm"]].to_dict()
        for label, each, bound in ("Printed", printed, ""), ("Corrected", corrected, "corrected_"):
            ratios = each["regret"] / each[f"{bound}bound"]
            row[f"{label}:\nregret ÷ bound"] = ratios.max()
            row[f"{label}:\nruns above it"] = f"{(ratios > 1).sum()} of {len(ratios)}"
        rows.append(row)
    return pd.DataFrame(rows)


def _on_the_counterexample(runs: pd.DataFrame) -> dict[str, str]:
    """Each policy's median regret on the proved one, at the longest horizon."""
    own = runs.query("claim == 'theorem_1' and dataset == 'counterexample_short_arm'")
    medians = rows_with_largest(own, "horizon").groupby("policy")["regret"].median()
    return {str(policy): number(regret, 2) for policy, regret in medians.items()}


def _corrected_runs(runs: pd.DataFrame) -> dict[str, str]:
    """The corrected policy's runs that could have broken its bound, as that is below T."""
    own = runs.query("policy == 'sup_kernel_ucb_corrected' and corrected_bound < horizon")
    ratios = own["regret"] / own["corrected_bound"]
    return {"count": f"{len(own):,}", "largest": number(ratios.max())}


def _regrets(run: RunFiles) -> list[State]:
    """Tables of policies by datasets: the study's, and one for each task on the real feeds."""
    rows = run.tables["regret"]
    tables = []
    tasks = rows["dataset"].str.extract(r"^(newsfeeds)_[a-z]+(|_all|_embedded)$").fillna("")
    for task, part in rows.groupby(tasks[0] + tasks[1], sort=False):
        names = list(part["dataset"].unique())
        policies = list(part["policy"].unique())
        for start in range(0, len(names), _ACROSS):
            labels = [run.labels[p].replace("theory's settings", "theory") for p in policies]
            columns = [_names(labels)]
            for name in names[start : start + _ACROSS]:
                own = rows_with(part, dataset=name).set_index("policy").reindex(policies)
                title = name.split("_")[1] if task else dataset_title(name).replace(" ", "\n")
                columns.append(_means(title, own, "pseudo_regret"))
            tables.append({"task": task, "columns": columns})
    return tables


def _contest(summary: pd.DataFrame) -> State:
    """Mistakes by policy and table, the ratios to the first policy, and where that one loses."""
    policies = list(summary["policy"].unique())
    own = summary[summary["table"] != ALL]
    columns = [_names([LABELS[p] for p in policies])]
    columns += [_means(table, rows, "mistakes") for table, rows in own.groupby("table", sort=False)]
    across = summary[summary["table"] == ALL].set_index("policy")
    ratios = {policy: f"{Interval.of(row, 'ratio'):.2f}" for policy, row in across.iterrows()}
    rivals = own[(own["policy"] != policies[0]) & (own["difference_low"] <= 0)]
    return {
        "columns": columns,
        "seeds": int(own["seeds"].max()),
        "rounds": f"{int(own['rounds'].max()):,}",
        "ratios": ratios,
        "seconds": {policy: number(each, 2) for policy, each in across["cpu_seconds_mean"].items()},
        "ranges": {
            policy: [f"{rows['ratio_mean'].min():.2f}", f"{rows['ratio_mean'].max():.2f}"]
            for policy, rows in own.groupby("policy")
        },
        "not_beaten": [
            {"table": row.table, "policy": row.policy, "wins": row.difference_high < 0}
            for row in rivals.itertuples()
        ],
    }


def _names(cells: list[str]) -> State:
    """A column that names the rows, and needs no header."""
    return {"header": "", "cells": cells, "numeric": False}


def _means(header: str, rows: pd.DataFrame, value: str) -> State:
    """A column of means with their intervals, set close to fit the page."""
    column = means_column(header, rows, value)
    return column._asdict() | {"cells": [cell.replace(" ± ", "±") for cell in column.cells]}
