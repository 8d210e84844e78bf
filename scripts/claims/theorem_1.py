from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from kernelucb.analysis import style
from kernelucb.analysis.statistics import rate_interval
from kernelucb.kernels import RBF, Delta, Linear, Matern
from kernelucb.simulation.long_runs import hard_gap, kernel_instance, long_run, with_small_gaps
from kernelucb.trial.claim import Trial
from kernelucb.trial.verdicts import INCONCLUSIVE, SUPPORTED, VACUOUS, Part, at_most, weakest

STATEMENT = "With probability 1 − δ, SupKernelUCB's regret is within Theorem 1's bound."
DATA = "50 fixed arms; four kernels, three norms, fixed and hard gaps; T from 1e2 to 1e15"

KERNELS = {"linear": Linear(), "rbf": RBF(0.5), "matern": Matern(0.5), "orthogonal": Delta()}
SHAPES = [(1, 0.3), (1, 0.9), (8, 0.9)]  # the centres and the best mean, which set ‖θ*‖
CASES = [(k, gaps, shape) for shape, gaps, k in product(SHAPES, ("fixed", "hard"), KERNELS)]
OURS, CONTROLS = "sup_kernel_ucb", ("uniform", "sup_kernel_ucb_broken")


def measure(trial: Trial) -> pd.DataFrame:
    rows = []
    for exponent, seed in product(range(2, 16), range(trial.count(216, least=4))):
        horizon, rng = 10**exponent, trial.rng(exponent, seed)
        kernel, gaps, shape = CASES[seed % len(CASES)]
        instance = kernel_instance(KERNELS[kernel], rng, 50, *shape)
        if gaps == "hard":
            instance = with_small_gaps(instance, min(0.5, hard_gap(horizon, 50)))
        # Where every gap is tiny, no policy has much to lose; so the controls face fixed gaps.
        for policy in (OURS, *(CONTROLS if gaps == "fixed" and seed < 2 * len(CASES) else ())):
            names = {"dataset": f"{kernel}_{gaps}_gaps", "policy": policy, "gaps": gaps}
            run = long_run(instance, policy, horizon, rng)
            run["could_violate"] = horizon * np.ptp(instance.means) > run["bound"]
            rows.append(names | run | {"seed": seed, "simulation": "bursts"})
    return pd.DataFrame(rows)


RULE = """A horizon counts only if the bound is below T in all its runs; otherwise it is vacuous.
At each that counts, take the exact 95% interval of the violation rate, among the runs in which
the worst arm would have broken the bound. Contradicted if one interval lies above δ = 0.05.
Supported if all lie within δ, and the same check finds both controls above δ at the longest
horizon. Otherwise inconclusive."""


def decide(evidence: pd.DataFrame) -> list[Part]:
    ours = evidence[evidence["policy"] == OURS]
    vacuous = ours.groupby("horizon")["vacuous"].transform("any")
    short, long, parts = ours[vacuous], ours[~vacuous], []
    if len(long):
        controls = [_control(evidence, name) for name in CONTROLS]
        parts += [_violations(long, all(part.verdict == SUPPORTED for part in controls)), *controls]
    if len(short):
        text = f"the bound exceeds T in {short['vacuous'].sum():,} of {len(short):,} runs"
        name = f"T up to {short['horizon'].max():.0e}"
        parts.append(Part(name, VACUOUS, text + _crossing(ours), as_printed=long.empty))
    return parts


def _violations(runs: pd.DataFrame, controls_caught: bool) -> Part:
    delta, start = runs["delta"].max(), runs["horizon"].min()
    exposed = runs[runs["could_violate"] | runs["violated"]]
    rates = [rate_interval(v.sum(), len(v)) for _, v in exposed.groupby("horizon")["violated"]]
    verdict = weakest(at_most(rate, delta) for rate in rates)
    slack = (runs["bound"] / runs["regret"].clip(lower=1)).min()
    text = (
        f"{runs['violated'].sum()} violations in {len(runs):,} runs with T ≥ {start:.0e}; among "
        f"the {len(exposed):,} that could violate, the rate is at most "
        f"{max(rate.high for rate in rates):.3f} at each T, against δ = {delta:g}; the bound is at "
        f"least {slack:,.0f} times the regret, and vacuous at ordinary horizons"
    )
    verdict = verdict if controls_caught else weakest([verdict, INCONCLUSIVE])
    return Part(f"T from {start:.0e}", verdict, text)


