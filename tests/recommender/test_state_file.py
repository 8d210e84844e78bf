"""The state file under concurrency, kills, damage and time."""

import errno
import os
import re
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from workflows import ROOT

from kernelucb.recommender import additions, feature_cache
from kernelucb.recommender.state_file import new_state, open_state
from kernelucb.tables.items import Item

ORBIT, SKY = "https://orbit.example/space/feed", "https://nightsky.example/rss"
EXAMPLE = ROOT / "data/examples/feeds.opml"
RECORDER = """
import sys
from kernelucb.cli.main import main
state, item, first, last = sys.argv[1:]
print("ready", flush=True)
sys.stdin.read()
sys.exit(any(main(["record", state, item, str(n)]) for n in range(int(first), int(last))))
"""
KILLED = """
import os, sys
from kernelucb.cli.main import main
from kernelucb.recommender import state_file as state
def die(*_):
    os.kill(os.getpid(), 9)
def half_written(self, item):
    self.connection.execute("PRAGMA cache_size = 1")  # so that pages reach the file before a commit
    self.connection.execute("DELETE FROM rewards")
    self.connection.execute("UPDATE items SET title = hex(zeroblob(50000))")
    die()
os.link, state.StateFile.number = die, half_written
main(sys.argv[1:])
"""
LACKING = """
import functools, sqlite3, sys
sys.modules.update(fcntl=None, resource=None)
class Connection(sqlite3.Connection):
    serialize = deserialize = None
sqlite3.connect = functools.partial(sqlite3.connect, factory=Connection)
from kernelucb.cli.main import main
sys.exit(main(sys.argv[1:]))
"""


def sql(path, query):
    with closing(sqlite3.connect(path)) as connection, connection:
        return [row[0] for row in connection.execute(query)]


def recorder(path, first, last):
    command = [sys.executable, "-c", RECORDER, path, ORBIT, str(first), str(last)]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def test_concurrent_records_all_count(feeds):
    processes = [recorder(feeds.state, first, first + 25) for first in range(0, 100, 25)]
    assert [process.stdout.readline() for process in processes] == ["ready\n"] * 4
    for process in processes:
        process.stdin.close()
    feeds("add", EXAMPLE)
    feeds("suggest")
    for process in processes:
        with process:
            assert process.wait() == 0
    assert sorted(sql(feeds.state, "SELECT reward FROM rewards")) == list(range(100))


@pytest.mark.parametrize("after", [1, 12])
def test_a_kill_loses_no_acknowledged_reward(feeds, after):
    with recorder(feeds.state, 0, 10**6) as process:
        process.stdin.close()
        lines = [process.stdout.readline() for _ in range(1 + after)]
        process.kill()
        acknowledged = len(lines[1:] + process.stdout.readlines())
    assert feeds.status()["rewards"] in (acknowledged, acknowledged + 1)
    assert sql(feeds.state, "SELECT reward FROM rewards")[:acknowledged] == [*range(acknowledged)]


def test_a_kill_in_the_middle_of_a_write_is_undone(feeds):
    feeds("record", ORBIT, 1)
    before, content = feeds.suggest(), feeds.state.read_bytes()
    killed = subprocess.run([sys.executable, "-c", KILLED, "record", feeds.state, SKY, "1"])
    assert killed.returncode == -9
    assert feeds.state.read_bytes() != content
    assert feeds.suggest() == before


def test_a_killed_init_leaves_no_state(shell):
    killed = subprocess.run([sys.executable, "-c", KILLED, "init", shell.state, EXAMPLE])
    assert (killed.returncode, shell.state.exists()) == (-9, False)
    shell("init", EXAMPLE)


@pytest.mark.parametrize("links", [True, False])
def test_init_does_not_overwrite_a_file_that_appears_meanwhile(shell, monkeypatch, links):
    def refuse(*_):
        raise OSError(errno.EPERM, "no links here")

    if not links:
        monkeypatch.setattr(os, "link", refuse)
    with pytest.raises(ValueError, match="never overwrites"), new_state(shell.state):
        shell.state.write_text("mine")
    assert [path.read_text() for path in shell.folder.iterdir()] == ["mine"]
    shell.state.unlink()
    shell("init", EXAMPLE)
    assert list(shell.folder.iterdir()) == [shell.state]


def test_init_refuses_a_leftover_journal(shell):
    shell.file("from an earlier state", f"{shell.state.name}-journal")
    assert "delete it first" in shell.fails("init", EXAMPLE)
    assert not shell.state.exists()


