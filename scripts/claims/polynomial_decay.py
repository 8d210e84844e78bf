from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from kernelucb.analysis import style
from kernelucb.theory import effective_dimension
from kernelucb.trial.claim import Trial
from kernelucb.trial.limits import corrected_decay_limit, printed_decay_limit
from kernelucb.trial.verdicts import Part, holds

STATEMENT = "If λᵢ ≤ C·i^(−α) for some α > 1, then d̃ ≤ 1 + (C/(γ ln T))^(1/α)."
DATA = "the spectra C·i^(−α) that sum to at most T = 10,000"


def measure(trial: Trial) -> pd.DataFrame:
    rows, horizon = [], 10_000
    alphas = (1.05, 1.1, 1.25, 1.5, 1.75, 1.9, 2.0, 2.5, 3.0, 4.0)
    for alpha, C, gamma in product(alphas, (10, 100, 1000, 3000), (0.1, 1.0, 10.0)):
        spectrum = C * np.arange(1.0, horizon + 1) ** -alpha
        if spectrum.sum() <= horizon:  # or no T contexts with k(x, x) ≤ 1 could have it
            rows.append(
                {
                    "alpha": alpha,
                    "C": C,
                    "gamma": gamma,
                    "effective_dim": effective_dimension(spectrum, gamma, horizon=horizon),
                    "printed": printed_decay_limit(C, alpha, gamma, horizon),
                    "corrected": corrected_decay_limit(C, alpha, gamma, horizon),
                }
            )
    return pd.DataFrame(rows)


RULE = "A limit is contradicted if one spectrum exceeds it; otherwise it is supported."


def decide(evidence: pd.DataFrame) -> list[Part]:
    def part(name: str, rows: pd.DataFrame, limit: str, as_printed: bool) -> Part:
        over = rows[rows["effective_dim"] > rows[limit]]
        where = (
            f", at α from {over['alpha'].min():g} to {over['alpha'].max():g}" if len(over) else ""
        )
        text = f"{len(over)} of {len(rows)} spectra exceed the {limit} limit{where}"
        return Part(name, holds(over.empty), text, as_printed)

    return [
        part("the printed limit", evidence, "printed", True),
        part("the printed limit for α ≥ 2", evidence[evidence["alpha"] >= 2], "printed", False),
        part("the limit with C/(α − 1) for C", evidence, "corrected", False),
    ]


def tabulate(evidence: pd.DataFrame) -> pd.DataFrame:
    return evidence[(evidence["C"] == 1000) & (evidence["gamma"] == 1)]


CAPTION = """Does d̃ stay under the limits? C = 1,000 and γ = 1, with exact values. Below α = 2 it
crosses the printed limit, which lacks the factor 1/(α − 1) of the tail's integral."""


def draw(figure: Any, evidence: pd.DataFrame) -> None:
    table, axes = tabulate(evidence), figure.subplots()
    axes.semilogy(table["alpha"], table["effective_dim"], "o", label="effective dimension")
    axes.plot(table["alpha"], table["printed"], "--", color=style.RED, label="printed limit")
    axes.plot(table["alpha"], table["corrected"], color=style.GREEN, label="corrected limit")
    axes.set(xlabel="decay exponent α", ylabel="dimensions")
    style.legend(figure)
