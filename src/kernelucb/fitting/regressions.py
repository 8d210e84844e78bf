"""What the learner asks of a regression, and the two forms that work in the dual.

`JointRegression` is one regression for all actions. `SeparateRegressions` has one for each action.
Each is exact up to the recipe's `exact_rows`, and beyond that uses landmarks. `basis` has the forms
for models that are small.
"""

import math
from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np

from kernelucb._arms import ArmSet, Played, Pool, offered_once, pool_of, rows_of, side_by_side, view
from kernelucb._types import Floats, Ints, Matrix, State
from kernelucb.fitting.fit import Fit, Recipe, Settings
from kernelucb.fitting.likelihood import with_norms
from kernelucb.fitting.observations import Rows, stacked
from kernelucb.kernels._base import Kernel
from kernelucb.kernels._derived import Lookup
from kernelucb.kernels._standard import Delta
from kernelucb.ridge.approximate import LandmarkRidge
from kernelucb.ridge.base import blocks
from kernelucb.ridge.dual import DualRidge
from kernelucb.ridge.exact import ExactRidge

_OVERRUN = 1.25  # times `exact_rows`, at which a regression changes to landmarks without a refit
_MOST_LANDMARKS = 3500  # however many rows may be exact, as a landmark costs more than a row
_MOST_SOLVED = 1e10  # arms × rows², beyond which a first offer's variances are only bounded
_SMALLEST_SHARE = 0.01  # of the actions, below which an offer does not pay for a pool of them all


class Estimate(NamedTuple):
    """The posterior of some actions. Where `is_bound`, a variance is only an upper bound."""

    mean: Floats
    variance: Floats
    is_bound: Any = None
    unresolved: Any = 0.0  # a further variance, which no reward will lower under this fit


class Regression(ABC):
    """The posterior of the standard rewards, under settings that stay as they are.

    A single context comes as the user gave it, so that it can be recognised when its reward comes.
    Many contexts come encoded, and so do the features.
    """

    noise: float  # the variance of a reward around what the regression can learn
    prior_worth: float  # the rewards that the prior on an action's own level is worth
    is_exact = True
    has_contexts = False  # whether a part of the variance is about the round's context alone
    is_full = False  # whether it has outgrown its form, and must be made anew

    @abstractmethod
    def set_actions(self, features: Matrix) -> None:
        """Take a row for each action. The earlier actions are as they were."""

    @abstractmethod
    def add(self, context: Matrix, action: int, value: float, origin: Played | None) -> None:
        """Learn one reward. If arms are rows, `origin` says which pool the context came from."""

    @abstractmethod
    def add_rows(self, rows: Rows) -> None:
        """Learn rows that are distinct."""

    @abstractmethod
    def estimate(self, context: Matrix, among: Ints) -> Estimate:
        """The posterior of these actions, in new arrays."""

    def variances(self, context: Matrix, among: Ints) -> Floats:
        """The exact variances, just after an `estimate` in the same context."""
        return self.estimate(context, among).variance

    def covariance(self, context: Matrix, among: Ints) -> Floats:
        """Just after an `estimate` in the same context."""
        return np.diag(self.variances(context, among))

    @abstractmethod
    def means(self, contexts: Matrix, actions: Ints) -> Floats:
        """The mean of each action in the context beside it."""

    def expansion(self) -> tuple[Matrix, Floats]:
        """The points zᵢ and the weights αᵢ with which a mean is Σ αᵢ·k(zᵢ, x), if there are any."""
        raise NotImplementedError

    @abstractmethod
    def state(self) -> State:
        """What was learnt."""

    @abstractmethod
    def restore(self, state: State) -> None:
        """Take what `state` returned, after `set_actions`."""


def _counted(points: Matrix, rows: Rows) -> State:
    return {"contexts": points, "counts": rows.counts, "sums": rows.counts * rows.means}


def _landmarks(kernel: Kernel, noise: float, learnt: State, most: float) -> LandmarkRidge | None:
    """The regressor from its state, or for rows that are too many for an exact one."""
    if "landmarks" in learnt:
        return LandmarkRidge(kernel, noise, learnt)
    if len(learnt["counts"]) > most:
        return LandmarkRidge.of(kernel, noise, int(min(most, _MOST_LANDMARKS)), **learnt)
    return None


