"""Sets of arms: their named columns, the pool behind them, and which arms tie for best.

An `ArmSet` is some rows of a `Pool`. Regressors cache their work by pool, so the work serves every
subset. `ArmSet` itself is public, so what only the library needs of it is in functions here.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from scipy import sparse

from kernelucb import _checks
from kernelucb._types import Floats, Ints, Matrix

TIE = 1e-13  # scores this close to the best, relatively, are tied with it

Names: TypeAlias = tuple[str, ...] | None


def names_of(table: Any) -> Names:
    """The column names of a pandas or Polars DataFrame or an Arrow table. An array has none.

    A list of pandas rows has the names of their fields, which must stand in one order.
    """
    if isinstance(table, list | tuple) and table and hasattr(table[0], "iloc"):
        orders = {tuple(map(str, row.index)) for row in table if hasattr(row, "iloc")}
        if len(orders) > 1:
            raise ValueError("the rows name their fields differently; put them in one DataFrame")
        return orders.pop()
    is_arrow = hasattr(type(table), "column_names")
    names = table.column_names if is_arrow else getattr(table, "columns", None)
    return None if names is None else tuple(map(str, names))


def _agree(names: Names, known: Names) -> bool:
    """Whether columns with these names can be taken in the order in which they stand.

    The labels 0, 1, 2, … that pandas gives to an array name nothing, unless both sides use them.
    """
    if names is None or known is None or names == known:
        return True
    return (_numbered(names) or _numbered(known)) and set(names) != set(known)


def remembered(known: Names, names: Names) -> Names:
    """The names to match later columns with: the first that are more than 0, 1, 2, …"""
    if known is None or (names and _numbered(known) and set(names) != set(known)):
        return names
    return known


def _numbered(names: tuple[str, ...]) -> bool:
    return names == tuple(map(str, range(len(names))))


def aligned(contexts: Matrix, names: Names, known: Names, argument: str) -> Matrix:
    """The contexts, whose columns have these `names`, with them in the order of `known`."""
    if names is None or known is None or _agree(names, known):
        return contexts
    missing = [name for name in known if name not in names]
    if missing:
        raise ValueError(f"{argument} lacks the column {missing[0]!r}; it needs {list(known)}")
    extra = [name for name in names if name not in known]
    if extra:
        raise ValueError(f"{argument} has the new column {extra[0]!r}; it needs {list(known)}")
    if len(set(names)) < max(len(names), len(known)):
        raise ValueError(f"{argument} repeats a column's name, so its columns cannot be matched")
    place = {name: at for at, name in enumerate(names)}
    return contexts.take([place[name] for name in known], axis=1)


class Pool:
    """The contexts behind an `ArmSet` and all its subsets."""

    def __init__(
        self, contexts: Matrix, lasting: bool, columns: Names = None, announced: bool = False
    ) -> None:
        self.contexts = contexts
        self.columns = columns
        self.size: int = contexts.shape[0]
        self.lasting = lasting  # expected again, so worth a cache
        self.announced = announced  # it holds the contexts of the next rounds
        self.token = object()  # names the pool without keeping its contexts alive
        self._reordered: Pool | None = None

    def ordered_as(self, known: Names) -> "Pool":
        """This pool with its columns in the known order. It is the same object each time."""
        if self._reordered is None or self._reordered.columns != known:
            contexts = aligned(self.contexts, self.columns, known, "arms")
            self._reordered = Pool(_read_only(contexts), self.lasting, known)
        return self._reordered


class Played(NamedTuple):
    """What a decision knew: its 1 × d context, and where that came from."""

    context: Matrix
    row: int
    pool: object = None
    level: int | None = None  # that of its choice


class ArmSet:
    """An immutable set of arms. Offering it again, or subsets of it, lets a policy keep its work.

    Parameters
    ----------
    contexts : array of shape (N, d), dense or sparse
        One context a row. It is copied, with the names of its columns if it is a DataFrame.

    Examples
    --------
    >>> arms = ArmSet([[0.0, 1.0], [0.5, 0.5], [1.0, 0.0]])
    >>> arms
    ArmSet(3 arms, 2 features)
    """

    __slots__ = ("_pool", "_rows")

    def __init__(self, contexts: Any) -> None:
        checked = _read_only(_checks.matrix(contexts, "contexts"))
        self._pool = Pool(checked, lasting=True, columns=names_of(contexts))
        self._rows: Ints | None = None

    def __len__(self) -> int:
        return self._pool.size if self._rows is None else len(self._rows)

    def __repr__(self) -> str:
        return f"ArmSet({len(self)} arms, {self._pool.contexts.shape[1]} features)"

    @property
    def contexts(self) -> Matrix:
        """The N × d contexts, read-only."""
        return on_offer(self, self._pool.contexts)

    def subset(self, rows: Any) -> "ArmSet":
        """Some of the arms, such as those on offer in one round. No context is copied.

        Parameters
        ----------
        rows : sequence of int
            Their indices, in the order in which they are to be offered.

        Returns
        -------
        ArmSet

        Examples
        --------
        >>> ArmSet([[0.0], [0.5], [1.0]]).subset([2, 0]).contexts.ravel()
        array([1., 0.])
        """
        indices = np.array(rows)
        if indices.size == 0:
            raise ValueError("rows is empty; give at least one index")
        if indices.ndim != 1 or indices.dtype.kind not in "iu":
            raise ValueError(f"rows must be a list of integer indices, got {indices.dtype} values")
        if indices.min() < 0 or indices.max() >= len(self):
            raise ValueError(f"rows must lie between 0 and {len(self) - 1}")
        return take(self, indices)


def as_arms(arms: Any, last: ArmSet | None, known: Names = None) -> ArmSet:
    """Wrap an array, with any named columns in the `known` order.

    One that is equal to the `last` array counts as the same set of arms.
    """
    if isinstance(arms, ArmSet):
        in_order = _agree(arms._pool.columns, known)
        return arms if in_order else view(arms._pool.ordered_as(known), arms._rows)
    names = None if type(arms) is np.ndarray else names_of(arms)
    contexts = aligned(_checks.matrix(arms, "arms"), names, known, "arms")
    columns = remembered(known, names)
    if columns != known:  # these names are new to the policy, whatever the numbers are
        last = None
    if last is not None and last._rows is None and equal(contexts, last._pool.contexts):
        last._pool.lasting = True
        return last
    return view(Pool(_read_only(contexts), False, columns), None)


def view(pool: Pool, rows: Ints | None) -> ArmSet:
    """These rows of the pool, or all of them, with nothing copied or checked."""
    arms = ArmSet.__new__(ArmSet)
    arms._pool = pool
    arms._rows = rows
    return arms


def offered_once(contexts: Matrix) -> ArmSet:
    """These contexts as arms that are worth no cache, with nothing copied or checked."""
    return view(Pool(contexts, lasting=False), None)


def pool_of(arms: ArmSet) -> Pool:
    return arms._pool


def rows_of(arms: ArmSet) -> Ints | None:
    """The arms' rows in their pool, or None if they are the whole pool in its order."""
    return arms._rows


