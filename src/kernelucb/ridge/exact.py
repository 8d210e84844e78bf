"""The exact regressor. It keeps what it has learnt in whichever form makes the next round cheap."""

import math
from contextlib import suppress
from typing import get_args

import numpy as np

from kernelucb._arms import ArmSet, Played, pool_of
from kernelucb._types import Floats, Matrix, State
from kernelucb.kernels._base import Kernel
from kernelucb.ridge.actions import ActionRidge, split_by_action
from kernelucb.ridge.base import DEFAULT_BUDGET, Counted, ExactForm, Joint, Ridge, Solver
from kernelucb.ridge.dual import DualRidge, is_large_share
from kernelucb.ridge.pools import (
    LARGEST_MEDIUM_POOL,
    LARGEST_POOL,
    FixedPool,
    MediumPool,
    SmallPool,
)
from kernelucb.ridge.posterior import Posterior
from kernelucb.ridge.primal import PrimalRidge, as_affine

_NARROW = 128  # up to this many features, an affine kernel is kept in the primal from the start
_RENEW_AFTER = 16  # rewards in a row from one pool, until a covariance that was lost is renewed


class ExactRidge(Ridge):
    """A model, which suits the kernel, and in front of it the posterior of one fixed pool.

    The model is `PrimalRidge` for an affine kernel once that is the smaller, `ActionRidge` for a
    kernel that keeps actions apart, and otherwise `DualRidge`. While the rewards come from the
    fixed pool, they wait there, and the model hears of them only when it is needed again.
    """

    def __init__(
        self, kernel: Kernel, gamma: float, budget: float = DEFAULT_BUDGET, solver: Solver = "auto"
    ) -> None:
        solvers = get_args(Solver)
        if solver not in solvers:
            raise ValueError(f"solver must be one of {', '.join(solvers)}; got {solver!r}")
        self._kernel = kernel
        self._gamma = gamma
        self._budget = budget
        self._solver = solver
        self._affine = as_affine(kernel)
        self._start()

    def _start(self) -> None:
        parts = split_by_action(self._kernel)
        self.model: ExactForm = ActionRidge(*parts, self._gamma) if parts else self._new_dual()
        self.fixed: FixedPool | None = None
        self._last_pool: object = None  # that of the last offer
        self._refused: object = None  # a pool whose covariance rounding would make inaccurate
        self._wait = 0  # how many more rewards must come from the last pool before it is taken up
        self._rewards = 0.0

    def _new_dual(self) -> DualRidge:
        return DualRidge(self._kernel, self._gamma, self._budget, self._solver)

    def add(self, played: Played, reward: float) -> None:
        self._rewards += 1
        fixed = self.fixed
        if fixed and played.pool is fixed.pool.token:
            fixed.add(played.row, reward)
            if self._rewards + 1 >= fixed.most_rewards:
                self._settle()
                self.fixed = None
            return
        self._drop_fixed()
        if self._wait:
            self._wait = self._wait - 1 if played.pool is self._last_pool else _RENEW_AFTER
        self._model_for(1, played.context.shape[1]).add(played, reward)

    def add_many(self, contexts: Matrix, rewards: Floats) -> None:
        self._rewards += len(rewards)
        self._drop_fixed()
        self._model_for(*contexts.shape).add_many(contexts, rewards)

    def add_counted(self, contexts: Matrix, counts: Floats, sums: Floats) -> None:
        self._rewards += float(counts.sum())
        self._drop_fixed()
        self._model_for(*contexts.shape).add_counted(contexts, counts, sums)

    def expansion(self) -> tuple[Matrix, Floats]:
        """That of `DualRidge`, for a kernel that is neither affine nor split by action."""
        self._settle()
        assert isinstance(self.model, DualRidge)
        return self.model.expansion()

    def predict(self, arms: ArmSet) -> tuple[Floats, Floats]:
        fixed = self._fixed_for(arms)
        if fixed:
            mean, variance = fixed.moments(arms)
            return mean.copy(), np.sqrt(variance / self._gamma)
        return self._model_to_score(arms).predict(arms)

    def scores(self, arms: ArmSet, eta: float) -> Floats:
        fixed = self._fixed_for(arms)
        if fixed:
            return fixed.scores(arms, eta / math.sqrt(self._gamma))
        return self._model_to_score(arms).scores(arms, eta)

    def lazy_widths(self, arms: ArmSet) -> Floats | None:
        if pool_of(arms).size <= LARGEST_POOL or self._fixed_for(arms):
            return None
        return self._model_to_score(arms).lazy_widths(arms)

    def joint(self, arms: ArmSet) -> Joint:
        """The posterior of these arms. Only the lower triangle of its covariance is valid."""
        fixed = self._fixed_for(arms)
        if fixed:
            return fixed.joint(arms)
        self._settle()
        return self.model.joint(arms.contexts)

    def whole_model(self, dimension: int) -> PrimalRidge | DualRidge:
        """The model in one piece, with every reward so far, for contexts of so many features."""
        self._settle()
        if isinstance(self.model, ActionRidge):
            learnt = self.model.state()
            self.model = self._new_dual()
            self.model.restore(learnt)
        model = self._model_for(0, dimension)
        assert isinstance(model, PrimalRidge | DualRidge)
        return model

    def log_determinant(self) -> float:
        return self.model.log_determinant() + (self.fixed.log_determinant if self.fixed else 0.0)

    @property
    def operations(self) -> int:
        """The multiply-adds spent on the current fixed pool, and on the model if it is dual."""
        dual = self.model.posterior.factor.operations if isinstance(self.model, DualRidge) else 0
        return dual + (self.fixed.operations if self.fixed else 0)

    def state(self) -> State:
        return self.model.state() | {"waiting": self.fixed and self.fixed.waiting()}

    def restore(self, state: State) -> None:
        self._start()
        learnt = {key: value for key, value in state.items() if key != "waiting"}
        if self._affine and "triangle" in learnt:
            self.model = PrimalRidge(self._affine, 0, self._gamma)
        self.model.restore(learnt)
        self._hand_over(state.get("waiting"))
        self._rewards = float(np.sum(self.model.state().get("counts", 0)))

    def _fixed_for(self, arms: ArmSet) -> FixedPool | None:
        """The posterior of these arms' pool, if it has one or is now to get one.

        A pool must be offered twice in a row, or be announced, so that a single `predict` on other
        arms displaces nothing.
        """
        pool = pool_of(arms)
        repeated = self._last_pool is pool.token
        self._last_pool = pool.token
        if self.fixed and self.fixed.pool is pool:
            return self.fixed
        if not (pool.announced or (repeated and pool.lasting)):
            return None
        if self._solver in ("direct", "lazy") or self._wait or pool.token is self._refused:
            return None
        return self._take_up(arms)

    def _take_up(self, arms: ArmSet) -> FixedPool | None:
        """Make these arms' pool the fixed one, if its size, the budget and rounding allow that."""
        self._settle()
        pool = pool_of(arms)
        is_small = pool.size <= LARGEST_POOL and 8 * pool.size**2 <= self._budget
        posterior = None if is_small else self._posterior_for_medium(arms)
        if not (is_small or posterior):
            return None
        with suppress(ValueError):  # an arm that makes it fail is reported once it is on offer
            prior = self._kernel._diag(pool.contexts)
            most = FixedPool.capacity(prior, self._gamma)
            if self._rewards + 1 < most:
                if posterior:
                    most = min(most, self._rewards + MediumPool.room(posterior))
                    self.fixed = MediumPool(pool, posterior, prior, most)
                else:
                    joint = self.model.joint(pool.contexts)
                    self.fixed = SmallPool(pool, joint, prior, self._gamma, most)
                return self.fixed
        self._refused = pool.token
        return None

    def _posterior_for_medium(self, arms: ArmSet) -> Posterior | None:
        """What a `MediumPool` starts from, if one suits these arms and fits the budget."""
        pool = pool_of(arms)
        suits = pool.size <= LARGEST_MEDIUM_POOL and is_large_share(arms)
        if suits or self._solver == "covariance":
            model = self._model_to_score(arms)
            if (
                isinstance(model, DualRidge)
                and MediumPool.memory(pool, model.posterior) <= self._budget
            ):
                return model.posterior
        return None

    def _drop_fixed(self) -> None:
        """A reward from elsewhere outdates the covariance. If that goes on, it is not renewed."""
        if self.fixed:
            self._settle()
            self._wait = _RENEW_AFTER
            self.fixed = None

    def _settle(self) -> None:
        """Tell the model of the rewards that wait in the fixed pool."""
        if self.fixed:
            self._hand_over(self.fixed.waiting())
            self.fixed.clear_waiting()

    def _hand_over(self, waiting: Counted | None) -> None:
        if waiting:
            self._model_for(*waiting["contexts"].shape).add_counted(**waiting)

    def _model_for(self, n_new: int, dimension: int) -> ExactForm:
        """The model for so many more contexts. This is where it moves to the primal."""
        if self._affine and isinstance(self.model, DualRidge):
            history = self.model.posterior.history
            if dimension <= max(_NARROW, len(history) + n_new):
                self.model = PrimalRidge(self._affine, dimension, self._gamma)
                if len(history):
                    self.model.add_counted(**history.counted())
        return self.model

    def _model_to_score(self, arms: ArmSet) -> ExactForm:
        """The model for this offer. On a large pool, a lazy one beats a solve for each action."""
        self._settle()
        pool = pool_of(arms)
        if isinstance(self.model, ActionRidge) and pool.lasting and len(arms) > LARGEST_POOL:
            return self.whole_model(pool.contexts.shape[1])
        return self.model
