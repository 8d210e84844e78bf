from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from kernelucb import KernelUCB
from kernelucb._types import State
from kernelucb.study import palette
from kernelucb.study.analysis import style
from kernelucb.study.claims.context import ClaimContext
from kernelucb.study.claims.search import ALWAYS, Between, OneOf, search
from kernelucb.study.claims.verdicts import (
    INCONCLUSIVE,
    SUPPORTED,
    Part,
    holds,
    listed_rows,
    rows_with,
    same_choices,
    searched,
)
from kernelucb_workflow.claims.agreement import (
    SMALL_PROBLEMS,
    disagreements,
    exact_row,
    small_problem,
)
from kernelucb_workflow.claims.plain_methods import PlainFresh, ScikitLearn

SOURCE = "poster"
TITLE = "Fast updates"
STATEMENT = "Iterative inversion and lazy variance change the cost, not the choices."
DATA = "RBF rewards in 3 dimensions, against a GP that is refitted every round; a search"

# Arms, whether they are fresh, rounds, and the memory budget: with none, widths are lazy.
FRESH = "fresh contexts, lazy"
PATHS = {
    "fixed arms, covariance": (500, False, 250, 1e9),
    "fixed arms, lazy": (500, False, 250, 0),
    FRESH: (60, True, 700, 1e9),
}
PROBLEMS = {
    **SMALL_PROBLEMS,
    "horizon": Between(2, 600, ordinary=(100, 500), whole=True),  # fresh contexts turn lazy at 400
    "n_arms": Between(2, 100, ordinary=(10, 40), whole=True),
    "memory_budget": OneOf((0, 1e4, 1e9)),
}


def measure(context: ClaimContext) -> pd.DataFrame:
    rows = []
    kernel = {"kind": "rbf", "length_scale": 0.3}
    seeds = range(context.count(1, least=1))
    for (path, (arms, fresh, rounds, budget)), seed in product(PATHS.items(), seeds):
        horizon = context.count(rounds, least=40)
        world = context.synthetic(seed, kernel=kernel, arms=arms, dimension=3, fresh=fresh)
        policy: Any = KernelUCB(world.kernel, 1.0, 0.5, memory_budget=budget, solver=_solver(fresh))
        dense = ScikitLearn(0.3, 1.0, horizon, 3)
        episode = world.episode(context.rng(arms, seed), horizon)
        rows.append(
            {
                "path": path,
                "rounds": horizon,
                "different": disagreements(policy, dense, episode, lambda t: 0.5),
                "operations": policy._ridge.operations,
                "dense_operations": dense.operations,
                "all_widths_operations": arms * sum(t**2 for t in range(horizon)) // 2,
            }
        )
    rows += search(
        context, "searched problems", PROBLEMS, partial(_check, context), 80, holds=ALWAYS
    )
    return pd.DataFrame(rows)


def _solver(fresh: bool) -> Any:
    """Left to itself, the library is lazy on fresh contexts only after a longer history."""
    return "lazy" if fresh else "auto"


def _check(context: ClaimContext, point: State, rng: np.random.Generator) -> State:
    kernel, episode = small_problem(context, point)
    gamma = point["gamma"]
    eta = point["eta"]
    policy = KernelUCB(
        kernel, gamma, eta, memory_budget=point["memory_budget"], solver=_solver(point["fresh"])
    )
    plain = PlainFresh(point["length_scale"], gamma, episode.rounds, point["dimension"])
    return exact_row(point, disagreements(policy, plain, episode, lambda t: eta))


MEANINGS = {
    "path": "Which of the library's ways of scoring was used.",
    "operations": "The multiply-adds that it spent on factorising and solving.",
    "dense_operations": "The same for a Gaussian process that is refitted every round.",
    "all_widths_operations": "The same for updating the factor, and solving for every arm.",
    "memory_budget": "The bytes that the policy may spend on a cache.",
}

RULE = """Contradicted if a path once plays an arm that the dense method scores more than 10⁻⁹ below
its best, here or in the search, or if it does not spend fewer multiply-adds on factorising and
solving. Supported if on fresh contexts lazy variance also spends a tenth less than it takes to
solve for all widths on a factor that is kept; otherwise inconclusive. On fixed arms it only puts
work off, and the saving comes from reusing solves. The inversion is kept as a Cholesky factor."""


def decide(evidence: pd.DataFrame) -> list[Part]:
    runs = listed_rows(evidence)
    saving = runs["dense_operations"] / runs["operations"]
    text = f"They take {saving.min():,.0f} to {saving.max():,.0f} times fewer operations."
    lazy = rows_with(runs, path=FRESH)
    pruned = lazy["all_widths_operations"] / lazy["operations"]
    gain = f"On fresh contexts, lazy variance alone saves a factor of {pruned.min():.1f}."
    return [
        same_choices(runs),
        searched(evidence, "searched problems"),
        Part("lower cost", holds(saving.min() > 1), text),
        Part("lazy variance saves", SUPPORTED if pruned.min() > 1.1 else INCONCLUSIVE, gain),
    ]


def tabulate(evidence: pd.DataFrame) -> pd.DataFrame:
    return listed_rows(evidence).groupby("path", sort=False).sum().reset_index()


CAPTION = """How much work is saved? Multiply-adds in factorisations and triangular solves,
counted over all runs of each path. The same streams gave the same choices."""


def draw(figure: Any, evidence: pd.DataFrame) -> None:
    table = tabulate(evidence)
    axes = figure.subplots()
    figure.set_size_inches(style.WIDTH, 2.4)
    axes.hlines(table["path"], table["operations"], table["dense_operations"], palette.GREY)
    axes.semilogx(table["operations"], table["path"], "o", markersize=8, label="this library")
    axes.plot(table["dense_operations"], table["path"], "s", markersize=8, label="dense method")
    axes.plot(table["all_widths_operations"], table["path"], "^", label="all widths, no refit")
    axes.set(xlabel="multiply-adds", ymargin=0.25)
    style.legend(figure)
