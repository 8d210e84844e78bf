"""Read a Parquet file's columns as cells of text."""

import json
from pathlib import Path
from typing import Any

import pyarrow
from pyarrow import compute, parquet, types

from kernelucb.tables.grid import StoredText, as_cell, check_shape, check_size
from kernelucb.tables.text_files import TEXT_COLUMNS

_BATCH = 256  # rows unpacked between two checks of the size


def read_parquet(path: Path, data: bytes) -> list[tuple[str, list[str]]]:
    """Return the name and the cells of each column."""
    try:
        table = _unpacked(path, data)
        # pandas stores an index of evenly spaced numbers in the metadata alone, even a named one.
        index = table.select([]).to_pandas().index
        is_column = index.name and str(index.name) not in table.column_names
        columns = [(str(index.name), list(map(as_cell, index)))] if is_column else []
        as_text = json.loads((table.schema.metadata or {}).get(TEXT_COLUMNS, "[]"))
        while any(types.is_struct(field.type) for field in table.schema):
            table = table.flatten()  # the field b of a record a becomes the column a.b
        for name, column in zip(table.column_names, table.columns, strict=True):
            try:
                cells = [cell for part in column.chunks for cell in _cells(part)]
            except OverflowError:
                problem = f"{name} has a time outside the years 1 to 9999"
                raise ValueError(f"{path.name}: {problem}; correct it, or drop it") from None
            columns.append((name, list(map(StoredText, cells)) if name in as_text else cells))
    except (pyarrow.ArrowException, OSError) as error:
        raise ValueError(f"{path.name} is damaged, or is not Parquet; write it again") from error
    return columns


def _unpacked(path: Path, data: bytes) -> Any:
    """The Arrow table. Its metadata is checked first, as a small file can unpack to a huge one.

    Columns are read as dictionaries, so that a long text which fills every row is held once. Arrow
    cannot read a delta encoding in that way, so such a file is read in steps, to watch its size.
    """
    about = parquet.read_metadata(pyarrow.BufferReader(data))
    check_shape(path, about.num_rows, about.num_columns)
    groups = [about.row_group(index) for index in range(about.num_row_groups)]
    check_size(path, sum(group.total_byte_size for group in groups), "bytes when unpacked")
    chunks = [(at, group.column(at)) for group in groups for at in range(group.num_columns)]
    check_size(path, sum(chunk.num_values for _, chunk in chunks), "cells")
    delta = {at for at, chunk in chunks if any("DELTA" in name for name in chunk.encodings)}
    reader = parquet.ParquetFile(
        pyarrow.BufferReader(data),
        read_dictionary=[at for at in range(about.num_columns) if at not in delta],
        coerce_int96_timestamp_unit="us",  # in nanoseconds, years after 2262 would wrap around
    )
    if not delta:
        return reader.read(use_threads=False)
    batches = []
    size = 0
    for batch in reader.iter_batches(_BATCH, use_threads=False):
        size += sum(column.nbytes for column in batch if not types.is_dictionary(column.type))
        check_size(path, size, "bytes when unpacked")
        batches.append(batch)
    return pyarrow.Table.from_batches(batches, reader.schema_arrow)


def _cells(values: Any) -> list[str]:
    """Return the values of an Arrow array as text."""
    kind = values.type
    if types.is_dictionary(kind):
        indices = values.indices.drop_null().unique()  # its dictionary may serve other arrays too
        known = dict(zip(indices.to_pylist(), _cells(values.dictionary.take(indices)), strict=True))
        return [known.get(at, "") for at in values.indices.to_pylist()]
    if types.is_float32(kind):  # by way of text, so that 0.1 does not gain digits
        values = compute.cast(compute.cast(values, pyarrow.string()), pyarrow.float64())
    elif types.is_timestamp(kind):  # in UTC, since the last day of 9999 may overflow elsewhere
        values = values.cast(pyarrow.timestamp("us", kind.tz and "UTC"), safe=False)
    return [as_cell(value) for value in values.to_pylist()]
