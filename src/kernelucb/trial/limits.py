"""The poster's side results as formulas. docs/method.md derives each."""

import math

from kernelucb.theory import regret_bound


def printed_decay_limit(C: float, alpha: float, gamma: float, horizon: int) -> float:
    """The poster's limit on d̃ when λᵢ ≤ C·i^(−α)."""
    return float(1 + (C / (gamma * math.log(horizon))) ** (1 / alpha))


def corrected_decay_limit(C: float, alpha: float, gamma: float, horizon: int) -> float:
    """The same with the factor 1/(α − 1) that integrating the tail gives."""
    return printed_decay_limit(C / (alpha - 1), alpha, gamma, horizon)


def information_floor(effective_dim: int, horizon: int) -> float:
    """I ≥ ½(d̃ − 1)·ln(1 + ln T)."""
    return (effective_dim - 1) * math.log1p(math.log(horizon)) / 2


def gp_ucb_expression(gain: float, theta_norm: float, horizon: int) -> float:
    """The poster's (1), without its unstated constant."""
    return (gain + theta_norm**2 * math.sqrt(gain)) * math.sqrt(horizon)


def largest_gain(n_arms: int, gamma: float, horizon: int) -> float:
    """No T pulls of N arms with k(x, x) ≤ 1 gain more, by the concavity of the logarithm."""
    return n_arms / 2 * math.log1p(horizon / (n_arms * gamma))


def bound_with_norm_inside(
    *, horizon: int, n_arms: int, effective_dim: int, gamma: float, theta_norm: float
) -> float:
    """Theorem 1's bound, with 2(1 + √(γ/2L)·‖θ*‖) in place of 2(1 + √(γ/2L))·‖θ*‖."""
    printed = regret_bound(
        horizon=horizon,
        n_arms=n_arms,
        effective_dim=effective_dim,
        gamma=gamma,
        theta_norm=theta_norm,
    )
    return printed - 2 * (theta_norm - 1) * math.sqrt(effective_dim * horizon)
