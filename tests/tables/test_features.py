"""Columns become features of equal weight, and what is to be predicted never does."""

import csv

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import pdist, squareform
from workflows import ROOT

from kernelucb.tables.columns import featurise
from kernelucb.tables.table import read_table
from kernelucb.tables.texts import words


@pytest.fixture
def features(tmp_path):
    def features(*exclude, **columns):
        path = tmp_path / "items.csv"
        with path.open("w", encoding="utf-8", newline="") as file:
            rows = zip(*columns.values(), strict=True)
            csv.writer(file).writerows([[name.strip("_") for name in columns], *rows])
        return featurise(read_table(path), exclude)

    return features


def distances(matrix):
    return squareform(pdist(matrix.toarray() if sparse.issparse(matrix) else matrix))


def test_rows_have_about_unit_length_and_a_gap_is_like_no_value(features):
    found = features(x=[10, "n/a", 20, 90, 10], kind=["a", "A ", "", "NA", "A."])
    apart = distances(found.matrix)
    assert np.mean(apart[:4, :4] ** 2) == pytest.approx(2, rel=0.2)  # over the distinct rows
    assert apart[0, 4] == 0 < apart[0, 1] < apart[0, 3]
    assert found.notes == ["x: numeric, 1 missing", "kind: categorical, 1 missing, 2 values"]
    assert isinstance(found.matrix, np.ndarray)


def test_a_text_weighs_as_one_column_and_a_rare_flag_as_far_less(features):
    rng = np.random.default_rng(0)
    texts = [
        " ".join(f"{a}{b}{b}" for a, b in rng.choice([*"abcdefghij"], (4, 2))) for _ in range(99)
    ]
    matrix = features(x=rng.normal(size=99), text=texts, flag=["near"] * 98 + ["far"]).matrix
    variances = matrix.var(axis=0)
    assert variances[:2].sum() == pytest.approx(variances[4:].sum(), rel=0.1)
    assert variances[2:4].sum() < 0.02


@pytest.mark.parametrize("scale", [1e-30, 1e100])
def test_the_units_of_a_column_do_not_matter(features, scale):
    x, y = np.random.default_rng(0).normal(size=(2, 20))
    assert_allclose(features(x=x * scale, y=y).matrix, features(x=x, y=y).matrix, atol=1e-12)


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        (["red comets seen", "comets, red ones", "fresh rye bread", "the"], "text"),
        (["火星探査", "火星の月", "料理教室", "経済"], "text"),
        (["https://www.sky.example/a", "http://sky.example/b", "oven.test/c", "z.org"], "URL"),
        (["2024-01-01T00:00Z", "2024-01-01 06:00+05:30", "2024-06-01", "2025-01-01"], "date"),
        (["30/01/2024", "01/02/2024", "01/06/2024", "01/01/2025"], "date"),
        (["2024-01-01 00:00 UTC", "25/01/2024", "3 Jun 2024", "9999-12-31 23:59:59"], "date"),
        (["01/30/2024 9:00 AM UTC", "02/01/2024 1:00 PM UTC", "06/01/2024", "1/1/2025"], "date"),
        (["[1, 0.1]", "[0.9 0.2]", "[0, 1]", "[-1e-3, 1]"], "vector"),
        (["0:01:30", "00:02:00.5", "1 day, 2:00:00", "2 days 00:00:00"], "numeric"),
        (["1kg", "2 KG", "9", "30 kg"], "numeric"),
        (["007", "007", "008", "120"], "categorical"),
        (["1 kg", "2 kg", "9 kg", "30 kg"], "numeric"),
    ],
)
def test_like_cells_are_near(features, cells, kind):
    found = features(x=cells)
    assert found.notes[0].startswith(f"x: {kind}, none missing")
    apart = distances(found.matrix)
    assert apart[0, 1] < apart[0, 2]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("क्रिकेट की ख़बरें", ["क्रिकेट", "की", "ख़बरें"]),
        ("தமிழ் செய்திகள்", ["தமிழ்", "செய்திகள்"]),
        ("বাংলা খবর", ["বাংলা", "খবর"]),
        ("Ἀθῆναι Über ma má", ["ἀθῆναι", "αθηναι", "über", "uber", "ma", "má", "ma"]),
        ("한국 뉴스 Мой", ["한국", "뉴스", "мой"]),
        ("ข่าว", ["ข่", "า", "ว", "ข่า", "าว"]),
        ("ガスPro", ["ガ", "ス", "ガス", "pro"]),
        ("IT, Go, R, C, C# and C++ 🚀", ["it", "go", "r", "c", "c#", "and", "c++", "🚀"]),
    ],
)
def test_words_stay_whole_in_every_script(text, expected):
    assert words(text) == expected


