"""Arms that are row numbers, as the features that they stand for."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from kernelucb._arms import as_arms
from kernelucb._types import Floats, Matrix
from kernelucb.study.environments.base import Episode

_MOST_ANNOUNCED = 10**7  # numbers in all the rounds' features


def beside_actions(episode: Episode, contexts: Matrix, actions: Matrix) -> Episode:
    """Each arm, a row of `contexts` and a row of `actions`, as those two rows side by side."""
    dense = not (sparse.issparse(contexts) or sparse.issparse(actions))

    def features(pairs: Floats) -> Matrix:
        parts = contexts[pairs[..., 0].astype(np.intp)], actions[pairs[..., 1].astype(np.intp)]
        if dense:
            return np.concatenate(parts, axis=-1)
        return sparse.hstack([sparse.csr_array(part) for part in parts], "csr")

    offers, width = episode.offers, contexts.shape[1] + actions.shape[1]
    if dense and offers is not None and offers[..., 0].size * width <= _MOST_ANNOUNCED:
        offers = features(offers)
        return replace(episode, arms=offers.__getitem__, offers=offers)

    def offer(t: int) -> object:
        """An arm keeps its row among all the actions, also when only some are on offer."""
        arms = as_arms(episode.arms(t), None)
        every = features(arms._pool.contexts)
        if arms._rows is not None:
            return as_arms(every, None)._take(arms._rows)
        return every if dense else as_arms(every, None)  # a sparse matrix has no `len`

    return replace(episode, arms=offer, offers=None)
