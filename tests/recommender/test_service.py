import shutil
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import numpy as np
import pandas as pd
import pytest
from feeds import sql
from workflows import ROOT

from kernelucb.compare.offline import evaluate
from kernelucb.service import Recommender
from kernelucb.study.pipeline.config import dataset_entry

TICKETS = pd.read_csv(ROOT / "data/examples/tickets.csv")
TICKET = TICKETS.iloc[0].to_dict()
COLOURS = "colour,y\n" + "red,stop\ngreen,go\n" * 150


def test_dicts_and_data_frames_give_the_same_top_k(tickets):
    recommender, rows = Recommender(tickets.state), TICKETS.iloc[[5, 9], ::-1].convert_dtypes()
    rows.loc[9, "order_value"] = pd.NA
    table = recommender.choose(rows, k=2)
    assert (table.index.tolist(), table["id"].is_unique) == ([5, 5, 9, 9], True)
    alone = recommender.choose(TICKETS.iloc[9].to_dict() | {"order_value": None}, k=9)
    assert [each.item for each in alone[:2]] == table["item"].tolist()[2:]
    assert [each.mean for each in alone[:2]] == pytest.approx(table["mean"].tolist()[2:])
    assert (len(alone), alone[0].propensity) == (3, 1)
    assert recommender.choose(TICKETS[:0]).empty


def test_a_reward_finds_its_decision_after_a_restart_and_counts_once(tickets):
    (decision,) = Recommender(tickets.state).choose(TICKET)
    later, before = Recommender(tickets.state), tickets.status()["rewards"]
    for _ in range(2):
        later.reward(np.int64(decision.id), -5)
    later.reward(2, 1)  # the fixture's open decision
    assert tickets.status()["rewards"] == before + 2
    means = {each.item: each.mean for each in later.choose(TICKET, 3)}
    assert means[decision.item] < decision.mean - 0.5
    for arguments, message in [
        ((decision.id, 1), "has the reward -5"),
        ((99, 1), "no decision 99"),
        ((3, np.nan), "finite"),
    ]:
        with pytest.raises(ValueError, match=message):
            later.reward(*arguments)


def test_bad_input_is_named(tickets):
    recommender = Recommender(tickets.state)
    for context, message in [
        ({"subject": "x"}, 'lacks the columns "channel"'),
        ([TICKET], "a dict or"),
    ]:
        with pytest.raises(ValueError, match=message):
            recommender.choose(context)
    with pytest.warns(UserWarning, match='order_value "inf" is not a number'):
        recommender.choose(TICKET | {"order_value": np.inf})
    for name, value in ("explore", 2), ("half_life", 0), ("half_life", timedelta(-1)):
        with pytest.raises(ValueError, match=name):
            Recommender(tickets.state, **{name: value})
    with pytest.raises(ValueError, match="is a state"):
        recommender.export(tickets.state)


def test_each_propensity_is_how_often_that_item_takes_that_place(tickets):
    table = Recommender(tickets.state, explore=0.6, seed=0).choose(TICKETS.iloc[[0] * 1000], k=2)
    groups = table.assign(place=[0, 1] * 1000).groupby(["place", "item"])["propensity"]
    assert groups.nunique().tolist() == [1] * 6
    assert (groups.size() / 1000).tolist() == pytest.approx(groups.first().tolist(), abs=0.05)


def test_a_seed_does_not_repeat_its_draws_after_a_restart(tickets):
    draws = [Recommender(tickets.state, explore=1, seed=0).choose(TICKETS[:20]) for _ in range(2)]
    assert draws[0]["item"].tolist() != draws[1]["item"].tolist()


def test_a_running_recommender_agrees_with_a_new_one_whoever_changes_the_state(saved):
    shell = saved(COLOURS, label="y")
    running, red = Recommender(shell.state), {"colour": "red"}
    changes = [
        lambda: shell("record", "go", 40, "--cell", "colour=red"),
        lambda: sql(shell, "DELETE FROM rewards WHERE serial < 100"),
        lambda: shell("learn", shell.file("colour,y\nred,go\n")),
        lambda: shell("add", shell.file("id\nwait\n")),
        lambda: shell("remove", "stop"),
    ]
    last = [each[1:4] for each in running.choose(red, 3)]
    for change in changes:
        change()
        copy = shutil.copy(shell.state, shell.folder / "copy.sqlite")
        now, fresh = (
            [each[1:4] for each in r.choose(red, 3)] for r in (running, Recommender(copy))
        )
        assert now == [pytest.approx(each) for each in fresh]
        assert now != last
        last = now


def test_threads_may_share_a_recommender(saved):
    shell = saved(COLOURS, label="y")
    recommender = Recommender(shell.state)
    with ThreadPoolExecutor(4) as pool:
        list(
            pool.map(
                lambda n: recommender.reward(recommender.choose({"colour": "red"})[0].id, n),
                range(40),
            )
        )
    assert sql(shell, "SELECT count(*), sum(reward) FROM rewards WHERE decision") == [(40, 780)]


