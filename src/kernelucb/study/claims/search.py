"""A search for the instance that comes closest to breaking a statement "for all instances".

A claim lists the variables that its statement quantifies over, and gives a `check` that returns,
for one instance, the `ratio` of what the statement limits to that limit. A ratio above 1 is a
violation. The search knows nothing else about the statement.

It is a random search that starts from ordinary values. It remembers the best instance in each fifth
of each variable's range, and makes new instances by changing a few variables of one of these. So a
low hill among the ordinary instances cannot keep it from the extremes.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

import numpy as np

from kernelucb._types import Floats, State
from kernelucb.study.claims.context import ClaimContext
from kernelucb.study.settings import require_known

ALWAYS, WITH_HIGH_PROBABILITY = "always", "with high probability"
_ORDINARY_SHARE = 0.03  # of the tries, with which the search starts
_PARTS = 5  # of each variable's range
_FINALISTS = 3
_STEP = 0.15  # the median size of a change, as a share of the variable's range
_CONFIRMATIONS = 80  # 72 runs without a violation put the exact 95% interval below δ = 0.05


@dataclass(frozen=True)
class Between:
    """Positive numbers on a logarithmic scale. The search starts in the `ordinary` part."""

    low: float
    high: float
    ordinary: tuple[float, float]
    whole: bool = False

    def start(self, rng: np.random.Generator) -> float:
        ends = np.log(np.array(self.ordinary) / self.low) / math.log(self.high / self.low)
        return float(rng.uniform(*ends))

    def value(self, position: float) -> float:
        """Three digits are kept, so that a report can give the instance exactly."""
        value = float(f"{self.low * (self.high / self.low) ** position:.3g}")
        return round(value) if self.whole else value


@dataclass(frozen=True)
class OneOf:
    """A few options, all of them ordinary."""

    options: Sequence[Any]

    def start(self, rng: np.random.Generator) -> float:
        return rng.random()

    def value(self, position: float) -> Any:
        return self.options[min(int(position * len(self.options)), len(self.options) - 1)]


LAYOUTS = OneOf(range(100_000))  # a seed for whatever is random in the instance itself

Variables: TypeAlias = Mapping[str, Between | OneOf]
# From the variables' values and the run's random numbers to a row with `ratio` and `instance`,
# which describes the instance in words. A statement that may fail by chance also gives `delta`.
Check: TypeAlias = Callable[[State, np.random.Generator], State]


@dataclass(frozen=True, order=True)
class _Candidate:
    """Among equal ratios the later step ranks higher, so that the search can cross a plateau."""

    ratio: float
    step: int
    position: Floats = field(compare=False)  # each variable's place in its range, from 0 to 1
    point: State = field(compare=False)


def search(
    context: ClaimContext,
    name: str,
    variables: Variables,
    check: Check,
    tries: int,
    *,
    holds: str,
    confirmations: int = _CONFIRMATIONS,
) -> list[State]:
    """Maximise the ratio over about `tries` instances, and return a row for each.

    The statement `holds` either `ALWAYS`, so that one violation refutes it, or only
    `WITH_HIGH_PROBABILITY`. Then the check must also return `delta`, and the best ratio may be
    luck. So the three best instances are run a few more times, and the best of those is judged on
    fresh random numbers alone, in the rows whose `stage` is "confirmation".
    """
    require_known([holds], [ALWAYS, WITH_HIGH_PROBABILITY], "holds cannot be {}")
    if context.replay:
        return _replayed(context, name, variables, check, tries)
    trial = _Trial(context, name, check)
    rows: list[State] = []

    def ratio_at(step: int, point: State) -> float:
        rows.append(trial.run(point, "search", step))
        if holds == WITH_HIGH_PROBABILITY and "delta" not in rows[-1]:
            raise ValueError(f"the check of “{name}” must return `delta`, the chance of a failure")
        return float(rows[-1]["ratio"])

    leaders = _climb(context.rng(name), variables, context.count(tries, least=6), ratio_at)
    if holds == ALWAYS:
        return rows
    best = trial.best_of(leaders)
    return rows + [trial.confirm(best, seed) for seed in range(context.count(confirmations, 3))]


@dataclass(frozen=True)
class _Trial:
    """The runs of one search. Each has random numbers of its own, so it can be done alone."""

    context: ClaimContext
    name: str
    check: Check

    def run(self, point: State, stage: str, *names: object) -> State:
        row = self.check(point, self.context.rng(self.name, stage, *names))
        if math.isnan(row["ratio"]):  # it would pass for a ratio that breaks nothing
            raise ValueError(f"the search “{self.name}” got a ratio that is no number, at {point}")
        return point | row | {"search": self.name, "stage": stage}

    def best_of(self, leaders: list[_Candidate]) -> State:
        repeats = range(self.context.count(3, least=1))
        return max(
            (entry.point for entry in sorted(set(leaders))[-_FINALISTS:]),
            key=lambda point: sum(self.run(point, "selection", i)["ratio"] for i in repeats),
        )

    def confirm(self, point: State, seed: int) -> State:
        names = {"dataset": f"search: {self.name}", "seed": seed}
        return self.run(point, "confirmation", seed) | names


def _climb(
    rng: np.random.Generator,
    variables: Variables,
    tries: int,
    ratio_at: Callable[[int, State], float],
) -> list[_Candidate]:
    """Try so many points, and return the best in each part of each variable's range."""
    leaders: dict[tuple[int, int], _Candidate] = {}
    for step in range(tries):
        if step <= _ORDINARY_SHARE * tries:
            position = np.array([variable.start(rng) for variable in variables.values()])
        else:
            position = _next_position([*leaders.values()], step / tries, rng)
        point = {key: variables[key].value(at) for key, at in zip(variables, position, strict=True)}
        # Rounding keeps another machine's last digits from changing the path of the search.
        found = _Candidate(float(f"{ratio_at(step, point):.4g}"), step, position, point)
        for part in enumerate(np.minimum(position * _PARTS, _PARTS - 1).astype(int)):
            leaders[part] = max(leaders.get(part, found), found)
    return list(leaders.values())


