"""The articles of a state: knowing them again, storing and rating them, and letting them expire."""

import hashlib
import re
from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import parse_qsl, quote, unquote, urlsplit

from kernelucb.recommender import feature_cache
from kernelucb.recommender.state_file import StateFile
from kernelucb.tables.grid import tidy
from kernelucb.text import masked, quoted

_TRACKING = re.compile(r"(utm|mc|at|ns)_\w+|fbclid|gclid|cmpid|ocid|ncid", re.IGNORECASE)
_LONGEST_LINK = 2000
_LEAST_WORDS = 6  # a shorter text, such as "Open thread", may come again
_LEAST_UNDATED = 20  # the same for a text without a date

DAY = 86400.0
_UNREAD_DAYS = 30  # after its fetch, an article without a reward expires
_REMEMBERED_DAYS = 180  # after its feed last listed it, an expired article is forgotten
MOST_UNRATED = 5000
MOST_NEW = 200  # from one feed in one fetch

NEW_FEED = "INSERT OR IGNORE INTO feeds (url, fruitless, rests_until) VALUES (?, 0, 0.0)"
_UNRATED = "number NOT IN (SELECT article FROM rewards WHERE article IS NOT NULL)"
_NEWEST_FIRST = "ORDER BY min(fetched, ifnull(published, fetched)) DESC, feed, number"


class FeedEntry(NamedTuple):
    """An article as its feed lists it. `keys` are its `entry_keys`."""

    link: str
    title: str
    summary: str
    published: float | None
    keys: list[bytes]


class Article(NamedTuple):
    """A stored article. `feed` is the id of an item."""

    number: int
    feed: str
    link: str
    title: str
    summary: str
    published: float | None

    @property
    def text(self) -> str:
        """The words by which it is ranked."""
        return " ".join(dict.fromkeys([self.title, self.summary])).strip()


def unread(state: StateFile) -> list[Article]:
    """Return those neither rated nor skipped, of feeds on offer, newest first."""
    on_offer = "feed IN (SELECT id FROM items WHERE active)"
    return _articles(state, f"{_UNRATED} AND NOT skipped AND {on_offer} {_NEWEST_FIRST}")


def embedded_unread(state: StateFile) -> list[Article]:
    """Return `unread`, after computing any embeddings that they lack, so that reading need not."""
    articles = unread(state)
    model = feature_cache.embedding_source(state)
    if model:
        feature_cache.embeddings_of(state, model, [article.text for article in articles])
    return articles


def fetched_feeds(state: StateFile) -> list[tuple[str, str | None]]:
    """Return each feed on offer that was ever fetched, with the problem of its last fetch."""
    query = "SELECT url, problem FROM feeds JOIN items ON id = url WHERE active AND rests_until"
    return state.connection.execute(f"{query} ORDER BY number").fetchall()


def pinned_feeds(state: StateFile) -> list[str]:
    """Return the feeds on offer that every fetch includes."""
    query = "SELECT url FROM feeds JOIN items ON id = url WHERE active AND pinned ORDER BY number"
    return [url for (url,) in state.connection.execute(query)]


def pin(state: StateFile, urls: Sequence[str], pinned: bool) -> None:
    """Pin or unpin all of these feeds, or none."""
    with state.transaction(write=True):
        for number in map(state.number, urls):
            url = state.value("SELECT id FROM items WHERE number = ?", number)
            if not web_link(url):
                problem = f"{quoted(url)} is no http or https address"
                raise ValueError(f"{problem}, so it is never fetched")
            state.connection.execute(NEW_FEED, [url])
            state.connection.execute("UPDATE feeds SET pinned = ? WHERE url = ?", (pinned, url))


def rated(state: StateFile) -> list[Article | None]:
    """Return the article of each of `state.rewards()`, or None if it was for a whole feed."""
    found = {article.number: article for article in _articles(state, f"NOT {_UNRATED}")}
    query = "SELECT article FROM rewards ORDER BY serial"
    return [found.get(number) for (number,) in state.connection.execute(query)]


def add(state: StateFile, feed: str, entries: Sequence[FeedEntry], now: float) -> int:
    """Store the entries that are new, within a transaction that writes. Return how many they are.

    A known entry's keys are all remembered, so that it stays known through a series of changes.
    """
    run = state.connection.execute
    count = 0
    for entry in sorted(entries, key=lambda entry: -(entry.published or now)):
        marks = ", ".join("?" * len(entry.keys))
        known = run(f"SELECT article FROM seen WHERE key IN ({marks})", entry.keys).fetchone()
        known = known or run("SELECT number FROM articles WHERE link = ?", [entry.link]).fetchone()
        number = known[0] if known else None
        if not known and count < MOST_NEW:
            insert = "INSERT INTO articles VALUES (NULL, ?, ?, ?, ?, ?, ?, 0, NULL)"
            number = run(insert, (feed, *entry[:4], now)).lastrowid
            count += 1
        state.connection.executemany(
            "INSERT INTO seen VALUES (?1, ?2, ?3, ?4) ON CONFLICT (key) DO UPDATE SET listed = ?4",
            [(key, feed, number, now) for key in entry.keys],
        )
    run(
        "DELETE FROM seen WHERE feed = ? AND listed < ? "
        "AND NOT EXISTS (SELECT 1 FROM articles WHERE number = article)",
        (feed, now - _REMEMBERED_DAYS * DAY),
    )
    return count


