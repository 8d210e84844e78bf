"""Kernelised contextual bandits: KernelBandit, KernelUCB, SupKernelUCB, GP-UCB and others.

The public API is what docs/api.md lists: the names below, and those of `kernels`, `confidence`,
`theory`, `service`, `study.datasets` and `study.policies`. Everything else is internal.
"""

from kernelucb._arms import ArmSet
from kernelucb.policies.auto_kernel_ucb import AutoKernelUCB
from kernelucb.policies.bookkeeping import Choice
from kernelucb.policies.gp_ucb import GPUCB
from kernelucb.policies.kernel_bandit import KernelBandit
from kernelucb.policies.kernel_ucb import KernelUCB, LinUCB
from kernelucb.policies.loading import load
from kernelucb.policies.policy import Policy
from kernelucb.policies.square_cb import SquareCB
from kernelucb.policies.sup_kernel_ucb import SupKernelUCB
from kernelucb.policies.thompson_sampling import ThompsonSampling
from kernelucb.ridge.approximate import Nystrom

__version__ = "0.1.0"

__all__ = [
    "GPUCB",
    "ArmSet",
    "AutoKernelUCB",
    "Choice",
    "KernelBandit",
    "KernelUCB",
    "LinUCB",
    "Nystrom",
    "Policy",
    "SquareCB",
    "SupKernelUCB",
    "ThompsonSampling",
    "__version__",
    "load",
]
