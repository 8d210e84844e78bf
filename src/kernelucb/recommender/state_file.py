"""The state file: its schema, how it is made and opened, and its items and settings.

An open state always has today's schema. `open_state` migrates an older file, and `read_state`
migrates a copy in memory, so no other code asks for the version. In version 1 every field is a
string, which version 2 still allows, and later versions only add tables, columns and triggers. A
new file is made by the same steps. Times given as REAL are seconds since 1970.

It uses SQLite's rollback journal rather than a write-ahead log, so that between commands the state
is a single file that can be copied.
"""

import dataclasses
import difflib
import hashlib
import json
import math
import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import (
    AbstractContextManager,
    ExitStack,
    closing,
    contextmanager,
    nullcontext,
    suppress,
)
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from kernelucb import _checks
from kernelucb._files import atomic
from kernelucb.tables.cells import whole_number
from kernelucb.tables.items import Fields, Item, is_field
from kernelucb.text import masked, quoted

APPLICATION_ID = int.from_bytes(b"kUCB")
VERSION = 5

_VERSION_2 = f"""
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = 2;
CREATE TABLE items (
    number INTEGER PRIMARY KEY,  -- the features have a row for each item, in this order
    id TEXT NOT NULL UNIQUE,
    title TEXT NOT NULL,
    fields TEXT NOT NULL,  -- a JSON object of the catalogue's cells
    active INTEGER NOT NULL  -- 0 once removed; its rewards still count
);
CREATE TABLE rewards (
    serial INTEGER PRIMARY KEY,
    item INTEGER NOT NULL REFERENCES items,
    reward REAL NOT NULL,
    recorded TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP
);
CREATE TABLE catalogue (revision INTEGER NOT NULL);  -- one row; rises when fields change
INSERT INTO catalogue VALUES (0);
CREATE TABLE features (  -- at most one row, which may be deleted at any time
    revision INTEGER NOT NULL,
    recipe INTEGER NOT NULL,
    notes TEXT NOT NULL,
    arrays BLOB NOT NULL
);
"""

_TO_3 = """
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE feeds (
    url TEXT PRIMARY KEY,  -- an item's id
    etag TEXT,
    modified TEXT,
    problem TEXT,  -- why the last fetch failed, if it did
    fruitless INTEGER NOT NULL CHECK (typeof(fruitless) = 'integer'),  -- fetches in a row
    rests_until REAL NOT NULL CHECK (typeof(rests_until) = 'real')
);
CREATE TABLE articles (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    feed TEXT NOT NULL,  -- an item's id
    link TEXT NOT NULL UNIQUE CHECK (typeof(link) = 'text'),
    title TEXT NOT NULL CHECK (typeof(title) = 'text'),
    summary TEXT NOT NULL CHECK (typeof(summary) = 'text'),
    published REAL CHECK (published BETWEEN 0 AND 3e10),
    fetched REAL NOT NULL,
    skipped INTEGER NOT NULL DEFAULT 0
);
CREATE TABLE seen (  -- what makes an article known, also after it has expired
    key BLOB PRIMARY KEY,
    feed TEXT NOT NULL,
    article INTEGER,
    listed REAL NOT NULL  -- when a feed last had it
) WITHOUT ROWID;
CREATE INDEX seen_by_feed ON seen (feed);
CREATE TABLE embeddings (key BLOB PRIMARY KEY, vector BLOB NOT NULL);
CREATE TABLE decisions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    item INTEGER NOT NULL REFERENCES items,
    context TEXT NOT NULL,  -- a JSON object
    propensity REAL NOT NULL,
    decided TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP
);
ALTER TABLE rewards ADD COLUMN article INTEGER REFERENCES articles;
ALTER TABLE rewards ADD COLUMN context TEXT;
ALTER TABLE rewards ADD COLUMN decision INTEGER REFERENCES decisions;
ALTER TABLE rewards ADD COLUMN is_label INTEGER NOT NULL DEFAULT 0;
CREATE UNIQUE INDEX one_reward_a_decision ON rewards (decision) WHERE decision IS NOT NULL;
PRAGMA user_version = 3
"""

