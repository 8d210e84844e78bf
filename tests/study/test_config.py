import json
from pathlib import Path

import numpy as np
import pytest
from datasets import environment_of
from workflows import ROOT

from kernelucb.study.analysis.wording import dataset_title
from kernelucb.study.pipeline.descriptions import Descriptions
from kernelucb.study.pipeline.plan import Plan
from kernelucb.study.simulation.runs import Experiment

RNG = np.random.default_rng(0)
SYNTHETIC = {"name": "s", "kind": "synthetic", "kernel": {"kind": "rbf"}, "arms": 3, "dimension": 2}
POLICY = {"name": "p", "kind": "sup_kernel_ucb"}


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"horizn": 5}, "unknown key 'horizn'; did you mean 'horizon'"),
        ({"tuning": {"sedes": 1}}, r"config\.tuning: unknown key 'sedes'"),
        ({"seeds": 1}, r"config\.seeds: input should be greater than or equal to 2, got 1"),
        ({"horizon": 10.5}, r"config\.horizon: input should be a valid integer.*10\.5"),
        ({"delta": float("nan")}, "delta: input should be a finite number"),
        ({"tuning": {"gamma": [0]}}, r"config\.tuning\.gamma\[0\]"),
        ({"datasets": ["digit"]}, "did you mean 'digits'"),
        ({"datasets": ["digits", "digits"]}, "used twice"),
        (
            {"datasets": [{"name": "d", "kind": "digits", "arms": 3}]},
            r"config\.datasets\[d\]: unknown key 'arms'",
        ),
        (
            {"datasets": [{"name": "../d", "kind": "digits"}]},
            r"\.name: string should match pattern",
        ),
        ({"datasets": [SYNTHETIC | {"kernel": {"kind": "rbf", "scale": 1}}]}, "kernel rbf.*scale"),
        ({"datasets": [SYNTHETIC | {"subspace": 2}]}, "subspace needs the linear kernel"),
        ({"policies": [{"name": "p", "kind": "base"}]}, "unknown kind 'base'; choose from amm"),
        (
            {"datasets": [{"name": "s", "kind": "synthetic"}]},
            r"\[s\]\.kernel: this key is required",
        ),
        ({"datasets": [{"name": "s"}]}, "an entry with a name and a kind"),
        ({"datasets": [{"name": "s", "kind": "json:loads"}]}, "must be a subclass"),
        ({"policies": [POLICY | {"kind": "absent:X"}]}, "cannot be imported.*install its package"),
        ({"policies": [POLICY | {"explor": 1}]}, "unknown key 'explor'; did you mean 'explore'"),
        ({"policies": [POLICY | {"norm_bound": "big"}]}, r"\[p\]\.norm_bound: .*number.*'big'"),
        ({"horizons": [100]}, "horizons: a slope needs at least two"),
        (
            {"policies": [POLICY | {"kind": "kernelucb:ArmSet"}]},
            r"\.contexts: this key is required",
        ),
        ({"policies": [POLICY | {"explore": "frist"}]}, "explore must be"),
        ({"policies": [POLICY | {"norm_bound": 3, "tuned": True}]}, "only one of eta and norm_b"),
        ({"claim_effort": True}, "claim_effort: expected a number, got True"),
        ({"name": 1.10}, "name: input should be a valid string"),
        ({"tuning": {"eta": [1], "eta_over_root_gamma": [1]}}, "give one of eta and eta_over"),
        ({"policies": [POLICY | {"kind": "uniform", "length_scale_factor": 2}]}, "has no kernel"),
        ({"policies": ["phased_elimination"]}, r"\[linear_fresh\]: none of the policies can"),
        ({"policies": ["dmm"], "horizon": 5000}, "dmm on rbf_fresh for 5,000 rounds needs"),
        ({"tuning": 3}, "tuning: expected keys and values"),
        ({"sensitivity": {"datasets": ["rbf_fixd"]}}, "did you mean 'rbf_fixed'"),
        ({"claims": ["nothing"]}, "config.claims: 'nothing' is unknown"),
        ({"newsfeeds_dir": "nowhere"}, "nowhere is not a folder"),
        ({"newsfeeds_dir": str(ROOT / "docs")}, r"technology\.csv is missing, and 102 more"),
        ({"name": "tables"}, "folder of the default run"),
        ({"horizon": 10**5}, r"needs about [\d,.]+ GB.*memory_limit_gb is 2.*nystrom_ucb"),
    ],
)
def test_a_bad_config_is_refused(overrides, message):
    with pytest.raises(ValueError, match=message):
        Plan(overrides, ROOT)


