"""The live commands, as a user types them."""

import os
import re
import subprocess
import sys

import pytest
from workflows import ROOT

from kernelucb.cli import live
from kernelucb.cli.main import main
from kernelucb.recommender import state_file as state
from kernelucb.tables.grid import LIMITS

ORBIT, SKY = "https://orbit.example/space/feed", "https://nightsky.example/rss"
OVEN = "https://slowoven.example/recipes/feed"


def test_a_reward_lifts_untried_feeds_like_it(feeds):
    feeds("record", ORBIT, 1)
    feeds("record", OVEN, -1)
    assert list(feeds.suggest("-n", 2)) == [ORBIT, SKY]
    assert list(feeds.suggest("-n", 1, "--untried")) == [SKY]
    assert list(feeds.suggest("-n", 99))[8:] == [OVEN]
    assert re.search(f"{SKY} +Night Sky Weekly", feeds("suggest"))


def test_a_removed_feed_still_teaches_and_can_come_back(feeds):
    feeds("record", OVEN, -1)
    feeds("record", ORBIT, 1)
    before = feeds.suggest("-n", 9)
    feeds("remove", ORBIT, OVEN)
    after = feeds.suggest("-n", 9)
    assert set(before) - set(after) == {ORBIT, OVEN}
    assert after[SKY]["mean"] == pytest.approx(before[SKY]["mean"])
    assert feeds("add", ROOT / "data/examples/feeds.opml") == "Added 2 items; updated 7.\n"
    assert feeds.suggest("-n", 9) == before


def test_a_late_reward_for_a_removed_feed_counts(feeds):
    feeds("remove", ORBIT)
    feeds("record", ORBIT, "-1e-3")
    feeds("record", SKY, "-0,5")
    figures = {"items": 8, "removed": 1, "tried": 2, "rewards": 2, "mean_reward": -0.2505}
    assert figures.items() <= feeds.status().items()


@pytest.mark.parametrize("reward", ["-1e-3", "-0,001", "-,001", "-.001", "-0.1%"])
@pytest.mark.parametrize("between", [[], ["--"], ["--no-header"], ["--cell", "x=-1"]])
def test_a_negative_reward_is_no_option(feeds, between, reward):
    assert feeds("record", ORBIT, *between, reward) == f"Recorded -0.001 for {ORBIT}\n"


def test_an_id_that_looks_like_a_negative_number_is_no_option(feeds):
    feeds("add", "--actions", "-1e3")
    assert feeds("record", "-1e3", 1) == "Recorded 1 for -1e3\n"
    feeds("remove", "-1e3")
    assert feeds.status()["removed"] == 1


def test_new_feeds_are_ranked_by_their_words_or_their_address(feeds):
    feeds("record", ORBIT, 5)
    feeds("record", OVEN, 1)
    new = ["https://a.test/1", "https://b.test/2", f"{ORBIT}2", f"{OVEN}2"]
    rows = zip(new, ["Telescopes and planets", "Baking bread", "", ""], strict=True)
    feeds("add", feeds.file("ID;Title\n" + "".join(f"{a};{b}\n" for a, b in rows)))
    found = feeds.suggest("-n", 13)
    assert [found[item]["mean"] > 3 for item in new] == [True, False, True, False]


def test_catalogues_with_different_decimal_marks_share_a_column(shell):
    shell("init", shell.file("id,size\n007,0.5\nNA,9.5\n"), shell.file("ID;Size\nx;9,5\n", "b.csv"))
    shell("record", "007", 0)
    shell("record", "NA", 1)
    assert shell.status()["features"] == ["size: numeric, none missing"]
    means = {item: each["mean"] for item, each in shell.suggest().items()}
    assert means["007"] < 0.5 < means["x"] <= means["NA"]
    assert 'did you mean "007"' in shell.fails("record", "7", 1)


def test_ids_rewards_and_ignored_columns_are_no_features(shell):
    text = ",key,again,reward,stars\n0,a b,a b,1,4\n1,a c,a c,0,2\n2,d e,d e,1,5\n"
    shell("init", shell.file(text), "--id", "Key", "--ignore", "STARS")
    assert "its own rewards alone" in shell.err
    shell("record", "a b", -1)
    found = shell.suggest()
    assert found["a b"]["mean"] < found["a c"]["mean"] == found["d e"]["mean"]


@pytest.mark.parametrize("text", ["id,title\nu,Łódź\n", '<opml><outline text="Łódź" xmlUrl="u"/>'])
def test_the_encoding_option_reaches_tables_and_opml(shell, text):
    (shell.folder / "items").write_bytes(text.encode("cp852"))
    shell("init", shell.folder / "items", "--encoding", "cp852")
    assert shell.suggest()["u"]["title"] == "Łódź"


def stored_fields(shell):
    with state.open_state(shell.state) as opened:
        return opened.fields()


def test_add_replaces_the_cells_it_gives_and_keeps_the_others(shell):
    shell("init", shell.file("id,colour,size\na,red,small\n"))
    shell("add", shell.file("id,colour,size\na,blue,\n"))
    assert stored_fields(shell) == [{"colour": "blue", "size": "small"}]


