"""Choice by choice against scikit-learn's GP and a textbook LinUCB."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from oracles import Primal
from scipy import sparse
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process import kernels as sk

from kernelucb import GPUCB, ArmSet, KernelUCB, LinUCB
from kernelucb.kernels import RBF, Linear


@pytest.mark.parametrize("fixed", [True, False])
@pytest.mark.parametrize("agnostic", [None, (2.0, 0.001)])
@pytest.mark.parametrize("kernel", [RBF(0.5), sk.RBF(0.5), sk.RBF(0.5) + sk.WhiteKernel(0.1)])
def test_gp_ucb_is_scikit_learns_gp(kernel, agnostic, fixed):
    rng = np.random.default_rng(1)
    policy = GPUCB(kernel=kernel, noise_variance=0.2, delta=0.1, agnostic=agnostic)
    theirs = sk.RBF(0.5) if isinstance(kernel, RBF) else kernel
    gp = GaussianProcessRegressor(theirs, alpha=0.2, optimizer=None)
    arms, X, y = rng.random((7, 2)), [], []
    for t in range(1, 130):
        arms = arms if fixed else rng.random((rng.integers(1, 9), 2))
        mean, sd = gp.predict(arms, return_std=True)
        beta = 2 * np.log(len(arms) * t**2 * np.pi**2 / 0.6)
        beta = 4 + 0.3 * np.log(10 * t) ** 3 if agnostic else beta
        choice = policy.select(arms)
        assert choice.arm == np.argmax(mean + np.sqrt(beta) * sd)
        X.append(arms[choice.arm])
        y.append(np.sin(3 * X[-1].sum()) + rng.normal(0, 0.3))
        policy.update(choice, y[-1])
        gp.fit(X, y)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(("n_arms", "dimension", "fixed"), [(8, 5, 0), (400, 20, 1), (5, 140, 0)])
def test_linear_kernel_is_lin_ucb(n_arms, dimension, fixed, form):
    """With 140 features the policies start in the dual and move to the primal on the way."""
    rng = np.random.default_rng(2)
    opaque = 1.0 * Linear()  # stays in the dual
    policies = [KernelUCB(Linear(), 0.7, 0.9), KernelUCB(opaque, 0.7, 0.9), LinUCB(0.7, 0.9)]
    oracle, theta = Primal(0.7), rng.normal(size=dimension)
    for t in range(200):
        if t == 0 or not fixed:
            arms = rng.normal(size=(n_arms, dimension)) / np.sqrt(dimension)
            offer = ArmSet(form(arms))
        expected, moments = oracle.scores(arms, 0.9).argmax(), oracle.predict(arms)
        reward = arms[expected] @ theta + rng.normal()
        for policy in policies:
            assert_allclose(policy.predict(offer), moments, atol=1e-9)
            choice = policy.select(offer)
            assert choice.arm == expected
            policy.update(choice, reward)
        oracle.add(arms[expected], reward)