def test_version_1_stays_readable(shell):
    """The example feeds, with 1 for Orbit Notes and −1 for Slow Oven, which was then removed."""
    shutil.copy(ROOT / "tests/fixtures/state_v1.sqlite", shell.state)
    figures = {"items": 8, "removed": 1, "rewards": 2, "mean_reward": 0}
    assert figures.items() <= shell.status().items()
    assert list(shell.suggest("-n", 2)) == [ORBIT, SKY]
    before = shell.suggest("-n", 9)
    assert shell.status()["format_version"] == 1
    shell("add", shell.file(f"id\n{SKY}\n"))
    assert (shell.status()["format_version"], shell.suggest("-n", 9)) == (5, before)
    shell("record", SKY, 1)
    assert shell.status()["rewards"] == 3


@pytest.mark.parametrize("setting", ["page_size = 4096", "page_size = 512", "journal_mode = WAL"])
@pytest.mark.parametrize("name", ["v1", "v2", "v3_articles", "v3_policy"])
def test_reading_leaves_an_older_file_untouched_and_writing_migrates_it(shell, name, setting):
    shutil.copy(ROOT / f"tests/fixtures/state_{name}.sqlite", shell.state)
    with closing(sqlite3.connect(shell.state)) as connection:
        connection.executescript(f"PRAGMA {setting}; VACUUM")
    content, status = shell.state.read_bytes(), shell.status()
    context = ["--context", ROOT / "data/examples/new_tickets.csv"] if "policy" in name else []
    best, *_ = shell.suggest(*context)
    shell("suggest", "--articles")
    assert (shell.state.read_bytes(), status["format_version"]) == (content, int(name[1]))
    shell("record", best, 1, *context, "--row", 1)
    after = shell.status()
    assert (after["format_version"], after["rewards"]) == (5, status["rewards"] + 1)
    assert after["features"] == status["features"]


def test_version_2_stays_readable(shell):
    """Made from "id;mass;seen" with "a;1,5 kg;25/01/2024", "b;9 kg;03/11/2024" and "c;2 kg;"."""
    shutil.copy(ROOT / "tests/fixtures/state_v2.sqlite", shell.state)
    sql(shell.state, "DELETE FROM features")
    assert shell.status()["features"] == ["mass: numeric, none missing", "seen: date, 1 missing"]
    assert list(shell.suggest()) == ["a", "c", "b"]


@pytest.mark.parametrize(
    "damage",
    [
        "DELETE FROM features",
        "UPDATE features SET arrays = substr(arrays, 1, 500)",
        "UPDATE features SET recipe = 0, notes = '[]'",
    ],
)
def test_the_cache_is_rebuilt(feeds, monkeypatch, damage):
    feeds("record", ORBIT, 1)
    before = feeds.suggest(), feeds.status()
    sql(feeds.state, damage)
    assert (feeds.suggest(), feeds.status()) == before
    monkeypatch.setattr(feature_cache, "item_features", None)
    assert feeds.suggest() == before[0]


@pytest.mark.parametrize("failure", [MemoryError, KeyboardInterrupt])
def test_an_add_whose_features_fail_changes_nothing(feeds, monkeypatch, failure):
    def fail(_):
        raise failure

    before = feeds.state.read_bytes()
    monkeypatch.setattr(feature_cache, "item_features", fail)
    assert feeds.run("add", feeds.file("id,title\nnew,Comets\n")) != 0
    assert feeds.state.read_bytes() == before


def test_an_add_keeps_what_another_added_while_it_computed(feeds, monkeypatch):
    real = feature_cache.item_features

    def meanwhile(fields):
        monkeypatch.setattr(feature_cache, "item_features", real)
        with open_state(feeds.state) as other:
            additions.add_items(other, [Item("both", "", {"size": 3.0}), Item("first", "", {})])
        return real(fields)

    monkeypatch.setattr(feature_cache, "item_features", meanwhile)
    feeds("add", feeds.file("id,colour\nboth,red\nsecond,blue\n"))
    assert {"first", "second", "both"} < set(feeds.suggest("-n", 20))
    stored = sql(feeds.state, "SELECT fields FROM items WHERE id = 'both'")
    assert stored == ['{"size": 3.0, "colour": "red"}']


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ("UPDATE rewards SET reward = 'good' WHERE serial = 2", 'rewards, row 2 .*"good"'),
        ("UPDATE rewards SET reward = 9e999", "rewards, row 1 .*inf"),
        ("INSERT INTO rewards (item, reward) VALUES (99, 1)", "rewards, row 3 .*99"),
        (f"UPDATE rewards SET item = '{SKY}'", "rewards, row 1 .*no item"),
        (f"DELETE FROM items WHERE id = '{SKY}'", "rewards, row 2 .*no item"),
        ("UPDATE items SET active = 'no' WHERE number = 4", "items, row 4 .*active"),
        ("UPDATE items SET title = x'00' WHERE number = 4", "items, row 4 .*title"),
        ("UPDATE items SET fields = '{url: 1}' WHERE number = 3", "items, row 3 .*not JSON"),
        ("UPDATE items SET fields = '[]' WHERE number = 3", "items, row 3 .*fields"),
        ("""UPDATE items SET fields = '{"a": NaN}' WHERE number = 3""", "items, row 3 .*fields"),
    ],
)
def test_a_mistaken_edit_is_named_with_its_table_and_row(feeds, edit, message):
    feeds("record", ORBIT, 1)
    feeds("record", SKY, 0)
    sql(feeds.state, edit)
    for command in ("suggest", "status"):
        assert re.search(f"table {message}", feeds.fails(command))


