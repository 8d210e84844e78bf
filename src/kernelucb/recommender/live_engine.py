"""An open state and its engine, for a program that runs long: who renews the engine, and when.

A refit takes seconds, so it is made on a new engine, while the old one goes on choosing.
"""

import os
import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from kernelucb.recommender.engine import Engine
from kernelucb.recommender.model import HalfLife
from kernelucb.recommender.state_file import StateFile, connect, errors_explained, open_state

_LARGE = 20_000  # rewards, beyond which not even `reward` waits for a refit
_PATIENCE = 100  # defaults, for which `choose` leaves a refit to the next `reward`


class LiveEngine:
    """The connection and the current engine that a program's threads share."""

    def __init__(self, path: Path, half_life: HalfLife, default: float | None) -> None:
        self._path = path
        self._new_engine = partial(Engine, half_life=half_life, default=default)
        self._lock = threading.Lock()  # held while the connection or the engine is in use
        self._renewing = threading.Lock()  # held while a new engine is being made
        self._file: object = None  # the process and the file that the connection belongs to
        self._close: Callable[[], object] = lambda: None
        self._engine: Engine | None = None
        self._overdue = 0  # defaults since a refit fell due
        self._failure: Exception | None = None  # of a renewal in the background

    @contextmanager
    def state(self) -> Iterator[StateFile]:
        """The connection, for one thread at a time. It is kept, as opening one takes a while."""
        with self._lock, errors_explained(self._path):
            if self._file is None or self._identity() != self._file:
                self._disconnect()
                self._state = connect(self._path)
                self._engine = None
                self._close = weakref.finalize(self, self._state.connection.close)
                self._file = self._identity()
            try:
                yield self._state
            finally:
                self._state.connection.rollback()  # Ctrl-C may have left a transaction open

    def engine(self, state: StateFile) -> Engine:
        """The engine for a choice, within `state`. It has the new rewards, or soon will.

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
        """Learn what this program has just stored, outside `state`, and make any refit that is due.

        With `anew`, a reward that has been learnt is wrong, so all are read again.
        """
        with self.state() as state:
            engine = self._engine
            if engine and engine.follow(state) is not None and not (anew or engine.is_due):
                return
        if anew or engine is None or engine.model.rewards <= _LARGE:
            self._renew(anew)
        else:
            self._start_renewal()

    def close(self) -> None:
        with self._renewing, self._lock:
            self._disconnect()

    def _renew(self, anew: bool = False) -> None:
        """Make a new engine. Unless it must be made `anew`, one that is under way will do."""
        if anew or not self._renewing.locked():
            with self._renewing:
                with open_state(self._path) as own:
                    engine = self._new_engine(own, anew=anew)
                with self.state() as state:
                    self._replaced(engine, state)

    def _start_renewal(self) -> None:
        if not self._renewing.locked():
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
        """It changes in a forked process, and when a copy is put in the file's place."""
        try:
            status = self._path.stat()
        except OSError:
            return None
        return os.getpid(), status.st_dev, status.st_ino

    def _disconnect(self) -> None:
        self._file = None
        self._close()
