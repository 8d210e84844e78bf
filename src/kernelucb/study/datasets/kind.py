"""The base of every kind of dataset, and the length scale that most of them take."""

from abc import abstractmethod
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import numpy as np
from pydantic import field_validator

from kernelucb._types import Matrix, State
from kernelucb.kernels._standard import squared_distances
from kernelucb.study.environments import PoolEnvironment
from kernelucb.study.game import BaseEnvironment, Dataset, stream
from kernelucb.study.settings import (
    AtLeastTwo,
    Checked,
    Name,
    Text,
    find,
    from_start,
    module_of,
    require_built_in,
)

# Each is imported only when it is used, so that a job's hash covers no other.
BUILT_IN = {
    "synthetic": "synthetic:Synthetic",
    "digits": "digits:Digits",
    "generated_feeds": "feeds:GeneratedFeeds",
    "real_feeds": "feeds:RealFeeds",
    "labelled_table": "user_tables:LabelledTable",
    "item_table": "user_tables:ItemTable",
    "log_table": "log_table:LogTable",
}


class Size(NamedTuple):
    """What a dataset's settings alone tell of a job's cost, and of which policies can play it."""

    offered: int = 20
    pool: int | None = None  # the number of distinct contexts, if it is bounded
    features: int = 10
    primal: bool = False  # the kernel is linear, so no factor outgrows the features
    has_actions: bool = False  # the arms are a fixed, dense pool, or the classes of dense rows


class DatasetKind(Checked):
    """One entry of a config's `datasets`. A subclass's fields are its settings.

    It is a pydantic model, so the settings are converted and checked by their annotations. Only
    `make` has to be written. The dataset is then played as a fixed pool of arms.

    Attributes
    ----------
    name, kind : str
        As in the config.
    horizon : int, optional
        Replaces the config's horizon for this dataset.
    policies : list of str, optional
        Only these of the config's policies play it.

    Examples
    --------
    >>> class Slope(DatasetKind):
    ...     arms: int = 10
    ...
    ...     def make(self, rng):
    ...         x = rng.random(self.arms)
    ...         data = {"contexts": x[:, None], "means": x}
    ...         return Dataset({"kind": "linear"}, self.arms, data, "A slope")
    >>> Slope(name="slope", kind="mine:Slope", arms="3").make(np.random.default_rng(0)).n_arms
    3
    """

    name: Name
    kind: Text
    horizon: AtLeastTwo | None = None
    policies: list[Name] | None = None

    is_log: ClassVar[bool] = False  # a log has no true mean rewards, so regret is undefined
    played_as: ClassVar[type[BaseEnvironment]] = PoolEnvironment

    @field_validator("*")
    @classmethod
    def _paths_are_from_the_start(cls, value: Any) -> Any:
        return from_start(value) if isinstance(value, Path) else value

    @abstractmethod
    def make(self, rng: np.random.Generator) -> Dataset:
        """Generate or read the data, with no randomness but `rng`'s."""

    def instance(self, seed: int, tuning: bool = False) -> Dataset:
        """This seed's own data, for a kind that `draws_instances`."""
        return self.make(stream("instance", tuning, self.name, seed))

    def only_instance(self) -> Dataset:
        """The data of all seeds, for any other."""
        return self.make(stream("dataset", self.name))

    @classmethod
    def environment(cls, dataset: Dataset) -> BaseEnvironment:
        """How the data is played."""
        return cls.played_as(dataset)

    def size(self) -> Size:
        """What a run will cost, and which policies can play it."""
        return Size()

    def inputs(self) -> list[Path]:
        """The files that `make` reads. Changing one reruns the dataset's jobs."""
        return []

    def draws_instances(self) -> bool:
        """Whether each seed calls `make` for itself. It does unless the data come from files."""
        return not self.inputs()

    def modules(self) -> list[str]:
        """The modules that the config names for it. Editing one reruns the dataset's jobs."""
        return [module_of(_in_full(self.kind))]

    def is_played(self) -> bool:
        """Whether policies play runs on it. Only a log can do without them."""
        return True

    def has_bound(self) -> bool:
        """Whether Theorem 1's assumptions hold. `make` must then give `theta_norm`."""
        return False


def dataset_kind(kind: str) -> type[DatasetKind]:
    """The class that a config's `kind` names."""
    found = find(_in_full(kind))
    if not (isinstance(found, type) and issubclass(found, DatasetKind)):
        raise ValueError(f"kind {kind!r} must be a subclass of {__package__}.DatasetKind")
    return found


def _in_full(kind: str) -> str:
    """The kind as `module:Name`."""
    if ":" in kind:
        return kind
    require_built_in(kind, BUILT_IN)
    return f"{__package__}.{BUILT_IN[kind]}"


def median_rbf(contexts: Matrix, rng: np.random.Generator) -> State:
    """The spec of the RBF kernel that is e⁻¹ at the median distance between distinct contexts."""
    sample = contexts[rng.permutation(contexts.shape[0])[:500]]
    squared = squared_distances(sample, sample)
    median = np.median(squared[squared > 0]) if squared.any() else 2.0
    return {"kind": "rbf", "length_scale": float(np.sqrt(median / 2))}
