"""The posterior of a pool of arms that keeps coming back, with every arm's moments up to date.

`SmallPool` keeps the whole covariance. `MediumPool` computes a row of it when that arm is played.
"""

import math
from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np
from scipy.linalg import blas

from kernelucb._arms import ArmSet, Pool, on_offer, rows_of
from kernelucb._types import Floats
from kernelucb.ridge.base import Counted, Joint, blocks
from kernelucb.ridge.posterior import Posterior, clipped

LARGEST_POOL = 3000  # arms; beyond this, updating N × N values costs more than `MediumPool` does
_UPDATES = 48  # that `SmallPool` applies to the covariance together, in one matrix product

LARGEST_MEDIUM_POOL = 30_000  # arms; beyond this, `LazyPool` is about as fast in less memory

# How `MediumPool` computes rows ahead.
_BATCH, _BATCHES = 8, 16  # arms whose rows are computed together, and the batches that are kept
_CANDIDATES = 48  # the arms of highest score, from which a batch is taken
_OLD = 48  # vectors to pass over, from which a batch pays


class FixedPool(ABC):
    """A reward for arm a subtracts vvᵀ from the covariance C, where v = C[a]/√(C[a, a] + γ).

    The means and the variances are updated at once. A subclass says how to come by the row C[a].
    It can take rewards until there have been `most_rewards` in all.
    """

    def __init__(
        self, pool: Pool, moments: tuple[Floats, Floats], prior: Floats, gamma: float, most: float
    ) -> None:
        self.pool = pool
        self.most_rewards = most
        self._gamma = gamma
        self._prior = prior
        self._mean, self._variance = moments
        self.operations = 0  # multiply-adds
        self.clear_waiting()

    @staticmethod
    def capacity(prior: Floats, gamma: float) -> float:
        """The rewards after which a variance of γ/n has fewer than 7 digits left beside k(x, x)."""
        return 1e9 * gamma / max(float(prior.max()), 1e-300) - 1000

    def moments(self, arms: ArmSet) -> tuple[Floats, Floats]:
        """Each arm's mean and variance. The caller must not write to them."""
        return on_offer(arms, self._mean), on_offer(arms, self._variance)

    def scores(self, arms: ArmSet, weight: float) -> Floats:
        """mean + weight·√variance."""
        mean, variance = self.moments(arms)
        scores: Floats = blas.daxpy(mean, np.sqrt(variance) * weight)
        return scores

    @abstractmethod
    def joint(self, arms: ArmSet) -> Joint:
        """The posterior of these arms. Only the lower triangle of its covariance is valid."""

    @abstractmethod
    def _next_vector(self, arm: int, pivot: float) -> Floats:
        """v = C[arm]/pivot, which is from then on counted as subtracted from C."""

    def add(self, arm: int, reward: float) -> None:
        variance = self._variance.item(arm)
        pivot = math.sqrt(variance + self._gamma)
        vector = self._next_vector(arm, pivot)
        self.log_determinant += math.log1p(variance / self._gamma)
        blas.daxpy(vector, self._mean, len(vector), (reward - self._mean.item(arm)) / pivot)
        self._variance -= vector * vector
        clipped(self._variance, self._prior)
        totals = self._waiting.setdefault(arm, [0.0, 0.0])
        totals[0] += 1
        totals[1] += reward

    def waiting(self) -> Counted | None:
        """The rewards since `clear_waiting`, by arm."""
        if not self._waiting:
            return None
        counts, sums = np.array(list(self._waiting.values())).T
        return Counted(contexts=self.pool.contexts[list(self._waiting)], counts=counts, sums=sums)

    def clear_waiting(self) -> None:
        self._waiting: dict[int, list[float]] = {}  # each played arm's count, and sum of rewards
        self.log_determinant = 0.0  # what those rewards add to the model's


class SmallPool(FixedPool):
    """The vectors v wait until there is a batch of them, and meanwhile correct each row of C."""

    def __init__(self, pool: Pool, joint: Joint, prior: Floats, gamma: float, most: float) -> None:
        super().__init__(pool, joint[:2], prior, gamma, most)
        self._covariance = joint.covariance
        self._vectors = np.empty((_UPDATES, pool.size))
        self._size = 0

    def joint(self, arms: ArmSet) -> Joint:
        covariance = self._covariance
        vectors = self._vectors[: self._size]
        rows = rows_of(arms)
        if rows is not None:
            in_lower = np.maximum.outer(rows, rows) * self.pool.size + np.minimum.outer(rows, rows)
            covariance = covariance.take(in_lower)
            vectors = vectors[:, rows]
        return Joint(*self.moments(arms), covariance - vectors.T @ vectors)

    def _next_vector(self, arm: int, pivot: float) -> Floats:
        if self._size == _UPDATES:  # from here on, only the lower triangle of C is valid
            upper = blas.dsyrk(-1.0, self._vectors.T, 1.0, self._covariance.T, overwrite_c=True)
            self._covariance = upper.T
            self._size = 0
            self.operations += _UPDATES * self._covariance.size // 2
        earlier = self._vectors[: self._size]
        new: Floats = self._vectors[self._size]
        new[:arm] = self._covariance[arm, :arm]
        new[arm:] = self._covariance[arm:, arm]
        new -= earlier[:, arm] @ earlier
        new /= pivot
        self._size += 1
        self.operations += self._size * len(new)
        return new


