from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from kernelucb import KernelUCB, LinUCB
from kernelucb._types import State
from kernelucb.kernels import Linear, Polynomial
from kernelucb.study import palette
from kernelucb.study.analysis import style
from kernelucb.study.claims.context import ClaimContext
from kernelucb.study.claims.search import ALWAYS, search
from kernelucb.study.claims.verdicts import Part, listed_rows, never_broken, same_choices, searched
from kernelucb.study.game import play
from kernelucb.study.simulation.bound_check import played_spectrum
from kernelucb.theory import effective_dimension
from kernelucb_workflow.claims.agreement import (
    SMALL_PROBLEMS,
    PrimalScores,
    disagreements,
    exact_row,
    small_problem,
)

TITLE = "The linear case"
STATEMENT = "With the linear kernel, KernelUCB is LinUCB, and d̃ ≤ d."
DATA = "linear rewards on fresh contexts, d from 3 to 48; a search over N, d, γ, η and T"

DUAL = Polynomial(degree=1, offset=0)  # Linear() would be routed to LinUCB's own regressor


def measure(context: ClaimContext) -> pd.DataFrame:
    rows = []
    horizon = context.count(300, least=60)
    for d, gamma, seed in product((3, 6, 12, 24, 48), (0.001, 1.0), range(context.count(5, 1))):
        world = context.synthetic(
            d, seed, kernel={"kind": "linear"}, arms=8, dimension=d, fresh=True
        )
        episode = world.episode(context.rng(d, gamma, seed), horizon)
        ours = play(KernelUCB(DUAL, gamma, 0.5), episode)
        primal, control = (play(LinUCB(g, 0.5), episode) for g in (gamma, 4 * gamma))
        spectrum = played_spectrum(1.0 * Linear(), episode, ours)  # of the T × T Gram matrix
        rows.append(
            {
                "dimension": d,
                "gamma": gamma,
                "rounds": horizon,
                "different": (ours.arm != primal.arm).sum(),
                "control_different": (ours.arm != control.arm).sum(),
                "effective_dim": effective_dimension(spectrum, gamma, horizon=horizon),
            }
        )
    found = search(
        context, "searched problems", SMALL_PROBLEMS, partial(_check, context), 150, holds=ALWAYS
    )
    return pd.DataFrame(rows + found)


def _check(context: ClaimContext, point: State, rng: np.random.Generator) -> State:
    _, episode = small_problem(context, point, linear=True)
    gamma = point["gamma"]
    eta = point["eta"]
    primal = PrimalScores(gamma, point["dimension"])
    different = disagreements(KernelUCB(DUAL, gamma, eta), primal, episode, lambda t: eta)
    spectrum = np.linalg.eigvalsh(DUAL(primal.features))
    too_many = effective_dimension(spectrum, gamma, horizon=episode.rounds) > point["dimension"]
    return exact_row(point, different or too_many)


RULE = """Contradicted if one choice differs from the primal LinUCB's, or if d̃ > d, in one run or
in the search. Otherwise supported, provided that the control, LinUCB with four times the γ, does
differ."""


def decide(evidence: pd.DataFrame) -> list[Part]:
    runs = listed_rows(evidence)
    too_many = runs["effective_dim"] > runs["dimension"]
    return [
        same_choices(runs, runs["control_different"].any()),
        never_broken("d̃ ≤ d", too_many, "In {broken} of {cases} runs, d̃ exceeds d."),
        searched(evidence, "searched problems"),
    ]


def tabulate(evidence: pd.DataFrame) -> pd.DataFrame:
    how = {"rounds": "sum", "different": "sum", "control_different": "sum", "effective_dim": "max"}
    return listed_rows(evidence).groupby(["dimension", "gamma"]).agg(how).reset_index()


CAPTION = "Does d̃ stay within d? One dot a run. With a small γ it reaches d, and stops there."


def draw(figure: Any, evidence: pd.DataFrame) -> None:
    axes = figure.subplots()
    axes.axline((0, 0), slope=1, color=palette.BLACK, linewidth=1, label=r"$\tilde d = d$")
    for (gamma, runs), marker in zip(listed_rows(evidence).groupby("gamma"), "os", strict=True):
        axes.plot(runs["dimension"], runs["effective_dim"], marker, label=f"γ = {gamma:g}")
    axes.set(xlabel="dimension d", ylabel="effective dimension")
    style.legend(figure)
