"""KernelBandit's learner for users' tables: the one that `compare` measures and a state deploys."""

import math

import numpy as np

from kernelucb._records import category_code
from kernelucb._types import Floats, Ints
from kernelucb.fitting.actions import ActionLearner
from kernelucb.fitting.frame import Frame
from kernelucb.fitting.observations import first_rows
from kernelucb.fitting.pairs import PairLearner
from kernelucb.fitting.per_action import PerActionLearner
from kernelucb.fitting.recipe import Recipe, for_tables

FRESH_FITS = 200  # so few ratings are quick to fit, and then their order does not matter
_FULL_BONUS_AT = 10  # rewards an item. A reader with more feeds than time cannot try them all.
_MOST_EXACT, _MOST_WORK = 4000, 2.5e11  # rewarded items, and all items × their square


def self_tuning(items: Frame, has_contexts: bool, half_life: float | None = None) -> ActionLearner:
    """Items with equal features are told apart by their numbers."""
    count = items.shape[0]
    if not items.shape[1]:
        return PerActionLearner(recipe_for(count, count, has_contexts), half_life)
    repeats = np.flatnonzero(first_rows(items) != np.arange(count))
    names = np.full(count, np.nan)
    names[repeats] = list(map(category_code, repeats.tolist()))
    learner = PairLearner(recipe_for(count, 1, has_contexts), half_life)
    learner.set_features(Frame.of_column(names, is_category=True).beside(items))
    return learner


def fitted(
    items: Frame, contexts: Frame, actions: Ints, rewards: Floats, half_life: float | None = None
) -> ActionLearner:
    """That learner for a measurement, after these rewards. It refits as KernelBandit does."""
    learner = self_tuning(items, contexts.shape[1] > 0, half_life)
    learner.recipe = learner.recipe._replace(fresh_fits=1)
    learner.learn_many(contexts, actions, rewards)
    learner.keep_up()
    return learner


def recipe_for(n_items: int, n_regressions: int, has_contexts: bool) -> Recipe:
    """Without contexts the regressor keeps its work on the items, and can stay exact longer."""
    recipe = for_tables(n_regressions)
    if has_contexts:
        return recipe._replace(fresh_fits=1)
    exact_rows = min(_MOST_EXACT, int(math.sqrt(_MOST_WORK / n_items)))
    return recipe._replace(
        exact_rows=exact_rows, fresh_fits=FRESH_FITS, full_bonus_at=_FULL_BONUS_AT
    )
