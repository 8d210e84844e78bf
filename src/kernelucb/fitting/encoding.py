"""From contexts as they came to coordinates in which their units do not matter.

`Encoding` is for a table of numbers and categories, `Documents` for word counts, and `Vectors` for
embeddings. A `FrameEncoding` puts one table beside any number of the other two.
"""

import math
from collections.abc import Iterable
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np
import scipy
from scipy import sparse

from kernelucb._arms import side_by_side
from kernelucb._records import widened
from kernelucb._types import Floats, Ints, Matrix
from kernelucb.fitting.observations import Frame, first_rows, stacked
from kernelucb.kernels._standard import squared_norms

_NARROW = 128  # columns of numbers, up to which a value and its rank are two coordinates
_MOSTLY_ZERO = 0.2  # the share of filled cells below which wide contexts are taken for documents
_CLIP = 4.0  # standard deviations
_KNOTS = 100  # at most, between which a column's ranks are interpolated
_MOST_LEVELS, _MOST_INDICATORS = 64, 2048  # of one column's categories, and of all columns'

BITS = np.arange(24)  # of a category's code, which stand for it if it has no indicator
_MOST_HASHED = 16  # columns

KINDS = 3  # of coordinate
_VALUE, _RANK, _INDICATOR = range(KINDS)


class Ranks(NamedTuple):
    """The normal scores of some columns' ranks.

    A value becomes an angle from its column's median, plus 4 for each column before its own. The
    columns' angles do not overlap, so one interpolation serves them all.
    """

    columns: Ints
    least: Floats
    most: Floats
    median: Floats
    unit: Floats
    knots: Floats
    scores: Floats

    def of(self, contexts: Floats) -> Floats:
        values = np.minimum(np.maximum(contexts[:, self.columns], self.least), self.most)
        angles = np.arctan2(values - self.median, self.unit) + 4 * np.arange(len(self.columns))
        return np.interp(angles, self.knots, self.scores) if len(self.columns) else values


class Encoding(NamedTuple):
    """Numbers as clipped z-scores and ranks, and categories and gaps as indicators.

    In a context a category is a numeric code, and a gap is NaN. Each coordinate is then centred and
    weighted. A gap, and a column that has not varied, are at the centre.
    """

    width: int  # of the contexts
    numbers: Ints  # their columns. The first are those of `ranks`.
    mean: Floats
    deviation: Floats
    clip: float
    ranks: Ranks
    categories: Ints  # for each indicator of a category, its column and its code
    codes: Floats
    gaps: Ints
    hashed: Ints  # the columns in which a category without an indicator gets a code of signs
    centre: Floats
    weight: Floats

    def of(self, contexts: Matrix) -> Floats:
        if not len(self.weight):
            return np.empty((contexts.shape[0], 0))
        coordinates = (self.unweighted(contexts) - self.centre) * self.weight
        coordinates[np.isnan(coordinates)] = 0.0
        return coordinates

    def scaled(self, factors: Floats | float) -> "Encoding":
        return self._replace(weight=self.weight * factors)

    def ignores_differences(self, cells: Floats) -> bool:
        """Whether any of these rows differs from the first in a column that it leaves out."""
        unused = cells[:, ~np.isin(np.arange(cells.shape[1]), self.columns)]
        return bool(((unused != unused[0]) & ~np.isnan(unused)).any())

    def unweighted(self, contexts: Matrix) -> Floats:
        contexts = contexts.toarray() if sparse.issparse(contexts) else contexts
        contexts = widened(contexts, self.width)
        reach = self.clip * self.deviation
        values = np.minimum(np.maximum(contexts[:, self.numbers] - self.mean, -reach), reach)
        values /= self.deviation
        ranks = self.ranks.of(contexts)
        parts: list[Any] = [values]
        if self._blends:
            values[:, : len(self.ranks.columns)] += ranks
        else:
            parts.append(ranks)
        if len(self.categories) or len(self.gaps):
            parts += [contexts[:, self.categories] == self.codes, np.isnan(contexts[:, self.gaps])]
        parts += [self._signs(contexts, column) for column in self.hashed.tolist()]
        return np.concatenate(parts, axis=1)

    def _signs(self, contexts: Floats, column: int) -> Floats:
        """Unit vectors, which are nearly orthogonal for different categories, as indicators are."""
        cells = contexts[:, column]
        lacking = ~np.isnan(cells) & ~np.isin(cells, self.codes[self.categories == column])
        bits = np.where(lacking, cells, 0).astype(np.int64)[:, None] >> BITS & 1
        return np.asarray(lacking[:, None] * (2 * bits - 1) / math.sqrt(len(BITS)))

    @property
    def columns(self) -> Ints:
        """The column from which each coordinate comes."""
        ranked = self.ranks.columns[:0] if self._blends else self.ranks.columns
        hashed = np.repeat(self.hashed, len(BITS))
        return np.concatenate([self.numbers, ranked, self.categories, self.gaps, hashed])

    @property
    def kinds(self) -> Ints:
        """A number that has taken only two values counts as an indicator."""
        kinds = np.full(len(self.centre), _INDICATOR)
        ranked = len(self.ranks.columns)
        kinds[:ranked] = _VALUE
        if not self._blends:
            kinds[len(self.numbers) : len(self.numbers) + ranked] = _RANK
        return kinds

    @property
    def _blends(self) -> bool:
        """Whether a value and its rank are added into one coordinate."""
        return len(self.ranks.columns) > _NARROW


