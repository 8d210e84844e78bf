"""Rewards that come late, never, in batches or wrong; and who waits for a refit."""

import shutil
import subprocess
import sys
import threading
import time
import warnings
from datetime import timedelta

import numpy as np
import pandas as pd
import pytest
from feeds import sql
from workflows import ROOT

from kernelucb.fitting import basis, learner
from kernelucb.service import Recommender

RATES = pd.Series({"a": 0.05, "b": 0.1, "c": 0.5, "new": 0.0})
WORKER = """
import sys
from kernelucb.service import Recommender
recommender = Recommender(sys.argv[1], wait=3)
for turn in range(int(sys.argv[2])):
    (decision,) = recommender.choose({"x": turn % 7})
    if turn % 3:
        recommender.reward(decision.id, decision.id)
    print(decision.id, bool(turn % 3), flush=True)
"""


def rows(count, seed=0, columns=3):
    return pd.DataFrame(np.random.default_rng(seed).normal(size=(count, columns))).add_prefix("x")


def clicks(made, rng):
    return rng.random(len(made)) < RATES[made["item"]].to_numpy()


def means(recommender):
    return {each.item: each.mean for each in recommender.choose(rows(1).iloc[0], k=9)}


@pytest.fixture
def trained(shell):
    """Three actions with 100 rewards each."""
    recommender = Recommender.create(shell.state, [*"abc"])
    made = recommender.choose(rows(100), k=3)
    recommender.reward(made["id"], clicks(made, np.random.default_rng(0)))
    return recommender


@pytest.fixture
def fits(monkeypatch):
    """The thread of each fit."""
    threads, real = [], learner.fit
    monkeypatch.setattr(
        learner, "fit", lambda *a: (threads.append(threading.current_thread()), real(*a))[1]
    )
    return threads


@pytest.mark.parametrize("columns", [0, 3])
def test_a_new_and_bad_action_gets_under_a_fifth_while_rewards_are_500_late(shell, columns):
    recommender, rng = Recommender.create(shell.state, [*"abc"]), np.random.default_rng(0)
    batches = []
    for turn in range(30):
        if turn == 10:
            recommender.add_actions(["new"])
        batches.append(recommender.choose(rows(100, turn, columns)))
        if turn >= 5:
            recommender.reward(batches[-6]["id"], clicks(batches[-6], rng))
    shares = pd.concat(batches[10:])["item"].value_counts(normalize=True)
    assert 0 < shares["new"] < 0.2
    assert shares["c"] > 0.7


def test_pending_decisions_of_any_program_narrow_a_width_until_their_rewards_come(shell, trained):
    def width(recommender):
        return recommender.choose(rows(1).iloc[0], among=["a"])[0].width

    before, made = width(trained), Recommender(shell.state).choose(rows(201), among=["a"])
    assert width(trained) == pytest.approx(before / 2)  # 101 count as known, and 202 are awaited
    trained.reward(made["id"][:1], 0)
    assert width(trained) == pytest.approx(width(Recommender(shell.state)), rel=0.01)


def test_with_a_wait_only_clicks_need_reporting(shell):
    recommender = Recommender.create(shell.state, [*"abc"], wait=20)
    rng, shown = np.random.default_rng(0), []
    with warnings.catch_warnings(action="error"):
        for _ in range(40):
            made = recommender.choose(rows(10, columns=0))
            recommender.reward(made["id"][clicks(made, rng)], 1)
            shown += list(made["item"])
    assert shown[200:].count("c") > 170
    assert sql(shell, "SELECT count(*) FROM rewards WHERE decision < 380") == [(379,)]
    assert sql(shell, "SELECT max(decision) FROM rewards WHERE is_default")[0][0] < 380


def test_without_a_wait_it_says_so_but_not_of_rewards_that_are_only_late(shell):
    recommender = Recommender.create(shell.state, [*"abc"])
    with warnings.catch_warnings(action="error"):
        made = recommender.choose(rows(600, columns=0))
        recommender.reward(made["id"][:60], 0)
        recommender.choose(rows(50, columns=0))
    recommender.reward(made["id"][60::10], 0)
    with pytest.warns(UserWarning, match="477 of 591 recent decisions have had no reward.*wait="):
        recommender.choose(rows(50, columns=0))


