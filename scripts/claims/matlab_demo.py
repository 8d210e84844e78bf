from typing import Any

import numpy as np
import pandas as pd

from kernelucb import KernelUCB
from kernelucb.kernels import RBF
from kernelucb.study import palette
from kernelucb.study.analysis import style
from kernelucb.study.analysis.statistics import mean_interval
from kernelucb.study.analysis.summaries import with_intervals
from kernelucb.study.claims.context import ClaimContext
from kernelucb.study.claims.verdicts import Part, below_zero, rows_with
from kernelucb.study.game import play
from kernelucb.theory import exploration_rate
from kernelucb_workflow.claims.intervals import fixed_arms

SOURCE = "the authors' code"
TITLE = "The authors' demonstration"
STATEMENT = "In the authors' MATLAB demonstration, KernelUCB does better than uniform play."
DATA = """10 arms in [−1, 1]⁵, the mean reward exp(−‖x‖²), standard normal noise, the RBF kernel of
length scale 2, T = 200, δ = 0.01, half of the theorem's η, and γ from 0.01 to 10. The code states
no result, so we test whether KernelUCB beats uniform play. It repeats one instance 10 times, and we
draw 300"""

GAMMAS = (0.01, 0.033, 0.1, 0.33, 1, 3.3, 10)  # their list has 0.01 again where we put 0.1
HORIZON, ARMS = 200, 10


def measure(context: ClaimContext) -> pd.DataFrame:
    eta = exploration_rate(horizon=HORIZON, n_arms=ARMS, delta=0.01) / 2
    rows = []
    for seed in range(context.count(300, least=9)):
        rng = context.rng(seed)
        contexts = rng.uniform(-1, 1, (ARMS, 5))
        means = np.exp(-(contexts**2).sum(axis=1))
        episode = fixed_arms(contexts, means, rng.standard_normal(HORIZON))
        uniform = HORIZON * (means.max() - means.mean())
        for gamma in GAMMAS:
            regret = play(KernelUCB(RBF(2.0), gamma, eta), episode).pseudo_regret.sum()
            rows.append({"gamma": gamma, "seed": seed, "pseudo_regret": regret, "uniform": uniform})
    return pd.DataFrame(rows)


MEANINGS = {
    "uniform": "The expected pseudo-regret of uniform play on the same instance.",
}

RULE = """Pick the best γ on a third of the instances. On the others, pair its pseudo-regret with
the exact one of uniform play. The statement is supported if the 95% interval of the difference
favours KernelUCB, contradicted if it favours uniform play, and otherwise inconclusive."""


def decide(evidence: pd.DataFrame) -> list[Part]:
    best = evidence.query("seed % 3 == 0").groupby("gamma")["pseudo_regret"].mean().idxmin()
    runs = rows_with(_reported(evidence), gamma=best)
    change = mean_interval(runs["difference"])
    uniform = f"{runs['uniform'].mean():.1f}"
    text = (
        f"With γ = {best:g}, its regret less that of uniform play is {change:.1f}, where uniform "
        f"play has {uniform}."
    )
    numbers = {"change": f"{change:.1f}", "uniform": uniform}
    return [Part("the best γ beats uniform play", below_zero(change), text, True, numbers)]


def _reported(evidence: pd.DataFrame) -> pd.DataFrame:
    return evidence.query("seed % 3 > 0").eval("difference = pseudo_regret - uniform")


def tabulate(evidence: pd.DataFrame) -> pd.DataFrame:
    return with_intervals(_reported(evidence), ["gamma"], ["pseudo_regret", "difference"])


CAPTION = """Does KernelUCB learn in the authors' demonstration? Its pseudo-regret less that of
uniform play, with the 95% interval over the instances. Below zero favours KernelUCB."""


def draw(figure: Any, evidence: pd.DataFrame) -> None:
    figure.set_size_inches(style.COLUMN, 2.6)
    axes = figure.subplots()
    table = tabulate(evidence)
    style.band(axes, table["gamma"], table, "difference", marker="o", color=palette.BLUE)
    axes.axhline(0, color=palette.BLACK, linewidth=1)
    axes.set(xscale="log", xlabel="regularisation γ", ylabel="regret less uniform play's")
