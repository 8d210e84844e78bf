"""A labelled table as a bandit, as in Neural Thompson Sampling (Zhang et al., 2021).

Each round shows one row, and each class is an action.
"""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from importlib.util import find_spec
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from kernelucb._arms import ArmSet, Pool, view
from kernelucb._records import Schema, records_of
from kernelucb._types import Floats, Ints, State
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
_STAGES = (0.2, [0], 3), (0.5, [1, 2, 3], 1)  # a share of the horizon, seeds, and the points kept
_LEAST_TUNING = 1000  # rounds, if the horizon is as long


@dataclass(frozen=True)
class Rounds:
    """Everything random is drawn beforehand, so that all policies meet the same rounds."""

    rows: pd.DataFrame
    labels: Ints
    rewards: Floats  # rounds × classes

    @classmethod
    def draw(
        cls, table: pd.DataFrame, labels: Any, horizon: int, noisy: bool, rng: np.random.Generator
    ) -> "Rounds":
        """The first rows of the shuffled table. The classes are numbered at random."""
        codes, classes = pd.factorize(labels, sort=True)
        order, numbers = rng.permutation(len(codes))[:horizon], rng.permutation(len(classes))
        right = numbers[codes[order]]
        paid = right[:, None] == np.arange(len(classes))
        if noisy:
            paid = rng.random((len(order), 1)) < np.take(CLICK_RATES, paid.astype(int))
        return cls(table.iloc[order], right, paid.astype(float))

    @cached_property
    def records(self) -> list[Any]:
        """The rows as they are: arrays if all cells are numbers, and otherwise mappings."""
        if all(dtype.kind in "iuf" for dtype in self.rows.dtypes):
            return list(self.rows.to_numpy(float))
        return records_of(self.rows, "the table")

    @cached_property
    def encoded(self) -> Floats:
        """The rows in KernelBandit's encoding, before its metric, about a distance of 1 apart.

        It is fitted to all of them at once, which KernelBandit itself may not do.
        """
        rows, schema = Schema().read(self.records, "context", "round {}".format)
        encoded: Floats = fit_encoding(rows, None, schema.is_category, ranks=True).of(rows)
        return encoded

    @cached_property
    def episode(self) -> Episode:
        """An arm is a pair: the round's number and a class."""
        count, classes = self.rewards.shape
        pairs = ArmSet(np.indices((count, classes)).reshape(2, -1).T)
        offers = list(map(pairs.subset, np.arange(len(pairs)).reshape(count, classes)))
        return Episode(count, offers.__getitem__, self.rewards.item, None)

    def mistakes_of(self, policy: Policy) -> tuple[int, float]:
        """The rounds in which it plays a wrong class, and its CPU seconds."""
        episode = self.episode
        started = time.process_time()
        trace = play(policy, episode)
        return int((trace.arm != self.labels).sum()), time.process_time() - started


class TablePolicy(Policy):
    """It is made from the rounds, a seed, and one point of its `grid`.

    Its constructor, which is not timed, puts the rounds' rows into the form that it needs.
    """

    module: ClassVar[str] = "kernelucb"  # which must be installed
    grid: ClassVar[Grid] = {}

    def __init__(self, rounds: Rounds, seed: int) -> None:
        super().__init__(seed)
        self.classes = rounds.rewards.shape[1]

    @property
    def row(self) -> int:
        """In `choose`, the number of the row that is shown."""
        return self._round - 1

    def best(self, scores: Floats) -> int:
        """The highest score, with exact ties broken at random."""
        return self._best(scores, tolerance=0.0)


def row_and_class(context: Floats) -> list[int]:
    """What a played arm stands for."""
    return list(map(int, context[0].tolist()))


class TableBandit(TablePolicy):
    """KernelBandit. It gets the rows as they are, one call a round, and has nothing to tune."""

    def __init__(self, rounds: Rounds, seed: int, recipe: Recipe | None = None) -> None:
        super().__init__(rounds, seed)
        variant = type("Variant", (KernelBandit,), {"_recipe": recipe or Recipe()})
        self._bandit: KernelBandit = variant(range(self.classes), seed)
        self._records = rounds.records

    def choose(self, arms: ArmSet) -> int:
        self._latest = self._bandit.select(self._records[self.row])
        return self._latest.arm

    def learn(self, context: Floats, reward: float) -> None:
        self._bandit.update(self._latest, reward)


