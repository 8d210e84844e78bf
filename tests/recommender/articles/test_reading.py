"""From a feed list to liked articles."""

import io
import os
import pty
import re
import shutil
import subprocess
import sys
import webbrowser
from multiprocessing.pool import ThreadPool
from xml.sax.saxutils import escape

import feedparser
import numpy as np
import pytest
from feeds import articles, feed, item, numbered, sql
from hypothesis import given
from hypothesis import strategies as st
from workflows import ROOT

from kernelucb.recommender.articles.store import web_link
from kernelucb.study.pipeline.config import resolve
from kernelucb_workflow.benchmark import reading


def read(shell, monkeypatch, keys):
    monkeypatch.setattr(sys, "stdin", io.StringIO(keys))
    return shell("read")


def titled(name, *titles):
    return feed(*(item(title, f"https://{name}.example/{n}") for n, title in enumerate(titles)))


def test_articles_are_ranked_by_their_words_and_by_their_feed(subscribe, server):
    shell = subscribe(
        {
            "a": titled("a", "Comet seen", "Tax rises", "Comet returns", "Tax falls"),
            "b": titled("b", "Apples", "Pears"),
            "c": titled("c", "Plums", "Figs"),
        },
        *("--ignore", "url"),
    )
    shell("fetch")
    for link, reward in (
        ("a.example/0", 1),
        ("a.example/1", -1),
        ("b.example/0", 1),
        ("c.example/0", -1),
    ):
        shell("record", f"https://{link}", reward)
    mean = {each["title"]: each["mean"] for each in articles(shell).values()}
    assert sorted(mean) == ["Comet returns", "Figs", "Pears", "Tax falls"]
    assert mean["Comet returns"] > 0 > mean["Tax falls"]
    assert mean["Pears"] > 0 > mean["Figs"]
    feeds = shell.suggest()
    assert (next(iter(feeds)), feeds[server.url("a")]["rewards"]) == (server.url("b"), 2)
    shell("record", server.url("c"), 9)
    assert next(iter(articles(shell))) == "https://c.example/1"
    shell("remove", server.url("c"))
    assert "https://c.example/1" not in articles(shell)
    assert "has no item" in shell.fails("record", "https://a.example/99", 1)


def test_one_key_opens_likes_dislikes_or_skips(subscribe, monkeypatch):
    shell, opened = subscribe({"a": numbered("a", 5)}), []
    monkeypatch.setattr(webbrowser, "open", opened.append)
    assert "kernelucb fetch" in read(shell, monkeypatch, "l")
    shell("fetch")
    shown = re.findall(r"https://\S+", read(shell, monkeypatch, "o?L\nd s q"))
    assert (len(set(shown)), opened) == (4, shown[:1])
    rewards = sql(shell, "SELECT link, reward FROM rewards JOIN articles ON number = article")
    assert rewards == [(shown[0], 1), (shown[1], -1)]
    assert len(left := articles(shell)) == 2
    assert shown[3] in left


def test_undo_takes_back_ratings_and_skips_and_shows_their_articles_again(subscribe, monkeypatch):
    shell = subscribe({"a": numbered("a", 5)})
    shell("fetch")
    shown = re.findall(r"https://\S+", read(shell, monkeypatch, "u l s u u d q"))
    assert "nothing to undo" in shell.out
    assert shown[3:5] == [shown[1], shown[0]]
    rewards = sql(shell, "SELECT link, reward FROM rewards JOIN articles ON number = article")
    assert (rewards, len(articles(shell))) == ([(shown[0], -1)], 4)
    read(shell, monkeypatch, "s s s l u q")  # also after the last article
    assert (shell.status()["rewards"], len(articles(shell))) == (1, 1)


def test_add_takes_an_address_and_suggest_names_the_feed_and_the_day(subscribe, server):
    shell = subscribe({"first": feed()})
    dated = "<pubDate>Fri, 07 Mar 2025 10:00:00 GMT</pubDate>"
    server.pages["new"] = feed(item("Comet", "https://a.example/1", more=dated))
    assert "Added 1 item" in shell("add", server.url("new"))
    assert "no http or https address" in shell.fails("add", "ftp://a.example/feed")
    shell("fetch")
    words = shell("suggest", "--articles").split()
    assert words[-4:] == ["2025-03-07", "Comet", server.url("new"), "https://a.example/1"]


