"""`fetch`, against a server of the test's own."""

import gzip
import shutil
import socket
import subprocess
import sys
import threading
import time
from email.utils import formatdate
from itertools import pairwise

import pytest
from feeds import articles, feed, item, numbered, sql
from workflows import ROOT

from kernelucb.recommender.articles import download, store

GOOD = numbered("good", 3)


def answer(status, body=b"", **headers):
    def respond(request):
        request.send_response(status)
        for name, value in headers.items():
            request.send_header(name.replace("_", "-"), value)
        request.end_headers()
        request.wfile.write(body)

    return respond


def drip(start):
    def respond(request):
        request.wfile.write(start)
        for _ in range(200):
            request.wfile.write(b"x")
            time.sleep(0.05)

    return respond


LAUGHS = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
BROKEN = {
    "gone": (answer(410), "status 410"),
    "empty": (b"", "not a well-formed"),
    "page": (b"<html><body><h1>Parked</h1></body></html>", "not a well-formed"),
    "noise": (bytes(range(256)) * 9, "not a well-formed"),
    "a_path": (str(ROOT / "data/examples/feeds.opml").encode(), "not a well-formed"),
    "cut": (answer(200, GOOD[:90], Content_Length="9999"), "cut short"),
    "no_http": (lambda request: request.wfile.write(b"hello\r\n\r\n"), "broken"),
    "loop": (answer(302, Location="/loop"), "redirects more than 5"),
    "to_a_file": (answer(302, Location=(ROOT / "README.md").as_uri()), "not http or https"),
    "huge": (b" " * 11_000_000, "larger than 10 MB"),
    "packed": (answer(200, gzip.compress(b" " * 30_000_000), Content_Encoding="gzip"), "10 MB"),
    "entities": (
        f'<!DOCTYPE rss [\n<!ENTITY a "{"x" * 9999}">]>'.encode() + feed(item("&a;" * 9999)),
        "entities",
    ),
    "slow_body": (drip(b"HTTP/1.0 200 OK\r\n\r\n"), "more than 2 s"),
    "slow_head": (drip(b"HTTP/1.0 200 OK\r\nX-Wait: "), "more than 2 s"),
}


def test_each_broken_feed_is_named_with_its_cause_and_the_rest_arrive(
    subscribe, server, monkeypatch
):
    monkeypatch.setattr(download, "MOST_SECONDS", 2)
    laughs = f'<!DOCTYPE rss [\n<!ENTITY e0 "ha">{LAUGHS}]>'.encode() + feed(
        item("&e9;", "https://l.example/")
    )
    pages = {name: page for name, (page, _) in BROKEN.items()}
    shell = subscribe(
        pages | {"good": GOOD, "moved": answer(301, Location="/new"), "laughs": laughs}
    )
    server.pages["new"] = numbered("new", 1)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        dead = f"http://127.0.0.1:{closed.getsockname()[1]}/dead"
        shell("add", shell.file(f"id\n{dead}\n{(ROOT / 'README.md').as_uri()}\n"))
        assert "Fetched 3 of 18 feeds: 5 new articles" in shell("fetch", "--all")
    lines = shell.err.splitlines()
    for name, (_, cause) in BROKEN.items():
        assert any(f"{server.url(name)}," in line and cause in line for line in lines), name
    assert f"Skipped {dead}, as its server cannot be reached." in lines
    assert "not http or https" in lines[0]
    assert "README.md" in lines[0]
    assert max(len(found["title"]) for found in articles(shell).values()) < 20
    assert len(shell.status()["failing_feeds"]) == 15


def test_only_the_picked_feeds_are_contacted_and_only_by_fetch(subscribe, server):
    shell = subscribe({f"f{n}": numbered(f"f{n}", 1) for n in range(25)})
    shell("record", server.url("f24"), 1)
    shell("record", server.url("f0"), -1)
    picks = list(shell.suggest("-n", 20))
    assert not server.answers
    shell("fetch")
    articles(shell)
    assert sorted(server.url(path) for path, _ in server.answers) == sorted(picks)
    assert server.url("f24") in picks


