"""Effective dimension, information gain and Theorem 1's bound, as pure functions."""

import math
from typing import Any

import numpy as np

from kernelucb import _checks
from kernelucb._types import Floats

__all__ = ["effective_dimension", "exploration_rate", "information_gain", "regret_bound"]


def effective_dimension(eigenvalues: Any, gamma: float = 1.0, *, horizon: float) -> int:
    """d̃ = min{j ≥ 1 : j·γ·ln T ≥ Σ_{i>j} λᵢ}, from the Gram matrix's eigenvalues in any order."""
    ascending = _spectrum(eigenvalues)
    allowance = _checks.positive(gamma, "gamma") * math.log(_checks.whole(horizon, "horizon"))
    # Summed from the small end, so that the tail is not lost beside λ₁.
    tails = np.append(np.cumsum(ascending[:-1])[::-1], 0.0)
    return int(np.argmax(np.arange(1, len(tails) + 1) * allowance >= tails)) + 1


def information_gain(eigenvalues: Any, gamma: float = 1.0) -> float:
    """I = ½ Σ ln(1 + λᵢ/γ), in nats."""
    return float(np.log1p(_spectrum(eigenvalues) / _checks.positive(gamma, "gamma")).sum() / 2)


def exploration_rate(*, horizon: float, n_arms: int, delta: float = 0.05) -> float:
    """Theorem 1's η = √(2 ln(2TN/δ))."""
    pulls = _checks.whole(horizon, "horizon") * _checks.whole(n_arms, "n_arms")
    return math.sqrt(2 * math.log(2 * pulls / _checks.probability(delta, "delta")))


def regret_bound(
    *,
    horizon: float,
    n_arms: int,
    effective_dim: float,
    gamma: float = 1.0,
    theta_norm: float = 1.0,
    delta: float = 0.05,
) -> float:
    """Theorem 1's bound on SupKernelUCB's regret, which holds with probability 1 − δ.

    It assumes k(x, x) ≤ 1, rewards in [0, 1], and a mean reward of RKHS norm `theta_norm`.
    """
    T = float(_checks.whole(horizon, "horizon"))
    d = _checks.positive(effective_dim, "effective_dim")
    gamma = _checks.positive(gamma, "gamma")
    norm = _checks.non_negative(theta_norm, "theta_norm")
    events = 2 * T * _checks.whole(n_arms, "n_arms") * (1 + math.log(T))
    L = math.log(events / _checks.probability(delta, "delta"))
    logarithm = max(math.log(T / (d * gamma) + 1), math.log(T))
    bias = 2 * (1 + math.sqrt(gamma / (2 * L))) * norm
    noise = 8 * math.sqrt((12 + 15 / gamma) * logarithm**3) * math.sqrt(2 * L)
    return (2 + bias + noise) * math.sqrt(d * T)


def _spectrum(eigenvalues: Any) -> Floats:
    """Ascending, with the negative values that rounding leaves clipped at zero."""
    values = np.sort(_checks.vector(eigenvalues, "eigenvalues"))
    if len(values) and values[0] < -1e-6 * max(values[-1], 1e-6):
        raise ValueError(f"eigenvalues of a Gram matrix cannot be negative, got {values[0]:.3g}")
    return np.maximum(values, 0.0)
