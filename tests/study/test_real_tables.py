"""Labelled tables as bandits: the game, the baselines, the tuning and the summary."""

import gzip

import numpy as np
import pandas as pd
import pytest
from oracles import Dense, rbf
from scipy import stats
from sklearn import datasets
from workflows import ROOT

from kernelucb.study import labelled_tables
from kernelucb.study.analysis.comparisons import ALL, mistakes_table
from kernelucb.study.labelled_tables import PLAYERS
from kernelucb.study.pipeline.plan import Plan
from kernelucb.study.settings import find
from kernelucb_workflow.baselines import BoostedTrees, Neural
from kernelucb_workflow.benchmark.learner import benchmark_learner
from kernelucb_workflow.contest import Rounds, TableKernelUCB, TablePolicy, table_trials

TABLE = "size,colour,label\n" + "".join(
    f"{3 * i},{'rgb'[i % 3]},{'ny'[i > 9]}\n" for i in range(20)
)


def rounds_of(name, horizon, noisy=False):
    return Rounds.draw(
        *labelled_tables.load(name, None)[:2], horizon, noisy, np.random.default_rng(0)
    )


def test_each_row_is_played_once_and_only_its_class_pays():
    table, labels = pd.DataFrame({"row": range(50)}), np.array(list("abcde") * 10)
    rounds = Rounds.draw(table, labels, 1000, False, np.random.default_rng(0))
    assert sorted(rounds.rows["row"]) == list(range(50)) != list(rounds.rows["row"])
    assert len(set(zip(labels[rounds.rows["row"]], rounds.means.argmax(axis=1), strict=True))) == 5
    assert rounds.rewards.tolist() == np.eye(5)[rounds.means.argmax(axis=1)].tolist()


def test_noisy_clicks_have_their_rates_and_a_mistake_is_still_a_wrong_class():
    class First(TablePolicy):
        choose, learn = lambda *_: 0, lambda *_: None

    rounds = rounds_of("digits", 1797, noisy=True)
    right = np.eye(10, dtype=bool)[rounds.means.argmax(axis=1)]
    assert rounds.rewards[right].mean() == pytest.approx(0.4, abs=0.03)
    assert rounds.rewards[~right].mean() == pytest.approx(0.1, abs=0.02)
    assert rounds.result_of(First(rounds, 0))["regret"] == (rounds.means.argmax(axis=1) != 0).sum()


@pytest.mark.parametrize("name", PLAYERS)
def test_each_policy_learns(name):
    player, rounds = PLAYERS[name], rounds_of("breast_cancer", 400)
    pytest.importorskip((cls := find(player.kind)).module)
    middle = {name: values[len(values) // 2] for name, values in cls.grid.items()}
    settings = {"recipe": player.recipe} if player.recipe else middle
    mistakes = rounds.result_of(cls(rounds, 0, **settings))["regret"]
    assert mistakes < 70  # the commoner class alone makes about 150


def test_the_kernel_baseline_chooses_as_a_dense_solve_for_each_class():
    rounds = rounds_of("breast_cancer", 270)
    player = TableKernelUCB(rounds, 0, 0.7, gamma=0.2, bonus=1)
    models = [Dense(lambda X, Y: rbf(0.7)(X, Y) + 0.3, 0.2) for _ in range(2)]
    for t, x in enumerate(rounds.encoded):
        choice = player.select(rounds.episode.arms(t))
        guess = choice.arm
        if t % 9 == 0 or t > 245:
            scores = [model.scores(x[None], 0.2**0.5)[0] for model in models]
            assert scores[guess] == pytest.approx(max(scores))
        player.update(choice, rounds.rewards[t, guess])
        models[guess].add(x, rounds.rewards[t, guess] - 0.5)


def test_the_networks_gradients_are_those_of_its_loss():
    rounds, batch = rounds_of("wine", 30), np.arange(30)
    rounds.result_of(player := Neural(rounds, 0, 0.01, 0.0, 1.0))
    layers, rng = [layer.astype(float) for layer in player._layers], np.random.default_rng(0)

    def loss(first, second):
        outputs = np.maximum(player._inputs @ first, 0) @ second.T
        return 0.5 * np.mean((outputs[batch, player._guesses] - player._rewards) ** 2)

    steps = [1e-7 * rng.normal(size=layer.shape) for layer in layers]
    expected = loss(*map(np.add, layers, steps)) - loss(*layers)
    assert sum(map(np.vdot, player._gradients(batch), steps)) == pytest.approx(expected, rel=1e-3)


def test_tuning_finds_the_best_setting_on_rounds_that_are_never_reported():
    seen = []

    class Cheat(TablePolicy):
        def __init__(self, rounds, seed, skill):
            super().__init__(rounds, seed)
            self.skill, self.labels = skill, rounds.means.argmax(axis=1)
            seen.append(tuple(rounds.rows.index[:20]))

        def choose(self, arms):
            return self.labels[self.row] if self.rng.random() < self.skill else 0

        def learn(self, *_):
            pass

    trials, _ = table_trials("wine", None, 100, False)
    rows = trials.runs_of(Cheat, {"skill": [0.2, 0.5, 1.0, 0.0, 0.7, 0.1, 0.3]}, seeds=2)
    expected = ("skill 1.0, on an edge of the grid", 0)
    assert [(row["settings"], row["regret"]) for row in rows] == [expected] * 2
    assert (len(seen), len(set(seen))) == (65 + 2, 8 + 9 + 2)


def test_the_summary_pairs_by_seed():
    mistakes = {("x", "a"): [10, 20, 30], ("x", "b"): [21, 42, 57]}
    mistakes |= {("y", "a"): [5, 5, 5], ("y", "b"): [40, 40, 40]}
    rows = [
        {"table": table, "policy": policy, "seed": seed, "mistakes": count}
        for (table, policy), counts in mistakes.items()
        for seed, count in enumerate(counts)
    ]
    table = pd.DataFrame(rows).assign(rounds=99, cpu_seconds=1.0, settings="", source="")
    summary = mistakes_table(table).set_index(["table", "policy"])
    interval = stats.ttest_rel(mistakes["x", "b"], mistakes["x", "a"]).confidence_interval()
    assert list(summary.loc[("x", "b"), ["difference_low", "difference_high"]]) == pytest.approx(
        interval
    )
    assert summary.loc[(ALL, "b"), "ratio_mean"] == pytest.approx(4)
    assert summary.loc[(ALL, "a"), "mistakes_mean"] == pytest.approx(10)


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("t.csv", b"\xef\xbb\xbf" + TABLE.replace("\n", "\r\n").encode() + b",,\r\n"),
        ("t.csv", TABLE.replace(",", "; ").replace("label", "Label").encode("utf-16")),
        ("t.csv.gz", gzip.compress(TABLE.encode())),
    ],
)
def test_a_table_in_a_folder_reads_like_the_clean_one(name, data, tmp_path):
    (tmp_path / name).write_bytes(data)
    features, labels, source = labelled_tables.load("t", tmp_path)
    assert features.to_dict("list") == {"size": [*range(0, 60, 3)], "colour": list("rgb" * 7)[:20]}
    assert ("".join(labels), source) == ("n" * 10 + "y" * 10, name)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TABLE.replace("label", "class"), "has no column .label"),
        (TABLE.replace("\n9,r,n", "\n9,r,"), "row 5: the label is missing"),
        (TABLE.replace(",y\n", ",n\n"), "has 1 different labels"),
        ("", "t.csv"),
    ],
)
def test_a_bad_table_is_named(text, message, tmp_path):
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(ValueError, match=message):
        labelled_tables.load("t", tmp_path)


