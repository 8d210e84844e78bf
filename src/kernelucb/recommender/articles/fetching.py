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
from kernelucb.recommender.articles.store import web_link
from kernelucb.recommender.engine import Engine, check_count
from kernelucb.recommender.state_file import StateFile

_AT_ONCE = 6
# Liked feeds take up to this share of the places, in turn, so that others are still tried.
_LIKED_SHARE, _LIKED_REST = 0.75, 0.5
# A feed that brings nothing new rests for so many days, and twice as long each further time.
_FIRST_REST, _LONGEST_REST = 1.5, 30


class Outcome(NamedTuple):
    """What one feed brought: so many new articles, or a problem."""

    url: str
    new: int
    problem: str | None


class Selection(NamedTuple):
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


def chosen_feeds(state: StateFile, count: int | None) -> Selection:
    """Choose so many feeds, or all of them. The pinned ones are always among them."""
    with state.transaction():
        entries, rewards, pinned = state.items(), state.rewards(), store.pinned_feeds(state)
        query = f"SELECT {', '.join(_Feed._fields)} FROM feeds ORDER BY fruitless, rests_until"
        known = {row[0]: _Feed(*row) for row in state.connection.execute(query)}
    places = {e.id: at for at, e in enumerate(entries) if e.active and web_link(e.id)}
    others = [entry.id for entry in entries if entry.active and entry.id not in places]
    if not places:
        advice = "add an OPML file, or a table whose ids are feeds' addresses"
        raise ValueError(f"{state.path.name} has no feed with an http or https address; {advice}")
    now, every = time.time(), known | {url: _Feed(url) for url in places if url not in known}
    paused = [url for url in places if every[url].retry_at > now]
    feeds = {url: feed for url, feed in every.items() if url in places and feed.retry_at <= now}
    if count is None or check_count(count) >= len(feeds):
        return Selection([url for url in places if url in feeds], paused, others)
    chosen = [url for url in pinned if url in feeds]
    count, free = max(count, len(chosen)), feeds.keys() - chosen
    liked = [feeds[entries[at].id] for at in _liked(rewards) if entries[at].id in free]
    due = sorted((feed for feed in liked if _is_due(feed, now)), key=lambda feed: feed.fetched)
    chosen += [feed.url for feed in due[: math.ceil(_LIKED_SHARE * (count - len(chosen)))]]
    if awake := sorted(places[url] for url, feed in feeds.items() if feed.rests_until <= now):
        engine = Engine(state)
        chosen += [
            entries[at].id for at, *_ in engine.top(engine.frame([{}]), count, np.array(awake))
        ]
    # If those are too few, the feeds that have brought nothing the fewest times come next.
    return Selection(list(dict.fromkeys([*chosen, *feeds]))[:count], paused, others)


def _is_due(liked: _Feed, now: float) -> bool:
    """A liked feed that only had nothing new takes a short rest, so no daily fetch misses it."""
    has_rested = not liked.problem and liked.fetched + _LIKED_REST * store.DAY <= now
    return liked.rests_until <= now or has_rested


def _liked(rewards: list[tuple[int, float]]) -> list[int]:
    """The items whose mean reward is in the upper half of the rewards' range, best first.

    While all rewards are equal, they are compared with zero.
    """
    if not rewards:
        return []
    items, values = map(np.array, zip(*rewards, strict=True))
    tried, places = np.unique(items, return_inverse=True)
    means = np.bincount(places, values) / np.bincount(places)
    middle = (values.min() + values.max()) / 2 if np.ptp(values) else 0.0
    return [int(tried[at]) for at in np.argsort(-means, kind="stable") if means[at] > middle]


def fetch(state: StateFile, urls: list[str]) -> Iterator[Outcome]:
    """Download these feeds, a few at a time. Each is stored as it comes, in one transaction.

    They are parsed in the caller's thread, where the limit on its time can interrupt the parser.
    """
    query = "SELECT url, etag, modified FROM feeds"
    known = {url: Validators(*given) for url, *given in state.connection.execute(query)}
    with ThreadPool(_AT_ONCE) as pool:  # unlike an executor, it does not hold up a Ctrl-C
        jobs = [(url, known.get(url, Validators())) for url in urls]
        for url, answer in pool.imap_unordered(_answer, jobs):
            validators, entries, error = known.get(url, Validators()), None, None
            try:  # a feed that has failed or has not changed keeps its validators
                if isinstance(answer, FeedError):
                    raise answer
                if answer:
                    entries, validators = parse(url, answer), answer.validators
            except FeedError as failure:
                error = failure
            with state.transaction(write=True):
                new = 0 if entries is None else store.add(state, url, entries, time.time())
                outcome = Outcome(url, new, str(error) if error else None)
                _note(state, outcome, validators, error.retry_at if error else 0.0)
            yield outcome


def _answer(job: tuple[str, Validators]) -> tuple[str, Document | FeedError | None]:
    try:
        return job[0], download(*job)
    except FeedError as error:
        return job[0], error


def _note(state: StateFile, outcome: Outcome, validators: Validators, retry_at: float) -> None:
    """A fetch during a feed's rest does not lengthen it, so fetching often costs a feed nothing.

    A server that says when to come back is taken at its word, and the feed does not rest.
    """
    run, now = state.connection.execute, time.time()
    run(store.NEW_FEED, [outcome.url])
    query = "SELECT fruitless, rests_until FROM feeds WHERE url = ?"
    fruitless, until = run(query, [outcome.url]).fetchone()
    if outcome.new:
        fruitless, until = 0, now
    elif retry_at:
        until = now
    elif until <= now:
        days = min(_FIRST_REST * 2 ** min(fruitless, 10), _LONGEST_REST)
        fruitless, until = fruitless + 1, now + days * store.DAY
    columns = "etag, modified, problem, fruitless, rests_until, fetched, retry_at"
    row = *validators, outcome.problem, fruitless, until, now, retry_at, outcome.url
    run(f"UPDATE feeds SET ({columns}) = (?, ?, ?, ?, ?, ?, ?) WHERE url = ?", row)