# The triggers let a running program see in one query what any other has changed. A reward that
# moves to the end is a correction by `Recommender.reward`. Any other change to one is an edit,
# but for a default that a given reward confirms.
_EDIT = "BEGIN UPDATE changes SET edits = edits + 1; END"
_LISTING = "BEGIN UPDATE changes SET listings = listings + 1; END"
_MOVED = "(NEW.serial > OLD.serial AND NEW.decision IS NOT NULL)"
_CONFIRMED = "(OLD.is_default AND NOT NEW.is_default AND NEW.reward = OLD.reward)"
_LISTINGS = ";\n".join(
    f"CREATE TRIGGER {table}_{event.lower()} AFTER {event} ON {table} {_LISTING}"
    for table in ("items", "settings")
    for event in ("INSERT", "UPDATE", "DELETE")
)
_TO_4 = f"""
ALTER TABLE decisions ADD COLUMN request INTEGER;
ALTER TABLE decisions ADD COLUMN place INTEGER;
ALTER TABLE decisions ADD COLUMN eligible TEXT;
ALTER TABLE rewards ADD COLUMN is_default INTEGER NOT NULL DEFAULT 0;
ALTER TABLE feeds ADD COLUMN pinned INTEGER NOT NULL DEFAULT 0;
ALTER TABLE feeds ADD COLUMN fetched REAL NOT NULL DEFAULT 0.0;
ALTER TABLE feeds ADD COLUMN retry_at REAL NOT NULL DEFAULT 0.0;
CREATE TABLE models (  -- a cache, which may be deleted at any time
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    half_life TEXT NOT NULL,
    token TEXT NOT NULL,  -- empty; version 4 wrote a model in parts that shared a token
    part INTEGER NOT NULL,  -- 0
    basis TEXT NOT NULL,  -- what the model was made from
    arrays BLOB NOT NULL
);
CREATE TABLE changes (edits INTEGER, listings INTEGER, corrections INTEGER);
INSERT INTO changes VALUES (0, 0, 0);
CREATE TRIGGER reward_deleted AFTER DELETE ON rewards {_EDIT};
CREATE TRIGGER reward_edited AFTER UPDATE ON rewards WHEN NOT {_MOVED} AND NOT {_CONFIRMED}
    {_EDIT};
CREATE TRIGGER reward_put_between BEFORE INSERT ON rewards
    WHEN NEW.serial BETWEEN 0 AND (SELECT max(serial) FROM rewards) {_EDIT};
CREATE TRIGGER reward_corrected AFTER UPDATE ON rewards WHEN {_MOVED}
    BEGIN UPDATE changes SET corrections = corrections + 1; END;
{_LISTINGS};
PRAGMA user_version = 4
"""

# `learnt` has a row for each table of outcomes, with a hash of each of its rows. `delivered` is the
# day on which an article was among the picks in an Atom feed.
_TO_5 = """
CREATE TABLE learnt (hashes BLOB NOT NULL);
ALTER TABLE articles ADD COLUMN delivered TEXT;
PRAGMA user_version = 5
"""

_MIGRATIONS = {3: _TO_3, 4: _TO_4, 5: _TO_5}  # the statements that reach a version

_WAIT_SECONDS = 60  # how long to wait for another writer
_DISK_ADVICE = "check the free space, and the permissions of the file and its folder"
_DAMAGED = "it is damaged or cut short, so restore a copy"
_KEYS = {  # the column by which a message names a row
    "items": "number",
    "rewards": "serial",
    "settings": "name",
    "decisions": "id",
}

_Setting = TypeVar("_Setting")


class StoredItem(NamedTuple):
    """A stored item without its fields. `active` is false once it has been removed."""

    id: str
    title: str
    active: bool


