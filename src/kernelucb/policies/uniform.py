"""A baseline that learns nothing."""

import math

from kernelucb import _checks
from kernelucb._arms import ArmSet
from kernelucb._types import Matrix
from kernelucb.policies.policy import Policy


class Uniform(Policy, saved_as="uniform"):
    """Play each arm on offer with equal probability."""

    learnt = ()

    def __init__(self, seed: int = 0) -> None:
        super().__init__(_checks.whole(seed, "seed", 0, math.inf))

    def choose(self, arms: ArmSet) -> int:
        return int(self.rng.integers(len(arms)))

    def learn(self, context: Matrix, reward: float) -> None:
        pass
