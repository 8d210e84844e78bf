"""Learners of each action's reward in a context: a regression for each action, or one for all."""

import heapq
import math
from abc import abstractmethod
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import blas

from kernelucb._arms import ArmSet, Played, Pool, offered_once, view
from kernelucb._records import category_code, widened
from kernelucb._types import Floats, Ints, Matrix, State
from kernelucb.fitting.fit import Recipe, for_tables
from kernelucb.fitting.learner import JointLearner, Learner, Settings
from kernelucb.fitting.observations import Frame, first_rows, stacked
from kernelucb.ridge.approximate import LandmarkRidge
from kernelucb.ridge.dual import DualRidge
from kernelucb.ridge.pools import LARGEST_POOL, SmallPool

TIE = 1e-10  # scores this close, in standard deviations of the rewards, are tied
_BLOCK = 500  # contexts whose means are computed together

_SLACK = 1e-8  # by which a bound may fall short of a score that it ties with

_CANDIDATES = 50  # actions that `PairLearner.top` looks at, for each place in a list
_SMALLEST_SHARE = 0.01  # of the actions, below which an offer does not pay for encoding them all

# For items without contexts.
FRESH_FITS = 200  # so few ratings are quick to fit, and then their order does not matter
_FULL_BONUS_AT = 10  # rewards an item. A reader with more feeds than time cannot try them all.
_MOST_EXACT, _MOST_WORK = 4000, 2.5e11  # rewarded items, and all items × their square


class Ranked(NamedTuple):
    """An action, with its mean and its bonus for exploration in the rewards' units."""

    action: int
    mean: float
    bonus: float


class ActionLearner(Learner):
    """A context is one row. `among` holds the actions that are eligible, in ascending order.

    `narrowing` is for the owner to set: a factor on each action's bonus, or None for 1.
    """

    narrowing: Floats | None = None

    def bonuses(self, actions: Ints, n_eligible: int) -> Floats:
        """How many standard deviations to add to the mean of each of these actions."""
        factors = np.ones(len(actions)) if self.narrowing is None else self.narrowing[actions]
        return self.bonus(n_eligible) * factors

    @abstractmethod
    def learn(self, context: Matrix, action: int, reward: float) -> None:
        """Learn one reward, without refitting."""

    @abstractmethod
    def learn_many(
        self, contexts: Matrix, actions: Ints, rewards: Floats, weights: Floats | None = None
    ) -> None:
        """Learn one reward a row. `keep_up` must come before any score."""

    def keep_up(self, is_category: Any = None) -> None:
        """Refit, if that is due."""
        if self.is_stale:
            self.rebuild(is_category)

    def rebuild(self, is_category: Any = None) -> None:
        """Make the regressors anew, after a refit if that is due."""
        self.refresh(self._offered, is_category)

    @property
    def _offered(self) -> Matrix | None:
        """Rows without a reward, which help to set the units of a fit."""
        return None

    @abstractmethod
    def scores(self, context: Matrix, among: Ints, k: int) -> Floats:
        """Upper confidence bounds, in standard units, which rank the top k rightly.

        They are exact if k is the number of actions, and otherwise may be too high.
        """

    @abstractmethod
    def predict(self, context: Matrix, among: Ints) -> tuple[Floats, Floats]:
        """The posterior means and standard deviations, in the rewards' units."""

    def means(self, contexts: Matrix, actions: Ints) -> Floats:
        """The posterior means alone, in the rewards' units: a row for each of many contexts."""
        assert self.fit
        distinct, places = np.unique(first_rows(contexts), return_inverse=True)
        parts = np.array_split(distinct, math.ceil(len(distinct) / _BLOCK))
        means = np.hstack([self._standard_means(contexts[part], actions) for part in parts])
        return np.asarray(self.fit.scale.level + self.fit.scale.spread * means.T[places])

    @abstractmethod
    def _standard_means(self, contexts: Matrix, actions: Ints) -> Floats:
        """A row for each action, with its means in these contexts."""

    def top(self, context: Matrix, among: Ints, k: int) -> list[Ranked]:
        """The k actions to show together, best first. A tie goes to the lowest number."""
        scores = self.scores(context, among, k)
        places = []
        for _ in range(k):
            places.append(_first_best(scores))
            scores[places[-1]] = -np.inf
        return self.ranked(context, among[places], len(among))

    def ranked(self, context: Matrix, actions: Ints, n_eligible: int) -> list[Ranked]:
        """These actions' estimates, in any order."""
        order = actions.argsort()
        mean, deviation = np.array(self.predict(context, actions[order]))[:, order.argsort()]
        bonuses = self.bonuses(actions, n_eligible) * deviation
        return list(map(Ranked, actions.tolist(), mean.tolist(), bonuses.tolist()))


