"""KernelBandit, or a subclass, on the datasets whose arms are the same actions in every round."""

from collections.abc import Callable
from typing import Any, NamedTuple

from kernelucb._arms import as_arms, pool_of, rows_of
from kernelucb._types import Floats
from kernelucb.fitting.observations import Frame
from kernelucb.policies.bookkeeping import Choice
from kernelucb.policies.kernel_bandit import KernelBandit, for_a_table
from kernelucb.study.game import Environment


class _Pick(NamedTuple):
    arm: int  # the action's place among those on offer
    choice: Choice


class OnActions:
    """Stands before a bandit, and tells it each offer as a context and some of its actions.

    The actions are the rows of the offers' pool. On a user's table, the bandit gets the columns as
    they were read, since it does its own encoding.
    """

    def __init__(self, make: Callable[[Any], KernelBandit], playing: Environment | None) -> None:
        make([0])  # so that a bad setting shows at once
        self._make = make
        self._bandit: KernelBandit | None = None
        self._contexts: Any = None  # that the offers' numbers stand for, if they have numbers
        self._items: Frame | None = None
        if playing and playing.arm_table:
            data = playing.dataset.data
            self._contexts = playing.arm_table.contexts
            if "item_frame" in data:
                self._contexts = Frame.from_list(data["context_frame"])
                self._items = Frame.from_list(data["item_frame"])

    def select(self, arms: Any) -> _Pick:
        offer = as_arms(arms, None)
        pool = pool_of(offer).contexts
        rows = rows_of(offer)
        self._bandit = self._bandit or self._bandit_for(pool)
        if rows is None:
            choice = self._bandit.select(self._context_of(pool))
            return _Pick(choice.arm, choice)
        choice = self._bandit.select(self._context_of(pool), rows.tolist())
        return _Pick(int((rows == choice.arm).argmax()), choice)

    def update(self, pick: _Pick, reward: float) -> None:
        assert self._bandit
        self._bandit.update(pick.choice, reward)

    def discard(self, pick: _Pick) -> None:
        assert self._bandit
        self._bandit.discard(pick.choice)

    def _bandit_for(self, pool: Floats) -> KernelBandit:
        if self._contexts is None:
            return self._make(dict(enumerate(pool)))
        if self._items is None:
            return self._make(range(len(pool)))
        return for_a_table(self._make, self._items[pool[:, -1].astype(int)], self._contexts)

    def _context_of(self, pool: Floats) -> Any:
        """An arm with one number is an item, and its table has one empty context."""
        if self._contexts is None:
            return None
        row = int(pool[0, 0]) if pool.shape[1] == 2 else 0
        return self._contexts[row] if self._items is None else self._contexts[row : row + 1]
