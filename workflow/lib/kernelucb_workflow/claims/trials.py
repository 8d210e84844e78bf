"""What a bound on regret faces: listed instances, a search over bandits, and controls."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from kernelucb._types import State
from kernelucb.study.analysis.wording import number
from kernelucb.study.claims.context import ClaimContext
from kernelucb.study.claims.search import (
    LAYOUTS,
    WITH_HIGH_PROBABILITY,
    Between,
    OneOf,
    Variables,
    search,
)
from kernelucb.study.claims.verdicts import (
    Part,
    holds,
    rows_with,
    searched,
    searched_controls,
    violation_table,
    within_bound,
)
from kernelucb.study.simulation.instances import KERNELS, Instance, counterexamples, random_instance
from kernelucb.study.simulation.long_runs import BROKEN, UNIFORM, LongRun, long_run
from kernelucb_workflow.claims.limits import safe_bias

# ‖θ*‖ follows from these. It is about 1 for ordinary values, and can be below 10⁻⁶ or above 10⁶.
BANDITS: Variables = {
    "horizon": Between(10, 1e15, ordinary=(1e3, 1e6), whole=True),
    "gamma": Between(1e-6, 1e8, ordinary=(0.5, 2)),
    "delta": Between(0.05, 0.5, ordinary=(0.05, 0.1)),
    "n_arms": Between(2, 16, ordinary=(2, 8), whole=True),
    "blocks": Between(1, 4, ordinary=(1, 2), whole=True),  # with one, the contexts are fixed
    "kernel": OneOf(KERNELS),
    "dimension": Between(1, 6, ordinary=(2, 4), whole=True),
    "spread": Between(1e-3, 10, ordinary=(1, 3)),
    "roughness": Between(1e-5, 1, ordinary=(1e-5, 1e-4)),
    "shortest": Between(1e-5, 1, ordinary=(0.9, 1)),
    "reward_scale": Between(1e-7, 1, ordinary=(0.3, 0.9)),
    "baseline": OneOf((False, True)),  # whether the means lie above ½, where noise is largest
    "noisy": OneOf((True, False)),
    "layout": LAYOUTS,
}
LONG_BANDITS = {**BANDITS, "horizon": Between(1e12, 1e15, ordinary=(1e12, 1e13), whole=True)}


def instance_at(point: State) -> Instance:
    """The instance that these values of `BANDITS` describe."""
    keys = ("kernel", "n_arms", "blocks", "dimension", "spread", "roughness", "shortest")
    shape = {key: point[key] for key in keys}
    instance = random_instance(np.random.default_rng(point["layout"]), **shape)
    if point["baseline"]:
        instance = instance.with_small_gaps(point["reward_scale"])
    else:
        instance = instance.with_norm(point["reward_scale"] * instance.norm)
    return replace(instance, noisy=point["noisy"])


@dataclass(frozen=True)
class BanditCheck:
    """A check for the search: play `policy`, and take the `ratio` of the run.

    `gamma` gives γ from the variables and ‖θ*‖, for a statement that ties it to the norm.
    An instance whose norm is below `least_norm` gets shorter features, and so that norm.
    """

    policy: str
    ratio: Callable[[LongRun], float]
    gamma: Callable[[State, float], float] = lambda point, norm: point["gamma"]
    least_norm: float = 0.0

    def __call__(self, point: State, rng: np.random.Generator) -> State:
        instance = instance_at(point)
        horizon = point["horizon"]
        if instance.norm < self.least_norm:
            instance = instance.with_norm(self.least_norm)
        gamma = self.gamma(point, instance.norm)
        delta = point["delta"]
        margin = point.get("norm_margin", 1.0)
        run = long_run(
            instance,
            self.policy,
            horizon,
            rng,
            gamma,
            delta,
            norm_margin=margin,
            gain_margin=point.get("gain_margin", 1.0),
        )
        words = (
            f"{point['n_arms']} arms, {run.row['contexts']} contexts, "
            f"the {point['kernel']} kernel, ‖θ*‖ = {number(instance.norm)}, γ = {number(gamma)}, "
            f"δ = {delta}, T = {number(horizon)}"
        )
        if margin > 1:
            words += f", B = {number(margin)}·‖θ*‖"
        return run.row | {"ratio": self.ratio(run), "instance": words}


def safe_gamma(point: State, norm: float) -> float:
    """The point's γ, lowered if need be into the region where the printed η is proved safe."""
    bias = safe_bias(point["horizon"], point["n_arms"], point["delta"])
    return float(min(point["gamma"], (bias / norm) ** 2))


def over(bound: str) -> Callable[[LongRun], float]:
    """The ratio of a run's regret to the bound in this column of its row."""
    return lambda run: float(run.row["regret"] / run.row[bound])


HORIZONS = [10**exponent for exponent in range(2, 16)]