class Documents(NamedTuple):
    """Wide contexts that are mostly zero, weighted like TF-IDF and scaled to the length `length`.

    A word that has not been seen has no unit yet, so it counts as `unseen` wherever it occurs.
    """

    weight: Floats
    unseen: float
    length: float

    def of(self, contexts: Matrix) -> Matrix:
        contexts = sparse.csr_array(contexts)
        weight = self.weight[contexts.indices]
        values = np.where(weight > 0, contexts.data * weight, self.unseen * np.sign(contexts.data))
        weighted = sparse.csr_array((values, contexts.indices, contexts.indptr), contexts.shape)
        lengths = np.sqrt(squared_norms(weighted)) / self.length
        weighted.data /= np.repeat(lengths, np.diff(contexts.indptr))
        return weighted

    def scaled(self, factor: float) -> "Documents":
        return self._replace(length=self.length * factor)


class Vectors(NamedTuple):
    """Centred, and all scaled alike, which keeps their geometry. A gap is at the centre."""

    centre: Floats
    weight: float

    def of(self, vectors: Floats) -> Floats:
        return np.nan_to_num((vectors - self.centre) * self.weight).clip(-1e3, 1e3)

    def scaled(self, factor: float) -> "Vectors":
        return self._replace(weight=self.weight * factor)


class FrameEncoding(NamedTuple):
    """An encoding for each part of a frame: its cells, and then its blocks. A matrix is one part.

    The coordinates are sparse if those of any part are.
    """

    parts: tuple[Encoding | Documents | Vectors, ...]

    def of_parts(self, contexts: Matrix) -> list[Matrix]:
        given = (contexts.cells, *contexts.blocks) if isinstance(contexts, Frame) else (contexts,)
        return [encoding.of(part) for encoding, part in zip(self.parts, given, strict=True)]

    def of(self, contexts: Matrix) -> Matrix:
        return side_by_side(self.of_parts(contexts))

    def scaled(self, factors: Iterable[Any]) -> "FrameEncoding":
        """Each part's coordinates times its factor. A table may have a factor for each."""
        pairs = zip(self.parts, factors, strict=False)
        return FrameEncoding(tuple(part.scaled(factor) for part, factor in pairs))

    @property
    def is_empty(self) -> bool:
        """Whether it has no coordinate, because nothing has varied."""
        table, *blocks = self.parts
        return not blocks and not np.size(table.weight)

    def state(self) -> list[Any]:
        return [[type(part).__name__, part] for part in self.parts]

    @classmethod
    def from_state(cls, state: list[Any]) -> "FrameEncoding":
        """A file holds the tuples as lists."""
        kinds: dict[str, Any] = {kind.__name__: kind for kind in (Encoding, Documents, Vectors)}
        table, *blocks = (kinds[name](*fields) for name, fields in state)
        if isinstance(table, Encoding):
            table = table._replace(ranks=Ranks(*table.ranks))
        return cls((table, *blocks))


