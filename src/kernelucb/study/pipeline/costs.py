"""Upper estimates of a job's memory and time, from its size."""

import math
from typing import NamedTuple

from kernelucb.ridge.base import DEFAULT_BUDGET
from kernelucb.ridge.pools import LARGEST_POOL
from kernelucb.study.datasets._kind import Size
from kernelucb.study.policies._declaration import Regressor

BASE_MB = 600  # the interpreter, the libraries and a dataset


class Cost(NamedTuple):
    megabytes: int
    seconds: float


def run_cost(size: Size, horizon: int, regressor: Regressor, regressors: int = 1) -> Cost:
    """One run of one policy, which keeps so many regressors."""
    distinct = min(horizon, size.pool or horizon) if regressor == "exact" else 0
    distinct = min(distinct, size.features) if size.primal else distinct
    rows = min(horizon, 5 * distinct + 64)  # repeats wait this long to be merged
    rows = distinct if (size.pool or math.inf) <= LARGEST_POOL else rows  # there they are counted
    factor = 8 * (3 * rows**2 + distinct**2)  # two buffers while it grows, and a merge
    pool = size.pool or 0
    columns = 2 * pool if pool <= LARGEST_POOL else rows  # a covariance, or the kernel values
    cache = min(DEFAULT_BUDGET, 8 * pool * columns) if regressor == "exact" else 0
    offers = 0 if size.pool == size.offered else size.offered * (3 * size.features + 8)
    memory = regressors * (factor + cache) + horizon * (8 * offers + 400)
    solves = size.offered * rows**2 / 3 / 1e10 if size.pool is None else size.pool * rows * 2e-10
    approximate = 1e-3 if regressor == "approximate" else 0
    seconds = regressors * horizon * (1.5e-4 + solves + approximate)
    return Cost(BASE_MB + math.ceil(memory / 1e6), seconds)


def minutes(seconds: float) -> int:
    """A time limit with room for a machine three times as slow, and for starting up."""
    return 2 + math.ceil(3 * seconds / 60)
