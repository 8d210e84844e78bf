"""How the built-in datasets are played: from a pool of arms, on labelled rows, or from a log."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from kernelucb._arms import ArmSet, as_arms, view
from kernelucb._types import Floats, Ints, Matrix, State
from kernelucb.kernels import Delta, Kernel, Linear
from kernelucb.kernels._derived import Lookup, item_kernel
from kernelucb.kernels._specs import from_spec
from kernelucb.study.game import Environment, Episode

OWN_SHARE = 0.5  # of the variance of an action with features
_MOST_ANNOUNCED = 10**7  # numbers in all the rounds' features


def observed_pool(contexts: Matrix, arms: Ints, rewards: Floats) -> State:
    """The `data` for arms that each have at least one observed reward."""
    counts = np.bincount(arms, minlength=contexts.shape[0])
    means, outcomes = np.bincount(arms, rewards) / counts, rewards[np.lexsort((-rewards, arms))]
    return {"contexts": contexts, "means": means, "outcomes": outcomes, "counts": counts}


def reward_rule(data: State, rng: np.random.Generator, horizon: int) -> Callable[[Any, Any], Any]:
    """From rounds and means to rewards: 0 or 1, or with normal noise if `data` has its `noise`.

    One draw a round decides every arm's reward, so that policies can be paired.
    """
    if data.get("noise") is None:
        uniform_draws = rng.random(horizon)
        return lambda t, mean: uniform_draws[t] < mean
    errors = rng.normal(0, data["noise"], horizon)
    return lambda t, mean: mean + errors[t]


class PoolEnvironment(Environment):
    """A fixed pool of arms, of which all or a random few are on offer in each round.

    `data` holds `contexts` and `means`, and perhaps the rewards' `unit`. If it has each arm's
    observed `outcomes` with their `counts`, a pull draws one. Otherwise `reward_rule` applies.
    """

    def episode(self, rng: np.random.Generator, horizon: int) -> Episode:
        data, offered = self.dataset.data, self.dataset.n_arms
        size = data["contexts"].shape[0]
        order = rng.permutation(size)  # so that index order favours no policy
        contexts = order[:, None] if sparse.issparse(data["contexts"]) else data["contexts"][order]
        pool, means = ArmSet(contexts), data["means"][order]
        unit = data.get("unit", (0.0, 1.0))
        starts = np.cumsum(data["counts"]) - data["counts"] if "counts" in data else None
        draws: Any = reward_rule(data, rng, horizon) if starts is None else rng.random(horizon)

        def pull(t: int, row: int) -> float:
            if starts is None:
                return float(draws(t, means[row]))
            start, count = starts[order[row]], data["counts"][order[row]]
            return float(data["outcomes"][start + int(draws[t] * count)])

        if offered == size:
            every_round = np.broadcast_to(means, (horizon, size))
            return Episode(horizon, lambda t: pool, pull, every_round, unit, order=order)
        offers = np.array([rng.choice(size, offered, replace=False) for _ in range(horizon)])

        def reward(t: int, arm: int) -> float:
            return pull(t, int(offers[t, arm]))

        return Episode(
            horizon, lambda t: pool._take(offers[t]), reward, means[offers], unit, order=order
        )

    def in_features(self, episode: Episode) -> Episode:
        contexts = self.dataset.data["contexts"]
        if not sparse.issparse(contexts):
            return episode
        pool = ArmSet(contexts[episode.arms(0)._pool.contexts[:, 0].astype(np.intp)])._pool
        return replace(episode, arms=lambda t: view(pool, episode.arms(t)._rows))

    def _on_arms(self, kernel: Kernel, linear: Kernel) -> tuple[Kernel, Kernel]:
        """Sparse contexts are offered as their row numbers."""
        contexts = self.dataset.data["contexts"]
        if sparse.issparse(contexts):
            return Lookup(kernel, contexts), Lookup(linear, contexts)
        return kernel, linear


class ReadOnceEnvironment(PoolEnvironment):
    """A pool in which a pull uses up one of the arm's outcomes, as reading uses up a post.

    A seed shuffles each arm's outcomes, so all policies get the same one at its n-th pull.

    All arms that have any left are on offer, so the offers depend on the play. Regret is against a
    reader who knows each arm's mean, and reads the arms to their end, best first.
    """

    def episode(self, rng: np.random.Generator, horizon: int) -> Episode:
        data, whole = self.dataset.data, super().episode(rng, horizon)
        assert whole.order is not None
        by_arm = np.split(data["outcomes"], np.cumsum(data["counts"])[:-1])
        reading = _Reading(whole.arms(0), [rng.permutation(by_arm[arm]) for arm in whole.order])
        best_first = np.sort(np.repeat(data["means"], data["counts"]))[::-1][:horizon]

        def regrets() -> tuple[Floats, Floats]:
            rewards, expected = np.transpose(reading.pulls)
            best = best_first[: len(rewards)]
            return best - rewards, best - expected

        changed = replace(whole, arms=reading.offer, reward=reading.pull, regrets=regrets)
        return replace(changed, rounds=len(best_first), means=None)


class _Reading:
    """The latest play of an episode. A pull in the first round starts it again."""

    def __init__(self, pool: ArmSet, outcomes: list[Floats]) -> None:
        self._pool, self._outcomes = pool, outcomes
        self._start()

    def _start(self) -> None:
        self._offers = [self._pool]
        self._read: Ints = np.zeros(len(self._pool), np.intp)
        self.pulls: list[tuple[float, float]] = []  # each reward, and the mean of those unread

    def offer(self, t: int) -> ArmSet:
        return self._offers[t]

    def pull(self, t: int, arm: int) -> float:
        if t == 0:
            self._start()
        offer = self._offers[t]
        row = offer._row(arm)
        unread = self._outcomes[row][self._read[row] :]
        self._read[row] += 1
        self.pulls.append((unread[0], unread.mean()))
        is_last = len(unread) == 1
        self._offers.append(
            offer._take(np.delete(np.arange(len(offer)), arm)) if is_last else offer
        )
        return float(unread[0])


def beside_actions(episode: Episode, contexts: Matrix, actions: Matrix) -> Episode:
    """Each arm, a row of `contexts` and a row of `actions`, as those two rows side by side."""
    dense = not (sparse.issparse(contexts) or sparse.issparse(actions))

    def features(pairs: Floats) -> Matrix:
        rows, played = pairs[..., 0].astype(np.intp), pairs[..., 1].astype(np.intp)
        return _side_by_side(contexts[rows], actions[played])

    offers, width = episode.offers, contexts.shape[1] + actions.shape[1]
    if dense and offers is not None and offers[..., 0].size * width <= _MOST_ANNOUNCED:
        offers = features(offers)
        return replace(episode, arms=offers.__getitem__, offers=offers)

    def offer(t: int) -> object:
        """An arm keeps its row among all the actions, also when only some are on offer."""
        arms = as_arms(episode.arms(t), None)
        every = features(arms._pool.contexts)
        if arms._rows is not None:
            return as_arms(every, None)._take(arms._rows)
        return every if dense else as_arms(every, None)  # a sparse matrix has no `len`

    return replace(episode, arms=offer, offers=None)


def _side_by_side(left: Matrix, right: Matrix) -> Matrix:
    """The columns of both. The result is sparse if either is."""
    if sparse.issparse(left) or sparse.issparse(right):
        return sparse.hstack([sparse.csr_array(left), sparse.csr_array(right)], "csr")
    return np.concatenate([left, right], axis=-1)


class _ContextTimesAction(Environment):
    """An arm is a pair: a row of `contexts`, and an action. The kernel is their kernels' product.

    Actions share nothing, unless `items` has their features. With `in_features`, an arm is its
    context, then one indicator for each action, and then the action's features.
    """

    def in_features(self, episode: Episode) -> Episode:
        actions, items = np.eye(self.dataset.n_arms), self.dataset.data.get("items")
        if items is not None:
            actions = _side_by_side(actions, items)
        return beside_actions(episode, self.dataset.data["contexts"], actions)

    def _on_arms(self, kernel: Kernel, linear: Kernel) -> tuple[Kernel, Kernel]:
        data = self.dataset.data

        def product(on_contexts: Kernel, on_items: Kernel | None) -> Kernel:
            action = item_kernel(on_items, data["items"], OWN_SHARE) if on_items else Delta()
            return Lookup(on_contexts, data["contexts"]).on([0]) * action.on([1])

        on_items, linear_on_items = self._item_kernels()
        return product(kernel, on_items), product(linear, linear_on_items)

    def _on_features(self, kernel: Kernel, linear: Kernel) -> tuple[Kernel, Kernel]:
        data = self.dataset.data
        first_action = data["contexts"].shape[1]
        first_item = first_action + self.dataset.n_arms

        def product(on_contexts: Kernel, on_items: Kernel | None) -> Kernel:
            action = Delta().on(range(first_action, first_item))
            if on_items:
                items: Matrix = data["items"]
                alike = on_items.on(range(first_item, first_item + items.shape[1]))
                action = OWN_SHARE * action + (1 - OWN_SHARE) * alike
            return on_contexts.on(range(first_action)) * action

        on_items, linear_on_items = self._item_kernels()
        return product(kernel, on_items), product(linear, linear_on_items)

    def _item_kernels(self) -> tuple[Kernel | None, Kernel | None]:
        """The dataset's kernel on the actions' features and the linear one, if they have any."""
        if self.dataset.data.get("items") is None:
            return None, None
        return from_spec(self.dataset.data["item_kernel"]), Linear()


class LabelledEnvironment(_ContextTimesAction):
    """Classification as a bandit. Each round shows one row, and the class in `labels` pays 1."""

    def episode(self, rng: np.random.Generator, horizon: int) -> Episode:
        labels, classes = self.dataset.data["labels"], rng.permutation(self.dataset.n_arms)
        passes = [rng.permutation(len(labels)) for _ in range(math.ceil(horizon / len(labels)))]
        rows = np.concatenate(passes)[:horizon]
        arms = np.stack(np.broadcast_arrays(rows[:, None], classes), axis=-1).astype(float)
        means = (labels[rows, None] == classes).astype(float)
        return Episode.of(arms, means, rewards=means)


class ReplayEnvironment(_ContextTimesAction):
    """A log, played by replay (Li et al., 2011) with rejection sampling (Dudík et al., 2012).

    An event that was logged with propensity p is kept with probability p_min/p, which makes the
    kept actions uniform. A policy then learns from, and is judged on, the kept events in which it
    picks the logged action. If events are independent and every action on offer had a propensity of
    at least p_min, those rounds are distributed as the policy's own would be.

    For each event, `data` holds its `actions`, `rewards`, `propensities`, `context_rows` and
    `periods`, and whether it is `for_tuning`. A period is a row of `on_offer`, a mask of actions.
    """

    def episode(self, rng: np.random.Generator, horizon: int) -> Episode:
        return self._replay(rng, horizon, tuning=False)

    def tuning_episode(self, rng: np.random.Generator, horizon: int) -> Episode:
        return self._replay(rng, horizon, tuning=True)

    def _replay(self, rng: np.random.Generator, horizon: int, tuning: bool) -> Episode:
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
