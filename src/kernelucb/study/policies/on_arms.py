"""KernelBandit, or a subclass, on the datasets whose arms are the same actions in every round."""

from typing import Any, NamedTuple

from kernelucb._arms import ArmSet
from kernelucb.fitting.learner import fitted
from kernelucb.fitting.observations import Rows
from kernelucb.policies.bookkeeping import Choice
from kernelucb.policies.kernel_bandit import KernelBandit
from kernelucb.study.game import RawOffer


class _Pick(NamedTuple):
    arm: int  # the action's place among those on offer
    choice: Choice


class OnArms:
    """A pool's arms become actions with features. A labelled row becomes a context.

    The study offers such a row once for each class, with the class's indicators after it. On a
    user's table the bandit gets the learner that `compare --save` deploys, which does its own
    encoding.
    """

    def __init__(self, make: type[KernelBandit], /, **settings: Any) -> None:
        self._make, self._settings = make, settings
        self._bandit = make([0], **settings)  # so that a bad setting shows at once
        self._has_actions = False

    def select(self, arms: Any) -> _Pick:
        if not self._has_actions:
            self._bandit, self._has_actions = self._bandit_for(arms), True
        if isinstance(arms, RawOffer):
            is_all = len(arms.offered) == arms.items.shape[0]
            choice = self._bandit.select(arms.context, None if is_all else arms.offered.tolist())
            return _Pick(int((arms.offered == choice.arm).argmax()), choice)
        choice = self._bandit.select(None if isinstance(arms, ArmSet) else arms[0, : -len(arms)])
        return _Pick(choice.arm, choice)

    def update(self, pick: _Pick, reward: float) -> None:
        self._bandit.update(pick.choice, reward)

    def discard(self, pick: _Pick) -> None:
        self._bandit.discard(pick.choice)

    def _bandit_for(self, first: Any) -> KernelBandit:
        if isinstance(first, ArmSet):
            return self._make(dict(enumerate(first.contexts)), **self._settings)
        if not isinstance(first, RawOffer):
            return self._make(range(len(first)), **self._settings)
        bandit = self._make(range(first.items.shape[0]), **self._settings)
        bandit._learner = fitted(
            first.items, Rows.single(first.context[:0], [], []), bandit.half_life
        )
        return bandit
