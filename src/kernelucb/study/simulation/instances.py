"""Bandit instances that meet Theorem 1's assumptions, for runs to horizons of up to 10¹⁵.

An instance is given by explicit features, which define its kernel. Square roots of the Gram
matrix keep the digits that the matrix itself would lose beside counts of 10¹⁵.
"""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import linalg

from kernelucb._types import Floats
from kernelucb.kernels import RBF, Delta, Kernel, Linear, Matern
from kernelucb.theory import exploration_rate, information_gain

_STATIONARY: dict[str, Kernel] = {"RBF": RBF(), "Matérn": Matern(), "delta": Delta()}
KERNELS = ("linear", *_STATIONARY)
_WHITE_NOISE = 1e-8  # a share of the kernel, so that contexts which nearly coincide have a factor


@dataclass(frozen=True)
class Instance:
    """The rounds are split into equal blocks, each with contexts of its own.

    A reward is 0 or 1, with the mean φᵀθ*. If the instance is not `noisy`, it is the mean itself.
    """

    features: Floats  # blocks × arms × dimensions
    theta: Floats
    noisy: bool = True
    decimals: int | None = None  # to which the means are rounded

    def __post_init__(self) -> None:
        means = self.features @ self.theta
        lengths = np.linalg.norm(self.features, axis=2)
        if means.min() < -1e-9 or means.max() > 1 + 1e-9 or lengths.max() > 1 + 1e-9:
            raise ValueError("an instance needs mean rewards in [0, 1], and k(x, x) of at most 1")

    @property
    def means(self) -> Floats:
        """Blocks × arms."""
        means = np.clip(self.features @ self.theta, 0, 1)  # this removes only rounding
        return means if self.decimals is None else means.round(self.decimals)

    @property
    def norm(self) -> float:
        """‖θ*‖."""
        return float(np.linalg.norm(self.theta))

    @property
    def n_arms(self) -> int:
        return int(self.features.shape[1])

    def gain_bound(self, gamma: float, horizon: int) -> float:
        """No T of its contexts gain more: than orthogonal ones, or than T pulls of every one."""
        contexts = self.features.reshape(-1, self.features.shape[2])
        longest = float((contexts**2).sum(axis=1).max())
        spectrum = np.linalg.svd(contexts, compute_uv=False) ** 2
        orthogonal = largest_gain(len(spectrum), gamma / longest, horizon)
        return min(orthogonal, information_gain(horizon * spectrum, gamma))

    def with_norm(self, norm: float) -> "Instance":
        """A larger norm shortens the features and keeps the means. A smaller one lowers them."""
        factor = norm / self.norm
        return replace(self, features=self.features / max(factor, 1), theta=self.theta * factor)

    def with_small_gaps(self, scale: float) -> "Instance":
        """The means (1 + scale·f)/2, in the RKHS of (1 + k)/2. `scale` is at most 1."""
        constant = np.ones((*self.features.shape[:2], 1))
        features = np.concatenate([constant, self.features], axis=2) / math.sqrt(2)
        return replace(self, features=features, theta=np.r_[1, scale * self.theta] / math.sqrt(2))


def largest_gain(n_arms: int, gamma: float, horizon: int) -> float:
    """No T pulls of N arms with k(x, x) ≤ 1 gain more, by the concavity of the logarithm."""
    return n_arms / 2 * math.log1p(horizon / (n_arms * gamma))


def orthogonal_arms(lengths: Any, means: Any) -> Instance:
    """The linear kernel, with each arm on an axis of its own."""
    return Instance(np.diag(np.asarray(lengths, float))[None], np.divide(means, lengths))


def short_best_arm(norm: float, best: float, other: float) -> Instance:
    """Two orthogonal arms with these means, the better one as short as ‖θ*‖ = `norm` makes it."""
    if norm <= math.hypot(best, other):
        return orthogonal_arms([1, 1], [best, other]).with_norm(norm)
    return orthogonal_arms([best / math.sqrt(norm**2 - other**2), 1], [best, other])


def overrated_arm(norm: float, eta: float) -> Instance:
    """Two blocks that mislead the policy at γ = 1 with a norm of little more than η.

    The first block reveals the first coordinate. In the second, the means are 0.05 and 0.03. The
    worse arm leans into a direction of negative reward, just too little for level 3 to explore it.
    """
    lean = 0.119 / eta
    slope = math.sqrt(norm**2 - 1)
    features = [[[1, 0], [1, 0]], [[0.05, 0], [0.03 + lean * slope, lean]]]
    return Instance(np.array(features), np.array([1, -slope]))


def arms_with_means(gram: Floats, means: Floats) -> Instance:
    """The instance of least norm with these blocks × arms means, for an invertible Gram matrix."""
    factor = np.linalg.cholesky(gram)
    theta = linalg.solve_triangular(factor, means.ravel(), lower=True)
    return Instance(factor.reshape(*means.shape, -1), theta)


def instance_of(kernel: Kernel, contexts: Floats, means: Floats) -> Instance:
    """A dataset's arms as an instance, for the linear kernel or one with k(x, x) = 1.

    Its means are rounded, so that every processor draws the same rewards. A binomial draw with a
    round chance, such as the best arm's 0.9, depends on that chance's last digit.
    """
    if kernel == Linear():
        instance = Instance(contexts[None], np.linalg.lstsq(contexts, means)[0])
    else:
        instance = arms_with_means(_with_white_noise(kernel, contexts), means[None])
    return replace(instance, decimals=10)


