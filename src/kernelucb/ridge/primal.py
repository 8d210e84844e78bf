"""Ridge regression on explicit features, in square-root form."""

import math
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg import lapack

from kernelucb._arms import ArmSet, Played, Pool, on_offer, pool_of
from kernelucb._types import Floats, Matrix, State
from kernelucb.kernels._base import Constant, Kernel, Product, Sum
from kernelucb.kernels._standard import Linear
from kernelucb.ridge.base import ExactForm, Joint, blocks

_WORTH_KEEPING = 1e5  # N·d², above which a pool's widths are updated instead of recomputed
_MANY_ROWS = 500  # from so many on, LAPACK is quicker with wider panels
_SAFE_LEVERAGE = 100.0  # a rank-one update loses log10(leverage) digits


class Affine(NamedTuple):
    """The kernel slope·xᵀz + offset, whose features are √slope·x and, unless it is 0, √offset."""

    slope: float
    offset: float

    def features(self, contexts: Matrix) -> Floats:
        dense: Floats = contexts.toarray() if sparse.issparse(contexts) else contexts
        if not self.offset:
            return dense if self.slope == 1 else math.sqrt(self.slope) * dense
        features = np.empty((len(dense), dense.shape[1] + 1))
        features[:, :-1] = math.sqrt(self.slope) * dense
        features[:, -1] = math.sqrt(self.offset)
        return features

    def times(self, contexts: Matrix, weights: Floats) -> Floats:
        """features(contexts) @ weights, without making the features."""
        products: Floats = contexts @ (math.sqrt(self.slope) * weights[: contexts.shape[1]])
        return products + math.sqrt(self.offset) * weights[-1] if self.offset else products


def as_affine(kernel: Kernel) -> Affine | None:
    """The slope and the offset, if the kernel is made of `Linear()` and numbers in that way."""
    if type(kernel) is Linear:
        return Affine(1.0, 0.0)
    if type(kernel) is Constant:
        return Affine(0.0, float(kernel.value))
    if type(kernel) is not Sum and type(kernel) is not Product:
        return None
    left = as_affine(kernel.left)
    right = as_affine(kernel.right)
    if not (left and right):
        return None
    if type(kernel) is Sum:
        return Affine(left.slope + right.slope, left.offset + right.offset)
    slope = left.slope * right.offset + left.offset * right.slope
    return None if left.slope and right.slope else Affine(slope, left.offset * right.offset)


class SquareRoot:
    """The triangle [R z] from the QR decomposition of [√γ·I 0; Φ y], so RᵀR = ΦᵀΦ + γI.

    It never forms ΦᵀΦ, and so stays accurate with tiny γ and with counts near 10¹⁵.
    """

    def __init__(self, dimension: int, gamma: float) -> None:
        self.triangle: Floats = np.asfortranarray(np.sqrt(gamma) * np.eye(dimension + 1))

    def add(self, features: Floats, rewards: Floats) -> None:
        """O(d²) a row. For n pulls of one arm, pass √n times its features and mean reward."""
        rows = np.empty((len(features), len(self.triangle)), order="F")
        rows[:, :-1] = features
        rows[:, -1] = rewards
        block = min(8 if len(rows) < _MANY_ROWS else 64, len(self.triangle))
        self.triangle = lapack.dtpqrt(0, block, self.triangle, rows, True, True)[0]

    def widen(self, gamma: float) -> None:
        """Add a feature that was zero in every observation so far."""
        last = len(self.triangle) - 1
        wider = np.insert(np.insert(self.triangle, last, 0.0, axis=0), last, 0.0, axis=1)
        wider[last, last] = np.sqrt(gamma)
        self.triangle = np.asfortranarray(wider)

    def whiten(self, features: Floats) -> Floats:
        """R⁻ᵀφ for each row φ, as columns. Their inner products are φᵀ(ΦᵀΦ + γI)⁻¹φ′."""
        whitened: Floats = lapack.dtrtrs(self.triangle[:, :-1], features.T, trans=True)[0]
        return whitened

    def moments(self, features: Floats) -> tuple[Floats, Floats]:
        """μ̂ and σ̂²."""
        whitened = self.whiten(features)
        return self.triangle[:-1, -1] @ whitened, np.einsum("ij,ij->j", whitened, whitened)

    def log_determinant(self, gamma: float) -> float:
        """ln det(I + ΦᵀΦ/γ), which equals ln det(I + K/γ)."""
        pivots = abs(self.triangle.diagonal()[:-1]) / math.sqrt(gamma)
        return max(2 * float(np.log(pivots).sum()), 0.0)

    def direction(self, feature: Floats) -> Floats:
        """(ΦᵀΦ + γI)⁻¹φ."""
        direction: Floats = lapack.dtrtrs(self.triangle[:, :-1], self.whiten(feature))[0]
        return direction


