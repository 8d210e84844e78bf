"""Feeds, servers and proxies as people really have them."""

import json
import socket
import threading

import pytest
from feeds import articles, feed, item

from kernelucb.recommender.articles import download, parsing
from kernelucb.recommender.articles.download import Document, FeedError, Validators
from kernelucb.text import masked
from kernelucb_workflow.benchmark.reading import serving

SITE = "https://site.example"
MEDIA = b'<rss xmlns:m="http://search.yahoo.com/mrss/"'


def entries(body, charset=None):
    return parsing.parse("feed", Document(body, f"{SITE}/posts/feed", charset, Validators()))


def atom(entry):
    return f'<feed xmlns="http://www.w3.org/2005/Atom"><entry>{entry}</entry></feed>'.encode()


@pytest.mark.parametrize("id", ["tag:site.example,2025:1", "urn:uuid:1", "17", f"{SITE}/?p=1"])
@pytest.mark.parametrize("href", ["a", "/posts/a", "https:&#x2F;&#x2F;site.example/posts/a"])
def test_an_entry_keeps_its_link_wherever_its_id_stands(id, href):
    parts = [f"<id>{id}</id>", "<title>A</title>", f'<link href="{href}"/>']
    for order in (parts, parts[::-1]):
        assert entries(atom("".join(order)))[0].link == f"{SITE}/posts/a"


def test_a_permanent_guid_is_the_link_only_of_an_entry_without_one():
    guid = f"<guid>{SITE}/?p=1</guid>"
    both, alone = (f"<item>{guid}<title>A</title>{more}</item>" for more in ("<link>a</link>", ""))
    assert [entries(feed(each))[0].link for each in (both, alone)] == [
        f"{SITE}/posts/a",
        f"{SITE}/?p=1",
    ]


def described(html):
    return f"<description><![CDATA[{html}]]></description>"


PHOTO = "<m:content url='a.jpg'><m:description>Photo: Agency</m:description></m:content>"


@pytest.mark.parametrize(
    "more",
    [
        PHOTO + described("The text."),
        described("The text.") + PHOTO,
        PHOTO.replace("Photo: Agency", "The text."),
        described(
            "<figure><img src='a'><figcaption>Photo: <i>A</i></figcaption></figure>The text."
        ),
        described(f"<img src='data:image/png;base64,{'iVBO' * 20_000}'><p>The text.</p>"),
        described(f"<style>{'p {color: red} ' * 9000}</style>The text."),
        described("The text.<a href='https://site.example/cut-off"),
    ],
    ids=range(7),
)
def test_the_summary_is_the_entrys_own_words(more):
    body = feed(item("A", f"{SITE}/a", more=more)).replace(b"<rss", MEDIA)
    assert entries(body)[0].summary == "The text."


@pytest.mark.parametrize("encoding", ["utf-8", "shift_jis", "gb2312"])
@pytest.mark.parametrize("in_header", [False, True])
def test_a_broken_byte_spoils_only_its_own_place(encoding, in_header):
    text = feed(item("日本の", f"{SITE}/1"), item("本@ ok", f"{SITE}/2")).decode()
    head = "" if in_header else f'<?xml version="1.0" encoding="{encoding}"?>'
    body = (head + text).encode(encoding).replace(b"@", "本".encode(encoding)[:1])
    first, second = entries(body, encoding if in_header else None)
    assert (first.title, second.title[0], second.title[-2:]) == ("日本の", "本", "ok")


def test_a_feed_that_declares_the_wrong_encoding_is_still_read():
    text = feed(item("Café à Zürich", f"{SITE}/1")).decode()
    assert entries(text.encode("cp1252"), "utf-8")[0].title == "Café à Zürich"


