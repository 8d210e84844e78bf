"""The parts of the self-tuning regression, each against its formula."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from oracles import Dense, mixture, rbf
from scipy import optimize, stats

from kernelucb import ArmSet
from kernelucb.fitting.encoding import fit_encoding
from kernelucb.fitting.likelihood import Block, Likelihood, Sample
from kernelucb.fitting.observations import Rows, reward_scale
from kernelucb.kernels import RBF
from kernelucb.ridge.approximate import LandmarkRidge, informative_rows


@pytest.mark.parametrize("singles", [3, 1, 0])
def test_the_likelihood_is_that_of_every_reward_and_the_steps_reach_its_top(singles):
    """Of three coordinates, the first few have a weight each, and any others share one."""
    rng, blocks, every, squares = np.random.default_rng(0), [], [], 0.0
    for size in (25, 12):
        X, rows = rng.normal(size=(size, 3)) / 3, np.append(range(size), rng.integers(size, size=8))
        y, counts = np.sin(5 * X[rows, 0]) + rng.normal(0, 0.4, len(rows)), np.bincount(rows)
        products = [X[:, singles:] @ X[:, singles:].T] if singles < 3 else []
        blocks.append(
            Block(X[:, :singles], products, counts, means := np.bincount(rows, y) / counts)
        )
        every.append((X[rows], y))
        squares += ((y - means[rows]) ** 2).sum()
    kinds, sets = np.array([0, 0, 2])[:singles], int(singles < 3)
    likelihood = Likelihood(Sample(blocks, 16, squares), kinds, sets, 0.3, mixture=True)
    prior = stats.multivariate_normal(likelihood.prior, np.linalg.inv(likelihood.precision))

    def direct(point):
        kernel, noise, roots = mixture(*np.exp(point[:4])), np.exp(point[4]), np.exp(point[5:] / 2)
        roots = roots[np.minimum(range(3), singles)]
        grams = ((kernel(X * roots, X * roots) + noise * np.eye(len(y)), y) for X, y in every)
        return sum(stats.multivariate_normal(cov=K).logpdf(y) for K, y in grams) + prior.logpdf(
            point
        )

    start, other = likelihood.prior, likelihood.prior + rng.normal(size=len(likelihood.prior))
    value, solved = likelihood.evaluate(other)
    assert value - likelihood.evaluate(start)[0] == pytest.approx(direct(other) - direct(start))
    gradient = likelihood.derivatives(other, solved)[0]
    assert_allclose(gradient, optimize.approx_fprime(other, direct, 1e-7), atol=1e-4)
    top = -optimize.minimize(lambda point: -direct(point), start).fun
    assert direct(likelihood.most_probable(start)) > top - 0.5
    y = np.concatenate([y for _, y in every])
    only_noise = stats.norm(0, np.sqrt(np.mean(y**2))).logpdf(y).sum()
    gain = direct(other) - prior.logpdf(other) - only_noise
    assert likelihood.signal_gain(other) == pytest.approx(gain)


def fitc(kernel, gamma, landmarks, X, counts, means, probes):
    """Snelson and Ghahramani's equations, with whole matrices."""
    inverse = np.linalg.inv(kernel(landmarks, landmarks))

    def projected(A, B):
        return kernel(A, landmarks) @ inverse @ kernel(landmarks, B)

    noise = gamma / counts + (kernel(X, X) - projected(X, X)).diagonal()
    solved = np.linalg.solve(projected(X, X) + np.diag(noise), k := projected(X, probes))
    return solved.T @ means, kernel(probes, probes) - k.T @ solved


@settings(max_examples=15)
@given(st.integers(0, 999), st.integers(0, 150), st.floats(0.01, 1))
def test_landmarks_follow_the_equations_of_fitc(seed, singles, gamma):
    rng = np.random.default_rng(seed)
    X, y, probes = rng.random((40 + singles, 3)), rng.normal(size=40 + singles), rng.random((50, 3))
    counts = np.append(rng.uniform(0.1, 5, 40), np.ones(singles))
    ridge, arms = LandmarkRidge.among(RBF(0.3), gamma, X[:20]), ArmSet(X)
    ridge.add_counted(X[:40], counts[:40], (counts * y)[:40])
    for row in range(40, len(y)):
        ridge.add(arms._played(row), y[row])
    landmarks, weights = ridge.expansion()
    mean, covariance = fitc(rbf(0.3), gamma, landmarks, X, counts, y, probes)
    width = np.sqrt(covariance.diagonal() / gamma)
    assert_allclose(ridge.joint(ArmSet(probes)).covariance, covariance, atol=1e-5)
    top = np.sort(ridge.scores(ArmSet(probes), 0.3, k=12))[-12:]
    assert_allclose(top, np.sort(mean + 0.3 * width)[-12:], atol=1e-5)
    assert_allclose(ridge.predict(ArmSet(probes)), (mean, width), atol=1e-5)
    assert_allclose(rbf(0.3)(probes, landmarks) @ weights, mean, atol=1e-5)
    assert ridge.scores(ArmSet(probes), 0.3).argmax() == (mean + 0.3 * width).argmax()
    copy = LandmarkRidge(RBF(0.3), gamma, ridge.state())
    assert_allclose(copy.predict(ArmSet(probes)), (mean, width), atol=1e-5)


