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
from kernelucb.trial.verdicts import VACUOUS, Part, at_most

STATEMENT = "By Theorem 1, γ ≈ 1/‖θ*‖ gives regret of order √‖θ*‖ (Remark 1)."
DATA = "the bound at T = 1e40 and at 1e12; runs on 8 orthogonal arms at T = 1e12"

HORIZON, ARMS = 10**12, 8
READINGS = {  # the bound, its horizon, and the norms; each stays below T, so none is vacuous
    "printed bound": (regret_bound, 10**40, 10.0 ** np.arange(17)),
    "norm inside the bracket": (bound_with_norm_inside, 10**40, 10.0 ** np.arange(17)),
    "printed bound, small norms": (regret_bound, HORIZON, 2.0 ** np.arange(7)),
}


def measure(trial: Trial) -> pd.DataFrame:
    rows: list[dict[str, Any]] = []
    for source, (bound, T, norms) in READINGS.items():
        for norm in norms:
            value = bound(
                horizon=T, n_arms=ARMS, effective_dim=ARMS, gamma=1 / norm, theta_norm=norm
            )
            rows.append({"source": source, "horizon": float(T), "theta_norm": norm, "value": value})
    gaps, seeds = np.geomspace(1e-4, 0.3, trial.count(8)), range(trial.count(5))
    for power, norm, gap, seed in product((0, 1, 2), 100.0 ** np.arange(7), gaps, seeds):
        rng = trial.rng(power, norm, f"{gap:.2e}", seed)
        instance = orthogonal_instance(rng, ARMS, gap, norm)
        run = long_run(instance, "sup_kernel_ucb", HORIZON, rng, gamma=norm**-power)
        names = {"source": "measured", "power": power, "theta_norm": norm, "gap": gap, "seed": seed}
        rows.append(names | {"value": run["pseudo_regret"]})
    return pd.DataFrame(rows)


def _measured(evidence: pd.DataFrame) -> pd.DataFrame:
    runs = evidence[evidence["source"] == "measured"]
    return worst_case(runs, ["power", "theta_norm"], "gap", "value")


RULE = """Fit the exponent in ‖θ*‖ at γ = 1/‖θ*‖: for each reading of the bound over its four
largest norms, where it must be below T, and for the measured worst-case regret over all. With 0.1
allowed for logarithms: supported if the 95% interval ends at or below 0.6, contradicted if it
lies above, otherwise inconclusive. The remark draws a rate from the printed bound, so that
reading decides, at large norms. The verdict is on the derivation, not on the advice."""


def decide(evidence: pd.DataFrame) -> list[Part]:
    parts = []
    for source in READINGS:
        rows = evidence[evidence["source"] == source].tail(4)
        slope = log_slope(rows["theta_norm"], rows["value"])
        T, norm, value = rows[["horizon", "theta_norm", "value"]].max()
        text = f"{source}: exponent {slope.mean:.2f} in ‖θ*‖, up to {norm:g}, at T = {T:g}"
        verdict = at_most(slope, 0.6) if value < T else VACUOUS
        parts.append(Part(source, verdict, text, source == "printed bound"))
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
gap, with 95% intervals over seeds. The norm grows by shrinking the features, and the plateau is
where the policy has stopped learning."""


def draw(figure: Any, evidence: pd.DataFrame) -> None:
    left, right = style.panels(figure, 2)
    for source, dashes in zip(READINGS, ("-", "--"), strict=False):
        rows = evidence[evidence["source"] == source]
        left.loglog(rows["theta_norm"], rows["value"], dashes, color=style.BLACK, label=source)
    for gamma, rows in tabulate(evidence).groupby("gamma"):
        style.band(
            right, rows["theta_norm"], rows, "pseudo_regret", marker="o", label=f"γ = {gamma}"
        )
    left.set(xlabel="‖θ*‖", ylabel="bound at γ = 1/‖θ*‖, T = 1e40")
    right.set(xscale="log", yscale="log", xlabel="‖θ*‖", ylabel="worst-case pseudo-regret")
    style.legend(figure)
