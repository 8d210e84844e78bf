"""Running Snakemake from the tests, always in a folder of the test's own."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
SMOKE = ROOT / "workflow/config/smoke.yaml"


def snakemake(folder, *arguments, root=ROOT, cores="all", succeeds=True, environment=None):
    """Run the workflow and library under `root`, and return what was printed."""
    command = [sys.executable, "-m", "snakemake", "--cores", cores, "-s", root / "Snakefile"]
    variables = os.environ | {"PYTHONPATH": str(root / "src")} | (environment or {})
    done = subprocess.run(
        [*command, "--profile", root / "profiles/default", *arguments],
        cwd=folder,
        env=variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    )
    assert (done.returncode == 0) == succeeds, done.stdout[-6000:]
    return done.stdout
