"""The policies that a config can name. A kind is the name of its declaration here.

A job's hash covers only the declaration that it uses, so editing one reruns no other.
"""

import math
from functools import partial

from kernelucb.confidence import AMM, IGP, OFUL
from kernelucb.kernels import Kernel
from kernelucb.policies.auto_kernel_ucb import AutoKernelUCB
from kernelucb.policies.bounded_ucb import BoundedUCB
from kernelucb.policies.context_free import SharedConstant, StayUntilDislike
from kernelucb.policies.dmm_ucb import DMMUCB, MULTIPLES
from kernelucb.policies.gp_ucb import GPUCB, finite_set_beta
from kernelucb.policies.kernel_bandit import KernelBandit
from kernelucb.policies.kernel_ucb import KernelUCB
from kernelucb.policies.phased_elimination import PhasedElimination
from kernelucb.policies.square_cb import SquareCB
from kernelucb.policies.sup_kernel_ucb import SupKernelUCB
from kernelucb.policies.thompson_sampling import ThompsonSampling
from kernelucb.policies.uniform import Uniform
from kernelucb.ridge.approximate import Nystrom
from kernelucb.study import palette
from kernelucb.study.policies import built_in_kind

# Only for a policy that never reads `arms.contexts`: it is offered row numbers in place of
# features, with a kernel that looks their values up. Any other is declared by `built_in_kind`.
on_row_numbers = partial(built_in_kind, takes_row_numbers=True)

kernel_ucb = on_row_numbers("KernelUCB", palette.BLUE)(KernelUCB)


sup_kernel_ucb = on_row_numbers("SupKernelUCB", palette.RED)(SupKernelUCB)


@on_row_numbers("GP-UCB", palette.GREEN)
def gp_ucb(
    kernel: Kernel,
    horizon: int,
    n_arms: int,
    delta: float,
    seed: int,
    gamma: float = 1.0,
    eta: float | None = None,
) -> GPUCB:
    """γ is the noise variance. A given η scales the schedule so that it ends at that η."""
    last = gamma * finite_set_beta(horizon, n_arms, delta)
    return GPUCB(kernel, gamma, delta, seed, beta_scale=1.0 if eta is None else eta**2 / last)


@on_row_numbers("LinUCB", palette.ORANGE)
def lin_ucb(linear_kernel: Kernel, seed: int, gamma: float = 1.0, eta: float = 1.0) -> KernelUCB:
    """With a linear kernel KernelUCB is LinUCB, also on implicit features like context ⊗ action."""
    return KernelUCB(linear_kernel, gamma, eta, seed)


@on_row_numbers("Greedy", palette.SAND)
def greedy(kernel: Kernel, seed: int, gamma: float = 1.0) -> KernelUCB:
    return KernelUCB(kernel, gamma, 0.0, seed)


@on_row_numbers("OFUL", palette.WINE, untuned="theory")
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


@on_row_numbers("IGP-UCB", palette.TEAL, untuned="theory")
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


@on_row_numbers("AMM-UCB", palette.OLIVE, untuned="theory")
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


dmm = on_row_numbers("DMM-UCB", palette.PURPLE, untuned="theory", regressors=len(MULTIPLES))(DMMUCB)


@on_row_numbers("Thompson sampling", palette.SKY, untuned="fixed", most_arms=4000, regressors=4)
def thompson_sampling(
    kernel: Kernel, seed: int, gamma: float = 0.25, eta: float | None = None
) -> ThompsonSampling:
    """Without an η, it draws from the Gaussian process's own posterior."""
    return ThompsonSampling(kernel, gamma, math.sqrt(gamma) if eta is None else eta, seed)


# Its rate is tuned in the place of η, on a grid of as many values.
_RATES = [0.3, 1, 3, 10, 30, 100, 300, 1000, 3000, 10_000, 100_000]

square_cb = on_row_numbers("SquareCB", palette.INDIGO, tuned={"rate_scale": _RATES})(SquareCB)


phased_elimination = on_row_numbers("Phased elimination", palette.BROWN, fixed_arms_only=True)(
    PhasedElimination
)


auto_kernel_ucb = built_in_kind("AutoKernelUCB", palette.BLACK, regressors=5)(AutoKernelUCB)


kernel_bandit = built_in_kind("KernelBandit", palette.CRIMSON, regressor="approximate")(
    KernelBandit
)


@on_row_numbers("KernelUCB, approximate (Nyström)", palette.ROSE, regressor="approximate")
def nystrom_ucb(kernel: Kernel, seed: int, gamma: float = 1.0, eta: float = 1.0) -> KernelUCB:
    return KernelUCB(kernel, gamma, eta, seed, approximation=Nystrom())


@on_row_numbers("KernelUCB, approximate", palette.BLUE, regressor="approximate")
def approximate_ucb(
    kernel: Kernel, n_arms: int, seed: int, gamma: float = 1.0, eta: float = 1.0
) -> BoundedUCB:
    return BoundedUCB(kernel, n_arms, seed, gamma, eta)


@on_row_numbers("LinUCB, approximate", palette.ORANGE, regressor="approximate")
def approximate_lin_ucb(
    linear_kernel: Kernel, n_arms: int, seed: int, gamma: float = 1.0, eta: float = 1.0
) -> BoundedUCB:
    return BoundedUCB(linear_kernel, n_arms, seed, gamma, eta)


context_free = on_row_numbers("Context-free UCB", palette.PINK, regressor="none")(SharedConstant)


stay = on_row_numbers(
    "Stay until a dislike", palette.BLACK, regressor="none", fixed_arms_only=True
)(StayUntilDislike)


uniform = on_row_numbers("Uniform play", palette.GREY, regressor="none")(Uniform)
