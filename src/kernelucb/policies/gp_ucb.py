"""GP-UCB (Srinivas et al., 2010): KernelUCB with γ = noise variance and ηₜ = √(γβₜ)."""

import math
from typing import Any

from kernelucb import _checks
from kernelucb._arms import ArmSet
from kernelucb.kernels._base import as_kernel
from kernelucb.policies.regression import ONE, SizeAwarePolicy
from kernelucb.ridge.base import DEFAULT_BUDGET
from kernelucb.ridge.exact import ExactRidge


class GPUCB(SizeAwarePolicy, saved_as="gp_ucb"):
    """Play the arm with the highest posterior mean + √βₜ·(posterior standard deviation).

    In the t-th decision, among N arms, βₜ = 2 ln(N t² π² / 6δ). The cost is KernelUCB's.

    Parameters
    ----------
    kernel : Kernel
        One of `kernelucb.kernels`, or any object with `k(X, Y)` and `k.diag(X)`.
    noise_variance : float
        That of a reward around its mean. The default is the most that a reward in [0, 1] can have.
    delta : float
        The probability δ with which the schedule's guarantee may fail.
    seed : int, optional
        Breaks ties at random, in place of by the lowest index.
    beta_scale : float
        Multiplies βₜ. Theory's schedule explores a great deal, so values below 1 are common. By
        default it is 1, and grows with the largest reward once one has exceeded 2 in size.
    agnostic : (float, float), optional
        (B, Γ) selects βₜ = 2B + 300·Γ·ln³(t/δ), for a reward that is not drawn from the GP. B is at
        least ‖θ*‖², and Γ at least the largest information gain.
    memory_budget : float
        The most bytes to spend on caching a fixed set of arms. It changes no choice.

    Examples
    --------
    >>> from kernelucb.kernels import RBF
    >>> policy = GPUCB(RBF(0.3))
    >>> policy.update(policy.select([[0.0], [1.0]]), reward=0.4)
    >>> policy.select([[0.0], [1.0]]).arm  # the arm that it knows less about
    1
    """

    def __init__(
        self,
        kernel: Any,
        noise_variance: float = 0.25,
        delta: float = 0.1,
        seed: int | None = None,
        *,
        beta_scale: float = ONE,
        agnostic: tuple[float, float] | None = None,
        memory_budget: float = DEFAULT_BUDGET,
    ) -> None:
        is_default = beta_scale is ONE and agnostic is None
        super().__init__(seed, kernel, "beta_scale" if is_default else None)
        self.kernel = kernel
        self.noise_variance = _checks.positive(noise_variance, "noise_variance")
        self.delta = _checks.probability(delta, "delta")
        self.beta_scale = _checks.non_negative(beta_scale, "beta_scale")
        self.agnostic = None
        if agnostic is not None:
            pair = _checks.vector(agnostic, "agnostic")
            if len(pair) != 2 or pair.min() < 0:
                raise ValueError(f"agnostic must be two numbers (B, Γ) ≥ 0, got {agnostic}")
            self.agnostic = pair.tolist()
        self.memory_budget = _checks.non_negative(memory_budget, "memory_budget")
        self._ridge = ExactRidge(as_kernel(kernel), self.noise_variance, self.memory_budget)

    def choose(self, arms: ArmSet) -> int:
        t = self._round
        if self.agnostic is None:
            beta = finite_set_beta(t, len(arms), self.delta)
        else:
            beta = agnostic_beta(t, self.agnostic[0], self.agnostic[1], self.delta)
        eta = math.sqrt(self.noise_variance * self.beta_scale * beta) * max(1.0, self._excess)
        return self._best(self._ridge.scores(arms, eta))


def agnostic_beta(t: int, squared_norm: float, gain: float, delta: float) -> float:
    """βₜ of Srinivas et al.'s Theorem 3, for any reward of bounded norm."""
    return 2 * squared_norm + 300 * gain * (math.log(t) - math.log(delta)) ** 3


def finite_set_beta(t: int, n_arms: int, delta: float) -> float:
    """βₜ of their Theorem 1, for a reward drawn from the GP, on finitely many arms."""
    return 2 * (math.log(n_arms * t**2 * math.pi**2 / 6) - math.log(delta))
