"""SupKernelUCB, the policy of Theorem 1."""

from kernelucb.policies.sup_kernel_ucb import SupKernelUCB
from kernelucb.study.palette import RED
from kernelucb.study.policies._declaration import built_in_kind

sup_kernel_ucb = built_in_kind("SupKernelUCB", RED, takes_row_numbers=True)(SupKernelUCB)
