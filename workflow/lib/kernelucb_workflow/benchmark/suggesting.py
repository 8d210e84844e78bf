"""Time `kernelucb suggest` on an invented feed list, beside the exact model in plain NumPy."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from string import ascii_lowercase
from typing import Any

import numpy as np
from scipy import linalg

from kernelucb._types import Floats, Ints, State
from kernelucb.fitting.fit import Fit
from kernelucb.fitting.learner import Learner
from kernelucb.fitting.likelihood import with_norms
from kernelucb.fitting.observations import Frame
from kernelucb.recommender.engine import Engine
from kernelucb.recommender.state_file import open_state
from kernelucb.study.game import stream
from kernelucb_workflow.benchmark.timing import SuggestCase

_TOPICS, _NOISE = 200, 0.5


def invented_texts(rng: np.random.Generator, count: int, length: int) -> tuple[Ints, Any]:
    """The topics of so many texts, and a row of words for each.

    The words follow Zipf's law, as real ones do, and a quarter belong to the text's topic.
    """
    letters = list(ascii_lowercase)
    words = np.array(["".join(rng.choice(letters, rng.integers(4, 10))) for _ in range(30_000)])
    weights = 1 / np.arange(20, len(words) + 20)
    topics = rng.integers(_TOPICS, size=count)
    drawn = rng.choice(words, (count, length), p=weights / weights.sum())
    of_topics = rng.choice(words, (_TOPICS, 40))
    drawn[:, ::4] = of_topics[topics[:, None], rng.integers(40, size=drawn[:, ::4].shape)]
    return topics, drawn


def write_feeds(path: Path, count: int, rng: np.random.Generator) -> Floats:
    """Write an OPML file of invented feeds, and return each one's mean reward.

    Titles have 3 words and descriptions 25. The addresses share common parts, as real ones do.
    """
    topics, drawn = invented_texts(rng, count, 28)
    endings = rng.choice(["feed", "feed/", "rss", "rss.xml", "feeds/posts/default"], count)
    outlines = (
        f'<outline text="{" ".join(row[:3])}" description="{" ".join(row[3:])}" '
        f'xmlUrl="https://{row[0]}{row[1]}{at}.example/{endings[at]}"/>\n'
        for at, row in enumerate(drawn)
    )
    path.write_text(f"<opml><body>\n{''.join(outlines)}</body></opml>\n", encoding="utf-8")
    return rng.normal(size=_TOPICS)[topics]


def exact_scores(learner: Learner, tried: Ints, rewards: Floats) -> Floats:
    """Every item's score under this learner's settings, by one dense solve."""
    fitted = learner.fit
    assert isinstance(fitted, Fit)
    kernel = fitted.mixture
    items = with_norms(fitted.features.of(learner.features))
    played = items[tried]
    gram = kernel._matrix(played, played)
    count = items.shape[0]
    gram[np.diag_indices(len(tried))] += fitted.noise + fitted.level
    upper = linalg.cholesky(gram.T, overwrite_a=True, check_finite=False)
    innovations = linalg.solve_triangular(upper, fitted.scale.standard(rewards), "T")
    means, variances = np.empty((2, count))
    for block in np.array_split(np.arange(count), 1 + count // 2000):
        cross = kernel._matrix(items[block], played).T
        cross += fitted.level * np.equal.outer(block, tried).T
        solved = linalg.solve_triangular(upper, cross, "T", overwrite_b=True, check_finite=False)
        means[block] = innovations @ solved
        variances[block] = kernel._diag(items[block]) + fitted.level - np.vecdot(solved.T, solved.T)
    offer = learner.offer(Frame.empty(1), np.arange(count))
    offer._mean = means
    return np.asarray(means + offer._bonuses(slice(None), variances))


def benchmark_suggest(case: SuggestCase) -> State:
    """The commands' CPU seconds, and where the first suggestion stands in the exact ranking."""
    n_feeds, n_rewards, _ = case
    rng = stream("benchmark", "suggest", n_feeds)
    with tempfile.TemporaryDirectory() as folder:
        feeds = Path(folder, "feeds.opml")
        path = Path(folder, "state.sqlite")
        means = write_feeds(feeds, n_feeds, rng)
        tried = rng.permutation(n_feeds)[:n_rewards]
        rewards = rng.normal(means[tried], _NOISE)
        init = _command("init", path, feeds)[0]
        with open_state(path) as state:
            ids = [item.id for item in state.items()]
            with state.transaction(write=True):
                rows = zip(tried[1:].tolist(), rewards[1:].tolist(), strict=True)
                state.connection.executemany(
                    "INSERT INTO rewards (item, reward) VALUES (?, ?)", rows
                )
        record = _command("record", path, ids[tried[0]], "--", rewards[0])[0]
        seconds, printed = _command("suggest", path, "--json")
        megabytes = path.stat().st_size / 1e6
        with open_state(path) as state:
            learner = Engine(state).model.learner
    started = time.process_time()
    scores = exact_scores(learner, tried, rewards)
    plain = time.process_time() - started
    first = scores[ids.index(json.loads(printed)[0]["id"])]
    return {
        "feeds": n_feeds,
        "rewards": n_rewards,
        "init_seconds": init,
        "record_seconds": record,
        "suggest_seconds": seconds,
        "plain_seconds": plain,
        "relative": plain / seconds,
        "exact_rank": int((scores > first).sum()) + 1,
        "score_lost": scores.max() - first,
        "file_mb": megabytes,
    }


def _command(*arguments: object) -> tuple[float, bytes]:
    """Run a command in a new process. Return its CPU seconds, and what it printed."""
    command = [sys.executable, "-m", "kernelucb.cli", *map(str, arguments)]
    before = os.times()
    printed = subprocess.run(command, check=True, capture_output=True).stdout
    return sum(os.times()[2:4]) - sum(before[2:4]), printed
