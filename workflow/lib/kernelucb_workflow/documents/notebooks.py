"""Run a notebook with this interpreter, and export it as a page that needs no network."""

import os
import re
import sys
import tempfile
from pathlib import Path
from typing import Any

import nbformat
from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbconvert import HTMLExporter

from kernelucb.study.report.results import RESULTS_VARIABLE


class _OwnKernel(AsyncKernelManager):
    """Ignores installed kernels, whose `python3` may belong to another environment."""

    @property
    def kernel_spec(self) -> Any:
        command = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
        return KernelSpec(argv=[*command, "--HistoryManager.enabled=False"], language="python")


def execute(path: Path, results: Path) -> Any:
    """Run the notebook on the run in the folder `results`, and return it with its outputs."""
    notebook = nbformat.read(path, as_version=4)  # type: ignore[no-untyped-call]
    with tempfile.TemporaryDirectory() as scratch:
        # Sockets in a private folder: two notebooks at once could pick the same TCP port.
        manager = _OwnKernel(transport="ipc", ip=f"{scratch}/kernel")
        client = NotebookClient(notebook, manager, timeout=600, record_timing=False)
        environment = os.environ | {RESULTS_VARIABLE: str(results.resolve())}
        client.execute(env=environment, cleanup_kc=True)
    return notebook


def execute_to_html(path: Path, results: Path) -> str:
    """The same as a page."""
    notebook = execute(path, results)
    exporter = HTMLExporter()  # type: ignore[no-untyped-call]
    page, _ = exporter.from_notebook_node(notebook, {"metadata": {"name": path.stem}})
    return re.sub(r"<script\b.*?</script>", "", page, flags=re.DOTALL)  # they load from a CDN
