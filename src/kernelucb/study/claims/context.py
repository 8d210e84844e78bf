"""Load a claim's file, and give it its context."""

import importlib.util
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple, TypeVar

import numpy as np

from kernelucb._types import State
from kernelucb.study.datasets.synthetic import Synthetic
from kernelucb.study.environments.base import BaseEnvironment
from kernelucb.study.streams import stream

T = TypeVar("T")


class Replay(NamedTuple):
    """One row of the recorded evidence that is to be computed again, and that run's effort."""

    evidence: Any
    at: int
    effort: float

    @property
    def search(self) -> str | None:
        """The search that the row is from, if any."""
        name = self.evidence.iloc[self.at].get("search")
        return name if isinstance(name, str) else None

    def is_of(self, **values: object) -> bool:
        """Whether the row has these values."""
        row = self.evidence.iloc[self.at]
        return all(row.get(column) == value for column, value in values.items())


@dataclass(frozen=True)
class ClaimContext:
    """What a claim's `measure` may use: random streams, the effort, and the study's totals."""

    claim: str
    effort: float = 1.0
    datasets: list[State] = field(default_factory=list)  # name, kind and pool, for USES_KINDS
    totals: Any = None  # the study's totals by seed on those datasets
    replay: Replay | None = None  # if given, work on any other row may be skipped

    def count(self, full: int, least: int = 2) -> int:
        """How many of something this run can afford: `full` in the default run."""
        return max(least, math.ceil(full * self.effort))

    def thinned(self, points: Sequence[T]) -> list[T]:
        """As many of a sweep's points as this run can afford: three or more, spread evenly."""
        count = min(len(points), self.count(len(points), least=3))
        return [points[at] for at in np.linspace(0, len(points) - 1, count).round().astype(int)]

    def rng(self, *names: object) -> np.random.Generator:
        """A stream of its own for this claim and these names."""
        return stream("claim", self.claim, *names)

    def shared_rng(self, *names: object) -> np.random.Generator:
        """Like `rng`, but the same in every claim, for instances that several of them face."""
        return stream("all claims", *names)

    def synthetic(self, *names: object, **settings: Any) -> BaseEnvironment:
        """A dataset of the kind `synthetic`, drawn afresh for these names."""
        entry = Synthetic(name=self.claim, kind="synthetic", **settings)
        return entry.environment(entry.make(self.rng("dataset", *names)))


def load_claim(path: Path) -> ModuleType:
    """Import one file of scripts/claims."""
    spec = importlib.util.spec_from_file_location(f"claim_{path.stem}", path)
    if spec is None or spec.loader is None:
        raise ValueError(f"{path} is not a Python file")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def texts_of(claim: ModuleType) -> dict[str, str]:
    """A claim's own words, each on one line. It need not have the first three."""
    optional = {"TITLE": claim.__name__.removeprefix("claim_"), "SOURCE": "poster and paper"}
    written = optional | {"AMENDMENT": ""} | vars(claim)
    names = "TITLE", "SOURCE", "AMENDMENT", "STATEMENT", "DATA", "RULE", "CAPTION"
    return {name.lower(): " ".join(written[name].split()) for name in names}
