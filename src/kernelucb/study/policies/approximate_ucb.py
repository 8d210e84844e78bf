"""KernelUCB for the long horizons of `compare`."""

from kernelucb.kernels import Kernel
from kernelucb.policies.bounded_ucb import BoundedUCB
from kernelucb.study.palette import BLUE
from kernelucb.study.policies._declaration import built_in_kind


@built_in_kind("KernelUCB, approximate", BLUE, regressor="approximate", takes_row_numbers=True)
def approximate_ucb(
    kernel: Kernel, n_arms: int, seed: int, gamma: float = 1.0, eta: float = 1.0
) -> BoundedUCB:
    return BoundedUCB(kernel, n_arms, seed, gamma, eta)
