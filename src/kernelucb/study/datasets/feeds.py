"""News feeds as arms: generated ones, and the real ones of data/newsfeeds.md."""

import csv
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, NamedTuple, Self

import numpy as np
from pydantic import Field, model_validator
from scipy import sparse

from kernelucb._types import Floats, Matrix, State
from kernelucb.study.datasets.kind import DatasetKind, Size, median_rbf
from kernelucb.study.environments import ReadOnceEnvironment, observed_pool
from kernelucb.study.game import Dataset, Environment
from kernelucb.study.settings import NUMBER, AtLeastTwo, Location, Text, require_known
from kernelucb.tables.texts import HUB_MODEL, SentenceModel


def feed_features(addresses: Sequence[str], texts: Sequence[str]) -> Matrix:
    """TF-IDF of the words, beside TF-IDF of the address's 3- to 5-grams."""
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.preprocessing import normalize

    words = TfidfVectorizer(stop_words="english", sublinear_tf=True).fit_transform(texts)
    grams = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 5)).fit_transform(addresses)
    return sparse.csr_array(normalize(sparse.hstack([words, grams], format="csr"))).sorted_indices()


_TOPICS, _WORDS, _LIKED, _FEATURES = 12, 40, 3, 24


class Feeds(NamedTuple):
    urls: list[str]
    titles: list[str]
    anchors: list[str]
    interest: Floats  # the chance that one of the feed's articles is liked


class GeneratedFeeds(DatasetKind):
    """data/newsfeed_like.md describes it."""

    feeds: Annotated[int, Field(ge=30), NUMBER]

    def size(self) -> Size:
        return Size(self.feeds, self.feeds, _FEATURES, has_actions=True)

    def make(self, rng: np.random.Generator) -> Dataset:
        from sklearn.decomposition import TruncatedSVD
        from sklearn.preprocessing import normalize

        made = generate(rng, self.feeds)
        texts = list(map("{} {}".format, made.titles, made.anchors))
        analysis = TruncatedSVD(_FEATURES, random_state=int(rng.integers(2**31)))
        contexts = normalize(analysis.fit_transform(feed_features(made.urls, texts)))
        data = {
            "contexts": contexts,
            "means": made.interest,
            "urls": made.urls,
            "titles": made.titles,
            "anchors": made.anchors,
        }
        about = f"{self.feeds:,} generated feeds, all on offer; non-linear by construction"
        return Dataset(median_rbf(contexts, rng), self.feeds, data, about)


def generate(rng: np.random.Generator, count: int) -> Feeds:
    """Each feed mixes a few topics. The reader likes three blends of two, but neither alone."""
    syllables = [c + v for c in "bdfgklmnprstvz" for v in "aeiou"]
    vocabulary = np.array(
        [["".join(rng.choice(syllables, 3)) for _ in range(_WORDS)] for _ in range(_TOPICS)]
    )
    frequency = 1 / np.arange(1, _WORDS + 1)  # Zipf's law
    mixtures = rng.dirichlet(np.full(_TOPICS, 0.12), count)
    topics = (rng.random((count, 32, 1)) > mixtures.cumsum(axis=1)[:, None, :-1]).sum(axis=2)
    words = vocabulary[topics, rng.choice(_WORDS, topics.shape, p=frequency / frequency.sum())]
    pairs = rng.permutation(_TOPICS)[: 2 * _LIKED].reshape(_LIKED, 2)
    blend = (4 * mixtures[:, pairs].prod(axis=2)).max(axis=1)  # 1 only at half and half
    return Feeds(
        urls=[f"https://{w[0]}.example/{w[1]}/{i}.xml" for i, w in enumerate(words)],
        titles=[" ".join(w[2:8]).capitalize() for w in words],
        anchors=[" ".join(w[8:]) for w in words],
        interest=0.05 + 0.9 * blend,
    )


_RETRIES = 4  # of each file, after pauses of 1, 2, 3 and 4 seconds
_NUMBERS, _FLAGS = ["created_utc", "score"], ["over_18", "is_self"]
_COLUMNS = ["domain", "title", "url", *_NUMBERS, *_FLAGS]


