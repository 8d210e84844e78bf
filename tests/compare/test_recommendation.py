"""What `compare` recommends, and how it fits a long horizon."""

import argparse
import itertools
import re

import numpy as np
import pandas as pd
import pytest
from workflows import ROOT

from kernelucb.cli import compare
from kernelucb.compare.config import for_a_long_horizon
from kernelucb.compare.recommendation import from_runs
from kernelucb.study.game import Dataset
from kernelucb.study.pipeline.plan import Plan

KINDS = {name: name for name in ("kernel_ucb", "lin_ucb", "sup_kernel_ucb", "uniform")}
PARAMETERS = {name: {"gamma": at + 1, "eta": 0.5} for at, name in enumerate(KINDS)}


def recommended(data, offered, *regrets):
    noise = np.random.default_rng(0).normal(size=(len(regrets), 30))
    rows = [
        (p, s, r + noise[at, s])
        for at, (p, r) in enumerate(zip(KINDS, regrets, strict=True))
        for s in range(30)
    ]
    totals = pd.DataFrame(rows, columns=["policy", "seed", "pseudo_regret"]).assign(horizon=100)
    return from_runs(Dataset({}, offered, data, ""), totals, KINDS, PARAMETERS)


def labels(rows):
    return {"labels": np.array([0, 1, 1, 1, 2] * (rows // 5)), "names": ["a", "b\x1b", "c"]}


def test_a_policy_that_cannot_be_saved_is_named_first_if_it_is_ahead():
    ahead, behind = (recommended(labels(1000), 3, 30, 10, sup, 66).text for sup in (5, 20))
    assert ahead.startswith("The least regret is that of sup_kernel_ucb, which earns 0.05")
    assert "Of the policies that can, use LinUCB." in ahead
    assert behind.startswith("Use LinUCB.")


def test_it_warns_when_rows_came_more_than_once():
    again, once = (recommended(labels(rows), 3, 30, 10, 15, 66).text for rows in (95, 100))
    assert again.endswith("remembered them. To rule that out, set the horizon to 95.")
    assert "remembered" not in once


def test_a_tie_with_ones_own_policy_and_runs_without_noise_are_told():
    regrets = {"kernel_ucb": [10, 10, 10], "ours": [5, 12, 16], "worse": [50, 51, 52]}
    totals = pd.DataFrame(regrets).rename_axis(index="seed", columns="policy").stack()
    totals = totals.reset_index(name="pseudo_regret").assign(horizon=100)
    kinds = {"kernel_ucb": "kernel_ucb", "ours": "mine:A", "worse": "mine:B"}
    items = Dataset({}, 2, {"means": np.array([0.0, 1.0]), "names": ["a", "b"]}, "")
    text = from_runs(items, totals, kinds, dict.fromkeys(kinds, PARAMETERS["kernel_ucb"])).text
    assert "The gain over a random choice is 0.4 in every run" in text
    assert text.endswith("These runs do not separate it from ours.")


def test_the_words_turn_with_the_numbers():
    clear = recommended(labels(1000), 3, 30, 10, 15, 66)
    assert (clear.kind, clear.parameters["gamma"]) == ("lin_ucb", 2)
    for words in (
        "Use LinUCB.",
        "right in 90%",
        'choosing "b ", is right in 60%',
        "is 30 percentage",
        "is clear",
    ):
        assert words in clear.text
    assert "do not separate it from" in recommended(labels(1000), 3, 10, 10, 5, 66).text
    assert "clearly a loss" in recommended(labels(1000), 3, 50, 60, 60, 66).text


def test_many_seeds_do_not_make_a_small_table_sure():
    assert recommended(labels(5000), 3, 35, 50, 50, 66).text.startswith("Use KernelUCB.")
    small = recommended(labels(100), 3, 35, 50, 50, 66).text
    assert small.startswith("No policy clearly beats")
    sure = [recommended(labels(rows), 3, 35, 50, 50, 66).is_clear for rows in (5000, 100)]
    assert sure == [True, False]
    assert "may be chance" in small


@pytest.mark.parametrize("offered", [2, 4])
def test_items_are_set_against_the_best_on_offer(offered):
    means = np.array([1.0, 7.0, 2.0, 4.0])
    best = np.mean([max(some) for some in itertools.combinations(means, offered)])
    text = recommended({"means": means, "names": [*"abcd"]}, offered, 100, 200, 200, 300).text
    earned = float(re.search(r"earned (\S+) a round", text)[1])
    assert earned == pytest.approx(best - 1, abs=0.01)
    assert ('constant choice, "b",' in text) == (offered == 4)


@pytest.mark.parametrize(
    ("columns", "data", "horizon", "kind"),
    [
        ({"label": "team"}, {"labels": range(20_000)}, 1000, "kernel_ucb"),
        ({"label": "team"}, {"labels": range(20_000)}, 10_000, "approximate_ucb"),
        ({"id": "team", "reward": "x"}, {"means": range(3000)}, 10_000, "kernel_ucb"),
        ({"id": "team", "reward": "x"}, {"means": range(20_000)}, 10_000, "approximate_ucb"),
    ],
)
def test_a_long_horizon_gets_a_config_that_fits_and_says_so(columns, data, horizon, kind, capsys):
    entry = {"name": "t", "path": str(ROOT / "data/examples/tickets.csv")} | columns
    entry["kind"] = "labelled_table" if "label" in columns else "item_table"
    arguments = argparse.Namespace(horizon=horizon, seeds=None, approximate=False)
    plan = Plan(compare._config(entry, Dataset({}, 3, data, ""), arguments), ROOT)
    printed = capsys.readouterr().out
    assert (plan.policies["kernel_ucb"].kind, plan.horizon("t")) == (kind, horizon)
    assert ("landmarks" in printed, "5 seeds" in printed) == (kind != "kernel_ucb", horizon > 1000)
    assert plan.tune("t", "kernel_ucb").setting.horizon == min(horizon, 2000)


def test_a_log_with_few_matches_needs_no_approximation():
    config = {"datasets": [{}], "horizon": 10_000}
    for chance, kind in (1 / 34, "kernel_ucb"), (1 / 3, "approximate_ucb"):
        log = Dataset({}, 3, {"propensities": np.full(20_000, chance)}, "")
        assert for_a_long_horizon(config, log, None)[0]["policies"][0]["kind"] == kind
