"""What the jobs that play runs are told."""

import json
import math
from functools import lru_cache
from pathlib import Path
from typing import Any

from kernelucb._types import State
from kernelucb.study.datasets.kind import dataset_kind
from kernelucb.study.game import BaseEnvironment, load_dataset
from kernelucb.study.settings import Checked
from kernelucb.study.simulation.runs import Experiment
from kernelucb.study.simulation.tuning import TuningPlan


class Setting(Checked):
    """One policy on one dataset."""

    dataset: str
    dataset_kind: str
    kind: str
    horizon: int
    delta: float
    parameters: State
    learns_constant: bool
    longest: int | None = None

    def experiment(self, inputs: list[Path]) -> Experiment:
        """`inputs` has the dataset's file, and the folder of its instances if it draws any."""
        kind, folders = dataset_kind(self.dataset_kind), list(filter(Path.is_dir, inputs))

        @lru_cache(maxsize=1)
        def instance(seed: int) -> BaseEnvironment:
            return kind.environment(load_dataset(folders[0] / f"{seed}.npz"))

        return Experiment(
            kind.environment(load_dataset(inputs[0])),
            instances=instance if folders else None,
            **self.model_dump(exclude={"dataset_kind"}),
        )


class Runs(Checked):
    """A batch of seeds of one experiment."""

    setting: Setting
    batch: str  # the first and the last seed, as in "0-29"

    @property
    def seeds(self) -> range:
        first, last = map(int, self.batch.split("-"))
        return range(first, last + 1)

    def count(self) -> int:
        """At most so many runs are played."""
        return len(self.seeds)


class Simulate(Runs):
    policy: str
    tuned: list[str]  # the parameters to take from the tuning job's result

    def experiment(self, inputs: list[Path]) -> Experiment:
        """`inputs` also has that result, if the policy is tuned."""
        experiment = self.setting.experiment(inputs)
        for best in (json.loads(path.read_bytes()) for path in inputs if path.suffix == ".json"):
            experiment = experiment.with_parameters({name: best[name] for name in self.tuned})
        return experiment


class Bound(Runs):
    """All seeds play `horizons`, round by round. The first `long_seeds` play the long ones too."""

    horizons: list[int]
    long_horizons: list[int]
    long_seeds: int
    in_bursts: bool  # whether the long horizons are simulated so

    def count(self) -> int:
        return 2 * len(self.seeds) * len(self.horizons)  # as printed, and corrected


class Sweep(Runs):
    grid: dict[str, list[Any]]

    def count(self) -> int:
        return len(self.seeds) * math.prod(map(len, self.grid.values()))


class Tune(Sweep):
    """`batch` has the seeds of all the instances that the tuning plays."""

    policy: str
    pinned: list[str]  # the parameters that are given, and so not searched
    halving_seeds: int
    screening_runs: int

    def count(self) -> int:
        points = math.prod(map(len, self.grid.values()))
        return TuningPlan.of(points, self.halving_seeds, self.screening_runs).runs
