from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from kernelucb import KernelUCB, SupKernelUCB
from kernelucb.analysis import style
from kernelucb.analysis.statistics import mean_interval, rate_interval
from kernelucb.simulation.trace import play
from kernelucb.theory import exploration_rate
from kernelucb.trial.claim import Trial
from kernelucb.trial.levels import depends_on_own_rewards, errors_in_widths, stored_counts
from kernelucb.trial.verdicts import Part, at_most, holds

STATEMENT = """Disjoint levels make each level's samples independent, and so its widths valid
(Remark 2)."""
DATA = "10 fixed arms, T = 150, with η = 0.3 so that several levels fill"

HORIZON, ARMS, DELTA = 150, 10, 0.05


def measure(trial: Trial) -> pd.DataFrame:
    rows, eta = [], exploration_rate(horizon=HORIZON, n_arms=ARMS, delta=DELTA)
    for seed in range(trial.count(300, least=6)):
        world = trial.synthetic(
            seed, kernel={"kind": "rbf", "length_scale": 0.2}, arms=ARMS, dimension=2
        )
        episode, kernel = world.episode(trial.rng(seed), HORIZON), world.kernel
        sup = partial(SupKernelUCB, kernel, 1.0, horizon=HORIZON, n_arms=ARMS, eta=0.3)
        cases: list[tuple[str, Any, int]] = [
            ("sup_kernel_ucb", sup, 2 + seed % 2),  # at this η, level 1 needs no sample
            ("kernel_ucb", partial(KernelUCB, kernel, 1.0, 0.3), 0),
        ]
        for name, make, level in cases:
            policy = make()
            trace = play(policy, episode)
            largest, noise = errors_in_widths(kernel, 1.0, episode, trace, level)
            stored = stored_counts(policy) if level else np.zeros(0)
            assigned = np.bincount(trace.level, minlength=len(stored) + 1)[1:]
            rows.append(
                {
                    "policy": name,
                    "misfiled": int(abs(stored - assigned).sum()),
                    "dependent": depends_on_own_rewards(make, episode, trace, level),
                    "missed": largest > eta + (world.dataset.theta_norm or 0),  # η + √γ‖θ*‖
                    "noise": noise,
                }
            )
    return pd.DataFrame(rows)


RULE = """The weakest of four parts decides. Each level must hold exactly the rounds assigned to
it. Flipping a level's rewards must never change its rounds or arms, while the same probe must
catch KernelUCB. The rate at which a level's final estimate misses an arm by more than (η +
√γ‖θ*‖)·σ̂, with the theorem's η, must be within δ = 0.05 by its exact 95% interval. That width is
generous, so the noise must also exceed 1.25 widths no more often than Hoeffding's 0.088."""


def decide(evidence: pd.DataFrame) -> list[Part]:
    sup, plain = (evidence[evidence["policy"] == p] for p in ("sup_kernel_ucb", "kernel_ucb"))
    misfiled, moved, missed = (sup[column].sum() for column in ("misfiled", "dependent", "missed"))
    caught = plain["dependent"].sum()
    moves = (
        f"own rewards moved a level's samples in {moved} of {len(sup)} runs (KernelUCB: {caught})"
    )
    misses = f"widths missed in {missed} (KernelUCB: {plain['missed'].sum()})"
    beyond = rate_interval((sup["noise"].abs() > 1.25).sum(), len(sup))
    tail = f"noise passed 1.25 widths at a rate of {beyond:.3f}"
    return [
        Part("disjoint", holds(misfiled == 0), f"{misfiled} rounds misfiled"),
        Part("independent", holds(moved == 0, control_caught=caught), moves),
        Part("coverage", at_most(rate_interval(missed, len(sup)), DELTA), misses),
        Part("Hoeffding's tail", at_most(beyond, 2 * np.exp(-2 * 1.25**2)), tail),
    ]


def tabulate(evidence: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(
        {"policy": policy, "runs": len(runs), "dependent": runs["dependent"].sum()}
        | rate_interval(runs["missed"].sum(), len(runs)).columns("miss_rate")
        | mean_interval(runs["noise"]).columns("noise_bias")
        for policy, runs in evidence.groupby("policy", sort=False)
    )


CAPTION = """Are the errors as small as independence promises? How often the noise in one arm's
final estimate exceeds z widths, with exact 95% intervals, under Hoeffding's limit for independent
samples. KernelUCB has no such guarantee; the table gives the bias of its noise, in widths."""


def draw(figure: Any, evidence: pd.DataFrame) -> None:
    axes, z = figure.subplots(), np.linspace(0, 1.75, 36)
    axes.plot(z, np.minimum(1, 2 * np.exp(-2 * z**2)), color=style.BLACK, label="2·exp(−2z²)")
    for policy, runs in evidence.groupby("policy"):
        rates = [
            rate_interval((runs["noise"].abs() > at).sum(), len(runs)).columns("p") for at in z
        ]
        label = "KernelUCB" if policy == "kernel_ucb" else "one level of SupKernelUCB"
        style.band(
            axes, z, pd.DataFrame(rates), "p", **style.policy_style(policy) | {"label": label}
        )
    axes.set(xlabel="error z, in widths", ylabel="share of runs beyond z")
    style.legend(figure)
