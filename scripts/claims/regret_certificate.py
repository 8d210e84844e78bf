from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from kernelucb import KernelUCB, theory
from kernelucb._types import State
from kernelucb.kernels import RBF, Linear
from kernelucb.study import palette
from kernelucb.study.analysis import style
from kernelucb.study.analysis.summaries import with_intervals
from kernelucb.study.analysis.wording import dataset_title, number
from kernelucb.study.claims.context import ClaimContext
from kernelucb.study.claims.search import (
    LAYOUTS,
    WITH_HIGH_PROBABILITY,
    Between,
    OneOf,
    Variables,
    search,
)
from kernelucb.study.claims.verdicts import (
    VACUOUS,
    Part,
    listed_rows,
    rows_with,
    searched,
    searched_controls,
    within_bound,
)
from kernelucb.study.game import play
from kernelucb.study.simulation.bound_check import played_spectrum
from kernelucb.study.simulation.runs import Experiment
from kernelucb_workflow.claims.intervals import fixed_arms, fresh_arms, kernel_sum

SOURCE = "this project"
TITLE = "Our certificate of regret"
STATEMENT = """Given a bound on the norm and the noise's scale, the certificate that is computed
from a run of any policy is at least that run's pseudo-regret, with probability 1 − δ."""
DATA = """runs of up to 10⁵ rounds on three of the study's kinds of dataset; and a search over the
norm, the noise, the kernel, the arms, the horizon, and good and bad policies"""

DATASETS: dict[str, State] = {
    "linear_fresh": {"kernel": {"kind": "linear"}, "dimension": 5, "arms": 6, "fresh": True},
    "linear_fixed": {"kernel": {"kind": "linear"}, "dimension": 5, "arms": 50},
    "rbf_fixed": {"kernel": {"kind": "rbf", "length_scale": 0.3}, "dimension": 3, "arms": 100},
}
# The policy of the theorem, and one that explores as little as tuning tends to choose.
POLICIES: dict[str, State] = {"sup_kernel_ucb": {}, "kernel_ucb": {"gamma": 1.0, "eta": 0.5}}
NORM_BOUND, DELTA = 2.0, 0.05

PROBLEMS: Variables = {
    "norm_bound": Between(1e-2, 1e2, ordinary=(0.5, 2)),
    "noise": Between(1e-2, 10, ordinary=(0.1, 0.5)),
    "kernel": OneOf(("linear", "RBF")),
    "length_scale": Between(0.02, 5, ordinary=(0.2, 0.5)),
    "dimension": Between(1, 6, ordinary=(2, 4), whole=True),
    "n_arms": Between(2, 30, ordinary=(5, 20), whole=True),
    "fresh": OneOf((False, True)),
    "horizon": Between(1, 300, ordinary=(30, 100), whole=True),
    "eta": Between(1e-3, 1e3, ordinary=(0.3, 3)),
    "seeks_the_worst": OneOf((False, True)),
    "layout": LAYOUTS,
}
SEARCH, RATIO = "all instances", "pseudo-regret ÷ certificate"
# What each certificate is told, as shares of the true norm and of the true noise.
CONTROLS = {"a tenth of the norm": (0.1, 1.0), "a tenth of the noise": (1.0, 0.1)}


def measure(context: ClaimContext) -> pd.DataFrame:
    horizons = [10**power for power in range(2, 6) if 10**power <= context.count(10**5, 1000)]
    runs = product(DATASETS, POLICIES, horizons, range(context.count(5)))
    rows = [_listed_run(context, *run) for run in runs]
    for name, shares in {SEARCH: (1.0, 1.0), **CONTROLS}.items():
        check = partial(_check, context, shares)
        rows += search(
            context,
            name,
            PROBLEMS,
            check,
            1000 if name == SEARCH else 300,
            holds=WITH_HIGH_PROBABILITY,
        )
    return pd.DataFrame(rows)


def _listed_run(context: ClaimContext, dataset: str, policy: str, T: int, seed: int) -> State:
    row = {"dataset": dataset, "policy": policy, "horizon": T, "seed": seed}
    if context.replay and not context.replay.is_of(**row):
        return row
    environment = context.synthetic(dataset, seed, **DATASETS[dataset])
    experiment = Experiment(environment, f"certified {dataset}", policy, T, DELTA, POLICIES[policy])
    episode = experiment.episode(seed)
    kernel = environment.kernel
    data = environment.dataset
    trace = play(experiment.policy(seed), episode)
    offers = episode.arms(0) if episode.offers is None else episode.offers
    dimension = theory.effective_dimension(played_spectrum(kernel, episode, trace), horizon=T)
    setting: State = {"horizon": T, "n_arms": data.n_arms, "theta_norm": data.theta_norm}
    return row | {
        "delta": DELTA,
        "pseudo_regret": trace.pseudo_regret.sum(),
        "certificate": theory.regret_certificate(
            kernel, offers, trace.arm, trace.reward, norm_bound=NORM_BOUND, delta=DELTA
        ),
        "trivial_bound": T - trace.reward.sum(),
        "bound": theory.regret_bound(**setting, effective_dim=dimension, delta=DELTA),
    }


