"""The listed instances that the printed theorem and ours face, beside the search."""

from collections.abc import Iterable
from itertools import product

from kernelucb._types import State
from kernelucb.study.claims.context import ClaimContext
from kernelucb.study.simulation.instances import KERNELS, Instance, counterexamples, random_instance
from kernelucb.study.simulation.long_runs import long_run

HORIZONS = [10**exponent for exponent in range(2, 16)]


def seeded_runs(
    context: ClaimContext,
    name: str,
    instance: Instance,
    policy: str,
    horizons: Iterable[int],
    seeds: int,
    gamma: float = 1.0,
) -> list[State]:
    """Rows of bound.csv for one named instance."""
    rows = []
    for horizon, seed in product(horizons, range(seeds)):
        row: State = {"dataset": name, "seed": seed}
        if not context.replay or context.replay.is_of(**row, horizon=horizon, policy=policy):
            row |= long_run(instance, policy, horizon, context.rng(name, horizon, seed), gamma).row
        rows.append(row)
    return rows


def counterexample_runs(context: ClaimContext, policy: str, seeds: int = 20) -> list[State]:
    """The known counterexamples, at every power of ten from 10² to 10¹⁵."""
    seeds = context.count(seeds, least=3)
    return [
        row | {"stage": "counterexample"}
        for name, (instance, gamma) in counterexamples().items()
        for row in seeded_runs(context, name, instance, policy, HORIZONS, seeds, gamma)
    ]


def grid_runs(context: ClaimContext, policy: str) -> list[State]:
    """A grid over the kernel, N, fixed and changing contexts, ‖θ*‖ and γ, at T = 10¹⁵."""
    rows, arms = [], (2, 8, 32)[: context.count(3, least=1)]
    for kernel, n_arms, blocks in product(KERNELS, arms, (1, 3)):
        rng = context.shared_rng("grid", kernel, n_arms, blocks)
        shape = random_instance(rng, kernel, n_arms, blocks, roughness=0.3, shortest=0.3)
        for norm, gamma in product((1, 30, 1000), (0.01, 1, 100)):
            name = f"{kernel}, N = {n_arms}, blocks = {blocks}, norm = {norm}, gamma = {gamma}"
            instance, seeds = shape.with_norm(norm), context.count(4, least=1)
            rows += seeded_runs(context, name, instance, policy, [10**15], seeds, gamma)
    return [row | {"stage": "grid"} for row in rows]
