"""KernelBandit, on the datasets whose arms are the same actions in every round."""

from kernelucb.policies.kernel_bandit import KernelBandit
from kernelucb.study.palette import CRIMSON
from kernelucb.study.policies._declaration import built_in_kind

kernel_bandit = built_in_kind("KernelBandit", CRIMSON, regressor="approximate")(KernelBandit)
