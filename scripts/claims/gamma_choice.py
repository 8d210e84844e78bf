from functools import partial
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
from kernelucb.study.claims.search import WITH_HIGH_PROBABILITY, search
from kernelucb.study.claims.verdicts import (
    VACUOUS,
    Part,
    at_most,
    instance_by_instance,
    rows_with,
    searched,
    searched_controls,
)
from kernelucb.study.simulation.instances import short_best_arm
from kernelucb.study.simulation.long_runs import CORRECTED, PRINTED, UNIFORM
from kernelucb.theory import regret_bound
from kernelucb_workflow.claims.trials import LONG_BANDITS, BanditCheck, over, seeded_runs

TITLE = "The advice on γ"
STATEMENT = """By Theorem 1, γ = 1/‖θ*‖ gives regret Õ(√(‖θ*‖·d̃T)), and a constant γ gives
Õ(‖θ*‖·√(d̃T)) (the poster's Remark 1, the paper's Remark 3)."""
DATA = """two orthogonal arms at T = 10¹⁵ with ‖θ*‖ from 10 to 10⁶; a search for each rule for γ,
with ‖θ*‖ ≥ 10; the printed bound as a formula"""

POWERS = {"γ = 1/‖θ*‖": 1, "γ = 1": 0, "γ = 1/‖θ*‖²": 2}  # γ is ‖θ*‖ to minus this power
ADVICE = "γ = 1/‖θ*‖"
SEARCHED = {key: variable for key, variable in LONG_BANDITS.items() if key != "gamma"}
RANGES = {1e15: (10.0, 1e4), 1e40: (1e13, 1e16)}  # for each T, norms at which the bound is below it


def measure(context: ClaimContext) -> pd.DataFrame:
    rows = []
    cases = [*product([PRINTED], POWERS), (CORRECTED, ADVICE)]
    norms = np.geomspace(10, 1e6, context.count(11, 6))
    gaps = np.geomspace(1e-6, 0.5, context.count(12))
    seeds = context.count(5, least=3)
    for (policy, rule), norm, gap in product(cases, norms, gaps):
        name = f"{rule}, norm = {norm:.3g}, gap = {gap:.3g}"
        instance = short_best_arm(norm, 1, 1 - gap)
        gamma = norm ** -POWERS[rule]
        labels = {"stage": "two arms", "rule": rule, "theta_norm": norm, "gap": gap}
        rows += seeded_runs(context, name, instance, policy, [10**15], seeds, gamma, **labels)
    for name, policy, column, power in [
        (ADVICE, PRINTED, "bound", 1),
        ("γ = 1", PRINTED, "bound", 0),
        ("γ = 1/‖θ*‖²", PRINTED, "corrected_bound", 2),
        ("uniform play", UNIFORM, "bound", 1),
    ]:
        check = BanditCheck(policy, over(column), partial(_tied_gamma, power), least_norm=10)
        rows += search(
            context,
            name,
            SEARCHED,
            check,
            1500 if name == ADVICE else 600,
            holds=WITH_HIGH_PROBABILITY,
        )
    for horizon, ends in RANGES.items():
        for norm in np.geomspace(*ends, 4).tolist():
            setting = {"horizon": horizon, "theta_norm": norm, "gamma": 1 / norm}
            bound = regret_bound(**setting, n_arms=8, effective_dim=8)
            rows.append(setting | {"stage": "formula", "bound": bound})
    return pd.DataFrame(rows)


def _tied_gamma(power: int, point: State, norm: float) -> float:
    return float(norm**-power)


MEANINGS = {
    "rule": "How γ was set from the norm.",
    "gap": "How much more the short arm pays than the other.",
}

RULE = """The remark gives no constants, so regret is held to the printed bound that it starts from:
instance by instance on two arms, and in a search for each of its two rules, with uniform play as
the control. The derivation is supported if the printed bound's exponent in ‖θ*‖, at the largest
norms for which it is below T, is at most 0.6, which allows 0.1 for logarithms. The weakest of these
decides. Beside them stand two repairs: γ = 1/‖θ*‖², held to the tighter corrected bound, and the
corrected policy with the remark's own γ."""


