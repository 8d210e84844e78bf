"""The tables behind the figures `regret_curves` and `bound`."""

import pandas as pd

from kernelucb.study.analysis import summaries
from kernelucb.study.analysis.across import REGRETS
from kernelucb.study.analysis.csv_files import read_tables
from kernelucb.study.analysis.table_files import write_table
from kernelucb.study.pipeline.job import Files, run
from kernelucb.study.pipeline.specs import Tables


def main(spec: Tables, files: Files) -> None:
    totals = read_tables(files.inputs_named("totals.csv"))
    if totals.empty:
        totals = pd.DataFrame(columns=summaries.TOTALS)
    regrets = summaries.regret_table(totals)
    write_table(regrets, files.outputs_named("regret_curves.*"), spec.labels, REGRETS, spec.width)
    summary = summaries.bound_summary(read_tables(files.inputs_named("bound/*.csv")))
    printed = "^(dataset|horizon|bound_.*|regret_.*)$"
    write_table(summary, files.outputs_named("bound_summary.*"), printed=printed)
    write_table(summaries.bound_landmarks(summary), files.outputs_named("bound_landmarks.*"))


if __name__ == "__main__":
    run(main)
