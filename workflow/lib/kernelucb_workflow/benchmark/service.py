"""What a `Recommender` costs: beside the library and SQLite, with many columns, and at a start.

There are 8 actions and 40 or 400 normal columns. The right action is the one with the highest of 8
random linear scores of the first 20. Times are on the clock, since a commit waits for the disk.
"""

import sqlite3
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from kernelucb import KernelBandit
from kernelucb._types import State
from kernelucb.recommender.python_api import Recommender
from kernelucb.recommender.state_file import open_state
from kernelucb.study.game import stream
from kernelucb_workflow.benchmark.learner import as_ratios
from kernelucb_workflow.benchmark.suggesting import invented_texts

_ACTIONS, _RELEVANT, _NARROW, _WIDE = [*"abcdefgh"], 20, 40, 400
_REWARDS, _BATCH, _TIMED = 5000, 100, 500
_WITH_A_REFIT = 3000  # further rounds, in which the rewards grow by more than half
_TITLED, _ADDED_EVERY = 500, 50  # items, and the rounds from one new item to the next


class _Run:
    """A recommender after so many rewards, and a bandit that has observed the same."""

    def __init__(self, folder: str, columns: int, rewards: int) -> None:
        self.path = Path(folder, f"{columns}.sqlite")
        self._columns = columns
        self.recommender = Recommender.create(self.path, _ACTIONS)
        self._rng = stream("benchmark", "service")
        self._slopes = self._rng.normal(size=(_RELEVANT, len(_ACTIONS)))
        self.history: list[tuple[pd.DataFrame, Any, Any]] = []
        for start in range(0, rewards, _BATCH):
            contexts, right = self.contexts(min(_BATCH, rewards - start))
            made = self.recommender.choose(contexts)
            self.recommender.reward(made["id"], made["item"] == right)
            self.history.append((contexts, made["item"], made["item"] == right))

    def contexts(self, count: int) -> tuple[pd.DataFrame, Any]:
        """So many new ones, and the right action for each."""
        values = self._rng.normal(size=(count, self._columns))
        best = (values[:, :_RELEVANT] @ self._slopes).argmax(axis=1)
        return pd.DataFrame(values).add_prefix("x"), np.take(_ACTIONS, best)

    def round(self, bandit: KernelBandit | None = None) -> tuple[float, float]:
        """The seconds of `choose`, and of the bandit's `select` in the same context."""
        contexts, (right,) = self.contexts(1)
        (context,) = contexts.to_dict("records")
        selecting = 0.0
        (decision,), choosing = _timed(partial(self.recommender.choose, context))
        self.recommender.reward(decision.id, decision.item == right)
        if bandit:
            choice, selecting = _timed(partial(bandit.select, context))
            bandit.update(choice, choice.action == right)
        return choosing, selecting


def _among_titled_items(folder: str, rounds: int) -> tuple[float, float]:
    """The median seconds of `choose`, and of adding an item. One item in seven is liked more."""
    rng = stream("benchmark", "titles")
    words = invented_texts(rng, _TITLED + rounds, 9)[1]
    items = [(at, {"title": " ".join(title)}) for at, title in enumerate(words)]
    recommender = Recommender.create(Path(folder, "titled.sqlite"), dict(items[:_TITLED]))
    choosing = []
    adding = []
    for t in range(rounds):
        if t % _ADDED_EVERY == 0:
            adding.append(_timed(partial(recommender.add_actions, dict([items.pop()])))[1])
        context = {"device": rng.choice(["phone", "desktop", "tablet"]), "hour": rng.integers(24)}
        (decision,), seconds = _timed(partial(recommender.choose, context))
        recommender.reward(decision.id, rng.random() < (0.05 if int(decision.item) % 7 else 0.15))
        choosing.append(seconds)
    return float(np.median(choosing)), float(np.median(adding))


def benchmark_service(scale: float) -> list[State]:
    """Each row has a measure, the one that it is set against, and their ratio."""
    rewards, timed, further = (max(20, round(scale * n)) for n in (_REWARDS, _TIMED, _WITH_A_REFIT))
    with tempfile.TemporaryDirectory() as folder:
        narrow = _Run(folder, _NARROW, rewards)
        wide = _Run(folder, _WIDE, rewards)
        bandit = KernelBandit(_ACTIONS)
        bandit.observe(*map(pd.concat, zip(*narrow.history, strict=True)))
        with closing(sqlite3.connect(Path(folder, "bare.sqlite"), isolation_level=None)) as bare:
            bare.execute("CREATE TABLE rows (x)")
            commit = partial(bare.execute, "INSERT INTO rows VALUES (1)")
            turns = [
                (*narrow.round(bandit), _timed(commit)[1], wide.round()[0]) for _ in range(timed)
            ]
        choose, select, bare_commit, with_many = 1e3 * np.median(turns, axis=0)
        slowest = 1e3 * max(narrow.round()[0] for _ in range(further))
        opening = _timed(partial(Recommender, narrow.path))[1]
        with open_state(narrow.path) as state:
            state.connection.execute("DELETE FROM models")
        refit = _timed(partial(Recommender, narrow.path))[1]
        titled, adding = 1e3 * np.array(_among_titled_items(folder, further))
    return as_ratios(
        [
            ("median choose", "ms", "select and a bare commit", choose, select + bare_commit),
            ("median choose less a bare commit", "ms", "select", choose - bare_commit, select),
            (f"median choose with {_WIDE} columns", "ms", f"with {_NARROW}", with_many, choose),
            ("slowest choose across a refit", "ms", "a refit", slowest, 1e3 * refit),
            ("opening the state", "s", "a refit", opening, refit),
            (f"median choose among {_TITLED} titled items", "ms", "among 8", titled, choose),
            ("median adding of an item to those", "ms", "a choice among them", adding, titled),
        ]
    )


def _timed(call: Callable[[], Any]) -> tuple[Any, float]:
    started = time.perf_counter()
    return call(), time.perf_counter() - started
