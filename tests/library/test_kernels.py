import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.gaussian_process import kernels as sk

from kernelucb.kernels import RBF, Delta, Linear, Matern, Polynomial

RNG = np.random.default_rng(0)
X, Y = (RNG.random((n, 4)) * (RNG.random((n, 4)) < 0.6) for n in (40, 50))
X[3] = Y[5] = 0
DOT = sk.DotProduct(sigma_0=0, sigma_0_bounds="fixed")
FORMS = [np.asarray, sparse.csr_array, sparse.csc_matrix]


@pytest.mark.parametrize("left", FORMS)
@pytest.mark.parametrize("right", FORMS)
@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (Linear(), DOT),
        (Polynomial(3, offset=4.0), sk.DotProduct(2.0) ** 3),
        (RBF(0.7), sk.RBF(0.7)),
        *((Matern(0.7, nu), sk.Matern(0.7, nu=nu)) for nu in (0.5, 1.5, 2.5, 3.2)),
        (RBF(0.5) + 2 * Linear() * Matern(), sk.RBF(0.5) + 2 * DOT * sk.Matern()),
        (RBF(0.5) * sk.RationalQuadratic(), sk.RBF(0.5) * sk.RationalQuadratic()),
    ],
)
def test_values_match_scikit_learn(ours, theirs, left, right):
    assert_allclose(ours(left(X), right(Y)), theirs(X, Y), rtol=1e-10, atol=1e-12)
    assert_allclose(ours(left(X[:2]), right(Y)), theirs(X[:2], Y), rtol=1e-10, atol=1e-12)
    assert_allclose(ours.diag(left(X)), theirs.diag(X), rtol=1e-12)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("kernel", [RBF(2.0), Matern(2.0, 0.5), Matern(2.0, 2.5), Delta()])
def test_stationary_kernels_ignore_a_unix_time_offset(kernel, form):
    near = RNG.integers(0, 8, (30, 2)) / 4
    assert_allclose(kernel(form(near + np.array([1.7e9, 0]))), kernel(near), rtol=1e-12)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("shared", [True, False])
def test_context_times_action(form, shared):
    rows = np.column_stack([X[[0] * 6 if shared else slice(6), :3], [0, 1, 2, 0, 1, 2]])
    kernel = RBF().on([0, 2]) * Delta().on(slice(3, 4))
    expected = sk.RBF()(rows[:, [0, 2]]) * (rows[:, 3:] == rows[:, 3])
    assert_allclose(kernel(form(rows)), expected)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: RBF(0), "length_scale must be positive"),
        (lambda: Matern(1, float("nan")), "nu must be finite"),
        (lambda: Polynomial(1.5), "degree must be a whole number"),
        (lambda: -1 * RBF(), "must not be negative"),
        (lambda: RBF().on([9])(X), "column 9"),
        (lambda: RBF()(X, Y[:, :2]), "4 features but Y has 2"),
    ],
)
def test_bad_kernels_are_refused(make, message):
    with pytest.raises(ValueError, match=message):
        make()


def test_wide_dense_contexts_keep_their_digits():
    """Large blocks expand the square, which cancels within each of two far-apart clusters."""
    near = RNG.integers(0, 4, (60, 40)) / 4
    near[30:, 0] += 2.0**30
    assert_allclose(RBF(2.0)(near, near[::-1]), sk.RBF(2.0)(near, near[::-1]), rtol=1e-12)
