"""`regret_certificate`, against its formula in explicit features and against true regrets."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import linear, rbf
from scipy import sparse
from sklearn.gaussian_process import kernels as foreign

from kernelucb import ArmSet
from kernelucb.kernels import RBF, Delta, Linear
from kernelucb.theory import regret_certificate

KERNELS = [
    (Linear(), linear),
    (2 * Linear() + 1, lambda X, Y: 2 * linear(X, Y) + 1),
    (RBF(0.4), rbf(0.4)),
    (foreign.RBF(0.4), rbf(0.4)),
    (Delta(), lambda X, Y: (X[:, None] == Y[None]).all(axis=2) * 1.0),
]


def in_features(kernel, offers, choices, rewards, B, R, delta):
    """The certificate from features that are a square root of all the contexts' Gram matrix."""
    rows = offers.reshape(-1, offers.shape[-1])
    values, vectors = np.linalg.eigh(kernel(rows, rows))
    features = (vectors * np.sqrt(values.clip(min=0))).reshape(*offers.shape[:-1], -1)
    T, gamma = len(choices), R**2 / B**2
    played = features[choices] if offers.ndim == 2 else features[np.arange(T), choices]
    C = played.T @ played + gamma * np.eye(len(rows))
    theta = np.linalg.solve(C, played.T @ rewards)
    eta = np.sqrt(gamma * B**2 + R**2 * (np.linalg.slogdet(C / gamma)[1] - 2 * np.log(delta)))
    w = (T * features - played.sum(0))[None] if offers.ndim == 2 else features - played[:, None]
    return (w @ theta + eta * np.sqrt(((w @ np.linalg.inv(C)) * w).sum(2))).max(1).clip(0).sum()


@given(
    seed=st.integers(0, 2**32),
    kernels=st.sampled_from(KERNELS),
    shape=st.sampled_from(
        [(1, 2), (7, 3), (5, 200), (1, 1, 1), (9, 4, 2), (60, 5, 3), (2, 150, 2)]
    ),
    B=st.sampled_from([0.1, 2.0, 30.0]),
    R=st.sampled_from([0.1, 0.5, 3.0]),
    delta=st.sampled_from([1e-6, 0.05, 0.9]),
)
def test_it_is_its_formula(seed, kernels, shape, B, R, delta):
    rng = np.random.default_rng(seed)
    offers = rng.random(shape).round(1)  # so that some contexts repeat
    T = shape[0] if len(shape) == 3 else int(rng.integers(1, 40))
    choices, rewards = rng.integers(shape[-2], size=T), rng.normal(size=T)
    found = regret_certificate(
        kernels[0], offers, choices, rewards, norm_bound=B, noise=R, delta=delta
    )
    expected = in_features(kernels[1], offers, choices, rewards, B, R, delta)
    assert found == pytest.approx(expected, rel=1e-5, abs=1e-5 * B * T)


@pytest.mark.parametrize("share_of_the_worse", [1.0, 0.5, 0.01, 0.0])
def test_it_covers_the_regret_of_a_million_rounds_and_is_tight_where_both_arms_are_known(
    share_of_the_worse,
):
    rng, means = np.random.default_rng(0), np.array([0.8, 0.2])
    choices = (rng.random(10**6) < share_of_the_worse).astype(int)
    rewards, regret = rng.random(10**6) < means[choices], 0.6 * choices.sum()
    found = regret_certificate(Delta(), [[0], [1]], choices, rewards, norm_bound=1)
    assert regret <= found
    assert (found < 1.1 * regret) == (0 < share_of_the_worse < 1)


def test_fixed_arms_come_in_any_form_and_no_round_has_no_regret():
    arms, run = np.array([[1.0, 0], [0.6, 0.8]]), ([0, 1, 1], [0.0, 1.0, 1.0])
    forms = arms, arms.tolist(), ArmSet(arms), pd.DataFrame(arms), sparse.csr_array(arms)
    found = [regret_certificate(RBF(), form, *run, norm_bound=1) for form in forms]
    assert found == pytest.approx([found[0]] * 5)
    assert regret_certificate(RBF(), arms, [], [], norm_bound=1) == 0
    assert regret_certificate(RBF(), np.empty((0, 2, 2)), [], [], norm_bound=1) == 0


@pytest.mark.filterwarnings("ignore:.*gamma")
@pytest.mark.parametrize("shape", [(2, 1), (1000, 2, 1)])
def test_rounding_hides_no_gap_that_the_norm_allows(shape):
    """The arms' features are 10⁻⁹ apart, so with this norm their means may differ by 1."""
    offers, zeros = np.broadcast_to([[0], [1e-9]], shape), np.zeros(1000)
    assert regret_certificate(RBF(), offers, zeros, zeros, norm_bound=1.01e9) >= 1000


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"choices": [0, 2]}, r"choices\[1\] is 2, but must be the number of a row, from 0 to 1"),
        ({"choices": [-1, 0]}, r"choices\[0\] is -1"),
        ({"choices": [0.5, 0]}, r"choices\[0\] is 0.5"),
        ({"choices": [0]}, "1 choices, but 2 rewards"),
        ({"rewards": [0, np.nan]}, r"rewards\[1\] must be finite"),
        ({"offers": np.ones((3, 2, 1))}, "offers has 3 rounds, but there are 2 rewards"),
        ({"offers": [1.0, 2.0]}, "offers must be"),
        ({"offers": [[[1.0]], [[1.0], [2.0]]]}, "offers must be"),
        ({"offers": [[1.0], [np.inf]]}, r"offers\[1, 0\] must be finite"),
        ({"norm_bound": 0}, "norm_bound must be positive"),
        ({"noise": 0}, "noise must be positive"),
        ({"delta": 1}, "delta must lie"),
        ({"kernel": RBF}, "kernel must be an instance"),
    ],
)
def test_bad_input_is_named(changes, message):
    given = {"kernel": RBF(), "offers": np.eye(2), "choices": [0, 1], "rewards": [0, 1]}
    with pytest.raises(ValueError, match=message):
        regret_certificate(**given | {"norm_bound": 1} | changes)


def test_too_many_distinct_contexts_are_refused_unless_the_kernel_is_linear():
    run = np.random.default_rng(0).random((20_001, 1, 2)), np.zeros(20_001), np.zeros(20_001)
    with pytest.raises(ValueError, match="20,001 distinct contexts"):
        regret_certificate(RBF(), *run, norm_bound=1)
    assert regret_certificate(Linear(), *run, norm_bound=1) == pytest.approx(0, abs=0.1)
