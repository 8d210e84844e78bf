"""The base of every kind of dataset, and the length scale that most of them take."""

import math
from abc import abstractmethod
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import numpy as np
from pydantic import Field, PrivateAttr, field_validator
from scipy import sparse

from kernelucb import _checks
from kernelucb._arms import ArmSet, as_arms, pool_of
from kernelucb._types import Matrix, State
from kernelucb.kernels._standard import squared_distances
from kernelucb.study.environments import PoolEnvironment
from kernelucb.study.game import Dataset, Environment, Episode, stream
from kernelucb.study.settings import (
    AtLeastTwo,
    Checked,
    Name,
    Text,
    blamed_on,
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

_TITLE = "Its title in figures and tables."
_TRIAL_ROUNDS = 200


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
    `make` has to be written. The dataset is played as a fixed pool of arms, unless the class
    attribute `played_as` names an `Environment`.

    Attributes
    ----------
    name, kind : str
        As in the config.
    label : str, optional
        Its title in figures and tables.
    horizon : int, optional
        Replaces the config's horizon for this dataset.
    policies : list of str, optional
        Only these of the config's policies play it.
    seeded_as : str, optional
        The name from which its random numbers follow, if not its own. A sweep's variants share one.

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
    label: Text | None = Field(None, description=_TITLE)
    horizon: AtLeastTwo | None = None
    policies: list[Name] | None = None
    seeded_as: Name | None = None

    is_log: ClassVar[bool] = False  # a log has no true mean rewards, so regret is undefined
    played_as: ClassVar[type[Environment]] = PoolEnvironment

    _size: Size | None = PrivateAttr(None)

    @field_validator("*")
    @classmethod
    def _paths_are_from_the_start(cls, value: Any) -> Any:
        return from_start(value) if isinstance(value, Path) else value

    @abstractmethod
    def make(self, rng: np.random.Generator) -> Dataset:
        """Generate or read the data, with no randomness but `rng`'s."""

    def instance(self, seed: int, tuning: bool = False) -> Dataset:
        """This seed's own data, for a kind that `draws_instances`."""
        return self._checked(
            self.make(stream("instance", tuning, self.seeded_as or self.name, seed))
        )

    def only_instance(self) -> Dataset:
        """The data of all seeds, for any other."""
        return self._checked(self.make(stream("dataset", self.seeded_as or self.name)))

    def environments(self) -> Callable[[int], Environment]:
        """From a seed to its environment, without any stored file."""
        if self.draws_instances():
            return lru_cache(maxsize=1)(lambda seed: self.environment(self.instance(seed)))
        shared = self.environment(self.only_instance())
        return lambda seed: shared

    def title(self) -> str | None:
        """Its `label`, unless the kind has a setting of that name, as a labelled table does."""
        return self.label if type(self).model_fields["label"].description == _TITLE else None

    @classmethod
    def environment(cls, dataset: Dataset) -> Environment:
        """How the data is played."""
        return cls.played_as(dataset)

    def size(self) -> Size:
        """What a run will cost, and which policies can play it.

        Unless a kind knows that from its settings, a short episode shows it, and is checked.
        """
        if self._size is None:
            with blamed_on(f"config.datasets[{self.name}]"):
                self._size = _checked_size(self.environments()(0))
        return self._size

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

    def _checked(self, dataset: Dataset) -> Dataset:
        """Refuse what a pool would silently play as something else."""
        if not isinstance(dataset, Dataset):
            raise ValueError(f"make must return a Dataset, got a {type(dataset).__name__}")
        data = dataset.data
        is_built_in = type(self).size is not DatasetKind.size
        if is_built_in or self.played_as is not PoolEnvironment or "counts" in data:
            return dataset
        shape: tuple[int, ...] = getattr(data.get("contexts"), "shape", ())
        means = np.asarray(data.get("means"), float)
        if len(shape) != 2 or means.shape != shape[:1] or not 1 <= dataset.n_arms <= shape[0]:
            raise ValueError(
                f"a pool needs an N × d array of contexts, N means, and n_arms ≤ N; got "
                f"the shapes {shape} and {means.shape}, and n_arms = {dataset.n_arms}; for "
                "any other data, name an Environment as played_as"
            )
        if data.get("noise") is None and not 0 <= means.min() <= means.max() <= 1:
            raise ValueError(
                f"its means range from {means.min():.3g} to {means.max():.3g}, but those of "
                'rewards of 0 or 1 lie in [0, 1]; scale them, or put a "noise" into its data'
            )
        return dataset


def _checked_size(environment: Environment) -> Size:
    """Play a short episode at random, twice, and refuse one whose regret would mean nothing."""
    episode, again = (environment.episode(stream("trial"), _TRIAL_ROUNDS) for _ in range(2))
    if not isinstance(episode, Episode) or not 0 < episode.rounds <= _TRIAL_ROUNDS:
        raise ValueError("episode must return an Episode, of at most `horizon` rounds")
    rng = stream("trial", "arms")
    n_arms = environment.dataset.n_arms
    errors = []
    for t in range(episode.rounds):
        with blamed_on(f"round {t}"):
            arms = as_arms(episode.arms(t), None)
            means = np.asarray(episode.means[t], float)
        if means.shape != (len(arms),) or len(arms) > n_arms:
            counts = f"{len(arms)} arms and means of shape {means.shape}, and n_arms is {n_arms}"
            raise ValueError(f"round {t} has {counts}; give a mean an arm, for up to n_arms arms")
        arm = int(rng.integers(len(arms)))
        reward = _checks.finite(episode.reward(t, arm), f"a reward in round {t}")
        if reward != again.reward(t, arm):
            raise ValueError("one seed gives different rewards; draw them beforehand, from `rng`")
        errors.append(reward - _checks.finite(means[arm], f"a mean in round {t}"))
    # So few rounds may hold no rare reward, such as a click, which leaves a bias below 0.05. With
    # heavy tails, the bias that they leave is a small share of the largest error.
    bias = float(np.mean(errors))
    standard_error = np.std(errors) / math.sqrt(len(errors))
    if abs(bias) > max(6 * standard_error, 0.05 * episode.unit[1], 0.15 * np.abs(errors).max()):
        raise ValueError(f"its rewards differ from their means by {bias:.3g} on average")
    first = episode.arms(0)
    is_fixed = isinstance(first, ArmSet) and all(
        episode.arms(t) is first for t in range(len(errors))
    )
    pool = pool_of(first).size if isinstance(environment, PoolEnvironment) or is_fixed else None
    is_dense = not sparse.issparse(environment.dataset.data.get("contexts"))
    offered = len(first) if is_fixed else n_arms
    return Size(offered, pool, arms.contexts.shape[1], has_actions=is_fixed and is_dense)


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
