"""A regression that keeps its rewards, and refits its own settings as they come.

`Learner` has the rewards and the schedule of refits. `JointLearner` adds a regressor for all arms.
"""

import math
from abc import ABC, abstractmethod
from typing import Any, TypeAlias

import numpy as np

from kernelucb._arms import ArmSet, Played, Pool, offered_once, pool_of, rows_of, view
from kernelucb._types import Floats, Frozen, Ints, Matrix, State
from kernelucb.fitting.encoding import Encoding, saved_encoding
from kernelucb.fitting.fit import Fit, FixedSettings, Recipe, fit
from kernelucb.fitting.observations import RewardScale, Rows, reward_scale, stacked
from kernelucb.ridge.approximate import LandmarkRidge, evenly_spread, informative_rows
from kernelucb.ridge.base import blocks
from kernelucb.ridge.exact import ExactRidge

_GROWTH = 0.5  # new rewards until a refit, as a share of the old
_OUTLIERS = 2  # since the last fit, which bring the next one forward
_OVERRUN = 1.25  # times `exact_rows`, at which a regression changes to landmarks without a refit
_FORGETTING_STEPS = 4  # in a half-life
_FORGOTTEN = 2.0**-12  # the count below which a row is dropped
_PROBES = 128  # contexts at which the columns' importances are measured
_COUNTERS = "rewards", "_next_fit", "_outliers", "_constant", "_unsettled"

Settings: TypeAlias = Fit | FixedSettings


