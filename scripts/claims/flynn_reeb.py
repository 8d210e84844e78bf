from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from kernelucb.kernels import RBF
from kernelucb.study.analysis import style
from kernelucb.study.analysis.statistics import mean_interval
from kernelucb.study.analysis.summaries import with_intervals
from kernelucb.study.claims.context import ClaimContext
from kernelucb.study.claims.verdicts import Part, below_zero, rows_with_largest
from kernelucb.study.game import play
from kernelucb_workflow.claims.intervals import RULES, Assumptions, fresh_arms, kernel_sum

SOURCE = "Flynn and Reeb"
TITLE = "Flynn and Reeb's experiment"
STATEMENT = """In Flynn and Reeb's own setting, tighter confidence bounds lower regret: from IGP-UCB
to OFUL, AMM-UCB and DMM-UCB."""
DATA = """their experiment with the RBF kernel of length scale 0.5: 100 fresh arms a round in the
unit cube, a norm of 10, noise with a standard deviation of 0.1, T = 1,000 and δ = γ = 0.01, on ten
instances"""


def measure(context: ClaimContext) -> pd.DataFrame:
    horizon = min(1000, context.count(1000, least=100))
    rows = []
    told = Assumptions(RBF(0.5), horizon, delta=0.01, gamma=0.01, norm_bound=10, noise=0.1)
    for seed in range(context.count(10, least=4)):
        rng = context.rng(seed)
        mean_reward = kernel_sum(rng, told.kernel, rng.random((20, 3)), told.norm_bound)
        noise = told.noise * rng.standard_normal(horizon)
        episode = fresh_arms(rng.random((horizon, 100, 3)), mean_reward, noise)
        for rule in RULES:
            regret = play(told.policy(rule), episode).pseudo_regret.cumsum()
            rows += [
                {"policy": rule, "seed": seed, "round": t, "pseudo_regret": regret[t - 1]}
                for t in np.linspace(1, horizon, 51).round().astype(int)
            ]
    return pd.DataFrame(rows)


RULE = """Pair each rule's pseudo-regret with the next one's, instance by instance. A step is
supported if the 95% interval of the difference favours the later rule, contradicted if it favours
the earlier one, and otherwise inconclusive. The weakest step decides."""


def decide(evidence: pd.DataFrame) -> list[Part]:
    at_the_end = rows_with_largest(evidence, "round")
    regret = at_the_end.pivot(index="seed", columns="policy", values="pseudo_regret")
    parts = []
    for earlier, later in pairwise(RULES):
        change = mean_interval(regret[later] - regret[earlier])
        first = style.kind_label(earlier)
        second = style.kind_label(later)
        text = f"{second}'s regret less {first}'s is {change:.0f}."
        parts.append(Part(f"{second} beats {first}", below_zero(change), text))
    return parts


def tabulate(evidence: pd.DataFrame) -> pd.DataFrame:
    runs = rows_with_largest(evidence, "round").rename(columns={"round": "horizon"})
    table = with_intervals(runs, ["policy", "horizon"], ["pseudo_regret"])
    deviations = runs.groupby("policy")["pseudo_regret"].std()
    return table.assign(standard_deviation=table["policy"].map(deviations))


CAPTION = """Do tighter bounds lower regret? Cumulative pseudo-regret in Flynn and Reeb's
experiment. Bands are 95% intervals over the instances."""


def draw(figure: Any, evidence: pd.DataFrame) -> None:
    figure.set_size_inches(style.COLUMN, 2.6)
    axes = figure.subplots()
    curves = with_intervals(evidence, ["policy", "round"], ["pseudo_regret"])
    for rule, curve in curves.groupby("policy", sort=False):
        look = style.policy_style(rule) | {"label": style.kind_label(rule)}
        style.band(axes, curve["round"], curve, "pseudo_regret", **look)
    axes.set(xlabel="round", ylabel="cumulative pseudo-regret")
    style.legend(figure, columns=2)
