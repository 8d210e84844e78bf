"""Policies that learn on the earlier half of a log, and are judged on the later half.

A row has the weight w = π(a | x)/p, for its logged action a and propensity p. With a model m of the
reward, the doubly robust estimate is mean Σₐ π(a | x)·m(x, a) + Σ w·(r − m)/Σ w. With m = 0, that
is self-normalised importance sampling.

The usual normal interval is too narrow where clicks are rare or weights are large, in two ways:

- No matched row may have had an extreme reward. So each end is computed with one more row, which
  has a typical weight and the log's least or greatest reward.
- The weights should average 1. If they fall short by more than chance explains, the log lacks rows
  for that share of the policy's choices, or they were clipped. That share gets the extreme reward.

Each is the learner that `compare --save` puts to use, and picks its highest mean: once a policy
has stopped learning, a bonus for exploration earns nothing.
"""

import math
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from kernelucb._types import Floats, Ints, State
from kernelucb.compare.config import SELF_TUNED
from kernelucb.fitting.learner import fitted
from kernelucb.fitting.observations import Frame, Rows
from kernelucb.kernels import Delta, Kernel
from kernelucb.kernels._base import Constant, Product
from kernelucb.kernels._derived import with_constant
from kernelucb.policies.bounded_ucb import BoundedUCB
from kernelucb.ridge.base import blocks
from kernelucb.study.analysis.statistics import Interval, around
from kernelucb.study.environments import ReplayEnvironment
from kernelucb.study.game import Dataset
from kernelucb.study.simulation.tuning import grid_points

_HEAVIEST = 0.1  # a weight is clipped where one row would stand for more than this share of all
# An estimate says little below this effective sample size, or if so few of those rows are expected
# to have another reward than the log's commonest.
_FEW_ROWS, _FEW_CLICKS = 30, 5
RESOLUTION = 0.2  # the gain that a log should show, over its mean reward's distance from its least


class Estimate(NamedTuple):
    """`influence` has each row's share in the estimate's error, for paired differences."""

    interval: Interval
    effective_sample_size: float
    clipped_rows: int
    weight_cap: float
    influence: Floats
    rests_on_few_rows: bool


def estimate(
    chances: Floats,
    propensities: Floats,
    rewards: Floats,
    ends: tuple[float, float],
    model: tuple[Floats, Floats] | None = None,
) -> Estimate:
    """`chances` are π(a | x), and `ends` the least and the greatest possible reward.

    `model` has each row's expected reward under the policy, and for the logged action. Neither the
    policy nor the model may have learnt from these rows.
    """
    count = len(rewards)
    cap = max(_HEAVIEST * len(rewards), float(np.median(1 / propensities)))
    expected, fitted = model or (np.zeros(count), np.zeros(count))
    weights = np.minimum(chances / propensities, cap)
    errors = rewards - fitted
    clipped = int((chances / propensities > cap).sum())
    direct = float(expected.mean())
    total = float(weights.sum())
    if not total:
        unknown = Interval(direct if model else math.nan, *ends)
        return Estimate(unknown, 0.0, clipped, cap, np.zeros(count), True)
    size = total**2 / float(weights @ weights)
    missing = max(0.0, count - total - 2 * math.sqrt(count * weights.var())) / count

    def with_one_more(reward: float, weight: float) -> tuple[float, Floats]:
        all_weights = np.append(weights, weight)
        all_errors = np.append(errors, reward - direct)
        correction = float(np.average(all_errors, weights=all_weights))
        influence = all_weights * (all_errors - correction) / (total + weight)
        return direct + correction, influence + np.append(expected - direct, 0.0) / count

    def end(side: int) -> float:
        centre, influence = with_one_more(ends[side], total / size)
        bound = around(centre, float(np.linalg.norm(influence)), size)[1 + side]
        return float((1 - missing) * bound + missing * ends[side])

    value, influence = with_one_more(0.0, 0.0)
    interval = Interval(*np.clip([value, min(end(0), value), max(end(1), value)], *ends).tolist())
    unusual = 1 - np.unique(rewards, return_counts=True)[1].max() / count
    are_few = size < _FEW_ROWS or size * unusual < _FEW_CLICKS
    return Estimate(interval, size, clipped, cap, influence[:-1], bool(are_few))


