"""Kernel ridge regression that never explores on purpose."""

from kernelucb.kernels import Kernel
from kernelucb.policies.kernel_ucb import KernelUCB
from kernelucb.study.palette import SAND
from kernelucb.study.policies._declaration import built_in_kind


@built_in_kind("Greedy", SAND, takes_row_numbers=True)
def greedy(kernel: Kernel, seed: int, gamma: float = 1.0) -> KernelUCB:
    return KernelUCB(kernel, gamma, 0.0, seed)