@pytest.mark.parametrize(
    ("reference", "shown"),
    [
        ("&#55357;&#56832;", "a😀b"),
        ("&#xD83D;", "a\ufffdb"),
        ("&#99999999999999999999;", "a\ufffdb"),
        ("&#0;&#x1b;", "a b"),
        ("&amp;#55357;", None),
        ("&#x;", None),
    ],
)
def test_an_odd_character_reference_costs_no_entry(reference, shown):
    titles = ["One", f"a{reference}b", "Three"]
    found = entries(feed(*(item(title, f"{SITE}/{at}") for at, title in enumerate(titles))))
    assert [each.title for each in found] == ["One", shown or found[1].title, "Three"]


def test_a_feed_that_is_slow_to_parse_is_given_up(monkeypatch):
    monkeypatch.setattr(parsing, "MOST_SECONDS", 0.1)
    slow = item("A", f"{SITE}/a", more="".join(f"<category>{n}</category>" for n in range(30_000)))
    with pytest.raises(FeedError, match=r"more than 0\.1 s to parse"):
        entries(feed(slow))


ONE = feed(item("A", f"{SITE}/a"))


def test_a_long_header_is_no_fault(subscribe):
    def respond(request):
        request.send_response(200)
        request.send_header("Content-Security-Policy", "x" * 60_000)
        request.end_headers()
        request.wfile.write(ONE)

    assert "1 new article" in subscribe({"a": respond})("fetch")


@pytest.fixture
def no_proxies(server, monkeypatch):
    for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)


@pytest.mark.usefixtures("no_proxies")
@pytest.mark.parametrize("name", ["ALL_PROXY", "http_proxy"])
@pytest.mark.parametrize("scheme", ["http://", ""])
def test_the_environments_proxy_is_used(subscribe, server, monkeypatch, name, scheme):
    shell = subscribe({"a": ONE})
    with serving() as proxy:
        proxy.pages[server.url("a")[1:]] = ONE
        monkeypatch.setenv(name, f"{scheme}127.0.0.1:{proxy.server_port}")
        if name != "ALL_PROXY":  # which then does not apply, here as GNOME writes it
            monkeypatch.setenv("ALL_PROXY", "socks://127.0.0.1:1")
        assert "1 new article" in shell("fetch")
    assert (len(proxy.answers), server.answers) == (1, [])


@pytest.mark.usefixtures("no_proxies")
def test_a_proxy_that_cannot_be_used_is_named_and_never_bypassed(subscribe, server, monkeypatch):
    shell = subscribe({"a": ONE})
    monkeypatch.setenv("ALL_PROXY", "gopher://127.0.0.1:1")
    assert shell.run("fetch") == 1
    assert "correct ALL_PROXY" in shell.err
    assert server.answers == []


def test_a_login_from_netrc_and_a_cookie_follow_a_redirect(subscribe, tmp_path, monkeypatch):
    def respond(request):
        seen.append([request.headers[name] for name in ("Authorization", "Cookie")])
        request.send_response(200 if seen[1:] else 302)
        request.send_header("Set-Cookie", "consent=yes")
        request.send_header("Location", "/a")
        request.end_headers()
        request.wfile.write(ONE)

    seen, path = [], tmp_path / "netrc"
    path.write_text("machine 127.0.0.1 login me password s3cret\n")
    monkeypatch.setenv("NETRC", str(path))
    subscribe({"a": respond})("fetch")
    assert seen == [["Basic bWU6czNjcmV0", None], ["Basic bWU6czNjcmV0", "consent=yes"]]


