"""Pick a policy's parameters from a grid, with a number of runs that is the same for all."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import count, islice, product
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from kernelucb._types import Floats, State
from kernelucb.kernels import Matern
from kernelucb.study.game import play
from kernelucb.study.simulation.runs import Experiment

_SHAPE = Matern(length_scale=0.3, nu=1.5)  # each parameter's range has length 1
_NOISE, _INSTANCE, _BOWL = 0.3, 0.15, 0.25  # variances, and the prior mean's rise at an edge


class Surrogate:
    """A Gaussian process for the loss over a grid, so that a few dozen runs can search it.

    Points go by their place in the product of the grid's values.

    It models ln(loss + mean loss), standardised. The plain logarithm would find the least typical
    loss and not the least mean, and so favour a greedy setting that is ruinous now and then. The
    runs of one wave share an instance, and so an offset. The prior mean rises slightly towards the
    edges: a parameter that makes no difference then stays in the middle of its range, while one
    that matters still goes where the runs lead.
    """

    def __init__(self, grid: Mapping[str, Sequence[Any]]) -> None:
        self._places = np.array(list(product(*map(_coordinates, grid.values()))))
        self._prior = _BOWL * (np.where(abs(self._places) <= 0.5, 2 * self._places, 0) ** 4).sum(1)
        self._tried: list[int] = []
        self._waves: list[int] = []
        self._losses: list[float] = []

    def tell(self, points: list[int], losses: list[float]) -> None:
        self._waves += [len(self._tried)] * len(points)
        self._tried += points
        self._losses += losses

    def promising(self, size: int) -> list[int]:
        """The points with the least mean less one s.d., each as if the earlier ones were known."""
        mean = self._mean()
        wave: list[int] = []
        for _ in range(size):
            known = self._tried + wave
            cross = self._covariance(known)
            solved = np.linalg.solve(cross[:, known] + _NOISE * np.eye(len(known)), cross)
            scores = mean - np.sqrt(2 - (cross * solved).sum(axis=0))
            scores[wave] = np.inf
            wave.append(int(scores.round(9).argmin()))
        return wave

    def best(self, size: int) -> list[int]:
        """The points with the least mean."""
        return list(self._mean().round(9).argsort(kind="stable")[:size].tolist())

    def _mean(self) -> Floats:
        losses = np.array(self._losses)
        if not losses.size or np.ptp(losses) == 0:
            return np.asarray(self._prior)
        excess = losses - min(losses.min(), 0.0)  # on a log, the loss is minus a reward
        logarithms = np.log(excess + excess.mean())
        values = (logarithms - logarithms.mean()) / logarithms.std() - self._prior[self._tried]
        cross = self._covariance(self._tried)
        noise = _NOISE * np.eye(len(values)) + _INSTANCE * np.equal.outer(self._waves, self._waves)
        weights = np.linalg.solve(cross[:, self._tried] + noise, values)
        return np.asarray(self._prior + weights @ cross)

    def _covariance(self, points: list[int]) -> Floats:
        """Between these points and all: a constant and a Matérn part, for narrow valleys."""
        return 1 + _SHAPE._matrix(self._places[points], self._places)


def _coordinates(values: Sequence[Any]) -> list[float]:
    """Numbers are spread evenly over [−½, ½], in order. Other values lie far from all the rest."""
    numbers = sorted(value for value in values if isinstance(value, int | float))
    spread = dict(zip(numbers, np.linspace(-0.5, 0.5, len(numbers)).tolist(), strict=True))
    return [spread[v] if v in numbers else 2.0 + at for at, v in enumerate(values)]


Grid: TypeAlias = Mapping[str, Sequence[Any]]

_WAVE, _FINALISTS = 2, 4  # the points that are screened on one instance, and that go on from there
# A grid cannot be widened past these values, so they are no edge.
_LEAST_POSSIBLE = {
    "eta": 0,
    "eta_over_root_gamma": 0,
    "bonus": 0,
    "decay": 0,
    "offset": 0,
    "least_leaf": 1,
}


class TuningPlan(NamedTuple):
    """For each instance in turn, how many points are played on it."""

    screening: list[int]
    halving: list[int]  # each of these is played on `seeds` instances
    seeds: int

    @classmethod
    def of(cls, grid: Grid, seeds: int, screening_runs: int) -> "TuningPlan":
        """A grid is halved whole if that costs no more than screening it would."""
        points = math.prod(map(len, grid.values()))
        screened = 2 * seeds * (points - _FINALISTS) > screening_runs > 0
        sizes = [_FINALISTS if screened else points]
        while sizes[-1] > 1:
            sizes.append((sizes[-1] + 1) // 2)
        waves = math.ceil(screening_runs / _WAVE) if screened else 0
        return cls([_WAVE] * waves, sizes[:-1], seeds)

    @property
    def runs(self) -> int:
        return sum(self.screening) + self.seeds * sum(self.halving)

    @property
    def instances(self) -> int:
        return len(self.screening) + self.seeds * len(self.halving)


def tune(experiment: Experiment, grid: Grid, seeds: int, screening_runs: int = 0) -> State:
    """The best point of the grid for an experiment, with the runs that the search took."""
    experiment = replace(experiment, tuning=True)
    schedule = TuningPlan.of(grid, seeds, screening_runs)
    best = best_point(grid, partial(losses, experiment), schedule)
    eta = {"eta": experiment.with_parameters(best).eta()} if "eta_over_root_gamma" in best else {}
    return best | eta | {"runs": schedule.runs, "on_grid_edge": is_on_an_edge(best, grid)}


def best_point(
    grid: Grid, losses_on: Callable[[list[State], int], list[float]], schedule: TuningPlan
) -> State:
    """Screen a large grid for a few finalists. Then keep the better half, on new seeds, until one.

    `losses_on` plays some points on one seed. A greedy setting is often best on a few instances
    and ruinous on the next, which is why the front runners are played again.
    """
    points = grid_points(grid)
    seeds = count()
    if schedule.screening:
        surrogate = Surrogate(grid)
        for size in schedule.screening:
            wave = surrogate.promising(size)
            surrogate.tell(wave, losses_on([points[at] for at in wave], next(seeds)))
        points = [points[at] for at in surrogate.best(schedule.halving[0])]
    totals = np.zeros(len(points))
    for size in schedule.halving:
        for seed in islice(seeds, schedule.seeds):
            totals += losses_on(points, seed)
        kept = np.argsort(totals, kind="stable")[: (size + 1) // 2]
        points = [points[at] for at in kept]
        totals = totals[kept]
    return points[0]


def grid_points(grid: Grid) -> list[State]:
    """Every combination of the parameters' values."""
    return [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]


def losses(experiment: Experiment, points: Iterable[State], seed: int) -> list[float]:
    """Each point's loss on one seed: its pseudo-regret or, on a log, minus its mean reward."""
    episode = experiment.episode(seed)
    found = []
    for point in points:
        trace = play(experiment.with_parameters(point).policy(seed), episode)
        if episode.means is None and episode.regrets is None:
            found.append(-float(trace.reward.mean()) if len(trace.reward) else -episode.unit[0])
        else:
            found.append(float(trace.pseudo_regret.sum()))
    return found


def is_on_an_edge(point: State, grid: Grid) -> bool:
    """Whether some searched number has its least or its largest value."""
    for name, values in grid.items():
        numbers = sorted(value for value in values if type(value) in (int, float))
        is_least_possible = point[name] == _LEAST_POSSIBLE.get(name)
        if len(values) > 1 and point[name] in numbers[:1] + numbers[-1:] and not is_least_possible:
            return True
    return False
