"""SupKernelUCB with explore="first" on fixed arms, exactly, in time that hardly depends on T.

The first wide arm stays the chosen one until it is narrow, and m pulls turn its σ̂² into
σ̂²/(1 + mσ̂²) whatever the rewards are. So the m pulls are one step, with one sum of rewards.
"""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from kernelucb._types import Floats
from kernelucb.policies.sup_kernel_ucb import SLACK
from kernelucb.ridge.base import TIE
from kernelucb.ridge.primal import SquareRoot


class Burst(NamedTuple):
    arm: int
    pulls: int
    level: int | None
    reward: float  # the sum


def bursts(
    features: Floats, draw: Callable[[int, int], float], *, horizon: int, gamma: float, eta: float
) -> Iterator[Burst]:
    """Play arms whose kernel is `features @ features.T`. `draw(arm, m)` sums the next m rewards."""
    alive, left, level = np.arange(len(features)), horizon, 0
    known = (SLACK / eta) ** 2 / horizon  # the σ̂² at which an arm is known well enough
    while left:
        level += 1
        wide = (SLACK * 2.0**-level / eta) ** 2
        root, live = SquareRoot(features.shape[1], gamma), features[alive]
        start, settled = 0, False
        while left and not settled:
            whitened = root.whiten(live)
            squared = np.einsum("ij,ij->j", whitened, whitened)
            settled = bool(squared.max() <= known)
            waiting = np.flatnonzero(squared[start:] > wide)  # an arm once narrow stays narrow
            if settled or not len(waiting):
                break
            at = start + int(waiting[0])
            pulls = min(left, max(1, math.ceil(1 / wide - 1 / squared[at])))
            if wide < known:  # the last level, where exploiting may begin in mid-burst
                enough = _until_known(whitened.T @ whitened[:, at], squared, at, known)
                pulls, settled = int(min(pulls, enough)), enough <= pulls
            reward = draw(int(alive[at]), pulls)
            yield Burst(int(alive[at]), pulls, level, reward)
            root.add(math.sqrt(pulls) * live[at : at + 1], np.array([reward / math.sqrt(pulls)]))
            start, left = at + 1, left - pulls
        mean, squared = root.moments(live)
        score = mean + eta * np.sqrt(squared)
        if left and settled:  # nothing is stored from here on, so the choice never changes
            arm = int(alive[np.argmax(score >= score.max() - TIE * abs(score.max()))])
            yield Burst(arm, left, None, draw(arm, left))
            return
        alive = alive[score >= score.max() - SLACK * 2.0 ** (1 - level)]


def _until_known(covariance: Floats, squared: Floats, at: int, known: float) -> float:
    """The fewest pulls m of arm `at` after which every σ̂² − mc²/(1 + mσ̂ₐ²) is at most `known`."""
    excess = squared - known
    rate = (covariance**2 - excess * squared[at])[excess > 0]
    if (rate <= 0).any():
        return math.inf
    return float(max(1, np.ceil((excess[excess > 0] / rate).max())))
