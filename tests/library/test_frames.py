"""The learner on items with texts and vectors, against a dense Gaussian process."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from oracles import model_of
from scipy import sparse

from kernelucb.fitting.fit import Recipe
from kernelucb.fitting.learner import Learner
from kernelucb.fitting.observations import Frame, Rows

NO_CONTEXT = Frame.empty(1)


def catalogue(rng, size=70):
    """A number, a category, words and a vector for each item."""
    cells = np.column_stack([rng.normal(size=size), rng.integers(3, size=size)])
    words = rng.random((size, 300)) < 2 / np.arange(3, 303)
    blocks = sparse.csr_array(words.astype(float)), rng.normal(size=(size, 4))
    return Frame(cells, np.array([False, True]), blocks, (1.0, 1.0))


def numbers(values):
    return Frame(np.array(values)[:, None], np.array([False]))


def trained(items, tried, rewards, **recipe):
    learner = Learner(Recipe(fresh_fits=200, **recipe), items)
    learner.learn_many(Rows.single(Frame.empty(len(tried)), tried, rewards))
    learner.keep_up()
    return learner


def top(learner, among, count):
    return learner.offer(NO_CONTEXT, among).top(count)


def dense_picks(learner, among, tried, rewards, count):
    """Each pick's posterior is solved for afresh, with those before it added to the rows."""
    fit, offer = learner.fit, learner.offer(NO_CONTEXT, among)
    every = Frame.empty(70), range(70), learner.features
    gram, (low, high, level, spread) = model_of(fit)(every, every), fit.scale

    def weights(rows):
        return np.linalg.solve(gram[np.ix_(rows, rows)] + fit.noise * np.eye(len(rows)), gram[rows])

    mean = (level + (rewards.clip(low, high) - level) @ weights(tried))[among]
    rows, left, picks = [*tried], [*range(len(among))], []
    for _ in range(count):
        variance = gram.diagonal() - (weights(rows) * gram[rows]).sum(0)
        width = spread * offer._bonuses(slice(None), variance[among])
        best = max(left, key=(mean + width).__getitem__)
        picks.append((among[best], mean[best], width[best]))
        rows.append(among[best])
        left.remove(best)
    return picks


@settings(max_examples=10)
@given(st.integers(0, 999), st.sampled_from([1, 6]), st.sampled_from([90, 250]))
def test_a_list_is_the_dense_solution_pick_by_pick(seed, count, n_rewards):
    items, among = catalogue(rng := np.random.default_rng(seed)), np.arange(5, 70)
    tried, rewards = rng.integers(70, size=n_rewards), rng.normal(size=n_rewards)
    learner = trained(items, tried, rewards + items.cells[tried, 0])
    expected = dense_picks(learner, among, tried, rewards + items.cells[tried, 0], count)
    assert_allclose(top(learner, among, count), expected, atol=1e-6)


def test_with_landmarks_a_list_starts_at_the_top_score_and_then_narrows():
    items = catalogue(rng := np.random.default_rng(0), 400)
    tried, among = rng.permutation(400)[:300], np.arange(400)
    rewards = np.sin(2 * items.cells[tried, 0]) + rng.normal(0, 0.3, 300)
    learner = trained(items, tried, rewards, exact_rows=150)
    actions, means, bonuses = map(list, zip(*top(learner, among, 5), strict=True))
    _, mean, alone = np.transpose(learner.offer(NO_CONTEXT, among).ranked(among))
    assert not learner.regression.is_exact
    assert (actions[0], bonuses[0]) == ((mean + alone).argmax(), pytest.approx(alone[actions[0]]))
    assert_allclose(means, learner.predict(NO_CONTEXT, among)[0][actions])
    assert (bonuses[1:] < alone[actions[1:]]).all()


@pytest.mark.parametrize("part", [0, 1])
def test_the_block_that_matters_gets_the_higher_weight(part):
    items = catalogue(rng := np.random.default_rng(1), 200)
    rewards = items.blocks[0][:, :3].sum(axis=1) if part == 0 else np.sin(items.blocks[1][:, 0])
    weights = trained(items, range(200), rewards + rng.normal(0, 0.1, 200)).fit.logarithms[-2:]
    assert weights[part] > weights[1 - part] + 1


@pytest.mark.parametrize(("scale", "shift"), [(1e-200, 0), (1e140, 0), (3, -1000), (1, 1e6)])
def test_the_scale_of_the_rewards_changes_only_the_units(scale, shift):
    items = catalogue(rng := np.random.default_rng(0))
    tried, rewards, every = rng.integers(70, size=90), rng.normal(size=90), np.arange(70)
    plain = np.array(top(trained(items, tried, rewards), every, 8))
    scaled = top(trained(items, tried, scale * rewards + shift), every, 8)
    assert_allclose(scaled, plain * [1, scale, scale] + [0, shift, 0], 1e-6)


@pytest.mark.parametrize(("reward", "sign"), [(1, 1), (250, 1), (-1, -1), (0, 0)])
def test_one_reward_is_compared_with_zero(reward, sign):
    learner = trained(numbers([0.0, 0.8, 2.0, 5.0]), [0], [reward])
    means = learner.predict(NO_CONTEXT, np.arange(4))[0]
    assert np.sign(means[1] - means[3]) == sign


def test_after_many_equal_rewards_the_first_that_differs_counts():
    learner = trained(numbers([0.0, 1.0]), [0] * 300, [0] * 300)
    learner.learn(NO_CONTEXT, 1, 1.0)
    learner.keep_up()
    assert learner.predict(NO_CONTEXT, np.arange(2))[0][1] > 0.2


def test_without_rewards_a_list_spreads_over_near_copies():
    items = Frame.empty(20).with_block(sparse.csr_array(np.repeat(np.eye(4), 5, axis=0)))
    picks = top(trained(items, [], []), np.arange(20), 4)
    assert [pick.action for pick in picks] == [0, 5, 10, 15]  # ties go to the earliest item
