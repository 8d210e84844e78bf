"""Each way of saving a table gives the clean file's values, or a message with a way out."""

import csv
import io
import zipfile

import numpy as np
import openpyxl
import pyarrow as pa
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from pyarrow import parquet

from kernelucb.tables.grid import LIMITS
from kernelucb.tables.table import read_table

CLEAN = 'id,title,reward\n007,"Café, open",1234.5\nNA,=1+1,-0.25\nx,<b>$a_b$</b>,\n'
GERMAN = "id;title;reward\n007;Café, open;1.234,5\nNA;=1+1;-0,25\nx;<b>$a_b$</b>;\n"
ROWS = [["007", "Café, open", 1234.5], ["NA", "=1+1", -0.25], ["x", "<b>$a_b$</b>", None]]
HEADER = ["id", "title", "reward"]
SPELLINGS = {
    "clean": CLEAN.encode(),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": GERMAN.replace(";", "\t").encode("utf-16"),
    "utf-16 unmarked": CLEAN.encode("utf-16-be"),
    "windows": GERMAN.replace("\n", "\r\n").encode("cp1252"),
    "old mac": CLEAN.replace("\n", "\r").encode(),
    "decomposed": CLEAN.replace("é", "e\u0301").encode(),
    "sep line": f"sep=;\n{GERMAN}".encode(),
    "titles": f"Report, May\n# by hand\n\n{GERMAN}".encode(),
    "groups": f"Details,,Values\n{CLEAN}".encode(),
    "empty rows": CLEAN.replace("\n", "\n\n,,\n").encode(),
    "headers": CLEAN.replace("id,title,reward", " ID , Title,REWARD ").encode(),
    "last separator": CLEAN.replace("\n", ",\n").encode(),
    "units": CLEAN.replace("reward\n", "reward\n,,EUR\n").encode(),
    "totals": f"{CLEAN}Total,,1234.25\n".encode(),
    "header again": f"{CLEAN}id,title,reward\n".encode(),
    "fenced": f"```csv\n{CLEAN}```\n".encode(),
}


@pytest.fixture
def read(tmp_path):
    def read(content, *required, **options):
        path = tmp_path / "feeds.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, required, **options)

    return read


def workbook(**sheets):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
            if row and row[0] == 7:
                sheet.cell(sheet.max_row, 1).number_format = "000"
    book.save(buffer)
    return buffer.getvalue()


def as_parquet(**columns):
    buffer = io.BytesIO()
    parquet.write_table(pa.table(columns), buffer)
    return buffer.getvalue()


def repacked(content, old, new):
    buffer = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as source, zipfile.ZipFile(buffer, "w", 8) as target:
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(old, new))
    return buffer.getvalue()


def assert_clean(table):
    assert len(table.names) == 3
    assert table.text("id") == ["007", "NA", "x"]
    assert table.text("title") == ["Café, open", "=1+1", "<b>$a_b$</b>"]
    assert_array_equal(table.numbers("reward"), [1234.5, -0.25, np.nan])


@pytest.mark.parametrize("required", [(), ("id", "reward")])
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_text_file_gives_the_clean_result(read, spelling, required):
    assert_clean(read(SPELLINGS[spelling], *required))


def test_typed_files_give_the_clean_result_whatever_their_name(read):
    assert_clean(read(as_parquet(**dict(zip(HEADER, zip(*ROWS, strict=True), strict=True)))))
    rows = [["Report"], [], HEADER, [7, *ROWS[0][1:]], [], *ROWS[1:]]
    table = read(workbook(Notes=[["Read me"]], Data=rows))
    assert_clean(table)
    assert table.where(1) == 'feeds.csv, sheet "Data", row 6'


def test_a_stored_number_is_never_ambiguous(read):
    assert read(workbook(A=[["x"], [1.234]]), decimal=",").numbers("x") == [1.234]
    mixed = read(workbook(A=[["x"], [1.234], ["1.234"]]), decimal=",")
    assert mixed.numbers("x").tolist() == [1.234, 1234]
    assert read(as_parquet(x=pa.array([0.1], pa.float32()))).numbers("x") == [0.1]
    assert read(as_parquet(id=[2**62 + 1])).text("id") == ["4611686018427387905"]


def test_a_formula_gives_its_saved_result(read):
    content = workbook(A=[["x"], ["=1+1"]])
    for empty in (b"<v />", b"<v/>", b"<v></v>"):
        content = repacked(content, empty, b"<v>2</v>")
    assert read(content).numbers("x") == [2]


def test_several_sheets_need_a_choice(read):
    content = workbook(May=[["id", "x"], ["a", 1]], June=[["id", "y"], ["b", 2]])
    with pytest.raises(ValueError, match='--sheet: "May", "June"'):
        read(content, "id")
    with pytest.raises(ValueError, match='no sheet "July"'):
        read(content, sheet="July")
    assert read(content, sheet="june").text("id") == read(content, "y").text("id") == ["b"]


