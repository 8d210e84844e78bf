"""The parts of the self-tuning regression, each against its formula."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from oracles import Dense, mixture, rbf
from scipy import optimize, stats

from kernelucb import ArmSet
from kernelucb._arms import as_played
from kernelucb.fitting.encoding import fit_encoding
from kernelucb.fitting.likelihood import Block, Likelihood, Sample, Setting
from kernelucb.fitting.observations import Rows, reward_scale
from kernelucb.kernels import RBF
from kernelucb.ridge.approximate import LandmarkRidge, informative_rows


@pytest.mark.parametrize("singles", [3, 1, 0])
def test_the_likelihood_is_that_of_every_reward_and_the_steps_reach_its_top(singles):
    """Of three coordinates, the first few have a weight each, and any others share one."""
    rng, blocks, every, squares = np.random.default_rng(0), [], [], 0.0
    for size in (25, 12):
        X, rows = rng.normal(size=(size, 3)) / 3, np.append(range(size), rng.integers(size, size=8))
        actions = rng.integers(3, size=size)
        y = np.sin(5 * X[rows, 0] + actions[rows]) + rng.normal(0, 0.4, len(rows))
        counts, same = np.bincount(rows), np.equal.outer(actions, actions)
        products = [X[:, singles:] @ X[:, singles:].T] if singles < 3 else []
        means = np.bincount(rows, y) / counts
        blocks.append(Block(X[:, :singles], products, same, counts, means))
        every.append((X[rows], same[np.ix_(rows, rows)], y))
        squares += ((y - means[rows]) ** 2).sum()
    kinds, sets = np.array([0, 0, 2])[:singles], int(singles < 3)
    setting = Setting(0.3, 1.0, 1.0, 1.0, own_odds=1.0, is_mixture=True)
    likelihood = Likelihood(Sample(blocks, 16, squares), kinds, sets, setting)
    prior = stats.multivariate_normal(likelihood.prior, np.linalg.inv(likelihood.precision))

    def direct(point):
        constant, linear, rough, smooth, noise, level, *odds = np.exp(point[:8])
        roots, total = np.exp(point[8:] / 2)[np.minimum(range(3), singles)], prior.logpdf(point)
        for X, same, y in every:
            K = constant + level * same + noise * np.eye(len(y))
            for terms, own in zip([(linear, 0, 0), (0, rough, smooth)], odds, strict=True):
                K += mixture(0, *terms)(X * roots, X * roots) * (1 + own * same) / (1 + own)
            total += stats.multivariate_normal(cov=K).logpdf(y)
        return total

    start, other = likelihood.prior, likelihood.prior + rng.normal(size=len(likelihood.prior))
    value, solved = likelihood.evaluate(other)
    assert value - likelihood.evaluate(start)[0] == pytest.approx(direct(other) - direct(start))
    gradient = likelihood.derivatives(other, solved)[0]
    assert_allclose(gradient, optimize.approx_fprime(other, direct, 1e-7), atol=1e-4)
    top = -optimize.minimize(lambda point: -direct(point), start).fun
    assert direct(likelihood.most_probable(start)) > top - 0.5


@pytest.mark.parametrize("deviation", [0.03, 0.6])
def test_the_validated_noise_is_the_one_that_predicts_left_out_rewards_best(deviation):
    rng = np.random.default_rng(0)
    X, counts = rng.normal(size=(40, 1)), rng.integers(1, 3, 40).astype(float)
    y = np.sin(2 * X[:, 0]) + rng.normal(0, deviation, 40)
    block = Block(X, [], np.ones((40, 40), bool), counts, y)
    likelihood = Likelihood(
        Sample([block], 0, 0), np.zeros(1, int), 0, Setting(0, 1, 1, 1, 1, True)
    )
    point = np.log([1, 0.1, 0.5, 1, 0.01, 0.2, 1, 1, 2])

    def error(share):
        K = mixture(1.2, 0.1, 0.5 * (1 - share), 1 - share)(X * 2**0.5, X * 2**0.5)
        K += np.diag((0.01 + 1.5 * share) / counts)
        rests = ~np.eye(40, dtype=bool)
        means = [K[at, r] @ np.linalg.solve(K[np.ix_(r, r)], y[r]) for at, r in enumerate(rests)]
        return counts @ (y - means) ** 2

    best = min([0, 0.1, 0.4, 0.85], key=error)
    assert (best > 0) == (deviation > 0.1)
    validated = np.exp(likelihood.with_validated_noise(point))
    assert validated[3:5] == pytest.approx([1 - best, 0.01 + 1.5 * best])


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
    ridge = LandmarkRidge.of(RBF(0.3), gamma, 20, X[:30], counts[:30], (counts * y)[:30])
    ridge.add_counted(X[30:40], counts[30:40], (counts * y)[30:40])
    for row in range(40, len(y)):
        ridge.add(as_played(ArmSet(X), row), y[row])
    landmarks, weights = ridge.expansion()
    mean, covariance = fitc(rbf(0.3), gamma, landmarks, X, counts, y, probes)
    width = np.sqrt(covariance.diagonal() / gamma)
    assert_allclose(ridge.joint(ArmSet(probes)).covariance, covariance, atol=1e-5)
    assert_allclose(ridge.predict(ArmSet(probes)), (mean, width), atol=1e-5)
    assert_allclose(rbf(0.3)(probes, landmarks) @ weights, mean, atol=1e-5)
    copy = LandmarkRidge(RBF(0.3), gamma, ridge.state())
    assert_allclose(copy.predict(ArmSet(probes)), (mean, width), atol=1e-5)


def test_with_every_context_a_landmark_the_regression_is_exact():
    rng, dense = np.random.default_rng(0), Dense(rbf(0.2), 0.01)
    X, probes = rng.random((15, 4)), rng.random((9, 4))
    dense.contexts, dense.rewards = list(X), rng.normal(size=15).tolist()
    ridge = LandmarkRidge.of(RBF(0.2), 0.01, 30, X, np.ones(15), np.array(dense.rewards))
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
    for context, _, _, count, mean, deviation in zip(*merged, strict=True):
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
