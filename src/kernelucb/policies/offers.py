"""The arms that a policy is offered, checked against those that it has seen or been told of."""

from typing import Any

import numpy as np

from kernelucb import _checks
from kernelucb._arms import ArmSet, Names, Pool, as_arms, remembered, view

_MOST_ROUNDS, _MOST_ARMS = 32, 320  # in one pool


class Forecast:
    """The arms of rounds to come, as subsets of pools that each span a few rounds.

    `offers[i]` is expected in the decision with the serial number `first + i`.
    """

    def __init__(self, offers: Any, first: int) -> None:
        self._offers, self._first = _checks.rounds_of_arms(offers, "offers"), first
        self._offers.flags.writeable = False
        n_arms = self._offers.shape[1]
        self._span = min(_MOST_ROUNDS, _MOST_ARMS // n_arms)
        self._rows = np.arange(self._span * n_arms).reshape(-1, n_arms)
        self._pool: tuple[int, Pool] | None = None

    def match(self, arms: Any, serial: int) -> ArmSet | None:
        """These arms as a subset of their pool, if they are the ones that were expected."""
        at = serial - self._first
        if not (at < len(self._offers) and self._span > 3 and type(arms) is np.ndarray):
            return None
        expected = self._offers[at]
        alike = arms.shape == expected.shape and arms.dtype == expected.dtype
        if not (alike and arms.tobytes() == expected.tobytes()):
            return None
        start = at - at % self._span
        if self._pool is None or self._pool[0] != start:
            contexts = self._offers[start : start + self._span].reshape(-1, expected.shape[1])
            self._pool = start, Pool(contexts, lasting=False, announced=True)
        return view(self._pool[1], self._rows[at - start])


class Offers:
    """The contexts' dimension and the first DataFrame's columns, once they are known."""

    def __init__(self, dimension: int | None = None, columns: Names = None) -> None:
        self.forecast: Forecast | None = None
        self.rewind(dimension, columns)

    def rewind(self, dimension: int | None, columns: Names) -> None:
        self.dimension, self.columns = dimension, columns
        self._last: ArmSet | None = None

    def checked(self, arms: Any, serial: int | None = None) -> ArmSet:
        """The arms as a set, which the decision with this serial number may have expected."""
        if self._last is not None and arms is self._last:
            return self._last
        if self.forecast and serial is not None:
            arms = self.forecast.match(arms, serial) or arms
        offer = as_arms(arms, self._last, self.columns)
        self.check_dimension(offer._pool.contexts.shape[1], "arms")
        return offer

    def check_dimension(self, dimension: int, name: str) -> None:
        if self.dimension not in (None, dimension):
            raise ValueError(
                f"{name} have dimension {dimension}, but this policy has seen contexts with "
                f"{self.dimension} features"
            )

    def note(self, offer: ArmSet) -> None:
        """Remember the arms that a choice was made among."""
        if offer is not self._last:
            self.dimension, self._last = offer._pool.contexts.shape[1], offer
            self.columns = remembered(self.columns, offer._pool.columns)