def test_vowel_points_do_not_hide_a_word():
    assert {"كتب", "שלום"} < set(words("كَتَبَ שָׁלוֹם"))


def test_the_year_9999_does_not_make_all_other_dates_alike(features):
    apart = distances(features(x=["2024-01-01", "2024-12-01", "9999-12-31"]).matrix)
    assert apart[0, 1] == pytest.approx(apart[1, 2])


def test_vectors_keep_their_geometry_and_weigh_as_one_column(features):
    vectors = np.random.default_rng(0).normal(size=(30, 5)) * [1, 1, 1, 1, 50]
    apart = pdist(features(x=[str(row) for row in vectors.tolist()]).matrix)
    assert_allclose(apart / apart.mean(), pdist(vectors) / pdist(vectors).mean())
    assert np.mean(apart**2) == pytest.approx(2, rel=0.05)


def test_nothing_leaks_and_nothing_idle_is_kept(features):
    x, reward = [5, 3, 9, 4, 7], [1, 0, 1, 1, 0]
    found = features(
        "ID",
        "reward",
        _=[4, 0, 9, 2, 7],
        id=["a b", "c d", "a e", "f g", "h i"],
        key=["A B", "C D", "A E", "F G", "H I"],
        reward=reward,
        again=[f"{value}.0" for value in reward],
        clicked=[bool(value) for value in reward],
        serial=[1, 2, 3, 4, 5],
        same=["x"] * 5,
        blank=[""] * 5,
        code=["f1", "e2", "d3", "c4", "b5"],
        day=["01/02/2024", "03/04/2024", "05/06/2024", "07/08/2024", "09/10/2024"],
        x=x,
    )
    assert_array_equal(found.matrix, features(x=x).matrix)
    notes = dict(note.split(": ", 1) for note in found.notes)
    assert notes["clicked"] == 'ignored, as it is a copy of "reward"'
    assert "day first or month first" in notes["day"]
    assert "numbers the rows" in notes["serial"]


def test_a_recoded_label_and_a_stray_word_are_pointed_out(features):
    x = [3, 1, "about 4", 1, 5, 9, 2, 6]
    notes = features("label", label=["a", "b"] * 4, code=[7, 9] * 4, x=x).notes
    assert 'matches "label" one to one' in notes[1]
    assert notes[2] == 'x: numeric, 1 missing, 1 of them not a number, such as "about 4" in row 4'


def test_an_outlier_neither_dwarfs_the_other_values_nor_hides_their_order(features):
    apart = distances(features(x=[*np.linspace(0.5, 1.5, 100), 1e6]).matrix)
    assert apart[99, 100] < 2 * apart[0, 99]


def test_an_ignored_column_is_left_out_but_its_copy_is_kept():
    table = read_table(ROOT / "data/examples/articles.csv")
    table.columns["again"] = table.columns["rating"]
    notes = featurise(table, ["id"], ignore=["Rating"]).notes
    assert "rating: ignored, as you asked to ignore it" in notes
    assert notes[-1].startswith("again: numeric")


def test_a_table_without_features_is_refused(features):
    with pytest.raises(ValueError, match=r"items\.csv has no column to learn from"):
        features("label", label=["a", "b"], same=[1, 1])


def test_the_examples_can_be_learnt_by_ridge_regression():
    table = read_table(ROOT / "data/examples/articles.csv")
    matrix, rating = featurise(table, ["id", "rating"]).matrix, table.numbers("rating")
    assert isinstance(matrix, sparse.csr_array)
    assert matrix.has_canonical_format
    gram = (matrix @ matrix.T).toarray()
    guess = gram[30:, :30] @ np.linalg.solve(gram[:30, :30] + 0.1 * np.eye(30), rating[:30])
    assert np.mean((guess - rating[30:]) ** 2) < 0.5 * rating.var()


def test_the_open_bandit_files(public_data):
    log = read_table(public_data / "logged/log.csv")
    assert (len(log), log.numbers("click").sum()) == (10_000, 46)
    found = featurise(log, ["item_id", "click", "propensity_score"])
    kinds = dict(note.split(",")[0].split(": ") for note in found.notes)
    wanted = {"unnamed column 1": "ignored", "timestamp": "date", "user_feature_0": "categorical"}
    assert wanted.items() <= kinds.items()
    items = featurise(read_table(public_data / "logged/items.csv"), ["item_id"])
    assert items.matrix.shape == (34, 1 + 7 + 16 + 4 + 1)
