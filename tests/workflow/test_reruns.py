"""Never stale, never wasted. The tests share one finished run in a copy of the source."""

import os
import re
import shutil
from contextlib import contextmanager

import pandas as pd
import pytest
from workflows import TINY, different, outputs, snakemake, source_archive, tiny_config

MINE = {"name": "mine", "kind": "labelled_table", "path": "mine.csv", "label": "y"}
DATASETS = {"datasets": ["rbf_fixed", MINE]}
TABLE = "x,y\n" + "".join(f"{i % 7},{'ab'[i % 7 > 3]}\n" for i in range(30))
C_LOCALE = {"LC_ALL": "C", "LANG": "C"}


@pytest.fixture(scope="module")
def copy(tmp_path_factory):
    copy = source_archive(tmp_path_factory.mktemp("copy") / "mon étude (1)")
    (copy / "mine.csv").write_text(TABLE)
    snakemake(copy, *tiny_config(copy, **DATASETS), root=copy, environment=C_LOCALE)
    return copy


def planned(copy, **changes):
    """The jobs that a run would do, as "rule value value", with their wildcards' values."""
    printed = snakemake(copy, "-n", *tiny_config(copy, **DATASETS | changes), root=copy)
    jobs = set()
    for rule, body in re.findall(r"^(?:local)?rule (\w+):\n((?:    .*\n)+)", printed, re.M):
        wildcards = "".join(re.findall(r"wildcards: (.*)", body))
        jobs.add(" ".join([rule, *re.findall(r"=([\w-]+)", wildcards)]))
    return jobs


def of(jobs, *rules):
    return sorted(job for job in jobs if job.split()[0] in rules)


RUNS = ("dataset", "instances", "tune", "simulate", "bound", "spectrum", "measure")


@contextmanager
def edited(path, old, new):
    """The edit keeps the file's time, as a copy from elsewhere might."""
    text, times = (
        path.read_text(encoding="utf-8"),
        (path.stat().st_atime_ns, path.stat().st_mtime_ns),
    )
    assert old in text
    try:
        path.write_text(text.replace(old, new), encoding="utf-8")
        os.utime(path, ns=times)
        yield
    finally:
        path.write_text(text, encoding="utf-8")
        os.utime(path, ns=times)


def test_it_ran_from_an_archive_with_an_odd_path_in_a_c_locale(copy):
    assert "not a git checkout" in (copy / "results/tiny/report.html").read_text(encoding="utf-8")
    assert planned(copy) == set()


def test_one_core_in_another_folder_gives_the_same_bytes(copy, tmp_path):
    (tmp_path / "mine.csv").write_text(TABLE)
    environment = {"OPENBLAS_NUM_THREADS": "2", "TZ": "Asia/Tokyo"}
    snakemake(tmp_path, *tiny_config(tmp_path, **DATASETS), cores="1", environment=environment)
    made = outputs(tmp_path)
    assert {name.rpartition(".")[2] for name in made} >= {"npz", "parquet", "csv", "pdf", "png"}
    assert different(made, outputs(copy)) == []


def test_editing_a_policy_reruns_its_simulations_and_what_follows(copy):
    with edited(copy / "src/kernelucb/policies/uniform.py", "len(arms))", "len(arms) - 1)"):
        jobs = planned(copy)
    assert of(jobs, *RUNS) == [
        *("simulate mine uniform 0-1", "simulate rbf_fixed uniform 0-1"),
        *("spectrum mine", "spectrum rbf_fixed"),  # uniform play's, in a run without SupKernelUCB
    ]
    assert {"tables", "figure comparison", "report_page"} <= jobs


def test_editing_a_kinds_declaration_or_a_step_reruns_no_other(copy):
    with (
        edited(copy / "src/kernelucb/study/policies/built_in.py", '"Uniform play"', '"Chance"'),
        edited(copy / "scripts/steps/runs.py", "seed < runs.long_seeds", "seed <= runs.long_seeds"),
    ):
        assert of(planned(copy), *RUNS) == [
            "bound rbf_fixed 0-1",
            *("simulate mine uniform 0-1", "simulate rbf_fixed uniform 0-1"),
            *("spectrum mine", "spectrum rbf_fixed"),
        ]


def test_editing_the_regressor_reruns_the_policies_that_use_it(copy):
    with edited(copy / "src/kernelucb/ridge/posterior.py", "+ 32", "+ 48"):
        assert {"tune mine kernel_ucb", "bound rbf_fixed 0-1"} <= planned(copy)


def test_editing_a_plot_reruns_no_simulation(copy):
    claim = copy / "scripts/claims/polynomial_decay.py"
    with (
        edited(copy / "src/kernelucb/study/analysis/style.py", "6.7", "6.5"),
        edited(copy / "src/kernelucb/study/analysis/table_files.py", "midrule", "hline"),
        edited(claim, "decay exponent α", "α"),
    ):
        jobs = planned(copy)
    assert of(jobs, *RUNS) == []
    assert {"figure comparison", "regret_figure mine", "judge polynomial_decay"} <= jobs
    with edited(claim, "1.05, 1.1,", "1.1,"):
        assert of(planned(copy), *RUNS) == ["measure polynomial_decay"]


def test_changing_a_dataset_or_its_file_reruns_only_that_dataset(copy):
    with edited(copy / "mine.csv", "0,a", "0,b"):
        by_file = of(planned(copy), *RUNS)
    by_setting = of(planned(copy, datasets=["rbf_fixed", MINE | {"decimal": "."}]), *RUNS)
    assert by_file == by_setting
    assert len(by_file) == 5
    assert all(job.split()[1] == "mine" for job in by_file)


def test_losing_snakemakes_records_reruns_everything(copy):
    (copy / ".snakemake").rename(copy / "aside")
    try:
        assert len(of(planned(copy), "dataset", "measure")) == 3
    finally:
        shutil.rmtree(copy / ".snakemake")
        (copy / "aside").rename(copy / ".snakemake")


def test_a_new_policy_and_more_seeds_reuse_the_runs_that_exist(copy):
    """Last, since it changes the shared run. The new policy is one line, and one of config."""
    with (copy / "src/kernelucb/study/policies/built_in.py").open("a") as kinds:
        kinds.write(
            'mine = built_in_kind("Mine", palette.PINK, regressor="none")(SharedConstant)\n'
        )
    changes = {"seeds": 4, "policies": [*TINY["policies"], {"name": "new", "kind": "mine"}]}
    jobs = of(planned(copy, **changes), *RUNS)
    assert len(jobs) == 9
    assert all(job.endswith((" 2-3", " new 0-3", " seeds 0-3")) for job in jobs)
    totals, runs = "results/tiny/summaries/rbf_fixed/totals.csv", "results/tiny/runs/rbf_fixed"
    before = pd.read_csv(copy / totals)
    snakemake(copy, totals, *tiny_config(copy, **DATASETS | changes), root=copy)
    after = pd.read_csv(copy / totals).query("seed < 2 and policy != 'new'")
    assert after.to_dict("records") == before.to_dict("records")
    arms = pd.read_parquet(copy / runs / "uniform").groupby("seed")["arm"].agg(tuple)
    assert len(arms) == arms.nunique() == 4  # the two jobs' seeds are distinct
