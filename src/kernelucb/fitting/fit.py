"""The settings of a Gaussian process: a `Fit` to the rewards, or the user's `FixedSettings`.

A `Recipe` says how a learner fits, and how much it keeps.
"""

import math
from collections.abc import Sequence
from itertools import repeat
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from scipy import sparse

from kernelucb._types import Floats, Ints, Matrix, State
from kernelucb.fitting.encoding import (
    BITS,
    KINDS,
    Encoding,
    FrameEncoding,
    fit_frame_encoding,
    plain_encoding,
)
from kernelucb.fitting.likelihood import (
    LEVEL,
    LINEAR,
    NOISE,
    OWN_CURVED,
    OWN_LINEAR,
    WEIGHTS,
    Block,
    Likelihood,
    Mixture,
    Sample,
    Setting,
    with_norms,
)
from kernelucb.fitting.observations import Frame, RewardScale, Rows
from kernelucb.kernels._base import Kernel
from kernelucb.kernels._standard import inner_products, squared_distances
from kernelucb.ridge.approximate import evenly_spread, informative_rows
from kernelucb.ridge.base import blocks

_ALL_FACTORS = 2.5e7  # numbers in the factors of all the actions' regressions
# For items without contexts.
FRESH_FITS = 200  # so few ratings are quick to fit, and then their order does not matter
_MOST_EXACT, _MOST_WORK = 6000, 6e11  # rewarded items, and all items × their square

_BLOCK, _MOST_ROWS = 200, 3000  # in the likelihood: of one block, which costs its cube, and of all
_MIXED = 0.25  # the share of those rows whose blocks hold all actions alike
_MOST_WEIGHTS = 1024  # coordinates, up to which each has a weight of its own
_MOST_OFFERED = 2000  # contexts without a reward that help to set the units
_FADED = 0.1  # a row whose count has been forgotten down to this is left out of the likelihood
_PROBES = 10  # played contexts that are looked for among those on offer
_IF_RARE = 3.2  # so that, where rewards are rare, the actions' means deviate by 0.8 of their mean
_ARMS_A_REGION, _MOST_REGIONS = 10, 13.0  # of the regions that the prior takes for unrelated
_WITH_FEATURES = 0.1  # a factor on the prior of an action's own part, which features leave less to
_MOST_PLACES = 20  # in a list, after which all places count as the last
_PLACE_PRIOR = 1.0  # rewards, which the belief that places make no difference is worth


class FixedSettings(NamedTuple):
    """KernelUCB on (reward − offset)/unit. It can stand wherever a `Fit` does.

    Contexts in a matrix reach the kernel as they are, and those in a `Frame` are encoded. Each
    action has a regression of its own, unless the kernel is a `ContextTimesAction`.
    """

    kernel: Kernel
    noise: float  # γ
    eta: float
    offset: float = 0.0
    unit: float = 1.0
    contexts: FrameEncoding | None = None

    @property
    def scale(self) -> RewardScale:
        return RewardScale(-math.inf, math.inf, self.offset, self.unit)

    def fitted_to(self, contexts: Matrix) -> "FixedSettings":
        is_frame = isinstance(contexts, Frame)
        return self._replace(contexts=plain_encoding(contexts)) if is_frame else self

    def encoded(self, contexts: Matrix) -> Matrix:
        return self.contexts.of(contexts) if self.contexts else contexts

    def values(self, rewards: Any, places: Any) -> Any:
        """What the regression learns from these rewards."""
        return self.scale.standard(rewards)

    def state(self) -> State:
        return {"contexts": self.contexts and self.contexts.state()}

    def restored(self, state: State) -> "FixedSettings":
        contexts = state["contexts"] and FrameEncoding.from_state(state["contexts"])
        return self._replace(contexts=contexts)


