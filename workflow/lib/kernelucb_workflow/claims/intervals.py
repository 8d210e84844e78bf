"""Tests of confidence intervals: under normal noise, and in SupKernelUCB's levels."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from kernelucb._arms import ArmSet
from kernelucb._types import Floats
from kernelucb.kernels import Kernel, Linear
from kernelucb.policies.dmm_ucb import DMMUCB
from kernelucb.policies.kernel_ucb import KernelUCB
from kernelucb.policies.policy import Policy
from kernelucb.study.game import Episode, Trace, play
from kernelucb.study.policies import policy_kind


def kernel_sum(
    rng: np.random.Generator, kernel: Kernel, centres: Floats, norm: float
) -> Callable[[Floats], Floats]:
    """A mean reward Σ αⱼ·k(x, zⱼ), with standard normal weights scaled to this RKHS norm."""
    weights = rng.standard_normal(len(centres))
    weights *= norm / np.sqrt(weights @ kernel(centres) @ weights)
    return lambda contexts: np.asarray(kernel(contexts, centres) @ weights)


def fixed_arms(contexts: Floats, means: Floats, noise: Floats) -> Episode:
    """One round for each value of the noise, which all arms share."""
    every_round = np.broadcast_to(means, (len(noise), len(means)))
    return Episode.of(contexts, every_round, every_round + noise[:, None])


def fresh_arms(offers: Floats, mean_reward: Callable[[Floats], Floats], noise: Floats) -> Episode:
    """`offers` is rounds × arms × features."""
    means = mean_reward(offers.reshape(-1, offers.shape[2])).reshape(offers.shape[:2])
    return Episode(
        len(noise), offers.__getitem__, lambda t, a: float(means[t, a] + noise[t]), means
    )


RULES = ("igp", "oful", "amm", "dmm")
TOO_NARROW = "two_deviations"  # the control: μ̂ ± 2R·σ̂, the usual interval for one planned estimate


class Assumptions(NamedTuple):
    """What a rule is told. All of it is true of the problem."""

    kernel: Kernel
    horizon: int
    delta: float
    gamma: float
    norm_bound: float
    noise: float

    def policy(self, rule: str) -> Any:
        """The policy that plays this rule's upper bound. IGP-UCB has a γ of its own."""
        if rule == TOO_NARROW:
            return KernelUCB(self.kernel, self.gamma, 2 * self.noise)
        kind = policy_kind(rule)
        given = self._asdict() | {"seed": None}
        return kind.build(given, {name: given[name] for name in kind.parameters.model_fields})


def follow(policy: Any, episode: Episode, pulls: Any = None) -> tuple[float, Floats]:
    """Play fixed arms, by the policy's own choices or as `pulls` says.

    Return the largest error over all rounds and arms, as a share of the interval's half-width, and
    the arms' mean half-width after each round.
    """
    assert episode.means is not None
    arms = episode.arms(0)
    worst = 0.0
    half_widths = np.empty(episode.rounds)
    for t in range(episode.rounds):
        choice = policy.select(arms if pulls is None else arms.subset([pulls[t]]))
        policy.update(choice, episode.reward(t, choice.arm if pulls is None else pulls[t]))
        low, high = _intervals(policy, arms)
        half = np.maximum((high - low) / 2, 1e-300)  # an empty interval misses
        worst = max(worst, float((abs((high + low) / 2 - episode.means[t]) / half).max()))
        half_widths[t] = half.mean()
    return worst, half_widths


def _intervals(policy: Any, arms: ArmSet) -> tuple[Floats, Floats]:
    if isinstance(policy, DMMUCB):
        return policy.intervals(arms)
    mean, width = policy.predict(arms)
    margin = policy._exploration() * width
    return mean - margin, mean + margin


def is_misfiled(policy: Policy, trace: Trace) -> bool:
    """Whether some level's regressor holds more or fewer rounds than the policy assigned to it."""
    parts = ((level, level["waiting"] or {}) for level in policy._state()["levels"])
    stored = [round(sum(np.sum(part.get("counts", 0)) for part in pair)) for pair in parts]
    return not np.array_equal(stored, np.bincount(trace.level, minlength=len(stored) + 1)[1:])


def depends_on_own_rewards(
    make: Callable[[], Policy], episode: Episode, trace: Trace, level: int
) -> bool:
    """Replay with this level's rewards flipped, and see whether its rounds or arms change."""
    own = trace.level == level

    def flipped(t: int, arm: int) -> float:
        reward = episode.reward(t, arm) or 0.0
        return 1 - reward if own[t] else reward

    again = play(make(), replace(episode, reward=flipped))
    same_rounds = np.array_equal(again.level == level, own)
    return not (same_rounds and np.array_equal(again.arm[own], trace.arm[own]))


def fair_coins(rng: np.random.Generator, n_arms: int, horizon: int) -> Episode:
    """Orthogonal arms for the linear kernel, each of which pays 0 or 1 with mean ½."""
    return fixed_arms(np.eye(n_arms), np.full(n_arms, 0.5), rng.integers(2, size=horizon) - 0.5)


def noise_in_widths(trace: Trace, level: int, gamma: float) -> float:
    """At the average of the coins that this level holds: the noise in μ̂, divided by σ̂."""
    rows = trace.level == level
    coins, pulled = np.unique(trace.arm[rows], return_inverse=True)
    estimator = KernelUCB(Linear(), gamma)
    estimator.observe(np.eye(len(coins))[pulled], trace.reward[rows] - 0.5)
    (noise,), (width,) = estimator.predict(np.full((1, len(coins)), 1 / len(coins)))
    return float(noise / width)
