"""Set SupKernelUCB's regret against Theorem 1, with a run of its own for each horizon."""

from dataclasses import replace
from itertools import product

import pandas as pd

from kernelucb.study.pipeline.job import Files, run
from kernelucb.study.pipeline.run_specs import Bound
from kernelucb.study.simulation.bound_check import check_run
from kernelucb.study.simulation.long_runs import CORRECTED, PRINTED
from kernelucb.tables.writing import write_csv


def main(spec: Bound, files: Files) -> None:
    experiment, rows = spec.setting.experiment(files.inputs), []
    for seed in spec.seeds:
        long_horizons = spec.long_horizons if seed < spec.long_seeds else []
        for horizon, policy in product(spec.horizons + long_horizons, (PRINTED, CORRECTED)):
            in_bursts = spec.in_bursts and horizon in long_horizons
            rows.append(check_run(replace(experiment, horizon=horizon), policy, seed, in_bursts))
    write_csv(pd.DataFrame(rows), files.outputs[0])


if __name__ == "__main__":
    run(main)