class JointRegression(Regression):
    """A point is an action's number beside the context or, if arms are rows, such a row.

    The regressor keeps its work on a pool of points that comes back: on all the actions if there
    are no contexts, and otherwise on an encoded copy of the arms on offer.
    """

    _ridge: ExactRidge | LandmarkRidge
    _distinct: float  # at least the number of distinct points

    def __init__(self, fitted: Settings, recipe: Recipe, is_short_lived: bool) -> None:
        self._fitted = fitted
        self.noise = fitted.noise
        self.prior_worth = fitted.noise / fitted.level if isinstance(fitted, Fit) else 1.0
        self._recipe = recipe
        self._is_short_lived = is_short_lived  # so that work on a pool would not pay
        self._pools: tuple[tuple[Pool, Pool], ...] = ()  # the last two offered, with their copies
        self._has_scored = False
        self._alike: Lookup | None = None  # the kernel on the actions' features
        if not isinstance(fitted, Fit):
            self._kernel = fitted.kernel
        elif not recipe.arms_are_rows:
            self._alike = Lookup(fitted.mixture, np.zeros((0, 1)), tabulates=False)
            self._kernel = self._alike + fitted.level * Delta()
        elif fitted.returning:
            self._kernel = fitted.mixture + fitted.level * Delta()
        else:  # an arm's own level is then only more noise
            self._kernel = fitted.mixture
        self.restore({"counts": []})

    def set_actions(self, features: Matrix) -> None:
        if self._alike:
            self._alike.look_in(with_norms(features))
        numbers = np.arange(features.shape[0], dtype=float)[:, None]
        self._actions = Pool(numbers, lasting=not self._is_short_lived)

    def add(self, context: Matrix, action: int, value: float, origin: Played | None) -> None:
        token = origin and origin.pool
        copy = next((copy for _, copy in self._pools if copy.token is token), None)
        if origin and copy:
            played = origin._replace(context=copy.contexts[origin.row : origin.row + 1])
        else:
            point = self._points(self._fitted.encoded(context), np.array([action]))
            is_bare = point.shape[1] == 1 and not self._recipe.arms_are_rows
            played = Played(point, action, self._actions.token if is_bare else None)
        self._ridge.add(played, value)
        self._count(1)

    def add_rows(self, rows: Rows) -> None:
        learnt = _counted(self._points(rows.contexts, rows.actions), rows)
        if self._distinct:
            self._ridge.add_counted(**learnt)
            self._count(len(rows.counts))
        else:
            self.restore(learnt)

    def estimate(self, context: Matrix, among: Ints) -> Estimate:
        arms = self._arms(context, among)
        # A large pool pays for its variances only if it is offered again, and a command ends first.
        is_costly = not self._has_scored and len(arms) * self._distinct**2 > _MOST_SOLVED
        self._has_scored = True
        if self.is_exact and not is_costly:
            mean, width = self._ridge.predict(arms)
            return Estimate(mean, self.noise * width**2)
        points = arms.contexts
        return Estimate(self._means(points), self._kernel._diag(points), np.ones(len(arms), bool))

    def variances(self, context: Matrix, among: Ints) -> Floats:
        arms = offered_once(self._arms(context, among).contexts)
        return self.noise * self._ridge.predict(arms)[1] ** 2

    def covariance(self, context: Matrix, among: Ints) -> Floats:
        lower = np.tril(self._ridge.joint(self._arms(context, among)).covariance)
        return lower + np.tril(lower, -1).T

    def means(self, contexts: Matrix, actions: Ints) -> Floats:
        return self._means(self._points(contexts, actions))

    def expansion(self) -> tuple[Matrix, Floats]:
        return self._ridge.expansion()

    def state(self) -> State:
        return self._ridge.state()

    def restore(self, state: State) -> None:
        model = self._kernel, self.noise
        ridge = _landmarks(*model, state, self._recipe.exact_rows)
        self.is_exact = ridge is None
        self._ridge = ridge or ExactRidge(*model)
        if isinstance(self._ridge, ExactRidge):
            self._ridge.restore(state)
        self._distinct = len(state["counts"]) if self.is_exact else -math.inf

    def _count(self, rows: int) -> None:
        self._distinct += rows
        self.is_full = self._distinct > _OVERRUN * self._recipe.exact_rows

    def _means(self, points: Matrix) -> Floats:
        means = np.zeros(points.shape[0])
        played, weights = self.expansion()
        for block in blocks(len(means) if len(weights) else 0, len(weights)):
            means[block] = self._kernel._matrix(points[block], played) @ weights
        return means

    def _points(self, contexts: Matrix, actions: Ints) -> Matrix:
        if not self._recipe.arms_are_rows:
            return side_by_side([actions[:, None].astype(float), contexts])
        return with_norms(contexts) if isinstance(self._fitted, Fit) else contexts

    def _arms(self, context: Matrix, among: Ints) -> ArmSet:
        if isinstance(context, ArmSet):
            return view(self._copy_of(pool_of(context)), rows_of(context))
        encoded = self._fitted.encoded(context)
        count = self._actions.size
        if encoded.shape[1] or len(among) < _SMALLEST_SHARE * count:
            return offered_once(self._points(encoded[np.zeros(len(among), int)], among))
        return view(self._actions, None if len(among) == count else among)

    def _copy_of(self, pool: Pool) -> Pool:
        copy = next((copy for known, copy in self._pools if known is pool), None)
        if copy is None:
            points = self._points(self._fitted.encoded(pool.contexts), np.zeros(0, int))
            copy = Pool(points, pool.lasting, announced=pool.announced)
            copy.token = pool.token
            self._pools = (pool, copy), *self._pools[:1]
        copy.lasting = pool.lasting
        return copy


