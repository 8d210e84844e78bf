"""`suggest --context`, `record` with a context, and `learn`."""

import json
from datetime import date

import numpy as np
import pandas as pd
import pytest
from feeds import sql
from workflows import ROOT

from kernelucb.service import Recommender

TICKETS = ROOT / "data/examples/tickets.csv"
HEADER = "subject,channel,order_value,days_since_order\n"
MIXED = """y;mass;seen;note;site;vector
a;1,5 kg;25/01/2024;the red fox runs;https://a.example/x;[0.1, 0.2]
b;9 kg;03/11/2024;a blue whale swims;https://b.example/y;[0.9, 0.1]
a;;04/02/2024;the red hen runs;https://a.example/z;
b;8 kg;;a blue fish swims;https://b.example/w;[0.8, 0.3]
"""


def chosen(shell, *arguments):
    return json.loads(shell("suggest", "--json", *arguments))


def test_each_row_gets_its_best_items(tickets):
    found, teams = chosen(tickets, "--context", TICKETS), pd.read_csv(TICKETS)["team"]
    assert [each["row"] for each in found] == list(range(1, 121))
    assert np.mean([each["id"] for each in found] == teams) > 0.9
    two = chosen(tickets, "--context", TICKETS, "-n", 2)
    assert two[::2] == found
    assert all(
        a["id"] != b["id"] and a["row"] == b["row"] for a, b in zip(found, two[1::2], strict=True)
    )
    assert tickets("suggest", "--context", TICKETS).splitlines()[1].split()[2:] == [
        "1",
        found[0]["id"],
    ]


def test_columns_match_by_name_and_a_row_does_not_depend_on_the_others(tickets):
    table = pd.read_csv(TICKETS).iloc[7:8, ::-1].rename(columns={"order_value": "Order Value"})
    (alone,) = chosen(
        tickets,
        "--context",
        tickets.file(table.assign(extra=1).to_csv(sep=";", decimal=",", index=False)),
    )
    assert alone | {"row": 8} == pytest.approx(chosen(tickets, "--context", TICKETS)[7])


def test_new_categories_and_empty_cells_work_and_a_missing_column_is_named(tickets):
    rows = HEADER + "Wrong invoice and charge,pigeon,,\n,,,1e99\nParcel delay,email,lots,5\n"
    found = chosen(tickets, "--context", tickets.file(rows))
    assert (found[0]["id"], found[2]["id"]) == ("billing", "delivery")
    assert 'row 4: order_value "lots" is not a number' in tickets.err
    short = tickets.file("subject,order_value\nHello,3\n")
    assert 'lacks the columns "channel", "days_since_order"' in tickets.fails(
        "suggest", "--context", short
    )
    assert "give --context" in tickets.fails("suggest")
    assert "give --context" in tickets.fails("record", "billing", 1)


def test_a_lone_cell_is_read_in_the_style_of_the_table(saved):
    shell = saved(MIXED, label="y")
    cells = ["seen=01/02/2024", "note=", "site=", "vector=[1, 2, 3]"]
    for mass in "2,5 kg", "2500 g":
        shell("record", "a", 1, *(f"--cell={cell}" for cell in [f"mass={mass}", *cells]))
    stored = [json.loads(text) for (text,) in sql(shell, "SELECT context FROM rewards")[-2:]]
    assert [each["mass"] for each in stored] == [2.5, None]
    assert (stored[0]["seen"], stored[0]["vector"]) == (
        pd.Timestamp("2024-02-01").timestamp(),
        None,
    )


@pytest.mark.parametrize(
    "given",
    [
        {"mass": 2.5, "seen": date(2024, 2, 1), "vector": [1, 2]},
        {"mass": np.float32(2.5), "seen": np.datetime64("2024-02-01"), "vector": np.array([1, 2])},
        {"mass": 2.5, "seen": pd.Timestamp("2024-02-01 01:00+01:00"), "vector": (1.0, 2.0)},
        {"mass": "2,5 kg", "seen": "01/02/2024", "vector": "[1, 2]"},
        {"Mass": 2.5, "SEEN": date(2024, 2, 1), "Vector": [1, 2]},
    ],
)
def test_typed_values_and_their_text_give_one_context(saved, given):
    shell = saved(MIXED, label="y")
    recommender, context = Recommender(shell.state), given | {"note": 7, "site": None}
    recommender.choose(context)
    recommender.choose(pd.DataFrame([context]))
    stored = [json.loads(text) for (text,) in sql(shell, "SELECT context FROM decisions")[-2:]]
    seconds = pd.Timestamp("2024-02-01").timestamp()
    expected = {"mass": 2.5, "seen": seconds, "note": "7", "site": "", "vector": [1, 2]}
    assert stored == [expected, expected]


