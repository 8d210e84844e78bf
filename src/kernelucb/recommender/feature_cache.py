"""The items' features and the texts' embeddings, which take long and so are kept in the state."""

import hashlib
import io
import json
import re
import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from kernelucb import _files
from kernelucb._types import Floats
from kernelucb.fitting.observations import Frame
from kernelucb.recommender.state_file import StateFile
from kernelucb.tables.columns import Features
from kernelucb.tables.grid import name_key
from kernelucb.tables.items import PROSE, Fields, item_columns, item_features, text_of
from kernelucb.tables.texts import SentenceModel

_CACHE_VERSION = 4  # raise this whenever a change to the code gives the same items other features
_BATCH = 200  # texts that are stored together, so that a kill loses little work
_LONGEST = 2000  # characters; the model reads fewer

_loaded = lru_cache(maxsize=1)(SentenceModel)


@dataclass(frozen=True)
class EmbeddingSource:
    """The setting `embeddings`: a name on the model hub or a folder, and its files' hash."""

    source: str
    sha256: str


def current_features(state: StateFile) -> Features:
    """Return the features, with a row for each item.

    If the cache is absent or damaged, or the items have been edited, they are computed and stored
    again. The file is not locked meanwhile, so that rewards can be recorded.
    """
    with state.transaction():
        digest = state.digest()
        arrays = state.value("SELECT arrays FROM features WHERE recipe = ?", _CACHE_VERSION)
        with suppress(ValueError, TypeError):
            stored = _files.parse(io.BytesIO(arrays), "the cache", "features", _CACHE_VERSION)
            if stored["digest"] == digest:
                return Features(Frame.from_list(stored["frame"]), stored["notes"])
        fields = state.fields()
    features = compute_features(state, fields)
    # If the disk is full or read-only, the features are simply computed again next time.
    with suppress(sqlite3.OperationalError), state.transaction(write=True):
        if state.digest() == digest:
            store_features(state, features, digest)
    return features


def compute_features(state: StateFile, fields: list[Fields]) -> Features:
    """Return these items' features, with the embedding of each one's words if the state uses any.

    That weighs as much as all the other columns together.
    """
    features = item_features(fields)
    source = embedding_source(state)
    if source is None:
        return features
    in_text = [name_key(n) for n, column in item_columns(fields).items() if column.kind == "text"]
    names = dict.fromkeys([*PROSE, "folder", *in_text])
    texts = [_in_words(each, names) for each in fields]
    if not any(texts):
        note = "embeddings: none, as no column is read as text; to embed one, call it title"
        return Features(features.frame, [*features.notes, note])
    weight = features.frame.weight or 1.0
    frame = features.frame.with_block(embeddings_of(state, source, texts), weight)
    return Features(frame, [*features.notes, f"embeddings: {source.source}"])


def store_features(state: StateFile, features: Features, digest: str) -> None:
    """Replace the cache, within a transaction. `digest` is that of the items' fields."""
    arrays = io.BytesIO()
    contents = {"frame": features.frame.as_list(), "notes": features.notes, "digest": digest}
    _files.dump(arrays, "features", _CACHE_VERSION, contents)
    row = (state.revision(), _CACHE_VERSION, json.dumps(features.notes), arrays.getbuffer())
    state.connection.execute("DELETE FROM features")
    with suppress(sqlite3.DataError, OverflowError):  # SQLite takes no value above 1 GB
        state.connection.execute("INSERT INTO features VALUES (?, ?, ?, ?)", row)


def embedding_source(state: StateFile) -> EmbeddingSource | None:
    """Return the state's model, or None if it uses no embeddings."""
    return state.setting("embeddings", EmbeddingSource)


def use_embeddings(state: StateFile, source: str) -> None:
    """Embed with this model from now on. Any other model's vectors are dropped."""
    model = EmbeddingSource(source, _loaded(source).sha256)
    with state.transaction(write=True):
        earlier = embedding_source(state)
        if earlier and earlier.sha256 != model.sha256:
            state.connection.execute("DELETE FROM embeddings")
        state.set("embeddings", model)


def embeddings_of(state: StateFile, model: EmbeddingSource, texts: Sequence[str]) -> Floats:
    """Return each text's embedding. Those that the state lacks are computed and stored."""
    keys = {text: _key(model, text) for text in texts}
    found = {}
    with state.transaction():
        for text, key in keys.items():
            vector = state.value("SELECT vector FROM embeddings WHERE key = ?", key)
            if vector is not None:
                found[text] = np.frombuffer(vector, "<f4")
    missing = [text for text in keys if text not in found]
    if missing and _loaded(model.source).sha256 != model.sha256:
        advice = "restore it, or run add with --embeddings-folder to embed everything anew"
        raise ValueError(f"{model.source} is no longer the model of {state.path.name}; {advice}")
    for start in range(0, len(missing), _BATCH):
        batch = missing[start : start + _BATCH]
        embedded = _loaded(model.source)([text[:_LONGEST] for text in batch]).astype("<f4")
        found |= dict(zip(batch, embedded, strict=True))
        with state.transaction(write=True):
            rows = [(keys[text], found[text].tobytes()) for text in batch]
            state.connection.executemany("INSERT OR IGNORE INTO embeddings VALUES (?, ?)", rows)
    return np.array([found[text] for text in texts], float)


def forget_embeddings(state: StateFile, texts: Iterable[str]) -> None:
    """Drop these texts' vectors, within a transaction that writes."""
    model = embedding_source(state)
    if model:
        keys = [[_key(model, text)] for text in texts]
        state.connection.executemany("DELETE FROM embeddings WHERE key = ?", keys)


def _key(model: EmbeddingSource, text: str) -> bytes:
    return hashlib.sha256((model.sha256 + text).encode()).digest()[:16]


def _in_words(fields: Fields, names: Iterable[str]) -> str:
    """The text that is embedded for an item: its site, and then these columns."""
    cells = {name_key(name): text_of(cell) for name, cell in fields.items()}
    site = re.match(r"\w+://(?:www\.)?([^/?#]*)", cells.get("url", ""))
    parts = [site and site[1], *map(cells.get, names)]
    return " ".join(filter(None, parts))