@settings(max_examples=15)
@given(st.integers(0, 999), st.integers(1, 60), st.floats(0.01, 1))
def test_the_landmarks_cheap_bound_stays_above_the_variance(seed, size, gamma):
    rng = np.random.default_rng(seed)
    X, y, probes = rng.random((200, 2)), rng.normal(size=200), rng.random((30, 2))
    ridge = LandmarkRidge.among(RBF(0.3), gamma, X[:size])
    landmarks = ridge.expansion()[0]
    for start, end in [(0, 150), (150, 200)]:
        ridge.add_counted(X[start:end], np.ones(end - start), y[start:end])
        exact = fitc(rbf(0.3), gamma, landmarks, X[:end], np.ones(end), y[:end], probes)[1]
        bounds = np.array([ridge.variance_bound(row, 1.0) for row in rbf(0.3)(probes, landmarks)])
        assert (bounds >= exact.diagonal() - 1e-6).all()
    assert len(landmarks) < 8 or bounds.min() < 0.9


def test_with_every_context_a_landmark_the_regression_is_exact():
    rng, dense = np.random.default_rng(0), Dense(rbf(0.2), 0.01)
    X, probes = rng.random((15, 4)), rng.random((9, 4))
    dense.contexts, dense.rewards = list(X), rng.normal(size=15).tolist()
    ridge = LandmarkRidge.among(RBF(0.2), 0.01, np.vstack([X, X]))
    ridge.add_counted(X, np.ones(15), np.array(dense.rewards))
    assert len(ridge.expansion()[0]) == 15
    assert_allclose(ridge.predict(ArmSet(probes)), dense.predict(probes), atol=1e-6)


def test_the_rows_of_a_rare_kind_are_chosen_as_informative():
    X = np.random.default_rng(0).random((3000, 2))
    rare = np.hypot(*(X - 0.5).T) < 0.03
    chosen = informative_rows(RBF(0.2), 0.01, X, np.ones(3000), 1.0 * rare, 150)
    assert len(set(chosen)) == 150
    assert 3 < rare.sum() == rare[chosen].sum()


def rows_of(rewards, contexts=None):
    contexts = np.zeros((len(rewards), 0)) if contexts is None else contexts
    return Rows.single(contexts, np.zeros(len(rewards)), rewards)


@given(st.lists(st.tuples(st.integers(0, 3), st.floats(-1e3, 1e3)), min_size=1, max_size=30))
def test_merging_repeats_keeps_each_contexts_count_mean_and_deviation(pairs):
    contexts, rewards = np.array(pairs).T
    merged = rows_of(rewards, contexts[:, None]).without_repeats()
    assert merged.contexts[:, 0].tolist() == list(dict.fromkeys(contexts))
    for context, _, count, mean, deviation in zip(*merged, strict=True):
        own = rewards[contexts == context]
        assert_allclose([count, mean, deviation], [len(own), own.mean(), own.std()], atol=1e-9)


@pytest.mark.parametrize(
    ("rewards", "is_clipped"),
    [
        ([0] * 999 + [1], False),
        ([0] * 990 + [12, 30, 9, 45, 20, 18, 11, 25, 16, 50], False),
        ([*np.linspace(0, 1, 200), *[50] * 4], False),
        ([*np.linspace(0, 1, 200), 50], True),
        ([0] * 990 + [1] * 10 + [1e9], True),
    ],
)
def test_only_a_value_that_is_extreme_and_does_not_recur_is_clipped(rewards, is_clipped):
    scale = reward_scale(rows_of(rewards))
    assert (scale.high < rewards[-1]) == is_clipped
    standard = scale.standard(np.array(rewards))
    assert_allclose([standard.mean(), standard.std()], [0, 1], atol=1e-9)


def test_a_numbers_coordinates_are_its_clipped_z_score_and_its_ranks_normal_score():
    values = np.random.default_rng(0).lognormal(0, 2, 80).round(1)
    encoding = fit_encoding(values[:, None], None, None, ranks=True)
    coordinates = encoding.of(values[:, None])
    normal_scores = stats.norm.ppf((stats.rankdata(values) - 0.5) / 80)
    for got, expected in zip(
        coordinates.T, [stats.zscore(values).clip(-4, 4), normal_scores], strict=True
    ):
        assert_allclose(stats.zscore(got), stats.zscore(expected), atol=1e-9)
    assert 2 * coordinates.var(axis=0).sum() == pytest.approx(1)


@pytest.mark.parametrize("width", [20, 200])
def test_a_pixel_that_is_rarely_lit_keeps_the_scale_of_the_others(width):
    rng = np.random.default_rng(0)
    lit = rng.random((2000, width)) < np.append(0.005, np.full(width - 1, 0.4))
    pixels = lit * rng.integers(1, 256, lit.shape).astype(float)
    encoding = fit_encoding(pixels, None, np.zeros(width, bool), ranks=True)
    moves = encoding.of(255 * np.eye(width)) - encoding.of(np.zeros((1, width)))
    lengths = np.linalg.norm(moves, axis=1)
    assert_allclose(lengths[0], lengths[1:], rtol=0.05)
