"""The package as a user gets it: from a wheel or a git URL, in a clean environment."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from workflows import ROOT

pytestmark = pytest.mark.installs


def call(*command, cwd):
    environment = {k: v for k, v in os.environ.items() if k not in ("PYTHONPATH", "VIRTUAL_ENV")}
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy(source, tmp_path):
    uv = os.environ.get("UV") or shutil.which("uv") or pytest.skip("needs uv; use ./run pytest")
    if source == "wheel":
        call(uv, "build", "--out-dir", tmp_path, ROOT, cwd=tmp_path)
    package = next(tmp_path.glob("*.whl"), f"git+{ROOT.as_uri()}")
    call(uv, "venv", "--python", sys.executable, "env", cwd=tmp_path)
    call(uv, "pip", "install", "--compile-bytecode", "--python", "env", package, cwd=tmp_path)
    command, examples = tmp_path / "env/bin/kernelucb", ROOT / "data/examples"
    call(command, "init", "state", examples / "feeds.opml", cwd=tmp_path)
    assert (
        len(json.loads(call(command, "suggest", "state", "-n", "3", "--json", cwd=tmp_path))) == 3
    )
    target = [] if source == "wheel" else ["claim_polynomial_decay"]
    call(command, "replicate", *target, "--config-name", "smoke", "--out", "out", cwd=tmp_path)
    results = tmp_path / "out/results/smoke"
    assert json.loads((results / "claims/polynomial_decay/verdict.json").read_bytes())["parts"]
    assert (results / "report.html").exists() == (source == "wheel")