def test_the_days_picks_are_a_feed_that_a_reader_can_parse(subscribe, server, tmp_path):
    title, path = "Caf\u00e9 & <b>", tmp_path / "picks.xml"
    odd = item(escape(title), "https://me:s3cret@a.example/1?a=1&amp;b=2")
    shell = subscribe({"a": feed(odd), "b": numbered("b", 3)})
    shell("fetch")
    parsed = feedparser.parse(shell("suggest", "--articles", "--atom"))
    assert (parsed.bozo, parsed.version, len(parsed.entries)) == (False, "atom10", 4)
    (own,) = (each for each in parsed.entries if each.author == "a")
    assert (own.link, "s3cret" in shell.out) == ("https://a.example/1?a=1&b=2", False)
    assert own.title == articles(shell)["https://me:***@a.example/1?a=1&b=2"]["title"]
    sql(shell, "UPDATE articles SET delivered = '2000-01-01' WHERE link LIKE '%b.example%'")
    shell("suggest", "--atom", path)  # an earlier day's picks do not come again, but today's do
    assert [each.id for each in feedparser.parse(path).entries] == [own.id]
    server.pages["a"] = numbered("later", 30)
    shell("fetch", "--all")
    shell("suggest", "--atom", path, "-n", 3)
    assert [each.id == own.id for each in feedparser.parse(path).entries] == [True, False, False]
    for other in shell.state, tmp_path / "feeds.opml":
        assert "is no earlier feed" in shell.fails("suggest", "--atom", other)


@pytest.mark.parametrize(("most", "others", "n"), [(8, 7, 10), (20, 11, 18)])
def test_every_topic_and_feed_is_tried_and_liked_topics_stay(subscribe, server, most, others, n):
    """Each topic has words of its own. The first has the most feeds, and the others have four."""
    rng, topics = np.random.default_rng(0), [0] * most + list(range(1, others + 1)) * 4

    def posts(site, day):
        words = np.random.default_rng(site).integers(25, size=(4 * day + 4, 6))
        titles = (" ".join(f"t{topics[site]}w{word}" for word in each) for each in words)
        return titled(f"topic{topics[site]}-{site}", *titles)

    sites = rng.permutation(len(topics)).tolist()
    shell, seen = subscribe({f"{site}": feed() for site in sites}, "--ignore", "url"), []
    for day in range(8):
        server.pages |= {f"{site}": posts(site, day) for site in sites}
        shell("fetch", "-n", n)
        for _ in range(3):
            for link in articles(shell, 5):
                seen.append(int(re.search(r"topic(\d+)", link)[1]))
                shell("record", link, 1 if seen[-1] < 3 else -1)
    shares = np.bincount(seen[60:], minlength=3)[:3] / 60
    assert (shares.min() > 1 / 6, shares.sum() > 0.75) == (True, True), shares
    assert set(seen) == set(topics)
    assert len({path for path, _ in server.answers}) == len(topics)


def test_the_order_in_which_feeds_answer_changes_no_pick(subscribe, server, monkeypatch):
    """All the articles are alike, so only the ties decide."""
    pages, picks = {name: titled(name, "Open thread") for name in "abcd"}, []
    for step in 1, -1:
        monkeypatch.setattr(
            ThreadPool, "imap_unordered", lambda _, ask, urls, step=step: map(ask, urls[::step])
        )
        shell = subscribe(pages)
        shell("fetch")
        shell("fetch", "-n", 1)
        picks.append((list(articles(shell)), server.answers[-1][0]))
        shell.state = shell.folder / "second.sqlite"
    assert picks[0] == picks[1]


def test_a_terminal_needs_no_enter(subscribe):
    shell, (ours, theirs) = subscribe({"a": numbered("a", 1)}), pty.openpty()
    shell("fetch")
    command = [sys.executable, "-m", "kernelucb.cli", "read", shell.state]
    with subprocess.Popen(command, stdin=theirs, stdout=subprocess.DEVNULL) as process:
        for _ in range(300):  # a key that is typed before the prompt is dropped
            os.write(ours, b"l")
            try:
                process.wait(0.2)
                break
            except subprocess.TimeoutExpired:
                pass
        process.kill()
    os.close(ours), os.close(theirs)
    assert shell.status()["mean_reward"] == 1


