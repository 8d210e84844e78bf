"""KernelUCB with given settings, at the learner's bounded cost: exact at first, then landmarks."""

from typing import Any

import numpy as np

from kernelucb import _checks
from kernelucb._arms import ArmSet, Played
from kernelucb._types import Floats, Ints, Matrix, State
from kernelucb.fitting.fit import FixedSettings, for_tables
from kernelucb.fitting.learner import Learner
from kernelucb.fitting.observations import Rows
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
        self.kernel = kernel
        self.n_arms = n_arms
        self.exact_rows = exact_rows
        self.gamma = _checks.positive(gamma, "gamma")
        self.eta = _checks.non_negative(eta, "eta")
        parts = split_by_action(as_kernel(kernel))
        self._action = parts[0] if parts else None
        rest = parts[1] if parts else as_kernel(kernel)
        recipe = for_tables(
            n_arms if self._action else 1, FixedSettings(rest, self.gamma, self.eta)
        )
        self._recipe = recipe._replace(
            exact_rows=exact_rows or recipe.exact_rows, arms_are_rows=not parts
        )
        self._restore({})

    def observe(self, contexts: Matrix, rewards: Floats) -> None:
        """Learn from one reward a row."""
        self._recover()
        with self._undoable():
            self._journal.call(self, "_learn_many", (contexts, rewards), len(rewards))

    def expansion(self) -> tuple[Matrix, Floats]:
        """The contexts zᵢ and the weights αᵢ with which a mean is Σ αᵢ·k(zᵢ, x)."""
        self._recover()
        return self._learner.regression.expansion()

    def choose(self, arms: ArmSet) -> int:
        if self._learner.fit is None:
            self._journal.call(self, "_learn_many", (arms.contexts[:0], np.empty(0)), 0)
        contexts = arms.contexts
        context = contexts[:1] if self._action else arms
        return self._best(self._learner.offer(context, self._actions(contexts)).scores(1))

    def learn(self, context: Matrix, reward: float, played: Played) -> None:
        self._learner.learn(context, int(self._actions(context)[0]), reward, origin=played)
        self._learner.keep_up()

    def _learn_many(self, contexts: Matrix, rewards: Floats) -> None:
        self._learner.learn_many(Rows.single(contexts, self._actions(contexts), rewards))
        self._learner.keep_up()

    def _actions(self, contexts: Matrix) -> Ints:
        if self._action is None:
            return np.zeros(contexts.shape[0], int)
        actions = self._action._cut(contexts)
        if actions.shape[1] > 1:
            return np.asarray(actions.argmax(axis=1), int).ravel()
        return np.asarray(actions[:, 0], int)

    def _state(self) -> State:
        return self._learner.state()

    def _restore(self, state: State) -> None:
        self._learner = Learner(self._recipe, np.zeros((self.n_arms, 0)))
        if state:
            self._learner.restore(state)
