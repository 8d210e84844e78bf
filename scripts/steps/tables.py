"""Steps that turn runs into tables."""

import json
from pathlib import Path

import pandas as pd

from kernelucb._types import State
from kernelucb.study.analysis import summaries
from kernelucb.study.analysis.comparisons import (
    RUN_COLUMNS,
    horizon_table,
    mistakes_table,
    ranking_table,
    relative_times,
    sweep_table,
    with_values,
)
from kernelucb.study.analysis.readable import REGRETS, REWARDS, Pivot, labels_in
from kernelucb.study.analysis.result_files import read_table, read_tables, read_traces
from kernelucb.study.analysis.table_files import write_table
from kernelucb.study.labelled_tables import LABELS, PEOPLE_LABELS
from kernelucb.study.pipeline.job import Files
from kernelucb.study.settings import Checked
from kernelucb.tables.writing import write_csv
from kernelucb_workflow import people

# These columns are there whatever was tuned.
TUNED, EFFORT = ["dataset", "policy", "gamma", "eta"], ["runs", "on_grid_edge"]
ACROSS = {
    "regret": REGRETS,
    "replay": REWARDS,
    "paired": Pivot("difference", "Pseudo-regret less the first policy's, paired by seed", None),
}
PRINTED = {"ranking": "^(group|policy|relative_regret_.*|worst_relative_regret)$"}
COLUMNS = """dataset policy horizon n_arms gamma delta theta_norm effective_dim bound regret
    pseudo_regret vacuous violated seed simulation contexts information_gain norm_bound
    corrected_bound corrected_violated claim"""
MISTAKES = Pivot("mistakes", "Mean mistakes", by=("table",))
BY_TASK = Pivot("regret", "Mean regret", by=("task",))
SLOPES = Pivot("slope", "The exponent p of a fit of pseudo-regret to c*T^p", decimals=2)
HORIZONS = Pivot("pseudo_regret", "Mean pseudo-regret at each horizon", by=("dataset", "horizon"))


class Look(Checked):
    """What the tables of the comparison need to know of the config."""

    labels: dict[str, str]  # of the policies; the others are paired with the first
    groups: dict[str, str]  # for each dataset that counts in a ranking, that ranking's name
    swept: dict[str, State]  # for each variant of a sweep, its values
    titles: dict[str, str]  # of the datasets that have their own
    width: float  # in points, for LaTeX

    def write(self, table: pd.DataFrame, paths: list[Path], pivot: Pivot | None) -> None:
        write_table(table, paths, self.labels, pivot, self.width, titles=self.titles)


def summarise_dataset(files: Files, dataset: str, horizon: int, policies: dict[str, str]) -> None:
    """Reduce one dataset's traces to totals by seed and to regret curves."""
    all_totals = []
    all_curves = []
    for policy, parameters in policies.items():
        runs = [path for path in files.inputs if path.parent.name == policy]
        totals, curves = summaries.summarise(trace for path in runs for trace in read_traces(path))
        names = {"dataset": dataset, "policy": policy}
        all_totals.append(totals.assign(**names, horizon=horizon, parameters=parameters))
        all_curves.append(curves.assign(**names))
    write_csv(pd.concat(all_totals), files.outputs_named("totals.csv")[0])
    write_csv(pd.concat(all_curves), files.outputs_named("curves.csv")[0])


def _totals(files: Files) -> pd.DataFrame:
    """Each run's totals. There may be none, as for logs without replay."""
    totals = read_tables(files.inputs_named("totals.csv"))
    return pd.DataFrame(columns=summaries.TOTALS) if totals.empty else totals


def core_tables(files: Files, look: Look) -> None:
    """The tables behind the figures `regret_curves` and `bound`."""
    regrets = summaries.regret_table(_totals(files))
    look.write(regrets, files.outputs_named("regret_curves.*"), REGRETS)
    summary = summaries.bound_summary(read_tables(files.inputs_named("bound/*.csv")))
    printed = "^(dataset|horizon|bound_.*|regret_.*)$"
    write_table(summary, files.outputs_named("bound_summary.*"), printed=printed)
    write_table(summaries.bound_landmarks(summary), files.outputs_named("bound_landmarks.*"))


