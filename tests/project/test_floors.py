"""The readers of users' files and feeds, on the oldest version of each package that we allow."""

import os
import shutil
import subprocess
import sys

import pytest
from workflows import ROOT

TESTS = """tests/tables tests/recommender/test_export.py tests/recommender/articles/test_fetch.py
    tests/recommender/articles/test_odd_feeds.py"""


@pytest.mark.slow
def test_files_and_feeds_are_read_at_the_floors(tmp_path):
    uv = os.environ.get("UV") or shutil.which("uv") or pytest.skip("needs uv; use ./run pytest")
    python = tmp_path / "bin/python"
    install = [uv, "pip", "install", "--quiet", "--python", python]
    for command in (
        [uv, "venv", "--quiet", "--python", sys.executable, tmp_path],
        [*install, "--resolution", "lowest-direct", "--requirements", "pyproject.toml"],
        [*install, "--no-deps", "."],
        [*install, "hypothesis", "openpyxl", "pytest", "pytest-xdist"],
        [python, "-m", "pytest", "--quiet", "-n0", "--tb=short", *TESTS.split()],
    ):
        done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout[-6000:] + done.stderr
