"""SupKernelUCB on the study's own datasets, from single runs to the sentence about them."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from workflows import ROOT

from kernelucb.study.analysis.summaries import bound_landmarks, bound_summary
from kernelucb.study.claims.context import ClaimContext
from kernelucb.study.pipeline.plan import Plan
from kernelucb.study.simulation.bound_check import check_run
from kernelucb.study.simulation.instances import instance_of
from kernelucb.study.simulation.runs import Experiment
from kernelucb_workflow.documents.findings import _bound

PRINTED, CORRECTED = "sup_kernel_ucb", "sup_kernel_ucb_corrected"
KERNELS = [{"kind": "linear"}, {"kind": "rbf", "length_scale": 3}, {"kind": "matern"}]


def arms(kernel, count):
    return ClaimContext("test").synthetic(kernel=kernel, dimension=3, arms=count)


@pytest.mark.parametrize("kernel", KERNELS)
def test_an_instance_has_its_datasets_kernel_and_means_and_no_larger_norm(kernel):
    environment = arms(kernel, 60)
    contexts, means = (environment.dataset.data[key] for key in ("contexts", "means"))
    instance = instance_of(environment.kernel, contexts, means)
    (features,) = instance.features
    assert features @ features.T == pytest.approx(environment.kernel(contexts), abs=2e-8)
    assert instance.means[0] == pytest.approx(means, abs=1e-10)
    assert instance.means.max() == 0.9  # to the last digit, on which binomial draws depend
    assert instance.norm <= environment.dataset.theta_norm * (1 + 1e-7)


@pytest.mark.parametrize("policy", [PRINTED, CORRECTED])
def test_bursts_and_single_rounds_agree_on_a_dataset(policy):
    experiment = Experiment(arms(KERNELS[0], 4), "few", PRINTED, horizon=3000)
    rounds, bursts = (
        pd.DataFrame(check_run(experiment, policy, seed, in_bursts) for seed in range(4)).mean(
            numeric_only=True
        )
        for in_bursts in (False, True)
    )
    same = ["uniform_regret", "bound", "norm_bound", "n_arms"]
    assert bursts[same].to_dict() == pytest.approx(rounds[same].to_dict())
    assert bursts["pseudo_regret"] == pytest.approx(rounds["pseudo_regret"], rel=0.3)


def test_fixed_arms_reach_1e15_and_fresh_ones_as_far_as_is_cheap():
    plan = Plan({}, ROOT)
    reach = {name: max(plan.bound(name, "0-1").long_horizons, default=0) for name in plan.bounded}
    fixed = dict.fromkeys(["linear_fixed", "rbf_fixed", "matern_fixed"], 10**15)
    assert reach == fixed | {"linear_fresh": 10**4, "subspace": 10**4, "rbf_fresh": 0}


def test_a_run_that_is_not_about_the_theorem_plays_no_long_horizon():
    plan = Plan({"policies": ["kernel_ucb"], "claims": []}, ROOT)
    assert plan.bound("rbf_fixed", "0-1").long_horizons == []


def test_a_dataset_that_is_called_curves_keeps_its_figure():
    curves = {"name": "curves", "kind": "generated_feeds", "feeds": 30}
    assert Plan({"datasets": ["rbf_fixed", curves]}, ROOT).core == {}


def runs(bounds):
    """Regret is 40, or 20 if corrected, give or take a seed. The corrected bound is a tenth."""
    rows = [
        {"dataset": "d", "horizon": T, "seed": seed, "policy": policy, "simulation": "bursts"}
        | {"effective_dim": 2, "uniform_regret": T / 2, "regret": regret + seed}
        | {"bound": bound if policy == PRINTED else -1}
        | {"corrected_bound": bound / 10 if policy == CORRECTED else -1}
        for T, bound in bounds.items()
        for policy, regret in ((PRINTED, 39), (CORRECTED, 19))
        for seed in range(3)
    ]
    return pd.DataFrame(rows)


def test_each_policy_is_set_against_its_own_bound():
    (row,) = bound_summary(runs({100: 400})).to_dict("records")
    assert (row["bound_mean"], row["corrected_bound_mean"]) == (400, 40)
    assert (row["corrected_regret_mean"], row["largest_regret_over_bound"]) == (20, 21 / 40)
    expected = stats.ttest_1samp([39, 40, 41], 0).confidence_interval()
    assert (row["regret_low"], row["regret_high"]) == pytest.approx(expected)


def test_a_landmark_holds_at_all_later_horizons_and_the_sentence_follows_it():
    def told(bounds):
        summary = bound_summary(runs(bounds))
        tables = {"bound_summary": summary, "bound_landmarks": bound_landmarks(summary)}
        return tables["bound_landmarks"].iloc[0], _bound(SimpleNamespace(tables=tables))

    marks, sentence = told({100: 80, 1000: 2000, 10_000: 4000})
    assert marks.iloc[1:].tolist() == [10_000, 1000, 10_000, 100, 2, 0.4]
    assert "Theorem 1's bound first falls below T at T = 10,000" in sentence
    assert "Some run here breaks" in sentence
    marks, sentence = told({100: 5000})
    assert np.isnan(marks["printed_below_T_from"])
    assert "below T at no horizon" in sentence
    assert "No run here breaks" in sentence
