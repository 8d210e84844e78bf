"""A bound from a config's `bounds`, as a claim. `context.bound` says which."""

import math
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from kernelucb import theory
from kernelucb._arms import ArmSet
from kernelucb._types import State
from kernelucb.study import palette
from kernelucb.study.analysis import style
from kernelucb.study.analysis.wording import dataset_title, number
from kernelucb.study.claims.context import FIRST_ROW, ClaimContext
from kernelucb.study.claims.search import WITH_HIGH_PROBABILITY, Between, OneOf, search
from kernelucb.study.claims.verdicts import (
    CONTRADICTED,
    INCONCLUSIVE,
    SUPPORTED,
    VACUOUS,
    Part,
    instance_by_instance,
    rows_with,
    searched,
    violation_table,
)
from kernelucb.study.datasets.kind import dataset_kind
from kernelucb.study.game import Dataset, Environment, Episode
from kernelucb.study.pipeline.run_specs import OwnBound
from kernelucb.study.simulation.bound_check import run_with_spectrum
from kernelucb.study.simulation.runs import Experiment
from kernelucb_workflow.claims.trials import BANDITS, instance_at

SOURCE = "your config"
STATEMENT = """With probability 1 − δ, the policy's pseudo-regret is at most what the bound's
function returns."""
DATA = """runs on the config's datasets, at each of `bound_horizons`; a search over stationary
instances with rewards in [0, 1], up to the longest of those horizons"""

_SEARCH = "searched instances"
_TRIES = 300
_LEAST_RATIO_DRAWN = 0.01


def measure(context: ClaimContext) -> pd.DataFrame:
    own = OwnBound.model_validate(context.bound)
    rows = []
    for settings in own.datasets:
        entry = dataset_kind(settings["kind"]).model_validate(settings)
        experiment = own.experiment(entry.name, entry.environments())
        for seed, horizon in product(range(own.seeds), own.horizons):
            row = {"dataset": entry.name, "seed": seed, "horizon": horizon, "stage": "dataset"}
            if not context.replay or context.replay.is_of(**row):
                row |= _run(own, replace(experiment, horizon=horizon), seed)
            rows.append(row | {"instance": own.titles.get(entry.name, dataset_title(entry.name))})
    longest = max(10, *own.horizons)
    variables = {**BANDITS, "horizon": Between(9, longest, (longest / 1.1, longest), whole=True)}
    variables["gamma"] = Between(0.01, 100, (0.5, 2)) if own.searches_gamma else OneOf([None])
    variables["delta"] = OneOf([own.delta])
    if own.needs_fixed_arms:
        variables["blocks"] = OneOf([1])
    check = partial(_check, own)
    rows += search(
        context,
        _SEARCH,
        variables,
        check,
        _TRIES,
        holds=WITH_HIGH_PROBABILITY,
        confirmations=_TRIES,
    )
    return pd.DataFrame(rows).assign(policy=own.policy)


class _InBlocks(Environment):
    """An `Instance` of the search, whose features the policy sees under the linear kernel."""

    def episode(self, rng: np.random.Generator, horizon: int) -> Episode:
        instance = self.dataset.data["instance"]
        offers = list(map(ArmSet, instance.features))
        blocks = np.arange(horizon) * len(offers) // horizon
        means = instance.means[blocks]
        rewards = rng.random((horizon, 1)) < means if instance.noisy else means
        return Episode.of([offers[block] for block in blocks], means, rewards)


def _check(own: OwnBound, point: State, rng: np.random.Generator) -> State:
    instance = instance_at(point)
    dataset = Dataset(
        {"kind": "linear"}, instance.n_arms, {"instance": instance}, "", instance.norm
    )
    experiment = own.experiment("search", lambda seed: _InBlocks(dataset))
    experiment = replace(experiment, horizon=point["horizon"])
    if own.searches_gamma:
        experiment = experiment.with_parameters({"gamma": point["gamma"]})
    row = _run(own, experiment, seed=int(rng.integers(2**62)))
    words = (
        f"{instance.n_arms} arms, {'fixed' if point['blocks'] == 1 else 'changing'} contexts, the "
        f"{point['kernel']} kernel, ‖θ*‖ = {number(instance.norm)}, γ = {number(row['gamma'])}, "
        f"δ = {point['delta']}, T = {number(point['horizon'])}"
    )
    if row["eta"] is not None:
        words += f", η = {number(row['eta'])}"
    return row | {"instance": words}


def _run(own: OwnBound, experiment: Experiment, seed: int) -> State:
    """Play one run, and set its pseudo-regret against the bound."""
    dataset = experiment.instance(seed).dataset
    trace, eigenvalues = run_with_spectrum(experiment, seed)
    horizon = experiment.horizon
    parameters = experiment.parameters_for(dataset.n_arms)
    gamma = parameters.get("gamma", own.gamma)
    known = {
        "horizon": horizon,
        "n_arms": dataset.n_arms,
        "delta": experiment.delta,
        "gamma": gamma,
        "eta": parameters.get("eta", own.eta),
        "theta_norm": dataset.theta_norm,
        "effective_dim": theory.effective_dimension(eigenvalues, gamma, horizon=horizon),
        "information_gain": theory.information_gain(eigenvalues, gamma),
    }
    bound = own.value(dataset.data | known)
    regret = float(trace.pseudo_regret.sum())
    ratio = regret / max(bound, 1e-9)
    return known | {"regret": regret, "bound": bound, "ratio": ratio}


