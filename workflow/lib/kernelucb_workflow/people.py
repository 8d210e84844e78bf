"""Six tasks on people's feedback, in which exploring matters. docs/people.md describes them.

The click rates are those of Upworthy's headlines, and the clicks are drawn from them. The ratings
are those that people gave to Jester's jokes. Without a folder, rates and ratings are generated.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd

from kernelucb._arms import ArmSet
from kernelucb._types import Floats, State
from kernelucb.study.analysis.statistics import (
    Interval,
    geometric_mean,
    mean_interval,
    means_leaving_one_out,
)
from kernelucb.study.game import stream
from kernelucb.study.labelled_tables import JESTER, UPWORTHY, people_file
from kernelucb.study.simulation.tuning import Grid
from kernelucb_workflow.baselines import VowpalWabbit
from kernelucb_workflow.contest import (
    Rounds,
    TableBandit,
    TableKernelUCB,
    TablePolicy,
    Trials,
)

_LEAST_IMPRESSIONS = 2000
_BADLY_RANDOMISED = 201325, 201402  # the first and the last such week, as Upworthy's authors warn
_NOT_RATED = 99
_GAUGE = np.array([5, 7, 8, 13, 15, 16, 17, 18, 19, 20]) - 1  # the jokes that everybody was shown
_GENERATED = 3000  # tests, and raters


class Feedback:
    """The data of all tasks, from the files in a folder, or else generated."""

    def __init__(self, folder: str | None) -> None:
        self._folder = folder

    @cached_property
    def tests(self) -> list[Floats]:
        """For each test of headlines, the click rates of its packages."""
        if self._folder is None:
            rng = stream("people", "tests")
            return list(rng.lognormal(rng.normal(-4.4, 0.6, (_GENERATED, 1)), 0.3, (_GENERATED, 4)))
        file = people_file(UPWORTHY, self._folder)
        table = pd.read_parquet(file) if file.suffix == ".parquet" else pd.read_csv(file)
        is_sound = ~table["test_week"].between(*_BADLY_RANDOMISED)
        table = table[is_sound & (table["impressions"] >= _LEAST_IMPRESSIONS)]
        rates = table["clicks"] / table["impressions"]
        by_test = rates.groupby(table["clickability_test_id"], sort=False)
        return [own.to_numpy() for _, own in by_test]

    @cached_property
    def ratings(self) -> Floats:
        """A row for each person, and a column for each joke. A gap is NaN."""
        if self._folder is None:
            rng = stream("people", "ratings")
            tastes = rng.normal(size=(_GENERATED, 4)) @ rng.normal(
                [[2], [0], [0], [0]], 1, (4, 100)
            )
            return rng.normal(rng.normal(1, 1.5, 100) + tastes, 4).clip(-10, 10)
        file = people_file(JESTER, self._folder)
        table = pd.read_csv(file, header=None if file.suffix == ".zip" else 0)
        return np.asarray(table.iloc[:, 1:].replace(_NOT_RATED, np.nan), float)

    def headline_test(self, rng: np.random.Generator, horizon: int) -> Rounds:
        tests = [rates for rates in self.tests if len(rates) >= 4]
        rates = rng.permutation(tests[rng.integers(len(tests))])
        return _clicks(np.broadcast_to(rates, (horizon, len(rates))), rng)

    def headline_test_with_context(self, rng: np.random.Generator, horizon: int) -> Rounds:
        rounds = self.headline_test(rng, horizon)
        devices = rng.choice(["phone", "desk", "tablet"], horizon)
        rounds.rows["device"], rounds.rows["hour"] = devices, rng.integers(24, size=horizon)
        return rounds

    def front_page(self, rng: np.random.Generator, horizon: int) -> Rounds:
        on_page = 30
        every = 250
        oldest = np.arange(horizon) // every
        rates = self._stories(rng, on_page + oldest[-1])
        return _clicks(rates[oldest[:, None] + np.arange(on_page)], rng, every)

    def back_catalogue(self, rng: np.random.Generator, horizon: int) -> Rounds:
        return _clicks(np.broadcast_to(self._stories(rng, 500), (horizon, 500)), rng)

    def jokes_8(self, rng: np.random.Generator, horizon: int) -> Rounds:
        most_rated = np.argsort(np.isnan(self.ratings).sum(axis=0), kind="stable")[:40]
        jokes = rng.permutation(most_rated)
        return self._jokes(rng, horizon, jokes[:8], jokes[8:])

    def jokes_90(self, rng: np.random.Generator, horizon: int) -> Rounds:
        return self._jokes(rng, horizon, rng.permutation(np.delete(range(100), _GAUGE)), _GAUGE)

    def _stories(self, rng: np.random.Generator, count: int) -> Floats:
        """A story is the first package of a test."""
        return rng.choice([rates[0] for rates in self.tests], count, replace=False)

    def _jokes(self, rng: np.random.Generator, horizon: int, offered: Any, known: Any) -> Rounds:
        """Each round brings another of the people who rated all these jokes."""
        ratings = self.ratings[:, np.append(offered, known)]
        ratings = rng.permutation(ratings[~np.isnan(ratings).any(axis=1)])[:horizon]
        rewards, contexts = np.hsplit(ratings, [len(offered)])
        return Rounds(pd.DataFrame(contexts), rewards, rewards, unit=10.0, has_ranks=False)


def _clicks(rates: Floats, rng: np.random.Generator, every: int | None = None) -> Rounds:
    """One uniform draw a round decides every action's click, so that policies can be paired."""
    clicks = rng.random((len(rates), 1)) < rates
    return Rounds(pd.DataFrame(index=range(len(rates))), rates, clicks, every, has_ranks=False)


