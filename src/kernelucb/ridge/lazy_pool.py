"""Lazy variance for a large pool of arms: most rounds look only at the arms that could win."""

import math
from typing import Any

import numpy as np

from kernelucb._arms import ArmSet, Pool, cutoff, on_offer, one_below_another, rows_in_pool, rows_of
from kernelucb._types import Floats, Ints, Matrix
from kernelucb.ridge.base import blocks
from kernelucb.ridge.direct import DirectSolve
from kernelucb.ridge.pool_cache import LONGEST, KernelCache, RecentRewards, fits_single
from kernelucb.ridge.posterior import Posterior, clipped

_FEWEST = 256  # there is room for so many contenders, whatever the budget

WIDTH_ALONE = -1.0  # as a weight, this scores arms by √variance
FEW = 64  # arms, which are quicker to solve for than to bound
_ADMISSION, _UPKEEP = 4.0, 0.3  # a contender's cost at first, and a round; 1 is an arm in a pass
_CACHE_SHARE = 0.85  # of the budget; the rest is for the contenders
# With AVX-512, OpenBLAS gets sums of five products in single precision right, but also adds up what
# lies beside them on the stack. NumPy would warn if that happens to be no number.
_without_false_warnings = np.errstate(invalid="ignore")


class _Contenders:
    """The arms that could win, with moments that have had every reward.

    Their kernel values are copied into one small matrix, so that a reward is one product.
    """

    def __init__(self, pool: Pool, cache: KernelCache, budget: float) -> None:
        self._pool = pool
        self._cache = cache
        self._budget = budget
        self._buffer: Floats = np.empty(0, cache.dtype)
        self.places = np.full(pool.size, -1, np.int32)  # of each arm among them, or −1
        self.rows: Ints = np.empty(0, np.intp)

    def clear(self, recent: RecentRewards) -> None:
        """Start again with no arms, at a time when there are no `recent` rewards."""
        self._recent = recent
        self._columns = recent.contexts
        self._applied = 0
        width = (recent.contexts + LONGEST + 15) // 16 * 16
        affordable = int(self._budget // (self._buffer.itemsize * (width + 24)))
        self.room = max(_FEWEST, min(self._pool.size // 2, affordable))
        if len(self._buffer) < self.room * width:
            size = min(2 * self.room * width, max(affordable, _FEWEST) * (width + 24))
            self._buffer = np.empty(size, self._cache.dtype)
        self._values = self._buffer[: self.room * width].reshape(self.room, width)
        self.places[self.rows] = -1
        self.rows = self.rows[:0]
        self.mean = np.empty(0)
        self.variance = np.empty(0)
        self._contexts: Matrix = self._pool.contexts[:0]

    def admit(self, rows: Ints, mean: Floats, variance: Floats) -> None:
        """Take in more arms, whose moments are those from before the recent rewards."""
        start = len(self.rows)
        end = len(self.rows) + len(rows)
        values = self._values[start:end, : self._columns]
        self._cache.copy(rows, values)
        if self._applied:
            self._recent.apply(values @ self._recent.weights(), mean, variance, self._columns)
        self.places[rows] = np.arange(start, end)
        self.rows = np.concatenate([self.rows, rows])
        self.mean = np.concatenate([self.mean, mean])
        self.variance = np.concatenate([self.variance, variance])
        self._contexts = one_below_another([self._contexts, self._pool.contexts[rows]])

    def correct(self, rows: Ints, mean: Floats, variance: Floats) -> None:
        """Replace the bounds of these arms, where they are contenders, by their exact moments."""
        places = self.places[rows]
        held = places >= 0
        self.mean[places[held]] = mean[held]
        self.variance[places[held]] = variance[held]

    def catch_up(self) -> None:
        """Apply the recent rewards that they have not had."""
        recent = self._recent
        values = self._values[: len(self.rows), : self._recent.contexts]
        if len(values) and recent.count > self._applied:
            if recent.contexts > self._columns:
                new = self._cache.computed(self._contexts, self._columns, recent.contexts)
                values[:, self._columns :] = new
            changes = values @ recent.weights(self._applied)
            recent.apply(changes, self.mean, self.variance, recent.contexts)
        self._columns = recent.contexts
        self._applied = recent.count


class LazyPool(DirectSolve):
    """Keep every arm's mean and variance as of a few rewards ago, and bound its score from those.

    Only the arms whose bound could win are brought up to date. Once they are many, the whole pool
    is: one pass over its kernel values serves all the recent rewards, and takes little longer than
    for one.

    At first the kernel values are in single precision, which halves the time and the memory. The
    moments are then upper bounds, and the arms at the top are solved for exactly. It changes to
    double precision for good if that happens to too many arms, or if all moments are asked for.
    """

    _version: tuple[int, int]  # of the posterior, when `catch_up` last looked
    _contenders: _Contenders

    def __init__(self, posterior: Posterior, pool: Pool, budget: float) -> None:
        super().__init__(posterior)
        self.pool = pool
        self._budget = budget
        self._prior = posterior.kernel._diag(pool.contexts)
        self._largest = float(self._prior.max())  # bounds the size of every kernel value
        self._allowance = 2e4 * pool.size  # for exact solves, in multiply-adds
        self._excess = 0.0  # how far the highest bound has lately been above that arm's score
        self._dtype: Any = None  # until the first call shows which is needed

    def moments(self, arms: ArmSet) -> tuple[Floats, Floats]:
        if self._dtype is not np.float64:
            if len(arms) <= FEW:
                return super().moments(arms)
            self._solve_all(np.float64)
        self.catch_up()
        rows = rows_of(arms)
        near = self._contenders
        if rows is not None and self._admitted(np.unique(rows[near.places[rows] < 0])):
            places = near.places[rows]
            return near.mean[places], clipped(near.variance[places], self._prior[rows])
        self._update_all()
        return on_offer(arms, self._mean), on_offer(arms, self._variance)

    @_without_false_warnings
    def scores(self, arms: ArmSet, weight: float) -> Floats:
        if len(arms) <= FEW:
            return _score(*self.moments(arms), weight)
        if self._dtype is None:
            fits = fits_single(max(self._largest, self.posterior.largest_prior))
            self._solve_all(np.float32 if fits and self._largest else np.float64)
        self.catch_up()
        scores = self._bounds(arms, weight)
        if self._dtype is np.float32 and not self._settled(arms, scores, weight):
            self._solve_all(np.float64)
            return self._bounds(arms, weight)
        return scores

    @_without_false_warnings
    def catch_up(self) -> None:
        """Take in the rows that the posterior has gained."""
        posterior = self.posterior
        dtype = self._dtype
        if dtype is None:
            return
        rows = posterior.rows_since(self._version)
        if rows is None or len(rows) > LONGEST:
            self._solve_all(dtype)
            return
        if self._recent.count + len(rows) > LONGEST:
            self._update_all()
        self._largest = max(self._largest, posterior.largest_prior)
        if not all(self._recent.add(row, self._largest) for row in rows):
            self._solve_all(np.float64)
            return
        self._contenders.catch_up()
        self._version = posterior.version

    def _bounds(self, arms: ArmSet, weight: float) -> Floats:
        """An upper bound on each score. The highest, and any near it, have had every reward."""
        if weight == WIDTH_ALONE:
            bounds: Floats = self._deviation.copy()
        else:
            bounds = self._deviation * self._recent.reach(weight)
            bounds += self._mean
        if self._recent.count:
            self._note_contenders(bounds, weight)
            bar = cutoff(self._best_likely(arms, bounds, weight)) - 1.5 * self._excess
            (doubtful,) = (on_offer(arms, bounds) >= bar).nonzero()
            if not self._brought_up_to_date(_distinct_rows(arms, doubtful), bounds, weight):
                self._update_all()
                return self._bounds(arms, weight)
        elif rows_of(arms) is None and not len(self._contenders.rows):
            self._admitted(_highest(bounds))
        offered: Floats = on_offer(arms, bounds)
        return offered

    def _best_likely(self, arms: ArmSet, bounds: Floats, weight: float) -> float:
        """The best score of the contenders if all are on offer, or else of the highest bounds."""
        likely = self._contenders.rows
        if rows_of(arms) is not None or not len(likely):
            likely = _distinct_rows(arms, _highest(on_offer(arms, bounds)))
            if not self._brought_up_to_date(likely, bounds, weight):
                return -math.inf
        return float(bounds[likely].max())

    def _brought_up_to_date(self, rows: Ints, bounds: Floats, weight: float) -> bool:
        """Make these arms contenders and tighten their bounds, unless a pass is now cheaper."""
        new = rows[self._contenders.places[rows] < 0]
        if not self._admitted(new):
            return False
        if len(new):
            self._note_contenders(bounds, weight)
        return True

    def _note_contenders(self, bounds: Floats, weight: float) -> None:
        near = self._contenders
        bounds[near.rows] = _score(near.mean, np.maximum(near.variance, 0.0), weight)

    def _admitted(self, rows: Ints) -> bool:
        """Make these arms contenders, unless a pass over the whole pool is now cheaper.

        It is, once a round costs more than the rounds since the last pass have on average, with
        that pass.
        """
        near = self._contenders
        uncached = max(0, self._recent.contexts - self._cache.room)
        whole = self.pool.size * (1 + 4 * uncached / (1 + self._recent.contexts))
        cost = _ADMISSION * len(rows) * whole / self.pool.size + _UPKEEP * len(near.rows)
        is_full = len(near.rows) + len(rows) > near.room
        if is_full or cost * self._recent.count > whole + self._spent:
            return False
        self._spent += cost
        if len(rows):
            near.admit(rows, self._mean[rows], self._variance[rows])
        return True

    def _settled(self, arms: ArmSet, scores: Floats, weight: float) -> bool:
        """Make the scores exact that could be the best, or return False if they are too many."""
        size = self.posterior.factor.size
        top = np.array([scores.argmax()])
        highest = scores[top[0]]
        best = self._settle(arms, top, scores, weight)
        (others,) = (scores >= cutoff(best)).nonzero()
        self._allowance += size * (self.pool.size - len(others) * (size / 2 + 150))
        if self._allowance < 0:
            return False
        others = others[others != top[0]]
        for block in blocks(len(others), size):
            best = self._settle(arms, others[block], scores, weight, best)
        self._excess = max(0.98 * self._excess, highest - best)
        return True

    def _settle(
        self, arms: ArmSet, chosen: Ints, scores: Floats, weight: float, best: float = -math.inf
    ) -> float:
        """Solve for the arms at these positions of the offer, and return the best score so far."""
        rows = rows_in_pool(arms, chosen)
        solved = self.posterior.project(self.pool.contexts[rows])
        scores[chosen] = exact = _score(solved.mean, solved.variance, weight)
        self._contenders.correct(rows, solved.mean, solved.variance)
        top = exact.item(exact.argmax())
        if top > best:
            self._keep(arms, chosen.tolist(), solved)
        return max(top, best)

    def _update_all(self) -> None:
        """Apply the recent rewards to every arm."""
        recent = self._recent
        if recent.count:
            recent.apply_to_all(self._cache, self._mean, self._variance)
            if self._dtype is np.float32:  # a contender that was solved for has tighter bounds
                near = self._contenders
                self._mean[near.rows] = np.minimum(self._mean[near.rows], near.mean)
                self._variance[near.rows] = np.minimum(self._variance[near.rows], near.variance)
            clipped(self._variance, self._prior)
            self._start_again(recent.coefficients)

    def _solve_all(self, dtype: Any) -> None:
        """Compute every arm's moments from the factor, at O(m²) each."""
        posterior = self.posterior
        pool = self.pool
        self._version = self.posterior.version
        if dtype is not self._dtype:
            self._dtype = dtype
            shift = 1e-12 * self._largest if dtype is np.float32 else 0.0
            self._cache = KernelCache(posterior, pool, _CACHE_SHARE * self._budget, dtype, shift)
            self._contenders = _Contenders(pool, self._cache, (1 - _CACHE_SHARE) * self._budget)
        self._mean, self._variance = self._solved_in_blocks(pool.contexts)
        coefficients: Any = np.bincount(posterior.sources, posterior.weights()[0])
        self._start_again(coefficients)

    def _start_again(self, coefficients: Floats) -> None:
        self._deviation = np.sqrt(self._variance)
        self._spent = 0.0
        self._recent = RecentRewards(self.posterior, coefficients, self._dtype)
        self._contenders.clear(self._recent)


def _score(mean: Floats, variance: Floats, weight: float) -> Floats:
    deviation: Floats = np.sqrt(variance)
    return deviation if weight == WIDTH_ALONE else mean + weight * deviation


def _highest(scores: Floats) -> Ints:
    return np.argpartition(scores, -FEW)[-FEW:]


def _distinct_rows(arms: ArmSet, chosen: Ints) -> Ints:
    """The pool's rows for these positions of the offer. A subset may hold an arm twice."""
    rows = rows_of(arms)
    return chosen if rows is None else np.unique(rows[chosen])
