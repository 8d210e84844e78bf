"""The exact regressor for any kernel. It picks the cheapest way to answer each question."""

import math
import warnings

import numpy as np

from kernelucb._arms import ArmSet, Played, Pool
from kernelucb._types import Floats, Matrix, State
from kernelucb.kernels._base import Kernel
from kernelucb.ridge.arm_cache import ArmCache
from kernelucb.ridge.base import DEFAULT_BUDGET, Ridge, blocks
from kernelucb.ridge.history import History
from kernelucb.ridge.lazy import PartialSolves, StaleScores
from kernelucb.ridge.posterior import Posterior, Projection

_SMALLEST_SHARE = 0.01  # an offer smaller than this share of its pool does not pay for a cache


class DualRidge(Ridge):
    def __init__(self, kernel: Kernel, gamma: float, budget: float = DEFAULT_BUDGET) -> None:
        self._budget = budget
        self._start(Posterior(kernel, gamma))

    def _start(self, posterior: Posterior) -> None:
        self.posterior = posterior
        self._kept: ArmCache | StaleScores | None = None
        self._missed: object = None  # the last pool that had to do without
        self._partial = PartialSolves()
        self._recent: tuple[object, list[int], Projection] | None = None  # solves for `add`

    def add(self, played: Played, reward: float) -> None:
        self._merge_if_due()
        solved, variance, prior = self._column(played)
        self._warn_if_inexact(prior)
        self.posterior.append(played.context, reward, solved, variance, prior)
        self._recent = None

    def add_many(self, contexts: Matrix, rewards: Floats) -> None:
        batch = History()
        for row, reward in enumerate(rewards):
            batch.add(contexts[row : row + 1], 1.0, float(reward))
        self._merge_if_due()
        self._warn_if_inexact(len(batch) * self.posterior.kernel._diag(batch.contexts).max())
        self.posterior.extend(batch.contexts, np.array(batch.counts), np.array(batch.sums))
        self._recent = None

    def predict(self, arms: ArmSet) -> tuple[Floats, Floats]:
        kept = self._kept_for(arms)
        mean, variance = kept.moments(arms._rows) if kept else self._solve(arms)
        _hint(kept, arms, variance)  # SupKernelUCB goes on to play the widest
        return mean.copy(), np.sqrt(variance / self.posterior.gamma)

    def scores(self, arms: ArmSet, eta: float) -> Floats:
        kept, posterior = self._kept_for(arms), self.posterior
        weight, size = eta / math.sqrt(posterior.gamma), posterior.factor.size
        if isinstance(kept, StaleScores):
            return kept.scores(arms._rows, weight)
        if not kept and len(arms) <= 256 and self._partial.worthwhile(size, len(arms)):
            scores, arm, projection = self._partial.scores(posterior, arms.contexts, weight)
            self._remember(arms, [arm], projection)
            return scores
        mean, variance = kept.moments(arms._rows) if kept else self._solve(arms)
        scores = np.sqrt(variance)
        scores *= weight
        scores += mean
        _hint(kept, arms, scores)
        return scores

    def state(self) -> State:
        history = self.posterior.history
        return {
            "contexts": history.contexts,
            "counts": np.array(history.counts),
            "sums": np.array(history.sums),
        }

    def restore(self, state: State) -> None:
        posterior = Posterior(self.posterior.kernel, self.posterior.gamma)
        if len(state["counts"]):
            posterior.extend(state["contexts"], state["counts"], state["sums"])
        self._start(posterior)

    def _solve(self, arms: ArmSet) -> tuple[Floats, Floats]:
        contexts, parts = arms.contexts, blocks(len(arms), self.posterior.factor.size)
        if len(parts) == 1:
            projection = self.posterior.project(contexts)
            self._remember(arms, list(range(len(arms))), projection)
            return projection.mean, projection.variance
        mean, variance = np.empty(len(arms)), np.empty(len(arms))
        for part in parts:
            _, mean[part], variance[part], _ = self.posterior.project(contexts[part])
        return mean, variance

    def _remember(self, arms: ArmSet, solved: list[int], projection: Projection) -> None:
        rows = solved if arms._rows is None else arms._rows[solved].tolist()
        self._recent = (arms._pool.token, rows, projection)

    def _column(self, played: Played) -> tuple[Floats, float, float]:
        """The played context's projection, from earlier work if there is any."""
        cache = self._kept
        if (
            isinstance(cache, ArmCache)
            and cache.pool.token is played.pool
            and self.posterior.factor.size <= cache.max_rows
        ):
            return cache.column(played.row)
        if self._recent and self._recent[0] is played.pool and played.row in self._recent[1]:
            at, found = self._recent[1].index(played.row), self._recent[2]
        else:
            at, found = 0, self.posterior.project(played.context)
        return found.solved[:, at], found.variance[at], found.prior[at]

    def _kept_for(self, arms: ArmSet) -> ArmCache | StaleScores | None:
        """The work kept for these arms' pool: a cache while it fits, and then stale bounds."""
        pool, posterior = arms._pool, self.posterior
        if self._kept is None or self._kept.pool is not pool:
            if not self._worth_keeping(pool, len(arms)):
                self._missed = pool.token
                return None
            self._kept = ArmCache(posterior, pool, self._budget)
        self._missed = None
        if isinstance(self._kept, ArmCache) and posterior.factor.size > self._kept.max_rows:
            if 2 * len(posterior.history) <= self._kept.max_rows:
                self._merge()
            else:
                self._kept = StaleScores(posterior, pool, start=self._kept.if_whole())
        return self._kept

    def _worth_keeping(self, pool: Pool, n_offered: int) -> bool:
        # A pool displaces another only by coming twice running, so one look elsewhere is free.
        free = self._kept is None or self._missed is pool.token
        return free and pool.lasting and n_offered >= _SMALLEST_SHARE * pool.size

    def _warn_if_inexact(self, prior: float) -> None:
        if self.posterior.swamps_gamma(prior):
            warnings.warn(
                "k(x, x) is so large beside gamma that rounding spoils the means and widths; "
                "scale the contexts down, or raise gamma",
                RuntimeWarning,
                stacklevel=1,
            )

    def _merge_if_due(self) -> None:
        """Merge so seldom that it costs O(m²) a round, like the solves; a cache adds O(m·N)."""
        distinct = len(self.posterior.history)
        allowed = 4 * distinct + 64 if isinstance(self._kept, ArmCache) else distinct // 8 + 16
        if self.posterior.repeats > allowed:
            self._merge()

    def _merge(self) -> None:
        self.posterior.merge()
        self._recent = None


def _hint(kept: ArmCache | StaleScores | None, arms: ArmSet, merit: Floats) -> None:
    if isinstance(kept, ArmCache):
        kept.merit = merit if arms._rows is None else None