def test_an_unchanged_feed_is_not_sent_again_and_a_failure_loses_nothing(subscribe, server):
    def by_date(request):
        stamp = "Thu, 01 Aug 2013 00:00:00 GMT"
        fresh = request.headers["If-Modified-Since"] != stamp
        (answer(200, numbered("dated", 1), Last_Modified=stamp) if fresh else answer(304))(request)

    shell = subscribe({"good": GOOD, "dated": by_date})
    shell("fetch")
    before = articles(shell)
    server.pages = {"good": answer(500), "dated": b"<rss><channel><item><title>half"}
    assert shell.run("fetch") == 1
    server.pages, server.answers = {"good": GOOD, "dated": by_date}, []
    assert "0 new articles" in shell("fetch")
    assert sorted(server.answers) == [("dated", 304), ("good", 304)]
    assert articles(shell) == before
    assert shell.status()["failing_feeds"] is None


@pytest.mark.parametrize("page", [answer(500), feed()], ids=["dead", "empty"])
def test_a_feed_that_brings_nothing_gives_up_its_place_for_a_while(page, subscribe, server):
    shell = subscribe({"favourite": page, "other": GOOD})
    shell("record", server.url("favourite"), 1)
    rests = []
    for _ in range(2):
        shell.run("fetch", "-n", 1)
        rests += sql(shell, "SELECT rests_until FROM feeds WHERE url LIKE '%favourite'")[0]
        shell.run("fetch", "-n", 1)
        sql(shell, "UPDATE feeds SET rests_until = 0.0")
    assert [path for path, _ in server.answers] == ["favourite", "other"] * 2
    assert [(end - time.time()) / 86400 for end in rests] == pytest.approx([1.5, 3], abs=0.01)


def test_a_few_downloads_run_at_once(subscribe):
    together, busy, most = threading.Barrier(6, timeout=20), [], []

    def wait(request):
        busy.append(1)
        most.append(len(busy))
        together.wait()
        busy.pop()
        answer(200, GOOD)(request)

    assert "Fetched 12 of 12" in subscribe({f"f{n}": wait for n in range(12)})("fetch")
    assert max(most) == 6


LONG, DATE = "A title with enough words to be known by", "<pubDate>2013-08-01</pubDate>"


@pytest.mark.parametrize(
    ("page", "again"),
    [
        ("a", item(LONG, "https://a.example/1", "new id")),
        ("a", item("Retitled", "https://a.example/moved", "id")),
        ("a", item(LONG, "https://a.example/moved", "new id", DATE)),
        ("b", item("Shared", "http://WWW.a.example/1/?utm_source=b#xtor=RSS")),
        ("b", item(LONG.upper(), "https://proxy.example/x", more=DATE)),
    ],
)
@pytest.mark.parametrize("fate", ["unread", "rated", "expired"])
def test_no_article_comes_twice(page, again, fate, subscribe, server):
    shell = subscribe({"a": feed(item(LONG, "https://a.example/1", "id", DATE)), "b": feed()})
    shell("fetch")
    if fate == "rated":
        shell("record", "https://a.example/1", 1)
    if fate == "expired":
        sql(shell, "UPDATE articles SET fetched = fetched - 31 * 86400")
        shell("fetch")
    server.pages[page] = feed(again)
    assert "0 new articles" in shell("fetch")
    assert len(articles(shell)) == (fate == "unread")


def test_different_articles_are_not_taken_for_one(subscribe):
    site = "<link>https://c.example/</link>"
    pages = {
        "a": feed(
            item("Open thread", "https://a.example/?p=1", 1),
            item("Open thread", "https://a.example/?p=2", 2),
        ),
        "b": feed(
            item("One", "https://b.example/log#v1", 1), item("Two", "https://b.example/log#v2", 1)
        ),
        "c": feed(
            item("Episode 1", "https://c.example/"),
            item("Episode 2", "https://c.example/"),
            item("No link"),
            head=site,
        ),
    }
    pages["d"] = feed(
        *(item(LONG, f"https://d.example/caf%E{n}?q=%D{m}") for n, m in ("88", "98", "89"))
    )
    pages["e"] = feed(
        *(item("Backup finished", more=f"<pubDate>2013-08-0{n}</pubDate>") for n in "12")
    )
    assert "12 new articles" in subscribe(pages)("fetch")