class StateFile:
    """An open state file. Users may edit it by hand, so whatever is read from it is checked."""

    def __init__(self, connection: sqlite3.Connection, path: Path) -> None:
        self.connection = connection
        self.path = path
        self.version_on_disk = VERSION  # lower only if this is a copy of an older file

    def transaction(self, write: bool = False) -> AbstractContextManager[Any]:
        """Begin a block that sees one version of the file, and writes everything or nothing.

        A block within another is a part of that one. This is no generator, since Ctrl-C could leave
        a generator suspended, to roll back some later transaction.
        """
        if self.connection.in_transaction:
            return nullcontext()
        self.connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
        return self.connection

    def value(self, query: str, *parameters: object) -> Any:
        """Return the first value that a query finds, or None."""
        row = self.connection.execute(query, parameters).fetchone()
        return row and row[0]

    def setting(self, name: str, kind: type[_Setting]) -> _Setting | None:
        """Return a setting as a dataclass of this kind, or None if the state has none."""
        text = self.settings().get(name)
        if text is None:
            return None
        from pydantic import TypeAdapter, ValidationError

        try:
            return TypeAdapter(kind).validate_json(text)
        except ValidationError as error:
            first = error.errors()[0]
            problem = " ".join([*map(str, first["loc"]), first["msg"].lower()])
            raise self.edited("settings", name, problem) from None

    def settings(self) -> dict[str, str]:
        """Return every setting's JSON."""
        return dict(self.connection.execute("SELECT name, value FROM settings ORDER BY name"))

    def set(self, name: str, value: Any) -> None:
        """Store a setting, which is a dataclass."""
        row = name, json.dumps(dataclasses.asdict(value), ensure_ascii=False)
        self.connection.execute("INSERT OR REPLACE INTO settings VALUES (?, ?)", row)

    def put(self, items: Iterable[Item]) -> None:
        """Store these items and put them on offer, within a transaction that writes."""
        run = self.connection.execute
        for item in items:
            run(
                "INSERT INTO items VALUES ((SELECT ifnull(max(number), -1) + 1 FROM items), ?1, ?2,"
                " ?3, 1) ON CONFLICT (id) DO UPDATE SET title = ?2, fields = ?3, active = 1",
                (item.id, item.title, json.dumps(item.fields, ensure_ascii=False)),
            )
        run("UPDATE catalogue SET revision = revision + 1")
        self.keep_secrets()

    def keep_secrets(self, copy: Path | None = None) -> None:
        """If an address holds a secret, let only the owner read the file, or this copy of it."""
        file = copy or self.value("SELECT file FROM pragma_database_list")  # none, if in memory
        query = "SELECT id || ' ' || fields FROM items WHERE id || fields GLOB '*://*[@=]*'"
        if file and any(masked(text) != text for (text,) in self.connection.execute(query)):
            with suppress(PermissionError):  # it is another user's, or on a memory stick
                Path(file).chmod(0o600)

    def remove(self, ids: Iterable[str]) -> int:
        """Stop offering these items, and return how many were on offer.

        If any id is unknown, nothing is removed.
        """
        with self.transaction(write=True):
            numbers = [[self.number(item)] for item in ids]
            update = "UPDATE items SET active = 0 WHERE number = ? AND active"
            return self.connection.executemany(update, numbers).rowcount

    def record(self, item: str, reward: float, article: int | None = None) -> int | None:
        """Store a reward for the item with this id, and return the reward's serial number."""
        reward = _checks.finite(reward, "the reward")
        with self.transaction(write=True):
            insert = "INSERT INTO rewards (item, reward, article) VALUES (?, ?, ?)"
            return self.connection.execute(insert, (self.number(item), reward, article)).lastrowid

    def has(self, item: str) -> bool:
        """Return whether an item has exactly this id."""
        return self.value("SELECT 1 FROM items WHERE id = ?", item) is not None

    def revision(self) -> int:
        """Return a number that rises whenever items are added."""
        rows = self.connection.execute("SELECT revision FROM catalogue").fetchall()
        if len(rows) != 1 or type(rows[0][0]) is not int:
            raise self.edited("catalogue", 1, "the table needs exactly one row, a whole number")
        return int(rows[0][0])

    def digest(self) -> str:
        """Return a hash of all that decides the features, which an edit by hand changes too."""
        digest = hashlib.sha256()
        query = "SELECT CAST(fields AS BLOB) FROM items ORDER BY number"
        for (fields,) in self.connection.execute(query):
            digest.update(fields + b"\0")
        digest.update(str(self.settings().get("embeddings", "")).encode())
        return digest.hexdigest()

    def items(self) -> list[StoredItem]:
        """Return every item, including removed ones, in the order of their numbers."""
        items = []
        query = "SELECT number, id, title, active FROM items ORDER BY number"
        for number, id, title, active in self.connection.execute(query):
            if not (isinstance(id, str) and id and isinstance(title, str)):
                raise self.edited("items", number, "id and title must be text, and id not empty")
            if active not in (0, 1):
                raise self.edited("items", number, f"active is {quoted(str(active))}, not 0 or 1")
            items.append(StoredItem(id, title, bool(active)))
        return items

    def fields(self) -> list[Fields]:
        """Return every item's fields, in the same order as `items`."""
        found = []
        query = "SELECT number, fields FROM items ORDER BY number"
        for number, text in self.connection.execute(query):
            try:
                fields = json.loads(text)
            except (ValueError, RecursionError) as error:
                raise self.edited("items", number, f"fields is not JSON ({error})") from None
            if not (isinstance(fields, dict) and all(map(is_field, fields.values()))):
                raise self.edited("items", number, "fields must map names to text or numbers")
            found.append(fields)
        return found

    def check_for_orphans(self) -> None:
        """Refuse a reward whose item was deleted by hand, lest it pass to a new item."""
        query = "SELECT min(serial) FROM rewards WHERE item NOT IN (SELECT number FROM items)"
        first = self.value(query)
        if first is not None:
            self.rewards(after=first - 1)  # its error names the row

    def rewards(
        self, after: float = -math.inf, places: dict[int, int] | None = None
    ) -> list[tuple[int, float]]:
        """Return pairs of an item's place among the `items` and a reward, oldest first.

        Only those with a serial number above `after` are read.
        """
        places = places or self.places()
        found = []
        query = "SELECT serial, item, reward FROM rewards WHERE serial > ? ORDER BY serial"
        for serial, item, reward in self.connection.execute(query, [after]):
            if item not in places:
                raise self.edited("rewards", serial, f"no item has the number {quoted(str(item))}")
            if not (isinstance(reward, float) and abs(reward) <= _checks.LARGEST):
                problem = f"the reward {quoted(str(reward))} is not a finite number such as 0.5"
                raise self.edited("rewards", serial, problem)
            found.append((places[item], reward))
        return found

    def places(self) -> dict[int, int]:
        """Return the place among the `items` of each item's number."""
        numbers = self.connection.execute("SELECT number FROM items ORDER BY number")
        return {number: at for at, (number,) in enumerate(numbers)}

    def edited(self, table: str, row: int | str, problem: str) -> ValueError:
        """Return the error for a row that an edit by hand has made invalid."""
        place = f"{self.path.name}, table {table}, row {row} (by {_KEYS.get(table, 'rowid')})"
        return ValueError(f"{place}: {problem}; mend it with an SQLite client")

    def number(self, item: str) -> int:
        """Return the number of the item with this id, or raise and suggest a similar id."""
        number: int | None = self.value("SELECT number FROM items WHERE id = ?", item)
        if number is not None:
            return number
        entries = self.items()
        same = [entry.id for entry in entries if _value_of(entry.id) == _value_of(item)]
        if len(same) == 1:
            return self.number(same[0])
        alike = (e.id for e in entries if item.casefold() in (e.title.casefold(), e.id.casefold()))
        padded = (e.id for e in entries if e.id.lstrip("0") == item.lstrip("0"))
        near = [*alike, *padded] or difflib.get_close_matches(item, [e.id for e in entries], 1, 0.9)
        advice = f'did you mean "{masked(near[0])}"?' if near else "use an id that suggest prints"
        raise ValueError(f'{self.path.name} has no item "{masked(item)}"; {advice}')


