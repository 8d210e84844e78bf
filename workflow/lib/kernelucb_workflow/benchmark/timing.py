"""The benchmark's cases, the floor on each one's time, and the time of each method."""

import time
import timeit
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from multiprocessing import get_context
from typing import Any, Literal, NamedTuple

import numpy as np

from kernelucb import ArmSet, KernelUCB, Nystrom
from kernelucb._arms import tied_for_best
from kernelucb._types import Floats, State
from kernelucb.kernels import RBF, Delta, Kernel
from kernelucb.policies.policy import Pick
from kernelucb.study.environments import reward_rule
from kernelucb.study.game import Episode, play, stream
from kernelucb.study.pipeline.job import peak_bytes
from kernelucb_workflow.claims import plain_methods as methods

DIMENSION, NOISE = 10, 0.1

# All are smooth. Around a broad top many arms stay in the running, so few repeat and few can be
# pruned; the fast paths gain far more where the best arms stand out. "flat" is the broad reward
# in a cube so large that it is nearly 0 everywhere, and almost every pull is a first pull. With
# "clicks", it is the chance of a reward of 1.
REWARDS: dict[str, Callable[[Floats], Floats]] = {
    "broad": lambda X: np.exp(-((X - np.linspace(0.2, 0.8, DIMENSION)) ** 2).sum(axis=-1) / 2),
    "peaked": lambda X: np.sin(3 * X[..., 0]) * np.cos(2 * X[..., 1]) + X[..., 2],
}
REWARDS["flat"] = REWARDS["clicks"] = REWARDS["broad"]
_FLAT_SIDE = 3.0
_STRETCH = 1000  # rounds that are drawn together, so that a long run's memory is the method's own


class Case(NamedTuple):
    """One problem to time. With "actions", an arm is the round's context and an action."""

    arms: int
    offers: Literal["fixed", "fresh", "actions"]
    horizon: int
    methods: tuple[str, ...] = ("kernelucb", "plain")
    reward: str = "broad"
    quick: bool = True  # whether the benchmark's quick form has it

    def scaled(self, scale: float) -> "Case":
        arms = max(20, round(self.arms * scale)) if self.offers == "fixed" else self.arms
        return self._replace(arms=arms, horizon=max(20, round(self.horizon * scale)))

    @property
    def name(self) -> str:
        return f"{self.arms:,} {self.offers}, T = {self.horizon:,}, {self.reward}"

    def episodes(self) -> Iterator[Episode]:
        """Its rounds, in stretches. They are the same at every call."""
        rng = stream("benchmark", self.arms, self.offers != "fixed")
        mean_reward = REWARDS[self.reward]
        side = _FLAT_SIDE if self.reward == "flat" else 1.0
        pool = ArmSet(side * rng.random((self.arms, DIMENSION)))
        for start in range(0, self.horizon, _STRETCH):
            rounds = min(_STRETCH, self.horizon - start)
            offers: Any
            if self.offers == "fixed":
                offers = [pool] * rounds
                means = np.broadcast_to(mean_reward(pool.contexts), (rounds, self.arms))
            elif self.offers == "fresh":
                offers = side * rng.random((rounds, self.arms, DIMENSION))
                means = mean_reward(offers)
            else:  # each action is best somewhere else
                contexts = rng.random((rounds, 1, DIMENSION)).repeat(self.arms, axis=1)
                offers = np.dstack([contexts, np.indices((rounds, self.arms))[1]])
                means = mean_reward(contexts + pool.contexts - 0.5)
            rule = reward_rule(None if self.reward == "clicks" else NOISE, rng, rounds)
            reward = partial(_reward, rule, means)
            ahead = None if self.offers == "fixed" else offers
            yield Episode(rounds, offers.__getitem__, reward, means, offers=ahead)


def _reward(rule: Callable[[int, float], Any], means: Floats, t: int, arm: int) -> float:
    return float(rule(t, means[t, arm]))


class SuggestCase(NamedTuple):
    """A state for `kernelucb suggest`, in which each reward is for another feed."""

    feeds: int
    rewards: int
    quick: bool = True

    def scaled(self, scale: float) -> "SuggestCase":
        return SuggestCase(max(20, round(self.feeds * scale)), max(9, round(self.rewards * scale)))


SUGGEST_CASES = [
    SuggestCase(10_000, 1000),
    SuggestCase(20_000, 5000),
    SuggestCase(100_000, 1000, quick=False),
    SuggestCase(100_000, 10_000, quick=False),
]

_HINTED, _REFITTING = ("kernelucb", "hinted", "plain"), ("kernelucb", "poster", "scikit-learn")
CASES = [
    Case(10, "actions", 3000, _HINTED),
    Case(6, "fresh", 1000, _HINTED),
    Case(6, "fresh", 1000, _HINTED, "flat"),
    Case(20, "fresh", 2000, _HINTED),
    Case(20, "fresh", 2000, _HINTED, "flat", quick=False),
    Case(20, "fresh", 2000, _HINTED, "peaked", quick=False),
    Case(100, "fixed", 1000),
    Case(100, "fixed", 1000, reward="flat"),
    Case(2000, "fixed", 1000),
    *(Case(10_000, "fixed", 1000, reward=reward) for reward in REWARDS),
    Case(100_000, "fixed", 1000),
    Case(100_000, "fixed", 1000, reward="peaked", quick=False),
    Case(100_000, "fixed", 1000, reward="flat"),
    Case(1_000_000, "fixed", 1000, quick=False),  # plain needs 8 GB
    Case(1_000_000, "fixed", 1000, ("kernelucb",), "peaked", quick=False),
    Case(5000, "fixed", 1000, _REFITTING, quick=False),
    Case(20, "fresh", 1000, _REFITTING, quick=False),
    Case(100, "fixed", 100_000, ("kernelucb",), quick=False),
    Case(100, "fixed", 1_000_000, ("kernelucb",), quick=False),
    Case(20, "fresh", 5000, ("kernelucb", "nystrom"), quick=False),
    Case(20, "fresh", 10_000, ("nystrom",), quick=False),
    Case(20, "fresh", 100_000, ("nystrom",), quick=False),
]


