"""The learner: it keeps the rewards, refits its settings as they come, and holds a regression."""

import copy
import math
from typing import Any

import numpy as np

from kernelucb._arms import ArmSet, Played, pool_of
from kernelucb._types import Floats, Frozen, Ints, Matrix, State
from kernelucb.fitting.basis import BasisRegression, Levels, bases_for
from kernelucb.fitting.encoding import Encoding
from kernelucb.fitting.exploration import Awaited, Offer, Tallies
from kernelucb.fitting.fit import (
    ContextTimesAction,
    Fit,
    Recipe,
    Settings,
    fit,
    learnt,
    place_effects,
    recipe_for,
    thinned,
)
from kernelucb.fitting.observations import Frame, Rows, first_rows, reward_scale, stacked
from kernelucb.fitting.regressions import JointRegression, Regression, SeparateRegressions
from kernelucb.ridge.approximate import evenly_spread

_GROWTH = 0.5  # new rewards until a refit, as a share of the old
_SETTLED = 1000  # rewards, beyond which they must double, if the model is small
_OUTLIERS = 2  # since the last fit, which bring the next one forward
_MANY = 250  # rewards at once, for which it is quicker to make the regression anew
_NEW_TO_A_BASIS = 0.2  # a share of the first rewards, whose contexts a basis should span
_FORGETTING_STEPS = 4  # in a half-life
_FORGOTTEN = 2.0**-12  # the count below which a row is dropped
_PROBES = 128  # rows at which the columns' importances are measured
_BLOCK = 500  # contexts whose means are computed together
_COUNTERS = "rewards", "_next_fit", "_outliers", "_constant", "_unsettled"


