"""A user's own policy and kernel, written against the public names alone."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from oracles import Dense

from kernelucb import KernelBandit, KernelUCB, Policy, load
from kernelucb.kernels import RBF, Kernel

ARMS = np.array([[0.1], [0.5], [0.9]])


class Nearest(Policy):
    """Half of the time, play the arm nearest to the best context so far."""

    learnt = ("best", "reward")

    def __init__(self, share=0.5, seed=0):
        super().__init__(seed)
        self.share, self.best, self.reward = share, np.zeros(1), 0.0

    def choose(self, arms):
        if self.rng.random() < self.share:
            return self.rng.integers(len(arms))
        return abs(arms.contexts - self.best).sum(axis=1).argmin()

    def learn(self, context, reward):
        if reward > self.reward:
            self.best, self.reward = context[0], reward
        if reward == 13:
            raise KeyboardInterrupt


def play(policy, rounds):
    choices = [policy.select(ARMS) for _ in range(rounds)]
    for choice in reversed(choices):
        policy.update(choice, ARMS[choice.arm, 0])
    return [choice.arm for choice in choices]


def test_a_policy_gets_late_rewards_checks_saving_and_undoing(tmp_path):
    policy = Nearest(0.7, seed=1)
    play(policy, 20)
    assert policy.best == 0.9
    with pytest.raises(ValueError, match="dimension 2"):
        policy.select(np.eye(2))
    with pytest.raises(KeyboardInterrupt):
        policy.update(choice := policy.select(ARMS[:1]), 13)
    assert (policy.pending, policy.reward) == ((choice,), 0.9)
    policy.save(tmp_path / "p")
    loaded = load(tmp_path / "p")
    assert (loaded.pending, loaded.share, loaded.best) == ((choice,), 0.7, 0.9)
    assert play(loaded, 30) == play(policy, 30)
    assert isinstance(KernelUCB(RBF()), Policy)
    assert isinstance(KernelBandit(["a"]), Policy)


def test_what_a_policy_lacks_is_named(tmp_path):
    class Third(Policy):
        def choose(self, arms):
            return 2

    with pytest.raises(ValueError, match="what choose returns must be at most 1"):
        Third().select(ARMS[:2])
    with pytest.raises(TypeError, match="Third has no learn"):
        play(Third(), 1)
    with pytest.raises(ValueError, match="does not say what to save"):
        Third().save(tmp_path / "p")
    with pytest.raises(ValueError, match="needs a seed"):
        Third().rng.random()


class Brownian(Kernel):
    def __call__(self, X, Y):
        return np.minimum(X, Y.T)

    def diag(self, X):
        return X[:, 0]


@pytest.mark.parametrize(
    ("kernel", "factor", "offset"),
    [(Brownian(), 1, 0), (2 * Brownian() + 1, 2, 1), (Brownian().on([0]) + Brownian(), 2, 0)],
)
def test_a_kernel_needs_only_a_call_and_a_diagonal(kernel, factor, offset):
    policy, dense = KernelUCB(kernel), Dense(lambda X, Y: factor * np.minimum(X, Y.T) + offset, 1)
    for _ in range(9):
        choice = policy.select(ARMS)
        policy.update(choice, reward := float(choice.arm == 1))
        dense.add(ARMS[choice.arm], reward)
    assert_allclose(policy.predict(ARMS), dense.predict(ARMS))


def test_a_kernel_without_a_diagonal_is_told_so():
    class Half(Kernel):
        __call__ = Brownian.__call__

    with pytest.raises(TypeError, match=r"Half needs a method diag\(X\)"):
        KernelUCB(Half()).select(ARMS)


def test_a_subclass_of_a_library_policy_replaces_its_choice_and_keeps_its_learning():
    class Worst(KernelUCB):
        def choose(self, arms):
            return self.predict(arms)[0].argmin()

    policy, plain = Worst(RBF(0.3)), KernelUCB(RBF(0.3))
    for each in policy, plain:
        each.observe(ARMS, [0.5, 0.1, 0.9])
    policy.update(choice := policy.select(ARMS), 0.2)
    plain.observe(ARMS[[1]], [0.2])
    assert choice.arm == 1
    assert_allclose(policy.predict(ARMS), plain.predict(ARMS))


def test_asking_a_policy_from_within_its_choose_undoes_no_random_draw():
    class Curious(KernelUCB):
        def choose(self, arms):
            draws.append(self.rng.random())
            return self.predict(arms)[0].argmax() + 0 * len(self.pending)

    draws = []
    play(Curious(RBF(), seed=3), 5)
    assert draws == np.random.default_rng(3).random(5).tolist()


def test_a_file_does_not_depend_on_the_module_that_its_class_lives_in(tmp_path, monkeypatch):
    monkeypatch.setattr(KernelUCB, "__module__", "somewhere.else")
    KernelUCB(RBF(), gamma=3).save(tmp_path / "p")
    assert type(load(tmp_path / "p")) is KernelUCB