class ContextTimesAction(Kernel):
    """One kernel on the first column, an action's number, times another on the other columns."""

    def __init__(self, on_contexts: Kernel, on_actions: Kernel) -> None:
        self.on_contexts = on_contexts
        self._on_actions = on_actions

    def _matrix(self, X: Matrix, Y: Matrix) -> Floats:
        values = self.on_contexts._matrix(X[:, 1:], Y[:, 1:])
        values *= self._on_actions._matrix(_actions(X), _actions(Y))
        return values

    def _diag(self, X: Matrix) -> Floats:
        return self.on_contexts._diag(X[:, 1:]) * self._on_actions._diag(_actions(X))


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
    # Whether arms come as rows of numbers, without names. Each row is then a context of action 0.
    arms_are_rows: bool = False
    given: FixedSettings | None = None  # settings that are used in place of fitted ones


def for_tables(n_regressions: int, given: FixedSettings | None = None) -> Recipe:
    """The recipe that `compare` measures and the recommender deploys, for a whole table at once."""
    exact_rows = min(1000, max(200, int(math.sqrt(_ALL_FACTORS / n_regressions))))
    return Recipe(exact_rows=exact_rows, most_rows=100_000, longest_wait=50_000, given=given)


def recipe_for(n_items: int, n_regressions: int, has_contexts: bool) -> Recipe:
    """Without contexts the regressor keeps its work on the items, and can stay exact longer."""
    recipe = for_tables(n_regressions)
    if has_contexts:
        return recipe._replace(fresh_fits=1)
    exact_rows = min(_MOST_EXACT, int(math.sqrt(_MOST_WORK / n_items)))
    return recipe._replace(exact_rows=exact_rows, fresh_fits=FRESH_FITS)


class Fit(NamedTuple):
    """The model of `likelihood`, for the standard rewards. The encodings include the metric."""

    scale: RewardScale
    contexts: FrameEncoding
    features: FrameEncoding
    logarithms: Floats  # the unknowns of `likelihood`
    returning: float  # from 0 if contexts are always new, to 1 if the same ones come back
    by_place: Floats  # what each place in a list adds to a reward, beside the first place
    # Corrections from all the rewards: to the variances of an own level, of the rest of an own
    # part, and of the shared part.
    factors: Sequence[float] = (1.0, 1.0, 1.0)

    @property
    def mixture(self) -> Mixture:
        """Its constant is the variance of the level that all actions share."""
        return Mixture(*np.exp(self.logarithms[:NOISE]).tolist())

    @property
    def noise(self) -> float:
        return math.exp(self.logarithms[NOISE])

    @property
    def level(self) -> float:
        """The variance of an action's own level."""
        return self.factors[0] * math.exp(self.logarithms[LEVEL])

    def parts(self) -> tuple[Mixture, Mixture]:
        """The kernels of an action's own part and of the shared part, without their levels."""
        terms = np.exp(self.logarithms[LINEAR:NOISE])
        odds = np.exp(self.logarithms[[OWN_LINEAR, OWN_CURVED, OWN_CURVED]])
        shared = terms / (1 + odds)
        own = self.factors[1] * odds * shared
        shared = self.factors[2] * shared
        return Mixture(0.0, *own.tolist()), Mixture(0.0, *shared.tolist())

    def encoded(self, contexts: Matrix) -> Matrix:
        return self.contexts.of(contexts)

    def values(self, rewards: Any, places: Any) -> Any:
        """What the regression learns: standard rewards, as they would be at the first place."""
        added = self.by_place.take(places, mode="clip") / self.scale.spread
        return self.scale.standard(rewards) - added

    def state(self) -> State:
        encodings = {"contexts": self.contexts.state(), "features": self.features.state()}
        return self._asdict() | encodings

    @classmethod
    def restored(cls, state: State) -> "Fit":
        encodings = {key: FrameEncoding.from_state(state[key]) for key in ("contexts", "features")}
        parts: State = state | encodings | {"scale": RewardScale(*state["scale"])}
        return cls(**parts)


Settings: TypeAlias = Fit | FixedSettings


def learnt(fitted: Settings, rows: Rows) -> Rows:
    """The rows as a regression takes them: distinct, encoded, and with standard rewards."""
    rows = _distinct(fitted, rows)
    return rows._replace(contexts=fitted.encoded(rows.contexts))


