import math
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from kernelucb._types import State
from kernelucb.study import palette
from kernelucb.study.analysis import style
from kernelucb.study.analysis.statistics import log_slope
from kernelucb.study.analysis.wording import number
from kernelucb.study.claims.context import ClaimContext
from kernelucb.study.claims.search import ALWAYS, Between, OneOf, Variables, search
from kernelucb.study.claims.verdicts import (
    CONTRADICTED,
    INCONCLUSIVE,
    SUPPORTED,
    Part,
    provided,
    rows_with,
    searched,
    weakest,
)
from kernelucb.theory import effective_dimension, information_gain
from kernelucb_workflow.claims.limits import rbf_dimension_ceiling, rbf_gain_floor
from kernelucb_workflow.claims.spectra import rbf_grid_spectrum

TITLE = "Growth with the RBF kernel"
STATEMENT = """With the RBF kernel, the bound scales with O((ln T)^(d/2)) in place of GP-UCB's
O((ln T)^(d)). We read these as the worst cases of √d̃ and of I."""
AMENDMENT = """Only if GP-UCB's rate is allowed one more logarithm. As printed that rate is false,
though the true one adds to the paper's advantage."""
DATA = """the unit cube, d from 1 to 3, length scale 0.2: exact values on a grid for T up to 10¹⁵,
and a proved floor and ceiling for ln T up to 10¹²"""

LENGTH_SCALE, DIMENSIONS = 0.2, (1, 2, 3)
QUANTITIES = {"root": "√d̃", "gain": "I"}
GRIDS: Variables = {
    "horizon": Between(10, 1e15, ordinary=(1e3, 1e6), whole=True),
    "dimension": OneOf(DIMENSIONS),
    "length_scale": Between(0.1, 10, ordinary=(0.2, 0.5)),
    "points": Between(2, 30, ordinary=(5, 10), whole=True),
}


def measure(context: ClaimContext) -> pd.DataFrame:
    rows = []
    for d in DIMENSIONS:
        shares = rbf_grid_spectrum(d, LENGTH_SCALE)
        for horizon in np.round(np.logspace(6, 15, 19)):
            spectrum = horizon * shares
            dimension = effective_dimension(spectrum, horizon=horizon)
            rows.append(_row(d, "exact", math.log(horizon), dimension, information_gain(spectrum)))
        for log_horizon in np.logspace(1, 12, 45):
            # I ≤ d̃·ln(T + 1) gives the floor on d̃, and the ceiling on I.
            factor = np.logaddexp(log_horizon, 0)
            floor = rbf_gain_floor(log_horizon, d, LENGTH_SCALE)
            ceiling = rbf_dimension_ceiling(log_horizon, d, LENGTH_SCALE)
            rows.append(_row(d, "floor", log_horizon, floor / factor, floor))
            rows.append(_row(d, "ceiling", log_horizon, ceiling, ceiling * factor))
    return pd.DataFrame(
        rows + search(context, "the ceiling on d̃", GRIDS, _ceiling_check, 300, holds=ALWAYS)
    )


def _row(d: int, source: str, log_horizon: float, effective_dim: float, gain: float) -> State:
    return {
        "dimension": d,
        "source": source,
        "log_horizon": log_horizon,
        "root": effective_dim**0.5,
        "gain": gain,
    }


def _ceiling_check(point: State, rng: np.random.Generator) -> State:
    horizon, d, length_scale, points = (point[key] for key in GRIDS)
    found = effective_dimension(
        horizon * rbf_grid_spectrum(d, length_scale, points), horizon=horizon
    )
    words = f"d = {d}, {points} points an axis, length scale {length_scale}, T = {number(horizon)}"
    ceiling = rbf_dimension_ceiling(math.log(horizon), d, length_scale)
    return {"ratio": found / ceiling, "instance": words}


MEANINGS = {
    "source": "Whether the values are exact on a grid, or a proved floor or ceiling.",
    "log_horizon": "ln T.",
    "root": "√d̃.",
    "gain": "I, the information gain.",
    "points": "The grid's points along one axis.",
}