def test_a_sound_edit_takes_effect(shell):
    shell("init", shell.file("id,size\ngone,5\nsmall,1\nlarge,9\nother,1.5\n"))
    shell("record", "small", 0)
    shell("record", "large", 1)
    assert shell.suggest()["other"]["mean"] < 0.4
    sql(shell.state, """UPDATE items SET fields = '{"size": 8.5}' WHERE id = 'other'""")
    sql(shell.state, "DELETE FROM items WHERE id = 'gone'")
    assert shell.suggest()["other"]["mean"] > 0.6
    shell("add", shell.file("id,size\nnew,1.2\n"))
    assert shell.suggest()["new"]["mean"] < 0.4


def test_the_live_commands_need_nothing_that_windows_or_a_small_sqlite_lacks(shell):
    for arguments in (["init", shell.state, EXAMPLE], ["suggest", shell.state]):
        subprocess.run([sys.executable, "-c", LACKING, *arguments], check=True, capture_output=True)
    for arguments in (["replicate"], ["compare", EXAMPLE, "--label", "x"]):
        done = subprocess.run([sys.executable, "-c", LACKING, *arguments], capture_output=True)
        assert done.stderr.decode().splitlines() == [
            "kernelucb: the workflow needs Linux or macOS; on Windows, run it in WSL"
        ]


def test_other_files_are_refused_and_left_alone(feeds):
    whole = feeds.state.read_bytes()
    sql(feeds.state, "PRAGMA user_version = 6")
    newer = feeds.state.read_bytes()
    feeds.state.unlink()
    assert "does not exist" in feeds.fails("suggest")
    sql(feeds.state, "CREATE TABLE mine (x)")
    for content, message in [
        (feeds.state.read_bytes(), "not a state file"),
        (b"id,title\n" * 99, "not a state file"),
        (b"", "not a state file"),
        (newer, "format version 6"),
        (whole[: len(whole) // 2], "damaged or cut short"),
        (whole[:-4000], "damaged or cut short"),
    ]:
        feeds.state.write_bytes(content)
        assert message in feeds.fails("record", ORBIT, 1)
        assert feeds.state.read_bytes() == content


def edit(shell, statement):
    with closing(sqlite3.connect(shell.state)) as db, db:
        return db.execute(statement).fetchall()


def test_the_reward_of_a_deleted_item_does_not_pass_to_a_new_one(shell):
    shell("init", shell.file("id,size\na,5\nb,9\n"))
    shell("record", "b", 1)
    edit(shell, "DELETE FROM items WHERE id = 'b'")
    assert shell.run("add", shell.file("id,size\nc,4\n")) != 0
    assert "table rewards, row 1" in shell.err
    edit(shell, "DELETE FROM rewards")
    edit(shell, "DELETE FROM items")
    assert "has no item on offer" in shell.fails("suggest")


def test_a_known_column_is_updated_even_if_it_looks_like_a_row_counter(shell):
    shell("init", shell.file("id,rank\na,7\nb,3\nc,9\nd,3\n"))
    shell("add", shell.file("id,rank\na,1\nb,2\nc,3\nd,4\n"))
    assert edit(shell, "SELECT json_extract(fields, '$.rank') FROM items") == [
        (1,),
        (2,),
        (3,),
        (4,),
    ]


def test_too_old_an_sqlite_is_named_and_the_state_is_not_blamed(feeds, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 23, 1))
    assert "3.24 is needed; install a newer Python or SQLite" in feeds.fails("status")