def test_a_password_is_sent_but_never_printed(shell, server):
    def private(request):
        is_known = request.headers["Authorization"] == "Basic bWU6czNjcmV0"
        request.send_response(200 if is_known else 401)
        request.end_headers()
        request.wfile.write(feed(item("A", "/post"), item("No link")))

    server.pages["a"] = private
    urls = [server.url(path).replace("//", "//me:s3cret@") for path in ("a", "gone")]
    printed = shell("init", shell.file("\n".join(["id", *urls])))
    for command in (
        "fetch",
        "status",
        "status --json",
        "suggest",
        "suggest --json",
        "suggest --articles",
    ):
        shell.run(*command.split())
        printed += shell.out + shell.err
    assert "me:***@" in printed
    assert "s3cret" not in printed + json.dumps(articles(shell))
    for shown in (*shell.suggest(), *articles(shell)):
        shell("record", shown, 1)
    assert shell.status()["rewards"] == 4


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("see https://a:p@ss@b.example/x", "see https://a:***@b.example/x"),
        ("https://a:p/w@b.example", "https://a:***@b.example"),
        ("https://b.example:8080/@user", None),
        ("http://[::1]:80/a@b", None),
        ("https://a:my word@b.example/@name.rss", "https://a:***@b.example/@name.rss"),
        ('https://a:p"w@b.example', "https://a:***@b.example"),
        ("https://a b:1#p@b.example", "https://a b:***@b.example"),
        (
            "https://b.example/?pass=P&u[token]=T&bypass=1",
            "https://b.example/?pass=***&u[token]=***&bypass=1",
        ),
        ("https://TOKEN@b.example", "https://***@b.example"),
        ("https://TOKEN:x-oauth-basic@b.example", "https://***@b.example"),
        ("https://TOKEN:@b.example", "https://***@b.example"),
        (
            "https://b.example/?private_token=T&page=2",
            "https://b.example/?private_token=***&page=2",
        ),
        ("Skipped https://b.example/?apikey=T, as", "Skipped https://b.example/?apikey=***, as"),
        ("https://b.example/?feed=rss2&author=ann&key=sport", None),
        ("https://b.example, or write to a@b.example", None),
    ],
)
def test_only_a_secret_is_masked(text, shown):
    assert masked(text) == masked(masked(text)) == (shown or text)


def test_feeds_that_differ_only_in_a_token_can_be_told_apart(shell):
    shell("init", *(f"https://b.example/rss?auth={letter * 32}" for letter in "AB"))
    shown = list(shell.suggest())
    assert (len(shown), "AAAA" in shell.out) == (2, False)
    shell("record", shown[1], 1)
    assert [each["rewards"] for each in map(shell.suggest().get, shown)] == [0, 1]


def test_a_default_login_is_sent_to_no_feed(subscribe, tmp_path, monkeypatch):
    def respond(request):
        seen.append(request.headers["Authorization"])
        request.send_error(404)

    seen, path = [], tmp_path / "netrc"
    path.write_text("machine other.example login a password b\ndefault login me password c\n")
    monkeypatch.setenv("NETRC", str(path))
    subscribe({"a": respond}).run("fetch")
    assert seen == [None]


def test_no_proxy_takes_a_range_of_addresses(subscribe, server, monkeypatch):
    with serving() as proxy:
        monkeypatch.setenv("no_proxy", "127.0.0.0/8")
        monkeypatch.setenv("http_proxy", proxy.url(""))
        subscribe({"a": ONE})("fetch")
    assert (proxy.answers, len(server.answers)) == ([], 1)


def test_the_time_limit_covers_the_look_up_of_a_name(subscribe, monkeypatch):
    def look_up(*_, **__):
        is_over.wait(60)
        finished.append(True)
        raise OSError

    shell, is_over, finished = subscribe({"a": ONE}), threading.Event(), []
    monkeypatch.setattr(download, "MOST_SECONDS", 0.1)
    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    shell.run("fetch")
    assert ("it took more than 0.1 s" in shell.err, finished) == (True, [])
    is_over.set()


@pytest.mark.parametrize("id", ["", "<guid isPermaLink='false'>poll</guid>"])
def test_an_entry_stays_known_while_others_come_to_share_its_link(subscribe, server, id):
    march, april = (item(title, "https://a.example/polls", more=id) for title in ("March", "April"))
    shell = subscribe({"a": feed(march)})
    for entries in [march], [april, march], [april]:
        server.pages["a"] = feed(*entries)
        shell("fetch", "--all")
    assert sorted(each["title"] for each in articles(shell).values()) == ["April", "March"]