class _PoolMoments(NamedTuple):
    """μ̂ and σ̂² of every arm of a pool. The arrays are updated in place."""

    pool: Pool
    mean: Floats
    squared: Floats


class PrimalRidge(ExactForm):
    """An affine kernel at O(d²) a round plus O(d²) an arm, or O(d) an arm of a fixed pool."""

    def __init__(self, kernel: Affine, dimension: int, gamma: float) -> None:
        self._kernel = kernel
        self._gamma = gamma
        self._root = SquareRoot(dimension + bool(kernel.offset), gamma)
        self._kept: _PoolMoments | None = None
        self._age = 0.0  # of those moments: their updates, and the sum of the updates' leverages

    def add(self, played: Played, reward: float) -> None:
        feature = self._kernel.features(played.context)
        if self._kept:
            self._update_kept(self._kept, feature[0], reward)
        self._root.add(feature, np.array([reward]))

    def add_many(self, contexts: Matrix, rewards: Floats) -> None:
        self.add_counted(contexts, np.ones(len(rewards)), rewards)

    def add_counted(self, contexts: Matrix, counts: Floats, sums: Floats) -> None:
        for block in blocks(*contexts.shape):
            features = self._kernel.features(contexts[block])
            root = np.sqrt(counts[block])
            self._root.add(features * root[:, None], sums[block] / root)
        self._kept = None

    def joint(self, contexts: Matrix) -> Joint:
        whitened = self._root.whiten(self._kernel.features(contexts))
        covariance = whitened.T @ whitened
        covariance *= self._gamma
        mean = self._root.triangle[:-1, -1] @ whitened
        return Joint(mean, covariance.diagonal().copy(), covariance)

    def predict(self, arms: ArmSet) -> tuple[Floats, Floats]:
        """Solve for each arm, unless the offer is from a large pool whose moments are kept."""
        pool = pool_of(arms)
        dimension = pool.contexts.shape[1]
        if self._kept is None or self._kept.pool is not pool:
            large = len(arms) * dimension**2 > _WORTH_KEEPING and len(arms) * dimension > pool.size
            if not (large and pool.lasting):
                mean, squared = self._moments(arms.contexts)
                return mean, np.sqrt(squared)
            self._kept = _PoolMoments(pool, *self._moments(pool.contexts))
            self._age = 0.0
        return on_offer(arms, self._kept.mean).copy(), np.sqrt(on_offer(arms, self._kept.squared))

    def draw(self, contexts: Matrix, scale: float, rng: np.random.Generator) -> Floats:
        """The rewards under one draw of the weights, which is R⁻¹(z + scale × white noise)."""
        triangle = self._root.triangle
        whitened = triangle[:-1, -1] + scale * rng.standard_normal(len(triangle) - 1)
        return self._kernel.times(contexts, lapack.dtrtrs(triangle[:, :-1], whitened)[0])

    def log_determinant(self) -> float:
        return self._root.log_determinant(self._gamma)

    def state(self) -> State:
        return {"triangle": self._root.triangle}

    def restore(self, state: State) -> None:
        self._root.triangle = np.array(state["triangle"], order="F")
        self._kept = None

    def _moments(self, contexts: Matrix) -> tuple[Floats, Floats]:
        features = (self._kernel.features(contexts[block]) for block in blocks(*contexts.shape))
        parts = list(map(self._root.moments, features))
        return parts[0] if len(parts) == 1 else tuple(np.concatenate(parts, axis=1))

    def _update_kept(self, kept: _PoolMoments, x: Floats, reward: float) -> None:
        """Sherman–Morrison on the pool's moments, which are dropped before they can drift."""
        pool, mean, squared = kept
        (predicted,), (leverage,) = self._root.moments(x[None])
        self._age += 1 + leverage
        if self._age > _SAFE_LEVERAGE + 2 * len(x):
            self._kept = None
            return
        covariance = self._kernel.times(pool.contexts, self._root.direction(x))
        mean += covariance * ((reward - predicted) / (1 + leverage))
        squared -= covariance**2 / (1 + leverage)