def test_a_feeds_text_stays_text_and_only_web_links_are_opened(subscribe, server, monkeypatch):
    summary = "<description><![CDATA[<p>Hi</p><script>x()</script>you &amp; me]]></description>"
    nasty = feed(
        item("\x1b]0;title\x07\x9b31m \u202eRed", "https://a.example/\u202e $(id)", more=summary),
        item("Script", "javascript:alert(1)"),
        item("File", "file:///etc/hostname"),
    )
    shell, opened = subscribe({"a": nasty, "b": feed(item("Call", "javascript:alert(2)"))}), []
    monkeypatch.setattr(webbrowser, "open", opened.append)
    shell("fetch")
    found = articles(shell)
    assert found["https://a.example/%E2%80%AE%20$(id)"]["summary"] == "Hi you & me"
    assert all(link.startswith(("https://a.example/", server.url(""))) for link in found)
    sql(shell, "UPDATE articles SET link = 'file:///x', summary = char(27) WHERE title = 'Call'")
    printed = shell("suggest", "--articles") + read(shell, monkeypatch, "os" * 9)
    assert printed.replace("\n", "").isprintable()
    assert "not http or https" in printed
    assert sorted(link.partition("#")[0] for link in opened) == [
        *[server.url("a")] * 2,  # for the two entries whose own links are unsafe
        "https://a.example/%E2%80%AE%20$(id)",
    ]


@given(st.sampled_from(["", "http://", "HTTPS://a", "ftp://", " http://a.b/"]), st.text())
def test_a_web_link_is_one_printable_word_and_stays_so(start, rest):
    if link := web_link(start + rest):
        assert re.fullmatch(r"(?i)https?://\S+", link)
        assert link.isprintable()
        assert web_link(link) == link


@pytest.mark.parametrize("version", [1, 2])
def test_an_older_state_gains_articles_and_keeps_all_it_had(version, shell, server):
    shutil.copy(ROOT / f"tests/fixtures/state_v{version}.sqlite", shell.state)
    queries = "SELECT * FROM items", "SELECT serial, item, reward, recorded FROM rewards"
    before, suggested = [sql(shell, query) for query in queries], shell.suggest()
    assert articles(shell) == {}
    assert "no unread articles" in shell("read")
    assert shell.status()["format_version"] == 5
    assert ([sql(shell, query) for query in queries], shell.suggest()) == (before, suggested)
    server.pages["a"] = numbered("a", 2)
    shell("remove", *(row[1] for row in before[0]))
    shell("add", shell.file(server.opml(), "more.opml"))
    shell("fetch")
    shell("record", "https://a.example/0", 1)
    assert list(articles(shell)) == ["https://a.example/1"]


def test_version_3_stays_readable(shell):
    """A feed of "a 0" to "a 2", of which the first was liked and the second skipped."""
    shutil.copy(ROOT / "tests/fixtures/state_v3_articles.sqlite", shell.state)
    assert list(articles(shell)) == ["https://a.example/2"]
    assert shell.status()["rewards"] == 1


def test_real_feeds_of_every_format_are_read(subscribe, public_data):
    shell = subscribe({path.name: path.read_bytes() for path in public_data.glob("feeds/*.xml")})
    assert "Fetched 13 of 13 feeds: 16 new articles" in shell("fetch")
    found = articles(shell)
    assert all(re.match("https?://", link) and each["title"] for link, each in found.items())
    text = " ".join(f"{each['title']} {each['summary']}" for each in found.values())
    assert re.search("[çãöü]", text)
    assert not re.search("Ã|\ufffd|</|&amp;", text)


@pytest.mark.slow
def test_a_reader_of_real_posts_likes_far_more_than_of_the_newest(subscribe, server, public_data):
    config = resolve({"newsfeeds_dir": str(public_data / "newsfeeds")}, ROOT)
    science = next(entry for entry in config.datasets if entry.name == "newsfeeds_science")
    posts = reading.schedule(science.posts(), np.random.default_rng(0))
    posts["liked"] = posts["topic"] == "science"
    reading.publish(server, posts, 0)
    others = {path.name: path.read_bytes() for path in public_data.glob("feeds/*.xml")}
    shell = subscribe(others | {"dead": None, "page": b"<html>"}, "--ignore", "url")
    wanted, likes = set(posts["link"][posts["liked"]]), []
    for day in range(reading.DAYS):
        reading.publish(server, posts, day)
        shell("fetch")
        for _ in range(3):
            for link in articles(shell, 5):
                likes.append(link in wanted)
                shell("record", link, int(likes[-1]))
    newest = reading.newest_first(posts)["liked"].mean()
    assert np.mean(likes[:150]) > newest + 0.2
    assert np.mean(likes[150:]) > newest + 0.3
