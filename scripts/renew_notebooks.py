"""Run the notebooks on `reference/`, and save them with their outputs."""

from pathlib import Path

import nbformat

from kernelucb._files import write_text
from kernelucb_workflow.documents.notebooks import execute

ROOT = Path(__file__).parents[1]

if __name__ == "__main__":
    for path in sorted(ROOT.glob("notebooks/*.ipynb")):
        notebook = execute(path, ROOT / "reference")
        notebook.metadata.language_info.pop("version")
        write_text(path, nbformat.writes(notebook) + "\n")  # type: ignore[no-untyped-call]
