"""AutoKernelUCB. It is given the features alone: no kernel, and no tuning."""

from kernelucb.policies.auto_kernel_ucb import AutoKernelUCB
from kernelucb.study.palette import BLACK
from kernelucb.study.policies._declaration import built_in_kind

auto_kernel_ucb = built_in_kind("AutoKernelUCB", BLACK, regressors=5)(AutoKernelUCB)
