"""Cache the features in the state file, since those of many items take long to compute."""

import io
import json
import re
import sqlite3
from collections.abc import Iterable
from contextlib import suppress

from kernelucb import _archive
from kernelucb.fitting.frame import Frame
from kernelucb.recommender import embeddings
from kernelucb.recommender.state_file import StateFile
from kernelucb.tables.features import Features
from kernelucb.tables.fields import Fields, text_of
from kernelucb.tables.grid import name_key
from kernelucb.tables.items import PROSE, item_columns, item_features

VERSION = 4  # raise this whenever a change to the code gives the same items different features


def current_features(state: StateFile) -> Features:
    """Return the features, with a row for each item.

    If the cache is absent or damaged, or the items have been edited, they are computed and stored
    again. The file is not locked meanwhile, so that rewards can be recorded.
    """
    with state.transaction():
        digest, query = state.digest(), "SELECT arrays FROM features WHERE recipe = ?"
        for (arrays,) in state.connection.execute(query, [VERSION]).fetchall():
            with suppress(ValueError, TypeError):
                stored = _archive.parse(io.BytesIO(arrays), "the cache", "features", VERSION)
                if stored["digest"] == digest:
                    return Features(Frame.from_list(stored["frame"]), stored["notes"])
        fields = state.fields()
    features = computed(state, fields)
    # If the disk is full or read-only, the features are simply computed again next time.
    with suppress(sqlite3.OperationalError), state.transaction(write=True):
        if state.digest() == digest:
            store(state, features, digest)
    return features


def computed(state: StateFile, fields: list[Fields]) -> Features:
    """Return these items' features, with the embedding of each one's words if the state uses any.

    That weighs as much as all the other columns together.
    """
    features = item_features(fields)
    if (source := embeddings.source_of(state)) is None:
        return features
    in_text = [name_key(n) for n, column in item_columns(fields).items() if column.kind == "text"]
    names = dict.fromkeys([*PROSE, "folder", *in_text])
    texts, share = [_in_words(each, names) for each in fields], features.frame.weight or 1.0
    if not any(texts):
        note = "embeddings: none, as no column is read as text; to embed one, call it title"
        return Features(features.frame, [*features.notes, note])
    frame = features.frame.with_block(embeddings.vectors(state, source, texts), share)
    return Features(frame, [*features.notes, f"embeddings: {source.source}"])


def store(state: StateFile, features: Features, digest: str) -> None:
    """Replace the cache, within a transaction. `digest` is that of the items' fields."""
    arrays, run = io.BytesIO(), state.connection.execute
    contents = {"frame": features.frame.as_list(), "notes": features.notes}
    _archive.dump(arrays, "features", VERSION, contents | {"digest": digest})
    row = (state.revision(), VERSION, json.dumps(features.notes), arrays.getbuffer())
    run("DELETE FROM features")
    with suppress(sqlite3.DataError, OverflowError):  # SQLite takes no value above 1 GB
        run("INSERT INTO features VALUES (?, ?, ?, ?)", row)


def _in_words(fields: Fields, names: Iterable[str]) -> str:
    cells = {name_key(name): text_of(cell) for name, cell in fields.items()}
    site = re.match(r"\w+://(?:www\.)?([^/?#]*)|", cells.get("url", ""))
    parts = [site and site[1], *map(cells.get, names)]
    return " ".join(filter(None, parts))
