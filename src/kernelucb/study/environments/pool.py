"""A fixed pool of arms, of which all or a random few are on offer in each round.

`data` holds `contexts` and either `means`, for rewards of 0 or 1, or each arm's observed
`outcomes` with their `counts`, of which a pull draws one. It may hold their `unit`.
"""

from dataclasses import replace

import numpy as np
from scipy import sparse

from kernelucb._arms import ArmSet, view
from kernelucb._types import Floats, Ints, Matrix
from kernelucb.kernels import Kernel
from kernelucb.kernels._derived import Lookup
from kernelucb.study.environments.base import Arrays, BaseEnvironment, Episode


def observed_pool(contexts: Matrix, arms: Ints, rewards: Floats) -> Arrays:
    """The `data` for arms that each have at least one observed reward."""
    counts = np.bincount(arms, minlength=contexts.shape[0])
    means, outcomes = np.bincount(arms, rewards) / counts, rewards[np.lexsort((-rewards, arms))]
    return {"contexts": contexts, "means": means, "outcomes": outcomes, "counts": counts}


class PoolEnvironment(BaseEnvironment):
    """One uniform draw a round decides every arm's reward, so that policies can be paired."""

    def episode(self, rng: np.random.Generator, horizon: int, tuning: bool = False) -> Episode:
        data, offered = self.dataset.data, self.dataset.n_arms
        size = data["contexts"].shape[0]
        order = rng.permutation(size)  # so that index order favours no policy
        contexts = order[:, None] if sparse.issparse(data["contexts"]) else data["contexts"][order]
        pool, means = ArmSet(contexts), data["means"][order]
        uniform_draws, unit = rng.random(horizon), data.get("unit", (0.0, 1.0))
        starts = np.cumsum(data["counts"]) - data["counts"] if "counts" in data else None

        def pull(t: int, row: int) -> float:
            if starts is None:
                return float(uniform_draws[t] < means[row])
            start, count = starts[order[row]], data["counts"][order[row]]
            return float(data["outcomes"][start + int(uniform_draws[t] * count)])

        if offered == size:
            every_round = np.broadcast_to(means, (horizon, size))
            return Episode(horizon, lambda t: pool, pull, every_round, unit, order=order)
        offers = np.array([rng.choice(size, offered, replace=False) for _ in range(horizon)])

        def reward(t: int, arm: int) -> float:
            return pull(t, int(offers[t, arm]))

        return Episode(
            horizon, lambda t: pool._take(offers[t]), reward, means[offers], unit, order=order
        )

    def in_features(self, episode: Episode) -> Episode:
        if not sparse.issparse(contexts := self.dataset.data["contexts"]):
            return episode
        pool = ArmSet(contexts[episode.arms(0)._pool.contexts[:, 0].astype(np.intp)])._pool
        return replace(episode, arms=lambda t: view(pool, episode.arms(t)._rows))

    def _on_arms(self, kernel: Kernel, linear: Kernel) -> tuple[Kernel, Kernel]:
        """Sparse contexts are offered as their row numbers."""
        if sparse.issparse(contexts := self.dataset.data["contexts"]):
            return Lookup(kernel, contexts), Lookup(linear, contexts)
        return kernel, linear
