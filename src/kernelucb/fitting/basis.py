"""Regressions whose cost does not grow with the rewards, and that score all actions at once.

`Levels` is for actions with neither contexts nor features. `BasisRegression` expands the shared
part and each action's own part in a few basis functions: as many as the rewards can resolve.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from scipy import linalg

from kernelucb._arms import Played
from kernelucb._types import Floats, Ints, Matrix, State
from kernelucb.fitting.fit import Fit
from kernelucb.fitting.likelihood import Mixture
from kernelucb.fitting.observations import Rows, row_keys
from kernelucb.fitting.regressions import Estimate, Regression
from kernelucb.kernels._standard import inner_products, squared_norms
from kernelucb.ridge.approximate import evenly_spread
from kernelucb.ridge.base import with_room

_LANDMARKS = 180  # rows that span a basis
_SIZES = _LANDMARKS, 400, 800  # landmarks, which a basis with features tries in turn
_NEGLIGIBLE = 0.03  # the share of the noise that such a basis may miss
_RARE = 0.05  # the share of the own part that may lie in rare contexts, which no landmark shows
_SEPARATE = 0.7  # noises that the own basis may lose, times the odds of the own part
# A function is kept if the rewards weigh so much beside its prior. The first few cost little.
_RESOLVED, _FAINT, _CHEAP = 1.0, 0.01, 40
_WORK = 1.2e5  # numbers that one round may read, in the actions' own parts
_SHARED_WORK = 2e7  # multiply-adds of one round, in the shared part
_LEAST_SIZE = 8  # functions, which are allowed however many the actions are
_OF_LEVELS, _OF_FUNCTIONS = 0.5, 8.0  # the variances of the logarithms of `Fit.factors`
_REMEMBERED = 200  # contexts whose expansion is kept
_BLOCK = 2000  # rows that are expanded together


class Levels(Regression):
    """The closed form for a level that all actions share, and a level of each action's own.

    An action's mean weighs its n rewards against the shared level, which counts as n₀ rewards,
    where n₀ is the noise over the variance of an own level.
    """

    def __init__(self, fitted: Fit) -> None:
        self.noise = fitted.noise
        self.prior_worth = fitted.noise / fitted.level
        self._shared_worth = fitted.noise / fitted.mixture._diag(np.zeros((1, 1))).item()
        self._counts: Floats = np.zeros(0)
        self._sums: Floats = np.zeros(0)

    def set_actions(self, features: Matrix) -> None:
        self._counts = with_room(self._counts, features.shape[0])
        self._sums = with_room(self._sums, features.shape[0])

    def add(self, context: Matrix, action: int, value: float, origin: Played | None) -> None:
        self._counts[action] += 1
        self._sums[action] += value

    def add_rows(self, rows: Rows) -> None:
        np.add.at(self._counts, rows.actions, rows.counts)
        np.add.at(self._sums, rows.actions, rows.counts * rows.means)

    def estimate(self, context: Matrix, among: Ints) -> Estimate:
        shrinkage = self.prior_worth / (self.prior_worth + self._counts)
        shared_worth = self._shared_worth + self._counts @ shrinkage
        shared = self._sums @ shrinkage / shared_worth
        shrinkage = shrinkage[among]
        mean = shrinkage * (shared + self._sums[among] / self.prior_worth)
        of_own = self.noise / self.prior_worth
        return Estimate(mean, shrinkage * (of_own + self.noise / shared_worth * shrinkage))

    def means(self, contexts: Matrix, actions: Ints) -> Floats:
        return self.estimate(None, actions).mean

    def state(self) -> State:
        return {"counts": self._counts, "sums": self._sums}

    def restore(self, state: State) -> None:
        self._counts = with_room(state["counts"].copy(), len(self._counts))
        self._sums = with_room(state["sums"].copy(), len(self._sums))


class _Basis(NamedTuple):
    """The leading eigenfunctions of a kernel, by Nyström's method on some landmarks."""

    contexts: Matrix  # of the landmarks
    actions: Ints
    norms: Floats  # ‖z‖²
    projection: Floats  # from the kernel's values at the landmarks to the functions
    eigenvalues: Floats  # all, the largest first. Each is the mean square of its function.
    level: float  # the kernel's mean value, which is the variance of a function's level
    white: float  # the variance that is spread evenly over them, as if it were noise

    @property
    def lost(self) -> float:
        """About the variance that the landmarks miss: twice that of the weaker half of them."""
        return 2 * float(self.eigenvalues[len(self.norms) // 2 :].sum())

    def at(self, kernel: Mixture, products: Floats, norms: Floats) -> tuple[Floats, Floats]:
        """A constant and the functions, and the variance that they miss, at some points.

        The points come as their inner products with the landmarks, and their own ‖z‖².
        """
        norms = norms[:, None]
        functions = kernel.values(products, norms + self.norms) @ self.projection
        missed = kernel._diag(norms) - np.vecdot(functions, functions)
        return np.hstack([np.ones_like(norms), functions]), np.maximum(missed, 0.0)

    def leading(self, worth: float, most: float) -> "_Basis":
        """The functions that rewards of so much precision resolve, but no more than `most`."""
        strengths = (self.eigenvalues - self.white / (len(self.norms) or 1)) * worth
        wanted = max((strengths > _RESOLVED).sum(), (strengths[:_CHEAP] > _FAINT).sum())
        size = min(wanted, max(int(most), _LEAST_SIZE))
        return self._replace(projection=np.ascontiguousarray(self.projection[:, :size]))


def _basis(kernel: Mixture, rows: Rows, features: Matrix | None, size: int) -> _Basis:
    """On the contexts of so many rows, beside their actions' features if those are given."""
    chosen = rows.take(evenly_spread(rows.counts)[:size])
    products = inner_products(chosen.contexts, chosen.contexts)
    if features is not None:
        products += inner_products(features[chosen.actions], features[chosen.actions])
    norms = products.diagonal().copy()
    gram = kernel.values(products, norms[:, None] + norms)
    values, vectors = linalg.eigh(gram, driver="evd")
    white = float(np.median(values).clip(min=0.0)) if len(rows.counts) > size else 0.0
    kept = np.flatnonzero(values > 1e-9 * values.max(initial=0.0))[::-1]
    projection = vectors[:, kept] / np.sqrt(values[kept])
    eigenvalues = values[kept] / len(values)
    level = float(gram.sum()) / (gram.size or 1)
    return _Basis(chosen.contexts, chosen.actions, norms, projection, eigenvalues, level, white)


def bases_for(fitted: Fit, rows: Rows, features: Matrix) -> tuple[_Basis, _Basis] | None:
    """The own and the shared basis, or None if the actions are better learnt separately.

    That is so if they have no features, share little, and each has more to learn than a basis
    holds.
    """
    of_own, of_shared = fitted.parts()
    n_actions = features.shape[0]
    counts = np.bincount(rows.actions, rows.counts, 1)
    total = float(counts.sum())
    usual = float(counts @ counts) / (total or 1)  # the rewards of the usual reward's action
    own = _basis(of_own, rows, None, _LANDMARKS)
    variance, of_all = (part._diag(np.ones((1, 1))).item() for part in (of_own, of_shared))
    lost = own.lost + _RARE * variance
    if fitted.features.is_empty and lost * variance / of_all > _SEPARATE * fitted.noise:
        return None
    most_shared = math.sqrt(_SHARED_WORK / n_actions)
    for size in _SIZES[:1] if fitted.features.is_empty else _SIZES:
        shared = _basis(of_shared, rows, None if fitted.features.is_empty else features, size)
        if shared.white < _NEGLIGIBLE * fitted.noise or size > 2 * most_shared:
            break
    noise = fitted.noise + own.white + shared.white
    shared = shared.leading(total / noise, most_shared)
    half = shared.projection.shape[1] / 2
    most_own = math.sqrt(_WORK / n_actions + half**2) - half  # the root of m·(m + p)·N = _WORK
    return own.leading(usual / noise, most_own), shared


class BasisRegression(Regression):
    """Bayesian linear regression on a shared basis ψ(x, a) and an own basis φ(x).

    A mean reward is wᵀψ + θₐᵀφ. Given w, the posterior of θₐ has the mean Mₐ·(−w, 1) and the
    covariance Pₐ, where Mₐ is the regression of (ψ, reward) on φ over that action's rewards. So an
    action's mean is linear in w, with the slope R = ψ − φᵀMₐ, and a reward updates Mₐ, Pₐ and the
    posterior of w exactly. The first function of each basis is constant.

    What the bases miss of the kernel counts as noise. But what they miss of an action's features is
    the same in every round, so that part is added to the variance of the action's own level.
    """

    has_contexts = True

    def __init__(self, fitted: Fit, bases: Any) -> None:
        self._fitted = fitted
        self._own, self._shared = (_Basis(*basis) for basis in bases)
        self._of_own, self._of_shared = fitted.parts()
        self._noise = fitted.noise
        self.noise = fitted.noise + self._own.white + self._shared.white
        self.prior_worth = self.noise / (fitted.level + self._own.level)
        self._has_features = not fitted.features.is_empty
        own_size, size = (basis.projection.shape[1] + 1 for basis in (self._own, self._shared))
        self._weights = np.zeros(size)  # the mean of w
        self._covariance = np.eye(size)
        self._covariance[0, 0] = fitted.mixture.constant
        self._own_parts = np.zeros((0, own_size, size + 1 + own_size))  # each Mₐ, and Pₐ beside it
        self._feature_products = np.zeros((0, len(self._shared.norms)))  # with the landmarks
        self._feature_norms = np.zeros(0)
        self._unseen = np.zeros(0)  # what the shared basis misses of each action's features
        self._levels = np.zeros(0)  # the prior variance of each action's own level
        self._expansions: dict[Any, tuple[Floats, ...]] = {}  # of the latest contexts

    def set_actions(self, features: Matrix) -> None:
        new = np.arange(len(self._own_parts), features.shape[0])
        size = self._own_parts.shape[1]
        self._unseen = np.append(self._unseen, np.zeros(len(new)))
        levels = np.full(len(new), self._fitted.level)
        if self._has_features:
            products = inner_products(features[new], features[self._shared.actions])
            self._feature_products = np.vstack([self._feature_products, products])
            self._feature_norms = np.append(self._feature_norms, squared_norms(features[new]))
            self._unseen[new] = self._expanded(self._some_context(), new)[3]
            levels += self._unseen[new] + self._of_own.linear * self._feature_norms[new]
        self._levels = np.append(self._levels, levels)
        parts = np.zeros((len(new), *self._own_parts.shape[1:]))
        parts[:, :, -size:] = np.eye(size)
        parts[:, 0, -size] = levels
        self._own_parts = np.concatenate([self._own_parts, parts])

    def add(self, context: Matrix, action: int, value: float, origin: Played | None) -> None:
        own, shared, missed = self._expansion(context, np.array([action]))
        part = self._own_parts[action]
        size = len(self._weights)
        row = own @ part
        gain = row[size + 1 :].copy()
        variance = gain @ own + self._noise + missed[0]  # of the reward, given w
        row[:size] -= shared[0]
        row[size] -= value
        part -= (gain / variance)[:, None] * row
        gain = self._covariance @ row[:size]
        variance += gain @ row[:size]
        self._weights += gain * ((row[size] - row[:size] @ self._weights) / variance)
        self._covariance -= (gain / variance)[:, None] * gain

    def add_rows(self, rows: Rows) -> None:
        size = len(self._weights)
        information = np.zeros((size + 1, size + 1))  # about (w, −1), from these rows
        order = np.argsort(rows.actions, kind="stable")
        for start in range(0, len(order), _BLOCK):
            block = rows.take(order[start : start + _BLOCK])
            own, shared, missed = self._expanded(block.contexts, block.actions)[:3]
            deviations = np.sqrt((self._noise + missed) / block.counts)[:, None]
            own = own / deviations
            targets = np.column_stack([shared, block.means]) / deviations
            for action, at in block.by_action():
                means, covariance = np.hsplit(self._own_parts[action], [size + 1])
                targets[at] -= own[at] @ means
                moments = own[at].T @ targets[at]
                _condition(covariance, own[at].T @ own[at])
                change = covariance @ moments
                means += change
                information -= moments.T @ change
            information += targets.T @ targets
        _condition(self._covariance, information[:size, :size])
        self._weights += self._covariance @ (information[:size] @ np.append(-self._weights, 1.0))

    def estimate(self, context: Matrix, among: Ints) -> Estimate:
        mean, slopes, of_own, missed = self._given_weights(context, among)
        return Estimate(mean, of_own + np.vecdot(slopes @ self._covariance, slopes), None, missed)

    def covariance(self, context: Matrix, among: Ints) -> Floats:
        _, slopes, of_own, _ = self._given_weights(context, among)
        return np.asarray(slopes @ self._covariance @ slopes.T + np.diag(of_own))

    def means(self, contexts: Matrix, actions: Ints) -> Floats:
        own, shared = self._expanded(contexts, actions)[:2]
        own_weights = self._own_parts[:, :, : len(self._weights) + 1] @ np.append(-self._weights, 1)
        return np.asarray(shared @ self._weights + np.vecdot(own, own_weights[actions]))

    def variance_factors(self) -> list[float]:
        """The most probable `Fit.factors`, given all the rewards.

        The fit sees the rewards in small blocks, which cannot tell a weak effect from none. But
        with rare clicks, even a weak effect that is not there costs much.
        """
        size = len(self._weights)
        slopes = self._own_parts[:, :, :size]
        given_weights = self._own_parts[:, :, size + 1 :]
        means = self._own_parts[:, :, size] - slopes @ self._weights
        variances = given_weights.diagonal(0, 1, 2) + np.vecdot(slopes @ self._covariance, slopes)
        levels = self._levels
        return [
            _factor(means[:, 0] / np.sqrt(levels), variances[:, 0] / levels, _OF_LEVELS),
            _factor(means[:, 1:], variances[:, 1:], _OF_FUNCTIONS),
            _factor(self._weights[1:], self._covariance.diagonal()[1:], _OF_FUNCTIONS),
        ]

    def state(self) -> State:
        learnt = {"weights": self._weights, "covariance": self._covariance}
        return learnt | {"bases": (self._own, self._shared), "own_parts": self._own_parts}

    def restore(self, state: State) -> None:
        self._own_parts[: len(state["own_parts"])] = state["own_parts"]
        self._weights, self._covariance = state["weights"].copy(), state["covariance"].copy()

    def _given_weights(self, context: Matrix, among: Ints) -> tuple[Floats, ...]:
        """Each action's mean, its slope R in w, its variance given w, and what is missed."""
        own, shared, missed = self._expansion(context, among)
        size = len(self._weights)
        is_most = 2 * len(among) > len(self._own_parts)
        rows = (own @ self._own_parts)[among] if is_most else own @ self._own_parts[among]
        slopes = shared - rows[:, :size]
        variance = np.maximum(rows[:, size + 1 :] @ own, 0.0)
        return rows[:, size] + slopes @ self._weights, slopes, variance, missed

    def _expansion(self, context: Matrix, among: Ints) -> tuple[Floats, ...]:
        """Of one context as it came. It is kept for its reward, and in case it comes back."""
        if self._has_features:
            own, shared, missed, _ = self._expanded(self._fitted.encoded(context), among)
            return own[0], shared, missed
        (key,) = row_keys(context)
        if key not in self._expansions:
            if len(self._expansions) == _REMEMBERED:
                self._expansions = {}
            own, shared, missed, _ = self._expanded(self._fitted.encoded(context), among)
            self._expansions[key] = own[0], shared, missed
        return self._expansions[key]

    def _expanded(self, contexts: Matrix, actions: Ints) -> tuple[Floats, ...]:
        """φ, ψ, the variance that both miss, and that which ψ misses.

        There is a context for each action, or one for all. Only ψ of features differs by action.
        """
        norms = squared_norms(contexts)
        products = inner_products(contexts, self._own.contexts)
        own, missed = self._own.at(self._of_own, products, norms)
        products = inner_products(contexts, self._shared.contexts)
        if not self._has_features:
            shared, unseen = self._shared.at(self._of_shared, products, norms)
            return own, shared, missed + unseen, unseen
        products = products + self._feature_products[actions]
        norms = norms + self._feature_norms[actions]
        shared, unseen = self._shared.at(self._of_shared, products, norms)
        return own, shared, missed + (unseen - self._unseen[actions]).clip(min=0.0), unseen

    def _some_context(self) -> Matrix:
        """The most frequent one, or the centre before any reward."""
        contexts = self._shared.contexts
        return contexts[:1] if contexts.shape[0] else np.zeros((1, contexts.shape[1]))


def _condition(covariance: Floats, information: Floats) -> None:
    """Replace a covariance by the inverse of its inverse plus this information."""
    solved = np.linalg.solve(np.eye(len(covariance)) + covariance @ information, covariance)
    covariance[:] = (solved + solved.T) / 2


def _factor(means: Floats, variances: Floats, uncertainty: float) -> float:
    """The most probable prior variance of weights that have this posterior under a prior of 1.

    The weights count as independent. The factor's logarithm has the prior variance `uncertainty`.
    """
    is_learnt = variances < 0.999
    logarithms = np.linspace(-7, 3, 41)[:, None]
    means = means[is_learnt]
    variances = variances[is_learnt]
    # Without its prior, a weight has the estimate mean/(1 − v), whose variance is v/(1 − v).
    spreads = np.exp(logarithms) + variances / (1 - variances)
    losses = ((means / (1 - variances)) ** 2 / spreads + np.log(spreads)).sum(axis=1)
    return math.exp(logarithms.item((losses + logarithms[:, 0] ** 2 / uncertainty).argmin()))
