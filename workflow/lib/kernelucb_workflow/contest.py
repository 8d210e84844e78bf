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
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd

from kernelucb._arms import ArmSet, Pool, view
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
from kernelucb.study.simulation.tuning import Grid, grid_points, race

CLICK_RATES = 0.1, 0.4  # of a wrong class and of the right one, under noisy clicks
_SPAN = 250  # rounds that are announced together, which saves time and changes no choice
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
        order, numbers = rng.permutation(len(codes))[:horizon], rng.permutation(len(classes))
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
        oldest = arms._row(0)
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
        if arms._row(0) > self._on_offer.start:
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
        self._ridges[played].add(self._rows[row]._played(0), reward - self._prior_mean)


class TableKernelUCB(_RidgePerClass):
    """The RBF kernel plus a constant."""

    grid: ClassVar[Grid] = {
        "length_scale": [0.35, 0.7, 1.4],
        "gamma": [0.01, 0.2],
        "bonus": [0.25, 0.7],
    }

    def __init__(self, rounds: Rounds, seed: int, length_scale: float, **others: float) -> None:
        super().__init__(rounds, seed, RBF(length_scale) + 0.3, **others)


class TableLinUCB(_RidgePerClass):
    """With an intercept."""

    grid: ClassVar[Grid] = {"gamma": [0.01, 0.1, 1.0], "bonus": [0.3, 0.7, 1.5, 4.0]}

    def __init__(self, rounds: Rounds, seed: int, **settings: float) -> None:
        super().__init__(rounds, seed, Linear() + 1.0, **settings)


class Stage(NamedTuple):
    """Of a tuning: the settings play a share of the horizon on some seeds, and a few are kept."""

    share: float
    seeds: list[int]
    kept: int


class Trials:
    """Runs on rounds that `draw` makes, from a generator and a horizon."""

    def __init__(
        self,
        name: str,
        draw: Callable[[np.random.Generator, int], Rounds],
        horizon: int,
        stages: list[Stage],
    ) -> None:
        self._name, self._draw_rounds, self._horizon, self._stages = name, draw, horizon, stages

    def runs_of(self, make: Callable[..., Policy], grid: Grid, seeds: int) -> list[State]:
        """Tune a policy on seeds that are never reported, and return a row for each seed."""
        settings, rows = self._tuned(make, grid), []
        words = ", ".join(f"{key} {value}" for key, value in settings.items())
        for seed in range(seeds):
            rounds, own_seed = self._draw(seed, self._horizon, tuning=False)
            result = rounds.result_of(make(rounds, own_seed, **settings))
            rows.append({"seed": seed} | result | {"settings": words})
        return rows

    def _tuned(self, make: Callable[..., Policy], grid: Grid) -> State:
        def regrets(share: float, points: list[State], seed: int) -> list[float]:
            length = min(self._horizon, max(round(share * self._horizon), _LEAST_TUNING))
            rounds, own_seed = self._draw(seed, length, tuning=True)
            return [rounds.result_of(make(rounds, own_seed, **each))["regret"] for each in points]

        points = grid_points(grid)
        for share, seeds, kept in self._stages:
            if len(points) > kept:
                points, _ = race(points, partial(regrets, share), seeds, kept)
        return points[0]

    def _draw(self, seed: int, horizon: int, tuning: bool) -> tuple[Rounds, int]:
        """This seed's rounds, and the seed of the policy that plays them."""
        rounds = self._draw_rounds(stream("table", tuning, self._name, seed), horizon)
        return rounds, seed_for("player", tuning, self._name, seed)


class Contest(Trials):
    """A table, with rewards that are right or wrong or, if `noisy`, clicks.

    All of a grid plays one short run. The best three play three longer ones, which decide. One
    would not do: a greedy setting is often best on one seed and ruinous on the next. Clicks say
    little, so under noise all runs have the whole horizon.
    """

    def __init__(self, table: str, folder: str | None, horizon: int, noisy: bool) -> None:
        features, labels, self._source = load(table, folder)

        def draw(rng: np.random.Generator, length: int) -> Rounds:
            return Rounds.draw(features, labels, length, noisy, rng)

        short, longer = (1.0, 1.0) if noisy else (0.2, 0.5)
        super().__init__(table, draw, horizon, [Stage(short, [0], 3), Stage(longer, [1, 2, 3], 1)])

    def runs(self, policy: str, seeds: int) -> list[State]:
        """A row for each seed, for a policy that a config can name."""
        player = PLAYERS[policy]
        cls = find(player.kind)
        make = partial(cls, recipe=player.recipe) if player.recipe else cls
        names = {"table": self._name, "policy": policy, "source": self._source}
        rows = self.runs_of(make, cls.grid, seeds)
        return [names | row | {"mistakes": round(row["regret"])} for row in rows]
