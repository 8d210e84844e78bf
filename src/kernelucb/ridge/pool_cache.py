"""What lazy variance keeps of a large pool: its kernel values, and recent rewards' effects."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from kernelucb._arms import Pool
from kernelucb._types import Floats, Ints, Matrix
from kernelucb.ridge.posterior import Posterior

_WIDTH = 128  # contexts in one array, so that growing copies nothing
_ROWS = 240  # arms in one call of BLAS, which multiplies so few without first rearranging them

LONGEST = 48  # recent rewards that can be held
_UNDERFLOW = 1e-24  # more than a mean can lose to an innovation that is too small to hold
_ROUNDING = 1.01 * 2.0**-24  # of one operation in single precision, with room for compounding


class KernelCache:
    """An N × m matrix K, in single or double precision. What is not stored is computed each time.

    An arm's values lie together in memory, so that a few arms are quick to pick out. `shift` is
    added to every value, to keep it clear of the subnormal numbers, on which CPUs are slow.
    """

    def __init__(
        self, posterior: Posterior, pool: Pool, budget: float, dtype: Any, shift: float
    ) -> None:
        self._posterior = posterior
        self._pool = pool
        self.dtype = dtype
        self._shift = shift
        self.room = int(budget // (np.dtype(dtype).itemsize * pool.size))  # in contexts
        self._arrays: list[Floats] = []
        self._stored = 0

    def computed(self, contexts: Matrix, first: int, end: int) -> Floats:
        """The kernel between `contexts` and these distinct contexts of the history."""
        played = self._posterior.history.contexts[first:end]
        values = self._posterior.kernel._matrix(played, contexts).T
        if not self._shift:
            return values
        shifted: Floats = np.add(values, self._shift, out=np.empty_like(values, self.dtype))
        return shifted

    def copy(self, rows: Ints, target: Floats) -> None:
        """Write K[rows] to `target`."""
        for start in range(0, self._stored, _WIDTH):
            array = self._arrays[start // _WIDTH]
            end = min(start + _WIDTH, self._stored)
            target[:, start:end] = array.take(rows, axis=0)[:, : end - start]
        if target.shape[1] <= self._stored:
            return
        for start in range(0, len(rows), 4 * _ROWS):
            part = slice(start, start + 4 * _ROWS)
            contexts = self._pool.contexts[rows[part]]
            target[part, self._stored :] = self.computed(contexts, self._stored, target.shape[1])

    def times(self, weights: Floats) -> Iterator[tuple[slice, Floats]]:
        """Yield K @ weights, block by block, and store the values that were not yet stored."""
        end = min(len(weights), self.room)
        for start in range(_WIDTH * len(self._arrays), end, _WIDTH):
            shape = self._pool.size, min(_WIDTH, self.room - start)
            self._arrays.append(np.empty(shape, self.dtype))
        step = _ROWS * max(1, 256 // max(16, len(weights) - self._stored))
        for first in range(0, self._pool.size, step):
            block = slice(first, first + step)
            yield block, self._product(block, weights, end)
        self._stored = end

    def _product(self, rows: slice, weights: Floats, end: int) -> Floats:
        """K[rows] @ weights. The values up to column `end` are stored on the way."""
        stored = self._stored
        parts = []
        for start in range(0, stored, _WIDTH):
            values = self._arrays[start // _WIDTH][rows]
            last = min(start + _WIDTH, stored)
            parts.append(_thin_product(values[:, : last - start], weights[start:last]))
        if len(weights) > stored:
            new = self.computed(self._pool.contexts[rows], stored, len(weights))
            for start in range(stored, len(weights), _WIDTH):
                parts.append(new[:, start - stored :][:, :_WIDTH] @ weights[start : start + _WIDTH])
            for column in range(stored, end):
                self._arrays[column // _WIDTH][rows, column % _WIDTH] = new[:, column - stored]
        for part in parts[1:]:
            parts[0] += part
        return parts[0]


def _thin_product(tall: Floats, thin: Floats) -> Floats:
    """tall @ thin, a few rows at a time. With AVX-512, that takes half as long."""
    if len(tall) <= _ROWS or len(tall) % _ROWS:
        return np.asarray(tall @ thin)
    return np.asarray(tall.reshape(-1, _ROWS, tall.shape[1]) @ thin).reshape(len(tall), -1)


def fits_single(size: float) -> bool:
    """Whether products and squares of such numbers are far from single precision's limits."""
    return 1e-8 < size < 1e8 or size == 0


