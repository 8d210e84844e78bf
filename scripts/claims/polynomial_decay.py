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
from kernelucb.study.claims.verdicts import Part, never_broken, rows_with, searched
from kernelucb.theory import effective_dimension
from kernelucb_workflow.claims.limits import corrected_decay_limit, printed_decay_limit
from kernelucb_workflow.claims.spectra import power_spectrum

TITLE = "Polynomial decay"
STATEMENT = "If λᵢ ≤ C·i^(−α) for some α > 1, then d̃ ≤ 1 + (C/(γ ln T))^(1/α)."
DATA = "a search over α, C, γ and T, among spectra that T contexts with k(x, x) ≤ 1 could have"

SPECTRA = {
    "alpha": Between(1.01, 8, ordinary=(2, 3)),
    "C": Between(0.1, 1e5, ordinary=(1, 10)),
    "gamma": Between(1e-4, 1e3, ordinary=(0.5, 2)),
    "horizon": Between(2, 3e4, ordinary=(100, 1000), whole=True),
}
SEARCHES = {  # the limit, and the variables
    "the printed limit": ("printed", SPECTRA),
    "the printed limit for α ≥ 2": ("printed", SPECTRA | {"alpha": Between(2, 8, ordinary=(2, 3))}),
    "the limit with C/(α − 1) for C": ("corrected", SPECTRA),
}


def measure(context: ClaimContext) -> pd.DataFrame:
    alphas = (1.05, 1.1, 1.25, 1.5, 1.75, 1.9, 2.0, 2.5, 3.0, 4.0)
    rows = [_limits(alpha, 1000, 1.0, 10_000) | {"stage": "example"} for alpha in alphas]
    for name, (limit, variables) in SEARCHES.items():
        rows += search(context, name, variables, partial(_check, limit), 1000, holds=ALWAYS)
    return pd.DataFrame(rows)


def _limits(alpha: float, C: float, gamma: float, horizon: int) -> State:
    spectrum = power_spectrum(C, alpha, horizon, horizon)
    return {
        "alpha": alpha,
        "C": spectrum[0],
        "gamma": gamma,
        "horizon": horizon,
        "effective_dim": effective_dimension(spectrum, gamma, horizon=horizon),
        "printed": printed_decay_limit(spectrum[0], alpha, gamma, horizon),
        "corrected": corrected_decay_limit(spectrum[0], alpha, gamma, horizon),
    }


def _check(limit: str, point: State, rng: np.random.Generator) -> State:
    row = _limits(**point)
    words = (
        f"α = {row['alpha']}, C = {number(row['C'])}, γ = {number(row['gamma'])}, "
        f"T = {number(point['horizon'])}"
    )
    return row | {"ratio": (row["effective_dim"] - 1) / (row[limit] - 1), "instance": words}


MEANINGS = {
    "alpha": "α, the exponent with which the eigenvalues decay.",
    "C": "The largest eigenvalue.",
    "effective_dim": "d̃ of that spectrum.",
    "printed": "The printed limit on d̃.",
    "corrected": "The limit with C/(α − 1) for C.",
}

RULE = """The search maximises (d̃ − 1) ÷ (the limit − 1), since d̃ is never below 1, on the largest
spectrum that the assumption allows. A limit is contradicted if one spectrum exceeds it, in the
search or in the figure, and otherwise supported."""


def decide(evidence: pd.DataFrame) -> list[Part]:
    drawn = tabulate(evidence)
    above = drawn["effective_dim"] > drawn["printed"]
    text = "Of the figure's {cases} spectra, {broken} exceed the printed limit."
    ratio = "(d̃ − 1) ÷ (the limit − 1)"
    searches = [
        searched(evidence, name, ratio, as_printed=name == "the printed limit") for name in SEARCHES
    ]
    return [*searches, never_broken("the figure's spectra", above, text)]


def tabulate(evidence: pd.DataFrame) -> pd.DataFrame:
    columns = ["alpha", "C", "gamma", "horizon", "effective_dim", "printed", "corrected"]
    return rows_with(evidence, stage="example")[columns]


CAPTION = """Does d̃ stay under the limits? C is at most 1,000, γ = 1 and T = 10⁴, with exact
values. Below α = 2 it crosses the printed limit, which lacks the factor 1/(α − 1) of the tail's
integral."""


def draw(figure: Any, evidence: pd.DataFrame) -> None:
    table = tabulate(evidence)
    axes = figure.subplots()
    axes.semilogy(table["alpha"], table["effective_dim"], "o", label="effective dimension")
    axes.plot(table["alpha"], table["printed"], "--", color=palette.RED, label="printed limit")
    axes.plot(table["alpha"], table["corrected"], color=palette.GREEN, label="corrected limit")
    axes.set(xlabel="decay exponent α", ylabel="dimensions")
    style.legend(figure)
