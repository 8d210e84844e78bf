"""Running Snakemake from the tests, always in a folder of the test's own."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import yaml

ROOT = Path(__file__).parents[1]
SMOKE = ROOT / "workflow/config/smoke.yaml"
_TIMED = re.compile("cost")
TINY = {
    "horizon": 30,
    "seeds": 2,
    "datasets": ["rbf_fixed"],
    "policies": ["kernel_ucb", "uniform"],
    "tuning": {"seeds": 1, "gamma": [1], "eta": [0.1, 1]},
    "sensitivity": {"datasets": []},
    "bound_horizons": [20],
    "long_bound": {"horizon": 100},
    "claims": ["polynomial_decay"],
    "notebooks": [],
}


def start(folder, *arguments, root=ROOT, cores="all", environment=None, **options):
    """Start the workflow and the library under `root`."""
    command = [sys.executable, "-m", "snakemake", *arguments, "--cores", cores]
    return subprocess.Popen(
        [*command, "-s", root / "Snakefile", "--workflow-profile", root / "profiles/default"],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": f"{root}/src:{root}/workflow/lib"} | (environment or {}),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
        **options,
    )


def snakemake(folder, *arguments, succeeds=True, **options):
    """Run it to the end, and return what was printed."""
    process = start(folder, *arguments, **options)
    printed = process.communicate()[0]
    assert (process.returncode == 0) == succeeds, printed[-6000:]
    return printed


def tiny_config(folder, **changes):
    """Write tiny.yaml, and return the arguments that select it."""
    (folder / "tiny.yaml").write_text(yaml.safe_dump(TINY | changes))
    return "--configfile", folder / "tiny.yaml"


def source_archive(folder):
    """A copy of the project without .git, as an archive would unpack."""
    for name in ("src", "scripts", "workflow", "profiles", "notebooks", "reference"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    (folder / "data").mkdir()
    for name in ("Snakefile", "data/newsfeeds_files.csv"):
        shutil.copy(ROOT / name, folder / name)
    return folder


def outputs(folder):
    """The bytes of everything that a run made, timings and provenance aside."""
    files = [*(folder / "results").rglob("*"), *(folder / "data/generated").rglob("*")]
    return {
        str(path.relative_to(folder)): path.read_bytes()
        for path in files
        if path.is_file() and path.suffix not in (".log", ".html") and not _TIMED.match(path.name)
    }


def different(first, second):
    return sorted(name for name in first | second if first.get(name) != second.get(name))


def guides_package(folder):
    """Write the files of docs/extending.md, with its configs cut down to a test's size."""
    guide = (ROOT / "docs/extending.md").read_text(encoding="utf-8")
    (folder / "my_package").mkdir()
    small = {key: TINY[key] for key in ("horizon", "seeds", "tuning", "bound_horizons")}
    for name, code in re.findall(r"```(?:python|yaml)\n# (\S+)\n(.*?)```", guide, re.S):
        if name.endswith(".yaml"):
            config = yaml.safe_load(code) | small
            code = yaml.safe_dump(config | ({"horizons": [10, 30]} if "horizons" in config else {}))
        (folder / name).write_text(code, encoding="utf-8")
    return folder
