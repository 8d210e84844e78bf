"""The ranking, and the sentences that the report and the article make of it."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from kernelucb.study.analysis import plots
from kernelucb.study.analysis.comparisons import REAL_FEEDS, STUDY, ranking_table, relative_times
from kernelucb.study.analysis.readable import with_titles
from kernelucb.study.analysis.statistics import jackknife
from kernelucb.study.analysis.style import new_figure, with_looks
from kernelucb.study.analysis.summaries import paired_table
from kernelucb_workflow.documents.article import comparison
from kernelucb_workflow.documents.findings import RunFiles, _feeds, _when_repeated, findings

GROUPS = {"a": STUDY, "b": STUDY}
LABELS = {"ours": "Ours, tuned", "theirs": "Theirs, tuned"}


def totals(ours, theirs, seed=0, seeds=30):
    """Runs on the datasets a and b, whose regrets have these means."""
    rng = np.random.default_rng(seed)
    shared = rng.gamma(9, 1 / 9, seeds)
    return pd.concat(
        pd.DataFrame(
            {"seed": range(seeds), "pseudo_regret": mean * shared * rng.gamma(9, 1 / 9, seeds)}
        ).assign(dataset=dataset, policy=policy, parameters="tuned")
        for policy, means in (("ours", ours), ("theirs", theirs))
        for dataset, mean in zip(GROUPS, means, strict=True)
    )


def said(runs, **verdicts):
    run = RunFiles([], LABELS, {})
    run.tables = {
        "ranking": ranking_table(runs, GROUPS, "ours"),
        "paired": paired_table(runs, "ours"),
    }
    run.claims = {
        claim: {"claim": claim, "title": claim, "source": "poster"}
        | {"verdict": worded.split()[0], "worded": worded}
        for claim, worded in verdicts.items()
    }
    return " ".join(findings(run).values())


def test_the_jackknife_of_a_mean_is_students_interval():
    values = np.random.default_rng(0).normal(size=9)
    found = jackknife(values.mean(), [np.delete(values, at).mean() for at in range(9)])
    assert found[1:] == pytest.approx(stats.ttest_1samp(values, 0).confidence_interval())


def test_the_ranking_is_the_geometric_mean_of_ratios_to_the_best():
    runs = totals((10, 900), (40, 100))
    mean = runs.groupby(["policy", "dataset"])["pseudo_regret"].mean()
    theirs, ours = ranking_table(runs, GROUPS, "ours").itertuples()
    ratios = mean["theirs"] / mean["ours"]
    assert ours.relative_regret_mean == pytest.approx(ratios["b"] ** -0.5)
    assert theirs.relative_regret_mean == pytest.approx(ratios["a"] ** 0.5)
    assert theirs.over_reference_mean == pytest.approx(stats.gmean(ratios))
    assert (theirs.worst_dataset, theirs.worst_over_reference) == ("a", pytest.approx(ratios["a"]))


def test_the_rankings_intervals_cover_the_true_ratio():
    tables = (ranking_table(totals((10, 90), (40, 90), s, 12), GROUPS, "ours") for s in range(60))
    rows = pd.concat(tables).query("policy == 'theirs'")
    assert rows.eval("over_reference_low < 2 < over_reference_high").mean() > 0.85
    assert (rows["over_reference_low"] > 1).all()


@pytest.mark.parametrize(
    ("groups", "lost"), [(GROUPS, 2), ({"a": STUDY, "b": REAL_FEEDS}, 1), ({"a": STUDY}, 1)]
)
def test_the_article_counts_losses_on_the_datasets_that_it_ranks(groups, lost):
    runs = totals((90, 90), (10, 10))
    titles = {"a": "A title"}
    run = RunFiles([], LABELS, titles)
    run.tables = {
        "ranking": ranking_table(runs, groups, "ours"),
        "paired": with_titles(paired_table(runs, "ours"), titles),
    }
    assert comparison(run, groups)["lost"] == lost


def test_no_ratio_to_the_best_is_below_one():
    tables = (ranking_table(totals((10, 10), (10, 10), s, 5), GROUPS, "ours") for s in range(5))
    rows = pd.concat(tables)
    assert rows["relative_regret_low"].min() == 1
    assert rows.eval("relative_regret_low == 1 < relative_regret_mean").any()


def test_policies_that_had_fewer_tuning_runs_stand_under_a_heading_of_their_own():
    table = ranking_table(totals((10, 10), (30, 30)), GROUPS, "ours")
    table = table.assign(tuning_runs=[44, 12])
    looks = {
        name: {"label": label, "color": "k", "linestyle": "-"} for name, label in LABELS.items()
    }
    plots.ranking(figure := new_figure(), with_looks(table.assign(reference="theirs"), looks))
    shown = [label.get_text() for label in figure.axes[0].get_yticklabels()]
    assert shown == ["Tuned, in 44 runs", "Ours", "Tuned, in 12 runs", "Theirs"]


def test_a_cost_is_the_runs_own_median_over_the_references():
    seconds = {("a", "ours"): 1, ("b", "ours"): 10, ("a", "theirs"): 2, ("b", "theirs"): 80}
    runs = pd.DataFrame(
        {"dataset": dataset, "policy": policy, "cpu_seconds": value * luck}
        for (dataset, policy), value in seconds.items()
        for luck in (0.9, 1, 50)
    )
    theirs = relative_times(runs, GROUPS, "ours").iloc[1]
    assert theirs.iloc[2:].tolist() == pytest.approx([160**0.5, 4, 2, 8])


def test_the_findings_turn_with_the_numbers():
    winning, losing = said(totals((10, 10), (30, 30))), said(totals((10, 90), (30, 10)))
    assert "tuned Ours has the least regret" in winning
    assert "loses to no other policy" in winning
    assert "tuned Theirs has the least regret" in losing
    assert "on 1 of 2 datasets" in losing
    assert "most to tuned Theirs on “b”" in losing
    assert "do not separate" not in winning + losing
    assert "do not separate" in said(totals((10, 10), (10, 10)))


def test_a_tie_over_all_is_not_told_as_a_tie_on_each_dataset():
    opposite, alike = said(totals((10, 40), (40, 10))), said(totals((10, 10), (10, 10)))
    assert "As a geometric mean over them, the data do not separate" in opposite
    assert "On some single datasets they do" in opposite
    assert "do not separate" in alike
    assert "single datasets" not in alike


def test_a_loss_is_told_with_what_its_repetitions_found():
    ends = {"difference_low": [-9, 1, 2, -3], "difference_high": [-1, 5, 6, -1]}
    table = pd.DataFrame({"dataset": ["b", "b--1", "b--2", "b--3"], "policy": "theirs"} | ends)
    run = SimpleNamespace(tables={"claim_newsfeeds": table}, titles={})
    assert _when_repeated(run, "b", "theirs").endswith("loses there in 1 and wins in 2.")
    run.titles = {"b": "Its label"}
    assert _when_repeated(run, "Its label", "theirs").endswith("loses there in 1 and wins in 2.")
    assert _when_repeated(run, "a", "theirs") == ""


def test_the_findings_turn_with_the_verdicts():
    runs = totals((1, 1), (2, 2))
    assert "false as printed" in said(runs, theorem_1="contradicted")
    other = said(runs, theorem_1="supported", theorem_1_corrected="contradicted")
    assert "false as printed" not in other
    assert "no test broke it" not in other
    assert "corrected theorem is contradicted" in other
    assert "Theorem" not in said(runs)


def test_an_amended_statement_is_counted_apart():
    told = said(totals((1, 1), (2, 2)), a="supported", b="supported as amended", c="contradicted")
    assert "1 is supported, 1 is supported as amended and 1 is contradicted" in told
    assert "Contradicted: “c”." in told


def test_feeds_count_as_real_by_their_kind_whatever_their_names():
    run = RunFiles([], LABELS, {"ours": "Our feeds"})
    rows = {"dataset": ["newsfeeds_a", "newsfeeds_b", "Our feeds"], "real": [False, False, True]}
    run.tables = {"claim_newsfeeds": pd.DataFrame(rows)}
    verdicts = {"newsfeeds_a": "supported", "newsfeeds_b": "inconclusive", "ours": "supported"}
    parts = [{"part": f"{name}: contexts help", "verdict": verdicts[name]} for name in verdicts]
    run.claims = {"newsfeeds": {"parts": parts}}
    assert "on 1 of 2 generated datasets and the task from real feeds;" in _feeds(run)
