"""The table behind a dataset whose offers hold row numbers.

An offer has a row for each arm. For most datasets that row is the arm's features. But a labelled
row comes once for each class, and a text has thousands of sparse features. Such a dataset offers
row numbers, and its kernel looks its values up, which is up to twenty times as quick.
"""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from scipy import sparse

from kernelucb._arms import ArmSet, Pool, as_arms, pool_of, rows_of, side_by_side, view
from kernelucb._types import Floats, Matrix
from kernelucb.kernels import Delta, Kernel, Linear
from kernelucb.kernels._derived import Lookup

OWN_SHARE = 0.5  # of the variance of an action with features
_MOST_ANNOUNCED = 10**7  # numbers in all the rounds' features


@dataclass(frozen=True)
class ArmTable:
    """An arm is the number of a row of `contexts` and, if there are actions, the number of one.

    Its features are that row, then an indicator for each action, then the action's row of `items`.
    """

    contexts: Matrix
    n_actions: int = 0
    items: Matrix | None = None
    item_kernel: Kernel | None = None

    @cached_property
    def actions(self) -> Matrix:
        """Each action's features."""
        indicators = np.eye(self.n_actions)
        return indicators if self.items is None else side_by_side([indicators, self.items])

    def features(self, arms: Floats) -> Matrix:
        """Those of an offer's arms or, if they are dense, of several rounds' offers."""
        numbers = arms.astype(np.intp)
        contexts = self.contexts[numbers[..., 0]]
        if not self.n_actions:
            return contexts
        return side_by_side([contexts, self.actions[numbers[..., 1]]])

    def kernels(self, kernel: Kernel, linear: Kernel, on_features: bool) -> tuple[Kernel, Kernel]:
        """From two kernels on contexts, those on the arms' numbers, or else on their features."""
        return (
            self._context_times_action(kernel, self.item_kernel, on_features),
            self._context_times_action(linear, Linear(), on_features),
        )

    def _context_times_action(
        self, on_contexts: Kernel, on_items: Kernel | None, on_features: bool
    ) -> Kernel:
        """Actions share nothing, unless they have features. Then half of the variance is shared."""
        if not on_features:
            on_contexts = Lookup(on_contexts, self.contexts)
        if not self.n_actions:
            return on_contexts
        width = self.actions.shape[1]
        columns = self.contexts.shape[1]
        on_actions: Kernel = Delta()
        if on_items and self.items is not None:
            own = Delta().on(range(self.n_actions))
            alike = on_items.on(range(self.n_actions, width))
            on_actions = OWN_SHARE * own + (1 - OWN_SHARE) * alike
            on_actions = on_actions if on_features else Lookup(on_actions, self.actions)
        if not on_features:
            width = columns = 1
        return on_contexts.on(range(columns)) * on_actions.on(range(columns, columns + width))


class OnFeatures:
    """Stands before a policy that reads features, and looks them up for each offer."""

    def __init__(self, policy: Any, table: ArmTable) -> None:
        self._policy = policy
        self._table = table
        is_dense = not (sparse.issparse(table.contexts) or sparse.issparse(table.actions))
        self._solves_ahead = is_dense and getattr(policy, "_solves_ahead", False)
        # A policy keeps its work on a pool only if it meets the very same object again.
        self._pool_for = lru_cache(maxsize=1)(self._pool_of_features)

    def select(self, arms: Any) -> Any:
        if isinstance(arms, ArmSet):
            return self._policy.select(view(self._pool_for(pool_of(arms)), rows_of(arms)))
        features = self._table.features(arms)
        if sparse.issparse(features):  # which has no `len`
            features = as_arms(features, None)
        return self._policy.select(features)

    def update(self, choice: Any, reward: float) -> None:
        self._policy.update(choice, reward)

    def discard(self, choice: Any) -> None:
        self._policy.discard(choice)

    def expect(self, offers: Floats) -> None:
        width = self._table.contexts.shape[1] + self._table.actions.shape[1]
        if offers[..., 0].size * width <= _MOST_ANNOUNCED:
            self._policy.expect(self._table.features(offers))

    def _pool_of_features(self, numbers: Pool) -> Pool:
        pool = pool_of(ArmSet(self._table.features(numbers.contexts)))
        pool.lasting = numbers.lasting
        return pool
