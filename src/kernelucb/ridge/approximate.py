"""Two approximate regressors, whose cost does not grow with the rounds.

Both project contexts onto the span of a few of them, and run ridge regression on the projections.
`NystromRidge` serves KernelUCB, and grows its dictionary as contexts are played. `LandmarkRidge`
serves the learner, which picks the landmarks at each refit.
"""

import math
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from scipy.linalg import blas, lapack

from kernelucb import _checks
from kernelucb._arms import ArmSet, Played
from kernelucb._types import Floats, Ints, Matrix, State
from kernelucb.kernels._base import Kernel
from kernelucb.ridge.base import Joint, Ridge, blocks
from kernelucb.ridge.posterior import Posterior
from kernelucb.ridge.primal import SquareRoot

_JITTER = 1e-10  # the noise of a span's posterior: so little that L⁻¹k is the projection

# For landmarks.
_PILOT = 300  # rows, at most, of the regression whose errors pick the others
_NEGLIGIBLE = 0.03  # a candidate is left out if the span misses this share of noise and of signal
_BLOCK, _BATCH = 2000, 128  # rows that are learnt together: at the start, and later

_Projected: TypeAlias = tuple[Floats, Floats, float]  # k, the covariance times k, and the variance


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
        dictionary = self._dictionary
        size = self._dictionary.factor.size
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

    The function is Σ αᵢ·k(zᵢ, x) over the landmarks zᵢ. This keeps the mean and the covariance of
    α, and each reward is a step of Kalman's filter. Its methods mean the same as those of
    `DualRidge`. Of the covariance, only the upper triangle is valid.
    """

    def __init__(self, kernel: Kernel, gamma: float, state: State) -> None:
        self._kernel = kernel
        self._gamma = gamma
        self._span = _span_of(kernel, state["landmarks"])
        self._weights: Floats = np.array(state["weights"])
        self._covariance = lapack.dtpttr(len(self._weights), state["covariance"])[0]

    @classmethod
    def of(
        cls, kernel: Kernel, gamma: float, size: int, contexts: Matrix, counts: Floats, sums: Floats
    ) -> "LandmarkRidge":
        """The regression on these rows, with at most `size` of them as landmarks.

        Pivoted Cholesky keeps the candidates that add to the span. Noisy rewards need few.
        """
        candidates = contexts[informative_rows(kernel, gamma, contexts, counts, sums, size)]
        gram = kernel._matrix(candidates, candidates)
        signal = gram.diagonal().mean() - gram.mean()  # the prior variance among the candidates
        tolerance = max(_NEGLIGIBLE * min(gamma, signal), 1e-6 * gram.diagonal().max())
        _, pivots, size, _ = lapack.dpstrf(gram.T, tolerance, overwrite_a=True)
        landmarks = candidates[pivots[:size] - 1]
        span = _span_of(kernel, landmarks)
        # A context's features are L⁻¹k, where LLᵀ is the landmarks' Gram matrix.
        precision = np.eye(size)
        moments = np.zeros(size)
        for start in range(0, len(counts), _BLOCK):
            rows = slice(start, start + _BLOCK)
            features, _, missed, _ = span.project(contexts[rows])
            deviations = np.sqrt(gamma / counts[rows] + missed)
            features /= deviations
            precision += features @ features.T
            moments += features @ (sums[rows] / counts[rows] / deviations)
        root = lapack.dtrtri(lapack.dpotrf(precision.T, overwrite_a=True)[0], overwrite_c=True)[0]
        projected = moments @ root
        root = span.factor.solve(root, transposed=True)
        state = {"weights": root @ projected, "covariance": _packed(root @ root.T)}
        return cls(kernel, gamma, state | {"landmarks": landmarks})

    def add(self, played: Played, reward: float, column: _Projected | None = None) -> None:
        if column is None:
            values = self._span.cross(played.context)[:, 0]
            column = self.variance(values, float(self._kernel._diag(played.context)[0]))[1]
        values, gain, variance = column
        self._weights = self._weights + gain * (
            (reward - values @ self._weights) / (variance + self._gamma)
        )
        blas.dsyr(-1 / (variance + self._gamma), gain, a=self._covariance, overwrite_a=True)

    def add_counted(self, contexts: Matrix, counts: Floats, sums: Floats) -> None:
        """A row's mean reward has the noise γ/count + what the span misses."""
        for start in range(0, len(counts), _BATCH):
            rows = slice(start, start + _BATCH)
            values, gains, missed = self._projected(contexts[rows])
            covariance = values.T @ gains + np.diag(self._gamma / counts[rows] + missed)
            errors = sums[rows] / counts[rows] - self._weights @ values
            inverse_root = np.linalg.inv(np.linalg.cholesky(covariance))
            gains = gains @ inverse_root.T
            self._weights = self._weights + gains @ (inverse_root @ errors)
            blas.dsyrk(-1.0, gains, 1.0, self._covariance, overwrite_c=True)

    def predict(self, arms: ArmSet) -> tuple[Floats, Floats]:
        contexts = arms.contexts
        mean, variance = np.empty((2, len(arms)))
        for block in blocks(len(arms), len(self._weights)):
            values, gains, missed = self._projected(contexts[block])
            mean[block] = self._weights @ values
            variance[block] = missed + np.vecdot(values.T, gains.T).clip(min=0.0)
        return mean, np.sqrt(variance / self._gamma)

    def joint(self, arms: ArmSet) -> Joint:
        """The posterior of these arms. What the span misses of them keeps its prior covariance."""
        contexts = arms.contexts
        values, gains, _ = self._projected(contexts)
        features = self._span.project(contexts).solved
        covariance = self._kernel._matrix(contexts, contexts) - features.T @ features
        covariance += values.T @ gains
        return Joint(self._weights @ values, covariance.diagonal().clip(min=0.0), covariance)

    def expansion(self) -> tuple[Matrix, Floats]:
        return self._span.history.contexts, self._weights

    def variance(self, values: Floats, prior: float) -> tuple[float, _Projected]:
        features = self._span.factor.solve(values.copy())
        gain = blas.dsymv(1.0, self._covariance, values)
        variance = max(prior - float(features @ features), 0.0) + max(float(values @ gain), 0.0)
        return variance, (values, gain, variance)

    def state(self) -> State:
        landmarks, weights = self.expansion()
        return {"landmarks": landmarks, "weights": weights, "covariance": _packed(self._covariance)}

    def _projected(self, contexts: Matrix) -> tuple[Floats, Floats, Floats]:
        """A column k for each context, the covariance times those, and what the span misses."""
        values = self._span.cross(contexts)
        missed = self._span.complete(values.copy("F"), self._kernel._diag(contexts)).variance
        return values, blas.dsymm(1.0, self._covariance, values), missed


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
