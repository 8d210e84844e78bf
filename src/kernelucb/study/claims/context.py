"""A claim's file: how it is loaded, what it is given, and how its evidence is read and replayed."""

import importlib.util
import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from importlib import resources
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from kernelucb._types import State
from kernelucb.study.datasets.synthetic import Synthetic
from kernelucb.study.game import Environment, stream

T = TypeVar("T")
FIRST_ROW = 2  # rows of evidence are numbered as in a spreadsheet, where the header is the first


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
    bound: State | None = None  # for a bound from the config, its `OwnBound`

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

    def synthetic(self, *names: object, **settings: Any) -> Environment:
        """A dataset of the kind `synthetic`, drawn afresh for these names."""
        entry = Synthetic(name=self.claim, kind="synthetic", **settings)
        return entry.environment(entry.make(self.rng("dataset", *names)))


def own_bound_file() -> Path:
    """The claim that tries any bound from a config."""
    return Path(str(resources.files("kernelucb_workflow")), "claims", "own_bound.py")


def load_claim(path: Path, name: str | None = None) -> ModuleType:
    """Import a claim's file. The claim's name is the file's, unless it is given."""
    spec = importlib.util.spec_from_file_location(f"claim_{name or path.stem}", path)
    if spec is None or spec.loader is None:
        raise ValueError(f"{path} is not a Python file")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def texts_of(claim: ModuleType) -> dict[str, str]:
    """A claim's own words, each on one line. It need not have the first three."""
    title = claim.__name__.removeprefix("claim_")
    written = {"TITLE": title, "SOURCE": "poster and paper", "AMENDMENT": ""} | vars(claim)
    names = "TITLE", "SOURCE", "AMENDMENT", "STATEMENT", "DATA", "RULE", "CAPTION"
    return {name.lower(): " ".join(written[name].split()) for name in names}


_ROUNDING = 1e-6  # relative; another machine's arithmetic may differ by so much


def replay(claim: ModuleType, context: ClaimContext, evidence: pd.DataFrame, at: int) -> Any:
    """For each column that row `at` has: its `recorded` and `replayed` value, and if they `agree`.

    The claim's `measure` runs with the searches, and the listed long runs, cut down to that row.
    """
    asked = Replay(evidence, at, context.effort)
    if asked.search:  # the claim's lists are not needed, so they get the least effort
        rows = claim.measure(replace(context, effort=0.0, replay=asked))
        fresh = rows[rows["search"] == asked.search].iloc[0]
    else:
        fresh = claim.measure(replace(context, replay=asked)).iloc[at]
    recorded = evidence.iloc[at].dropna()
    table = pd.DataFrame({"recorded": recorded, "replayed": fresh.reindex(recorded.index)})
    return table.assign(agree=list(map(_agree, table["recorded"], table["replayed"])))


def _agree(recorded: Any, replayed: Any) -> bool:
    if isinstance(recorded, str) or isinstance(replayed, str):
        return str(recorded) == str(replayed)
    return math.isclose(recorded, replayed, rel_tol=_ROUNDING, abs_tol=_ROUNDING)


UNDESCRIBED = "The claim's file does not describe it."
_OF_A_SEARCH = {
    "search": "The search that tried this instance. It is empty in a row that the claim lists.",
    "stage": "In a search: “search” for a try, and “confirmation” for a fresh run of the worst "
    "instance. Otherwise, the list that the row is from.",
    "ratio": "What the statement limits, over that limit: above 1 is a violation. For a statement "
    "that is simply true or false, it is 0 or infinite.",
    "instance": "The searched instance in words.",
    "layout": "The seed of whatever is random in the instance itself.",
}
_OF_A_PROBLEM = {
    "dataset": "The instance's name.",
    "seed": "The number of the repetition.",
    "policy": "The policy that played.",
    "horizon": "T, the number of rounds.",
    "rounds": "The number of rounds.",
    "round": "The round, counted from 1.",
    "n_arms": "N, the number of arms on offer.",
    "dimension": "d, the number of a context's coordinates.",
    "gamma": "γ, the regularisation.",
    "eta": "η, the exploration rate.",
    "delta": "δ, the probability with which the statement may fail.",
    "length_scale": "The length scale of the RBF kernel.",
    "fresh": "Whether each round has new contexts.",
    "different": "The rounds in which the policy's choice differs from the other method's.",
    "control_different": "The same for a control with a wrong γ, which has to differ.",
}
_OF_A_RANDOM_INSTANCE = {
    "blocks": "The number of stretches of the horizon, each with its own contexts.",
    "kernel": "The kernel.",
    "spread": "The side of the contexts' cube in length scales or, with the linear kernel, the "
    "size of the largest coordinate over the least.",
    "roughness": "The share of arbitrary values in the means, which raises the norm.",
    "shortest": "The least factor by which a context's features are shortened.",
    "reward_scale": "The factor on the means, whose largest is otherwise 1.",
    "baseline": "Whether the means lie above ½, where the noise is largest.",
    "noisy": "Whether a reward is 0 or 1 at random, or else exactly its mean.",
    "norm_margin": "The bound B that the corrected policy is told, over the true norm.",
    "gain_margin": "The gain Γ that the policy is told, over the instance's own bound on it.",
}
_OF_A_LONG_RUN = {
    "contexts": "Whether the contexts are “fixed” or “changing”.",
    "simulation": "Whether it was played in “bursts” of equal choices, or in single “rounds”.",
    "theta_norm": "‖θ*‖, the norm of the mean reward.",
    "effective_dim": "d̃, the effective dimension of the played contexts.",
    "information_gain": "I, the information gain of the played contexts.",
    "regret": "The best arm's rewards less those that were earned, over all rounds.",
    "pseudo_regret": "The best arm's mean less the played arm's, summed over the rounds.",
    "bound": "Theorem 1's bound as printed, for this run's d̃.",
    "vacuous": "Whether “bound” is at least T, which no regret can exceed.",
    "violated": "Whether “regret” exceeds “bound”.",
    "norm_bound": "B, the bound on the norm that the corrected theorem assumes.",
    "corrected_bound": "The corrected bound. It is a promise only for the corrected policy.",
    "corrected_violated": "Whether “regret” exceeds “corrected_bound”.",
    "norm_free_bound": "The bound of the norm-free policy that is told nothing.",
    "known_gain_bound": "The bound of the norm-free policy that is told the gain.",
}
_SHARED = _OF_A_SEARCH | _OF_A_PROBLEM | _OF_A_RANDOM_INSTANCE | _OF_A_LONG_RUN


def meanings(claim: ModuleType, evidence: pd.DataFrame) -> pd.DataFrame:
    """A row for each column of the evidence."""
    known = _SHARED | getattr(claim, "MEANINGS", {})
    rows = [(column, known.get(column, UNDESCRIBED)) for column in evidence]
    return pd.DataFrame(rows, columns=["column", "meaning"])