class _Query(NamedTuple):
    """One context under the regressions as they stand. The dicts have the actions with rewards."""

    context: Matrix
    point: Matrix
    prior: float  # k(x, x)
    values: dict[int, Floats]  # k(zᵢ, x)
    solves: dict[int, tuple[float, Any]]  # those that have been done: a variance, and its column


class SeparateRegressions(Regression):
    """The actions share their settings, but no rewards. That suits contexts of high dimension.

    One row of kernel values gives every action's mean. A variance costs a triangular solve, so at
    first it is only bounded by the prior's.
    """

    has_contexts = True

    def __init__(self, fitted: Settings, recipe: Recipe) -> None:
        self._fitted = fitted
        self.noise = fitted.noise
        self.prior_worth = fitted.noise / fitted.level if isinstance(fitted, Fit) else 1.0
        self._most_exact = recipe.exact_rows
        if isinstance(fitted, Fit):
            mixture = fitted.mixture
            mixture.constant += fitted.level
        self._kernel = mixture if isinstance(fitted, Fit) else fitted.kernel
        self._ridges: dict[int, DualRidge | LandmarkRidge] = {}
        self._expansions: dict[int, tuple[Matrix, Floats]] = {}
        self._last: _Query | None = None  # its reward often comes next, and can use its solve

    def set_actions(self, features: Matrix) -> None:
        """An action gets its regression with its first reward."""

    def add(self, context: Matrix, action: int, value: float, origin: Played | None) -> None:
        query = self._last
        solve = None
        if not (query and query.context is context):
            point = self._points(self._fitted.encoded(context))
        else:
            point = query.point
            if action in query.values:
                solve = self._solved(query, action)[1]
        if action not in self._ridges:
            self._ridges[action] = DualRidge(self._kernel, self.noise, budget=None)
        self._ridges[action].add(Played(point, 0), value, solve)
        self._note_change(action)

    def add_rows(self, rows: Rows) -> None:
        points = self._points(rows.contexts)
        for action, own in rows.by_action():
            self._learn(action, _counted(points[own], rows.take(own)))

    def estimate(self, context: Matrix, among: Ints) -> Estimate:
        point = self._points(self._fitted.encoded(context))
        actions = among.tolist()
        is_known = np.array([action in self._ridges for action in actions])
        known = {a: self._expansions[a] for a in actions if a in self._expansions}
        mean = np.zeros(len(actions))
        values = {}
        if known:
            row = self._kernel._row(point, [points for points, _ in known.values()])
            means = []
            for action, (_, weights) in known.items():
                values[action], row = row[: len(weights)], row[len(weights) :]
                means.append(values[action].dot(weights))
            mean[is_known] = means
        prior = float(self._kernel._diag(point)[0])
        self._last = _Query(context, point, prior, values, {})
        return Estimate(mean, np.full(len(actions), prior), is_known)

    def variances(self, context: Matrix, among: Ints) -> Floats:
        query = self._last
        assert query
        return np.array([self._solved(query, action)[0] for action in among.tolist()])

    def means(self, contexts: Matrix, actions: Ints) -> Floats:
        points = self._points(contexts)
        means = np.zeros(len(actions))
        for action, (played, weights) in self._expansions.items():
            own = np.flatnonzero(actions == action)
            if len(own):
                means[own] = self._kernel._matrix(points[own], played) @ weights
        return means

    def expansion(self) -> tuple[Matrix, Floats]:
        contexts, weights = zip(*self._expansions.values(), strict=True)
        return stacked(contexts), np.concatenate(weights)

    def state(self) -> State:
        return {str(action): ridge.state() for action, ridge in self._ridges.items()}

    def restore(self, state: State) -> None:
        for action, learnt in state.items():
            self._learn(int(action), learnt)

    def _learn(self, action: int, learnt: State) -> None:
        """`learnt` has what `add_counted` takes, or else the state of a `LandmarkRidge`."""
        model = self._kernel, self.noise
        landmarks = None if action in self._ridges else _landmarks(*model, learnt, self._most_exact)
        if landmarks:
            self._ridges[action] = landmarks
            self.is_exact = False
        else:
            self._ridges.setdefault(action, DualRidge(*model, budget=None)).add_counted(**learnt)
        self._note_change(action)

    def _note_change(self, action: int) -> None:
        self._expansions[action] = self._ridges[action].expansion()
        self.is_full |= len(self._expansions[action][1]) > _OVERRUN * self._most_exact
        self._last = None

    def _points(self, contexts: Matrix) -> Matrix:
        return with_norms(contexts) if isinstance(self._fitted, Fit) else contexts

    def _solved(self, query: _Query, action: int) -> tuple[float, Any]:
        if action not in query.values:
            return query.prior, None
        if action not in query.solves:
            query.solves[action] = self._ridges[action].variance(query.values[action], query.prior)
        return query.solves[action]
