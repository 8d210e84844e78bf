"""DMM-UCB (Flynn and Reeb, 2024): the tightest of several ridge regressions' upper bounds."""

from typing import Any

import numpy as np

from kernelucb import _checks
from kernelucb._arms import (
    ArmSet,
    Played,
    offered_once,
    pool_of,
    row_in_pool,
)
from kernelucb._types import Floats, Matrix, State
from kernelucb.confidence import AMM
from kernelucb.kernels._base import as_kernel
from kernelucb.policies.policy import Policy
from kernelucb.ridge.exact import ExactRidge

MULTIPLES = np.array([1.0, 0.1, 0.3, 3.0, 10.0])  # of γ, which comes first


class DMMUCB(Policy, saved_as="dmm_ucb"):
    """An arm's score is the least, over the ridges α, of μ̂ + σ̂·√(αB² + R²(D + 2ℓ) + q(γ) − q(α)).

    B, R, D and ℓ are as in `kernelucb.confidence`. The misfit q(α) is α·yᵀ(K + αI)⁻¹y, to which a
    reward adds (y − μ̂)²/(1 + σ̂²), with the estimates from just before it came. At α = γ the bound
    is AMM-UCB's. A round costs five times KernelUCB's `predict`.
    """

    _solves_ahead = True

    def __init__(
        self,
        kernel: Any,
        delta: float = 0.05,
        seed: int | None = None,
        gamma: float = 0.25,
        norm_bound: float = 2.0,
        noise: float = 0.5,
    ) -> None:
        super().__init__(seed)
        self._rule = AMM(norm_bound, noise, delta)
        self.kernel = kernel
        self.gamma = _checks.positive(gamma, "gamma")
        self.norm_bound = norm_bound
        self.noise = noise
        self.delta = delta
        self._alphas = self.gamma * MULTIPLES
        self._ridges = [ExactRidge(as_kernel(kernel), alpha) for alpha in self._alphas.tolist()]
        self._misfits = np.zeros(len(self._ridges))
        # The last choice's pool and row, and its estimates, until the ridges learn more.
        self._last: tuple[tuple[object, int], Floats] | None = None

    def intervals(self, arms: ArmSet) -> tuple[Floats, Floats]:
        """The lower and the upper end of each arm's confidence interval."""
        self._recover()
        with self._undoable():  # it may change the caches
            means, widths = self._estimates(arms)
        margins = self._radii()[:, None] * widths
        return (means - margins).max(axis=0), (means + margins).min(axis=0)

    def choose(self, arms: ArmSet) -> int:
        means, widths = estimates = self._estimates(arms)
        arm = self._best((means + self._radii()[:, None] * widths).min(axis=0))
        self._last = (pool_of(arms).token, row_in_pool(arms, arm)), estimates[..., arm]
        return arm

    def learn(self, context: Matrix, reward: float, played: Played) -> None:
        if self._last and self._last[0] == (played.pool, played.row):
            mean, width = self._last[1]
        else:
            mean, width = self._estimates(offered_once(context))[..., 0]
        self._misfits = self._misfits + (reward - mean) ** 2 / (1 + width**2)
        self._last = None
        for ridge in self._ridges:
            ridge.add(played, reward)

    def _estimates(self, arms: ArmSet) -> Floats:
        """μ̂ and σ̂, each with a row for each ridge."""
        return np.array([ridge.predict(arms) for ridge in self._ridges]).swapaxes(0, 1)

    def _radii(self) -> Floats:
        """A square below 0 shows that the assumptions have failed. The radius is then 0."""
        noise = self._rule._noise_term(self._ridges[0].log_determinant())
        squares = self._alphas * self._rule.norm_bound**2 + noise**2
        return np.asarray(np.sqrt(np.maximum(squares + self._misfits[0] - self._misfits, 0.0)))

    def _state(self) -> State:
        return {"ridges": [ridge.state() for ridge in self._ridges], "misfits": self._misfits}

    def _restore(self, state: State) -> None:
        self._misfits = state["misfits"]
        self._last = None
        for ridge, learnt in zip(self._ridges, state["ridges"], strict=True):
            ridge.restore(learnt)