def _with_white_noise(kernel: Kernel, contexts: Floats) -> Floats:
    gram = (1 - _WHITE_NOISE) * kernel(contexts)
    np.fill_diagonal(gram, 1.0)
    return gram


def counterexamples() -> dict[str, tuple[Instance, float]]:
    """Instances that break Theorem 1, each with its γ. The article proves the first.

    The fixed ones list a worse arm first, so that exploring the first wide arm is no help.
    """
    close_pair = arms_with_means(RBF()([[0], [0.01], [9]]), np.array([[0, 1, 0.7]]))
    eta = exploration_rate(horizon=1e15, n_arms=2)
    return {
        "counterexample_short_arm": (orthogonal_arms([1, 0.01], [0.5, 1]), 1.0),
        "counterexample_small_gap": (orthogonal_arms([1, 0.03], [0.9, 1]), 1.0),
        "counterexample_large_gamma": (orthogonal_arms([1, 0.8], [0.5, 0.6]), 1e5),
        "counterexample_rbf": (close_pair, 1.0),
        "counterexample_changing": (overrated_arm(1.4 * eta, eta), 1.0),
    }


def random_instance(
    rng: np.random.Generator,
    kernel: str,
    n_arms: int,
    blocks: int = 1,
    dimension: int = 3,
    spread: float = 1.0,
    roughness: float = 0.0,
    shortest: float = 1.0,
) -> Instance:
    """Random contexts, and a mean reward whose largest value is 1.

    With a stationary kernel, the contexts fill a cube whose side is `spread` length scales. The
    means mix a sum of kernels, whose norm is about 1, with a share `roughness` of arbitrary values.
    With the linear kernel, the coordinates' sizes range from 1 to `spread`, and `roughness` is the
    weight that the reward gives to each regardless of its size. Each context's features are then
    scaled by a factor between `shortest` and 1.
    """
    points = rng.random((blocks * n_arms, dimension))
    lengths = shortest ** rng.random((len(points), 1))
    if kernel == "linear":
        sizes = spread ** np.linspace(0, 1, dimension)
        features = lengths * points**3 * sizes  # cubing brings the contexts near the axes
        features /= np.linalg.norm(features, axis=1).max()
        theta = rng.random(dimension) * (1 - roughness + roughness * sizes.max() / sizes)
        return Instance(features.reshape(blocks, n_arms, -1), theta / (features @ theta).max())
    gram = _with_white_noise(_STATIONARY[kernel], spread * points)
    smooth = gram @ rng.random(len(points)) ** 8  # the power leaves few centres that matter
    means = (1 - roughness) * smooth / smooth.max() + roughness * rng.random(len(points))
    return arms_with_means(lengths * gram * lengths.T, (means / means.max()).reshape(blocks, -1))


def one_good_arm_in_four(kernel: str, dimension: int, changing: bool) -> Instance:
    """Instances that keep their shape as the effective dimension, a multiple of 4, grows.

    With a stationary kernel the contexts lie in a row, one length scale apart, and a quarter have
    mean 1. With the linear kernel a quarter of the axes pay, and each has two contexts, which lean
    towards its neighbours. If they are `changing`, each block offers those of four dimensions.
    """
    blocks = dimension // 4 if changing else 1
    good = np.arange(dimension) % 4 == 3
    if kernel != "linear":
        gram = _STATIONARY[kernel](np.arange(dimension)[:, None])
        return arms_with_means(gram, good.reshape(blocks, -1).astype(float))
    axes = np.eye(dimension)
    leaning = [0.7 * axes + 0.3 * np.roll(axes, side, axis=1) for side in (-1, 1)]
    return Instance(np.stack(leaning, axis=1).reshape(blocks, -1, dimension), good.astype(float))


def many_arms(rng: np.random.Generator, dimension: int, n_arms: int) -> Instance:
    """The linear `one_good_arm_in_four`, after as many other arms as make N.

    Each of those mixes four neighbouring axes, so that the shape stays as the dimension grows.
    """
    few = one_good_arm_in_four("linear", dimension, changing=False)
    mixtures = 0.7 * rng.dirichlet(np.full(4, 0.4), n_arms - few.n_arms)
    padded = np.pad(mixtures, [(0, 0), (0, dimension - 4)])
    others = [np.roll(mixture, shift) for shift, mixture in enumerate(padded)]
    return replace(few, features=np.concatenate([[others], few.features], axis=1))


def lower_bound_instance(dimension: int, gap: float) -> Instance:
    """The linear instance of docs/proofs.md, with the signs that make the first arm the worse.

    That is the worst case for a policy that explores the first wide arm.
    """
    blocks = dimension - 1
    features = np.zeros((blocks, 2, dimension))
    features[:, :, 0] = 1
    features[np.arange(blocks), :, np.arange(1, dimension)] = [1, -1]
    theta = np.r_[1, np.full(blocks, -gap)]
    return Instance(features / math.sqrt(2), theta / math.sqrt(2))


def hard_gap(horizon: int, dimension: int) -> float:
    """About the gap that the policy needs the whole horizon to detect, in so many dimensions."""
    eta = exploration_rate(horizon=horizon, n_arms=dimension)
    return 4 * eta * math.sqrt(dimension / horizon)
