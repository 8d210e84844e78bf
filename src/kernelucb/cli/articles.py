"""The commands on articles: fetch, pin, read, and suggest --articles."""

import argparse
import shutil
import sys
import textwrap
import time
import webbrowser

from kernelucb.cli.output import print_suggestions
from kernelucb.recommender.articles import store
from kernelucb.recommender.articles.ranking import RankedArticle, Unread
from kernelucb.recommender.articles.store import web_link
from kernelucb.recommender.engine import check_count
from kernelucb.recommender.state_file import open_state, read_state
from kernelucb.text import counted, listed, printable, tell

_REWARDS = {"l": 1.0, "d": -1.0, "s": None}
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
        new, failed = 0, 0
        for url, count, problem in tqdm(
            fetching.fetch(state, urls), total=len(urls), unit="feed", leave=False, disable=None
        ):
            new, failed = new + count, failed + bool(problem)
            if problem:
                tqdm.write(printable(f"Skipped {url}, as {problem}."), sys.stderr)
        if expired := store.expire(state, time.time()):
            tell([f"{counted(expired, 'unread article')} expired."])
        unread = store.embedded_unread(state)
    feeds = f"{len(urls) - failed:,} of {counted(len(urls), 'feed')}"
    print(f"Fetched {feeds}: {counted(new, 'new article')}, and {len(unread):,} unread in all.")
    return int(0 < failed == len(urls))


def pin(arguments: argparse.Namespace) -> None:
    """Pin feeds, or unpin them."""
    with open_state(arguments.state) as state:
        store.pin(state, arguments.ids, arguments.pinned)
    print(f"{'Pinned' if arguments.pinned else 'Unpinned'} {counted(len(arguments.ids), 'feed')}.")


def suggest(arguments: argparse.Namespace) -> None:
    """Print the best unread articles."""
    count = check_count(arguments.n)
    with read_state(arguments.state) as state:
        best = Unread(state).best(count)
    rows = [
        {"id": article.link, "title": article.title, "mean": mean, "width": width}
        | {"feed": article.feed, "published": _day(article.published), "summary": article.summary}
        for article, _, mean, width in best
    ]
    if rows or arguments.json:
        print_suggestions(rows, arguments.json, None)
    if not rows:
        tell([_NONE_LEFT])


def read(arguments: argparse.Namespace) -> None:
    """Show the best article, take its rating, and rank the rest again."""
    with open_state(arguments.state) as state:
        ranking = Unread(state)
        while best := ranking.best(1):
            article = best[0].article
            _show(best[0], len(ranking))
            while (key := _key()) not in (*_REWARDS, "q"):
                print(_opened(article.link) if key == "o" else _PROMPT, flush=True)
            if key == "q":
                return
            if (reward := _REWARDS[key]) is None:
                store.skip(state, article)
            elif not store.record(state, article.link, reward):
                state.record(article.feed, reward)
            ranking.done(article, reward)
            print({"l": "Liked.", "d": "Disliked.", "s": "Skipped."}[key], end="\n\n")
    print(_NONE_LEFT)


def _show(ranked: RankedArticle, unread: int) -> None:
    article, width = ranked.article, max(20, min(shutil.get_terminal_size().columns, 100))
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


def _opened(link: str) -> str:
    """The link is checked again, since the state may have been edited."""
    if not (safe := web_link(link)):
        return "That link is not http or https, so it is not opened."
    return "Opened." if webbrowser.open(safe) else "No browser was found; copy the link above."


def _day(seconds: float | None) -> str | None:
    return None if seconds is None else time.strftime("%Y-%m-%d", time.gmtime(seconds))
