import math
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from kernelucb._types import State
from kernelucb.study.analysis import style
from kernelucb.study.analysis.statistics import log_slope, worst_case
from kernelucb.study.analysis.summaries import with_intervals
from kernelucb.study.analysis.wording import number
from kernelucb.study.claims.context import ClaimContext
from kernelucb.study.claims.search import ALWAYS, Between, search
from kernelucb.study.claims.verdicts import (
    CONTRADICTED,
    SUPPORTED,
    Part,
    at_most,
    control,
    provided,
    rows_with,
    searched,
)
from kernelucb.study.simulation.instances import lower_bound_instance
from kernelucb.study.simulation.long_runs import PRINTED, long_run
from kernelucb.theory import exploration_rate
from kernelucb_workflow.claims.limits import least_block_regret, linear_floor

TITLE = "Matching the lower bound"
STATEMENT = """With the linear kernel, SupKernelUCB's regret matches the lower bound Ω(√(dT)), up to
logarithms."""
AMENDMENT = """Only for ‖θ*‖ ≤ 1 and γ = 1, which is our condition. Without it, the
counterexample to Theorem 1 contradicts the statement."""
DATA = "the lower bound's own instances, with changing contexts, at the worst gap for each T and d"

# Pairs of T and d. The levels' thresholds halve, so regret has steps in the length of a block; the
# second sweep keeps that length fixed, so as not to mistake a step for a trend.
SWEEPS = {
    "horizon": [(10**exponent, 5) for exponent in range(9, 16)],
    "dimension": [(10**11 * blocks, blocks + 1) for blocks in (4, 8, 16, 24, 32)],
}
NAMES = {"horizon": "T", "dimension": "d"}
POINT = ["sweep", "policy", "horizon", "dimension"]  # the columns that name one point of a sweep
TOO_WIDE = "sup_kernel_ucb_too_wide"  # the control: √d·η, as in GP-UCB's analysis
BLOCKS = {
    "rounds": Between(1, 1e4, ordinary=(10, 100), whole=True),
    "gap": Between(1e-3, 0.99, ordinary=(0.05, 0.2)),
}


def measure(context: ClaimContext) -> pd.DataFrame:
    rows = []
    factors = np.geomspace(20, 160, context.count(10))
    cases = [("horizon", PRINTED), ("dimension", PRINTED), ("dimension", TOO_WIDE)]
    for (sweep, policy), seed in product(cases, range(context.count(3))):
        for (horizon, dimension), factor in product(context.thinned(SWEEPS[sweep]), factors):
            rng = context.rng(horizon, dimension, seed)
            rounds = horizon // (dimension - 1)
            widening = math.sqrt(dimension) if policy == TOO_WIDE else 1
            hardest = 0.75 / math.sqrt(rounds)
            instance = lower_bound_instance(dimension, factor * widening * hardest)
            eta = widening * exploration_rate(horizon=horizon, n_arms=2)
            run = long_run(instance, PRINTED, horizon, rng, eta=eta).row
            floor = (dimension - 1) * linear_floor(rounds, hardest)
            names = {"sweep": sweep, "policy": policy, "dimension": dimension, "gap_factor": factor}
            rows.append(run | names | {"seed": seed, "over_floor": run["pseudo_regret"] / floor})
    return pd.DataFrame(
        rows
        + search(context, "no policy is below the floor", BLOCKS, _floor_check, 300, holds=ALWAYS)
    )


def _floor_check(point: State, rng: np.random.Generator) -> State:
    words = f"a block of {number(point['rounds'])} rounds and a gap of {number(point['gap'])}"
    return {"ratio": linear_floor(**point) / least_block_regret(**point), "instance": words}


MEANINGS = {
    "sweep": "Which of T and d is varied.",
    "gap_factor": "The instance's gap, as a multiple of the hardest for the best policy.",
    "over_floor": "The pseudo-regret over the proved floor.",
    "rounds": "The length of one block.",
    "gap": "The gap between the block's two arms.",
}

RULE = """The floor is proved, and a search sets it against the exact regret of the best possible
policy. SupKernelUCB matches it if its worst-case pseudo-regret, divided by the floor, has exponents
of at most 0.1 in both T and d, by their 95% intervals. An interval above 0.1 contradicts the match.
Support also needs the floor to pass, and the control, whose intervals are √d times as wide, to be
caught."""


def decide(evidence: pd.DataFrame) -> list[Part]:
    worst = _worst(evidence)
    too_wide = rows_with(worst, policy=TOO_WIDE)
    wide = log_slope(too_wide["dimension"], too_wide["over_floor"])
    caught = at_most(wide, 0.1) == CONTRADICTED
    ratio = "the floor ÷ the best policy's regret"
    floor = searched(evidence, "no policy is below the floor", ratio, as_printed=False)
    sound = caught and floor.verdict == SUPPORTED
    parts = []
    for sweep, runs in rows_with(worst, policy=PRINTED).groupby("sweep", sort=False):
        slope = log_slope(runs[sweep], runs["over_floor"])
        ends = runs["over_floor"].agg(["min", "max"])
        text = (
            f"As {NAMES[sweep]} grows, regret is {' to '.join(map(number, ends))} times the floor, "
            f"with exponent {slope:.2f}."
        )
        parts.append(Part(f"match in {NAMES[sweep]}", provided(at_most(slope, 0.1), sound), text))
    return [
        *parts,
        floor,
        control(
            "SupKernelUCB with √d·η",
            caught,
            f"Its regret ÷ the floor has exponent {wide:.2f} in d.",
        ),
    ]


def _worst(evidence: pd.DataFrame) -> pd.DataFrame:
    return worst_case(evidence.dropna(subset="sweep"), POINT, "gap_factor", "over_floor")


def tabulate(evidence: pd.DataFrame) -> pd.DataFrame:
    return with_intervals(_worst(evidence), [*POINT, "gap_factor"], ["pseudo_regret", "over_floor"])


CAPTION = """Does the regret stay within logarithms of the lower bound? Worst-case pseudo-regret
divided by the floor, with 95% intervals over seeds. A flat curve is a match in rate, though the
constant is large. The control's curve rises as √d."""


def draw(figure: Any, evidence: pd.DataFrame) -> None:
    grid = style.panels(figure, 2, sharey=True)
    table = tabulate(evidence)
    for axes, (sweep, policies) in zip(grid, table.groupby("sweep", sort=False), strict=True):
        for policy, rows in policies.groupby("policy"):
            style.band(
                axes, rows[sweep], rows, "over_floor", marker="o", **style.policy_style(policy)
            )
    grid[0].set(
        xscale="log", xlabel="horizon T", ylabel="worst-case regret ÷ floor", ylim=(0, None)
    )
    grid[1].set(xlabel="dimension d")
    style.legend(figure)
