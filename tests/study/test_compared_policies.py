"""The study's own policies and kernels, against direct versions."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from oracles import Dense, linear, rbf
from scipy import sparse

from kernelucb import ArmSet
from kernelucb.fitting.fit import Recipe
from kernelucb.kernels import RBF, Linear, Polynomial
from kernelucb.kernels._derived import with_constant
from kernelucb.policies import bounded_ucb
from kernelucb.study.environments import LabelledEnvironment, PoolEnvironment
from kernelucb.study.game import Dataset
from kernelucb.study.policies import built_in_policies, policy_kind
from kernelucb.study.simulation.runs import Experiment

SEEDS, GAMMAS = st.integers(0, 999), st.sampled_from([0.01, 0.25, 3.0])


def made(kind, horizon=40, **parameters):
    given = {"kernel": RBF(0.4), "horizon": horizon, "n_arms": 12, "delta": 0.05, "seed": None}
    return policy_kind(kind).build(given, parameters)


def pays(rng, context):
    return np.sin(4 * context.sum()) + rng.normal(0, 0.2)


def same_arm(X, Y):
    return (1 + (X[:, None] == Y).all(axis=2)) / 2


@pytest.mark.parametrize(
    ("kind", "kernel", "eta"), [("greedy", rbf(0.4), 0), ("context_free", same_arm, 0.7)]
)
@settings(max_examples=10)
@given(SEEDS, GAMMAS)
def test_greedy_and_the_context_free_ucb_are_kernel_ucb(kind, kernel, eta, seed, gamma):
    rng, policy = (
        np.random.default_rng(seed),
        made(kind, gamma=gamma, **{"eta": eta} if eta else {}),
    )
    pool, model = ArmSet(rng.random((12, 2))), Dense(kernel, gamma)
    for _ in range(40):
        arms = pool.subset(rng.choice(12, 5, replace=False))
        choice, scores = policy.select(arms), model.scores(arms.contexts, eta)
        assert scores[choice.arm] > scores.max() - 1e-9
        model.add(x := arms.contexts[choice.arm], reward := pays(rng, x))
        policy.update(choice, reward)


@pytest.mark.parametrize(
    ("kernel", "direct"),
    [(RBF(0.4), rbf(0.4)), (Linear(), linear), (Polynomial(), lambda X, Y: (X @ Y.T + 1) ** 2)],
)
def test_the_comparisons_kernel_is_stretched_and_has_a_constant(kernel, direct):
    X, ours = np.random.default_rng(0).random((6, 3)), with_constant(kernel, 4.0)
    assert_allclose(ours(X), (1 + direct(X / 4, X / 4)) / 2)
    assert_allclose(ours.diag(X), ours(X).diagonal())


def test_lin_ucb_learns_an_intercept():
    """Without one, rewards that fall along the feature would look as if they rose."""
    x = np.linspace(0.1, 1, 10)
    world = Dataset({"kind": "rbf"}, 10, {"contexts": x[:, None], "means": 1 - 0.8 * x}, "")
    given = {"parameters": {"gamma": 0.1, "eta": 0.5}, "environment": PoolEnvironment(world)}
    late = {
        learns: Experiment(
            dataset="d", kind="lin_ucb", horizon=200, learns_constant=learns, **given
        )
        .run(0)
        .pseudo_regret[100:]
        .mean()
        for learns in (True, False)
    }
    assert late[True] < 0.05 < 0.5 < late[False]


@pytest.mark.parametrize("kind", sorted(set(built_in_policies()) - {"uniform"}))
def test_every_kind_learns_which_of_three_sparse_arms_pays(kind):
    data = {"contexts": sparse.csr_array(np.eye(3)), "means": np.array([0.05, 0.95, 0.05])}
    world = PoolEnvironment(Dataset({"kind": "rbf", "length_scale": 0.5}, 3, data, ""))
    own = {"eta": 0.6} if "eta" in policy_kind(kind).tuned else {}
    experiment = Experiment(world, "d", kind, 200, parameters=own, learns_constant=True)
    regrets = [experiment.run(seed).pseudo_regret[100:].mean() for seed in range(6)]
    assert min(regrets) < 0.2  # uniform play has 0.6
    assert kind == "greedy" or max(regrets) < 0.3


@pytest.mark.parametrize("exact_rows", [8, 1000])
def test_the_long_horizon_policy_is_lin_ucb_before_and_after_it_approximates(
    exact_rows, monkeypatch
):
    """Four features and a constant fit in the landmarks' span, so nothing is lost."""
    monkeypatch.setattr(
        bounded_ucb, "for_tables", lambda _, given: Recipe(exact_rows=exact_rows, given=given)
    )
    X = np.random.default_rng(0).normal(size=(150, 4))
    data = {"contexts": X, "labels": X[:, :3].argmax(axis=1)}
    played = LabelledEnvironment(Dataset({"kind": "linear"}, 3, data, ""))
    given = {"parameters": {"gamma": 0.5, "eta": 0.4}, "learns_constant": True}
    ours, exact = (
        Experiment(played, "t", k, 150, **given).run(0) for k in ("approximate_lin_ucb", "lin_ucb")
    )
    assert ours.arm.tolist() == exact.arm.tolist()
