"""KernelUCB with AMM-UCB's confidence rule."""

from kernelucb.confidence import AMM
from kernelucb.kernels import Kernel
from kernelucb.policies.kernel_ucb import KernelUCB
from kernelucb.study.palette import OLIVE
from kernelucb.study.policies._declaration import built_in_kind


@built_in_kind("AMM-UCB", OLIVE, untuned="theory", takes_row_numbers=True)
def amm(
    kernel: Kernel,
    delta: float,
    seed: int,
    gamma: float = 0.25,
    norm_bound: float = 2.0,
    noise: float = 0.5,
) -> KernelUCB:
    """The defaults suit rewards in [0, 1], with γ the square of the noise."""
    return KernelUCB(kernel, gamma, AMM(norm_bound, noise, delta), seed)
