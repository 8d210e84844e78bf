"""The two policies that are not told the norm, against their definitions written out."""

import math
from collections import defaultdict

import mpmath
import numpy as np
import pytest
from oracles import Primal, sup_options

from kernelucb import ArmSet, SupKernelUCB
from kernelucb.kernels import Linear
from kernelucb.theory import norm_free_regret_bound


class Levels(dict):
    def __init__(self, gamma_of):
        self.gamma_of = gamma_of

    def __missing__(self, level):
        return self.setdefault(level, Primal(self.gamma_of(level)))


@pytest.mark.parametrize("explore", ["widest", "first"])
@pytest.mark.parametrize("gain_bound", [None, 2.0])
def test_it_plays_as_defined(gain_bound, explore):
    T, N, S, gamma, delta, rng = 10**6, 3, 11, 3.0, 0.5, np.random.default_rng(0)
    policy = SupKernelUCB(
        Linear(),
        gamma,
        horizon=T,
        n_arms=N,
        delta=delta,
        explore=explore,
        norm_free=True,
        gain_bound=gain_bound,
    )
    beta = math.sqrt(math.log(4 * T * N * S / delta) / 2)
    beta = beta if gain_bound else math.sqrt(2 * math.log(4 * T**2 * N * S / delta))

    def gamma_of(s):
        if gain_bound:
            return gamma / max(1, T // (math.floor(2 * gain_bound * (4**s * beta**2 + 0.5)) + 1))
        return gamma * min(1, 2**s * beta * math.sqrt(guess / T))

    guess, played, levels, seen = 1, [], Levels(gamma_of), defaultdict(int)
    for _ in range(700):
        arms = 0.7 * rng.random((N, 2)) * [1, 0.2]
        allowed, level = sup_options(levels, arms, beta, T, explore)
        choice = policy.select(arms)
        assert (choice.arm in allowed, choice.level) == (True, level)
        policy.update(choice, reward := rng.random())
        levels[level].add(arms[choice.arm], reward)
        played.append(arms[choice.arm])
        seen[level] += 1
        moments = np.transpose(played) @ played
        if not gain_bound and np.linalg.slogdet(np.eye(2) + moments / gamma)[1] / 2 > guess:
            guess, played, levels = 2 * guess, [], Levels(gamma_of)
    assert len(seen) > 1
    assert gain_bound or guess > 1


@pytest.mark.parametrize("gain_bound", [None, 35])
def test_it_finds_the_short_arm_that_the_printed_policy_never_tries(gain_bound):
    settings = {"horizon": 10**15, "n_arms": 2, "explore": "first"}
    policy = SupKernelUCB(Linear(), **settings, norm_free=True, gain_bound=gain_bound)
    printed, arms = SupKernelUCB(Linear(), **settings), ArmSet([[0.01, 0], [0, 1]])
    best = {policy: 0, printed: 0}
    for _ in range(500):
        for each in best:
            each.update(choice := each.select(arms), [1.0, 0.5][choice.arm])
            best[each] += choice.arm == 0
    assert best[printed] == 0
    assert best[policy] > 100


@pytest.mark.parametrize(("T", "S"), [(1, 1), (1000, 6), (10**15, 26)])
@pytest.mark.parametrize("gain", [0.2, 40.0])
def test_the_bounds_are_their_formulas(T, S, gain):
    N, gamma, B, delta, sqrt, ln = 7, 0.3, 12.0, 0.01, mpmath.sqrt, mpmath.log
    given = {"horizon": T, "n_arms": N, "gamma": gamma, "theta_norm": B, "delta": delta}
    tail, G = 2 * sqrt(T) + sqrt(2 * T * ln(2 / delta)), max(1, gain)
    beta = sqrt(ln(4 * T * N * S / delta) / 2)
    known = 8 * beta * sqrt(6 * G * T) + 2 * S * sqrt(gamma) * B * sqrt(8 * G * T) + tail
    assert norm_free_regret_bound(**given, gain_bound=gain) == pytest.approx(float(known), 1e-12)
    beta = sqrt(2 * ln(4 * T**2 * N * S / delta))
    free = 5 * ((9 + 20 * S) * beta + S * gamma * B**2 / beta) * sqrt(G * T) + tail
    assert norm_free_regret_bound(**given, information_gain=gain) == pytest.approx(
        float(free), 1e-12
    )


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"norm_free": True, "eta": 1.0}, "neither eta nor norm_bound"),
        ({"norm_free": True, "norm_bound": 1.0}, "neither eta nor norm_bound"),
        ({"gain_bound": 3.0}, "give norm_free=True"),
        ({"norm_free": True, "gain_bound": -1}, "gain_bound must be"),
        ({"norm_free": "no"}, "norm_free must be True or False"),
    ],
)
def test_settings_that_conflict_are_refused(settings, message):
    with pytest.raises(ValueError, match=message):
        SupKernelUCB(Linear(), horizon=9, n_arms=2, **settings)


@pytest.mark.parametrize(
    ("gains", "message"),
    [({}, "give information_gain"), ({"information_gain": 5, "gain_bound": 4}, "is no bound")],
)
def test_a_bound_needs_one_true_gain(gains, message):
    with pytest.raises(ValueError, match=message):
        norm_free_regret_bound(horizon=9, n_arms=2, theta_norm=1, **gains)
