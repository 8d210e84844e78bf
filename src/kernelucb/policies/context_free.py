"""Baselines that ignore the contexts."""

import numpy as np

from kernelucb import _checks
from kernelucb._arms import (
    ArmSet,
    Played,
    pool_of,
    rows_in_pool,
    rows_of,
)
from kernelucb._types import Floats, Ints, Matrix
from kernelucb.policies.policy import Policy
from kernelucb.ridge.base import with_room


def _rows(arms: ArmSet) -> slice | Ints:
    """An index of the arms' rows in their pool."""
    rows = rows_of(arms)
    return slice(len(arms)) if rows is None else rows


class ContextFree(Policy, saved_as="context_free"):
    """One ridge estimate an arm: sum/(n + γ) + η/√(n + γ). An arm is its row in the full set.

    Unlike UCB1 it need not try every arm, so it can learn with more arms than rounds.
    """

    learnt = ("counts", "sums")

    def __init__(self, gamma: float = 1.0, eta: float = 1.0, seed: int | None = None) -> None:
        super().__init__(seed)
        self.gamma = _checks.positive(gamma, "gamma")
        self.eta = _checks.non_negative(eta, "eta")
        self.counts: Floats = np.zeros(0)
        self.sums: Floats = np.zeros(0)

    def choose(self, arms: ArmSet) -> int:
        self._make_room(pool_of(arms).size)
        rows = _rows(arms)
        weight = self.counts[rows] + self.gamma
        return self._best(self.sums[rows] / weight + self.eta / np.sqrt(weight))

    def learn(self, context: Matrix, reward: float, played: Played) -> None:
        self._make_room(played.row + 1)
        self.counts[played.row] += 1
        self.sums[played.row] += reward

    def _make_room(self, n_arms: int) -> None:
        self.counts, self.sums = with_room(self.counts, n_arms), with_room(self.sums, n_arms)


class SharedConstant(ContextFree, saved_as="context_free"):
    """KernelUCB with the kernel (1 + [the same arm])/2, in closed form, at O(N) a round.

    An arm's mean is a constant plus a part of its own, each with prior variance ½. After n pulls
    that sum to s, its estimate is (s/2 + γ·constant)/(n/2 + γ).
    """

    def choose(self, arms: ArmSet) -> int:
        self._make_room(pool_of(arms).size)
        weight = 1 / (0.5 * self.counts + self.gamma)
        precision = 2 + self.counts @ weight  # of the constant
        constant = self.sums @ weight / precision
        rows = _rows(arms)
        weight = weight[rows]
        mean = (0.5 * self.sums[rows] + self.gamma * constant) * weight
        width = np.sqrt(weight * (0.5 + self.gamma / precision * weight))
        return self._best(mean + self.eta * width)


class StayUntilDislike(Policy, saved_as="context_free"):
    """Stay with an arm until its reward is below ½. Then take a random one with the fewest such."""

    learnt = ("dislikes", "liked")

    def __init__(self, seed: int = 0) -> None:
        super().__init__(seed)
        self.dislikes: Floats = np.zeros(0)
        self.liked = -1  # the row in the full set of the arm to stay with, if there is one

    def choose(self, arms: ArmSet) -> int:
        self.dislikes = with_room(self.dislikes, pool_of(arms).size)
        rows = rows_in_pool(arms, np.arange(len(arms)))
        (places,) = (rows == self.liked).nonzero()
        return int(places[0]) if len(places) else self._best(-self.dislikes[rows])

    def learn(self, context: Matrix, reward: float, played: Played) -> None:
        self.dislikes = with_room(self.dislikes, played.row + 1)
        self.dislikes[played.row] += reward < 0.5
        self.liked = -1 if reward < 0.5 else played.row
