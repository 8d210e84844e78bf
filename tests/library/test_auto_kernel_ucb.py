"""AutoKernelUCB: its invariances, rewards that could derail it, and a direct GP's choices."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from oracles import fitted_process
from scipy import sparse

from kernelucb import ArmSet, AutoKernelUCB
from kernelucb.fitting.encoding import fit_encoding


def problem(form, rng, rounds):
    """Each round's contexts, and their mean rewards."""
    if form == "documents":
        pool = rng.random((60, 200)) * (rng.random((60, 200)) < 0.05)
        means = (pool[:, :12] > 0).any(axis=1) * 0.8
    else:
        pool = rng.random((60 * rounds if form == "fresh" else 60, 150 if form == "wide" else 3))
        pool[:, 2] = pool[:, 2] > 0.5
        means = np.exp(-8 * (pool[:, 0] - 0.6) ** 2)
    size = {"fresh": 6, "documents": 10}.get(form)
    rows = [rng.choice(len(pool), size, False) if size else slice(None) for _ in range(rounds)]
    return [(pool[each], means[each]) for each in rows]


def played(rounds, contexts=np.array, reward=float, seed=0):
    policy, rng, arms = AutoKernelUCB(seed), np.random.default_rng(5), []
    for offer, means in rounds:
        choice = policy.select(contexts(offer))
        policy.update(choice, reward(rng.random() < means[choice.arm]))
        arms.append(choice.arm)
    return arms


@pytest.mark.parametrize("form", ["fixed", "fresh", "wide", "documents"])
@settings(max_examples=4)
@given(st.integers(0, 999), st.floats(-1e4, 1e4), st.floats(-3, 9))
def test_units_change_no_choice(form, seed, shift, exponent):
    rng = np.random.default_rng(seed)
    rounds = problem(form, rng, 80)
    width = rounds[0][0].shape[1]
    factors = 10 ** rng.uniform(-6, 6, width) * rng.choice([1, -1], width) ** (form != "documents")
    offsets = factors * rng.uniform(-300, 300, width) * (form != "documents")
    plain = played(rounds)
    assert played(rounds, reward=lambda r: shift + 10**exponent * r) == plain
    assert played(rounds, contexts=lambda X: X * factors + offsets) == plain
    assert played(rounds, contexts=sparse.csr_array) == plain
    assert played(rounds, seed=1) != plain


@pytest.mark.parametrize("form", ["fixed", "fresh", "documents"])
def test_it_learns(form):
    rounds = problem(form, np.random.default_rng(0), 300)
    late = zip(rounds[200:], played(rounds, reward=lambda r: r + 3.0)[200:], strict=True)
    ours, uniform = np.mean(
        [(m.max() - m[arm], m.max() - m.mean()) for (_, m), arm in late], axis=0
    )
    assert ours < uniform / 3


def test_it_finds_the_features_that_matter():
    rng, policy = np.random.default_rng(0), AutoKernelUCB()
    X = rng.random((200, 6))
    policy.observe(X, np.sin(6 * X[:, 1]) + rng.normal(0, 0.1, 200))
    mean, deviation = policy.predict(probes := rng.random((200, 6)))
    assert np.std(mean - np.sin(6 * probes[:, 1])) < 0.1
    assert deviation.mean() < 0.15


@pytest.mark.parametrize("form", ["fixed", "fresh"])
def test_it_predicts_as_a_direct_gaussian_process_with_the_fitted_settings(form):
    def as_actions(arms):
        return np.array(arms), [hash(arm.tobytes()) for arm in arms], np.zeros((len(arms), 0))

    rng, policy, X, y = np.random.default_rng(0), AutoKernelUCB(), [], []
    for offer, means in problem(form, rng, 70):
        offer = offer * [1, 50, 1]
        choice = policy.select(offer)
        if len(y) >= 2:
            expected = fitted_process(policy._learner.fit, as_actions(X), y, as_actions(offer))
            # Where no arm comes back, its own level of at most 0.001 is left out.
            assert_allclose(policy.predict(offer), expected, rtol=0.03 if form == "fresh" else 1e-7)
        policy.update(choice, reward := 7 + 3 * means[choice.arm] + rng.normal())
        X, y = [*X, offer[choice.arm]], [*y, reward]


