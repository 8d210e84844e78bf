from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from kernelucb._types import State
from kernelucb.study import palette
from kernelucb.study.analysis import style
from kernelucb.study.analysis.statistics import log_slope, log_slope_over_seeds, worst_case
from kernelucb.study.analysis.summaries import with_intervals
from kernelucb.study.analysis.wording import number
from kernelucb.study.claims.context import ClaimContext
from kernelucb.study.claims.search import WITH_HIGH_PROBABILITY, OneOf, search
from kernelucb.study.claims.verdicts import Part, at_most, rows_with, weakest
from kernelucb.study.simulation.instances import Instance, hard_gap, many_arms, one_good_arm_in_four
from kernelucb.study.simulation.long_runs import PRINTED, LongRun, long_run
from kernelucb_workflow.claims.trials import BANDITS, BanditCheck, safe_gamma

TITLE = "The rate of regret"
STATEMENT = "SupKernelUCB's regret is Õ(√(d̃T)), however many arms there are."
AMENDMENT = """Only where √γ·‖θ*‖ ≤ 0.43η, which is our condition. Without it, the
counterexample to Theorem 1 contradicts the statement."""
DATA = """four kernels, with fixed and changing contexts, ‖θ*‖ ≤ 1 and γ = 1, at the worst gap for
each T and d̃; up to 1,024 arms in 8 dimensions; a search at three horizons"""

FAMILIES = {  # the kernel, and whether the contexts change
    "orthogonal": ("delta", False),
    "linear": ("linear", False),
    "RBF": ("RBF", False),
    "Matérn": ("Matérn", False),
    "linear, changing": ("linear", True),
    "RBF, changing": ("RBF", True),
    "linear, 512 arms": ("many", False),
}
# Pairs of T and d̃. The levels' thresholds halve, so regret has steps in T/d̃; the second sweep
# keeps that ratio fixed, so as not to mistake a step for a trend.
SWEEPS = {
    "horizon": [(10**exponent, 8) for exponent in range(8, 16)],
    "effective_dim": [(10**11 * dimension, dimension) for dimension in (8, 12, 16, 24, 32)],
}
ARMS = [32, 64, 256, 512, 1024]  # for a third sweep, at T = 10¹² in 8 dimensions: d̃ ≪ N
NAMES = {"horizon": "T", "effective_dim": "d̃", "n_arms": "N"}
LIMITS = {"horizon": 0.6, "effective_dim": 0.6, "n_arms": 0.2}
POINT = ["sweep", "family", "horizon", "n_arms"]  # the columns that name one point of a sweep


def measure(context: ClaimContext) -> pd.DataFrame:
    rows = []
    seeds = range(context.count(3))
    for (sweep, points), family, seed in product(SWEEPS.items(), FAMILIES, seeds):
        kernel, changing = FAMILIES[family]
        if kernel == "many" and sweep == "horizon" and seed:  # they take ten times as long
            continue
        for horizon, dimension in context.thinned(points):
            if kernel == "many":
                shape = many_arms(context.rng(dimension, seed), dimension, 512)
            else:
                shape = one_good_arm_in_four(kernel, dimension, changing)
            rows += _over_gaps(context, shape, sweep, family, horizon, dimension, seed)
    for n_arms in context.thinned(ARMS):
        shape = many_arms(context.rng(n_arms), 8, n_arms)
        rows += _over_gaps(context, shape, "n_arms", "linear, 8 dimensions", 10**12, 8, seed=0)
    for horizon in (10**7, 10**11, 10**15):
        variables = {**BANDITS, "horizon": OneOf([horizon])}
        check = BanditCheck(PRINTED, _scaled, safe_gamma)
        rows += search(
            context, f"T = {number(horizon)}", variables, check, 400, holds=WITH_HIGH_PROBABILITY
        )
    return pd.DataFrame(rows)


def _over_gaps(
    context: ClaimContext,
    shape: Instance,
    sweep: str,
    family: str,
    horizon: int,
    dimension: int,
    seed: int,
) -> list[State]:
    rows = []
    rng = context.rng(sweep, family, horizon, dimension, seed)
    for factor in np.geomspace(1, 8, context.count(10)):
        instance = shape.with_small_gaps(factor * hard_gap(horizon, dimension))
        names = {"sweep": sweep, "family": family, "gap_factor": factor, "seed": seed}
        rows.append(names | long_run(instance, PRINTED, horizon, rng).row)
    return rows