def test_a_wait_in_time_ends_also_while_nothing_runs(shell, tmp_path):
    options = {"wait": timedelta(hours=1), "default_reward": -1}
    first, second = Recommender.create(shell.state, [*"ab"], **options).choose(k=2)
    sql(shell, f"UPDATE decisions SET decided = datetime('now', '-2 hours') WHERE id = {first.id}")
    (later := Recommender(shell.state, **options)).export(tmp_path / "log.csv")
    assert pd.read_csv(tmp_path / "log.csv")["reward"].fillna(9).tolist() == [-1, 9]
    later.reward([first.id, second.id], [5, 0])
    assert sql(shell, "SELECT reward, is_default FROM rewards") == [(5, 0), (0, 0)]
    assert later.choose(among=[first.item])[0].mean > 3


def test_a_batch_is_stored_whole_or_not_at_all(shell, trained):
    ids = list(trained.choose(rows(3))["id"])
    for arguments, message in [
        (([*ids, 999], 1), "no decision 999"),
        ((ids, [1, 0]), "2 values for 3"),
        (([*ids, ids[0]], [1, 1, 1, 0]), "two different rewards"),
        ((ids, [1, np.nan, 0]), "finite"),
    ]:
        with pytest.raises(ValueError, match=message):
            trained.reward(*arguments)
    assert shell.status()["rewards"] == 300


def test_a_corrected_reward_leaves_no_trace(shell, trained, tmp_path):
    made = trained.choose(rows(1).iloc[[0] * 20], among=["a"])
    twin = Recommender(shutil.copy(shell.state, tmp_path / "twin.sqlite"))
    twin.reward(made["id"], 0)
    trained.reward(made["id"], 1)
    assert means(trained)["a"] > means(twin)["a"] + 0.2
    trained.reward(made["id"], 0, correct=True)
    assert means(trained) == pytest.approx(means(twin), abs=1e-3)  # it has new landmarks
    twin.reward(made["id"], 0.5, correct=True)
    twin.reward(made["id"], 0, correct=True)  # which gives it the same landmarks
    assert means(trained) == pytest.approx(means(twin))
    assert means(trained) == pytest.approx(means(Recommender(shell.state)))


def test_a_reward_that_is_deleted_and_given_again_is_seen(shell, trained):
    (decision,) = trained.choose(rows(1).iloc[0])
    trained.reward(decision.id, 1)
    sql(shell, f"DELETE FROM rewards WHERE decision = {decision.id}")
    sql(shell, "INSERT INTO rewards (item, reward) VALUES (0, 0)")  # it takes the same serial
    found = means(trained)
    sql(shell, "DELETE FROM models")
    assert found == pytest.approx(means(Recommender(shell.state)))


@pytest.mark.parametrize("features", [False, True])
def test_opening_makes_no_fit_and_gives_the_running_model(shell, fits, monkeypatch, features):
    """Past 1,000 rewards an action, so the cache holds landmarks or a basis."""
    monkeypatch.setattr(basis, "_SEPARATE", -1)
    actions = {"a": {"price": 1}, "c": {"price": 2}} if features else ["a", "c"]
    running, rng = Recommender.create(shell.state, actions), np.random.default_rng(0)
    for count in 1100, 30:
        made = pd.concat([running.choose(rows(count, count), among=[name]) for name in "ac"])
        running.reward(made["id"], clicks(made, rng))
    fits.clear()
    assert means(Recommender(shell.state)) == pytest.approx(means(running))
    assert (fits, shell.suggest() and "approximate" in shell.err) == ([], not features)
    sql(shell, "UPDATE models SET arrays = substr(arrays, 1, 999)")
    assert means(Recommender(shell.state)) == pytest.approx(means(running), abs=0.05)
    assert len(fits) == 1


@pytest.mark.parametrize("context", [None, {"x": 1.0}])
@pytest.mark.parametrize("features", [{}, {"title": "red shoes"}])
def test_an_item_that_is_added_after_the_cached_fit_learns_without_a_refit(
    shell, fits, context, features
):
    titles = {name: features and {"title": f"{name} blue hat"} for name in "ab"}
    running, rng = Recommender.create(shell.state, titles), np.random.default_rng(0)
    made = running.choose(rows(600, columns=1 if context else 0).rename(columns={"x0": "x"}))
    running.reward(made["id"], rng.random(600) < 0.3)
    fits.clear()
    running.add_actions({"new": features})
    for _ in range(20):
        running.reward(running.choose(context, among=["new"]), [1])
    assert (running.choose(context)[0].item, fits) == ("new", [])
    assert Recommender(shell.state).choose(context)[0].item == "new"