class RecentRewards:
    """Reward j, with innovation zⱼ, adds zⱼvⱼ to an arm's mean and takes vⱼ² off its variance.

    Here vⱼ = wⱼᵀk, where k holds the arm's kernel values with the history, and wⱼ is row j of L⁻¹.

    In single precision, a sum of n products is off by at most n·2⁻²⁴ times the sum of their sizes.
    So vⱼ is off by at most eⱼ = n·2⁻²⁴·‖wⱼ‖₁·max|k|, and `apply` allows for that: a mean rises by
    at most zᵀv + |z|ᵀe, and a variance falls by at least ‖v‖² − 2‖v‖‖e‖.
    """

    def __init__(self, posterior: Posterior, coefficients: Floats, dtype: Any) -> None:
        self._posterior = posterior
        self._is_single = dtype == np.float32
        self.count, self.contexts = 0, len(coefficients)  # the rewards, and the length of k
        self._squares = 0.0  # Σ zⱼ²
        self._coefficients = np.concatenate([coefficients, np.zeros(LONGEST)])
        self._weights = np.zeros((LONGEST, self.contexts + LONGEST), dtype)
        self._innovations = np.zeros(LONGEST, dtype)
        self._errors = [(0.0, 0.0)]  # running sums of |zⱼ|·eⱼ and eⱼ², for n = 1
        self._largest = 0.0

    @property
    def coefficients(self) -> Floats:
        """α = Σ zⱼwⱼ over all rewards so far, so that an arm's mean is αᵀk."""
        return self._coefficients[: self.contexts]

    def add(self, row: int, largest: float) -> bool:
        """Take in a row of the factor, or return False if single precision cannot hold it.

        `largest` bounds the size of every kernel value.
        """
        weights = self._posterior.row_of_inverse(row)
        z = float(self._posterior.innovations[row])
        self._coefficients[: len(weights)] += z * weights
        if self._is_single:
            size = float(abs(weights).sum())
            (linear, squared) = self._errors[-1]
            total = float(abs(self._coefficients).sum())
            if not all(map(fits_single, (size, largest, max(abs(z), 1.0), total))):
                return False
            error = _ROUNDING * size * largest
            self._largest = largest
            self._errors.append((linear + abs(z) * error, squared + error**2))
            weights += 1e-12 * size  # as `KernelCache.shift`
        self._weights[self.count, : len(weights)] = weights
        self._innovations[self.count] = z
        self.count = self.count + 1
        self.contexts = max(self.contexts, len(weights))
        self._squares += z * z
        return True

    def reach(self, weight: float) -> float:
        """The r for which a score is at most mean + r·√variance, in the moments from before.

        The score is Σ zⱼvⱼ + weight·√(variance − Σ vⱼ²) above that mean, and Cauchy–Schwarz
        bounds this by √(weight² + Σ zⱼ²)·√variance.
        """
        return math.sqrt(weight**2 + self._squares)

    def weights(self, first: int = 0) -> Floats:
        """The wⱼ from this one on, as columns."""
        return self._weights[first : self.count, : self.contexts].T

    def apply(self, changes: Floats, mean: Floats, variance: Floats, terms: int) -> None:
        """Update some arms in place, given their latest vⱼ, each a sum of so many `terms`."""
        first = self.count - changes.shape[1]
        if changes.shape[1] == 1:
            mean += changes[:, 0] * self._innovations[first]
        else:
            mean += changes @ self._innovations[first : self.count]
        if self._is_single:
            error = self._errors[-1][0] - self._errors[first][0]
            mean += (terms + _further_roundings(changes)) * error + _UNDERFLOW
        self._lower(variance, changes, terms)

    def apply_to_all(self, cache: KernelCache, mean: Floats, variance: Floats) -> None:
        """Update every arm in place. In single precision, αᵀk keeps errors from adding up."""
        terms = min(self.contexts, _WIDTH) + self.contexts // _WIDTH + 2
        if not self._is_single:
            for block, changes in cache.times(np.ascontiguousarray(self.weights())):
                self.apply(changes, mean[block], variance[block], terms)
            return
        size = float(abs(self.coefficients).sum())
        columns = np.empty((self.contexts, self.count + 1), np.float32)
        columns[:, :-1] = self.weights()
        columns[:, -1] = self.coefficients + 1e-12 * size
        for block, products in cache.times(columns):
            mean[block] = products[:, -1]
            self._lower(variance[block], products[:, :-1], terms)
        mean += (terms + 8) * _ROUNDING * size * self._largest

    def _lower(self, variance: Floats, changes: Floats, terms: int) -> None:
        self._posterior.factor.operations += changes.size * self.contexts
        fall = np.einsum("ij,ij->i", changes, changes)
        variance -= fall
        if self._is_single:
            squared = self._errors[-1][1] - self._errors[self.count - changes.shape[1]][1]
            variance += np.sqrt(fall) * (2 * (terms + _further_roundings(changes)) * squared**0.5)


def _further_roundings(changes: Floats) -> int:
    """Those of w, k and z, and in the sums over the rewards."""
    return int(changes.shape[1]) + 8