def test_rewards_with_contexts_teach_a_new_category(saved):
    shell = saved("colour,y\n" + "red,stop\ngreen,go\ngreen,go\n" * 9, label="y")
    rows = shell.file("colour\nred\namber\nblue\n", "rows.csv")
    assert "give --row" in shell.fails("record", "stop", 1, "--context", rows)
    shell("record", "stop", 1, "--context", rows, "--row", 2)
    shell("record", "go", 0, "--cell", "colour=amber")
    assert "2 rewards" in shell(
        "learn", shell.file("id,reward,colour\nstop,0,blue\ngo,1,blue\ngo,,red\n")
    )
    assert [each["id"] for each in chosen(shell, "--context", rows)] == ["stop", "stop", "go"]
    assert "3 labels" in shell("learn", shell.file("colour,y\n" + "blue,stop\n" * 3))
    assert chosen(shell, "--cell", "colour=blue")[0]["id"] == "stop"
    before = shell.status()["rewards"]
    wrong = shell.file("colour,y\nred,stop\nred,Stop\n")
    assert 'row 3: my state?.sqlite has no item "Stop"; did you mean "stop"?' in shell.fails(
        "learn", wrong
    )
    assert shell.status()["rewards"] == before


@pytest.mark.parametrize("policy", ["kernel_ucb", "lin_ucb", "context_free"])
def test_a_table_of_items_becomes_a_catalogue(saved, policy):
    rows = "id,size,stars,copy\na,1,1,1\na,1,2,2\nb,9,5,5\nc,8.5,,\nd,1.5,,\n"
    shell = saved(rows, "item_table", policy, id="id", reward="stars")
    assert shell.status()["features"] == ["size: numeric, none missing"]
    found = shell.suggest()
    assert (found["a"]["rewards"], found["b"]["mean"]) == (2, pytest.approx(5, abs=0.7))
    assert list(shell.suggest("--untried")) == ["c", "d"]
    shell("learn", shell.file("id,stars\nd,50\n"))
    shell("record", "a", 1)
    assert shell.suggest()["d"]["mean"] > found["d"]["mean"] + 10


def test_a_log_teaches_each_action_in_its_contexts(saved, shell):
    rng = np.random.default_rng(0)
    log = pd.DataFrame({"x": rng.random(300), "arm": rng.choice([*"ab"], 300), "p": 0.5})
    log["paid"] = 100 + 10 * ((log["x"] > 0.5) == (log["arm"] == "b"))
    items = str(shell.file("arm,price\na,3\nb,4\nunused,5\n", "arms.csv"))
    saved(
        log.to_csv(index=False), "log_table", id="arm", reward="paid", propensity="p", items=items
    )
    found = chosen(shell, "--context", shell.file("x\n0.1\n0.9\n"))
    assert [(each["id"], round(each["mean"], -1)) for each in found] == [("a", 110), ("b", 110)]


def test_a_catalogue_takes_rewards_from_a_file_and_says_which_columns_it_does_not_use(feeds):
    feeds("learn", feeds.file("id,reward\nhttps://nightsky.example/rss,1\n"))
    assert feeds.status()["rewards"] == 1
    feeds("suggest", "--context", TICKETS)
    assert 'has learnt no reward with them: "subject"' in feeds.err


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ("UPDATE rewards SET context = '[' WHERE serial = 3", "rewards, row 3 "),
        (
            """UPDATE rewards SET context = '{"order_value": "x"}'""",
            "order_value is not of the kind",
        ),
        ("UPDATE rewards SET recorded = 'today'", "recorded is not a time"),
        ("UPDATE settings SET value = json_set(value, '$.gamma', -1)", "settings, row policy "),
        ("UPDATE settings SET value = '{' WHERE name = 'recipe'", "settings, row recipe "),
    ],
)
def test_a_mistaken_edit_is_named(tickets, edit, message):
    sql(tickets, edit)
    assert message in tickets.fails("suggest", "--context", TICKETS)


def test_learn_credits_the_action_and_never_takes_a_context_for_its_own_column(saved):
    shell = saved("reward,y\n5,True\n9,False\n", label="y")
    shell("learn", shell.file("reward,y\n7,true\n"))
    shell("learn", shell.file("reward (context),action,reward,y\n8,False,0,True\n"))
    stored = sql(
        shell, "SELECT item, reward, is_label, json_extract(context, '$.reward') FROM rewards"
    )
    assert stored[2:] == [(0, 1, 1, 7), (1, 0, 0, 8)]
    both = shell.file("reward (context),id,reward,y\n8,False,0,True\n")
    assert "name its column with --id" in shell.fails("learn", both)


def test_numbers_and_dates_in_doubt_follow_the_first_table_or_are_refused(saved):
    shell = saved("x;seen;y\n3.370,5;25/01/2024;a\n12,5;03/11/2024;b\n", label="y")
    shell("record", "a", 1, "--cell", "x=1.200", "--cell", "seen=")
    assert sql(shell, "SELECT json_extract(context, '$.x') FROM rewards")[-1] == (1200,)
    american = shell.file("x,seen\n1,02/13/2024\n1,03/02/2024\n")
    assert 'row 3: seen "03/02/2024"' in shell.fails("suggest", "--context", american)
    assert len(chosen(shell, "--context", shell.file("x,seen\n1,02/13/2024\n,\n2,\n"))) == 2
    assert "row 3: no context, so not counted" in shell.err


def test_add_knows_the_columns_of_a_saved_table_of_items(saved):
    shell = saved("sku,size,stars\na,1,1\nb,9,5\n", "item_table", id="sku", reward="stars")
    shell("add", shell.file("sku,size,stars\nc,4,2\n"))
    assert shell.status()["features"] == ["size: numeric, none missing"]
