"""Kernels that are made from another: looked up by row number, or stretched and with a constant."""

import dataclasses
from functools import cached_property

import numpy as np

from kernelucb._types import Floats, Matrix
from kernelucb.kernels._base import Kernel
from kernelucb.kernels._standard import RBF, Delta, Linear, Matern

_LARGEST_TABLE = 4000  # rows; their Gram matrix takes 128 MB


class Lookup(Kernel):
    """k(i, j) = kernel(contexts[i], contexts[j]), where a context is the one number i.

    With `tabulates`, it computes all its values at the first call, unless they are too many.
    """

    def __init__(self, kernel: Kernel, contexts: Matrix, tabulates: bool = True) -> None:
        self._tabulates = tabulates and contexts.shape[0] <= _LARGEST_TABLE
        self._kernel = kernel
        self.look_in(contexts)

    def look_in(self, contexts: Matrix) -> None:
        """Take these contexts. If it does not tabulate, they may be the earlier ones and more."""
        self._contexts = contexts
        self._diagonal = self._kernel._diag(contexts)

    @cached_property
    def _table(self) -> Floats:
        return self._kernel._matrix(self._contexts, self._contexts)

    def _matrix(self, X: Matrix, Y: Matrix) -> Floats:
        rows = X[:, 0].astype(np.intp)
        columns = Y[:, 0].astype(np.intp)
        if not self._tabulates:
            return self._kernel._matrix(self._contexts[rows], self._contexts[columns])
        return np.asarray(self._table.take(len(self._table) * rows[:, None] + columns))

    def _diag(self, X: Matrix) -> Floats:
        return np.asarray(self._diagonal[X[:, 0].astype(np.intp)])


def item_kernel(kernel: Kernel, features: Matrix, own_share: float) -> Kernel:
    """s·[i = j] + (1 − s)·kernel(features[i], features[j]), for items' numbers i and j.

    Like items are alike, yet the share s of the variance is each one's own.
    """
    numbers = np.arange(features.shape[0], dtype=float)[:, None]
    return Lookup(own_share * Delta() + (1 - own_share) * Lookup(kernel, features), numbers)


def with_constant(kernel: Kernel, factor: float) -> Kernel:
    """(1 + k(x/factor, z/factor))/2. It keeps k(x, x) = 1, and a norm grows by √2 at most."""
    if type(kernel) is Linear:  # written so, it is still kept in the primal
        return 0.5 / factor**2 * kernel + 0.5
    if type(kernel) is RBF or type(kernel) is Matern:
        length_scale = np.multiply(kernel.length_scale, factor).tolist()
        return 0.5 * dataclasses.replace(kernel, length_scale=length_scale) + 0.5
    return 0.5 * (kernel if factor == 1 else _Stretched(kernel, factor)) + 0.5


class _Stretched(Kernel):
    def __init__(self, kernel: Kernel, factor: float) -> None:
        self._kernel = kernel
        self._factor = factor

    def _matrix(self, X: Matrix, Y: Matrix) -> Floats:
        return self._kernel._matrix(X / self._factor, Y / self._factor)

    def _diag(self, X: Matrix) -> Floats:
        return self._kernel._diag(X / self._factor)
