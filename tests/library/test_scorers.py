"""Each strategy of the exact regressor, by itself, against the dense solve."""

import ctypes
from types import NoneType

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from oracles import Dense, linear, rbf

from kernelucb import ArmSet, KernelUCB
from kernelucb._arms import Played, as_played, pool_of
from kernelucb.kernels import RBF, Delta, Linear
from kernelucb.ridge import direct, posterior
from kernelucb.ridge.actions import ActionRidge, split_by_action
from kernelucb.ridge.direct import DirectSolve
from kernelucb.ridge.dual import DualRidge
from kernelucb.ridge.exact import ExactRidge
from kernelucb.ridge.lazy_pool import LazyPool
from kernelucb.ridge.pool_cache import RecentRewards
from kernelucb.ridge.pools import MediumPool, SmallPool
from kernelucb.ridge.posterior import Posterior
from kernelucb.ridge.primal import Affine, PrimalRidge

GAMMA, SIZE = 0.3, 600
SMOOTH, BY_ACTION = RBF(0.25), RBF(0.25).on([0, 1]) * Delta().on([2])


def by_action(X, Y):
    X, Y = np.asarray(X), np.asarray(Y)
    return rbf(0.25)(X[:, :2], Y[:, :2]) * (X[:, 2, None] == Y[:, 2])


def without_small_pools():
    """The budget is too small for the whole covariance, but holds some of its rows."""
    return ExactRidge(SMOOTH, GAMMA, 8 * SIZE**2 - 1)


def in_double(budget):
    ridge = DualRidge(SMOOTH, GAMMA, budget)
    ridge.scores = lambda arms, eta: (ridge.predict(arms), DualRidge.scores(ridge, arms, eta))[1]
    return ridge


STRATEGIES = {
    "direct": (lambda: ExactRidge(SMOOTH, GAMMA, solver="direct"), rbf(0.25)),
    "partial solves": (lambda: DualRidge(SMOOTH, GAMMA, None, "lazy"), rbf(0.25)),
    "lazy pool": (lambda: DualRidge(SMOOTH, GAMMA), rbf(0.25)),
    "lazy pool, part cached": (lambda: DualRidge(SMOOTH, GAMMA, 4 * SIZE * 30), rbf(0.25)),
    "lazy pool, no cache": (lambda: DualRidge(SMOOTH, GAMMA, 0), rbf(0.25)),
    "lazy pool, double": (lambda: in_double(8 * SIZE * 30), rbf(0.25)),
    "medium pool": (without_small_pools, rbf(0.25)),
    "small pool": (lambda: ExactRidge(SMOOTH, GAMMA), rbf(0.25)),
    "small pool, actions": (lambda: ExactRidge(BY_ACTION, GAMMA), by_action),
    "small pool, primal": (lambda: ExactRidge(Linear(), GAMMA), linear),
    "actions": (lambda: ActionRidge(*split_by_action(BY_ACTION), GAMMA), by_action),
    "primal": (lambda: PrimalRidge(Affine(1.0, 0.0), 3, GAMMA), linear),
}


@pytest.fixture(autouse=True)
def partial_solves_start_early_and_medium_pools_fill_soon(request):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(direct, "_LEAST_ROWS", 6)
        if "medium pool" in request.node.name:
            patch.setattr(MediumPool, "room", staticmethod(lambda posterior: 90))
        yield


