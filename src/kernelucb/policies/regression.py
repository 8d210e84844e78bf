"""Policies that estimate the mean reward by one regression, and so can also learn from a log."""

import math
from typing import Any

import numpy as np

from kernelucb import _checks
from kernelucb._arms import (
    ArmSet,
    Played,
    aligned,
    names_of,
    pool_of,
    remembered,
)
from kernelucb._types import Floats, Matrix, State
from kernelucb.kernels._base import as_kernel
from kernelucb.policies.policy import Policy
from kernelucb.ridge.base import Ridge


class RegressionPolicy(Policy):
    """All that it learns is in one regressor. A subclass sets `_ridge`, and writes `choose`."""

    _ridge: Ridge
    _solves_ahead = True

    def learn(self, context: Matrix, reward: float, played: Played) -> None:
        self._ridge.add(played, reward)

    def observe(self, contexts: Any, rewards: Any) -> None:
        """Learn from rewards that no choice of this policy led to, such as an earlier log.

        It costs O(n³ + n·m² + n²·m) for n new distinct contexts and m known ones.

        Parameters
        ----------
        contexts : ArmSet, or array of shape (n, d), dense or sparse
        rewards : array of shape (n,)

        Examples
        --------
        >>> from kernelucb import LinUCB
        >>> LinUCB().observe([[1, 0], [0, 1]], [0.2, 0.8])
        """
        self._recover()
        rewards = _checks.vector(rewards, "rewards")
        offers = self._offers
        names = pool_of(contexts).columns if isinstance(contexts, ArmSet) else names_of(contexts)
        contexts = contexts.contexts if isinstance(contexts, ArmSet) else contexts
        if not len(rewards) and not (contexts.shape[0] if hasattr(contexts, "shape") else contexts):
            return
        contexts = aligned(_checks.matrix(contexts, "contexts"), names, offers.columns, "contexts")
        offers.check_dimension(contexts.shape[1], "contexts")
        if len(rewards) != contexts.shape[0]:
            raise ValueError(f"rewards has {len(rewards)} values for {contexts.shape[0]} contexts")
        with self._undoable():
            self._journal.call(self, "_learn_many", (contexts, rewards), len(rewards))
            offers.dimension, offers.columns = contexts.shape[1], remembered(offers.columns, names)

    def predict(self, arms: Any) -> tuple[Floats, Floats]:
        """Estimate each arm's mean reward, without making a choice. It costs as much as `select`.

        Parameters
        ----------
        arms : ArmSet, or array of shape (N, d), dense or sparse

        Returns
        -------
        mean, width : arrays of shape (N,)
            μ̂ and σ̂. A GP's posterior standard deviation is √γ·σ̂.

        Examples
        --------
        >>> from kernelucb import LinUCB
        >>> policy = LinUCB(gamma=1.0)
        >>> policy.observe([[1.0]] * 3, [0.8] * 3)
        >>> policy.predict([[1.0]])
        (array([0.6]), array([0.5]))
        """
        if self._is_choosing_or_learning():
            return self._estimates(self._offers.checked(arms))
        self._recover()
        offers = self._offers
        offer = offers.checked(arms)
        with self._undoable():  # it may change the caches
            if offers.dimension:  # it learnt from arrays, in the order of the first DataFrame
                offers.columns = remembered(offers.columns, pool_of(offer).columns)
            return self._estimates(offer)

    def _learn_many(self, contexts: Matrix, rewards: Floats) -> None:
        self._ridge.add_many(contexts, rewards)

    def _estimates(self, arms: ArmSet) -> tuple[Floats, Floats]:
        return self._ridge.predict(arms)

    def _state(self) -> State:
        return self._ridge.state()

    def _restore(self, state: State) -> None:
        self._ridge.restore(state)


_ORDINARY = 2.0  # the size of a reward, up to which the default exploration stays as it is


class _Default(float):
    """A default that can be told from the same number as a user gives it."""


ONE = _Default(1.0)


class SizeAwarePolicy(RegressionPolicy):
    """Under its default exploration, it widens its bonus to cover rewards of any size.

    The prior mean is zero. So with rewards far beyond the prior's deviation, the first arm that is
    played would look better than all others for good.
    """

    def __init__(self, seed: int | None, kernel: Any, unset: str | None) -> None:
        """`unset` names the argument for the exploration, if the user left it at its default."""
        super().__init__(seed)
        self._unset = unset
        self._prior = as_kernel(kernel)
        self._largest = [0.0, 0.0]  # of the rewards beyond the ordinary, and of k(x, x) at those

    @property
    def _excess(self) -> float:
        """The largest reward in the prior's standard deviations, or 0 if all were ordinary."""
        reward, variance = self._largest
        return reward / math.sqrt(variance) if variance else 0.0

    def learn(self, context: Matrix, reward: float, played: Played) -> None:
        if abs(reward) > _ORDINARY:
            self._note_sizes(context, np.array([reward]))
        self._ridge.add(played, reward)

    def _learn_many(self, contexts: Matrix, rewards: Floats) -> None:
        self._note_sizes(contexts, rewards)
        super()._learn_many(contexts, rewards)

    def _note_sizes(self, contexts: Matrix, rewards: Floats) -> None:
        large = np.flatnonzero(abs(rewards) > _ORDINARY)
        if self._unset and len(large):
            sizes = abs(rewards).max(), self._prior._diag(contexts[large]).max()
            self._largest = np.maximum(self._largest, sizes).tolist()

    def _settings(self) -> State:
        return {name: each for name, each in super()._settings().items() if name != self._unset}

    def _state(self) -> State:
        return super()._state() | {"largest": self._largest}

    def _restore(self, state: State) -> None:
        self._largest = state.get("largest", [0.0, 0.0])
        super()._restore({key: value for key, value in state.items() if key != "largest"})
