"""Start the workflow in any folder, showing only its progress, and clear up after a killed run.

Every run holds a shared `flock` on one file, which the system releases however the run ends. So
whoever gets it exclusively knows that Snakemake's lock, if there is one, is left over.
"""

import fcntl
import logging
import os
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

from kernelucb._files import PARTIAL
from kernelucb.study.pipeline.job import FAILED
from kernelucb.study.settings import START

_STATE = Path(".snakemake")
# An input of the first rules. Snakemake keeps what made each file in its own folder; if that is
# lost, this file is made anew, and so every result of unknown origin is made again.
RECORDS = ".snakemake/records-begin"


def guard(*folders: str) -> None:
    """Call once in the main process, before Snakemake takes its lock."""
    _STATE.mkdir(exist_ok=True)
    if not Path(RECORDS).exists():
        Path(RECORDS).touch()
    hosts = _STATE / "hosts"
    host = socket.gethostname()
    descriptor = os.open(hosts, os.O_RDWR | os.O_CREAT | os.O_APPEND)  # open until the run ends
    locks = list(_STATE.glob("locks/*"))  # Snakemake has no public way to ask whether it is locked
    try:
        # On a network disk another host's flock may not show, so its lock is never ours to clear.
        if _alone(descriptor) and not (locks and set(hosts.read_text().split()) - {host}):
            os.ftruncate(descriptor, 0)
            if locks:  # an empty workflow, since this one would come back here
                unlock = ["-m", "snakemake", "--unlock", "--snakefile", os.devnull]
                subprocess.run([sys.executable, *unlock], capture_output=True)
            for path in (p for folder in folders for p in Path(folder).rglob(f".*{PARTIAL}")):
                path.unlink(missing_ok=True)
        elif locks:
            print(
                "Another run may be at work in this folder. If Snakemake refuses to start, wait "
                "for it. If you know that it is dead, run `snakemake --unlock --snakefile "
                f"{os.devnull}` in {Path.cwd()}, and then this command again.",
                file=sys.stderr,
            )
        fcntl.flock(descriptor, fcntl.LOCK_SH)
    except OSError:  # a file system without flock: Snakemake's own message names --unlock
        return
    os.write(descriptor, f"{host}\n".encode())


def _alone(descriptor: int) -> bool:
    """Whether no other run on this host holds the file's lock. If so, this one now does."""
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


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
    environment = os.environ | {START: str(Path.cwd())}
    causes = []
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
