"""Context × action: a kernel with a `Delta` factor, whose Gram matrix has a block an action."""

import operator
from collections import defaultdict
from functools import reduce
from typing import Any

import numpy as np
from scipy import sparse
from scipy.linalg import blas

from kernelucb._arms import ArmSet, Played, pool_of, rows_of, take
from kernelucb._types import Floats, Ints, Matrix, State
from kernelucb.kernels._base import Columns, Constant, Kernel, Product
from kernelucb.kernels._standard import Delta
from kernelucb.ridge.base import ExactForm, History, Joint, with_room
from kernelucb.ridge.dual import DualRidge
from kernelucb.ridge.posterior import Solve, clipped


def split_by_action(kernel: Kernel) -> tuple[Columns, Kernel] | None:
    """The `Delta` on the columns that name the action, and the other factors, if there is one."""
    factors = _factors(kernel)
    deltas = [f for f in factors if isinstance(f, Columns) and type(f.kernel) is Delta]
    if not deltas:
        return None
    others = [factor for factor in factors if not any(factor is delta for delta in deltas)]
    action = Columns(Delta(), tuple(sorted({c for delta in deltas for c in delta.columns})))
    return action, reduce(operator.mul, others) if others else Constant(1.0)


def _factors(kernel: Kernel) -> list[Kernel]:
    return _factors(kernel.left) + _factors(kernel.right) if type(kernel) is Product else [kernel]


def _columns_read(kernel: Kernel) -> list[int] | None:
    """The columns that the kernel's factors are on, or None if some factor reads them all."""
    columns: set[int] = set()
    for factor in _factors(kernel):
        if isinstance(factor, Columns):
            columns.update(factor.columns)
        elif type(factor) is not Constant:
            return None
    return sorted(columns)


class ActionRidge(ExactForm):
    """One regressor for each action. With A equally common ones, that is A times less to solve.

    If a round's arms differ only in their action, one row of kernel values serves all of them.
    """

    def __init__(self, action: Columns, rest: Kernel, gamma: float) -> None:
        self._action = action
        self._rest = rest
        self._gamma = gamma
        self._read = _columns_read(rest)
        self.restore({"counts": []})

    def add(self, played: Played, reward: float) -> None:
        (action,) = self._actions(played.context)
        pool, rows, columns = self._last
        at_hand = pool is played.pool and played.row in rows
        self._part(action).add(played, reward, columns[rows.index(played.row)] if at_hand else None)
        self._record(action, played.context, np.ones(1), np.array([reward]))

    def add_counted(self, contexts: Matrix, counts: Floats, sums: Floats) -> None:
        for action, rows in self._groups(contexts).items():
            own = contexts[rows], counts[rows], sums[rows]
            self._part(action).add_counted(*own)
            self._record(action, *own)

    def predict(self, arms: ArmSet) -> tuple[Floats, Floats]:
        contexts = arms.contexts
        if self._parts and self._share_a_context(contexts):
            mean, variance = self._moments_of_actions(arms, contexts)
            return mean, np.sqrt(variance / self._gamma)
        mean = np.zeros(len(arms))
        width = np.sqrt(self._rest._diag(contexts) / self._gamma)
        for action, rows in self._groups(contexts).items():
            if action in self._parts:
                mean[rows], width[rows] = self._parts[action].predict(take(arms, np.array(rows)))
        return mean, width

    def joint(self, contexts: Matrix) -> Joint:
        size = contexts.shape[0]
        whole = Joint(np.empty(size), np.empty(size), np.zeros((size, size)))
        for action, rows in self._groups(contexts).items():
            part = self._parts.get(action) or DualRidge(self._rest, self._gamma)
            whole.mean[rows], whole.variance[rows], block = part.joint(contexts[rows])
            whole.covariance[np.ix_(rows, rows)] = block
        return whole

    def log_determinant(self) -> float:
        return sum(part.log_determinant() for part in self._parts.values())

    def state(self) -> State:
        return dict(self._history.counted())

    def restore(self, state: State) -> None:
        self._history = History()  # of all the actions
        self._parts: dict[bytes, DualRidge] = {}
        # For each action, where its distinct contexts are in `_history`, and where its rows are.
        self._places: dict[bytes, Any] = defaultdict(lambda: np.empty(0, np.intp))
        self._rows: dict[bytes, Ints] = {}
        # The last offer's pool and rows, and each arm's solve.
        self._last: tuple[object, list[int], list[Solve | None]] = (None, [], [])
        if len(state["counts"]):
            self.add_counted(**state)

    def _moments_of_actions(self, arms: ArmSet, contexts: Floats) -> tuple[Floats, Floats]:
        """The means and variances of arms that differ only in their action."""
        values = self._rest._matrix(contexts[:1], self._history.contexts)[0]
        prior = self._rest._diag(contexts[:1]).item()
        means = []
        variances = []
        columns: list[Solve | None] = []
        for action in self._actions(contexts):
            mean = 0.0
            variance = prior
            column = None
            part = self._parts.get(action)
            if part:
                solved = part.posterior.factor.solve(values.take(self._rows[action]))
                mean = blas.ddot(solved, part.posterior.innovations)
                variance -= blas.ddot(solved, solved)
                column = solved, max(variance, 0.0), prior
            means.append(mean)
            variances.append(variance)
            columns.append(column)
        offered = rows_of(arms)
        rows = list(range(len(arms))) if offered is None else offered.tolist()
        self._last = pool_of(arms).token, rows, columns
        return np.array(means), clipped(np.array(variances), prior)

    def _share_a_context(self, contexts: Matrix) -> bool:
        if self._read is None or sparse.issparse(contexts):
            return False
        if max(self._read, default=0) >= contexts.shape[1]:
            return False
        return bool((contexts[1:] == contexts[0]).all(axis=0)[self._read].all())

    def _record(self, action: bytes, contexts: Matrix, counts: Floats, sums: Floats) -> None:
        """Note in the whole history what this action's regressor has just learnt."""
        posterior = self._parts[action].posterior
        self._places[action] = with_room(self._places[action], len(posterior.history))
        places = self._places[action]
        for row in range(len(counts)):
            context = contexts[row : row + 1]
            known = len(self._history)
            if self._history.add(context, counts[row], sums[row]) == known:
                places[posterior.history.index(context)] = known
        self._rows[action] = places.take(posterior.sources)
        self._last = (None, [], [])

    def _part(self, action: bytes) -> DualRidge:
        if action not in self._parts:
            self._parts[action] = DualRidge(self._rest, self._gamma, budget=None)
        return self._parts[action]

    def _actions(self, contexts: Matrix) -> list[bytes]:
        """For each row, bytes that are equal exactly when the actions are."""
        columns = self._action._cut(contexts)
        values = (columns.toarray() if sparse.issparse(columns) else columns) + 0.0  # −0.0 is 0.0
        return np.ascontiguousarray(values).view(f"V{8 * values.shape[1]}").ravel().tolist()  # type: ignore[no-any-return]

    def _groups(self, contexts: Matrix) -> dict[bytes, list[int]]:
        groups = defaultdict(list)
        for row, action in enumerate(self._actions(contexts)):
            groups[action].append(row)
        return groups
