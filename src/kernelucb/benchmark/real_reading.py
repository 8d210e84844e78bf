"""Two measurements on the real feeds: a reader's days with `fetch` and `read`, and embeddings."""

import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from kernelucb._types import State
from kernelucb.benchmark.feed_server import FeedServer, rss, serving
from kernelucb.fitting.encoding import side_by_side
from kernelucb.recommender.additions import TableOptions, add_items, read_catalogues
from kernelucb.recommender.articles import fetching, store
from kernelucb.recommender.articles.ranking import UnreadArticles
from kernelucb.recommender.state_file import new_state
from kernelucb.study.analysis.statistics import mean_interval
from kernelucb.study.datasets.real_feeds import RealFeeds
from kernelucb.study.simulation.runs import Experiment
from kernelucb.study.simulation.tuning import Grid, tune
from kernelucb.study.streams import stream
from kernelucb.tables.texts import HUB_MODEL, SentenceModel

DAYS, READ_A_DAY, POSTS_A_DAY, FEEDS, FETCHED = 12, 15, 2, 200, 20
_START = 1_375_315_200  # the first of August 2013


def schedule(feeds: RealFeeds, rng: np.random.Generator) -> Any:
    """Random sites' posts, each with a `day`, a `time`, a `link`, and whether it is `liked`."""
    posts, each = feeds.posts(), DAYS * POSTS_A_DAY
    sizes = posts["domain"].value_counts().sort_index()
    sites = rng.permutation(sizes.index[sizes >= each])[:FEEDS]
    posts = posts[posts["domain"].isin(sites)].groupby("domain").sample(each, random_state=rng)
    day = posts.groupby("domain").cumcount() // POSTS_A_DAY
    time = _START + store.DAY * (day + rng.random(len(posts)))
    links = [f"https://posts.example/{number}" for number in range(len(posts))]
    return posts.assign(day=day, time=time, link=links, liked=feeds.likes(posts))


def publish(server: FeedServer, posts: Any, day: int) -> None:
    """Let each site's feed list its posts up to this day."""
    for site, own in posts[posts["day"] <= day].groupby("domain"):
        server.pages[site] = rss(own[["title", "link", "time"]].itertuples(False))


def newest_first(posts: Any) -> list[bool]:
    """Whether each article is liked, for a reader who fetches all feeds and reads the newest."""
    return list(posts.sort_values("time").groupby("day").tail(READ_A_DAY)["liked"])


def as_ranked(posts: Any) -> list[bool]:
    """The same for one who fetches the feeds that the policy picks, and reads in its order."""
    liked, read = dict(zip(posts["link"], posts["liked"], strict=True)), []
    with serving() as server, tempfile.TemporaryDirectory() as folder:
        publish(server, posts, 0)
        (opml := Path(folder, "feeds.opml")).write_text(server.opml(), encoding="utf-8")
        with new_state(Path(folder, "state")) as state:
            # The addresses hold the server's port, which would make the result differ by chance.
            add_items(state, read_catalogues([opml], TableOptions(ignore=["url"]))[0])
            for day in range(DAYS):
                publish(server, posts, day)
                list(fetching.fetch(state, fetching.chosen_feeds(state, FETCHED)[0]))
                ranking = UnreadArticles(state)
                for _ in range(READ_A_DAY):
                    article = ranking.best(1)[0].article
                    read.append(liked[article.link])
                    store.record(state, article.link, reward := 1.0 if read[-1] else -1.0)
                    ranking.done(article, reward)
    return read


def measure_reading(feeds: RealFeeds, seeds: int) -> list[State]:
    """The share of liked articles among the first 150, and among the next 30."""
    schedules = (schedule(feeds, stream("reading", feeds.reader, seed)) for seed in range(seeds))
    likes = np.array([(as_ranked(posts), newest_first(posts)) for posts in schedules], float)
    rows = []
    for articles, part in ("first 150", likes[..., :150]), ("next 30", likes[..., 150:]):
        ours, newest = part.mean(axis=2).T
        row: State = {"reader": feeds.reader, "articles": articles}
        for name, shares in {"ranked": ours, "newest_first": newest, "gain": ours - newest}.items():
            row |= mean_interval(shares).columns(name)
        rows.append(row)
    return rows


def measure_embeddings(feeds: RealFeeds, grid: Grid, effort: tuple[int, int], seeds: int) -> State:
    """Tuned KernelUCB's pseudo-regret without and with embeddings, on the same rounds."""
    plain, texts = feeds.only_instance(), feeds.titles(feeds.posts())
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
