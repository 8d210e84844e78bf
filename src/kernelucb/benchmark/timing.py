"""Time each method on the same stream. Every run has a process of its own, for its peak memory."""

import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import Any

import numpy as np

from kernelucb import ArmSet, KernelUCB, Nystrom
from kernelucb._arms import tied_for_best
from kernelucb._types import Floats, State
from kernelucb.benchmark import floors
from kernelucb.benchmark.cases import DIMENSION, Case
from kernelucb.kernels import RBF, Delta, Kernel
from kernelucb.study.claims import plain_methods as methods
from kernelucb.study.memory import peak_bytes

_COLUMNS = "case method seconds relative floor_seconds peak_mb distinct pseudo_regret"
_REPEATS, _REPEATED = 3, (0.005, 4.0)  # runs of this many seconds are repeated, and the best kept
_PLAIN = {"fixed": methods.PlainFixed, "fresh": methods.PlainFresh, "actions": methods.PlainActions}


class _LibraryMethod:
    """The library's policy. "hinted" is told the arms of all rounds beforehand."""

    def __init__(self, case: Case, method: str) -> None:
        kernel: Kernel = RBF(1.0)
        if case.offers == "actions":
            kernel = kernel.on(range(DIMENSION)) * Delta().on([DIMENSION])
        self.policy = KernelUCB(kernel, approximation=Nystrom() if method == "nystrom" else None)
        self._pool = ArmSet(next(case.rounds()).arms) if case.offers == "fixed" else None
        self._hint = np.array([each.arms for each in case.rounds()]) if method == "hinted" else None

    def choose(self, arms: Floats) -> int:
        if self._hint is not None:  # here, so that it is timed
            self.policy.expect(self._hint)
            self._hint = None
        self._choice = self.policy.select(arms if self._pool is None else self._pool)
        return self._choice.arm

    def add(self, arms: Floats, arm: int, reward: float) -> None:
        self.policy.update(self._choice, reward)


def time_run(case: Case, method: str) -> State:
    """Only the method's own calls are timed, in CPU seconds."""
    others = {
        "plain": _PLAIN[case.offers],
        "poster": methods.PosterRecipe,
        "scikit-learn": methods.ScikitLearn,
    }
    ours, settings = method not in others, (1.0, 1.0, case.horizon, DIMENSION)
    player: Any = _LibraryMethod(case, method) if ours else others[method](*settings)
    played, regret, seconds, best = np.zeros(case.horizon, np.int32), 0.0, 0.0, 0.0
    for t, (arms, means, rewards) in enumerate(case.rounds()):
        started = time.process_time()
        arm = player.choose(arms) if ours else tied_for_best(player.scores(arms, 1.0))[0]
        player.add(arms, arm, rewards(arm))
        seconds += time.process_time() - started
        best = best if t and case.offers == "fixed" else means.max()
        played[t], regret = arm, regret + best - means[arm]
    return {"seconds": seconds, "peak_mb": peak_bytes() / 1e6, "regret": regret, "played": played}


def benchmark(case: Case) -> list[State]:
    """One row for each method. Raises if the exact methods do not choose alike."""
    rates, runs, rows = floors.measure_rates(), dict[str, State](), []
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for method in case.methods * _REPEATS:  # in turns, so that a slow spell hits all alike
            if method not in runs or _REPEATED[0] < runs[method]["seconds"] < _REPEATED[1]:
                run = pool.submit(time_run, case, method).result()
                runs[method] = min(run, runs.get(method, run), key=lambda each: each["seconds"])
    first = runs[case.methods[0]]
    for method, run in runs.items():
        if method != "nystrom" and not np.array_equal(run["played"], first["played"]):
            raise ValueError(f"{case.name}: {method} and kernelucb chose different arms")
        distinct = len(np.unique(run["played"])) if case.offers == "fixed" else case.horizon
        floor = floors.floor(rates, case, distinct, Nystrom().size if method == "nystrom" else 0)
        relative = run["seconds"] / first["seconds"]
        figures = run["seconds"], relative, floor, run["peak_mb"], distinct, run["regret"]
        rows.append(dict(zip(_COLUMNS.split(), (case.name, method, *figures), strict=True)))
    return rows
