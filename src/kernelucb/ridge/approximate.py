"""Two approximate regressors, whose cost does not grow with the rounds.

Both project contexts onto the span of a few of them, and run ridge regression on the projections.
`NystromRidge` serves KernelUCB, and grows its dictionary as contexts are played. `LandmarkRidge`
serves the learner, which picks the landmarks at each refit.
"""

import math
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from scipy.linalg import lapack

from kernelucb import _checks
from kernelucb._arms import ArmSet, Played, cutoff, take
from kernelucb._types import Floats, Ints, Matrix, State
from kernelucb.kernels._base import Kernel
from kernelucb.ridge.base import Joint, Ridge, blocks
from kernelucb.ridge.posterior import Posterior
from kernelucb.ridge.primal import SquareRoot

_JITTER = 1e-10  # the noise of a span's posterior: so little that L⁻¹k is the projection

# For landmarks.
_PILOT = 300  # rows, at most, of the regression whose errors pick the others
_NEGLIGIBLE = 0.03  # a candidate is left out if the span misses this share of noise and of signal
_BLOCK, _BATCH = 2000, 64  # rows that enter the factor together: of many, and of single ones

_Projected: TypeAlias = tuple[Floats, float, Floats]  # φ, the variance that it misses, and R⁻ᵀφ


@dataclass(frozen=True)
class Nystrom:
    """Settings of the approximate regressor, for horizons beyond the exact one's reach.

    Contexts are projected onto the span of a dictionary of played ones. A round then costs O(size²)
    an arm, however many rounds there have been.

    Parameters
    ----------
    size : int
        The most contexts in the dictionary.
    tolerance : float
        A played context joins it if more than this share of k(x, x) lies outside its span.

    Examples
    --------
    >>> from kernelucb import KernelUCB
    >>> from kernelucb.kernels import RBF
    >>> policy = KernelUCB(RBF(), approximation=Nystrom(size=100))
    """

    size: int = 400
    tolerance: float = 0.01

    def __post_init__(self) -> None:
        _checks.whole(self.size, "size")
        _checks.probability(self.tolerance, "tolerance")


class NystromRidge(Ridge):
    """The dictionary is a noiseless posterior. The regression on its projections is a QR factor.

    A played context joins the dictionary if the span misses too much of it. Earlier observations
    keep the projection that they had, and what the span misses of an arm is added to its width.
    """

    def __init__(self, kernel: Kernel, gamma: float, settings: Nystrom) -> None:
        self._gamma = gamma
        self._settings = settings
        self._dictionary = Posterior(kernel, _JITTER)
        self._root = SquareRoot(0, gamma)

    def add(self, played: Played, reward: float) -> None:
        """Add the context to the dictionary if the span misses it, and learn its projection."""
        dictionary, size = self._dictionary, self._dictionary.factor.size
        column = dictionary.project(played.context).column(0)
        features, missed, prior = column
        novel = missed > self._settings.tolerance * prior + 2 * _JITTER
        # With white noise in the kernel, even a member of the dictionary looks novel.
        if novel and size < self._settings.size and not dictionary.history.holds(played.context):
            dictionary.append(played, 0.0, column)
            features = dictionary.factor.last_row()
            self._root.widen(self._gamma)
        self._root.add(features[None], np.array([reward]))

    def add_many(self, contexts: Matrix, rewards: Floats) -> None:
        for row, reward in enumerate(rewards):
            self.add(Played(contexts[row : row + 1], row), float(reward))

    def predict(self, arms: ArmSet) -> tuple[Floats, Floats]:
        """The width adds what the span misses of an arm to that of its projection."""
        contexts = arms.contexts
        mean = np.zeros(len(arms))
        width = np.empty(len(arms))
        for block in blocks(len(arms), self._dictionary.factor.size):
            solved, _, missed, _ = self._dictionary.project(contexts[block])
            squared: Floats | float = 0.0
            if len(solved):
                mean[block], squared = self._root.moments(solved.T)
            width[block] = np.sqrt(squared + missed / self._gamma)
        return mean, width

    def log_determinant(self) -> float:
        """That of the projections."""
        return self._root.log_determinant(self._gamma)

    def state(self) -> State:
        contexts = self._dictionary.history.contexts
        return {"dictionary": contexts, "triangle": self._root.triangle.copy()}

    def restore(self, state: State) -> None:
        self._dictionary = _span_of(self._dictionary.kernel, state["dictionary"])
        self._root.triangle = np.array(state["triangle"], order="F")


