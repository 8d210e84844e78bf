"""Ctrl-C at any line of any call leaves a policy as it was before the call, or as it is after."""

import copy
from itertools import count

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from interrupts import interrupt
from numpy.testing import assert_allclose
from oracles import Dense, rbf
from scipy import sparse

from kernelucb import (
    GPUCB,
    ArmSet,
    AutoKernelUCB,
    KernelUCB,
    LinUCB,
    Nystrom,
    SquareCB,
    SupKernelUCB,
    ThompsonSampling,
    load,
)
from kernelucb.confidence import AMM
from kernelucb.kernels import RBF, Delta
from kernelucb.policies import bookkeeping
from kernelucb.policies.context_free import ContextFree
from kernelucb.policies.dmm_ucb import DMMUCB
from kernelucb.policies.phased_elimination import PhasedElimination
from kernelucb.policies.uniform import Uniform

# For each policy and way of computing: the policy, its arms' shape, their form, and the number of
# rounds to play first. Those end just before a change of path, or a merge, where there is one.
PATHS = {
    "fresh contexts": (lambda: KernelUCB(RBF(0.5), seed=1), (6, 2), "fresh", 20),
    "long history": (lambda: KernelUCB(RBF(0.5)), (12, 2), "fresh", 410),
    "sparse": (lambda: KernelUCB(RBF(0.5)), (6, 3), "sparse", 20),
    "actions": (lambda: KernelUCB(RBF().on([0]) * Delta().on([1])), (4, 2), "actions", 30),
    "small pool": (lambda: KernelUCB(RBF(0.5), seed=1), (9, 2), "pool", 20),
    "merging": (lambda: KernelUCB(RBF(0.1), eta=9, memory_budget=0), (2, 2), "pool", 19),
    "batch of updates": (lambda: KernelUCB(RBF(0.5)), (9, 2), "pool", 50),
    "announced": (lambda: KernelUCB(RBF(0.5), seed=1), (6, 2), "announced", 31),
    "new journal": (lambda: KernelUCB(RBF(0.5)), (9, 2), "pool", bookkeeping.LONGEST + 1),
    "subsets": (lambda: GPUCB(RBF(0.5)), (30, 2), "subsets", 20),
    "large pool": (lambda: KernelUCB(RBF(0.1), eta=9), (3100, 2), "pool", 60),
    "cache just full": (lambda: KernelUCB(RBF(0.1), memory_budget=8e4), (999, 2), "pool", 11),
    "no cache": (lambda: KernelUCB(RBF(0.2), memory_budget=0), (300, 2), "pool", 40),
    "primal": (lambda: LinUCB(seed=1), (6, 3), "fresh", 20),
    "primal pool": (lambda: LinUCB(), (400, 20), "pool", 20),
    "to the primal": (lambda: LinUCB(), (3, 130), "fresh", 130),
    "nystrom": (lambda: KernelUCB(RBF(0.2), approximation=Nystrom(12)), (6, 2), "fresh", 10),
    "new starts": (
        lambda: SupKernelUCB(RBF(), horizon=9, n_arms=9, norm_free=True),
        (9, 2),
        "pool",
        3,
    ),
    "levels": (lambda: SupKernelUCB(RBF(), horizon=99, n_arms=9, eta=0.4), (9, 2), "pool", 20),
    "confidence rule": (lambda: KernelUCB(RBF(0.5), eta=AMM(1, 0.3)), (9, 2), "pool", 20),
    "thompson": (lambda: ThompsonSampling(RBF(0.5)), (9, 2), "pool", 20),
    "thompson from the prior": (lambda: ThompsonSampling(RBF(0.5)), (260, 1), "pool", 31),
    "square cb": (lambda: SquareCB(RBF(0.5)), (6, 2), "fresh", 20),
    "first fit": (AutoKernelUCB, (9, 2), "pool", 3),
    "refit": (AutoKernelUCB, (6, 3), "sparse", 19),
    "context free": (lambda: ContextFree(seed=1), (30, 2), "subsets", 20),
    "dmm": (lambda: DMMUCB(RBF(0.5), norm_bound=1.0, noise=0.2), (9, 2), "pool", 20),
    "end of a batch": (lambda: PhasedElimination(RBF(0.5), 100, 9, eta=0.1), (9, 2), "pool", 10),
    "uniform": (lambda: Uniform(1), (6, 2), "pool", 3),
}


