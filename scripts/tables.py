"""The summary tables of the comparison."""

import json

import pandas as pd

from kernelucb.study.analysis import summaries
from kernelucb.study.analysis.across import REGRETS, REWARDS, Across
from kernelucb.study.analysis.csv_files import read_tables
from kernelucb.study.analysis.ranking import ranking_table, relative_times
from kernelucb.study.analysis.readable import labels_in
from kernelucb.study.analysis.summaries import replay_table
from kernelucb.study.analysis.sweeps import with_values
from kernelucb.study.analysis.table_files import write_table
from kernelucb.study.pipeline.job import Files, run
from kernelucb.study.pipeline.specs import Tables

# These columns are there whatever was tuned.
TUNED, EFFORT = ["dataset", "policy", "gamma", "eta"], ["runs", "on_grid_edge"]
ACROSS = {
    "regret": REGRETS,
    "replay": REWARDS,
    "paired": Across("difference", "Pseudo-regret less the first policy's, paired by seed", None),
}
PRINTED = {"ranking": "^(group|policy|relative_regret_.*|worst_relative_regret)$"}


def main(spec: Tables, files: Files) -> None:
    totals = read_tables(files.inputs_named("totals.csv"))
    if totals.empty:  # logs without replay
        totals = pd.DataFrame(columns=summaries.TOTALS)
    tuned = [json.loads(path.read_bytes()) for path in files.inputs_named("*.json")]
    swept = read_tables(files.inputs_named("sensitivity/seeds_*.csv"))
    columns = dict.fromkeys(
        [*TUNED, *(k for row in tuned for k in row if k not in EFFORT), *EFFORT]
    )
    reference, tuned_table = next(iter(spec.labels)), pd.DataFrame(tuned, columns=list(columns))
    ranking = ranking_table(totals, spec.groups, reference)
    ranking["tuning_runs"] = ranking["policy"].map(tuned_table.groupby("policy")["runs"].max())
    times = relative_times(read_tables(files.inputs_named("*.log")), spec.groups, reference)
    tables = {
        "ranking": ranking.assign(reference=reference),
        "cost": times.assign(reference=reference),
        "regret": summaries.regret_table(totals),
        "offline": read_tables(files.inputs_named("offline.csv")),
        "replay": replay_table(totals),
        "paired": summaries.paired_table(totals, reference),
        "tuned": tuned_table,
        "datasets": read_tables(files.inputs_named("dataset.csv")),
        "sensitivity": summaries.with_intervals(
            swept, ["dataset", "gamma", "eta"], ["pseudo_regret"]
        ),
    }
    for name, table in tables.items():
        shown = with_values(table, spec.swept) if name in (*ACROSS, "ranking", "cost") else table
        paths, labels = files.outputs_named(f"{name}.*"), labels_in(name, spec.labels)
        write_table(shown, paths, labels, ACROSS.get(name), spec.width, PRINTED.get(name))


if __name__ == "__main__":
    run(main)