class LandmarkRidge:
    """Nyström's regression with the correction of FITC (Snelson and Ghahramani, 2006).

    The variance that the landmarks' span misses of a context is added to the noise of that
    context's reward. With every context a landmark, it is exact. An observation or a width costs
    O(m²) for m landmarks, and a mean O(m).

    A context's features are φ = L⁻¹k, where LLᵀ is the landmarks' Gram matrix, and the regression
    on them is a QR factor R. Single rewards wait to enter R together, which is much quicker.
    Meanwhile they update the posterior of Rθ, whose covariance is γ(I − VᵀV), with a row of V each.

    Its methods mean the same as those of `DualRidge`.
    """

    def __init__(self, kernel: Kernel, gamma: float, state: State) -> None:
        size = state["landmarks"].shape[0]
        self._kernel = kernel
        self._gamma = gamma
        self._span = _span_of(kernel, state["landmarks"])
        self._root = SquareRoot(0, gamma)
        self._root.triangle = lapack.dtpttr(size + 1, state["triangle"])[0]
        self._vectors = np.empty((_BATCH, size))  # V
        self._waiting: list[Floats] = []  # weighted features, each followed by its reward
        self._weights: Floats | None = None  # α, until the next reward
        self._leading_covariance: Floats | None = None  # of the first quarter of θ, once needed
        self._settle()

    @classmethod
    def among(cls, kernel: Kernel, gamma: float, candidates: Matrix) -> "LandmarkRidge":
        """Pivoted Cholesky keeps the candidates that add to the span. Noisy rewards need few."""
        gram = kernel._matrix(candidates, candidates)
        signal = gram.diagonal().mean() - gram.mean()  # the prior variance among the candidates
        tolerance = max(_NEGLIGIBLE * min(gamma, signal), 1e-8 * gram.diagonal().max())
        _, pivots, size, _ = lapack.dpstrf(gram.T, tolerance, overwrite_a=True)
        empty = _packed(SquareRoot(size, gamma).triangle)
        return cls(kernel, gamma, {"landmarks": candidates[pivots[:size] - 1], "triangle": empty})

    def add(self, played: Played, reward: float, column: _Projected | None = None) -> None:
        features, missed, whitened = column or self._project(played.context)
        weight = 1 / math.sqrt(1 + missed / self._gamma)
        earlier = self._vectors[: len(self._waiting)]
        row = weight * whitened
        covariance = row - (earlier @ row) @ earlier
        pivot = math.sqrt(1 + row @ covariance)
        self._mean += covariance * ((weight * reward - row @ self._mean) / pivot**2)
        self._vectors[len(self._waiting)] = covariance / pivot
        self._weights = None
        self._waiting.append(weight * np.append(features, reward))
        if len(self._waiting) == len(self._vectors):
            self._settle()

    def add_counted(self, contexts: Matrix, counts: Floats, sums: Floats) -> None:
        """A row's mean reward has the noise γ/count + what the span misses."""
        for start in range(0, len(counts), _BLOCK):
            rows = slice(start, start + _BLOCK)
            features, _, missed, _ = self._span.project(contexts[rows])
            weights = 1 / np.sqrt(1 / counts[rows] + missed / self._gamma)
            self._root.add((features * weights).T, weights * sums[rows] / counts[rows])
        self._settle()

    def predict(self, arms: ArmSet) -> tuple[Floats, Floats]:
        contexts = arms.contexts
        mean, width = np.empty((2, len(arms)))
        for block in blocks(len(arms), len(self._mean)):
            features, _, missed, _ = self._span.project(contexts[block])
            whitened = self._root.whiten(features.T)
            mean[block] = self._mean @ whitened
            width[block] = np.sqrt(self._variance(missed, whitened) / self._gamma)
        return mean, width

    def joint(self, arms: ArmSet) -> Joint:
        """The posterior of these arms. What the span misses of them keeps its prior covariance."""
        contexts = arms.contexts
        features = self._span.project(contexts).solved
        whitened = self._root.whiten(features.T)
        learnt = self._vectors[: len(self._waiting)] @ whitened
        covariance = self._kernel._matrix(contexts, contexts) - features.T @ features
        covariance += self._gamma * (whitened.T @ whitened - learnt.T @ learnt)
        return Joint(self._mean @ whitened, covariance.diagonal().clip(min=0.0), covariance)

    def scores(self, arms: ArmSet, eta: Any, k: int = 1) -> Floats:
        """Widths are computed from the highest bound down, while an arm could be in the top k.

        Each arm may have an η of its own.
        """
        eta = np.broadcast_to(eta, len(arms))
        contexts = arms.contexts
        (landmarks, weights) = self.expansion()
        bounds: Floats = eta * np.sqrt(self._kernel._diag(contexts) / self._gamma)
        for block in blocks(len(arms), len(weights)):
            bounds[block] += self._kernel._matrix(contexts[block], landmarks) @ weights
        waiting = np.argsort(-bounds, kind="stable")
        top = np.empty(0)
        count = max(8, k)
        while len(waiting):
            chosen, waiting = waiting[:count], waiting[count:]
            count *= 4
            mean, width = self.predict(take(arms, chosen))
            bounds[chosen] = mean + eta[chosen] * width
            top = np.sort(np.append(top, bounds[chosen]))[-k:]
            waiting = waiting[bounds[waiting] >= cutoff(float(top[0]))]
        return bounds

    def expansion(self) -> tuple[Matrix, Floats]:
        if self._weights is None:
            theta = lapack.dtrtrs(self._root.triangle[:, :-1], self._mean)[0]
            self._weights = self._span.factor.solve(theta, transposed=True)
        return self._span.history.contexts, self._weights

    def variance(self, values: Floats, prior: float) -> tuple[float, _Projected]:
        features = self._span.factor.solve(values.copy())
        missed = max(prior - float(features @ features), 0.0)
        whitened = self._root.whiten(features)
        return float(self._variance(missed, whitened)), (features, missed, whitened)

    def variance_bound(self, values: Floats, prior: float) -> float:
        """The function is its projection on the first quarter of the landmarks, plus a rest. The
        standard deviation of that sum is at most the posterior one of the first plus the prior one
        of the second. Later rewards only lower the first, so its covariance is computed once.
        """
        size = len(values) // 4
        if self._leading_covariance is None:
            whitened = self._root.whiten(np.eye(size, len(values)))
            self._leading_covariance = self._gamma * whitened.T @ whitened
        features = self._span.factor.solve(values[:size].copy())
        projection = float(features @ self._leading_covariance @ features)
        rest = prior - float(features @ features)
        return min(prior, (math.sqrt(max(projection, 0.0)) + math.sqrt(max(rest, 0.0))) ** 2)

    def state(self) -> State:
        self._settle()
        return {"landmarks": self._span.history.contexts, "triangle": _packed(self._root.triangle)}

    def _project(self, context: Matrix) -> _Projected:
        values = self._span.cross(context)[:, 0]
        return self.variance(values, float(self._kernel._diag(context)[0]))[1]

    def _variance(self, missed: Any, whitened: Floats) -> Any:
        learnt = self._vectors[: len(self._waiting)] @ whitened
        squares = (whitened * whitened).sum(axis=0) - (learnt * learnt).sum(axis=0)
        return missed + self._gamma * np.maximum(squares, 0.0)

    def _settle(self) -> None:
        if self._waiting:
            rows = np.array(self._waiting)
            self._waiting = []
            self._root.add(rows[:, :-1], rows[:, -1])
        self._mean = self._root.triangle[:-1, -1].copy()
        self._weights = None


