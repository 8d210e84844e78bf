"""The kernel interface, the ways to compose kernels, and the adapter for other people's."""

from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from scipy import sparse

from kernelucb import _checks
from kernelucb._arms import aligned, names_of, one_below_another
from kernelucb._types import Floats, Matrix

_MOST_COLUMNS = 10**7


class Kernel:
    """The base of all kernels. Add and multiply them, with each other and with numbers.

    A subclass of yours needs only `__call__(X, Y)` and `diag(X)`. A policy also takes any other
    object that has those two.

    Examples
    --------
    >>> from kernelucb.kernels import Linear
    >>> (2 * Linear() + 1)([[1.0], [3.0]])
    array([[ 3.,  7.],
           [ 7., 19.]])
    >>> class Smaller(Kernel):
    ...     def __call__(self, X, Y):
    ...         return np.minimum(X, Y.T)
    ...
    ...     def diag(self, X):
    ...         return X[:, 0]
    >>> (Smaller() + 1)([[1.0], [3.0]])
    array([[2., 2.],
           [2., 4.]])
    """

    def __call__(self, X: Any, Y: Any = None) -> Floats:
        """The kernel between each row of X and each row of Y, at O(n·m·d).

        Parameters
        ----------
        X, Y : arrays of shapes (n, d) and (m, d), dense or sparse
            Y is X by default.

        Returns
        -------
        array of shape (n, m)
        """
        names = names_of(X)
        X = _checks.matrix(X, "X")
        Y = X if Y is None else aligned(_checks.matrix(Y, "Y"), names_of(Y), names, "Y")
        if X.shape[1] != Y.shape[1]:
            raise ValueError(f"X has {X.shape[1]} features but Y has {Y.shape[1]}")
        return self._matrix(X, Y)

    def diag(self, X: Any) -> Floats:
        """k(x, x) for each row, at O(n·d).

        Parameters
        ----------
        X : array of shape (n, d), dense or sparse

        Returns
        -------
        array of shape (n,)
        """
        return self._diag(_checks.matrix(X, "X"))

    def on(self, columns: Any) -> "Kernel":
        """This kernel on some of the columns only.

        Parameters
        ----------
        columns : int, range, slice, or sequence of int

        Returns
        -------
        Kernel

        Examples
        --------
        Contexts are alike only if their last column, the action, is the same:

        >>> from kernelucb.kernels import RBF, Delta
        >>> (RBF().on([0]) * Delta().on([1]))([[0.0, 1]], [[0.0, 1], [0.0, 2]])
        array([[1., 0.]])
        """
        if isinstance(columns, slice):
            if columns.stop is None:
                raise ValueError("columns must have an end, as in range(3) or slice(0, 3)")
            parts = (columns.start or 0, columns.stop, columns.step or 1)
            columns = range(*(_checks.whole(part, "columns", -_MOST_COLUMNS) for part in parts))
        if isinstance(columns, range) and columns[_MOST_COLUMNS:]:
            raise ValueError(f"columns has more than {_MOST_COLUMNS:,} indices, which is the limit")
        return Columns(as_kernel(self), tuple(np.atleast_1d(columns).tolist()))

    def __add__(self, other: Any) -> "Kernel":
        return Sum(as_kernel(self), _operand(other))

    def __mul__(self, other: Any) -> "Kernel":
        return Product(as_kernel(self), _operand(other))

    __radd__ = __add__
    __rmul__ = __mul__

    def _matrix(self, X: Matrix, Y: Matrix) -> Floats:
        """Like calling the kernel, on checked input. The caller may overwrite the result."""
        raise TypeError(f"{type(self).__name__} needs a method __call__(X, Y)")

    def _diag(self, X: Matrix) -> Floats:
        """Like `diag`, on checked input. The caller may overwrite the result."""
        raise TypeError(f"{type(self).__name__} needs a method diag(X)")

    def _row(self, context: Matrix, others: list[Matrix]) -> Floats:
        """The kernel between one context and the rows of several matrices, end to end."""
        return self._matrix(context, one_below_another(others)).ravel()

    @property
    def _foreign(self) -> bool:
        return any(part._foreign for part in vars(self).values() if isinstance(part, Kernel))


@dataclass(frozen=True)
class Constant(Kernel):
    """The same value for every pair. Adding or multiplying by a number makes one."""

    value: float

    def __post_init__(self) -> None:
        vars(self).update(value=_checks.non_negative(self.value, "a constant in a kernel"))

    def _matrix(self, X: Matrix, Y: Matrix) -> Floats:
        return np.full((X.shape[0], Y.shape[0]), self.value)

    def _diag(self, X: Matrix) -> Floats:
        return np.full(X.shape[0], self.value)


