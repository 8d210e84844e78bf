"""Real feeds: the domains behind Reddit's top posts of August 2013. See data/newsfeeds.md."""

import re
from pathlib import Path
from typing import Any, Self

import numpy as np
from pydantic import model_validator

from kernelucb._types import Matrix, State
from kernelucb.study.datasets._feed_text import feed_features
from kernelucb.study.datasets._kind import DatasetKind, Size
from kernelucb.study.datasets._real_feeds_files import read_manifest, read_posts
from kernelucb.study.datasets._scales import median_rbf
from kernelucb.study.environments.base import BaseEnvironment, Dataset
from kernelucb.study.environments.pool import observed_pool
from kernelucb.study.environments.read_once import ReadOnceEnvironment
from kernelucb.study.settings import AtLeastTwo, Location, Text, require_known
from kernelucb.tables.texts import HUB_MODEL, SentenceModel

_MEDIA_HOSTS = """akamaihd.net facebook.com fbcdn.net flickr.com imgur.com instagram.com
    livememe.com minus.com photobucket.com qkme.me quickmeme.com reddit.com staticflickr.com
    tumblr.com twimg.com twitter.com vimeo.com youtu.be youtube.com"""
_LEAST_POSTS, _CONTEXT_POSTS, _POPULAR_SCORE = 5, 2, 100
_EMBEDDING = 384  # dimensions
FEEDS = 1284  # in the pinned files


class RealFeeds(DatasetKind):
    """`reader` is the topic that the simulated reader likes, or "popular" for high scores.

    A round offers so many random feeds as `offered` says, or all of them if there are no more.
    With `read_once`, all are on offer while they have unread articles. With `embeddings`, a feed's
    context is the sentence embedding of its text, in place of the TF-IDF.
    """

    folder: Location
    manifest: Location
    reader: Text
    offered: AtLeastTwo = 20
    read_once: bool = False
    embeddings: bool = False

    @model_validator(mode="after")
    def _reader_is_known(self) -> Self:
        topics = {entry.topic for entry in read_manifest(self.manifest)}
        require_known([self.reader], sorted({"popular", *topics}), "reader {} is unknown")
        return self

    @model_validator(mode="after")
    def _all_are_on_offer_to_be_read_once(self) -> Self:
        if self.read_once and "offered" in self.model_fields_set:
            raise ValueError("with read_once all feeds are on offer; remove offered")
        return self

    @classmethod
    def environment(cls, dataset: Dataset) -> BaseEnvironment:
        return (ReadOnceEnvironment if dataset.data.get("read_once") else cls.played_as)(dataset)

    def size(self) -> Size:
        offered = FEEDS if self.read_once else min(self.offered, FEEDS)
        return Size(offered, FEEDS, _EMBEDDING if self.embeddings else 1)

    def inputs(self) -> list[Path]:
        files = (Path(self.folder, entry.file) for entry in read_manifest(self.manifest))
        return [Path(self.manifest), *files]

    def posts(self) -> Any:
        """The posts of the sites that count as feeds, oldest first, as a DataFrame."""
        posts = read_posts(Path(self.folder), read_manifest(self.manifest))
        hosts = "|".join(map(re.escape, _MEDIA_HOSTS.split()))
        media = posts["domain"].str.contains(rf"(?:^|\.)(?:{hosts})$")
        posts = posts[~(posts["is_self"] | posts["over_18"] | (posts["domain"] == "") | media)]
        posts = posts.sort_values(["created_utc", "url"], kind="stable").drop_duplicates("url")
        posts = posts[posts.groupby("domain")["url"].transform("size") >= _LEAST_POSTS]
        if posts.empty:
            raise ValueError(f"{self.folder} has no feeds: no domain has {_LEAST_POSTS} posts")
        return posts

    @staticmethod
    def titles(posts: Any) -> Any:
        """For each site, the first titles, which describe it."""
        return posts.groupby("domain").head(_CONTEXT_POSTS).groupby("domain")["title"].agg(" ".join)

    def likes(self, posts: Any) -> Any:
        """Whether the reader likes each post."""
        popular = posts["score"] >= _POPULAR_SCORE
        return popular if self.reader == "popular" else posts["topic"] == self.reader

    def make(self, rng: np.random.Generator) -> Dataset:
        posts = self.posts()
        articles = posts[posts.groupby("domain").cumcount() >= _CONTEXT_POSTS]
        titles, liked = self.titles(posts), self.likes(articles)
        contexts, kernel = self._contexts(titles, rng)
        feeds = titles.index.get_indexer(articles["domain"])
        offered = len(titles) if self.read_once else min(self.offered, len(titles))
        data = observed_pool(contexts, feeds, liked.to_numpy(float))
        about = f"{len(titles):,} real feeds with {len(articles):,} articles, "
        about += "all on offer" if offered == len(titles) else f"{offered} on offer a round"
        if self.read_once:
            data["read_once"], about = True, f"{about}, each article once"
        about += f"; the {self.reader} reader{'; sentence embeddings' if self.embeddings else ''}"
        return Dataset(kernel, offered, data, about)

    def _contexts(self, titles: Any, rng: np.random.Generator) -> tuple[Matrix, State]:
        """Each feed's context, and the kernel that tuning starts from."""
        if not self.embeddings:
            words = feed_features(list(titles.index), list(titles))
            return words, {"kind": "rbf", "length_scale": 1.0}
        model = SentenceModel(HUB_MODEL, threads=1)  # a job has one core
        vectors = model([f"{site} {text}" for site, text in titles.items()])
        return vectors.astype(float), median_rbf(vectors, rng)