def difference(first: Estimate, second: Estimate) -> Interval:
    """The first less the second, paired by row. What widens either interval widens this one."""
    one, other = (first.interval, second.interval)
    degrees = len(first.influence)

    def half(influence: Floats) -> float:
        return float(around(0.0, np.linalg.norm(influence), degrees).high)

    paired = half(first.influence - second.influence)
    own = half(first.influence)
    theirs = half(second.influence)
    gain = one.mean - other.mean
    below = math.hypot(max(one.mean - one.low - own, 0), max(other.high - other.mean - theirs, 0))
    above = math.hypot(max(one.high - one.mean - own, 0), max(other.mean - other.low - theirs, 0))
    return Interval(gain, gain - paired - below, gain + paired + above)


def rows_needed(rewards: Floats, propensities: Floats, n_actions: int, judged: float) -> float:
    """About how many rows tell two policies apart, four times in five, at a gap of `RESOLUTION`.

    A policy that always picks one action has a mean squared weight of E[1/p²]/A, on average over
    the A actions. `judged` is the share of the rows on which policies are judged.
    """
    gap = RESOLUTION * (rewards.mean() - rewards.min())
    variance = rewards.var() * np.mean(np.maximum(propensities, 1e-100) ** -2.0) / n_actions
    return float(f"{2 * variance * (2.8 / gap) ** 2 / judged:.2g}")


JUDGED = 0.5  # the share of the rows
CONSTANT = "context_free"  # it learns the best constant choice
LEARNERS = "kernel_ucb", "lin_ucb", CONSTANT
_GRID = {"gamma": [0.1, 1, 10, 100, 1000], "length_scale_factor": [0.25, 0.5, 1, 2]}
_TUNING_ROWS, _TUNING_LANDMARKS = 9000, 300


class Evaluation(NamedTuple):
    """The rows of offline.csv, and the parameters that each learner picked."""

    table: pd.DataFrame
    parameters: dict[str, State]


def needed_rows(log: Dataset) -> float:
    """About how long this log should be, to rank policies."""
    return rows_needed(log.data["rewards"], log.data["propensities"], log.n_arms, JUDGED)


def evaluate(log: Dataset) -> Evaluation:
    """A log is too thin if it is shorter than it should be, and no two policies' intervals part."""
    data = log.data
    order = log.data["time_order"]
    earlier, later = np.split(order, [round((1 - JUDGED) * len(order))])
    parameters = {kind: _tuned(log, kind, earlier) for kind in LEARNERS}
    on_offer = data["on_offer"][data["periods"][later]]
    actions = data["actions"][later]
    means = {SELF_TUNED: _self_tuned_means(log, earlier, later)}
    for kind in LEARNERS:
        means[kind] = _Fitted(log, kind, parameters[kind], earlier).means(later)
    logged = data["propensities"][later], data["rewards"][later]
    ends = float(data["rewards"].min()), float(data["rewards"].max())
    model = means["kernel_ucb"].clip(*ends)
    rows = np.arange(len(later))
    # For each policy, its chance of the logged action, and its expected reward under the model.
    choices = {kind: np.where(on_offer, m, -np.inf).argmax(axis=1) for kind, m in means.items()}
    policies = {kind: (1.0 * (own == actions), model[rows, own]) for kind, own in choices.items()}
    policies["uniform"] = 1 / on_offer.sum(axis=1), model.mean(axis=1, where=on_offer)
    found: dict[tuple[str, str], Estimate] = {}
    for name, (chances, expected) in policies.items():
        found[name, "snips"] = estimate(chances, *logged, ends)
        found[name, "doubly_robust"] = estimate(
            chances, *logged, ends, (expected, model[rows, actions])
        )
    robust = [found[name, "doubly_robust"].interval for name in policies]
    parted = max(each.low for each in robust) > min(each.high for each in robust)
    found["logging", "observed"] = estimate(logged[0], *logged, ends)
    table = pd.DataFrame([_row(*names, found) for names in found])
    needed = needed_rows(log)
    table = table.assign(too_thin=needed > len(order) and not parted, rows_needed=needed)
    return Evaluation(table, {SELF_TUNED: {}} | parameters)


