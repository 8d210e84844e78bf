"""The limits that the claims are set against, as formulas. The proofs derive each."""

import math
from bisect import bisect_left
from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np
from scipy import special

from kernelucb._types import Floats, State
from kernelucb.theory import effective_dimension, exploration_rate, regret_bound


def safe_bias(horizon: int, n_arms: int, delta: float = 0.05) -> float:
    """η − η₀: Theorem 1 is proved to hold as printed while √γ·‖θ*‖ is at most this."""
    printed = exploration_rate(horizon=horizon, n_arms=n_arms, delta=delta)
    return printed - exploration_rate(horizon=horizon, n_arms=n_arms, delta=delta, norm_bound=0)


def worked_example() -> dict[str, float]:
    """The numbers in the article's remarks on its counterexample with ε = 0.01, and on `safe_bias`.

    They are the first power of ten with a bound below T/2, the last with η·ε ≤ ⅛, and the least
    share of η that is safe, rounded down.
    """
    horizons = [10.0**power for power in range(2, 60)]
    given: State = {"n_arms": 2, "effective_dim": 1, "theta_norm": math.hypot(100, 0.5)}

    def eta(horizon: float, delta: float = 0.05) -> float:
        return exploration_rate(horizon=horizon, n_arms=2, delta=delta)

    smaller = {T: 0.05 / (1 + math.log(T)) for T in horizons}
    shares = (safe_bias(T, 2) / eta(T) for T in [*range(100, 5000), *map(int, horizons)])
    return {
        "first": min(T for T in horizons if regret_bound(horizon=T, **given) < T / 2),
        "last": max(T for T in horizons if eta(T) <= 12.5),
        "last_with_smaller_delta": max(T for T in horizons if eta(T, smaller[T]) <= 12.5),
        "safe_share": math.floor(100 * min(shares)) / 100,
    }


def printed_decay_limit(C: float, alpha: float, gamma: float, horizon: int) -> float:
    """The poster's limit on d̃ when λᵢ ≤ C·i^(−α)."""
    return float(1 + (C / (gamma * math.log(horizon))) ** (1 / alpha))


def corrected_decay_limit(C: float, alpha: float, gamma: float, horizon: int) -> float:
    """The same with the factor 1/(α − 1) that integrating the tail gives."""
    return printed_decay_limit(C / (alpha - 1), alpha, gamma, horizon)


def information_floor(spectrum: Floats, gamma: float, horizon: int) -> float:
    """I ≥ ½(d̃ − 1)·ln(1 + ln T), for the d̃ of these eigenvalues."""
    dimension = effective_dimension(spectrum, gamma, horizon=horizon)
    return (dimension - 1) * math.log1p(math.log(horizon)) / 2


def linear_floor(rounds: int, gap: float) -> float:
    """No policy's expected regret is lower in one block of `lower_bound_instance`."""
    divergence = gap * math.log((1 + gap) / (1 - gap))
    return rounds * gap / 2 * (1 - 2 / 3 * math.sqrt(rounds * divergence / 2))


def least_block_regret(rounds: int, gap: float) -> float:
    """The exact expected regret of the best policy there, which follows the majority of rewards.

    Either arm's reward points to the better arm with probability (1 + gap)/2. A tie is a coin toss.
    """
    seen = np.arange(1, rounds)
    right = (1 + gap) / 2
    at_most_half, below_half = (special.bdtr(k // 2, seen, right) for k in (seen, seen - 1))
    return float(gap * (1 + (at_most_half + below_half).sum()) / 2)


def rbf_dimension_ceiling(log_horizon: float, dimension: int, length_scale: float) -> float:
    """At γ = 1, no contexts in the unit cube have a larger d̃. It takes ln T, as T may be vast."""
    log_mean = math.log(dimension / (4 * length_scale**2))

    def enough(degree: int) -> bool:
        return log_horizon + degree * log_mean - math.lgamma(degree + 1) <= math.log(log_horizon)

    degree = bisect_left(range(2**62), True, lo=1, key=enough)
    return float(math.comb(degree - 1 + dimension, dimension))


def rbf_grid_gain_floor(
    log_horizon: float, dimension: int, length_scale: float, points: float
) -> float:
    """At γ = 1, even pulls of a grid with so many `points` an axis gain at least this."""
    log_gap = math.log(-math.expm1(-(((points - 1) * length_scale) ** -2)))  # ln(1 − q)
    log_pulls = log_horizon - math.log(2) - dimension * math.log(points)
    return float(points**dimension / 2 * (log_pulls + dimension * (points - 1) / 2 * log_gap))


def rbf_gain_floor(log_horizon: float, dimension: int, length_scale: float) -> float:
    """The best of those floors, and so a floor on the worst case's information gain."""
    grids = np.geomspace(2, log_horizon, 500).round()
    return max(rbf_grid_gain_floor(log_horizon, dimension, length_scale, m) for m in grids)


class HiddenArm(NamedTuple):
    """The two instances of the lower bound without a known norm.

    One arm has unit length and pays Δ/2. Many short arms are orthogonal to it and to each other. In
    the first instance they all pay 0, and in the second one of them pays Δ.
    """

    horizon: int
    gamma: float
    delta: float
    gap: float  # Δ
    short_arms: int  # M
    length: float  # ε

    @classmethod
    def against(cls, factor: float, horizon: int, gamma: float, delta: float, gap: float) -> Self:
        """For a policy whose regret is within `factor`·√(d̃T) wherever the norm is at most ½."""
        allowed = 2 * factor * math.sqrt(horizon) / gap  # n₀, its most pulls of short arms
        length = math.sqrt(gamma * math.log(horizon) / (math.sqrt(2) * allowed))
        short_arms = math.floor(allowed * (1 - delta) / (1 - 2 * delta)) + 1
        return cls(horizon, gamma, delta, gap, short_arms, length)

    @classmethod
    def against_bound(cls, bound: Callable[[int, float], float], horizon: int) -> Self:
        """For a bound at d̃ = 1, γ = 1 and δ = 0.05, given as a function of N and the norm.

        It grows with N through a logarithm, so N is raised until it is enough for its own bound.
        """
        n_arms = 2
        while True:
            found = cls.against(bound(n_arms, 0.5) / math.sqrt(horizon), horizon, 1.0, 0.05, 1.0)
            if found.short_arms < n_arms:
                return found._replace(short_arms=n_arms - 1)
            n_arms = found.short_arms + 1

    @property
    def norm(self) -> float:
        """That of the second instance."""
        return math.hypot(self.gap / 2, self.gap / self.length)

    @property
    def floor(self) -> float:
        """The regret, at d̃ = 1, of a run that misses the arm which pays Δ."""
        return self.gap * self.horizon / 2

    def factors(self, tried: int, pulls: int) -> tuple[float, float]:
        """Regret ÷ √(d̃T) on each instance, at its 1 − δ quantile, for one kind of policy.

        It gives `pulls` to each of `tried` random short arms. It stays with one that pays, and
        otherwise plays the long arm to the end.
        """
        spent = tried * pulls
        rest = self.horizon - spent
        short = np.full(tried, pulls * self.length**2)

        def factor(regret: float, last: float) -> float:
            dimension = effective_dimension(
                np.append(short, last), self.gamma, horizon=self.horizon
            )
            return regret / math.sqrt(dimension * self.horizon)

        if 1 - tried / self.short_arms > self.delta:
            second = factor(spent * self.gap + rest * self.gap / 2, rest)
        else:  # it finds the arm, at the latest when it has tried all the others
            second = factor(spent * self.gap, rest * self.length**2)
        return factor(spent * self.gap / 2, rest), second