def _span_of(kernel: Kernel, contexts: Matrix) -> Posterior:
    """The posterior whose `project` gives a context's projection on these, and what that misses."""
    span = Posterior(kernel, _JITTER)
    size = contexts.shape[0]
    if size:
        span.extend(contexts, np.ones(size), np.zeros(size))
    return span


def _packed(triangle: Floats) -> Floats:
    """Its upper half alone."""
    return np.asarray(lapack.dtrttp(triangle)[0])


def informative_rows(
    kernel: Kernel, gamma: float, contexts: Matrix, counts: Floats, sums: Floats, size: int
) -> Ints:
    """So many of the rows: some evenly, and the rest where those predict the rewards badly.

    The rest are drawn in proportion to count × squared error, which favours the rows near a
    boundary and those of a rare kind.
    """
    pilot = evenly_spread(counts)[: min(_PILOT, 1 + size // 3)]
    posterior = Posterior(kernel, gamma)
    posterior.extend(contexts[pilot], counts[pilot], sums[pilot])
    errors = sums / counts
    for block in blocks(len(counts), len(pilot)):
        errors[block] -= posterior.weights()[0] @ posterior.cross(contexts[block])
    priority = counts * errors**2 / np.random.default_rng(0).exponential(size=len(counts))
    priority[pilot] = math.inf
    return np.sort(np.argsort(-priority, kind="stable")[:size])


def evenly_spread(counts: Floats) -> Ints:
    """The rows with the most rewards first. Equal ones come evenly from the whole history."""
    golden_ratio_sequence = np.arange(len(counts)) * 0.6180339887498949 % 1
    return np.lexsort((golden_ratio_sequence, -counts))