def test_without_a_folder_a_pinned_version_comes_from_openml(monkeypatch, tmp_path):
    def fetch(name, version, **_):
        assert (name, version) == ("MagicTelescope", 1)
        features = pd.DataFrame({"x": [0.5, 2.0], "code": pd.Categorical([1, None])})
        return features, pd.Series(["g", "h"], dtype="category")

    monkeypatch.setattr(datasets, "fetch_openml", fetch)
    features, labels, source = labelled_tables.load("magic", None)
    assert (list(labels), source) == (["g", "h"], "OpenML MagicTelescope 1")
    assert isinstance(features["code"][0], str)
    assert pd.isna(features["code"][1])
    with pytest.raises(ValueError, match=r"has no magic\.csv\.gz"):
        labelled_tables.load("magic", tmp_path)


def test_a_config_with_its_own_datasets_plays_only_the_tables_that_it_names():
    assert Plan({}, ROOT).config.small_tables.tables
    assert not Plan({"datasets": ["digits"]}, ROOT).config.small_tables.tables
    with pytest.raises(ValueError, match="did you mean 'neural'"):
        Plan({"real_tables": {"policies": ["nueral"]}}, ROOT)


def test_kernel_bandit_plays_only_the_datasets_whose_arms_are_actions():
    plan = Plan({}, ROOT)
    played = {name for name in plan.shown if "kernel_bandit" in plan.policies_on(name)}
    assert played == {"linear_fixed", "rbf_fixed", "matern_fixed", "newsfeed_like", "digits"}
    fresh = plan.datasets["rbf_fresh"].model_dump(exclude_unset=True)
    with pytest.raises(ValueError, match="kernel_bandit cannot play it"):
        Plan({"datasets": [fresh | {"policies": ["kernel_bandit"]}]}, ROOT)


def test_the_learners_benchmark_sees_memory_grow_on_short_runs():
    *_, memory = benchmark_learner(0.004)
    assert memory["measure"] == "memory at 400"
    assert memory["relative"] > 2


def test_one_reward_moves_the_trees_mean_towards_it_and_not_past_it():
    """A class with few rows has trees of one leaf. Overshooting there gave it up for good."""
    pytest.importorskip("lightgbm")
    trees = BoostedTrees(rounds_of("wine", 20), 0, leaves=6, least_leaf=5, bonus=0.0)
    ensemble = trees._ensembles[0]
    for row in range(5):
        ensemble.add(row, 1.0)
    ensemble._next_fit = 100
    before = ensemble.score(10, 0.0)
    ensemble.add(5, 0.0)
    assert ensemble.score(10, 0.0) == pytest.approx(before * (1 - 1 / 7))  # 6 rows and the ridge
