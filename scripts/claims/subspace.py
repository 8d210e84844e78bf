from itertools import product
from typing import Any

import pandas as pd

from kernelucb import KernelUCB
from kernelucb.analysis import style
from kernelucb.analysis.statistics import log_slope_over_seeds
from kernelucb.analysis.summaries import with_intervals
from kernelucb.simulation.bound_check import played_spectrum
from kernelucb.simulation.trace import play
from kernelucb.theory import effective_dimension
from kernelucb.trial.claim import Trial
from kernelucb.trial.verdicts import Part, at_most, holds

STATEMENT = "Data in a d′-dimensional subspace have d̃ ≤ d′."
DATA = "linear rewards; subspaces of 3 to 12 dimensions in 12 to 96"


def measure(trial: Trial) -> pd.DataFrame:
    rows, horizon = [], trial.count(300, least=40)
    for inner, outer, seed in product((3, 6, 12), (12, 24, 48, 96), range(trial.count(12))):
        shape = {"arms": 8, "dimension": outer, "subspace": inner, "fresh": True}
        world = trial.synthetic(inner, outer, seed, kernel={"kind": "linear"}, **shape)
        episode = world.episode(trial.rng(inner, outer, seed), horizon)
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
    return pd.DataFrame(rows)


RULE = """Contradicted if d̃ > d′ in one run, at γ = 1e-6; otherwise supported. Beside the
statement: regret ignores the ambient dimension if its exponent in it is at most 0.1, by the 95%
interval."""


def decide(evidence: pd.DataFrame) -> list[Part]:
    over = (evidence["effective_dim"] > evidence["subspace"]).sum()
    outer, inner = (
        log_slope_over_seeds(evidence, x, "pseudo_regret") for x in ("dimension", "subspace")
    )
    growth = f"regret's exponent is {outer:.2f} in the ambient dimension and {inner:.2f} in d′"
    return [
        Part("d̃ ≤ d′", holds(over == 0), f"d̃ > d′ in {over} of {len(evidence)} runs"),
        Part("regret ignores the ambient dimension", at_most(outer, 0.1), growth, False),
    ]


def tabulate(evidence: pd.DataFrame) -> pd.DataFrame:
    by = ["subspace", "dimension"]
    largest = evidence.groupby(by)["effective_dim"].max().reset_index()
    return largest.merge(with_intervals(evidence, by, ["pseudo_regret"]))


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
