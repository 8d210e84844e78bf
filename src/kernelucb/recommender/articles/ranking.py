"""Rank the unread articles with the learner that ranks the feeds, and keep the topics mixed.

An article's row has four parts: its feed's features, which feed it is, its own words, and its
*topic*, which is a direction among the words that the fetched feeds use. A reward for a whole feed
has no words of its own.

The best-liked topic alone would fill every day. So an article's score is p⁶/√(1 + crowding). Here
p is a hopeful estimate of its reward, from 0 for the lowest reward to 1 for the highest, and the
crowding counts the recently rated articles on its topic. An untried topic gets a higher p.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import aslinearoperator

from kernelucb._types import Floats, Ints, Matrix
from kernelucb.fitting.encoding import plain_encoding
from kernelucb.fitting.learner import self_tuning
from kernelucb.fitting.observations import Frame, Rows
from kernelucb.recommender import feature_cache
from kernelucb.recommender.articles import store
from kernelucb.recommender.articles.store import Article
from kernelucb.recommender.state_file import StateFile
from kernelucb.tables.columns import word_counts

HALF_LIFE = 80  # later ratings, after which a rating counts half

_FEATURES, _FEED, _WORDS, _TOPIC = 0.15, 0.1, 0.25, 0.5  # the parts' weights before any is fitted
_FINE, _COARSE = 24, 12  # dimensions of a topic: for the learner, and for the crowding
_OWN_WORDS, _CATALOGUE = 0.8, 0.5  # their lengths in a topic, beside that of all the feed's words
_POWER = 6
_HOPE = 0.35  # the share of the learner's bonus that is added to a mean
_RECENT = 45  # rated articles, which can crowd another
_OF_AN_ARTICLE = 20.0  # the crowding by one on the very same topic
_SETTLED = 30  # likes, before which crowding counts less, so that a first lead is followed up
_CURIOSITY = 0.2  # added to p on a topic that none of the remembered articles had
_REMEMBERED = 400  # rated articles, after which a topic counts as untried again
_SATING = 6.0  # one article on the very same topic leaves e⁻⁶ of the curiosity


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
        self._rated = [rows.setdefault(pair, len(rows)) for pair in pairs]
        self._rewards = [reward for _, reward in history]
        features, self._topics = _features(state, list(rows))
        self._learner = self_tuning(features, has_contexts=False, half_life=HALF_LIFE)
        self._learner.learn_many(Rows.single(Frame.empty(len(history)), self._rated, self._rewards))

    def __len__(self) -> int:
        return len(self._offered)

    def best(self, count: int) -> list[RankedArticle]:
        """Return up to so many articles, best first. Of two equal ones, the newer comes first.

        Each pick crowds the later picks as a rated article would.
        """
        if not self._offered:
            return []
        self._learner.keep_up()
        offered = np.array(list(self._offered.values()))
        ranked = self._learner.offer(Frame.empty(1), offered).ranked(np.arange(len(offered)))
        _, means, bonuses = np.transpose(ranked)
        lowest, highest = reward_range(self._rewards)
        hopes = (means + _HOPE * bonuses - lowest) / (highest - lowest)
        likes = np.sum(np.greater(self._rewards, (lowest + highest) / 2))
        likeness = self._likeness(offered, self._rated[-_REMEMBERED:])
        tried = likeness.sum(axis=1)
        recent = likeness[:, -_RECENT:].sum(axis=1)
        is_left = np.ones(len(offered), dtype=bool)
        picks: list[RankedArticle] = []
        for _ in range(min(count, len(self))):
            worth = (hopes.clip(1e-3) + _CURIOSITY * np.exp(-_SATING * tried)) ** _POWER
            crowding = _OF_AN_ARTICLE * recent * min(1, (likes + len(picks)) / _SETTLED) ** 4
            scores = is_left * worth / np.sqrt(1 + crowding)
            at = int(scores.astype(np.float32).argmax())
            row, mean, width = ranked[at]
            title = self._items[self._feeds[row]].title
            picks.append(RankedArticle(self._unread[row], title, mean, width))
            is_left[at] = False
            like_the_pick = self._likeness(offered, [row])[:, 0]
            tried += like_the_pick
            recent += like_the_pick
        return picks

    def done(self, article: Article, reward: float | None) -> None:
        """Stop offering this article, and learn its reward if it has one."""
        row = self._offered.pop(article, None)
        if row is not None and reward is not None:
            self._learner.learn(Frame.empty(1), row, reward)
            self._rated.append(row)
            self._rewards.append(reward)

    def _likeness(self, offered: Ints, others: list[int]) -> Any:
        """For each pair of these rows, a number from 0 for unrelated topics to 1 for the same."""
        return (self._topics[offered] @ self._topics[others].T).clip(min=0.0) ** 3


def reward_range(rewards: Any) -> tuple[float, float]:
    """The lowest and the highest reward. While all are equal, they are compared with zero."""
    if len(set(rewards)) > 1:
        return min(rewards), max(rewards)
    size = max(map(abs, rewards), default=0.0) or 1.0
    return -size, size


def _features(state: StateFile, rows: list[tuple[int, Article | None]]) -> tuple[Frame, Floats]:
    """The learner's features of these pairs of a feed and an article, and their coarse topics."""
    used, feeds = np.unique([feed for feed, _ in rows], return_inverse=True)
    which_feed = sparse.eye_array(len(used), format="csr")[feeds]
    described = feature_cache.current_features(state).frame[used]
    texts = [article.text if article else "" for _, article in rows]
    own = [word_counts(texts)]
    source = feature_cache.embedding_source(state)
    if source:
        embeddings = feature_cache.embeddings_of(state, source, texts)
        embeddings[[not text for text in texts]] = np.nan
        own.append(embeddings)
    topics = _topics(which_feed, plain_encoding(described).of(described), *own)
    unit = (described.weight or 1.0) / _FEATURES
    frame = described[feeds].with_block(which_feed, _FEED * unit)
    for block in own:
        frame = frame.with_block(block, _WORDS * unit / len(own))
    frame = frame.with_block(_unit_rows(topics), _TOPIC * unit)
    return frame, _unit_rows(topics[:, :_COARSE])