@pytest.mark.parametrize(
    ("cell", "point", "comma"), [("1.234", 1.234, 1234), ("1,234", 1234, 1.234)]
)
def test_an_ambiguous_number_needs_a_choice_or_evidence(read, cell, point, comma):
    text = f"id;x;y\na;2;1\nb;{cell};"
    with pytest.raises(ValueError, match=rf'row 3: x "{cell}" could be .*--decimal'):
        read(text).numbers("x")
    assert read(text, decimal=".").numbers("x")[1] == point
    assert read(text, decimal=",").numbers("x")[1] == comma
    assert read(text + "0,5").numbers("x")[1] == comma
    assert read(text + "0.5").take([1]).numbers("x") == [point]


def test_numbers_as_people_type_them(read):
    typed = {"−2": -2, "(3.5)": -3.5, "4-": -4, "12%": 0.12, "$1,200.50": 1200.5, "１２": 12}
    typed |= {"1\u00a0000": 1000, "1E-3": 0.001, "TRUE": 1, "no": 0, "n/a": np.nan, ".5": 0.5}
    text = "x\ty\n" + "".join(f"{cell}\t2.5 kg\n" for cell in typed)
    assert_array_equal(read(text).numbers("x"), list(typed.values()))
    assert set(read(text).numbers("y")) == {2.5}


@pytest.mark.parametrize("cell", ["about 3", "inf", "1e999", "#DIV/0!", "1_0", "0,5", "10²"])
def test_a_bad_number_is_named_with_its_row(read, cell):
    table = read(f"Title\n\nid;Reward\na;1.5\n\nb;{cell}\nc;2.5\n", "reward").take([2, 1])
    with pytest.raises(ValueError, match=r"^feeds.csv, row 6: Reward .*; ") as error:
        table.numbers("reward")
    assert cell in str(error.value)


def test_rows_that_only_look_like_decoration_are_kept(read):
    assert read("id,x\nNA,\n1,2\n2,3\n3,4\n").text("id") == ["NA", "1", "2", "3"]
    assert read("id,x\na,1\nb,2\nTotal,7\n").text("id") == ["a", "b", "Total"]
    assert read(",text,spam\n0,hi,ham\n1,buy,spam\n", "spam").text("spam") == ["ham", "spam"]
    assert read('id\ttitle\na\t"Hi" there\n').text("title") == ['"Hi" there']


@pytest.mark.parametrize(
    ("encoding", "titles"),
    [
        ("cp1252", ["Noticias de mañana", "Cocina española", "Fútbol y más"]),
        ("cp1252", ["Un air de déjà vu", "Crème brûlée", "À la une"]),
        ("cp1252", ["Grüße aus Köln", "Größe 42", "Straßenbahn für 5 €"]),
        ("cp1252", ["Vær i Tromsø", "Blåbær og fløte", "Nyheter"]),
        ("cp1250", ["Wiadomości z Łodzi", "Książki dla dzieci", "Pogoda na Śląsku"]),
        ("cp1250", ["Zprávy z Česka", "Předpověď počasí", "Recepty na večeři"]),
        ("cp1250", ["Időjárás előrejelzés", "Műsorok", "Főzés otthon"]),
        ("cp1251", ["Новости науки", "Рецепты хлеба", "Погода"]),
        ("cp1254", ["Güncel haberler", "Hava şartları", "Yemek tarifleri ve sağlık"]),
        ("shift_jis", ["宇宙のニュース", "パンの作り方", "今日の天気"]),
    ],
)
def test_a_short_table_is_read_in_its_own_code_page(read, encoding, titles):
    text = "id;title\n" + "".join(f"{row};{title}\n" for row, title in enumerate(titles))
    assert read(text.encode(encoding)).text("title") == titles


@pytest.mark.parametrize("word", ["mañana", "déjà vu", "naïve", "Tromsø", "£5", "½ cup", "m²"])
def test_one_western_word_among_english_ones_is_kept(read, word):
    text = f"id,title\na,{word}\n" + "b,plain words here\n" * 10
    assert read(text.encode("cp1252")).text("title")[0] == word


def test_an_accent_far_into_a_file_still_decides_its_encoding(read):
    text = "id,title\n" + f"a,{'plain words ' * 100}\n" * 1000 + "b,Café\n"
    for encoding in ("utf-8", "cp1252"):
        assert read(text.encode(encoding)).text("title")[-1] == "Café"


def test_a_guessed_encoding_is_reported_and_a_given_one_is_obeyed(read):
    content = "id,title\na,Новости космоса и науки\n".encode("cp1251")
    guessed, given = read(content), read(content, encoding="koi8-r")
    assert guessed.text("title") == ["Новости космоса и науки"]
    assert guessed.notes == [
        "feeds.csv was read as Windows-1251; if that is wrong, give --encoding"
    ]
    assert (given.text("title"), given.notes) == (["мНБНЯРХ ЙНЯЛНЯЮ Х МЮСЙХ"], [])
    with pytest.raises(ValueError, match=r"feeds\.csv, line 2: this is not utf-8 text"):
        read(content, encoding="utf-8")
    for name in ("klingon", "base64", ""):
        with pytest.raises(ValueError, match=f'--encoding "{name}" is not a known encoding'):
            read(content, encoding=name)


