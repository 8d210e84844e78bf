"""Two implementations of one rule, compared on one stream."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from kernelucb._types import Floats
from kernelucb.baselines.methods import Method
from kernelucb.environments.base import Episode
from kernelucb.policies.base import Policy


def disagreements(
    policy: Policy, other: Method, episode: Episode, eta: Callable[[int], float]
) -> int:
    """The rounds in which `policy` plays an arm that `other` scores more than 10⁻⁹ below its best.

    Both learn from the policy's choices, so one difference does not cause the next.
    """
    count = 0
    for t in range(episode.rounds):
        arms = episode.arms(t)
        contexts = getattr(arms, "contexts", arms)
        scores, choice = other.scores(contexts, eta(t + 1)), policy.select(arms)
        count += bool(scores[choice.arm] < scores.max() - 1e-9)
        reward = episode.reward(t, choice.arm) or 0.0
        policy.update(choice, reward)
        other.add(contexts, choice.arm, reward)
    return count


def primal_moments(features: Floats, rewards: Floats, probes: Floats, gamma: float) -> Floats:
    """μ̂ and σ̂, in two rows, straight from (ΦᵀΦ + γI)⁻¹."""
    solved = np.linalg.solve(features.T @ features + gamma * np.eye(features.shape[1]), probes.T)
    return np.array([rewards @ features @ solved, np.sqrt((probes.T * solved).sum(axis=0))])


def polynomial_features(contexts: Floats, degree: int) -> Floats:
    """φ with φ(x)ᵀφ(z) = (xᵀz + 1)^degree, by the multinomial theorem."""
    from sklearn.preprocessing import PolynomialFeatures

    expansion: Any = PolynomialFeatures(degree).fit(contexts)
    weights = [
        math.factorial(degree) / math.prod(map(math.factorial, [*powers, degree - sum(powers)]))
        for powers in expansion.powers_.tolist()
    ]
    return np.asarray(expansion.transform(contexts) * np.sqrt(weights))
