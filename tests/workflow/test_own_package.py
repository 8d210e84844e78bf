"""The files of docs/extending.md, run from their own folder with no change to the project."""

import os
import re
import subprocess
import sys
from importlib import import_module

import numpy as np
import pandas as pd
import pytest
import yaml
from latex import overfull_boxes
from matplotlib.image import imread
from workflows import ROOT, guides_package, snakemake

from kernelucb import ArmSet, load
from kernelucb.kernels import RBF
from kernelucb.study.pipeline.config import read_yaml
from kernelucb.study.pipeline.plan import Plan
from kernelucb.study.simulation.runs import Experiment

ABLATION = "ablation_of_epsilon.yaml"
VARIANTS = ["greedy-epsilon_0p01", "greedy-epsilon_0p1", "greedy-epsilon_0p5"]


def replicate(folder, *arguments, config=ABLATION):
    command = [
        sys.executable,
        "-m",
        "kernelucb.cli",
        "replicate",
        *arguments,
        "--configfile",
        config,
    ]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """The policy also imports a module of its own."""
    folder = guides_package(tmp_path_factory.mktemp("own"))
    (folder / "my_package/outer.py").write_text("from . import inner\n")
    (folder / "my_package/inner.py").touch()
    with (folder / "epsilon_greedy.py").open("a") as policy:
        policy.write("import my_package.outer\n")
    dry = replicate(folder, "--dry-run")
    assert re.search(r"^sweep_figure +1$", dry.stdout, re.M), dry.stdout + dry.stderr
    assert not (folder / "kernelucb-out").exists()
    done = replicate(folder)
    assert done.returncode == 0, done.stdout + done.stderr
    assert re.fullmatch(r"(\d+ of \d+ steps done\n)+", done.stderr)
    return folder


@pytest.fixture
def results(folder):
    return folder / "kernelucb-out/results/epsilon"


def files_named(first, last):
    """Those in a part of the guide."""
    guide = (ROOT / "docs/extending.md").read_text(encoding="utf-8")
    return re.findall(
        r"`((?:figures|tables)/\S+\.\w+)`", guide[guide.index(first) : guide.index(last)]
    )


def test_the_guide_leads_to_the_files_that_it_names(results):
    named = files_named("## From one file", "## An environment")
    assert len(named) == 6
    assert [name for name in named if not (results / name).is_file()] == []


def test_the_guides_environment_and_bounds_lead_to_figures_and_verdicts(tmp_path, monkeypatch):
    monkeypatch.setenv("KERNELUCB_START", str(tmp_path))
    monkeypatch.setattr(sys, "path", [*sys.path])
    with (guides_package(tmp_path) / "drift.yaml").open("a") as config:
        config.write("figure_width: 229\n")
    done = replicate(tmp_path, config="drift.yaml")
    assert done.returncode == 0, done.stdout + done.stderr
    results = tmp_path / "kernelucb-out/results/drift"
    named = files_named("## An environment", "## Inside the project")
    assert [(results / name).is_file() for name in named] == [True] * 3
    verdicts = pd.read_csv(results / "tables/own_bounds.csv", index_col="bound")
    assert dict(verdicts["verdict"]) == {"hoeffding": "supported", "wishful": "contradicted"}
    for row in re.findall(r"Row (\d+)", verdicts.loc["wishful", "evidence"]) or [None]:
        command = [sys.executable, "-m", "kernelucb.cli", "claim", "wishful", "--replay", row]
        replayed = subprocess.check_output(
            [*command, "--results", results], cwd=tmp_path, text=True
        )
        assert "came out the same" in replayed
    assert pd.read_csv(results / "tables/sweep_peak.csv")["speed"].nunique() == 3
    assert "Drifting" in (results / "tables/regret.tex").read_text()
    widths = {imread(path).shape[1] for path in results.glob("figures/*.png")}
    assert widths == {int(229 / 72.27 * 160)}
    assert (
        Plan(read_yaml(results / "config.yaml"), ROOT).config.titles()["peak-speed_0p1"]
        == "Drifting peak (speed = 0.1)"
    )


def test_the_sweep_has_each_value_with_the_rest_tuned(results):
    sweep = pd.read_csv(results / "tables/sweep_greedy.csv")
    assert sweep["epsilon"].tolist() == [0.01, 0.1, 0.5] * 2
    for row in sweep.itertuples():
        rounds = pd.read_parquet(results / "runs" / row.dataset / row.policy)
        assert row.pseudo_regret_mean == pytest.approx(rounds["pseudo_regret"].sum() / row.seeds)
    tuned = pd.read_csv(results / "tables/tuned.csv").query("policy != 'kernel_ucb'")
    assert (tuned["epsilon"].tolist(), set(tuned["gamma"])) == ([0.01, 0.1, 0.5] * 2, {1})


