from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from kernelucb import KernelUCB
from kernelucb._types import State
from kernelucb.study.analysis import style
from kernelucb.study.analysis.statistics import log_slope_over_seeds
from kernelucb.study.analysis.summaries import with_intervals
from kernelucb.study.analysis.wording import number
from kernelucb.study.claims.context import ClaimContext
from kernelucb.study.claims.search import ALWAYS, Between, search
from kernelucb.study.claims.verdicts import Part, at_most, listed_rows, never_broken, searched
from kernelucb.study.game import play
from kernelucb.study.simulation.bound_check import played_spectrum
from kernelucb.theory import effective_dimension
from kernelucb_workflow.claims.spectra import subspace_spectrum

TITLE = "Data in a subspace"
STATEMENT = "Data in a d′-dimensional subspace have d̃ ≤ d′."
DATA = "linear rewards on subspaces of 3 to 12 dimensions in 12 to 96; a search over d′, d, γ and T"

SUBSPACES = {
    "inner": Between(1, 40, ordinary=(3, 12), whole=True),
    "outer": Between(40, 200, ordinary=(40, 100), whole=True),
    "horizon": Between(2, 500, ordinary=(50, 200), whole=True),
    "gamma": Between(1e-12, 1e3, ordinary=(0.5, 2)),
}


def measure(context: ClaimContext) -> pd.DataFrame:
    rows = []
    horizon = context.count(300, least=40)
    for inner, outer, seed in product((3, 6, 12), (12, 24, 48, 96), range(context.count(12))):
        shape = {"arms": 8, "dimension": outer, "subspace": inner, "fresh": True}
        world = context.synthetic(inner, outer, seed, kernel={"kind": "linear"}, **shape)
        episode = world.episode(context.rng(inner, outer, seed), horizon)
        trace = play(KernelUCB(world.kernel, gamma=1.0, eta=0.5), episode)
        spectrum = played_spectrum(world.kernel, episode, trace)
        rows.append(
            {
                "subspace": inner,
                "dimension": outer,
                "seed": seed,
                # A small γ counts every direction that is there, so it is the hardest case.
                "effective_dim": effective_dimension(spectrum, 1e-6, horizon=horizon),
                "pseudo_regret": trace.pseudo_regret.sum(),
            }
        )
    return pd.DataFrame(
        rows + search(context, "searched subspaces", SUBSPACES, _check, 300, holds=ALWAYS)
    )


def _check(point: State, rng: np.random.Generator) -> State:
    inner, outer, horizon, gamma = (point[key] for key in SUBSPACES)
    found = effective_dimension(
        subspace_spectrum(rng, horizon, inner, outer), gamma, horizon=horizon
    )
    words = f"d′ = {inner}, d = {outer}, γ = {number(gamma)}, T = {horizon}"
    return {"ratio": found / inner, "instance": words}


MEANINGS = {
    "subspace": "d′, the dimension of the subspace that holds the contexts.",
    "inner": "d′ in the search.",
    "outer": "d in the search.",
}

RULE = """Contradicted if d̃ > d′ in one run, at γ = 10⁻⁶, or in the search; otherwise supported.
Beside the statement: regret ignores the ambient dimension if its exponent in it is at most 0.1, by
the 95% interval."""


def decide(evidence: pd.DataFrame) -> list[Part]:
    runs = listed_rows(evidence)
    too_many = runs["effective_dim"] > runs["subspace"]
    outer = log_slope_over_seeds(runs, "dimension", "pseudo_regret")
    inner = log_slope_over_seeds(runs, "subspace", "pseudo_regret")
    growth = f"Regret's exponent is {outer:.2f} in the ambient dimension and {inner:.2f} in d′."
    return [
        never_broken("d̃ ≤ d′", too_many, "In {broken} of {cases} runs, d̃ exceeds d′."),
        searched(evidence, "searched subspaces", "d̃ ÷ d′"),
        Part("regret ignores the ambient dimension", at_most(outer, 0.1), growth, False),
    ]


def tabulate(evidence: pd.DataFrame) -> pd.DataFrame:
    by = ["subspace", "dimension"]
    runs = listed_rows(evidence)
    largest = runs.groupby(by)["effective_dim"].max().reset_index()
    return largest.merge(with_intervals(runs, by, ["pseudo_regret"]))


CAPTION = """Does the ambient dimension matter? Left: the largest d̃ of any run. Right: KernelUCB's
pseudo-regret, with 95% intervals over seeds. Flat lines mean that only d′ counts."""


def draw(figure: Any, evidence: pd.DataFrame) -> None:
    left, right = style.panels(figure, 2)
    for inner, rows in tabulate(evidence).groupby("subspace"):
        left.plot(rows["dimension"], rows["effective_dim"], "o-", label=f"d′ = {inner}")
        style.band(right, rows["dimension"], rows, "pseudo_regret", marker="o")
    left.set(xlabel="ambient dimension", ylabel="effective dimension", ylim=(0, None))
    right.set(xlabel="ambient dimension", ylabel="pseudo-regret", ylim=(0, None))
    style.legend(figure)
