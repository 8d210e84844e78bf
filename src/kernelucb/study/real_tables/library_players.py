"""The library as players: KernelBandit, and exact KernelUCB and LinUCB."""

import math
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from kernelucb._arms import ArmSet, Pool, view
from kernelucb.fitting.fit import Recipe
from kernelucb.kernels import RBF, Kernel, Linear
from kernelucb.policies.kernel_bandit import KernelBandit
from kernelucb.ridge.exact import ExactRidge
from kernelucb.study.real_tables.game import Player, Rounds

_SPAN = 250  # rounds that are announced together, which saves time and changes no choice


class KernelBanditPlayer(Player):
    """It gets the rows as they are, one call a round, and has nothing to tune."""

    recipe = Recipe()

    def __init__(self, classes: int, seed: int) -> None:
        variant = type("Variant", (KernelBandit,), {"_recipe": self.recipe})
        self.bandit: KernelBandit = variant(range(classes), seed)

    def contexts(self, rounds: Rounds) -> Sequence[Any]:
        return rounds.records

    def guess(self, context: Any) -> int:
        self._choice = self.bandit.select(context)
        return self._choice.arm

    def learn(self, context: Any, guess: int, reward: float) -> None:
        self.bandit.update(self._choice, reward)


class _RidgePlayer(Player):
    """A regressor for each class, with prior mean ½. The `bonus` is in standard deviations."""

    def __init__(self, classes: int, seed: int, kernel: Kernel, gamma: float, bonus: float) -> None:
        super().__init__(classes, seed)
        self._ridges = [ExactRidge(kernel, gamma) for _ in range(classes)]
        self._eta = bonus * math.sqrt(gamma)

    def contexts(self, rounds: Rounds) -> Sequence[ArmSet]:
        starts = range(0, len(rounds.labels), _SPAN)
        pools = [Pool(rounds.encoded[at : at + _SPAN], False, announced=True) for at in starts]
        return [view(pool, np.array([row])) for pool in pools for row in range(pool.size)]

    def guess(self, context: ArmSet) -> int:
        return self.best(np.concatenate([each.scores(context, self._eta) for each in self._ridges]))

    def learn(self, context: ArmSet, guess: int, reward: float) -> None:
        self._ridges[guess].add(context._played(0), reward - 0.5)


class KernelUCBPlayer(_RidgePlayer):
    """The RBF kernel plus a constant."""

    grid: ClassVar[dict[str, list[Any]]] = {
        "length_scale": [0.35, 0.7, 1.4],
        "gamma": [0.01, 0.2],
        "bonus": [0.25, 0.7],
    }

    def __init__(self, classes: int, seed: int, length_scale: float, **others: float) -> None:
        super().__init__(classes, seed, RBF(length_scale) + 0.3, **others)


class LinUCBPlayer(_RidgePlayer):
    """With an intercept."""

    grid: ClassVar[dict[str, list[Any]]] = {
        "gamma": [0.01, 0.1, 1.0],
        "bonus": [0.3, 0.7, 1.5, 4.0],
    }

    def __init__(self, classes: int, seed: int, **settings: float) -> None:
        super().__init__(classes, seed, Linear() + 1.0, **settings)
