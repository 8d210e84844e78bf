"""Random choices whose probabilities are known exactly, so that their log can judge a policy."""

import math
from collections.abc import Callable
from typing import Any, Literal, TypeAlias

import numpy as np

from kernelucb import _checks
from kernelucb._types import Floats

Explore: TypeAlias = float | Literal["adaptive"]

_ADAPTIVE_RATE = 3.0  # times √(actions × rewards), for gaps in standard deviations of the rewards


def share_or_adaptive(explore: Any) -> Explore:
    if isinstance(explore, str) and explore == "adaptive":
        return "adaptive"
    if isinstance(explore, str) or not 0 <= _checks.finite(explore, "explore") <= 1:
        raise ValueError(f'explore must be from 0 to 1, or "adaptive", got {explore!r}')
    return float(explore)


def inverse_gap_weights(scores: Floats, best: int, rate: float) -> Floats:
    """SquareCB's probabilities: 1/(N + rate × gap) for each of N arms. The best has the rest."""
    chances: Floats = 1 / (len(scores) + rate * (scores[best] - scores).clip(min=0.0))
    chances[best] = 0.0
    chances[best] = 1 - chances.sum()
    return chances


def draw(chances: Floats, rng: np.random.Generator) -> int:
    """An index, with these probabilities."""
    ends = chances.cumsum()
    return int(ends.searchsorted(rng.random() * ends[-1], "right"))


def drawn_list(
    scores: Floats,
    tolerance: float,
    k: int,
    explore: Explore,
    rewards: float,
    rng: Callable[[], np.random.Generator],
) -> list[tuple[int, float]]:
    """k arms with their probabilities, for a learner that remembers so many rewards.

    The generator is asked for only if there is something to draw.
    """
    if k == 1 and not explore:
        best = int(scores.argmax())
        if np.count_nonzero(scores >= scores.item(best) - tolerance) == 1:
            return [(best, 1.0)]
    ranking = _Ranking(scores, tolerance, rng())
    if explore == "adaptive":
        return ranking.by_inverse_gaps(k, _ADAPTIVE_RATE * math.sqrt(len(scores) * rewards))
    return ranking.top_or_uniform(k, explore)


class _Ranking:
    """Arms from the highest score down, with equal ones in a random order.

    Its methods draw a list of k arms. Each arm comes with the probability that it had of standing
    at its place in the list, whatever the other places hold.
    """

    def __init__(self, scores: Floats, tolerance: float, rng: np.random.Generator) -> None:
        self._order = np.argsort(-scores, kind="stable")
        self._rng = rng
        self._scores = scores[self._order]
        steps = self._scores[:-1] - self._scores[1:] > tolerance
        self._ties = np.concatenate([[0], steps.cumsum()])  # equal for ranks whose scores are
        if self._ties[-1] + 1 < len(scores):
            tie_of_arm = self._ties[np.argsort(self._order)]
            self._order = np.lexsort((rng.random(len(scores)), tie_of_arm))

    def top_or_uniform(self, k: int, share: float) -> list[tuple[int, float]]:
        """The top k or, with the probability `share`, a uniformly random list."""
        size = len(self._order)
        ranks = list(range(k))
        if share and self._rng.random() < share:
            ranks = self._rng.choice(size, k, replace=False).tolist()
        chosen = []
        for place, rank in enumerate(ranks):
            tied = self._tied_with(rank)
            on_top = 1 / len(tied) if place in tied else 0.0
            chosen.append((int(self._order[rank]), share / size + (1 - share) * on_top))
        return chosen

    def by_inverse_gaps(self, k: int, rate: float) -> list[tuple[int, float]]:
        """SquareCB draws the first arm, and the others follow from the highest score down.

        So a later place j holds rank j − 1 if the first arm's rank is j or more, and else rank j.
        """
        first = inverse_gap_weights(self._scores, 0, rate)
        drawn = draw(first, self._rng)
        chosen = []
        ranks = [drawn, *(rank for rank in range(k) if rank != drawn)][:k]
        for place, rank in enumerate(ranks):
            chances = first
            if place:
                chances = np.zeros(len(first))
                chances[place - 1 : place + 1] = first[place:].sum(), first[:place].sum()
            tied = self._tied_with(rank)
            chosen.append((int(self._order[rank]), float(chances[tied.start : tied.stop].mean())))
        return chosen

    def _tied_with(self, rank: int) -> range:
        return range(*self._ties.searchsorted([self._ties[rank], self._ties[rank] + 1]))
