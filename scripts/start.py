"""Run a job's script: python start.py SCRIPT ARGUMENTS...

In a local run, the server of `kernelucb.study.pipeline.job` does it, which saves the imports.
So this file itself imports nothing of the project.
"""

import gc
import json
import os
import runpy
import socket
import sys
from pathlib import Path


def hand_over(address: str) -> int | None:
    """The job's exit status, or None if no server listens at this address."""
    with socket.socket(socket.AF_UNIX) as server:
        if server.connect_ex(address):
            return None
        socket.send_fds(server, [b"."], [0, 1, 2])
        job = sys.argv, str(Path.cwd()), dict(os.environ)
        server.sendall(json.dumps(job).encode() + b"\n")
        status = server.recv(1)
        if not status:
            print("Error: the job was killed; it may have run out of memory", file=sys.stderr)
        return status[0] if status else 1


if __name__ == "__main__":
    del sys.argv[0]
    address = os.environ.get("KERNELUCB_FORK_SERVER")
    status = hand_over(address) if address else None
    if status is not None:
        sys.exit(status)
    gc.set_threshold(200_000)  # imports make many objects, and no garbage
    runpy.run_path(sys.argv[0], run_name="__main__")
    gc.freeze()  # nor is there any need to collect on the way out