class Task(NamedTuple):
    """Where runs are short and differ much, each seed of the config stands for several `runs`."""

    horizon: int
    runs: int
    has_clicks: bool = True


TASKS = {
    "headline_test": Task(20_000, 10),
    "headline_test_with_context": Task(20_000, 10),
    "front_page": Task(50_000, 3),
    "back_catalogue": Task(30_000, 3),
    "jokes_8": Task(10_000, 1, has_clicks=False),
    "jokes_90": Task(7_200, 1, has_clicks=False),
}


class BetaThompson(TablePolicy):
    """Thompson sampling for clicks. It ignores the context. The prior is worth `prior` rounds."""

    def __init__(self, rounds: Rounds, seed: int, mean: float, prior: float) -> None:
        super().__init__(rounds, seed)
        self._counts = np.tile([[prior * (1 - mean)], [prior * mean]], self.classes)

    def choose(self, arms: ArmSet) -> int:
        silences, clicks = self._counts[:, self.offered(arms)]
        return int(np.argmax(self.rng.beta(clicks, silences)))

    def learn(self, context: Floats, reward: float) -> None:
        self._counts[int(reward), self.played(context)[1]] += 1


class LinUCB(TablePolicy):
    """A ridge regression for each action, with an intercept. All are scored at once."""

    is_sampled: ClassVar[bool] = False

    def __init__(self, rounds: Rounds, seed: int, gamma: float, bonus: float) -> None:
        super().__init__(rounds, seed)
        self._bonus = bonus
        self._contexts = np.column_stack([rounds.encoded, np.ones(len(rounds.encoded))])
        width = self._contexts.shape[1]
        self._weights = np.zeros((self.classes, width))
        self._inverses = np.tile(np.eye(width) / gamma, (self.classes, 1, 1))

    def choose(self, arms: ArmSet) -> int:
        context = self._contexts[self.row]
        offered = self.offered(arms)
        widths = np.sqrt(self._inverses[offered] @ context @ context)
        if self.is_sampled:
            widths *= self.rng.normal(size=len(widths))
        return self.best(self._weights[offered] @ context + self._bonus * widths)

    def learn(self, context: Floats, reward: float) -> None:
        row, played = self.played(context)
        context = self._contexts[row]
        solved = self._inverses[played] @ context
        gain = solved / (1 + solved @ context)
        self._weights[played] += gain * (reward - self._weights[played] @ context)
        self._inverses[played] -= np.outer(gain, solved)


class LinearThompson(LinUCB):
    """Each action's mean is drawn from its posterior, with the noise's deviation set to `bonus`."""

    is_sampled = True


def _wabbit_for_clicks(
    rounds: Rounds, seed: int, scale: float, offset: float, pace: float
) -> VowpalWabbit:
    """Good learning rates are in proportion to the offset, so their ratio is what is tuned."""
    return VowpalWabbit(rounds, seed, scale, pace * offset, offset)


