from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from kernelucb import GPUCB
from kernelucb._types import State
from kernelucb.study.analysis import style
from kernelucb.study.claims.context import ClaimContext
from kernelucb.study.claims.search import ALWAYS, search
from kernelucb.study.claims.verdicts import Part, listed_rows, same_choices, searched
from kernelucb_workflow.claims.agreement import (
    SMALL_PROBLEMS,
    disagreements,
    exact_row,
    small_problem,
)
from kernelucb_workflow.claims.plain_methods import ScikitLearn

TITLE = "GP-UCB as a special case"
STATEMENT = "GP-UCB is KernelUCB with γ set to the noise variance, and its own schedule for η."
DATA = "RBF rewards on fixed and fresh contexts, against scikit-learn's GP, with a search"

PROBLEMS = {key: variable for key, variable in SMALL_PROBLEMS.items() if key != "eta"}


def measure(context: ClaimContext) -> pd.DataFrame:
    rows = []
    horizon = context.count(150, least=25)
    kernel = {"kind": "rbf", "length_scale": 0.3}
    for noise, fresh, seed in product((0.01, 0.25, 4.0), (False, True), range(context.count(2, 1))):
        world = context.synthetic(seed, kernel=kernel, arms=15, dimension=2, fresh=fresh)
        episode = world.episode(context.rng(noise, fresh, seed), horizon)
        eta = partial(_eta, noise, 15)
        row = {"noise_variance": noise, "rounds": horizon}
        for column, gamma in (("different", noise), ("control_different", 2 * noise)):
            outside = ScikitLearn(0.3, noise, horizon, 2)
            row[column] = disagreements(GPUCB(world.kernel, gamma, 0.1), outside, episode, eta)
        rows.append(row)
    rows += search(
        context, "searched problems", PROBLEMS, partial(_check, context), 60, holds=ALWAYS
    )
    return pd.DataFrame(rows)


def _eta(noise: float, n_arms: int, t: int) -> float:
    """Srinivas et al.'s √βₜ, in units of σ̂."""
    return float(np.sqrt(noise * 2 * np.log(n_arms * t**2 * np.pi**2 / (6 * 0.1))))


def _check(context: ClaimContext, point: State, rng: np.random.Generator) -> State:
    kernel, episode = small_problem(context, point)
    noise = point["gamma"]
    outside = ScikitLearn(point["length_scale"], noise, episode.rounds, point["dimension"])
    eta = partial(_eta, noise, point["n_arms"])
    return exact_row(point, disagreements(GPUCB(kernel, noise, 0.1), outside, episode, eta))


MEANINGS = {
    "noise_variance": "The Gaussian process's noise variance, which is γ.",
}

RULE = """Contradicted if the kernel ridge policy once plays an arm that the outside GP scores more
than 10⁻⁹ below its best, in one run or in the search. Otherwise supported, provided that the
control, with γ at twice the noise variance, is caught doing so."""


def decide(evidence: pd.DataFrame) -> list[Part]:
    runs = listed_rows(evidence)
    return [
        same_choices(runs, runs["control_different"].any(), ending=" from scikit-learn's"),
        searched(evidence, "searched problems"),
    ]


def tabulate(evidence: pd.DataFrame) -> pd.DataFrame:
    return listed_rows(evidence).groupby("noise_variance").sum().reset_index()


CAPTION = """Does γ have to be the noise variance? The number of choices that differ from those of
scikit-learn's GP, with that γ and with the control's."""


def draw(figure: Any, evidence: pd.DataFrame) -> None:
    table = tabulate(evidence)
    axes = figure.subplots()
    bars = {"different": "γ = noise variance", "control_different": "control: twice that"}
    for shift, (column, label) in zip((-0.2, 0.2), bars.items(), strict=True):
        axes.bar_label(axes.bar(table.index + shift, table[column], 0.4, label=label))
    axes.set_xticks(table.index, table["noise_variance"])
    axes.set(xlabel="noise variance", ylabel=f"choices that differ, of {table['rounds'][0]}")
    style.legend(figure)
