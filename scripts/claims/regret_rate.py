from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from kernelucb.analysis import style
from kernelucb.analysis.statistics import log_slope_over_seeds, worst_case
from kernelucb.analysis.summaries import with_intervals
from kernelucb.simulation.long_runs import hard_gap, long_run, orthogonal_instance
from kernelucb.trial.claim import Trial
from kernelucb.trial.verdicts import Part, at_most

STATEMENT = "SupKernelUCB's regret is Õ(√(d̃T))."
DATA = "orthogonal arms with ‖θ*‖ = 0.5, at the worst gap for each T and d"

SWEEPS = {
    "horizon": [(10**exponent, 16) for exponent in range(8, 16)],
    "effective_dim": [(10**12, arms) for arms in (8, 12, 16, 24, 32, 48)],
}


def measure(trial: Trial) -> pd.DataFrame:
    rows, factors = [], np.geomspace(0.5, 4, trial.count(8))
    for sweep, points in SWEEPS.items():
        for (horizon, arms), factor, seed in product(points, factors, range(trial.count(8))):
            rng = trial.rng(sweep, horizon, arms, f"{factor:.3f}", seed)
            instance = orthogonal_instance(rng, arms, factor * hard_gap(horizon, arms), norm=0.5)
            run = long_run(instance, "sup_kernel_ucb", horizon, rng)
            rows.append({"sweep": sweep, "gap_factor": factor, "seed": seed} | run)
    return pd.DataFrame(rows)


def _worst(evidence: pd.DataFrame) -> pd.DataFrame:
    return worst_case(evidence, ["sweep", "horizon", "n_arms"], "gap_factor", "pseudo_regret")


RULE = """Fit the exponents of the worst-case pseudo-regret in T and in d̃. The tilde hides
logarithms, for which 0.1 is allowed: the bound's own ln²T adds about 0.08 over this range.
Supported if both 95% intervals end at or below 0.6, contradicted if one lies above it, otherwise
inconclusive. This speaks for the measured range only. The matching lower bound is cited, not
tested."""


def decide(evidence: pd.DataFrame) -> list[Part]:
    parts = []
    for sweep, runs in _worst(evidence).groupby("sweep", sort=False):
        slope, name = log_slope_over_seeds(runs, sweep, "pseudo_regret"), _NAMES[sweep]
        text = (
            f"exponent {slope:.3f} in {name}, from {runs[sweep].min():g} to {runs[sweep].max():g}"
        )
        parts.append(Part(f"rate in {name}", at_most(slope, 0.6), text))
    return parts


_NAMES = {"horizon": "T", "effective_dim": "d̃"}


def tabulate(evidence: pd.DataFrame) -> pd.DataFrame:
    by = ["sweep", "horizon", "n_arms", "gap_factor"]
    return with_intervals(_worst(evidence), by, ["effective_dim", "pseudo_regret"])


CAPTION = """Does the worst-case regret grow like a square root? Means with 95% intervals over
seeds, at the worst of a grid of gaps, beside a line of slope ½ through the first point.
Thresholds halve from level to level, so the curve has steps, which the intervals over seeds do
not reflect."""


def draw(figure: Any, evidence: pd.DataFrame) -> None:
    sweeps = tabulate(evidence).groupby("sweep", sort=False)
    for axes, (sweep, rows) in zip(style.panels(figure, 2), sweeps, strict=True):
        x = rows["horizon" if sweep == "horizon" else "effective_dim_mean"]
        style.band(
            axes, x, rows, "pseudo_regret", marker="o", **style.policy_style("sup_kernel_ucb")
        )
        root = rows["pseudo_regret_mean"].iloc[0] * np.sqrt(x / x.iloc[0])
        axes.loglog(x, root, color=style.BLACK, linewidth=1, label="slope ½")
        label = "horizon T" if sweep == "horizon" else "effective dimension"
        axes.set(xlabel=label, ylabel="worst-case pseudo-regret")
        if sweep != "horizon":
            axes.set_xticks([], minor=True)
            axes.set_xticks(x, x.round().astype(int))
    style.legend(figure)
