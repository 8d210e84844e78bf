"""How much an action's trial is worth beyond its mean: its bonus for exploration.

An action's *level* is the part of its reward that does not depend on the context. What a trial
shows about the level pays in every later round, and what it shows about one context pays little.
So the bonus is √(variance + z² × the level's variance). With

    k  the rewards that the knowledge of the level is worth, which is the noise over its variance,
    H  the rounds that are left to profit, for which the rounds so far stand in, and
    N  the number of actions on offer,

z² is 3 + ½·ln(1 + H/k) + 2·ln(1 + 20·H/(N·k²)). The second term grows with H as a Gittins index
does. The third keeps an action from being judged on a few rewards, where there are rounds enough
for all. In the first few dozen rounds, z² is scaled down. Where contexts come back, what is learnt
about them pays again too, and the 3 applies to the whole variance.

Rewards are seldom normal. So the noise is taken to be that of a variable between two bounds,
dispersion × (mean − bottom) × (top − mean). That is exact for clicks, and nearly constant if the
bounds are far away. A mean near the bottom is skewed upwards, which adds to its bonus. All rewards
here are in standard units.
"""

import copy
import math
from typing import Any, NamedTuple

import numpy as np

from kernelucb._arms import ArmSet, take
from kernelucb._types import Floats, Ints, Matrix, State
from kernelucb.fitting.fit import Fit, Recipe, Settings
from kernelucb.fitting.observations import RewardScale, Rows, first_rows
from kernelucb.fitting.regressions import Regression
from kernelucb.ridge.base import with_room
from kernelucb.ridge.pools import LARGEST_POOL

TIE = 1e-10  # scores this close, in standard deviations of the rewards, are tied
_ALL = slice(None)
_CANDIDATES = 50  # actions that `Offer.top` looks at, for each place in a list

_LEAST = 3.0  # the constant term of z²
_SHORT = 30.0  # the H at which half of z² counts
_PATIENCE = 20.0  # the constant in the third term of z²
# A factor on the variance of arms that have no names and never come back. They may still be the
# same actions in new contexts, whose levels are then part of that variance.
_WITHOUT_NAMES = 1.8
_SKEW = 0.5  # the weight of the term for skewed rewards, as in Wilson's interval
_POOLED = 4.0  # rewards, which the dispersion of all actions counts as in that of each
_WIDER = 1.5  # times the range of the usual rewards, by which an outlier may leave it
_FREE_DOUBLINGS = 4  # of the rounds an action, after which each doubling brings it a trial


class Ranked(NamedTuple):
    """An action, with its mean and its bonus for exploration in the rewards' units."""

    action: int
    mean: float
    bonus: float


class Awaited(NamedTuple):
    """For each action, its decisions that have no reward yet, and those that count as `default`."""

    counts: Floats
    silent: Floats
    default: float


