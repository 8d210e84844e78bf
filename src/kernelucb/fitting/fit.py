"""The settings of a Gaussian process: a `Fit` to the rewards, or the user's `FixedSettings`.

A `Recipe` says how a learner fits, and how much it keeps.
"""

import dataclasses
import math
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from kernelucb._types import Floats, Matrix
from kernelucb.fitting.encoding import (
    BITS,
    AnyEncoding,
    Documents,
    Encoding,
    FrameEncoding,
    fit_encoding,
    fit_frame_encoding,
    plain_encoding,
    saved_encoding,
    side_by_side,
)
from kernelucb.fitting.likelihood import (
    NOISE,
    ROUGH,
    WEIGHTS,
    Block,
    Likelihood,
    Mixture,
    Sample,
    with_norms,
)
from kernelucb.fitting.observations import Frame, RewardScale, Rows
from kernelucb.kernels._base import Kernel
from kernelucb.kernels._standard import inner_products, squared_distances
from kernelucb.ridge.approximate import evenly_spread

_ALL_FACTORS = 2.5e7  # numbers in the factors of all the actions' regressions

_BLOCK, _MOST_ROWS = 300, 4000  # in the likelihood: of one block, which costs its cube, and of all
_MOST_WEIGHTS = 1024  # coordinates, up to which each has a weight of its own
_MOST_OFFERED = 2000  # contexts without a reward that help to set the units
_FADED = 0.1  # a row whose count has been forgotten down to this is left out of the likelihood
_IF_EXACT, _IF_NOISY, _IF_RETURNING = 0.42, 0.75, 0.95  # the factors of `Fit.bonus`
_FLAT = -3.0  # the `signal_gain` below which the rewards so far are taken for noise alone
_IF_FLAT = 1.0, 40.0  # the rough term's variance then, and the metric's weights
_PROBES = 10  # played contexts that are looked for among those on offer


class FixedSettings(NamedTuple):
    """KernelUCB on (reward − offset)/unit. It can stand wherever a `Fit` does.

    Contexts in a matrix reach the kernel as they are, and those in a `Frame` are encoded. For a
    `ContextTimesAction` kernel, a frame's first cell is the action's number, which stays as it is.
    """

    kernel: Kernel
    noise: float  # γ
    eta: float
    offset: float = 0.0
    unit: float = 1.0
    encoding: FrameEncoding | None = None

    @property
    def scale(self) -> RewardScale:
        return RewardScale(-math.inf, math.inf, self.offset, self.unit)

    def fitted_to(self, contexts: Matrix) -> "FixedSettings":
        if not isinstance(contexts, Frame):
            return self
        if isinstance(self.kernel, ContextTimesAction):
            cells = contexts.cells.copy()
            cells[:, 0] = np.nan
            contexts = dataclasses.replace(contexts, cells=cells)
        return self._replace(encoding=plain_encoding(contexts))

    def encoded(self, contexts: Matrix) -> Matrix:
        """The first coordinate of a frame's rows is the action's number, or else 0."""
        if self.encoding is None:
            return contexts
        is_pair = isinstance(self.kernel, ContextTimesAction)
        first = contexts.cells[:, :1] if is_pair else np.zeros((contexts.shape[0], 1))
        return side_by_side([first, *self.encoding.parts(contexts)])

    def bonus(self, n_arms: int, rewards: float, joint: bool) -> float:
        """η·σ̂ is so many standard deviations."""
        return self.eta / math.sqrt(self.noise)


class ContextTimesAction(Kernel):
    """One kernel on the first column, an action's number, times another on the other columns."""

    def __init__(self, on_contexts: Kernel, on_actions: Kernel) -> None:
        self._on_contexts = on_contexts
        self._on_actions = on_actions

    def _matrix(self, X: Matrix, Y: Matrix) -> Floats:
        values = self._on_contexts._matrix(X[:, 1:], Y[:, 1:])
        values *= self._on_actions._matrix(_actions(X), _actions(Y))
        return values

    def _diag(self, X: Matrix) -> Floats:
        return self._on_contexts._diag(X[:, 1:]) * self._on_actions._diag(_actions(X))


def _actions(pairs: Matrix) -> Matrix:
    return pairs[:, :1].toarray() if sparse.issparse(pairs) else pairs[:, :1]


