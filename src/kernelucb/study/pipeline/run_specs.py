"""What the jobs that play runs are told."""

import inspect
import json
import math
from collections.abc import Callable
from functools import lru_cache
from numbers import Real
from pathlib import Path
from typing import Any

from pydantic import Field

from kernelucb._types import State
from kernelucb.study.datasets.kind import dataset_kind
from kernelucb.study.game import Environment, load_dataset
from kernelucb.study.settings import Checked, blamed_on, find, require_known
from kernelucb.study.simulation.runs import Experiment
from kernelucb.study.simulation.tuning import TuningPlan


class Setting(Checked):
    """One policy on one dataset."""

    dataset: str
    dataset_kind: str
    kind: str
    horizon: int
    delta: float
    parameters: State = Field(default={})
    learns_constant: bool = True
    longest: int | None = None
    seeded_as: str | None = None

    def experiment(self, inputs: list[Path]) -> Experiment:
        """`inputs` has the dataset's file, and the folder of its instances if it draws any."""
        kind = dataset_kind(self.dataset_kind)
        folders = list(filter(Path.is_dir, inputs))

        @lru_cache(maxsize=1)
        def instance(seed: int) -> Environment:
            return kind.environment(load_dataset(folders[0] / f"{seed}.npz"))

        if folders:
            return self.on(instance)
        shared = kind.environment(load_dataset(inputs[0]))
        return self.on(lambda seed: shared)

    def on(self, environments: Callable[[int], Environment]) -> Experiment:
        return Experiment(environments, **self.model_dump(exclude={"dataset_kind"}))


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
        return TuningPlan.of(self.grid, self.halving_seeds, self.screening_runs).runs


class OwnBound(Checked):
    """A researcher's bound on one policy's regret, and where it is tried."""

    function: str
    policy: str
    kind: str
    parameters: State
    gamma: float  # the policy's own, or else 1
    eta: float | None  # the policy's own, if it has one
    searches_gamma: bool
    needs_fixed_arms: bool
    datasets: list[State]
    titles: dict[str, str]
    horizons: list[int]
    seeds: int
    delta: float

    def experiment(self, dataset: str, environments: Callable[[int], Environment]) -> Experiment:
        """The policy gets the dataset's own kernel, as in Theorem 1."""
        horizon = max(self.horizons)
        return Experiment(environments, dataset, self.kind, horizon, self.delta, self.parameters)

    def value(self, known: State) -> float:
        """The bound, from the values that it names. It is infinite where it says nothing."""
        function = find(self.function)
        parameters = inspect.signature(function).parameters
        required = [
            name
            for name, each in parameters.items()
            if each.default is each.empty and each.kind is not each.VAR_KEYWORD
        ]
        require_known(required, known, "its argument {} has no default, and is unknown")
        if "eta" in required and known["eta"] is None:
            raise ValueError(f"it takes eta, but the policy {self.policy} has no number as its η")
        arguments = {name: known[name] for name in parameters if name in known}
        if arguments.get("theta_norm", 0) is None:
            return math.inf
        with blamed_on(f"the bound {self.function}"):
            bound = function(**{name: each for name, each in arguments.items() if each is not None})
            if not (isinstance(bound, Real) and float(bound) >= 0):
                advice = "return a number ≥ 0, or math.inf where the bound says nothing"
                raise ValueError(f"it returns {bound!r} for {arguments}; {advice}")
        return float(bound)