MEANINGS = {
    "regret": "The run's pseudo-regret.",
    "bound": "What the function returned. It is infinite where the bound says nothing.",
    "instance": "The dataset, or the searched instance in words.",
    "stage": "“dataset” for a run on a dataset, “search” for a try, and “confirmation” for a fresh "
    "run of the search's worst instance.",
}

RULE = """Each dataset is judged alone at each horizon. It contradicts the bound if it has so many
violations that, at a rate of δ, chance would give that to any of them less than 2.5% of the time.
Fewer violations are inconclusive. The search's worst instance contradicts the bound if, on fresh
runs, the exact 95% interval of its rate lies above δ. The bound is supported if no run on a dataset
breaks it, and if that interval is within 0.05. It is vacuous if it is never below T. The search is
inconclusive if the bound says nothing of its worst instance."""


def decide(evidence: pd.DataFrame) -> list[Part]:
    parts = [_judge_the_search(evidence)]
    runs = _judged_on_datasets(evidence)
    if len(runs):
        verdict, broken = instance_by_instance(runs.assign(violated=runs["ratio"] > 1))
        text = (
            f"On the datasets, {(runs['ratio'] > 1).sum()} of {len(runs):,} runs break the bound."
        )
        if len(broken):
            worst = broken.loc[broken["ratio"].idxmax()]
            text += (
                f" On “{worst['instance']}” at T = {number(worst['horizon'])}, regret is up to "
                f"{number(worst['ratio'])} times the bound. {_where_to_replay(broken)}"
            )
        parts.append(Part("the datasets", verdict, text))
    tested = (evidence["bound"] < evidence["horizon"]).sum()
    text = f"The bound is below T in {tested:,} of all {len(evidence):,} runs."
    return [*parts, Part("below T", SUPPORTED if tested else VACUOUS, text)]


def _judge_the_search(evidence: pd.DataFrame) -> Part:
    fresh = rows_with(evidence, stage="confirmation")
    if (fresh["bound"] == math.inf).all():
        text = "The bound says nothing of the search's worst instance, so that tests nothing."
        return Part(_SEARCH, INCONCLUSIVE, text)
    found = searched(evidence, _SEARCH, "regret ÷ bound")
    if found.verdict == CONTRADICTED:
        return found._replace(evidence=f"{found.evidence} {_where_to_replay(fresh)}")
    return found


def _judged_on_datasets(evidence: pd.DataFrame) -> pd.DataFrame:
    """The runs on datasets, without those of which the bound says nothing."""
    return rows_with(evidence, stage="dataset").query("bound < inf")


def _where_to_replay(runs: pd.DataFrame) -> str:
    return f"Row {runs['ratio'].idxmax() + FIRST_ROW} of the evidence replays it."


def tabulate(evidence: pd.DataFrame) -> pd.DataFrame:
    fresh = rows_with(evidence, stage="confirmation")
    return violation_table(pd.concat([_judged_on_datasets(evidence), fresh]), "bound")


CAPTION = """Does the bound hold, and how loose is it? On each dataset, lines are medians over the
seeds, and bands span the middle 95% of the runs. The last panel has a dot for each instance that
the search tried once, and ratios below 0.01 are drawn at 0.01. A dot above the dashed line breaks
the bound, perhaps by luck. The cross is the worst instance, at its median over fresh runs."""


def draw(figure: Any, evidence: pd.DataFrame) -> None:
    evidence = evidence.replace(math.inf, math.nan)
    datasets = rows_with(evidence, stage="dataset").groupby("instance", sort=False)
    *grid, last = style.panels(figure, len(datasets) + 1)
    for axes, (title, runs) in zip(grid, datasets, strict=True):
        for column, color in ("bound", palette.BLACK), ("regret", palette.BLUE):
            label = f"Median {column}"
            style.median_band(axes, runs, "horizon", column, color=color, marker=".", label=label)
        axes.set(xscale="log", yscale="log", xlabel="horizon T", ylabel="pseudo-regret")
        style.set_title(axes, str(title).replace("$", r"\$"))
    _draw_the_search(last, evidence)
    for axes in figure.axes:
        style.log_ticks(axes.xaxis)
        style.log_ticks(axes.yaxis)
    style.legend(figure, columns=2, title="Bands span the middle 95% of the runs")


def _draw_the_search(axes: Any, evidence: pd.DataFrame) -> None:
    tried = rows_with(evidence, stage="search")
    ratios = tried["ratio"].clip(lower=_LEAST_RATIO_DRAWN)
    axes.loglog(tried["horizon"], ratios, ".", color=palette.GREY, label="An instance tried")
    worst = rows_with(evidence, stage="confirmation")
    median = worst["ratio"].median()
    label = f"The worst: {number(median)} times the bound"
    height = max(median, _LEAST_RATIO_DRAWN)
    axes.plot(worst["horizon"].iloc[0], height, "X", color=palette.RED, label=label)
    axes.axhline(1, color=palette.BLACK, linestyle="--", linewidth=0.8)
    axes.set(xlabel="horizon T", ylabel="regret ÷ bound", title="The search")
