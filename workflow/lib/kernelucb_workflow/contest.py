"""Contests between policies over named actions, and the one on labelled tables.

That one is as in Neural Thompson Sampling (Zhang et al., 2021): each round shows one row, and each
class is an action.
"""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property, partial
from importlib.util import find_spec
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from kernelucb._arms import ArmSet, Pool, as_played, row_in_pool, view
from kernelucb._records import Schema, records_of
from kernelucb._types import Floats, State
from kernelucb.fitting.encoding import fit_encoding
from kernelucb.fitting.fit import Recipe
from kernelucb.kernels import RBF, Kernel, Linear
from kernelucb.policies.kernel_bandit import KernelBandit
from kernelucb.policies.policy import Policy
from kernelucb.ridge.exact import ExactRidge
from kernelucb.study.game import Episode, play, seed_for, stream
from kernelucb.study.labelled_tables import PLAYERS, load
from kernelucb.study.settings import find
from kernelucb.study.simulation.tuning import Grid, TuningPlan, best_point, is_on_an_edge

CLICK_RATES = 0.1, 0.4  # of a wrong class and of the right one, under noisy clicks
_SPAN = 250  # rounds that are announced together, which saves time and changes no choice
_TUNING = TuningPlan(screening=[4] * 8, halving=[6, 3, 2], seeds=3)  # 65 trials for every baseline
_LEAST_TUNING = 1000  # rounds, if the horizon is as long


@dataclass(frozen=True)
class Rounds:
    """Everything random is drawn beforehand, so that all policies meet the same rounds.

    `means` and `rewards` have a row for each round, and a column for each action on offer.
    """

    rows: pd.DataFrame  # the contexts
    means: Floats
    rewards: Any
    every: int | None = None  # rounds, after which the oldest action gives way to a new one
    unit: float = 1.0  # in which the policies are told the rewards
    prior_mean: float = 0.0  # of a baseline's regression
    has_ranks: bool = True  # whether the baselines' encoding has them

    @classmethod
    def draw(
        cls, table: pd.DataFrame, labels: Any, horizon: int, noisy: bool, rng: np.random.Generator
    ) -> "Rounds":
        """The first rows of the shuffled table. The classes are numbered at random."""
        codes, classes = pd.factorize(labels, sort=True)
        order = rng.permutation(len(codes))[:horizon]
        numbers = rng.permutation(len(classes))
        right = numbers[codes[order]]
        paid = is_right = right[:, None] == np.arange(len(classes))
        if noisy:
            paid = rng.random((len(order), 1)) < np.take(CLICK_RATES, is_right.astype(int))
        return cls(table.iloc[order], is_right.astype(float), paid.astype(float), prior_mean=0.5)

    def on_offer(self, t: int) -> range:
        oldest = t // self.every if self.every else 0
        return range(oldest, oldest + self.means.shape[1])

    @property
    def n_actions(self) -> int:
        """Of all the rounds."""
        return self.on_offer(len(self.means) - 1).stop

    @cached_property
    def records(self) -> list[Any]:
        """The rows as they are: arrays if all cells are numbers, and otherwise mappings."""
        if not self.rows.shape[1]:
            return [None] * len(self.rows)
        if all(dtype.kind in "iuf" for dtype in self.rows.dtypes):
            return list(self.rows.to_numpy(float))
        return records_of(self.rows, "the table")

    @cached_property
    def encoded(self) -> Floats:
        """The rows in KernelBandit's encoding, before its metric, about a distance of 1 apart.

        It is fitted to all of them at once, which KernelBandit itself may not do.
        """
        rows, schema = Schema().read(self.records, "context", "round {}".format)
        encoded: Floats = fit_encoding(rows, None, schema.is_category, self.has_ranks).of(rows)
        return encoded

    @cached_property
    def episode(self) -> Episode:
        """An arm's context is its action's number."""
        actions = ArmSet(np.arange(self.n_actions)[:, None])
        offers = list(map(cache(actions.subset), map(self.on_offer, range(len(self.means)))))
        return Episode(
            len(offers), offers.__getitem__, self.rewards.item, self.means, (0, self.unit)
        )

    def result_of(self, policy: Policy) -> State:
        """Its regret in means, its rewards and its CPU seconds. A wrong class is a regret of 1."""
        episode = self.episode
        started = time.process_time()
        trace = play(policy, episode)
        seconds = round(time.process_time() - started, 3)
        totals = {"regret": trace.pseudo_regret.sum(), "reward": trace.reward.sum()}
        return {"rounds": episode.rounds} | totals | {"cpu_seconds": seconds}