def _topics(which_feed: Matrix, described: Matrix, words: Matrix, *embeddings: Floats) -> Floats:
    """Latent semantic analysis: the articles' leading principal components.

    A title alone shares few words with any other. So an article also has the words of all its
    feed's articles, and what the catalogue says of that feed.
    """
    words = words[:, np.union1d(words.indices, [0])]
    is_shared = np.bincount(words.indices, minlength=words.shape[1]) > 1
    of_feeds = sparse.csr_array(which_feed.T @ words).log1p()
    in_feeds = np.bincount(of_feeds.indices, minlength=words.shape[1]).clip(min=1)
    rarity = is_shared * np.log((1 + of_feeds.shape[0]) / in_feeds)
    in_words = aslinearoperator(which_feed) @ aslinearoperator(_unit_rows(of_feeds * rarity))
    in_words += aslinearoperator(_OWN_WORDS * _unit_rows(words * rarity))
    parts = [in_words, *map(np.nan_to_num, embeddings)]
    if described.shape[1]:
        parts.append(aslinearoperator(which_feed) @ aslinearoperator(_CATALOGUE * described))
    shares = which_feed @ (1 / which_feed.sum(axis=0))  # so that all feeds weigh the same
    shares /= shares.sum()
    # A few steps of subspace iteration suffice, and the parts need never be multiplied out.
    topics = np.random.default_rng(0).normal(size=(len(shares), _FINE))
    roots = np.sqrt(shares)[:, None]
    for _ in range(12):
        basis = roots * np.linalg.svd(roots * topics, full_matrices=False)[0]
        basis -= np.outer(shares, basis.sum(axis=0))
        topics = np.sum([part @ (part.T @ basis) for part in parts], axis=0)
        topics -= shares @ topics
    topics /= np.sqrt(np.linalg.norm(roots * topics, axis=0) + 1e-9)
    return topics.round(8)  # so that equal articles have equal topics


def _unit_rows(matrix: Matrix) -> Matrix:
    return matrix / (np.sqrt((matrix * matrix).sum(axis=1))[:, None] + 1e-6)
