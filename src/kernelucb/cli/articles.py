"""The commands on articles: fetch, pin, read, and suggest --articles."""

import argparse
import re
import shutil
import sys
import textwrap
import time
import uuid
import webbrowser
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, SubElement, tostring

from kernelucb._files import write_text
from kernelucb.recommender.articles import store
from kernelucb.recommender.articles.ranking import RankedArticle, UnreadArticles
from kernelucb.recommender.engine import check_count
from kernelucb.recommender.state_file import StateFile, open_state
from kernelucb.tables.text_files import read_bytes
from kernelucb.text import counted, listed, masked, printable, tell

_RATINGS = {"l": (1.0, "Liked."), "d": (-1.0, "Disliked."), "s": (None, "Skipped.")}
_PROMPT = "[o]pen  [l]ike  [d]islike  [s]kip  [u]ndo  [q]uit"
_ATOM = "http://www.w3.org/2005/Atom"
_PICKS = 15  # in a day's Atom feed
_NONE_LEFT = "There are no unread articles; get some with kernelucb fetch."


def fetch(arguments: argparse.Namespace) -> int:
    """Download the chosen feeds. It fails only if every one of them does."""
    from tqdm import tqdm

    from kernelucb.recommender.articles import fetching

    with open_state(arguments.state) as state:
        urls, paused, others = fetching.chosen_feeds(state, None if arguments.all else arguments.n)
        if others:
            tell([f"Skipped, as they are not http or https: {listed(others)}"])
        if paused:
            tell([f"Skipped, as their servers have asked for a pause: {listed(paused)}"])
        new = failed = 0
        outcomes = fetching.fetch(state, urls)
        for outcome in tqdm(outcomes, total=len(urls), unit="feed", leave=False, disable=None):
            new += outcome.new
            if outcome.problem:
                failed += 1
                tqdm.write(printable(f"Skipped {outcome.url}, as {outcome.problem}."), sys.stderr)
        expired = store.expire(state, time.time())
        if expired:
            tell([f"{counted(expired, 'unread article')} expired."])
        unread = store.embedded_unread(state)
    feeds = f"{len(urls) - failed:,} of {counted(len(urls), 'feed')}"
    print(f"Fetched {feeds}: {counted(new, 'new article')}, and {len(unread):,} unread in all.")
    return int(0 < failed == len(urls))


def pin(arguments: argparse.Namespace) -> None:
    """Pin feeds, or unpin them."""
    pinned = arguments.command == "pin"
    with open_state(arguments.state) as state:
        store.pin(state, arguments.ids, pinned)
    print(f"{'Pinned' if pinned else 'Unpinned'} {counted(len(arguments.ids), 'feed')}.")


def suggestions(state: StateFile, count: int) -> tuple[list[dict[str, Any]], list[str]]:
    """Return the best unread articles as `suggest --json` prints them, and notes for the user."""
    check_count(count)
    rows = [
        {
            "id": article.link,
            "title": article.title,
            "mean": mean,
            "width": width,
            "feed": article.feed,
            "feed_title": feed_title,
            "published": _day(article.published),
            "summary": article.summary,
        }
        for article, feed_title, mean, width in UnreadArticles(state).best(count)
    ]
    return rows, [] if rows else [_NONE_LEFT]


def print_suggestions(rows: list[dict[str, Any]]) -> None:
    """Print each article's estimates, date and title, and below them its feed and its link."""
    print(f"{'mean':>10} {'width':>10}  {'published':<10}  title, feed and id")
    for row in rows:
        figures = f"{row['mean']:>10.4g} {row['width']:>10.4g}  {row['published'] or '':<10}"
        print(f"{figures}  {printable(row['title'])[:120]}")
        for text in (row["feed_title"] or row["feed"], row["id"]):
            print(f"{'':<35}{printable(text)}")


def atom(arguments: argparse.Namespace) -> None:
    """Write the day's picks as a feed. They stay for the whole day, and never come again."""
    count = check_count(_PICKS if arguments.n is None else arguments.n)
    today = time.strftime("%Y-%m-%d")
    file = None if arguments.atom == "-" else Path(arguments.atom)
    if (
        file
        and file.is_file()
        and file.stat().st_size
        and _ATOM.encode() not in read_bytes(file, 99)
    ):
        raise ValueError(f"{file} exists, and is no earlier feed of picks; give another name")
    with open_state(arguments.state) as state:
        unread = UnreadArticles(state)
        earlier, picks = store.delivered(state, today)
        for article in earlier + picks:
            unread.done(article, None)
        picks += [each.article for each in unread.best(count - len(picks))]
        titles = {item.id: item.title or item.id for item in state.items()}
        feed = _atom_feed(arguments.state.resolve(), picks, titles)
        if file:
            write_text(file, feed)
        else:
            print(feed, flush=True)
        store.deliver(state, picks, today)
    tell([] if picks else [_NONE_LEFT])