class TablePolicy(Policy):
    """It is made from the rounds, a seed, and one point of its `grid`.

    Its constructor, which is not timed, puts the rounds' rows into the form that it needs.
    """

    module: ClassVar[str] = "kernelucb"  # which must be installed
    grid: ClassVar[Grid] = {}
    for_clicks: ClassVar[Grid] = {}  # the grid's values that differ when rewards are noisy clicks

    def __init__(self, rounds: Rounds, seed: int) -> None:
        super().__init__(seed)
        if not find_spec(self.module):
            advice = 'put KERNELUCB_EXTRA=benchmark before ./run, or pip install ".[benchmark]"'
            raise ValueError(f"a policy needs the package {self.module}; {advice}")
        self.classes = rounds.n_actions

    @property
    def row(self) -> int:
        """In `choose`, the number of the row that is shown."""
        return self._round - 1

    def best(self, scores: Floats) -> int:
        """The highest score, with exact ties broken at random."""
        return self._best(scores, tolerance=0.0)

    def offered(self, arms: ArmSet) -> slice:
        """The numbers of the actions on offer."""
        oldest = row_in_pool(arms, 0)
        return slice(oldest, oldest + len(arms))

    def played(self, context: Floats) -> tuple[int, int]:
        """In `learn`, the number of the row that was shown, and the action."""
        return self.row - 1, int(context.item())


class TableBandit(TablePolicy):
    """KernelBandit. It gets the rows as they are, one call a round, and has nothing to tune."""

    def __init__(self, rounds: Rounds, seed: int, recipe: Recipe | None = None) -> None:
        super().__init__(rounds, seed)
        variant = type("Variant", (KernelBandit,), {"_recipe": recipe or Recipe()})
        self._on_offer = rounds.on_offer(0)
        self._bandit: KernelBandit = variant(self._on_offer, seed)
        self._rounds = rounds
        self._records = rounds.records

    def choose(self, arms: ArmSet) -> int:
        if row_in_pool(arms, 0) > self._on_offer.start:
            self._bandit.retire_actions(self._on_offer[:1])
            self._on_offer = self._rounds.on_offer(self.row)
            self._bandit.add_actions(self._on_offer[-1:])
        self._latest = self._bandit.select(self._records[self.row])
        return self._latest.arm - self._on_offer.start

    def learn(self, context: Floats, reward: float) -> None:
        self._bandit.update(self._latest, reward)


class _RidgePerClass(TablePolicy):
    """A regressor for each class. The `bonus` is in standard deviations."""

    def __init__(
        self, rounds: Rounds, seed: int, kernel: Kernel, gamma: float, bonus: float
    ) -> None:
        super().__init__(rounds, seed)
        self._ridges = [ExactRidge(kernel, gamma) for _ in range(self.classes)]
        self._prior_mean = rounds.prior_mean
        self._eta = bonus * math.sqrt(gamma)
        starts = range(0, len(rounds.rows), _SPAN)
        pools = [Pool(rounds.encoded[at : at + _SPAN], False, announced=True) for at in starts]
        self._rows = [view(pool, np.array([row])) for pool in pools for row in range(pool.size)]

    def choose(self, arms: ArmSet) -> int:
        row = self._rows[self.row]
        return self.best(np.concatenate([ridge.scores(row, self._eta) for ridge in self._ridges]))

    def learn(self, context: Floats, reward: float) -> None:
        row, played = self.played(context)
        self._ridges[played].add(as_played(self._rows[row], 0), reward - self._prior_mean)