def test_reward_refits_and_choose_never_does(shell, trained, fits):
    made = trained.choose(rows(100, 1), k=3)
    assert fits == []
    trained.reward(made["id"][:150], clicks(made, np.random.default_rng(1))[:150])
    assert fits == [threading.current_thread()]
    log = rows(300, 2).assign(id="a", reward=1)
    shell("learn", shell.file(log.to_csv(index=False)))
    means(trained)
    for _ in range(600):
        if len(fits) < 2:
            time.sleep(0.1)
    trained.close()
    assert fits[1] is not threading.current_thread()
    assert means(trained) == pytest.approx(means(Recommender(shell.state)))
    assert len(fits) == 2


def test_ctrl_c_anywhere_in_choose_counts_no_reward_twice(shell, trained):
    other = Recommender(shell.state)
    for stop in range(1, 10**4, 13):
        other.reward(other.choose(rows(1).iloc[0])[0].id, 1)
        calls = iter(range(stop, -(10**9), -1))

        def trace(frame, *_, calls=calls):
            if frame.f_globals["__name__"].startswith("kernelucb") and next(calls) == 1:
                raise KeyboardInterrupt

        sys.settrace(trace)
        try:
            trained.choose(rows(1).iloc[0])
            break
        except KeyboardInterrupt:
            pass
        finally:
            sys.settrace(None)
        assert means(trained) == pytest.approx(means(other)), stop
    assert stop > 50


def test_concurrent_and_killed_programs_lose_and_double_nothing(shell):
    Recommender.create(shell.state, [*"abc"])
    workers = [
        subprocess.Popen([sys.executable, "-c", WORKER, shell.state, count], stdout=-1, text=True)
        for count in ("30", "30", "100000")
    ]
    lines = [workers[2].stdout.readline() for _ in range(20)]
    workers[2].kill()
    lines += [line for worker in workers for line in worker.communicate()[0].splitlines()]
    assert [worker.returncode for worker in workers] == [0, 0, -9]
    told = [(int(id), rewarded == "True") for id, rewarded in map(str.split, lines)]
    stored = dict(sql(shell, "SELECT decision, reward FROM rewards"))
    assert len(dict(told)) == len(told) >= 80
    assert all(stored.get(id, 0) == (id if rewarded else 0) for id, rewarded in told)
    assert shell.status()["rewards"] == len(stored)


def test_version_4_stays_readable(shell):
    """Made by `create`, with 60 rounds in which "a" pays for red and "b" for blue, and wait=5."""
    shutil.copy(ROOT / "tests/fixtures/state_v4.sqlite", shell.state)
    recommender = Recommender(shell.state)
    assert [recommender.choose({"colour": c})[0].item for c in ("red", "blue")] == ["a", "b"]
    assert sql(shell, "SELECT count(*) > 0 FROM rewards WHERE is_default") == [(1,)]


def test_a_given_reward_that_equals_the_default_is_final_too(shell):
    recommender = Recommender.create(shell.state, ["a", "b"], wait=1)
    made = [recommender.choose()[0] for _ in range(3)]
    recommender.reward(made[0], 0)
    with pytest.raises(ValueError, match="has the reward 0 already"):
        recommender.reward(made[0], 5)
    assert sql(shell, "SELECT edits, corrections FROM changes") == [(0, 0)]


@pytest.mark.parametrize(
    ("ids", "rewards", "message"),
    [([1, 1], [1, 0], "1 is given two different"), ([1, 2], [1, np.nan], "decision 2's reward")],
)
def test_a_wrong_batch_names_its_decision_and_stores_nothing(ids, rewards, message, shell):
    recommender = Recommender.create(shell.state, ["a", "b"])
    recommender.choose(k=2)
    with pytest.raises(ValueError, match=message):
        recommender.reward(ids, rewards)
    assert not sql(shell, "SELECT * FROM rewards")
