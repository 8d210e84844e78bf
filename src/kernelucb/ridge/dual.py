"""The exact model for any kernel: one posterior, and the cheapest scorer for each offer."""

import math
import warnings
from typing import Any

import numpy as np

from kernelucb._arms import ArmSet, Played, pool_of
from kernelucb._types import Floats, Matrix, State
from kernelucb.kernels._base import Kernel
from kernelucb.ridge.base import DEFAULT_BUDGET, ExactForm, Joint, Solver
from kernelucb.ridge.direct import DirectSolve, PartialSolves
from kernelucb.ridge.lazy_pool import FEW, WIDTH_ALONE, LazyPool
from kernelucb.ridge.posterior import Posterior, Solve

_SMALLEST_SHARE = 0.01  # of a pool, in an offer that pays for the moments of the whole pool
_INEXACT = (
    "k(x, x), or that times a context's repeats, is so large beside gamma that rounding makes the "
    "means and widths inaccurate; scale the contexts down, or raise gamma"
)


def is_large_share(arms: ArmSet) -> bool:
    """Whether this offer holds enough of its pool to pay for the moments of all the pool's arms."""
    return len(arms) >= max(FEW, _SMALLEST_SHARE * pool_of(arms).size)


class DualRidge(ExactForm):
    """One scorer serves the pool of arms that keeps coming back, and another all other arms.

    To add a way of scoring, subclass `DirectSolve`, and say in `_scorer_for` when it is used.
    `budget` is the most bytes for a pool's cache. With None, no pool gets a scorer of its own.
    """

    def __init__(
        self,
        kernel: Kernel,
        gamma: float,
        budget: float | None = DEFAULT_BUDGET,
        solver: Solver = "auto",
    ) -> None:
        self._budget = None if solver == "direct" else budget
        self._solver = solver
        self._start(Posterior(kernel, gamma))

    def _start(self, posterior: Posterior) -> None:
        self.posterior = posterior
        self._for_any = DirectSolve(posterior)
        if self._solver in ("auto", "lazy"):
            self._for_any = PartialSolves(posterior, where_it_pays=self._solver == "auto")
        self._for_pool: LazyPool | None = None
        self._last_pool: object = None

    def add(self, played: Played, reward: float, column: Solve | None = None) -> None:
        """Append one row, with the solve that the caller or a scorer has done already, if any."""
        column = column or self._for_any.column(played)
        if self._for_pool and not column:
            column = self._for_pool.column(played)
        column = column or self.posterior.project(played.context).column(0)
        self.posterior.append(played, reward, column)
        self._tidy_up()

    def add_counted(self, contexts: Matrix, counts: Floats, sums: Floats) -> None:
        self.posterior.extend(contexts, counts, sums)
        self._tidy_up()

    def predict(self, arms: ArmSet) -> tuple[Floats, Floats]:
        mean, variance = self._scorer_for(arms).moments(arms)
        return mean.copy(), np.sqrt(variance / self.posterior.gamma)

    def scores(self, arms: ArmSet, eta: float) -> Floats:
        return self._scorer_for(arms).scores(arms, eta / math.sqrt(self.posterior.gamma))

    def lazy_widths(self, arms: ArmSet) -> Floats | None:
        if not pool_of(arms).lasting:
            return None
        scorer = self._scorer_for(arms)
        if scorer is self._for_any:
            return None
        return scorer.scores(arms, WIDTH_ALONE) / math.sqrt(self.posterior.gamma)

    def expansion(self) -> tuple[Matrix, Floats]:
        """The contexts zᵢ and the weights αᵢ with which a mean is Σ αᵢ·k(zᵢ, x)."""
        posterior = self.posterior
        weights = self.posterior.weights()[0]
        folded: Any = np.bincount(posterior.sources, weights) if posterior.repeats else weights
        return posterior.history.contexts, folded

    def variance(self, values: Floats, prior: float) -> tuple[float, Solve]:
        """γ·σ̂² at a context with these k(zᵢ, x) and this k(x, x), and the solve for `add`."""
        solved = self.posterior.factor.solve(values.take(self.posterior.sources))
        variance = max(prior - float(solved @ solved), 0.0)
        return variance, (solved, variance, prior)

    def joint(self, contexts: Matrix) -> Joint:
        return self.posterior.joint(contexts)

    def log_determinant(self) -> float:
        return self.posterior.log_determinant

    def state(self) -> State:
        return dict(self.posterior.history.counted())

    def restore(self, state: State) -> None:
        self._start(Posterior(self.posterior.kernel, self.posterior.gamma))
        if len(state["counts"]):
            self.add_counted(**state)

    def _scorer_for(self, arms: ArmSet) -> DirectSolve:
        """A pool that comes back is scored lazily.

        It replaces another only if it is offered twice in a row, so that a single `predict` on
        other arms displaces nothing.
        """
        pool = pool_of(arms)
        scorer = self._for_pool
        repeated = self._last_pool is pool.token
        self._last_pool = pool.token
        if scorer and scorer.pool is pool:
            return scorer
        may_replace = scorer is None or repeated
        if self._budget is not None and may_replace and pool.lasting and is_large_share(arms):
            self._for_pool = LazyPool(self.posterior, pool, self._budget)
            return self._for_pool
        return self._for_any

    def _tidy_up(self) -> None:
        """Merge the repeats when that is due, and report any loss of accuracy.

        A merge costs O(m³) for m distinct contexts. At this interval that is O(m²) a round, like
        one solve.
        """
        posterior = self.posterior
        if posterior.repeats > len(posterior.history) // 8 + 16:
            if self._for_pool and self._last_pool is self._for_pool.pool.token:
                self._for_pool.catch_up()  # while the rows that it needs are still there
            posterior.merge()
        if posterior.inexact:
            posterior.inexact = False
            warnings.warn(_INEXACT, RuntimeWarning, stacklevel=1)