def test_lists_in_cells_do_not_decide_the_separator(read):
    text = "Export of 3 May, 2024\n\nid;tags\na;news|tech|art\nb;art|sport|tech\n"
    assert read(text, "id").text("tags") == ["news|tech|art", "art|sport|tech"]


def test_what_was_assumed_is_noted(read):
    notes = read("Report\nid,x\nCuisine française à découvrir,1\nb\n".encode("cp1252"), "id").notes
    assert ["Windows-1252" in notes[0], "row 2" in notes[1], "row 4" in notes[2]] == [True] * 3
    assert read(CLEAN).notes == []


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("\n,,\n", "is empty"),
        ("id,x\n", "no rows"),
        ("key,x\na,1\n", 'no column "id"; name one of "key", "x"'),
        ("id,id\na,b\n", "two columns named"),
        ("id,x\na,1\nb,2,5\n", "row 3: 3 cells, but the header has 2"),
        ('id,x\na,"1\nb,2\n', "row 2: a quotation mark"),
        (b"id,x\n" + bytes(range(8)) * 9, "not a text file"),
        ("<html><body>", "HTML"),
        (b"\xd0\xcf\x11\xe0rest", "xls"),
        (workbook(A=[HEADER])[:-30], "damaged"),
        (as_parquet(id=[1])[:-9], "damaged"),
    ],
    ids=range(12),
)
def test_a_refusal_names_the_cause(read, content, message):
    with pytest.raises(ValueError, match=f"^feeds.csv.*{message}"):
        read(content, "id")


@pytest.mark.parametrize("unit", ["bytes", "rows", "columns", "cells"])
def test_each_format_is_held_to_the_limits(read, monkeypatch, unit):
    monkeypatch.setitem(LIMITS, unit, 2)
    columns = {name: [1, 2, 3] for name in HEADER}
    for content in (CLEAN, workbook(A=[HEADER, *ROWS]), as_parquet(**columns)):
        with pytest.raises(ValueError, match=f"more than 2 {unit}"):
            read(content)


def test_small_files_that_unpack_hugely_are_refused_unread(read, monkeypatch):
    monkeypatch.setattr("kernelucb.tables.workbook.CalamineWorkbook", None)
    monkeypatch.setattr(parquet, "ParquetFile", None)
    bomb = repacked(workbook(A=[HEADER]), b"<sheetData>", b"<sheetData>" + b" " * 20_000_000)
    with pytest.raises(ValueError, match="200 times its size"):
        read(bomb)
    with pytest.raises(ValueError, match="more than 2,000,000 rows"):
        read(as_parquet(x=np.zeros(2_000_001, bool)))


@given(
    st.lists(st.tuples(st.text("ab0é,;\t\"'\n =", max_size=8), st.floats(-1e9, 1e9)), min_size=1),
    st.sampled_from(",;\t"),
    st.sampled_from(".,"),
    st.sampled_from(["utf-8", "utf-16", "cp1252"]),
)
def test_what_the_csv_module_writes_comes_back(tmp_path_factory, rows, separator, mark, encoding):
    path = tmp_path_factory.getbasetemp() / "written.csv"
    # In TSV, a quoted cell whose every line looks like a row is taken for stray quotation marks.
    assume(separator != "\t" or not any("\n" in text and "\t" in text for text, _ in rows))
    with path.open("w", encoding=encoding, newline="") as file:
        cells = [(f"x{text}x", repr(number).replace(".", mark)) for text, number in rows]
        csv.writer(file, delimiter=separator).writerows([("id", "reward"), *cells])
    named = encoding if encoding == "cp1252" else None  # random letters are in no language
    table = read_table(path, ["id", "reward"], decimal=mark, encoding=named)
    assert table.text("id") == [text for text, _ in cells]
    assert table.numbers("reward").tolist() == [number for _, number in rows]


@pytest.mark.parametrize(
    ("header", "plain_rows", "title", "encoding"),
    [
        ("id,title", 3000, "Свежие новости науки и техники сегодня", "cp1251"),
        ("id,title", 3000, "今日の科学と技術のニュースです", "shift_jis"),
        ("id,title", 3000, "Crème brûlée", "utf-16-le"),
        ("BMI,title", 0, "Crème brûlée à la française numéro 3", "cp1252"),
        ("BMI après,title", 0, "Crème brûlée à la française numéro 3", "cp1252"),
    ],
)
def test_an_encoding_is_found_wherever_it_shows(tmp_path, header, plain_rows, title, encoding):
    rows = [
        header,
        *[f"1,{'plain stock item ' * 9}"] * plain_rows,
        *[f"2,{title}"] * (1 if plain_rows else 30),
    ]
    (tmp_path / "t.csv").write_bytes("\n".join(rows).encode(encoding))
    assert read_table(tmp_path / "t.csv").text("title")[-1] == title
