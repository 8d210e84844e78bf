"""Play one episode, round by round."""

from typing import NamedTuple

import numpy as np

from kernelucb._types import Floats, Ints
from kernelucb.policies.policy import Policy
from kernelucb.study.environments.base import Episode


class Trace(NamedTuple):
    """One entry for each round that gave a reward. Regrets are NaN where means are unknown."""

    round: Ints  # from 1
    arm: Ints
    level: Ints  # 0 for none
    reward: Floats
    regret: Floats  # the best arm's reward less the reward
    pseudo_regret: Floats  # the same in means


def play(policy: Policy, episode: Episode) -> Trace:
    """Let the policy choose in each round, tell it the reward, and record what it lost."""
    rows: list[tuple[int, int, int, float]] = []
    offset, scale = episode.unit
    if episode.offers is not None and getattr(policy, "_solves_ahead", False):
        policy.expect(episode.offers)
    for t in range(episode.rounds):
        if len(rows) == episode.most_rewards:
            break
        choice = policy.select(episode.arms(t))
        reward = episode.reward(t, choice.arm)
        if reward is None:
            policy.discard(choice)
        else:
            policy.update(choice, (reward - offset) / scale)
            rows.append((t, choice.arm, getattr(choice, "level", None) or 0, reward))
    table = np.array(rows, dtype=float).reshape(-1, 4)
    (rounds, arms, levels), rewards = table[:, :3].T.astype(int), table[:, 3]
    regret = pseudo_regret = np.full(len(rounds), np.nan)
    if episode.regrets:
        regret, pseudo_regret = episode.regrets()
    elif episode.means is not None:
        if episode.means.strides[0] == 0:  # one row, broadcast over the rounds
            best = [int(episode.means[0].argmax())] * len(rounds)
        else:
            best = episode.means.argmax(axis=1)[rounds].tolist()
        pseudo_regret = episode.means[rounds, best] - episode.means[rounds, arms]
        regret = np.array(list(map(episode.reward, rounds.tolist(), best)), dtype=float) - rewards
    return Trace(rounds + 1, arms, levels, rewards, regret, pseudo_regret)
