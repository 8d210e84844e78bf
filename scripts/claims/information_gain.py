from itertools import product
from typing import Any

import pandas as pd

from kernelucb.analysis import style
from kernelucb.theory import effective_dimension, information_gain
from kernelucb.trial.claim import Trial
from kernelucb.trial.limits import information_floor
from kernelucb.trial.spectra import FAMILIES, random_spectrum
from kernelucb.trial.verdicts import Part, holds

STATEMENT = "The information gain is at least Ω(d̃ ln ln T)."
DATA = "random spectra of five shapes, T from 10 to 1e9, γ from 0.001 to 10"


def measure(trial: Trial) -> pd.DataFrame:
    rows, rng = [], trial.rng()
    for family, _ in product(FAMILIES, range(trial.count(4000))):
        horizon, gamma = int(10 ** rng.uniform(1, 9)), 10 ** rng.uniform(-3, 1)
        spectrum = random_spectrum(family, rng, horizon)
        dimension = effective_dimension(spectrum, gamma, horizon=horizon)
        gain, floor = information_gain(spectrum, gamma), information_floor(dimension, horizon)
        rows.append({"family": family, "gain": gain, "floor": floor})
    return pd.DataFrame(rows)


RULE = """The method's page proves the explicit form I ≥ ½(d̃ − 1)·ln(1 + ln T), which gives the
statement wherever d̃ ≥ 2. Contradicted if one spectrum falls below it; otherwise supported."""


def decide(evidence: pd.DataFrame) -> list[Part]:
    below = (evidence["gain"] < evidence["floor"]).sum()
    closest = tabulate(evidence)["least_gain_over_floor"].min()
    text = f"proved; {below} of {len(evidence):,} spectra fall below the floor, "
    text += f"and the closest is {closest:.2f} times it"
    return [Part("the explicit form", holds(below == 0), text)]


def tabulate(evidence: pd.DataFrame) -> pd.DataFrame:
    rows = evidence[evidence["floor"] > 0]
    ratios = (rows["gain"] / rows["floor"]).groupby(rows["family"])
    names = {"size": "spectra_with_a_floor", "min": "least_gain_over_floor", "median": "median"}
    return ratios.agg(list(names)).rename(columns=names).reset_index()


CAPTION = "Does any spectrum fall below the floor? One dot for each spectrum with d̃ ≥ 2."


def draw(figure: Any, evidence: pd.DataFrame) -> None:
    axes, rows = figure.subplots(), evidence[evidence["floor"] > 0]
    axes.loglog(rows["floor"], rows["gain"], ".", markersize=2, alpha=0.4, rasterized=True)
    ends = [rows["floor"].min(), rows["floor"].max()]
    axes.plot(ends, ends, color=style.BLACK, label="the floor")
    axes.set(xlabel=r"½($\tilde d$ − 1)·ln(1 + ln T)", ylabel="information gain I")
    style.legend(figure)
