"""KernelUCB with given settings, at the learner's bounded cost: exact at first, then landmarks."""

from typing import Any

import numpy as np

from kernelucb import _checks
from kernelucb._arms import ArmSet, Played
from kernelucb._types import Floats, Ints, Matrix, State
from kernelucb.fitting.actions import PerActionLearner
from kernelucb.fitting.fit import FixedSettings, for_tables
from kernelucb.fitting.learner import JointLearner
from kernelucb.kernels._base import as_kernel
from kernelucb.policies.policy import Policy
from kernelucb.ridge.actions import split_by_action


class BoundedUCB(Policy, saved_as="bounded_ucb"):
    """This is what `compare --approximate` plays, and its learner is what `--save` deploys.

    If the kernel has a `Delta` factor, each action has a regression of its own. That factor's
    columns must then hold the actions' numbers or indicators, and a round's arms differ only there.
    """

    _solves_ahead = True

    def __init__(
        self,
        kernel: Any,
        n_arms: int,
        seed: int | None = None,
        gamma: float = 1.0,
        eta: float = 1.0,
        exact_rows: int | None = None,
    ) -> None:
        super().__init__(seed)
        self.kernel, self.n_arms, self.exact_rows = kernel, n_arms, exact_rows
        self.gamma, self.eta = _checks.positive(gamma, "gamma"), _checks.non_negative(eta, "eta")
        parts = split_by_action(as_kernel(kernel))
        self._action = parts[0] if parts else None
        rest = parts[1] if parts else as_kernel(kernel)
        recipe = for_tables(
            n_arms if self._action else 1, FixedSettings(rest, self.gamma, self.eta)
        )
        self._recipe = recipe._replace(exact_rows=exact_rows or recipe.exact_rows)
        self._restore({})

    def observe(self, contexts: Matrix, rewards: Floats) -> None:
        """Learn from one reward a row."""
        self._recover()
        with self._undoable():
            self._journal.call(self, "_learn_many", (contexts, rewards), len(rewards))

    def expansion(self) -> tuple[Matrix, Floats]:
        """The contexts zᵢ and the weights αᵢ with which a mean is Σ αᵢ·k(zᵢ, x)."""
        self._recover()
        return self._learner.expansion()

    def choose(self, arms: ArmSet) -> int:
        if self._learner.fit is None:
            self._journal.call(self, "_learn_many", (arms.contexts[:0], np.empty(0)), 0)
        if isinstance(self._learner, JointLearner):
            return self._best(self._learner.scores_of(arms, 1))
        contexts = arms.contexts
        return self._best(self._learner.scores(contexts[:1], self._groups(contexts), 1))

    def learn(self, context: Matrix, reward: float, played: Played) -> None:
        self._learner.add(played, int(self._groups(context)[0]), reward)
        self._refresh()

    def _learn_many(self, contexts: Matrix, rewards: Floats) -> None:
        self._learner.add_many(contexts, self._groups(contexts), rewards)
        self._refresh()

    def _refresh(self) -> None:
        if self._learner.is_stale:
            self._learner.refresh()

    def _groups(self, contexts: Matrix) -> Ints:
        if self._action is None:
            return np.zeros(contexts.shape[0], int)
        actions = self._action._cut(contexts)
        if actions.shape[1] > 1:
            return np.asarray(actions.argmax(axis=1), int).ravel()
        return np.asarray(actions[:, 0], int)

    def _state(self) -> State:
        return self._learner.state()

    def _restore(self, state: State) -> None:
        kind = PerActionLearner if self._action else JointLearner
        self._learner: PerActionLearner | JointLearner = kind(self._recipe)
        if state:
            self._learner.restore(state)
