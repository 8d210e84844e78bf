"""GP-UCB, with theory's schedule or a scaled one."""

from kernelucb.kernels import Kernel
from kernelucb.policies.gp_ucb import GPUCB, finite_set_beta
from kernelucb.study.palette import GREEN
from kernelucb.study.policies._declaration import built_in_kind


@built_in_kind("GP-UCB", GREEN, takes_row_numbers=True)
def gp_ucb(
    kernel: Kernel,
    horizon: int,
    n_arms: int,
    delta: float,
    seed: int,
    gamma: float = 1.0,
    eta: float | None = None,
) -> GPUCB:
    """γ is the noise variance. A given η scales the schedule so that it ends at that η."""
    last = gamma * finite_set_beta(horizon, n_arms, delta)
    return GPUCB(kernel, gamma, delta, seed, beta_scale=1.0 if eta is None else eta**2 / last)
