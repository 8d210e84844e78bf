"""Kernel ridge regression in the dual, as a factor LLᵀ = K + diag(noise) that grows.

A row stands for n observations of one context: their mean reward, with noise γ/n. A new
observation appends a row, and `merge` brings the rows down to one for each distinct context.
Variances here are γ·σ̂². A row's innovation z is how far its reward was from the mean predicted for
it, in standard deviations; the vector of them is L⁻¹y.
"""

import math
import os
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from scipy.linalg import lapack

from kernelucb._arms import Played
from kernelucb._types import Floats, Ints, Matrix
from kernelucb.kernels._base import Kernel, not_positive
from kernelucb.ridge.base import History, Joint, with_room

# With AVX-512, OpenBLAS multiplies small matrices without first copying them. With AVX2 it takes
# eight columns at once. Timing both ways would tell too, but rounding would then vary between runs.
_EXTENSIONS = str(np.show_config("dicts").get("SIMD Extensions", {}).get("found"))
_TOLD_AVX2 = os.environ.get("OPENBLAS_CORETYPE", "").lower() in ("haswell", "zen")
_AVX512 = ("AVX512" in _EXTENSIONS or "X86_V4" in _EXTENSIONS) and not _TOLD_AVX2
_PANEL = 48  # rows of L that are solved for in one matrix product
_SMALL = 10**6  # multiply-adds, up to which a product counts as small
_MOST_CONDITION = 1e3  # by which inverting a panel's triangle may magnify rounding errors

# Row j's noise is at least _FLOOR·j·k(x, x). Any less is lost in the factorisation's own rounding.
_FLOOR = 4 * float(np.finfo(float).eps)
_PLAINLY_NEGATIVE = -1e-5  # a variance below this share of k(x, x) is not rounding

Solve: TypeAlias = tuple[Floats, float, float]  # one context's L⁻¹k, variance and prior variance


