from typing import Any

import numpy as np
import pandas as pd

from kernelucb.analysis import style
from kernelucb.analysis.statistics import Interval, log_slope
from kernelucb.theory import effective_dimension, information_gain
from kernelucb.trial.claim import Trial
from kernelucb.trial.spectra import rbf_grid_spectrum
from kernelucb.trial.verdicts import Part, at_most, weakest

STATEMENT = """With the RBF kernel the bound's factor √d̃ is O((ln T)^(d/2)), against GP-UCB's I =
O((ln T)^d)."""
DATA = "even pulls of a grid in the unit cube, d from 1 to 3, length scale 0.2, T from 1e6 to 1e15"


def measure(trial: Trial) -> pd.DataFrame:
    rows = []
    for dimension in (1, 2, 3):
        shares = rbf_grid_spectrum(dimension, length_scale=0.2)
        for horizon in np.round(np.logspace(6, 15, 19)):
            root = np.sqrt(effective_dimension(horizon * shares, horizon=horizon))
            gain = information_gain(horizon * shares)
            rows.append({"dimension": dimension, "horizon": horizon, "root": root, "gain": gain})
    return pd.DataFrame(rows)


RULE = """For each d, fit the exponents of √d̃ and of I in ln T. One is supported if its 95%
interval ends at or below the stated exponent. A finite range cannot refute an O(·) by a small
excess, so up to a whole power of ln T above, it is inconclusive. Only a larger excess would
contradict it, which the known I = O((ln T)^(d+1)) of Srinivas et al. makes unlikely. The weakest
decides. Even pulls are one design, not the worst case."""


def _exponents(evidence: pd.DataFrame, column: str) -> list[tuple[int, float, Interval]]:
    return [
        (d, d / 2 if column == "root" else d, log_slope(np.log(rows["horizon"]), rows[column]))
        for d, rows in evidence.groupby("dimension")
    ]


def decide(evidence: pd.DataFrame) -> list[Part]:
    parts = []
    for column, name in (("root", "√d̃"), ("gain", "I")):
        fits = _exponents(evidence, column)
        verdict = weakest(at_most(fit, stated, margin=1) for _, stated, fit in fits)
        found = ", ".join(f"{fit.mean:.2f}" for *_, fit in fits)
        stated = ", ".join(f"{value:g}" for _, value, _ in fits)
        parts.append(
            Part(f"growth of {name}", verdict, f"{name} has exponents {found} (stated: {stated})")
        )
    return parts


def tabulate(evidence: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(
        {"quantity": name, "dimension": d, "stated": stated} | fit.columns("exponent")
        for column, name in (("root", "√d̃"), ("gain", "I"))
        for d, stated, fit in _exponents(evidence, column)
    )


CAPTION = """Do √d̃ and I grow as stated? Dots are exact values, and each line has the stated
exponent in ln T, through the first dot. Dots above their line grow faster than stated."""


def draw(figure: Any, evidence: pd.DataFrame) -> None:
    labels = {"root": r"$\sqrt{\tilde d}$", "gain": "information gain I"}
    for axes, (column, label) in zip(style.panels(figure, 2), labels.items(), strict=True):
        for d, stated, _ in _exponents(evidence, column):
            rows = evidence[evidence["dimension"] == d]
            x, y, color = np.log(rows["horizon"]), rows[column], style.PALETTE[d - 1]
            axes.semilogy(x, y, "o", color=color, markersize=3, label=f"d = {d}")
            axes.plot(x, y.iloc[0] * (x / x.iloc[0]) ** stated, color=color, linewidth=1)
        axes.set(xlabel="ln T", ylabel=label)
    style.legend(figure)
