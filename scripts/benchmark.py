"""Time the library against the well-known methods."""

import pandas as pd

from kernelucb.analysis.table_files import write_table
from kernelucb.baselines.benchmark import CASES, benchmark
from kernelucb.study.job import Job, run


def main(job: Job) -> None:
    rows, scale = [], job.spec["scale"]
    for row in benchmark([case.scaled(scale) for case in CASES]):
        print(f"{row['case']}: {row['method']} took {row['seconds']:.2f} s", flush=True)
        rows.append(row)
    write_table(pd.DataFrame(rows), job.outputs)


if __name__ == "__main__":
    run(main)
