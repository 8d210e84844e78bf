from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from kernelucb._types import State
from kernelucb.kernels import RBF
from kernelucb.study.analysis import style
from kernelucb.study.analysis.statistics import rate_interval
from kernelucb.study.analysis.summaries import with_intervals
from kernelucb.study.analysis.wording import number
from kernelucb.study.claims.context import ClaimContext
from kernelucb.study.claims.search import LAYOUTS, WITH_HIGH_PROBABILITY, Between, Variables, search
from kernelucb.study.claims.verdicts import (
    Part,
    listed_rows,
    rows_with,
    searched,
    searched_controls,
)
from kernelucb.study.game import Episode, play
from kernelucb_workflow.claims.intervals import (
    RULES,
    TOO_NARROW,
    Assumptions,
    fixed_arms,
    follow,
    kernel_sum,
)

SOURCE = "later papers"
TITLE = "Later confidence rules"
STATEMENT = """With probability 1 − δ, the intervals of IGP-UCB, OFUL, AMM-UCB and DMM-UCB hold for
all arms in all rounds."""
DATA = """a search over the norm, the noise, γ, the length scale and the arms; and 100 ordinary
instances with 30 arms, on which all rules see the same rewards"""

PROBLEMS: Variables = {
    "norm_bound": Between(1e-3, 1e3, ordinary=(0.5, 2)),
    "noise": Between(1e-2, 10, ordinary=(0.1, 0.5)),
    "gamma": Between(1e-4, 1e3, ordinary=(0.01, 1)),
    "length_scale": Between(0.02, 5, ordinary=(0.2, 0.5)),
    "n_arms": Between(1, 40, ordinary=(5, 20), whole=True),
    "horizon": Between(2, 100, ordinary=(30, 100), whole=True),
    "layout": LAYOUTS,
}
ORDINARY = {"norm_bound": 2, "noise": 0.5, "gamma": 0.25, "length_scale": 0.3, "n_arms": 30}
DELTA, HORIZON, SHOWN = 0.05, 200, (1, 2, 5, 10, 20, 50, 100, 200)
CONTROL = "two standard deviations"
RATIO = "error ÷ half-width"


def measure(context: ClaimContext) -> pd.DataFrame:
    rows = []
    for seed in range(context.count(100, least=3)):
        point = ORDINARY | {"horizon": HORIZON, "layout": seed}
        told, episode = _problem(context, point, context.rng("noise", seed))
        pulls = play(told.policy("amm"), episode).arm.tolist()
        for rule in (*RULES, TOO_NARROW):
            worst, widths = follow(told.policy(rule), episode, pulls)
            run = {"policy": rule, "seed": seed, "missed": worst > 1}
            rows += [run | {"round": t, "half_width": widths[t - 1]} for t in SHOWN]
    for rule in RULES:
        # A tight rule does miss now and then, so it takes many fresh runs to tell its rate from δ.
        check = partial(_check, context, rule)
        rows += search(
            context,
            style.kind_label(rule),
            PROBLEMS,
            check,
            300,
            holds=WITH_HIGH_PROBABILITY,
            confirmations=600,
        )
    rows += search(
        context,
        CONTROL,
        PROBLEMS,
        partial(_check, context, TOO_NARROW),
        300,
        holds=WITH_HIGH_PROBABILITY,
    )
    return pd.DataFrame(rows)


def _problem(
    context: ClaimContext, point: State, rng: np.random.Generator
) -> tuple[Assumptions, Episode]:
    """Arms in the unit square, and a mean reward whose norm is exactly what the rules are told."""
    layout = context.rng("layout", point["layout"])
    kernel = RBF(point["length_scale"])
    contexts = layout.random((point["n_arms"], 2))
    means = kernel_sum(layout, kernel, contexts, point["norm_bound"])(contexts)
    told = {name: point[name] for name in ("horizon", "gamma", "norm_bound", "noise")}
    noise = point["noise"] * rng.standard_normal(point["horizon"])
    return Assumptions(kernel, delta=DELTA, **told), fixed_arms(contexts, means, noise)


def _check(context: ClaimContext, rule: str, point: State, rng: np.random.Generator) -> State:
    told, episode = _problem(context, point, rng)
    policy = told.policy(rule)
    words = (
        f"N = {point['n_arms']}, B = {number(told.norm_bound)}, R = {number(told.noise)}, "
        f"γ = {number(policy.gamma)}, T = {told.horizon}"
    )
    return {"ratio": follow(policy, episode)[0], "delta": DELTA, "instance": words}


MEANINGS = {
    "policy": "The confidence rule.",
    "missed": "Whether the rule's interval missed some arm's mean in some round of this run.",
    "half_width": "The interval's half-width after this round, as a mean over the arms.",
    "norm_bound": "B, the norm of the mean reward, which the rule is told.",
    "noise": "R, the noise's standard deviation, which the rule is told.",
}

RULE = """Each rule chooses its own arms, and the search maximises its largest error over all rounds
and arms, as a share of the interval's half-width. A rule is contradicted if, on fresh runs of its
worst instance, the exact 95% interval of its rate of misses lies above δ = 0.05. It is supported if
that lies within δ, and the search catches the control, which uses two standard deviations."""


def decide(evidence: pd.DataFrame) -> list[Part]:
    controls = searched_controls(evidence, [CONTROL], RATIO)
    parts = [
        searched(evidence, name, RATIO, controls=controls, opening=f"{name}: ")
        for name in map(style.kind_label, RULES)
    ]
    return parts + controls


def tabulate(evidence: pd.DataFrame) -> pd.DataFrame:
    runs = rows_with(listed_rows(evidence), round=HORIZON)
    table = with_intervals(runs, ["policy"], ["half_width"])
    table["misses"] = table["policy"].map(runs.groupby("policy")["missed"].sum().astype(int))
    rates = map(rate_interval, table["misses"], table["seeds"])
    table[["miss_rate_mean", "miss_rate_low", "miss_rate_high"]] = list(rates)
    return table


CAPTION = """What does a guarantee cost? All rules see the same rewards, from arms that AMM-UCB
chose. The norm is 2, the noise's standard deviation 0.5, and δ = 0.05. Left: the arms' mean
half-width by round. Right: the share of runs in which some interval missed in some round; the
dashed line is δ. Bands and bars are 95% intervals."""


def draw(figure: Any, evidence: pd.DataFrame) -> None:
    figure.set_size_inches(style.WIDTH, 2.9)
    left, right = figure.subplots(1, 2, gridspec_kw={"wspace": 0.08})
    widths = with_intervals(listed_rows(evidence), ["policy", "round"], ["half_width"])
    table = tabulate(evidence)
    for y, row in enumerate(table.to_dict("records")):
        look = style.policy_style(row["policy"]) | {"label": style.kind_label(row["policy"])}
        own = rows_with(widths, policy=row["policy"])
        style.band(left, own["round"], own, "half_width", **look)
        style.dot(right, y, row, "miss_rate", look)
    left.set(xscale="log", xlabel="round", ylabel="mean half-width", ylim=(0, None))
    right.axvline(DELTA, color="black", linestyle="--", linewidth=0.8)
    right.set_yticks(range(len(table)), map(style.kind_label, table["policy"]))
    right.set(xlabel="share of runs with a miss", ylim=(len(table) - 0.5, -0.5))
    style.legend(figure, columns=5)
