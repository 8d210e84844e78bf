"""A length scale that is read off the contexts, and never sees a reward."""

import numpy as np

from kernelucb._types import Matrix, State
from kernelucb.kernels._standard import squared_distances


def median_rbf(contexts: Matrix, rng: np.random.Generator) -> State:
    """The spec of the RBF kernel that is e⁻¹ at the median distance between distinct contexts."""
    sample = contexts[rng.permutation(contexts.shape[0])[:500]]
    squared = squared_distances(sample, sample)
    median = np.median(squared[squared > 0]) if squared.any() else 2.0
    return {"kind": "rbf", "length_scale": float(np.sqrt(median / 2))}
