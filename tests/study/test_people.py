"""The tasks on people's feedback, their baselines and their summary."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from oracles import Dense

from kernelucb.study.labelled_tables import PEOPLE_LABELS, PEOPLE_TASKS
from kernelucb.study.pipeline.config import resolve
from kernelucb_workflow import people
from kernelucb_workflow.contest import TableBandit


def rounds_of(task, horizon, folder=None):
    return getattr(people.Feedback(folder), task)(np.random.default_rng(0), horizon)


def test_the_config_knows_each_task_and_each_policy():
    assert (list(people.TASKS), set(people._PLAYERS)) == (PEOPLE_TASKS.split(), set(PEOPLE_LABELS))


def test_a_folder_without_the_files_is_named_at_once(tmp_path):
    with pytest.raises(ValueError, match=r"people_dir: .* has no upworthy\.csv\.gz"):
        resolve({"people_dir": str(tmp_path)}, Path(__file__).parents[2])


def test_on_the_front_page_a_story_keeps_its_rate_and_the_oldest_leaves():
    rounds = rounds_of("front_page", 600)
    assert [rounds.on_offer(t) for t in (249, 250, 599)] == [range(30), range(1, 31), range(2, 32)]
    assert_allclose(rounds.means[250, :-1], rounds.means[249, 1:])
    rounds.result_of(player := TableBandit(rounds, 0))
    assert player._bandit._actions.on_offer.tolist() == list(range(2, 32))


def test_the_linear_baseline_chooses_as_a_dense_solve_for_each_action():
    rounds = rounds_of("jokes_8", 60)
    player = people.LinUCB(rounds, 0, gamma=2, bonus=0.5)
    models = [Dense(lambda X, Y: X @ Y.T + 1, 2) for _ in range(8)]
    for t, x in enumerate(rounds.encoded):
        choice = player.select(rounds.episode.arms(t))
        scores = [model.scores(x[None], 0.5)[0] for model in models]
        assert scores[choice.arm] == pytest.approx(max(scores))
        player.update(choice, rounds.rewards[t, choice.arm])
        models[choice.arm].add(x, rounds.rewards[t, choice.arm])


def test_thompson_sampling_finds_a_clearly_better_headline():
    rounds = people._clicks(np.broadcast_to([0.01, 0.2], (500, 2)), np.random.default_rng(0))
    assert rounds.result_of(people.BetaThompson(rounds, 0, 0.018, 40))["regret"] < 25


def test_the_summary_sets_the_first_policy_against_its_better_rival_on_each_task():
    regrets = {"kernel_bandit": (10, 40), "thompson_sampling": (20, 100), "vowpal_wabbit": (30, 50)}
    rows = [
        (task, policy, seed, 10, factor * own[at], 1, 1, "")
        for at, task in enumerate(["front_page", "back_catalogue"])
        for policy, own in regrets.items()
        for seed, factor in enumerate([0.5, 1.5])
    ]
    summary = people.summary(pd.DataFrame(rows, columns=[*people.COLUMNS, "settings"]))
    assert summary["difference_mean"][:6].tolist() == [0, 10, 20, 0, 60, 10]
    assert summary["ratio_mean"].iloc[-1] == pytest.approx((10 / 20 * 40 / 50) ** 0.5)


@pytest.mark.skipif("KERNELUCB_TEST_DATA" not in os.environ, reason="needs other people's data")
def test_the_real_files_give_the_documented_tasks_also_as_they_were_published(tmp_path):
    folder = Path(os.environ["KERNELUCB_TEST_DATA"], "people")
    feedback = people.Feedback(str(folder))
    stories = [rates[0] for rates in feedback.tests]
    assert (len(stories), round(np.mean(stories), 3)) == (3680, 0.014)
    assert feedback.jokes_90(np.random.default_rng(0), 10**5).means.shape == (7200, 90)
    pd.read_csv(folder / "upworthy.csv.gz").to_parquet(tmp_path / "upworthy_clean.parquet")
    ratings = pd.read_csv(folder / "jester.csv.gz", nrows=50).fillna(99)
    ratings.to_csv(tmp_path / "jester-data-1.zip", header=False, index=False)
    published = people.Feedback(str(tmp_path))
    assert_allclose(published.ratings, feedback.ratings[:50])
    assert [rates[0] for rates in published.tests] == stories
