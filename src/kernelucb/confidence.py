"""Rules that set KernelUCB's η from the data, so that μ̂ ± η·σ̂ holds the true mean reward.

Each holds with probability 1 − δ for all contexts and all rounds at once, however the contexts were
chosen. Below, B is `norm_bound`, R is `noise`, ℓ = ln(1/δ), and D = ln det(I + K/γ) for the rewards
so far.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass

from kernelucb import _checks
from kernelucb._types import State

__all__ = ["AMM", "IGP", "OFUL"]


@dataclass(frozen=True)
class _Rule(ABC):
    norm_bound: float
    noise: float
    delta: float = 0.05

    def __post_init__(self) -> None:
        vars(self).update(
            norm_bound=_checks.non_negative(self.norm_bound, "norm_bound"),
            noise=_checks.non_negative(self.noise, "noise"),
            delta=_checks.probability(self.delta, "delta"),
        )

    @abstractmethod
    def _eta(self, gamma: float, log_determinant: float) -> float:
        """This round's η."""

    def _spec(self) -> State:
        """The rule as plain data, for a saved policy."""
        name = type(self).__name__
        if _RULES.get(name) is not type(self):
            raise ValueError(f"eta is a {name}, but only {', '.join(_RULES)} can be saved")
        return {"rule": name} | vars(self)

    def _noise_term(self, log_determinant: float) -> float:
        """R·√(D + 2ℓ), the self-normalised bound on the noise."""
        return self.noise * math.sqrt(log_determinant - 2 * math.log(self.delta))


class OFUL(_Rule):
    """η = √γ·B + R·√(D + 2ℓ), from Abbasi-Yadkori (2012). It adds nothing to a round's cost.

    Parameters
    ----------
    norm_bound : float
        A number B ≥ ‖θ*‖, the RKHS norm of the mean reward.
    noise : float
        The noise's sub-Gaussian scale R: its standard deviation if normal, ½ for rewards in [0, 1].
    delta : float
        The probability δ with which some interval may miss.

    Examples
    --------
    >>> from kernelucb import KernelUCB
    >>> from kernelucb.kernels import RBF
    >>> policy = KernelUCB(RBF(0.5), gamma=0.01, eta=OFUL(norm_bound=10, noise=0.1, delta=0.01))
    >>> policy.select([[0.0], [1.0]]).arm
    0
    """

    def _eta(self, gamma: float, log_determinant: float) -> float:
        return math.sqrt(gamma) * self.norm_bound + self._noise_term(log_determinant)


class IGP(_Rule):
    """η = √γ·(B + R·√(D + 2 + 2ℓ)), from Chowdhury and Gopalan's IGP-UCB (2017).

    Their guarantee is for γ = 1 + 2/T, over T rounds. With γ below 1 the intervals can miss.

    Parameters
    ----------
    norm_bound, noise, delta : float
        B, R and δ, as for `OFUL`.

    Examples
    --------
    >>> from kernelucb import KernelUCB
    >>> from kernelucb.kernels import RBF
    >>> policy = KernelUCB(RBF(0.5), gamma=1 + 2 / 1000, eta=IGP(norm_bound=10, noise=0.1))
    """

    def _eta(self, gamma: float, log_determinant: float) -> float:
        return math.sqrt(gamma) * (self.norm_bound + self._noise_term(log_determinant + 2))


class AMM(_Rule):
    """η = √(γB² + R²(D + 2ℓ)), from Flynn and Reeb's AMM-UCB (2024). It is never above `OFUL`'s.

    Parameters
    ----------
    norm_bound, noise, delta : float
        B, R and δ, as for `OFUL`.

    Examples
    --------
    >>> from kernelucb import KernelUCB
    >>> from kernelucb.kernels import RBF
    >>> policy = KernelUCB(RBF(0.5), gamma=0.01, eta=AMM(norm_bound=10, noise=0.1))
    """

    def _eta(self, gamma: float, log_determinant: float) -> float:
        return math.hypot(math.sqrt(gamma) * self.norm_bound, self._noise_term(log_determinant))


_RULES: dict[str, type[_Rule]] = {rule.__name__: rule for rule in (OFUL, IGP, AMM)}


def _from_spec(spec: State) -> _Rule:
    return _RULES[spec["rule"]](spec["norm_bound"], spec["noise"], spec["delta"])
