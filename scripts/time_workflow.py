"""Set the CPU time of the default run at HEAD beside that at an earlier commit.

Both run at once, on one core each, so that a slow spell of the machine hits both alike.
"""

import argparse
import filecmp
import os
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from kernelucb.study.pipeline.job import job_costs

ROOT = Path(__file__).parents[1]


def start(revision: str, folder: Path) -> int:
    """Check out this revision, start its default run, and return the process's number."""
    subprocess.run(["git", "clone", "--quiet", "--no-checkout", ROOT, folder], check=True)
    subprocess.run(["git", "checkout", "--quiet", "--detach", revision], cwd=folder, check=True)
    subprocess.run([sys.executable, "-m", "compileall", "-q", folder], check=True)
    command = [sys.executable, "-m", "snakemake", "--cores", "1", "--quiet", "all"]
    environment = os.environ | {"PYTHONPATH": f"{folder}/src:{folder}/workflow/lib"}
    return subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL).pid


def seconds_by_rule(folder: Path) -> Counter[str]:
    """What the jobs' logs say that they took."""
    seconds = Counter[str]()
    for cost in job_costs(folder / "results" / "logs"):
        seconds[cost["rule"]] += cost["seconds"]
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("revision")
    parser.add_argument("--keep", metavar="FOLDER", help="where to leave the two clones")
    arguments = parser.parse_args()
    revisions = arguments.revision, "HEAD"
    with tempfile.TemporaryDirectory() as temporary:
        folders = [
            Path(arguments.keep or temporary, name).absolute() for name in ("earlier", "now")
        ]
        ends = [os.wait4(process, 0) for process in list(map(start, revisions, folders))]
        if any(status for _, status, _ in ends):
            sys.exit("Error: one of the two runs failed")
        earlier, now = (usage.ru_utime + usage.ru_stime for *_, usage in ends)
        print(f"CPU seconds: {earlier:.0f} then, {now:.0f} now, a ratio of {now / earlier:.2f}")
        then, rules = map(seconds_by_rule, folders)
        for rule, seconds in rules.most_common(6):
            print(f"  {rule}: {then[rule]:.0f} then, {seconds:.0f} now")
        tables = [folder / "results" / "tables" for folder in folders]
        names = sorted(path.name for path in tables[0].glob("*.csv"))
        same, different, _ = filecmp.cmpfiles(tables[0], tables[1], names, shallow=False)
        print(
            f"{len(same)} tables have the same bytes. Different: {', '.join(different) or 'none'}"
        )


if __name__ == "__main__":
    main()
