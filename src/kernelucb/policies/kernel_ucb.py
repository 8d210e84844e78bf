"""KernelUCB, of Valko, Korda, Munos, Flaounas and Cristianini (2013), and its linear case."""

import math
from typing import Any

from kernelucb import _checks
from kernelucb._arms import ArmSet
from kernelucb.confidence import _Rule
from kernelucb.kernels import Linear
from kernelucb.kernels._base import as_kernel
from kernelucb.policies.regression import ONE, SizeAwarePolicy
from kernelucb.ridge.approximate import Nystrom, NystromRidge
from kernelucb.ridge.base import DEFAULT_BUDGET, Solver
from kernelucb.ridge.exact import ExactRidge


class KernelUCB(SizeAwarePolicy, saved_as="kernel_ucb"):
    """Play the arm with the highest μ̂ + η·σ̂, by kernel ridge regression.

    The prior mean is zero. After m distinct contexts, a round costs O(m²) for each new context on
    offer, and O(m) for each arm of a fixed `ArmSet`.

    Parameters
    ----------
    kernel : Kernel
        One of `kernelucb.kernels`, or any object with `k(X, Y)` and `k.diag(X)`.
    gamma : float
        The regularisation γ, which is the rewards' noise variance in a GP's terms.
    eta : float, or a rule from `kernelucb.confidence`
        The exploration rate η: how many widths σ̂ are added to an arm's mean μ̂. By default it is
        1, and grows with the largest reward once one has exceeded 2 in size.
    seed : int, optional
        Breaks ties at random, in place of by the lowest index.
    memory_budget : float
        The most bytes to spend on caching a fixed set of arms. It changes no choice.
    approximation : Nystrom, optional
        Gives up exact choices for a cost that does not grow with the rounds.
    solver : {"auto", "direct", "covariance", "lazy"}
        The exact method, which changes no choice: to solve for every arm in every round, to keep
        the posterior of fixed arms as far as the budget allows, or to solve only for the arms that
        could win. The default picks one from the sizes.

    Examples
    --------
    >>> from kernelucb.kernels import RBF
    >>> policy, arms = KernelUCB(RBF(0.3), eta=0.5), [[0.0], [0.5], [1.0]]
    >>> for _ in range(30):
    ...     choice = policy.select(arms)
    ...     policy.update(choice, reward=[0.1, 0.2, 0.9][choice.arm])
    >>> choice.arm
    2
    """

    def __init__(
        self,
        kernel: Any,
        gamma: float = 1.0,
        eta: float | _Rule = ONE,
        seed: int | None = None,
        *,
        memory_budget: float = DEFAULT_BUDGET,
        approximation: Nystrom | None = None,
        solver: Solver = "auto",
    ) -> None:
        super().__init__(seed, kernel, "eta" if eta is ONE else None)
        self.kernel = kernel
        self.gamma = _checks.positive(gamma, "gamma")
        self.eta = eta if isinstance(eta, _Rule) else _checks.non_negative(eta, "eta")
        self.memory_budget = _checks.non_negative(memory_budget, "memory_budget")
        self.approximation = approximation
        self.solver = solver
        if approximation is None:
            self._ridge = ExactRidge(as_kernel(kernel), self.gamma, self.memory_budget, solver)
        elif solver != "auto":
            raise ValueError("solver picks among the exact methods; leave it or approximation out")
        elif isinstance(approximation, Nystrom):
            self._ridge = NystromRidge(as_kernel(kernel), self.gamma, approximation)
        else:
            raise ValueError(f"approximation must be None or Nystrom(...), got {approximation!r}")

    def choose(self, arms: ArmSet) -> int:
        return self._best(self._ridge.scores(arms, self._exploration()))

    def _exploration(self) -> float:
        """This round's η."""
        if isinstance(self.eta, _Rule):
            return self.eta._eta(self.gamma, self._ridge.log_determinant())
        return max(self.eta, 2 * self._excess * math.sqrt(self.gamma))


class LinUCB(KernelUCB, saved_as="lin_ucb"):
    """Play the arm with the highest xᵀθ̂ + η·√(xᵀ(XᵀX + γI)⁻¹x), by linear ridge regression.

    This is the LinUCB of Chu et al. (2011). There is no intercept, so add a constant feature if you
    want one. A round costs O(d²) an arm for d features. While there are more features than
    contexts, it runs as the equivalent dual.

    Parameters
    ----------
    gamma : float
        The regularisation γ, which is the rewards' noise variance in a GP's terms.
    eta : float
        The exploration rate η: how many widths σ̂ are added to an arm's mean μ̂. By default it is
        1, and grows with the largest reward once one has exceeded 2 in size.
    seed : int, optional
        Breaks ties at random, in place of by the lowest index.

    Examples
    --------
    >>> policy = LinUCB(eta=0.1)
    >>> policy.observe([[1, 0], [0, 1]], [0.2, 0.8])
    >>> policy.select([[0.9, 0.1], [0.1, 0.9]]).arm
    1
    """

    def __init__(self, gamma: float = 1.0, eta: float = ONE, seed: int | None = None) -> None:
        super().__init__(Linear(), gamma, eta, seed)