def _value_of(item: str) -> str:
    """The same for 1 and 1.0, for True and true, and for an address as it is printed."""
    return item.lower() if item.lower() in ("true", "false") else whole_number(masked(item))


@contextmanager
def open_state(path: Path) -> Iterator[StateFile]:
    """Open a state file for one block that writes to it. An older file is migrated first."""
    with errors_explained(path):
        state = connect(path)
        with closing(state.connection):
            yield state


@contextmanager
def read_state(path: Path) -> Iterator[StateFile]:
    """Open a state file for one block that writes only to its caches.

    An older file is left untouched, and the block gets a migrated copy in memory.
    """
    with errors_explained(path), ExitStack() as stack:
        state = _open_file(path, stack)
        with state.transaction():  # whose lock keeps the backup from waiting without a limit
            version = _version(state)
            if version < VERSION:
                copy = stack.enter_context(_in_memory())
                state.connection.backup(copy)
                state = StateFile(copy, path)
                state.version_on_disk = version
                _migrate(state)
        yield state


def connect(path: Path) -> StateFile:
    """Open a state file, and migrate it. One thread at a time may use it, and must close it."""
    with ExitStack() as stack:
        state = _open_file(path, stack)
        _migrate(state)
        stack.pop_all()
    return state


@contextmanager
def new_state(path: Path) -> Iterator[StateFile]:
    """Yield an empty state in memory, which becomes the file `path` if the block succeeds."""
    check_free(path)
    with memory_state(path) as state:
        yield state
        try:
            with atomic(path, overwrite=False) as new, closing(sqlite3.connect(new)) as file:
                state.keep_secrets(new)
                file.execute("PRAGMA journal_mode = OFF")  # nobody sees it until it is whole
                state.connection.backup(file)
        except FileExistsError:
            raise _taken(path) from None
        except sqlite3.Error as error:
            raise ValueError(f"{path}: {error}; {_DISK_ADVICE}") from error


