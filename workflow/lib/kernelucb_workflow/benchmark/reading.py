"""Measurements on the real feeds, which a web server of this machine's own serves."""

import hashlib
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, NamedTuple
from xml.sax.saxutils import escape, quoteattr

import numpy as np

from kernelucb._arms import side_by_side
from kernelucb._types import State
from kernelucb.recommender.additions import TableOptions, add_items, read_catalogues
from kernelucb.recommender.articles import fetching, store
from kernelucb.recommender.articles.ranking import UnreadArticles
from kernelucb.recommender.state_file import new_state
from kernelucb.study.analysis.statistics import mean_interval
from kernelucb.study.datasets.feeds import POPULAR_SCORE, RealFeeds
from kernelucb.study.game import stream
from kernelucb.study.simulation.runs import Experiment
from kernelucb.study.simulation.tuning import Grid, tune
from kernelucb.tables.texts import HUB_MODEL, SentenceModel
from kernelucb.text import printable


class FeedServer(ThreadingHTTPServer):
    """`pages` maps a path to its bytes, or to a function that answers the request itself."""

    request_queue_size = 64

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.pages: dict[str, bytes | Callable[[Any], None]] = {}
        self.answers: list[tuple[str, int]] = []  # each request's path and status

    def url(self, path: str) -> str:
        return f"http://127.0.0.1:{self.server_port}/{path}"

    def opml(self) -> str:
        """A feed list of all the pages, with their paths as titles."""
        lines = (
            f"<outline text={quoteattr(p)} xmlUrl={quoteattr(self.url(p))}/>" for p in self.pages
        )
        return f"<opml><body>{''.join(lines)}</body></opml>"


class _Handler(BaseHTTPRequestHandler):
    server: FeedServer

    def do_GET(self) -> None:
        with suppress(ConnectionError):  # the client may give up
            page = self.server.pages.get(self.path[1:])
            if callable(page):
                return page(self)
            if page is None:
                return self.send_error(404)
            etag = f'"{hashlib.sha256(page).hexdigest()[:16]}"'
            body = b"" if self.headers["If-None-Match"] == etag else page
            self.send_response(304 if body != page else 200)
            self.send_header("ETag", etag)
            self.send_header("Content-Type", "application/xml")
            self.end_headers()
            self.wfile.write(body)

    def log_request(self, code: Any = 0, size: Any = 0) -> None:
        self.server.answers.append((self.path[1:], int(code)))

    def log_message(self, format: str, *args: Any) -> None:
        """Print nothing."""


@contextmanager
def serving() -> Iterator[FeedServer]:
    """Yield a running server without pages."""
    with FeedServer() as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def rss(posts: Iterable[tuple[str, str, float]]) -> bytes:
    """A feed of these titles, links and times."""
    items = (
        f"<item><title>{escape(printable(title))}</title><link>{escape(link)}</link>"
        f"<pubDate>{formatdate(time)}</pubDate></item>"
        for title, link, time in posts
    )
    return f'<rss version="2.0"><channel>{"".join(items)}</channel></rss>'.encode()


DAYS, READ_A_DAY, POSTS_A_DAY, FEEDS, FETCHED = 14, 15, 2, 200, 20
_START = 1_375_315_200  # the first of August 2013


class Reader(NamedTuple):
    """Likes the posts on some topics, or the "popular" ones. After a week, one topic may pall."""

    interests: list[str]
    tires_of: str | None = None

    def __str__(self) -> str:
        return ", ".join(self.interests) + (f"; tires of {self.tires_of}" if self.tires_of else "")

    def likes(self, post: Any, day: int) -> bool:
        has_palled = day >= 7 and post.topic == self.tires_of
        is_popular = "popular" in self.interests and post.score >= POPULAR_SCORE
        return (post.topic in self.interests or is_popular) and not has_palled


READERS = [
    *(Reader([each]) for each in ("technology", "science", "economy", "food", "popular")),
    Reader(["technology", "science", "economy"]),
    Reader(["games", "sport", "environment"]),
    Reader(["world", "science", "games"]),
    Reader(["technology", "science"], tires_of="science"),
]


def schedule(posts: Any, rng: np.random.Generator) -> Any:
    """Some of the real posts, from random sites, each with a `day`, a `time` and a `link`."""
    each = DAYS * POSTS_A_DAY
    sizes = posts["domain"].value_counts().sort_index()
    sites = rng.permutation(sizes.index[sizes >= each])[:FEEDS]
    posts = posts[posts["domain"].isin(sites)].groupby("domain").sample(each, random_state=rng)
    day = posts.groupby("domain").cumcount() // POSTS_A_DAY
    time = _START + store.DAY * (day + rng.random(len(posts)))
    links = [f"https://posts.example/{number}" for number in range(len(posts))]
    return posts.assign(day=day, time=time, link=links).set_axis(links)


