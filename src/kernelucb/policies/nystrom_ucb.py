"""KernelUCB on the APPROXIMATE Nyström regressor, for horizons that the exact one cannot reach."""

from kernelucb.policies.base import Setup
from kernelucb.policies.kernel_ucb import KernelUCB
from kernelucb.ridge.nystrom import Nystrom


def build(setup: Setup) -> KernelUCB:
    return KernelUCB(setup.kernel, setup.gamma, setup.eta, setup.seed, approximation=Nystrom())