def _atom_feed(state: Path, picks: list[store.Article], titles: dict[str, str]) -> str:
    """In ASCII, for any locale. It holds no feed's secret, since it may be put on a server."""

    def add(parent: Element, **texts: str) -> None:
        for tag, text in texts.items():
            SubElement(parent, tag).text = re.sub("[\ufffe\uffff]", " ", printable(text))

    def id_of(address: str) -> str:
        return uuid.uuid5(uuid.NAMESPACE_URL, masked(address)).urn

    def moment(seconds: float | None) -> str:
        return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))

    feed = Element("feed", xmlns=_ATOM)
    add(feed, id=id_of(state.as_uri()), title=f"Picks from {state.stem}", updated=moment(None))
    for article in picks:
        entry = SubElement(feed, "entry")
        add(entry, id=id_of(article.link), title=article.title, summary=article.summary)
        add(entry, updated=moment(article.published))
        add(SubElement(entry, "author"), name=titles[article.feed])
        link = store.web_link(article.link) or ""
        if masked(article.feed) != article.feed:
            link = masked(link)
        SubElement(entry, "link", href=re.sub(r"(?<=://)[^/?#]*@", "", link))
    return tostring(feed).decode()


def read(arguments: argparse.Namespace) -> None:
    """Show the best article, take its rating, and rank the rest again."""
    with open_state(arguments.state) as state:
        unread = UnreadArticles(state)
        rated: list[tuple[RankedArticle, int | None]] = []  # each with its reward's serial number
        shown = unread.best(1)
        while shown or rated:
            if shown:
                _show(shown[0], len(unread))
                key = _decision(shown[0].article, can_undo=bool(rated))
            else:
                print(_NONE_LEFT, "[u]ndo  [q]uit", sep="\n", flush=True)
                key = "u" if _key() == "u" else "q"
            if key == "q":
                return
            if key == "u":
                last, serial = rated.pop()
                state.connection.execute("DELETE FROM rewards WHERE serial = ?", [serial])
                store.set_skipped(state, last.article, False)
                unread = UnreadArticles(state)
                shown = [last]
                print("Undone.", end="\n\n")
                continue
            reward, answer = _RATINGS[key]
            rated.append((shown[0], _rate(state, shown[0].article, reward)))
            unread.done(shown[0].article, reward)
            print(answer, end="\n\n")
            shown = unread.best(1)
    print(_NONE_LEFT)


def _decision(article: store.Article, can_undo: bool) -> str:
    """The key that ends the look at this article."""
    while True:
        key = _key()
        if key in (*_RATINGS, "q") or (key == "u" and can_undo):
            return key
        answer = "There is nothing to undo." if key == "u" else _PROMPT
        print(_open(article.link) if key == "o" else answer, flush=True)


def _rate(state: StateFile, article: store.Article, reward: float | None) -> int | None:
    if reward is None:
        store.set_skipped(state, article, True)
        return None
    return store.record(state, article.link, reward) or state.record(article.feed, reward)


def _show(ranked: RankedArticle, unread: int) -> None:
    article = ranked.article
    width = max(20, min(shutil.get_terminal_size().columns, 100))
    about = [ranked.feed_title or article.feed, _day(article.published), f"{unread:,} unread"]
    summary = "" if article.summary == article.title else article.summary
    for text in filter(None, [article.title, " · ".join(filter(None, about)), summary]):
        print(textwrap.fill(printable(text), width))
    print(printable(article.link), _PROMPT, sep="\n", flush=True)


def _key() -> str:
    """One key, without waiting for Enter. The end of the input counts as q."""
    if sys.stdin.isatty():
        import click

        try:
            return click.getchar().lower()
        except EOFError:
            return "q"
    while (key := sys.stdin.read(1)).isspace():
        pass
    return key.lower() or "q"


def _open(link: str) -> str:
    """Open the link in a browser, and say what happened. The state may have been edited."""
    safe = store.web_link(link)
    if not safe:
        return "That link is not http or https, so it is not opened."
    return "Opened." if webbrowser.open(safe) else "No browser was found; copy the link above."


def _day(seconds: float | None) -> str | None:
    return None if seconds is None else time.strftime("%Y-%m-%d", time.gmtime(seconds))
