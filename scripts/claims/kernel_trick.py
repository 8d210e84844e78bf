from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from kernelucb import KernelUCB
from kernelucb._types import State
from kernelucb.kernels import Polynomial
from kernelucb.study import palette
from kernelucb.study.analysis import style
from kernelucb.study.analysis.wording import number
from kernelucb.study.claims.context import ClaimContext
from kernelucb.study.claims.search import ALWAYS, Between, OneOf, Variables, search
from kernelucb.study.claims.verdicts import Part, never_broken, rows_with, searched
from kernelucb_workflow.claims.agreement import polynomial_features, primal_moments

TITLE = "The kernel trick"
STATEMENT = "The dual mean and width equal the primal ones."
DATA = """random contexts; linear and polynomial kernels with explicit features; a search over their
sizes"""

TOLERANCE = 1e-8
FITS: Variables = {
    "degree": OneOf((1, 2, 3, 4)),
    "gamma": Between(1e-3, 1e3, ordinary=(0.5, 2)),
    "observations": Between(1, 150, ordinary=(20, 50), whole=True),
    "dimension": Between(1, 6, ordinary=(2, 4), whole=True),
    "length": Between(0.01, 1, ordinary=(0.5, 1)),  # of the longest context
}


def measure(context: ClaimContext) -> pd.DataFrame:
    rows = [
        _errors(context.rng(degree, gamma, seed), degree, gamma) | {"stage": "grid"}
        for degree, gamma, seed in product((1, 2, 3), (0.01, 1.0, 100.0), range(context.count(20)))
    ]
    return pd.DataFrame(rows + search(context, "searched fits", FITS, _check, 200, holds=ALWAYS))


def _errors(
    rng: np.random.Generator,
    degree: int,
    gamma: float,
    observations: int = 100,
    dimension: int = 4,
    length: float = 1.0,
) -> State:
    """The dual's errors at 20 new contexts, relative to a reward of 1 and to the largest width."""
    n = observations
    contexts = rng.normal(size=(n + 20, dimension))
    rewards = rng.random(n)
    contexts *= length / np.linalg.norm(contexts, axis=1).max()
    policy = KernelUCB(Polynomial(degree, offset=float(degree > 1)), gamma)  # always dual
    for context, reward in zip(contexts[:n], rewards, strict=True):
        policy.update(policy.select([context]), reward)
    features = polynomial_features(contexts, degree) if degree > 1 else contexts
    primal = primal_moments(features[:n], rewards, features[n:], gamma)
    error = abs(np.array(policy.predict(contexts[n:])) - primal).max(1) / [1, primal[1].max()]
    return {"degree": degree, "gamma": gamma, "mean": error[0], "width": error[1]}


def _check(point: State, rng: np.random.Generator) -> State:
    row = _errors(rng, **point)
    words = (
        f"degree {point['degree']}, γ = {number(point['gamma'])}, {point['observations']} rewards"
    )
    return row | {"ratio": np.maximum(row["mean"], row["width"]) / TOLERANCE, "instance": words}


MEANINGS = {
    "degree": "The degree of the polynomial kernel.",
    "mean": "The largest difference between the dual and the primal estimate.",
    "width": "The same for the widths, relative to the largest one.",
    "observations": "The number of rewards that were learnt.",
    "length": "The length of the longest context.",
}

RULE = """Supported if no relative error exceeds 10⁻⁸, on a grid or in a search for the largest
error. Otherwise contradicted. The errors are rounding, whose digits differ from one machine to the
next, so the closest approach is in the table."""


def decide(evidence: pd.DataFrame) -> list[Part]:
    errors = rows_with(evidence, stage="grid")[["mean", "width"]].max(axis=1, skipna=False)
    too_large = ~(errors <= TOLERANCE)  # so that an error of NaN counts too
    text = "In {broken} of {cases} fits, a relative error exceeds 10⁻⁸."
    return [
        never_broken("means and widths", too_large, text),
        searched(evidence, "searched fits"),
    ]


def tabulate(evidence: pd.DataFrame) -> pd.DataFrame:
    worst = evidence.loc[[evidence["ratio"].idxmax()]]
    rows = pd.concat([rows_with(evidence, stage="grid"), worst])
    errors = rows.groupby(["stage", "degree", "gamma"])[["mean", "width"]].max()
    return errors.add_suffix("_error").reset_index()


CAPTION = """Do the dual formulas give the primal values? The relative error of each fit of the grid
and the search, at 20 new contexts. Degree 1 is the linear kernel."""


def draw(figure: Any, evidence: pd.DataFrame) -> None:
    axes = figure.subplots()
    for (degree, fits), marker in zip(evidence.groupby("degree"), "os^v", strict=False):
        axes.loglog(fits["mean"], fits["width"], marker, alpha=0.6, label=f"degree {degree}")
    axes.plot([1e-16, 1e-8, 1e-8], [1e-8, 1e-8, 1e-16], color=palette.BLACK, label="tolerance")
    axes.set(xlabel="relative error of the mean", ylabel="relative error of the width")
    style.legend(figure, columns=5)
