"""Gather every run that was set against Theorem 1, and summarise those played round by round."""

from kernelucb.analysis.csv_files import read_tables
from kernelucb.analysis.summaries import with_intervals
from kernelucb.analysis.table_files import write_table
from kernelucb.study.job import Job, run

COLUMNS = """dataset policy horizon n_arms gamma delta theta_norm effective_dim bound regret
    pseudo_regret vacuous violated seed simulation"""


def main(job: Job) -> None:
    runs = read_tables(job.inputs).reindex(columns=COLUMNS.split())
    write_table(runs, job.outputs_named("bound.csv"))
    played = runs[runs["simulation"] == "rounds"]
    summary = with_intervals(played, ["dataset", "horizon"], ["effective_dim", "bound", "regret"])
    write_table(summary, job.outputs_named("bound_summary.*"))


if __name__ == "__main__":
    run(main)
