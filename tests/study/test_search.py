"""The search finds what is there from ordinary instances, and does not pass luck off as a find."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from workflows import ROOT

from kernelucb.study.claims.context import ClaimContext, load_claim
from kernelucb.study.claims.search import ALWAYS, WITH_HIGH_PROBABILITY, Between, search
from kernelucb.study.claims.verdicts import instance_by_instance, searched
from kernelucb_workflow.claims.trials import (
    BANDITS,
    BanditCheck,
    instance_at,
    over,
)

LINE = {"x": Between(1e-3, 1e3, ordinary=(1, 2))}


def outcome(stream, variables, check, tries, holds=ALWAYS):
    rows = pd.DataFrame(search(ClaimContext(stream), "it", variables, check, tries, holds=holds))
    return rows, searched(rows, "it", "the ratio")


@pytest.mark.parametrize("stream", ["one", "two"])
def test_it_rediscovers_that_theorem_1_is_false(stream):
    rows, part = outcome(
        stream, BANDITS, BanditCheck("sup_kernel_ucb", over("bound")), 600, WITH_HIGH_PROBABILITY
    )
    start = rows.head(18)
    assert start["ratio"].max() < 0.05
    assert (start["theta_norm"] * start["gamma"] ** 0.5).max() < 5
    assert part.verdict == "contradicted"
    assert "found a counterexample" in part.evidence


@pytest.mark.parametrize("stream", ["one", "two"])
def test_it_rediscovers_that_the_limit_for_polynomial_decay_is_false(stream):
    claim = load_claim(ROOT / "scripts/claims/polynomial_decay.py")
    evidence = claim.measure(ClaimContext(stream, effort=0.3))
    assert evidence.query("search == 'the printed limit'").head(9)["ratio"].max() <= 1
    *searches, _ = claim.decide(evidence)
    assert [part.verdict for part in searches] == ["contradicted", "supported", "supported"]


def test_a_ratio_that_is_no_number_is_refused_and_not_taken_for_support():
    def check(point, rng):
        return {"ratio": 0.5 if point["x"] < 100 else np.nan, "instance": ""}

    with pytest.raises(ValueError, match=r"“it” got a ratio that is no number, at \{'x'"):
        outcome("one", LINE, check, 100)


def test_it_leaves_a_low_hill_for_a_narrow_peak_and_reports_the_closest_approach():
    def check(point, rng):
        x = np.log10(point["x"])
        return {"ratio": max(0.5 - abs(x), 0.9 - 3 * abs(x + 2.5)), "instance": f"x = {point['x']}"}

    rows, part = outcome("hills", LINE, check, 300)
    assert rows["ratio"].max() == pytest.approx(0.9, abs=0.02)
    assert part.verdict == "supported"
    assert "came closest with x = 0.003" in part.evidence


@pytest.mark.parametrize(
    ("rate", "verdicts"), [(0.01, {"supported", "inconclusive"}), (0.3, {"contradicted"})]
)
def test_violations_count_only_if_fresh_runs_confirm_them(rate, verdicts):
    def check(point, rng):
        return {"ratio": 2.0 * (rng.random() < rate), "instance": "any", "delta": 0.05}

    rows, part = outcome("luck", LINE, check, 1000, WITH_HIGH_PROBABILITY)
    assert (rows.query("stage == 'search'")["ratio"] > 1).any()
    assert part.verdict in verdicts
    assert ("did not confirm" in part.evidence) == (rate < 0.05)


def test_a_claim_must_say_whether_it_may_fail_by_chance():
    def hoeffding(point, rng):
        return {
            "ratio": (rng.random(50).round().mean() - 0.5) / (np.log(20) / 100) ** 0.5,
            "instance": "",
        }

    with pytest.raises(TypeError, match="holds"):
        search(ClaimContext("c"), "it", LINE, hoeffding, 500)
    with pytest.raises(ValueError, match="must return `delta`"):
        outcome("c", LINE, hoeffding, 500, WITH_HIGH_PROBABILITY)
    with_delta = outcome(
        "c", LINE, lambda *given: hoeffding(*given) | {"delta": 0.05}, 500, WITH_HIGH_PROBABILITY
    )
    assert "did not confirm" in with_delta[1].evidence


def test_one_broken_instance_is_not_hidden_among_many_sound_ones():
    runs = pd.DataFrame({"dataset": np.repeat(range(200), 4), "horizon": 10, "delta": 0.05})

    def verdict(violated):
        return instance_by_instance(runs.assign(violated=violated))[0]

    assert verdict(runs["dataset"] == 7) == "contradicted"
    assert verdict(runs.index % 40 == 0) == "inconclusive"  # more violations, but scattered
    assert verdict(False) == "supported"


@given(
    st.lists(st.sampled_from([0.0, 0.3, 0.7, 1.0]), min_size=len(BANDITS), max_size=len(BANDITS))
)
def test_every_corner_of_the_space_meets_the_theorems_assumptions(position):
    point = {key: BANDITS[key].value(at) for key, at in zip(BANDITS, position, strict=True)}
    instance = instance_at(point)
    means = instance.features @ instance.theta
    assert means.shape == (point["blocks"], point["n_arms"])
    assert -1e-9 <= means.min() <= means.max() <= 1 + 1e-9
    assert (instance.features**2).sum(axis=2).max() <= 1 + 1e-9


def test_no_two_runs_of_a_search_share_their_random_numbers():
    rows, _ = outcome(
        "streams",
        LINE,
        lambda p, rng: {"ratio": rng.random(), "instance": "", "delta": 0.05},
        30,
        WITH_HIGH_PROBABILITY,
    )
    assert (rows["stage"] == "confirmation").sum() == 80
    assert rows["ratio"].is_unique


@pytest.mark.parametrize(
    ("broken", "verdict"), [(0, "supported"), (20, "inconclusive"), (60, "contradicted")]
)
def test_a_large_delta_does_not_make_support_easier(broken, verdict):
    rows = pd.DataFrame({"ratio": 2.0 * (np.arange(80) < broken), "stage": "confirmation"})
    assert searched(rows.assign(search="it", instance="", delta=0.5), "it", "it").verdict == verdict
