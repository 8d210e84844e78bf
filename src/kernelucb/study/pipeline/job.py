"""How a job is run: its arguments, its log, and the process from which it is forked.

A new interpreter takes about a second to import NumPy, SciPy and pandas, which is longer than most
jobs work. So `scripts/start.py` hands its job to the server here, if there is one. Otherwise, as on
a cluster, it runs the job itself. The results are the same.
"""

import argparse
import atexit
import gc
import importlib
import json
import os
import pkgutil
import resource
import runpy
import select
import shutil
import socket
import socketserver
import subprocess
import sys
import tempfile
import threading
import time
import traceback
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pydantic import validate_call

from kernelucb._types import State


def peak_bytes() -> int:
    """This process's peak resident memory."""
    status = Path("/proc/self/status")
    if status.exists():  # Linux's getrusage would include the parent's memory at the fork
        return 1024 * int(status.read_bytes().partition(b"VmHWM:")[2].split()[0])
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


FAILED = "Error: "  # starts the line that says why a job failed
COST = "cost: "  # starts the last line of a finished job's log


@dataclass(frozen=True)
class Files:
    """The files that the rule gives to a job."""

    inputs: list[Path]
    outputs: list[Path]

    def inputs_named(self, pattern: str) -> list[Path]:
        return [path for path in self.inputs if path.match(pattern)]

    def outputs_named(self, pattern: str) -> list[Path]:
        return [path for path in self.outputs if path.match(pattern)]


def run() -> None:
    """Call the function of scripts/steps that the command line names, with checked arguments.

    The rule sends stderr to the job's log, and stdout is the user's terminal.
    """
    parser = argparse.ArgumentParser()
    parser.add_argument("job", type=json.loads, help="what `Plan.job` returned")
    parser.add_argument("--inputs", nargs="*", type=Path, default=[])
    parser.add_argument("--outputs", nargs="*", type=Path, default=[])
    parser.add_argument("--log")
    arguments = parser.parse_args()
    started = time.perf_counter() - time.process_time()  # the imports count too
    try:
        step = validate_call(pkgutil.resolve_name(f"steps.{arguments.job['step']}"))
        step(Files(arguments.inputs, arguments.outputs), **arguments.job["arguments"])
    except Exception as error:
        # It goes to the terminal as well, since a full disk cannot take the log.
        message = f"{FAILED}{error} (details: {arguments.log})\n"
        os.write(1, message.encode(errors="surrogateescape"))
        traceback.print_exc()
        sys.exit(1)
    seconds = round(time.perf_counter() - started, 2)
    peak = round(peak_bytes() / 1e6)
    print(COST + json.dumps({"seconds": seconds, "peak_mb": peak}), file=sys.stderr)


_ADDRESS = "KERNELUCB_FORK_SERVER"  # the variable that scripts/start.py reads
_IMPORTS = """kernelucb.study.pipeline.run_specs scipy.spatial pandas pyarrow.parquet
    matplotlib.figure matplotlib.backends.backend_agg matplotlib.backends.backend_pdf scipy.stats"""


def job_costs(logs: Path) -> list[State]:
    """The seconds and peak memory of the latest run of each job, from its log."""
    costs = []
    for path in sorted(logs.glob("*/**/*.log")):
        _, found, line = path.read_text(encoding="utf-8", errors="replace").rpartition(COST)
        if found and line.rstrip().endswith("}"):
            costs.append({"rule": path.relative_to(logs).parts[0]} | json.loads(line))
    return costs


def start_server(environment: dict[str, str]) -> None:
    """Serve this process's jobs until it ends. Only Linux can fork after such imports safely."""
    os.environ.pop(_ADDRESS, None)
    if sys.platform != "linux":
        return
    folder = tempfile.mkdtemp(prefix="kernelucb-")  # which only this user can enter
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    with socket.socket(socket.AF_UNIX) as listener, suppress(OSError):  # its path may be too long
        address = f"{folder}/jobs"
        listener.bind(address)
        listener.listen()
        server = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, str(listener.fileno())],
            stdin=subprocess.PIPE,
            pass_fds=[listener.fileno()],
            env=os.environ | environment,
        )
        atexit.register(server.communicate)
        os.environ[_ADDRESS] = address


class _Server(socketserver.ForkingMixIn, socketserver.UnixStreamServer):
    max_children = 100_000  # Snakemake sets the limit


class _Job(socketserver.StreamRequestHandler):
    """In the forked process: stand in for `start.py`, run its script, and report the status."""

    def handle(self) -> None:
        assert isinstance(self.server, _Server)
        self.server.socket.close()
        for stream, given in enumerate(socket.recv_fds(self.request, 1, 3)[1]):
            os.dup2(given, stream)
        sys.argv, folder, environment = json.loads(self.rfile.readline())
        os.chdir(folder)
        os.environ.clear()
        os.environ.update(environment)
        sys.path.insert(0, str(Path(sys.argv[0]).parent))
        threading.Thread(target=self._end_with_the_caller, daemon=True).start()
        status = 0
        try:
            runpy.run_path(sys.argv[0], run_name="__main__")
        except SystemExit as error:
            status = int(bool(error.code))
        except BaseException:
            status = 1
            traceback.print_exc()
        with suppress(OSError):  # the log may be on a full disk
            sys.stdout.flush()
            sys.stderr.flush()
        self.wfile.write(bytes([status]))

    def _end_with_the_caller(self) -> None:
        with suppress(OSError):
            self.request.recv(1)
        os._exit(1)


def _serve(listener: socket.socket) -> None:
    """Fork for each job, import while none is waiting, and stop when standard input is closed."""
    gc.set_threshold(200_000)
    first, *waiting = _IMPORTS.split()
    importlib.import_module(first)
    with _Server("", _Job, bind_and_activate=False) as server, suppress(KeyboardInterrupt):
        server.socket = listener
        while True:
            ready = select.select([0, listener.fileno()], [], [], 0 if waiting else None)[0]
            if 0 in ready:
                break
            if ready:
                gc.freeze()
                server.handle_request()
                server.collect_children()
            else:
                importlib.import_module(waiting.pop(0))


if __name__ == "__main__":
    _serve(socket.socket(fileno=int(sys.argv[1])))
    os._exit(0)
