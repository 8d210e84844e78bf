"""The standard kernels: those of the inner product, and those of the distance."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy
from scipy import sparse

from kernelucb import _checks
from kernelucb._types import Floats, Matrix
from kernelucb.kernels._base import Kernel

_CANCELLATION = 0.01  # below this share of ‖x‖² + ‖y‖², the expansion has lost two digits
_DENSE_SPEED_UP = 300  # how many times faster a multiplication is in a dense matrix than a sparse
_FEW_ROWS = 32  # sparse rows, which are quicker to multiply when made dense
_BLOCK = 1 << 20  # stored values handled at once


def inner_products(X: Matrix, Y: Matrix) -> Floats:
    """X·Yᵀ as a dense array. A few sparse rows are made dense first, which is quicker."""
    if sparse.issparse(X) and sparse.issparse(Y):
        if X.shape[0] > Y.shape[0]:
            return np.ascontiguousarray(inner_products(Y, X).T)
        if X.shape[0] > _FEW_ROWS:
            return _sparse_products(X, Y)
        if X.shape[0] * X.shape[1] > _BLOCK:
            return np.asarray((X @ Y.T).toarray())
        return np.ascontiguousarray((Y @ X.toarray().T).T)
    return np.ascontiguousarray(X @ Y.T)


def _sparse_products(X: Matrix, Y: Matrix) -> Floats:
    """A few terms, such as ".com", occur in most rows and would take most of the time.

    Their columns are multiplied as dense matrices instead.
    """
    uses = np.bincount(X.indices, minlength=X.shape[1])
    pairs = uses * np.bincount(Y.indices, minlength=X.shape[1])
    shared = pairs * _DENSE_SPEED_UP > X.shape[0] * Y.shape[0]
    common = np.flatnonzero(shared)
    rare = np.flatnonzero(~shared & (pairs > 0))
    products: Floats = (X[:, rare] @ Y[:, rare].T).toarray()
    products += X[:, common].toarray() @ Y[:, common].toarray().T
    return products


def squared_norms(X: Matrix) -> Floats:
    """‖x‖² for each row."""
    if not sparse.issparse(X):
        return np.asarray(np.einsum("ij,ij->i", X, X))
    filled = np.diff(X.indptr) > 0
    norms = np.zeros(X.shape[0])
    norms[filled] = np.add.reduceat(X.data**2, X.indptr[:-1][filled])
    return norms


def squared_distances(X: Matrix, Y: Matrix) -> Floats:
    """‖x − y‖², accurate however far the rows are from the origin.

    Expanding the square is fastest. Where that cancels, the rows are subtracted after all.
    """
    if isinstance(X, np.ndarray) and isinstance(Y, np.ndarray):
        shorter = min(len(X), len(Y))
        if min(shorter, X.shape[1]) < 8 or shorter * X.shape[1] < 512:  # too small to pay
            return np.asarray(scipy.spatial.distance.cdist(X, Y, "sqeuclidean"))
        centre = X.mean(axis=0)
        left = _augmented(X, centre)
        right = _augmented(Y, centre)
        x_norms = left[:, -2].copy()
        y_norms = right[:, -2]
        left[:, :-2] *= -2
        left[:, -2] = 1.0
        left[:, -1] = x_norms
        distances: Floats = left @ right.T
    else:
        X = sparse.csr_array(X)
        Y = sparse.csr_array(Y)
        x_norms = squared_norms(X)
        y_norms = squared_norms(Y)
        distances = x_norms[:, None] + y_norms - 2 * inner_products(X, Y)
    doubtful = np.flatnonzero(distances < _CANCELLATION * (x_norms.max() + y_norms.max()))
    if len(doubtful):
        rows, columns = np.divmod(doubtful, Y.shape[0])
        lost = distances[rows, columns] < _CANCELLATION * (x_norms[rows] + y_norms[columns])
        rows = rows[lost]
        columns = columns[lost]
        step = max(1, _BLOCK // (1 + X.size // X.shape[0] + Y.size // Y.shape[0]))
        for start in range(0, len(rows), step):
            i = rows[start : start + step]
            j = columns[start : start + step]
            distances[i, j] = squared_norms(X[i] - Y[j])
    return distances


def _augmented(X: Floats, centre: Floats) -> Floats:
    """The rows [x − centre, ‖x − centre‖², 1], so that one product gives the whole expansion."""
    columns = np.empty((X.shape[1] + 2, len(X)))
    np.subtract(X.T, centre[:, None], out=columns[:-2])
    columns[-2] = np.einsum("ij,ij->j", columns[:-2], columns[:-2])
    columns[-1] = 1.0
    return columns.T


@dataclass(frozen=True)
class Linear(Kernel):
    """The inner product xᵀz. With it, KernelUCB is LinUCB.

    Examples
    --------
    >>> Linear()([[1.0, 2.0]], [[3.0, 4.0]])
    array([[11.]])
    """

    def _matrix(self, X: Matrix, Y: Matrix) -> Floats:
        return inner_products(X, Y)

    def _diag(self, X: Matrix) -> Floats:
        return squared_norms(X)


@dataclass(frozen=True)
class Polynomial(Kernel):
    """The kernel (scale·xᵀz + offset)^degree. Scale the contexts to a length of about 1 first.

    Parameters
    ----------
    degree : int
    offset : float
        The weight of the lower degrees. With 0 there are none.
    scale : float

    Examples
    --------
    >>> Polynomial(degree=2)([[1.0]], [[2.0]])
    array([[9.]])
    """

    degree: int = 2
    offset: float = 1.0
    scale: float = 1.0

    def __post_init__(self) -> None:
        _checks.whole(self.degree, "degree")
        _checks.non_negative(self.offset, "offset")
        _checks.positive(self.scale, "scale")

    def _matrix(self, X: Matrix, Y: Matrix) -> Floats:
        return self._power(inner_products(X, Y))

    def _diag(self, X: Matrix) -> Floats:
        return self._power(squared_norms(X))

    def _power(self, products: Floats) -> Floats:
        return (float(self.scale) * products + float(self.offset)) ** float(self.degree)


@dataclass(frozen=True)
class _Scaled(Kernel, ABC):
    """A kernel with one length scale, or with one for each feature, which is kept as a tuple.

    The contexts are divided by `each`, if there is one for each feature, and distances by `common`.
    """

    length_scale: float | Sequence[float] = 1.0

    def __post_init__(self) -> None:
        least = 1 / _checks.LARGEST
        given = self.length_scale
        if isinstance(given, str) or not np.iterable(given):
            vars(self).update(common=_checks.positive(given, "length_scale", least), each=None)
            return
        each = _checks.vector(given, "length_scale")
        if not len(each):
            raise ValueError("length_scale is empty; give one number, or one for each feature")
        _checks.positive(each.min(), f"length_scale[{each.argmin()}]", least)
        vars(self).update(length_scale=tuple(each.tolist()), common=1.0, each=each)

    def _matrix(self, X: Matrix, Y: Matrix) -> Floats:
        if vars(self)["each"] is not None:
            X = self._in_length_scales(X)
            Y = self._in_length_scales(Y)
        return self._profile(squared_distances(X, Y))

    def _diag(self, X: Matrix) -> Floats:
        each = vars(self)["each"]
        if each is not None and len(each) != X.shape[1]:
            raise ValueError(
                f"length_scale has {len(each)} values, but contexts have {X.shape[1]} features"
            )
        return np.ones(X.shape[0])

    @abstractmethod
    def _profile(self, squared: Floats) -> Floats:
        """The kernel's value at these squared distances, which it may overwrite."""

    def _in_length_scales(self, X: Matrix) -> Matrix:
        self._diag(X)  # which checks the number of features
        each = vars(self)["each"]
        values = X.data / each[X.indices] if sparse.issparse(X) else X / each
        if values.size and max(values.max(), -values.min()) > _checks.LARGEST:
            raise ValueError("length_scale is so small that the contexts overflow in its units")
        if sparse.issparse(X):
            return sparse.csr_array((values, X.indices, X.indptr), X.shape)
        return values


