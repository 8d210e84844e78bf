"""What the library's own policies on arms add to `Policy`: ties, and rounds announced ahead."""

from typing import Any

from kernelucb._arms import TIE, tied_for_best
from kernelucb._types import Floats
from kernelucb.policies.offers import Forecast
from kernelucb.policies.policy import Policy


class ArmPolicy(Policy):
    """A subclass chooses in `_choose`, and learns in `_learn`."""

    def expect(self, offers: Any) -> None:
        """Announce the arms of the next rounds, as a simulation can, to make them quicker.

        An exact policy then solves for up to 32 rounds at once. That changes no choice, except
        between arms that tie to within rounding. A round whose arms turn out otherwise is played as
        usual. It does not help with more than 80 arms a round, and `save` forgets it.

        Parameters
        ----------
        offers : array of shape (rounds, N, d)
            The arrays that the next calls of `select` will be given, in order.

        Examples
        --------
        >>> import numpy as np
        >>> from kernelucb import LinUCB
        >>> policy, offers = LinUCB(), np.random.default_rng(0).random((100, 6, 3))
        >>> policy.expect(offers)
        >>> for arms in offers:
        ...     policy.update(policy.select(arms), reward=0.5)
        """
        self._recover()
        self._offers.forecast = Forecast(offers, self._pending.made)

    def _best(self, scores: Floats, tolerance: float = TIE) -> int:
        """The highest score. Ties go to the lowest index, or at random if there is a seed."""
        tied = tied_for_best(scores, tolerance)
        if len(tied) == 1 or self.seed is None:
            return int(tied[0])
        return int(tied[self.rng.integers(len(tied))])

    @property
    def _round(self) -> int:
        """The number of the decision that is being made, from 1. Discarded ones do not count."""
        return self._pending.made - self._pending.discarded + 1
