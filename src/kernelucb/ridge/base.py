"""What a policy needs from a regressor, and the history of contexts that regressors keep."""

from abc import ABC, abstractmethod
from itertools import pairwise
from typing import Any, Literal, NamedTuple, TypeAlias, TypedDict

import numpy as np
from scipy import sparse

from kernelucb._arms import ArmSet, Played
from kernelucb._types import Floats, Ints, Matrix, State

DEFAULT_BUDGET = 1e9  # bytes of cache
LEAST_BLOCK = 256  # arms that are always solved for together

Solver: TypeAlias = Literal["auto", "direct", "covariance", "lazy"]
_Entries: TypeAlias = tuple[Floats, Ints | None]  # a context's values, and their columns if sparse


class Counted(TypedDict):
    """Rewards by context, as `ExactForm.add_counted` takes them."""

    contexts: Matrix
    counts: Floats
    sums: Floats


class Ridge(ABC):
    """μ̂(x) = kᵀ(K + γI)⁻¹y and σ̂(x) = √(φᵀ(ΦᵀΦ + γI)⁻¹φ).

    A call that raises may leave it half changed. The policy then calls `restore`, and nothing else.
    """

    @abstractmethod
    def add(self, played: Played, reward: float) -> None:
        """Learn from one observation."""

    @abstractmethod
    def add_many(self, contexts: Matrix, rewards: Floats) -> None:
        """Learn from one observation a row."""

    @abstractmethod
    def predict(self, arms: ArmSet) -> tuple[Floats, Floats]:
        """μ̂ and σ̂ of every arm, in new arrays."""

    def scores(self, arms: ArmSet, eta: float) -> Floats:
        """μ̂ + η·σ̂. An arm that neither wins nor ties may get any losing score instead."""
        mean, width = self.predict(arms)
        return mean + eta * width

    def lazy_widths(self, arms: ArmSet) -> Floats | None:
        """σ̂, in the manner of `scores`, or None if that would be no quicker than `predict`."""
        return None

    @abstractmethod
    def log_determinant(self) -> float:
        """ln det(I + K/γ) over all observations, which is twice the information gain."""

    @abstractmethod
    def state(self) -> State:
        """What was learnt, without any cache."""

    @abstractmethod
    def restore(self, state: State) -> None:
        """Replace what was learnt and every cache, relying on neither."""


class Joint(NamedTuple):
    """The posterior at some contexts. The variances include any white noise of the kernel."""

    mean: Floats
    variance: Floats
    covariance: Floats


class ExactForm(Ridge):
    """A form in which `ExactRidge` can keep what it has learnt."""

    def add_many(self, contexts: Matrix, rewards: Floats) -> None:
        """Learn from each distinct context once, with its count and its sum of rewards."""
        batch = History()
        batch.add_rows(contexts, np.ones(len(rewards)), rewards)
        self.add_counted(**batch.counted())

    @abstractmethod
    def add_counted(self, contexts: Matrix, counts: Floats, sums: Floats) -> None:
        """Learn that each row was observed so many times, with this sum of rewards."""

    @abstractmethod
    def joint(self, contexts: Matrix) -> Joint:
        """The means, and the variances γ·σ̂² with their covariances, in new arrays."""


