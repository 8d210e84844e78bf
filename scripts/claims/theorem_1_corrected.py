import math
from typing import Any

import numpy as np
import pandas as pd

from kernelucb._types import State
from kernelucb.study.analysis import bound_plots, style
from kernelucb.study.analysis.wording import number
from kernelucb.study.claims.context import ClaimContext
from kernelucb.study.claims.search import ALWAYS, WITH_HIGH_PROBABILITY, Between, search
from kernelucb.study.claims.verdicts import (
    Part,
    holds,
    rows_with,
    searched,
    searched_controls,
    violation_table,
    within_bound,
)
from kernelucb.study.simulation.instances import random_instance
from kernelucb.study.simulation.long_runs import BROKEN, CORRECTED, PRINTED, UNDERSTATED, UNIFORM
from kernelucb.theory import corrected_regret_bound, regret_bound
from kernelucb_workflow.claims.trials import (
    BANDITS,
    HORIZONS,
    LONG_BANDITS,
    BanditCheck,
    counterexample_runs,
    grid_runs,
    long_searches,
    over,
    seeded_runs,
)

SOURCE = "this project"
TITLE = "Our Theorem 2, for a known norm"
STATEMENT = """Given B ≥ ‖θ*‖ and the rate β in place of η, SupKernelUCB's regret is within the
corrected bound with probability 1 − δ. For γ ≤ 1/B, that bound is within Theorem 1's."""
DATA = """the counterexamples and the grid that Theorem 1 faces, with B = ‖θ*‖; the same search,
with B from 1 to 1,000 times ‖θ*‖"""

MARGIN = {"norm_margin": Between(1, 1000, ordinary=(1, 2))}  # B ÷ ‖θ*‖
SEARCHES = {"all instances": {**BANDITS, **MARGIN}, "long horizons": {**LONG_BANDITS, **MARGIN}}
CONTROLS = {
    "uniform play": UNIFORM,
    "a policy that is told 1 − r": BROKEN,
    "a norm bound of ‖θ*‖/100": UNDERSTATED,
}
BOUND_ARGUMENTS = {
    "horizon": Between(3, 1e30, ordinary=(1e3, 1e6), whole=True),
    "n_arms": Between(1, 1e12, ordinary=(2, 100), whole=True),
    "failure": Between(1e-12, 0.999, ordinary=(0.01, 0.1)),  # δ
    "effective_dim": Between(1, 1e9, ordinary=(1, 30), whole=True),
    "norm_bound": Between(1e-8, 1e8, ordinary=(0.5, 2)),
}
WITHIN, BEYOND = "within the printed bound for γ ≤ 1/B", "a γ above 1/B"
FORMULAS = {
    WITHIN: BOUND_ARGUMENTS | {"gamma_times_bound": Between(1e-8, 1, ordinary=(0.5, 1))},
    BEYOND: BOUND_ARGUMENTS | {"gamma_times_bound": Between(1, 1e8, ordinary=(1, 2))},
}


def measure(context: ClaimContext) -> pd.DataFrame:
    rows = counterexample_runs(context, CORRECTED) + grid_runs(context, CORRECTED)
    ordinary = random_instance(context.rng("ordinary"), "RBF", n_arms=50, spread=3).with_norm(1.0)
    for policy in (PRINTED, CORRECTED):
        rows += seeded_runs(
            context, "ordinary", ordinary, policy, HORIZONS, context.count(10, least=1)
        )
    for name, variables in SEARCHES.items():
        rows += search(
            context,
            name,
            variables,
            BanditCheck(CORRECTED, over("corrected_bound")),
            1000,
            holds=WITH_HIGH_PROBABILITY,
        )
    rows += long_searches(context, CONTROLS, "corrected_bound")
    for name, arguments in FORMULAS.items():
        rows += search(context, name, arguments, _over_the_printed_bound, 1000, holds=ALWAYS)
    return pd.DataFrame(rows)