@contextmanager
def memory_state(path: Path) -> Iterator[StateFile]:
    """Yield an empty state in memory, which messages call by this path."""
    _check_sqlite()
    with _in_memory() as connection:
        connection.executescript(_VERSION_2)
        state = StateFile(connection, path)
        _migrate(state)
        yield state


def check_free(path: Path) -> None:
    """Raise unless a state can be made at `path`. Call it before any slow work."""
    if os.path.lexists(path):
        raise _taken(path)
    if not path.parent.is_dir():
        raise ValueError(f"{path}: the folder {path.parent} does not exist; make it first")
    for journal in (f"{path}-journal", f"{path}-wal"):  # SQLite would play it into the new file
        if os.path.lexists(journal):
            raise ValueError(f"{journal} is left from an earlier {path.name}; delete it first")


@contextmanager
def errors_explained(path: Path) -> Iterator[None]:
    """Turn SQLite's errors into advice that names the file."""
    try:
        yield
    except sqlite3.Error as error:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code == sqlite3.SQLITE_NOTADB:
            raise _foreign(path) from error
        advice = {
            sqlite3.SQLITE_BUSY: "close the program that holds it, and try again",
            sqlite3.SQLITE_CORRUPT: _DAMAGED,
            sqlite3.SQLITE_ERROR: "another program has changed it, so restore a copy",
        }.get(code, _DISK_ADVICE)
        raise ValueError(f"{path}: {error}; {advice}") from error


def _open_file(path: Path, stack: ExitStack) -> StateFile:
    """Open and check a state file of any version. The stack closes it."""
    if not path.exists():
        raise ValueError(f"{path} does not exist; make it with kernelucb init or create")
    if not path.is_file():
        raise _foreign(path)
    _check_sqlite()
    address = f"{path.resolve().as_uri()}?mode=rw"
    connection = sqlite3.connect(
        address, timeout=_WAIT_SECONDS, isolation_level=None, check_same_thread=False, uri=True
    )
    stack.callback(connection.close)
    state = StateFile(connection, path)
    with state.transaction():
        if state.value("PRAGMA application_id") != APPLICATION_ID:
            raise _foreign(path)
        version = _version(state)
        if not 1 <= version <= VERSION:
            advice = f"this kernelucb reads up to {VERSION}; upgrade kernelucb"
            raise ValueError(f"{path} has format version {version}, but {advice}")
        # SQLite itself would read the missing end of a page as zeros, and lose the rows there.
        if path.stat().st_size % state.value("PRAGMA page_size"):
            raise ValueError(f"{path}: {_DAMAGED}")
    connection.execute("PRAGMA synchronous = EXTRA")  # a commit is the journal's removal: sync that
    return state


def _in_memory() -> AbstractContextManager[sqlite3.Connection]:
    return closing(sqlite3.connect(":memory:", isolation_level=None))


def _version(state: StateFile) -> int:
    return int(state.value("PRAGMA user_version"))


def _migrate(state: StateFile) -> None:
    """Bring an older state to today's schema, in one transaction."""
    if _version(state) == VERSION:
        return
    with state.transaction(write=True):
        for version, script in _MIGRATIONS.items():
            if _version(state) < version:  # another program may have been quicker
                for statement in script.split(";\n"):
                    state.connection.execute(statement)
        state.keep_secrets()


def _check_sqlite() -> None:
    if sqlite3.sqlite_version_info < (3, 24):  # which brought ON CONFLICT ... DO UPDATE
        problem = f"this Python has SQLite {sqlite3.sqlite_version}, and 3.24 is needed"
        raise ValueError(f"{problem}; install a newer Python or SQLite")


def _taken(path: Path) -> ValueError:
    return ValueError(f"{path} exists, and kernelucb never overwrites; use add, or another name")


def _foreign(path: Path) -> ValueError:
    return ValueError(f"{path} is not a state file; name one that kernelucb init made")
