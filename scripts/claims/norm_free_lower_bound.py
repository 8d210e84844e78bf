import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from kernelucb._types import State
from kernelucb.study import palette
from kernelucb.study.analysis import style
from kernelucb.study.analysis.wording import number
from kernelucb.study.claims.context import ClaimContext
from kernelucb.study.claims.search import ALWAYS, Between, search
from kernelucb.study.claims.verdicts import (
    Part,
    holds,
    listed_rows,
    rows_with,
    searched,
    searched_controls,
)
from kernelucb.theory import corrected_regret_bound, norm_free_regret_bound
from kernelucb_workflow.claims.limits import HiddenArm

SOURCE = "this project"
TITLE = "Our Theorem 5, a lower bound"
STATEMENT = """With the linear kernel and enough arms, a bound F(B)·√(d̃T) for all norms up to B
must grow as B² if the policy is not told B: F(½)·F(B) ≥ (B² − ¼)·γ·ln T/√32. A policy that is told
B needs only B itself."""
DATA = """the proof's instances for T from 10⁶ to 10¹⁵; a search over smaller ones, and over
policies that try some arms and then commit"""

VARIABLES = {
    "horizon": Between(1e6, 1e15, ordinary=(1e6, 1e8), whole=True),
    "failure": Between(0.01, 0.45, ordinary=(0.05, 0.1)),  # δ
    "gap": Between(1e-3, 1, ordinary=(0.5, 1)),
    "allowed": Between(2, 500, ordinary=(20, 100)),  # n₀, from which F(½) follows
    "length": Between(1e-4, 0.1, ordinary=(0.01, 0.1)),  # ε, from which γ follows
    "share": Between(0.01, 1, ordinary=(0.3, 1)),  # of the short arms, which the policy tries
    "pulls": Between(1, 100, ordinary=(1, 2), whole=True),
}
CONTROLS: dict[str, Callable[[HiddenArm], HiddenArm]] = {
    "short arms that are ten times too long": lambda x: x._replace(length=10 * x.length),
    "a quarter as many short arms": lambda x: x._replace(short_arms=-(-x.short_arms // 4)),
}
BOUNDS = {  # against which an instance is built, each with its label and its colour
    "corrected": ("The corrected bound, for a known norm", palette.GREEN),
    "ours": ("The norm-free bound", palette.PURPLE),
}
SEARCH, RATIO = "no policy beats the floor", "the lesser of its two margins"


def measure(context: ClaimContext) -> pd.DataFrame:
    rows = [_instance(10**power, name) for name in BOUNDS for power in range(6, 16)]
    for name, change in {SEARCH: lambda x: x, **CONTROLS}.items():
        check = partial(_check, change)
        rows += search(
            context, name, VARIABLES, check, 3000 if name == SEARCH else 300, holds=ALWAYS
        )
    return pd.DataFrame(rows)


def _instance(horizon: int, name: str) -> State:
    """The instance that is built against one bound, and what that bound promises on it."""

    def bound(n_arms: int, norm: float) -> float:
        gain = math.log(horizon + 1)  # I ≤ d̃·ln(T + 1), and the instance's runs have d̃ = 1
        given: State = {"horizon": horizon, "n_arms": n_arms, "information_gain": gain}
        if name == "corrected":
            return corrected_regret_bound(**given, norm_bound=norm)
        return norm_free_regret_bound(**given, theta_norm=norm)

    found = HiddenArm.against_bound(bound, horizon)
    n_arms = found.short_arms + 1
    return {
        "against": name,
        "horizon": horizon,
        "n_arms": n_arms,
        "length": found.length,
        "theta_norm": found.norm,
        "floor": found.floor,
        "bound": bound(n_arms, found.norm),
    }


def _check(change: Callable[[HiddenArm], HiddenArm], at: State, rng: np.random.Generator) -> State:
    """A policy beats the floor if it keeps to F(½) on the first, and is below it on the second."""
    T = at["horizon"]
    gap = at["gap"]
    factor = at["allowed"] * gap / (2 * math.sqrt(T))
    gamma = math.sqrt(2) * at["allowed"] * at["length"] ** 2 / math.log(T)
    pair = change(HiddenArm.against(factor, T, gamma, at["failure"], gap))
    tried = math.ceil(at["share"] * pair.short_arms)
    first, second = pair.factors(tried, at["pulls"])
    words = f"{tried:,} of {pair.short_arms:,} short arms tried, T = {number(T)}"
    margins = {"first": factor / first, "second": pair.floor / math.sqrt(T) / second}
    return margins | {"ratio": min(margins.values()), "instance": words}


MEANINGS = {
    "against": "The bound that the instance is built against.",
    "length": "ε, the length of a short arm.",
    "floor": "The regret that some instance of the pair forces.",
    "bound": "What that bound promises there.",
    "failure": "δ, the probability with which a policy's bound may fail.",
    "gap": "How much more the hidden arm pays than the long one.",
    "allowed": "The pulls of short arms that a policy can afford on the first instance.",
    "share": "The share of the short arms that the policy tries.",
    "pulls": "The pulls that it gives to each.",
    "first": "What it is allowed on the first instance, over its regret there.",
    "second": "The floor, over its regret on the second instance.",
}

RULE = """The article has a proof. Without the norm, no policy has the corrected bound if, at some
horizon, the proof forces a run with d̃ = 1 whose regret exceeds it. That is a price in the form of
the bound: a policy that is told the norm meets it there with a large d̃. The floor is contradicted
if one policy of the search both keeps to F(½) on the first instance and stays below the floor on
the second, by exact quantiles, or if our own norm-free bound is below it. Support also needs the
search to find such a policy where the instances are spoiled on purpose."""


def decide(evidence: pd.DataFrame) -> list[Part]:
    controls = searched_controls(evidence, CONTROLS, RATIO)
    told, ours = (rows_with(tabulate(evidence), against=name) for name in BOUNDS)
    beaten = told[told["floor_over_bound"] > 1]
    last = told.iloc[-1]
    text = (
        f"At T = {number(last['horizon'])}, with {number(last['n_arms'])} arms and ‖θ*‖ = "
        f"{number(last['theta_norm'])}, the forced regret is {number(last['floor_over_bound'])} "
        "times what the corrected bound allows at d̃ = 1."
    )
    first = {}
    if len(beaten):
        first = beaten.iloc[0].drop("against").map(number).to_dict()
        text += f" Among powers of ten, it is first above it at {first['horizon']}."
    closest = ours["floor_over_bound"].max()
    return [
        Part("a computed instance", holds(len(beaten)), text, numbers=first),
        searched(evidence, SEARCH, RATIO, controls=controls),
        Part(
            "our own bound keeps to the floor",
            holds(closest <= 1),
            f"The floor is at most {number(closest)} times our norm-free bound.",
        ),
        *controls,
    ]


def tabulate(evidence: pd.DataFrame) -> pd.DataFrame:
    rows = listed_rows(evidence)[["against", "horizon", "n_arms", "theta_norm", "floor", "bound"]]
    return rows.assign(floor_over_bound=rows["floor"] / rows["bound"])


CAPTION = """What does it cost not to know the norm? Left: the regret that the proof forces, over
the bound that it was built against. Above the line, no policy has that bound unless it is told the
norm. Right: one dot for each policy and pair of instances in the search. A dot in the upper right
quarter would beat the floor, and only the controls have any."""


def draw(figure: Any, evidence: pd.DataFrame) -> None:
    left, right = style.panels(figure, 2)
    for name, rows in tabulate(evidence).groupby("against"):
        label, color = BOUNDS[str(name)]
        left.loglog(rows["horizon"], rows["floor_over_bound"], "o-", color=color, label=label)
    left.set(xlabel="horizon T", ylabel="forced regret ÷ bound")
    colors = palette.ORANGE, palette.SKY, palette.BLUE
    for name, color, marker in zip([*CONTROLS, SEARCH], colors, "x+.", strict=True):
        rows = rows_with(evidence, search=name)
        label = "The proof's instances" if name == SEARCH else f"Control: {name}"
        look = {"color": color, "markersize": 3, "rasterized": True, "label": label}
        right.loglog(rows["first"], rows["second"], marker, **look)
    right.set(xlabel="F(½) ÷ its factor on the first", ylabel="floor ÷ its factor on the second")
    for line in left.axhline, right.axhline, right.axvline:
        line(1, color=palette.GREY, linewidth=0.8)
    style.legend(figure, columns=2)