def decide(evidence: pd.DataFrame) -> list[Part]:
    controls = searched_controls(evidence, ["uniform play"], "regret ÷ bound")

    def found(rule: str, ratio: str, as_printed: bool = True) -> Part:
        return searched(
            evidence,
            rule,
            ratio,
            controls=controls,
            as_printed=as_printed,
            opening=f"With {rule}: ",
        )

    two_arms = rows_with(evidence, stage="two arms", rule=ADVICE)
    return [
        _advice_on_two_arms(rows_with(two_arms, policy=PRINTED)),
        found(ADVICE, "regret ÷ the printed bound"),
        found("γ = 1", "regret ÷ the printed bound"),
        _derivation(rows_with(evidence, stage="formula")),
        found("γ = 1/‖θ*‖²", "regret ÷ the corrected bound", as_printed=False),
        _advice_once_corrected(rows_with(two_arms, policy=CORRECTED)),
        *controls,
    ]


def _advice_on_two_arms(runs: pd.DataFrame) -> Part:
    verdict, _ = instance_by_instance(runs)
    worst = runs.loc[(runs["regret"] / runs["bound"]).idxmax()]
    text = (
        f"With {ADVICE} on two arms, regret reaches {number(worst['regret'] / worst['bound'])} "
        f"times the printed bound, at ‖θ*‖ = {number(worst['theta_norm'])}, where it is "
        f"{number(worst['regret'] / worst['horizon'], 2)}·T."
    )
    return Part(f"{ADVICE} on two arms", verdict, text)


def _derivation(rows: pd.DataFrame) -> Part:
    (_, moderate), (_, large) = rows.groupby("horizon")
    first, last = (log_slope(part["theta_norm"], part["bound"]) for part in (moderate, large))
    verdict = at_most(last, 0.6) if (large["bound"] < large["horizon"]).all() else VACUOUS
    text = (
        f"With {ADVICE}, the printed bound's exponent in ‖θ*‖ is {first.mean:.2f} for norms up to "
        f"{number(moderate['theta_norm'].max())}, and {last.mean:.2f} from "
        f"{number(large['theta_norm'].min())} on, at T = {number(large['horizon'].max())}."
    )
    return Part("the derivation", verdict, text)


def _advice_once_corrected(runs: pd.DataFrame) -> Part:
    worst = worst_case(runs, ["theta_norm"], "gap", "pseudo_regret")
    means = worst.groupby("theta_norm")["pseudo_regret"].mean()
    slope = log_slope(means.index, means)
    text = f"The corrected policy's worst regret has exponent {slope:.2f} in ‖θ*‖."
    return Part(f"{ADVICE} with the corrected policy", at_most(slope, 0.6), text, False)


def tabulate(evidence: pd.DataFrame) -> pd.DataFrame:
    runs = rows_with(evidence, stage="two arms")
    runs = runs.assign(gamma=runs["rule"].str.removeprefix("γ = "))
    worst = worst_case(runs, ["policy", "gamma", "theta_norm"], "gap", "pseudo_regret")
    return with_intervals(worst, ["policy", "gamma", "theta_norm", "gap"], ["pseudo_regret"])


CAPTION = """Does γ = 1/‖θ*‖ buy a square root? Pseudo-regret on two arms at T = 10¹⁵, at the worst
of a grid of gaps, with 95% intervals over seeds. The advice only puts off the jump to T/2, since
√γ·‖θ*‖ still grows. It is right for the corrected policy. With γ = 1/‖θ*‖², the printed policy is
safe."""


def draw(figure: Any, evidence: pd.DataFrame) -> None:
    axes = figure.subplots()
    markers = {"1": "s", "1/‖θ*‖": "o", "1/‖θ*‖²": "^"}
    for (policy, gamma), rows in tabulate(evidence).groupby(["policy", "gamma"]):
        look = style.policy_style(policy) | {"marker": markers[gamma]}
        look["label"] += f", γ = {gamma}"
        style.band(axes, rows["theta_norm"], rows, "pseudo_regret", **look)
    axes.set(xscale="log", yscale="log", xlabel="‖θ*‖", ylabel="worst-case pseudo-regret")
    style.legend(figure, columns=2)
