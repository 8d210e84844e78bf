"""Spectra of Gram matrices to try statements on."""

from functools import reduce

import numpy as np
from scipy import special

from kernelucb._types import Floats

FAMILIES = ("flat", "polynomial", "exponential", "log-normal", "spike")


def random_spectrum(family: str, rng: np.random.Generator, horizon: int) -> Floats:
    """Up to 300 eigenvalues that sum to at most T, as those of T contexts with k(x, x) ≤ 1 do."""
    ranks = np.arange(1.0, rng.integers(2, min(horizon, 300) + 1) + 1)
    shape = {
        "flat": lambda: np.ones_like(ranks),
        "polynomial": lambda: ranks ** -rng.uniform(0.2, 4),
        "exponential": lambda: np.exp(-ranks * 10 ** rng.uniform(-2, 0.5)),
        "log-normal": lambda: rng.lognormal(0, rng.uniform(0.1, 4), len(ranks)),
        "spike": lambda: np.where(ranks <= rng.integers(1, 10), 10 ** rng.uniform(0, 4), 1.0),
    }[family]
    values: Floats = shape()  # type: ignore[no-untyped-call]
    return values * float(horizon ** rng.uniform(0, 1) / values.sum())


def power_spectrum(largest: float, alpha: float, rank: int, horizon: int) -> Floats:
    """λᵢ = C·i^(−α) up to `rank`. C is `largest`, or less if they would then sum to more than T."""
    shape: Floats = np.arange(1.0, min(rank, horizon) + 1) ** -alpha
    return shape * min(largest, horizon / float(shape.sum()))


def subspace_spectrum(rng: np.random.Generator, horizon: int, inner: int, outer: int) -> Floats:
    """Of T unit vectors in a random subspace of `inner` dimensions within `outer`."""
    contexts = rng.normal(size=(horizon, inner)) @ rng.normal(size=(inner, outer))
    contexts /= np.linalg.norm(contexts, axis=1, keepdims=True)
    return np.linalg.svd(contexts, compute_uv=False) ** 2


def rbf_grid_spectrum(dimension: int, length_scale: float, points: int = 40) -> Floats:
    """The eigenvalues, divided by T, when T pulls are spread evenly over a grid in the unit cube.

    The Gram matrix is a Kronecker power of one axis's. That one's eigenvalues are the squared
    singular values of its Taylor features, which are accurate to 10⁻³⁰ and not just 10⁻¹⁵.
    """
    x = np.linspace(-0.5, 0.5, points)[:, None] / length_scale
    order = np.arange(150)
    features = np.exp(-(x**2) / 2 - special.gammaln(order + 1) / 2) * x**order
    axis = np.linalg.svd(features, compute_uv=False) ** 2 / points
    return np.asarray(reduce(np.kron, [axis] * dimension))
