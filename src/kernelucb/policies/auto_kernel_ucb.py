"""KernelUCB that sets its own kernel, γ and η."""

import copy
import math

import numpy as np

from kernelucb import _checks
from kernelucb._arms import ArmSet, Played
from kernelucb._types import Floats, Matrix, State
from kernelucb.fitting.exploration import TIE
from kernelucb.fitting.fit import Recipe
from kernelucb.fitting.learner import Learner
from kernelucb.fitting.observations import Rows
from kernelucb.policies.regression import RegressionPolicy


class AutoKernelUCB(RegressionPolicy, saved_as="auto_kernel_ucb"):
    """KernelUCB with nothing to set, for arms that come as rows of numbers.

    It has `KernelBandit`'s learner, with one exact regression for all arms. It plays at random
    until two rewards differ, and then the arm with the highest upper confidence bound. Now and then
    it refits the kernel, its metric and the noise.

    Its choices do not change if the rewards are shifted or scaled up or down, or if a feature
    changes its unit. It has no regret bound. A run costs a few times as much as KernelUCB's.
    `predict` returns the posterior mean and standard deviation, in the rewards' units.

    Parameters
    ----------
    seed : int or None
        Of the first choices, and of ties. None takes one from the system.

    Examples
    --------
    >>> policy, prices = AutoKernelUCB(), np.linspace(100, 900, 81)[:, None]
    >>> for _ in range(40):
    ...     choice = policy.select(prices)
    ...     price = prices[choice.arm, 0]
    ...     policy.update(choice, reward=price * (1200 - price))
    >>> round(float(price), -2)
    600.0
    """

    # Landmarks would give up the work that an exact regressor keeps on a large pool of arms.
    _recipe = Recipe(exact_rows=math.inf, arms_are_rows=True)

    def __init__(self, seed: int | None = 0) -> None:
        super().__init__(_checks.seed(seed))
        self._restore({})

    def choose(self, arms: ArmSet) -> int:
        if self._learner.is_stale:
            self._journal.call(self, "_refresh", (arms.contexts,), rewards=0)
        scores: Floats = np.zeros(len(arms))
        if self._learner.fit:
            scores = self._learner.offer(arms, np.zeros(len(arms), int)).scores(1)
        return self._best(scores - scores.max() + 1, TIE)  # so that the tolerance is absolute

    def _refresh(self, offered: Matrix) -> None:
        self._learner.refresh(offered)

    def _estimates(self, arms: ArmSet) -> tuple[Floats, Floats]:
        """A fit that is made here is not kept, so that asking changes no later choice."""
        learner = self._learner
        if learner.is_stale:
            learner = copy.copy(learner)
            learner.refresh(arms.contexts)
        return learner.predict(arms, np.zeros(len(arms), int))

    def learn(self, context: Matrix, reward: float, played: Played) -> None:
        self._learner.learn(context, 0, reward, origin=played)

    def _learn_many(self, contexts: Matrix, rewards: Floats) -> None:
        self._learner.learn_many(Rows.single(contexts, np.zeros(len(rewards)), rewards))

    def _state(self) -> State:
        return self._learner.state()

    def _restore(self, state: State) -> None:
        self._learner = Learner(self._recipe, np.zeros((1, 0)))
        if state:
            self._learner.restore(state)