def test_numbers_written_as_text_are_read():
    config = Plan({"delta": "1e-3", "horizon": "1e2", "tuning": {"eta": ["1e-1"]}}, ROOT).config
    assert json.dumps([config.delta, config.horizon, config.tuning.eta]) == ("[0.001, 100, [0.1]]")


def test_a_policy_takes_parameters_of_its_own():
    plan = Plan({"policies": [POLICY | {"norm_bound": "2e0", "explore": "first"}]}, ROOT)
    parameters = plan.simulate("digits", "p", "0-1").setting.parameters
    policy = Experiment(environment_of("digits", RNG), "d", "sup_kernel_ucb", 50, 0.05, parameters)
    assert (policy.policy(0).norm_bound, policy.policy(0).explore) == (2.0, "first")


def test_a_policy_that_plays_nothing_is_not_the_reference():
    given = {"datasets": ["rbf_fresh"], "policies": ["kernel_bandit", "lin_ucb", "uniform"]}
    described = Descriptions(Plan(given, ROOT))
    assert next(iter(described.labels)) == "lin_ucb"
    assert "over that of tuned LinUCB. A dot" in described.captions["cost"]
    assert "across the datasets, and a bar" in described.captions["cost"]


def test_a_label_says_where_the_parameters_came_from():
    entries = [{"name": f"eta_{i}", "kind": "kernel_ucb", "eta": i} for i in (1, 2)]
    plan = Plan({"policies": ["kernel_ucb", "gp_ucb", "uniform", *entries]}, ROOT)
    assert list(Descriptions(plan).labels.values()) == [
        "KernelUCB, tuned",
        "GP-UCB, theory's settings",
        "Uniform play",
        "KernelUCB, fixed settings",
        "eta_2, fixed settings",
    ]


@pytest.mark.parametrize(
    ("entry", "tuning", "origin"),
    [
        ({"name": "kernel_ucb", "kind": "kernel_ucb", "eta": 0.3}, {}, "fixed"),
        ({"name": "p", "kind": "kernel_ucb", "tuned": True}, {"gamma": [1], "eta": [1]}, "fixed"),
        (
            {"name": "p", "kind": "kernel_ucb", "tuned": True},
            {"gamma": [1], "eta": [1, 2]},
            "tuned",
        ),
        ({"name": "p", "kind": "uniform", "tuned": True}, {}, "none"),
        ({"name": "p", "kind": "amm"}, {}, "theory"),
        ({"name": "p", "kind": "greedy"}, {}, "fixed"),
        ({"name": "p", "kind": "auto_kernel_ucb"}, {}, "self-tuned"),
    ],
)
def test_only_a_policy_with_a_choice_of_settings_counts_as_tuned(entry, tuning, origin):
    plan = Plan({"policies": [entry], "tuning": tuning}, ROOT)
    assert plan.config.origin_of(*plan.config.policies) == origin
    assert Descriptions(plan).labels[entry["name"]].endswith(", tuned") == (origin == "tuned")


def test_every_tuned_policy_of_the_default_gets_as_many_runs():
    plan = Plan({}, ROOT)
    assert len(plan.tuned_on("rbf_fixed")) == 9
    assert {plan.tune(d, p).count() for d in plan.shown for p in plan.tuned_on(d)} == {44}


def test_a_grid_of_eta_is_searched_as_it_stands():
    spec = Plan({"tuning": {"gamma": [1, 2], "eta": [3, 4]}}, ROOT).tune("digits", "kernel_ucb")
    assert (spec.grid, spec.screening_runs) == ({"gamma": [1, 2], "eta": [3, 4]}, 0)


def test_a_long_horizon_leaves_out_the_default_policies_that_would_not_fit():
    left_out = set(Plan({}, ROOT).policies) - set((plan := Plan({"horizon": 5000}, ROOT)).policies)
    assert left_out == {"thompson_sampling", "auto_kernel_ucb", "dmm"}
    assert [entry.name for entry in plan.config.policies] == list(plan.policies)


def test_each_config_has_its_own_folders():
    assert Plan({}, ROOT).results == "results"
    mine = Plan({}, ROOT, [Path("my study.yaml")])
    assert (mine.results, mine.generated) == ("results/my_study", "data/generated/my_study")
    assert Plan({}, ROOT, [ROOT / "workflow/config/default.yaml"]).results == "results"
    with pytest.raises(ValueError, match="set name"):
        Plan({}, ROOT, [Path("elsewhere/default.yaml")])


def test_a_dataset_that_is_named_like_the_real_feeds_does_not_get_their_title():
    plan = Plan({"datasets": [SYNTHETIC | {"name": "newsfeeds_mine"}]}, ROOT)
    assert dataset_title(plan.config.titles()["newsfeeds_mine"]) == "newsfeeds mine"