class Factor:
    """Lower-triangular L, held as Lᵀ in the corner of a larger column-major buffer.

    The buffer's leading columns are contiguous, so LAPACK reads them where they lie.
    """

    def __init__(self, operations: int = 0) -> None:
        self.size = 0
        self.operations = operations  # multiply-adds spent on factorising and solving
        self._upper: Floats = np.zeros((0, 0), order="F")
        self._panels: list[Floats] = []
        self._ill_conditioned = False  # whether the next panel would lose too many digits

    def last_row(self) -> Floats:
        return self._upper[: self.size, self.size - 1]

    def solve(self, right: Floats, transposed: bool = False) -> Floats:
        """L⁻¹·right (or L⁻ᵀ·right), overwriting `right` if it is column-major.

        With only p rows in `right`, this is the first p steps of the forward substitution.
        """
        if len(right) == 0:
            return right
        self.operations += len(right) * right.size // 2
        rows = len(right)
        columns = right.size // len(right)
        if rows >= 3 * _PANEL and columns >= 3 and not transposed:
            # With AVX2, panels pay only for a few columns against a large factor.
            if _AVX512 or (columns <= 6 and rows >= 8 * _PANEL):
                self._make_panels(rows)
                if rows < _PANEL * (len(self._panels) + 1):
                    return self._solve_by_panels(right)
            elif columns % 8 > 4:  # columns of zeros make up the eight
                padded = np.zeros((rows, columns + 8 - columns % 8), order="F")
                padded[:, :columns] = right
                return self._substitute(padded, transposed)[:, :columns]
        return self._substitute(right, transposed)

    def _substitute(self, right: Floats, transposed: bool) -> Floats:
        upper = self._upper[:, : len(right)]
        solution: Floats = lapack.dtrtrs(upper, right, False, not transposed, overwrite_b=True)[0]
        return solution

    def _solve_by_panels(self, right: Floats) -> Floats:
        """Forward substitution by matrix products, which can be twice as fast as a solve.

        If some rows of L are [B D], with D triangular, then their part of the solution is
        [−D⁻¹B D⁻¹] times the solution above them, stacked on their part of `right`.
        """
        few = right.shape[1] <= _PANEL and _AVX512
        work = np.ascontiguousarray(right) if few else right
        done = 0
        step = _SMALL // (_PANEL * right.shape[1]) if few else len(right)
        for panel in self._panels[: len(right) // _PANEL]:
            end = done + _PANEL
            if not _AVX512:  # column by column, which reads the panel without copying it
                work[done:end] = (panel @ work.T[:, :end, None])[:, :, 0].T
            elif end <= step:
                work[done:end] = panel @ work[:end] if few else (work[:end].T @ panel.T).T
            else:
                parts = [slice(start, min(start + step, end)) for start in range(0, end, step)]
                work[done:end] = sum(panel[:, part] @ work[part] for part in parts)
            done = end
        if done < len(right):
            last = self._upper[: len(right), done : len(right)]
            rest = work[done:] - last[:done].T @ work[:done]
            work[done:] = lapack.dtrtrs(last[done:], rest, trans=True)[0]
        return np.asfortranarray(work)

    def _make_panels(self, size: int) -> None:
        while (start := _PANEL * len(self._panels)) + _PANEL <= size and not self._ill_conditioned:
            columns = self._upper[: start + _PANEL, start : start + _PANEL]
            inverse = lapack.dtrtri(columns[start:])[0]
            condition = abs(inverse).sum(axis=0).max() * abs(columns).max()
            self._ill_conditioned = condition > _MOST_CONDITION
            if not self._ill_conditioned:
                self._panels.append(np.hstack([-inverse.T @ columns[:start].T, inverse.T]).copy())

    def append(self, left: Floats, pivot: float) -> None:
        """Add the row [left, pivot]."""
        size = self.size
        self._reserve(size + 1)
        self._upper[:size, size] = left
        self._upper[size, size] = pivot
        self.size += 1

    def append_block(self, left: Floats, corner: Floats) -> None:
        """Add the rows [leftᵀ, cornerᵀ], where `corner` is upper-triangular."""
        size = self.size
        end = self.size + len(corner)
        self._reserve(end)
        self._upper[:size, size:end] = left
        self._upper[size:end, size:end] = corner
        self.size = end
        self.operations += len(corner) ** 3 // 6 + size * len(corner) ** 2 // 2

    def _reserve(self, size: int) -> None:
        """Make room for so many rows, doubling the buffer so that growth costs O(1) a value."""
        if size > len(self._upper):
            # An odd multiple of 8 keeps columns aligned without their sharing cache sets.
            capacity = (max(size, 2 * self.size) + 32) // 16 * 16 + 8
            upper = np.zeros((capacity, capacity), order="F")
            for start in range(0, self.size, 128):  # the triangle only
                end = min(start + 128, self.size)
                upper[:end, start:end] = self._upper[:end, start:end]
            self._upper = upper


class Projection(NamedTuple):
    """The posterior at some contexts, with `solved` = L⁻¹k in one column each."""

    solved: Floats
    mean: Floats
    variance: Floats
    prior: Floats

    def column(self, at: int) -> Solve:
        return self.solved[:, at], self.variance.item(at), self.prior.item(at)


class _Block(NamedTuple):
    """Several new rows: the factor's corner, their L⁻¹k, and what else they add."""

    corner: Floats
    solved: Floats
    innovations: Floats
    prior: Floats
    log_determinant: float


class Posterior:
    """All that an exact regressor has learnt. Scorers read it, and only `DualRidge` changes it."""

    def __init__(self, kernel: Kernel, gamma: float) -> None:
        self.kernel = kernel
        self.gamma = gamma
        self.history = History()
        self.factor = Factor()  # replaced by `merge`, otherwise only extended
        self.updates = 0
        self.log_determinant = 0.0  # of I + K/γ, with a row of K for each observation
        self.largest_prior = 0.0  # the largest k(x, x) in the history
        self.inexact = False  # set when rounding outweighs some row's noise, until that is reported
        self._merged = (0, 0)  # the `version` just after the last merge
        self._source: Any = np.empty(0, np.intp)
        self._innovations: Floats = np.empty(0)
        self._weights: tuple[object, Floats] = (None, np.empty(0))
        self._foreign = kernel._foreign

    @property
    def version(self) -> tuple[int, int]:
        """This changes whenever the rows do, so it tells whether a solve is still valid."""
        return self.updates, self.factor.size

    @property
    def repeats(self) -> int:
        """The number of rows that `merge` would remove."""
        return self.factor.size - len(self.history.counts)

    @property
    def innovations(self) -> Floats:
        """L⁻¹y."""
        return self._innovations[: self.factor.size]

    @property
    def sources(self) -> Ints:
        """For each row, the index of its context in the history."""
        return np.asarray(self._source[: self.factor.size])

    def rows_since(self, version: tuple[int, int]) -> range | None:
        """The rows that were added after this `version`, or None if a merge has taken some in."""
        if version[0] < self._merged[0]:
            return None
        _, first = self._merged if version[0] == self._merged[0] else version
        return range(first, self.factor.size)

    def row_of_inverse(self, row: int) -> Floats:
        """This row of L⁻¹, with the entries of each distinct context added up."""
        unit = np.zeros(row + 1)
        unit[row] = 1.0
        entries = self.factor.solve(unit, transposed=True)
        return np.asarray(np.bincount(self._source[: row + 1], entries))

    def cross(self, contexts: Matrix) -> Floats:
        """The kernel between the rows and `contexts`, column-major."""
        if not self.factor.size:
            return np.empty((0, contexts.shape[0]))
        values = self.kernel._matrix(contexts, self.history.contexts)
        if self.repeats:
            values = values.take(self._source[: self.factor.size], axis=1)
        return values.T

    def weights(self) -> tuple[Floats, float]:
        """α, such that a mean is αᵀk without a solve, and its rounding error for k(x, x) = 1."""
        if self._weights[0] != self.version:
            weights = self.factor.solve(self.innovations.copy(), transposed=True)
            self._weights = (self.version, weights)
        return self._weights[1], 1e-13 * float(abs(self._weights[1]).sum())

    def interpolation(self, values: Floats) -> Floats:
        """(K + γ/n)⁻¹·values, for one value a distinct context, and their counts n."""
        whitened = self.factor.solve(values[self.sources])
        folded: Any = np.bincount(self.sources, self.factor.solve(whitened, transposed=True))
        return np.asarray(folded)

    def project(self, contexts: Matrix) -> Projection:
        """The posterior at these contexts, at O(rows²) each."""
        return self.complete(self.cross(contexts), self.kernel._diag(contexts))

    def complete(self, cross: Floats, prior: Floats) -> Projection:
        """Finish a projection from its kernel values, overwriting `cross`."""
        solved = self.factor.solve(cross)
        variance = prior - np.vecdot(solved.T, solved.T)
        return Projection(solved, self.innovations.dot(solved), clipped(variance, prior), prior)

    def joint(self, contexts: Matrix) -> Joint:
        """The joint posterior at these contexts."""
        solved, mean, variance, _ = self.project(contexts)
        gram = self.kernel._matrix(contexts, contexts)
        return Joint(mean, variance, self._covariance(gram, solved))

    def append(self, played: Played, reward: float, column: Solve) -> None:
        """Add one observation, given its projection. O(rows)."""
        solved, variance, prior = column
        row = self.factor.size
        pivot = math.sqrt(variance + max(self.gamma, _FLOOR * (row + 1) * prior))
        innovation = (reward - float(self.innovations.dot(solved))) / pivot
        self.factor.append(solved, pivot)
        self.log_determinant += math.log1p(variance / self.gamma)
        self._record_row(row, self.history.add(played.context, 1.0, reward), innovation, prior)
        self.updates += 1

    def extend(self, contexts: Matrix, counts: Floats, sums: Floats) -> None:
        """Add a row for each context, in one block."""
        first = self.factor.size
        block = self._block(contexts, counts, sums)
        self.factor.append_block(block.solved, block.corner)
        self.log_determinant += block.log_determinant
        for i, index in enumerate(self.history.add_rows(contexts, counts, sums)):
            self._record_row(first + i, index, block.innovations[i], block.prior[i])
        self.updates += 1

    def merge(self) -> None:
        """Fold repeats into one row a context. O(m³) for m distinct contexts, whatever t is."""
        history = self.history
        empty = Posterior(self.kernel, self.gamma)
        block = empty._block(**history.counted())
        self.inexact |= empty.inexact
        self.factor = Factor(self.factor.operations)
        self._innovations = block.innovations
        self.factor.append_block(block.solved, block.corner)
        self._source = np.arange(len(history))
        self._merged = self.version

    def _covariance(self, gram: Floats, solved: Floats) -> Floats:
        """The posterior covariance of some contexts, in place of their Gram matrix."""
        if len(solved):
            gram -= solved.T @ solved
            self.factor.operations += gram.size * len(solved) // 2
        return gram

    def _block(self, contexts: Matrix, counts: Floats, sums: Floats) -> _Block:
        solved, mean, _, prior = self.project(contexts)
        covariance = self.kernel._matrix(contexts, contexts)
        white = prior - covariance.diagonal() if self._foreign else 0.0
        variance = self._covariance(covariance, solved).diagonal().copy()
        floor = _FLOOR * (self.factor.size + np.arange(1, len(counts) + 1)) * prior
        for widening in (1.0, 1e2, 1e4):  # for kernels that are less accurate than rounding
            noise = np.maximum((self.gamma + white) / counts, widening * floor)
            np.fill_diagonal(covariance, variance + noise)
            corner, failed = lapack.dpotrf(covariance.T)
            if not failed:
                clipped(corner.diagonal() ** 2 - noise, prior + noise)
                innovations = lapack.dtrtrs(corner, sums / counts - mean, trans=True)[0]
                self.inexact |= widening > 1 and bool((noise == widening * floor).any())
                growth = 2 * np.log(corner.diagonal()) - np.log(noise)
                growth += counts * np.log1p(white / self.gamma)
                return _Block(corner, solved, innovations, prior, max(float(growth.sum()), 0.0))
        raise not_positive("the Gram matrix has a negative eigenvalue")

    def _record_row(self, row: int, index: int, innovation: float, prior: float) -> None:
        """Note what belongs to a new row, whose context has this index in the history."""
        # n repeats leave a variance of γ/n, and will be merged into row `index` with that noise.
        # Even in the first rows, a variance is a few per cent wrong at 8·_FLOOR·k(x, x).
        swamped = max(row + 1, max(index + 1, 8) * self.history.counts[index])
        if _FLOOR * swamped * prior > self.gamma:
            self.inexact = True
        if prior > self.largest_prior:
            self.largest_prior = float(prior)
        if row == len(self._source):
            self._source = with_room(self._source, row + 1)
            self._innovations = with_room(self._innovations, row + 1)
        self._source[row] = index
        self._innovations[row] = innovation


def clipped(variance: Floats, prior: Floats | float) -> Floats:
    """Clip rounding errors at zero, in place, and refuse what rounding cannot explain."""
    lowest = variance.item(variance.argmin())  # or the first NaN
    if not 0 <= lowest < math.inf:
        if not np.isfinite(variance).all():
            raise ValueError(
                "kernel overflows on these contexts; scale them down, or lower its degree"
            )
        if (variance < _PLAINLY_NEGATIVE * prior).any():
            raise not_positive(f"a posterior variance is {lowest:.3g}")
        np.maximum(variance, 0.0, out=variance)
    return variance