def comparison(files: Files, look: Look) -> None:
    """The summary tables of the comparison."""
    totals = _totals(files)
    tuned = [json.loads(path.read_bytes()) for path in files.inputs_named("*.json")]
    swept = read_tables(files.inputs_named("sensitivity/seeds_*.csv"))
    columns = dict.fromkeys(
        [*TUNED, *(k for row in tuned for k in row if k not in EFFORT), *EFFORT]
    )
    reference = next(iter(look.labels))
    tuned_table = pd.DataFrame(tuned, columns=list(columns))
    ranking = ranking_table(totals, look.groups, reference)
    ranking["tuning_runs"] = ranking["policy"].map(tuned_table.groupby("policy")["runs"].max())
    times = relative_times(read_tables(files.inputs_named("*.log")), look.groups, reference)
    tables = {
        "ranking": ranking.assign(reference=reference),
        "cost": times.assign(reference=reference),
        "regret": summaries.regret_table(totals),
        "offline": read_tables(files.inputs_named("offline.csv")),
        "replay": summaries.replay_table(totals),
        "paired": summaries.paired_table(totals, reference),
        "tuned": tuned_table,
        "datasets": read_tables(files.inputs_named("dataset.csv")),
        "sensitivity": summaries.with_intervals(
            swept, ["dataset", "gamma", "eta"], ["pseudo_regret"]
        ),
    }
    for name, table in tables.items():
        shown = with_values(table, look.swept) if name in (*ACROSS, "ranking", "cost") else table
        paths = files.outputs_named(f"{name}.*")
        labels = labels_in(name, look.labels)
        write_table(
            shown, paths, labels, ACROSS.get(name), look.width, PRINTED.get(name), look.titles
        )


def bound_table(files: Files) -> None:
    """Gather every run that was set against a bound."""
    claims = files.inputs_named("evidence.csv")
    # A search's own runs have no dataset. They stay in the evidence, and its fresh runs come here.
    long = [
        read_table(path).dropna(subset="dataset").assign(claim=path.parent.name) for path in claims
    ]
    on_datasets = read_tables(path for path in files.inputs if path not in claims)
    runs = pd.concat([on_datasets, *long], ignore_index=True).reindex(columns=COLUMNS.split())
    write_table(runs, files.outputs)


def contest_table(files: Files) -> None:
    """Gather the runs on labelled tables, and sum them up."""
    runs = read_tables(files.inputs)
    write_table(runs[RUN_COLUMNS], files.outputs[:1])
    write_table(mistakes_table(runs), files.outputs[1:], LABELS, MISTAKES)


def people_table(files: Files) -> None:
    """Gather the runs on people's feedback, and sum them up."""
    runs = read_tables(files.inputs)
    write_table(runs[people.COLUMNS], files.outputs[:1])
    write_table(people.summary(runs), files.outputs[1:], PEOPLE_LABELS, BY_TASK)


def sweep(files: Files, look: Look) -> None:
    """The table of one sweep over a policy's parameters."""
    table = sweep_table(read_tables(files.inputs), look.swept)
    kinds = [each for each in (REGRETS, REWARDS) if f"{each.value}_mean" in table]
    pivot = kinds[0] if len(kinds) == 1 else None  # logs beside other datasets need both
    look.write(table, files.outputs, pivot)


def dataset_sweep(files: Files, look: Look) -> None:
    """The table of one sweep over a dataset's settings."""
    table = summaries.regret_table(read_tables(files.inputs))
    swept = with_values(table[["dataset", "policy"]], look.swept, "dataset")
    look.write(swept.join(table.filter(regex="^(seeds$|pseudo_regret_)")), files.outputs, REGRETS)


def horizons(files: Files, look: Look) -> None:
    """The tables of regret against the horizon, and of its slopes."""
    table = with_values(horizon_table(read_tables(files.inputs)), look.swept)
    by_horizon = table.filter(regex="^(horizon$|pseudo_regret_|growth_)").columns
    slopes = table.drop(columns=by_horizon).drop_duplicates(["dataset", "policy"])
    look.write(table, files.outputs_named("horizons.*"), HORIZONS)
    look.write(slopes, files.outputs_named("slopes.*"), SLOPES)


def gather(files: Files) -> None:
    """Gather the benchmark's cases."""
    write_table(read_tables(files.inputs), files.outputs)
