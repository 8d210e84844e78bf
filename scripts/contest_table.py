"""Gather the runs on labelled tables, and sum them up."""

from kernelucb.study.analysis.across import Across
from kernelucb.study.analysis.csv_files import read_tables
from kernelucb.study.analysis.mistakes import RUN_COLUMNS, mistakes_table
from kernelucb.study.analysis.table_files import write_table
from kernelucb.study.pipeline.job import Files, run
from kernelucb.study.pipeline.specs import Spec
from kernelucb.study.real_tables.players import LABELS

MISTAKES = Across("mistakes", "Mean mistakes", by=("table",))


def main(spec: Spec, files: Files) -> None:
    runs = read_tables(files.inputs)
    write_table(runs[RUN_COLUMNS], files.outputs[:1])
    write_table(mistakes_table(runs), files.outputs[1:], LABELS, MISTAKES)


if __name__ == "__main__":
    run(main)
