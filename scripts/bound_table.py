"""Gather every run that was set against a bound."""

import pandas as pd

from kernelucb.study.analysis.csv_files import read_table, read_tables
from kernelucb.study.analysis.table_files import write_table
from kernelucb.study.pipeline.job import Files, run
from kernelucb.study.pipeline.specs import Spec

COLUMNS = """dataset policy horizon n_arms gamma delta theta_norm effective_dim bound regret
    pseudo_regret vacuous violated seed simulation contexts information_gain norm_bound
    corrected_bound corrected_violated claim"""


def main(spec: Spec, files: Files) -> None:
    claims = files.inputs_named("evidence.csv")
    # A search's own runs have no dataset. They stay in the evidence, and its fresh runs come here.
    long = [
        read_table(path).dropna(subset="dataset").assign(claim=path.parent.name) for path in claims
    ]
    on_datasets = read_tables(path for path in files.inputs if path not in claims)
    runs = pd.concat([on_datasets, *long], ignore_index=True).reindex(columns=COLUMNS.split())
    write_table(runs, files.outputs)


if __name__ == "__main__":
    run(main)
