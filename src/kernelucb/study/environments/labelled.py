"""Classification as a bandit: each class is an arm, and the right one pays 1.

`data` holds `contexts` and integer `labels`. The kernel is context × action, so that the arms
share no reward information.
"""

import math

import numpy as np

from kernelucb.kernels import Delta, Kernel
from kernelucb.kernels._derived import Lookup
from kernelucb.study.environments.base import BaseEnvironment, Episode
from kernelucb.study.environments.features import beside_actions


class LabelledEnvironment(BaseEnvironment):
    """An arm's context is the pair (row of the table, class). Each round shows one row."""

    def episode(self, rng: np.random.Generator, horizon: int, tuning: bool = False) -> Episode:
        labels, classes = self.dataset.data["labels"], rng.permutation(self.dataset.n_arms)
        passes = [rng.permutation(len(labels)) for _ in range(math.ceil(horizon / len(labels)))]
        rows = np.concatenate(passes)[:horizon]
        arms = np.stack(np.broadcast_arrays(rows[:, None], classes), axis=-1).astype(float)
        means = (labels[rows, None] == classes).astype(float)
        return Episode(
            horizon, arms.__getitem__, lambda t, a: float(means[t, a]), means, offers=arms
        )

    def in_features(self, episode: Episode) -> Episode:
        return beside_actions(episode, self.dataset.data["contexts"], np.eye(self.dataset.n_arms))

    def _on_arms(self, kernel: Kernel, linear: Kernel) -> tuple[Kernel, Kernel]:
        contexts, same_action = self.dataset.data["contexts"], Delta().on([1])
        first, second = (Lookup(k, contexts).on([0]) * same_action for k in (kernel, linear))
        return first, second

    def _on_features(self, kernel: Kernel, linear: Kernel) -> tuple[Kernel, Kernel]:
        width = self.dataset.data["contexts"].shape[1]
        same_action = Delta().on(range(width, width + self.dataset.n_arms))
        return kernel.on(range(width)) * same_action, linear.on(range(width)) * same_action
