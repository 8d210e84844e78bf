"""The posterior of a fixed pool of arms, kept up to date by one row of L⁻¹K a round.

Row t is the played arm's covariance with every arm, divided by its pivot. From the prior, that
takes a pass over all t rows. But just after an arm's own row s, its covariances were that row times
noise/pivot, so a repeat subtracts only the t − s rows since, and calls no kernel.
"""

import numpy as np
from scipy.linalg import blas

from kernelucb._arms import Pool
from kernelucb._types import Floats, Ints
from kernelucb.ridge import lookahead
from kernelucb.ridge.base import blocks
from kernelucb.ridge.factor import Factor
from kernelucb.ridge.posterior import Posterior, clipped

_CATCH_UP = 16  # further behind than this share of the rows, one block solve is quicker
_MANY_ARMS = 2000  # with fewer, looking ahead costs more than it saves


class ArmCache:
    """8·N bytes for each row of the factor, within a budget."""

    def __init__(self, posterior: Posterior, pool: Pool, budget: float) -> None:
        self.pool, self.max_rows = pool, int(budget // (8 * pool.size))
        self.prior = posterior.kernel._diag(pool.contexts)
        self.mean, self.variance = np.zeros(pool.size), self.prior.copy()
        self.surprise = 0.0  # the posterior's, when this was last up to date
        self.merit: Floats | None = None  # a hint: the higher, the likelier an arm is played next
        self._posterior = posterior
        self._factor: Factor | None = None
        self._solved: Floats = np.empty((0, pool.size))
        self._size = 0
        self._sources: dict[int, int] = {}  # a played arm → its context's index in the history
        self._asked = (-1, -1)  # the row that is about to be appended, and its arm
        self._ahead: lookahead.Lookahead | None = None
        if pool.size >= _MANY_ARMS and self.max_rows > 4 * lookahead.SLOTS:
            self._ahead = lookahead.Lookahead(pool.size)
            self.max_rows -= lookahead.SLOTS + lookahead.BATCH

    def moments(self, rows: Ints | None) -> tuple[Floats, Floats]:
        """Mean and variance of these arms. Do not write to them."""
        self._catch_up()
        if rows is None:
            return self.mean, self.variance
        return self.mean[rows], self.variance[rows]

    def column(self, arm: int) -> tuple[Floats, float, float]:
        """L⁻¹k, variance and prior variance of the arm to be appended, with no triangular solve."""
        self._catch_up()
        self._asked = (self._size, arm)
        return self._solved[: self._size, arm].copy(), self.variance[arm], self.prior[arm]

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
        self._asked = (-1, -1)

    def _add_row(self, row: int) -> None:
        posterior, new = self._posterior, self._solved[row]
        line, previous = posterior.factor.row(row), posterior.previous[row]
        first, start, scale = self._looked_ahead(row) or self._start(row, previous)
        np.dot(line[first:row] / -line[row], self._solved[first:row], out=new)
        blas.daxpy(start, new, a=scale / line[row])
        blas.daxpy(new, self.mean, a=posterior.innovations[row])
        self.variance -= new * new
        posterior.factor.operations += (row - first + 1) * len(new)

    def _start(self, row: int, previous: int) -> tuple[int, Floats, float]:
        """(first, start, scale): before row `first`, the covariances were scale·start."""
        posterior = self._posterior
        if previous < 0:
            return 0, posterior.kernel._matrix(posterior.context(row), self.pool.contexts)[0], 1.0
        scale = posterior.noise[previous] / posterior.factor.row(previous)[previous]
        return previous + 1, self._solved[previous], scale

    def _looked_ahead(self, row: int) -> tuple[int, Floats, float] | None:
        ahead, posterior, (asked, arm) = self._ahead, self._posterior, self._asked
        if ahead is None or asked != row:
            return None

        def previous(a: int) -> int:
            last = posterior.latest.get(self._sources.get(a, -1), -1)
            while last >= row:
                last = posterior.previous[last]
            return last

        def age(a: int) -> int:
            found = ahead.find(a)
            return row - (found[0] if found else previous(a) + 1)

        def start(a: int) -> Floats:
            if found := ahead.find(a):
                return found[1]
            if previous(a) < 0:
                return np.ravel(posterior.kernel._matrix(contexts[a : a + 1], contexts))
            _, covariances, scale = self._start(row, previous(a))
            return scale * covariances

        contexts, self._sources[arm] = self.pool.contexts, posterior.source(row)
        if self.merit is not None and age(arm) > lookahead.WORTHWHILE:
            posterior.factor.operations += ahead.fill(
                arm, self.merit, self._solved[:row], age, start
            )
        found = ahead.find(arm)
        ahead.forget(arm)  # its own row is newer from here on
        return found and (*found, 1.0)

    def _rebuild(self) -> None:
        posterior, size = self._posterior, self._posterior.factor.size
        self._ahead = self._ahead and lookahead.Lookahead(self.pool.size)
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
