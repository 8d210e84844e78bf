import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kernelucb import GPUCB, ArmSet, KernelUCB, SupKernelUCB
from kernelucb.kernels import RBF, Delta, Linear, Matern
from kernelucb.policies.sup_kernel_ucb import Schedule
from kernelucb.ridge.primal import SquareRoot
from kernelucb.study.simulation import instances, long_runs
from kernelucb.study.simulation.bursts import BurstRun
from kernelucb.study.simulation.long_runs import batched_pulls, noiseless_pulls
from kernelucb.theory import effective_dimension, information_gain


@given(
    seed=st.integers(0, 2**32),
    horizon=st.sampled_from([3, 64, 700, 1500]),
    eta=st.sampled_from([0.1, 0.25, 0.5, 1.3]),
    gamma=st.sampled_from([0.05, 1.0]),
    kernel=st.sampled_from([RBF(0.3), RBF(2.0), Matern(0.5), Delta()]),
    blocks=st.sampled_from([1, 2, 5]),
    norm_free=st.sampled_from([False, False, "doubling", "known gain"]),
)
def test_bursts_make_the_pulls_of_the_round_by_round_policy(
    seed, horizon, eta, gamma, kernel, blocks, norm_free
):
    rng = np.random.default_rng(seed)
    n_arms = int(rng.integers(1, 7 if blocks == 1 else 4))
    X = rng.random((blocks, n_arms, 3))
    rewards = rng.random((horizon, n_arms)) < rng.random(n_arms)
    settings = {"horizon": horizon, "gamma": gamma, "eta": eta}
    schedule = Schedule(**settings)
    if norm_free:
        gain_bound = 1.5 if norm_free == "known gain" else None
        settings = {"horizon": horizon, "gamma": 20 * gamma, "delta": 0.5, "gain_bound": gain_bound}
        schedule = Schedule.without_a_norm(**settings, n_arms=n_arms)
    policy = SupKernelUCB(
        kernel, n_arms=n_arms, explore="first", norm_free=bool(norm_free), **settings
    )
    arms, expected, drawn = [ArmSet(contexts) for contexts in X], [], []
    for t, row in enumerate(rewards):
        block = ((t + 1) * blocks - 1) // horizon
        choice = policy.select(arms[block])
        policy.update(choice, row[choice.arm])
        expected.append((block, choice.arm, choice.level))

    def draw(block, arm, pulls):
        drawn.append(pulls)
        return rewards[sum(drawn) - pulls : sum(drawn), arm].sum()

    features = np.linalg.cholesky(kernel(X.reshape(-1, 3))).reshape(blocks, n_arms, -1)
    made = BurstRun(features, draw, schedule).bursts
    assert [(b.block, b.arm, b.level) for b in made for _ in range(b.pulls)] == expected


@pytest.mark.parametrize("kernel", ["RBF", "linear"])
@pytest.mark.parametrize("gamma", [1.0, 0.01])
def test_the_linear_algebra_at_counts_near_1e15(kernel, gamma):
    rng, n = np.random.default_rng(0), 12
    features = instances.random_instance(rng, kernel, n).features[0]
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
    instance = instances.random_instance(rng, "RBF", 25, blocks=2, spread=3).with_norm(1.0)
    policies = ("sup_kernel_ucb", "sup_kernel_ucb_corrected", "sup_kernel_ucb_broken", "uniform")
    runs = [long_runs.long_run(instance, policy, 10**15, rng) for policy in policies]
    assert sum(burst.pulls for burst in runs[0].record.bursts) == 10**15
    assert len(runs[0].record.bursts) <= 50 * 25  # each context at most once a level
    for column in ("violated", "corrected_violated"):
        assert [run.row[column] for run in runs] == [False, False, True, True]
    gap = (instance.means.max(axis=1) - instance.means.mean(axis=1)).mean()
    assert runs[3].row["regret"] == pytest.approx(1e15 * gap, rel=1e-6)
    assert runs[3].row["pseudo_regret"] == pytest.approx(1e15 * gap, rel=1e-6)


@pytest.mark.parametrize(("length", "mean"), [(1.1, 0.5), (0.5, 1.1), (0.5, -0.1)])
def test_an_instance_outside_the_assumptions_is_refused(length, mean):
    with pytest.raises(ValueError, match="an instance needs"):
        instances.orthogonal_arms([length, 1], [mean, 0.5])


@pytest.mark.parametrize("gap", [0.01, 0.2, 0.9])
def test_noiseless_pulls_are_those_of_gp_ucb(gap):
    means, horizon = gap * np.array([0, 1, 0, 0, 1.0]), 1500
    policy, arms = GPUCB(Linear(), 0.25, 0.05, agnostic=(1, 1e-5)), ArmSet(np.eye(5))
    pulls = np.zeros(5)
    for _ in range(horizon):
        choice = policy.select(arms)
        policy.update(choice, means[choice.arm])
        pulls[choice.arm] += 1
    eta = np.sqrt(0.25 * (2 + 300e-5 * np.log(horizon / 0.05) ** 3))
    found = noiseless_pulls(means, horizon, 0.25, eta)
    assert found[means == 0] == pytest.approx(pulls[means == 0], abs=1)
    assert found.sum() == pytest.approx(horizon)


def test_batched_pulls_are_close_to_those_of_kernel_ucb():
    instance = instances.one_good_arm_in_four("RBF", 4, False).with_small_gaps(0.5)
    policy, arms = KernelUCB(Linear(), 0.25, eta=4.0), ArmSet(instance.features[0])
    rng, pulls = np.random.default_rng(0), np.zeros(4)
    for _ in range(10_000):
        choice = policy.select(arms)
        policy.update(choice, instance.means[0, choice.arm])  # the noise would average out
        pulls[choice.arm] += 1
    found = np.mean(
        [batched_pulls(instance, 10_000, 0.25, lambda t: 4.0, rng) for _ in range(40)], 0
    )
    assert found == pytest.approx(pulls, rel=0.15)


@given(st.integers(0, 2**32), st.sampled_from(instances.KERNELS), st.sampled_from([1e-3, 1, 1e4]))
def test_no_pulls_gain_more_than_the_gain_bound(seed, kernel, gamma):
    rng = np.random.default_rng(seed)
    instance = instances.random_instance(rng, kernel, 4, blocks=2, shortest=0.1)
    contexts = instance.features.reshape(8, -1)
    for concentration in 0.1, 1000:
        pulls = rng.multinomial(10**6, rng.dirichlet(np.full(8, concentration)))
        matrix = np.eye(contexts.shape[1]) + (contexts.T * pulls) @ contexts / gamma
        assert np.linalg.slogdet(matrix)[1] / 2 <= instance.gain_bound(gamma, 10**6)


def test_a_loose_norm_bound_reaches_both_the_policy_and_its_bound():
    instance, rng = instances.orthogonal_arms([1, 1], [0.6, 0.8]), np.random.default_rng(0)
    run = long_runs.long_run(instance, "sup_kernel_ucb_corrected", 1000, rng, 4.0, norm_margin=7)
    assert run.row["norm_bound"] == pytest.approx(7)
    assert run.record.eta == pytest.approx(np.sqrt(np.log(4 * 1000 * 2 * 6 / 0.05) / 2) + 2 * 7)