def expire(state: StateFile, now: float) -> int:
    """Drop the old articles that have no reward, and any beyond the limit. Return how many."""
    with state.transaction(write=True):
        since = now - _UNREAD_DAYS * DAY
        gone = _articles(state, f"{_UNRATED} AND fetched < ?", since)
        beyond = f"{_NEWEST_FIRST} LIMIT -1 OFFSET {MOST_UNRATED}"
        gone += _articles(state, f"{_UNRATED} AND fetched >= ? {beyond}", since)
        numbers = [[article.number] for article in gone]
        state.connection.executemany("DELETE FROM articles WHERE number = ?", numbers)
        feature_cache.forget_embeddings(state, (article.text for article in gone))
    return len(gone)


def record(state: StateFile, link: str, reward: float) -> int | None:
    """Store a reward for the article with this link, if there is one, and return its serial number.

    The reward is for the article's feed too. If the article has just expired, it is for that alone.
    """
    safe = web_link(link)
    if not safe:
        return None
    by_key = """SELECT ifnull(articles.feed, seen.feed), number FROM seen
        LEFT JOIN articles ON number = article WHERE key = ?"""
    run = state.connection.execute
    with state.transaction(write=True):
        private = run("SELECT link FROM articles WHERE link GLOB '*[@=]*'")  # printed with ***
        link = next((whole for (whole,) in private.fetchall() if masked(whole) == link), link)
        found = run("SELECT feed, number FROM articles WHERE link = ?", [link]).fetchone()
        found = found or run(by_key, [_link_key(safe)]).fetchone()
        return state.record(found[0], reward, found[1]) if found else None


def set_skipped(state: StateFile, article: Article, is_skipped: bool) -> None:
    """A skipped article is never shown again, and nothing is learnt from it."""
    update = "UPDATE articles SET skipped = ? WHERE number = ?"
    state.connection.execute(update, (is_skipped, article.number))


def delivered(state: StateFile, day: str) -> tuple[list[Article], list[Article]]:
    """Return the picks of earlier days, and those of this day."""
    return _articles(state, "delivered < ?", day), _articles(state, "delivered >= ?", day)


def deliver(state: StateFile, articles: Sequence[Article], day: str) -> None:
    """Note that these are among this day's picks."""
    with state.transaction(write=True):
        rows = [(day, article.number) for article in articles]
        state.connection.executemany("UPDATE articles SET delivered = ? WHERE number = ?", rows)


def _articles(state: StateFile, condition: str, *values: float | str) -> list[Article]:
    query = f"SELECT {', '.join(Article._fields)} FROM articles WHERE {condition}"
    return list(map(Article._make, state.connection.execute(query, values)))


def web_link(text: str) -> str | None:
    """Return the link with any spaces and invisible characters escaped, if it is http or https."""
    if len(text) > _LONGEST_LINK or not re.match(r"https?://[^/\\?#\s]", tidy(text), re.IGNORECASE):
        return None
    link = "".join(
        each if each.isprintable() and each not in ' "<>\\' else quote(each, errors="replace")
        for each in tidy(text)
    )
    try:
        return link if urlsplit(link).hostname else None
    except ValueError:
        return None


def _link_key(link: str) -> bytes:
    """The same for links that differ in their scheme, a www, a last slash or tracking."""
    _, host, path, query, fragment = urlsplit(link)
    pairs = parse_qsl(query, keep_blank_values=True, errors="surrogateescape")
    asked = sorted(pair for pair in pairs if not _TRACKING.fullmatch(pair[0]))
    if re.match(r"(xtor|ref|utm_\w+)=", fragment):
        fragment = ""
    host = host.lower().removeprefix("www.")
    path = unquote(path, errors="surrogateescape").rstrip("/")
    return _key("link", host, path, asked, fragment)


def entry_keys(
    feed: str, link: str, id: str, text: str, published: float | None, listing: object
) -> list[bytes]:
    """An entry that shares one of these with an earlier entry is the same article.

    They stand for its link, its id within its feed, and its words together with its day. Its link
    and id change once other entries share them, so one more stands for its `listing` in the feed.
    """
    words = re.findall(r"\w+", text.casefold())
    found = [_link_key(link), _key("listing", feed, listing)]
    if id:
        found.append(_key("id", feed, id))
    if len(words) >= (_LEAST_WORDS if published else _LEAST_UNDATED):
        found.append(_key("words", words, published and published // 86400))
    return found


def _key(*parts: object) -> bytes:
    return hashlib.sha256(ascii(parts).encode()).digest()[:12]