@dataclass(frozen=True)
class RBF(_Scaled):
    """The Gaussian kernel exp(−‖x − z‖² / (2·length_scale²)), for very smooth rewards.

    Parameters
    ----------
    length_scale : float, or one for each feature
        The distance over which rewards stay alike.

    Examples
    --------
    >>> RBF(length_scale=2.0)([[0.0]], [[0.0], [2.0]]).round(3)
    array([[1.   , 0.607]])
    >>> RBF(length_scale=[0.5, 20.0])([[0.0, 0.0]], [[0.5, 0.0], [0.0, 20.0]]).round(3)
    array([[0.607, 0.607]])
    """

    def _profile(self, squared: Floats) -> Floats:
        squared *= -0.5 / vars(self)["common"] ** 2
        np.exp(squared, out=squared)
        return squared


@dataclass(frozen=True)
class Matern(_Scaled):
    """The Matérn kernel, as in scikit-learn, for rewards that are rougher than RBF's.

    Parameters
    ----------
    length_scale : float, or one for each feature
        The distance over which rewards stay alike.
    nu : float
        The smoothness, at most 30. It is fastest for 0.5, 1.5 and 2.5.

    Examples
    --------
    >>> Matern(nu=0.5)([[0.0]], [[0.0], [1.0]]).round(3)
    array([[1.   , 0.368]])
    """

    nu: float = 1.5

    def __post_init__(self) -> None:
        super().__post_init__()
        if _checks.positive(self.nu, "nu") > 30:
            raise ValueError(f"nu must be at most 30, got {self.nu}; RBF is the limit of large nu")

    def _profile(self, squared: Floats) -> Floats:
        nu = float(self.nu)
        length_scale = vars(self)["common"]
        r = np.minimum(np.sqrt(2 * nu * squared) / length_scale, 1e3)  # e⁻¹⁰⁰⁰ is 0
        if nu == 0.5:
            return np.asarray(np.exp(-r))
        if nu == 1.5:
            return np.asarray((1 + r) * np.exp(-r))
        if nu == 2.5:
            return np.asarray((1 + r + r * r / 3) * np.exp(-r))
        with np.errstate(invalid="ignore", over="ignore"):  # 0·∞ as r → 0, where the limit is 1
            values = 2 ** (1 - nu) / math.gamma(nu) * r**nu * scipy.special.kv(nu, r)
        return np.where(np.isfinite(values), values, 1.0)


@dataclass(frozen=True)
class Delta(Kernel):
    """1 where contexts are equal, and 0 elsewhere. On an action's column it keeps actions apart.

    Examples
    --------
    >>> Delta()([[1.0]], [[1.0], [2.0]])
    array([[1., 0.]])
    """

    def _matrix(self, X: Matrix, Y: Matrix) -> Floats:
        return np.asarray(squared_distances(X, Y) == 0, dtype=float)

    def _diag(self, X: Matrix) -> Floats:
        return np.ones(X.shape[0])
