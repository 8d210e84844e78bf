"""Per-round traces as Parquet, with one row group a seed, so that neither end holds them all."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from kernelucb._files import atomic
from kernelucb.study.simulation.trace import Trace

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
        source = pq.ParquetFile(file)
        for group in range(source.num_row_groups):
            seed, *columns = (column.to_numpy() for column in source.read_row_group(group).columns)
            yield int(seed[0]), Trace(*columns)