def test_a_feeds_quirks_spoil_neither_its_links_nor_its_text(subscribe):
    content = "<description><![CDATA[<img src='x'>]]></description>"
    content += "<c:encoded xmlns:c='http://purl.org/rss/1.0/modules/content/'>"
    content += "<![CDATA[H<sub>2</sub>O]]></c:encoded>"
    entries = (
        item("Id", more=f"<guid>12345</guid>{content}"),
        item("Link", more="<guid>https://a.example/1</guid>"),
    )
    shell = subscribe(
        {"a": b"\n<?xml version='1.0'?>" + feed(*entries, head="<link>https://a.example/</link>")}
    )
    shell("fetch")
    found = {each["title"]: each for each in articles(shell).values()}
    assert (found["Id"]["id"][:19], found["Id"]["summary"]) == ("https://a.example/#", "H2O")
    assert found["Link"]["id"] == "https://a.example/1"


def test_years_of_daily_use_do_not_fill_the_state(subscribe, server, monkeypatch):
    shell, start, sizes = subscribe({"a": GOOD}), time.time(), []
    shell("fetch")
    shell("record", "https://good.example/0", 1)
    for week in range(1, 61):
        monkeypatch.setattr(time, "time", lambda week=week: start + week * 7 * 86400)
        server.pages["a"] = numbered("weekly", 40, 20 * week)
        shell("fetch")
        sizes.append(sql(shell, "SELECT count(*), (SELECT count(*) FROM seen) FROM articles")[0])
    assert sizes[-1] == sizes[30] == (1 + 5 * 20, 2 * (1 + 27 * 20))  # two keys an article
    assert shell.status()["rewards"] == 1


def test_past_the_limits_the_newest_articles_stay(subscribe, monkeypatch):
    monkeypatch.setattr(store, "MOST_NEW", 4)
    monkeypatch.setattr(store, "MOST_UNRATED", 2)
    dated = [
        item(n, f"https://a.example/{n}", more=f"<pubDate>2013-08-0{n}</pubDate>")
        for n in range(1, 7)
    ]
    shell = subscribe({"a": feed(*dated)})
    assert "4 new articles, and 2 unread" in shell("fetch")
    assert sorted(each["title"] for each in articles(shell).values()) == ["5", "6"]
    shell("record", "https://a.example/3", 1)  # it has expired, so its feed gets the reward
    assert sql(shell, "SELECT item, article FROM rewards") == [(0, None)]


KILLED = """
import os, shutil, sqlite3, sys
import tqdm  # this, and the next three lines, would otherwise be paid for in each fork
from kernelucb.cli import articles, main
from kernelucb.recommender.articles import download, fetching
download._tls()
real, state = sqlite3.connect, sys.argv[1]
def connect(*arguments, **options):
    def count(_):
        left[0] -= 1
        left[0] or os.kill(os.getpid(), 9)
    db = real(*arguments, **options)
    db.execute("PRAGMA cache_size = 1")  # so that pages reach the file before a commit
    db.set_trace_callback(count)
    return db
for moment in range(1, 999):  # each run starts afresh, and gets one statement further
    left, copy = [moment], shutil.copy(state, f"{state}.{moment}")
    if not os.fork():
        sqlite3.connect = connect
        os._exit(main.main(["fetch", copy]))
    if os.wait()[1] != 9:
        break
"""


def test_a_kill_at_every_statement_of_an_upgrade_and_a_fetch_loses_nothing(shell, server):
    server.pages = {"a": numbered("a", 3), "b": numbered("b", 3)}
    shutil.copy(ROOT / "tests/fixtures/state_v1.sqlite", shell.state)
    sql(shell, "UPDATE items SET active = 0")
    for number, page in enumerate(server.pages, 100):
        sql(shell, f"INSERT INTO items VALUES ({number}, '{server.url(page)}', '', '{{}}', 1)")
    command = [sys.executable, "-c", KILLED, shell.state]
    assert "6 new articles" in subprocess.check_output(command, text=True)
    found, fetched_from = set(), set()
    for copy in sorted(shell.folder.glob("*.sqlite.*[0-9]")):
        shell.state = copy
        before = shell.status()
        found.add((before["format_version"], before.get("unread_articles", 0)))
        assert sql(shell, "SELECT reward FROM rewards") == [(1,), (-1,)]
        assert sql(shell, "PRAGMA integrity_check") == [("ok",)]
        recovered = copy.read_bytes()  # the same for many kills within one transaction
        if recovered not in fetched_from:
            fetched_from.add(recovered)
            assert "6 unread in all" in shell("fetch")
    assert found == {(1, 0), (5, 0), (5, 3), (5, 6)}  # all or nothing, at every stage


