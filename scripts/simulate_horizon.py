"""Play one policy on one dataset for one of the config's `horizons`, and keep only the totals."""

import pandas as pd

from kernelucb.study.pipeline.job import Files, run
from kernelucb.study.pipeline.run_specs import Simulate
from kernelucb.tables.writing import write_csv


def main(spec: Simulate, files: Files) -> None:
    experiment, rows = spec.experiment(files.inputs), []
    for seed in spec.seeds:
        losses = experiment.run(seed).pseudo_regret
        rows.append({"seed": seed, "horizon": len(losses), "pseudo_regret": losses.sum()})
    names = {"dataset": experiment.dataset, "policy": spec.policy}
    write_csv(pd.DataFrame(rows).assign(**names), files.outputs[0])


if __name__ == "__main__":
    run(main)
