"""SupKernelUCB on a dataset, set against the printed and the corrected bound."""

from typing import Any

import numpy as np

from kernelucb._arms import as_arms, as_played
from kernelucb._types import Floats, State
from kernelucb.kernels import Kernel, Linear
from kernelucb.study.game import Episode, Trace, play, stream
from kernelucb.study.simulation.instances import instance_of
from kernelucb.study.simulation.long_runs import CORRECTED, bound_row, long_run, spectrum
from kernelucb.study.simulation.runs import Experiment

GAMMA = 1.0  # of all the runs on datasets


def check_run(experiment: Experiment, policy: str, seed: int, in_bursts: bool = False) -> State:
    """One row of bound.csv: a run of the printed or the corrected policy, for its own horizon.

    The corrected policy is told the dataset's true norm. Only fixed arms can be played `in_bursts`.
    """
    dataset = experiment.instance(seed).dataset
    if dataset.theta_norm is None:
        raise ValueError(f"{experiment.dataset} has no bound: {dataset.no_bound}")
    run = _in_bursts if in_bursts else _round_by_round
    names = {"dataset": experiment.dataset, "policy": policy, "seed": seed}
    return names | run(experiment, policy, seed, dataset.theta_norm)


def _round_by_round(experiment: Experiment, policy: str, seed: int, norm: float) -> State:
    if policy == CORRECTED:
        experiment = experiment.with_parameters({"norm_bound": norm})
    dataset = experiment.instance(seed).dataset
    means = experiment.episode(seed).means
    assert means is not None
    trace, eigenvalues = run_with_spectrum(experiment, seed)
    setting = {
        "horizon": experiment.horizon,
        "n_arms": dataset.n_arms,
        "gamma": GAMMA,
        "delta": experiment.delta,
    }
    row = bound_row(eigenvalues, setting, norm, norm, trace.regret.sum(), trace.pseudo_regret.sum())
    return row | {
        "contexts": "fixed" if "contexts" in dataset.data else "changing",
        "simulation": "rounds",
        "uniform_regret": (means.max(axis=1) - means.mean(axis=1)).sum(),
    }


def _in_bursts(experiment: Experiment, policy: str, seed: int, norm: float) -> State:
    environment = experiment.instance(seed)
    horizon = experiment.horizon
    contexts = environment.dataset.data["contexts"]
    means = environment.dataset.data["means"]
    instance = instance_of(environment.kernel, contexts, means)
    rng = stream("bursts", experiment.dataset, seed, horizon)
    # The instance has the least norm that gives these means, and the dataset's may be larger.
    margin = max(1.0, norm / instance.norm)
    run = long_run(instance, policy, horizon, rng, GAMMA, experiment.delta, norm_margin=margin)
    return run.row | {"uniform_regret": horizon * (means.max() - means.mean())}


def run_with_spectrum(experiment: Experiment, seed: int) -> tuple[Trace, Floats]:
    """Play one run, and return it with the eigenvalues of its played contexts."""
    episode = experiment.episode(seed)
    trace = play(experiment.policy(seed), episode)
    return trace, played_spectrum(experiment.instance(seed).kernel, episode, trace)


def played_spectrum(kernel: Kernel, episode: Episode, trace: Trace) -> Floats:
    """The Gram matrix's eigenvalues, descending, less the zeros that repeats would add."""
    if not len(trace.round):
        return np.zeros(1)
    played: Any
    if episode.offers is not None:
        played = episode.offers[trace.round - 1, trace.arm]
    else:
        arms = (as_arms(episode.arms(t - 1), None) for t in trace.round)
        played = [
            as_played(each, arm).context[0] for each, arm in zip(arms, trace.arm, strict=True)
        ]
    contexts, counts = np.unique(played, axis=0, return_counts=True)
    if kernel == Linear():
        return spectrum(contexts, counts)
    root = np.sqrt(counts)
    ascending: Floats = np.linalg.eigvalsh(root[:, None] * kernel(contexts) * root)
    return ascending[::-1].clip(min=0.0)
