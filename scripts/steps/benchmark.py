"""The step that measures speed."""

import pandas as pd

from kernelucb.study.pipeline.job import Files
from kernelucb.tables.writing import write_csv
from kernelucb_workflow.benchmark.learner import benchmark_learner
from kernelucb_workflow.benchmark.libraries import LIBRARIES, benchmark_libraries
from kernelucb_workflow.benchmark.policy_times import benchmark_policies
from kernelucb_workflow.benchmark.service import benchmark_service
from kernelucb_workflow.benchmark.suggesting import benchmark_suggest
from kernelucb_workflow.benchmark.timing import CASES, SUGGEST_CASES, benchmark


def time_case(files: Files, part: str, case: int, scale: float) -> None:
    """Measure one case of the benchmark."""
    if part == "case":
        rows = benchmark(CASES[case].scaled(scale))
        for row in rows:
            print(f"{row['case']}: {row['method']} took {row['seconds']:.2f} s")
    elif part == "suggest":
        rows = [benchmark_suggest(SUGGEST_CASES[case].scaled(scale))]
    elif part == "learner":
        rows = benchmark_learner(scale)
    elif part == "service":
        rows = benchmark_service(scale)
    elif part == "policies":
        rows = benchmark_policies(scale)
    else:
        rows = benchmark_libraries(scale)
        for name in sorted(LIBRARIES.keys() - {row["library"] for row in rows}):
            print(f"{name} is not installed, so it is left out; see docs/performance.md")
    write_csv(pd.DataFrame(rows), files.outputs[0])