def _distinct(fitted: Settings, rows: Rows) -> Rows:
    """Rewards are clipped before they are merged, while an outlier still stands alone."""
    values = fitted.values(rows.means, rows.places)
    return rows._replace(
        means=values, deviations=rows.deviations / fitted.scale.spread
    ).without_repeats()


def thinned(rows: Rows, fitted: Settings | None, most: int) -> Rows:
    """About `most` rows at most, with the same counts and sums for each action and place.

    Repeated contexts are merged first. Then the informative rows are kept, and each other row is
    merged into its nearest. The extreme rewards stay as they are, so none is clipped for good.
    """
    if len(rows.counts) > most:
        rows = rows.without_repeats(
            rows.places, rows.extremes() * (1 + np.arange(len(rows.counts)))
        )
    if len(rows.counts) <= most:
        return rows
    targets = np.arange(len(rows.counts))
    groups = np.where(rows.extremes(), -1 - targets, rows.places + _MOST_PLACES * rows.actions)
    for _, own in rows._replace(actions=groups).by_action():
        size = math.ceil(most * len(own) / len(targets))
        if fitted is None or size == len(own):  # any row can stand for another
            targets[own] = own[np.arange(len(own)) % size]
        else:
            targets[own] = own[_nearest_informative(fitted, rows.take(own), size)]
    return rows.merged(targets)


def _nearest_informative(fitted: Settings, rows: Rows, size: int) -> Ints:
    """For each row, the nearest of so many informative ones."""
    points = fitted.encoded(rows.contexts)
    kernel = fitted.mixture if isinstance(fitted, Fit) else fitted.kernel
    if isinstance(kernel, Mixture):
        points = with_norms(points)
    elif isinstance(kernel, ContextTimesAction):
        kernel = kernel.on_contexts
    sums = rows.counts * fitted.scale.standard(rows.means)
    kept = informative_rows(kernel, fitted.noise, points, rows.counts, sums, size)
    centres = points[kept]
    nearest = np.empty(len(sums), int)
    for block in blocks(len(sums), size):
        closeness = 2 * kernel._matrix(points[block], centres) - kernel._diag(centres)
        nearest[block] = kept[closeness.argmax(axis=1)]
    nearest[kept] = kept
    return nearest


def place_effects(fitted: Fit, rows: Rows, means: Floats) -> Floats:
    """What each place adds to a reward, given the regression's `means` for these rows.

    The best actions get the first places, so the places' own mean rewards would mislead. This is a
    regression of the errors on the place and the action, whose levels are then eliminated. No
    place is taken to be better than the first.
    """
    places = rows.places.clip(max=_MOST_PLACES - 1)
    counts, errors = np.zeros((2, rows.actions.max() + 1, places.max() + 1))
    np.add.at(counts, (rows.actions, places), rows.counts)
    weighted = rows.counts * (fitted.values(rows.means, places) - means)
    np.add.at(errors, (rows.actions, places), weighted)
    shares = counts.T / (counts.sum(axis=1) + fitted.noise / fitted.level)
    information = np.diag(counts.sum(axis=0) + _PLACE_PRIOR) - shares @ counts
    steps = np.linalg.solve(information, errors.sum(axis=0) - shares @ errors.sum(axis=1))
    earlier = fitted.by_place.take(np.arange(len(steps)), mode="clip")
    return np.asarray(np.minimum(earlier + fitted.scale.spread * (steps - steps[0]), 0.0))