def test_a_feed_listed_twice_is_one_item_in_both_folders(shell):
    folders = [f'<outline text="{name}"><outline xmlUrl="{SKY}"/></outline>' for name in "AB"]
    shell("init", shell.file(f"<opml>{''.join(folders)}</opml>"))
    assert stored_fields(shell) == [{"url": SKY, "folder": "A, B"}]


def test_the_order_of_rewards_does_not_matter(feeds):
    fresh, found = feeds.state.read_bytes(), []
    for step in (1, -1):
        feeds.state.write_bytes(fresh)
        for item, reward in [(ORBIT, 4), (OVEN, 1), (ORBIT, 2), (SKY, 5)][::step]:
            feeds("record", item, reward)
        found.append({item: each["mean"] for item, each in feeds.suggest().items()})
    assert found[0] == pytest.approx(found[1])


def test_titles_stay_text_and_cannot_drive_the_terminal(shell):
    title = "=1+1 <b>$x$</b>\x1b[2J\x9b\x07\u202e\nend"
    shell("init", shell.file(f'id,title,x\x1b[1m\na,"{title}",1\nb,plain words,2\n'))
    printed = shell.err + shell("status") + shell("suggest", "--json") + shell("suggest")
    assert printed.replace("\n", "").isprintable()
    assert "=1+1 <b>$x$</b> [2J end\n" in shell.out
    assert shell.suggest()["a"]["title"] == title


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["record", ORBIT, "good"], '"good" is not a finite number'),
        (["record", ORBIT, "nan"], "not a finite number"),
        (["record", ORBIT, "-inf"], "not a finite number"),
        (["record", ORBIT, "1,234"], "two ways"),
        (["record", ORBIT], "required: REWARD"),
        (["record", "orbit notes", 1], f'did you mean "{ORBIT}"'),
        (["record", f"{ORBIT}/", 1], f'did you mean "{ORBIT}"'),
        (["remove", ORBIT, "other"], 'no item "other"'),
        (["suggest", "-n", 0], "-n must be between"),
        (["add", "absent.csv"], "absent.csv: No such file"),
        (["add", "."], "is a folder"),
        (["init", ROOT / "data/examples/articles.csv"], "never overwrites"),
    ],
)
def test_a_mistake_is_one_line_and_changes_nothing(feeds, arguments, message):
    before = feeds.state.read_bytes()
    assert message in feeds.fails(*arguments)
    assert feeds.state.read_bytes() == before


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,x\na,1\n,2\n", "row 3: the id is empty"),
        ("id,x\na,1\na,2\n", 'row 3: the id "a" is also in row 2'),
        ("id,x\na\x1b,1\n", "control character"),
        ("id;x\na;1,234\n", "--decimal"),
    ],
)
def test_a_bad_catalogue_leaves_no_file(shell, text, message):
    assert message in shell.fails("init", shell.file(text))
    assert [path.name for path in shell.folder.iterdir()] == ["items.csv"]


def test_too_many_items_are_refused_whole(feeds, monkeypatch):
    monkeypatch.setitem(LIMITS, "items", 10)
    assert "more than 10 items" in feeds.fails("add", feeds.file("id\na\nb\n"))
    assert feeds.status()["items"] == 9


def test_nothing_on_offer(feeds):
    feeds("remove", *feeds.suggest("-n", 9))
    assert "no item on offer" in feeds.fails("suggest")


def test_help_and_interruption(feeds, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(live, "suggestions", interrupt)
    assert (feeds.run("suggest"), feeds.err) == (130, "")
    assert main([]) == main(["--version"]) == main(["init", "--help"]) == 0


def test_suggest_in_an_ascii_locale_loads_no_heavy_library(feeds):
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    command = [sys.executable, "-Ximporttime", "-m", "kernelucb.cli", "suggest", feeds.state, "-n9"]
    done = subprocess.run(command, env=os.environ | ascii_only, capture_output=True, check=True)
    assert rb"Caf\xe9 Lentil" in done.stdout
    assert not re.search(rb"sklearn|pandas|matplotlib|pyarrow|calamine|chardet", done.stderr)


def test_a_closed_pipe_is_quiet(feeds):
    command = [sys.executable, "-m", "kernelucb.cli", "status", feeds.state]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


@pytest.mark.parametrize(("options", "least"), [([], 5), (["--ignore", "folder"], 4)])
def test_liking_science_brings_untried_science_to_the_top(shell, public_data, options, least):
    def urls(*names):
        texts = (path.read_text("utf-8") for path in lists if path.stem in names)
        return [url for text in texts for url in re.findall(r'xmlUrl="([^"]+)"', text)]

    lists = sorted((public_data / "opml").glob("*.opml"))
    assert "123 items" in shell("init", *lists, *options)
    liked = urls("science")[:2] + urls("space")[:2]
    for url in liked:
        shell("record", url, 1)
    for name in ("food", "books", "business-economy", "news"):
        shell("record", urls(name)[0], -1)
    untried = [url for url in shell.suggest("-n", 9) if url not in liked]
    assert len(set(untried[:5]) & set(urls("science", "space"))) >= least
