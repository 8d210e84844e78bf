"""The feed task in which a post can be read once, and the baseline that stays with a feed."""

from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kernelucb.study.environments import ReadOnceEnvironment, observed_pool
from kernelucb.study.game import Dataset, play
from kernelucb.study.simulation.runs import Experiment

FEEDS = st.lists(st.lists(st.booleans(), min_size=1, max_size=6), min_size=2, max_size=6)


def experiment(feeds, kind, horizon):
    """A feed's context is its number."""
    owners = np.repeat(np.arange(len(feeds)), list(map(len, feeds)))
    data = observed_pool(np.arange(len(feeds))[:, None] * 1.0, owners, np.concatenate(feeds) * 1.0)
    dataset = Dataset({"kind": "rbf", "length_scale": 1.0}, len(feeds), data, "")
    return Experiment(ReadOnceEnvironment(dataset), "feeds", kind, horizon)


def read(run, seed):
    """The trace, and the feed of each round."""
    trace = play(run.policy(seed), episode := run.episode(seed))
    return trace, [int(episode.arms(t).contexts[arm, 0]) for t, arm in enumerate(trace.arm)]


@given(FEEDS, st.sampled_from(["uniform", "stay", "kernel_ucb"]), st.integers(0, 99))
def test_every_post_is_read_once_and_reading_all_loses_nothing(feeds, kind, seed):
    trace, played = read(experiment(feeds, kind, horizon=100), seed)
    posts = Counter((at, float(liked)) for at, feed in enumerate(feeds) for liked in feed)
    assert Counter(zip(played, trace.reward, strict=True)) == posts
    assert trace.regret.sum() == pytest.approx(0, abs=1e-9)


def test_pseudo_regret_has_the_mean_of_regret_against_the_best_feeds():
    run = experiment([[1, 1, 0], [1, 0, 0, 0], [1, 1]], "stay", horizon=4)
    traces = [run.run(seed) for seed in range(1500)]
    for trace in traces:
        assert trace.regret.sum() + trace.reward.sum() == pytest.approx(2 + 2 * 2 / 3)
    regret, pseudo = np.mean([(t.regret.sum(), t.pseudo_regret.sum()) for t in traces], axis=0)
    assert pseudo == pytest.approx(regret, abs=0.05)


def test_an_episode_can_be_played_again():
    run = experiment([[1, 1, 0], [1, 0, 0, 0], [1, 1]], "stay", horizon=7)
    episode = run.episode(0)
    first, _, again = (play(run.policy(seed), episode) for seed in (0, 1, 0))
    assert np.array_equal(first, again)


@given(FEEDS, st.integers(0, 99))
def test_the_baseline_stays_while_it_likes_and_then_takes_a_feed_with_the_fewest_dislikes(
    feeds, seed
):
    trace, played = read(experiment(feeds, "stay", horizon=100), seed)
    left, dislikes = dict(enumerate(map(len, feeds))), Counter()
    for (feed, following), reward in zip(pairwise(played), trace.reward, strict=False):
        left[feed] -= 1
        dislikes[feed] += not reward
        if reward and left[feed]:
            assert following == feed
        else:
            assert dislikes[following] == min(dislikes[each] for each in left if left[each])
