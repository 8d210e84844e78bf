"""The confidence rules, Thompson sampling and SquareCB, each against its formulas."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from oracles import Dense, linear, rbf
from scipy import sparse, stats
from sklearn.gaussian_process import kernels as sk

from kernelucb import ArmSet, KernelUCB, Nystrom, SquareCB, ThompsonSampling, load
from kernelucb.confidence import AMM, IGP, OFUL
from kernelucb.kernels import RBF, Delta, Linear, Matern
from kernelucb.ridge.primal import PrimalRidge

B, R, DELTA = 2.0, 0.3, 0.01
FORMULAS = {
    OFUL: lambda gamma, D: gamma**0.5 * B + R * (D + 2 * np.log(1 / DELTA)) ** 0.5,
    IGP: lambda gamma, D: gamma**0.5 * (B + R * (D + 2 + 2 * np.log(1 / DELTA)) ** 0.5),
    AMM: lambda gamma, D: (gamma * B**2 + R**2 * (D + 2 * np.log(1 / DELTA))) ** 0.5,
}


def by_action(X, Y):
    return rbf(0.4)(X[:, :1], Y[:, :1]) * (X[:, 1:] == Y[:, 1:].T)


KERNELS = {
    "rbf": (RBF(0.4), rbf(0.4)),
    "linear": (Linear(), linear),
    "affine": (0.5 * (3 * Linear() + 1), lambda X, Y: 1.5 * X @ Y.T + 0.5),
    "actions": (RBF(0.4).on([0]) * Delta().on([1]), by_action),
}


def contexts(rng, count):
    return np.column_stack([rng.random(count), rng.integers(3, size=count) / 2])


def log_determinant(dense):
    X = np.reshape(dense.contexts, (-1, 2))
    return np.linalg.slogdet(np.eye(len(X)) + dense.kernel(X, X) / dense.gamma)[1]


@given(
    st.sampled_from(list(FORMULAS)),
    st.sampled_from(list(KERNELS)),
    st.sampled_from([None, 5, 3100]),
    st.sampled_from([0.01, 1.0]),
    st.integers(0, 999),
)
def test_a_confidence_rule_plays_by_its_formula(rule, kernel, pool, gamma, seed):
    rng, (ours, direct) = np.random.default_rng(seed), KERNELS[kernel]
    policy, dense = KernelUCB(ours, gamma, rule(B, R, DELTA)), Dense(direct, gamma)
    fixed = pool and ArmSet(contexts(rng, pool))
    for t in range(6 if pool == 3100 else 45):
        arms = fixed or ArmSet(contexts(rng, 4))
        eta = FORMULAS[rule](gamma, log_determinant(dense))
        assert policy._exploration() == pytest.approx(eta, rel=1e-9)
        choice, scores = policy.select(arms), dense.scores(arms.contexts, eta)
        assert scores[choice.arm] > scores.max() - 1e-8
        policy.update(choice, reward := rng.normal())
        dense.add(arms.contexts[choice.arm], reward)
        if t % 20 == 3:
            policy.observe(batch := contexts(rng, 2)[[0, 1, 0]], rewards := rng.normal(size=3))
            dense.contexts, dense.rewards = [*dense.contexts, *batch], [*dense.rewards, *rewards]


@pytest.mark.parametrize("approximation", [None, Nystrom(tolerance=1e-9)])
def test_the_determinant_counts_white_noise_and_works_with_nystrom(approximation):
    kernel = sk.RBF(0.1) if approximation else sk.RBF(0.1) + sk.WhiteKernel(0.3)
    X = np.random.default_rng(0).random((5, 2))[[0, 1, 2, 0, 0, 3, 4]]
    policy = KernelUCB(kernel, 0.2, approximation=approximation)
    policy.observe(X, np.zeros(7))
    expected = np.linalg.slogdet(np.eye(7) + kernel(X) / 0.2)[1]
    assert policy._ridge.log_determinant() == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_a_linear_kernel_with_an_intercept_is_kept_in_the_primal(form):
    rng, dense = np.random.default_rng(0), Dense(lambda X, Y: 2 * X @ Y.T + 3, 0.5)
    policy, pool = KernelUCB(2 * Linear() + 3, 0.5), rng.random((3100, 8))
    arms = ArmSet(form(pool))
    for _ in range(20):
        policy.update(choice := policy.select(arms), reward := rng.random())
        dense.add(pool[choice.arm], reward)
    assert isinstance(policy._ridge.model, PrimalRidge)
    assert_allclose(policy.predict(arms), dense.predict(pool), atol=1e-9)
    squared = KernelUCB(Linear() * Linear())
    squared.observe(pool[:3], [0, 1, 0])
    assert not isinstance(squared._ridge.model, PrimalRidge)


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
@pytest.mark.parametrize("nu", [None, 0.5, 2.5, 1.2])
def test_a_length_scale_for_each_feature_is_scikit_learns(nu, form):
    rng, scales = np.random.default_rng(0), [0.5, 20.0, 3.0]
    X, Y = rng.normal(size=(6, 3)).clip(min=0), rng.normal(size=(4, 3))
    ours, theirs = (
        (Matern(scales, nu), sk.Matern(scales, nu=nu)) if nu else (RBF(scales), sk.RBF(scales))
    )
    assert_allclose(ours(form(X), form(Y)), theirs(X, Y))
    assert {ours} == {type(ours)(np.array(scales), *[nu] * bool(nu))}


@pytest.mark.parametrize(
    ("scales", "message"),
    [
        ([1, 0], r"length_scale\[1\] must be positive"),
        ([], "length_scale is empty"),
        ([[1, 2]], "length_scale must be one-dimensional"),
        ([1, np.nan], r"length_scale\[1\] must be finite"),
        ([1, 2, 3], "length_scale has 3 values, but contexts have 2 features"),
        ("12", "length_scale must be a number"),
    ],
)
def test_wrong_length_scales_are_named(scales, message):
    with pytest.raises(ValueError, match=message):
        KernelUCB(RBF(scales)).select(np.eye(2))


def posterior(kernel, X, y, arms, gamma):
    solved = np.linalg.solve(kernel(X, X) + gamma * np.eye(len(X)), kernel(X, arms))
    return solved.T @ y, (kernel(arms, arms) - kernel(arms, X) @ solved) / gamma


@pytest.mark.parametrize("offer", ["all", "subset", "array"])
@pytest.mark.parametrize("n_arms", [12, 300])
@pytest.mark.parametrize("kernel", KERNELS)
def test_thompson_draws_have_the_posteriors_mean_and_covariance(kernel, n_arms, offer):
    rng, (ours, direct) = np.random.default_rng(1), KERNELS[kernel]
    policy, pool = ThompsonSampling(ours, gamma=0.2, scale=0.7), ArmSet(contexts(rng, n_arms + 9))
    arms = {"all": pool, "array": pool.contexts}.get(offer, pool.subset(np.arange(n_arms)[::-1]))
    offered = getattr(arms, "contexts", arms)
    X, y = list(contexts(rng, 3)), [0.3, -1.0, 2.0]
    policy.observe(X, y)
    for _ in range(60):
        policy.update(choice := policy.select(arms), reward := rng.normal())
        X, y = [*X, offered[choice.arm]], [*y, reward]
    offer = policy._offers.checked(arms)
    draws = np.array([policy._sampler.draw(policy._ridge, offer, rng, i) for i in range(2500)])
    mean, covariance = posterior(direct, np.array(X), np.array(y), offered, 0.2)
    sd = 0.7 * np.sqrt(covariance.diagonal())
    assert abs((draws.mean(axis=0) - mean) / sd).max() < 0.09  # 4.5 standard errors
    assert abs((np.cov(draws.T) - 0.49 * covariance) / np.outer(sd, sd)).max() < 0.13


@pytest.mark.parametrize("copies", [1, 80])
def test_thompson_picks_each_arm_as_often_as_a_direct_draw_does(copies):
    distinct, X, y = np.array([[0.0], [0.1], [0.6], [1.0]]), np.array([[0.0], [0.9]]), [0.6, 0.2]
    policy, arms = ThompsonSampling(RBF(0.4), gamma=0.5), ArmSet(np.tile(distinct, (copies, 1)))
    policy.observe(X, y)
    picked = np.bincount([policy.select(arms).arm % 4 for _ in range(3000)])
    law = stats.multivariate_normal(*posterior(rbf(0.4), X, np.array(y), distinct, 0.5), seed=0)
    shares = np.bincount(law.rvs(400_000).argmax(axis=1)) / 400_000
    assert stats.chisquare(picked, 3000 * shares).pvalue > 0.001


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_thompson_on_many_arms_goes_on_alike_after_a_save(form, tmp_path):
    rng = np.random.default_rng(0)
    arms, outside = ArmSet(form(rng.random((400, 2)))), rng.random((2, 2))
    saved, unsaved = (ThompsonSampling(RBF(0.2), seed=3) for _ in range(2))

    def played(policy):
        policy.observe(outside, [0.2, 0.9])
        choices = [policy.select(arms) for _ in range(20)]
        for choice in choices:
            policy.update(choice, choice.arm % 2)
        return [choice.arm for choice in choices]

    assert played(saved) == played(unsaved)
    saved.save(tmp_path / "p")
    assert played(load(tmp_path / "p")) == played(unsaved) != played(saved)[::-1]


def test_thompson_refuses_too_many_arms_unless_it_can_draw_the_weights():
    arms = np.random.default_rng(0).random((10_001, 2))
    with pytest.raises(ValueError, match="arms has 10,001 rows, and a joint draw takes at most"):
        ThompsonSampling(RBF()).select(arms)
    policy = ThompsonSampling(Linear(), scale=0.0)
    policy.observe([[1.0, 0.0]], [1.0])
    assert policy.select(arms).arm == arms[:, 0].argmax()


def square_cb_chances(mean, rate):
    chances = np.array([1 / (len(mean) + rate * (max(mean) - own)) for own in mean])
    chances[np.argmax(mean)] += 1 - chances.sum()
    return chances


@given(st.integers(1, 9), st.floats(0, 30), st.integers(0, 999))
def test_square_cb_reports_the_formulas_probability(n_arms, rate_scale, seed):
    rng, dense = np.random.default_rng(seed), Dense(rbf(0.4), 0.5)
    policy = SquareCB(RBF(0.4), 0.5, seed, rate_scale=rate_scale)
    for t in range(1, 25):
        arms = rng.random((n_arms, 2))
        chances = square_cb_chances(dense.predict(arms)[0], rate_scale * np.sqrt(n_arms * t))
        choice = policy.select(arms)
        assert choice.probability == pytest.approx(chances[choice.arm], rel=1e-8)
        policy.update(choice, reward := rng.normal())
        dense.add(arms[choice.arm], reward)


def test_square_cb_plays_with_the_probability_that_it_reports(tmp_path):
    policy, arms = SquareCB(Delta(), rate_scale=3.0), ArmSet(np.eye(4))
    policy.observe(np.eye(4), [0.2, 2.0, 1.0, 2.0])
    counts, reported = np.zeros(4), np.zeros(4)
    for _ in range(4000):
        policy.discard(choice := policy.select(arms))  # so the rate stays that of the first round
        counts[choice.arm] += 1
        reported[choice.arm] = choice.probability
    assert_allclose(reported, square_cb_chances([0.1, 1.0, 0.5, 1.0], 6.0))
    assert stats.chisquare(counts, 4000 * reported).pvalue > 0.001
    choice = policy.select(arms)
    policy.save(tmp_path / "p")
    assert load(tmp_path / "p").pending[0].probability == choice.probability