def row_in_pool(arms: ArmSet, arm: int) -> int:
    return arm if arms._rows is None else int(arms._rows[arm])


def rows_in_pool(arms: ArmSet, chosen: Ints) -> Ints:
    """The pool's rows for the arms at these positions of the offer."""
    return chosen if arms._rows is None else arms._rows[chosen]


def on_offer(arms: ArmSet, values: Matrix) -> Matrix:
    """The arms' part of `values`, which has a row for each arm of the pool. It may be no copy."""
    return values if arms._rows is None else values[arms._rows]


def take(arms: ArmSet, chosen: Ints) -> ArmSet:
    """`ArmSet.subset`, without its checks."""
    return view(arms._pool, rows_in_pool(arms, chosen))


def as_played(arms: ArmSet, arm: int) -> Played:
    row = row_in_pool(arms, arm)
    return Played(arms._pool.contexts[row : row + 1].copy(), row, arms._pool.token)


def _read_only(contexts: Matrix) -> Matrix:
    values = contexts if isinstance(contexts, np.ndarray) else contexts.data
    values.flags.writeable = False
    return contexts


def one_below_another(parts: Sequence[Matrix]) -> Matrix:
    """The rows of all these matrices in one, which is sparse if any of them is."""
    if all(isinstance(part, np.ndarray) for part in parts):
        return np.concatenate(parts)
    return sparse.vstack([sparse.csr_array(part) for part in parts], "csr")


def side_by_side(parts: Sequence[Matrix]) -> Matrix:
    """The columns of all these matrices in one, which is sparse if any that has a column is."""
    filled = [part for part in parts if part.shape[-1]] or parts
    if len(filled) == 1:
        return filled[0]
    if not any(map(sparse.issparse, filled)):
        return np.concatenate(filled, axis=-1)
    return sparse.hstack([sparse.csr_array(part) for part in filled], "csr")


def equal(X: Matrix, Y: Matrix) -> bool:
    """Whether two arrays, both dense or both sparse, hold the same contexts."""
    if X.shape != Y.shape or type(X) is not type(Y):
        return False
    if isinstance(X, np.ndarray):
        return bool(X[0, 0] == Y[0, 0] and (X == Y).all())
    return all(np.array_equal(getattr(X, a), getattr(Y, a)) for a in ("indptr", "indices", "data"))


def tied_for_best(scores: Floats, tolerance: float = TIE) -> Ints:
    """The indices of the highest scores, in ascending order."""
    top = scores.item(scores.argmax())
    if not math.isfinite(top):
        raise ValueError("arms have scores that overflow; scale the contexts or rewards down")
    tied: Ints = (scores >= top - tolerance * abs(top)).nonzero()[0]
    return tied


def cutoff(best: float) -> float:
    """The least upper bound that can still beat or tie `best`, given that bounds are rounded."""
    return best - 1e-9 * abs(best)