class Tallies:
    """Each action's rewards, whatever their contexts, and the bounds of all but the outliers.

    An outlier counts for more here than in the regression, and so widens its action's bonus. A rare
    large sale is then followed up, and a glitch costs a limited number of trials.
    """

    def __init__(self, rows: Rows, scale: RewardScale, n_actions: int, noise: float) -> None:
        """In `rows`, only equal rewards have been merged."""
        self._scale = scale
        values = self._standard(rows.means)
        first = rows.places == 0
        squares = values**2 + (rows.deviations / scale.spread) ** 2
        weights = [rows.counts * each for each in (1.0, first, values, squares)]
        self.table: Floats = np.zeros((n_actions, 4))  # counts, those at first place, sums, squares
        np.add.at(self.table, rows.actions, np.column_stack(weights))
        self.has_places = not first.all()
        is_usual = (scale.low <= rows.means) & (rows.means <= scale.high)
        usual = rows._replace(means=values).take(np.flatnonzero(is_usual))
        self.lowest = float(usual.means.min(initial=0.0))
        self.highest = float(usual.means.max(initial=0.0))
        n_values = len(np.unique(usual.means))
        self.has_floor = n_values > 1 and bool(usual.counts[usual.means == self.lowest].sum() > 1)
        best = usual.take(np.flatnonzero(usual.means == self.highest))
        n_best = len(np.unique(first_rows(best.contexts, best.actions)))
        # Among many values, two arms may share the highest just because a problem is symmetric.
        self.has_ceiling = n_values > 1 and n_best >= min(n_values, 3)
        self._noise = noise
        self._set_bounds()

    @property
    def counts(self) -> Floats:
        return self.table[:, 0]

    @property
    def firsts(self) -> Floats:
        """Each action's rewards at the first place of a list."""
        return self.table[:, 1]

    def make_room(self, n_actions: int) -> None:
        if n_actions > len(self.table):
            self.table = with_room(self.table, n_actions)
            self.dispersions = self._dispersions(*self.table.T)

    def add(self, action: int, reward: float, place: int, count: float = 1.0) -> None:
        value = float(self._standard(reward))
        own = self.table[action]
        own += (count, count * (place == 0), count * value, count * value * value)
        self.has_places |= place > 0
        is_outlier = not self._scale.low <= reward <= self._scale.high
        if is_outlier or self.lowest <= value <= self.highest:
            self.dispersions[action] = self._dispersions(*own.tolist())
            return
        self.has_floor &= value >= self.lowest
        self.has_ceiling &= value <= self.highest
        self.lowest = min(self.lowest, value)
        self.highest = max(self.highest, value)
        self._set_bounds()

    def state(self) -> State:
        return dict(vars(self))

    @classmethod
    def restored(cls, state: State) -> "Tallies":
        tallies = cls.__new__(cls)
        vars(tallies).update(copy.deepcopy(state))
        tallies._scale = RewardScale(*tallies._scale)
        return tallies

    def _standard(self, rewards: Any) -> Any:
        low, high, level, spread = self._scale
        margin = _WIDER * (high - low)
        return (np.minimum(np.maximum(rewards, low - margin), high + margin) - level) / spread

    def _set_bounds(self) -> None:
        """An extreme that does not recur is no bound, so the bound is put well beyond it."""
        width = self.highest - self.lowest or 1.0
        self.bottom = self.lowest - width * (not self.has_floor)
        self.top = self.highest + width * (not self.has_ceiling)
        counts, _, sums, squares = self.table.T
        within, possible = (each.sum() for each in self._squares(counts, sums, squares))
        rewards = counts.sum() + 1
        self._possible = (possible - self.bottom * self.top) / rewards or 1.0  # by one reward
        self._pooled = min(1.0, self._noise / self._possible)
        self._unexplained = min(1.0, self._noise * rewards / (within + 1))  # by the contexts
        self.dispersions = self._dispersions(*self.table.T)

    def _squares(self, counts: Any, sums: Any, squares: Any) -> tuple[Any, Any]:
        """The squares around an action's mean, and the most that the bounds allow."""
        mean = sums / (counts + 1e-300)
        possible = np.maximum((mean - self.bottom) * (self.top - mean), 0.0)
        return squares - sums * mean, counts * possible

    def _dispersions(self, counts: Any, firsts: Any, sums: Any, squares: Any) -> Any:
        """An action's noise as a share of the most that the bounds allow. It is 1 for clicks."""
        within, possible = self._squares(counts, sums, squares)
        pooled = _POOLED * self._possible
        return (self._unexplained * within + self._pooled * pooled) / (possible + pooled)


