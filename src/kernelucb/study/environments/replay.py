"""Evaluation on a log, by replay (Li et al., 2011) with rejection sampling (Dudík et al., 2012).

An event that was logged with propensity p is kept with probability p_min/p, which makes the kept
actions uniform. A policy then learns from, and is judged on, the kept events in which it picks
the logged action. If events are independent and every action on offer had a propensity of at least
p_min, those rounds are distributed as the policy's own would be.
"""

import numpy as np
from scipy import sparse

from kernelucb._arms import as_arms
from kernelucb._types import Ints
from kernelucb.kernels import Delta, Kernel, Linear
from kernelucb.kernels._derived import Lookup, item_kernel
from kernelucb.kernels._specs import from_spec
from kernelucb.study.environments.base import BaseEnvironment, Episode
from kernelucb.study.environments.features import beside_actions

OWN_SHARE = 0.5  # of the variance of an action with features


class ReplayEnvironment(BaseEnvironment):
    """An arm is the pair (row of the distinct contexts, action)."""

    def episode(self, rng: np.random.Generator, horizon: int, tuning: bool = False) -> Episode:
        data, order = self.dataset.data, rng.permutation(self.dataset.n_arms)
        chance = data["propensities"].min() / data["propensities"]
        kept = (data["for_tuning"] == tuning) & (rng.random(len(chance)) < chance)
        events = rng.permutation(np.flatnonzero(kept))

        def on_offer(t: int) -> Ints:
            """The places in `order` of the actions that were on offer in this event."""
            return np.flatnonzero(data["on_offer"][data["periods"][events[t]], order])

        def arms(t: int) -> object:
            every = np.column_stack([np.full(len(order), data["context_rows"][events[t]]), order])
            return (
                every if data["on_offer"].shape[0] == 1 else as_arms(every, None)._take(on_offer(t))
            )

        def reward(t: int, arm: int) -> float | None:
            matched = order[on_offer(t)[arm]] == data["actions"][events[t]]
            return float(data["rewards"][events[t]]) if matched else None

        return Episode(len(events), arms, reward, None, data["unit"], most_rewards=horizon)

    def in_features(self, episode: Episode) -> Episode:
        data, actions = self.dataset.data, np.eye(self.dataset.n_arms)
        if (items := data["items"]) is not None:
            stack = sparse.hstack([actions, items], "csr") if sparse.issparse(items) else None
            actions = np.hstack([actions, items]) if stack is None else sparse.csr_array(stack)
        return beside_actions(episode, data["contexts"], actions)

    def _on_arms(self, kernel: Kernel, linear: Kernel) -> tuple[Kernel, Kernel]:
        data = self.dataset.data

        def context_times_action(on_contexts: Kernel, on_items: Kernel) -> Kernel:
            action: Kernel = Delta()
            if data["items"] is not None:
                action = item_kernel(on_items, data["items"], OWN_SHARE)
            return Lookup(on_contexts, data["contexts"]).on([0]) * action.on([1])

        on_items = from_spec(data["item_kernel"])
        return context_times_action(kernel, on_items), context_times_action(linear, Linear())

    def _on_features(self, kernel: Kernel, linear: Kernel) -> tuple[Kernel, Kernel]:
        data = self.dataset.data
        first_action = data["contexts"].shape[1]
        first_item = first_action + self.dataset.n_arms

        def context_times_action(on_contexts: Kernel, on_items: Kernel) -> Kernel:
            action = Delta().on(range(first_action, first_item))
            if data["items"] is not None:
                alike = on_items.on(range(first_item, first_item + data["items"].shape[1]))
                action = OWN_SHARE * action + (1 - OWN_SHARE) * alike
            return on_contexts.on(range(first_action)) * action

        on_items = from_spec(data["item_kernel"])
        return context_times_action(kernel, on_items), context_times_action(linear, Linear())
