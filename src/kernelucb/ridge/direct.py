"""Scorers for any arms: by a whole solve for each arm, or only for the arms that could win."""

import math
from collections.abc import Sequence

import numpy as np

from kernelucb._arms import ArmSet, Played, cutoff, pool_of, rows_of
from kernelucb._types import Floats, Matrix
from kernelucb.ridge.base import LEAST_BLOCK, blocks
from kernelucb.ridge.posterior import Posterior, Projection, Solve, clipped

# Where `PartialSolves` bounds the scores.
_LEAST_ROWS = 400  # below this, the bookkeeping costs more than it saves
_ARMS = range(8, 257)  # the numbers of arms for which it can pay
_LEAST_WORK = 2e7  # arms × rows², from which it is half as fast again as solving for all


class DirectSolve:
    """O(m²) an arm for m rows. The last solves are kept, since one of those arms is played next.

    A scorer reads a posterior, and changes nothing in it but the count of operations. Nobody tells
    it that the posterior has learnt more: it compares the factor with the one that it last saw. So
    it can be made, used or dropped at any time, and tested alone.
    """

    def __init__(self, posterior: Posterior) -> None:
        self.posterior = posterior
        self._last: tuple[object, Sequence[int], Projection] | None = None

    def moments(self, arms: ArmSet) -> tuple[Floats, Floats]:
        """The exact mean and variance of each arm. The caller must not write to them."""
        if len(arms) > LEAST_BLOCK:
            return self._solved_in_blocks(arms.contexts)
        projection = self.posterior.project(arms.contexts)
        self._keep(arms, range(len(arms)), projection)
        return projection.mean, projection.variance

    def scores(self, arms: ArmSet, weight: float) -> Floats:
        """mean + weight·√variance. An arm that neither wins nor ties may get any losing score."""
        mean, variance = self.moments(arms)
        scores = np.sqrt(variance)
        scores *= weight
        scores += mean
        return scores

    def column(self, played: Played) -> Solve | None:
        """What the posterior needs in order to learn from this arm, if it is at hand already."""
        if self._last is None:
            return None
        when, rows, projection = self._last
        current = when == (self.posterior.version, played.pool) and played.row in rows
        return projection.column(rows.index(played.row)) if current else None

    def _solved_in_blocks(self, contexts: Matrix) -> tuple[Floats, Floats]:
        count = contexts.shape[0]
        mean, variance = np.empty((2, count))
        for block in blocks(count, self.posterior.factor.size):
            _, mean[block], variance[block], _ = self.posterior.project(contexts[block])
        return mean, variance

    def _keep(self, arms: ArmSet, solved: Sequence[int], projection: Projection) -> None:
        """Keep the projection of the arms at these positions of the offer."""
        offered = rows_of(arms)
        rows = solved if offered is None else offered.take(solved).tolist()
        self._last = ((self.posterior.version, pool_of(arms).token), rows, projection)


class PartialSolves(DirectSolve):
    """Bound each score from above, and finish the solve only for arms that could still win.

    A mean needs no solve. A variance is k(x, x) less the squares of L⁻¹k, so the first third of
    that solve, at a ninth of the cost, bounds it. While that does not pay, all arms are solved.
    It pays most where a few of some hundred arms stand out.
    """

    def __init__(self, posterior: Posterior, where_it_pays: bool = True) -> None:
        super().__init__(posterior)
        self._least_work = _LEAST_WORK if where_it_pays else 0
        self._waste = 0.0  # the recent cost beyond that of solving for every arm, in such solves

    def scores(self, arms: ArmSet, weight: float) -> Floats:
        rows = self.posterior.factor.size
        if rows >= _LEAST_ROWS and len(arms) in _ARMS and len(arms) * rows**2 >= self._least_work:
            self._waste = max(self._waste - 0.005, -5.0)  # so that trying again costs 0.5%
            if self._waste <= 0:
                return self._bounded_scores(arms, weight)
        return super().scores(arms, weight)

    def _bounded_scores(self, arms: ArmSet, weight: float) -> Floats:
        """Exact scores for the arms that could win, and upper bounds for the others."""
        posterior = self.posterior
        contexts = arms.contexts
        factor = posterior.factor
        cross = posterior.cross(contexts)
        prior = posterior.kernel._diag(contexts)
        weights, error = posterior.weights()
        mean = weights @ cross + error * prior.max()
        head = factor.solve(np.array(cross[: factor.size // 3], order="F"))
        variance = clipped(prior - np.vecdot(head.T, head.T), prior)
        bounds: Floats = mean + weight * np.sqrt(variance)

        single = 1 / (3 + len(bounds) / 5)  # one column's cost, as a share of all of them
        self._waste += 1 / 9 + single - 1
        waiting = np.argsort(-bounds, kind="stable")
        best = -math.inf
        solves = 0
        while len(waiting):
            # One at a time while that is cheaper than a block, which costs three single solves.
            count = 1 if solves < 2 or len(waiting) <= 3 else len(waiting)
            self._waste += single * (1 if count == 1 else 3 + count / 5)
            solves += 1
            chosen = waiting[:count]
            waiting = waiting[count:]
            full = posterior.complete(np.asfortranarray(cross[:, chosen]), prior[chosen])
            bounds[chosen] = full.mean + weight * np.sqrt(full.variance)
            highest = bounds[chosen].max()
            if highest > best:
                best = highest
                self._keep(arms, chosen.tolist(), full)
            waiting = waiting[bounds[waiting] >= cutoff(best)]
        return bounds