@pytest.mark.parametrize(
    ("half_life", "follows"), [(None, False), (15, True), (timedelta(7), True)]
)
def test_a_half_life_follows_a_change_of_taste(saved, half_life, follows):
    shell = saved(COLOURS, label="y")
    sql(shell, "UPDATE rewards SET recorded = datetime('now', '-60 days')")
    recommender, items = Recommender(shell.state, explore=0.2, half_life=half_life, seed=0), []
    for _ in range(80):
        (decision,) = recommender.choose({"colour": "red"})
        recommender.reward(decision.id, float(decision.item == "go"))
        items.append(decision.item)
    assert (Counter(items[-20:])["go"] > 14) == follows


def assert_alike(decisions, suggestions):
    assert [each[1:4] for each in decisions] == [
        pytest.approx((each["id"], each["mean"], each["width"])) for each in suggestions.values()
    ]


def test_on_a_catalogue_it_gives_the_list_of_suggest(feeds):
    running = Recommender(feeds.state)
    for item, reward in ("orbit.example/space", 5), ("slowoven.example/recipes", 1), (None, None):
        suggested = feeds.suggest()
        assert_alike(running.choose(k=5), suggested)
        if item:
            feeds("record", f"https://{item}/feed", reward)


def test_with_a_saved_policy_it_gives_the_list_of_suggest(tickets):
    rows = tickets.file(TICKETS[:1].to_csv(index=False))
    suggested = tickets.suggest("-n", 3, "--context", rows)
    assert_alike(Recommender(tickets.state).choose(TICKET, k=3), suggested)


@pytest.mark.parametrize("column", ["", "x"], ids=["ids only", "features"])
def test_following_its_choices_finds_the_good_items(shell, column):
    x = (rng := np.random.default_rng(0)).normal(size=20) / np.sqrt(2)
    shell("init", shell.file(pd.DataFrame({"id": range(20), "x": x if column else 0}).to_csv()))
    recommender, worth, tried = Recommender(shell.state), 500 + 40 * np.sin(2 * x), []
    for _ in range(80):
        (decision,) = recommender.choose()
        tried.append(int(decision.item))
        recommender.reward(decision.id, rng.normal(worth[tried[-1]], 15))
    assert worth.max() - worth[tried[40:]].mean() < 0.2 * (worth.max() - worth.mean())


@pytest.mark.parametrize("name", ["log.csv", "log.parquet"])
def test_the_exported_log_shows_compare_what_each_policy_earns(tickets, name, tmp_path):
    recommender = Recommender(tickets.state, explore=0.5, seed=0)
    rows = TICKETS.sample(500, replace=True, random_state=0)
    decisions = recommender.choose(rows)
    for id in decisions["id"][decisions["item"].to_numpy() == rows["team"].to_numpy()]:
        recommender.reward(id, 1)
    recommender.export(tmp_path / name, unrewarded=0)
    columns = {"id": "action", "reward": "reward", "propensity": "propensity"}
    log = dataset_entry(
        {"name": "l", "kind": "log_table", "path": str(tmp_path / name)} | columns
    ).only_instance()
    assert any(note.startswith("decision_id: ignored") for note in log.notes)
    values = evaluate(log).table.query("estimator == 'doubly_robust'").set_index("policy")
    assert (
        values.loc["uniform", "low"]
        < 1 / 3
        < values.loc["uniform", "high"]
        < values.loc["kernel_ucb", "low"]
    )


def test_exported_text_stays_text_in_a_spreadsheet(saved, tmp_path):
    shell = saved("=reward,Action,y\n" + "a,x,stop\nb,z,go\n" * 3, label="y")
    (recommender := Recommender(shell.state)).choose({"=reward": "=1+1", "Action": "x"})
    recommender.export(tmp_path / "log.csv")
    header, row = (tmp_path / "log.csv").read_text().splitlines()
    assert header.startswith("decision_id,action,reward,propensity,'=reward,Action (context),time")
    assert ',,1.0,"\'=1+1",x,' in row


def test_an_export_reads_back_as_it_was(saved, tmp_path):
    shell = saved("Action,y\n" + "@home,-1\nwork,+1\n" * 3, label="y")
    recommender = Recommender(shell.state)
    with pytest.warns(UserWarning, match="unused"):
        recommender.choose({"Action": "@home", "unused": [[1], [2, 3]]})
    for text in "\ud83d", "one\r=two":
        recommender.choose({"Action": text})
    recommender.export(tmp_path / "log.csv", unrewarded=0)
    shell("learn", tmp_path / "log.csv")
    assert sql(shell, "SELECT item, context FROM rewards")[6] == (0, '{"Action": "@home"}')
    assert sql(shell, "SELECT context FROM rewards")[8:] == [('{"Action": "one\\r=two"}',)]


def test_a_code_that_has_lost_its_zeros_is_recognised(saved):
    shell = saved("branch,depot\n" + "007,north\n012,south\n045,west\n" * 5, label="depot")
    made = Recommender(shell.state).choose(pd.DataFrame({"branch": [12, 45, 7]}))
    assert list(made["item"]) == ["south", "west", "north"]