class ListedFile(NamedTuple):
    file: str
    topic: str
    sha256: str


def read_manifest(path: str | Path) -> list[ListedFile]:
    """The listed files. A name must be plain, since it becomes part of a path and an address."""
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    for number, row in enumerate(rows, start=2):
        if not row.get("topic") or not re.fullmatch(r"\w[\w.-]*", row.get("file") or ""):
            raise ValueError(f"{path}, row {number}: expected a plain file name and a topic")
    return [ListedFile(row["file"], row["topic"], row.get("sha256") or "") for row in rows]


def download(entries: list[ListedFile], base_url: str, folder: Path) -> None:
    """Fetch the files that are missing or wrong. One that fails its checksum is not kept."""
    for entry in entries:
        url = f"{base_url.rstrip('/')}/{entry.file}"
        fetch_checked(url, entry.sha256, folder / entry.file, "newsfeeds_dir")


def fetch_checked(url: str, sha256: str, file: Path, option: str) -> None:
    """Download a file, unless it is there. `option` is the config's key for a folder with it."""
    import pooch

    known = {file.name: f"sha256:{sha256}"}
    files = pooch.Pooch(file.parent, "", known, {file.name: url}, retry_if_failed=_RETRIES)
    try:
        files.fetch(file.name)
    except OSError as error:  # every error of `requests` is one
        raise OSError(
            f"could not download {url} ({type(error).__name__}); check the network, or get "
            f"the files another way and pass --config {option}=FOLDER"
        ) from error
    except ValueError as error:
        raise ValueError(f"{url} does not match its pinned checksum; try again") from error


def read_posts(folder: Path, entries: list[ListedFile]) -> Any:
    """One table of all posts, with the topic of the file that each came from."""
    import pandas as pd

    tables = []
    for entry in entries:
        path = folder / entry.file
        try:
            table = pd.read_csv(path, dtype=str, keep_default_na=False, usecols=_COLUMNS)
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from None
        for column in _NUMBERS + _FLAGS:
            if column in _NUMBERS:
                values = pd.to_numeric(table[column], errors="coerce")
            else:
                values = table[column].str.lower().map({"true": True, "false": False})
            unread = table[column][values.isna()]
            if len(unread):
                row = unread.index[0]
                cell = unread.iloc[0]
                raise ValueError(f"{path}, row {row + 2}: cannot read {column} {cell!r}")
            table[column] = values.astype(float if column in _NUMBERS else bool)
        tables.append(table.assign(topic=entry.topic))
    return pd.concat(tables, ignore_index=True)


_MEDIA_HOSTS = """akamaihd.net facebook.com fbcdn.net flickr.com imgur.com instagram.com
    livememe.com minus.com photobucket.com qkme.me quickmeme.com reddit.com staticflickr.com
    tumblr.com twimg.com twitter.com vimeo.com youtu.be youtube.com"""
_LEAST_POSTS, _CONTEXT_POSTS, POPULAR_SCORE = 5, 2, 100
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
    def environment(cls, dataset: Dataset) -> Environment:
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
        popular = posts["score"] >= POPULAR_SCORE
        return popular if self.reader == "popular" else posts["topic"] == self.reader

    def make(self, rng: np.random.Generator) -> Dataset:
        posts = self.posts()
        articles = posts[posts.groupby("domain").cumcount() >= _CONTEXT_POSTS]
        titles = self.titles(posts)
        liked = self.likes(articles)
        contexts, kernel = self._contexts(titles, rng)
        feeds = titles.index.get_indexer(articles["domain"])
        offered = len(titles) if self.read_once else min(self.offered, len(titles))
        data = observed_pool(contexts, feeds, liked.to_numpy(float))
        about = f"{len(titles):,} real feeds with {len(articles):,} articles, "
        about += "all on offer" if offered == len(titles) else f"{offered} on offer a round"
        if self.read_once:
            data["read_once"] = True
            about = f"{about}, each article once"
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
