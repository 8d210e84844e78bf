"""KernelBandit's cost, one call a round: beside Vowpal Wabbit's, and as the rounds go on.

There are 8 actions and 20 normal features. The right action is the one with the highest of 8
random linear scores.
"""

import copy
import pickle
import time
from importlib.util import find_spec
from typing import Any

import numpy as np

from kernelucb import KernelBandit
from kernelucb._types import Floats, State
from kernelucb.study.game import stream
from kernelucb_workflow.baselines import as_text
from kernelucb_workflow.contest import CLICK_RATES

_ACTIONS, _FEATURES = 8, 20
_REWARDS, _TIMED = 5000, 500  # before `select` is timed, and while it is
_EARLY, _LATE = 20_000, 100_000
_WINDOW, _TURNS = 6000, 12  # the rounds before those marks hold one refit each, and go in turns


class _Run:
    """A bandit with its own stream of rounds."""

    def __init__(self, rates: tuple[float, float]) -> None:
        self.bandit = KernelBandit(range(_ACTIONS))
        self._rates = rates
        self._rng = stream("benchmark", "learner")
        self._slopes = self._rng.normal(size=(_ACTIONS, _FEATURES))

    def round(self) -> tuple[Floats, int, float, float]:
        """The context, the action, its reward, and the seconds that `select` took."""
        context = self._rng.normal(size=_FEATURES)
        started = time.perf_counter()
        choice = self.bandit.select(context)
        seconds = time.perf_counter() - started
        right = (self._slopes @ context).argmax()
        reward = float(self._rng.random() < self._rates[int(choice.arm == right)])
        self.bandit.update(choice, reward)
        return context, choice.arm, reward, seconds

    def play(self, rounds: int) -> float:
        """The CPU seconds of so many rounds."""
        started = time.process_time()
        for _ in range(rounds):
            self.round()
        return time.process_time() - started


def benchmark_learner(scale: float) -> list[State]:
    """Each row has a measure, the one that it is set against, and their ratio."""
    rows: list[tuple[Any, ...]] = []
    if find_spec("vowpalwabbit"):
        for rewards, rates in {"exact rewards": (0.0, 1.0), "noisy clicks": CLICK_RATES}.items():
            times = _select_and_predict(_Run(rates), round(scale * _REWARDS))
            rows.append((f"median select, {rewards}", "ms", "Vowpal Wabbit's predict", *times))
    early, late, window = (round(scale * rounds) for rounds in (_EARLY, _LATE, _WINDOW))
    milliseconds, megabytes = _late_and_early(early, late, window)
    rows.append((f"time a round at {late:,}", "ms", f"at {early:,}", *milliseconds))
    rows.append((f"memory at {late:,}", "MB", f"at {early:,}", *megabytes))
    return as_ratios(rows)


def as_ratios(rows: list[tuple[Any, ...]]) -> list[State]:
    names = "measure", "unit", "against", "value", "other"
    return [dict(zip(names, row, strict=True)) | {"relative": row[3] / row[4]} for row in rows]


def _select_and_predict(run: _Run, rewards: int) -> list[float]:
    """Both learn the same rewards. Vowpal Wabbit is linear, and its text is written untimed."""
    from vowpalwabbit import Workspace

    workspace = Workspace("--cb_explore_adf --squarecb -q xa --quiet")
    seconds = []
    for _ in range(rewards + _TIMED):
        context, action, reward, ours = run.round()
        lines = [as_text(context), *(f"|a class{at}" for at in range(_ACTIONS))]
        workspace.predict(lines)  # so that the timed call does not start from cold caches
        started = time.perf_counter()
        workspace.predict(lines)
        seconds.append((ours, time.perf_counter() - started))
        lines[action + 1] = f"0:{-reward}:1 {lines[action + 1]}"
        workspace.learn(lines)
    return [1e3 * float(median) for median in np.median(seconds[-_TIMED:], axis=0)]


def _late_and_early(early: int, late: int, window: int) -> tuple[list[float], list[float]]:
    """The mean time of a round, refits included, and the largest size of the pickled bandit.

    A copy plays the early window in turns with the late one, so a slow spell hits both alike.
    """
    old = _Run((0.0, 1.0))
    old.play(early - window)
    young = copy.deepcopy(old)
    turn = window // _TURNS
    old.play(late - early)
    runs = [old, young] * _TURNS
    measured = [(run.play(turn), len(pickle.dumps(run.bandit))) for run in runs]
    seconds, sizes = np.reshape(measured, (_TURNS, 2, 2)).T
    return (1e3 * seconds.mean(axis=1) / turn).tolist(), (sizes.max(axis=1) / 1e6).tolist()
