"""Set a run's regret against Theorem 1's bound for the contexts that it played."""

import numpy as np

from kernelucb._arms import as_arms
from kernelucb._types import Floats, State
from kernelucb.environments.base import Episode
from kernelucb.kernels._base import Kernel
from kernelucb.kernels._dot_product import Linear
from kernelucb.simulation.runs import Experiment
from kernelucb.simulation.trace import Trace, play
from kernelucb.theory import effective_dimension, regret_bound


def bound_row(
    eigenvalues: Floats,
    *,
    horizon: int,
    n_arms: int,
    gamma: float,
    delta: float,
    theta_norm: float,
    regret: float,
    pseudo_regret: float,
) -> State:
    """One row of bound.csv. Every run, control or not, is judged here."""
    dimension = effective_dimension(eigenvalues, gamma, horizon=horizon)
    terms: State = {
        "horizon": horizon,
        "n_arms": n_arms,
        "gamma": gamma,
        "delta": delta,
        "theta_norm": theta_norm,
        "effective_dim": dimension,
    }
    bound = regret_bound(**terms)
    return terms | {
        "bound": bound,
        "regret": regret,
        "pseudo_regret": pseudo_regret,
        "vacuous": bound >= horizon,
        "violated": regret > bound,
    }


def check_run(experiment: Experiment, seed: int) -> State:
    """Play a run for the experiment's own horizon, on a dataset that meets the assumptions."""
    dataset = experiment.environment.dataset
    if dataset.theta_norm is None:
        raise ValueError(f"{experiment.dataset} has no bound: {dataset.no_bound}")
    trace, eigenvalues = run_with_spectrum(experiment, seed)
    return bound_row(
        eigenvalues,
        horizon=experiment.horizon,
        n_arms=dataset.n_arms,
        gamma=experiment.gamma,
        delta=experiment.delta,
        theta_norm=dataset.theta_norm,
        regret=float(trace.regret.sum()),
        pseudo_regret=float(trace.pseudo_regret.sum()),
    )


def run_with_spectrum(experiment: Experiment, seed: int) -> tuple[Trace, Floats]:
    episode = experiment.episode(seed)
    trace = play(experiment.policy(seed), episode)
    return trace, played_spectrum(experiment.environment.kernel, episode, trace)


def played_spectrum(kernel: Kernel, episode: Episode, trace: Trace) -> Floats:
    """The Gram matrix's eigenvalues, descending, less the zeros that repeats would add."""
    if not len(trace.round):
        return np.zeros(1)
    played = [
        as_arms(episode.arms(t - 1), None)._played(arm).context[0]
        for t, arm in zip(trace.round, trace.arm, strict=True)
    ]
    contexts, counts = np.unique(played, axis=0, return_counts=True)
    root = np.sqrt(counts)
    if kernel == Linear():
        return np.linalg.svd(root[:, None] * contexts, compute_uv=False) ** 2
    ascending: Floats = np.linalg.eigvalsh(root[:, None] * kernel(contexts) * root)
    return ascending[::-1].clip(min=0.0)