def _replayed(
    context: ClaimContext, name: str, variables: Variables, check: Check, tries: int
) -> list[State]:
    """The one row that is asked for. The recorded ratios lead the search back to its instance.

    Any other search returns empty rows, which keep the places of those that follow.
    """
    asked = context.replay
    assert asked
    recorded = asked.evidence[asked.evidence["search"] == name]
    if asked.search != name:
        return [{} for _ in range(len(recorded))]
    context = replace(context, effort=asked.effort)
    points: list[State] = []
    ratios = recorded.loc[recorded["stage"] == "search", "ratio"].tolist()
    if len(ratios) != context.count(tries, least=6):
        raise ValueError(f"the search “{name}” has changed since its evidence was measured")

    def ratio_at(step: int, point: State) -> float:
        points.append(point)
        return float(ratios[step])

    leaders = _climb(context.rng(name), variables, len(ratios), ratio_at)
    trial = _Trial(context, name, check)
    step = recorded.index.get_loc(asked.at)
    if step < len(ratios):
        return [trial.run(points[step], "search", step)]
    return [trial.confirm(trial.best_of(leaders), step - len(ratios))]


def _next_position(leaders: list[_Candidate], progress: float, rng: np.random.Generator) -> Floats:
    """Early on, mostly jump or change any leader. Later, mostly change the best one."""
    parent = max(leaders) if rng.random() < progress**2 else leaders[rng.integers(len(leaders))]
    size = len(parent.position)
    if rng.random() < (1 - progress) / 2:
        return np.where(rng.random(size) < 0.7, rng.random(size), parent.position)
    chosen = rng.random(size) < 2 / size
    chosen[rng.integers(size)] = True
    # Cauchy steps are mostly small and sometimes huge. Clipping makes the ends of a range likely.
    return np.clip(parent.position + chosen * _STEP * rng.standard_cauchy(size), 0, 1)
