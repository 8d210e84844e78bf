"""The paper's Lemmas 1, 4, 5 and 7 on one run, each as the ratio of its left side to its right.

A ratio above 1 breaks the lemma. Estimates are taken at the moments when the policy acts on them.
"""

import math
from collections.abc import Callable

from kernelucb.study.simulation.bursts import Burst, BurstRun
from kernelucb.study.simulation.long_runs import LongRun


def lemma_1(run: LongRun) -> float:
    """|μ̂ − f| ≤ (η(1 + ‖θ*‖) + √γ‖θ*‖)·σ̂ for every arm."""
    eta = _record(run).eta
    norm = run.instance.norm
    widths = eta * (1 + norm) + math.sqrt(run.row["gamma"]) * norm
    return algorithms_interval(run) * eta / widths


def algorithms_interval(run: LongRun) -> float:
    """|μ̂ − f| ≤ η·σ̂ for every arm. No lemma says so, but elimination relies on it."""
    record = _record(run)
    means = run.instance.means
    errors = [(abs(c.mean - means[c.block]) / c.width).max() for c in record.comparisons]
    return float(max(errors, default=0.0) / record.eta)


def lemma_4(run: LongRun) -> float:
    """Each level's widths sum to at most √((10 + 15/γ)·d̃·T·l)."""
    return bare_lemma_4(run) / _factor(run)


def bare_lemma_4(run: LongRun) -> float:
    """A false control: Lemma 4 without its factor √((10 + 15/γ)·l)."""
    largest = max(_by_level(run, sum_of_widths).values(), default=0.0)
    return largest / math.sqrt(run.row["effective_dim"] * run.row["horizon"])


def lemma_5(run: LongRun) -> float:
    """Level s holds ψₛ ≤ 2ˢ·η·√((10 + 15/γ)·d̃·ψₛ·l) rounds."""
    return bare_lemma_5(run) / _factor(run)


def bare_lemma_5(run: LongRun) -> float:
    """A false control: Lemma 5 without its factor √((10 + 15/γ)·l)."""
    sizes = _by_level(run, lambda burst: burst.pulls)
    largest = max((math.sqrt(size) * 2.0**-level for level, size in sizes.items()), default=0.0)
    return largest / (_record(run).eta * math.sqrt(run.row["effective_dim"]))


def lemma_7_best_arm(run: LongRun) -> float:
    """The best arm is alive at every level, so its score is never 2¹⁻ˢ below the highest."""
    record = _record(run)
    best = run.instance.means.argmax(axis=1)
    shortfalls = [0.0]
    for c in record.comparisons:
        if c.kept is not None and best[c.block] in c.alive:
            score = c.mean + record.eta * c.width
            shortfalls.append((score[c.alive].max() - score[best[c.block]]) * 2.0 ** (c.level - 1))
    return float(max(shortfalls))


def lemma_7_live_arms(run: LongRun) -> float:
    """An arm that level s keeps, and so is alive at s + 1, is within 2²⁻ˢ of the best."""
    means = run.instance.means
    gaps = means.max(axis=1, keepdims=True) - means
    eliminations = [c for c in _record(run).comparisons if c.kept is not None]
    scaled = [gaps[c.block, c.kept].max() * 2.0 ** (c.level - 2) for c in eliminations]
    return float(max(scaled, default=0.0))


def sum_of_widths(burst: Burst) -> float:
    """Σ 1/√(1/σ̂² + j) over the burst's pulls j = 0, 1, …, rounded up by less than 2%.

    The summand is convex, so each term after the first is at most its integral over j ± ½.
    """
    start = burst.width**-2
    ends = math.sqrt(start + burst.pulls - 0.5) + math.sqrt(start + 0.5)
    return burst.width + 2 * (burst.pulls - 1) / ends


def _by_level(run: LongRun, amount: Callable[[Burst], float]) -> dict[int, float]:
    """For each level, the sum of this amount over the bursts that it stores."""
    bursts = _record(run).bursts
    levels = {burst.level for burst in bursts if burst.level}
    return {level: sum(amount(b) for b in bursts if b.level == level) for level in levels}


def _factor(run: LongRun) -> float:
    horizon = run.row["horizon"]
    gamma = run.row["gamma"]
    logarithm = math.log(max(horizon / (run.row["effective_dim"] * gamma) + 1, horizon))
    return math.sqrt((10 + 15 / gamma) * logarithm)


def _record(run: LongRun) -> BurstRun:
    if run.record is None:
        raise ValueError("the lemmas are about SupKernelUCB, and this run is of another policy")
    return run.record
