"""Compressed files, stray quotes, merged cells, and Parquet's many types and encodings."""

import bz2
import gzip
import io
import lzma
import zipfile
from datetime import UTC, date, datetime, timedelta

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import parquet

from kernelucb.tables.columns import featurise, read_column
from kernelucb.tables.grid import LIMITS
from kernelucb.tables.table import read_table

CSV, COLUMNS = b"id,size\na,3\nb,8\n", {"id": ["a", "b"], "size": ["3", "8"]}


@pytest.fixture
def read(tmp_path):
    def read(content, *required, **options):
        (tmp_path / "t").write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(tmp_path / "t", required, **options)

    return read


def zipped(content, *names):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name in ("data/t.csv", "__MACOSX/data/._t.csv", *names):
            archive.writestr(name, content)
    return buffer.getvalue()


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress, zipped])
def test_a_compressed_table_is_read_within_the_limits(read, monkeypatch, pack):
    assert read(pack(CSV)).columns == COLUMNS
    with pytest.raises(ValueError, match=r"^t is damaged, cut short"):
        read(pack(CSV)[:-9])
    with pytest.raises(ValueError, match="more than 200 times its size"):
        read(pack(CSV + b"\n" * 11_000_000))
    monkeypatch.setitem(LIMITS, "bytes when unpacked", 1000)
    with pytest.raises(ValueError, match="more than 1,000 bytes when unpacked"):
        read(pack(CSV * 100))


def test_an_archive_of_several_files_is_not_guessed_at(read):
    with pytest.raises(ValueError, match="holds 2 files; unpack it"):
        read(zipped(CSV, "other.csv"))


@given(st.lists(st.tuples(*[st.text('x" ', max_size=4)] * 2), min_size=1, max_size=6))
def test_stray_quotes_in_tsv_lose_no_row_without_a_message(tmp_path_factory, rows):
    path = tmp_path_factory.getbasetemp() / "stray.tsv"
    lines = (f"r{at}\t{first}\t{second}\n" for at, (first, second) in enumerate(rows))
    path.write_text("id\tname\tnote\n" + "".join(lines))
    assert read_table(path, ["id"]).text("id") == [f"r{at}" for at in range(len(rows))]


def test_a_cell_of_several_lines_is_still_one_cell_and_a_doubtful_one_is_noted(read):
    table = read('id\tnote\na\t"two\nlines"\nb\tplain\n')
    assert (table.text("note"), table.notes) == (["two\nlines", "plain"], [])
    (note,) = read('id,note\na,"Best of\nb,plain\nc,30"\nd,more\n').notes
    assert "row 2: a quoted cell takes in lines that look like rows" in note


def test_angle_brackets_are_markup_only_if_they_are_closed(read):
    assert read("<DATE>;<B>\n20240115;3\n").names == ["<DATE>", "<B>"]
    with pytest.raises(ValueError, match="holds XML"):
        read("<rows>\n<row a='1'/>\n</rows>")


def test_without_a_header_the_first_row_is_data(read):
    for content in (b"007,3\nb,8\n", workbook([["007", 3], ["b", 8]])):
        table = read(content, "1", "Column 2", no_header=True)
        assert table.columns == {"column 1": ["007", "b"], "column 2": ["3", "8"]}
        assert table.where(0).endswith("row 1")
        with pytest.raises(ValueError, match="or give --no-header"):
            read(content, "id")


def workbook(rows, *merged, styled=()):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cells in merged:
        book.active.merge_cells(cells)
    for cell in styled:
        book.active[cell].number_format = "0.00"
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


def test_cells_that_only_have_a_style_are_no_part_of_the_table(read):
    far = ["XFD1", "XFD3", "B1048576", "XFD1048576"]
    assert read(workbook([["id", "size"], ["a", 3], ["b", 8]], styled=far)).columns == COLUMNS
    assert read(CSV.replace(b"\n", b"," * 16_382 + b"\n")).columns == COLUMNS


@pytest.mark.parametrize("required", [(), ("id",)])
def test_merged_cells_fill_their_range_but_titles_stay_out(read, required):
    rows = [["Stock"], ["id", "aisle", "size"], [None, None, "wide", "high"], ["Outdoors"]]
    rows += [["a", "garden", 1, 2], ["b", None, 5], ["c", "shed", 3, 4], ["d", None, 6, 7]]
    merged = ["A1:D1", "A2:A3", "B2:B3", "C2:D2", "A4:D4", "B5:B6", "C6:D6"]
    table = read(workbook(rows, *merged), *required)
    assert table.columns == {
        "id": [*"abcd"],
        "aisle": ["garden", "garden", "shed", ""],
        "wide": [*"1536"],
        "high": [*"2547"],
    }
    assert "t, row 4: skipped, as it spans the table" in table.notes


def as_parquet(table, **options):
    parquet.write_table(pa.table(table), buffer := io.BytesIO(), **options)
    return buffer.getvalue()


