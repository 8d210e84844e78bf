"""Files that are written whole or not at all, and nested values and arrays in one `.npz` file."""

import json
import os
import re
import sqlite3
import uuid
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from scipy import sparse

from kernelucb._types import State

PARTIAL = ".partial"


@contextmanager
def atomic(path: str | os.PathLike[str], *, overwrite: bool = True) -> Iterator[Path]:
    """Yield a temporary path to write to, which becomes `path` if the block succeeds.

    An existing file is replaced and its permissions are kept, unless it is a database. With
    `overwrite=False` any file raises FileExistsError, even if it appeared while the block ran.
    Errors name `path`, since the temporary name means nothing to the user.
    """
    target = Path(path).resolve()
    if overwrite and _belongs_to_a_database(target):
        raise ValueError(f"{path} is a state, or part of one; give the new file another name")
    if target.exists() and not (target.is_file() or target.is_dir()):
        raise ValueError(f"{path} is a pipe or a device; name a file")
    partial = target.with_name(f".{uuid.uuid4().hex}{PARTIAL}")
    try:
        yield partial
        with partial.open("rb+") as file:
            os.fsync(file.fileno())  # a full disk may only show here
        if not overwrite:
            try:
                os.link(partial, target)  # unlike a rename, this fails if the name is taken
                return
            except OSError:  # it is taken, or the file system has no links, as on a memory stick
                target.touch(exist_ok=False)
        if target.exists():
            partial.chmod(target.stat().st_mode)
        partial.replace(target)
    except OSError as error:
        if error.errno is None or error.filename not in (None, str(partial)):
            raise
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        with suppress(OSError):
            partial.unlink()


def _belongs_to_a_database(path: Path) -> bool:
    """SQLite itself is asked, since closing the file here would drop this process's locks on it."""
    database = Path(re.sub(r"-(journal|wal|shm)$", "", str(path)))
    if not (database.is_file() and database.stat().st_size):
        return False
    try:
        with closing(sqlite3.connect(f"{database.as_uri()}?immutable=1", uri=True)) as connection:
            return bool(connection.execute("PRAGMA schema_version").fetchone()[0])
    except sqlite3.Error as error:
        return error.sqlite_errorcode == sqlite3.SQLITE_CORRUPT


def write_text(path: str | os.PathLike[str], text: str) -> None:
    """Write `text` to `path` atomically, as UTF-8 and with its line endings unchanged."""
    with atomic(path) as partial:
        partial.write_bytes(text.encode())


def write_archive(path: str | os.PathLike[str], kind: str, version: int, state: State) -> None:
    """Store `state` in a file, which is whole or absent."""
    with atomic(path) as partial, partial.open("wb") as file:
        dump(file, kind, version, state)


def read_archive(path: str | os.PathLike[str], kind: str, version: int) -> State:
    """Return what `write_archive` stored."""
    with Path(path).open("rb") as file:
        return parse(file, str(path), kind, version)


def dump(file: BinaryIO, kind: str, version: int, state: State) -> None:
    """Store `state` under a header that names the kind of file and its format's version."""
    arrays: dict[str, Any] = {}

    def set_aside(value: Any) -> Any:
        if sparse.issparse(value):
            return {"$csr": [value.data, value.indices, value.indptr], "shape": value.shape}
        if isinstance(value, np.generic):
            return value.item()
        if not isinstance(value, np.ndarray):
            raise TypeError(f"cannot store a {type(value).__name__}")
        name = f"array_{len(arrays)}"
        arrays[name] = value
        return {"$array": name}

    header = json.dumps({"kind": kind, "version": version, "state": state}, default=set_aside)
    arrays["header"] = np.frombuffer(header.encode(), dtype=np.uint8)
    np.savez(file, **arrays)


def parse(file: BinaryIO, name: str, kind: str, version: int) -> State:
    """Return the stored state, from a file of this kind whose version is at most `version`."""
    try:
        with np.load(file, allow_pickle=False) as arrays:
            text = arrays["header"].tobytes()
            header = json.loads(text)
            if header["kind"] != kind:
                raise ValueError(header["kind"])
            found = header["version"]
            if found <= version:
                whole = json.loads(text, object_hook=lambda value: _put_back(value, arrays))
                return dict(whole["state"])
    except MemoryError:
        raise
    except Exception as error:  # zipfile, zlib, NumPy and JSON each have their own
        raise ValueError(f"{name} is truncated, damaged or not a {kind} file") from error
    advice = f"this kernelucb reads up to {version}; upgrade kernelucb"
    raise ValueError(f"{name} has format version {found}, and {advice}")


def _put_back(value: dict[str, Any], arrays: Any) -> Any:
    """Put back an array or a sparse matrix that `dump` set aside."""
    if "$array" in value:
        return arrays[value["$array"]]
    if "$csr" in value:
        matrix = sparse.csr_array(tuple(value["$csr"]), shape=tuple(value["shape"]))
        matrix.check_format()
        return matrix
    return value
