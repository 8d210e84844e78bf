"""A Cholesky factor that grows by rows, and is solved against without being copied."""

import os

import numpy as np
from scipy.linalg import lapack

from kernelucb._types import Floats

# With AVX-512, OpenBLAS multiplies small matrices without first copying them. With AVX2 it takes
# eight columns at once. Timing both ways would tell too, but rounding would then vary between runs.
_EXTENSIONS = str(np.show_config("dicts").get("SIMD Extensions", {}).get("found"))
_TOLD_AVX2 = os.environ.get("OPENBLAS_CORETYPE", "").lower() in ("haswell", "zen")
_AVX512 = ("AVX512" in _EXTENSIONS or "X86_V4" in _EXTENSIONS) and not _TOLD_AVX2
_PANEL = 48  # rows of L that are solved for in one matrix product
_SMALL = 10**6  # multiply-adds, up to which a product counts as small
_MOST_CONDITION = 1e3  # by which inverting a panel's triangle may magnify rounding errors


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
        rows, columns = len(right), right.size // len(right)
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
        work, done = np.ascontiguousarray(right) if few else right, 0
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
        size, end = self.size, self.size + len(corner)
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
