import shutil

import pytest
from workflows import ROOT

from kernelucb.study.analysis.result_files import read_table
from kernelucb.study.analysis.table_files import write_table
from kernelucb_workflow.reference import differences

REFERENCE = ROOT / "reference"


@pytest.fixture
def results(tmp_path):
    for folder in ("tables", "figures"):
        shutil.copytree(REFERENCE, tmp_path / folder)
    return tmp_path


def after(results, name, change):
    path = results / f"tables/{name}.csv"
    write_table(change(read_table(REFERENCE / path.name)), [path])
    return differences(results, REFERENCE)[1]


def scaled(factor):
    return lambda t: t.assign(
        regret_mean=t["regret_mean"].mask(t.index == 0, t["regret_mean"] * factor)
    )


def test_numbers_may_move_a_little_and_no_more(results):
    assert after(results, "regret", scaled(1.01)) == []
    (line,) = after(results, "regret", scaled(1.1))
    assert line.startswith("regret.csv, linear_fixed / kernel_ucb, regret_mean: expected")


def test_only_the_real_feeds_rows_may_be_absent(results):
    assert after(results, "regret", lambda t: t[~t["dataset"].str.startswith("newsfeeds_")]) == []
    assert after(results, "regret", lambda t: t[~t["dataset"].str.endswith("_embedded")]) == []
    assert "the row is missing" in after(results, "regret", lambda t: t[1:])[0]
    assert "the row is missing" in after(results, "regret", lambda t: t[:-1])[0]


def test_a_number_in_the_evidence_and_the_figure_are_compared(results):
    (line,) = after(results, "claims", lambda t: t.replace("5 of our 5", "4 of our 5", regex=True))
    assert line.startswith("claims.csv, theorem_1, evidence")
    from matplotlib.image import imread, imsave

    figure = results / "figures/claim_theorem_1.png"
    imsave(figure, imread(figure)[::-1].copy())
    assert "of the pixels differ" in differences(results, REFERENCE)[1][-1]
    figure.unlink()
    assert differences(results, REFERENCE)[1][-1] == "claim_theorem_1.png: the figure is missing"
