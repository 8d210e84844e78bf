"""Run the workflow that came with the package, in any folder, showing only its progress."""

import logging
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from kernelucb.study.kinds import START
from kernelucb.study.pipeline.job import FAILED

_BUSY = "another run is busy with these results; wait for it to end, or give another --out"


def workflow_root() -> Path:
    """The copy inside an installed wheel, or else the checkout."""
    package = Path(__file__).resolve().parents[2]
    return package / "_workflow" if (package / "_workflow").is_dir() else package.parents[1]


def launch(folder: Path, config: Path, cores: str, targets: list[str], dry: bool = False) -> None:
    """Run it in `folder`. The config's paths and modules are still found from the current folder.

    A `dry` run only lists the jobs. Snakemake gets a process of its own, since it takes over
    the working folder and the signals.
    """
    if dry and not folder.exists():  # all is still to do, and no folder is left behind
        with tempfile.TemporaryDirectory() as empty:
            return launch(Path(empty), config, cores, targets, dry)
    folder.mkdir(parents=True, exist_ok=True)
    given = [str(config.resolve()), "dryrun" if dry else "local", cores, *targets]
    command = [sys.executable, "-P", "-m", __name__, *given]
    environment, causes = os.environ | {START: str(Path.cwd())}, []
    with subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.PIPE) as process:
        for line in (raw.decode(errors="replace") for raw in process.stdout or ()):
            if line.startswith(FAILED):
                causes.append(line.removeprefix(FAILED).strip())
            else:
                print(line, end="", flush=True)
    if process.returncode:
        raise ValueError(f"the run in {folder} stopped: {causes[0] if causes else 'it was killed'}")


def _run_snakemake(config: str, executor: str, cores: str, *targets: str) -> None:
    """Call Snakemake's API with the settings of profiles/default, and listen to its log."""
    from snakemake import api, utils
    from snakemake.settings.enums import Quietness
    from snakemake_interface_logger_plugins.common import LogEvent

    planned = ["Nothing is left to do."]

    class Listener(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            about = vars(record)
            if about.get("event") == LogEvent.PROGRESS:
                end = "\r" if sys.stderr.isatty() and about["done"] != about["total"] else "\n"
                print(f"{about['done']} of {about['total']} steps done", end=end, file=sys.stderr)
            elif about.get("event") == LogEvent.RUN_INFO and executor == "dryrun":
                planned[:] = [record.getMessage()]
            elif about.get("event") == LogEvent.JOB_ERROR:  # in case the job could not say why
                print(f"{FAILED}a job failed (details: {about['log'][0]})", flush=True)

    count = utils.available_cpu_count() if cores == "all" else int(cores)
    with api.SnakemakeApi(api.OutputSettings(quiet={Quietness.ALL})) as snakemake:
        logging.getLogger("snakemake").addHandler(Listener())
        workflow = snakemake.workflow(
            resource_settings=api.ResourceSettings(cores=count),
            config_settings=api.ConfigSettings(configfiles=[Path(config)]),
            snakefile=workflow_root() / "Snakefile",
        )
        workflow.dag(api.DAGSettings(targets=set(targets), force_incomplete=True)).execute_workflow(
            executor,
            scheduling_settings=api.SchedulingSettings(scheduler="greedy"),
            scheduler_settings=api.GreedySchedulerSettings(),
        )
    if executor == "dryrun":
        print(planned[0].strip())


if __name__ == "__main__":
    try:
        _run_snakemake(*sys.argv[1:])
    except (Exception, KeyboardInterrupt) as error:  # Snakemake's errors have no common base
        from snakemake.exceptions import LockException

        cause = _BUSY if isinstance(error, LockException) else " ".join(str(error).split())
        print(FAILED + cause)
        sys.exit(1)
