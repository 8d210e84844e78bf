"""Replaying one row of a claim's evidence."""

import json

import pytest
from workflows import ROOT

from kernelucb.cli.main import main
from kernelucb.study.analysis.result_files import read_table
from kernelucb.study.claims.context import ClaimContext, load_claim
from kernelucb.tables.writing import write_csv

NAME, EFFORT = "norm_free", 0.01  # it has listed runs, searches, and fresh runs that confirm them


@pytest.fixture(scope="module")
def measured():
    return load_claim(ROOT / f"scripts/claims/{NAME}.py").measure(ClaimContext(NAME, EFFORT))


@pytest.fixture
def claim(measured, tmp_path, capsys):
    (folder := tmp_path / "claims" / NAME).mkdir(parents=True)
    write_csv(measured, folder / "evidence.csv")
    (folder / "measured_with.json").write_text(json.dumps({"effort": EFFORT, "datasets": []}))

    def run(*arguments, name=NAME):
        status = main(["claim", name, "--results", str(tmp_path), *map(str, arguments)])
        return status, "".join(capsys.readouterr())

    run.path = folder / "evidence.csv"
    return run


@pytest.mark.parametrize("stage", ["counterexample", "search", "confirmation"])
def test_a_row_comes_out_the_same_and_a_changed_one_does_not(claim, measured, stage):
    at = measured.index[measured["stage"] == stage][-2]
    status, printed = claim("--replay", at + 2)
    assert status == 0, printed
    assert f"Row {at + 2} came out the same" in printed
    evidence = read_table(claim.path)
    evidence.loc[at, "regret"] = 2 * evidence.loc[at, "regret"] + 1
    write_csv(evidence, claim.path)
    status, printed = claim("--replay", at + 2)
    assert (status, printed.splitlines()[-1]) == (
        1,
        f"Row {at + 2} came out differently in: regret.",
    )


def test_it_says_what_each_column_means_and_where_to_look(claim, measured):
    status, printed = claim()
    assert status == 0
    assert all(f"\n  {column}: " in printed for column in measured)


def test_it_points_to_the_worst_fresh_run_and_not_to_a_lucky_try(claim, measured):
    rows = measured.query("search == 'all instances'")
    evidence = read_table(claim.path)
    evidence.loc[rows.index[0], "ratio"] = 1e9
    write_csv(evidence, claim.path)
    worst = rows.query("stage == 'confirmation'")["ratio"].idxmax() + 2
    assert f"  {worst}: all instances" in claim()[1]


def test_a_wrong_row_or_claim_is_named(claim, measured):
    assert (
        f"has no row 1 of evidence; give one from 2 to {len(measured) + 1}"
        in claim("--replay", 1)[1]
    )
    assert "did you mean 'norm_free'" in claim(name="norm_fre")[1]
    assert "build the target claim_lemmas" in claim(name="lemmas")[1]
