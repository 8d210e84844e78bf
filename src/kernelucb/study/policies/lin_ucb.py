"""LinUCB, on whatever features the dataset has."""

from kernelucb.kernels import Kernel
from kernelucb.policies.kernel_ucb import KernelUCB
from kernelucb.study.palette import ORANGE
from kernelucb.study.policies._declaration import built_in_kind


@built_in_kind("LinUCB", ORANGE, takes_row_numbers=True)
def lin_ucb(linear_kernel: Kernel, seed: int, gamma: float = 1.0, eta: float = 1.0) -> KernelUCB:
    """With a linear kernel KernelUCB is LinUCB, also on implicit features like context ⊗ action."""
    return KernelUCB(linear_kernel, gamma, eta, seed)
