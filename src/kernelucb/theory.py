"""Effective dimension, information gain, and bounds on regret, as pure functions.

`regret_bound` is Theorem 1 as the paper prints it, which is false for large norms.
`corrected_regret_bound` and `norm_free_regret_bound` are this project's, and
`regret_certificate` bounds the regret of a run that has been played. The article has the proofs.
"""

import math
from typing import Any

import numpy as np

from kernelucb import _checks
from kernelucb._types import Floats
from kernelucb.certificate import regret_certificate

__all__ = [
    "corrected_regret_bound",
    "effective_dimension",
    "exploration_rate",
    "information_gain",
    "norm_free_regret_bound",
    "regret_bound",
    "regret_certificate",
]


def effective_dimension(eigenvalues: Any, gamma: float = 1.0, *, horizon: float) -> int:
    """The effective dimension d̃ = min{j ≥ 1 : j·γ·ln T ≥ Σ_{i>j} λᵢ}.

    Parameters
    ----------
    eigenvalues : array of shape (n,)
        Those of the played contexts' Gram matrix, in any order. Sorting them costs O(n log n).
    gamma : float
        The regularisation γ.
    horizon : int
        The number of rounds T.

    Returns
    -------
    int

    Examples
    --------
    >>> effective_dimension([500, 400, 5, 1], horizon=1000)
    2
    """
    ascending = _spectrum(eigenvalues)
    allowance = _checks.positive(gamma, "gamma") * math.log(_checks.whole(horizon, "horizon"))
    # Summed from the small end, so that the tail is not lost beside λ₁.
    tails = np.append(np.cumsum(ascending[:-1])[::-1], 0.0)
    return int(np.argmax(np.arange(1, len(tails) + 1) * allowance >= tails)) + 1


def information_gain(eigenvalues: Any, gamma: float = 1.0) -> float:
    """The information gain I = ½ Σ ln(1 + λᵢ/γ) = ½ ln det(I + K/γ).

    Parameters
    ----------
    eigenvalues : array of shape (n,)
        Those of the played contexts' Gram matrix K, in any order.
    gamma : float
        The regularisation γ.

    Returns
    -------
    float
        In nats.

    Examples
    --------
    >>> round(information_gain([500, 400, 5, 1]), 2)
    7.35
    """
    values = _spectrum(eigenvalues)
    least = max(_checks.SMALLEST, values.max(initial=0.0) * 1e-308)  # or λ/γ would overflow
    return float(np.log1p(values / _checks.positive(gamma, "gamma", least)).sum() / 2)


def exploration_rate(
    *,
    horizon: float,
    n_arms: int,
    delta: float = 0.05,
    gamma: float = 1.0,
    norm_bound: float | None = None,
) -> float:
    """The number of widths in SupKernelUCB's confidence intervals.

    Without `norm_bound` it is Theorem 1's η = √(2 ln(2TN/δ)), which ignores the ridge's bias.
    With it, it is the corrected β = √(½ ln(4TNS/δ)) + √γ·B, for S = ⌈½ log₂ T⌉ + 1 levels.

    Parameters
    ----------
    horizon, n_arms : int
        The number of rounds T, and of arms N in a round.
    delta : float
        The probability δ with which the guarantee may fail.
    gamma : float
        The regularisation γ. It matters only with `norm_bound`.
    norm_bound : float, optional
        A number B that is known to be at least ‖θ*‖, the RKHS norm of the mean reward.

    Returns
    -------
    float

    Examples
    --------
    >>> round(exploration_rate(horizon=1000, n_arms=10), 2)
    5.08
    >>> round(exploration_rate(horizon=1000, n_arms=10, gamma=1.0, norm_bound=100), 2)
    102.77
    """
    horizon = _checks.whole(horizon, "horizon")
    offers = horizon * _checks.whole(n_arms, "n_arms")
    delta = _checks.probability(delta, "delta")
    gamma = _checks.positive(gamma, "gamma")
    if norm_bound is None:
        return math.sqrt(2 * (math.log(2 * offers) - math.log(delta)))
    noise = math.sqrt((math.log(4 * offers * _level_count(horizon)) - math.log(delta)) / 2)
    return noise + math.sqrt(gamma) * _checks.non_negative(norm_bound, "norm_bound")


