"""Thompson sampling, with its draws η widths wide."""

import math

from kernelucb.kernels import Kernel
from kernelucb.policies.thompson_sampling import ThompsonSampling
from kernelucb.study.palette import SKY
from kernelucb.study.policies._declaration import built_in_kind


@built_in_kind(
    "Thompson sampling", SKY, untuned="fixed", most_arms=4000, regressors=4, takes_row_numbers=True
)
def thompson_sampling(
    kernel: Kernel, seed: int, gamma: float = 0.25, eta: float | None = None
) -> ThompsonSampling:
    """Without an η, it draws from the Gaussian process's own posterior."""
    return ThompsonSampling(kernel, gamma, math.sqrt(gamma) if eta is None else eta, seed)