class TableKernelUCB(_RidgePerClass):
    """The RBF kernel plus a constant."""

    grid: ClassVar[Grid] = {
        "length_scale": [0.125, 0.25, 0.35, 0.5, 0.7, 1.0, 1.4, 2.0, 4.0],
        "gamma": [0.0003, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0],
        "bonus": [0, 0.06, 0.125, 0.25, 0.5, 1.0, 2.0],
    }

    def __init__(self, rounds: Rounds, seed: int, length_scale: float, **others: float) -> None:
        super().__init__(rounds, seed, RBF(length_scale) + 0.3, **others)


class TableLinUCB(_RidgePerClass):
    """With an intercept."""

    grid: ClassVar[Grid] = {
        "gamma": [0.0001, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0],
        "bonus": [0, 0.04, 0.08, 0.15, 0.3, 0.6, 1.2, 2.5, 5.0],
    }

    def __init__(self, rounds: Rounds, seed: int, **settings: float) -> None:
        super().__init__(rounds, seed, Linear() + 1.0, **settings)


@dataclass(frozen=True)
class Trials:
    """Runs on the rounds that `draw` makes from a generator and a horizon.

    Where runs are short and differ much, a trial of the tuning has several `runs`.
    """

    name: str
    draw: Callable[[np.random.Generator, int], Rounds]
    horizon: int
    tuning_horizon: int
    runs: int = 1

    def runs_of(self, make: Callable[..., Policy], grid: Grid, seeds: int) -> list[State]:
        """Tune a policy on seeds that are never reported, and return a row for each seed."""
        settings = best_point(grid, partial(self._losses, make), _TUNING) if grid else {}
        words = [f"{key} {value}" for key, value in settings.items()]
        if is_on_an_edge(settings, grid):
            words.append("on an edge of the grid")
        rows = []
        for seed in range(seeds):
            rounds, own_seed = self._drawn(seed, tuning=False)
            result = rounds.result_of(make(rounds, own_seed, **settings))
            rows.append({"seed": seed} | result | {"settings": ", ".join(words)})
        return rows

    def _losses(self, make: Callable[..., Policy], points: list[State], seed: int) -> list[float]:
        """Each point's regret over that of uniform play, so that seeds can be compared."""
        regrets = np.zeros(len(points))
        uniform = 0.0
        for run in range(seed * self.runs, (seed + 1) * self.runs):
            rounds, own_seed = self._drawn(run, tuning=True)
            uniform += np.sum(rounds.means.max(axis=1) - rounds.means.mean(axis=1))
            regrets += [rounds.result_of(make(rounds, own_seed, **p))["regret"] for p in points]
        return list(regrets / uniform)

    def _drawn(self, run: int, tuning: bool) -> tuple[Rounds, int]:
        """This run's rounds, and the seed of the policy that plays them."""
        horizon = self.tuning_horizon if tuning else self.horizon
        rounds = self.draw(stream("table", tuning, self.name, run), horizon)
        return rounds, seed_for("player", tuning, self.name, run)


def table_trials(table: str, folder: str | None, horizon: int, noisy: bool) -> tuple[Trials, str]:
    """The trials on a labelled table, and the table's source in words.

    The rewards are right or wrong or, if `noisy`, clicks. Clicks say little, so the tuning then
    plays the whole horizon, and otherwise half of it.
    """
    features, labels, source = load(table, folder)

    def draw(rng: np.random.Generator, length: int) -> Rounds:
        return Rounds.draw(features, labels, length, noisy, rng)

    shorter = min(horizon, max(horizon // 2, _LEAST_TUNING))
    return Trials(table, draw, horizon, horizon if noisy else shorter), source


def table_runs(
    table: str, folder: str | None, horizon: int, noisy: bool, policy: str, seeds: int
) -> list[State]:
    """A row for each seed of a policy that a config can name."""
    trials, source = table_trials(table, folder, horizon, noisy)
    player = PLAYERS[policy]
    cls = find(player.kind)
    make = partial(cls, recipe=player.recipe) if player.recipe else cls
    names = {"table": table, "policy": policy, "source": source}
    grid = cls.grid | cls.for_clicks if noisy else cls.grid
    rows = trials.runs_of(make, grid, seeds)
    return [names | row | {"mistakes": round(row["regret"])} for row in rows]