def regret_bound(
    *,
    horizon: float,
    n_arms: int,
    effective_dim: float,
    gamma: float = 1.0,
    theta_norm: float = 1.0,
    delta: float = 0.05,
) -> float:
    """Theorem 1's bound on SupKernelUCB's regret, as printed. It is false for large norms.

    With k(x, x) ≤ 1 and the assumptions of `corrected_regret_bound`, it is proved to hold with
    probability 1 − δ where the printed η is at least the corrected β: about where √γ·‖θ*‖ ≤ η/2.

    Parameters
    ----------
    horizon, n_arms : int
        The number of rounds T, and of arms N in a round.
    effective_dim : float
        The effective dimension d̃ of the played contexts.
    gamma : float
        The regularisation γ.
    theta_norm : float
        ‖θ*‖, the RKHS norm of the mean reward.
    delta : float
        The probability δ with which the bound may fail.

    Returns
    -------
    float

    Examples
    --------
    >>> f"{regret_bound(horizon=1e15, n_arms=2, effective_dim=1, theta_norm=100):.2g}"
    '2.5e+12'
    """
    T = float(_checks.whole(horizon, "horizon"))
    d = _checks.positive(effective_dim, "effective_dim")
    gamma = _checks.positive(gamma, "gamma")
    norm = _checks.non_negative(theta_norm, "theta_norm")
    events = 2 * T * _checks.whole(n_arms, "n_arms") * (1 + math.log(T))
    L = math.log(events) - math.log(_checks.probability(delta, "delta"))
    logarithm = max(math.log(T / d / gamma + 1), math.log(T))
    bias = 2 * (1 + math.sqrt(gamma / (2 * L))) * norm
    noise = 8 * math.sqrt((12 + 15 / gamma) * logarithm**3) * math.sqrt(2 * L)
    if not math.isfinite(bound := (2 + bias + noise) * math.sqrt(d * T)):
        raise ValueError(f"the bound overflows for gamma = {gamma:g} and effective_dim = {d:g}")
    return bound


def corrected_regret_bound(
    *,
    horizon: float,
    n_arms: int,
    information_gain: float,
    gamma: float = 1.0,
    norm_bound: float,
    delta: float = 0.05,
) -> float:
    """The bound 8β√(6·I·T) + 2√T + √(2T ln(2/δ)) for `SupKernelUCB(norm_bound=B)`.

    It holds with probability 1 − δ if ‖θ*‖ ≤ B, the contexts are fixed before play starts, and the
    rewards lie in [0, 1], are independent from round to round, and each arrive before the next
    round. β is `exploration_rate`'s.

    Parameters
    ----------
    horizon, n_arms : int
        The number of rounds T, and of arms N in a round.
    information_gain : float
        The information gain I of the played contexts at this γ, or any number above it.
    gamma : float
        The regularisation γ.
    norm_bound : float
        The B that the policy was given.
    delta : float
        The probability δ with which the bound may fail.

    Returns
    -------
    float

    Examples
    --------
    >>> bound = corrected_regret_bound(horizon=1e15, n_arms=2, information_gain=25, norm_bound=101)
    >>> f"{bound:.2g}"
    '3.3e+11'
    """
    T = _checks.whole(horizon, "horizon")
    gain = _checks.non_negative(information_gain, "information_gain")
    B = _checks.non_negative(norm_bound, "norm_bound")
    beta = exploration_rate(horizon=T, n_arms=n_arms, delta=delta, gamma=gamma, norm_bound=B)
    return 8 * beta * math.sqrt(6 * gain) * math.sqrt(T) + _tail(T, delta)