@dataclass(frozen=True)
class Sum(Kernel):
    """What `left + right` makes."""

    left: Kernel
    right: Kernel

    def _matrix(self, X: Matrix, Y: Matrix) -> Floats:
        values = self.left._matrix(X, Y)
        values += self.right.value if type(self.right) is Constant else self.right._matrix(X, Y)
        return values

    def _diag(self, X: Matrix) -> Floats:
        values = self.left._diag(X)
        values += self.right.value if type(self.right) is Constant else self.right._diag(X)
        return values


@dataclass(frozen=True)
class Product(Kernel):
    """What `left * right` makes."""

    left: Kernel
    right: Kernel

    def _matrix(self, X: Matrix, Y: Matrix) -> Floats:
        values = self.left._matrix(X, Y)
        values *= self.right.value if type(self.right) is Constant else self.right._matrix(X, Y)
        return values

    def _diag(self, X: Matrix) -> Floats:
        values = self.left._diag(X)
        values *= self.right.value if type(self.right) is Constant else self.right._diag(X)
        return values


@dataclass(frozen=True)
class Columns(Kernel):
    """What `kernel.on(columns)` makes."""

    kernel: Kernel
    columns: tuple[int, ...]

    def __post_init__(self) -> None:
        columns = tuple(_checks.whole(column, "each of columns", 0) for column in self.columns)
        if not columns:
            raise ValueError("columns is empty; give at least one index")
        span = range(columns[0], columns[0] + len(columns))
        contiguous = columns == tuple(span)  # a slice copies nothing
        index = slice(span.start, span.stop) if contiguous else list(columns)
        vars(self).update(columns=columns, index=index, last=max(columns))

    def _matrix(self, X: Matrix, Y: Matrix) -> Floats:
        X = self._cut(X)
        Y = self._cut(Y)
        if isinstance(X, np.ndarray) and len(X) > 1 and (X[0] == X[1]).all() and (X[0] == X).all():
            # In context × action, all of a round's arms share the context's columns.
            return np.repeat(self.kernel._matrix(X[:1], Y), len(X), axis=0)
        return self.kernel._matrix(X, Y)

    def _diag(self, X: Matrix) -> Floats:
        return self.kernel._diag(self._cut(X))

    def _cut(self, X: Matrix) -> Matrix:
        last = vars(self)["last"]
        if last >= X.shape[1]:
            raise ValueError(f"kernel uses column {last}, but contexts have {X.shape[1]} features")
        return X[:, vars(self)["index"]]


@dataclass(frozen=True)
class Foreign(Kernel):
    """Any object with `k(X, Y)` and `k.diag(X)`. Nothing that it returns is taken on trust."""

    kernel: Any

    def _matrix(self, X: Matrix, Y: Matrix) -> Floats:
        X = self._accepted(X)
        Y = self._accepted(Y)
        values = _checked(self.kernel(X, Y), (X.shape[0], Y.shape[0]), "kernel(X, Y)")
        if (values**2 > 1.001 * np.outer(self._diag(X), self._diag(Y))).any():
            raise not_positive("k(x, z)² exceeds k(x, x)·k(z, z)")
        return values

    def _diag(self, X: Matrix) -> Floats:
        values = _checked(self.kernel.diag(self._accepted(X)), X.shape[:1], "kernel.diag(X)")
        if values.min() < 0:
            raise not_positive("k(x, x) is negative")
        return values

    def _accepted(self, X: Matrix) -> Matrix:
        from_scikit_learn = hasattr(type(self.kernel), "requires_vector_input")  # dense only
        return X.toarray() if from_scikit_learn and sparse.issparse(X) else X

    @property
    def _foreign(self) -> bool:
        return True


def as_kernel(kernel: Any) -> Kernel:
    """Check that this is a kernel, and wrap it if it is not one of ours."""
    if isinstance(kernel, type):
        raise ValueError(f"kernel must be an instance: write {kernel.__name__}()")
    if isinstance(kernel, Kernel):
        overridden = type(kernel).__call__ is not Kernel.__call__
        return Foreign(kernel) if overridden else kernel
    if not callable(kernel) or not callable(getattr(kernel, "diag", None)):
        raise ValueError(f"kernel must have k(X, Y) and k.diag(X), got {kernel!r}")
    return Foreign(kernel)


def not_positive(symptom: str) -> ValueError:
    return ValueError(f"kernel is not positive semi-definite on these contexts: {symptom}")


def _operand(other: Any) -> Kernel:
    if isinstance(other, Real):
        return Constant(_checks.finite(other, "a constant in a kernel"))
    return as_kernel(other)


def _checked(result: Any, shape: tuple[int, ...], call: str) -> Floats:
    """A foreign kernel's result as a dense array, if it has this shape and is finite."""
    values = np.array(result.toarray() if sparse.issparse(result) else result, float, order="C")
    if values.shape != shape:
        raise ValueError(f"{call} returned shape {values.shape}, expected {shape}")
    if not np.isfinite(values).all():
        raise ValueError(f"{call} returned a value that is not finite")
    return values
