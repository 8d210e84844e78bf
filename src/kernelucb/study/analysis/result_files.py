"""The files in which jobs hand results to one another: CSV tables, and traces as Parquet."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from kernelucb._files import atomic
from kernelucb.study.game import Trace
from kernelucb.tables.writing import replaced
from kernelucb.text import FORMULA

# These columns stay text, since a dataset or a policy may be named 007.
_NAMES = "dataset table policy reference lower_regret original worst_dataset"


def read_table(path: Path) -> pd.DataFrame:
    """The table that `to_csv` was given."""
    text = dict.fromkeys(_NAMES.split(), str)
    table = pd.read_csv(path, dtype=text, keep_default_na=False, na_values=[""], low_memory=False)
    return replaced(table, f"^'(?={FORMULA})", "")


def read_tables(paths: Iterable[Path]) -> pd.DataFrame:
    tables = [read_table(path) for path in paths]
    filled = [table for table in tables if len(table)] or tables[:1] or [pd.DataFrame()]
    return pd.concat(filled, ignore_index=True)


_SCHEMA = pa.schema(zip(("seed", *Trace._fields), ["int64"] * 4 + ["float64"] * 3, strict=True))


def write_traces(path: Path, traces: Iterable[tuple[int, Trace]]) -> None:
    """Write each (seed, trace) as it arrives. A trace without a round is left out."""
    with (
        atomic(path) as partial,
        partial.open("wb") as file,
        pq.ParquetWriter(file, _SCHEMA, compression="zstd") as writer,
    ):
        for seed, trace in traces:
            if len(trace.round):
                columns = [np.full(len(trace.round), seed), *trace]
                writer.write_table(pa.table(columns, _SCHEMA), len(trace.round))


def read_traces(path: Path) -> Iterator[tuple[int, Trace]]:
    """Yield each (seed, trace) in turn."""
    with path.open("rb") as file:
        source = pq.ParquetFile(file, pre_buffer=False)
        for group in range(source.num_row_groups):
            table = source.read_row_group(group, use_threads=False)  # a job has one core
            seed, *columns = (column.to_numpy() for column in table.columns)
            yield int(seed[0]), Trace(*columns)
