"""How the built-in datasets are played: from a pool of arms, on labelled rows, or from a log."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from kernelucb._arms import ArmSet, as_arms, row_in_pool, take
from kernelucb._types import Floats, Ints, Matrix, State
from kernelucb.kernels._specs import from_spec
from kernelucb.study.arm_table import ArmTable
from kernelucb.study.game import Environment, Episode


def observed_pool(contexts: Matrix, arms: Ints, rewards: Floats) -> State:
    """The `data` for arms that each have at least one observed reward."""
    counts = np.bincount(arms, minlength=contexts.shape[0])
    means = np.bincount(arms, rewards) / counts
    outcomes = rewards[np.lexsort((-rewards, arms))]
    return {"contexts": contexts, "means": means, "outcomes": outcomes, "counts": counts}


def reward_rule(
    noise: float | None, rng: np.random.Generator, horizon: int
) -> Callable[[Any, Any], Any]:
    """From rounds and means to rewards: 0 or 1, or with normal noise of the deviation `noise`.

    One draw a round decides every arm's reward, so that policies can be paired.
    """
    if noise is None:
        uniform_draws = rng.random(horizon)
        return lambda t, mean: uniform_draws[t] < mean
    errors = rng.normal(0, noise, horizon)
    return lambda t, mean: mean + errors[t]


class PoolEnvironment(Environment):
    """A fixed pool of arms, of which all or a random few are on offer in each round.

    `data` holds `contexts` and `means`, and perhaps the rewards' `unit`. If it has each arm's
    observed `outcomes` with their `counts`, a pull draws one. Otherwise `reward_rule` applies.
    """

    def episode(self, rng: np.random.Generator, horizon: int) -> Episode:
        order = rng.permutation(len(self.dataset.data["means"]))  # so that it favours no policy
        return self._episode_in(order, rng, horizon)

    def _episode_in(self, order: Ints, rng: np.random.Generator, horizon: int) -> Episode:
        """`order` has each arm's row in the dataset."""
        data = self.dataset.data
        offered = self.dataset.n_arms
        size = len(order)
        contexts = order[:, None] if self.arm_table else data["contexts"][order]
        pool = ArmSet(contexts)
        means = data["means"][order]
        unit = data.get("unit", (0.0, 1.0))
        pull = self._pulls(order, rng, horizon)
        if offered == size:
            every_round = np.broadcast_to(means, (horizon, size))
            return Episode(horizon, lambda t: pool, pull, every_round, unit)
        offers = np.array([rng.choice(size, offered, replace=False) for _ in range(horizon)])

        def reward(t: int, arm: int) -> float:
            return pull(t, int(offers[t, arm]))

        return Episode(horizon, lambda t: take(pool, offers[t]), reward, means[offers], unit)

    def _pulls(
        self, order: Ints, rng: np.random.Generator, horizon: int
    ) -> Callable[[int, int], float]:
        """From a round and an arm's place in `order` to its reward."""
        data = self.dataset.data
        if "counts" not in data:
            means = data["means"][order]
            rule = reward_rule(data.get("noise"), rng, horizon)
            return lambda t, arm: float(rule(t, means[arm]))
        counts = data["counts"][order]
        starts = np.cumsum(data["counts"])[order] - counts
        draws = rng.random(horizon)
        return lambda t, arm: float(data["outcomes"][starts[arm] + int(draws[t] * counts[arm])])

    def _arm_table(self) -> ArmTable | None:
        """Sparse contexts are offered as numbers, and so are the items of a user's table."""
        data = self.dataset.data
        is_numbered = sparse.issparse(data["contexts"]) or "item_frame" in data
        return ArmTable(data["contexts"]) if is_numbered else None


class ReadOnceEnvironment(PoolEnvironment):
    """A pool in which a pull uses up one of the arm's outcomes, as reading uses up a post.

    A seed shuffles each arm's outcomes, so all policies get the same one at its n-th pull.

    All arms that have any left are on offer, so the offers depend on the play. Regret is against a
    reader who knows each arm's mean, and reads the arms to their end, best first.
    """

    def _episode_in(self, order: Ints, rng: np.random.Generator, horizon: int) -> Episode:
        data = self.dataset.data
        whole = super()._episode_in(order, rng, horizon)
        by_arm = np.split(data["outcomes"], np.cumsum(data["counts"])[:-1])
        reading = _Reading(whole.arms(0), [rng.permutation(by_arm[arm]) for arm in order])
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
        self._pool = pool
        self._outcomes = outcomes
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
        row = row_in_pool(offer, arm)
        unread = self._outcomes[row][self._read[row] :]
        self._read[row] += 1
        self.pulls.append((unread[0], unread.mean()))
        is_last = len(unread) == 1
        self._offers.append(
            take(offer, np.delete(np.arange(len(offer)), arm)) if is_last else offer
        )
        return float(unread[0])


class _ContextTimesAction(Environment):
    """An arm is a row of `contexts` and an action. Actions may have their features in `items`."""

    def _arm_table(self) -> ArmTable:
        data = self.dataset.data
        n_actions = self.dataset.n_arms
        if data.get("items") is None:
            return ArmTable(data["contexts"], n_actions)
        return ArmTable(data["contexts"], n_actions, data["items"], from_spec(data["item_kernel"]))


class LabelledEnvironment(_ContextTimesAction):
    """Classification as a bandit. Each round shows one row, and the class in `labels` pays 1."""

    def episode(self, rng: np.random.Generator, horizon: int) -> Episode:
        labels = self.dataset.data["labels"]
        classes = rng.permutation(self.dataset.n_arms)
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
        data = self.dataset.data
        order = rng.permutation(self.dataset.n_arms)
        chance = data["propensities"].min() / data["propensities"]
        kept = (data["for_tuning"] == tuning) & (rng.random(len(chance)) < chance)
        events = rng.permutation(np.flatnonzero(kept))

        def on_offer(t: int) -> Ints:
            """The places in `order` of the actions that were on offer in this event."""
            return np.flatnonzero(data["on_offer"][data["periods"][events[t]], order])

        def arms(t: int) -> object:
            every = np.column_stack([np.full(len(order), data["context_rows"][events[t]]), order])
            return (
                every if data["on_offer"].shape[0] == 1 else take(as_arms(every, None), on_offer(t))
            )

        def reward(t: int, arm: int) -> float | None:
            matched = order[on_offer(t)[arm]] == data["actions"][events[t]]
            return float(data["rewards"][events[t]]) if matched else None

        return Episode(len(events), arms, reward, None, data["unit"], most_rewards=horizon)
