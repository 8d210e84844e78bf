"""Whatever `choose` accepted comes back through `export` and `learn`."""

import csv
import json
import re
import sqlite3
from contextlib import closing

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from kernelucb.cli.main import main
from kernelucb.service import Recommender
from kernelucb.tables.columns import read_column
from kernelucb.tables.grid import name_key
from kernelucb.tables.table import read_table

ODD = ["", " ", "action", "Action", "action (context)", "time", "time (decision)", "a b", "a_b"]
ODD += ["5", "-5", "007", "1e3", "12%", "1,5", "NA", "yes", "[1, 2]", "'[1]", "'=x", "=1+1", "\t@x"]
ODD += ["a\r=b", "a\r\nb", "a\0b", "\ufeffa", "\u200b a", "\x1b$B", "+AGE-", ";|\t", '"', "\ud83d"]
TEXT = st.sampled_from(ODD) | st.text(max_size=6)
NUMBER = st.floats(-1e150, 1e150) | st.integers(-5, 5)
VALUE = TEXT | NUMBER | st.none() | st.booleans() | st.lists(NUMBER, min_size=1, max_size=2)
CONTEXT = st.dictionaries(TEXT, VALUE, max_size=3)
ACTIONS = ["=a", "007", 'b, "c"', "NA"]


def stored(path, query):
    with closing(sqlite3.connect(path)) as db:
        rows = db.execute(query).fetchall()
    return [
        (item, {k: v for k, v in json.loads(text).items() if v is not None}) for item, text in rows
    ]


def has_one_spelling(contexts):
    """Two spellings of a name come back as one column, which other tests check."""
    names = {name for context in contexts for name in context}
    return len(set(map(name_key, names))) == len(names)


def round_trip(folder, contexts, name):
    with closing(Recommender.create(folder / "a.db", ACTIONS)) as recommender:
        for context in contexts:
            recommender.choose(context)
        recommender.export(folder / name, unrewarded=0)
    Recommender.create(folder / "b.db", ACTIONS).close()
    assert main(["learn", str(folder / "b.db"), str(folder / name)]) == 0
    chosen = stored(folder / "a.db", "SELECT item, context FROM decisions")
    assert stored(folder / "b.db", "SELECT item, context FROM rewards") == chosen


@settings(max_examples=40, deadline=None)
@given(st.lists(CONTEXT, min_size=1, max_size=4).filter(has_one_spelling))
@example([dict.fromkeys(ODD, "x")])
@example([{"a": text} for text in ODD])
@example([{"a": "long " * 39_000}])
@example([{"a": 1.0}] * 5 + [{"a": "unknown"}, {"a": [1.0]}])
@example([{"a": 0.0}, {"a": [0.0]}, {"a": [0.0, 1.0]}])
@example([{"a": 1.0}] * 9 + [{"a": [1.0]}])
def test_any_context_comes_back_from_csv_and_none_is_a_formula(tmp_path_factory, contexts):
    round_trip(folder := tmp_path_factory.mktemp("log"), contexts, "log.csv")
    csv.field_size_limit(10**7)
    with (folder / "log.csv").open(newline="", encoding="utf-8") as file:
        rows = list(csv.reader(file))
    assert len(rows) == len(contexts) + 1
    risky = [cell for row in rows for cell in row if re.match(r"\s*[-=+@]", cell)]
    assert all(re.fullmatch(r"-[\d.e+-]+", cell) for cell in risky)


def test_columns_of_one_type_come_back_from_parquet(tmp_path):
    contexts = [{"text": text, "code": "12", "n": -0.5, "v": [1.0, 2.5], "": 1} for text in ODD]
    round_trip(tmp_path, [*contexts, dict.fromkeys(ODD, "x") | {"": 2}], "log.parquet")


@pytest.mark.parametrize("name", ["log.csv", "log.parquet"])
def test_compare_takes_digits_that_were_text_for_categories(tmp_path, name):
    round_trip(tmp_path, [{"zip": f"9021{n % 3}", "size": n % 4} for n in range(12)], name)
    table = read_table(tmp_path / name)
    assert [read_column(table, column).kind for column in ("zip", "size")] == [
        "categorical",
        "numeric",
    ]


def test_an_export_that_a_spreadsheet_saved_again_is_still_read(tmp_path):
    head = "decision_id,action,reward,propensity,town,time,request,place,eligible\r\n"
    (tmp_path / "log.csv").write_bytes(f"{head}1,'=a,1,0.5,Zürich Süd,,,,\r\n".encode("cp1252"))
    table = read_table(tmp_path / "log.csv")
    assert (table.text("action"), table.text("town")) == (["=a"], ["Zürich Süd"])
