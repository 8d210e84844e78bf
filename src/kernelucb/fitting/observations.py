"""What a learner keeps: its contexts as they came, its rewards by row, and their scale."""

import math
import operator
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from kernelucb._arms import one_below_another
from kernelucb._records import widened
from kernelucb._types import Floats, Ints, Matrix
from kernelucb.ridge.base import keys

_MARGIN, _RECURRING = 3.0, 4  # rewards are clipped at 3 times the fourth largest deviation


@dataclass(frozen=True)
class Frame:
    """One context a row. In `cells`, a category is a numeric code and a gap is NaN.

    A block is one column whose values are vectors: a sparse matrix of word counts, or a dense one
    with rows of NaN for gaps. Before anything is fitted, it weighs as much as its share of cells.
    """

    cells: Floats
    is_category: Any
    blocks: tuple[Matrix, ...] = ()
    shares: tuple[float, ...] = ()

    @classmethod
    def empty(cls, rows: int) -> "Frame":
        return cls(np.empty((rows, 0)), np.empty(0, bool))

    @classmethod
    def from_list(cls, fields: list[Any]) -> "Frame":
        cells, is_category, blocks, shares = fields
        return cls(cells, is_category, tuple(blocks), tuple(shares))

    def as_list(self) -> list[Any]:
        """The form in which a file can hold it."""
        return [*vars(self).values()]

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.cells), self.cells.shape[1] + len(self.blocks)

    @property
    def weight(self) -> float:
        """That of all its columns, before anything is fitted."""
        return float(self.cells.shape[1] + sum(self.shares))

    def __getitem__(self, rows: Any) -> "Frame":
        blocks = tuple(block[rows] for block in self.blocks)
        return Frame(self.cells[rows], self.is_category, blocks, self.shares)

    def starts_with(self, other: "Frame") -> bool:
        """Whether it has the other's columns, and the other's rows as its first."""
        is_alike = np.array_equal(self.is_category, other.is_category)
        is_alike &= [each.shape[1] for each in self.blocks] == [
            each.shape[1] for each in other.blocks
        ]
        return is_alike and all(map(operator.eq, row_keys(self), row_keys(other)))

    def with_block(self, block: Matrix, share: float = 1.0) -> "Frame":
        return Frame(self.cells, self.is_category, (*self.blocks, block), (*self.shares, share))


class Rows(NamedTuple):
    """A row stands for one reward or, once merged, for several. Nothing in it is ever changed.

    A count is a total weight, which forgetting lowers. A place is that in a list, from 0.
    """

    contexts: Matrix
    actions: Ints
    places: Ints
    counts: Floats
    means: Floats
    deviations: Floats  # the standard deviation of the row's rewards

    @classmethod
    def single(
        cls, contexts: Matrix, actions: Any, rewards: Any, places: Any = 0, counts: Any = 1.0
    ) -> "Rows":
        zeros = np.zeros(len(rewards))
        places = (zeros + places).astype(int)
        means = np.asarray(rewards, float)
        return cls(contexts, np.asarray(actions, int), places, zeros + counts, means, zeros)

    @classmethod
    def joined(cls, parts: list["Rows"]) -> "Rows":
        contexts, *others = zip(*parts, strict=True)
        return cls(stacked(contexts), *map(np.concatenate, others))

    def take(self, rows: Any) -> "Rows":
        return Rows(*(field[rows] for field in self))

    def by_action(self) -> Iterator[tuple[int, Ints]]:
        """Each action, with its rows in their order."""
        order = np.argsort(self.actions, kind="stable")
        actions, starts = np.unique(self.actions[order], return_index=True)
        return zip(actions.tolist(), np.split(order, starts)[1:], strict=True)

    def without_repeats(self, *apart: Any) -> "Rows":
        """One row for each context of each action. Rows that differ in `apart` are not merged."""
        return self.merged(first_rows(self.contexts, self.actions, *apart))

    def merged(self, targets: Ints) -> "Rows":
        """Each row's rewards go to the row that is its target. A target's own target is itself."""
        kept, merged = np.unique(targets, return_inverse=True)
        if len(kept) == len(targets):
            return self
        counts: Any = np.bincount(merged, self.counts)
        shares = self.counts / counts[merged]
        means = self.means[kept] + np.bincount(merged, shares * (self.means - self.means[targets]))
        away = np.hypot(self.means - means[merged], self.deviations)
        unit = away.max() or 1.0  # tiny rewards have no squares
        deviations = unit * np.sqrt(np.bincount(merged, shares * (away / unit) ** 2))
        return self.take(kept)._replace(counts=counts, means=means, deviations=deviations)

    def extremes(self) -> Any:
        """A mask of the highest and the lowest few rows, from which the rewards' scale is read."""
        order = np.argsort(self.means, kind="stable")
        is_extreme = np.ones(len(order), bool)
        is_extreme[order[_RECURRING:-_RECURRING]] = False
        return is_extreme


def row_keys(contexts: Matrix, *more: Any) -> Iterator[Any]:
    """For each row, a key that is equal for rows with the same context and values in `more`."""
    parts = (contexts.cells, *contexts.blocks) if isinstance(contexts, Frame) else (contexts,)
    return zip(*map(keys, parts), *(values.tolist() for values in more), strict=True)


def first_rows(contexts: Matrix, *more: Any) -> Ints:
    """For each row, the first one with the same context, and the same value in each of `more`."""
    first: dict[Any, int] = {}
    rows = enumerate(row_keys(contexts, *more))
    return np.array([first.setdefault(key, row) for row, key in rows], int)


def stacked(parts: Sequence[Matrix]) -> Matrix:
    """One matrix, which is sparse if any part is; or one frame."""
    first = parts[0]
    if isinstance(first, Frame):
        by_block = zip(*(part.blocks for part in parts), strict=True)
        cells = stacked([part.cells for part in parts])
        return replace(first, cells=cells, blocks=tuple(map(stacked, by_block)))
    if not any(map(sparse.issparse, parts)):
        width = max(part.shape[1] for part in parts)
        parts = [widened(part, width) for part in parts]
    return one_below_another(parts)


class RewardScale(NamedTuple):
    """A reward is clipped to [low, high], and then counts as (reward − level)/spread."""

    low: float
    high: float
    level: float
    spread: float

    def standard(self, rewards: Any) -> Any:
        return (np.minimum(np.maximum(rewards, self.low), self.high) - self.level) / self.spread


def reward_scale(rows: Rows) -> RewardScale | None:
    """The scale of these rewards, or None if they are all equal.

    An outlier is far beyond all but a few of the rewards that differ from the median. Those that
    equal the median do not count, so a rare click is no outlier, and nor is a recurring value.
    """
    if not len(rows.means):
        return None
    median = float(np.quantile(rows.means, 0.5, weights=rows.counts, method="inverted_cdf"))
    reach = abs(rows.means - median) + rows.deviations
    reach = np.repeat(reach, rows.counts.clip(1, _RECURRING).astype(int))
    largest = np.sort(reach[reach > 0])[-_RECURRING:]
    if not len(largest):
        return None
    limit = _MARGIN * float(largest[0])
    values = (rows.means - median).clip(-limit, limit) / limit
    shares = rows.counts / rows.counts.sum()
    mean = float(shares @ values)
    spread = limit * math.sqrt(shares @ ((values - mean) ** 2 + (rows.deviations / limit) ** 2))
    scale = RewardScale(median - limit, median + limit, median + limit * mean, spread)
    return scale if spread > 0 else None