class _RidgePerClass(TablePolicy):
    """A regressor for each class, with prior mean ½. The `bonus` is in standard deviations."""

    def __init__(
        self, rounds: Rounds, seed: int, kernel: Kernel, gamma: float, bonus: float
    ) -> None:
        super().__init__(rounds, seed)
        self._ridges = [ExactRidge(kernel, gamma) for _ in range(self.classes)]
        self._eta = bonus * math.sqrt(gamma)
        starts = range(0, len(rounds.labels), _SPAN)
        pools = [Pool(rounds.encoded[at : at + _SPAN], False, announced=True) for at in starts]
        self._rows = [view(pool, np.array([row])) for pool in pools for row in range(pool.size)]

    def choose(self, arms: ArmSet) -> int:
        row = self._rows[self.row]
        return self.best(np.concatenate([ridge.scores(row, self._eta) for ridge in self._ridges]))

    def learn(self, context: Floats, reward: float) -> None:
        row, played = row_and_class(context)
        self._ridges[played].add(self._rows[row]._played(0), reward - 0.5)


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


class Contest:
    """A table, with rewards that are right or wrong or, if `noisy`, clicks."""

    def __init__(self, table: str, folder: str | None, horizon: int, noisy: bool) -> None:
        self._name, self._horizon, self._noisy = table, horizon, noisy
        self._features, self._labels, self._source = load(table, folder)

    def runs(self, policy: str, seeds: int) -> list[State]:
        """A row for each seed, for a policy that a config can name."""
        player = PLAYERS[policy]
        cls = find(player.kind)
        if not find_spec(cls.module):
            advice = 'put KERNELUCB_EXTRA=benchmark before ./run, or pip install ".[benchmark]"'
            raise ValueError(f"the policy {policy} needs the package {cls.module}; {advice}")
        make = partial(cls, recipe=player.recipe) if player.recipe else cls
        names = {"table": self._name, "policy": policy}
        return [names | row for row in self.runs_of(make, cls.grid, seeds)]

    def runs_of(self, make: Callable[..., Policy], grid: Grid, seeds: int) -> list[State]:
        """Tune a policy on seeds that are never reported, and return a row for each seed."""
        settings, rows = self._tuned(make, grid), []
        words = ", ".join(f"{key} {value}" for key, value in settings.items())
        for seed in range(seeds):
            rounds, own_seed = self._draw(seed, self._horizon, tuning=False)
            mistakes, seconds = rounds.mistakes_of(make(rounds, own_seed, **settings))
            row: State = {"seed": seed, "rounds": len(rounds.labels), "mistakes": mistakes}
            row |= {"cpu_seconds": round(seconds, 3), "source": self._source, "settings": words}
            rows.append(row)
        return rows

    def _tuned(self, make: Callable[..., Policy], grid: Grid) -> State:
        """All of the grid plays one short run. The best three play three longer ones, which decide.

        One would not do: a greedy setting is often best on one seed and ruinous on the next. Clicks
        say little, so under noise all runs have the whole horizon.
        """

        def mistakes(share: float, points: list[State], seed: int) -> list[float]:
            length = self._horizon if self._noisy else round(share * self._horizon)
            length = min(self._horizon, max(length, _LEAST_TUNING))
            rounds, own_seed = self._draw(seed, length, tuning=True)
            return [rounds.mistakes_of(make(rounds, own_seed, **point))[0] for point in points]

        points = grid_points(grid)
        for share, seeds, kept in _STAGES:
            if len(points) > kept:
                points, _ = race(points, partial(mistakes, share), seeds, kept)
        return points[0]

    def _draw(self, seed: int, horizon: int, tuning: bool) -> tuple[Rounds, int]:
        """This seed's rounds, and the seed of the policy that plays them."""
        rng = stream("table", tuning, self._name, seed)
        rounds = Rounds.draw(self._features, self._labels, horizon, self._noisy, rng)
        return rounds, seed_for("player", tuning, self._name, seed)
