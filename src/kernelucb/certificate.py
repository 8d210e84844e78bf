"""A bound on the regret of a run that has been played. `kernelucb.theory` exports it."""

from typing import Any

import numpy as np
from scipy import sparse

from kernelucb import _checks
from kernelucb._arms import ArmSet, as_arms
from kernelucb._types import Floats, Ints, Matrix
from kernelucb.confidence import AMM
from kernelucb.kernels._base import Kernel, as_kernel
from kernelucb.ridge.base import LEAST_BLOCK
from kernelucb.ridge.exact import ExactRidge
from kernelucb.ridge.primal import as_affine

_MOST_CONTEXTS = 20_000  # of a certificate's regression, whose Gram matrix then takes 3.2 GB

# A variance is a difference of numbers as large as k(x, x). So that rounding can only loosen a
# certificate, each gets this share of k(x, x) on top.
_ROUNDING = 16 * float(np.finfo(float).eps)


def regret_certificate(
    kernel: Any,
    offers: Any,
    choices: Any,
    rewards: Any,
    *,
    norm_bound: float,
    noise: float = 0.5,
    delta: float = 0.05,
) -> float:
    """An upper bound on the pseudo-regret of a finished run of any policy, from that run alone.

    With probability 1 − δ, θ* lies in AMM-UCB's ellipsoid ‖θ* − θ̂‖_C ≤ η, for C = ΦᵀΦ + γ·Id and
    γ = R²/B², however the arms were chosen and whenever the run stopped. The certificate is the
    most that each past round can have lost, for any θ* in the final ellipsoid. It is loose about
    arms that the run did not explore, and can then exceed the number of rounds.

    It costs O(m³), and O(m²) for each context on offer, where m is the number of distinct played
    contexts, or with the linear kernel the number of features if that is less. An m above 20,000
    is refused.

    Parameters
    ----------
    kernel : Kernel
        The mean reward must lie in its RKHS. It need not be the kernel that the policy used.
    offers : array of shape (N, d) or (T, N, d)
        The contexts of N fixed arms, also as an `ArmSet`; or those on offer in each round.
    choices : array of shape (T,)
        For each round, the number of the played arm's row among the N on offer.
    rewards : array of shape (T,)
        What the played arms paid.
    norm_bound : float
        A number B that is known to be at least ‖θ*‖, the RKHS norm of the mean reward.
    noise : float
        The noise's sub-Gaussian scale R: its standard deviation if normal, ½ for rewards in [0, 1].
    delta : float
        The probability δ with which the bound may fail.

    Returns
    -------
    float

    Examples
    --------
    This run lost 0.6 in each of its 100 pulls of the worse arm, so 60 in all:

    >>> from kernelucb.kernels import Linear
    >>> choices, rewards = [0] * 100 + [1] * 900, [0.2] * 100 + [0.8] * 900
    >>> round(regret_certificate(Linear(), np.eye(2), choices, rewards, norm_bound=1))
    84
    """
    kernel = as_kernel(kernel)
    rule = AMM(_checks.positive(norm_bound, "norm_bound"), _checks.positive(noise, "noise"), delta)
    scale = _checks.positive(rule.noise / rule.norm_bound, "noise ÷ norm_bound", least=1e-150)
    gamma = scale**2
    rewards = _checks.vector(rewards, "rewards")
    offers = _checked_offers(offers)
    if offers.ndim == 3 and len(offers) != len(rewards):
        raise ValueError(f"offers has {len(offers)} rounds, but there are {len(rewards)} rewards")
    played = _played_rows(choices, len(rewards), n_arms=offers.shape[-2])
    if not len(played):
        return 0.0
    certify = _on_fixed_arms if offers.ndim == 2 else _on_changing_arms
    return certify(kernel, gamma, rule, offers, played, rewards)


def _checked_offers(offers: Any) -> Matrix:
    if isinstance(offers, ArmSet):
        return offers.contexts
    if not sparse.issparse(offers):
        offers = _checks.real_array(offers, "offers")
    if offers.ndim == 3:
        return _checks.rounds_of_arms(offers, "offers") if len(offers) else offers
    return _checks.matrix(offers, "offers")


