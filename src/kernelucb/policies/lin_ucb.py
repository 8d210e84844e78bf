"""LinUCB (Chu et al., 2011)."""

from kernelucb.kernels import Linear
from kernelucb.policies.kernel_ucb import KernelUCB
from kernelucb.policies.regression import ONE


class LinUCB(KernelUCB, saved_as="lin_ucb"):
    """Play the arm with the highest xᵀθ̂ + η·√(xᵀ(XᵀX + γI)⁻¹x), by linear ridge regression.

    There is no intercept, so add a constant feature if you want one. A round costs O(d²) an arm for
    d features. While there are more features than contexts, it runs as the equivalent dual.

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
