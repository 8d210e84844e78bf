"""Thompson sampling with a Gaussian process (Chowdhury and Gopalan, 2017)."""

from typing import Any

from kernelucb import _checks
from kernelucb._arms import ArmSet
from kernelucb._types import State
from kernelucb.kernels._base import as_kernel
from kernelucb.policies.regression import RegressionPolicy
from kernelucb.ridge.draws import Sampler
from kernelucb.ridge.exact import ExactRidge


class ThompsonSampling(RegressionPolicy, saved_as="thompson_sampling"):
    """Play the best arm under one joint draw from N(μ̂, scale² × the covariance with diagonal σ̂²).

    A round with N new arms costs O(N³) beside KernelUCB's. Many fixed arms cost that once, and then
    O(N·(N + m)) a round for m distinct contexts. At most 10,000 can be on offer, unless the kernel
    is linear in up to 128 features.

    Parameters
    ----------
    kernel : Kernel
        One of `kernelucb.kernels`, or any object with `k(X, Y)` and `k.diag(X)`.
    gamma : float
        The regularisation γ, which is the rewards' noise variance in a GP's terms.
    scale : float
        Larger explores more. With √γ, the draw is from the GP's own posterior.
    seed : int or None
        Of the draws. None takes one from the system.

    Examples
    --------
    >>> from kernelucb.kernels import RBF
    >>> policy, arms = ThompsonSampling(RBF(0.3), scale=0.5), [[0.0], [0.5], [1.0]]
    >>> for _ in range(60):
    ...     choice = policy.select(arms)
    ...     policy.update(choice, reward=[0.1, 0.2, 0.9][choice.arm])
    >>> choice.arm
    2
    """

    _ridge: ExactRidge

    def __init__(
        self, kernel: Any, gamma: float = 1.0, scale: float = 1.0, seed: int | None = 0
    ) -> None:
        seed = _checks.seed(seed)
        super().__init__(seed)
        self.kernel = kernel
        self.gamma = _checks.positive(gamma, "gamma")
        self.scale = _checks.non_negative(scale, "scale")
        self._ridge = ExactRidge(as_kernel(kernel), self.gamma)
        self._sampler = Sampler(as_kernel(kernel), self.gamma, self.scale, seed)

    def choose(self, arms: ArmSet) -> int:
        return self._best(self._sampler.draw(self._ridge, arms, self.rng, self._pending.made))

    def _restore(self, state: State) -> None:
        super()._restore(state)
        self._sampler.forget()
