"""95% intervals. None uses random numbers."""

import math
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import scipy  # which loads scipy.stats, a slow import, only once it is used


class Interval(NamedTuple):
    """An estimate, and the ends of its 95% interval."""

    mean: Any
    low: Any
    high: Any

    @classmethod
    def of(cls, table: Any, name: str) -> "Interval":
        """From `name`_mean, `name`_low and `name`_high, in a table or in one of its rows."""
        return cls(*(table[f"{name}_{part}"] for part in cls._fields))

    def columns(self, name: str) -> dict[str, Any]:
        return {f"{name}_{part}": value for part, value in self._asdict().items()}

    def negated(self) -> "Interval":
        return Interval(-self.mean, -self.high, -self.low)

    def __format__(self, spec: str) -> str:
        return "{} [{}, {}]".format(*(format(end, f"z{spec}") for end in self)).replace("-", "−")


def mean_interval(values: Any) -> Interval:
    """Student's t over the first axis. For a paired comparison, pass the differences."""
    values = np.asarray(values, dtype=float)
    mean = values.mean(axis=0)
    count = len(values)
    if count < 2:
        return Interval(mean, mean * math.nan, mean * math.nan)
    return around(mean, values.std(axis=0, ddof=1) / math.sqrt(count), count - 1)


def around(estimate: Any, standard_error: Any, degrees: float) -> Interval:
    """Student's interval, for a standard error with so many degrees of freedom."""
    half = scipy.special.stdtrit(degrees, 0.975) * standard_error
    return Interval(estimate, estimate - half, estimate + half)


def jackknife(estimate: float, leaving_one_out: Any) -> Interval:
    """The interval of an estimate, from its values when each sample in turn is left out."""
    degrees = len(leaving_one_out) - 1
    return around(estimate, math.sqrt(degrees * np.var(leaving_one_out)), degrees)


def means_leaving_one_out(by_seed: Any) -> Any:
    """For a DataFrame with a row a seed: a row of means over all, then one without each seed."""
    total = by_seed.sum()
    count = len(by_seed)
    return pd.concat([total.to_frame().T / count, (total - by_seed) / (count - 1)])


def geometric_mean(means: Any) -> Interval:
    """Across the columns of `means_leaving_one_out`, or of their ratios, with a jackknife."""
    logarithms = (
        np.log(means.where((means > 0) & (means < np.inf)))
        .mean(axis="columns", skipna=False)
        .to_numpy(float)
    )
    return Interval(*np.exp(jackknife(logarithms[0], logarithms[1:])).tolist())


def rate_interval(events: int, trials: int) -> Interval:
    """Clopper and Pearson's exact binomial interval."""
    return Interval(events / trials, *scipy.stats.binomtest(int(events), trials).proportion_ci())


def log_slope(x: Any, y: Any) -> Interval:
    """The least-squares exponent p in y ≈ c·xᵖ, with the interval that its residuals give."""
    fit = scipy.stats.linregress(np.log(np.asarray(x, float)), np.log(np.asarray(y, float)))
    return around(fit.slope, fit.stderr, len(x) - 2)


def log_slope_over_seeds(table: Any, x: str, y: str) -> Interval:
    """One exponent for each `seed`, and their mean."""
    return mean_interval([log_slope(run[x], run[y]).mean for _, run in table.groupby("seed")])


def worst_case(table: Any, by: list[str], over: str, value: str) -> Any:
    """In each group, the rows at the setting of `over` with the largest mean `value`."""
    mean = table.groupby([*by, over])[value].transform("mean")
    return table[mean == mean.groupby([table[key] for key in by]).transform("max")]
