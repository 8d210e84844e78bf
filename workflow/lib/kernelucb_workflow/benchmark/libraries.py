"""KernelUCB beside the libraries that a user might pick instead, on the handwritten digits.

The game, the encoding and the tuning are those of the labelled tables.
"""

from importlib.util import find_spec
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from kernelucb._arms import ArmSet
from kernelucb._types import Floats, State
from kernelucb.study.analysis.statistics import mean_interval
from kernelucb.study.simulation.tuning import Grid
from kernelucb_workflow.baselines import VowpalWabbit
from kernelucb_workflow.contest import Rounds, TableKernelUCB, TablePolicy, table_trials

_IMAGES, _SEEDS = 1797, 10


class GaussianProcesses(TablePolicy):
    """`TableKernelUCB`'s model: a GP for each class, refitted when that class is guessed."""

    module, grid = "sklearn", TableKernelUCB.grid

    def __init__(
        self, rounds: Rounds, seed: int, length_scale: float, gamma: float, bonus: float
    ) -> None:
        from sklearn.gaussian_process import GaussianProcessRegressor, kernels

        super().__init__(rounds, seed)
        settings = {"kernel": kernels.RBF(length_scale) + 0.3, "alpha": gamma, "optimizer": None}
        self._models = [GaussianProcessRegressor(**settings) for _ in range(self.classes)]
        self._seen: list[list[tuple[Floats, float]]] = [[] for _ in range(self.classes)]
        self._bonus = bonus
        self._images = rounds.encoded

    def choose(self, arms: ArmSet) -> int:
        image = self._images[[self.row]]
        moments = (model.predict(image, return_std=True) for model in self._models)
        return self.best(np.array([np.sum(mean + self._bonus * sd) for mean, sd in moments]))

    def learn(self, context: Floats, reward: float) -> None:
        row, played = self.played(context)
        self._seen[played].append((self._images[row], reward - 0.5))
        self._models[played].fit(*map(np.array, zip(*self._seen[played], strict=True)))


class MABWiser(TablePolicy):
    """Its LinUCB, with an intercept."""

    module = "mabwiser"
    grid: ClassVar[Grid] = {
        "alpha": [0.03, 0.06, 0.125, 0.25, 0.5, 1.0, 2.0, 4.0],
        "l2_lambda": [0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0],
    }

    def __init__(self, rounds: Rounds, seed: int, **settings: float) -> None:
        from mabwiser.mab import MAB, LearningPolicy

        super().__init__(rounds, seed)
        self._images = np.column_stack([rounds.encoded, np.ones(len(rounds.rows))])
        self._bandit = MAB(list(range(self.classes)), LearningPolicy.LinUCB(**settings), seed=seed)
        # It must be fitted before it predicts. A row of zeros changes no estimate.
        self._bandit.fit([0], [0.0], 0 * self._images[:1])

    def choose(self, arms: ArmSet) -> int:
        return int(self._bandit.predict(self._images[[self.row]]))

    def learn(self, context: Floats, reward: float) -> None:
        row, played = self.played(context)
        self._bandit.partial_fit([played], [reward], self._images[[row]])


LIBRARIES: dict[str, type[TablePolicy]] = {
    "kernelucb": TableKernelUCB,
    "scikit-learn": GaussianProcesses,
    "MABWiser": MABWiser,
    "Vowpal Wabbit": VowpalWabbit,
}


def benchmark_libraries(scale: float) -> list[State]:
    """A row for each library that is installed. Differences from ours are paired by seed."""
    trials, _ = table_trials("digits", None, max(20, round(scale * _IMAGES)), noisy=False)
    installed = {name: player for name, player in LIBRARIES.items() if find_spec(player.module)}
    runs = {
        name: pd.DataFrame(trials.runs_of(each, each.grid, _SEEDS))
        for name, each in installed.items()
    }
    ours = runs["kernelucb"]
    table = []
    for name, own in runs.items():
        row = {"library": name, "rounds": own["rounds"][0], "seconds": own["cpu_seconds"].mean()}
        row["relative"] = row["seconds"] / ours["cpu_seconds"].mean()
        row |= _with_ends("mistakes", own["regret"])
        row |= _with_ends("more_mistakes", own["regret"] - ours["regret"])
        table.append(row | {"settings": own["settings"][0]})
    return table


def _with_ends(name: str, values: Any) -> State:
    """The mean and its interval. This table's column for the mean has no suffix."""
    return dict(zip((name, f"{name}_low", f"{name}_high"), mean_interval(values), strict=True))