def seeded_runs(
    context: ClaimContext,
    name: str,
    instance: Instance,
    policy: str,
    horizons: Iterable[int],
    seeds: int,
    gamma: float = 1.0,
    **labels: object,
) -> list[State]:
    """Rows of bound.csv for one named instance, with the `labels` as further columns."""
    rows = []
    for horizon, seed in product(horizons, range(seeds)):
        row: State = {"dataset": name, "seed": seed}
        if not context.replay or context.replay.is_of(**row, horizon=horizon, policy=policy):
            row |= long_run(instance, policy, horizon, context.rng(name, horizon, seed), gamma).row
        rows.append(row | labels)
    return rows


def counterexample_runs(context: ClaimContext, policy: str, seeds: int = 20) -> list[State]:
    """The known counterexamples, at every power of ten from 10² to 10¹⁵."""
    seeds = context.count(seeds, least=3)
    rows = []
    for name, (instance, gamma) in counterexamples().items():
        rows += seeded_runs(
            context, name, instance, policy, HORIZONS, seeds, gamma, stage="counterexample"
        )
    return rows


def grid_runs(context: ClaimContext, policy: str) -> list[State]:
    """A grid over the kernel, N, fixed and changing contexts, ‖θ*‖ and γ, at T = 10¹⁵."""
    rows = []
    arms = (2, 8, 32)[: context.count(3, least=1)]
    seeds = context.count(4, least=1)
    for kernel, n_arms, blocks in product(KERNELS, arms, (1, 3)):
        rng = context.shared_rng("grid", kernel, n_arms, blocks)
        shape = random_instance(rng, kernel, n_arms, blocks, roughness=0.3, shortest=0.3)
        for norm, gamma in product((1, 30, 1000), (0.01, 1, 100)):
            name = f"{kernel}, N = {n_arms}, blocks = {blocks}, norm = {norm}, gamma = {gamma}"
            rows += seeded_runs(
                context, name, shape.with_norm(norm), policy, [10**15], seeds, gamma, stage="grid"
            )
    return rows


def long_searches(
    context: ClaimContext, policies: Mapping[str, str], bound: str, **options: Any
) -> list[State]:
    """For each name, search `LONG_BANDITS` for a run of its policy that breaks the `bound`.

    The `options` are those of `BanditCheck`. A policy that cannot learn needs fewer tries.
    """
    rows = []
    for name, policy in policies.items():
        tries = 200 if policy in (UNIFORM, BROKEN) else 1000
        rows += search(
            context,
            name,
            LONG_BANDITS,
            BanditCheck(policy, over(bound), **options),
            tries,
            holds=WITH_HIGH_PROBABILITY,
        )
    return rows


_SEARCH, _RATIO = "all instances", "regret ÷ bound"


@dataclass(frozen=True)
class BoundTrial:
    """A claim's `measure`, `decide` and `tabulate`, for a bound on one policy's regret.

    `bound` is a column of a long run's row. `controls` are policies that have to break it.
    """

    policy: str
    bound: str
    controls: Mapping[str, str]
    tries: int
    more_variables: Variables = field(default_factory=dict)

    def measure(self, context: ClaimContext) -> pd.DataFrame:
        rows = counterexample_runs(context, self.policy, seeds=5)
        check = BanditCheck(self.policy, over(self.bound))
        rows += search(
            context,
            _SEARCH,
            {**LONG_BANDITS, **self.more_variables},
            check,
            self.tries,
            holds=WITH_HIGH_PROBABILITY,
        )
        return pd.DataFrame(rows + long_searches(context, self.controls, self.bound))

    def decide(self, evidence: pd.DataFrame) -> list[Part]:
        controls = searched_controls(evidence, self.controls, _RATIO)
        listed = rows_with(evidence, stage="counterexample")
        return [
            within_bound("the counterexamples", "On the counterexamples", listed, self.bound),
            searched(evidence, _SEARCH, _RATIO, controls=controls),
            self._below_the_horizon(rows_with(evidence, policy=self.policy)),
            *controls,
        ]

    def tabulate(self, evidence: pd.DataFrame) -> pd.DataFrame:
        shown = "stage == 'counterexample' and horizon == 1e15 or stage == 'confirmation'"
        return violation_table(evidence.query(shown), self.bound)

    def _below_the_horizon(self, runs: pd.DataFrame) -> Part:
        """A bound above T cannot be broken, so only the other runs put it to a test."""
        tested = runs[runs[self.bound] < runs["horizon"]]
        largest = number((tested["regret"] / tested[self.bound]).max())
        count = f"{len(tested):,}"
        text = f"The bound is below T in {count} of the policy's {len(runs):,} runs."
        text += f" There {_RATIO} is at most {largest}." if len(tested) else ""
        numbers = {"runs": count, "ratio": largest}
        return Part("runs that could have broken it", holds(True, len(tested)), text, True, numbers)
