"""KernelUCB's scores by the well-known methods. They share no code with the library."""

from collections import defaultdict
from typing import Any, Protocol

import numpy as np
from scipy.linalg import lapack
from scipy.spatial.distance import cdist

from kernelucb._types import Floats


class Method(Protocol):
    """Another implementation of KernelUCB, to time or to compare choices with."""

    def scores(self, arms: Floats, eta: float) -> Floats:
        """μ̂ + η·σ̂ of every arm."""

    def add(self, arms: Floats, arm: int, reward: float) -> None:
        """Learn from one of the arms that were just scored."""


class _Observed:
    """The observations, and the RBF kernel."""

    def __init__(self, length_scale: float, gamma: float, horizon: int, dimension: int) -> None:
        self.length_scale = length_scale
        self.gamma = gamma
        self.t = 0
        self.X = np.empty((horizon, dimension))
        self.y = np.empty(horizon)

    def add(self, arms: Floats, arm: int, reward: float) -> None:
        self.X[self.t] = arms[arm]
        self.y[self.t] = reward
        self.t += 1

    def _kernel(self, X: Floats, Y: Floats) -> Floats:
        values: Floats = cdist(X, Y, "sqeuclidean")
        values *= -0.5 / self.length_scale**2
        np.exp(values, out=values)
        return values

    def _score(self, mean: Floats, variance: Floats, eta: float) -> Floats:
        return np.asarray(mean + eta / np.sqrt(self.gamma) * np.sqrt(np.maximum(variance, 0)))


class ScikitLearn(_Observed):
    """`GaussianProcessRegressor`, refitted every round. This is also the dense method."""

    operations = 0  # multiply-adds in its factorisations and triangular solves

    def scores(self, arms: Floats, eta: float) -> Floats:
        from sklearn.gaussian_process import GaussianProcessRegressor
        from sklearn.gaussian_process.kernels import RBF

        gp: Any = GaussianProcessRegressor(RBF(self.length_scale), alpha=self.gamma, optimizer=None)
        if self.t:
            gp.fit(self.X[: self.t], self.y[: self.t])
        self.operations += self.t**3 // 6 + len(arms) * self.t**2 // 2
        mean, sd = gp.predict(arms, return_std=True)
        return self._score(mean, sd**2, eta)


class PosterRecipe(_Observed):
    """Update (K + γI)⁻¹ by blocks, and compute all widths each round."""

    inverse: Floats = np.empty((0, 0))
    _arms: Floats | None = None
    _cross: Floats

    def scores(self, arms: Floats, eta: float) -> Floats:
        if arms is self._arms:  # fixed arms keep their kernel values
            self._cross[self.t - 1] = self._kernel(self.X[self.t - 1 : self.t], arms)
        else:
            self._arms, self._cross = arms, np.empty((len(self.y), len(arms)))
            self._cross[: self.t] = self._kernel(self.X[: self.t], arms)
        cross = self._cross[: self.t]
        self._weights = self.inverse @ cross
        self._variance = 1 - np.einsum("ij,ij->j", cross, self._weights)
        return self._score(self.y[: self.t] @ self._weights, self._variance, eta)

    def add(self, arms: Floats, arm: int, reward: float) -> None:
        edge = np.append(self._weights[:, arm], -1.0)
        inverse = np.outer(edge, edge / (self._variance[arm] + self.gamma))
        inverse[:-1, :-1] += self.inverse
        self.inverse = inverse
        super().add(arms, arm, reward)


class PlainFresh(_Observed):
    """Extend the Cholesky factor, and solve for all arms in place."""

    def __init__(self, length_scale: float, gamma: float, horizon: int, dimension: int) -> None:
        super().__init__(length_scale, gamma, horizon, dimension)
        self.upper = np.zeros((horizon, horizon), order="F")
        self.z = np.empty(horizon)

    def scores(self, arms: Floats, eta: float) -> Floats:
        self.V = self._kernel(arms, self.X[: self.t]).T
        if self.t:
            self.V = lapack.dtrtrs(self.upper[:, : self.t], self.V, trans=1, overwrite_b=1)[0]
        self.mean = self.z[: self.t] @ self.V
        self.variance = 1 - np.einsum("ij,ij->j", self.V, self.V)
        return self._score(self.mean, self.variance, eta)

    def add(self, arms: Floats, arm: int, reward: float) -> None:
        t = self.t
        pivot = np.sqrt(self.variance[arm] + self.gamma)
        self.upper[:t, t] = self.V[:, arm]
        self.upper[t, t] = pivot
        self.z[t] = (reward - self.mean[arm]) / pivot
        super().add(arms, arm, reward)


class PlainFixed(_Observed):
    """For fixed arms: cache L⁻¹K, and add one row a round."""

    def scores(self, arms: Floats, eta: float) -> Floats:
        if not self.t:
            self.V = np.empty((len(self.y), len(arms)))
            self.mean, self.variance = np.zeros(len(arms)), np.ones(len(arms))
        return self._score(self.mean, self.variance, eta)

    def add(self, arms: Floats, arm: int, reward: float) -> None:
        V = self.V[: self.t]
        pivot = np.sqrt(self.variance[arm] + self.gamma)
        row = self._kernel(arms[arm : arm + 1], arms)[0]
        row -= V[:, arm].copy() @ V
        row /= pivot
        self.V[self.t] = row
        self.mean += row * ((reward - self.mean[arm]) / pivot)
        self.variance -= row * row
        super().add(arms, arm, reward)


class PlainActions(_Observed):
    """One extended Cholesky factor for each action. The arms' last column is their action."""

    def __init__(self, length_scale: float, gamma: float, horizon: int, dimension: int) -> None:
        self._parts: dict[int, PlainFresh] = defaultdict(
            lambda: PlainFresh(length_scale, gamma, horizon, dimension)
        )

    def scores(self, arms: Floats, eta: float) -> Floats:
        return np.concatenate([self._parts[a].scores(arms[:1, :-1], eta) for a in range(len(arms))])

    def add(self, arms: Floats, arm: int, reward: float) -> None:
        self._parts[arm].add(arms[:1, :-1], 0, reward)