def late_regret(policy, arms, means, rounds, reward):
    """The mean regret of the last quarter, as a share of uniform play's."""
    played = []
    for at in range(rounds):
        played.append((choice := policy.select(arms)).arm)
        policy.update(choice, reward(at, means[choice.arm]))
    return (means.max() - means[played[-rounds // 4 :]].mean()) / (means.max() - means.mean())


@pytest.mark.parametrize("seed", range(12))
def test_it_leaves_a_region_where_the_rewards_are_only_noise(seed):
    rng = np.random.default_rng(seed)
    arms = ArmSet(rng.random((300, 2)))
    means = (1 - np.hypot(*(arms.contexts - 0.65).T) / 0.15).clip(0)
    noisy = lambda _, mean: mean + rng.normal(0, 0.02)  # noqa: E731
    assert late_regret(AutoKernelUCB(seed), arms, means, 400, noisy) < 0.5


@pytest.mark.parametrize(("when", "outlier"), [(0, 1e6), (1, -1e140), (30, -100), (200, 1e4)])
def test_one_outlier_does_no_lasting_harm(when, outlier):
    rng = np.random.default_rng(0)
    arms = ArmSet(rng.random((200, 2)))
    means = np.exp(-8 * ((arms.contexts - 0.7) ** 2).sum(axis=1))

    def reward(at, mean):
        return outlier if at == when else mean + rng.normal(0, 0.1)

    assert late_regret(AutoKernelUCB(), arms, means, 500, reward) < 0.1


def test_tiny_first_rewards_do_not_fix_the_scale():
    policy, arms = AutoKernelUCB(), np.linspace(0, 1, 20)[:, None]
    for reward in (0.0, 1e-200):
        policy.update(policy.select(arms), reward)
    assert late_regret(policy, arms, arms[:, 0], 60, lambda _, mean: mean) < 0.1


def test_equal_rewards_and_equal_contexts_are_no_trouble():
    policy, arms = AutoKernelUCB(), ArmSet(np.ones((5, 2)))
    assert np.isinf(policy.predict(arms)[1]).all()
    for reward in [4.0] * 30 + [5.0, 3.0] * 15:
        policy.update(policy.select(arms), reward)
    assert_allclose(policy.predict(arms)[0], 4.0, atol=0.05)


def test_asking_for_estimates_changes_no_choice():
    rounds, policy = problem("fresh", np.random.default_rng(0), 50), AutoKernelUCB()
    rng, arms = np.random.default_rng(5), []
    for offer, means in rounds:
        policy.predict(offer[:2] * 9)
        policy.update(choice := policy.select(offer), rng.random() < means[choice.arm])
        arms.append(choice.arm)
    assert arms == played(rounds)


def test_documents_of_unit_length_keep_their_weights():
    rng = np.random.default_rng(0)
    documents = rng.random((40, 200)) * (rng.random((40, 200)) < 0.1)
    documents /= np.linalg.norm(documents, axis=1, keepdims=True)
    encoded = fit_encoding(documents, None, None, ranks=True).of(documents).toarray()
    np.testing.assert_allclose(2 * encoded @ encoded.T, documents @ documents.T)


def test_arms_that_leave_once_played_are_explored_less():
    """The rewards are the same. Only in the second offer are the played arms still there."""
    rng = np.random.default_rng(0)
    played, others = rng.random((10, 3)), rng.random((90, 3))
    bonuses = []
    for offered in (others, np.vstack([others, played])):
        policy = AutoKernelUCB()
        policy.observe(np.repeat(played, 20, axis=0), np.arange(200) % 3 == 0)
        arms = ArmSet(offered)
        policy.select(arms)
        offer = policy._learner.offer(arms, np.zeros(len(arms), int))
        bonus = offer.ranked(np.array([0]))[0].bonus
        bonuses.append(bonus / policy.predict(arms)[1][0])
    assert bonuses[0] < 0.8 * bonuses[1]