class Learner(ABC):
    """A subclass holds the regressors, which it makes in `_build` and extends in `_extend`.

    They are always those of `fit` on the `settled` rows, extended by each recent reward. So these
    three are all that is saved. Rewards and contexts come in the user's units.
    """

    _is_joint: bool  # whether one regression serves all arms

    def __init__(self, recipe: Recipe, half_life: float | None = None) -> None:
        self.recipe = recipe
        self._half_life = half_life or math.inf
        self.fit: Settings | None = None  # until two rewards have differed
        self.settled: Rows | None = None
        self.rewards = 0  # all that there have been
        self._next_fit = 0 if recipe.fresh_fits or recipe.given else 2
        self._outliers = 0
        self._constant: float | None = None  # the rewards' one value, while there is no fit
        self._recent: list[Rows] = []
        self._latest: list[tuple[Matrix, int, float]] = []  # those that come after `_recent`
        self._unsettled = 0  # the number of both
        self._room: dict[int, float] = {}  # for each group, the rows that it can still take
        self._overrun = False  # whether some group has taken more
        self._keeps_rows = True  # or else its owner does, and makes a new learner when it is stale

    def add(self, played: Played, group: int, reward: float) -> None:
        """Learn one reward, without refitting."""
        if self.rewards < self.recipe.most_rewards:
            if self._keeps_rows:
                self._latest.append((played.context, group, reward))
            self._count(group, reward)
            if self.fit:
                self._extend(self.fit, played, group, float(self.fit.scale.standard(reward)))

    def add_many(
        self, contexts: Matrix, groups: Ints, rewards: Floats, weights: Floats | None = None
    ) -> None:
        """Learn one reward a row. If it is then stale, `refresh` must come before any score."""
        rows = Rows.single(contexts, groups, rewards, weights)
        if self._keeps_rows:
            self._gather()
            self._recent.append(rows)
        for group, reward in zip(groups.tolist(), rewards.tolist(), strict=True):
            self._count(group, reward)
        if self.fit and not (self._keeps_rows and self.is_stale):
            self._extend_many(self.fit, rows)

    def start_from(self, rows: Rows) -> None:
        """Take these rows as all the rewards so far, and leave a refit due."""
        self.settled = rows
        self._constant = float(rows.means[0])
        self.rewards = self._next_fit = round(rows.counts.sum())

    def ignores_differences(self, contexts: Floats) -> bool:
        """Whether any of these differs from the first in a column that the encoding leaves out."""
        if not (isinstance(self.fit, Fit) and isinstance(self.fit.encoding, Encoding)):
            return False
        unused = contexts[:, ~np.isin(np.arange(contexts.shape[1]), self.fit.encoding.columns)]
        return bool(((unused != unused[0]) & ~np.isnan(unused)).any())

    def refit_within(self, rewards: int) -> None:
        """Bring the next refit forward, since the encoding lacks something that has come up."""
        if self.fit:
            self._next_fit = min(self._next_fit, self.rewards + rewards)

    @property
    def is_stale(self) -> bool:
        """Whether it is time to `refresh`."""
        return self._fit_is_due or (self.fit is not None and self._rebuild_is_due)

    def refresh(self, offered: Matrix | None = None, is_category: Any = None) -> None:
        """Bring the weights of the old rewards up to date, and refit if that is due.

        The arguments are those of `fit_encoding`. Attributes are replaced and not changed, so that
        a shallow copy can be refreshed without the original.
        """
        rows = self._decayed()
        if self._fit_is_due:
            rows = self._refit(rows, offered, is_category)
        self.settled = rows
        self._recent = []
        self._latest = []
        self._unsettled = 0
        self._rebuild()

    @property
    def remembered(self) -> float:
        """About how many rewards count."""
        return min(self.rewards, self._half_life)

    def bonus(self, n_arms: int) -> float:
        """How many standard deviations to add to the mean of each of so many arms."""
        assert self.fit
        bonus = self.recipe.bonus * self.fit.bonus(n_arms, self.remembered, self._is_joint)
        needed = self.recipe.full_bonus_at * n_arms
        if self.recipe.given or self.remembered >= needed:
            return bonus
        return min(bonus, 1 + (bonus - 1) * self.remembered / needed)

    def in_rewards_units(self, mean: Floats, variance: Floats) -> tuple[Floats, Floats]:
        assert self.fit
        level, spread = self.fit.scale.level, self.fit.scale.spread
        return level + spread * mean, spread * np.sqrt(variance)

    def without_a_fit(self, n_arms: int) -> tuple[Floats, Floats]:
        """The means and standard deviations while all rewards are equal."""
        return np.full(n_arms, self._constant or 0.0), np.full(n_arms, math.inf)

    def importances(self, width: int) -> Floats:
        """For each column, its share of the squared change in the means when it alone is shuffled.

        The metric's own weights would mislead: a small one suffices for a linear effect.
        """
        changes = np.zeros(width)
        if self.fit and self.settled:
            contexts = self.settled.contexts[evenly_spread(self.settled.counts)[:_PROBES]]
            order = np.random.default_rng(0).permutation(len(contexts))
            means = self._all_means(self.fit.encoded(contexts))
            for column in range(contexts.shape[1]):
                shuffled = contexts.copy()
                shuffled[order, column] = contexts[np.roll(order, 1), column]
                if not np.array_equal(shuffled[:, column], contexts[:, column], equal_nan=True):
                    moved = self._all_means(self.fit.encoded(shuffled)) - means
                    changes[column] = np.sum(moved**2)
        return changes / (float(changes.sum()) or 1.0)

    def state(self) -> State:
        self._gather()
        fitted = None if self.recipe.given else self.fit
        rows = Frozen(fit=fitted, settled=self.settled, recent=tuple(self._recent))
        return {"rows": rows} | self._counters()

    def restore(self, state: State) -> None:
        saved = state["rows"]
        self.fit = saved["fit"] and Fit.from_state(saved["fit"])
        self.settled = saved["settled"] and Rows(*saved["settled"])
        if self.recipe.given and self.settled:
            self.fit = self.recipe.given.fitted_to(self.settled.contexts)
        self._latest = []
        self._recent = []
        self._rebuild()
        self._restore_counters(state)
        if saved["recent"]:
            rows = Rows.joined([Rows(*each) for each in saved["recent"]])
            self._recent = [rows]
            for group, own in rows.by_group():
                self._take_room(group, len(own))
            if self.fit and not self.is_stale:
                self._extend_many(self.fit, rows)

    def drop_rows(self) -> State:
        """Just after `refresh`, keep only the fit and the regressors, and return them for `resume`.

        Such a learner goes on learning when it is stale, and cannot be refreshed.
        """
        assert self.fit
        self.settled = None
        self._keeps_rows = False
        fitted = self.fit.encoding if isinstance(self.fit, FixedSettings) else self.fit
        kept = {
            "fit": fitted,
            "regressors": [*self._states().items()],
            "room": [*self._room.items()],
        }
        return kept | self._counters()

    def resume(self, state: State) -> None:
        """Become what `drop_rows` left. That needs no fit, and no pass over the rewards."""
        given = self.recipe.given
        fitted = state["fit"]
        self.fit = (
            given._replace(encoding=saved_encoding(fitted)) if given else Fit.from_state(fitted)
        )
        self._restore_counters(state)
        self._room = dict(state["room"])
        self._keeps_rows = False
        self._build(self.fit, dict(state["regressors"]))

    def follow(self, earlier: "Learner", unseen: int) -> None:
        """Take over the fit and its schedule from a learner that lacks so many of the rewards."""
        self.fit = earlier.fit
        self._outliers = earlier._outliers
        self._next_fit = self.rewards + earlier._next_fit - earlier.rewards - unseen

    @property
    def is_exact(self) -> bool:
        """Whether no regression uses landmarks."""
        return math.inf not in self._room.values() or self.recipe.exact_rows == math.inf

    @abstractmethod
    def expansion(self) -> tuple[Matrix, Floats]:
        """The encoded contexts zᵢ and the weights αᵢ of all groups. A mean is Σ αᵢ·k(zᵢ, x)."""

    @abstractmethod
    def _states(self) -> dict[int, State]:
        """Each group's regressor, as `_build` takes it."""

    @abstractmethod
    def _all_means(self, contexts: Floats) -> Floats:
        """Every group's means at these encoded contexts."""

    @abstractmethod
    def _build(self, fitted: Settings, groups: dict[int, State]) -> None:
        """Make the regressors anew. A group has what `add_counted` takes, or its landmarks."""

    @abstractmethod
    def _extend(self, fitted: Settings, played: Played, group: int, value: float) -> None:
        """Give a regressor one standard reward."""

    @abstractmethod
    def _extend_group(self, fitted: Settings, group: int, learnt: State) -> None:
        """Give a regressor the arguments of `add_counted`."""

    def _landmarks_for(self, fitted: Settings, learnt: State) -> LandmarkRidge | None:
        """The regressor for a group that has too many rows for an exact one."""
        model = fitted.kernel, fitted.noise
        if "landmarks" in learnt:
            return LandmarkRidge(*model, learnt)
        if len(learnt["counts"]) <= self.recipe.exact_rows:
            return None
        candidates = informative_rows(*model, **learnt, size=int(self.recipe.exact_rows))
        ridge = LandmarkRidge.among(*model, learnt["contexts"][candidates])
        ridge.add_counted(**learnt)
        return ridge

    @property
    def _fit_is_due(self) -> bool:
        return self.rewards >= self._next_fit or self._outliers >= _OUTLIERS

    @property
    def _rebuild_is_due(self) -> bool:
        return self._overrun or self._unsettled >= self._half_life / _FORGETTING_STEPS

    def _counters(self) -> State:
        return {name: getattr(self, name) for name in _COUNTERS}

    def _restore_counters(self, state: State) -> None:
        vars(self).update({name: state[name] for name in _COUNTERS})

    def _count(self, group: int, reward: float) -> None:
        self.rewards += 1
        self._unsettled += 1
        self._take_room(group, 1)
        if self._constant is None:
            self._constant = reward
        if self.fit:
            self._outliers += not self.fit.scale.low <= reward <= self.fit.scale.high
        elif reward != self._constant:
            self._next_fit = self.rewards

    def _take_room(self, group: int, rows: int) -> None:
        self._room[group] = self._room.get(group, _OVERRUN * self.recipe.exact_rows) - rows
        self._overrun |= self._room[group] < 0

    def _gather(self) -> None:
        if self._latest:
            contexts, groups, rewards = zip(*self._latest, strict=True)
            rows = Rows.single(stacked(contexts), groups, rewards)
            self._recent, self._latest = [*self._recent, rows], []  # at once, in case of Ctrl-C

    def _extend_many(self, fitted: Settings, rows: Rows) -> None:
        for group, learnt in _by_group(fitted, rows).items():
            self._extend_group(fitted, group, learnt)

    def _decayed(self) -> Rows:
        """All the rows. A count halves with each half-life of later rewards."""
        self._gather()
        rows = Rows.joined([self.settled, *self._recent] if self.settled else self._recent)
        ages = np.arange(len(rows.counts))[::-1].clip(max=self._unsettled)
        rows = rows._replace(counts=rows.counts * 0.5 ** (ages / self._half_life))
        remembered = rows.counts >= _FORGOTTEN
        return rows if remembered.all() else rows.take(np.flatnonzero(remembered))

    def _refit(self, rows: Rows, offered: Matrix | None, is_category: Any) -> Rows:
        """Make a new fit, and return the rows to keep."""
        recipe = self.recipe
        wait = min(math.ceil(_GROWTH * rows.counts.sum()), recipe.longest_wait)
        if self.rewards < recipe.fresh_fits:
            wait = 1
        self._next_fit = self.rewards + max(wait, 1)
        self._outliers = 0
        scale = recipe.given.scale if recipe.given else reward_scale(rows)
        distinct = _distinct(rows, scale) if scale else rows.without_repeats()
        if recipe.given:
            self.fit = recipe.given.fitted_to(distinct.contexts)
        elif scale or recipe.fresh_fits:
            is_fresh = self.rewards <= recipe.fresh_fits or not isinstance(self.fit, Fit)
            earlier: Any = None if is_fresh else self.fit
            self.fit = fit(distinct, scale, offered, is_category, earlier, recipe)
            if scale is None:  # the first reward that differs must not wait for a second
                self._outliers = _OUTLIERS - 1
        else:  # An earlier fit stays, if the rewards that differed have been forgotten.
            self._constant = float(rows.means[-1])
        if len(rows.counts) <= recipe.most_rows:
            return rows
        return distinct if len(distinct.counts) <= recipe.most_rows else self._thinned(distinct)

    def _thinned(self, rows: Rows) -> Rows:
        """Keep the informative rows of each group, and give each other's rewards to the nearest."""
        targets = np.arange(len(rows.counts))
        share = self.recipe.most_rows / len(rows.counts)
        for _, own in rows.by_group():
            size = math.ceil(share * len(own))
            if self.fit is None:  # all rewards are equal, so any row can stand for another
                targets[own[size:]] = own[np.arange(size, len(own)) % size]
                continue
            learnt = _learnt(self.fit, rows.take(own))
            kept = informative_rows(self.fit.kernel, self.fit.noise, **learnt, size=size)
            kernel = self.fit.kernel
            points = learnt["contexts"]
            others = np.setdiff1d(np.arange(len(own)), kept)
            centres = points[kept]
            for block in blocks(len(others), size):
                closeness = 2 * kernel._matrix(points[others[block]], centres)
                nearest = (closeness - kernel._diag(centres)).argmax(axis=1)
                targets[own[others[block]]] = own[kept[nearest]]
        return rows.merged(targets)

    def _rebuild(self) -> None:
        self._overrun = False
        self._room = {}
        if self.fit and self.settled:
            groups = _by_group(self.fit, self.settled)
            for group, learnt in groups.items():
                size = len(learnt["counts"])
                most = self.recipe.exact_rows
                self._room[group] = _OVERRUN * most - size if size <= most else math.inf
            self._build(self.fit, groups)


