from typing import Any

import numpy as np
import pandas as pd

from kernelucb import GPUCB, SupKernelUCB
from kernelucb.analysis import style
from kernelucb.analysis.statistics import log_slope, mean_interval
from kernelucb.analysis.summaries import with_intervals
from kernelucb.policies.uniform import Uniform
from kernelucb.simulation.trace import play
from kernelucb.theory import effective_dimension, information_gain, regret_bound
from kernelucb.trial.claim import Trial
from kernelucb.trial.limits import gp_ucb_expression, largest_gain
from kernelucb.trial.verdicts import Part, at_most, below_zero, holds

STATEMENT = "For rewards that are not GP draws, the bound grows as √d̃, and GP-UCB's as I."
DATA = "flat spectra of rank 4 to 4,096 at T = 1e12; runs on 20 arms with a fixed RKHS reward"


def measure(trial: Trial) -> pd.DataFrame:
    rows: list[dict[str, Any]] = []
    for rank in 2 ** np.arange(2, 13):
        T, spectrum = 10**12, np.full(rank, 1e12 / rank)
        dimension, gain = effective_dimension(spectrum, horizon=T), information_gain(spectrum)
        bound = regret_bound(horizon=T, n_arms=4096, effective_dim=dimension)
        expression = gp_ucb_expression(gain, 1.0, T)
        rows.append(
            {"effective_dim": dimension, "gain": gain, "bound": bound, "gp_bound": expression}
        )
    horizon, kernel = trial.count(2000, least=50), {"kind": "rbf", "length_scale": 0.3}
    for seed in range(trial.count(30)):
        world = trial.synthetic(seed, kernel=kernel, arms=20, dimension=2)
        agnostic = ((world.dataset.theta_norm or 0) ** 2, largest_gain(20, 0.25, horizon))
        policies = {
            "sup_kernel_ucb": SupKernelUCB(world.kernel, 1.0, horizon=horizon, n_arms=20),
            "gp_ucb_agnostic": GPUCB(world.kernel, 0.25, 0.05, agnostic=agnostic),
            "gp_ucb": GPUCB(world.kernel, 0.25, 0.05),
            "uniform": Uniform(seed),
        }
        episode = world.episode(trial.rng(seed), horizon)
        for name, policy in policies.items():
            regret = play(policy, episode).pseudo_regret.sum()
            rows.append({"policy": name, "horizon": horizon, "seed": seed, "pseudo_regret": regret})
    return pd.DataFrame(rows)


RULE = """The statement compares two formulas. On the same spectra, Theorem 1's exponent in d̃
must be at most 0.6 and that of the poster's (1) in I at least 0.9, by the fits' 95% intervals.
Beside it: the better bound shows in practice if SupKernelUCB's paired regret is below that of
GP-UCB with its agnostic schedule."""


def decide(evidence: pd.DataFrame) -> list[Part]:
    spectra, runs = evidence.dropna(subset="bound"), evidence.dropna(subset="policy")
    ours = log_slope(spectra["effective_dim"], spectra["bound"])
    theirs = log_slope(spectra["gain"], spectra["gp_bound"])
    regret = runs.pivot(index="seed", columns="policy", values="pseudo_regret")
    difference = mean_interval(regret["sup_kernel_ucb"] - regret["gp_ucb_agnostic"])
    text = (
        f"SupKernelUCB's regret less GP-UCB's is {difference:.1f} at T = {runs['horizon'].max():g}"
    )
    return [
        Part(
            "Theorem 1",
            at_most(ours, 0.6),
            f"as formulas, Theorem 1's exponent in d̃ is {ours.mean:.2f}",
        ),
        Part(
            "GP-UCB",
            holds(theirs.high >= 0.9, theirs.low >= 0.9),
            f"GP-UCB's in I is {theirs.mean:.2f}",
        ),
        Part("lower measured regret", below_zero(difference), text, False),
    ]


def tabulate(evidence: pd.DataFrame) -> pd.DataFrame:
    return with_intervals(
        evidence.dropna(subset="policy"), ["policy", "horizon"], ["pseudo_regret"]
    )


CAPTION = """Which bound grows faster, and does it show? Left: both on the same spectra, relative
to their first value, since (1) states no constant. Right: measured pseudo-regret with theory's
parameters, and 95% intervals over seeds."""


def draw(figure: Any, evidence: pd.DataFrame) -> None:
    left, right = style.panels(figure, 2)
    spectra, table = evidence.dropna(subset="bound"), tabulate(evidence)
    for column, label, color in (
        ("bound", "Theorem 1", style.BLACK),
        ("gp_bound", "GP-UCB's (1)", style.GREEN),
    ):
        growth = spectra[column] / spectra[column].iloc[0]
        left.loglog(spectra["effective_dim"], growth, "o-", color=color, label=label)
    left.set(xlabel="effective dimension", ylabel="growth of the bound")
    looks = [style.policy_style(policy) for policy in table["policy"]]
    mean, colors = table["pseudo_regret_mean"], [look["color"] for look in looks]
    labels = [look["label"].replace(", ", ",\n") for look in looks]
    right.barh(labels, mean, xerr=table["pseudo_regret_high"] - mean, color=colors)
    right.set(xlabel="pseudo-regret")
    style.legend(figure)