class Learner:
    """Learns each action's reward in a context. Rewards and contexts come in the user's units.

    `features` has a row for each action, and may have no columns. The regression and the tallies
    are always those of `fit` on the `settled` rows, extended by each recent reward. So these three
    are all that is saved.
    """

    regression: Regression  # from the first fit on, like the tallies
    tallies: Tallies

    def __init__(self, recipe: Recipe, features: Matrix, half_life: float | None = None) -> None:
        self.recipe = recipe
        self.features = features
        self._half_life = half_life or math.inf
        self.fit: Settings | None = None  # until two rewards have differed
        self.settled: Rows | None = None
        self.rewards = 0  # all that there have been
        self._next_fit = 0 if recipe.fresh_fits or recipe.given else 2
        self._outliers = 0
        self._constant: float | None = None  # the rewards' one value, while there is no fit
        self._recent: list[Rows] = []
        self._latest: list[tuple[Matrix, int, float, int]] = []  # those that come after `_recent`
        self._unsettled = 0  # the number of both
        self._is_behind = False  # whether the regression lacks some of them
        self._keeps_rows = True  # or else its owner does, and makes a new learner when it is stale

    def learn(
        self,
        context: Matrix,
        action: int,
        reward: float,
        place: int = 0,
        origin: Played | None = None,
    ) -> None:
        """Learn one reward, without refitting. If arms are rows, `origin` is the played one."""
        if self.rewards >= self.recipe.most_rewards:
            return
        if self._keeps_rows:
            self._latest.append((context, action, reward, place))
        self._count(reward)
        if self.fit:
            self.tallies.add(action, reward, place)
            self.regression.add(context, action, float(self.fit.values(reward, place)), origin)

    def learn_many(self, rows: Rows) -> None:
        """Learn one reward a row. If it is then stale, `refresh` must come before any score."""
        if self._keeps_rows:
            self._gather()
            self._recent.append(rows)
            self._is_behind |= len(rows.means) > _MANY
        for reward in rows.means.tolist():
            self._count(reward)
        if not (self._keeps_rows and self.is_stale):
            self._extend(rows)

    def set_features(self, features: Matrix) -> None:
        """Take more actions. One that differs in a column that had not varied makes a refit due."""
        known = self.features.shape[0]
        self.features = features
        if not self.fit:
            return
        self.tallies.make_room(features.shape[0])
        self.regression.set_actions(self._encoded_features())
        table = self.fit.features.parts[0] if isinstance(self.fit, Fit) else None
        cells = features.cells if isinstance(features, Frame) else features
        if isinstance(table, Encoding) and table.ignores_differences(cells[known - 1 :]):
            self.refit_within(0)

    def refit_within(self, rewards: int) -> None:
        """Bring the next refit forward, since the encoding lacks something that has come up."""
        if self.fit:
            self._next_fit = min(self._next_fit, self.rewards + rewards)

    @property
    def is_stale(self) -> bool:
        """Whether it is time to `refresh`."""
        if self._fit_is_due or not self.fit:
            return self._fit_is_due
        has_aged = self._unsettled >= self._half_life / _FORGETTING_STEPS
        if self.rewards < _MANY and isinstance(self.regression, BasisRegression):
            has_aged |= self._unsettled > _NEW_TO_A_BASIS * self.rewards
        return has_aged or self._is_behind or self.regression.is_full

    def keep_up(self, is_category: Any = None) -> None:
        if self.is_stale:
            self.refresh(is_category=is_category)

    def refresh(self, offered: Matrix | None = None, is_category: Any = None) -> None:
        """Bring the weights of the old rewards up to date, and refit if that is due.

        The arguments are those of `fit_encoding`. Attributes are replaced and not changed, so that
        a shallow copy can be refreshed without the original.
        """
        self.settled = self._decayed()
        self._recent = []
        self._latest = []
        self._unsettled = 0
        is_refitted = self._fit_is_due
        if is_refitted:
            self._refit(self.settled, offered, is_category)
        self._rebuild()
        if is_refitted:
            self._correct(self.settled)
            self._next_fit = self.rewards + self._wait(self.settled.counts.sum())

    @property
    def remembered(self) -> float:
        """About how many rewards count."""
        return min(self.rewards, self._half_life)

    def offer(self, context: Matrix, among: Ints, awaited: Awaited | None = None) -> Offer:
        """These actions, in ascending order, in one context. It needs a fit.

        If arms are rows, the context is their `ArmSet`, and `among` has a 0 for each.

        An action has been on offer for the rounds so far, times the share of all actions that are
        on offer. That also holds where new actions keep replacing old ones.
        """
        assert self.fit
        if isinstance(context, ArmSet):
            returning = self.fit.returning if isinstance(self.fit, Fit) else 1.0
            share = returning * len(among) / pool_of(context).size
        else:
            share = len(among) / self.features.shape[0]
        horizon = share * self.remembered
        parts = self.fit, self.regression, self.tallies, self.recipe
        return Offer(*parts, context, among, horizon, awaited)

    def predict(self, context: Matrix, among: Ints) -> tuple[Floats, Floats]:
        """The posterior means and standard deviations, in the rewards' units."""
        if self.fit is None:
            return np.full(len(among), self._constant or 0.0), np.full(len(among), math.inf)
        mean, variance, is_bound, unresolved = self.regression.estimate(context, among)
        if is_bound is not None:
            variance = self.regression.variances(context, among)
        scale = self.fit.scale
        return scale.level + scale.spread * mean, scale.spread * np.sqrt(variance + unresolved)

    def means(self, contexts: Matrix, actions: Ints) -> Floats:
        """The posterior means alone, in the rewards' units: a row for each of many contexts."""
        assert self.fit
        distinct, rows = np.unique(first_rows(contexts), return_inverse=True)
        means = []
        for block in np.array_split(distinct, math.ceil(len(distinct) / _BLOCK)):
            encoded = self.fit.encoded(contexts[block])
            means.append([self.regression.means(encoded, np.full(len(block), a)) for a in actions])
        return np.asarray(self.fit.scale.level + self.fit.scale.spread * np.hstack(means).T[rows])

    def importances(self, width: int) -> Floats:
        """For each column, its share of the squared change in the means when it alone is shuffled.

        The metric's own weights would mislead: a small one suffices for a linear effect.
        """
        changes = np.zeros(width)
        fitted = self.fit
        if not (isinstance(fitted, Fit) and self.settled):
            return changes
        rows = self.settled.take(evenly_spread(self.settled.counts)[:_PROBES])
        contexts = fitted.encoded(rows.contexts)

        def by_contexts(changed: Floats) -> Floats:
            return self.regression.means(fitted.encoded(changed), rows.actions)

        def by_features(changed: Floats) -> Floats:
            """The means of imagined new actions with these features."""
            regression = copy.copy(self.regression)
            regression.set_actions(fitted.features.of(np.vstack([self.features, changed])))
            return regression.means(contexts, len(self.features) + np.arange(len(changed)))

        order = np.random.default_rng(0).permutation(len(rows.actions))
        tables = {by_contexts: rows.contexts, by_features: self.features[rows.actions]}
        for means_of, table in tables.items():
            means = means_of(table)
            for column in range(table.shape[1]):
                shuffled = table.copy()
                shuffled[order, column] = table[np.roll(order, 1), column]
                if not np.array_equal(shuffled[:, column], table[:, column], equal_nan=True):
                    changes[column] = np.sum((means_of(shuffled) - means) ** 2)
        return changes / (float(changes.sum()) or 1.0)

    def state(self) -> State:
        self._gather()
        fitted = self.fit and self.fit.state()
        kept = Frozen(fit=fitted, settled=self.settled, recent=tuple(self._recent))
        return {"kept": kept} | self._counters()

    def restore(self, state: State) -> None:
        """Make a new learner the one that `state` describes."""
        kept = state["kept"]
        self._restore_fit(kept["fit"], state)
        self.settled = kept["settled"] and Rows(*kept["settled"])
        self._rebuild()
        if kept["recent"]:
            self._recent = [Rows.joined([Rows(*each) for each in kept["recent"]])]
            self._extend(self._recent[0])

    def drop_rows(self) -> State:
        """Just after `refresh`, keep only the fit and what was learnt. Return those for `resume`.

        Such a learner goes on learning when it is stale, and cannot be refreshed.
        """
        assert self.fit
        self.settled = None
        self._keeps_rows = False
        learnt = {"regression": self.regression.state(), "tallies": self.tallies.state()}
        form = type(self.regression).__name__
        return {"fit": self.fit.state(), "form": form} | learnt | self._counters()

    def resume(self, state: State) -> None:
        """Become what `drop_rows` left. That needs no fit, and no pass over the rewards."""
        self._keeps_rows = False
        self._restore_fit(state["fit"], state)
        self.tallies = Tallies.restored(state["tallies"])
        self.tallies.make_room(self.features.shape[0])
        self.regression = self._new_regression(state["form"], state["regression"].get("bases"))
        self.regression.set_actions(self._encoded_features())
        self.regression.restore(state["regression"])

    def follow(self, earlier: "Learner", unseen: int) -> None:
        """Take over the fit and its schedule from a learner that lacks so many of the rewards."""
        self.fit = earlier.fit
        self._outliers = earlier._outliers
        self._next_fit = self.rewards + earlier._next_fit - earlier.rewards - unseen

    @property
    def _fit_is_due(self) -> bool:
        return self.rewards >= self._next_fit or self._outliers >= _OUTLIERS

    def _counters(self) -> State:
        return {name: getattr(self, name) for name in _COUNTERS}

    def _restore_fit(self, fitted: State | None, counters: State) -> None:
        self.fit = (self.recipe.given or Fit).restored(fitted) if fitted else None
        vars(self).update({name: counters[name] for name in _COUNTERS})

    def _count(self, reward: float) -> None:
        self.rewards += 1
        self._unsettled += 1
        if self._constant is None:
            self._constant = reward
        if self.fit:
            self._outliers += not self.fit.scale.low <= reward <= self.fit.scale.high
        elif reward != self._constant:
            self._next_fit = self.rewards

    def _gather(self) -> None:
        if self._latest:
            contexts, *others = zip(*self._latest, strict=True)
            rows = Rows.single(stacked(contexts), *others)
            self._recent, self._latest = [*self._recent, rows], []  # at once, in case of Ctrl-C

    def _extend(self, rows: Rows) -> None:
        if self.fit and len(rows.means):
            columns = rows.actions, rows.means, rows.places, rows.counts
            for each in zip(*(column.tolist() for column in columns), strict=True):
                self.tallies.add(*each)
            self.regression.add_rows(learnt(self.fit, rows))

    def _decayed(self) -> Rows:
        """All the rows. A count halves with each half-life of later rewards."""
        self._gather()
        rows = Rows.joined([self.settled, *self._recent] if self.settled else self._recent)
        ages = np.arange(len(rows.counts))[::-1].clip(max=self._unsettled)
        rows = rows._replace(counts=rows.counts * 0.5 ** (ages / self._half_life))
        remembered = rows.counts >= _FORGOTTEN
        return rows if remembered.all() else rows.take(np.flatnonzero(remembered))

    def _refit(self, rows: Rows, offered: Matrix | None, is_category: Any) -> None:
        recipe = self.recipe
        self._outliers = 0
        scale = reward_scale(rows)
        latest = rows.means[-1:]
        rows = rows.without_repeats(rows.places, rows.means)
        if recipe.given:
            self.fit = recipe.given.fitted_to(rows.contexts)
        elif scale or recipe.fresh_fits:
            is_fresh = self.rewards <= recipe.fresh_fits or not isinstance(self.fit, Fit)
            earlier: Any = None if is_fresh else self.fit
            self.fit = fit(rows, scale, self.features, offered, is_category, earlier, recipe)
            if scale is None:  # the first reward that differs must not wait for a second
                self._outliers = _OUTLIERS - 1
        else:  # An earlier fit stays, if the rewards that differed have been forgotten.
            self._constant = latest.item()
        self.settled = thinned(rows, self.fit, recipe.most_rows)

    def _wait(self, count: float) -> int:
        """The rewards until the next refit. A small model changes little once it has many."""
        if self.rewards < self.recipe.fresh_fits:
            return 1
        is_small = self.fit and not isinstance(self.regression, SeparateRegressions)
        growth = 1.0 if is_small and count > _SETTLED else _GROWTH
        return max(1, min(math.ceil(growth * count), self.recipe.longest_wait))

    def _correct(self, rows: Rows) -> None:
        """Add to a new fit what only the regression on all the rewards can show."""
        fitted = self.fit
        if not isinstance(fitted, Fit):
            return
        if rows.places.any():
            means = self.regression.means(fitted.encoded(rows.contexts), rows.actions)
            self.fit = fitted = fitted._replace(by_place=place_effects(fitted, rows, means))
            self._rebuild()
        if isinstance(self.regression, BasisRegression) and self.rewards > _MANY:
            self.fit = fitted._replace(factors=self.regression.variance_factors())
            self._rebuild()

    def _rebuild(self) -> None:
        self._is_behind = False
        if not (self.fit and self.settled):
            return
        rows = learnt(self.fit, self.settled)
        features = self._encoded_features()
        self.regression = self._new_regression(*self._form_for(rows, features))
        self.regression.set_actions(features)
        self.regression.add_rows(rows)
        n_actions = self.features.shape[0]
        self.tallies = Tallies(self.settled, self.fit.scale, n_actions, self.regression.noise)

    def _form_for(self, rows: Rows, features: Matrix) -> tuple[str, Any]:
        """The name of the cheapest regression that does the fit justice, and its bases if any."""
        fitted = self.fit
        assert fitted
        if self.recipe.arms_are_rows:
            return "JointRegression", None
        if not isinstance(fitted, Fit):
            is_joint = isinstance(fitted.kernel, ContextTimesAction)
            return "JointRegression" if is_joint else "SeparateRegressions", None
        if fitted.contexts.is_empty:
            return "Levels" if fitted.features.is_empty else "JointRegression", None
        bases = bases_for(fitted, rows, features)
        return "BasisRegression" if bases else "SeparateRegressions", bases

    def _new_regression(self, form: str, bases: Any) -> Regression:
        fitted: Any = self.fit
        match form:
            case "Levels":
                return Levels(fitted)
            case "BasisRegression":
                return BasisRegression(fitted, bases)
            case "SeparateRegressions":
                return SeparateRegressions(fitted, self.recipe)
        return JointRegression(fitted, self.recipe, self.rewards < self.recipe.fresh_fits)

    def _encoded_features(self) -> Matrix:
        return self.fit.features.of(self.features) if isinstance(self.fit, Fit) else self.features


def self_tuning(items: Frame, has_contexts: bool, half_life: float | None = None) -> Learner:
    """The learner that the recommender has for these items."""
    count = items.shape[0]
    recipe = recipe_for(count, 1 if items.shape[1] else count, has_contexts)
    return Learner(recipe, items, half_life)


def fitted(items: Frame, rows: Rows, half_life: float | None = None) -> Learner:
    """A `self_tuning` learner after these rewards. It refits as KernelBandit does."""
    learner = self_tuning(items, rows.contexts.shape[1] > 0, half_life)
    learner.recipe = learner.recipe._replace(fresh_fits=1)
    learner.learn_many(rows)
    learner.keep_up()
    return learner
