"""Units, magnitudes, durations and dates as people type them, and columns with an odd cell."""

import csv
from datetime import UTC, datetime

import numpy as np
import pytest

from kernelucb.tables.cells import read_dates, unified
from kernelucb.tables.columns import read_column
from kernelucb.tables.table import read_table


@pytest.fixture
def table(tmp_path):
    def table(cells):
        with (tmp_path / "t.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([("key", "x"), *(("a", cell) for cell in cells)])
        return read_table(tmp_path / "t.csv", ["x"], encoding="utf-8")

    return table


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["500", "1.2k", "12k", "3M"], [500, 1200, 12000, 3e6]),
        (["20 m²", "35.5 m²", "41"], [20, 35.5, 41]),
        (["1 min", "2 mins", "30 mins"], [1, 2, 30]),
        (["250g", "80g", "75"], [250, 80, 75]),
        (["2 kg", "3 kg", "400 g", "5 kg", "9 kg"], [2, 3, np.nan, 5, 9]),
        (["-1 days +23:59:10", "0 days 00:01:00", "PT1M4S", "P1DT2H"], [-50, 60, 64, 93600]),
    ],
)
def test_quantities_have_their_values(table, cells, values):
    column = read_column(table(cells), "x")
    assert column.kind == "numeric"
    np.testing.assert_array_equal(column.values, values)


@pytest.mark.parametrize("cells", [["1A", "2A", "1", "2"], ["1A", "1B", "2A", "2B"], ["1M", "3"]])
def test_codes_are_not_quantities(table, cells):
    assert read_column(table(cells * 3), "x").kind == "categorical"


@pytest.mark.parametrize(
    "cell",
    [
        "Thursday, January 25, 2024 5:00 PM EST",
        "January 25, 2024 at 10:00 PM",
        "01/25/2024, 10:00:00 PM",
        "Thu, 25 Jan 2024 14:00:00 PST",
        "Thu, 25 Jan 24 22:00:00 +0000",
        "Thu Jan 25 22:00:00 2024",
        "Thu Jan 25 23:00:00 +0100 2024",
        "2024-01-25 23:00:00 CET",
        "2024-01-25 23:00:00 +0100 CET",
        "2024-01-25 22:00 (UTC)",
        "2024-01-25 23:00 UTC+1",
        "2024-01-26T03:30:00 GMT+05:30",
    ],
)
def test_styles_of_one_moment(cell):
    assert read_dates([cell]) == {cell: datetime(2024, 1, 25, 22, tzinfo=UTC).timestamp()}


@pytest.mark.parametrize("odd", ["TBD", "NaT", "0000-00-00", "00/00/0000"])
def test_one_cell_that_is_no_date_is_a_gap(table, odd):
    column = read_column(table([odd, *(f"{day}/03/2024" for day in range(10, 16))]), "x")
    assert column[::2] == ("date", 1)
    assert column.remark == f'1 of them not a date, such as "{odd}"'
    assert set(np.diff(column.values[1:])) == {86400}


@pytest.mark.parametrize("odd", ["[]", "[nan, nan]"])
def test_one_cell_that_is_no_vector_is_a_gap(table, odd):
    column = read_column(table([odd, *(f"[{n}, 0.5]" for n in range(5))]), "x")
    assert column[::2] == ("vector", 1)


@pytest.mark.parametrize(
    ("cells", "count", "outcome"),
    [
        (["1000000", "1e+06", "5"], 2, "one value"),
        (["TRUE", "True", "false"], 2, "one value"),
        (["Cat", "cat", "dog"], 3, "two values, as typed"),
    ],
)
def test_two_spellings_of_a_class_are_pointed_out(cells, count, outcome):
    assert len(set(unified(cells, "label", notes := []))) == count
    assert notes == [f'label: "{cells[0]}" and "{cells[1]}" are read as {outcome}']


@pytest.mark.parametrize(
    ("cells", "kept", "varies"),
    [
        (["5.5", "5.50"], "5.5", False),
        (["NA", "5"], "5", False),
        (["N/A", "EU"], "EU", False),
        (["NA", "EU"], "NA", True),
        (["007", "7"], "007", True),
    ],
)
def test_when_two_rows_of_an_item_disagree(table, cells, kept, varies):
    item, varying = table(cells).by_item([0, 0])
    assert (item.text("x"), bool(varying)) == ([kept], varies)
