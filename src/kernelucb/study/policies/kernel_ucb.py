"""KernelUCB, the paper's first algorithm."""

from kernelucb.policies.kernel_ucb import KernelUCB
from kernelucb.study.palette import BLUE
from kernelucb.study.policies._declaration import built_in_kind

kernel_ucb = built_in_kind("KernelUCB", BLUE, takes_row_numbers=True)(KernelUCB)
