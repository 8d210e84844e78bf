"""KernelUCB on the approximate Nyström regressor, for horizons beyond the exact one's reach."""

from kernelucb.kernels import Kernel
from kernelucb.policies.kernel_ucb import KernelUCB
from kernelucb.ridge.approximate import Nystrom
from kernelucb.study.palette import ROSE
from kernelucb.study.policies._declaration import built_in_kind


@built_in_kind(
    "KernelUCB, approximate (Nyström)", ROSE, regressor="approximate", takes_row_numbers=True
)
def nystrom_ucb(kernel: Kernel, seed: int, gamma: float = 1.0, eta: float = 1.0) -> KernelUCB:
    return KernelUCB(kernel, gamma, eta, seed, approximation=Nystrom())
