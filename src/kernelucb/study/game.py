"""The game: an environment draws episodes from a stored dataset, and `play` plays one."""

import hashlib
import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple, TypedDict

import numpy as np

from kernelucb import _files
from kernelucb._arms import as_arms
from kernelucb._types import Floats, Ints, Matrix, State
from kernelucb.fitting.observations import Frame
from kernelucb.kernels import Kernel, Linear
from kernelucb.kernels._derived import with_constant
from kernelucb.policies.policy import Policy
from kernelucb.study.settings import kernel_of


def seed_for(*names: object) -> int:
    """A 128-bit seed that depends on these names alone, on every machine."""
    digest = hashlib.sha256(json.dumps([str(name) for name in names]).encode()).digest()
    return int.from_bytes(digest[:16], "little")


def stream(*names: object) -> np.random.Generator:
    return np.random.default_rng(np.random.SeedSequence(seed_for(*names)))


_FORMAT, _VERSION = "kernelucb dataset", 1


class Arrays(TypedDict, total=False):
    """What the built-in environments read from a dataset. Each needs only some of it."""

    contexts: Matrix  # of a pool's arms, of labelled rows, or a log's distinct ones
    names: list[str]  # of a user's arms
    unit: Sequence[float]  # an offset and a scale for the rewards
    # A user's contexts and actions before any encoding, each as `Frame.as_list`.
    context_frame: list[Any]
    item_frame: list[Any]
    # A pool: each arm's mean, and perhaps its observed rewards, of which it has so many.
    means: Floats
    outcomes: Floats
    counts: Ints
    read_once: bool  # whether a pull uses its outcome up
    # Labelled rows.
    labels: Ints
    # A log, with one value for each event.
    actions: Ints
    rewards: Floats
    propensities: Floats
    context_rows: Ints
    periods: Ints  # rows of `on_offer`, which is a mask over the actions
    on_offer: Any
    time_order: Ints
    for_tuning: Any
    items: Matrix | None  # the actions' features
    item_kernel: State
    # A synthetic reward, Σ weights·k(centres, x), with its contexts in the span of `basis`.
    dimension: int
    step: bool
    basis: Floats
    centres: Floats
    weights: Floats
    # Generated feeds.
    urls: list[str]
    titles: list[str]
    anchors: list[str]


@dataclass(frozen=True)
class Dataset:
    """What a kind of dataset makes, and the workflow stores.

    Parameters
    ----------
    kernel : dict
        The kernel that the policies are given, as in a config: `{"kind": "rbf", ...}`.
    n_arms : int
        How many arms are on offer in a round.
    data : dict of arrays
        For a pool of N arms, their N × d `contexts`, and the `means` of their rewards of 0 or 1.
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
    data: Arrays
    description: str
    theta_norm: float | None = None
    no_bound: str = "the mean reward is not known to lie in the kernel's RKHS"
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Episode:
    """Everything random is drawn beforehand, so that all policies meet the same rounds."""

    rounds: int
    arms: Callable[[int], Any]
    reward: Callable[[int, int], float | None]  # None where a log does not tell
    means: Floats | None  # rounds × arms; None where they are unknown
    unit: Sequence[float] = (0.0, 1.0)  # policies are told (reward − unit[0]) / unit[1]
    most_rewards: int | None = None  # stop early, once this many rounds gave one
    offers: Floats | None = None  # rounds × arms × features, where each round has new contexts
    order: Ints | None = None  # for a pool, each arm's row in the dataset
    # Where the means depend on the play: the latest play's regret and pseudo-regret, by round.
    regrets: Callable[[], tuple[Floats, Floats]] | None = None

    def first(self, rounds: int) -> "Episode":
        """Its first rounds."""
        offers = None if self.offers is None else self.offers[:rounds]
        return replace(self, rounds=min(rounds, self.rounds), offers=offers)


class RawOffer(NamedTuple):
    """A round as a user's table has it: all the items, the context, and the items on offer."""

    items: Frame
    context: Frame
    offered: Ints


class BaseEnvironment(ABC):
    """It has the dataset's `kernel` on its arms, and the `linear` one on the same."""

    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset
        self._kernels = kernel_of(dataset.kernel), Linear()  # on contexts
        self.kernel, self.linear = self._on_arms(*self._kernels)
        self._stretched: tuple[tuple[float, bool], tuple[Kernel, Kernel]] | None = None

    @abstractmethod
    def episode(self, rng: np.random.Generator, horizon: int, tuning: bool = False) -> Episode:
        """`tuning` matters only to data that has to be split to keep tuning apart."""

    def comparison_kernels(self, factor: float, on_features: bool = False) -> tuple[Kernel, Kernel]:
        """Both kernels, stretched and with a constant. The last pair is kept, with its tables.

        They are for the arms of `episode`, or with `on_features` for those of `in_features`.
        """
        if not self._stretched or self._stretched[0] != (factor, on_features):
            kernels = (with_constant(kernel, factor) for kernel in self._kernels)
            lift = self._on_features if on_features else self._on_arms
            self._stretched = (factor, on_features), lift(*kernels)
        return self._stretched[1]

    def in_features(self, episode: Episode) -> Episode:
        """The same episode, in which row numbers have become the features that they stand for."""
        return episode

    def as_in_the_table(self, episode: Episode) -> Episode:
        """The episode of a user's table in `RawOffer`s, for a policy that has its own encoding."""
        data = self.dataset.data
        items, contexts = (
            Frame.from_list(data["item_frame"]),
            Frame.from_list(data["context_frame"]),
        )

        def offer(t: int) -> RawOffer:
            arms = as_arms(episode.arms(t), None)
            if episode.order is not None:
                offered = episode.order if arms._rows is None else episode.order[arms._rows]
                return RawOffer(items, contexts, offered)
            rows, actions = arms.contexts.T.astype(int)
            return RawOffer(items, contexts[rows[:1]], actions)

        return replace(episode, arms=offer, offers=None)

    def _on_arms(self, kernel: Kernel, linear: Kernel) -> tuple[Kernel, Kernel]:
        """From two kernels on contexts, those on the arms as this environment offers them."""
        return kernel, linear

    def _on_features(self, kernel: Kernel, linear: Kernel) -> tuple[Kernel, Kernel]:
        """The kernels of `_on_arms`, with the same values, on the arms of `in_features`."""
        return kernel, linear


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
