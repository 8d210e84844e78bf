"""KernelUCB with OFUL's confidence rule."""

from kernelucb.confidence import OFUL
from kernelucb.kernels import Kernel
from kernelucb.policies.kernel_ucb import KernelUCB
from kernelucb.study.palette import WINE
from kernelucb.study.policies._declaration import built_in_kind


@built_in_kind("OFUL", WINE, untuned="theory", takes_row_numbers=True)
def oful(
    kernel: Kernel,
    delta: float,
    seed: int,
    gamma: float = 0.25,
    norm_bound: float = 2.0,
    noise: float = 0.5,
) -> KernelUCB:
    """The defaults suit rewards in [0, 1], with γ the square of the noise."""
    return KernelUCB(kernel, gamma, OFUL(norm_bound, noise, delta), seed)
