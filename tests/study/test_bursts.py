import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kernelucb import ArmSet, SupKernelUCB
from kernelucb.kernels import RBF, Delta, Linear, Matern
from kernelucb.ridge.primal import SquareRoot
from kernelucb.simulation import long_runs
from kernelucb.simulation.bursts import bursts
from kernelucb.theory import effective_dimension, information_gain


@given(
    seed=st.integers(0, 2**32),
    horizon=st.sampled_from([3, 64, 700, 1500]),
    eta=st.sampled_from([0.1, 0.25, 0.5, 1.3]),
    gamma=st.sampled_from([0.05, 1.0]),
    kernel=st.sampled_from([RBF(0.3), RBF(2.0), Matern(0.5), Delta()]),
)
def test_bursts_make_the_pulls_of_the_round_by_round_policy(seed, horizon, eta, gamma, kernel):
    rng = np.random.default_rng(seed)
    X = rng.random((rng.integers(1, 7), 2))
    rewards = rng.random((horizon, len(X))) < rng.random(len(X))
    settings = {"horizon": horizon, "gamma": gamma, "eta": eta}
    policy, arms = SupKernelUCB(kernel, n_arms=len(X), explore="first", **settings), ArmSet(X)
    expected, made = [], []
    for row in rewards:
        choice = policy.select(arms)
        policy.update(choice, row[choice.arm])
        expected.append((choice.arm, choice.level))

    def draw(arm, pulls):
        return rewards[len(made) : len(made) + pulls, arm].sum()

    for burst in bursts(np.linalg.cholesky(kernel(X)), draw, **settings):
        made += [(burst.arm, burst.level)] * burst.pulls
    assert made == expected


@pytest.mark.parametrize("kernel", [RBF(1.0), Linear()])
@pytest.mark.parametrize("gamma", [1.0, 0.01])
def test_the_linear_algebra_at_counts_near_1e15(kernel, gamma):
    rng, n = np.random.default_rng(0), 12
    features = long_runs.kernel_instance(kernel, rng, n, 3, 0.9).features
    pulls = np.array([9e14, 3e14, 1e15, 1, 7, 1e3, 1e6, 1e9, 1e12, 2, 1e14, 5])
    means, root = rng.random(n), SquareRoot(features.shape[1], gamma)
    for arm in range(n):
        root.add(np.sqrt(pulls[arm]) * features[[arm]], np.sqrt(pulls[[arm]]) * means[arm])
    with mpmath.workdps(60):
        F, counts = mpmath.matrix(features.tolist()), [mpmath.mpf(count) for count in pulls]
        K, weights = F * F.T, mpmath.diag([mpmath.sqrt(count) for count in counts])
        solved = (K + mpmath.diag([gamma / count for count in counts])) ** -1 * K
        mean = [float(value) for value in solved.T * mpmath.matrix(means.tolist())]
        squared = [float((K[i, i] - (K * solved)[i, i]) / gamma) for i in range(n)]
        exact = [float(value) for value in mpmath.eigsy(weights * K * weights, eigvals_only=True)]
    ours = root.moments(features)
    assert (abs(ours[0] - mean) < 1e-4 * np.sqrt(squared)).all()  # a tiny share of a width
    assert ours[1] == pytest.approx(squared, rel=1e-6, abs=0)
    spectrum = long_runs.spectrum(features, pulls)
    assert information_gain(spectrum, gamma) == pytest.approx(information_gain(exact, gamma), 1e-8)
    dimensions = {effective_dimension(s, gamma, horizon=1e15) for s in (spectrum, exact)}
    assert len(dimensions) == 1


def test_a_run_to_1e15_is_a_few_hundred_bursts_and_the_controls_are_caught():
    rng = np.random.default_rng(0)
    instance = long_runs.kernel_instance(RBF(0.5), rng, 50, 8, 0.9)
    assert instance.means.max() == pytest.approx(0.9)

    def draw(arm, pulls):
        return rng.binomial(pulls, instance.means[arm])

    made = list(bursts(instance.features, draw, horizon=10**15, gamma=1.0, eta=9.0))
    assert sum(burst.pulls for burst in made) == 10**15
    assert len(made) <= 50 * 25  # each arm at most once a level
    policies = ("sup_kernel_ucb", "sup_kernel_ucb_broken", "uniform")
    rows = [long_runs.long_run(instance, policy, 10**15, rng) for policy in policies]
    assert [row["violated"] for row in rows] == [False, True, True]
    assert rows[2]["regret"] == pytest.approx(1e15 * (0.9 - instance.means.mean()), rel=1e-6)