class Offer:
    """One round's actions in their context. Its methods know an action by its position among them.

    `horizon` is H. An action's score is its mean plus its bonus.
    """

    def __init__(
        self,
        fitted: Settings,
        regression: Regression,
        tallies: Tallies,
        recipe: Recipe,
        context: Matrix,
        among: Ints,
        horizon: float,
        awaited: Awaited | None,
    ) -> None:
        self._fitted = fitted
        self._regression = regression
        self._tallies = tallies
        self._recipe = recipe
        self._context = context
        self._among = among
        self._horizon = horizon
        self._mean, self._variance, self._is_bound, _ = regression.estimate(context, among)
        self._prior_worth = regression.prior_worth
        self._narrowing: Floats | None = None
        if awaited:
            self._allow_for(awaited)

    def scores(self, k: int) -> Floats:
        """In standard units. They rank the top k rightly, and the others may be too high."""
        scores = self._mean + self._bonuses(_ALL, self._variance)
        batch = k
        while self._is_bound is not None:
            least = np.where(self._is_bound, self._mean, scores)
            could_win = scores >= np.partition(least, -k)[-k] - TIE
            (unsure,) = (could_win & self._is_bound).nonzero()
            if not len(unsure) or could_win.sum() == 1:
                break
            self._make_exact(unsure[np.argsort(-scores[unsure], kind="stable")[:batch]])
            scores = self._mean + self._bonuses(_ALL, self._variance)
            batch *= 4
        if self._tallies.has_places:
            first = self._mean + self._bonuses(_ALL, self._variance, is_first=True)
            scores = np.where(first >= first.max() - TIE, first, scores)
        return scores

    def top(self, k: int) -> list[Ranked]:
        """The k actions to show together, best first. A tie goes to the lowest number.

        Each pick is taken to earn its predicted mean, as in GP-BUCB (Desautels et al., 2014). That
        moves no mean, but narrows the widths of similar actions, so the next pick is seldom a
        near-copy. The picks come from the 50·k highest scores.
        """
        scores = self.scores(k)
        if k == 1:
            return self.ranked(np.array([_first_best(scores)]))
        order = np.argsort(-scores.round(10), kind="stable")
        candidates = np.sort(order[: max(k, min(_CANDIDATES * k, LARGEST_POOL))])
        covariance = self._regression.covariance(self._context, self._among[candidates])
        variance = covariance.diagonal().clip(min=0.0)
        explained = np.zeros((k, len(candidates)))  # the columns of a Cholesky factor
        mean = self._mean[candidates]
        is_taken = np.zeros(len(candidates), bool)
        picks = []
        for place in range(k):
            bonuses = self._bonuses(candidates, variance, place == 0 and self._tallies.has_places)
            at = _first_best(np.where(is_taken, -np.inf, mean + bonuses))
            is_taken[at] = True
            picks.append(self._ranked(candidates[at], bonuses[at]))
            column = covariance[at] - explained[:place, at] @ explained[:place]
            explained[place] = column / math.sqrt(variance[at] + self._regression.noise)
            variance = (variance - explained[place] ** 2).clip(min=0.0)
        return picks

    def ranked(self, positions: Ints) -> list[Ranked]:
        """The estimates of the actions at these positions."""
        if self._is_bound is not None:
            self._make_exact(np.sort(positions))
        bonuses = self._bonuses(positions, self._variance[positions])
        return list(map(self._ranked, positions.tolist(), bonuses.tolist()))

    def _ranked(self, position: int, bonus: float) -> Ranked:
        scale = self._fitted.scale
        mean = float(scale.level + scale.spread * self._mean[position])
        return Ranked(int(self._among[position]), mean, float(scale.spread * bonus))

    def _make_exact(self, positions: Ints) -> None:
        context = self._context
        if isinstance(context, ArmSet):
            context = take(context, positions)
        self._variance[positions] = self._regression.variances(context, self._among[positions])
        self._is_bound[positions] = False

    def _allow_for(self, awaited: Awaited) -> None:
        """Count the silent decisions as default rewards, and narrow the bonus for all awaited ones.

        They will shrink a width by about 1/√(1 + q), where q = awaited/(known + 1). The factor
        1/(1 + q/2) is the same for a small q, and then falls faster: once most of what will be
        known is on its way, one more trial before it comes is only a risk.
        """
        known = self._tallies.counts[self._among]
        self._narrowing = 1 / (1 + awaited.counts[self._among] / (2 * known + 2))
        scale = self._fitted.scale
        default = (awaited.default - scale.level) / scale.spread
        silent = awaited.silent[self._among]
        self._mean += (default - self._mean) * silent / (self._prior_worth + known + silent)

    def _bonuses(self, positions: Any, variance: Floats, is_first: bool = False) -> Floats:
        """Of the actions at these positions, if they have this variance."""
        fitted = self._fitted
        if isinstance(fitted, Fit):
            bonuses = self._worth_of_a_trial(positions, variance, fitted.returning, is_first)
            bonuses *= self._recipe.bonus
        else:
            bonuses = fitted.eta * np.sqrt(variance / fitted.noise)
        return bonuses if self._narrowing is None else bonuses * self._narrowing[positions]

    def _worth_of_a_trial(
        self, positions: Any, variance: Floats, returning: float, is_first: bool
    ) -> Floats:
        """The bonus of this module's docstring. With `is_first`, it is for a list's first place.

        Rewards at lower places say little about the first, which is seen more. They count for no
        more than the prior does, or the first place would keep whatever got there first.
        """
        tallies = self._tallies
        noise = self._regression.noise
        actions = self._among[positions]
        if self._regression.has_contexts:
            worth = self._prior_worth + tallies.counts[actions]  # k
        else:
            worth = noise / (variance + 1e-300)
        if is_first:
            worth = np.minimum(worth, 2 * self._prior_worth + tallies.firsts[actions])
        rounds_each = self._horizon / len(self._among)
        after_one = worth + 1
        judged_on = np.maximum(after_one, self._prior_worth)
        share = self._horizon**2 / (self._horizon**2 + _SHORT**2)  # of z² that counts
        z_squared = 0.5 * np.log1p(self._horizon / after_one)
        z_squared += 2 * np.log1p(_PATIENCE * rounds_each / judged_on**2)
        z_squared *= share * tallies.dispersions[actions]

        mean = self._mean[positions]
        to_top = np.maximum(tallies.top - mean, 1e-100)
        to_bottom = np.maximum(mean - tallies.bottom, 0.0)
        of_level = share * _LEAST * (1 - returning) * noise + z_squared * to_top * to_bottom
        of_whole = 1 + share * _LEAST * returning
        if self._recipe.arms_are_rows and not returning:
            of_whole = _WITHOUT_NAMES
        bonus = np.sqrt(of_whole * variance + of_level / worth)
        bonus += _SKEW * z_squared * np.maximum(to_top - to_bottom, 0.0) / after_one
        if tallies.has_ceiling:  # or an untried action would outbid one that always pays
            bonus *= to_top / np.hypot(bonus, to_top)
        trials = math.log2(rounds_each + 1) - _FREE_DOUBLINGS
        if trials > self._prior_worth:  # without noise, nothing else finds an action that improves
            bonus += (worth < trials) * (tallies.top - tallies.bottom)
        return np.asarray(bonus)


def _first_best(scores: Floats) -> int:
    return int((scores >= scores.max() - TIE).argmax())
