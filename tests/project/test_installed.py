"""The package as a user gets it: from a wheel or a git URL, in a clean environment."""

import csv
import json
import os
import re
import shutil
import subprocess
import sys

import pytest
from feeds import numbered
from workflows import ROOT, TINY, guides_package

from kernelucb_workflow.benchmark.reading import serving

pytestmark = pytest.mark.installs


README = (ROOT / "README.md").read_text(encoding="utf-8")


def python_blocks(page):
    return re.findall(r"```python\n(.*?)```", page, re.S)


def call(*command, cwd, keys=""):
    environment = {k: v for k, v in os.environ.items() if k not in ("PYTHONPATH", "VIRTUAL_ENV")}
    done = subprocess.run(
        command, cwd=cwd, env=environment, input=keys, capture_output=True, encoding="utf-8"
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def follow_the_manuals_journeys(command, folder):
    shutil.copytree(ROOT / "data/examples", folder / "data/examples")
    with serving() as server:
        server.pages["feed"] = numbered("news", 2)
        (folder / "subscriptions.opml").write_text(server.opml())
        pages = [(ROOT / f"docs/{name}.md").read_text("utf-8") for name in ("deploy", "articles")]
        lines = re.findall(
            r"^\$ kernelucb ([^#\n]*)", "".join(pages).partition("## Starting from")[2], re.M
        )
        printed = [call(command, *line.split(), cwd=folder, keys="l") for line in lines]
    expected = "Saved", "billing", "Recorded", "Made", "2 new articles", "Liked"
    assert all(words in each for words, each in zip(expected, printed, strict=True))


def use_the_recommender_without_the_workflow(uv, folder):
    """With the packages that docs/api.md names: no Snakemake, Jupyter, Typst or plotting."""
    page = (ROOT / "docs/api.md").read_text(encoding="utf-8")
    packages = re.search(r"recommender also needs `pip install ([^`]+)`", page)[1].split()
    call(uv, "pip", "install", "--python", "env", *packages, cwd=folder)
    example = "".join(python_blocks((ROOT / "docs/deploy.md").read_text("utf-8")))
    heavy = "snakemake ipykernel nbconvert typst matplotlib seaborn sklearn"
    absent = f"assert not any(map(__import__('importlib.util').util.find_spec, {heavy.split()}))"
    call(folder / "env/bin/python", "-c", f"{example}\n{absent}", cwd=folder)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy(source, tmp_path):
    uv = os.environ.get("UV") or shutil.which("uv") or pytest.skip("needs uv; use ./run pytest")
    if source == "wheel":
        call(uv, "build", "--out-dir", tmp_path, ROOT, cwd=tmp_path)
        package = next(tmp_path.glob("*.whl"))
    else:  # a repository of its own, since git cannot fetch from a shallow clone such as GitHub's
        git = ["git", f"--git-dir={tmp_path / 'project'}", f"--work-tree={ROOT}"]
        author = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
        call("git", "init", "--bare", "project", cwd=tmp_path)
        call(*git, "add", "--all", cwd=ROOT)
        call(*git, *author, "commit", "--no-gpg-sign", "--message=Snapshot", cwd=ROOT)
        package = f"git+{(tmp_path / 'project').as_uri()}"
    call(uv, "venv", "--python", sys.executable, "env", cwd=tmp_path)
    if source == "wheel":
        call(uv, "pip", "install", "--python", "env", "numpy", "scipy", cwd=tmp_path)
        call(uv, "pip", "install", "--python", "env", "--no-deps", package, cwd=tmp_path)
        example = python_blocks(README)[0]
        call(tmp_path / "env/bin/python", "-c", example + "bandit.save('p')", cwd=tmp_path)
        use_the_recommender_without_the_workflow(uv, tmp_path)
    call(uv, "pip", "install", "--python", "env", package, cwd=tmp_path)
    command, examples = tmp_path / "env/bin/kernelucb", ROOT / "data/examples"
    call(command, "init", "state", examples / "feeds.opml", cwd=tmp_path)
    assert (
        len(json.loads(call(command, "suggest", "state", "-n", "3", "--json", cwd=tmp_path))) == 3
    )
    if source == "git":  # which shows that the notebooks and the claims came with it
        (tmp_path / "c.yaml").write_text(json.dumps(TINY | {"notebooks": ["algorithms"]}))
        call(command, "replicate", "--configfile", "c.yaml", "--out", "out", cwd=tmp_path)
        results = tmp_path / "out/results/c"
        assert json.loads((results / "claims/polynomial_decay/verdict.json").read_bytes())["parts"]
        assert "data:image/png" in (results / "notebooks/algorithms.html").read_text("utf-8")
        return
    follow_the_manuals_journeys(command, tmp_path)
    table = "results/mine/tables/regret.csv"
    call(command, "replicate", table, "--configfile", "mine.yaml", cwd=guides_package(tmp_path))
    with (tmp_path / "kernelucb-out" / table).open() as file:
        assert {row["dataset"] for row in csv.DictReader(file)} == {"cauchy", "wave"}
