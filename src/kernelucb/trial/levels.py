"""Probes of the independence that SupKernelUCB's levels are meant to give."""

from collections.abc import Callable

import numpy as np

from kernelucb._types import Ints
from kernelucb.environments.base import Episode
from kernelucb.kernels._base import Kernel
from kernelucb.policies.base import Policy
from kernelucb.policies.kernel_ucb import KernelUCB
from kernelucb.simulation.trace import Trace


def stored_counts(policy: Policy) -> Ints:
    """How many observations each level's regressor really holds."""
    return np.array([round(level["counts"].sum()) for level in policy._state()["levels"]])


def depends_on_own_rewards(
    make: Callable[[], Policy], episode: Episode, trace: Trace, level: int
) -> bool:
    """Replay with this level's rewards flipped, and see whether its rounds or arms change."""
    policy, samples = make(), []
    for t in range(episode.rounds):
        choice = policy.select(episode.arms(t))
        reward, own = episode.reward(t, choice.arm) or 0.0, (choice.level or 0) == level
        policy.update(choice, 1 - reward if own else reward)
        if own:
            samples.append((t + 1, choice.arm))
    rows = trace.level == level
    return samples != list(zip(trace.round[rows], trace.arm[rows], strict=True))


def errors_in_widths(
    kernel: Kernel, gamma: float, episode: Episode, trace: Trace, level: int
) -> tuple[float, float]:
    """For the estimator on this level's samples of fixed arms, in units of σ̂: the largest
    |μ̂ − f| of any arm, and the part of arm 0's error that is due to the rewards' noise."""
    assert episode.means is not None
    arms, means, rows = episode.arms(0), episode.means[0], trace.level == level
    played = trace.arm[rows]
    fitted, noise = KernelUCB(kernel, gamma), KernelUCB(kernel, gamma)
    fitted.observe(arms.contexts[played], trace.reward[rows])
    noise.observe(arms.contexts[played], trace.reward[rows] - means[played])
    mean, width = fitted.predict(arms)
    return float((abs(mean - means) / width).max()), float(noise.predict(arms)[0][0] / width[0])