def narrowing(known: Floats, awaited: Floats) -> Floats:
    """The factor on the bonus of actions that have so many rewards, and so many on their way.

    The awaited ones will shrink a width by about 1/√(1 + q), where q = awaited/(known + 1). This
    factor, 1/(1 + q/2), is the same for a small q, and then falls faster: once most of what will be
    known is on its way, one more trial before it comes is only a risk.
    """
    return 1 / (1 + awaited / (2 * known + 2))


def _first_best(scores: Floats) -> int:
    return int((scores >= scores.max() - TIE).argmax())


class _Query(NamedTuple):
    """One context under the regressions as they stand. The dicts have the actions with rewards."""

    context: Matrix
    encoded: Matrix
    prior: float  # k(x, x)
    means: dict[int, float]
    values: dict[int, Floats]  # k(zᵢ, x)
    solves: dict[int, tuple[float, Any]]  # those that have been done: a variance, and its column


class PerActionLearner(ActionLearner):
    """One row of kernel values gives every action's mean. A width costs a triangular solve."""

    _is_joint = False
    _ridges: dict[int, DualRidge | LandmarkRidge]
    _expansions: dict[int, tuple[Matrix, Floats]]
    _last: _Query | None = None  # its reward often comes next, and can use its solve

    def learn(self, context: Matrix, action: int, reward: float) -> None:
        self.add(Played(context, action), action, reward)

    def learn_many(
        self, contexts: Matrix, actions: Ints, rewards: Floats, weights: Floats | None = None
    ) -> None:
        self.add_many(contexts, actions, rewards, weights)

    def scores(self, context: Matrix, among: Ints, k: int) -> Floats:
        """A score is first bounded with the prior's width, then with a cheap bound on its own, and
        then computed. The highest goes on to its next stage, until k are exact and on top.

        One action that leads by its mean alone needs no width, and keeps its bound.
        """
        actions = among.tolist()
        means, query = self._means(context, actions)
        bonuses = self.bonuses(among, len(actions)).tolist()
        self._last = query
        widest = math.sqrt(query.prior)
        scores: list[float] = [m + bonus * widest for m, bonus in zip(means, bonuses, strict=True)]
        loose = {at for at, action in enumerate(actions) if action in query.values}

        def tightened(at: int) -> float:
            if at in loose:
                loose.remove(at)
                ridge, values = self._ridges[actions[at]], query.values[actions[at]]
                width = math.sqrt(ridge.variance_bound(values, query.prior))
                scores[at] = means[at] + bonuses[at] * width
            return scores[at]

        if k == 1 and len(actions) > 1:
            leader, *others = sorted(range(len(actions)), key=means.__getitem__, reverse=True)
            floor = means[leader] - _SLACK
            if all(scores[at] < floor or tightened(at) < floor for at in others):
                return np.array(scores)
        waiting = sorted((-score, at) for at, score in enumerate(scores))
        top: list[float] = []  # a heap of the k highest exact scores
        while waiting and (len(top) < k or -waiting[0][0] >= top[0] - _SLACK):
            _, at = heapq.heappop(waiting)
            if at in loose and len(top) == k:
                heapq.heappush(waiting, (-tightened(at), at))
            else:
                scores[at] = means[at] + bonuses[at] * math.sqrt(self._variance(query, actions[at]))
                heapq.heappush(top, scores[at])
                if len(top) > k:
                    heapq.heappop(top)
        return np.array(scores)

    def predict(self, context: Matrix, among: Ints) -> tuple[Floats, Floats]:
        actions = among.tolist()
        if self.fit is None:
            return self.without_a_fit(len(actions))
        means, query = self._means(context, actions)
        variances = [self._variance(query, action) for action in actions]
        return self.in_rewards_units(np.array(means), np.array(variances))

    def expansion(self) -> tuple[Matrix, Floats]:
        contexts, weights = zip(*self._expansions.values(), strict=True)
        return stacked(contexts), np.concatenate(weights)

    def _means(self, context: Matrix, actions: list[int]) -> tuple[list[float], _Query]:
        assert self.fit
        last = self._last
        if last and last.context is context and last.means.keys() >= set(actions):
            return [last.means[action] for action in actions], last
        kernel = self.fit.kernel
        encoded = self.fit.encoded(context)
        known = {a: self._expansions[a] for a in actions if a in self._expansions}
        means = dict.fromkeys(actions, 0.0)
        values = {}
        if known:
            row = kernel._row(encoded, [contexts for contexts, _ in known.values()])
            for action, (_, weights) in known.items():
                values[action] = row[: len(weights)]
                row = row[len(weights) :]
                means[action] = blas.ddot(values[action], weights)
        prior = float(kernel._diag(encoded)[0])
        return list(means.values()), _Query(context, encoded, prior, means, values, {})

    def _variance(self, query: _Query, action: int) -> float:
        if action not in query.values:
            return query.prior
        if action not in query.solves:
            query.solves[action] = self._ridges[action].variance(query.values[action], query.prior)
        return query.solves[action][0]

    def _standard_means(self, contexts: Matrix, actions: Ints) -> Floats:
        assert self.fit
        known = self._all_means(self.fit.encoded(contexts))
        means = dict(zip(self._expansions, known, strict=True))
        return np.array([means.get(a, np.zeros(contexts.shape[0])) for a in actions.tolist()])

    def _states(self) -> dict[int, State]:
        return {action: ridge.state() for action, ridge in self._ridges.items()}

    def _all_means(self, contexts: Floats) -> Floats:
        assert self.fit
        kernel = self.fit.kernel
        return np.array([kernel._matrix(contexts, Z) @ w for Z, w in self._expansions.values()])

    def _build(self, fitted: Settings, groups: dict[int, State]) -> None:
        self._ridges = {}
        self._last = None
        for action, learnt in groups.items():
            ridge = self._landmarks_for(fitted, learnt)
            if ridge:
                self._ridges[action] = ridge
            else:
                self._ridge_of(fitted, action).add_counted(**learnt)
        self._expansions = {action: ridge.expansion() for action, ridge in self._ridges.items()}

    def _extend(self, fitted: Settings, played: Played, group: int, value: float) -> None:
        ridge = self._ridge_of(fitted, group)
        query = self._last
        if query and query.context is played.context:
            self._variance(query, group)  # which leaves its solve, if the action has rewards
            _, solve = query.solves.get(group, (0.0, None))
            ridge.add(Played(query.encoded, 0), value, solve)
        else:
            ridge.add(Played(fitted.encoded(played.context), 0), value)
        self._expansions[group] = ridge.expansion()
        self._last = None

    def _extend_group(self, fitted: Settings, group: int, learnt: State) -> None:
        ridge = self._ridge_of(fitted, group)
        ridge.add_counted(**learnt)
        self._expansions[group] = ridge.expansion()
        self._last = None

    def _ridge_of(self, fitted: Settings, action: int) -> DualRidge | LandmarkRidge:
        if action not in self._ridges:
            self._ridges[action] = DualRidge(fitted.kernel, fitted.noise, budget=None)
        return self._ridges[action]


