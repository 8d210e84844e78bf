"""Policies that estimate the mean reward by one regression, and so can also learn from a log."""

from abc import abstractmethod
from typing import Any, Generic, TypeVar

from kernelucb import _checks
from kernelucb._arms import ArmSet, Played, aligned, names_of, remembered
from kernelucb._types import Floats, Matrix, State
from kernelucb.policies.arm_policy import ArmPolicy
from kernelucb.ridge.base import Ridge

SomeRidge = TypeVar("SomeRidge", bound=Ridge)


class Estimating(ArmPolicy):
    """A subclass gives `_learn_many` and `_estimates`, and gets `observe` and `predict`."""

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
        rewards, offers = _checks.vector(rewards, "rewards"), self._offers
        names = contexts._pool.columns if isinstance(contexts, ArmSet) else names_of(contexts)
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
        self._recover()
        offers = self._offers
        offer = offers.checked(arms)
        with self._undoable():  # it may change the caches
            if offers.dimension:  # it learnt from arrays, in the order of the first DataFrame
                offers.columns = remembered(offers.columns, offer._pool.columns)
            return self._estimates(offer)

    @abstractmethod
    def _learn_many(self, contexts: Matrix, rewards: Floats) -> None:
        """Learn from one reward a row."""

    @abstractmethod
    def _estimates(self, arms: ArmSet) -> tuple[Floats, Floats]:
        """What `predict` returns."""


class Regression(Estimating, Generic[SomeRidge]):
    """All that it learns is in one regressor. A subclass gives that, and `_choose`."""

    def __init__(self, ridge: SomeRidge, seed: int | None) -> None:
        super().__init__(seed)
        self._ridge = ridge

    def _estimates(self, arms: ArmSet) -> tuple[Floats, Floats]:
        return self._ridge.predict(arms)

    def _learn(self, played: Played, level: int | None, reward: float) -> None:
        self._ridge.add(played, reward)

    def _learn_many(self, contexts: Matrix, rewards: Floats) -> None:
        self._ridge.add_many(contexts, rewards)

    def _state(self) -> State:
        return self._ridge.state()

    def _restore(self, state: State) -> None:
        self._ridge.restore(state)


class UpperConfidence(Regression[Ridge]):
    """Plays argmax μ̂ + η·σ̂. A subclass gives the regressor, and each round's η."""

    @abstractmethod
    def _exploration(self, n_arms: int) -> float:
        """This round's η."""

    def _choose(self, arms: ArmSet) -> tuple[int, None]:
        return self._best(self._ridge.scores(arms, self._exploration(len(arms)))), None
