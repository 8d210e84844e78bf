"""LinUCB for the long horizons of `compare`."""

from kernelucb.kernels import Kernel
from kernelucb.policies.bounded_ucb import BoundedUCB
from kernelucb.study.palette import ORANGE
from kernelucb.study.policies._declaration import built_in_kind


@built_in_kind("LinUCB, approximate", ORANGE, regressor="approximate", takes_row_numbers=True)
def approximate_lin_ucb(
    linear_kernel: Kernel, n_arms: int, seed: int, gamma: float = 1.0, eta: float = 1.0
) -> BoundedUCB:
    return BoundedUCB(linear_kernel, n_arms, seed, gamma, eta)