class Rates(NamedTuple):
    flops: float  # a second, in a matrix product
    bytes: float  # a second, in a matrix-vector product that does not fit the CPU's cache
    exponentials: float  # a second


def measure_rates() -> Rates:
    """Time three basic operations on this machine, taking the best of seven tries."""
    rng = np.random.default_rng(0)
    square = rng.random((1000, 1000))
    tall = rng.random((250, 100_000))
    small = -rng.random(20_000)
    calls = (lambda: square @ square, lambda: tall[:, 0].copy() @ tall, lambda: np.exp(small))
    seconds = [min(timeit.repeat(call, number=1, repeat=7)) for call in calls]
    return Rates(2e9 / seconds[0], tall.nbytes / seconds[1], small.size / seconds[2])


def floor(rates: Rates, case: Case, distinct: int, rank: int) -> float:
    """Seconds for a method that keeps every arm's score exact. Lazy variance can go below it.

    Fixed arms: a kernel row and a product with the earlier rows for each first pull, and a pass
    over the means and variances each round. Fresh arms: all kernel values, and N·T³/3 flops of
    solves. With a dictionary, whose `rank` is otherwise 0: that many kernel values and two
    solves an arm. Actions are as fresh arms, each with an equal share of the history.
    """
    n_arms = case.arms
    horizon = case.horizon
    if case.offers == "fixed":
        first_pulls = distinct / rates.exponentials + distinct**2 / rates.flops
        return n_arms * (first_pulls + 16 * horizon / rates.bytes)
    last = horizon / n_arms if case.offers == "actions" else horizon
    rows, squares = (rank, 2 * rank**2) if rank else (last / 2, last**2 / 3)
    return n_arms * horizon * (rows / rates.exponentials + squares / rates.flops)


_COLUMNS = "case method seconds relative floor_seconds peak_mb distinct pseudo_regret"
_REPEATS, _REPEATED = 3, (0.005, 4.0)  # runs of this many seconds are repeated, and the best kept
_PLAIN = {"fixed": methods.PlainFixed, "fresh": methods.PlainFresh, "actions": methods.PlainActions}


class _Outside:
    """Another implementation as a policy. It has none of `Policy`'s checks, which would slow it."""

    def __init__(self, method: methods.Method) -> None:
        self._method = method

    def select(self, arms: Any) -> Pick:
        self._arms = getattr(arms, "contexts", arms)
        return Pick(tied_for_best(self._method.scores(self._arms, 1.0))[0])

    def update(self, pick: Pick, reward: float) -> None:
        self._method.add(self._arms, pick.arm, reward)


def _policy(case: Case, method: str) -> Any:
    others: State = {
        "plain": _PLAIN[case.offers],
        "poster": methods.PosterRecipe,
        "scikit-learn": methods.ScikitLearn,
    }
    if method in others:
        return _Outside(others[method](1.0, 1.0, case.horizon, DIMENSION))
    kernel: Kernel = RBF(1.0)
    if case.offers == "actions":
        kernel = kernel.on(range(DIMENSION)) * Delta().on([DIMENSION])
    # The default η would grow with a reward above 2, which the other methods' does not.
    return KernelUCB(kernel, eta=1.0, approximation=Nystrom() if method == "nystrom" else None)


def time_run(case: Case, method: str) -> State:
    """The CPU seconds of playing the rounds, but not of drawing them. "hinted" is told the arms."""
    policy = _policy(case, method)
    played = []
    regret = 0.0
    seconds = 0.0
    for episode in case.episodes():
        if method != "hinted":
            episode = replace(episode, offers=None)
        started = time.process_time()
        trace = play(policy, episode)
        seconds += time.process_time() - started
        played.append(trace.arm.astype(np.int32))
        regret += trace.pseudo_regret.sum()
    measured = {"seconds": seconds, "peak_mb": peak_bytes() / 1e6, "regret": regret}
    return measured | {"played": np.concatenate(played)}


def benchmark(case: Case) -> list[State]:
    """One row for each method. Raises if the exact methods do not choose alike."""
    rates = measure_rates()
    runs: dict[str, State] = {}
    rows = []
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for method in case.methods * _REPEATS:  # in turns, so that a slow spell hits all alike
            if method not in runs or _REPEATED[0] < runs[method]["seconds"] < _REPEATED[1]:
                run = pool.submit(time_run, case, method).result()
                runs[method] = min(run, runs.get(method, run), key=lambda each: each["seconds"])
    first = runs[case.methods[0]]
    for method, run in runs.items():
        if method != "nystrom" and not np.array_equal(run["played"], first["played"]):
            raise ValueError(f"{case.name}: {method} and kernelucb chose different arms")
        distinct = len(np.unique(run["played"])) if case.offers == "fixed" else case.horizon
        least = floor(rates, case, distinct, Nystrom().size if method == "nystrom" else 0)
        relative = run["seconds"] / first["seconds"]
        figures = run["seconds"], relative, least, run["peak_mb"], distinct, run["regret"]
        rows.append(dict(zip(_COLUMNS.split(), (case.name, method, *figures), strict=True)))
    return rows
