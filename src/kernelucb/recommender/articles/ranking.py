"""Rank the unread articles with the learner that ranks the feeds, on longer rows of features.

An article's row has three parts: its feed's features, which feed it is, and its own words. A reward
for a whole feed has the first two, and none of the third.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from kernelucb.fitting.learner import self_tuning
from kernelucb.fitting.observations import Frame, Rows
from kernelucb.recommender import feature_cache
from kernelucb.recommender.articles import store
from kernelucb.recommender.articles.store import Article
from kernelucb.recommender.state_file import StateFile
from kernelucb.tables.columns import word_counts

_FEATURES, _FEED, _WORDS = 0.3, 0.2, 0.5  # the parts' weights before any is fitted


class RankedArticle(NamedTuple):
    """An unread article, with its feed's title and its estimates in the rewards' units."""

    article: Article
    feed_title: str
    mean: float
    width: float


class UnreadArticles:
    """The articles that are unread now. Their features are computed once, for many ratings."""

    def __init__(self, state: StateFile) -> None:
        with state.transaction():
            self._items = state.items()
            history = state.rewards()
            self._unread = store.unread(state)
            rated = store.rated(state)
        places = {item.id: at for at, item in enumerate(self._items)}
        self._feeds = [places[article.feed] for article in self._unread]
        self._offered = {article: row for row, article in enumerate(self._unread)}
        if not self._unread:
            return
        # The unread articles have the first rows, and whatever has been rated follows.
        rows: dict[tuple[int, Article | None], int] = {
            pair: row for row, pair in enumerate(zip(self._feeds, self._unread, strict=True))
        }
        pairs = zip((feed for feed, _ in history), rated, strict=True)
        rewarded = np.array([rows.setdefault(pair, len(rows)) for pair in pairs], int)
        rewards = np.array([reward for _, reward in history], float)
        self._learner = self_tuning(_features(state, list(rows)), has_contexts=False)
        self._learner.learn_many(Rows.single(Frame.empty(len(rewards)), rewarded, rewards))

    def __len__(self) -> int:
        return len(self._offered)

    def best(self, count: int) -> list[RankedArticle]:
        """Return up to so many articles, best first. Of two equal ones, the newer comes first."""
        if not self._offered:
            return []
        self._learner.keep_up()
        offered = np.array(list(self._offered.values()))
        best = self._learner.offer(Frame.empty(1), offered).top(min(count, len(self)))
        return [
            RankedArticle(self._unread[row], self._items[self._feeds[row]].title, mean, width)
            for row, mean, width in best
        ]

    def done(self, article: Article, reward: float | None) -> None:
        """Stop offering this article, and learn its reward if it has one."""
        row = self._offered.pop(article)
        if reward is not None:
            self._learner.learn(Frame.empty(1), row, reward)


def _features(state: StateFile, rows: list[tuple[int, Article | None]]) -> Frame:
    feeds = np.array([feed for feed, _ in rows])
    described = feature_cache.current_features(state).frame
    texts = [article.text if article else "" for _, article in rows]
    unit = (described.weight or 1.0) / _FEATURES
    which_feed = sparse.eye_array(described.shape[0], format="csr")[feeds]
    frame = described[feeds].with_block(which_feed, _FEED * unit)
    own = [word_counts(texts)]
    source = feature_cache.embedding_source(state)
    if source:
        embeddings = feature_cache.embeddings_of(state, source, texts)
        embeddings[[not text for text in texts]] = np.nan
        own.append(embeddings)
    for block in own:
        frame = frame.with_block(block, _WORDS * unit / len(own))
    return frame