def _row(policy: str, estimator: str, found: dict[tuple[str, str], Estimate]) -> State:
    """The gain is over the best constant choice, and the lead over KernelBandit."""
    own = found[policy, estimator]
    paired = "doubly_robust" if estimator == "observed" else estimator
    constant = found[CONSTANT, paired]
    return {
        "policy": policy,
        "estimator": estimator,
        "value": own.interval.mean,
        "low": own.interval.low,
        "high": own.interval.high,
        "effective_sample_size": own.effective_sample_size,
        "rows": len(own.influence),
        "clipped_rows": own.clipped_rows,
        "weight_cap": own.weight_cap,
        **({} if policy == CONSTANT else difference(own, constant).columns("gain")),
        **difference(own, found[SELF_TUNED, paired]).columns("lead"),
        "few_rows": own.rests_on_few_rows,
    }


def _self_tuned_means(log: Dataset, earlier: Ints, later: Ints) -> Floats:
    """KernelBandit's means in the later rows, from the table's own columns."""
    data = log.data
    items = Frame.from_list(data["item_frame"])
    contexts = Frame.from_list(data["context_frame"])
    learnt = contexts[data["context_rows"][earlier]], data["actions"][earlier]
    learner = fitted(items, Rows.single(*learnt, data["rewards"][earlier]))
    return learner.means(contexts[data["context_rows"][later]], np.arange(log.n_arms))


def _tuned(log: Dataset, kind: str, rows: Ints) -> State:
    """The grid's point that best predicts the last third of these rows, from those before.

    Its η makes the bonus one posterior standard deviation, for noise of that prediction's size.
    """
    rewards = log.data["rewards"]
    scale = log.data["unit"][1]
    first, last = np.split(rows[-_TUNING_ROWS:], [2 * len(rows[-_TUNING_ROWS:]) // 3])
    unit = {"offset": float(rewards[rows].mean()), "scale": scale}
    grid = {"gamma": _GRID["gamma"]} if kind == CONSTANT else _GRID
    points = [point | unit for point in grid_points(grid)]

    def error(point: State) -> float:
        fit = _Fitted(log, kind, point, first, _TUNING_LANDMARKS)
        predicted = fit.means(last)[np.arange(len(last)), log.data["actions"][last]]
        return math.sqrt(np.mean(((predicted - rewards[last]) / scale) ** 2))

    least, at = min((error(point), at) for at, point in enumerate(points))
    return points[at] | {"eta": least}


class _Fitted:
    """A policy with the kernel that replay gives it, trained on some rows of the log."""

    def __init__(
        self, log: Dataset, kind: str, parameters: State, rows: Ints, landmarks: int | None = None
    ) -> None:
        data = log.data
        self._unit = (parameters["offset"], parameters["scale"])
        self._actions = np.arange(log.n_arms)
        self._contexts = data["context_rows"]
        kernel: Kernel = Product(Constant(1.0), with_constant(Delta(), 1.0).on([1]))
        if kind == CONSTANT:  # so that all rows of an action are one point
            self._contexts = np.zeros_like(self._contexts)
        else:
            kernels = ReplayEnvironment(log).kernels(parameters["length_scale_factor"])
            kernel = kernels[1] if kind == "lin_ucb" else kernels[0]
        assert isinstance(kernel, Product)
        policy = BoundedUCB(kernel, log.n_arms, gamma=parameters["gamma"], exact_rows=landmarks)
        pairs = _pairs(self._contexts[rows], data["actions"][rows])
        policy.observe(pairs, (data["rewards"][rows] - self._unit[0]) / self._unit[1])
        self._kernel = kernel
        self._expansion = policy.expansion()

    def means(self, rows: Ints) -> Floats:
        """Each action's expected reward in these rows. The kernel's factors are summed apart."""
        pairs, weights = self._expansion
        kernel = self._kernel
        of_actions = weights[:, None] * kernel.right._matrix(pairs, _pairs(0, self._actions))
        played, places = np.unique(pairs[:, 0], return_inverse=True)
        of_contexts = np.zeros((len(played), len(self._actions)))
        np.add.at(of_contexts, places, of_actions)
        wanted, places = np.unique(self._contexts[rows], return_inverse=True)
        means = [
            kernel.left._matrix(_pairs(wanted[block], 0), _pairs(played, 0)) @ of_contexts
            for block in blocks(len(wanted), len(played))
        ]
        return np.asarray(self._unit[0] + self._unit[1] * np.vstack(means)[places])


def _pairs(contexts: Any, actions: Any) -> Floats:
    return np.column_stack(np.broadcast_arrays(contexts, actions)).astype(float)
