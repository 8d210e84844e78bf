from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from kernelucb._types import State
from kernelucb.study.analysis import bound_plots, style
from kernelucb.study.analysis.wording import number
from kernelucb.study.claims.context import ClaimContext
from kernelucb.study.claims.search import WITH_HIGH_PROBABILITY, search
from kernelucb.study.claims.verdicts import (
    VACUOUS,
    Part,
    instance_by_instance,
    rows_with,
    searched,
    searched_controls,
    violation_table,
)
from kernelucb.study.simulation.instances import (
    KERNELS,
    counterexamples,
    overrated_arm,
    random_instance,
    short_best_arm,
)
from kernelucb.study.simulation.long_runs import (
    BROKEN,
    CORRECTED,
    KNOWN_GAIN,
    NORM_FREE,
    PRINTED,
    UNIFORM,
)
from kernelucb.theory import exploration_rate
from kernelucb_workflow.claims.limits import safe_bias
from kernelucb_workflow.claims.trials import (
    BANDITS,
    HORIZONS,
    BanditCheck,
    counterexample_runs,
    grid_runs,
    long_searches,
    over,
    safe_gamma,
    seeded_runs,
)

TITLE = "Theorem 1"
STATEMENT = "With probability 1 − δ, SupKernelUCB's regret is within Theorem 1's bound."
DATA = """our five counterexamples, a grid and a search, over ‖θ*‖, γ, N, four kernels, fixed and
changing contexts, and T up to 10¹⁵"""

PROVED = "counterexample_short_arm"  # the one of the article
CONTROLS = {"uniform play": UNIFORM, "a policy that is told 1 − r": BROKEN}


def measure(context: ClaimContext) -> pd.DataFrame:
    rows = counterexample_runs(context, PRINTED) + grid_runs(context, PRINTED) + _map_runs(context)
    instance, _ = counterexamples()[PROVED]
    for policy in (CORRECTED, KNOWN_GAIN, NORM_FREE):
        rows += seeded_runs(context, PROVED, instance, policy, HORIZONS, context.count(20, least=3))
    rows += search(
        context,
        "all instances",
        BANDITS,
        BanditCheck(PRINTED, over("bound")),
        1000,
        holds=WITH_HIGH_PROBABILITY,
    )
    rows += long_searches(
        context, {"the safe region": PRINTED, **CONTROLS}, "bound", gamma=safe_gamma
    )
    return pd.DataFrame(rows)


def _map_runs(context: ClaimContext) -> list[State]:
    """Up to nine instances of two arms, at γ = 1, for each T and each ratio of √γ‖θ*‖ to η."""
    rows = []
    shapes = {
        kernel: random_instance(context.rng(kernel), kernel, 2, shortest=0.1) for kernel in KERNELS
    }
    for horizon, ratio in product(HORIZONS, np.geomspace(1 / 16, 256, context.count(25, least=3))):
        eta = exploration_rate(horizon=horizon, n_arms=2)
        norm = ratio * eta
        instances = {kernel: shape.with_norm(norm) for kernel, shape in shapes.items()}
        for best, other in ((1, 0.5), (1, 0.9), (0.6, 0.5), (0.3, 0.27)):
            instances[f"means {best} and {other}"] = short_best_arm(norm, best, other)
        if 0.5 < ratio < 5:  # beyond that, its contexts would be too long
            instances["an overrated arm"] = overrated_arm(norm, eta)
        for name, instance in instances.items():
            label = f"map: {name}, ratio = {ratio:.3g}"
            rows += seeded_runs(
                context,
                label,
                instance,
                PRINTED,
                [horizon],
                seeds=1,
                stage="map",
                bias_over_eta=ratio,
            )
    return rows


MEANINGS = {"bias_over_eta": "√γ·‖θ*‖ ÷ η, for a run of the map."}

