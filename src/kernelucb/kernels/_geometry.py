"""Inner products and distances between rows, dense or sparse."""

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist

from kernelucb._types import Floats, Matrix

_CANCELLATION = 0.01  # below this share of ‖x‖² + ‖y‖², the expansion has lost two digits
_BLOCK = 1 << 20  # stored values handled at once


def inner_products(X: Matrix, Y: Matrix) -> Floats:
    if sparse.issparse(X) and sparse.issparse(Y):
        if X.shape[0] > Y.shape[0]:
            return np.ascontiguousarray(inner_products(Y, X).T)
        few = X.shape[0] * X.shape[1] <= _BLOCK and X.shape[0] <= 32
        return np.ascontiguousarray((Y @ X.toarray().T).T if few else (X @ Y.T).toarray())
    return np.ascontiguousarray(X @ Y.T)


def squared_norms(X: Matrix) -> Floats:
    if not sparse.issparse(X):
        return np.asarray(np.einsum("ij,ij->i", X, X))
    filled = np.diff(X.indptr) > 0
    norms = np.zeros(X.shape[0])
    norms[filled] = np.add.reduceat(X.data**2, X.indptr[:-1][filled])
    return norms


def squared_distances(X: Matrix, Y: Matrix) -> Floats:
    """‖x − y‖², accurate however far the rows are from the origin."""
    if isinstance(X, np.ndarray) and isinstance(Y, np.ndarray):
        return np.asarray(cdist(X, Y, "sqeuclidean"))
    X, Y = sparse.csr_array(X), sparse.csr_array(Y)
    sizes = squared_norms(X)[:, None] + squared_norms(Y)
    distances = sizes - 2 * inner_products(X, Y)
    rows, columns = np.nonzero(distances < _CANCELLATION * sizes)
    step = max(1, _BLOCK // (1 + X.nnz // X.shape[0] + Y.nnz // Y.shape[0]))
    for start in range(0, len(rows), step):
        i, j = rows[start : start + step], columns[start : start + step]
        distances[i, j] = squared_norms(X[i] - Y[j])
    return distances