@pytest.mark.parametrize("name", STRATEGIES)
@settings(max_examples=8)
@given(seed=st.integers(0, 2**32), eta=st.sampled_from([0.05, 0.5, 10.0]), busy=st.booleans())
def test_a_strategy_agrees_with_the_dense_solve(name, seed, eta, busy):
    """If `busy`, other arms are offered in between, and other rewards are learnt."""
    rng, (make, formula) = np.random.default_rng(seed), STRATEGIES[name]
    contexts = np.column_stack([rng.random((SIZE, 2)), rng.integers(4, size=SIZE) / 4])
    ridge, pool, dense = make(), ArmSet(contexts), Dense(formula, GAMMA)
    for t in range(130):
        arms = pool
        if busy and t % 5 == 3:
            arms = pool.subset(rng.integers(SIZE, size=rng.choice([20, 200])))
        elif busy and t % 17 == 4:
            arms = ArmSet(np.column_stack([np.tile(rng.random(2), (5, 1)), np.arange(5) / 4]))
        played = as_played(arms, arm := int(ridge.scores(arms, eta).argmax()))
        if t % 3 == 1:
            expected = dense.scores(arms.contexts, eta)
            assert expected[arm] >= expected.max() - 1e-10
        ridge.add(played, reward := played.context.sum() / 3 + rng.normal(0, 0.3))
        dense.add(played.context[0], reward)
        if busy and t % 45 == 44:
            ridge.add_many(other := contexts[rng.integers(SIZE, size=t // 2)], other[:, 0])
            dense.contexts += list(other)
            dense.rewards += list(other[:, 0])
    assert_allclose(ridge.predict(pool), dense.predict(contexts), atol=1e-10)


def test_rubbish_on_the_stack_brings_no_warning_and_no_wrong_choice(monkeypatch):
    class Rubbish(ctypes.Structure):
        _fields_ = (("signalling_nans", ctypes.c_uint32 * 8192),)

    def after_rubbish(*arguments):
        ctypes.CDLL(None).getpid(rubbish)  # passed by value, so it is copied to the stack
        apply(*arguments)

    rubbish, apply = Rubbish((0x7FA00000,) * 8192), RecentRewards.apply
    monkeypatch.setattr(RecentRewards, "apply", after_rubbish)
    check = test_a_strategy_agrees_with_the_dense_solve.hypothesis.inner_test
    for seed in range(3):
        check("lazy pool", seed, eta=0.5, busy=True)


def play(ridge, arms, rounds, rng):
    for _ in range(rounds):
        played = as_played(arms, int((scores := ridge.scores(arms, 1.0)).argmax()))
        yield scores
        ridge.add(played, rng.normal(played.context[0, 0], 0.3))


def test_single_precision_never_understates_a_score_and_tells_near_twins_apart():
    rng = np.random.default_rng(1)
    contexts = np.repeat(rng.random((1500, 4)), 2, axis=0) + rng.normal(0, 1e-9, (3000, 4))
    ridge, pool, exact_rounds = DualRidge(RBF(0.7), 1.0), ArmSet(contexts), 0
    for scores in play(ridge, pool, 200, rng):
        exact = DirectSolve(ridge.posterior).scores(pool, 1.0)
        assert (scores >= exact - 1e-13).all()
        assert exact[scores.argmax()] >= exact.max() - 1e-13
        exact_rounds += np.allclose(scores, exact, rtol=0, atol=1e-9)
    assert (ridge._for_pool._dtype, exact_rounds) == (np.float32, 1)


@given(seed=st.integers(0, 2**32), gamma=st.sampled_from([0.01, 1.0]), weight=st.floats(0, 3))
@settings(max_examples=15)
def test_the_reach_of_recent_rewards_covers_every_score(seed, gamma, weight):
    """Rewards come singly and counted, for few contexts, and are merged in between."""
    rng, posterior = np.random.default_rng(seed), Posterior(RBF(0.5), gamma)
    probes = rng.random((200, 1))
    posterior.extend(probes[:4], np.full(4, 30.0), np.zeros(4))
    before, recent = posterior.project(probes), RecentRewards(posterior, np.zeros(4), np.float64)
    for _ in range(30):
        context = probes[None, rng.integers(5)]
        if rng.random() < 0.15:
            posterior.extend(context, np.array([9.0]), rng.normal(5, 3, 1))
        else:
            posterior.append(
                Played(context, 0), rng.normal(1), posterior.project(context).column(0)
            )
        recent.add(posterior.factor.size - 1, 1.0)
        if rng.random() < 0.15:
            posterior.merge()
        now = posterior.project(probes)
        bound = before.mean + recent.reach(weight) * np.sqrt(before.variance)
        assert (now.mean + weight * np.sqrt(now.variance) <= bound + 1e-10).all()


@pytest.mark.parametrize(
    ("kernel", "gamma"), [(RBF(1e-3), 1.0), (RBF(2.0), 1e-9), (1e40 * RBF(0.5), 1e40)]
)
def test_ties_tiny_gamma_and_huge_values_take_double_precision(kernel, gamma):
    rng = np.random.default_rng(2)
    ridge, pool = DualRidge(kernel, gamma), ArmSet(rng.random((2000, 3)))
    for _ in range(60):
        ridge.add(as_played(pool, int(ridge.scores(pool, 1e3).argmax())), rng.normal())
    assert ridge._for_pool._dtype is np.float64


@pytest.mark.parametrize(("scale", "size"), [(1.0, 1e-50), (1.0, 1e40), (1e40, 1.0)])
def test_earlier_rewards_beyond_single_precision_spoil_no_choice(scale, size):
    """Each new reward is as predicted, so only the earlier ones show that they do not fit."""
    arms = ArmSet(np.random.default_rng(0).random((500, 2)))
    ridge = DualRidge(scale * RBF(0.2), scale)
    ridge.add_many(arms.contexts[:30], size * arms.contexts[:30, 0])
    for _ in range(60):
        arm, means = ridge.scores(arms, 0.0).argmax(), ridge.posterior.project(arms.contexts).mean
        assert arm == means.argmax()
        ridge.add(as_played(arms, int(arm)), means[arm])


def test_a_solve_is_not_reused_once_the_posterior_has_learnt():
    arms, posterior = ArmSet(np.eye(3)), Posterior(RBF(), 1.0)
    scorer = DirectSolve(posterior)
    scorer.moments(arms)
    assert scorer.column(as_played(ArmSet(np.eye(3)), 0)) is None  # another pool's arm
    posterior.append(as_played(arms, 0), 1.0, scorer.column(as_played(arms, 0)))
    assert scorer.column(as_played(arms, 1)) is None


def test_one_look_at_other_arms_displaces_no_pool_but_a_second_does():
    ridge, (pool, other) = (
        DualRidge(RBF(), 1.0),
        map(ArmSet, np.random.default_rng(0).random((2, 99, 2))),
    )
    assert type(ridge._scorer_for(pool)) is LazyPool
    assert type(ridge._scorer_for(other)) is direct.PartialSolves
    assert ridge._scorer_for(pool).pool is pool_of(pool)
    assert ridge._scorer_for(other) is not ridge._scorer_for(other)


@pytest.mark.parametrize(
    ("kernel", "n_arms", "fixed", "solver", "model", "pool"),
    [
        (RBF(), 3000, True, "auto", DualRidge, SmallPool),
        (RBF(), 3001, True, "auto", DualRidge, MediumPool),
        (RBF(), 30_001, True, "auto", DualRidge, NoneType),
        (RBF(), 30_001, True, "covariance", DualRidge, MediumPool),
        (RBF(), 100, True, "lazy", DualRidge, NoneType),
        (RBF(), 100, True, "direct", DualRidge, NoneType),
        (RBF(), 50, False, "auto", DualRidge, NoneType),
        (Linear(), 50, False, "auto", PrimalRidge, NoneType),
        (Linear(), 3001, True, "auto", PrimalRidge, NoneType),
        (2 * Delta().on([2]) * RBF().on([0]), 50, False, "auto", ActionRidge, NoneType),
        (BY_ACTION + RBF(), 50, False, "auto", DualRidge, NoneType),
        (BY_ACTION, 3001, True, "auto", DualRidge, MediumPool),
    ],
)
def test_the_regressor_takes_the_path_that_the_docs_say(kernel, n_arms, fixed, solver, model, pool):
    policy = KernelUCB(kernel, solver=solver)
    offers = np.random.default_rng(0).random((4, n_arms, 3))
    for arms in [ArmSet(offers[0])] * 4 if fixed else offers:
        policy.update(policy.select(arms), 0.5)
    assert (type(policy._ridge.model), type(policy._ridge.fixed)) == (model, pool)
    if solver in ("lazy", "direct"):
        assert bool(policy._ridge.model._for_pool) == (solver == "lazy")


def test_a_solver_that_does_not_exist_is_refused():
    with pytest.raises(ValueError, match="solver must be one of auto, direct, covariance, lazy"):
        KernelUCB(RBF(), solver="fast")


def test_a_medium_pool_with_clicks_keeps_every_arms_moments_exact():
    """So many rounds that rows are computed ahead, go stale, and lose their place."""
    rng = np.random.default_rng(3)
    pool, dense = ArmSet(contexts := rng.random((3100, 6))), Dense(rbf(0.5), 1.0)
    policy = KernelUCB(RBF(0.5))
    for _ in range(500):
        choice = policy.select(pool)
        policy.update(choice, click := float(rng.random() < contexts[choice.arm, 0]))
        dense.add(contexts[choice.arm], click)
    assert policy._ridge.fixed._ahead
    assert_allclose(policy.predict(pool), dense.predict(contexts), atol=1e-10)


@pytest.mark.parametrize("avx512", [False, True])
@pytest.mark.parametrize("columns", [3, 6, 8, 13, 60])
def test_both_kinds_of_processor_solve_alike(monkeypatch, avx512, columns):
    monkeypatch.setattr(posterior, "_AVX512", avx512)
    rng, grown = np.random.default_rng(0), posterior.Factor()
    lower = np.linalg.cholesky(rbf(0.5)(X := rng.random((430, 3)), X) + np.eye(430))
    grown.append_block(np.empty((0, 430)), lower.T)
    right = rng.random((430, columns))
    assert_allclose(lower @ grown.solve(np.array(right, order="F")), right, atol=1e-12)
