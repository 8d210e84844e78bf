"""SupKernelUCB with explore="first", simulated exactly, in time that hardly depends on T.

The contexts must be constant within blocks of rounds. There the first wide arm stays the chosen
one until it is narrow, and m pulls turn its σ̂² into σ̂²/(1 + mσ̂²) whatever the rewards are. So the
m pulls are one step, a burst, with one sum of rewards. A burst also ends with its block. Each level
keeps its regressor from block to block, and each block starts again at level 1 with all its arms.
Where the schedule doubles a guess J, a burst also ends with the pull that takes the gain past J.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from kernelucb._arms import tied_for_best
from kernelucb._types import Floats, Ints
from kernelucb.policies.sup_kernel_ucb import SLACK, Schedule
from kernelucb.ridge.primal import SquareRoot


class Burst(NamedTuple):
    """Consecutive pulls of one arm. `width` is its σ̂ before the first of them."""

    block: int
    arm: int
    pulls: int
    level: int | None  # None where the policy exploits, and stores nothing
    width: float


class Comparison(NamedTuple):
    """A level's estimates of all the block's arms, at the moment that the policy acts on them."""

    block: int
    level: int
    mean: Floats
    width: Floats
    alive: Ints
    kept: Ints | None  # None where the policy exploits, and eliminates nothing


def block_lengths(horizon: int, blocks: int) -> list[int]:
    """The horizon, split as evenly as whole numbers allow."""
    return [horizon * (i + 1) // blocks - horizon * i // blocks for i in range(blocks)]


class BurstRun:
    """One run, of which `bursts` and `comparisons` are the record.

    `features` has shape blocks × arms × dimensions, and its inner products are the kernel.
    `draw(block, arm, m)` returns the sum of that arm's next m rewards.
    """

    def __init__(
        self, features: Floats, draw: Callable[[int, int, int], float], schedule: Schedule
    ) -> None:
        self.bursts: list[Burst] = []
        self.comparisons: list[Comparison] = []
        self._features = features
        self._draw = draw
        self._schedule = schedule
        self.eta = schedule.eta
        self._known = (SLACK / self.eta) ** 2 / schedule.horizon  # the σ̂² at which it exploits
        self._start(guess=1.0)
        for block, rounds in enumerate(block_lengths(schedule.horizon, len(features))):
            while rounds := self._play_block(block, rounds):
                self._start(2 * self._guess)
            if self._has_passed_its_guess:
                self._start(2 * self._guess)

    def _start(self, guess: float) -> None:
        self._levels: dict[int, SquareRoot] = {}
        self._guess = guess
        self._gain = 0.0
        self._all_played = SquareRoot(self._features.shape[2], self._schedule.gamma)

    @property
    def _has_passed_its_guess(self) -> bool:
        return self._gain > self._guess

    def _play_block(self, block: int, rounds: int) -> int:
        """Go down the levels, exploring and eliminating. Return the rounds left for a new start."""
        alive = np.arange(self._features.shape[1])
        level = 1
        while True:
            if level not in self._levels:
                gamma = self._schedule.level_gamma(level, self._guess)
                self._levels[level] = SquareRoot(self._features.shape[2], gamma)
            rounds, all_known = self._explore(block, level, alive, rounds)
            if not rounds or self._has_passed_its_guess:
                return rounds
            mean, squared = self._levels[level].moments(self._features[block])
            width = np.sqrt(squared)
            score = (mean + self.eta * width)[alive]
            lowest = score[score.argmax()] - SLACK * 2.0 ** (1 - level)
            kept = None if all_known else alive[score >= lowest]
            self.comparisons.append(Comparison(block, level, mean, width, alive, kept))
            if kept is None:  # nothing is stored from here on, so the choice never changes
                arm = int(alive[tied_for_best(score)[0]])
                pulls = self._until_new_start(block, arm, rounds)
                self._draw(block, arm, pulls)
                self.bursts.append(Burst(block, arm, pulls, None, width[arm]))
                return rounds - pulls
            alive = kept
            level = level + 1

    def _explore(self, block: int, level: int, alive: Ints, rounds: int) -> tuple[int, bool]:
        """Pull the wide arms. Return the rounds left, and whether the policy now exploits."""
        root = self._levels[level]
        live = self._features[block, alive]
        wide = (SLACK * 2.0**-level / self.eta) ** 2
        start = 0
        while rounds and not self._has_passed_its_guess:
            whitened = root.whiten(live)
            squared = np.einsum("ij,ij->j", whitened, whitened)
            if squared[squared.argmax()] <= self._known:
                return rounds, True
            (waiting,) = (squared[start:] > wide).nonzero()  # an arm once narrow stays narrow
            if not len(waiting):
                break
            at = start + int(waiting[0])
            enough = math.inf
            if wide < self._known:  # the last level, where exploiting may begin in mid-burst
                enough = _until_known(whitened.T @ whitened[:, at], squared, at, self._known)
            pulls = int(min(rounds, enough, max(1, math.ceil(1 / wide - 1 / squared[at]))))
            arm = int(alive[at])
            pulls = self._until_new_start(block, arm, pulls)
            weight = math.sqrt(pulls)
            root.add(weight * live[at : at + 1], np.array([self._draw(block, arm, pulls) / weight]))
            self.bursts.append(Burst(block, arm, pulls, level, math.sqrt(squared[at])))
            start = at + 1
            rounds = rounds - pulls
            if pulls == enough:
                return rounds, True
        return rounds, False

    def _until_new_start(self, block: int, arm: int, pulls: int) -> int:
        """How many of these pulls are made. m of them add ½ ln(1 + mσ̂²) to the gain at γ."""
        if not self._schedule.doubles:
            return pulls
        context = self._features[block, arm : arm + 1]
        squared = float((self._all_played.whiten(context) ** 2).sum())
        if math.log1p(pulls * squared) / 2 > (room := self._guess - self._gain):
            pulls = min(pulls, math.floor(math.expm1(2 * room) / squared) + 1)
            self._gain = math.inf
        else:
            self._gain += math.log1p(pulls * squared) / 2
            self._all_played.add(math.sqrt(pulls) * context, np.zeros(1))
        return pulls


def _until_known(covariance: Floats, squared: Floats, at: int, known: float) -> float:
    """The fewest pulls m of arm `at` after which every σ̂² − mc²/(1 + mσ̂ₐ²) is at most `known`."""
    excess = squared - known
    rate = (covariance**2 - excess * squared[at])[excess > 0]
    if (rate <= 0).any():
        return math.inf
    return float(max(1, np.ceil((excess[excess > 0] / rate).max())))
