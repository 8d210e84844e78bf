from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from kernelucb import GPUCB
from kernelucb.analysis import style
from kernelucb.baselines.methods import ScikitLearn
from kernelucb.trial.agreement import disagreements
from kernelucb.trial.claim import Trial
from kernelucb.trial.verdicts import Part, holds

STATEMENT = "GP-UCB is KernelUCB with γ set to the noise variance."
DATA = "RBF rewards on fixed and fresh contexts, against scikit-learn's GP"


def measure(trial: Trial) -> pd.DataFrame:
    rows, horizon, kernel = [], trial.count(150, least=25), {"kind": "rbf", "length_scale": 0.3}
    for noise, fresh, seed in product((0.01, 0.25, 4.0), (False, True), range(trial.count(2, 1))):
        world = trial.synthetic(seed, kernel=kernel, arms=15, dimension=2, fresh=fresh)
        episode = world.episode(trial.rng(noise, fresh, seed), horizon)

        def eta(t: int, noise: float = noise) -> float:  # Srinivas et al.'s √βₜ, in units of σ̂
            return float(np.sqrt(noise * 2 * np.log(15 * t**2 * np.pi**2 / (6 * 0.1))))

        counts = {
            name: disagreements(
                GPUCB(world.kernel, gamma, 0.1), ScikitLearn(0.3, noise, horizon, 2), episode, eta
            )
            for name, gamma in (("different", noise), ("control_different", 2 * noise))
        }
        rows.append({"noise_variance": noise, "rounds": horizon} | counts)
    return pd.DataFrame(rows)


RULE = """Contradicted if the kernel ridge policy once plays an arm that the outside GP scores more
than 1e-9 below its best. Otherwise supported, provided that the control, with γ at twice the noise
variance, is caught doing so."""


def decide(evidence: pd.DataFrame) -> list[Part]:
    different, rounds = evidence["different"].sum(), evidence["rounds"].sum()
    verdict = holds(different == 0, control_caught=evidence["control_different"].any())
    text = f"{different} of {rounds:,} choices differ from scikit-learn's"
    return [Part("same choices", verdict, text)]


def tabulate(evidence: pd.DataFrame) -> pd.DataFrame:
    return evidence.groupby("noise_variance").sum().reset_index()


CAPTION = """Does γ have to be the noise variance? The number of choices that differ from those of
scikit-learn's GP, with that γ and with the control's."""


def draw(figure: Any, evidence: pd.DataFrame) -> None:
    table, axes = tabulate(evidence), figure.subplots()
    bars = {"different": "γ = noise variance", "control_different": "control: twice that"}
    for shift, (column, label) in zip((-0.2, 0.2), bars.items(), strict=True):
        axes.bar_label(axes.bar(table.index + shift, table[column], 0.4, label=label))
    axes.set_xticks(table.index, table["noise_variance"])
    axes.set(xlabel="noise variance", ylabel=f"choices that differ, of {table['rounds'][0]}")
    style.legend(figure)