def fit(
    rows: Rows,
    scale: RewardScale | None,
    features: Matrix,
    offered: Matrix | None,
    is_category: Any,
    earlier: Fit | None,
    recipe: Recipe,
) -> Fit:
    """The most probable settings. The search starts from the `earlier` fit.

    `features` has a row for each action, and `offered` holds arms without a reward, if arms are
    rows. Without a `scale`, no two rewards differ. They are then compared with zero, under the
    priors.
    """
    reward = float(rows.means[0]) if len(rows.means) else 0.0
    distinct = rows.without_repeats()
    of_contexts = fit_frame_encoding(distinct.contexts, _some(offered), is_category, recipe.ranks)
    played = features[np.unique(rows.actions)]
    of_features = fit_frame_encoding(played, _some(features), is_category, recipe.ranks)
    returning = _returning(distinct, of_contexts, offered)
    unfitted = Fit(
        scale or RewardScale(reward, reward, 0.0, abs(reward) or 1.0),
        of_contexts,
        of_features,
        np.zeros(WEIGHTS),
        returning,
        earlier.by_place if earlier else np.zeros(1),
    )
    metric = _Metric(unfitted, recipe)
    sample = _sample(rows, features, unfitted, metric, recipe) if scale else Sample([], 0.0, 0.0)
    n_arms = (features if offered is None else offered).shape[0]
    setting = _setting(rows, unfitted, metric.dimension, n_arms, recipe)
    likelihood = Likelihood(sample, metric.kinds, metric.sets, setting)
    start = _start(likelihood.prior, metric, earlier, recipe)
    point = likelihood.most_probable(start)
    if returning < 0.5 and len(sample.blocks) > 1:  # repeated contexts would show the noise itself
        point = likelihood.with_validated_noise(point)
    # Rounding keeps the last digits of the rewards and of the features out of all later choices.
    return metric.applied(point.round(3))


