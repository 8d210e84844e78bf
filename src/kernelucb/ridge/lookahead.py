"""Covariance rows of the arms that are likely to be played next.

One arm's row is a pass over the cache, which memory bandwidth limits. Eight rows in one pass cost
less than three passes. A guess that is wrong wastes time, and changes no result.
"""

from collections.abc import Callable

import numpy as np

from kernelucb._types import Floats, Ints

BATCH, SLOTS = 8, 96
WORTHWHILE = 48  # rows to pass over, below which an arm's row is computed alone
_CANDIDATES = 64


class Lookahead:
    def __init__(self, n_arms: int) -> None:
        self._rows = np.empty((SLOTS, n_arms))
        self._held: dict[int, tuple[int, int]] = {}  # arm → its slot, and the cache's size then
        self._next = 0

    def find(self, arm: int) -> tuple[int, Floats] | None:
        """How many of the cache's rows the arm's covariances allow for, and those covariances."""
        held = self._held.get(arm)
        return held and (held[1], self._rows[held[0]])

    def forget(self, arm: int) -> None:
        self._held.pop(arm, None)

    def fill(
        self,
        arm: int,
        merit: Floats,
        solved: Floats,
        age: Callable[[int], int],
        start: Callable[[int], Floats],
    ) -> int:
        """Bring `arm` up to date, with the arms of highest merit whose rows are about as old.

        `start(a)` is an arm's covariances before the last `age(a)` rows of `solved`. Returns the
        multiply-adds spent.
        """
        best: Ints = np.argpartition(merit, -_CANDIDATES)[-_CANDIDATES:]
        ranked, own = best[np.argsort(-merit[best])].tolist(), age(arm)
        alike = [a for a in ranked if a != arm and max(WORTHWHILE, own / 4) < age(a) <= 1.5 * own]
        arms = [arm, *alike[: BATCH - 1]]
        if len(arms) < 3:
            return 0
        ages = np.array([age(a) for a in arms])
        recent = solved[-ages.max() :]
        weights = recent[:, arms].T * (np.arange(len(recent), 0, -1) <= ages[:, None])
        updated = weights @ recent
        for a, row in zip(arms, updated, strict=True):
            np.subtract(start(a), row, out=row)
        first = self._next if self._next + len(arms) <= SLOTS else 0
        self._next = first + len(arms)
        self._rows[first : self._next] = updated
        self._held = {a: at for a, at in self._held.items() if not first <= at[0] < self._next}
        self._held |= {a: (first + i, len(solved)) for i, a in enumerate(arms)}
        return len(arms) * recent.size
