"""KernelUCB with IGP-UCB's confidence rule."""

from kernelucb.confidence import IGP
from kernelucb.kernels import Kernel
from kernelucb.policies.kernel_ucb import KernelUCB
from kernelucb.study.palette import TEAL
from kernelucb.study.policies._declaration import built_in_kind


@built_in_kind("IGP-UCB", TEAL, untuned="theory", takes_row_numbers=True)
def igp(
    kernel: Kernel,
    horizon: int,
    delta: float,
    seed: int,
    norm_bound: float = 2.0,
    noise: float = 0.5,
) -> KernelUCB:
    """Its guarantee fixes γ at 1 + 2/T."""
    return KernelUCB(kernel, 1 + 2 / horizon, IGP(norm_bound, noise, delta), seed)
