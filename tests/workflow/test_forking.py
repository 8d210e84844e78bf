"""A job behaves the same whether the server forks it or it runs by itself."""

import json
import os
import subprocess
import sys

import pytest
from workflows import ROOT

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has the server")
SERVE = """import os, sys
from kernelucb.study.pipeline.job import start_server
start_server({})
print(os.environ["KERNELUCB_FORK_SERVER"], flush=True)
sys.stdin.read()"""
JOB = """import json, os, sys
print(json.dumps([sys.argv[1:], os.getcwd(), os.environ["WORD"], "numpy" in sys.modules]))
print("to the log", file=sys.stderr)
sys.exit(1)"""


@pytest.fixture(scope="module")
def address():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", SERVE], **pipes) as run:
        yield (address := run.stdout.readline().strip())
        run.communicate(timeout=60)
    assert not os.access(address, os.F_OK)


def start(folder, code, address):
    (folder / "job.py").write_text(code)
    command = [sys.executable, ROOT / "scripts/start.py", "job.py", "é 1"]
    environment = os.environ | {"KERNELUCB_FORK_SERVER": address, "WORD": "ünï"}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(command, cwd=folder, env=environment, **pipes)


@pytest.mark.parametrize("forked", [True, False])
def test_a_job_has_its_own_arguments_folder_streams_and_status(forked, address, tmp_path):
    job = start(tmp_path, JOB, address if forked else str(tmp_path / "gone"))
    printed, log = job.communicate()
    assert json.loads(printed) == [["é 1"], str(tmp_path), "ünï", forked]
    assert (log, job.returncode) == ("to the log\n", 1)


@pytest.mark.parametrize(
    ("code", "words"),
    [("1 / 0", "ZeroDivisionError"), ("import os; os.kill(os.getpid(), 9)", "was killed")],
)
def test_a_job_that_dies_fails(code, words, address, tmp_path):
    job = start(tmp_path, code, address)
    assert words in job.communicate()[1]
    assert job.returncode == 1


def test_a_job_that_is_cancelled_stops(address, tmp_path):
    job = start(tmp_path, "import time; print(flush=True); time.sleep(600)", address)
    job.stdout.readline()
    job.kill()
    assert job.communicate(timeout=60) == ("", "")  # the pipes close only once the fork has ended
