"""The game: an environment draws episodes from a stored dataset, and `play` plays one."""

import hashlib
import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from kernelucb import _files
from kernelucb._arms import ArmSet
from kernelucb._types import Floats, Ints, State
from kernelucb.kernels import Kernel, Linear
from kernelucb.kernels._derived import with_constant
from kernelucb.policies.policy import Policy
from kernelucb.study.arm_table import ArmTable
from kernelucb.study.settings import kernel_of


def seed_for(*names: object) -> int:
    """A 128-bit seed that depends on these names alone, on every machine."""
    digest = hashlib.sha256(json.dumps([str(name) for name in names]).encode()).digest()
    return int.from_bytes(digest[:16], "little")


def stream(*names: object) -> np.random.Generator:
    return np.random.default_rng(np.random.SeedSequence(seed_for(*names)))


_FORMAT, _VERSION = "kernelucb dataset", 1


@dataclass(frozen=True)
class Dataset:
    """What a kind of dataset makes, and the workflow stores.

    Parameters
    ----------
    kernel : dict
        The kernel that the policies are given, as in a config: `{"kind": "rbf", ...}`.
    n_arms : int
        How many arms are on offer in a round, at most.
    data : dict of arrays and numbers
        Whatever its `Environment` reads. For a pool of N arms, that is their N × d `contexts` and
        their `means`. A reward is 0 or 1, unless `noise` gives the deviation of normal noise.
    description : str
        One line for the report.
    theta_norm : float, optional
        ‖θ*‖, only where Theorem 1's assumptions hold. Otherwise `no_bound` says why they do not.
    notes : list of str
        How the input was read.

    Examples
    --------
    >>> data = {"contexts": np.eye(2), "means": np.array([0.2, 0.7])}
    >>> Dataset({"kind": "linear"}, 2, data, "Two coins").n_arms
    2
    """

    kernel: State
    n_arms: int
    data: State
    description: str
    theta_norm: float | None = None
    no_bound: str = "the mean reward is not known to lie in the kernel's RKHS"
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Episode:
    """One seed's rounds, made by `Episode.of`. All policies meet the same ones.

    Examples
    --------
    >>> offers = [np.eye(2), np.eye(2)[:1]]  # the second arm has gone by the second round
    >>> episode = Episode.of(offers, means=[[0.2, 0.7], [0.3]], rewards=[[0, 1], [1]])
    >>> episode.rounds, episode.reward(0, 1)
    (2, 1.0)
    """

    rounds: int
    arms: Callable[[int], Any]  # a round's offer: an array or an `ArmSet`, with a row for each arm
    reward: Callable[[int, int], float | None]  # None where a log does not tell
    means: Any  # for each round, those of its arms; None where they are unknown
    unit: Sequence[float] = (0.0, 1.0)  # policies are told (reward − unit[0]) / unit[1]
    most_rewards: int | None = None  # stop early, once this many rounds gave one
    offers: Floats | None = None  # rounds × arms × features, where each round has new contexts
    # Where the means depend on the play: the latest play's regret and pseudo-regret, by round.
    regrets: Callable[[], tuple[Floats, Floats]] | None = None

    @classmethod
    def of(cls, offers: Any, means: Any, rewards: Any, unit: Sequence[float] = (0, 1)) -> "Episode":
        """The episode in which everything has been drawn beforehand.

        Parameters
        ----------
        offers : array, or list of arrays
            For fixed arms, their N × d contexts. Otherwise such an array for each round, in a list
            or as one T × N × d array. N may differ from round to round.
        means, rewards : array, or list of arrays
            For each round, each arm's mean reward, and the reward that it gets if it is played.
        unit : pair of floats
            Policies are told (reward − unit[0]) / unit[1]. Their tuning suits rewards of size 1.
        """
        if getattr(offers, "ndim", None) == 2:
            offers = [ArmSet(offers)] * len(means)
        ahead = offers if isinstance(offers, np.ndarray) else None

        def reward(t: int, arm: int) -> float:
            return float(rewards[t][arm])

        return cls(len(means), offers.__getitem__, reward, means, unit, offers=ahead)

    def first(self, rounds: int) -> "Episode":
        """Its first rounds."""
        offers = None if self.offers is None else self.offers[:rounds]
        return replace(self, rounds=min(rounds, self.rounds), offers=offers)