def test_fetches_and_rewards_at_once_all_count(subscribe):
    shell = subscribe({f"f{n}": numbered(f"f{n}", 30) for n in range(20)})
    shell("fetch", "-n", 1)
    links = list(articles(shell))
    command = [sys.executable, "-m", "kernelucb.cli", "fetch", shell.state]
    others = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(2)]
    count = 0
    while count < 30 or any(other.poll() is None for other in others):
        shell("record", links[count % 30], count := count + 1)
    new = [int(other.communicate()[0].split(": ")[1].split()[0]) for other in others]
    assert (sum(new), shell.status()["unread_articles"]) == (570, 570)
    assert sql(shell, "SELECT count(article), sum(reward) FROM rewards") == [
        (count, count * (count + 1) / 2)
    ]


def test_a_catalogue_without_feeds_says_so(shell):
    shell("init", shell.file("id,size\na,1\nb,2\n"))
    assert "no feed with an http or https address" in shell.fails("fetch")


def fetched(shell, server, *options):
    server.answers.clear()
    shell.run("fetch", *options)
    return sorted(path for path, _ in server.answers)


def let_pass(shell, days):
    later = ", ".join(f"{c} = {c} - {days * 86400}" for c in ("rests_until", "fetched", "retry_at"))
    sql(shell, f"UPDATE feeds SET {later}")


def test_liked_feeds_are_fetched_daily_in_turn_though_they_have_nothing_new(subscribe, server):
    shell = subscribe({f"f{n}": numbered(f"f{n}", 1) for n in range(30)})
    for name, reward in ("f3", 1), ("f7", 1), ("f8", 1), ("f9", 1), ("f5", -1):
        shell("record", server.url(name), reward)
    days = []
    for _ in range(6):
        days.append(set(fetched(shell, server, "-n", 4)))
        let_pass(shell, 1)
    assert all({"f3", "f7", "f8", "f9"} <= one | next_day for one, next_day in pairwise(days))
    assert all(len(day) == 4 and "f5" not in day for day in days)
    assert len(set.union(*days)) > 6


def test_a_pinned_feed_is_always_fetched_even_if_it_is_disliked(subscribe, server):
    shell = subscribe({f"f{n}": numbered(f"f{n}", 1) for n in range(9)})
    shell("record", server.url("f5"), -1)
    shell("pin", server.url("f5"), server.url("f6"))
    assert shell.status()["pinned_feeds"] == [server.url("f5"), server.url("f6")]
    assert [fetched(shell, server, "-n", 1) for _ in range(2)] == [["f5", "f6"]] * 2
    shell("unpin", server.url("f5"))
    assert "f5" not in fetched(shell, server, "-n", 3)
    assert "has no item" in shell.fails("pin", server.url("f1"), "nothing")
    assert shell.status()["pinned_feeds"] == [server.url("f6")]


@pytest.mark.parametrize(
    ("value", "days"),
    [("172800", 2), (formatdate(time.time() + 2 * 86400, usegmt=True), 2), ("9" * 400, 30)],
    ids=["seconds", "date", "for ever"],
)
def test_retry_after_is_honoured_even_for_a_pinned_feed(subscribe, server, value, days):
    shell = subscribe({"busy": answer(429, Retry_After=value), "good": GOOD})
    shell("pin", server.url("busy"))
    assert fetched(shell, server) == ["busy", "good"]
    let_pass(shell, days - 0.1)
    assert fetched(shell, server, "--all") == ["good"]
    assert "asked for a pause" in shell.err
    let_pass(shell, 0.2)
    assert fetched(shell, server, "-n", 1) == ["busy"]