def fit_encoding(
    played: Matrix, offered: Matrix | None, is_category: Any, ranks: bool, beside: float = 0.0
) -> Encoding | Documents:
    """The encoding in which two of these contexts are a distance of about 1 apart.

    `offered` are contexts without a reward, which help to set the units. `is_category` marks the
    columns of a table. Without it the contexts are plain vectors, which may be documents.
    The distance leaves room for other coordinates, which weigh as much as `beside` columns.
    """
    sample = played if offered is None else stacked([played, offered])
    if not sample.shape[0]:
        sample = np.full((1, sample.shape[1]), np.nan)
    if is_category is None:
        cells = math.prod(sample.shape)
        if sample.shape[1] > _NARROW and sparse.csr_array(sample).nnz < _MOSTLY_ZERO * cells:
            return _fit_documents(sample)
        sample = sample.toarray() if sparse.issparse(sample) else sample
        is_category, has_gaps = np.zeros((2, sample.shape[1]), bool)
    else:
        sample = widened(sample, len(is_category))
        played = widened(played, len(is_category))
        has_gaps = np.isnan(played).any(axis=0) & ~np.isnan(played).all(axis=0)
    least = np.fmin.reduce(sample)
    most = np.fmax.reduce(sample)
    varies = (least < most) & ~is_category
    graded = varies & ((least < sample) & (sample < most)).any(axis=0) & ranks
    numbers = np.concatenate([np.flatnonzero(graded), np.flatnonzero(varies & ~graded)])
    span = (most - least)[numbers]
    shares = (sample[:, numbers] - least[numbers]) / span  # tiny values have no squares
    mean = least[numbers] + span * np.nanmean(shares, axis=0)
    deviation = np.maximum(span * np.nanstd(shares, axis=0), 5e-324)
    categories, codes, hashed = _levels(sample, played.shape[0], np.flatnonzero(is_category))
    encoding = Encoding(
        sample.shape[1],
        numbers,
        mean,
        deviation,
        clip=_CLIP if ranks else 1e6,
        ranks=_ranks(sample, np.flatnonzero(graded)),
        categories=categories,
        codes=codes,
        gaps=np.flatnonzero(has_gaps),
        hashed=hashed,
        centre=np.zeros(0),
        weight=np.zeros(0),
    )
    return _weighted(encoding, sample, offered, ranks, beside)


def _weighted(
    encoding: Encoding, sample: Floats, offered: Matrix | None, by_range: bool, beside: float
) -> Encoding:
    """Coordinates are scaled by their range, so that a rarely lit pixel does not count for much.

    Against indicators of 0 or 1, the columns of numbers then get an average variance of 1. Last,
    the coordinates that tell the offered arms apart get at least half of the whole variance.
    """
    coordinates = encoding.unweighted(sample)
    encoding = encoding._replace(centre=np.nanmean(coordinates, axis=0))
    variance = np.nanvar(coordinates, axis=0)
    weight: Floats = np.ones(coordinates.shape[1])
    if by_range:
        weight = _ratio(weight, np.fmax.reduce(coordinates) - np.fmin.reduce(coordinates))
    weight[len(weight) - len(BITS) * len(encoding.hashed) :] = 1.0
    graded = encoding.kinds != _INDICATOR
    if graded.any():
        weight[graded] *= math.sqrt(len(encoding.ranks.columns) / (variance @ (graded * weight**2)))
    if offered is not None and len(weight):
        apart = np.ptp(encoding._replace(weight=weight).of(offered), axis=0) > 0
        own, others = (variance @ (part * weight**2) for part in (apart, ~apart))
        if 0 < own < others:
            weight[apart] *= math.sqrt(others / own)
    distance = math.sqrt(2 * variance @ weight**2 + 2 * beside)
    return encoding._replace(weight=weight / (distance or 1.0))


def _ranks(sample: Floats, columns: Ints) -> Ranks:
    limits = np.empty((4, len(columns)))
    knots = [np.zeros(0)]
    scores = [np.zeros(0)]
    for at, column in enumerate(sample.T[columns]):
        column = column[~np.isnan(column)]
        values, counts = np.unique(column, return_counts=True)
        normal = scipy.special.ndtri((counts.cumsum() - counts / 2) / len(column))
        median = float(np.median(values))
        unit = float(np.median(abs(values[values != median] - median)))
        kept = np.linspace(0, len(values) - 1, min(len(values), _KNOTS)).round().astype(int)
        kept = np.union1d(kept, len(values) - 1 - kept)  # so that a change of sign changes nothing
        limits[:, at] = values[0], values[-1], median, unit
        knots.append(np.arctan2(values[kept] - median, unit) + 4 * at)
        scores.append(normal[kept])
    least, most, medians, units = limits
    return Ranks(
        columns, least, most, medians, units, np.concatenate(knots), np.concatenate(scores)
    )