def _played_rows(choices: Any, rounds: int, n_arms: int) -> Ints:
    rows = _checks.vector(choices, "choices")
    if len(rows) != rounds:
        raise ValueError(f"there are {len(rows)} choices, but {rounds} rewards")
    (wrong,) = np.nonzero((rows < 0) | (rows >= n_arms) | (rows % 1 != 0))
    if len(wrong):
        found = f"choices[{wrong[0]}] is {rows[wrong[0]]:g}"
        raise ValueError(f"{found}, but must be the number of a row, from 0 to {n_arms - 1}")
    return rows.astype(np.intp)


def _on_fixed_arms(
    kernel: Kernel, gamma: float, rule: AMM, offers: Matrix, played: Ints, rewards: Floats
) -> float:
    """maxₐ wᵀθ̂ + η·‖w‖ for w = T·φₐ − Σₜ φₜ, in the norm of C⁻¹, since one arm is best throughout.

    That norm's square is T²σ̂ₐ² − 2T·hₐ + Σₜ hₜ. Here hₐ = φₐᵀC⁻¹Σₜ φₜ is the mean that the
    regression would predict if every reward were 1.
    """
    rows, indices, counts = np.unique(played, return_inverse=True, return_counts=True)
    arms = as_arms(offers, None)
    contexts = offers[rows]
    T = len(played)
    ridge = _regression(kernel, gamma, contexts, indices, rewards)
    eta = rule._eta(gamma, ridge.log_determinant())
    mean, width = ridge.predict(arms)
    overlap, _ = _regression(kernel, gamma, contexts, indices, np.ones(T)).predict(arms)
    gain = T * mean - counts @ mean[rows]
    squared_norm = (T * width) ** 2 - 2 * T * overlap + counts @ overlap[rows]
    squared_norm += _ROUNDING * T**2 * kernel._diag(offers).max() / gamma
    return float(np.max(gain + eta * np.sqrt(squared_norm.clip(min=0)), initial=0))


def _on_changing_arms(
    kernel: Kernel, gamma: float, rule: AMM, offers: Floats, played: Ints, rewards: Floats
) -> float:
    """Σₜ maxₐ wᵀθ̂ + η·‖w‖ for w = φₐ − φₜ, in the norm of C⁻¹."""
    T, n_arms, dimension = offers.shape
    chosen = offers[np.arange(T), played]
    contexts, indices = np.unique(chosen, axis=0, return_inverse=True)
    ridge = _regression(kernel, gamma, contexts, indices.ravel(), rewards)
    eta = rule._eta(gamma, ridge.log_determinant())
    rivals = offers.reshape(-1, dimension)
    losses = np.zeros(T)
    for start in range(0, len(rivals), LEAST_BLOCK):
        # A block holds some of the contexts on offer, and after them those played in their rounds.
        block = rivals[start : start + LEAST_BLOCK]
        rival = np.arange(len(block))
        rounds = (start + rival) // n_arms
        own = len(block) + rounds - rounds[0]
        together = np.vstack([block, chosen[rounds[0] : rounds[-1] + 1]])
        mean, variance, covariance = ridge.joint(as_arms(together, None))
        variance += _ROUNDING * kernel._diag(together)
        squared_norm = (variance[rival] + variance[own] - 2 * covariance[own, rival]) / gamma
        bounds = mean[rival] - mean[own] + eta * np.sqrt(squared_norm.clip(min=0))
        np.maximum.at(losses, rounds, bounds)
    return float(losses.sum())


def _regression(
    kernel: Kernel, gamma: float, contexts: Matrix, indices: Ints, rewards: Floats
) -> ExactRidge:
    """Kernel ridge regression on distinct contexts. Reward t came from `contexts[indices[t]]`."""
    size = min(contexts.shape) if as_affine(kernel) else contexts.shape[0]
    if size > _MOST_CONTEXTS:
        raise ValueError(
            f"the run played {contexts.shape[0]:,} distinct contexts, and a certificate takes at "
            f"most {_MOST_CONTEXTS:,}; certify parts of the run, with delta shared between them, "
            "and add their certificates"
        )
    ridge = ExactRidge(kernel, gamma)
    counts = np.bincount(indices)
    sums = np.bincount(indices, rewards)
    ridge.add_counted(contexts, counts.astype(float), sums.astype(float))
    return ridge
