"""Play one policy on one dataset for a batch of seeds."""

import time
from collections.abc import Iterator

import pandas as pd

from kernelucb.study.pipeline.job import Files, run
from kernelucb.study.pipeline.run_specs import Simulate
from kernelucb.study.simulation.trace import Trace, play
from kernelucb.study.simulation.trace_files import write_traces
from kernelucb.tables.writing import write_csv


def main(spec: Simulate, files: Files) -> None:
    experiment, seconds = spec.experiment(files.inputs), list[float]()

    def timed() -> Iterator[tuple[int, Trace]]:
        for seed in spec.seeds:
            episode, started = experiment.episode(seed), time.process_time()
            trace = play(experiment.policy(seed), episode)
            seconds.append(time.process_time() - started)
            yield seed, trace

    write_traces(files.outputs[0], timed())
    names = {"dataset": experiment.dataset, "policy": spec.policy}
    write_csv(pd.DataFrame(names | {"seed": spec.seeds, "cpu_seconds": seconds}), files.outputs[1])


if __name__ == "__main__":
    run(main)
