"""Workbooks as Excel and other programs write them."""

import io
import re
import zipfile
from datetime import date, datetime, time, timedelta

import openpyxl
import pytest

from kernelucb.tables.table import read_table

ROWS = [["id", "title"], ["a", "red apples"], ["b", "green pears"]]


@pytest.fixture
def read(tmp_path):
    def edited(rows=ROWS, part="", old=b"", new=b"", **cells):
        book, saved = openpyxl.Workbook(), io.BytesIO()
        for row in rows:
            book.active.append(row)
        for place, value in cells.items():
            book.active[place] = value
        book.save(saved)
        with zipfile.ZipFile(saved) as source, zipfile.ZipFile(tmp_path / "t.xlsx", "w") as target:
            for name in source.namelist():
                data, count = re.subn(old, new, whole := source.read(name), count=1)
                assert count or not (part and part in name)
                target.writestr(name, data if part and part in name else whole)
        return read_table(tmp_path / "t.xlsx")

    return edited


def after_the_data(xml):
    return "sheet1", b"</sheetData>", b"</sheetData>" + xml


@pytest.mark.parametrize(
    "edit",
    [
        after_the_data(b'<dataValidations><dataValidation sqref="B:B"/></dataValidations>'),
        after_the_data(
            b'<conditionalFormatting sqref="1:1"><cfRule type="new"/></conditionalFormatting>'
        ),
        after_the_data(
            b'<autoFilter ref="A1:B3"><filterColumn colId="1"><customFilters>'
            b'<customFilter val="red*s"/></customFilters></filterColumn></autoFilter>'
        ),
        after_the_data(b'<pageMargins left="wide"/>'),
        ("styles", b"<fill>.*?</fill>", b"<fill/>"),
        ("styles", b'<family val="2"', b'<family val="34"'),
        ("styles", b'<color theme="1"', b'<color rgb="red"'),
        (
            "core",
            b"<dcterms:created.*?</dcterms:created>",
            b"<dcterms:created>May</dcterms:created>",
        ),
        ("sheet1", b'<dimension ref="A1:B3"', b'<dimension ref="A1"'),
        ("sheet1", b'<c r="B2"', b"<c"),
    ],
    ids=range(10),
)
def test_a_part_that_holds_no_data_changes_nothing(read, edit):
    assert read(ROWS, *edit).columns == {"id": ["a", "b"], "title": ["red apples", "green pears"]}


def test_excels_escapes_are_read_as_their_characters(read):
    rows = [
        ["id_x000D_", "title"],
        ["a_x0009_", "red_x000D_\napples"],
        ["_x005F_x000D_", "a_x0020_b"],
    ]
    assert read(rows).columns == {"id": ["a", "_x000D_"], "title": ["red\r\napples", "a b"]}


def test_cells_keep_what_a_person_sees(read):
    values = [
        12345678901234567,
        "=1+1",
        "#REF!",
        True,
        date(2024, 5, 1),
        datetime(2024, 5, 1, 9),
        0.1,
    ]
    edit = "sheet1", rb"<v>1\.?2345[\de+]*</v>", b"<v>12345678901234567</v>"
    table = read([["x", "n"], *([value, 1] for value in values)], *edit)
    assert table.text("x") == [
        *("12345678901234567", "=1+1", "#REF!", "true"),
        *("2024-05-01", "2024-05-01 09:00:00", "0.1"),
    ]


def test_early_dates_and_negative_times_keep_their_values(read):
    values = [date(1813, 1, 28), datetime(1899, 12, 29, 6), timedelta(hours=-6), time(6), -1.5]
    table = read([["x", "n"], *([value, 1] for value in values)])
    assert table.text("x") == ["1813-01-28", "1899-12-29 06:00:00", "-21600", "06:00:00", "-1.5"]
    from_1904 = "xl/workbook.xml", b"<workbookPr", b'<workbookPr date1904="1"'
    assert read([["x", "n"], [date(1899, 12, 29), 1]], *from_1904).text("x") == ["1903-12-31"]


@pytest.mark.parametrize(
    ("value", "serial"),
    [(date(2000, 1, 1), b"-1e15"), (date(2000, 1, 1), b"-1e7"), (timedelta(1), b"1e9")],
)
def test_a_date_or_time_that_is_out_of_range_is_named(read, value, serial):
    with pytest.raises(ValueError, match=r"row 2, column 1: .* is out of range"):
        read([["x", "n"], [value, 1]], "sheet1", rb"<v>\d+</v>", b"<v>%s</v>" % serial)


def test_a_table_away_from_the_corner_keeps_its_row_numbers(read):
    table = read([], C4="id", D4="x", C5="a", D5=1, C7="b", D7=2)
    assert (table.names, list(table.row_numbers)) == (["id", "x"], [5, 7])


def test_a_value_in_the_far_corner_is_refused_before_the_sheet_is_loaded(read):
    with pytest.raises(ValueError, match=r"t\.xlsx: more than 25,000,000 cells"):
        read(ZZ1000000="stray")


def test_another_sheet_may_be_too_large(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["ZZ600000"] = "note"
    data = book.create_sheet("Data")
    for row in ROWS:
        data.append(row)
    book.save(tmp_path / "t.xlsx")
    assert read_table(tmp_path / "t.xlsx", ["id"]).text("id") == ["a", "b"]
    with pytest.raises(ValueError, match=r'cells.*the sheet "Sheet"'):
        read_table(tmp_path / "t.xlsx", ["absent"])