def _check(
    context: ClaimContext, shares: tuple[float, float], at: State, rng: np.random.Generator
) -> State:
    """KernelUCB's run on a mean reward whose norm is exactly `norm_bound`, with normal noise."""
    layout = context.rng("layout", at["layout"])
    T = at["horizon"]
    kernel = Linear() if at["kernel"] == "linear" else RBF(at["length_scale"])
    offers = layout.uniform(-1, 1, (T if at["fresh"] else 1, at["n_arms"], at["dimension"]))
    mean_reward = kernel_sum(layout, kernel, offers[0], at["norm_bound"])
    noise = at["noise"] * rng.standard_normal(T)
    if at["fresh"]:
        episode = fresh_arms(offers, mean_reward, noise)
    else:
        offers = offers[0]
        episode = fixed_arms(offers, mean_reward(offers), noise)
    # A policy that is told each reward with the wrong sign seeks the worst arm.
    told = replace(episode, unit=(0.0, -1.0)) if at["seeks_the_worst"] else episode
    trace = play(KernelUCB(kernel, eta=at["eta"]), told)
    given = {"norm_bound": shares[0] * at["norm_bound"], "noise": shares[1] * at["noise"]}
    certificate = theory.regret_certificate(
        kernel, offers, trace.arm, trace.reward, **given, delta=DELTA
    )
    words = (
        f"{at['n_arms']} {'fresh' if at['fresh'] else 'fixed'} arms, the {at['kernel']} kernel, "
        f"‖θ*‖ = {number(at['norm_bound'])}, R = {number(at['noise'])}, T = {T}"
    )
    ratio = trace.pseudo_regret.sum() / max(certificate, 1e-12)
    return {"ratio": ratio, "delta": DELTA, "instance": words}


MEANINGS = {
    "certificate": "The run's certificate, for a norm of at most 2 and rewards in [0, 1].",
    "trivial_bound": "T less the rewards. With rewards in [0, 1], no regret exceeds it.",
    "bound": "Theorem 1's bound for this run's d̃. It is a promise only for SupKernelUCB.",
    "norm_bound": "B, the norm of the mean reward.",
    "noise": "R, the noise's standard deviation.",
    "eta": "The exploration rate of the KernelUCB that played.",
    "seeks_the_worst": "Whether that policy was told each reward with the wrong sign.",
}

RULE = """The search maximises a run's pseudo-regret over its certificate. The statement is
contradicted if, on fresh runs of the worst instance, the exact 95% interval of the rate of
violations lies above δ = 0.05, or if a listed instance breaks it more often than δ allows. It is
supported if that interval lies within δ, no listed run breaks it, and the search catches both
controls, which are certificates that are told too small a norm or too little noise."""


def decide(evidence: pd.DataFrame) -> list[Part]:
    controls = searched_controls(evidence, CONTROLS, RATIO)
    listed = listed_rows(evidence).assign(regret=lambda runs: runs["pseudo_regret"])
    return [
        within_bound("the listed runs", "On the datasets", listed, "certificate"),
        searched(evidence, SEARCH, RATIO, controls=controls),
        *controls,
        *_no_better_than_trivial(tabulate(evidence)),
    ]


def _no_better_than_trivial(table: pd.DataFrame) -> list[Part]:
    """A part for each dataset and policy whose mean certificate ever reaches the trivial bound."""
    useless = table[table["certificate_mean"] >= table["trivial_bound_mean"]]
    parts = []
    for (dataset, policy), rows in useless.groupby(["dataset", "policy"], sort=False):
        name = f"{style.kind_label(policy)} on “{dataset_title(dataset)}”"
        horizons = ", ".join(f"T = {number(T)}" for T in rows["horizon"])
        text = f"The certificate is no better than the trivial bound at {horizons}."
        parts.append(Part(name, VACUOUS, text, as_printed=False))
    return parts


def tabulate(evidence: pd.DataFrame) -> pd.DataFrame:
    values = ["pseudo_regret", "certificate", "trivial_bound", "bound"]
    return with_intervals(listed_rows(evidence), ["dataset", "policy", "horizon"], values)


CAPTION = """Does the certificate say anything at ordinary horizons? Only where it is below the
trivial bound, which is T less the rewards. It is told that the norm is at most 2. KernelUCB has
γ = 1 and η = ½, and so explores little. Theorem 1's bound is a promise only for SupKernelUCB. Lines
are medians, and bands span the middle 95% of the runs."""


def draw(figure: Any, evidence: pd.DataFrame) -> None:
    runs = listed_rows(evidence)
    grid = style.panels(figure, len(POLICIES) * len(DATASETS))
    figure.set_size_inches(style.WIDTH, 3.8)
    for axes, (policy, dataset) in zip(grid, product(POLICIES, DATASETS), strict=True):
        rows = rows_with(runs, policy=policy, dataset=dataset)
        look = style.policy_style(policy, "theory" if policy == "sup_kernel_ucb" else "fixed")
        curves: dict[str, State] = {
            "bound": {"color": palette.BLACK, "label": "Theorem 1's bound"},
            "trivial_bound": {"color": palette.GREY, "linestyle": ":", "label": "Trivial bound"},
            "certificate": {"color": palette.PURPLE, "label": "Certificate"},
            "pseudo_regret": look | {"label": f"Pseudo-regret of {style.kind_label(policy)}"},
        }
        for name, line in curves.items():
            style.median_band(axes, rows, "horizon", name, **line)
        title = f"{style.kind_label(policy)}: {dataset_title(dataset)}"
        axes.set(title=title, xscale="log", yscale="log", ylim=(1, 3 * runs["bound"].max()))
    style.label_outer_axes(grid, "horizon T", "regret")
    style.legend(figure)