class Recipe(NamedTuple):
    """The defaults are KernelBandit's. The ablation changes the first six, one at a time."""

    ranks: bool = True  # or else a number is only standardised
    mixture: bool = True  # or else the kernel is RBF and a constant
    metric: bool = True  # or else all features have one weight
    bonus: float = 1.0  # a factor on the bonus for exploration
    exact_rows: float = 1000  # a regression with more distinct contexts has so many landmarks
    most_rewards: float = math.inf  # later ones are ignored
    most_rows: int = 12_000  # that are kept at a refit
    longest_wait: int = 6000  # new rewards until a refit
    # Up to so many rewards, each brings a new fit that owes nothing to the last. There is then also
    # a fit before any two rewards differ, which compares them with zero.
    fresh_fits: int = 0
    # The bonus starts at one standard deviation, and is whole at so many rewards an arm.
    full_bonus_at: float = 0.0
    given: FixedSettings | None = None  # settings that are used in place of fitted ones


def for_tables(n_regressions: int, given: FixedSettings | None = None) -> Recipe:
    """The recipe that `compare` measures and the recommender deploys, for a whole table at once."""
    exact_rows = min(1000, max(200, int(math.sqrt(_ALL_FACTORS / n_regressions))))
    return Recipe(exact_rows=exact_rows, most_rows=100_000, longest_wait=50_000, given=given)


class Fit(NamedTuple):
    """A Gaussian process for the standard rewards. The encoding includes the metric."""

    scale: RewardScale
    encoding: AnyEncoding
    logarithms: Floats  # the unknowns of `likelihood`
    returning: float  # from 0 if contexts are always new, to 1 if the same ones come back

    @property
    def kernel(self) -> Mixture:
        return Mixture(*np.exp(self.logarithms[:NOISE]).tolist())

    @property
    def noise(self) -> float:
        return math.exp(self.logarithms[NOISE])

    def encoded(self, contexts: Matrix) -> Matrix:
        """The contexts as the kernel takes them."""
        return with_norms(self.encoding.of(contexts))

    def bonus(self, n_arms: int, rewards: float, joint: bool) -> float:
        """How many standard deviations to add to an arm's mean.

        More arms hide the best one more easily. Contexts that keep changing explore by themselves,
        though less so under noise, or if a `joint` regression lets one arm speak for another. Where
        they come back, only the bonus corrects a bad start, so it is larger, and past 1,000 rewards
        it grows with their logarithm.
        """
        if_new = _IF_NOISY if joint else _IF_EXACT + (_IF_NOISY - _IF_EXACT) * min(self.noise, 1.0)
        if_returning = _IF_RETURNING * max(1.0, math.log(1 + rewards, 1000))
        factor = (1 - self.returning) * if_new + self.returning * if_returning
        return factor * math.sqrt(1 + math.log(n_arms))

    @classmethod
    def from_state(cls, state: list[Any]) -> "Fit":
        """A file holds the tuples as lists."""
        scale, encoding, *others = state
        return cls(RewardScale(*scale), saved_encoding(encoding), *others)


