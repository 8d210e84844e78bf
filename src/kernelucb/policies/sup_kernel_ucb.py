"""SupKernelUCB, the policy that Theorem 1 covers (after Auer, 2002, and Chu et al., 2011)."""

import math
from typing import Any

import numpy as np

from kernelucb import _checks
from kernelucb._arms import ArmSet, Played
from kernelucb._types import State
from kernelucb.kernels._base import as_kernel
from kernelucb.policies.base import Policy, Setup
from kernelucb.ridge.base import DEFAULT_BUDGET
from kernelucb.ridge.linear import exact_ridge
from kernelucb.theory import exploration_rate

SLACK = 1 + 1e-12  # a value on a threshold stays on it whichever way it was rounded


class SupKernelUCB(Policy):
    """Eliminate arms level by level, each level learning from samples of its own.

    `eta=None` is the theorem's √(2 ln(2TN/δ)). A level explores the `"widest"` live arm, or the
    `"first"` that is wide enough. The theorem holds for up to `horizon` rounds of `n_arms` arms.
    """

    def __init__(
        self,
        kernel: Any,
        gamma: float = 1.0,
        *,
        horizon: int,
        n_arms: int,
        delta: float = 0.05,
        eta: float | None = None,
        explore: str = "widest",
        seed: int | None = None,
        memory_budget: float = DEFAULT_BUDGET,
    ) -> None:
        super().__init__(seed)
        self.kernel = kernel
        self.gamma = _checks.positive(gamma, "gamma")
        self.horizon = _checks.whole(horizon, "horizon")
        self.n_arms = _checks.whole(n_arms, "n_arms")
        self.delta = _checks.probability(delta, "delta")
        if eta is None:
            eta = exploration_rate(horizon=horizon, n_arms=n_arms, delta=delta)
        self.eta = _checks.non_negative(eta, "eta")
        if explore not in ("widest", "first"):
            raise ValueError(f'explore must be "widest" or "first", got {explore!r}')
        self.explore = explore
        self.memory_budget = _checks.non_negative(memory_budget, "memory_budget")
        depth = math.ceil(math.log2(self.horizon) / 2) + 1  # by then 2⁻ˢ < 1/√T
        self._levels = [
            exact_ridge(as_kernel(kernel), self.gamma, self.memory_budget / depth)
            for _ in range(depth)
        ]

    def _choose(self, arms: ArmSet) -> tuple[int, int | None]:
        alive, offer = np.arange(len(arms)), arms
        for level, ridge in enumerate(self._levels, start=1):
            mean, width = ridge.predict(offer)
            bonus = self.eta * width
            widest, wide = bonus[bonus.argmax()], SLACK * 2.0**-level
            if widest <= SLACK * self.horizon**-0.5:  # all known well enough: exploit
                return alive[self._best(mean + bonus)], None
            if widest > wide:  # picked by width alone, so the level's rewards stay independent
                first = self.explore == "first"
                return alive[(bonus > wide).argmax() if first else self._best(bonus)], level
            score = mean + bonus
            kept = score >= score.max() - 2 * wide
            if not kept.all():
                alive = alive[kept]
                offer = arms._take(alive)
        raise AssertionError("the last level always exploits or explores")

    def _learn(self, played: Played, level: int | None, reward: float) -> None:
        if level is not None:
            self._levels[level - 1].add(played, reward)

    def _state(self) -> State:
        return {"levels": [ridge.state() for ridge in self._levels]}

    def _restore(self, state: State) -> None:
        for ridge, learnt in zip(self._levels, state["levels"], strict=True):
            ridge.restore(learnt)


def build(setup: Setup) -> SupKernelUCB:
    return SupKernelUCB(
        setup.kernel,
        setup.gamma,
        horizon=setup.horizon,
        n_arms=setup.n_arms,
        delta=setup.delta,
        eta=setup.eta,
        seed=setup.seed,
    )