class PairLearner(JointLearner, ActionLearner):
    """Features and contexts are `Frame`s, or else arrays with gaps in each other's columns."""

    features: Matrix
    _pool: Pool | None  # the features. Without a context, the regressor keeps its work on them.

    def set_features(self, features: Matrix) -> None:
        self.features = features
        self._pool = None

    def learn(self, context: Matrix, action: int, reward: float) -> None:
        pool = self._pool.token if self._pool and _is_absent(context) else None
        pair = _beside(self.features[action : action + 1], context)
        self.add(Played(pair, action, pool), 0, reward)

    def learn_many(
        self, contexts: Matrix, actions: Ints, rewards: Floats, weights: Floats | None = None
    ) -> None:
        pairs = _beside(self.features[actions], contexts)
        self.add_many(pairs, np.zeros_like(actions), rewards, weights)

    @property
    def _offered(self) -> Matrix:
        return self.features

    def scores(self, context: Matrix, among: Ints, k: int) -> Floats:
        narrowing = None if self.narrowing is None else self.narrowing[among]
        return self.scores_of(self._arms(context, among), k, narrowing)

    def predict(self, context: Matrix, among: Ints) -> tuple[Floats, Floats]:
        return self.predict_for(self._arms(context, among))

    def top(self, context: Matrix, among: Ints, k: int) -> list[Ranked]:
        """Each pick is taken to earn its predicted mean, as in GP-BUCB (Desautels et al., 2014).

        That moves no mean, but narrows the widths of similar actions, so the next pick is seldom a
        near-copy. The picks come from the 50·k highest scores.
        """
        if k == 1:
            return super().top(context, among, k)
        assert self.fit
        order = np.argsort(-self.scores(context, among, k).round(10), kind="stable")
        candidates = np.sort(order[: max(k, min(_CANDIDATES * k, LARGEST_POOL))])
        encoded = self._encoded(self._arms(context, among[candidates]))
        bonuses = self.bonuses(among[candidates], len(among))
        pool = Pool(encoded.contexts, lasting=False)
        prior = self.fit.kernel._diag(pool.contexts)
        posterior = SmallPool(pool, self._ridge.joint(encoded), prior, self.fit.noise, math.inf)
        picks = []
        left = np.arange(len(candidates))
        for _ in range(k):
            mean, variance = posterior.moments(view(pool, left))
            at = _first_best(mean + bonuses[left] * np.sqrt(variance))
            level, deviation = self.in_rewards_units(mean[at], variance[at])
            action = int(among[candidates[left[at]]])
            picks.append(Ranked(action, float(level), float(bonuses[left[at]] * deviation)))
            posterior.add(int(left[at]), float(mean[at]))
            left = np.delete(left, at)
        return picks

    def _standard_means(self, contexts: Matrix, actions: Ints) -> Floats:
        assert self.fit
        means = np.zeros((len(actions), contexts.shape[0]))
        played, weights = self.expansion()
        if not len(weights):
            return means
        for own, action in zip(means, actions, strict=True):
            pairs = _beside(self.features[np.full(len(own), action)], contexts)
            own += self.fit.kernel._matrix(self.fit.encoded(pairs), played) @ weights
        return means

    def _arms(self, context: Matrix, among: Ints) -> ArmSet:
        count = self.features.shape[0]
        if not _is_absent(context) or (self._pool is None and len(among) < _SMALLEST_SHARE * count):
            return offered_once(_beside(self.features[among], context))
        self._pool = self._pool or Pool(self.features, lasting=True)
        self._pool.lasting = self.rewards >= self.recipe.fresh_fits  # or a refit would undo it
        return view(self._pool, None if len(among) == count else among)