def test_the_longest_horizon_repeats_the_run_of_that_horizon(results):
    horizons, regret = (pd.read_csv(results / f"tables/{t}.csv") for t in ("horizons", "regret"))
    longest = horizons.query("horizon == 30")["pseudo_regret_mean"]
    assert longest.tolist() == pytest.approx(regret["pseudo_regret_mean"].tolist())


def test_the_report_speaks_of_this_run_alone(results):
    page = re.sub(
        r'<pre>.*?</pre>|src=".*?"', "", (results / "report.html").read_text(), flags=re.S
    )
    assert "ε-greedy (ε = 0.1)" in page
    assert not re.search("SupKernelUCB|Phased|KernelBandit|GP-UCB|benchmark|theory", page)
    ranking = pd.read_csv(results / "tables/ranking.csv")
    assert (pd.read_csv(results / "tables/cost.csv")["time"] > 0).sum() == 4
    assert ranking["relative_regret_low"].min() >= 1


def test_its_tables_compile_with_their_maths(results, tmp_path):
    assert r"$\varepsilon$-greedy" in (results / "tables/regret.tex").read_text()
    assert overfull_boxes(sorted(results.glob("tables/*.tex")), tmp_path) == []
    printed = ("regret", "paired", "sweep_greedy", "horizons", "slopes")
    paths = [results / f"tables/{name}.tex" for name in printed]
    assert overfull_boxes(paths, tmp_path, in_floats=True) == []


def test_editing_a_module_that_the_policy_imports_reruns_its_runs_alone(folder):
    path = folder / "my_package/inner.py"
    times = path.stat().st_atime_ns, path.stat().st_mtime_ns
    path.write_text("EDITED = True\n")
    os.utime(path, ns=times)
    arguments = ("-n", "results/epsilon/tables/regret.csv", "--configfile", folder / ABLATION)
    start = {"KERNELUCB_START": str(folder)}
    try:
        printed = snakemake(folder / "kernelucb-out", *arguments, environment=start)
    finally:
        path.write_text("")
    found = re.findall(r"wildcards: dataset=\w+, policy=([\w-]+), batch", printed)
    assert sorted(found) == sorted(VARIANTS * 2)


def test_its_kernel_and_dataset_are_played_and_followed(tmp_path, monkeypatch):
    monkeypatch.setenv("KERNELUCB_START", str(guides_package(tmp_path)))
    monkeypatch.setattr(sys, "path", [*sys.path])
    plan = Plan(yaml.safe_load((tmp_path / "mine.yaml").read_bytes()), ROOT)
    for name, entry in plan.datasets.items():
        world = entry.environment(entry.instance(0))
        ours, uniform = (
            Experiment(world, name, kind, 200, parameters=own, learns_constant=True).run(0)
            for kind, own in {"kernel_ucb": {"eta": 0.5}, "uniform": {}}.items()
        )
        assert ours.pseudo_regret.sum() < uniform.pseudo_regret.sum()
    assert "my_package.kernels" in plan.datasets["cauchy"].modules()
    assert "my_package.kernels" not in plan.datasets["wave"].modules()


def test_its_subclass_chooses_as_its_general_policy_does_also_after_a_save(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(guides_package(tmp_path))
    general, quick = (
        import_module(name).EpsilonGreedy(RBF(0.3), seed=1, epsilon=0.3)
        for name in ("epsilon_greedy", "quick_epsilon_greedy")
    )
    rng = np.random.default_rng(0)
    arms, rewards = ArmSet(rng.random((20, 2))), rng.random((60, 20))
    for paid in rewards:
        first, second = general.select(arms), quick.select(arms)
        assert first.arm == second.arm
        general.update(first, paid[first.arm])
        quick.update(second, paid[second.arm])
        quick.save(tmp_path / "quick.npz")
        quick = load(tmp_path / "quick.npz")


def test_a_policy_that_fails_late_is_reported_with_its_cause_and_its_log(tmp_path):
    with (guides_package(tmp_path) / "epsilon_greedy.py").open("a") as policy:
        policy.write("EpsilonGreedy.choose = lambda self, arms: 0 // (20 - self._round)\n")
    done = replicate(tmp_path, f"results/epsilon/runs/rbf_fixed/{VARIANTS[0]}/seeds_0-1.parquet")
    assert done.returncode == 1
    assert done.stderr.splitlines()[-1] == (
        "kernelucb: the run in kernelucb-out stopped: integer division or modulo by zero "
        f"(details: results/epsilon/logs/simulate/rbf_fixed/{VARIANTS[0]}/0-1.log)"
    )
