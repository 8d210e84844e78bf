"""The posterior of a fixed pool of arms, kept up to date by one row of L⁻¹K a round."""

import numpy as np
from scipy.linalg import blas

from kernelucb._arms import Pool
from kernelucb._types import Floats, Ints
from kernelucb.ridge.factor import Factor
from kernelucb.ridge.posterior import Posterior, clipped

BLOCK = 1 << 17  # kernel values computed at once, so that they stay in the CPU's cache
_CATCH_UP = 16  # further behind than this share of the rows, one block solve is quicker


def blocks(n_arms: int, n_rows: int) -> list[slice]:
    step = max(256, BLOCK // max(n_rows, 1))
    return [slice(start, start + step) for start in range(0, n_arms, step)]


class ArmCache:
    """8·N bytes for each row of the factor, up to `max_rows`."""

    def __init__(self, posterior: Posterior, pool: Pool, max_rows: int) -> None:
        self.pool, self.max_rows = pool, max_rows
        self.prior = posterior.kernel._diag(pool.contexts)
        self.mean, self.variance = np.zeros(pool.size), self.prior.copy()
        self.surprise = 0.0  # the posterior's, when this was last up to date
        self._posterior = posterior
        self._factor: Factor | None = None
        self._solved: Floats = np.empty((0, pool.size))
        self._size = 0

    def moments(self, rows: Ints | None) -> tuple[Floats, Floats]:
        """Mean and variance of these arms. Do not write to them."""
        self._catch_up()
        if rows is None:
            return self.mean, self.variance
        return self.mean[rows], self.variance[rows]

    def column(self, row: int) -> tuple[Floats, float, float]:
        """L⁻¹k, variance and prior variance of one arm, with no triangular solve."""
        self._catch_up()
        return self._solved[: self._size, row].copy(), self.variance[row], self.prior[row]

    def if_whole(self) -> "ArmCache | None":
        """This cache, unless it was never filled or its last update failed."""
        return None if self._factor is None else self

    def _catch_up(self) -> None:
        factor = self._posterior.factor
        behind = factor.size - self._size
        if factor is self._factor and not behind:
            return
        self._reserve(factor.size)
        current, self._factor = self._factor, None  # if this fails, the next call starts afresh
        if factor is not current or behind > max(4, factor.size // _CATCH_UP):
            self._rebuild()
        else:
            for row in range(self._size, factor.size):
                self._add_row(row)
            clipped(self.variance, self.prior)
        self._factor, self._size, self.surprise = factor, factor.size, self._posterior.surprise

    def _add_row(self, row: int) -> None:
        """The played context's covariance with every arm, divided by its pivot."""
        posterior, new = self._posterior, self._solved[row]
        line, since = posterior.factor.row(row), posterior.previous[row]
        weights = line[max(since, 0) : row] / -line[row]
        posterior.factor.operations += len(weights) * len(new)
        if since >= 0:
            # Just after row s, its context's covariances were that row times noise/pivot.
            # Only the rows since then have to be subtracted: (t − s)·N, and no kernel call.
            weights[0] = posterior.noise[since] / posterior.factor.row(since)[since] / line[row]
            np.dot(weights, self._solved[since:row], out=new)
        else:
            prior = posterior.kernel._matrix(posterior.context(row), self.pool.contexts)[0]
            np.dot(weights, self._solved[:row], out=new)
            blas.daxpy(prior, new, a=1 / line[row])
        blas.daxpy(new, self.mean, a=posterior.innovations[row])
        self.variance -= new * new

    def _rebuild(self) -> None:
        posterior, size = self._posterior, self._posterior.factor.size
        for block in blocks(self.pool.size, size):
            cross = posterior.cross(self.pool.contexts[block])
            solved, mean, variance, _ = posterior.complete(cross, self.prior[block])
            self._solved[:size, block] = solved
            self.mean[block], self.variance[block] = mean, variance

    def _reserve(self, size: int) -> None:
        if size > len(self._solved):
            # Memory is only taken once written to. Going straight to the limit from half of it
            # keeps the old and the new rows together within the budget.
            capacity = 4 * size + 60
            capacity = self.max_rows if 2 * capacity > self.max_rows else capacity
            solved = np.empty((capacity, self.pool.size))
            solved[: self._size] = self._solved[: self._size]
            self._solved = solved
