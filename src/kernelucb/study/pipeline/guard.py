"""Clear up after a run that was killed, and never after one that is alive.

Every run holds a shared `flock` on one file, which the system releases however the run ends. So
whoever gets it exclusively knows that Snakemake's lock, if there is one, is left over.
"""

import fcntl
import os
import socket
import subprocess
import sys
from pathlib import Path

from kernelucb._files import PARTIAL

_STATE = Path(".snakemake")
# An input of the first rules. Snakemake keeps what made each file in its own folder; if that is
# lost, this file is made anew, and so every result of unknown origin is made again.
RECORDS = ".snakemake/records-begin"


def guard(*folders: str) -> None:
    """Call once in the main process, before Snakemake takes its lock."""
    _STATE.mkdir(exist_ok=True)
    if not Path(RECORDS).exists():
        Path(RECORDS).touch()
    hosts, host = _STATE / "hosts", socket.gethostname()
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
