"""Steps that play runs."""

import json
import time
from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import pandas as pd

from kernelucb._files import write_text
from kernelucb.study.analysis.result_files import write_traces
from kernelucb.study.analysis.summaries import spectrum_table
from kernelucb.study.game import Trace, play
from kernelucb.study.pipeline.job import Files
from kernelucb.study.pipeline.run_specs import Bound, Runs, Simulate, Sweep, Tune
from kernelucb.study.simulation.bound_check import GAMMA, check_run, run_with_spectrum
from kernelucb.study.simulation.long_runs import CORRECTED, PRINTED
from kernelucb.study.simulation.tuning import grid_points, losses, tune
from kernelucb.tables.writing import write_csv
from kernelucb_workflow import people
from kernelucb_workflow.contest import table_runs


def tune_policy(files: Files, runs: Tune) -> None:
    """Pick one policy's parameters on one dataset."""
    experiment = runs.setting.experiment(files.inputs)
    best = tune(experiment, runs.grid, runs.halving_seeds, runs.screening_runs)
    names = {"dataset": runs.setting.dataset, "policy": runs.policy}
    pinned = {name: runs.setting.parameters[name] for name in runs.pinned}
    write_text(files.outputs[0], json.dumps(names | pinned | best) + "\n")


def simulate(files: Files, runs: Simulate) -> None:
    """Play one policy on one dataset for a batch of seeds."""
    experiment = runs.experiment(files.inputs)
    seconds: list[float] = []

    def timed() -> Iterator[tuple[int, Trace]]:
        for seed in runs.seeds:
            episode = experiment.episode(seed)
            started = time.process_time()
            trace = play(experiment.policy(seed), episode)
            seconds.append(time.process_time() - started)
            yield seed, trace

    write_traces(files.outputs[0], timed())
    names = {"dataset": experiment.dataset, "policy": runs.policy}
    write_csv(pd.DataFrame(names | {"seed": runs.seeds, "cpu_seconds": seconds}), files.outputs[1])


def simulate_horizon(files: Files, runs: Simulate) -> None:
    """Play a policy on a dataset for one of the config's `horizons`, and keep only the totals."""
    experiment = runs.experiment(files.inputs)
    rows = []
    for seed in runs.seeds:
        lost = experiment.run(seed).pseudo_regret
        rows.append({"seed": seed, "horizon": len(lost), "pseudo_regret": lost.sum()})
    names = {"dataset": experiment.dataset, "policy": runs.policy}
    write_csv(pd.DataFrame(rows).assign(**names), files.outputs[0])


def bound(files: Files, runs: Bound) -> None:
    """Set SupKernelUCB's regret against Theorem 1, with a run of its own for each horizon."""
    experiment = runs.setting.experiment(files.inputs)
    rows = []
    for seed in runs.seeds:
        long_horizons = runs.long_horizons if seed < runs.long_seeds else []
        for horizon, policy in product(runs.horizons + long_horizons, (PRINTED, CORRECTED)):
            in_bursts = runs.in_bursts and horizon in long_horizons
            rows.append(check_run(replace(experiment, horizon=horizon), policy, seed, in_bursts))
    write_csv(pd.DataFrame(rows), files.outputs[0])


def sensitivity(files: Files, runs: Sweep) -> None:
    """Play KernelUCB over a grid of γ and η."""
    experiment = runs.setting.experiment(files.inputs)
    points = grid_points(runs.grid)
    rows = [
        point | {"seed": seed, "pseudo_regret": loss, "dataset": experiment.dataset}
        for seed in runs.seeds
        for point, loss in zip(points, losses(experiment, points, seed), strict=True)
    ]
    write_csv(pd.DataFrame(rows), files.outputs[0])


def spectrum(files: Files, runs: Runs) -> None:
    """The spectrum and effective dimension of the contexts that a policy plays."""
    experiment = runs.setting.experiment(files.inputs)
    spectra = [run_with_spectrum(experiment, seed)[1] for seed in runs.seeds]
    table = spectrum_table(spectra, GAMMA, experiment.horizon)
    write_csv(table.assign(dataset=experiment.dataset), files.outputs[0])


def play_table(
    files: Files, table: str, folder: str | None, horizon: int, noisy: bool, policy: str, seeds: int
) -> None:
    """Tune one policy on one labelled table, and play its seeds."""
    rows = table_runs(table, folder, horizon, noisy, policy, seeds)
    write_csv(pd.DataFrame(rows), files.outputs[0])


def play_task(
    files: Files, task: str, policy: str, folder: str | None, share: float, seeds: int
) -> None:
    """Tune one policy on one task with people's feedback, and play its seeds."""
    write_csv(people.runs(task, policy, folder, share, seeds), files.outputs[0])
