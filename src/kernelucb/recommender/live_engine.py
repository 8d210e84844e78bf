"""An open state and its engine, for a program that runs long: who renews the engine, and when.

A refit takes seconds, so it is made on a new engine, while the old one goes on choosing.

Work on a state is passed in as a function. A `with` block would be plainer, but Ctrl-C can strike
between its context manager and its body, and would then leave the lock held.
"""

import os
import threading
import traceback
import weakref
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from kernelucb.recommender.engine import Engine
from kernelucb.recommender.model import HalfLife
from kernelucb.recommender.state_file import StateFile, connect, errors_explained, open_state

_LARGE = 20_000  # rewards, beyond which not even `reward` waits for a refit
_PATIENCE = 100  # defaults, for which `choose` leaves a refit to the next `reward`

_Result = TypeVar("_Result")


class LiveEngine:
    """The connection and the current engine that a program's threads share."""

    def __init__(self, path: Path, half_life: HalfLife) -> None:
        self._path = path
        self._new_engine = partial(Engine, half_life=half_life)
        self._renewing = threading.RLock()  # held while a new engine is being made
        self._apart = threading.RLock()  # held during other slow work, on a connection of its own
        self._lock = threading.RLock()  # held while the shared connection or the engine is in use
        self._file: object = None  # the file that the connection belongs to
        self._close: Callable[[], object] = lambda: None
        self._engine: Engine | None = None
        self._overdue = 0  # defaults since a refit fell due
        self._failure: Exception | None = None  # of a renewal in the background
        _holding(_FORKING, partial(_ALL.add, self))

    def run(self, work: Callable[[StateFile], _Result]) -> _Result:
        """Do this on the shared connection, which is kept because opening one takes a while."""
        return _holding(self._lock, partial(self._on_shared_connection, work))

    def run_apart(self, work: Callable[[StateFile], _Result]) -> _Result:
        """Do this on a connection of its own, while other threads go on choosing."""
        return _holding(self._apart, partial(self._on_own_connection, work))

    def engine(self, state: StateFile) -> Engine:
        """The engine for a choice, within `run`. It has the new rewards, or soon will.

        The caller waits for a new one only if that takes a moment, or if the old one is of no use.
        """
        failure = self._failure
        if failure:
            self._failure = None
            raise failure
        engine = self._engine
        new = engine.follow(state) if engine else None
        if engine is None or new is None:
            return self._replaced(self._new_engine(state, may_lag=True), state)
        if not engine.is_due:
            return engine
        only_defaults = bool(new) and all(each.is_default for each in new)
        knows_little = max(engine.backlog, len(new)) > engine.model.rewards - len(new)
        if not only_defaults and (engine.is_small or knows_little):
            return self._replaced(self._new_engine(state), state)
        self._overdue += len(new) if only_defaults else _PATIENCE
        if self._overdue >= _PATIENCE:
            self._start_renewal()
        return engine

    def keep_up(self, anew: bool = False) -> None:
        """Learn what this program has just stored, outside `run`, and make any refit that is due.

        With `anew`, a reward that has been learnt is wrong, so all are read again.
        """
        if self.run(self._is_up_to_date) and not anew:
            return
        engine = self._engine
        if anew or engine is None or engine.model.rewards <= _LARGE:
            self._renew(anew)
        else:
            self._start_renewal()

    def close(self) -> None:
        _holding(self._renewing, partial(_holding, self._lock, self._disconnect))

    def _on_shared_connection(self, work: Callable[[StateFile], _Result]) -> _Result:
        with errors_explained(self._path):
            if self._file is None or self._identity() != self._file:
                self._disconnect()
                self._state = connect(self._path)
                self._engine = None
                self._close = weakref.finalize(self, self._state.connection.close)
                self._file = self._identity()
            try:
                return work(self._state)
            finally:
                if self._file:  # or else a signal's handler has closed it
                    self._state.connection.rollback()  # Ctrl-C may have left a transaction open

    def _on_own_connection(self, work: Callable[[StateFile], _Result]) -> _Result:
        with open_state(self._path) as state:
            return work(state)

    def _is_up_to_date(self, state: StateFile) -> bool:
        engine = self._engine
        return engine is not None and engine.follow(state) is not None and not engine.is_due

    def _renew(self, anew: bool = False) -> None:
        """Make a new engine. Unless it must be made `anew`, one that is under way will do."""

        def renew() -> None:
            engine = self._on_own_connection(partial(self._new_engine, anew=anew))
            self.run(partial(self._replaced, engine))

        _holding(self._renewing, renew, waits=anew)

    def _start_renewal(self) -> None:
        self._overdue = 0
        threading.Thread(target=self._renew_in_background, daemon=True).start()

    def _renew_in_background(self) -> None:
        try:
            self._renew()
        except Exception as error:
            self._failure = error

    def _replaced(self, engine: Engine, state: StateFile) -> Engine:
        while engine.follow(state) is None:
            engine = self._new_engine(state)
        self._engine = engine
        self._overdue = 0
        return engine

    def _identity(self) -> object:
        """It changes when a copy is put in the file's place."""
        try:
            status = self._path.stat()
        except OSError:
            return None
        return status.st_dev, status.st_ino

    def _disconnect(self) -> None:
        self._file = None
        self._close()


def _holding(lock: Any, work: Callable[[], _Result], waits: bool = True) -> _Result:
    """Do the work under the lock, which no Ctrl-C can leave held.

    Unless it `waits`, the work is skipped if another thread has the lock.
    """
    result: Any = None
    try:
        if lock.acquire(waits):
            result = work()
            lock.release()
    except BaseException as error:
        # A notebook keeps the traceback, and a cursor in one of its frames would lock the file.
        traceback.clear_frames(error.__traceback__)
        with suppress(RuntimeError):  # this thread does not hold it
            lock.release()
        raise
    return result  # type: ignore[no-any-return]


_ALL = weakref.WeakSet[LiveEngine]()
_FORKING = threading.RLock()
_HELD: list[Any] = []  # the locks that a fork has taken


def _before_a_fork() -> None:
    """Wait for all calls and refits, and close the connections.

    A child would inherit locks whose threads it lacks. And SQLite lets it neither use nor close its
    parent's connection.
    """
    _take_for_a_fork(_FORKING)
    for live in _ALL:
        for lock in (live._renewing, live._apart, live._lock):
            _take_for_a_fork(lock)
        live._disconnect()


def _take_for_a_fork(lock: Any) -> None:
    """Python forks even if Ctrl-C ends the wait, so the wait goes on."""
    while True:
        with suppress(KeyboardInterrupt):
            lock.acquire()
            return _HELD.append(lock)


def _after_a_fork() -> None:
    for _ in range(len(_HELD)):
        _HELD.pop().release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_before_a_fork, after_in_parent=_after_a_fork, after_in_child=_after_a_fork
    )