def _scaled(run: LongRun) -> float:
    return float(run.row["pseudo_regret"] / np.sqrt(run.row["effective_dim"] * run.row["horizon"]))


MEANINGS = {
    "sweep": "Which of T, d̃ and N is varied.",
    "family": "The kind of instance.",
    "gap_factor": "The instance's gap, as a multiple of a hard one for its T and d̃.",
}

RULE = """For each family alone, take the gap with the most pseudo-regret at each point, and fit its
exponent in T, and that of regret ÷ √T in d̃. Do the same in T for the worst instances that the
search finds where the printed η is safe, on fresh runs. The tilde hides logarithms, for which 0.1
is allowed. Supported if every 95% interval ends at or below 0.6, contradicted if one lies above it,
and otherwise inconclusive. For N, where the dimension stays at 8, the limit is 0.2, against the 0.5
of a policy that treats the arms apart. The corrected theorem proves this rate. For a large √γ·‖θ*‖,
see Theorem 1."""


def decide(evidence: pd.DataFrame) -> list[Part]:
    parts = []
    for sweep, runs in _worst_gaps(evidence).groupby("sweep", sort=False):
        divisor = 1 if sweep == "horizon" else np.sqrt(runs["horizon"])
        families = runs.assign(y=runs["pseudo_regret"] / divisor).groupby("family")
        slopes = {family: log_slope(rows[sweep], rows["y"]) for family, rows in families}
        steepest = max(slopes, key=lambda family: slopes[family].high)
        name = NAMES[sweep]
        exponent = f"{slopes[steepest]:.2f}"
        ends = " to ".join(number(end, 4) for end in runs[sweep].agg(["min", "max"]))
        text = (
            f"For {name} from {ends}, the highest exponent of any family is {exponent} "
            f"({steepest})."
        )
        verdict = weakest(at_most(slope, LIMITS[sweep]) for slope in slopes.values())
        numbers = {"exponent": exponent, "range": ends}
        parts.append(Part(f"rate in {name}", verdict, text, numbers=numbers))
    found = rows_with(evidence, stage="confirmation")
    found = found.assign(scaled=found["ratio"] * np.sqrt(found["horizon"]))
    slope = log_slope_over_seeds(found, "horizon", "scaled")
    largest = found.groupby("instance")["ratio"].mean()
    text = (
        f"On the search's worst instances the exponent in T is {slope:.2f}. The most that it "
        f"found is {number(largest.max())}·√(d̃T), with {largest.idxmax()}."
    )
    return [*parts, Part("searched rate in T", at_most(slope, 0.6), text)]


def _worst_gaps(evidence: pd.DataFrame) -> pd.DataFrame:
    return worst_case(evidence.dropna(subset="sweep"), POINT, "gap_factor", "pseudo_regret")


def tabulate(evidence: pd.DataFrame) -> pd.DataFrame:
    by = [*POINT, "gap_factor"]
    return with_intervals(_worst_gaps(evidence), by, ["effective_dim", "pseudo_regret"])


CAPTION = """Does the worst-case regret grow like √(d̃T)? Each family's pseudo-regret at its worst
gap, divided by √(d̃T), with 95% intervals over seeds (with many arms, the sweeps over T and N have
one). The curves should be flat, but for logarithms and for the steps that the levels' halving
thresholds make."""


def draw(figure: Any, evidence: pd.DataFrame) -> None:
    table = tabulate(evidence)
    grid = style.panels(figure, 3, sharey=True)
    figure.set_figheight(3)
    for axes, (sweep, families) in zip(grid, table.groupby("sweep", sort=False), strict=True):
        for family, rows in families.groupby("family", sort=False):
            at = list(table["family"].unique()).index(family)
            look = {"marker": "os^vDPX*"[at], "color": palette.PALETTE[at], "label": family}
            x = rows["effective_dim_mean" if sweep == "effective_dim" else sweep]
            root = np.sqrt(rows["effective_dim_mean"] * rows["horizon"])
            scaled = rows.filter(like="pseudo_regret").div(root, axis="index")
            style.band(axes, x, scaled, "pseudo_regret", **look)
    grid[0].set(
        xscale="log",
        xlabel="horizon T",
        ylabel=r"pseudo-regret ÷ $\sqrt{\tilde d\,T}$",
        ylim=(0, None),
    )
    grid[1].set(xlabel=r"effective dimension $\tilde d$")
    grid[2].set(xscale="log", xlabel="arms N")
    style.legend(figure, columns=4)
