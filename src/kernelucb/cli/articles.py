"""The commands on articles: fetch, pin, read, and suggest --articles."""

import argparse
import shutil
import sys
import textwrap
import time
import webbrowser
from typing import Any

from kernelucb.recommender.articles import store
from kernelucb.recommender.articles.ranking import RankedArticle, UnreadArticles
from kernelucb.recommender.engine import check_count
from kernelucb.recommender.state_file import StateFile, open_state
from kernelucb.text import counted, listed, printable, tell

_RATINGS = {"l": (1.0, "Liked."), "d": (-1.0, "Disliked."), "s": (None, "Skipped.")}
_PROMPT = "[o]pen  [l]ike  [d]islike  [s]kip  [q]uit"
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
            "published": _day(article.published),
            "summary": article.summary,
        }
        for article, _, mean, width in UnreadArticles(state).best(count)
    ]
    return rows, [] if rows else [_NONE_LEFT]


def read(arguments: argparse.Namespace) -> None:
    """Show the best article, take its rating, and rank the rest again."""
    with open_state(arguments.state) as state:
        unread = UnreadArticles(state)
        while unread:
            (best,) = unread.best(1)
            article = best.article
            _show(best, len(unread))
            while (key := _key()) not in _RATINGS:
                if key == "q":
                    return
                print(_open(article.link) if key == "o" else _PROMPT, flush=True)
            reward, answer = _RATINGS[key]
            if reward is None:
                store.skip(state, article)
            elif not store.record(state, article.link, reward):
                state.record(article.feed, reward)
            unread.done(article, reward)
            print(answer, end="\n\n")
    print(_NONE_LEFT)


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
