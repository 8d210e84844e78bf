"""SquareCB (Foster and Rakhlin, 2020), with kernel ridge regression as its oracle."""

import math
from typing import Any

from kernelucb import _checks
from kernelucb._arms import ArmSet, tied_for_best
from kernelucb.kernels._base import as_kernel
from kernelucb.policies.policy import Pick
from kernelucb.policies.randomisation import draw, inverse_gap_weights
from kernelucb.policies.regression import RegressionPolicy
from kernelucb.ridge.exact import ExactRidge


class SquareCB(RegressionPolicy, saved_as="square_cb"):
    """Play at random, the less often the further an arm's estimate μ̂ is behind the best one.

    Among N arms, one with that gap has probability 1/(N + rate × gap), and the best has the rest.
    In the t-th decision the rate is `rate_scale`·√(N·t). Each `Choice` has its exact `probability`,
    so a log of them can judge other policies later. A round costs as much as KernelUCB's `predict`.

    Parameters
    ----------
    kernel : Kernel
        One of `kernelucb.kernels`, or any object with `k(X, Y)` and `k.diag(X)`.
    gamma : float
        The regularisation γ.
    seed : int or None
        Of the random choices. None takes one from the system.
    rate_scale : float
        Larger is greedier, and 0 is uniform play. The default suits rewards of size about 1.

    Examples
    --------
    >>> from kernelucb.kernels import RBF
    >>> policy = SquareCB(RBF(0.3))
    >>> policy.select([[0.0], [0.5], [1.0], [1.5]]).probability  # nothing is known yet
    0.25
    """

    def __init__(
        self, kernel: Any, gamma: float = 1.0, seed: int | None = 0, *, rate_scale: float = 10.0
    ) -> None:
        super().__init__(_checks.seed(seed))
        self.kernel = kernel
        self.gamma = _checks.positive(gamma, "gamma")
        self.rate_scale = _checks.non_negative(rate_scale, "rate_scale")
        self._ridge = ExactRidge(as_kernel(kernel), self.gamma)

    def choose(self, arms: ArmSet) -> Pick:
        mean, _ = self._ridge.predict(arms)
        rate = self.rate_scale * math.sqrt(len(arms) * self._round)
        chances = inverse_gap_weights(mean, tied_for_best(mean)[0], rate)
        arm = draw(chances, self.rng)
        return Pick(arm, probability=float(chances[arm]))
