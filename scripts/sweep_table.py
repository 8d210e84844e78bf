"""The table of one sweep over a policy's parameters."""

from kernelucb.study.analysis.across import REGRETS, REWARDS
from kernelucb.study.analysis.csv_files import read_tables
from kernelucb.study.analysis.sweeps import sweep_table
from kernelucb.study.analysis.table_files import write_table
from kernelucb.study.pipeline.job import Files, run
from kernelucb.study.pipeline.specs import Tables


def main(spec: Tables, files: Files) -> None:
    table = sweep_table(read_tables(files.inputs), spec.swept)
    kinds = [each for each in (REGRETS, REWARDS) if f"{each.value}_mean" in table]
    across = kinds[0] if len(kinds) == 1 else None  # logs beside other datasets need both
    write_table(table, files.outputs, spec.labels, across, spec.width)


if __name__ == "__main__":
    run(main)