class Environment(ABC):
    """How a dataset is played. A subclass writes `episode`, and a kind names it as `played_as`.

    Attributes
    ----------
    dataset : Dataset
        What the kind's `make` returned.
    kernel : Kernel
        The dataset's kernel on the arms.

    Examples
    --------
    >>> class Fading(Environment):
    ...     def episode(self, rng, horizon):
    ...         means = np.outer(0.99 ** np.arange(horizon), [0.2, 0.7])
    ...         return Episode.of(np.eye(2), means, rng.normal(means, 0.1))
    >>> fading = Fading(Dataset({"kind": "linear"}, 2, {}, "Two fading arms"))
    >>> fading.episode(np.random.default_rng(0), 50).rounds
    50
    """

    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset
        self.arm_table = self._arm_table()
        self._on_contexts: tuple[Kernel, Kernel] = kernel_of(dataset.kernel), Linear()
        self._kept: tuple[object, tuple[Kernel, Kernel]] | None = None
        self.kernel = self.kernels()[0]

    @abstractmethod
    def episode(self, rng: np.random.Generator, horizon: int) -> Episode:
        """Draw so many rounds, with no randomness but `rng`'s."""

    def tuning_episode(self, rng: np.random.Generator, horizon: int) -> Episode:
        """It differs only for data that has to be split, to keep the tuning apart."""
        return self.episode(rng, horizon)

    def kernels(
        self, factor: float | None = None, on_features: bool = False
    ) -> tuple[Kernel, Kernel]:
        """The dataset's kernel on the arms, and the linear one.

        With a `factor`, both are stretched by it and have a constant, as in the comparison. The
        last pair is kept, since it holds the values that are looked up.
        """
        if not self._kept or self._kept[0] != (factor, on_features):
            kernel, linear = self._on_contexts
            if factor:
                kernel = with_constant(kernel, factor)
                linear = with_constant(linear, factor)
            if self.arm_table:
                kernel, linear = self.arm_table.kernels(kernel, linear, on_features)
            self._kept = (factor, on_features), (kernel, linear)
        return self._kept[1]

    def _arm_table(self) -> ArmTable | None:
        """What the offers' numbers stand for, if they hold row numbers in place of features."""
        return None


def save_dataset(path: Path, dataset: Dataset) -> None:
    _files.write_archive(path, _FORMAT, _VERSION, vars(dataset))


def load_dataset(path: Path) -> Dataset:
    return Dataset(**_files.read_archive(path, _FORMAT, _VERSION))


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
    rounds, arms, levels = table[:, :3].T.astype(int)
    rewards = table[:, 3]
    regret = pseudo_regret = np.full(len(rounds), np.nan)
    if episode.regrets:
        regret, pseudo_regret = episode.regrets()
    elif episode.means is not None:
        best, pseudo_regret = _best_and_gaps(episode.means, rounds, arms)
        regret = np.array(list(map(episode.reward, rounds.tolist(), best)), dtype=float) - rewards
    return Trace(rounds + 1, arms, levels, rewards, regret, pseudo_regret)


def _best_and_gaps(means: Any, rounds: Ints, arms: Ints) -> tuple[list[int], Floats]:
    """In each of these rounds, the best arm, and how far the played arm's mean is below its."""
    if isinstance(means, np.ndarray) and means.strides[0] == 0:  # one row, broadcast over rounds
        return [int(means[0].argmax())] * len(rounds), means[0].max() - means[0, arms]
    best = [int(np.asarray(means[t]).argmax()) for t in rounds.tolist()]
    gaps = [means[t][top] - means[t][arm] for t, top, arm in zip(rounds, best, arms, strict=True)]
    return best, np.array(gaps, float)
