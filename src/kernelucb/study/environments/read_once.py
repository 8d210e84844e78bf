"""A pool in which a pull uses up one of the arm's outcomes, as reading uses up a post.

All arms that have any left are on offer, so the offers depend on the play. Regret is against a
reader who knows each arm's mean, and reads the arms to their end, best first.
"""

from dataclasses import replace

import numpy as np

from kernelucb._arms import ArmSet
from kernelucb._types import Floats, Ints
from kernelucb.study.environments.base import Episode
from kernelucb.study.environments.pool import PoolEnvironment


class ReadOnceEnvironment(PoolEnvironment):
    """A seed shuffles each arm's outcomes, so all policies get the same one at its n-th pull."""

    def episode(self, rng: np.random.Generator, horizon: int, tuning: bool = False) -> Episode:
        data, whole = self.dataset.data, super().episode(rng, horizon, tuning)
        assert whole.order is not None
        by_arm = np.split(data["outcomes"], np.cumsum(data["counts"])[:-1])
        reading = _Reading(whole.arms(0), [rng.permutation(by_arm[arm]) for arm in whole.order])
        best_first = np.sort(np.repeat(data["means"], data["counts"]))[::-1][:horizon]

        def regrets() -> tuple[Floats, Floats]:
            rewards, expected = np.transpose(reading.pulls)
            best = best_first[: len(rewards)]
            return best - rewards, best - expected

        changed = replace(whole, arms=reading.offer, reward=reading.pull, regrets=regrets)
        return replace(changed, rounds=len(best_first), means=None)


class _Reading:
    """The latest play of an episode. A pull in the first round starts it again."""

    def __init__(self, pool: ArmSet, outcomes: list[Floats]) -> None:
        self._pool, self._outcomes = pool, outcomes
        self._start()

    def _start(self) -> None:
        self._offers = [self._pool]
        self._read: Ints = np.zeros(len(self._pool), np.intp)
        self.pulls: list[tuple[float, float]] = []  # each reward, and the mean of those unread

    def offer(self, t: int) -> ArmSet:
        return self._offers[t]

    def pull(self, t: int, arm: int) -> float:
        if t == 0:
            self._start()
        offer = self._offers[t]
        row = offer._row(arm)
        unread = self._outcomes[row][self._read[row] :]
        self._read[row] += 1
        self.pulls.append((unread[0], unread.mean()))
        is_last = len(unread) == 1
        self._offers.append(
            offer._take(np.delete(np.arange(len(offer)), arm)) if is_last else offer
        )
        return float(unread[0])