def _control(evidence: pd.DataFrame, name: str) -> Part:
    longest = evidence["horizon"] == evidence["horizon"].max()
    runs = evidence[longest & (evidence["policy"] == name)]
    caught = rate_interval(runs["violated"].sum(), len(runs)).low > runs["delta"].max()
    text = f"over the bound in {runs['violated'].sum()} of {len(runs)} runs at the longest T"
    return Part(f"the check catches {name}", SUPPORTED if caught else INCONCLUSIVE, text, False)


def _crossing(ours: pd.DataFrame) -> str:
    """Where the mean bound of each kernel and kind of gap falls through T."""
    found = []
    for _, runs in ours.groupby("dataset"):
        bound = runs.groupby("horizon")["bound"].mean()[::-1]
        if bound.iloc[0] < bound.index[0]:
            found.append(np.exp(np.interp(0, np.log(bound / bound.index), np.log(bound.index))))
    return f"; it falls below T between {min(found):.1e} and {max(found):.1e}" if found else ""


def tabulate(evidence: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for (policy, horizon), runs in evidence.groupby(["policy", "horizon"]):
        violations = runs["violated"].sum()
        rows.append(
            {"policy": policy, "horizon": horizon, "runs": len(runs), "violations": violations}
            | rate_interval(violations, len(runs)).columns("rate")
            | {
                "vacuous_runs": runs["vacuous"].sum(),
                "bound_over_T": runs["bound"].mean() / horizon,
            }
            | {"largest_regret_over_bound": (runs["regret"] / runs["bound"]).max()}
        )
    return pd.DataFrame(rows)


CAPTION = """Can Theorem 1 fail, and does it? In the grey region the bound exceeds T in some runs,
so it says nothing. Beyond it, on fixed gaps, both negative controls cross the bound and
SupKernelUCB does not. Gaps made hard for each T cost it most, but are too small for any policy to
cross the bound: they show how loose it is. Lines are medians, and bands span the middle 95% of
the runs."""


def draw(figure: Any, evidence: pd.DataFrame) -> None:
    figure.set_size_inches(8, 5)
    axes, ours = figure.subplots(), evidence[evidence["policy"] == OURS]

    def curve(runs: pd.DataFrame, value: str, **look: Any) -> None:
        spread = (
            runs.groupby("horizon")[value].quantile([0.5, 0.025, 0.975]).unstack().clip(lower=1)
        )
        spread.columns = ["y_mean", "y_low", "y_high"]
        style.band(axes, spread.index, spread, "y", **look)

    last = ours[ours["vacuous"]]["horizon"].max()
    axes.axvspan(1e2, last, color=style.GREY, alpha=0.1, linewidth=0)
    axes.text(2e2, 2e14, "bound above T: vacuous", color=style.GREY, va="top")
    curve(ours, "bound", color=style.BLACK, linewidth=2, label="Theorem 1's bound")
    curve(ours, "horizon", color=style.GREEN, linewidth=1, label="R = T, the most one can lose")
    for gaps, runs in ours.groupby("gaps"):
        look = {"label": f"SupKernelUCB, {gaps} gaps", "marker": "o" if gaps == "hard" else "x"}
        curve(runs, "regret", **style.policy_style(OURS) | look)
    for control in CONTROLS:
        curve(evidence[evidence["policy"] == control], "regret", **style.policy_style(control))
    axes.set(xscale="log", yscale="log", xlabel="horizon T", ylabel="regret R(T)", xlim=(1e2, 1e15))
    style.legend(figure, title="medians, with the middle 95% of runs")