def _doubling(least: float, count: int) -> list[float]:
    return [least * 2**power for power in range(count)]


# Each baseline with its grid: for clicks, and for ratings. None where it does not fit.
_Entry = tuple[Callable[..., TablePolicy], Grid] | None
_PLAYERS: dict[str, tuple[_Entry, _Entry]] = {
    "kernel_bandit": ((TableBandit, {}), (TableBandit, {})),
    "thompson_sampling": (
        (BetaThompson, {"mean": _doubling(0.00025, 9), "prior": _doubling(5, 11)}),
        (LinearThompson, {"gamma": _doubling(0.25, 9), "bonus": _doubling(0.02, 7)}),
    ),
    "lin_ucb": (
        (LinUCB, {"gamma": _doubling(0.25, 13), "bonus": _doubling(0.01, 8)}),
        (LinUCB, {"gamma": _doubling(0.25, 9), "bonus": _doubling(0.05, 7)}),
    ),
    "kernel_ucb": (
        None,
        (
            TableKernelUCB,
            {
                "length_scale": _doubling(0.4, 6),
                "gamma": _doubling(0.05, 8),
                "bonus": _doubling(0.075, 6),
            },
        ),
    ),
    "vowpal_wabbit": (
        (
            _wabbit_for_clicks,
            {
                "scale": [10**power for power in range(3, 9)],
                "offset": _doubling(0.02, 8),
                "pace": _doubling(0.0125, 7),
            },
        ),
        (
            VowpalWabbit,
            {
                "scale": _doubling(4, 11),
                "rate": _doubling(0.05, 10),
                "offset": [0, 0.25, 0.5, 1.0, 2.0],
            },
        ),
    ),
}
COLUMNS = ["task", "policy", "seed", "rounds", "regret", "reward", "cpu_seconds"]


def runs(task: str, policy: str, folder: str | None, share: float, seeds: int) -> pd.DataFrame:
    """A row for each run of this `share` of the task's horizon, after any tuning."""
    horizon, runs_a_seed, has_clicks = TASKS[task]
    entry = _PLAYERS[policy][not has_clicks]
    rows = []
    if entry:
        horizon = round(share * horizon)
        runs_a_trial = max(1, runs_a_seed // 2)
        trials = Trials(task, getattr(Feedback(folder), task), horizon, horizon, runs_a_trial)
        rows = trials.runs_of(*entry, runs_a_seed * seeds)
    table = pd.DataFrame(rows, columns=[*COLUMNS, "settings"])
    return table.assign(task=task, policy=policy)


RIVALS = ["thompson_sampling", "vowpal_wabbit"]


def summary(table: pd.DataFrame) -> pd.DataFrame:
    """A row for each task and policy. `difference` is the regret less the first policy's, by seed.

    The last row's `ratio` is the first policy's regret over that of the better of its two rivals,
    as a geometric mean over the tasks with clicks.
    """
    first = table["policy"].iloc[0]
    rows: list[State] = []
    against_rivals = []
    for task, of_task in table.groupby("task", sort=False):
        regrets = of_task.pivot(index="seed", columns="policy", values="regret")
        means = means_leaving_one_out(regrets)
        for policy, own in of_task.groupby("policy", sort=False):
            rows.append(
                {"task": task, "policy": policy, "seeds": len(own)}
                | mean_interval(own["regret"]).columns("regret")
                | mean_interval(regrets[policy] - regrets[first]).columns("difference")
                | mean_interval(own["reward"] / own["rounds"]).columns("reward")
                | {"cpu_seconds": own["cpu_seconds"].mean(), "settings": own["settings"].iloc[0]}
            )
        rivals = regrets.filter(RIVALS).mean()
        if TASKS[str(task)].has_clicks and len(rivals):
            against_rivals.append(
                geometric_mean(means[[first]].div(means[rivals.idxmin()], axis=0))
            )
    if against_rivals:
        mean, low, _ = np.log(against_rivals).T
        half = np.linalg.norm(mean - low) / len(mean)  # the tasks are independent
        ratio = np.exp(mean.mean() + np.array([0, -half, half]))
        rows.append({"task": "(clicks)", "policy": first} | Interval(*ratio).columns("ratio"))
    return pd.DataFrame(rows)