def blocks(n_arms: int, n_rows: int) -> list[slice]:
    """Slices of the arms whose kernel values with `n_rows` contexts fit the CPU's cache."""
    step = max(LEAST_BLOCK, (1 << 17) // max(n_rows, 1))
    return [slice(start, start + step) for start in range(0, n_arms, step)]


class History:
    """The distinct contexts that were played, each with its count and its sum of rewards.

    They are kept dense or sparse, as the first one was, in flat buffers that grow by doubling.
    """

    def __init__(self) -> None:
        self.counts: list[float] = []
        self.sums: list[float] = []
        self._index: dict[bytes, int] = {}
        self._sparse = False
        self._width = 0
        self._values: Any = np.empty(0)
        self._columns: Any = np.empty(0, np.int64)
        self._ends: list[int] = [0]
        self._matrix: Matrix = None

    def __len__(self) -> int:
        return len(self.counts)

    @property
    def contexts(self) -> Matrix:
        """The distinct contexts as one matrix, which shares the history's memory."""
        if self._matrix is None:
            shape = (len(self), self._width)
            end = self._ends[-1]
            if self._sparse:
                parts = (self._values[:end], self._columns[:end], np.array(self._ends))
                self._matrix = sparse.csr_array(parts, shape=shape)
            else:
                self._matrix = self._values[:end].reshape(shape)
        return self._matrix

    def counted(self) -> Counted:
        return Counted(
            contexts=self.contexts, counts=np.array(self.counts), sums=np.array(self.sums)
        )

    def holds(self, context: Matrix) -> bool:
        return key(self._conformed(context)) in self._index

    def index(self, context: Matrix) -> int:
        """The place of a context that it holds, among the distinct ones."""
        return self._index[key(self._conformed(context))]

    def add(self, context: Matrix, count: float, total: float) -> int:
        """Record observations of a 1 × d context, and return its index among the distinct ones."""
        return self._add(_entries(self._received(context)), count, total)

    def add_rows(self, contexts: Matrix, counts: Floats, sums: Floats) -> list[int]:
        """`add` for each row. It makes no matrix of a sparse row, which would cost the most."""
        if not len(counts):
            return []
        rows = _entries_by_row(self._received(contexts))
        return list(map(self._add, rows, counts.tolist(), sums.tolist()))

    def _received(self, contexts: Matrix) -> Matrix:
        if not self.counts:
            self._sparse = sparse.issparse(contexts)
            self._width = contexts.shape[1]
        return self._conformed(contexts)

    def _add(self, entries: _Entries, count: float, total: float) -> int:
        index = self._index.setdefault(_key(*entries), len(self.counts))
        if index == len(self.counts):
            self._store(*entries)
            self.counts.append(0.0)
            self.sums.append(0.0)
        self.counts[index] += count
        self.sums[index] += total
        return index

    def _conformed(self, context: Matrix) -> Matrix:
        """The context in the history's own form, dense or sparse."""
        if isinstance(context, np.ndarray):
            return sparse.csr_array(context) if self._sparse else context
        return context if self._sparse else context.toarray()

    def _store(self, values: Floats, columns: Ints | None) -> None:
        """Append a new context's values, and for a sparse one its columns, to the flat buffers."""
        start = self._ends[-1]
        end = start + len(values)
        self._values = with_room(self._values, end)
        self._values[start:end] = values
        if self._sparse:
            self._columns = with_room(self._columns, end)
            self._columns[start:end] = columns
        self._ends.append(end)
        self._matrix = None


def key(context: Matrix) -> bytes:
    """Bytes that are equal exactly when two 1 × d contexts of one kind are."""
    return _key(*_entries(context))


def keys(contexts: Matrix) -> list[bytes]:
    """The `key` of each row."""
    if isinstance(contexts, np.ndarray):
        return [row.tobytes() for row in contexts + 0.0]
    return [_key(*entries) for entries in _entries_by_row(contexts)]


def _entries(context: Matrix) -> _Entries:
    if isinstance(context, np.ndarray):
        return context.ravel(), None
    return context.data, context.indices


def _entries_by_row(contexts: Matrix) -> list[_Entries]:
    if isinstance(contexts, np.ndarray):
        return [(row, None) for row in contexts]
    spans = pairwise(contexts.indptr.tolist())
    return [(contexts.data[start:end], contexts.indices[start:end]) for start, end in spans]


def _key(values: Floats, columns: Ints | None) -> bytes:
    if columns is None:
        return (values + 0.0).tobytes()  # adding zero turns −0.0 into 0.0
    return columns.astype(np.int64).tobytes() + values.tobytes()


def with_room(array: Floats, length: int) -> Floats:
    """`array`, or a longer copy with at least `length` rows."""
    if length <= len(array):
        return array
    longer = np.zeros((max(length, 2 * len(array)), *array.shape[1:]), array.dtype)
    longer[: len(array)] = array
    return longer
