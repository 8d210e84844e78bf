from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from kernelucb._types import State
from kernelucb.study import palette
from kernelucb.study.analysis import style
from kernelucb.study.analysis.wording import number
from kernelucb.study.claims.context import ClaimContext
from kernelucb.study.claims.search import ALWAYS, Between, search
from kernelucb.study.claims.verdicts import Part, holds, searched
from kernelucb.theory import information_gain
from kernelucb_workflow.claims.limits import information_floor
from kernelucb_workflow.claims.spectra import FAMILIES, power_spectrum, random_spectrum

TITLE = "Information gain"
STATEMENT = "The information gain I is at least Ω(d̃ ln ln T)."
AMENDMENT = """Only for d̃ ≥ 2, which is our condition. Without it the statement is false, since
with d̃ = 1 the gain can be arbitrarily small."""
DATA = "random spectra of five shapes, and a search over their size, decay, γ and T"

SPECTRA = {
    "horizon": Between(2, 1e15, ordinary=(100, 1e4), whole=True),
    "gamma": Between(1e-6, 1e3, ordinary=(0.5, 2)),
    "largest": Between(1e-4, 1e12, ordinary=(10, 1000)),
    "alpha": Between(1e-3, 10, ordinary=(1, 3)),
    "rank": Between(2, 3000, ordinary=(20, 100), whole=True),
}


def measure(context: ClaimContext) -> pd.DataFrame:
    rows = []
    rng = context.rng()
    for family, _ in product(FAMILIES, range(context.count(4000))):
        horizon = int(10 ** rng.uniform(1, 9))
        gamma = 10 ** rng.uniform(-3, 1)
        spectrum = random_spectrum(family, rng, horizon)
        gain = information_gain(spectrum, gamma)
        floor = information_floor(spectrum, gamma, horizon)
        rows.append({"family": family, "gain": gain, "floor": floor})
    return pd.DataFrame(
        rows + search(context, "searched spectra", SPECTRA, _check, 2000, holds=ALWAYS)
    )


def _check(point: State, rng: np.random.Generator) -> State:
    horizon = point["horizon"]
    gamma = point["gamma"]
    spectrum = power_spectrum(point["largest"], point["alpha"], point["rank"], horizon)
    floor = information_floor(spectrum, gamma, horizon)
    words = (
        f"{len(spectrum):,} eigenvalues {number(spectrum[0])}·i^(−{point['alpha']}), "
        f"γ = {number(gamma)}, T = {number(horizon)}"
    )
    return {"ratio": floor / information_gain(spectrum, gamma), "instance": words}


MEANINGS = {
    "family": "The shape of the random spectrum.",
    "gain": "I, its information gain.",
    "floor": "The proved floor on I, from d̃ and T.",
    "largest": "The largest eigenvalue that the search asked for.",
    "alpha": "The exponent with which the eigenvalues decay.",
    "rank": "The number of eigenvalues that the search asked for.",
}

RULE = """The proofs give the explicit form I ≥ ½(d̃ − 1)·ln(1 + ln T), which is the
statement wherever d̃ ≥ 2. Contradicted if one spectrum falls below it; otherwise supported."""


def decide(evidence: pd.DataFrame) -> list[Part]:
    below = (evidence["gain"] < evidence["floor"]).sum()
    closest = tabulate(evidence)["least_gain_over_floor"].min()
    text = (
        f"Of {evidence['gain'].count():,} random spectra, {below} fall below the floor, and the "
        f"closest is {closest:.2f} times it."
    )
    return [
        Part("random spectra", holds(below == 0), text),
        searched(evidence, "searched spectra", "the floor ÷ I"),
    ]


def tabulate(evidence: pd.DataFrame) -> pd.DataFrame:
    rows = evidence[evidence["floor"] > 0]
    ratios = (rows["gain"] / rows["floor"]).groupby(rows["family"])
    table = ratios.agg(spectra_with_a_floor="size", least_gain_over_floor="min", median="median")
    return table.reset_index()


CAPTION = "Does any spectrum fall below the floor? One dot for each spectrum with d̃ ≥ 2."


def draw(figure: Any, evidence: pd.DataFrame) -> None:
    axes = figure.subplots()
    rows = evidence[evidence["floor"] > 0]
    axes.loglog(rows["floor"], rows["gain"], ".", markersize=2, alpha=0.4, rasterized=True)
    ends = [rows["floor"].min(), rows["floor"].max()]
    axes.plot(ends, ends, color=palette.BLACK, label="the floor")
    axes.set(xlabel=r"½($\tilde d$ − 1)·ln(1 + ln T)", ylabel="information gain I")
    style.legend(figure)