def norm_free_regret_bound(
    *,
    horizon: float,
    n_arms: int,
    information_gain: float | None = None,
    gain_bound: float | None = None,
    gamma: float = 1.0,
    theta_norm: float,
    delta: float = 0.05,
) -> float:
    """The bound on the regret of `SupKernelUCB(norm_free=True)`, which is not told the norm B.

    With `gain_bound` Γ it is 8β√(6ΓT) + 2S·√γ·B·√(8ΓT), for β = √(½ ln(4TNS/δ)). Without, it is
    5·[(9 + 20S)·β + S·γB²/β]·√(I·T), for β = √(2 ln(4T²NS/δ)). Both gain 2√T + √(2T ln(2/δ)). A
    Γ or an I below 1 counts as 1. S and the other assumptions are `corrected_regret_bound`'s.

    Parameters
    ----------
    horizon, n_arms : int
        The number of rounds T, and of arms N in a round.
    information_gain : float, optional
        The information gain I of all played contexts at this γ, or any number above it.
    gain_bound : float, optional
        The Γ that the policy was given, if any. Then `information_gain` is not needed.
    gamma : float
        The regularisation γ.
    theta_norm : float
        ‖θ*‖, the RKHS norm of the mean reward.
    delta : float
        The probability δ with which the bound may fail.

    Returns
    -------
    float

    Examples
    --------
    >>> given = {"horizon": 1e15, "n_arms": 2, "theta_norm": 100}
    >>> f"{norm_free_regret_bound(**given, gain_bound=35):.2g}"
    '2.8e+12'
    >>> f"{norm_free_regret_bound(**given, information_gain=25):.2g}"
    '2.2e+13'
    """
    T = _checks.whole(horizon, "horizon")
    gamma = _checks.positive(gamma, "gamma")
    bias = math.sqrt(gamma) * _checks.non_negative(theta_norm, "theta_norm")
    beta = _norm_free_rate(T, n_arms, delta, knows_gain=gain_bound is not None)
    S = _level_count(T)
    gain = 1.0
    if information_gain is not None:
        gain = max(gain, _checks.non_negative(information_gain, "information_gain"))
    if gain_bound is not None:
        if gain > (most := max(1.0, _checks.positive(gain_bound, "gain_bound"))):
            raise ValueError(f"information_gain is {gain:g}, so gain_bound = {most:g} is no bound")
        factor = 8 * beta * math.sqrt(6 * most) + 2 * S * bias * math.sqrt(8 * most)
    elif information_gain is not None:
        factor = 5 * ((9 + 20 * S) * beta + S * bias * bias / beta) * math.sqrt(gain)
    else:
        raise ValueError("give information_gain, or the gain_bound that the policy was given")
    if not math.isfinite(bound := factor * math.sqrt(T) + _tail(T, delta)):
        raise ValueError(
            f"the bound overflows for gamma = {gamma:g} and theta_norm = {theta_norm:g}"
        )
    return bound


def _norm_free_rate(horizon: int, n_arms: int, delta: float, knows_gain: bool) -> float:
    """β. With a guessed gain, noise may take only half of it, and in each of up to T starts."""
    noise = exploration_rate(horizon=horizon, n_arms=n_arms, delta=delta, norm_bound=0)
    return noise if knows_gain else 2 * math.sqrt(noise**2 + math.log(horizon) / 2)


def _tail(horizon: int, delta: float) -> float:
    """What the rounds that exploit can lose, and how far the rewards can stray from their means."""
    return (2 + math.sqrt(2 * (math.log(2) - math.log(delta)))) * math.sqrt(horizon)


def _level_count(horizon: int) -> int:
    """S = ⌈½ log₂ T⌉ + 1. At that level 2⁻ˢ < 1/√T, so no round of SupKernelUCB passes it."""
    return ((horizon - 1).bit_length() + 1) // 2 + 1


def _spectrum(eigenvalues: Any) -> Floats:
    """Ascending, with the negative values that rounding leaves clipped at zero."""
    values = np.sort(_checks.vector(eigenvalues, "eigenvalues"))
    if len(values) and values[0] < -1e-6 * max(values[-1], 1e-6):
        raise ValueError(f"eigenvalues of a Gram matrix cannot be negative, got {values[0]:.3g}")
    return np.maximum(values, 0.0)
