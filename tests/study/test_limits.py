"""The lemmas' ratios and the proved limits, against direct computations."""

import itertools
import math
from dataclasses import replace

import mpmath
import numpy as np
import pytest
from oracles import Primal, rbf

from kernelucb.study.simulation.bursts import Burst
from kernelucb.study.simulation.instances import random_instance
from kernelucb.study.simulation.long_runs import long_run
from kernelucb_workflow.claims import lemmas, limits
from kernelucb_workflow.claims.limits import HiddenArm


@pytest.mark.parametrize(("seed", "gamma"), [(0, 1.0), (1, 0.05), (2, 30.0), (3, 4.0)])
def test_the_lemmas_ratios_are_those_of_a_run_played_round_by_round(seed, gamma):
    rng, horizon, eta = np.random.default_rng(seed), 300, 0.6
    instance = replace(random_instance(rng, "RBF", 3, 2, roughness=0.5, shortest=0.3), noisy=False)
    levels = {s: Primal(gamma) for s in range(1, 7)}
    widths, error, shortfall, gap = {s: [] for s in levels}, 0, 0, 0
    for t in range(horizon):
        arms, means, alive = instance.features[t // 150], instance.means[t // 150], np.arange(3)
        for s, level in levels.items():
            mean, width = level.predict(arms)
            wide, score = alive[eta * width[alive] > 2.0**-s], mean + eta * width
            exploits = (eta * width[alive] <= horizon**-0.5).all()
            if len(wide) and not exploits:
                level.add(arms[wide[0]], means[wide[0]])
                widths[s].append(width[wide[0]])
                break
            error = max(error, (abs(mean - means) / width).max())
            if exploits:
                break
            if means.argmax() in alive:
                shortfall = max(
                    shortfall, (score[alive].max() - score[means.argmax()]) * 2 ** (s - 1)
                )
            alive = alive[score[alive] >= score[alive].max() - 2.0 ** (1 - s)]
            gap = max(gap, (means.max() - means[alive].min()) / 2.0 ** (3 - (s + 1)))
    run = long_run(instance, "sup_kernel_ucb", horizon, rng, gamma, eta=eta)
    d, norm = run.row["effective_dim"], np.linalg.norm(instance.theta)
    factor = (10 + 15 / gamma) * d * max(math.log(horizon / (d * gamma) + 1), math.log(horizon))
    sizes = [len(w) / (2**s * eta * math.sqrt(factor * len(w))) for s, w in widths.items() if w]
    expected = {
        lemmas.lemma_1: error / (eta * (1 + norm) + math.sqrt(gamma) * norm),
        lemmas.lemma_5: max(sizes),
        lemmas.lemma_7_best_arm: shortfall,
        lemmas.lemma_7_live_arms: gap,
    }
    assert {ratio: ratio(run) for ratio in expected} == pytest.approx(expected)
    exact = max(map(sum, widths.values())) / math.sqrt(factor * horizon)
    assert exact * (1 - 1e-9) <= lemmas.lemma_4(run) <= 1.02 * exact


@pytest.mark.parametrize("width", [1e-6, 0.1, 1.0, 1e3])
@pytest.mark.parametrize("pulls", [1, 2, 1000])
def test_a_bursts_sum_of_widths_is_rounded_up_by_less_than_2_percent(width, pulls):
    exact = sum((width**-2 + j) ** -0.5 for j in range(pulls))
    assert 1 - 1e-12 <= lemmas.sum_of_widths(Burst(0, 0, pulls, 1, width)) / exact < 1.02


@pytest.mark.parametrize("gap", [0.05, 0.3, 0.9])
def test_the_best_policys_regret_by_enumerating_the_rewards(gap):
    right, regret = (1 + gap) / 2, 0
    for t in range(7):
        for signs in itertools.product((1, -1), repeat=t):
            chance = math.prod(right if sign > 0 else 1 - right for sign in signs)
            regret += gap * chance * (1 - np.sign(sum(signs))) / 2
    assert limits.least_block_regret(7, gap) == pytest.approx(regret)
    assert limits.linear_floor(7, gap) < regret


def test_the_lower_bounds_constant():
    assert limits.linear_floor(10**8, 0.75e-4) == pytest.approx(3 / 16 * 1e4, rel=1e-6)


@pytest.mark.parametrize(("exponent", "points"), [(15, 12), (40, 20), (100, 30)])
def test_the_rbf_floor_and_ceiling_in_200_digits(exponent, points):
    with mpmath.workdps(200):
        x, horizon = mpmath.linspace(0, 1, points), mpmath.mpf(10) ** exponent
        gram = mpmath.matrix([[mpmath.exp(-((a - b) ** 2) / (2 * 0.2**2)) for a in x] for b in x])
        values = sorted(v * horizon / points for v in mpmath.eigsy(gram, eigvals_only=True))[::-1]
        gain, log_horizon = float(sum(map(mpmath.log1p, values)) / 2), float(mpmath.log(horizon))
        dimension = next(j for j in range(1, points + 1) if j * log_horizon >= sum(values[j:]))
    assert 0.6 * gain < limits.rbf_grid_gain_floor(log_horizon, 1, 0.2, points) < gain
    assert dimension <= limits.rbf_dimension_ceiling(log_horizon, 1, 0.2) < 4 * dimension


def test_the_safe_region_is_just_under_half_of_eta():
    for horizon, n_arms in itertools.product((100, 257, 10**6, 10**15), (1, 2, 1000)):
        eta = math.sqrt(2 * math.log(2 * horizon * n_arms / 0.05))
        assert 0.43 * eta < limits.safe_bias(horizon, n_arms) < 0.5 * eta


def test_the_articles_worked_example():
    """η ≤ 12.5 means 80·T ≤ exp(78.125), which is 8.5·10³³."""
    example = limits.worked_example()
    assert example == {
        "first": 1e10,
        "last": 1e32,
        "last_with_smaller_delta": 1e30,
        "safe_share": 0.43,
    }
    for T, below in ((1e9, False), (1e10, True)):
        L = math.log(80 * T * (1 + math.log(T)))
        bracket = 2 + 200 * (1 + (2 * L) ** -0.5) + 8 * math.sqrt(27 * math.log(T) ** 3 * 2 * L)
        assert (bracket * math.sqrt(T) < T / 2) == below


@pytest.mark.parametrize("gap", [1.0, 0.02])
def test_the_hidden_arm_forces_the_product_of_the_theorem(gap):
    T, gamma, factor = 10**9, 3.0, 40.0
    pair = HiddenArm.against(factor, T, gamma, 0.1, gap)
    product = (pair.norm**2 - gap**2 / 4) * gamma * math.log(T) / math.sqrt(32)
    assert factor * pair.floor / math.sqrt(T) == pytest.approx(product)
    assert 0.9 * (1 - 2 * factor * math.sqrt(T) / gap / pair.short_arms) > 0.1


def test_the_hidden_arms_factors_are_those_of_played_runs():
    pair, rng = HiddenArm(200, 0.01, 0.2, 0.8, short_arms=10, length=0.05), np.random.default_rng(0)
    contexts = np.diag([pair.length] * 10 + [1.0])

    def factor(tried, paying):
        means, played = np.r_[0.8 * (np.arange(10) == paying), 0.4], []
        for arm in rng.permutation(10)[:tried]:
            played += [arm] * 3
            if means[arm]:
                break
        played += [played[-1] if means[played[-1]] else 10] * (200 - len(played))
        spectrum = np.linalg.eigvalsh(contexts[played].T @ contexts[played])[::-1]
        dimension = next(j for j in range(1, 12) if j * 0.01 * math.log(200) >= spectrum[j:].sum())
        return (means.max() - means[played]).sum() / math.sqrt(200 * dimension)

    for tried in 3, 7:
        found = [
            np.quantile([factor(tried, paying) for _ in range(200)], 0.8) for paying in (-1, 4)
        ]
        assert pair.factors(tried, 3) == pytest.approx(found)
    assert pair.factors(10, 3)[1] >= np.quantile([factor(10, 4) for _ in range(200)], 0.8)


@pytest.mark.parametrize(("gap", "length_scale"), [(0.9, 1.0), (0.1, 0.05)])
def test_the_hidden_arm_carries_over_to_the_rbf_kernel(gap, length_scale):
    """The article's points, in the kernel itself: the least norms, and d̃ for several runs."""
    T, M, allowed, length = 10**6, 30, 20, 0.2
    gamma = math.sqrt(2) * allowed * length**2 / math.log(T)
    near = length_scale * math.sqrt(-math.log(1 - length**2))
    points = np.diag([near] * M + [3 * length_scale])
    gram = rbf(length_scale)(points, points)
    first = np.r_[np.zeros(M), gap / 2]
    second = first + gap * np.eye(M + 1)[0]
    assert first @ np.linalg.solve(gram, first) <= 1 / 4
    assert second @ np.linalg.solve(gram, second) <= 1 / 4 + gap**2 / length**2
    for tried, pulls in (28, 1), (2, 14), (30, 5):
        root = np.sqrt(np.r_[[pulls] * tried, [0] * (M - tried), T - tried * pulls])
        spectrum = np.linalg.eigvalsh(root[:, None] * gram * root)[::-1]
        dimension = next(j for j in range(1, 32) if j * gamma * math.log(T) >= spectrum[j:].sum())
        assert dimension <= max(2, math.ceil(tried * pulls / allowed / math.sqrt(2)))
