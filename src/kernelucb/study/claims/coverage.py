"""How often a confidence rule's intervals miss the true mean, and how wide they are."""

from typing import Any, NamedTuple

import numpy as np

from kernelucb._arms import ArmSet
from kernelucb._types import Floats
from kernelucb.kernels import Kernel
from kernelucb.policies.dmm_ucb import DMMUCB
from kernelucb.policies.kernel_ucb import KernelUCB
from kernelucb.study.environments.base import Episode
from kernelucb.study.policies._declaration import policy_kind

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
        kind, given = policy_kind(rule), self._asdict() | {"seed": None}
        return kind.build(given, {name: given[name] for name in kind.parameters.model_fields})


def follow(policy: Any, episode: Episode, pulls: Any = None) -> tuple[float, Floats]:
    """Play fixed arms, by the policy's own choices or as `pulls` says.

    Return the largest error over all rounds and arms, as a share of the interval's half-width, and
    the arms' mean half-width after each round.
    """
    assert episode.means is not None
    arms, worst, half_widths = episode.arms(0), 0.0, np.empty(episode.rounds)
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
