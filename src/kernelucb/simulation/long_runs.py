"""Fixed arms with Bernoulli rewards, played to horizons of up to 10¹⁵ and set against Theorem 1.

An instance is given by explicit features, which define its kernel. Square roots of the Gram
matrix keep the digits that the matrix itself would lose beside counts of 10¹⁵.
"""

from typing import NamedTuple

import numpy as np

from kernelucb._types import Floats, Ints, State
from kernelucb.kernels._base import Kernel
from kernelucb.simulation.bound_check import bound_row
from kernelucb.simulation.bursts import bursts
from kernelucb.theory import exploration_rate


class Instance(NamedTuple):
    features: Floats  # N × r, with rows of length at most 1
    theta: Floats

    @property
    def means(self) -> Floats:
        return self.features @ self.theta


def kernel_instance(
    kernel: Kernel, rng: np.random.Generator, n_arms: int, centres: int, top: float
) -> Instance:
    """f = Σ αⱼk(·, zⱼ) with αⱼ > 0, on random arms of unit length, with `top` the best mean."""
    directions = rng.normal(size=(n_arms, 3))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    values, vectors = np.linalg.eigh(kernel(np.c_[np.ones(n_arms), directions] / np.sqrt(2)))
    kept = values > 1e-12
    features = vectors[:, kept] * np.sqrt(values[kept])
    features /= np.linalg.norm(features, axis=1, keepdims=True)
    theta = rng.uniform(0.5, 1.0, centres) @ features[rng.choice(n_arms, centres, replace=False)]
    return Instance(features, theta * top / (features @ theta).max())


def with_small_gaps(instance: Instance, scale: float) -> Instance:
    """The means ½ + scale·f, in the RKHS of (1 + k)/2. `scale` is at most ½."""
    features = np.c_[np.ones(len(instance.features)), instance.features] / np.sqrt(2)
    return Instance(features, np.sqrt(2) * np.r_[0.5, scale * instance.theta])


def orthogonal_instance(
    rng: np.random.Generator, n_arms: int, gap: float, norm: float, length: float = 0.5
) -> Instance:
    """One arm is better than the rest by about `gap`, and ‖θ*‖ is `norm`.

    The means have Euclidean `length`, so the features shrink as the norm grows past it.
    """
    means = np.full(n_arms, length / np.sqrt(n_arms))
    means[rng.integers(n_arms)] += gap
    return Instance(np.eye(n_arms) * length / norm, means * norm / np.linalg.norm(means))


def hard_gap(horizon: int, n_arms: int, delta: float = 0.05) -> float:
    """About the gap that the policy needs the whole horizon to detect."""
    eta = exploration_rate(horizon=horizon, n_arms=n_arms, delta=delta)
    return float(4 * eta * np.sqrt(n_arms / horizon))


def spectrum(features: Floats, pulls: Ints) -> Floats:
    """The eigenvalues of diag(√n)·K·diag(√n), as squared singular values."""
    return np.linalg.svd(np.sqrt(pulls)[:, None] * features, compute_uv=False) ** 2


def long_run(
    instance: Instance,
    policy: str,
    horizon: int,
    rng: np.random.Generator,
    gamma: float = 1.0,
    delta: float = 0.05,
) -> State:
    """One row of bound.csv. The broken SupKernelUCB is told 1 − r, so it keeps the worst arms."""
    means, n_arms = instance.means, len(instance.features)
    if means.min() < -1e-9 or means.max() > 1:
        raise ValueError("instance has means outside [0, 1], where Theorem 1 does not apply")
    means = means.clip(min=0)  # rounding only
    pulls, rewards = np.zeros(n_arms, np.int64), np.zeros(n_arms, np.int64)

    def draw(arm: int, count: int) -> float:
        reward = rng.binomial(count, means[arm])
        pulls[arm] += count
        rewards[arm] += reward
        return float(count - reward if policy == "sup_kernel_ucb_broken" else reward)

    if policy == "uniform":
        for arm, count in enumerate(rng.multinomial(horizon, np.full(n_arms, 1 / n_arms))):
            draw(arm, count)
    else:
        eta = exploration_rate(horizon=horizon, n_arms=n_arms, delta=delta)
        list(bursts(instance.features, draw, horizon=horizon, gamma=gamma, eta=eta))
    others = np.arange(n_arms) != means.argmax()
    return bound_row(
        spectrum(instance.features, pulls),
        horizon=horizon,
        n_arms=n_arms,
        gamma=gamma,
        delta=delta,
        theta_norm=float(np.linalg.norm(instance.theta)),
        regret=float(rng.binomial(pulls[others].sum(), means.max()) - rewards[others].sum()),
        pseudo_regret=float(pulls @ (means.max() - means)),
    )