RULE = """No simulation can settle an O(·) in ln T, so the proofs give a floor and a ceiling on each
worst case, which can be evaluated at any T. Fit their exponents in ln T, for ln T from 10⁹ to 10¹².
A rate is supported if its ceiling's exponent is at most the stated one, and contradicted if its
floor's is above it, by their 95% intervals. Otherwise it is inconclusive. The poster
drops logarithms elsewhere, so I is allowed one more; its rate to the letter stands beside the
claim. The comparison needs the ceiling of √d̃ to grow more slowly than the floor of I. The weakest
decides. Support also needs the ceiling to pass a search over exact values."""


def decide(evidence: pd.DataFrame) -> list[Part]:
    check = searched(evidence, "the ceiling on d̃", "d̃ ÷ the ceiling", as_printed=False)
    table = tabulate(evidence).set_index(["quantity", "source", "dimension"]).sort_index()
    root = table.loc["√d̃"]
    gain = table.loc["I"]
    checked = check.verdict == SUPPORTED
    is_slower = root.loc["ceiling"]["exponent_high"] < gain.loc["floor"]["exponent_low"]
    text = (
        "The ceiling of √d̃ grows more slowly than the floor of I "
        f"for {is_slower.sum()} of {len(is_slower)} dimensions."
    )
    return [
        _growth("growth of √d̃", root, 0, checked),
        _growth("growth of I", gain, 1, checked),
        Part("the comparison", provided(SUPPORTED, checked and is_slower.all()), text),
        _growth("stated rate of I", gain, 0, checked)._replace(as_printed=False),
        check,
    ]


def _growth(name: str, rows: pd.DataFrame, logarithms: int, checked: bool) -> Part:
    floor = rows.loc["floor"]
    ceiling = rows.loc["ceiling"]
    allowed = floor["stated"] + logarithms
    verdict = weakest(
        CONTRADICTED if low > limit else SUPPORTED if high <= limit else INCONCLUSIVE
        for limit, low, high in zip(
            allowed, floor["exponent_low"], ceiling["exponent_high"], strict=True
        )
    )
    least, most = (", ".join(f"{x:.1f}" for x in end["exponent_mean"]) for end in (floor, ceiling))
    text = (
        f"For d = {', '.join(map(str, DIMENSIONS))}, "
        f"the {name} is allowed the exponents {', '.join(map(number, allowed))}. "
        f"Its floor's are {least}, and its ceiling's {most}."
    )
    return Part(name, provided(verdict, checked), text)


def tabulate(evidence: pd.DataFrame) -> pd.DataFrame:
    fitted = evidence.query("source == 'exact' or log_horizon >= 1e9")
    rows = []
    for column, ((source, d), values) in product(
        QUANTITIES, fitted.groupby(["source", "dimension"])
    ):
        fit = log_slope(values["log_horizon"], values[column])
        names = {"quantity": QUANTITIES[column], "source": source, "dimension": int(d)}
        rows.append(names | {"stated": _stated(column, d)} | fit.columns("exponent"))
    return pd.DataFrame(rows)


def _stated(column: str, dimension: float) -> float:
    return dimension / 2 if column == "root" else dimension


CAPTION = """Do √d̃ and I grow as stated? Each is divided by its stated rate, so the statement needs
a curve that stays bounded. The worst case lies in the band, between the proved floor and ceiling.
Dots are exact values on a grid. √d̃ keeps to its rate. I grows faster by up to one logarithm, which
makes GP-UCB's bound worse than the poster says, and so only strengthens the comparison."""


def draw(figure: Any, evidence: pd.DataFrame) -> None:
    labels = {"root": r"$\sqrt{\tilde d}$ ÷ $(\ln T)^{d/2}$", "gain": r"I ÷ $(\ln T)^d$"}
    for axes, (column, label) in zip(style.panels(figure, 2), labels.items(), strict=True):
        for d, color in zip(DIMENSIONS, palette.PALETTE, strict=False):
            rows = rows_with(evidence, dimension=d).set_index("log_horizon")
            scaled = rows[column] / rows.index.to_numpy() ** _stated(column, d)
            exact, floor, ceiling = (
                scaled[rows["source"] == s] for s in ("exact", "floor", "ceiling")
            )
            axes.fill_between(floor.index, floor, ceiling, color=color, alpha=0.3, label=f"d = {d}")
            axes.loglog(exact.index, exact, ".", color=color, markersize=3)
        axes.set(xlabel="ln T", ylabel=label)
    style.legend(figure)