def _over_the_printed_bound(at: State, rng: np.random.Generator) -> State:
    """The corrected bound at the most information gain that d̃ allows, over the printed bound.

    The printed one is least for a true norm of 0, whatever B is.
    """
    T = at["horizon"]
    B = at["norm_bound"]
    dimension = min(at["effective_dim"], T)
    gamma = at["gamma_times_bound"] / B
    given: State = {"horizon": T, "n_arms": at["n_arms"], "gamma": gamma, "delta": at["failure"]}
    gain = dimension * max(math.log(T / (dimension * gamma) + 1), math.log(T))
    corrected = corrected_regret_bound(**given, information_gain=gain, norm_bound=B)
    printed = regret_bound(**given, effective_dim=dimension, theta_norm=0)
    words = f"B = {number(B)}, γ = {number(gamma)}, d̃ = {number(dimension)}, T = {number(T)}"
    return {"ratio": corrected / printed, "instance": words}


MEANINGS = {
    "failure": "δ, in a comparison of the two bounds' formulas.",
    "gamma_times_bound": "γ·B, in that comparison. The paper advises 1.",
}


RULE = """As for Theorem 1, each instance is judged alone. One that breaks the bound more often
than δ allows contradicts it. It is supported if no listed run breaks it, if each search's worst
instance keeps the exact 95% interval of its rate within δ on fresh runs, and if the search catches
all three controls. Those are held to the bound for the true norm. A further search compares the two
bounds' formulas for γ ≤ 1/B. One excess contradicts the statement, and the search has to find one
for a larger γ. Beside this, the bound should be below T from T = 10⁸ on, for an ordinary instance
of 50 arms."""


def decide(evidence: pd.DataFrame) -> list[Part]:
    controls = searched_controls(evidence, CONTROLS, "regret ÷ bound")
    listed = evidence[evidence["stage"].isin(["counterexample", "grid"])]
    where = "On the counterexamples and the grid"
    of_bounds = "corrected ÷ printed bound"
    beyond = searched_controls(evidence, [BEYOND], of_bounds)
    return [
        within_bound("the listed instances", where, listed, "corrected_bound"),
        *(searched(evidence, name, "regret ÷ bound", controls=controls) for name in SEARCHES),
        searched(evidence, WITHIN, of_bounds, controls=beyond),
        *controls,
        *beyond,
        _bites(rows_with(evidence, dataset="ordinary")),
    ]


def _bites(runs: pd.DataFrame) -> Part:
    ours = rows_with(runs, policy=CORRECTED).groupby("horizon")["corrected_bound"].max()
    printed = rows_with(runs, policy=PRINTED).groupby("horizon")["bound"].max()
    start, later = (10 * bound.index[bound >= bound.index].max() for bound in (ours, printed))
    text = (
        f"Among powers of ten, it is first below T at {number(start)}, and the printed bound at "
        f"{number(later)}. At T = {number(ours.index[-1])} the printed bound is "
        f"{number(printed.iloc[-1] / ours.iloc[-1])} times as large."
    )
    return Part("below T on an ordinary instance", holds(start <= 1e8), text, False)


def tabulate(evidence: pd.DataFrame) -> pd.DataFrame:
    known = "stage == 'counterexample' and horizon == 1e15"
    ordinary = f"dataset == 'ordinary' and policy == '{CORRECTED}' and horizon in [1e6, 1e8, 1e15]"
    shown = evidence.query(f"{known} or {ordinary} or stage == 'confirmation'")
    return violation_table(shown, "corrected_bound")


CAPTION = """Does the corrected bound hold, and does it say more? Left: on an ordinary instance it
falls below T much sooner than the printed one. Lines are medians, and bands span the middle 95% of
the runs. Right: one dot for each instance of the searches. The three controls cross the bound, and
the corrected policy does not."""


def draw(figure: Any, evidence: pd.DataFrame) -> None:
    figure.set_size_inches(style.WIDTH, 3.7)
    left, right = figure.subplots(1, 2)
    bound_plots.regret_and_bounds(
        left, rows_with(evidence, dataset="ordinary"), [PRINTED, CORRECTED]
    )
    left.set_title("50 arms, the RBF kernel, ‖θ*‖ = 1")
    bound_plots.searches(right, evidence, [*CONTROLS.values(), CORRECTED])
    style.legend(figure)
