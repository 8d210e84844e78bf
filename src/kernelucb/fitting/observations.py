"""What a learner keeps: its contexts as they came, its rewards by row, and their scale."""

import math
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
    def of_column(cls, values: Any, is_category: bool = False) -> "Frame":
        return cls(np.array(values, float)[:, None], np.array([is_category]))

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

    def beside(self, other: "Frame") -> "Frame":
        """These columns, and then the other's. If that has one row, it is repeated."""
        if len(other.cells) != len(self.cells):
            other = other[np.zeros(len(self.cells), int)]
        return Frame(
            np.hstack([self.cells, other.cells]),
            np.concatenate([self.is_category, other.is_category]),
            self.blocks + other.blocks,
            self.shares + other.shares,
        )

    def with_block(self, block: Matrix, share: float = 1.0) -> "Frame":
        return Frame(self.cells, self.is_category, (*self.blocks, block), (*self.shares, share))


class Rows(NamedTuple):
    """A row stands for one reward or, once merged, for several. Nothing in it is ever changed.

    Rows of one group share a regression. A count is a total weight, which forgetting lowers.
    """

    contexts: Matrix
    groups: Ints
    counts: Floats
    means: Floats
    deviations: Floats  # the standard deviation of the row's rewards

    @classmethod
    def single(cls, contexts: Matrix, groups: Any, rewards: Any, weights: Any = None) -> "Rows":
        counts = np.ones(len(rewards)) if weights is None else weights
        means = np.asarray(rewards, float)
        return cls(contexts, np.asarray(groups, int), counts, means, np.zeros(len(means)))

    @classmethod
    def joined(cls, parts: list["Rows"]) -> "Rows":
        contexts, *others = zip(*parts, strict=True)
        return cls(stacked(contexts), *map(np.concatenate, others))

    def take(self, rows: Any) -> "Rows":
        return Rows(*(field[rows] for field in self))

    def by_group(self) -> Iterator[tuple[int, Ints]]:
        """Each group, with its rows in their order."""
        order = np.argsort(self.groups, kind="stable")
        groups, starts = np.unique(self.groups[order], return_index=True)
        return zip(groups.tolist(), np.split(order, starts)[1:], strict=True)

    def without_repeats(self) -> "Rows":
        """One row for each distinct context of each group."""
        return self.merged(first_rows(self.contexts, self.groups))

    def merged(self, targets: Ints) -> "Rows":
        """Each row's rewards go to the row that is its target. A target's own target is itself."""
        kept, places = np.unique(targets, return_inverse=True)
        if len(kept) == len(targets):
            return self
        counts: Any = np.bincount(places, self.counts)
        shares = self.counts / counts[places]
        means = self.means[kept] + np.bincount(places, shares * (self.means - self.means[targets]))
        away = np.hypot(self.means - means[places], self.deviations)
        unit = away.max() or 1.0  # tiny rewards have no squares
        deviations = unit * np.sqrt(np.bincount(places, shares * (away / unit) ** 2))
        return Rows(self.contexts[kept], self.groups[kept], counts, means, deviations)


def first_rows(contexts: Matrix, groups: Ints | None = None) -> Ints:
    """For each row, the first one of its group with the same context."""
    parts = (contexts.cells, *contexts.blocks) if isinstance(contexts, Frame) else (contexts,)
    columns: list[Any] = [keys(part) for part in parts]
    if groups is not None:
        columns.append(groups.tolist())
    first: dict[Any, int] = {}
    rows = enumerate(zip(*columns, strict=True))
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

    def clipped(self, rewards: Any) -> Any:
        return np.minimum(np.maximum(rewards, self.low), self.high)

    def standard(self, rewards: Any) -> Any:
        return (self.clipped(rewards) - self.level) / self.spread


def reward_scale(rows: Rows) -> RewardScale | None:
    """The scale of these rewards, or None if they are all equal.

    An outlier is far beyond all but a few of the rewards that differ from the median. Those that
    equal the median do not count, so a rare click is no outlier, and nor is a recurring value.
    """
    if not len(rows.means):
        return None
    median = float(np.quantile(rows.means, 0.5, method="lower"))
    # No reward of a merged row is further from the row's mean than its deviation × √count.
    reach = abs(rows.means - median) + rows.deviations * np.sqrt(rows.counts)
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
