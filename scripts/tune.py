"""Pick one policy's parameters on one dataset."""

import json

from kernelucb._files import write_text
from kernelucb.study.pipeline.job import Files, run
from kernelucb.study.pipeline.run_specs import Tune
from kernelucb.study.simulation.tuning import tune


def main(spec: Tune, files: Files) -> None:
    experiment = spec.setting.experiment(files.inputs)
    best = tune(experiment, spec.grid, spec.halving_seeds, spec.screening_runs)
    names = {"dataset": spec.setting.dataset, "policy": spec.policy}
    pinned = {name: spec.setting.parameters[name] for name in spec.pinned}
    write_text(files.outputs[0], json.dumps(names | pinned | best) + "\n")


if __name__ == "__main__":
    run(main)