def _distinct(rows: Rows, scale: RewardScale) -> Rows:
    """Rewards are clipped before they are merged, while an outlier still stands alone."""
    return rows._replace(means=scale.clipped(rows.means)).without_repeats()


def _by_group(fitted: Settings, rows: Rows) -> dict[int, State]:
    """Each group's distinct contexts, with their clipped rewards."""
    rows = _distinct(rows, fitted.scale)
    return {group: _learnt(fitted, rows.take(own)) for group, own in rows.by_group()}


def _learnt(fitted: Settings, rows: Rows) -> State:
    """The rows as a regressor's `add_counted` takes them."""
    sums = rows.counts * fitted.scale.standard(rows.means)
    return {"contexts": fitted.encoded(rows.contexts), "counts": rows.counts, "sums": sums}


class JointLearner(Learner):
    """Its regressor sees encoded copies of the pools on offer, and keeps its work on them."""

    _is_joint = True
    _ridge: ExactRidge | LandmarkRidge  # from the first fit on
    _pools: tuple[tuple[Pool, Pool], ...] = ()  # the last two that were offered, with their copies

    def scores_of(self, arms: ArmSet, k: int = 1, narrowing: Floats | None = None) -> Floats:
        """Upper confidence bounds, in standard units. Those below the top k may be inexact.

        `narrowing` has a factor on each arm's bonus.
        """
        assert self.fit
        encoded = self._encoded(arms)
        eta: float | Floats = self.bonus(len(arms)) * math.sqrt(self.fit.noise)
        if narrowing is not None:
            eta = eta * narrowing
        if isinstance(self._ridge, LandmarkRidge):
            return self._ridge.scores(encoded, eta, k)
        if k == 1 and narrowing is None:
            return self._ridge.scores(encoded, float(eta))
        mean, width = self._ridge.predict(encoded)
        return mean + eta * width

    def predict_for(self, arms: ArmSet) -> tuple[Floats, Floats]:
        """The posterior means and standard deviations, in the rewards' units."""
        if self.fit is None:
            return self.without_a_fit(len(arms))
        mean, width = self._ridge.predict(self._encoded(arms))
        return self.in_rewards_units(mean, self.fit.noise * width**2)

    def expansion(self) -> tuple[Matrix, Floats]:
        return self._ridge.expansion()

    def _encoded(self, arms: ArmSet) -> ArmSet:
        assert self.fit
        pool = pool_of(arms)
        copy = next((copy for known, copy in self._pools if known is pool), None)
        if copy is None:
            copy = Pool(self.fit.encoded(pool.contexts), pool.lasting, announced=pool.announced)
            copy.token = pool.token
            self._pools = (pool, copy), *self._pools[:1]
        copy.lasting = pool.lasting
        return view(copy, rows_of(arms))

    def _states(self) -> dict[int, State]:
        return {0: self._ridge.state()} if self.rewards else {}

    def _all_means(self, contexts: Floats) -> Floats:
        return self._ridge.predict(offered_once(contexts))[0]

    def _build(self, fitted: Settings, groups: dict[int, State]) -> None:
        self._pools = ()
        ridge = self._landmarks_for(fitted, groups[0]) if groups else None
        self._ridge = ridge or self._exact_for(fitted, groups.get(0, {"counts": []}))

    def _exact_for(self, fitted: Settings, learnt: State) -> ExactRidge:
        ridge = ExactRidge(fitted.kernel, fitted.noise)
        ridge.restore(learnt)
        earlier = getattr(self, "_ridge", None)
        if isinstance(earlier, ExactRidge):
            ridge.take_over_from(earlier)
        return ridge

    def _extend(self, fitted: Settings, played: Played, group: int, value: float) -> None:
        copy = next((copy for _, copy in self._pools if copy.token is played.pool), None)
        row = slice(played.row, played.row + 1)
        context = copy.contexts[row] if copy else fitted.encoded(played.context)
        self._ridge.add(played._replace(context=context), value)

    def _extend_group(self, fitted: Settings, group: int, learnt: State) -> None:
        self._ridge.add_counted(**learnt)