def _is_absent(context: Matrix) -> bool:
    return not context.shape[1] if isinstance(context, Frame) else bool(np.isnan(context).all())


def _beside(features: Matrix, contexts: Matrix) -> Matrix:
    if isinstance(features, Frame):
        return features.beside(contexts)
    width = max(contexts.shape[1], features.shape[1])
    return np.fmax(widened(contexts, width), widened(features, width))


def self_tuning(items: Frame, has_contexts: bool, half_life: float | None = None) -> ActionLearner:
    """The learner for these items. Items with equal features are told apart by their numbers."""
    count = items.shape[0]
    if not items.shape[1]:
        return PerActionLearner(recipe_for(count, count, has_contexts), half_life)
    repeats = np.flatnonzero(first_rows(items) != np.arange(count))
    names = np.full(count, np.nan)
    names[repeats] = list(map(category_code, repeats.tolist()))
    learner = PairLearner(recipe_for(count, 1, has_contexts), half_life)
    learner.set_features(Frame.of_column(names, is_category=True).beside(items))
    return learner


def fitted(
    items: Frame, contexts: Frame, actions: Ints, rewards: Floats, half_life: float | None = None
) -> ActionLearner:
    """A `self_tuning` learner after these rewards. It refits as KernelBandit does."""
    learner = self_tuning(items, contexts.shape[1] > 0, half_life)
    learner.recipe = learner.recipe._replace(fresh_fits=1)
    learner.learn_many(contexts, actions, rewards)
    learner.keep_up()
    return learner


def recipe_for(n_items: int, n_regressions: int, has_contexts: bool) -> Recipe:
    """Without contexts the regressor keeps its work on the items, and can stay exact longer."""
    recipe = for_tables(n_regressions)
    if has_contexts:
        return recipe._replace(fresh_fits=1)
    exact_rows = min(_MOST_EXACT, int(math.sqrt(_MOST_WORK / n_items)))
    return recipe._replace(
        exact_rows=exact_rows, fresh_fits=FRESH_FITS, full_bonus_at=_FULL_BONUS_AT
    )
