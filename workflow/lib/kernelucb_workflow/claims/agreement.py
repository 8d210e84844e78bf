"""Two implementations of one rule, compared on one stream."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from kernelucb._types import Floats, State
from kernelucb.kernels import Kernel
from kernelucb.policies.policy import Policy
from kernelucb.study.analysis.wording import number
from kernelucb.study.claims.context import ClaimContext
from kernelucb.study.claims.search import LAYOUTS, Between, OneOf, Variables
from kernelucb.study.game import Episode
from kernelucb_workflow.claims.plain_methods import Method

EtaByRound = Callable[[int], float]  # from the round, counted from 1, to η

# Problems that are short enough to play round by round, as variables for the search.
SMALL_PROBLEMS: Variables = {
    "horizon": Between(2, 150, ordinary=(30, 60), whole=True),
    "n_arms": Between(2, 40, ordinary=(5, 15), whole=True),
    "dimension": Between(2, 12, ordinary=(2, 4), whole=True),
    "fresh": OneOf((False, True)),
    "length_scale": Between(0.03, 10, ordinary=(0.2, 0.5)),
    "gamma": Between(1e-3, 1e3, ordinary=(0.5, 2)),
    "eta": Between(0.01, 30, ordinary=(0.3, 1)),
    "layout": LAYOUTS,
}


def small_problem(
    context: ClaimContext, point: State, linear: bool = False
) -> tuple[Kernel, Episode]:
    """The RBF or linear kernel, and the rounds, that these values of `SMALL_PROBLEMS` describe."""
    rbf = {"kind": "rbf", "length_scale": point["length_scale"]}
    kernel = {"kind": "linear"} if linear else rbf
    shape = {"arms": point["n_arms"], "dimension": point["dimension"], "fresh": point["fresh"]}
    world = context.synthetic(point["layout"], kernel=kernel, **shape)
    return world.kernel, world.episode(context.rng(point["layout"]), point["horizon"])


def exact_row(point: State, broken: object) -> State:
    """The search's row for a statement that is simply true or false, with nothing in between."""
    arms = f"{point['n_arms']} arms, {'changing' if point['fresh'] else 'fixed'} contexts"
    words = f"{arms}, γ = {number(point['gamma'])}, T = {number(point['horizon'])}"
    return {"ratio": math.inf if broken else 0.0, "instance": words}


def disagreements(policy: Policy, other: Method, episode: Episode, eta: EtaByRound) -> int:
    """The rounds in which `policy` plays an arm that `other` scores more than 10⁻⁹ below its best.

    Both learn from the policy's choices, so one difference does not cause the next.
    """
    count = 0
    for t in range(episode.rounds):
        arms = episode.arms(t)
        contexts = getattr(arms, "contexts", arms)
        scores = other.scores(contexts, eta(t + 1))
        choice = policy.select(arms)
        count += bool(scores[choice.arm] < scores.max() - 1e-9)
        reward = episode.reward(t, choice.arm) or 0.0
        policy.update(choice, reward)
        other.add(contexts, choice.arm, reward)
    return count


def primal_moments(features: Floats, rewards: Floats, probes: Floats, gamma: float) -> Floats:
    """μ̂ and σ̂, in two rows, straight from (ΦᵀΦ + γI)⁻¹."""
    solved = np.linalg.solve(features.T @ features + gamma * np.eye(features.shape[1]), probes.T)
    return np.array([rewards @ features @ solved, np.sqrt((probes.T * solved).sum(axis=0))])


class PrimalScores:
    """LinUCB's scores, solved afresh from all the observations in every round."""

    def __init__(self, gamma: float, dimension: int) -> None:
        self.gamma = gamma
        self.features: Floats = np.empty((0, dimension))
        self.rewards: Floats = np.empty(0)

    def scores(self, arms: Floats, eta: float) -> Floats:
        mean, width = primal_moments(self.features, self.rewards, arms, self.gamma)
        return np.asarray(mean + eta * width)

    def add(self, arms: Floats, arm: int, reward: float) -> None:
        self.features = np.vstack([self.features, arms[arm]])
        self.rewards = np.append(self.rewards, reward)


def polynomial_features(contexts: Floats, degree: int) -> Floats:
    """φ with φ(x)ᵀφ(z) = (xᵀz + 1)^degree, by the multinomial theorem."""
    from sklearn.preprocessing import PolynomialFeatures

    expansion: Any = PolynomialFeatures(degree).fit(contexts)
    weights = [
        math.factorial(degree) / math.prod(map(math.factorial, [*powers, degree - sum(powers)]))
        for powers in expansion.powers_.tolist()
    ]
    return np.asarray(expansion.transform(contexts) * np.sqrt(weights))
