from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from kernelucb.analysis import style
from kernelucb.analysis.statistics import log_slope, log_slope_over_seeds, worst_case
from kernelucb.analysis.summaries import with_intervals
from kernelucb.simulation.long_runs import long_run, orthogonal_instance
from kernelucb.theory import regret_bound
from kernelucb.trial.claim import Trial
from kernelucb.trial.limits import bound_with_norm_inside
from kernelucb.trial.verdicts import Part, at_most

STATEMENT = "By Theorem 1, γ ≈ 1/‖θ*‖ gives regret of order √‖θ*‖ (Remark 1)."
DATA = "the bound for ‖θ*‖ up to 1e14; runs on 8 orthogonal arms, T = 1e12, ‖θ*‖ up to 1e6"

HORIZON, ARMS = 10**12, 8
READINGS = {"printed bound": regret_bound, "norm inside the bracket": bound_with_norm_inside}


def measure(trial: Trial) -> pd.DataFrame:
    rows: list[dict[str, Any]] = []
    for (source, bound), norm in product(READINGS.items(), 10.0 ** np.arange(15)):
        value = bound(
            horizon=HORIZON, n_arms=ARMS, effective_dim=ARMS, gamma=1 / norm, theta_norm=norm
        )
        rows.append({"source": source, "power": 1, "theta_norm": norm, "value": value})
    gaps, seeds = np.geomspace(1e-4, 0.3, trial.count(8)), range(trial.count(5))
    for power, norm, gap, seed in product((0, 1, 2), 10.0 ** np.arange(7), gaps, seeds):
        rng = trial.rng(power, norm, f"{gap:.2e}", seed)
        instance = orthogonal_instance(rng, ARMS, gap, norm)
        run = long_run(instance, "sup_kernel_ucb", HORIZON, rng, gamma=norm**-power)
        names = {"source": "measured", "power": power, "theta_norm": norm, "gap": gap, "seed": seed}
        rows.append(names | {"value": run["pseudo_regret"]})
    return pd.DataFrame(rows)


def _measured(evidence: pd.DataFrame) -> pd.DataFrame:
    runs = evidence[evidence["source"] == "measured"]
    return worst_case(runs, ["power", "theta_norm"], "gap", "value")


RULE = """Fit the exponent in ‖θ*‖ at γ = 1/‖θ*‖: for each reading of the bound over its last
three decades, and for the measured worst-case regret over all. With 0.1 allowed for logarithms:
supported if the 95% interval ends at or below 0.6, contradicted if it lies above, otherwise
inconclusive. The remark draws on the printed bound, so that reading decides."""


def decide(evidence: pd.DataFrame) -> list[Part]:
    parts = []
    for source in READINGS:
        rows = evidence[evidence["source"] == source].tail(4)
        slope = log_slope(rows["theta_norm"], rows["value"])
        text = f"with the {source}, the exponent in ‖θ*‖ tends to {slope:.2f}"
        parts.append(Part(source, at_most(slope, 0.6), text, source == "printed bound"))
    runs = _measured(evidence)
    slope = log_slope_over_seeds(runs[runs["power"] == 1], "theta_norm", "value")
    largest = runs["theta_norm"].max()
    text = f"measured regret has exponent {slope:.2f} for ‖θ*‖ from 1 to {largest:.0e}"
    return [*parts, Part("measured regret", at_most(slope, 0.6), text, False)]


def tabulate(evidence: pd.DataFrame) -> pd.DataFrame:
    runs = _measured(evidence).rename(columns={"value": "pseudo_regret"})
    runs["gamma"] = runs["power"].map({0: "1", 1: "1/‖θ*‖", 2: "1/‖θ*‖²"})
    return with_intervals(runs, ["gamma", "theta_norm", "gap"], ["pseudo_regret"])


CAPTION = """Does γ = 1/‖θ*‖ buy a square root? Left: the printed bound keeps a term 2‖θ*‖, which
takes over for large norms; the other reading does not. Right: measured pseudo-regret at the worst
gap, with 95% intervals over seeds. The norm grows by shrinking the features."""


def draw(figure: Any, evidence: pd.DataFrame) -> None:
    left, right = style.panels(figure, 2)
    for source, dashes in zip(READINGS, ("-", "--"), strict=True):
        rows = evidence[evidence["source"] == source]
        left.loglog(rows["theta_norm"], rows["value"], dashes, color=style.BLACK, label=source)
    for gamma, rows in tabulate(evidence).groupby("gamma"):
        style.band(
            right, rows["theta_norm"], rows, "pseudo_regret", marker="o", label=f"γ = {gamma}"
        )
    left.set(xlabel="‖θ*‖", ylabel="bound at γ = 1/‖θ*‖")
    right.set(xscale="log", yscale="log", xlabel="‖θ*‖", ylabel="worst-case pseudo-regret")
    style.legend(figure)