class _Row(NamedTuple):
    """An arm's row of C was scale·values when there were `since` vectors."""

    since: int
    values: Floats
    scale: float = 1.0


class MediumPool(FixedPool):
    """C = K − VᵀV, where the rows of V are L⁻¹K at the start, and then each reward's vector v.

    Just after an arm's own reward, its row of C is v·(pivot − v[a]). So a repeat passes only over
    the vectors since then. A first pull passes over them all. Memory's speed limits such a pass, so
    it also computes the rows of the arms that are likely to be played next.
    """

    def __init__(self, pool: Pool, posterior: Posterior, prior: Floats, most: float) -> None:
        self._kernel = posterior.kernel
        self._size = posterior.factor.size
        self._vectors = np.empty((self._size + self.room(posterior), pool.size))
        mean = np.empty(pool.size)
        variance = np.empty(pool.size)
        for block in blocks(pool.size, self._size):
            solved, mean[block], variance[block], _ = posterior.project(pool.contexts[block])
            self._vectors[: self._size, block] = solved
        super().__init__(pool, (mean, variance), prior, posterior.gamma, most)
        self._played: dict[int, _Row] = {}
        self._batches = np.empty((_BATCHES, _BATCH, pool.size))  # reused in turn
        self._turn = 0
        self._ahead: dict[int, tuple[int, _Row]] = {}  # each with its batch
        self._scores: Floats | None = None  # the last ones, if they were of the whole pool

    @staticmethod
    def room(posterior: Posterior) -> int:
        """The rewards that it takes. Then it is made anew, from a factor without the repeats."""
        return posterior.factor.size + 1024

    @classmethod
    def memory(cls, pool: Pool, posterior: Posterior) -> int:
        """In bytes, when it is full."""
        return 8 * pool.size * (posterior.factor.size + cls.room(posterior) + _BATCH * _BATCHES)

    def scores(self, arms: ArmSet, weight: float) -> Floats:
        scores = super().scores(arms, weight)
        self._scores = scores if rows_of(arms) is None else None
        return scores

    def joint(self, arms: ArmSet) -> Joint:
        vectors = on_offer(arms, self._vectors[: self._size].T).T
        gram = self._kernel._matrix(arms.contexts, arms.contexts)
        return Joint(*self.moments(arms), gram - vectors.T @ vectors)

    def _next_vector(self, arm: int, pivot: float) -> Floats:
        if self._age(arm) > _OLD and self._scores is not None:
            self._look_ahead(arm, self._scores)
        row = self._row(arm)
        later = self._vectors[row.since : self._size]
        new: Floats = self._vectors[self._size]
        np.dot(later[:, arm] / -pivot, later, out=new)
        blas.daxpy(row.values, new, len(new), row.scale / pivot)
        self._size += 1
        self._played[arm] = _Row(self._size, new, pivot - new[arm])
        self._ahead.pop(arm, None)
        self.operations += later.size
        return new

    def _known(self, arm: int) -> _Row | None:
        return self._ahead[arm][1] if arm in self._ahead else self._played.get(arm)

    def _age(self, arm: int) -> int:
        """The number of vectors that came after the latest known row of this arm."""
        row = self._known(arm)
        return self._size - row.since if row else self._size

    def _row(self, arm: int) -> _Row:
        """The latest that is known of the arm's row. At first that is its row of K."""
        known = self._known(arm)
        if known:
            return known
        contexts = self.pool.contexts
        return _Row(0, self._kernel._matrix(contexts[arm : arm + 1], contexts)[0])

    def _look_ahead(self, arm: int, scores: Floats) -> None:
        """Bring this arm's row up to date, with those of the best arms that are about as old."""
        self._ahead = {a: kept for a, kept in self._ahead.items() if kept[0] != self._turn}
        top = np.argpartition(scores, -min(_CANDIDATES, len(scores)))[-_CANDIDATES:]
        best = top[np.argsort(-scores[top])].tolist()
        age = self._age(arm)
        alike = [a for a in best if a != arm and max(_OLD, age / 4) < self._age(a) <= 1.5 * age]
        arms = [arm, *alike[: _BATCH - 1]]
        if len(arms) < 3:
            return
        starts = self._size - np.array([self._age(a) for a in arms])
        later = self._vectors[starts.min() : self._size]
        weights = later[:, arms].T * (np.arange(starts.min(), self._size) >= starts[:, None])
        values = np.dot(-weights, later, out=self._batches[self._turn, : len(arms)])
        for a, own in zip(arms, values, strict=True):
            row = self._row(a)
            blas.daxpy(row.values, own, len(own), row.scale)
            self._ahead[a] = self._turn, _Row(self._size, own)
        self._turn = (self._turn + 1) % _BATCHES
        self.operations += len(arms) * later.size