class Game:
    """A policy in mid-run with two choices pending, and the rounds that are still to come."""

    def __init__(self, path):
        make, shape, form, rounds = PATHS[path]
        rng = np.random.default_rng(0)
        self.policy, pool = make(), ArmSet(rng.random(shape))
        announced = rng.random((rounds + 9, *shape)) if form == "announced" else None
        offer = {
            "announced": lambda: announced[self.policy._pending.made],
            "fresh": lambda: rng.random(shape),
            "sparse": lambda: sparse.csr_array(rng.random(shape)),
            "actions": lambda: np.column_stack([np.full(4, rng.random()), np.arange(4)]),
            "pool": lambda: pool,
            "subsets": lambda: pool.subset(rng.permutation(shape[0])[:9]),
        }[form]
        self.offers, self.batch = [offer() for _ in range(8)], rng.random((3, shape[1]))
        if form == "announced":
            self.offers = announced[rounds + 1 :]
            self.policy.expect(announced)
        for t in range(rounds + 1):
            self.policy.select(offer())
            if t > 1:
                self.policy.update(self.policy.pending[0], rng.random())

    def call(self, name, folder):
        policy, first = self.policy, self.policy.pending[0]
        return {
            "select": lambda: policy.select(self.offers[0]),
            "update": lambda: policy.update(first, 0.9),
            "discard": lambda: policy.discard(first),
            "observe": lambda: policy.observe(self.batch, [0.9, 0.1, 0.4]),
            "predict": lambda: policy.predict(self.offers[0]),
            "save": lambda: policy.save(folder / "policy.npz"),
        }[name]

    def future(self):
        """All that the policy does from here on, as one vector."""
        policy = self.policy
        seen = [len(policy.pending), *(choice.id for choice in policy.pending)]
        for choice in policy.pending:
            policy.update(choice, 0.2)
        for offer in self.offers:
            policy.update(choice := policy.select(offer), choice.arm % 3 / 2)
            seen += [choice.id, choice.arm, choice.level or 0]
        estimates = np.ravel(policy.predict(self.offers[0])) if hasattr(policy, "predict") else []
        return np.concatenate([seen, estimates])


def alike(first, second):
    return first.shape == second.shape and np.allclose(first, second, atol=1e-7)


@pytest.mark.parametrize("path", PATHS)
def test_a_call_is_all_or_nothing(path, tmp_path):
    game, outcomes, seen = Game(path), {}, set()
    before = copy.deepcopy(game).future()
    for name in ("select", "update", "discard", "observe", "predict", "save"):
        if hasattr(game.policy, name):
            finished = copy.deepcopy(game)
            outcomes[name] = interrupt(finished.call(name, tmp_path), None), finished.future()

    @settings(max_examples=30)
    @given(st.sampled_from([*outcomes, "update", "select"]), st.randoms(use_true_random=True))
    def check(name, random):
        (lines, after), trial = outcomes[name], copy.deepcopy(game)
        interrupt(trial.call(name, tmp_path), random.randrange(lines))
        if random.random() < 0.3:  # an impatient user also interrupts the undoing
            interrupt(lambda: trial.policy.pending, random.randrange(200))
        future = trial.future()
        assert alike(future, before) or alike(future, after)
        seen.add(name)
        assert load(tmp_path / "policy.npz").pending == game.policy.pending

    check()
    assert {"select", "update"} <= seen
    assert not alike(before, outcomes["update"][1])  # or the test could not tell them apart


def test_every_line_of_an_update_against_the_dense_solve():
    rng, dense = np.random.default_rng(0), Dense(rbf(0.5), 1.0)
    policy, arms = KernelUCB(RBF(0.5)), rng.random((5, 2))
    for at in count():
        choice, reward = policy.select(arms), rng.random()
        lines = interrupt(lambda: policy.update(choice, reward), at)  # noqa: B023
        if choice in policy.pending:
            policy.update(choice, reward)
        dense.add(arms[choice.arm], reward)
        assert_allclose(policy.predict(arms), dense.predict(arms), atol=1e-10)
        if lines <= at:
            break
    assert at > 40


def test_a_kernel_that_fails_in_mid_update_loses_nothing():
    class Flaky:
        failing = False

        def __call__(self, X, Y):
            if self.failing:
                raise MemoryError
            return rbf(1.0)(X, Y)

        def diag(self, X):
            return np.ones(len(X))

    policy, dense, arms = KernelUCB(kernel := Flaky()), Dense(rbf(1.0), 1.0), np.eye(3)
    policy.update(policy.select(arms), 1.0)
    choice = policy.select(arms[1:])
    policy.predict(arms[2:])  # so that the update has to call the kernel again
    kernel.failing = True
    for _ in range(2):  # the second time, it is the undoing that fails
        with pytest.raises(MemoryError):
            policy.update(choice, 0.5)
    kernel.failing = False
    policy.update(choice, 0.5)
    dense.contexts, dense.rewards = list(arms[:2]), [1.0, 0.5]
    assert_allclose(policy.predict(arms), dense.predict(arms))