def fit(
    rows: Rows,
    scale: RewardScale | None,
    offered: Matrix | None,
    is_category: Any,
    earlier: Fit | None,
    recipe: Recipe,
) -> Fit:
    """`rows` are distinct, with clipped rewards. The search starts from the `earlier` fit.

    Without a `scale`, no two rewards differ. They are then compared with zero, under the priors.
    """
    some = None if offered is None else offered[:: 1 + offered.shape[0] // _MOST_OFFERED]
    encoding: AnyEncoding
    if isinstance(rows.contexts, Frame):
        encoding = fit_frame_encoding(rows.contexts, some, recipe.ranks)
    else:
        encoding = fit_encoding(rows.contexts, some, is_category, recipe.ranks)
    weights = _Weights(encoding, recipe)
    returning = _returning(rows, encoding, offered)
    sample = _sample(rows, scale, weights) if scale else Sample([], 0.0, 0.0)
    likelihood = Likelihood(sample, weights.kinds, weights.sets, returning, recipe.mixture)
    # Rounding keeps the last digits of the rewards and of the features out of all later choices.
    start = _start(likelihood.prior, weights, earlier, recipe)
    logarithms = likelihood.most_probable(start).round(3)
    if scale and returning > 0.5 and likelihood.signal_gain(logarithms) < _FLAT:
        # A smooth fit to noise would take the arms between those tried for known, and never leave.
        logarithms = likelihood.prior.round(3)
        logarithms[ROUGH], logarithms[WEIGHTS:] = np.log(_IF_FLAT).round(3)
    if scale is None:
        reward = float(rows.means[0]) if len(rows.means) else 0.0
        scale = RewardScale(reward, reward, 0.0, abs(reward) or 1.0)
    return Fit(scale, weights.applied(np.exp(0.5 * logarithms[WEIGHTS:])), logarithms, returning)


class _Weights:
    """The metric of an encoding: a weight for each of some coordinates, and one for each set.

    The sets are the blocks of a frame. Documents, or a table that is too wide, are one set too.
    """

    def __init__(self, encoding: AnyEncoding, recipe: Recipe) -> None:
        self._encoding = encoding
        first, blocks = encoding if isinstance(encoding, FrameEncoding) else (encoding, ())
        self._singles: Encoding | None = None  # the table, if each coordinate has its own weight
        if recipe.metric and isinstance(first, Encoding) and 0 < len(first.weight) <= _MOST_WEIGHTS:
            self._singles = first
        self.kinds = self._singles.kinds if self._singles else np.zeros(0, int)
        self.sets = len(blocks) + (self._singles is None)

    def split(self, contexts: Matrix) -> tuple[Floats, list[Floats]]:
        """The single coordinates of these contexts, and each set's inner products."""
        encoding = self._encoding
        if isinstance(encoding, FrameEncoding):
            parts = encoding.parts(contexts)
        else:
            parts = [encoding.of(contexts)]
        singles = parts.pop(0) if self._singles else np.empty((contexts.shape[0], 0))
        return singles, [inner_products(part, part) for part in parts]

    def applied(self, roots: Floats) -> AnyEncoding:
        """The encoding with its coordinates multiplied by these roots of the weights."""
        first, others = np.split(roots, [len(self.kinds) or 1])
        if isinstance(self._encoding, FrameEncoding):
            return self._encoding.scaled(first, others)
        if isinstance(self._encoding, Documents):
            return self._encoding.scaled(float(first[0]))
        return self._encoding.scaled(first)

    def names(self) -> list[tuple[int, int, float]]:
        """For each weight, what it is in any encoding: its column, its kind and its category."""
        of_sets = [(-1, -1, float(at - self.sets)) for at in range(self.sets)]
        encoding = self._singles
        if encoding is None:
            return of_sets
        bits = np.tile(-2.0 - BITS, len(encoding.hashed))
        last = np.concatenate([encoding.codes, np.full(len(encoding.gaps), -1.0), bits])
        codes = np.append(np.zeros(len(encoding.weight) - len(last)), last).tolist()
        return [*zip(encoding.columns.tolist(), self.kinds.tolist(), codes, strict=True), *of_sets]


def _returning(rows: Rows, encoding: AnyEncoding, offered: Matrix | None) -> float:
    """The share of played contexts that are on offer or, if higher, of rewards that repeat one."""
    if not len(rows.counts):
        return 1.0
    repeats = float((rows.counts - 1).clip(min=0).sum() / rows.counts.sum())
    if offered is None:
        return repeats
    probes = encoding.of(rows.contexts[evenly_spread(rows.counts)[:_PROBES]])
    if not probes.shape[1]:
        return 1.0
    nearest = squared_distances(probes, encoding.of(offered)).min(axis=1)
    return max(repeats, float(np.mean(nearest < 1e-20)))


def _sample(rows: Rows, scale: RewardScale, weights: _Weights) -> Sample:
    """Blocks from each group. Where the rows are too many, the largest groups give up theirs."""
    rows = rows.take(np.flatnonzero(rows.counts >= _FADED))
    counts = rows.counts.clip(min=1.0)  # an old reward is no noisier than a new one
    blocks = []
    groups = sorted((own for _, own in rows.by_group()), key=len)
    room = _MOST_ROWS
    for at, own in enumerate(groups):
        own = own[evenly_spread(counts[own])][: max(1, room // (len(groups) - at))]
        room -= len(own)
        for part in np.array_split(own, math.ceil(len(own) / _BLOCK)):
            contexts = weights.split(rows.contexts[part])
            blocks.append(Block(*contexts, counts[part], scale.standard(rows.means[part])))
    squares = float(counts @ (rows.deviations / scale.spread) ** 2)
    return Sample(blocks, float(counts.sum()) - len(counts), squares)


def _start(prior: Floats, weights: _Weights, earlier: Fit | None, recipe: Recipe) -> Floats:
    """The earlier unknowns. A coordinate that is new starts from the mean of the others."""
    if earlier is None:
        return prior
    start = prior.copy()
    before = earlier.logarithms[WEIGHTS:]
    start[:WEIGHTS] = earlier.logarithms[:WEIGHTS]
    start[WEIGHTS:] = before.mean()
    if len(before) > 1 and len(prior) > WEIGHTS + 1:
        known = dict(zip(_Weights(earlier.encoding, recipe).names(), before.tolist(), strict=True))
        start[WEIGHTS:] = [known.get(name, start[WEIGHTS]) for name in weights.names()]
    return start
