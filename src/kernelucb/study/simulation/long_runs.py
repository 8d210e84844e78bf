"""Runs to horizons of up to 10¹⁵: of SupKernelUCB against its bounds, and of GP-UCB."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import optimize

from kernelucb import theory
from kernelucb._types import Floats, Ints, State
from kernelucb.policies.sup_kernel_ucb import Schedule
from kernelucb.ridge.primal import SquareRoot
from kernelucb.study.simulation.bursts import BurstRun, block_lengths
from kernelucb.study.simulation.instances import Instance

PRINTED, CORRECTED = "sup_kernel_ucb", "sup_kernel_ucb_corrected"
NORM_FREE, KNOWN_GAIN = "sup_kernel_ucb_norm_free", "sup_kernel_ucb_known_gain"
# The negative controls: policies that a sound check has to catch.
UNIFORM = "uniform"
BROKEN = "sup_kernel_ucb_broken"  # it is told 1 − r in place of r, so it keeps the worst arms
UNDERSTATED = "sup_kernel_ucb_understated"  # its norm bound is a hundredth of the true norm

_SHARE_OF_THE_NORM = {PRINTED: None, BROKEN: None, CORRECTED: 1.0, UNDERSTATED: 0.01}


class LongRun(NamedTuple):
    row: State  # of bound.csv
    instance: Instance
    record: BurstRun | None  # uniform play has none


def long_run(
    instance: Instance,
    policy: str,
    horizon: int,
    rng: np.random.Generator,
    gamma: float = 1.0,
    delta: float = 0.05,
    eta: float | None = None,
    norm_margin: float = 1.0,
    gain_margin: float = 1.0,
) -> LongRun:
    """Play one of the policies named above. `eta` replaces the exploration rate of its theory.

    The corrected policy, and the corrected bound, are given `norm_margin` times the true norm.
    Likewise Γ is `gain_margin` times the instance's `gain_bound`.
    """
    means = instance.means
    n_arms = instance.n_arms
    setting: State = {"horizon": horizon, "n_arms": n_arms, "gamma": gamma, "delta": delta}
    pulls = np.zeros(means.shape, np.int64)
    rewards = np.zeros(means.shape)

    def total(count: int, mean: float) -> float:
        return rng.binomial(count, mean) if instance.noisy else count * mean

    def draw(block: int, arm: int, count: int) -> float:
        reward = total(count, means[block, arm])
        pulls[block, arm] += count
        rewards[block, arm] += reward
        return count - reward if policy == BROKEN else reward

    record = None
    norm_bound = norm_margin * instance.norm
    gain_bound = gain_margin * instance.gain_bound(gamma, horizon)
    if policy == UNIFORM:
        for block, rounds in enumerate(block_lengths(horizon, len(means))):
            for arm, count in enumerate(rng.multinomial(rounds, np.full(n_arms, 1 / n_arms))):
                draw(block, arm, count)
    elif policy in (NORM_FREE, KNOWN_GAIN):
        told = gain_bound if policy == KNOWN_GAIN else None
        schedule = Schedule.without_a_norm(**setting, gain_bound=told)
        record = BurstRun(instance.features, draw, schedule)
    else:
        share = _SHARE_OF_THE_NORM[policy]
        told = None if share is None else share * norm_bound
        eta = eta or theory.exploration_rate(**setting, norm_bound=told)
        record = BurstRun(instance.features, draw, Schedule(horizon, gamma, eta))

    # In the rounds that went to other arms, the best arm's rewards are drawn independently.
    others = np.arange(n_arms) != means.argmax(axis=1, keepdims=True)
    missed = sum(map(total, (pulls * others).sum(axis=1), means.max(axis=1)))
    gaps = means.max(axis=1, keepdims=True) - means
    row = bound_row(
        spectrum(instance.features, pulls),
        setting,
        theta_norm=instance.norm,
        norm_bound=norm_bound,
        regret=float(missed - rewards[others].sum()),
        pseudo_regret=float((pulls * gaps).sum()),
    )
    given: State = setting | {"theta_norm": instance.norm}
    row["norm_free_bound"] = theory.norm_free_regret_bound(
        **given, information_gain=row["information_gain"]
    )
    row["known_gain_bound"] = theory.norm_free_regret_bound(**given, gain_bound=gain_bound)
    contexts = "changing" if len(means) > 1 else "fixed"
    names = {"policy": policy, "contexts": contexts, "simulation": "bursts"}
    return LongRun(names | row, instance, record)


def bound_row(
    eigenvalues: Floats,
    setting: State,
    theta_norm: float,
    norm_bound: float,
    regret: float,
    pseudo_regret: float,
) -> State:
    """One row of bound.csv. Every run, control or not, is judged here.

    `setting` has the run's horizon, n_arms, gamma and delta. `norm_bound` is the limit on ‖θ*‖
    that the corrected bound assumes.
    """
    horizon = setting["horizon"]
    dimension = theory.effective_dimension(eigenvalues, setting["gamma"], horizon=horizon)
    gain = theory.information_gain(eigenvalues, setting["gamma"])
    bound = theory.regret_bound(**setting, effective_dim=dimension, theta_norm=theta_norm)
    corrected = theory.corrected_regret_bound(
        **setting, information_gain=gain, norm_bound=norm_bound
    )
    return setting | {
        "theta_norm": theta_norm,
        "effective_dim": dimension,
        "bound": bound,
        "regret": regret,
        "pseudo_regret": pseudo_regret,
        "vacuous": bound >= horizon,
        "violated": regret > bound,
        "information_gain": gain,
        "norm_bound": norm_bound,
        "corrected_bound": corrected,
        "corrected_violated": regret > corrected,
    }


def spectrum(features: Floats, pulls: Ints) -> Floats:
    """The eigenvalues of diag(√n)·K·diag(√n), as squared singular values."""
    weighted = np.sqrt(pulls)[..., None] * features
    return np.linalg.svd(weighted.reshape(pulls.size, -1), compute_uv=False) ** 2


def noiseless_pulls(means: Floats, horizon: int, gamma: float, eta: float) -> Floats:
    """How often each of some orthogonal arms is pulled, if each pays exactly 0 or one gap.

    `eta` is the last round's exploration rate, and no earlier one is larger. The policy keeps all
    scores level. So each poor arm's n pulls, to within one, and each good arm's m satisfy
    η/√(n + γ) = gap·m/(m + γ) + η/√(m + γ), and all the pulls sum to T.
    """
    good = means > 0
    gap = float(means.max())

    def good_pulls(poor: float) -> float:
        return float((horizon - poor * (~good).sum()) / good.sum())

    def lead(poor: float) -> float:
        m = good_pulls(poor)
        return eta / math.sqrt(poor + gamma) - gap * m / (m + gamma) - eta / math.sqrt(m + gamma)

    poor = optimize.brentq(lead, 0, horizon / len(means)) if lead(0) > 0 else 0.0
    return np.where(good, good_pulls(poor), poor)


def batched_pulls(
    instance: Instance,
    horizon: int,
    gamma: float,
    eta: Callable[[int], float],
    rng: np.random.Generator,
) -> Ints:
    """How often each arm is pulled, for any fixed arms with rewards of 0 or 1. It is approximate.

    The arm with the highest score, at the round's rate `eta`, gets a tenth more pulls in one step.
    """
    (features,) = instance.features
    (means,) = instance.means
    root = SquareRoot(features.shape[1], gamma)
    pulls = np.zeros(len(means), np.int64)
    played = 0
    while played < horizon:
        mean, squared = root.moments(features)
        arm = (mean + eta(played + 1) * np.sqrt(squared)).argmax()
        more = min(horizon - played, int(pulls[arm]) // 10 + 1)
        weight = math.sqrt(more)
        total = rng.binomial(more, means[arm])
        root.add(weight * features[arm : arm + 1], np.array([total / weight]))
        pulls[arm] += more
        played += more
    return pulls
