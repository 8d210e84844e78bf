"""Lazy variance: find the best arm while computing few of the widths.

Both methods hold an upper bound on every score, and make exact only those that could still win.
Scores here are mean + weight·√variance, with weight = η/√γ.
"""

import numpy as np

from kernelucb._arms import Pool
from kernelucb._types import Floats, Ints, Matrix
from kernelucb.ridge.arm_cache import ArmCache
from kernelucb.ridge.base import blocks
from kernelucb.ridge.posterior import Posterior, Projection, clipped

_FIRST = 32  # arms to settle before any other
_MARGIN = 1e-9  # bounds are rounded too; this also keeps every tie in the running


def _cutoff(best: float) -> float:
    return best - _MARGIN * abs(best)


class StaleScores:
    """For a fixed pool too large to cache: each arm's mean and variance when last looked at.

    Since then, rows with innovations zⱼ have moved the mean by Σ zⱼvⱼ and taken Σ vⱼ² off the
    variance. By Cauchy–Schwarz the score is now at most mean + √(weight² + Σ zⱼ²)·√variance.
    """

    def __init__(self, posterior: Posterior, pool: Pool, start: ArmCache | None) -> None:
        self.pool, self._posterior = pool, posterior
        self._mean = start.mean if start else np.zeros(pool.size)
        self._variance = start.variance if start else posterior.kernel._diag(pool.contexts)
        self._surprise = np.full(pool.size, start.surprise if start else 0.0)
        self._seen = np.full(pool.size, -1)  # `posterior.updates` at the last look

    def moments(self, rows: Ints | None) -> tuple[Floats, Floats]:
        """Exact means and variances."""
        rows = np.arange(self.pool.size) if rows is None else rows
        self._refresh(rows[self._seen[rows] != self._posterior.updates])
        return self._mean[rows], self._variance[rows]

    def scores(self, rows: Ints | None, weight: float) -> Floats:
        part = slice(None) if rows is None else rows
        surprise = self._posterior.surprise * (1 + 1e-12)  # the subtraction below cancels
        bounds: Floats = (surprise + weight**2) - self._surprise[part]
        bounds *= self._variance[part]
        np.sqrt(bounds, out=bounds)
        bounds += self._mean[part]

        def settle(arms: Ints) -> float:
            mean, variance = self.moments(arms if rows is None else rows[arms])
            bounds[arms] = exact = mean + weight * np.sqrt(variance)
            return float(exact.max(initial=-np.inf))

        best = settle(np.array([bounds.argmax()]))
        waiting = np.flatnonzero(bounds >= _cutoff(best))
        if len(waiting) > _FIRST:  # the likeliest first, to raise the bar for the rest
            best = max(best, settle(waiting[np.argpartition(bounds[waiting], -_FIRST)[-_FIRST:]]))
            waiting = waiting[bounds[waiting] >= _cutoff(best)]
        if len(waiting) > _FIRST and self._posterior.factor.size > _FIRST:
            # A new mean needs no solve, and with the stale width it often loses already.
            arms = waiting if rows is None else rows[waiting]
            self._refresh_means(arms[self._seen[arms] != self._posterior.updates])
            bounds[waiting] = self._mean[arms] + weight * np.sqrt(self._variance[arms])
            waiting = waiting[bounds[waiting] >= _cutoff(best)]
        settle(waiting)
        return bounds

    def _refresh_means(self, rows: Ints) -> None:
        posterior = self._posterior
        for block in blocks(len(rows), posterior.factor.size):
            self._mean[rows[block]] = posterior.mean_ceiling(self.pool.contexts[rows[block]])
        self._surprise[rows] = posterior.surprise

    def _refresh(self, rows: Ints) -> None:
        posterior = self._posterior
        for block in blocks(len(rows), posterior.factor.size):
            arms = rows[block]
            _, mean, variance, _ = posterior.project(self.pool.contexts[arms])
            self._mean[arms], self._variance[arms] = mean, variance
            self._surprise[arms], self._seen[arms] = posterior.surprise, posterior.updates


class PartialSolves:
    """For fresh contexts: exact means, and widths bounded by the first rows of the solve."""

    _LEAST_ROWS = 400  # below this, the bookkeeping costs more than it saves
    _LEAST_ARMS = 8

    def __init__(self) -> None:
        self._waste = 0.0  # recent cost beyond that of solving for every arm, in such solves

    def worthwhile(self, n_rows: int, n_arms: int) -> bool:
        if n_rows < self._LEAST_ROWS or n_arms < self._LEAST_ARMS:
            return False
        self._waste = max(self._waste - 0.005, -5.0)  # so that retrying costs 0.5%
        return self._waste <= 0

    def scores(
        self, posterior: Posterior, contexts: Matrix, weight: float
    ) -> tuple[Floats, int, Projection]:
        """The scores, the best arm, and its projection."""
        factor, cross = posterior.factor, posterior.cross(contexts)
        prior = posterior.kernel._diag(contexts)
        weights, error = posterior.weights()
        mean = weights @ cross + error * prior.max()
        head = factor.solve(np.array(cross[: factor.size // 3], order="F"))
        bounds = mean + weight * np.sqrt(clipped(prior - np.vecdot(head.T, head.T), prior))

        def settle(arms: Ints) -> tuple[float, int, Projection]:
            full = posterior.complete(np.asfortranarray(cross[:, arms]), prior[arms])
            bounds[arms] = exact = full.mean + weight * np.sqrt(full.variance)
            top = int(exact.argmax())
            return exact[top], arms[top], Projection(*(part[..., top : top + 1] for part in full))

        single = 1 / (3 + len(bounds) / 5)  # one column's cost, as a share of all of them
        self._waste += 1 / 9 + single - 1
        waiting = np.argsort(-bounds, kind="stable")
        found: list[tuple[float, int, Projection]] = []
        while len(waiting):
            # One at a time while that is cheaper than a block, which costs three single solves.
            count = 1 if len(found) < 2 or len(waiting) <= 3 else len(waiting)
            found.append(settle(waiting[:count]))
            self._waste += single * (1 if count == 1 else 3 + count / 5)
            best, arm, projection = max(found, key=lambda entry: entry[0])
            waiting = waiting[count:]
            waiting = waiting[bounds[waiting] >= _cutoff(best)]
        return bounds, arm, projection
