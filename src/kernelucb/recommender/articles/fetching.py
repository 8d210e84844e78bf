"""Pick the feeds that are worth a download, and store their new articles."""

import math
import time
from collections.abc import Iterator
from multiprocessing.pool import ThreadPool
from typing import NamedTuple

import numpy as np

from kernelucb.recommender.articles import store
from kernelucb.recommender.articles.download import Document, FeedError, Validators, download
from kernelucb.recommender.articles.parsing import parse
from kernelucb.recommender.articles.ranking import HALF_LIFE, reward_range
from kernelucb.recommender.articles.store import web_link
from kernelucb.recommender.engine import Engine, check_count
from kernelucb.recommender.state_file import StateFile

_AT_ONCE = 6
_LIKED_SHARE = 0.5  # of the places, which liked feeds take in turn, so that others are still tried
_LIKED_REST = 0.5  # days
_FIRST_REST = 1.5  # days for a feed that brings nothing new, and twice as many each further time
_LONGEST_REST = 30


class FetchOutcome(NamedTuple):
    """What one feed brought: so many new articles, or a problem."""

    url: str
    new: int
    problem: str | None


class ChosenFeeds(NamedTuple):
    """The feeds to fetch, those whose servers have asked for a pause, and ids that are no feeds."""

    urls: list[str]
    paused: list[str]
    others: list[str]


class _Feed(NamedTuple):
    """A row of the table `feeds`."""

    url: str
    problem: str | None = None
    rests_until: float = 0.0
    fetched: float = 0.0
    retry_at: float = 0.0


def chosen_feeds(state: StateFile, count: int | None) -> ChosenFeeds:
    """Choose so many feeds, or all of them. The pinned ones are always among them."""
    with state.transaction():
        entries = state.items()
        rewards = state.rewards()
        pinned = store.pinned_feeds(state)
        query = f"SELECT {', '.join(_Feed._fields)} FROM feeds ORDER BY fruitless, rests_until, url"
        known = {row[0]: _Feed(*row) for row in state.connection.execute(query)}
    places = {e.id: at for at, e in enumerate(entries) if e.active and web_link(e.id)}
    others = [entry.id for entry in entries if entry.active and entry.id not in places]
    if not places:
        advice = "add an OPML file, or a table whose ids are feeds' addresses"
        raise ValueError(f"{state.path.name} has no feed with an http or https address; {advice}")
    now = time.time()
    every = known | {url: _Feed(url) for url in places if url not in known}
    paused = [url for url in places if every[url].retry_at > now]
    feeds = {url: feed for url, feed in every.items() if url in places and feed.retry_at <= now}
    if count is None or check_count(count) >= len(feeds):
        return ChosenFeeds([url for url in places if url in feeds], paused, others)
    chosen = [url for url in pinned if url in feeds]
    count = max(count, len(chosen))
    free = feeds.keys() - chosen
    liked = [feeds[entries[at].id] for at in _liked(rewards) if entries[at].id in free]
    due = sorted((feed for feed in liked if _is_due(feed, now)), key=lambda feed: feed.fetched)
    chosen += [feed.url for feed in due[: math.ceil(_LIKED_SHARE * (count - len(chosen)))]]
    awake = sorted(places[url] for url, feed in feeds.items() if feed.rests_until <= now)
    # The other places are for finding new feeds, so the liked ones get them only if none is left.
    awake = sorted(set(awake).difference(places[feed.url] for feed in liked)) or awake
    # Those that have waited longest go first, or the model would pick the same ones every day.
    waiting = sorted(feeds[entries[at].id].fetched for at in awake)[:count]
    awake = [at for at in awake if feeds[entries[at].id].fetched <= waiting[-1]]
    if awake:
        engine = Engine(state)
        best = engine.top(engine.model.frame([{}]), count, np.array(awake))
        chosen += [entries[each.action].id for each in best]
    # If those are too few, the feeds that have brought nothing the fewest times come next.
    return ChosenFeeds(
        list(dict.fromkeys([*chosen, *(feed.url for feed in due), *feeds]))[:count], paused, others
    )


def _is_due(liked: _Feed, now: float) -> bool:
    """A liked feed that only had nothing new takes a short rest, so no daily fetch misses it."""
    has_rested = not liked.problem and liked.fetched + _LIKED_REST * store.DAY <= now
    return liked.rests_until <= now or has_rested


def _liked(rewards: list[tuple[int, float]]) -> list[int]:
    """The items whose mean reward is in the upper half of the rewards' range, best first.

    Recent rewards count for more.
    """
    if not rewards:
        return []
    items, values = map(np.array, zip(*rewards, strict=True))
    tried, places = np.unique(items, return_inverse=True)
    weights = 0.5 ** (np.arange(len(values))[::-1] / HALF_LIFE).clip(max=30)
    means = np.bincount(places, weights * values) / np.bincount(places, weights)
    middle = np.mean(reward_range(values))
    return [int(tried[at]) for at in np.argsort(-means, kind="stable") if means[at] > middle]


def fetch(state: StateFile, urls: list[str]) -> Iterator[FetchOutcome]:
    """Download these feeds, a few at a time. Each is stored as it comes, in one transaction.

    They are parsed in the caller's thread, where the limit on its time can interrupt the parser.
    All count as fetched at one time, so that a quicker server changes nothing that is picked later.
    """
    now = time.time()
    query = "SELECT url, etag, modified FROM feeds"
    known = {url: Validators(*given) for url, *given in state.connection.execute(query)}

    def ask(url: str) -> tuple[str, Document | FeedError | None]:
        try:
            return url, download(url, known.get(url, Validators()))
        except FeedError as error:
            return url, error

    with ThreadPool(_AT_ONCE) as pool:  # unlike an executor, it does not hold up a Ctrl-C
        for url, answer in pool.imap_unordered(ask, urls):
            error = answer if isinstance(answer, FeedError) else None
            validators = known.get(url, Validators())  # kept if it has failed or has not changed
            entries = None
            if isinstance(answer, Document):
                try:
                    entries = parse(url, answer)
                    validators = answer.validators
                except FeedError as failure:
                    error = failure
            with state.transaction(write=True):
                new = 0 if entries is None else store.add(state, url, entries, now)
                outcome = FetchOutcome(url, new, str(error) if error else None)
                _store_outcome(state, outcome, validators, error.retry_at if error else 0.0, now)
            yield outcome


def _store_outcome(
    state: StateFile, outcome: FetchOutcome, validators: Validators, retry_at: float, now: float
) -> None:
    """A fetch during a feed's rest does not lengthen it, so fetching often costs a feed nothing.

    A server that says when to come back is taken at its word, and the feed does not rest.
    """
    run = state.connection.execute
    run(store.NEW_FEED, [outcome.url])
    query = "SELECT fruitless, rests_until FROM feeds WHERE url = ?"
    fruitless, until = run(query, [outcome.url]).fetchone()
    if outcome.new:
        fruitless = 0
        until = now
    elif retry_at:
        until = now
    elif until <= now:
        days = min(_FIRST_REST * 2 ** min(fruitless, 10), _LONGEST_REST)
        fruitless += 1
        until = now + days * store.DAY
    columns = "etag, modified, problem, fruitless, rests_until, fetched, retry_at"
    row = *validators, outcome.problem, fruitless, until, now, retry_at, outcome.url
    run(f"UPDATE feeds SET ({columns}) = (?, ?, ?, ?, ?, ?, ?) WHERE url = ?", row)
