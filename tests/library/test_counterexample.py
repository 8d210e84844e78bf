"""The public policy, played round by round, does what the article says."""

import math

import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kernelucb import ArmSet, SupKernelUCB
from kernelucb.kernels import Linear
from kernelucb.theory import corrected_regret_bound, exploration_rate, regret_bound


def play(policy, short, rounds):
    """Arm 0 has context (short, 0) and reward 1, and arm 1 has (0, 1) and ½."""
    arms, made = ArmSet([[short, 0], [0, 1]]), []
    for _ in range(rounds):
        choice = policy.select(arms)
        policy.update(choice, [1.0, 0.5][choice.arm])
        made.append((choice.arm, choice.level))
    return made


@pytest.mark.parametrize("explore", ["widest", "first"])
def test_the_printed_policy_fills_each_level_with_the_worse_arm(explore):
    """Level s is left once η/√(n + 1) ≤ 2⁻ˢ. Level 4 comes after the best arm's elimination."""
    policy = SupKernelUCB(Linear(), horizon=10**15, n_arms=2, explore=explore)
    squared_eta = 2 * math.log(4e15 / 0.05)
    expected = [(1, s) for s in (1, 2, 3) for _ in range(math.ceil(squared_eta * 4**s - 1))]
    assert play(policy, 0.01, len(expected) + 50) == expected + [(1, 4)] * 50


@given(
    horizon=st.integers(1, 400),
    gamma=st.sampled_from([0.01, 1.0, 20.0]),
    explore=st.sampled_from(["widest", "first"]),
    share=st.sampled_from([1.0, 0.5, 1e-3]),
)
def test_the_proposition_holds_over_whole_runs(horizon, gamma, explore, share):
    policy = SupKernelUCB(Linear(), gamma, horizon=horizon, n_arms=2, explore=explore)
    short = share * math.sqrt(gamma) / (8 * policy.eta)
    assert {arm for arm, _ in play(policy, short, horizon)} == {1}


@pytest.mark.parametrize("explore", ["widest", "first"])
def test_the_best_arm_stays_eliminated_at_levels_that_would_explore_it(explore):
    """A small η reaches the last level, where the best arm's η·σ̂ = ⅛ is far above 2⁻ˢ."""
    policy = SupKernelUCB(Linear(), horizon=3000, n_arms=2, eta=0.5, explore=explore)
    assert set(play(policy, 0.25, 3000)) == {(1, level) for level in (2, 3, 4, 5, 6, None)}


@pytest.mark.parametrize("explore", ["widest", "first"])
def test_the_corrected_policy_tries_the_best_arm(explore):
    settings = {"horizon": 2000, "n_arms": 2, "explore": explore}
    printed, corrected = (SupKernelUCB(Linear(), **settings, norm_bound=b) for b in (None, 41))
    assert {arm for arm, _ in play(printed, 0.025, 2000)} == {1}
    assert sum(arm == 0 for arm, _ in play(corrected, 0.025, 2000)) >= 200


def test_the_horizons_at_which_the_one_instance_breaks_the_bound():
    def bound(horizon):
        return regret_bound(horizon=horizon, n_arms=2, effective_dim=1, theta_norm=100.01)

    assert all(bound(10**e) < 10**e / 2 for e in range(10, 33))
    assert bound(10**9) > 10**9 / 2
    assert (
        exploration_rate(horizon=1e32, n_arms=2) < 12.5 < exploration_rate(horizon=1e33, n_arms=2)
    )


@pytest.mark.parametrize("horizon", [1, 2, 4, 5, 1000, 10**15, 4**26 + 1])
def test_the_corrected_formulas_in_50_digits(horizon):
    setting = {"horizon": horizon, "n_arms": 7, "gamma": 0.3, "delta": 0.01, "norm_bound": 12}
    with mpmath.workdps(50):
        levels = next(s for s in range(1, 99) if 4 ** (s - 1) >= horizon)
        beta = mpmath.sqrt(mpmath.log(4 * horizon * 7 * levels * 100) / 2) + mpmath.sqrt(0.3) * 12
        terms = 8 * beta * mpmath.sqrt(6 * 9.5) + 2 + mpmath.sqrt(2 * mpmath.log(200))
        bound = float(terms * mpmath.sqrt(horizon))
    assert exploration_rate(**setting) == pytest.approx(float(beta), rel=1e-13)
    assert SupKernelUCB(Linear(), **setting).eta == pytest.approx(float(beta), rel=1e-13)
    assert corrected_regret_bound(**setting, information_gain=9.5) == pytest.approx(
        bound, rel=1e-13
    )


def test_without_a_norm_bound_gamma_does_not_change_the_rate():
    assert exploration_rate(horizon=1000, n_arms=10, gamma=50) == math.sqrt(2 * math.log(400_000))
    assert SupKernelUCB(Linear(), 50, horizon=1000, n_arms=10).eta == math.sqrt(2 * math.log(4e5))


@pytest.mark.parametrize("norm_bound", [0, 3.0])
def test_eta_and_a_norm_bound_cannot_both_be_given(norm_bound):
    with pytest.raises(ValueError, match="only one of eta and norm_bound"):
        SupKernelUCB(Linear(), horizon=10, n_arms=2, eta=0.0, norm_bound=norm_bound)


@pytest.mark.parametrize("bad", [-1, np.nan, np.inf, "2"])
def test_a_bad_norm_bound_is_named(bad):
    with pytest.raises(ValueError, match="norm_bound"):
        SupKernelUCB(Linear(), horizon=10, n_arms=2, norm_bound=bad)
    with pytest.raises(ValueError, match="norm_bound"):
        corrected_regret_bound(horizon=10, n_arms=2, information_gain=1, norm_bound=bad)


def test_with_very_many_short_arms_the_printed_bound_is_below_what_any_policy_loses():
    """One of 100·T orthogonal arms of squared length ln T/T pays 1, so regret is mostly T."""
    T = 10**11
    norm = math.sqrt(T / math.log(T))
    bound = regret_bound(horizon=T, n_arms=100 * T, effective_dim=1, theta_norm=norm)
    assert bound / T == pytest.approx(0.62, abs=0.005)
