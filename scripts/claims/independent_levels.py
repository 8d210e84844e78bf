import math
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from kernelucb import KernelUCB, SupKernelUCB
from kernelucb._types import State
from kernelucb.kernels import Linear
from kernelucb.study import palette
from kernelucb.study.analysis import style
from kernelucb.study.analysis.statistics import mean_interval, rate_interval
from kernelucb.study.claims.context import ClaimContext
from kernelucb.study.claims.search import ALWAYS, Between, OneOf, search
from kernelucb.study.claims.verdicts import (
    CONTRADICTED,
    Part,
    at_most,
    control,
    provided,
    rows_with,
    searched,
    searched_controls,
)
from kernelucb.study.game import play
from kernelucb_workflow.claims.agreement import SMALL_PROBLEMS, exact_row, small_problem
from kernelucb_workflow.claims.intervals import (
    depends_on_own_rewards,
    fair_coins,
    is_misfiled,
    noise_in_widths,
)

TITLE = "Independent levels"
STATEMENT = """Disjoint levels make each level's rewards independent, so that Hoeffding's inequality
applies to its estimates (the poster's Remark 2, the paper's Lemma 6)."""
DATA = """a search over small problems with fixed and changing contexts; 30 fair coins for 300
rounds"""

PROBLEMS = {
    **SMALL_PROBLEMS,
    "eta": Between(0.05, 1, ordinary=(0.2, 0.4)),  # small, so that several levels fill
    "explore": OneOf(("widest", "first")),
}
SUP, PLAIN = "sup_kernel_ucb", "kernel_ucb"
COINS, HORIZON, GAMMA, ETA, LEVEL = 30, 300, 0.01, 0.3, 3
DELTA = 0.05
Z = math.sqrt(math.log(2 / DELTA) / 2)  # the widths in Hoeffding's interval for one estimate


def measure(context: ClaimContext) -> pd.DataFrame:
    rows = search(
        context,
        "disjoint and independent",
        PROBLEMS,
        partial(_own_rewards, context, SUP),
        150,
        holds=ALWAYS,
    )
    rows += search(
        context,
        "KernelUCB's dependence",
        PROBLEMS,
        partial(_own_rewards, context, PLAIN),
        30,
        holds=ALWAYS,
    )
    for seed in range(context.count(400, least=4)):
        episode = fair_coins(context.rng(seed), COINS, HORIZON)
        trace = play(SupKernelUCB(Linear(), GAMMA, horizon=HORIZON, n_arms=COINS, eta=ETA), episode)
        rows.append({"policy": SUP, "noise": noise_in_widths(trace, LEVEL, GAMMA)})
        if seed < context.count(100, least=4):  # the control needs fewer runs
            trace = play(KernelUCB(Linear(), GAMMA, ETA), episode)
            rows.append({"policy": PLAIN, "noise": noise_in_widths(trace, 0, GAMMA)})
    return pd.DataFrame(rows)


def _own_rewards(context: ClaimContext, name: str, point: State, rng: np.random.Generator) -> State:
    kernel, episode = small_problem(context, point)
    settings = {key: point[key] for key in ("horizon", "n_arms", "eta", "explore")}
    make: Any = partial(KernelUCB, kernel, point["gamma"], point["eta"])
    if name == SUP:
        make = partial(SupKernelUCB, kernel, point["gamma"], **settings)
    policy = make()
    trace = play(policy, episode)
    levels = set(trace.level) - {0} if name == SUP else {0}
    dependent = any(depends_on_own_rewards(make, episode, trace, level) for level in levels)
    broken = dependent or (name == SUP and is_misfiled(policy, trace))
    return exact_row(point, broken) | {"policy": name, "dependent": dependent}


MEANINGS = {
    "explore": "Which of the arms that are too wide SupKernelUCB plays.",
    "dependent": "Whether flipping a level's rewards changed which samples it took.",
    "noise": "The noise in a level's estimate, in widths σ̂.",
}

RULE = """Each level must hold exactly the rounds assigned to it, and flipping its rewards must
never change its rounds or arms; the same search must catch KernelUCB. Then, by Hoeffding's
inequality, the noise in one estimate exceeds 1.36 widths with probability at most 0.05. The test
takes the final estimate for the average of many coins, where small biases add up. A level is
supported if the exact 95% interval of its miss rate is within 0.05, and contradicted if it lies
above. KernelUCB, which stops pulling a coin once it looks bad, must be caught above it."""


def decide(evidence: pd.DataFrame) -> list[Part]:
    dependence = searched_controls(evidence, ["KernelUCB's dependence"])
    ours, plain = (_miss_rate(evidence, policy, Z) for policy in (SUP, PLAIN))
    caught = at_most(plain, DELTA) == CONTRADICTED
    return [
        searched(evidence, "disjoint and independent", controls=dependence),
        Part(
            "coverage",
            provided(at_most(ours, DELTA), caught),
            f"A level's 95% interval misses at a rate of {ours:.3f}.",
        ),
        *dependence,
        control(
            "KernelUCB's coverage", caught, f"Its 95% interval misses at a rate of {plain:.3f}."
        ),
    ]


def _miss_rate(evidence: pd.DataFrame, policy: str, z: float) -> Any:
    noise = rows_with(evidence, policy=policy)["noise"].dropna()
    return rate_interval((noise.abs() > z).sum(), len(noise))


def tabulate(evidence: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(
        {"policy": policy, "searched": rows["dependent"].count()}
        | {"dependent": int(rows["dependent"].sum()), "runs": rows["noise"].count()}
        | _miss_rate(evidence, policy, Z).columns("miss_rate")
        | mean_interval(rows["noise"].dropna()).columns("noise_bias")
        for policy, rows in evidence.groupby("policy", sort=False)
    )


CAPTION = """Does Hoeffding's inequality need the independence? How often the noise in the estimate
for the average coin exceeds z widths, with exact 95% intervals. A level of SupKernelUCB stays under
the limit. KernelUCB leaves each unlucky coin at its low estimate, and is far above it."""


def draw(figure: Any, evidence: pd.DataFrame) -> None:
    axes = figure.subplots()
    z = np.linspace(0, 2.6, 53)
    axes.plot(
        z, np.minimum(1, 2 * np.exp(-2 * z**2)), color=palette.BLACK, label="Hoeffding's limit"
    )
    for policy, label in ((SUP, f"Level {LEVEL} of SupKernelUCB"), (PLAIN, "KernelUCB")):
        rates = pd.DataFrame(_miss_rate(evidence, policy, at).columns("p") for at in z)
        style.band(axes, z, rates, "p", **style.policy_style(policy, "fixed") | {"label": label})
    axes.set(xlabel="noise z, in widths", ylabel="share of runs beyond z")
    style.legend(figure)