def publish(server: FeedServer, posts: Any, day: int) -> None:
    """Let each site's feed list its posts up to this day."""
    for site, own in posts[posts["day"] <= day].groupby("domain"):
        server.pages[site] = rss(own[["title", "link", "time"]].itertuples(False))


def newest_first(posts: Any) -> Any:
    """The posts that a reader reads who fetches all feeds, and reads the newest."""
    return posts.sort_values("time").groupby("day").tail(READ_A_DAY)


def as_ranked(posts: Any, reader: Reader) -> tuple[Any, float]:
    """The posts that are read with `fetch` and `read`, and the share of feeds ever fetched."""
    read = []
    with serving() as server, tempfile.TemporaryDirectory() as folder:
        publish(server, posts, 0)
        opml = Path(folder, "feeds.opml")
        opml.write_text(server.opml(), encoding="utf-8")
        with new_state(Path(folder, "state")) as state:
            # The addresses hold the server's port, which would make the result differ by chance.
            add_items(state, read_catalogues(state, [opml], TableOptions(ignore=["url"]))[0])
            for day in range(DAYS):
                publish(server, posts, day)
                list(fetching.fetch(state, fetching.chosen_feeds(state, FETCHED)[0]))
                ranking = UnreadArticles(state)
                for _ in range(READ_A_DAY):
                    article = ranking.best(1)[0].article
                    read.append(article.link)
                    reward = 1.0 if reader.likes(posts.loc[article.link], day) else -1.0
                    store.record(state, article.link, reward)
                    ranking.done(article, reward)
            return posts.loc[read], len(store.fetched_feeds(state)) / len(server.pages)


def weekly_shares(read: Any, reader: Reader) -> dict[tuple[int, str], Any]:
    """For each week, the share of its articles that were liked, and that on each of many topics."""
    shares = {}
    for week in (1, 2):
        own = read[7 * READ_A_DAY * (week - 1) : 7 * READ_A_DAY * week]
        shares[week, "liked"] = np.mean([reader.likes(p, 7 * week - 1) for p in own.itertuples()])
        if len(reader.interests) > 1:
            shares |= {(week, topic): np.mean(own["topic"] == topic) for topic in reader.interests}
    return shares


def measure_reading(posts: Any, reader: Reader, seeds: Iterable[int]) -> list[State]:
    """A row for each of the `weekly_shares`, with the `least` share of any run."""
    ours = []
    newest = []
    fetched = []
    for seed in seeds:
        scheduled = schedule(posts, stream("reading", str(reader), seed))
        read, share = as_ranked(scheduled, reader)
        ours.append(weekly_shares(read, reader))
        newest.append(weekly_shares(newest_first(scheduled), reader))
        fetched.append(share)
    rows = []
    for key in ours[0]:
        ranked, baseline = np.array([[run[key] for run in runs] for runs in (ours, newest)])
        row: State = {"reader": str(reader), "week": key[0], "articles": key[1]}
        parts = {"ranked": ranked, "newest_first": baseline, "gain": ranked - baseline}
        for name, shares in parts.items():
            row |= mean_interval(shares).columns(name)
        rows.append(row | {"least": ranked.min(), "feeds_fetched": np.mean(fetched)})
    return rows


def measure_embeddings(feeds: RealFeeds, grid: Grid, effort: tuple[int, int], seeds: int) -> State:
    """Tuned KernelUCB's pseudo-regret without and with embeddings, on the same rounds."""
    plain = feeds.only_instance()
    texts = feeds.titles(feeds.posts())
    embedded = SentenceModel(HUB_MODEL)([f"{site} {words}" for site, words in texts.items()])
    contexts = side_by_side([plain.data["contexts"], embedded]) / 2**0.5
    both = replace(plain, data=plain.data | {"contexts": contexts})
    regrets = []
    for dataset in plain, both:
        given = feeds.environment(dataset), feeds.name, "kernel_ucb", 1000
        experiment = Experiment(*given, learns_constant=True)
        best = tune(experiment, grid, *effort)
        experiment = experiment.with_parameters({name: best[name] for name in grid})
        regrets.append([experiment.run(seed).pseudo_regret.sum() for seed in range(seeds)])
    without, added = np.array(regrets)
    row: State = {"reader": feeds.reader}
    for name, values in {"tf_idf": without, "embeddings": added, "saved": without - added}.items():
        row |= mean_interval(values).columns(name)
    return row