def _some(rows: Matrix | None) -> Matrix | None:
    return None if rows is None else rows[:: 1 + rows.shape[0] // _MOST_OFFERED]


def _setting(rows: Rows, unfitted: Fit, dimension: float, n_arms: int, recipe: Recipe) -> Setting:
    """Where rewards are rare, as clicks are, their means differ far less than the rewards."""
    mean = -unfitted.scale.standard(rows.means).min(initial=0.0) or math.inf  # above the lowest
    level = rarity = min(1.0, _IF_RARE * mean**2)
    own = _WITH_FEATURES if recipe.arms_are_rows or not unfitted.features.is_empty else 1.0
    level *= own
    if recipe.arms_are_rows:
        level *= max(unfitted.returning, 0.01)
    has_own_part = not (recipe.arms_are_rows or unfitted.contexts.is_empty)
    # Arms that come back can be searched closely in few dimensions, for a peak that is narrow.
    regions = 1.0 if has_own_part else min(max(n_arms / _ARMS_A_REGION, 1.0), _MOST_REGIONS)
    detail = regions ** (2 * unfitted.returning / max(dimension, 2))
    return Setting(
        unfitted.returning, rarity**1.5, level, detail, own * has_own_part, recipe.mixture
    )


class _Metric:
    """The weights of the encodings' parts: one for each coordinate of a table, and one for a set.

    A set is any other part: documents, vectors, or a table that is too wide.
    """

    def __init__(self, fitted: Fit, recipe: Recipe) -> None:
        self._fitted = fitted
        self._parts = [*fitted.contexts.parts, *fitted.features.parts]
        self._tables: dict[int, Encoding] = {}
        for at, part in enumerate(self._parts):
            if isinstance(part, Encoding) and len(part.weight) <= recipe.metric * _MOST_WEIGHTS:
                self._tables[at] = part
        self._sets = [at for at in range(len(self._parts)) if at not in self._tables]
        kinds = [KINDS * at + table.kinds for at, table in self._tables.items()]
        self.kinds: Ints = np.concatenate([np.zeros(0, int), *kinds])
        self.sets = len(self._sets)
        columns = sum(len(np.unique(table.columns)) for table in self._tables.values())
        self.dimension = math.inf if self.sets else columns
        # Contexts and features together are to be about a distance of 1 apart.
        has_both = not (fitted.contexts.is_empty or fitted.features.is_empty)
        self._unit = math.sqrt(0.5) if has_both else 1.0

    def split(self, contexts: Matrix, features: Matrix) -> tuple[Floats, list[Floats]]:
        """The tables' coordinates of these pairs, and each set's inner products."""
        fitted = self._fitted
        parts = [*fitted.contexts.of_parts(contexts), *fitted.features.of_parts(features)]
        tables = np.hstack([np.empty((contexts.shape[0], 0)), *(parts[at] for at in self._tables)])
        products = [self._unit**2 * inner_products(parts[at], parts[at]) for at in self._sets]
        return self._unit * tables, products

    def applied(self, logarithms: Floats) -> Fit:
        """The fit with these unknowns, whose weights go into its encodings."""
        roots = self._unit * np.exp(0.5 * logarithms[WEIGHTS:])
        ends = np.cumsum([len(table.weight) for table in self._tables.values()], dtype=int)
        *of_tables, of_sets = np.split(roots, ends)
        by_part = dict(zip([*self._tables, *self._sets], [*of_tables, *of_sets], strict=True))
        factors = [by_part[at] for at in range(len(self._parts))]
        contexts = self._fitted.contexts.scaled(factors)
        features = self._fitted.features.scaled(factors[len(contexts.parts) :])
        return self._fitted._replace(contexts=contexts, features=features, logarithms=logarithms)

    def names(self) -> list[Any]:
        """For each weight, what it is in any encoding: its part, column, kind and category."""
        names: list[Any] = []
        for at, table in self._tables.items():
            bits = np.tile(-2.0 - BITS, len(table.hashed))
            last = np.concatenate([table.codes, np.full(len(table.gaps), -1.0), bits])
            codes = np.append(np.zeros(len(table.weight) - len(last)), last).tolist()
            names += zip(repeat(at), table.columns.tolist(), table.kinds.tolist(), codes)
        return names + self._sets


def _returning(rows: Rows, encoding: FrameEncoding, offered: Matrix | None) -> float:
    """The share of the most played contexts that are still on offer.

    A small offer cannot show that, so there the share of rewards that repeat a context also counts.
    """
    if encoding.is_empty or not len(rows.counts):
        return 1.0
    repeats = float((rows.counts - 1).clip(min=0).sum() / rows.counts.sum())
    if offered is None:
        return repeats
    probes = encoding.of(rows.contexts[evenly_spread(rows.counts)[:_PROBES]])
    nearest = squared_distances(probes, encoding.of(offered)).min(axis=1)
    on_offer = float(np.mean(nearest < 1e-20))
    return on_offer if offered.shape[0] > len(rows.counts) else max(repeats, on_offer)


def _sample(rows: Rows, features: Matrix, unfitted: Fit, metric: _Metric, recipe: Recipe) -> Sample:
    """The rows with the most rewards, in blocks.

    The first blocks mix the actions, which shows what the actions share. The others keep each
    action's rows together, which shows best how it depends on the context.
    """
    rows = _distinct(unfitted, rows)
    rows = rows.take(np.flatnonzero(rows.counts >= _FADED))
    counts = rows.counts.clip(min=1.0)  # an old reward is no noisier than a new one
    order = evenly_spread(counts)
    turns = np.empty(len(order), int)  # each row's number among those of its action
    for _, own in rows._replace(actions=rows.actions[order]).by_action():
        turns[own] = np.arange(len(own))
    size = min(len(order), _MOST_ROWS)
    mixed = np.sort(np.argsort(turns, kind="stable")[: int(_MIXED * size)])
    others = np.delete(order, mixed)[: size - len(mixed)]
    chosen = np.append(order[mixed], others[np.argsort(rows.actions[others], kind="stable")])
    found = []
    for part in np.array_split(chosen, math.ceil(len(chosen) / _BLOCK)):
        actions = rows.actions[part]
        is_same = np.equal.outer(*[part if recipe.arms_are_rows else actions] * 2)
        coordinates = metric.split(rows.contexts[part], features[actions])
        found.append(Block(*coordinates, is_same, counts[part], rows.means[part]))
    return Sample(found, float(counts.sum()) - len(counts), float(counts @ rows.deviations**2))


def _start(prior: Floats, metric: _Metric, earlier: Fit | None, recipe: Recipe) -> Floats:
    """The earlier unknowns. A coordinate that is new starts from the mean of the others."""
    if earlier is None or len(earlier.logarithms) == WEIGHTS:
        return prior
    weights = earlier.logarithms[WEIGHTS:]
    known = dict(zip(_Metric(earlier, recipe).names(), weights.tolist(), strict=True))
    usual = weights.mean()
    return np.append(earlier.logarithms[:WEIGHTS], [known.get(n, usual) for n in metric.names()])
