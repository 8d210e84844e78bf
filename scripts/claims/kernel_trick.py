from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from kernelucb import KernelUCB
from kernelucb.analysis import style
from kernelucb.kernels import Polynomial
from kernelucb.trial.agreement import polynomial_features, primal_moments
from kernelucb.trial.claim import Trial
from kernelucb.trial.verdicts import Part, holds

STATEMENT = "The dual mean and width equal the primal ones."
DATA = "random contexts; linear, quadratic and cubic kernels with explicit features"


def measure(trial: Trial) -> pd.DataFrame:
    rows = []
    for degree, gamma, seed in product((1, 2, 3), (0.01, 1.0, 100.0), range(trial.count(20))):
        rng = trial.rng(degree, gamma, seed)
        contexts, rewards = rng.normal(size=(120, 4)) / 2, rng.random(100)
        policy = KernelUCB(Polynomial(degree, offset=float(degree > 1)), gamma)  # always dual
        for context, reward in zip(contexts[:100], rewards, strict=True):
            policy.update(policy.select([context]), reward)
        features = polynomial_features(contexts, degree) if degree > 1 else contexts
        primal = primal_moments(features[:100], rewards, features[100:], gamma)
        error = abs(np.array(policy.predict(contexts[100:])) - primal).max(1) / abs(primal).max(1)
        rows.append({"degree": degree, "gamma": gamma, "mean": error[0], "width": error[1]})
    return pd.DataFrame(rows)


RULE = "Supported if no relative error exceeds 1e-8; otherwise contradicted."


def decide(evidence: pd.DataFrame) -> list[Part]:
    worst = evidence[["mean", "width"]].to_numpy().max()
    # Digits at rounding level differ from one machine to the next, so they stay in the table.
    text = f"relative errors {'below' if worst <= 1e-8 else 'above'} 1e-8 in {len(evidence)} fits"
    return [Part("means and widths", holds(worst <= 1e-8), text)]


def tabulate(evidence: pd.DataFrame) -> pd.DataFrame:
    return evidence.groupby(["degree", "gamma"]).max().add_suffix("_error").reset_index()


CAPTION = """Do the dual formulas give the primal values? The relative error of each fit of 100
observations, at 20 new contexts. Degree 1 is the linear kernel."""


def draw(figure: Any, evidence: pd.DataFrame) -> None:
    axes = figure.subplots()
    for (degree, fits), marker in zip(evidence.groupby("degree"), "os^", strict=True):
        axes.loglog(fits["mean"], fits["width"], marker, alpha=0.6, label=f"degree {degree}")
    axes.plot([1e-16, 1e-8, 1e-8], [1e-8, 1e-8, 1e-16], color=style.BLACK, label="tolerance")
    axes.set(xlabel="relative error of the mean", ylabel="relative error of the width")
    style.legend(figure, columns=4)
