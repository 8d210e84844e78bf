from itertools import product
from typing import Any

import pandas as pd

from kernelucb import KernelUCB
from kernelucb.analysis import style
from kernelucb.baselines.methods import ScikitLearn
from kernelucb.trial.agreement import disagreements
from kernelucb.trial.claim import Trial
from kernelucb.trial.verdicts import INCONCLUSIVE, SUPPORTED, Part, holds

STATEMENT = "Iterative inversion and lazy variance change the cost, not the choices."
DATA = "RBF rewards in 3 dimensions, against a GP that is refitted every round"

# Arms, whether they are fresh, rounds, and the memory budget: with none, widths are lazy.
PATHS = {
    "fixed arms, cached": (500, False, 250, 1e9),
    "fixed arms, lazy": (500, False, 250, 0),
    "fresh contexts, lazy": (60, True, 700, 1e9),
}


def measure(trial: Trial) -> pd.DataFrame:
    rows, kernel = [], {"kind": "rbf", "length_scale": 0.3}
    for (path, (arms, fresh, rounds, budget)), seed in product(
        PATHS.items(), range(trial.count(1, 1))
    ):
        horizon = trial.count(rounds, least=40)
        world = trial.synthetic(seed, kernel=kernel, arms=arms, dimension=3, fresh=fresh)
        policy: Any = KernelUCB(world.kernel, 1.0, 0.5, memory_budget=budget)
        dense = ScikitLearn(0.3, 1.0, horizon, 3)
        episode = world.episode(trial.rng(arms, seed), horizon)
        rows.append(
            {
                "path": path,
                "rounds": horizon,
                "different": disagreements(policy, dense, episode, lambda t: 0.5),
                "operations": policy._ridge.posterior.factor.operations,
                "dense_operations": dense.operations,
                "all_widths_operations": arms * sum(t**2 for t in range(horizon)) // 2,
            }
        )
    return pd.DataFrame(rows)


RULE = """Contradicted if a path once plays an arm that the dense method scores more than 1e-9
below its best, or if it does not spend fewer multiply-adds on factorising and solving. Supported
if each lazy path also spends a tenth less than it takes to solve for all widths on a factor that
is kept; otherwise inconclusive. The inversion is kept as a Cholesky factor."""


def decide(evidence: pd.DataFrame) -> list[Part]:
    different, rounds = evidence["different"].sum(), evidence["rounds"].sum()
    saving = evidence["dense_operations"] / evidence["operations"]
    text = f"{saving.min():.0f} to {saving.max():.0f} times fewer operations"
    lazy = evidence[evidence["path"].str.endswith("lazy")]
    pruned = lazy["all_widths_operations"] / lazy["operations"]
    gain = f"lazy variance alone gives {pruned.min():.1f} to {pruned.max():.1f}"
    return [
        Part("same choices", holds(different == 0), f"{different} of {rounds:,} choices differ"),
        Part("lower cost", holds(saving.min() > 1), text),
        Part("lazy variance saves", SUPPORTED if pruned.min() > 1.1 else INCONCLUSIVE, gain),
    ]


def tabulate(evidence: pd.DataFrame) -> pd.DataFrame:
    return evidence.groupby("path", sort=False).sum().reset_index()


CAPTION = """How much work is saved? Multiply-adds in factorisations and triangular solves,
counted over all runs of each path. The same streams gave the same choices."""


def draw(figure: Any, evidence: pd.DataFrame) -> None:
    table, axes = tabulate(evidence), figure.subplots()
    figure.set_size_inches(8, 2.8)
    axes.hlines(table["path"], table["operations"], table["dense_operations"], style.GREY)
    axes.semilogx(table["operations"], table["path"], "o", markersize=8, label="this library")
    axes.plot(table["dense_operations"], table["path"], "s", markersize=8, label="dense method")
    axes.plot(table["all_widths_operations"], table["path"], "^", label="all widths, no refit")
    axes.set(xlabel="multiply-adds", ymargin=0.25)
    style.legend(figure)