RULE = """The theorem is about every instance, so each is judged alone, and one is enough to
contradict it. A listed instance does so if it breaks the bound more often than chance allows at a
rate of δ, given how many were tried. The search's worst instance does so if, on fresh runs, the
exact 95% interval of its rate lies above δ. The theorem is supported only if no listed run breaks
the bound, that interval lies within δ, and the search catches both controls."""


def decide(evidence: pd.DataFrame) -> list[Part]:
    controls = searched_controls(evidence, CONTROLS, "regret ÷ bound")
    return [
        _counterexamples(rows_with(evidence, stage="counterexample")),
        _grid(rows_with(evidence, stage="grid")),
        searched(evidence, "all instances", "regret ÷ bound", controls=controls),
        searched(
            evidence, "the safe region", "regret ÷ bound", controls=controls, as_printed=False
        ),
        *controls,
        *_vacuous(rows_with(evidence, stage="map")),
    ]


def _counterexamples(runs: pd.DataFrame) -> Part:
    horizon = runs["horizon"].max()
    runs = rows_with(runs, horizon=horizon)
    verdict, broken = instance_by_instance(runs)
    ratio = runs["regret"] / runs["bound"]
    text = (
        f"At T = {number(horizon)}, {broken['dataset'].nunique()} of our "
        f"{runs['dataset'].nunique()} counterexamples break the bound. Their regret is "
        f"{number(ratio.min())} to {number(ratio.max())} times it."
    )
    return Part("our counterexamples", verdict, text)


def _grid(runs: pd.DataFrame) -> Part:
    verdict, broken = instance_by_instance(runs)
    tried = runs["dataset"].nunique()
    failed = broken["dataset"].nunique()
    changing = rows_with(broken, contexts="changing")["dataset"].nunique()
    text = (
        f"Of the grid's {tried} instances, {failed} break it, {changing} of them with changing "
        "contexts."
    )
    return Part("the grid", verdict, text, numbers={"instances": str(tried), "broken": str(failed)})


def _vacuous(runs: pd.DataFrame) -> list[Part]:
    vacuous = runs.groupby("horizon")["vacuous"].all()
    if not vacuous.any():
        return []
    text = "The bound exceeds T for every instance of the map, so no policy could break it."
    return [Part(f"T up to {number(vacuous.index[vacuous].max())}", VACUOUS, text, False)]


def tabulate(evidence: pd.DataFrame) -> pd.DataFrame:
    shown = "stage == 'confirmation' or stage == 'counterexample' and horizon in [1e9, 1e12, 1e15]"
    return violation_table(evidence.query(shown), "bound")


CAPTION = """Where does Theorem 1 hold? Left: two arms with contexts (0.01, 0) and (0, 1), and
rewards of 0 or 1 with means 1 and ½. The printed policy loses half a unit a round, and crosses the
theorem's bound. The corrected policy, which is told the norm, and the two norm-free ones at first
lose as much, and then find the better arm. Where both arms need exploring, every policy takes the
worse one first. Each T has runs of its own, which know that horizon, so regret can fall as T grows.
Lines are medians, and bands span the middle 95% of the runs. Right: each cell is the worst of up to
nine instances with rewards in [0, 1]. Left of the black line, our corollary implies the theorem.
The bound is broken in the orange cells, and was kept in the blue ones. In the hatched ones it
exceeds T, and so says nothing."""


def draw(figure: Any, evidence: pd.DataFrame) -> None:
    figure.set_size_inches(style.WIDTH, 3.6)
    left, right = figure.subplots(1, 2, width_ratios=[1, 1.1])
    bound_plots.regret_and_bounds(left, rows_with(evidence, dataset=PROVED), [PRINTED, CORRECTED])
    left.set_title("A counterexample")
    safe = {T: safe_bias(T, 2) / exploration_rate(horizon=T, n_arms=2) for T in HORIZONS}
    bound_plots.ratio_map(right, rows_with(evidence, stage="map"), safe)
    right.set_title("Where the printed theorem holds")
    style.legend(figure)