@pytest.mark.parametrize("encoding", ["DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY", "PLAIN"])
def test_parquet_encodings(read, monkeypatch, encoding):
    options = {"use_dictionary": False, "row_group_size": 1}
    options["column_encoding"] = {"id": encoding, "size": "DELTA_BINARY_PACKED"}
    assert read(as_parquet({"id": ["a", "b"], "size": [3, 8]}, **options)).columns == COLUMNS
    monkeypatch.setitem(LIMITS, "bytes when unpacked", 100_000)
    with pytest.raises(ValueError, match="bytes when unpacked"):
        read(
            as_parquet(
                {"id": ["x" * 999] * 999, "size": range(999)}, **options | {"row_group_size": 999}
            )
        )


@pytest.mark.parametrize("options", [{}, {"use_deprecated_int96_timestamps": True}])
def test_parquet_times(read, options):
    last = datetime(9999, 12, 31, 23, 59, 59)
    columns = {
        "day": [date(2024, 1, 2), last.date()],
        "time": [datetime(2024, 1, 2, 3), last],
        "local": pa.array([None, last.replace(tzinfo=UTC)], pa.timestamp("ms", "Asia/Tokyo")),
        "wait": pa.array([timedelta(days=1, milliseconds=500), None], pa.duration("ns")),
    }
    table = read(as_parquet(columns, **options))
    assert table.text("day")[1] == "9999-12-31"
    assert table.text("time")[1] == table.text("local")[1][:19] == "9999-12-31 23:59:59"
    assert table.numbers("wait")[0] == 86_400.5
    assert [note.split()[1] for note in featurise(table, []).notes[:3]] == ["date,"] * 3


def test_a_stored_index_is_a_column_if_it_has_a_name(read):
    frame = pd.DataFrame({"size": [3.5, 8, 1]})
    for index in (pd.RangeIndex(10, 40, 10, name="key"), pd.Index(["10", "20", "30"], name="key")):
        assert read(frame.set_axis(index).to_parquet()).text("key") == ["10", "20", "30"]
    notes = featurise(read(frame.set_axis([4, 4, 0]).to_parquet()), []).notes
    assert notes[1] == "__index_level_0__: ignored, as it only numbers the rows"


def test_parquet_vectors_and_records(read):
    vectors = [[1.0, 0.5], [0.0, 2.0], None]
    columns = {
        "list": vectors,
        "fixed": pa.array([*vectors[:2], [3, 1]], pa.list_(pa.float32(), 2)),
    }
    columns["user"] = [{"age": 30}, {"age": 41}, {"age": 25}]
    assert featurise(read(as_parquet(columns)), []).notes == [
        "list: vector, 1 missing, length 2",
        "fixed: vector, none missing, length 2",
        "user.age: numeric, none missing",
    ]


def test_merges_beside_the_data_change_no_row(read):
    body = [[name, "x", size] for name, size in zip("abcd", (3, 8, 1, 2), strict=True)]
    head, sizes = ["id", "kind", "size"], ["3", "8", "1", "2"]
    totals = workbook([head, *body, ["Total", None, 14]], "A6:B6")
    side_note = workbook([[*head, None, "Checked in May"], *body], "E1:F3")
    for content in (totals, side_note):
        assert read(content).text("size") == sizes
    wide = [[row[0], row[1], None, row[2]] for row in (head, *body)]
    assert read(workbook(wide, *(f"B{n}:C{n}" for n in range(1, 6)))).names == head


@pytest.mark.parametrize("required", [(), ("id",)])
def test_columns_in_groups_keep_their_names_as_pandas_saves_them(read, required):
    columns = pd.MultiIndex.from_tuples([("price", "low"), ("price", "high"), ("size", "mean")])
    frame = pd.DataFrame([[1, 5, 2], [2, 7, 4], [4, 9, 3]], pd.Index([*"abc"], name="id"), columns)
    frame.to_excel(buffer := io.BytesIO())
    for content in (buffer.getvalue(), frame.to_csv()):
        table = read(content, *required)
        assert (table.names, table.text("high")) == (["id", "low", "high", "mean"], [*"579"])


def test_half_precision_vectors_in_parquet_are_vectors(read):
    vectors = np.array([[0.5, 1], [0.25, -2], [1, 0]], np.float16)
    table = read(pd.DataFrame({"v": list(vectors), "x": vectors[:, 0]}).to_parquet())
    assert read_column(table, "v").values.tolist() == vectors.tolist()
    assert table.numbers("x").tolist() == [0.5, 0.25, 1]


def test_nul_bytes_that_pad_a_field_are_dropped(read):
    assert read(b'id,size\na\0\0,3\n"b\0",8\0\n', encoding="utf-8").columns == COLUMNS
    assert read(b"id,size\na\0\0,3\nb,8\n").columns == COLUMNS