def _levels(sample: Floats, played: int, columns: Ints) -> tuple[Ints, Floats, Ints]:
    """The commonest categories of the first `played` rows, and the columns to be hashed.

    Those are the actions' columns, which the later rows fill, and any with very many categories.
    In the latter, one that was seen only once gets no indicator.
    """
    found = []
    hashed = []
    for column in columns.tolist():
        cells = sample[:played, column]
        of_actions = not np.isnan(sample[played:, column]).all()
        codes, counts = np.unique(cells[~np.isnan(cells)], return_counts=True)
        common = np.argsort(-counts, kind="stable")[:_MOST_LEVELS]
        least = 1 if len(codes) <= _MOST_LEVELS else 2
        found += [(-counts[at], column, codes[at]) for at in common if counts[at] >= least]
        if of_actions or len(codes) > _MOST_LEVELS:
            hashed.append(column)
    levels = sorted(level[1:] for level in sorted(found)[:_MOST_INDICATORS])
    owners = [column for column, _ in levels]
    values = [code for _, code in levels]
    return np.array(owners, int), np.array(values), np.array(hashed[:_MOST_HASHED], int)


def _fit_documents(sample: Matrix) -> Documents:
    """Rows of unit length, as TF-IDF makes them, have been weighted already, and stay so."""
    rows, width = sample.shape
    cells = sparse.csr_array(sample)
    norms = squared_norms(cells)
    if norms.any() and np.allclose(norms[norms > 0], 1):
        return Documents(np.ones(width), 1.0, math.sqrt(0.5))
    counts = np.bincount(cells.indices, minlength=width)
    sizes = np.bincount(cells.indices, abs(cells.data), width) / np.maximum(counts, 1)
    rarity = 1 + np.log((1 + rows) / (1 + counts))
    return Documents(_ratio(rarity, sizes), 1 + math.log(1 + rows), math.sqrt(0.5))


def _ratio(top: Floats, bottom: Floats) -> Floats:
    return np.divide(top, bottom, out=np.zeros(top.shape), where=bottom > 1e-300)


def fit_frame_encoding(
    played: Matrix, offered: Matrix | None, is_category: Any = None, ranks: bool = True
) -> FrameEncoding:
    """As `fit_encoding`, for a frame too. A frame says itself which columns are categories."""
    if not isinstance(played, Frame):
        return FrameEncoding((fit_encoding(played, offered, is_category, ranks),))
    cells = None if offered is None else offered.cells
    shares = np.array(played.shares)
    table = fit_encoding(played.cells, cells, played.is_category, ranks, shares.sum())
    sample = played if offered is None else stacked([played, offered])
    blocks = [_fit_documents(b) if sparse.issparse(b) else _fit_vectors(b) for b in sample.blocks]
    coordinates = table.of(sample.cells)
    left = max(1 - 2 * float((coordinates**2).sum()) / max(len(coordinates), 1), 0.0)
    return FrameEncoding((table, *blocks)).scaled([1.0, *np.sqrt(left * shares / shares.sum())])


def plain_encoding(frame: Frame) -> FrameEncoding:
    """For a policy whose kernel is given. Rows get about unit length, however often each occurs."""
    encoding = fit_frame_encoding(frame[np.unique(first_rows(frame))], None)
    return encoding.scaled(repeat(math.sqrt(2)))


def _fit_vectors(sample: Floats) -> Vectors:
    known = sample[~np.isnan(sample[:, 0])]
    if not len(known):
        return Vectors(np.zeros(sample.shape[1]), 0.0)
    centre = known.mean(axis=0)
    unit = float(np.ptp(known, axis=0).max())  # tiny values have no squares
    if unit < 1e-300:
        return Vectors(centre, 0.0)
    return Vectors(centre, 1 / (unit * math.sqrt(2 * ((known - centre) / unit).var(axis=0).sum())))
