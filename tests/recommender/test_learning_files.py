"""`learn` counts every reward of a table, and counts it once."""

import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
from workflows import ROOT

from kernelucb.service import Recommender


@pytest.fixture
def languages(shell):
    shell("create", "en", "fr")
    return shell


def log(rows, seed=0, countries=("uk", "france")):
    """French pays in France and in Mali, and English elsewhere."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"action": rng.choice(["en", "fr"], rows), "x": rng.random(rows).round(6)})
    table["country"] = rng.choice(countries, rows)
    is_french = table["country"].isin(["france", "mali"])
    return table.assign(reward=((table["action"] == "fr") == is_french).astype(int))


def learn(shell, table, *options, **saving):
    shell("learn", shell.file(table.to_csv(index=False, **saving), "log.csv"), *options)
    said = shell.err
    return shell.status()["rewards"], said


def best(shell, *countries):
    return [next(iter(shell.suggest("--cell=x=0.5", f"--cell=country={c}"))) for c in countries]


def test_a_new_column_counts_however_often_the_state_is_opened(languages):
    learn(languages, log(3000).drop(columns="country"))
    for seed in range(1, 4):
        learn(languages, log(50, seed))
    assert best(languages, "uk", "france") == ["en", "fr"]


def test_a_new_category_counts(languages):
    learn(languages, log(3000, countries=["uk", "uk", "ireland", "france"]))
    learn(languages, log(100, 1, ["mali"]))
    assert best(languages, "uk", "mali") == ["en", "fr"]


def test_a_column_is_the_same_in_any_spelling(languages, tmp_path):
    learn(languages, log(20, countries=["uk"]))
    learn(languages, log(200, 1).rename(columns={"country": "Country"}))
    assert best(languages, "uk", "france") == ["en", "fr"]
    assert languages.status()["context"] == ["country (categorical)", "x (numeric)"]
    recommender = Recommender(languages.state)
    assert recommender.choose({"COUNTRY": "france", "X": 0.5})[0].item == "fr"
    recommender.choose({"country": "uk", "x": 0.5})
    recommender.export(tmp_path / "log.csv")
    assert list(pd.read_csv(tmp_path / "log.csv")["COUNTRY"]) == ["france", "uk"]


def test_two_names_that_one_context_fills_stay_two_columns(languages):
    recommender = Recommender(languages.state)
    for turn in range(4):
        recommender.reward(recommender.choose({"t1": turn, "t-1": -turn}), turn % 2)
    assert languages.status()["context"] == ["t-1 (numeric)", "t1 (numeric)"]


@pytest.mark.parametrize("rows", [1, 30])
def test_a_cell_that_is_no_number_is_named_and_kept(languages, rows):
    learn(languages, log(30))
    odd = log(rows, 1).astype({"x": object})
    odd.loc[0, "x"] = "about 12.5"
    assert 'row 2: x "about 12.5" is not a number' in learn(languages, odd)[1]
    with closing(sqlite3.connect(languages.state)) as connection:
        assert connection.execute("SELECT 1 FROM rewards WHERE context LIKE '%about%'").fetchall()


WHOLE = log(100)
PLAIN = WHOLE.drop(columns="x")  # so that its rows repeat
LONG = log(300).drop(columns="x")


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (WHOLE[:1], WHOLE[:1]),
        (WHOLE[:60], WHOLE),
        (WHOLE, WHOLE[20:50]),
        (WHOLE[:60], WHOLE[30:]),
        (WHOLE[::2], WHOLE.sample(frac=1, random_state=0)),
        (PLAIN[:60], PLAIN),
        (PLAIN[40:], PLAIN),
        (LONG[100:200], LONG),
        (LONG[:150], LONG[50:200]),
        (WHOLE.round(1), WHOLE.round(1).sort_values("action")),
        (PLAIN, PLAIN.iloc[:, ::-1].rename(columns=str.title)),
    ],
)
def test_rows_that_were_learnt_are_skipped_unless_the_user_insists(languages, first, second):
    learn(languages, first)
    count, said = learn(languages, second, sep=";", decimal=",")
    assert (count, "--again" in said) == (len(first.index.union(second.index)), True)
    assert learn(languages, second, "--again")[0] == count + len(second)


@pytest.mark.parametrize("rows", [6, 40])
def test_new_events_that_look_like_earlier_ones_all_count(languages, rows):
    for day in range(12):
        table = log(rows + day % 3, day).drop(columns="x")
        before = languages.status()["rewards"]
        assert learn(languages, table)[0] == before + len(table)


def test_daily_results_for_the_same_items_all_count(shell):
    shell("create", *(ids := [f"i{n}" for n in range(20)]))
    for day in range(1, 6):
        clicks = [int(n in (0, day)) for n in range(20)]
        assert learn(shell, pd.DataFrame({"id": ids, "reward": clicks}))[0] == 20 * day


def test_a_log_is_known_with_an_index_with_typed_times_and_with_a_column_that_fills(languages):
    times = pd.date_range("2024-03-01", periods=102, freq="7min")
    table = log(102).assign(seen=times.strftime("%Y-%m-%d %H:%M"), discount=[None] * 100 + [1, 2])
    learn(languages, table[:100])
    table.assign(seen=times).to_parquet(path := languages.folder / "log.parquet")
    languages("learn", path)
    languages("learn", languages.file(table.to_csv()))
    assert languages.status()["rewards"] == 102


def test_the_table_that_a_state_was_saved_from_is_known(saved):
    text = "id,size,reward\n" + "".join(f"i{n},{n * n},{n % 3 or ''}\n" for n in range(12))
    shell = saved(text, "item_table", id="id", reward="reward")
    shell("learn", shell.file(text.replace("i3,9,", "i3,9,5")))
    assert shell.status()["rewards"] == 8 + 1


@pytest.mark.parametrize("saved_again", ["csv", "parquet", "minutes", "zone", "days", "no times"])
def test_its_own_export_adds_only_the_rewards_that_were_filled_in(shell, tmp_path, saved_again):
    recommender = Recommender.create(shell.state, ["a", "b"])
    made = [recommender.choose({"x": turn})[0] for turn in range(20)]
    recommender.reward(made[:15], [turn % 2 for turn in range(15)])
    recommender.export(path := tmp_path / f"log.{'parquet' if saved_again == 'parquet' else 'csv'}")
    shell("learn", path)
    assert ("Recorded 0" in shell.out, "--again" in shell.err) == (True, True)
    table = pd.read_parquet(path) if saved_again == "parquet" else pd.read_csv(path)
    table.loc[19, "reward"] = 7
    table.loc[0, "reward"] = 9
    if saved_again == "zone":
        table["time"] = pd.to_datetime(table["time"]) + pd.Timedelta(hours=5.5)
    elif saved_again in ("minutes", "days"):
        table["time"] = table["time"].str[: 16 if saved_again == "minutes" else 10]
    count, said = learn(shell, table.drop(columns="time") if saved_again == "no times" else table)
    assert (count, "row 2: its decision has another reward" in said) == (16, True)
    with pytest.raises(ValueError, match="has the reward 7 already"):
        recommender.reward(made[19], 0)


def test_another_states_export_counts_although_its_ids_are_the_same(shell, tmp_path):
    for path in (shell.state, tmp_path / "other.sqlite"):
        recommender = Recommender.create(path, ["a"])
        recommender.reward(recommender.choose(pd.DataFrame({"x": range(9)}))["id"], range(9))
    recommender.export(tmp_path / "log.csv")
    shell("learn", tmp_path / "log.csv")
    assert shell.status()["rewards"] == 18


def test_version_5_keeps_its_wait_and_what_it_has_learnt(shell):
    """Made by `create` with wait=5, and then `learn` on `WHOLE`."""
    shutil.copy(ROOT / "tests/fixtures/state_v5.sqlite", shell.state)
    assert learn(shell, WHOLE)[0] == 100
    Recommender(shell.state).choose(pd.DataFrame({"country": ["uk"] * 9}))
    assert Recommender(shell.state).choose({"country": "france"})[0].item == "fr"
    assert shell.status()["rewards"] == 104
